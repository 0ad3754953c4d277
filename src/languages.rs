//! The one place that knows every language.

use crate::runtime::{Provider, StartFn};

/// A language's `start`, if its feature is on.
macro_rules! start {
    ($feature:literal, $start:path) => {{
        #[cfg(feature = $feature)]
        let start: Option<StartFn> = Some($start);
        #[cfg(not(feature = $feature))]
        let start: Option<StartFn> = None;
        start
    }};
}

/// In the order of `LanguageId`.
pub static PROVIDERS: [Provider; 3] = [
    Provider {
        name: "C#",
        text_extensions: &["cs"],
        binary_extensions: &["dll"],
        one_unit: true,
        start: start!("csharp", crate::csharp::start),
    },
    Provider {
        name: "Lua",
        text_extensions: &["lua"],
        binary_extensions: &[],
        one_unit: false,
        start: start!("lua", crate::lua::start),
    },
    Provider {
        name: "Snake",
        text_extensions: &["snk", "sasm", "xss", "xasm"],
        binary_extensions: &["sbc"],
        one_unit: false,
        start: start!("snake", crate::snake::start),
    },
];
