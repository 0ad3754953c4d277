//! Compiles the managed side of the C# runtime, for `src/csharp/embedded.rs` to embed.
//!
//! Mono's compiler is preferred, since its output runs on both runtimes. What cannot be built here is written as an
//! empty file, so the crate always builds, and loading C# says what was missing. The output is IL, and is the same
//! for every target.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The types that scripts use.
const PUBLIC_SOURCES: &str = "bindings/csharp";
/// What implements them, and the tools that run beside them.
const MANAGED_SOURCES: &str = "src/csharp/managed";
const CORE: &str = "Plait.ScriptCore.dll";
const CORE_DOCS: &str = "Plait.ScriptCore.xml";
const CONTEXTS: &str = "Plait.Contexts.dll";
const WEAVER: &str = "Plait.Weaver.dll";
const CECIL: &str = "Mono.Cecil.dll";
const MDB_READER: &str = "Mono.CompilerServices.SymbolWriter.dll";

pub enum Compiler {
    Mcs(PathBuf),
    /// The root of a .NET SDK.
    Roslyn(PathBuf),
}

pub fn build() {
    println!("cargo:rerun-if-changed={PUBLIC_SOURCES}");
    println!("cargo:rerun-if-changed={MANAGED_SOURCES}");
    for name in ["PLAIT_MCS", "PLAIT_CECIL"] {
        println!("cargo:rerun-if-env-changed={name}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for name in [CORE, CORE_DOCS, CONTEXTS, WEAVER, CECIL, MDB_READER] {
        fs::write(out.join(name), []).expect("OUT_DIR is writable");
    }
    let compiler = Compiler::mcs().or_else(Compiler::roslyn);
    println!("cargo:rustc-env=PLAIT_CORE_RUNS_ON_MONO={}", matches!(compiler, Some(Compiler::Mcs(_))));
    let Some(compiler) = compiler else {
        return incomplete("neither mcs nor a .NET SDK was found, so this build cannot run C#");
    };
    compiler.build_core(&out);
    match compiler.cecil() {
        Some(cecil) => compiler.build_weaver(&out, &cecil, compiler.cached(MDB_READER, "4").as_deref()),
        None => incomplete(
            "Mono.Cecil 0.11 was not found, so C# will run unguarded; install mono-devel, or name its folder in PLAIT_CECIL",
        ),
    }
}

/// Warns, and has Cargo run this again once Mono or .NET may have been installed.
fn incomplete(warning: &str) {
    println!("cargo:warning={warning}");
    for folder in
        ["/usr/lib/mono", "/usr/local/lib/mono"].into_iter().filter(|folder| Path::new(folder).exists())
    {
        println!("cargo:rerun-if-changed={folder}/gac");
    }
    if !Path::new("/usr/lib/mono").exists() && Path::new("/usr/bin").exists() {
        println!("cargo:rerun-if-changed=/usr/bin");
    }
    println!("cargo:rerun-if-env-changed=DOTNET_ROOT");
}

fn on_path(names: &[&str]) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path)
        .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
        .find(|file| file.is_file())
}

fn in_program_files(path: &str) -> Option<PathBuf> {
    env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join(path))
}

/// The folder that holds a file, with links followed.
fn real_folder(file: &Path) -> Option<PathBuf> {
    let real = if file.is_symlink() { file.canonicalize().ok()? } else { file.to_owned() };
    Some(real.parent()?.to_owned())
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    found.sort();
    found
}

/// The last child of `folder` whose name starts with `version`.
fn version_in(folder: &Path, version: &str) -> Option<PathBuf> {
    children(folder)
        .into_iter()
        .rfind(|child| child.file_name().is_some_and(|name| name.to_string_lossy().starts_with(version)))
}

/// The compiler of a .NET 10 SDK, or else of a later one. An uninstaller may leave a version's folder behind, empty.
fn roslyn_in(root: &Path) -> Option<PathBuf> {
    complete_version(&root.join("sdk"), "Roslyn/bincore/csc.dll")
}

/// `part` of the last version 10 in `folder` that has it, or else of the last later version.
fn complete_version(folder: &Path, part: &str) -> Option<PathBuf> {
    let find = |version: &str| {
        let is_wanted = |child: &PathBuf| {
            child.file_name().is_some_and(|name| name.to_string_lossy().starts_with(version))
        };
        let parts = children(folder).into_iter().filter(is_wanted).map(|child| child.join(part));
        parts.rev().find(|path| path.exists())
    };
    find("10.").or_else(|| find("1"))
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let each = |path: PathBuf| if path.is_dir() { sources_in(&path) } else { vec![path] };
    children(folder)
        .into_iter()
        .flat_map(each)
        .filter(|path| path.extension().is_some_and(|end| end == "cs"))
        .collect()
}

fn managed_sources(folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| sources_in(&Path::new(MANAGED_SOURCES).join(folder))).collect()
}

impl Compiler {
    pub fn mcs() -> Option<Self> {
        let named = env::var_os("PLAIT_MCS").map(PathBuf::from);
        let found =
            named.or_else(|| on_path(&["mcs.bat", "mcs"])).or_else(|| in_program_files("Mono/bin/mcs.bat"));
        found.filter(|mcs| mcs.is_file()).map(Self::Mcs)
    }

    pub fn roslyn() -> Option<Self> {
        let beside_command = on_path(&["dotnet.exe", "dotnet"]).and_then(|command| real_folder(&command));
        // conda's `dotnet` is a script in `bin`.
        let condas = beside_command.as_ref().map(|folder| folder.join("../lib/dotnet"));
        let roots = [
            env::var_os("DOTNET_ROOT").map(PathBuf::from),
            beside_command,
            condas,
            in_program_files("dotnet"),
        ];
        roots.into_iter().flatten().find(|root| roslyn_in(root).is_some()).map(Self::Roslyn)
    }

    /// A library in Mono's assembly cache.
    fn cached(&self, file: &str, version: &str) -> Option<PathBuf> {
        let Self::Mcs(mcs) = self else { return None };
        let versions = real_folder(mcs)?.join("../lib/mono/gac").join(file.trim_end_matches(".dll"));
        Some(version_in(&versions, version)?.join(file)).filter(|file| file.is_file())
    }

    pub fn cecil(&self) -> Option<PathBuf> {
        let named = env::var_os("PLAIT_CECIL").map(|folder| Path::new(&folder).join(CECIL));
        named.filter(|file| file.is_file()).or_else(|| self.cached(CECIL, "0.11"))
    }

    pub fn build_core(&self, out: &Path) {
        let docs = format!("-doc:{}", out.join(CORE_DOCS).display());
        let mut sources = sources_in(Path::new(PUBLIC_SOURCES));
        sources.extend(managed_sources(&["Interop", "Scripts", "Reload", "Guard"]));
        self.compile(&out.join(CORE), &sources, &[docs]);
        self.compile(&out.join(CONTEXTS), &managed_sources(&["Contexts"]), &[]);
    }

    /// Only what Mono's compiler has built needs the reader of `.mdb` files for its line numbers.
    pub fn build_weaver(&self, out: &Path, cecil: &Path, mdb_reader: Option<&Path>) {
        let mut options = Vec::from_iter(mdb_reader.map(|_| "-define:READS_MDB".to_owned()));
        for (library, name) in
            [(cecil, CECIL)].into_iter().chain(mdb_reader.map(|reader| (reader, MDB_READER)))
        {
            let bytes = fs::read(library).expect("a library that was just found");
            fs::write(out.join(name), bytes).expect("OUT_DIR is writable");
            options.push(format!("-r:{}", out.join(name).display()));
        }
        self.compile(&out.join(WEAVER), &managed_sources(&["Weaver"]), &options);
    }

    fn command(&self) -> Command {
        match self {
            Self::Mcs(mcs) => Command::new(mcs),
            Self::Roslyn(root) => {
                let csc = roslyn_in(root).expect("an SDK that was just found");
                let pack = complete_version(&root.join("packs/Microsoft.NETCore.App.Ref"), "ref")
                    .expect("the SDK's reference pack");
                let references = children(&pack).into_iter().flat_map(|folder| children(&folder));
                let references = references.filter(|file| file.extension().is_some_and(|end| end == "dll"));
                let mut command = Command::new(root.join("dotnet"));
                command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").arg(csc);
                // What is obsolete on .NET is still the only way on Mono.
                command.args([
                    "-nologo",
                    "-noconfig",
                    "-nostdlib",
                    "-nowarn:SYSLIB0018,SYSLIB0050,1701,1702",
                ]);
                command.args(references.map(|file| format!("-r:{}", file.display())));
                command
            }
        }
    }

    fn compile(&self, output: &Path, sources: &[PathBuf], options: &[String]) {
        let mut command = self.command();
        // Rust writes the fields that no C# does (649), and not every public member needs a comment (1591).
        command.args(["-target:library", "-unsafe", "-optimize", "-warnaserror", "-nowarn:649,1591"]);
        command.arg(format!("-out:{}", output.display())).args(options);
        command.args(sources);
        let result = command.output().unwrap_or_else(|cause| panic!("cannot run the C# compiler: {cause}"));
        let said = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        assert!(result.status.success(), "{} did not compile:\n{said}", output.display());
    }
}
