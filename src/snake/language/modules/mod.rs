//! Scripts that import others.
//!
//! | | |
//! |---|---|
//! | `search` | which file an import means |
//! | `plan` | what a change makes necessary to compile, and in which order |
//! | `variables` | giving modules' variables their defaults before they are first used |

mod plan;
mod search;
mod variables;

pub use plan::{CheckedFile, PlannedUnit, check_file};
pub use variables::{ReadyModules, give_default};

use super::Snake;
use crate::runtime::{Result, ScriptId, Source, SourceId};
use crate::snake::vm::base::Owner;
use crate::snake::vm::loader::link_as_module;
use crate::snake::vm::state::Script;
use search::{ImportSite, Sighting};
use std::rc::Rc;
use std::sync::Arc;

/// A file whose code is in use.
pub struct LoadedFile {
    pub script: ScriptId,
    /// The version that is in use.
    pub source: Arc<Source>,
    /// The file that each of its imports means.
    pub imports: Vec<(String, SourceId)>,
}

/// All the imports that a file which failed to load depends on, and what each led to then.
pub struct FailedImports(Vec<(ImportSite, Sighting)>);

impl Snake {
    /// Makes modules of the files that a script imports, and gives the script that each of its paths stands for.
    pub(super) fn share_imports(&self, imports: &[(String, Arc<Source>)]) -> Result<Vec<(String, ScriptId)>> {
        let mut scripts = Vec::with_capacity(imports.len());
        for (path, source) in imports {
            let loaded = self.files.borrow().get(&source.id).map(|file| file.script);
            let id = loaded.unwrap_or_else(|| self.vm.services.identify_script(&source.name, source.id));
            self.make_module(&self.script_or_new(id))?;
            scripts.push((path.clone(), id));
        }
        Ok(scripts)
    }

    /// A module in a cycle of imports is known before it has any code.
    pub(super) fn script_or_new(&self, id: ScriptId) -> Rc<Script> {
        let known = self.script(id).ok().or_else(|| self.vm.modules.script(id));
        known.unwrap_or_else(|| Rc::new(Script::new(id)))
    }

    fn make_module(&self, script: &Rc<Script>) -> Result<()> {
        let vm = &self.vm;
        if !script.is_module() {
            if vm.instances.get(Owner::Shared(script.id)).is_some() {
                self.ready.note_defaults_of(script.id);
            }
            vm.share_code(script, true);
        }

        if script.has_code() && script.current().as_module.get().is_none() {
            let version = script.current();
            let linked = self
                .relinkable
                .with_newest(script, |source| link_as_module(vm, script, &source.script, &version));
            script.add_module_form(&vm.classes, linked.map_err(|fault| fault.into_error(&vm.services))?);
        }
        Ok(())
    }

    pub(super) fn note_failure(&self, file: SourceId, sites: Vec<ImportSite>) {
        let with_sighting = |site: ImportSite| {
            let sighting = self.sight(&site);
            (site, sighting)
        };
        self.failed.borrow_mut().insert(file, FailedImports(sites.into_iter().map(with_sighting).collect()));
    }

    /// Whether a file that failed to load would now meet other modules than it did.
    pub(super) fn have_imports_changed(&self, file: SourceId) -> bool {
        let failed = self.failed.borrow();
        failed
            .get(&file)
            .is_some_and(|imports| imports.0.iter().any(|(site, then)| self.sight(site) != *then))
    }
}
