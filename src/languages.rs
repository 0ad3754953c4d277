//! The list of languages. To the runtime, a language is only a position in it.

use crate::runtime::{LanguageId, LanguageInfo, Packaging, ProjectLayout, Provider, SnapshotMethod, StartFn};

// These numbers are those of `plait_language`.
pub const CSHARP: LanguageId = LanguageId(0);
pub const LUA: LanguageId = LanguageId(1);
pub const SNAKE: LanguageId = LanguageId(2);

/// A language that is left out of the build is listed too, so that its files get a clear error.
pub static PROVIDERS: [Provider; 3] = [
    Provider {
        info: LanguageInfo {
            name: "C#",
            text_extensions: &["cs"],
            binary_extensions: &["dll"],
            packaging: Packaging::AllFiles,
            // A dot follows a namespace, and a plus follows the class that a nested one is in.
            name_separators: &['.', '+'],
            has_modules: false,
            project: Some(ProjectLayout { extension: "csproj", output_folders: &["obj", "bin"] }),
            snapshots: SnapshotMethod::KeepObjects,
        },
        start: START_CSHARP,
    },
    Provider {
        info: LanguageInfo {
            name: "Lua",
            text_extensions: &["lua"],
            binary_extensions: &[],
            packaging: Packaging::EachFile,
            name_separators: &['/'],
            has_modules: true,
            project: None,
            snapshots: SnapshotMethod::CopyHeap,
        },
        start: START_LUA,
    },
    Provider {
        info: LanguageInfo {
            name: "Snake",
            text_extensions: &["snk", "sasm", "xss", "xasm"],
            binary_extensions: &["sbc"],
            packaging: Packaging::EachFile,
            name_separators: &['/'],
            has_modules: false,
            project: None,
            snapshots: SnapshotMethod::KeepObjects,
        },
        start: START_SNAKE,
    },
];

const START_CSHARP: Option<StartFn> = cfg_select! {
    feature = "csharp" => { Some(crate::csharp::start) }
    _ => { None }
};
const START_LUA: Option<StartFn> = cfg_select! {
    feature = "lua" => { Some(crate::lua::start) }
    _ => { None }
};
const START_SNAKE: Option<StartFn> = cfg_select! {
    feature = "snake" => { Some(crate::snake::start) }
    _ => { None }
};
