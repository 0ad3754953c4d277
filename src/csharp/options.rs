//! What the engine can set for C#.

use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct CSharpOptions {
    /// `None` leaves the choice to `PLAIT_CSHARP`, and then to what is installed.
    pub runtime: Option<CSharpRuntime>,
    /// That of the C# which is generated from declarations; empty is the global namespace.
    pub namespace: String,
    /// A loopback port for Mono's soft debugger.
    pub debugger_port: Option<u16>,
    /// A copy of Mono that the game ships.
    pub mono_folder: Option<PathBuf>,
    /// A copy of .NET that the game ships.
    pub dotnet_folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CSharpRuntime {
    Mono,
    CoreClr,
}
