//! Finds an installation of .NET that is new enough, and whole.

use crate::csharp::clr::search::{self, DotnetCandidate, OLDEST_DOTNET};
use crate::csharp::clr::{absolute, beside_game};
use crate::csharp::options::CSharpOptions;
use crate::platform;
use std::path::{Path, PathBuf};

/// The folder with each version of the runtime, below the root.
const FRAMEWORK: &str = "shared/Microsoft.NETCore.App";

pub struct DotnetInstallation {
    pub(super) root: PathBuf,
    /// The library that starts .NET.
    pub(super) hostfxr: PathBuf,
}

impl DotnetInstallation {
    /// The error says where it has looked, and what each place lacks.
    pub fn find(options: &CSharpOptions) -> Result<Self, String> {
        let mut tried = Vec::new();
        for DotnetCandidate { reason, root } in candidates(options) {
            let Some(root) = root else {
                tried.push(format!("{reason} (there is none)"));
                continue;
            };
            match Self::inspect(&absolute(&root)) {
                Ok(installation) => return Ok(installation),
                Err(lack) => tried.push(format!("{} ({reason}: {lack})", root.display())),
            }
        }

        Err(format!(
            ".NET {OLDEST_DOTNET} was not found; install its runtime, or its SDK to compile .cs files. \
             Looked for host/fxr/*/{} and {FRAMEWORK} in: {}.",
            libloading::library_filename("hostfxr").display(),
            tried.join(", ")
        ))
    }

    /// The error says what `root` lacks.
    fn inspect(root: &Path) -> Result<Self, String> {
        // hostfxr too passes over what an uninstaller has left of a version.
        let mut runtimes = search::versions_in(&root.join(FRAMEWORK));
        runtimes.retain(|(version, folder)| {
            version.major < OLDEST_DOTNET || folder.join("Microsoft.NETCore.App.deps.json").is_file()
        });
        let (version, newest) = runtimes.pop().ok_or("no runtime")?;
        if version.major < OLDEST_DOTNET {
            return Err(format!("version {} is too old", newest.file_name().unwrap_or_default().display()));
        }

        let hosts = search::versions_in(&root.join("host/fxr"));
        let mut libraries =
            hosts.iter().map(|(_, folder)| folder.join(libloading::library_filename("hostfxr")));
        let hostfxr = libraries.rfind(|file| file.is_file()).ok_or("no hostfxr")?;
        Ok(Self { root: root.to_owned(), hostfxr })
    }
}

/// The game's folder alone if the engine names one, and otherwise the usual places, the best first.
pub fn candidates(options: &CSharpOptions) -> Vec<DotnetCandidate> {
    if options.dotnet_folder.is_some() {
        let root = options.dotnet_folder.clone();
        return vec![DotnetCandidate { reason: "the folder that the engine names", root }];
    }

    let mut candidates = vec![DotnetCandidate { reason: "beside the game", root: beside_game("dotnet") }];
    candidates.extend(search::dotnet_in_environment());
    for folder in platform::usual_dotnet_folders() {
        candidates.push(DotnetCandidate { reason: "a usual place", root: Some(folder) });
    }
    candidates
}
