//! The files and declarations that a domain is built from, and what their sources are compiled against.

use super::assembly_image::{AssemblyImage, symbol_files};
use super::compiler::lowercase_stem;
use super::documents::Document;
use crate::csharp::clr::{Clr, folder_entries};
use crate::csharp::embedded;
use crate::csharp::options::CSharpOptions;
use crate::runtime::{Api, Services, Source};
use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Plait's own assemblies, which `plait bindings` leaves beside the scripts.
const OWN_ASSEMBLIES: [&str; 2] = [embedded::CORE_NAME, embedded::BINDINGS_NAME];

pub struct BuildInputs {
    pub(super) clr: &'static dyn Clr,
    pub(super) api: Arc<Api>,
    pub(super) options: CSharpOptions,
    /// The `.cs` files.
    pub(super) sources: Vec<Arc<Source>>,
    /// Where each of those is.
    pub(super) documents: Vec<Document>,
    pub(super) libraries: Vec<PrebuiltLibrary>,
    /// The folders of all those files, in which referenced assemblies are looked for.
    pub(super) folders: BTreeSet<PathBuf>,
}

/// A `.dll` that the engine has loaded.
pub(super) struct PrebuiltLibrary {
    pub source: Arc<Source>,
    pub image: AssemblyImage,
}

/// An assembly in the files' folders that is not loaded itself.
pub(super) struct Neighbour {
    /// In lower case.
    pub name: OsString,
    pub image: AssemblyImage,
}

pub fn is_library(source: &Source) -> bool {
    source.extension == "dll"
}

impl BuildInputs {
    pub fn gather<'a>(
        services: &Services,
        clr: &'static dyn Clr,
        files: impl IntoIterator<Item = &'a Arc<Source>>,
    ) -> Self {
        let mut inputs = Self {
            clr,
            api: services.api(),
            options: services.options(),
            sources: Vec::new(),
            documents: Vec::new(),
            libraries: Vec::new(),
            folders: BTreeSet::new(),
        };
        inputs.options.warns_of_nondeterminism |= services.is_deterministic();
        for file in files {
            if !is_own_file(file) {
                inputs.add(services, file);
            }
        }
        inputs
    }

    fn add(&mut self, services: &Services, file: &Arc<Source>) {
        let location = services.location(file.id);
        if let Some(path) = &location
            && path.is_file()
            && let Some(folder) = path.parent()
        {
            self.folders.insert(folder.to_owned());
        }

        if !is_library(file) {
            self.sources.push(file.clone());
            self.documents.push(Document::new(file, location));
            return;
        }
        let symbols = location.and_then(|path| read_symbols(services, &path));
        let image = AssemblyImage { code: file.bytes().to_vec(), symbols: symbols.unwrap_or_default() };
        self.libraries.push(PrebuiltLibrary { source: file.clone(), image });
    }

    /// The file to blame when no other is known.
    pub(super) fn first_file(&self) -> Option<&Arc<Source>> {
        self.sources.first().or(self.libraries.first().map(|library| &library.source))
    }

    /// The assemblies that scripts may refer to, other than ScriptCore and the class library.
    pub(super) fn references<'a>(&'a self, bindings: &'a [u8], neighbours: &'a [Neighbour]) -> Vec<&'a [u8]> {
        let mut references = vec![bindings];
        references.extend(self.libraries.iter().map(|library| library.image.code.as_slice()));
        references.extend(neighbours.iter().map(|neighbour| neighbour.image.code.as_slice()));
        references
    }

    /// Of several with one name, the first counts.
    pub(super) fn neighbours(&self) -> Vec<Neighbour> {
        let mut seen_names = HashSet::new();
        seen_names.extend(OWN_ASSEMBLIES.map(|name| OsString::from(name.to_ascii_lowercase())));
        seen_names.extend(self.libraries.iter().map(|library| lowercase_stem(library.source.path.as_ref())));

        let mut neighbours = Vec::new();
        for path in self.folders.iter().flat_map(|folder| folder_entries(folder)) {
            let is_dll = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dll"));
            if !is_dll {
                continue;
            }
            let name = lowercase_stem(&path);
            let is_new = seen_names.insert(name.clone());
            if is_new {
                neighbours.extend(AssemblyImage::read(&path).map(|image| Neighbour { name, image }));
            }
        }
        neighbours
    }
}

fn is_own_file(source: &Source) -> bool {
    let stem = source.name.rsplit('/').next().unwrap_or_default();
    OWN_ASSEMBLIES.contains(&stem)
}

/// Reads a library's symbols as the library itself was read, which may be through the engine's own reader.
fn read_symbols(services: &Services, library: &Path) -> Option<Vec<u8>> {
    symbol_files(library).iter().find_map(|path| services.read_file(path.to_str()?).ok())
}
