//! Compiles the code that the engine asks to evaluate in an instance.
//!
//! The code becomes a method of a class that extends the script. That is compiled against a copy of the script's
//! assembly in which every member is public. The weaver then makes the method a static one that takes the real
//! instance, lets it skip access checks, and guards it as it does any script.

mod usings;
mod wrapper;

use super::SCRIPTS_NAME;
use super::assembly_image::AssemblyImage;
use super::classes::DiscoveredClass;
use super::compiler::{Compilation, CompilerFailure};
use super::documents::Document;
use super::inputs::BuildInputs;
use super::loader::GameAssembly;
use super::weaver::{self, Treatment, WeaveSettings};
use crate::csharp::clr::Clr;
use crate::csharp::interop::SharedState;
use crate::csharp::options::CSharpOptions;
use crate::runtime::{Content, EVALUATED_FILE, Error, LanguageId, Result, Source, SourceId};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use usings::Usings;
use wrapper::Wrapper;

/// What one domain was built from, as far as code that is to join it needs that.
pub struct ConsoleCompiler {
    clr: &'static dyn Clr,
    options: CSharpOptions,
    sources: Vec<Arc<Source>>,
    folders: BTreeSet<PathBuf>,
    bindings: Vec<u8>,
    assemblies: Vec<GameAssembly>,
    /// One for each of those, made when it is first needed.
    public_copies: Vec<OnceLock<Result<AssemblyImage>>>,
    /// Each assembly in a domain needs a name of its own.
    next_serial: AtomicU32,
}

impl ConsoleCompiler {
    pub(super) fn new(inputs: &BuildInputs, bindings: Vec<u8>, assemblies: Vec<GameAssembly>) -> Self {
        Self {
            clr: inputs.clr,
            options: inputs.options.clone(),
            sources: inputs.sources.clone(),
            folders: inputs.folders.clone(),
            bindings,
            public_copies: assemblies.iter().map(|_| OnceLock::new()).collect(),
            assemblies,
            next_serial: AtomicU32::new(1),
        }
    }

    /// Gives an assembly that is ready to be loaded. This needs a full stack.
    pub fn compile(
        &self,
        class: &DiscoveredClass,
        code: &str,
        shared: &SharedState,
    ) -> Result<AssemblyImage> {
        if !weaver::is_present() {
            return Err(Error::unavailable(
                "this Plait was built without Mono.Cecil, which evaluating C# needs",
            ));
        }
        let serial = self.next_serial.fetch_add(1, Relaxed);
        let usings = Usings::around(class, &self.sources, &self.options.namespace);
        let wrapper = Wrapper { class, usings: &usings, serial };

        let mut references = self.references();
        references[class.assembly_index] = &self.public_copy(class.assembly_index)?.code;
        let compile = |text| self.run_compiler(&format!("Plait.Console{serial}"), text, &references);
        let (image, source) = wrapper.compile(code, compile).map_err(|errors| place_within(code, errors))?;

        let document = Document::new(&source, None);
        self.weaving(Some(shared)).rewrite(&image, &[document], Treatment::ConsoleCode)
    }

    /// The game's assemblies in their order, and then the bindings.
    fn references(&self) -> Vec<&[u8]> {
        self.assemblies.iter().map(|assembly| &assembly.code[..]).chain([&self.bindings[..]]).collect()
    }

    fn weaving<'a>(&'a self, guarded_by: Option<&'a SharedState>) -> WeaveSettings<'a> {
        WeaveSettings {
            clr: self.clr,
            references: self.references(),
            folders: &self.folders,
            guarded_by,
            is_for_debugging: false,
        }
    }

    fn public_copy(&self, index: usize) -> Result<&AssemblyImage> {
        let copy = self.public_copies[index].get_or_init(|| {
            let image = AssemblyImage { code: self.assemblies[index].code.clone(), symbols: Vec::new() };
            self.weaving(None).rewrite(&image, &[], Treatment::PublicCopy)
        });
        copy.as_ref().map_err(Error::clone)
    }

    /// Uses the first compiler that works.
    fn run_compiler(
        &self,
        name: &str,
        text: String,
        references: &[&[u8]],
    ) -> Result<(AssemblyImage, Arc<Source>)> {
        // It is no file of the runtime, and nothing reads its ids.
        let source = Arc::new(Source {
            id: SourceId(0),
            language: LanguageId(0),
            path: EVALUATED_FILE.into(),
            name: EVALUATED_FILE.into(),
            extension: "cs".into(),
            content: Content::Text(text),
            is_entry: false,
        });
        let libraries = self.assemblies.iter().filter(|assembly| assembly.name != SCRIPTS_NAME);
        let library_names = libraries.map(|library| library.name.to_ascii_lowercase().into()).collect();

        let mut first_broken = None;
        for compiler in &self.clr.compilers(&self.options)? {
            let compilation = Compilation {
                clr: self.clr,
                compiler,
                name,
                sources: std::slice::from_ref(&source),
                options: &self.options,
                references,
                library_names: &library_names,
            };
            match compilation.run() {
                Ok(compiled) => return Ok((compiled.image, source)),
                Err(CompilerFailure::Rejected(errors)) => return Err(errors),
                Err(CompilerFailure::Broken(failure)) => first_broken = first_broken.or(Some(failure)),
            }
        }
        Err(Error::unavailable(
            first_broken.as_ref().map_or("there is no C# compiler", |failure| &failure.message),
        ))
    }
}

/// Code that is cut short has its errors in the text around it. Those are put at its last line.
fn place_within(code: &str, errors: Error) -> Error {
    let last_line = code.trim_end().lines().count().max(1) as u32;
    let place = |error: Error| match error.line {
        line if line > last_line => error.at(EVALUATED_FILE, last_line, 0),
        _ => error,
    };
    Error::collect(errors.into_list().into_iter().map(place)).expect_err("the list has an error")
}
