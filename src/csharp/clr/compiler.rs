//! The C# compilers: how each is started, and the options that are its own.

use super::search;
use crate::platform;
use std::path::PathBuf;
use std::process::Command;

/// A compiler, and the class library that it is to compile against.
pub struct Compiler {
    pub program: CompilerProgram,
    /// The assemblies of the class library that every compile refers to.
    pub class_library: Vec<PathBuf>,
    /// The assemblies that only forward types, through which a library that was built for netstandard names the class
    /// library's. They are many, so they are referred to only if the game has a library.
    pub facades: Vec<PathBuf>,
}

#[derive(Clone)]
pub enum CompilerProgram {
    /// `csc.dll` of an SDK, and the root of the .NET that runs it.
    Roslyn { dotnet_root: PathBuf, csc: PathBuf },
    /// `mcs.exe`, and the `mono` that runs it.
    Mcs { mono: PathBuf, mcs: PathBuf },
}

impl CompilerProgram {
    pub fn is_roslyn(&self) -> bool {
        matches!(self, Self::Roslyn { .. })
    }

    /// The command, to which a response file is yet to be added.
    pub fn command(&self) -> Command {
        match self {
            Self::Roslyn { dotnet_root, csc } => {
                let mut command = Command::new(dotnet_root.join(search::program_file("dotnet")));
                // With invariant globalization it needs no ICU, and its messages are in English.
                command.env("DOTNET_ROOT", dotnet_root).env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
                command.arg(csc).arg("-noconfig");
                if platform::KEEPS_COMPILER_SERVER {
                    // Roslyn's server then stays for two minutes, which makes the next compile quick.
                    command.args(["-shared", "-keepalive:120"]);
                }
                command
            }
            Self::Mcs { mono, mcs } => {
                let mut command = Command::new(mono);
                command.arg(mcs).arg("-noconfig");
                command
            }
        }
    }

    /// For the response file.
    pub fn options(&self) -> &'static [&'static str] {
        match self {
            Self::Roslyn { .. } => &["-nologo", "-debug:portable", "-nullable:annotations"],
            Self::Mcs { .. } => &["-debug"],
        }
    }
}
