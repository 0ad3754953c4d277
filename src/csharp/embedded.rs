//! The assemblies that `build/csharp` made. Each is empty if the build machine lacked what it needs.

use crate::runtime::{Error, Result};

macro_rules! built {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

/// ScriptCore: the types that scripts use, and all that implements them. Each domain has a copy.
pub static CORE: &[u8] = built!("Plait.ScriptCore.dll");
pub static CORE_DOCS: &[u8] = built!("Plait.ScriptCore.xml");
/// Opens and closes the load contexts of .NET.
pub static CONTEXTS: &[u8] = built!("Plait.Contexts.dll");
/// Adds the guards to an assembly.
pub static WEAVER: &[u8] = built!("Plait.Weaver.dll");
pub static WEAVER_LIBRARIES: [&[u8]; 2] =
    [built!("Mono.Cecil.dll"), built!("Mono.CompilerServices.SymbolWriter.dll")];

pub const CORE_NAME: &str = "Plait.ScriptCore";
pub const BINDINGS_NAME: &str = "Plait.Bindings";

/// Roslyn builds ScriptCore against .NET's own libraries, which Mono lacks.
pub fn core_runs_on_mono() -> bool {
    env!("PLAIT_CORE_RUNS_ON_MONO") == "true"
}

pub fn require_core() -> Result<()> {
    if CORE.is_empty() {
        return Err(Error::unavailable(
            "this Plait was built with no C# compiler at hand: \
             install Mono (mono-devel) or the .NET SDK, and build it again",
        ));
    }
    Ok(())
}
