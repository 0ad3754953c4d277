//! From a runtime's C# files to a loaded domain. Once the inputs have been gathered, nothing here needs the runtime
//! or the game's thread.
//!
//! The generator emits the bindings. The compiler makes one assembly of all the `.cs` files. The weaver adds guards
//! to that and to each `.dll`, and they are loaded into a new domain, which then lists its classes.

mod assembly_image;
mod classes;
mod compiler;
mod console;
mod determinism;
mod diagnostics;
mod documents;
mod inputs;
mod loader;
mod method_table;
mod polyfills;
mod sources;
mod warnings;
mod weaver;

pub use classes::{DiscoveredClass, line_of_class, line_of_member};
pub use console::ConsoleCompiler;
pub use documents::restore_paths;
pub use inputs::{BuildInputs, is_library};
pub use method_table::MethodTable;
pub use warnings::Warnings;
pub use weaver::is_present as has_weaver;

use super::domain::Domain;
use super::generator::{self, BindingsTarget, EmittedBindings};
use super::interop::SharedState;
use super::protocol::{ListEvents, LoadAssembly, NameDocument, PreJitCore, PreJitScripts};
use super::{clr, threads};
use crate::runtime::{Error, Result, Services, Source};
use documents::Document;
use loader::AssemblyLoader;
use std::sync::Arc;
use weaver::{Treatment, WeaveSettings};

/// The assembly that all `.cs` files form.
const SCRIPTS_NAME: &str = "Plait.Scripts";

/// A domain with all its assemblies in it, in which no script has run.
pub struct BuiltDomain {
    pub domain: Domain,
    /// Those that can be attached come first, in the order of their `ClassIndex`.
    pub classes: Vec<DiscoveredClass>,
    /// The declarations of the events that static fields will hold.
    pub events: Vec<String>,
    /// The paths of the `.cs` files, in the order of their stand-in names.
    pub documents: Vec<String>,
    /// One for each assembly of scripts, in the order of their loading.
    pub method_tables: Vec<MethodTable>,
    pub warnings: Warnings,
    pub console: ConsoleCompiler,
}

impl BuildInputs {
    /// Fails with every compile error, or else logs every warning.
    pub fn check(&self, services: &Services) -> Result<()> {
        generator::check(&self.api)?;
        let bindings = generator::emit(&self.api, &self.options.namespace, None);
        let compiled = services.in_engine(|| self.compile(SCRIPTS_NAME, &bindings.image))?;
        warnings::log_all(services, &compiled.warnings);
        let search = || Ok(self.determinism_warnings(&compiled, &bindings.image));
        warnings::log_all(services, &services.in_engine(|| threads::with_full_stack(search))?);
        Ok(())
    }

    /// With `pre_jit`, the JIT compiles here what the swap would otherwise have it compile on the game's thread.
    pub fn build_domain(&self, shared: &Arc<SharedState>, pre_jit: bool) -> Result<BuiltDomain> {
        generator::check(&self.api)?;
        let target = BindingsTarget { shared, runtime: self.clr.kind() };
        let bindings = generator::emit(&self.api, &self.options.namespace, Some(target));

        // The compiler is another process, so the domain is made ready meanwhile.
        let (compiled, domain) = std::thread::scope(|scope| {
            let compiling = threads::builder("plait-csharp")
                .spawn_scoped(scope, || self.compile(SCRIPTS_NAME, &bindings.image))
                .map_err(threads::spawn_error);
            let domain = self.open_domain(shared, &bindings, pre_jit);
            (compiling.and_then(threads::join), domain)
        });
        let compiled = compiled?;
        let domain = domain?;

        let weaving = WeaveSettings {
            clr: self.clr,
            references: self.references(&bindings.image, &compiled.neighbours),
            folders: &self.folders,
            guarded_by: Some(shared),
            is_for_debugging: self.options.is_for_debugging,
        };
        let mut loader = AssemblyLoader::new(&domain, weaving);
        for library in &self.libraries {
            loader.load(&library.image, &library.source.path, &[])?;
        }
        if let Some(first) = self.sources.first() {
            loader.load(&compiled.image, &first.path, &self.documents)?;
        }
        loader.load_missing_references()?;
        for Document { source, full_path, .. } in &self.documents {
            domain.send(&NameDocument {
                full_path: full_path.as_str().into(),
                path: source.path.as_str().into(),
            })?;
        }

        let classes = classes::discover(&domain, self)?;
        let events = domain.send_and_read(&ListEvents {}, |events| events.to_strings())?;
        if pre_jit {
            domain.send(&PreJitScripts {})?;
        }
        let documents = self.sources.iter().map(|source| source.path.clone()).collect();
        let all_warnings =
            [compiled.warnings.clone(), self.determinism_warnings(&compiled, &bindings.image)].concat();
        let warnings = Warnings::new(&all_warnings, &self.sources);
        let AssemblyLoader { loaded: assemblies, method_tables, .. } = loader;
        let console = ConsoleCompiler::new(self, bindings.image, assemblies);
        Ok(BuiltDomain { domain, classes, events, documents, method_tables, warnings, console })
    }

    /// Makes a domain that has ScriptCore and the bindings in it.
    fn open_domain(
        &self,
        shared: &Arc<SharedState>,
        bindings: &EmittedBindings,
        pre_jit: bool,
    ) -> Result<Domain> {
        let sites = bindings.host_call_sites.clone();
        let is_debugged = self.clr.is_debugged() || self.options.is_for_debugging;
        let domain = Domain::open(self.clr, shared, sites, weaver::is_present(), is_debugged)?;
        let request = LoadAssembly { code: bindings.image[..].into(), symbols: [].as_slice().into() };
        domain.send_and_read(&request, |_| ())?;
        if pre_jit {
            domain.send(&PreJitCore {})?;
        }
        Ok(domain)
    }
}

/// Compiles the `.cs` files among `files`, which refer to the `.dll` files among them, into the assembly `name` for
/// a game to ship. Gives its bytes and those of its portable PDB, which are empty if there is none.
pub fn compile_library(services: &Services, files: &[Arc<Source>], name: &str) -> Result<(Vec<u8>, Vec<u8>)> {
    if !is_assembly_name(name) {
        return Err(Error::argument(format!("'{name}' cannot be the name of an assembly")));
    }
    let clr = clr::start(&services.options())?;
    let inputs = BuildInputs::gather(services, clr, files);
    if inputs.sources.is_empty() {
        return Err(Error::argument("there is no .cs file to compile"));
    }

    generator::check(&inputs.api)?;
    let (image, warnings) = threads::with_full_stack(|| {
        let bindings = generator::emit(&inputs.api, &inputs.options.namespace, None);
        let compiled = inputs.compile(name, &bindings.image)?;
        let weaving = WeaveSettings {
            clr,
            references: inputs.references(&bindings.image, &compiled.neighbours),
            folders: &inputs.folders,
            guarded_by: None,
            is_for_debugging: inputs.options.is_for_debugging,
        };
        let image = weaving.rewrite(&compiled.image, &inputs.documents, Treatment::Ordinary)?;
        Ok((image, compiled.warnings))
    })?;
    warnings::log_all(services, &warnings);
    Ok((image.code, image.symbols))
}

fn is_assembly_name(name: &str) -> bool {
    const FORBIDDEN: &str = "\"/\\:*?<>|,=";
    let is_forbidden = |character: char| character.is_control() || FORBIDDEN.contains(character);
    !name.is_empty() && !name.contains(is_forbidden)
}
