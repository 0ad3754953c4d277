//! Works out all that a change makes necessary to compile: its own files, the modules that they are the first to import,
//! and the scripts that import them, which have their constants and the shapes of their functions built in.

use super::search::ImportSite;
use crate::runtime::{Api, Change, Error, Result, Source, SourceId};
use crate::snake::bytecode::{ModuleImport, Program};
use crate::snake::driver::{
    EngineNames, FoundImports, ModuleGraph, ProgramUse, Scrutiny, broken_module, find_imports,
};
use crate::snake::language::Snake;
use crate::snake::language::prepare::{PreparedSource, bind};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// Why a file is in a plan.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// It is in the change, or is a module that has no code yet.
    New,
    /// It imports a file that has changed, however indirectly, and is compiled again if that compiles.
    User,
    /// It imports a file that is gone.
    Bereft,
    /// Only its interface is needed.
    Imported,
}

/// It needs no runtime, and may go to another thread.
pub struct LoadPlan {
    graph: Arc<ModuleGraph>,
    /// One of each for each file of the graph.
    reasons: Vec<Reason>,
    running: Vec<Option<Arc<Source>>>,
}

/// One file, compiled.
pub struct PlannedUnit {
    pub source: Arc<Source>,
    /// Whether it is the version that is in use, which has only been compiled again.
    pub is_unchanged: bool,
    pub prepared: Result<PreparedSource>,
    /// The file that each of its imports means, in their order.
    pub imports: Vec<(String, Arc<Source>)>,
    pub needs: Needs,
}

/// A file's imports, and theirs in turn.
pub struct Needs {
    graph: Arc<ModuleGraph>,
    file: usize,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.graph.nodes[self.file].imports.is_empty()
    }

    pub fn sites(&self) -> Vec<ImportSite> {
        let graph = &self.graph;
        let sites_of = |asker: usize| {
            let paths = graph.nodes[asker].imports.keys();
            paths.map(move |path| ImportSite { asker: graph.sources[asker].id, path: path.clone() })
        };
        graph.with_imports(self.file).into_iter().flat_map(sites_of).collect()
    }
}

impl Snake {
    pub(in crate::snake::language) fn plan(&self, change: &Change) -> LoadPlan {
        let mut new = change.sources.clone();
        let is_new =
            |copy: &Arc<Source>| self.running_source(copy.id).is_none_or(|old| !Arc::ptr_eq(&old, copy));
        new.extend(self.unpack_copies(&change.sources).into_iter().filter(is_new));

        let mut reasons: HashMap<_, _> = new.iter().map(|source| (source.id, Reason::New)).collect();
        // A module that has only been unloaded stays in use.
        let gone = change
            .removed
            .iter()
            .copied()
            .filter(|&file| self.has_users(file) && self.vm.services.notice_if_gone(file));
        let users = self.add_users(gone.collect(), &change.removed, &mut reasons);

        // A version that has been read and is not in this change has failed, or is yet to come.
        let in_use = |found: Arc<Source>| match reasons.get(&found.id) {
            Some(Reason::New) => found,
            _ => self.running_source(found.id).unwrap_or(found),
        };
        let mut graph = ModuleGraph::with_cache(self.interfaces.borrow().clone());
        graph.add_all(new.into_iter().chain(users), |asker| {
            let known = if reasons.contains_key(&asker.id) { None } else { self.imports_in_use(asker.id) };
            let find = |path: &str| self.find_module(&ImportSite { asker: asker.id, path: path.to_owned() });
            known.unwrap_or_else(|| find_imports(asker, |path| find(path).map(in_use)))
        });

        let running: Vec<_> = graph.sources.iter().map(|source| self.running_source(source.id)).collect();
        let reason_of = |(source, running): (&Arc<Source>, &Option<_>)| {
            reasons.get(&source.id).copied().unwrap_or(if running.is_some() {
                Reason::Imported
            } else {
                Reason::New
            })
        };
        LoadPlan {
            reasons: graph.sources.iter().zip(&running).map(reason_of).collect(),
            running,
            graph: graph.into(),
        }
    }

    /// What the imports of a loaded file have been found to mean, but for the files that are gone.
    fn imports_in_use(&self, file: SourceId) -> Option<FoundImports> {
        let files = self.files.borrow();
        let found =
            |(path, module): &(String, SourceId)| Some((path.clone(), Ok(files.get(module)?.source.clone())));
        Some(files.get(&file)?.imports.iter().filter_map(found).collect())
    }

    fn has_users(&self, file: SourceId) -> bool {
        self.files.borrow().values().flat_map(|user| &user.imports).any(|&(_, module)| module == file)
    }

    /// Gives a reason to each loaded file that imports one which has a reason or is gone, and returns those.
    fn add_users(
        &self,
        gone: Vec<SourceId>,
        removed: &[SourceId],
        reasons: &mut HashMap<SourceId, Reason>,
    ) -> Vec<Arc<Source>> {
        let files = self.files.borrow();
        let mut users_of: HashMap<SourceId, Vec<&Arc<Source>>> = HashMap::default();
        for user in files.values().filter(|user| !removed.contains(&user.source.id)) {
            for (_, import) in &user.imports {
                users_of.entry(*import).or_default().push(&user.source);
            }
        }

        let mut users = Vec::new();
        let mut pending: Vec<_> = reasons.keys().chain(&gone).copied().collect();
        while let Some(file) = pending.pop() {
            for &user in users_of.get(&file).into_iter().flatten() {
                reasons.entry(user.id).or_insert_with(|| {
                    users.push(user.clone());
                    pending.push(user.id);
                    if gone.contains(&file) { Reason::Bereft } else { Reason::User }
                });
            }
        }
        users.sort_by_key(|user| user.id);
        users
    }
}

impl LoadPlan {
    /// Makes it look for all that `plait check` reports.
    pub fn thorough(mut self) -> Self {
        Arc::make_mut(&mut self.graph).scrutiny = Scrutiny::Thorough;
        self
    }

    /// Gives the units in an order in which each comes after those that it imports, but for cycles.
    pub fn compile(mut self, api: &Api) -> Vec<PlannedUnit> {
        let names = EngineNames::from(api);
        Arc::make_mut(&mut self.graph).read_interfaces(Some(&names));
        let order = self.graph.in_order_of_need();

        let mut units: HashMap<usize, PlannedUnit> = HashMap::default();
        for &index in &order {
            if !matches!(self.reasons[index], Reason::New | Reason::Bereft) {
                continue;
            }
            let unit = self.compile_one(api, &names, index);
            if let (Err(_), Some(running)) = (&unit.prepared, &self.running[index]) {
                // Its old code stays in use, so that is what others have to fit.
                let graph = Arc::make_mut(&mut self.graph);
                graph.sources[index] = running.clone();
                graph.read_interface(index, Some(&names));
            }
            units.insert(index, unit);
        }

        let compiled = units.iter().filter(|(_, unit)| unit.prepared.is_ok()).map(|(&index, _)| index);
        for index in self.graph.with_users(compiled) {
            if self.reasons[index] == Reason::User {
                units.insert(index, self.compile_one(api, &names, index));
            }
        }
        self.refuse_users_of_broken_modules(&mut units);
        order.iter().filter_map(|index| units.remove(index)).collect()
    }

    fn compile_one(&self, api: &Api, names: &EngineNames, index: usize) -> PlannedUnit {
        let graph = &self.graph;
        let source = graph.sources[index].clone();
        let prepared = prepare_file(graph, index, api, names);

        let paths = prepared
            .iter()
            .flat_map(|prepared| &prepared.script.script.program.modules)
            .map(|module| &module.path);
        let target =
            |path: &String| Some((path.clone(), graph.sources[graph.target_of(index, path)?].clone()));
        PlannedUnit {
            is_unchanged: self.reasons[index] != Reason::New,
            imports: paths.filter_map(target).collect(),
            needs: Needs { graph: graph.clone(), file: index },
            source,
            prepared,
        }
    }

    /// A script cannot run with a module that will have no code.
    fn refuse_users_of_broken_modules(&self, units: &mut HashMap<usize, PlannedUnit>) {
        let has_no_code =
            |index: usize, unit: &PlannedUnit| unit.prepared.is_err() && self.running[index].is_none();
        loop {
            let broken: HashSet<_> = units
                .iter()
                .filter(|(index, unit)| has_no_code(**index, unit))
                .map(|(_, unit)| unit.source.id)
                .collect();
            let mut has_refused = false;
            for unit in units.values_mut() {
                if let Some(error) = unit.refusal_for(|module| broken.contains(&module)) {
                    unit.prepared = Err(error);
                    has_refused = true;
                }
            }
            if !has_refused {
                return;
            }
        }
    }
}

fn prepare_file(graph: &ModuleGraph, index: usize, api: &Api, names: &EngineNames) -> Result<PreparedSource> {
    let compiled = graph.compile(ProgramUse::Runtime, &[index], Some(names))?;
    bind(api, compiled, &graph.sources[index].path)
}

/// A file that would load, if the modules that it imports did.
pub struct CheckedFile {
    pub warnings: Vec<Error>,
    pub imports: Vec<ModuleImport>,
}

/// Takes one file as far as `plait check` does. The graph has read its interfaces.
pub fn check_file(graph: &ModuleGraph, index: usize, api: &Api, names: &EngineNames) -> Result<CheckedFile> {
    let PreparedSource { warnings, script, .. } = prepare_file(graph, index, api, names)?;
    let warnings = warnings.into_iter().map(Error::from).collect();
    Ok(CheckedFile { warnings, imports: script.script.program.modules })
}

impl PlannedUnit {
    /// The error for a unit that has compiled, if it imports a file that has failed.
    pub fn refusal_for(&self, has_failed: impl Fn(SourceId) -> bool) -> Option<Error> {
        let Program { modules, files, .. } = &self.prepared.as_ref().ok()?.script.script.program;
        let (path, _) = self.imports.iter().find(|(_, module)| has_failed(module.id))?;
        let import = modules.iter().find(|import| import.path == *path)?;
        let error = Error::compile(broken_module(path));
        Some(error.at(&files[import.file as usize], import.position.line, import.position.column))
    }
}
