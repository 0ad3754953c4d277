//! Chooses what compiles for Mono: Roslyn if a .NET SDK is installed, and Mono's own `mcs`.

use super::installation::{PROFILE, installed_prefixes};
use crate::csharp::clr::{Compiler, CompilerProgram, dotnet, search};
use crate::csharp::options::CSharpOptions;
use crate::runtime::{Error, Result};
use std::path::{Path, PathBuf};

/// The environment variable that allows only one of the two compilers.
const CHOICE_VARIABLE: &str = "PLAIT_MONO_COMPILER";

/// The assemblies that scripts may use, if they are installed: those that `dynamic` needs, and those that hold the
/// types of netstandard.
const CLASS_LIBRARY: [&str; 14] = [
    "mscorlib",
    "System",
    "System.Core",
    "System.Xml",
    "System.Numerics",
    "Microsoft.CSharp",
    "System.ComponentModel.Composition",
    "System.Data",
    "System.IO.Compression",
    "System.IO.Compression.FileSystem",
    "System.Net.Http",
    "System.Runtime.Serialization",
    "System.Transactions",
    "System.Xml.Linq",
];

/// The best first. `running_prefix` is that of the Mono which will run the code.
pub fn find(running_prefix: Option<&Path>, options: &CSharpOptions) -> Result<Vec<Compiler>> {
    let (allows_roslyn, allows_mcs) = match std::env::var(CHOICE_VARIABLE).unwrap_or_default().as_str() {
        "" => (true, true),
        "roslyn" => (true, false),
        "mcs" => (false, true),
        other => {
            return Err(Error::argument(format!("{CHOICE_VARIABLE} must be roslyn or mcs, not '{other}'")));
        }
    };
    let prefixes: Vec<_> =
        running_prefix.map(Path::to_owned).into_iter().chain(installed_prefixes()).collect();
    let mcs = prefixes.iter().find_map(|prefix| Some((prefix, mcs_in(prefix)?)));

    // A game's own copy of Mono may have only the assemblies that it runs, and one with a compiler has them all.
    let has_class_library = |prefix: &&PathBuf| prefix.join(PROFILE).join("mscorlib.dll").is_file();
    let prefix = mcs.as_ref().map(|(prefix, _)| *prefix).or_else(|| prefixes.iter().find(has_class_library));

    let mut programs = if allows_roslyn { dotnet::installed_compilers(options) } else { Vec::new() };
    programs.extend(mcs.map(|(_, program)| program).filter(|_| allows_mcs));
    match prefix {
        Some(prefix) if !programs.is_empty() => {
            Ok(programs.into_iter().map(|program| compiler(program, &prefix.join(PROFILE))).collect())
        }
        _ => Err(no_compiler(allows_roslyn, allows_mcs)),
    }
}

fn mcs_in(prefix: &Path) -> Option<CompilerProgram> {
    let mono = prefix.join(search::program_file("bin/mono"));
    let mcs = prefix.join(PROFILE).join("mcs.exe");
    (mono.is_file() && mcs.is_file()).then_some(CompilerProgram::Mcs { mono, mcs })
}

fn compiler(program: CompilerProgram, profile: &Path) -> Compiler {
    let mut class_library = Vec::from(CLASS_LIBRARY.map(|name| profile.join(format!("{name}.dll"))));
    class_library.retain(|file| file.is_file());

    let mut facades = search::folder_entries(&profile.join("Facades"));
    facades.retain(|file| file.extension().is_some_and(|extension| extension == "dll"));
    facades.sort();
    Compiler { program, class_library, facades }
}

fn no_compiler(allows_roslyn: bool, allows_mcs: bool) -> Error {
    let needed = match (allows_roslyn, allows_mcs) {
        (true, true) => "the .NET SDK or Mono's compiler (Debian: mono-mcs)".to_owned(),
        (true, false) => format!("the .NET SDK, since {CHOICE_VARIABLE} is roslyn"),
        (false, _) => format!("Mono's compiler (Debian: mono-mcs), since {CHOICE_VARIABLE} is mcs"),
    };
    Error::unavailable(format!("compiling .cs files needs {needed}; install it, or load a prebuilt .dll"))
}
