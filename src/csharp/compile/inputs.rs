//! The files and declarations that a domain is built from, and what their sources are compiled against.

use super::assembly_image::{AssemblyImage, symbol_files};
use super::compiler;
use crate::csharp::clr::{Clr, folder_entries};
use crate::csharp::ecma::is_assembly;
use crate::csharp::embedded;
use crate::csharp::options::CSharpOptions;
use crate::runtime::{Api, Error, Result, Services, Source};
use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Plait's own assemblies, which `plait bindings` leaves beside the scripts.
const OWN_ASSEMBLIES: [&str; 2] = [embedded::CORE_NAME, embedded::BINDINGS_NAME];

pub struct BuildInputs {
    pub(super) clr: &'static dyn Clr,
    pub(super) api: Arc<Api>,
    pub(super) namespace: String,
    /// The `.cs` files.
    pub(super) sources: Vec<Arc<Source>>,
    pub(super) libraries: Vec<PrebuiltLibrary>,
    /// The folders of all those files, in which referenced assemblies are looked for.
    pub(super) folders: BTreeSet<PathBuf>,
}

/// A `.dll` that the engine has loaded.
pub(super) struct PrebuiltLibrary {
    pub source: Arc<Source>,
    pub image: AssemblyImage,
}

#[derive(Default)]
pub(super) struct CompiledSources {
    /// It is empty if there are no sources.
    pub image: AssemblyImage,
    /// The assemblies in the files' folders, if the compiler needed them.
    pub neighbours: Vec<AssemblyImage>,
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
            namespace: services.options::<CSharpOptions>().namespace,
            sources: Vec::new(),
            libraries: Vec::new(),
            folders: BTreeSet::new(),
        };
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
            return;
        }
        let symbols = location.and_then(|path| read_symbols(services, &path));
        let image = AssemblyImage { code: file.bytes().to_vec(), symbols: symbols.unwrap_or_default() };
        self.libraries.push(PrebuiltLibrary { source: file.clone(), image });
    }

    /// The paths of the `.cs` files.
    pub(super) fn documents(&self) -> Vec<String> {
        self.sources.iter().map(|source| source.path.clone()).collect()
    }

    /// The file to blame when no other is known.
    pub(super) fn first_file(&self) -> Option<&Arc<Source>> {
        self.sources.first().or(self.libraries.first().map(|library| &library.source))
    }

    /// The assemblies that scripts may refer to, other than ScriptCore and the class library.
    pub(super) fn references<'a>(
        &'a self,
        bindings: &'a [u8],
        neighbours: &'a [AssemblyImage],
    ) -> Vec<&'a [u8]> {
        let mut references = vec![bindings];
        references.extend(self.libraries.iter().map(|library| library.image.code.as_slice()));
        references.extend(neighbours.iter().map(|image| image.code.as_slice()));
        references
    }

    /// Compiles the sources into the assembly `name`.
    pub(super) fn compile(&self, name: &str, bindings: &[u8]) -> Result<CompiledSources> {
        self.require_whole_libraries()?;
        if self.sources.is_empty() {
            return Ok(CompiledSources::default());
        }

        // A folder may hold any number of unrelated assemblies, so they are offered only when a name is missing.
        let errors = match self.compile_with(name, bindings, Vec::new()) {
            Err(errors) if errors.iter().any(is_about_unknown_name) => errors,
            outcome => return outcome,
        };
        let neighbours = self.neighbours();
        if neighbours.is_empty() {
            return Err(errors);
        }
        self.compile_with(name, bindings, neighbours)
    }

    fn compile_with(
        &self,
        name: &str,
        bindings: &[u8],
        neighbours: Vec<AssemblyImage>,
    ) -> Result<CompiledSources> {
        let references = self.references(bindings, &neighbours);
        let image = compiler::compile(self.clr, name, &self.sources, &references)?;
        Ok(CompiledSources { image, neighbours })
    }

    fn require_whole_libraries(&self) -> Result<()> {
        const MESSAGE: &str = "this file is not a .NET assembly, or is not completely written";
        let broken = self.libraries.iter().filter(|library| !is_assembly(&library.image.code));
        Error::collect(broken.map(|library| Error::compile(MESSAGE).at(&library.source.path, 0, 0)))
    }

    /// The assemblies in the files' folders that are not loaded themselves. Of several with one name, the first counts.
    fn neighbours(&self) -> Vec<AssemblyImage> {
        let mut seen_names = HashSet::new();
        seen_names.extend(OWN_ASSEMBLIES.map(|name| OsString::from(name.to_ascii_lowercase())));
        seen_names.extend(self.libraries.iter().map(|library| lowercase_stem(library.source.path.as_ref())));

        let mut neighbours = Vec::new();
        for path in self.folders.iter().flat_map(|folder| folder_entries(folder)) {
            let is_dll = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dll"));
            if !is_dll {
                continue;
            }
            let is_new = seen_names.insert(lowercase_stem(&path));
            if is_new {
                neighbours.extend(AssemblyImage::read(&path));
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

fn lowercase_stem(path: &Path) -> OsString {
    path.file_stem().unwrap_or_default().to_ascii_lowercase()
}

/// Whether the compiler could not find a type, a name, a member of a namespace, or the assembly of a type.
fn is_about_unknown_name(error: &Error) -> bool {
    const CODES: [&str; 4] = ["(CS0246)", "(CS0103)", "(CS0234)", "(CS0012)"];
    CODES.iter().any(|code| error.message.ends_with(code))
}
