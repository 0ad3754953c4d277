//! The engine's settings for one runtime.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Options {
    /// For each callback; 0 is no limit.
    pub call_ms: u64,
    /// For each language's heap; `usize::MAX` is no limit.
    pub memory_bytes: usize,
    /// Messages queued for one frame.
    pub messages: usize,
    pub jit: Jit,
    /// Seeds scripts' random numbers; `None` seeds them differently in every run.
    pub seed: Option<u64>,
    pub statistics: bool,
    /// `io`, and what in `os` touches files.
    pub lua_io: bool,
    /// `os.execute`, `io.popen` and `os.getenv`.
    pub lua_execute: bool,
    pub lua_debug: bool,
    pub lua_c_modules: bool,
    /// `None` leaves the choice to `PLAIT_CSHARP`, and then to what is installed.
    pub csharp_runtime: Option<CSharpRuntime>,
    /// Of the C# that is generated from declarations; empty is the global namespace.
    pub csharp_namespace: String,
    /// A loopback port for Mono's soft debugger.
    pub debugger_port: Option<u16>,
    /// A copy of Mono that the game ships.
    pub mono_folder: Option<PathBuf>,
    /// A copy of .NET that the game ships.
    pub dotnet_folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jit {
    Off,
    On,
    /// Compiles every function at its first call, and waits for the code: for tests.
    Forced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CSharpRuntime {
    Mono,
    CoreClr,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            call_ms: 1000,
            memory_bytes: 1 << 30,
            messages: 1_000_000,
            jit: match std::env::var("PLAIT_JIT").as_deref() {
                Ok("off") => Jit::Off,
                Ok("forced") => Jit::Forced,
                _ => Jit::On,
            },
            seed: None,
            statistics: false,
            lua_io: false,
            lua_execute: false,
            lua_debug: false,
            lua_c_modules: false,
            csharp_runtime: None,
            csharp_namespace: String::new(),
            debugger_port: None,
            mono_folder: None,
            dotnet_folder: None,
        }
    }
}
