//! Compiles the managed side of the C# runtime, for `src/csharp/managed.rs` to embed.
//!
//! Mono's compiler is preferred, since its output runs on both runtimes. What cannot be built here is written as an
//! empty file, so the crate always builds, and loading C# says what was missing. The output is IL, and is the same
//! for every target.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: &str = "bindings/csharp";
const CORE: &str = "Plait.ScriptCore.dll";
const CORE_DOCS: &str = "Plait.ScriptCore.xml";
const CONTEXTS: &str = "Plait.Contexts.dll";
const WEAVER: &str = "Plait.Weaver.dll";
const CECIL: &str = "Mono.Cecil.dll";
const MDB_READER: &str = "Mono.CompilerServices.SymbolWriter.dll";

enum Compiler {
    Mcs(PathBuf),
    /// The root of a .NET SDK.
    Roslyn(PathBuf),
}

pub fn build() {
    println!("cargo:rerun-if-changed={SOURCES}");
    for name in ["PLAIT_MCS", "PLAIT_CECIL"] {
        println!("cargo:rerun-if-env-changed={name}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for name in [CORE, CORE_DOCS, CONTEXTS, WEAVER, CECIL, MDB_READER] {
        fs::write(out.join(name), []).expect("OUT_DIR is writable");
    }
    let compiler = Compiler::find();
    println!("cargo:rustc-env=PLAIT_CORE_RUNS_ON_MONO={}", matches!(compiler, Some(Compiler::Mcs(_))));
    let Some(compiler) = compiler else {
        return incomplete("neither mcs nor a .NET SDK was found, so this build cannot run C#");
    };
    let docs = format!("-doc:{}", out.join(CORE_DOCS).display());
    compiler.compile(&out.join(CORE), &["ScriptCore", "Guard"], &[docs]);
    compiler.compile(&out.join(CONTEXTS), &["Contexts"], &[]);

    let Some(libraries) = compiler.weaver_libraries() else {
        return incomplete("Mono.Cecil 0.11 was not found, so C# will run unguarded; install mono-devel");
    };
    for (library, name) in libraries.iter().zip([CECIL, MDB_READER]) {
        fs::write(out.join(name), fs::read(library).expect("a library that was just found"))
            .expect("OUT_DIR is writable");
    }
    let references = [CECIL, MDB_READER].map(|name| format!("-r:{}", out.join(name).display()));
    compiler.compile(&out.join(WEAVER), &["Weaver"], &references);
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

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let each = |path: PathBuf| if path.is_dir() { sources_in(&path) } else { vec![path] };
    children(folder)
        .into_iter()
        .flat_map(each)
        .filter(|path| path.extension().is_some_and(|end| end == "cs"))
        .collect()
}

impl Compiler {
    fn find() -> Option<Self> {
        let mcs = env::var_os("PLAIT_MCS").map(PathBuf::from).or_else(|| on_path(&["mcs.bat", "mcs"]));
        let beside_command =
            || Some(on_path(&["dotnet.exe", "dotnet"])?.canonicalize().ok()?.parent()?.to_owned());
        let roots = env::var_os("DOTNET_ROOT").map(PathBuf::from).into_iter().chain(beside_command());
        let sdk =
            || roots.into_iter().find(|root| version_in(&root.join("sdk"), "1").is_some()).map(Self::Roslyn);
        mcs.filter(|mcs| mcs.is_file()).map(Self::Mcs).or_else(sdk)
    }

    /// Cecil and the reader of `.mdb` files: in the folder that `PLAIT_CECIL` names, or in Mono's assembly cache.
    fn weaver_libraries(&self) -> Option<[PathBuf; 2]> {
        let found = match (env::var_os("PLAIT_CECIL"), self) {
            (Some(folder), _) => [CECIL, MDB_READER].map(|name| Path::new(&folder).join(name)),
            (None, Self::Mcs(mcs)) => {
                let cache = mcs.canonicalize().ok()?.parent()?.join("../lib/mono/gac");
                let cecil = version_in(&cache.join("Mono.Cecil"), "0.11")?;
                [
                    cecil.join(CECIL),
                    version_in(&cache.join("Mono.CompilerServices.SymbolWriter"), "4")?.join(MDB_READER),
                ]
            }
            (None, Self::Roslyn(_)) => return None,
        };
        found.iter().all(|file| file.is_file()).then_some(found)
    }

    fn command(&self) -> Command {
        match self {
            Self::Mcs(mcs) => Command::new(mcs),
            Self::Roslyn(root) => {
                let sdk = version_in(&root.join("sdk"), "1").expect("an SDK that was just found");
                let pack = version_in(&root.join("packs/Microsoft.NETCore.App.Ref"), "1")
                    .expect("the SDK's reference pack");
                let references = children(&pack.join("ref")).into_iter().flat_map(|folder| children(&folder));
                let references = references.filter(|file| file.extension().is_some_and(|end| end == "dll"));
                let mut command = Command::new(root.join("dotnet"));
                command
                    .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
                    .arg(sdk.join("Roslyn/bincore/csc.dll"));
                // What is obsolete on .NET is still the only way on Mono.
                command.args(["-nologo", "-noconfig", "-nostdlib", "-nowarn:SYSLIB0050,1701,1702"]);
                command.args(references.map(|file| format!("-r:{}", file.display())));
                command
            }
        }
    }

    fn compile(&self, output: &Path, folders: &[&str], options: &[String]) {
        let mut command = self.command();
        // Rust writes the fields that no C# does (649), and not every public member needs a comment (1591).
        command.args(["-target:library", "-unsafe", "-optimize", "-warnaserror", "-nowarn:649,1591"]);
        command.arg(format!("-out:{}", output.display())).args(options);
        command.args(folders.iter().flat_map(|folder| sources_in(&Path::new(SOURCES).join(folder))));
        let result = command.output().unwrap_or_else(|cause| panic!("cannot run the C# compiler: {cause}"));
        let said = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        assert!(result.status.success(), "{} did not compile:\n{said}", output.display());
    }
}
