//! Gathers the modules that some files import, and compiles a file among them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::{CompiledScript, Diagnostic, EngineNames, Input, InputContent, ProgramUse, Scrutiny, link};
use crate::runtime::{ModuleFile, ModuleSearch, Refusal, Source, SourceId};
use crate::snake::bytecode::{Atom, EmbeddedModule, Program, decode};
use crate::snake::linker::{Export, ImportScope, ImportTargets, ModuleInterface, ModuleNode, module_path};
use crate::snake::syntax::{imported_paths, with_stack};
use crate::support::graph::post_order;

/// The kinds of file that a module may be, the best first.
pub const MODULE_EXTENSIONS: [&str; 3] = ["snk", "sasm", "sbc"];

/// What a module's file of one kind may be called, the best first.
pub fn module_files(path: &str, extension: &str) -> [String; 2] {
    [format!("{path}.{extension}"), format!("{path}/init.{extension}")]
}

/// The error for an import that has been looked for in these places.
pub fn missing_module(path: &str, places: &str) -> String {
    let [file, in_folder] = module_files(path, MODULE_EXTENSIONS[0]);
    format!("cannot find the module {path:?}: there is no {file} or {in_folder} in {places}")
}

/// The error for an import of a module that does not compile.
pub fn broken_module(path: &str) -> String {
    format!("cannot import {path:?}, since it has errors")
}

/// The file that `asker` means by a path, or why there is none. `find` searches the runtime's files.
pub fn locate_module(
    path: &str,
    asker: SourceId,
    find: impl Fn(&ModuleSearch) -> Result<ModuleFile, Vec<Refusal>>,
) -> Result<ModuleFile, String> {
    let mut refusal = None;
    for extension in MODULE_EXTENSIONS {
        let paths = module_files(path, extension);
        let search = ModuleSearch {
            paths: &paths,
            extension,
            asker: Some(asker),
            may_read_anything: false,
            watches_misses: true,
        };
        match find(&search) {
            Ok(file) => return Ok(file),
            Err(refusals) => refusal = refusal.or(refusals.into_iter().flatten().next()),
        }
    }
    Err(match refusal {
        Some(reason) => format!("cannot import {path:?}: {reason}"),
        None => missing_module(path, "the loaded folders"),
    })
}

/// Each path that a file imports, with the module that it means or else why there is none.
pub type FoundImports = Vec<(String, Result<Arc<Source>, String>)>;

/// `find` gives the module for a path.
pub fn find_imports(
    source: &Source,
    mut find: impl FnMut(&str) -> Result<Arc<Source>, String>,
) -> FoundImports {
    let with_module = |path: String| {
        let module = find(&path);
        (path, module)
    };
    paths_in(&Input::from(source)).into_iter().map(with_module).collect()
}

/// The interface of each file's latest version that has been needed, by its path. It is good for one set of the
/// engine's declarations.
#[derive(Clone, Default)]
pub struct InterfaceCache(Arc<Mutex<HashMap<String, CachedInterface>>>);

type CachedInterface = (Arc<Source>, Arc<ModuleInterface>);

impl InterfaceCache {
    fn interface_of(&self, source: &Arc<Source>, engine: Option<&EngineNames>) -> Arc<ModuleInterface> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) =
            entries().get(&source.path).filter(|(version, _)| Arc::ptr_eq(version, source))
        {
            return known.clone();
        }
        let input = Input::from(&**source);
        let interface = input
            .check_size()
            .map(|()| Arc::new(with_stack(|| link::interface_of(&input, engine))))
            .unwrap_or_default();
        entries().insert(source.path.clone(), (source.clone(), interface.clone()));
        interface
    }
}

/// Some files, and all that they import, however indirectly. Each has one index in both lists.
#[derive(Clone, Default)]
pub struct ModuleGraph {
    pub sources: Vec<Arc<Source>>,
    pub nodes: Vec<ModuleNode>,
    pub scrutiny: Scrutiny,
    by_path: HashMap<String, usize>,
    interfaces: InterfaceCache,
}

impl ModuleGraph {
    pub fn with_cache(interfaces: InterfaceCache) -> Self {
        Self { interfaces, ..Self::default() }
    }

    /// Adds files with all that they import, and gives their indices.
    pub fn add_all(
        &mut self,
        sources: impl IntoIterator<Item = Arc<Source>>,
        mut imports_of: impl FnMut(&Source) -> FoundImports,
    ) -> Vec<usize> {
        let mut next = self.sources.len();
        let indices = sources.into_iter().map(|source| self.index_of(source)).collect();
        while let Some(asker) = self.sources.get(next).cloned() {
            for (path, module) in imports_of(&asker) {
                let target = module.map(|module| self.index_of(module));
                self.nodes[next].imports.insert(path, target);
            }
            next += 1;
        }
        indices
    }

    fn index_of(&mut self, source: Arc<Source>) -> usize {
        *self.by_path.entry(source.path.clone()).or_insert_with(|| {
            self.sources.push(source);
            self.nodes.push(ModuleNode::default());
            self.sources.len() - 1
        })
    }

    /// The index of the file with this `Source::path`.
    pub fn index_at(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// What the imports of one file can reach.
    pub fn scope_of(&self, index: usize) -> ImportScope<'_> {
        ImportScope { graph: &self.nodes, imports: &self.nodes[index].imports }
    }

    /// The files that one imports itself, in the order of their indices.
    pub fn imports_of(&self, index: usize) -> Vec<usize> {
        let mut found: Vec<_> = self.nodes[index].imports.values().flatten().copied().collect();
        found.sort_unstable();
        found
    }

    /// The file that one means by a path.
    pub fn target_of(&self, index: usize, path: &str) -> Option<usize> {
        self.nodes[index].imports.get(path)?.as_ref().ok().copied()
    }

    /// The file, and all that it imports, however indirectly.
    pub fn with_imports(&self, index: usize) -> BTreeSet<usize> {
        post_order([index], |file| self.imports_of(file)).into_iter().collect()
    }

    /// The files, and all that import one of them, however indirectly.
    pub fn with_users(&self, files: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut users = vec![Vec::new(); self.nodes.len()];
        for user in 0..self.nodes.len() {
            for import in self.imports_of(user) {
                users[import].push(user);
            }
        }
        post_order(files, |file| users[file].clone()).into_iter().collect()
    }

    /// Every index, with each file after those that it imports, but for cycles.
    pub fn in_order_of_need(&self) -> Vec<usize> {
        post_order(0..self.nodes.len(), |file| self.imports_of(file))
    }

    /// Works out the interface of each file that is imported. This comes after the last `add_all`.
    pub fn read_interfaces(&mut self, engine: Option<&EngineNames>) {
        let mut imported: Vec<_> = (0..self.nodes.len()).flat_map(|index| self.imports_of(index)).collect();
        if self.scrutiny == Scrutiny::Thorough {
            // Any of the files may have a subclass of a module's class.
            imported.extend((0..self.nodes.len()).filter(|&index| !self.nodes[index].imports.is_empty()));
        }
        imported.sort_unstable();
        imported.dedup();
        for index in imported {
            self.read_interface(index, engine);
        }
    }

    /// The same for one file. It may be another version than the one whose imports have been gathered.
    pub fn read_interface(&mut self, index: usize, engine: Option<&EngineNames>) {
        self.nodes[index].interface = self.interfaces.interface_of(&self.sources[index], engine);
    }

    /// Compiles some of the files as one script.
    pub fn compile(
        &self,
        program_use: ProgramUse,
        files: &[usize],
        engine: Option<&EngineNames>,
    ) -> Result<CompiledScript, Vec<Diagnostic>> {
        let inputs: Vec<_> = files.iter().map(|&index| Input::from(&*self.sources[index])).collect();
        let imports = self.targets_of(files);
        let compiled = super::compile_among(
            program_use,
            &inputs,
            engine,
            Some(ImportScope { graph: &self.nodes, imports: &imports }),
            self.scrutiny,
        )?;

        check_imports(&compiled.program, &imports, program_use)?;
        let interface_of = |path: &str| Some(&*self.nodes[*imports.get(path)?.as_ref().ok()?].interface);
        check_externs(&compiled.program, interface_of)?;
        Ok(compiled)
    }

    fn targets_of(&self, files: &[usize]) -> ImportTargets {
        files.iter().flat_map(|&index| self.nodes[index].imports.clone()).collect()
    }

    /// The same for a file that ships, which gets a copy of each module that it needs.
    pub fn compile_with_copies(
        &self,
        files: &[usize],
        engine: Option<&EngineNames>,
    ) -> Result<CompiledScript, Vec<Diagnostic>> {
        let mut script = self.compile(ProgramUse::File, files, engine)?;
        let mut pending = needs_of(&script.program, &self.targets_of(files));
        while let Some((path, index)) = pending.pop() {
            if script.program.embedded.iter().any(|copy| copy.path == path) {
                continue;
            }
            let CompiledScript { mut program, warnings, .. } =
                self.compile(ProgramUse::File, &[index], engine)?;
            pending.extend(needs_of(&program, &self.nodes[index].imports));
            script.warnings.extend(warnings);

            let own_copies = std::mem::take(&mut program.embedded);
            for copy in [EmbeddedModule { path, program }].into_iter().chain(own_copies) {
                if script.program.embedded.iter().all(|known| known.path != copy.path) {
                    script.program.embedded.push(copy);
                }
            }
        }
        Ok(script)
    }
}

/// The program's imports that are files of the graph, the last first.
fn needs_of(program: &Program, targets: &ImportTargets) -> Vec<(String, usize)> {
    let found = |path: &String| Some((path.clone(), *targets.get(path)?.as_ref().ok()?));
    program.modules.iter().rev().filter_map(|module| found(&module.path)).collect()
}

/// What a file imports. For compiled code that includes what its copies of modules import.
pub fn paths_in(input: &Input) -> Vec<String> {
    match input.content {
        _ if input.check_size().is_err() => Vec::new(),
        InputContent::Text(text) => {
            imported_paths(text, input.dialect()).iter().map(|path| module_path(path)).collect()
        }
        InputContent::Bytecode(bytes) => {
            let program = decode(bytes).unwrap_or_default();
            let programs = [&program].into_iter().chain(program.embedded.iter().map(|copy| &copy.program));
            programs.flat_map(|program| &program.modules).map(|module| module.path.clone()).collect()
        }
    }
}

/// The copies of modules that a file of assembly or bytecode brings. A damaged one has none.
pub fn copies_in(source: &Source, engine: &EngineNames) -> Vec<EmbeddedModule> {
    let input = Input::from(source);
    if !MODULE_EXTENSIONS[1..].contains(&&*source.extension) || paths_in(&input).is_empty() {
        return Vec::new();
    }
    super::compile(&[input], Some(engine)).map_or(Vec::new(), |program| program.embedded)
}

/// Source has had this error already, but compiled code only names its modules. In a file, a copy will do for one.
fn check_imports(
    program: &Program,
    targets: &ImportTargets,
    program_use: ProgramUse,
) -> Result<(), Vec<Diagnostic>> {
    let has_copy =
        |path: &str| program_use == ProgramUse::File && program.embedded.iter().any(|copy| copy.path == path);
    let mut errors = Vec::new();
    for import in program.modules.iter().filter(|import| !has_copy(&import.path)) {
        let message = match targets.get(&import.path) {
            Some(Ok(_)) => continue,
            Some(Err(problem)) => problem.clone(),
            None => format!("cannot find the module {:?}", import.path),
        };
        let file = program.files[import.file as usize].clone();
        errors.push(Diagnostic { file, span: None, underline: import.position.into(), message });
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Compiled code may meet another version of a module than the one that it was compiled with.
fn check_externs<'a>(
    program: &Program,
    interface_of: impl Fn(&str) -> Option<&'a ModuleInterface>,
) -> Result<(), Vec<Diagnostic>> {
    if program.externs.is_empty() {
        return Ok(());
    }
    let export_of = |external: &crate::snake::bytecode::Extern| {
        let exports = &interface_of(&external.module)?.exports;
        Some(exports.iter().find(|(name, _)| *name == external.name).map(|(_, export)| export))
    };
    let exports: Vec<_> = program.externs.iter().map(export_of).collect();

    for function in &program.functions {
        for instruction in &function.code {
            for mut operand in instruction.operands.iter().copied() {
                for &mut atom in operand.atoms_mut() {
                    let (Atom::ExternVariable(index) | Atom::ExternFunction(index)) = atom else { continue };
                    let kind = match (atom, exports[index as usize]) {
                        (_, None)
                        | (Atom::ExternVariable(_), Some(Some(Export::Variable { .. })))
                        | (Atom::ExternFunction(_), Some(Some(Export::Function(_) | Export::Class))) => {
                            continue;
                        }
                        (Atom::ExternVariable(_), _) => "variable",
                        _ => "function",
                    };
                    let external = &program.externs[index as usize];
                    return Err(vec![Diagnostic {
                        file: program.files[function.file as usize].clone(),
                        span: None,
                        underline: instruction.position.into(),
                        message: format!(
                            "the module {:?} has no {kind} `{}`",
                            external.module, external.name
                        ),
                    }]);
                }
            }
        }
    }
    Ok(())
}
