//! `plait compile`: builds Snake files into bytecode or assembly, or C# files into a library.

use crate::defines::DefineArguments;
use crate::run::CSharpHost;
use crate::{read_declarations, write_to_stdout};
use plait::languages::CSHARP;
use plait::runtime::{Api, Error, Result, Runtime, write_file};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// .snk, .sasm, .xss or .xasm files; or .cs files or folders, and the .dll files that they refer to
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write Snake assembly instead of bytecode
    #[arg(short = 'A')]
    assembly: bool,
    /// Where to write; - is standard output [default: the first file, as .sbc, .sasm or .dll]
    #[arg(short = 'o', value_name = "OUT")]
    output: Option<PathBuf>,
    /// A folder in which to look for the modules that Snake files import, after the first file's own
    #[arg(short = 'I', value_name = "FOLDER")]
    import_folders: Vec<PathBuf>,
    /// The engine's declarations, to check calls against
    #[arg(long, value_name = "FILE")]
    api: Option<PathBuf>,
    /// The namespace that the engine gives its C# bindings
    #[arg(long, value_name = "NAME", value_parser = crate::bindings::namespace)]
    namespace: Option<String>,
    /// What C# is compiled for. The output for Mono runs on both [default: PLAIT_CSHARP, else Mono if it is installed]
    #[arg(long)]
    runtime: Option<CSharpHost>,
    /// Leave C# unoptimized, so that a debugger sees every line and local
    #[arg(long)]
    csharp_debug: bool,
    #[command(flatten)]
    defines: DefineArguments,
}

pub fn compile(rt: &Runtime, arguments: &Arguments) -> Result<()> {
    let api = arguments.api.as_ref().map(|path| read_declarations(rt, path)).transpose()?;
    let first = &arguments.files[0];
    let is_csharp =
        first.is_dir() || rt.files().types.of(first).is_some_and(|found| found.language == CSHARP);
    if is_csharp { compile_csharp(rt, arguments, api) } else { compile_snake(rt, arguments, api) }
}

#[cfg(feature = "snake")]
fn compile_snake(rt: &Runtime, arguments: &Arguments, api: Option<Api>) -> Result<()> {
    let bytes = crate::snake::compile(
        rt,
        &arguments.files,
        &arguments.import_folders,
        api.as_ref(),
        arguments.assembly,
    )?;
    let extension = if arguments.assembly { "sasm" } else { "sbc" };
    write(&arguments.output(extension)?, &bytes)
}

#[cfg(feature = "csharp")]
fn compile_csharp(rt: &Runtime, arguments: &Arguments, api: Option<Api>) -> Result<()> {
    if arguments.assembly {
        return Err(Error::argument("-A is for Snake, and these files are C#"));
    }

    crate::minimal_engine::declare_or(rt, api)?;
    rt.set_options(|options: &mut plait::csharp::CSharpOptions| {
        options.namespace = arguments.namespace.clone().unwrap_or_default();
        options.is_for_debugging = arguments.csharp_debug;
        options.defines = arguments.defines.added_to(plait::csharp::Defines::for_release());
        options.runtime = arguments.runtime.map(Into::into);
    });

    let is_other = |file: &&PathBuf| rt.files().types.of(file).is_some_and(|found| found.language != CSHARP);
    if let Some(other) = arguments.files.iter().find(is_other) {
        return Err(Error::argument(format!("'{}' is not a C# file: .cs or .dll", other.display())));
    }

    let paths: Vec<&Path> = arguments.files.iter().map(PathBuf::as_path).collect();
    let read = rt.read_paths(&paths, false);
    Error::collect(read.errors)?;

    let output = arguments.output("dll")?;
    // A folder may hold other languages' scripts, and the last build's output.
    let mut sources: Vec<_> = read.ids.into_iter().map(|file| rt.files().table.source(file)).collect();
    sources.retain(|file| file.language == CSHARP && !is_same_file(file.path.as_ref(), &output));

    let name = output.file_stem().unwrap_or_default().to_string_lossy();
    let (code, symbols) = plait::csharp::compile_library(&rt.services(CSHARP), &sources, &name)?;

    // The symbols are written first, so that a game which watches the assembly finds the ones that go with it.
    if !is_standard_output(&output) && !symbols.is_empty() {
        write_file(&output.with_extension("pdb"), &symbols)?;
    }
    write(&output, &code)
}

#[cfg(not(feature = "snake"))]
use left_out as compile_snake;

#[cfg(not(feature = "csharp"))]
use left_out as compile_csharp;

/// Stands in for the compiler of a language that this build lacks.
#[cfg_attr(all(feature = "snake", feature = "csharp"), expect(dead_code))]
fn left_out(_: &Runtime, arguments: &Arguments, _: Option<Api>) -> Result<()> {
    let file = arguments.files[0].display();
    Err(Error::unavailable(format!("this build of Plait cannot compile '{file}'")))
}

impl Arguments {
    /// Where to write. `extension` is for the default, which is named after the first file.
    fn output(&self, extension: &str) -> Result<PathBuf> {
        let output = self.output.clone().unwrap_or_else(|| self.files[0].with_extension(extension));
        if self.files.iter().any(|input| is_same_file(input, &output)) {
            return Err(Error::argument(format!(
                "'{}' is an input, and would be overwritten; name another with -o",
                output.display()
            )));
        }
        Ok(output)
    }
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn is_standard_output(output: &Path) -> bool {
    output.as_os_str() == "-"
}

fn write(output: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_output(output) { write_to_stdout(bytes) } else { write_file(output, bytes) }
}
