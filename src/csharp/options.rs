//! What the engine can set for C#.

use crate::runtime::{Error, Result};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct CSharpOptions {
    /// `None` leaves the choice to `PLAIT_CSHARP`, and then to what is installed.
    pub runtime: Option<CSharpRuntime>,
    /// That of the C# which is generated from declarations; empty is the global namespace.
    pub namespace: String,
    /// A loopback port for Mono's soft debugger.
    pub debugger_port: Option<u16>,
    /// Whether code is to be left unoptimized, and made ready for a debugger of C#'s.
    pub is_for_debugging: bool,
    /// A copy of Mono that the game ships.
    pub mono_folder: Option<PathBuf>,
    /// A copy of .NET that the game ships.
    pub dotnet_folder: Option<PathBuf>,
    pub defines: Defines,
    /// Whether to warn of calls such as `DateTime.Now`. A deterministic game always does.
    pub warns_of_nondeterminism: bool,
}

/// The symbols for `#if` and `[Conditional]` that the engine chooses. Each is a plain name, and so is safe to put in a
/// compiler's arguments or in a project file.
#[derive(Clone, PartialEq, Eq)]
pub struct Defines {
    names: BTreeSet<String>,
}

/// Those of an IDE's debug build, under which `Debug.Assert` and `Trace.Assert` work.
impl Default for Defines {
    fn default() -> Self {
        Self { names: ["DEBUG", "TRACE"].map(String::from).into() }
    }
}

impl Defines {
    /// Those of an IDE's release build.
    pub fn for_release() -> Self {
        Self { names: ["TRACE".to_owned()].into() }
    }

    pub fn none() -> Self {
        Self { names: BTreeSet::new() }
    }

    pub fn set(&mut self, name: &str, is_defined: bool) -> Result<()> {
        let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if !is_name || name == "true" || name == "false" {
            return Err(Error::argument(format!("'{name}' cannot be the name of a C# define")));
        }

        if is_defined {
            self.names.insert(name.to_owned());
        } else {
            self.names.remove(name);
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CSharpRuntime {
    Mono,
    CoreClr,
}
