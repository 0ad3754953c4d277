//! Snake's part of `plait compile`, `plait disasm`, and the linking of Snake files for `plait run` and `plait check`.

use crate::compile::is_same_file;
use crate::{read_file, write_to_stdout};
use plait::languages::SNAKE;
use plait::runtime::{Api, Error, Result, Runtime, Source, SourceId};
use plait::snake::bytecode::Program;
use plait::snake::driver::{
    self, EngineNames, Input, MODULE_EXTENSIONS, ModuleGraph, ProgramUse, Scrutiny, missing_module,
    module_files,
};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct DisasmArguments {
    /// A .sbc file
    file: PathBuf,
}

/// The bytes of the `.sbc` file, or of the assembly, that the files make together.
pub fn compile(
    rt: &Runtime,
    files: &[PathBuf],
    import_folders: &[PathBuf],
    api: Option<&Api>,
    to_assembly: bool,
) -> Result<Vec<u8>> {
    let mut script = ScriptFiles::read(rt, files, import_folders)?;
    let program = script.link(api.map(EngineNames::from).as_ref())?;
    if to_assembly {
        let inputs: Vec<_> = script.graph.sources.iter().map(|source| Input::from(&**source)).collect();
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

/// The files of one script, with the modules that they import.
struct ScriptFiles {
    graph: ModuleGraph,
    /// The indices of the files that were named. One that another imports is a module, and is not among them.
    named: Vec<usize>,
}

impl ScriptFiles {
    /// Modules are looked for in the first file's folder, then in `import_folders`, and then in the working directory.
    fn read(rt: &Runtime, files: &[PathBuf], import_folders: &[PathBuf]) -> Result<Self> {
        let sources = read(rt, files)?;
        let mut folders = vec![files[0].parent().unwrap_or(Path::new(""))];
        folders.extend(import_folders.iter().map(PathBuf::as_path).chain([Path::new("")]));

        let read_module = |path: &str| {
            let file = find_module(&folders, path)?;
            match files.iter().position(|other| is_same_file(other, &file)) {
                Some(position) => Ok(sources[position].clone()),
                None => read_one(rt, &file)
                    .map(Arc::new)
                    .map_err(|error| format!("cannot import {path:?}: {error}")),
            }
        };
        let mut graph = ModuleGraph::default();
        let mut named =
            graph.add_all(sources.iter().cloned(), |source| driver::find_imports(source, read_module));
        let first = named[0];
        let is_imported =
            |file: usize| (0..graph.nodes.len()).any(|user| graph.imports_of(user).contains(&file));
        named.retain(|&file| !is_imported(file));
        if named.is_empty() {
            named.push(first);
        }
        Ok(Self { graph, named })
    }

    /// Prints the warnings.
    fn link(&mut self, engine: Option<&EngineNames>) -> Result<Program> {
        self.graph.read_interfaces(engine);
        let compiled = self.graph.compile_with_copies(&self.named, engine)?;
        for warning in &compiled.warnings {
            eprintln!("warning: {warning}");
        }
        Ok(compiled.program)
    }

    /// Whether the files are meant as one script: linked, they have fewer errors than each by itself.
    fn need_each_other(&mut self, engine: &EngineNames) -> bool {
        self.graph.read_interfaces(Some(engine));
        let count_errors = |files: &[usize]| {
            self.graph.compile(ProgramUse::File, files, Some(engine)).err().map_or(0, |found| found.len())
        };
        let errors_apart: usize = self.named.chunks(1).map(count_errors).sum();
        errors_apart > 0 && count_errors(&self.named) < errors_apart
    }
}

fn find_module(folders: &[&Path], path: &str) -> Result<PathBuf, String> {
    let names = MODULE_EXTENSIONS.map(|extension| module_files(path, extension));
    let mut places = names.iter().flat_map(|names| {
        folders.iter().flat_map(move |folder| names.iter().map(move |name| folder.join(name)))
    });
    places.find(|file| file.is_file()).ok_or_else(|| {
        missing_module(path, "the first file's folder, a folder of -I, or the working directory")
    })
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
        let is_one_script = match ScriptFiles::read(rt, &files, &[]) {
            Ok(mut script) => {
                script.named.len() > 1 && (is_entry || script.need_each_other(&EngineNames::from(&*rt.api())))
            }
            Err(_) => is_entry,
        };
        is_one_script.then_some(Self { files, is_entry, last_read: None })
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file == path)
    }

    /// Gives the warnings of the files as one script, or else every compile error.
    pub fn check(&self, rt: &Runtime) -> Result<Vec<Error>> {
        let ScriptFiles { mut graph, named } = ScriptFiles::read(rt, &self.files, &[])?;
        let engine = EngineNames::from(&*rt.api());
        graph.scrutiny = Scrutiny::Thorough;
        graph.read_interfaces(Some(&engine));
        let compiled = graph.compile_with_copies(&named, Some(&engine))?;
        Ok(compiled.warnings.into_iter().map(Error::from).collect())
    }

    /// Links and loads the files, unless they read as they did last time. So each error is given once.
    pub fn load_if_changed(&mut self, rt: &Runtime) -> Result<Option<SourceId>> {
        let script = ScriptFiles::read(rt, &self.files, &[]);
        let sources = script.as_ref().map(|script| script.graph.sources.clone()).map_err(Error::clone);
        let is_unchanged = match (&self.last_read, &sources) {
            (Some(Ok(old)), Ok(new)) => {
                old.iter().map(|old| &old.content).eq(new.iter().map(|new| &new.content))
            }
            (Some(Err(old)), Err(new)) => old == new,
            _ => false,
        };
        if is_unchanged {
            return Ok(None);
        }
        self.last_read = Some(sources);

        let mut script = script?;
        let bytes = driver::encode(&script.link(Some(&EngineNames::from(&*rt.api())))?);
        let name = format!("{}.sbc", script.graph.sources[script.named[0]].name);
        let loaded = rt.serve(|| rt.load_source(&name, &bytes, self.is_entry))?;
        Ok(Some(loaded))
    }
}
