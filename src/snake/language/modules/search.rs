//! Finds the file that an import means: as Lua's `require` does, or else among the copies that compiled files bring.

use crate::runtime::{ModuleFile, Services, Source, SourceId};
use crate::snake::driver::{EngineNames, MODULE_EXTENSIONS, copies_in, encode, locate_module};
use crate::snake::language::Snake;
use foldhash::HashSet;
use std::cell::LazyCell;
use std::sync::Arc;

/// One `import`.
#[derive(Clone)]
pub struct ImportSite {
    pub asker: SourceId,
    pub path: String,
}

/// What an import leads to, as far as that can be told without reading a file.
pub enum Sighting {
    Nothing,
    Unread,
    Read { latest: Arc<Source>, running: Option<Arc<Source>> },
}

impl PartialEq for Sighting {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read { latest, running }, Self::Read { latest: other_latest, running: other_running }) => {
                Arc::ptr_eq(latest, other_latest)
                    && running.as_ref().map(Arc::as_ptr) == other_running.as_ref().map(Arc::as_ptr)
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// The error says why there is none.
fn locate(services: &Services, site: &ImportSite) -> Result<ModuleFile, String> {
    locate_module(&site.path, site.asker, |search| services.find_module(search))
}

impl Snake {
    /// The latest version of the module, which is read if it never has been.
    pub(super) fn find_module(&self, site: &ImportSite) -> Result<Arc<Source>, String> {
        let services = &self.vm.services;
        let file = locate(services, site)?;
        match file.loaded() {
            Some(source) => Ok(source.clone()),
            None => {
                services.read_module(&file).map_err(|error| format!("cannot import {:?}: {error}", site.path))
            }
        }
    }

    pub(super) fn sight(&self, site: &ImportSite) -> Sighting {
        let Ok(file) = locate(&self.vm.services, site) else { return Sighting::Nothing };
        let Some(latest) = file.loaded().cloned() else { return Sighting::Unread };
        Sighting::Read { running: self.running_source(latest.id), latest }
    }

    pub(super) fn running_source(&self, file: SourceId) -> Option<Arc<Source>> {
        self.files.borrow().get(&file).map(|loaded| loaded.source.clone())
    }

    /// Makes files in memory of the copies of modules that these sources bring, where the engine has no such file, and
    /// gives those. So all that import one path share one module.
    pub(super) fn unpack_copies(&self, sources: &[Arc<Source>]) -> Vec<Arc<Source>> {
        let services = &self.vm.services;
        let mut paths = HashSet::default();
        let mut copies = Vec::new();
        let engine = LazyCell::new(|| EngineNames::from(&*services.api()));
        for source in sources.iter().filter(|source| source.extension != MODULE_EXTENSIONS[0]) {
            for copy in copies_in(source, &engine) {
                let site = ImportSite { asker: source.id, path: copy.path.clone() };
                let is_copy = |file: ModuleFile| {
                    file.loaded().is_some_and(|found| self.copies.borrow().contains(&found.id))
                };
                if locate(services, &site).map_or(true, is_copy)
                    && paths.insert(site.path)
                    && let Ok(file) =
                        services.add_module(&format!("{}.sbc", copy.path), &encode(&copy.program))
                {
                    self.copies.borrow_mut().insert(file.id);
                    copies.push(file);
                }
            }
        }
        copies
    }
}
