//! Finds a C# compiler on the build machine, and the libraries that the weaver needs, and runs the compiler.

use super::search::{self, OLDEST_DOTNET, REFERENCE_PACKS, ROSLYN_IN_SDK};
use super::{CECIL, MDB_READER, sorted_entries};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub enum CSharpCompiler {
    Mcs { program: PathBuf },
    Roslyn { dotnet_root: PathBuf, csc: PathBuf },
}

impl CSharpCompiler {
    /// Mono's compiler. On Windows it is a batch file.
    pub fn mcs() -> Option<Self> {
        let program = env::var_os("PLAIT_MCS")
            .map(PathBuf::from)
            .or_else(|| which::which(if cfg!(windows) { "mcs.bat" } else { "mcs" }).ok())
            .or_else(|| in_program_files("Mono/bin/mcs.bat"))?;
        program.is_file().then_some(Self::Mcs { program })
    }

    /// The compiler of the first installation of .NET that has an SDK which is new enough.
    pub fn roslyn() -> Option<Self> {
        let from_environment =
            search::dotnet_in_environment().into_iter().filter_map(|candidate| candidate.root);
        from_environment.chain(in_program_files("dotnet")).find_map(|dotnet_root| {
            let csc = part_of_best_version(&dotnet_root.join("sdk"), ROSLYN_IN_SDK)?;
            Some(Self::Roslyn { dotnet_root, csc })
        })
    }

    pub fn cecil(&self) -> Option<PathBuf> {
        let named = env::var_os("PLAIT_CECIL").map(|folder| Path::new(&folder).join(CECIL));
        named.filter(|file| file.is_file()).or_else(|| self.in_assembly_cache(CECIL, "0.11"))
    }

    pub fn mdb_reader(&self) -> Option<PathBuf> {
        self.in_assembly_cache(MDB_READER, "4")
    }

    /// A library in Mono's global assembly cache, of the last version that starts with `version`.
    fn in_assembly_cache(&self, file: &str, version: &str) -> Option<PathBuf> {
        let Self::Mcs { program } = self else { return None };
        let cache = search::real_folder(program)?.join("../lib/mono/gac");
        let versions = sorted_entries(&cache.join(file.trim_end_matches(".dll")));

        let is_wanted = |folder: &PathBuf| {
            folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(version))
        };
        let library = versions.into_iter().rfind(is_wanted)?.join(file);
        library.is_file().then_some(library)
    }

    /// Panics if the compiler fails or warns.
    pub fn compile(&self, output: &Path, sources: &[PathBuf], options: &[String]) {
        let mut command = match self {
            Self::Mcs { program } => Command::new(program),
            Self::Roslyn { dotnet_root, csc } => roslyn_command(dotnet_root, csc),
        };
        // Rust writes the fields that no C# does (649), and not every public member needs a comment (1591).
        command.args(["-target:library", "-unsafe", "-optimize", "-warnaserror", "-nowarn:649,1591"]);
        command.arg(format!("-out:{}", output.display())).args(options).args(sources);

        let result = command.output().unwrap_or_else(|cause| panic!("cannot run the C# compiler: {cause}"));
        let messages = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        assert!(result.status.success(), "{} did not compile:\n{messages}", output.display());
    }
}

fn in_program_files(path: &str) -> Option<PathBuf> {
    env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join(path))
}

/// `part` of the newest version in `folder` whose major version is the oldest supported, or else of the newest later
/// one. A version that lacks the part does not count, since an uninstaller may leave its folder behind, empty.
fn part_of_best_version(folder: &Path, part: &str) -> Option<PathBuf> {
    let mut versions = search::versions_in(folder);
    versions.retain(|(version, folder)| version.major >= OLDEST_DOTNET && folder.join(part).exists());

    let oldest_supported = versions.iter().rfind(|(version, _)| version.major == OLDEST_DOTNET);
    let (_, best) = oldest_supported.or(versions.last())?;
    Some(best.join(part))
}

fn roslyn_command(dotnet_root: &Path, csc: &Path) -> Command {
    let mut command = Command::new(dotnet_root.join("dotnet"));
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").arg(csc);
    // What is obsolete on .NET is still the only way on Mono.
    command.args(["-nologo", "-noconfig", "-nostdlib", "-nowarn:SYSLIB0018,SYSLIB0050,1701,1702"]);

    let pack =
        part_of_best_version(&dotnet_root.join(REFERENCE_PACKS), "ref").expect("the SDK's reference pack");
    for file in sorted_entries(&pack).iter().flat_map(|framework| sorted_entries(framework)) {
        if file.extension().is_some_and(|extension| extension == "dll") {
            command.arg(format!("-r:{}", file.display()));
        }
    }
    command
}
