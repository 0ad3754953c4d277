//! Snake's part of `plait compile`, `plait disasm`, and the linking of Snake files for `plait run` and `plait check`.

use crate::{read_file, write_to_stdout};
use plait::languages::SNAKE;
use plait::runtime::{Api, Error, Result, Runtime, Source, SourceId};
use plait::snake::bytecode::Program;
use plait::snake::driver::{self, EngineNames, Input, ProgramUse};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct DisasmArguments {
    /// A .sbc file
    file: PathBuf,
}

/// The bytes of the `.sbc` file, or of the assembly, that the files make together.
pub fn compile(rt: &Runtime, files: &[PathBuf], api: Option<&Api>, to_assembly: bool) -> Result<Vec<u8>> {
    let engine = api.map(EngineNames::from);
    let sources = read(rt, files)?;
    let inputs = inputs(&sources);

    let program = compile_with_warnings(&inputs, engine.as_ref())?;
    if to_assembly {
        return Ok(driver::assembly_of(&program, &inputs).into_bytes());
    }
    Ok(driver::encode(&program))
}

pub fn disassemble(rt: &Runtime, arguments: &DisasmArguments) -> Result<()> {
    let path = arguments.file.to_string_lossy();
    let bytes = read_file(rt, &arguments.file)?;
    let program = driver::compile(&[Input::bytecode(&path, &bytes)], None)?;
    write_to_stdout(driver::disassemble(&program).as_bytes())
}

fn is_snake(rt: &Runtime, path: &Path) -> bool {
    rt.files().types.of(path).is_some_and(|found| found.language == SNAKE) && !path.is_dir()
}

/// Reads every file, or reports every one that cannot be read.
fn read(rt: &Runtime, files: &[PathBuf]) -> Result<Vec<Arc<Source>>> {
    let mut sources = Vec::new();
    let mut errors = Vec::new();
    for file in files {
        match read_one(rt, file) {
            Ok(source) => sources.push(Arc::new(source)),
            Err(error) => errors.push(error),
        }
    }

    Error::collect(errors)?;
    Ok(sources)
}

fn read_one(rt: &Runtime, file: &Path) -> Result<Source> {
    if !is_snake(rt, file) {
        let message = format!("'{}' is not a Snake file: .snk, .sasm, .xss, .xasm or .sbc", file.display());
        return Err(Error::argument(message));
    }
    rt.files().read_untracked(file)
}

fn inputs(sources: &[Arc<Source>]) -> Vec<Input<'_>> {
    sources.iter().map(|source| Input::from(source.as_ref())).collect()
}

/// Links the sources, against what the runtime has had declared.
fn link(rt: &Runtime, sources: &[Arc<Source>]) -> Result<Program> {
    let engine = EngineNames::from(&*rt.api());
    compile_with_warnings(&inputs(sources), Some(&engine))
}

fn compile_with_warnings(inputs: &[Input], engine: Option<&EngineNames>) -> Result<Program> {
    let compiled = driver::compile_for(ProgramUse::File, inputs, engine)?;
    for warning in &compiled.warnings {
        eprintln!("warning: {warning}");
    }
    Ok(compiled.program)
}

/// Whether the files are meant as one script: linked, they have fewer errors than each by itself.
fn need_each_other(rt: &Runtime, files: &[PathBuf]) -> bool {
    let Ok(sources) = read(rt, files) else { return false };
    let engine = EngineNames::from(&*rt.api());
    let count_errors =
        |inputs: &[Input]| driver::compile(inputs, Some(&engine)).err().map_or(0, |found| found.len());
    let inputs = inputs(&sources);
    let errors_apart: usize = inputs.chunks(1).map(count_errors).sum();
    errors_apart > 0 && count_errors(&inputs) < errors_apart
}

/// Snake files that were named together, and so are one script.
pub struct Linked {
    files: Vec<PathBuf>,
    /// Whether the script is a program to run, and not one for entities.
    is_entry: bool,
    /// What reading the files gave when they were last loaded.
    last_read: Option<Result<Vec<Arc<Source>>>>,
}

impl Linked {
    /// Gives `None` for fewer than two Snake files, and for scripts of entities that each stand alone.
    pub fn among(rt: &Runtime, paths: &[&Path], is_entry: bool) -> Option<Self> {
        let files: Vec<_> =
            paths.iter().filter(|path| is_snake(rt, path)).map(|path| path.to_path_buf()).collect();
        if files.len() < 2 {
            return None;
        }
        if !is_entry && !need_each_other(rt, &files) {
            return None;
        }
        Some(Self { files, is_entry, last_read: None })
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file == path)
    }

    /// Gives every compile error of the files as one script.
    pub fn check(&self, rt: &Runtime) -> Result<()> {
        let sources = read(rt, &self.files)?;
        link(rt, &sources)?;
        Ok(())
    }

    /// Links and loads the files, unless they read as they did last time. So each error is given once.
    pub fn load_if_changed(&mut self, rt: &Runtime) -> Result<Option<SourceId>> {
        let sources = read(rt, &self.files);
        let is_unchanged = match (&self.last_read, &sources) {
            (Some(Ok(old)), Ok(new)) => old.iter().zip(new).all(|(old, new)| old.content == new.content),
            (Some(Err(old)), Err(new)) => old == new,
            _ => false,
        };
        if is_unchanged {
            return Ok(None);
        }
        self.last_read = Some(sources.clone());

        let sources = sources?;
        let bytes = driver::encode(&link(rt, &sources)?);
        let name = format!("{}.sbc", sources[0].name);
        let loaded = rt.serve(|| rt.load_source(&name, &bytes, self.is_entry))?;
        Ok(Some(loaded))
    }
}
