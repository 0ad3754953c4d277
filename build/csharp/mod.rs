//! Compiles the managed side of the C# runtime, for `src/csharp/embedded.rs` to embed.
//!
//! Mono's compiler is preferred, since its output runs on both runtimes. What cannot be built here is written as an
//! empty file, so the crate always builds, and loading C# says what was missing. The output is IL, and is the same
//! for every target.

mod compiler;
mod protocol;
#[path = "../../src/csharp/clr/search.rs"]
#[expect(dead_code, reason = "the rest is for the library")]
mod search;

pub use compiler::CSharpCompiler;

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The types that scripts use.
const PUBLIC_SOURCES: &str = "bindings/csharp";
/// What implements them, and the tools that run beside them.
const MANAGED_SOURCES: &str = "src/csharp/managed";
/// The folders of those that are part of ScriptCore.
const CORE_FOLDERS: [&str; 9] =
    ["Interop", "Scripts", "Types", "Reload", "Saves", "Snapshots", "Worlds", "Guard", "Tools"];

// The files that this writes.
const CORE: &str = "Plait.ScriptCore.dll";
const CORE_DOCS: &str = "Plait.ScriptCore.xml";
const CONTEXTS: &str = "Plait.Contexts.dll";
const WEAVER: &str = "Plait.Weaver.dll";
const CECIL: &str = "Mono.Cecil.dll";
const MDB_READER: &str = "Mono.CompilerServices.SymbolWriter.dll";

pub fn build() {
    println!("cargo:rerun-if-changed={PUBLIC_SOURCES}");
    println!("cargo:rerun-if-changed={MANAGED_SOURCES}");
    println!("cargo:rerun-if-env-changed=PLAIT_MCS");
    println!("cargo:rerun-if-env-changed=PLAIT_CECIL");

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for name in [CORE, CORE_DOCS, CONTEXTS, WEAVER, CECIL, MDB_READER] {
        write_output(&out, name, b"");
    }

    let compiler = CSharpCompiler::mcs().or_else(CSharpCompiler::roslyn);
    let runs_on_mono = matches!(compiler, Some(CSharpCompiler::Mcs { .. }));
    println!("cargo:rustc-env=PLAIT_CORE_RUNS_ON_MONO={runs_on_mono}");
    let Some(compiler) = compiler else {
        warn_incomplete("neither mcs nor a .NET SDK was found, so this build cannot run C#");
        return;
    };
    build_core(&compiler, &out);

    let Some(cecil) = compiler.cecil() else {
        warn_incomplete(
            "Mono.Cecil 0.11 was not found, so C# will run unguarded; \
             install mono-devel, or name its folder in PLAIT_CECIL",
        );
        return;
    };
    build_weaver(&compiler, &out, &cecil, compiler.mdb_reader().as_deref());
}

/// Warns, and has Cargo run this again once Mono or .NET may have been installed.
fn warn_incomplete(warning: &str) {
    println!("cargo:warning={warning}");

    for folder in ["/usr/lib/mono", "/usr/local/lib/mono"] {
        if Path::new(folder).exists() {
            println!("cargo:rerun-if-changed={folder}/gac");
        }
    }
    if !Path::new("/usr/lib/mono").exists() && Path::new("/usr/bin").exists() {
        println!("cargo:rerun-if-changed=/usr/bin");
    }
    println!("cargo:rerun-if-env-changed=DOTNET_ROOT");
}

/// Builds ScriptCore, and the assembly that loads it on .NET.
pub fn build_core(compiler: &CSharpCompiler, out: &Path) {
    let mut sources = sources_below(Path::new(PUBLIC_SOURCES));
    sources.extend(CORE_FOLDERS.into_iter().flat_map(managed_sources));
    sources.push(write_output(out, "CoreProtocol.cs", protocol::for_core()));
    let docs = format!("-doc:{}", out.join(CORE_DOCS).display());
    compiler.compile(&out.join(CORE), &sources, &[docs]);

    let mut sources = managed_sources("Contexts");
    sources.push(write_output(out, "ContextsProtocol.cs", protocol::for_contexts()));
    compiler.compile(&out.join(CONTEXTS), &sources, &[]);
}

/// Only what Mono's compiler has built needs the reader of `.mdb` files for its line numbers.
pub fn build_weaver(compiler: &CSharpCompiler, out: &Path, cecil: &Path, mdb_reader: Option<&Path>) {
    let mut options = Vec::new();
    let mut libraries = vec![(CECIL, cecil)];
    if let Some(reader) = mdb_reader {
        options.push("-define:READS_MDB".to_owned());
        libraries.push((MDB_READER, reader));
    }
    for (name, library) in libraries {
        let bytes = fs::read(library).expect("a library that was just found");
        let copy = write_output(out, name, bytes);
        options.push(format!("-r:{}", copy.display()));
    }

    let mut sources = managed_sources("Weaver");
    sources.push(write_output(out, "WeaverProtocol.cs", protocol::for_weaver()));
    compiler.compile(&out.join(WEAVER), &sources, &options);
}

/// Gives the path of the file that it has written.
fn write_output(out: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = out.join(name);
    fs::write(&path, content).expect("OUT_DIR is writable");
    path
}

fn managed_sources(folder: &str) -> Vec<PathBuf> {
    sources_below(&Path::new(MANAGED_SOURCES).join(folder))
}

fn sources_below(folder: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for path in sorted_entries(folder) {
        if path.is_dir() {
            sources.extend(sources_below(&path));
        } else if path.extension().is_some_and(|extension| extension == "cs") {
            sources.push(path);
        }
    }
    sources
}

/// The order is fixed, so that each build gives the same assemblies.
fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries = search::folder_entries(folder);
    entries.sort();
    entries
}
