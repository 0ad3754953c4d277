//! Weaves assemblies and loads them into a domain, and then does the same for those that they refer to.

use super::assembly_image::AssemblyImage;
use super::documents::Document;
use super::method_table::MethodTable;
use super::weaver::{Treatment, WeaveSettings, Woven};
use crate::csharp::domain::Domain;
use crate::csharp::protocol::LoadAssembly;
use crate::runtime::{Error, Result};
use std::collections::HashSet;
use std::path::PathBuf;

pub struct AssemblyLoader<'a> {
    domain: &'a Domain,
    weaving: WeaveSettings<'a>,
    /// The assemblies that have been loaded, or looked for in vain.
    settled_names: HashSet<String>,
    /// Each reference that was missing when the assembly that has it was loaded.
    missing_names: Vec<String>,
    /// In the order in which they were loaded.
    pub(super) loaded: Vec<GameAssembly>,
    /// One for each of those.
    pub(super) method_tables: Vec<MethodTable>,
}

/// One of a domain's assemblies, as it was before the weaver.
pub(super) struct GameAssembly {
    pub name: String,
    pub code: Vec<u8>,
}

impl<'a> AssemblyLoader<'a> {
    pub fn new(domain: &'a Domain, weaving: WeaveSettings<'a>) -> Self {
        Self {
            domain,
            weaving,
            settled_names: HashSet::new(),
            missing_names: Vec::new(),
            loaded: Vec::new(),
            method_tables: Vec::new(),
        }
    }

    /// A failure is a compile error of the file at `path`. `documents` are the assembly's sources, if
    /// Plait has compiled it.
    pub(super) fn load(&mut self, image: &AssemblyImage, path: &str, documents: &[Document]) -> Result<()> {
        let as_compile_error = |error: Error| Error::compile(&error.message).at(path, 0, 0);
        let Woven { image: woven, methods, .. } =
            self.weaving.run(image, documents, Treatment::Ordinary).map_err(as_compile_error)?;

        let request = LoadAssembly { code: woven.code[..].into(), symbols: woven.symbols[..].into() };
        let outcome = self.domain.send_and_read(&request, |loaded| {
            self.settled_names.insert(loaded.name.get().into());
            self.loaded.push(GameAssembly { name: loaded.name.get().into(), code: image.code.clone() });
            self.method_tables.push(MethodTable::new(loaded.name.get(), methods, documents));
            self.missing_names.extend(loaded.missing_references.to_strings());
        });
        outcome.map_err(as_compile_error)
    }

    pub fn load_missing_references(&mut self) -> Result<()> {
        while let Some(name) = self.missing_names.pop() {
            let is_new = self.settled_names.insert(name.clone());
            // One that is nowhere may never be reached. The weaver has refused an assembly whose scripts are built
            // on it.
            if is_new && let Some((path, image)) = self.find(&name) {
                self.load(&image, &path.to_string_lossy(), &[])?;
            }
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Option<(PathBuf, AssemblyImage)> {
        self.weaving.folders.iter().find_map(|folder| {
            let path = folder.join(format!("{name}.dll"));
            let image = AssemblyImage::read(&path)?;
            Some((path, image))
        })
    }
}
