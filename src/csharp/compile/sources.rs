//! Compiles the `.cs` files: tries each compiler in turn, and offers it the assemblies beside them if it needs those.

use super::assembly_image::AssemblyImage;
use super::compiler::{Compilation, Compiled, CompilerFailure, lowercase_stem};
use super::inputs::{BuildInputs, Neighbour};
use crate::csharp::clr::Compiler;
use crate::csharp::ecma::is_assembly;
use crate::runtime::{Error, Result};

#[derive(Default)]
pub(super) struct CompiledSources {
    /// It is empty if there are no sources.
    pub image: AssemblyImage,
    pub warnings: Vec<Error>,
    /// The assemblies in the files' folders, if the compiler needed them.
    pub neighbours: Vec<Neighbour>,
}

impl BuildInputs {
    /// Compiles the sources into the assembly `name`.
    pub(super) fn compile(&self, name: &str, bindings: &[u8]) -> Result<CompiledSources> {
        self.require_whole_libraries()?;
        if self.sources.is_empty() {
            return Ok(CompiledSources::default());
        }

        let compilers = self.clr.compilers(&self.options)?;
        let mut first_broken = None;
        for compiler in &compilers {
            let outcome = match self.compile_with(compiler, name, bindings) {
                Ok(compiled) => Ok(compiled),
                Err(CompilerFailure::Rejected(errors)) => Err(errors),
                Err(CompilerFailure::Broken(failure)) => {
                    first_broken.get_or_insert(failure);
                    continue;
                }
            };
            if !compiler.program.is_roslyn() {
                // If Roslyn is installed and broken, that may be the real cause of these errors.
                if let (Err(errors), Some(broken)) = (&outcome, first_broken) {
                    Error::collect(errors.clone().into_list().into_iter().chain([broken]))?;
                }
                return outcome;
            }
            let mcs = compilers.iter().find(|other| !other.program.is_roslyn());
            let retried = mcs.and_then(|mcs| self.retry_with_mcs(mcs, &outcome, name, bindings));
            return retried.map_or(outcome, Ok);
        }
        Err(first_broken.unwrap_or_else(|| Error::unavailable("there is no C# compiler")))
    }

    /// Sources that were written for mcs may use names that have since become keywords, or break a rule that it does
    /// not check. They go on working as they did.
    fn retry_with_mcs(
        &self,
        mcs: &Compiler,
        by_roslyn: &Result<CompiledSources>,
        name: &str,
        bindings: &[u8],
    ) -> Option<CompiledSources> {
        let objection = match by_roslyn {
            Ok(compiled) => compiled.warnings.iter().find(|warning| is_about_changed_meaning(warning))?,
            // mcs takes some of those, such as a `ref` field, for something else.
            Err(errors) if errors.iter().any(is_about_what_mono_lacks) => return None,
            Err(errors) => errors.iter().next()?,
        };
        let mut compiled = self.compile_with(mcs, name, bindings).ok()?;

        let message = format!(
            "the scripts were compiled as C# 7, by mcs, since current C# objects to this: {}",
            objection.message
        );
        compiled
            .warnings
            .insert(0, Error::compile(message).at(&objection.file, objection.line, objection.column));
        Some(compiled)
    }

    fn compile_with(
        &self,
        compiler: &Compiler,
        name: &str,
        bindings: &[u8],
    ) -> Result<CompiledSources, CompilerFailure> {
        // A folder may hold any number of unrelated assemblies, so they are offered only when a name is missing.
        let errors = match self.run_compiler(compiler, name, bindings, Vec::new()) {
            Err(CompilerFailure::Rejected(errors)) if errors.iter().any(is_about_unknown_name) => errors,
            outcome => return outcome,
        };
        let neighbours = self.neighbours();
        if neighbours.is_empty() {
            return Err(CompilerFailure::Rejected(errors));
        }
        self.run_compiler(compiler, name, bindings, neighbours)
    }

    fn run_compiler(
        &self,
        compiler: &Compiler,
        name: &str,
        bindings: &[u8],
        neighbours: Vec<Neighbour>,
    ) -> Result<CompiledSources, CompilerFailure> {
        let loaded_names = self.libraries.iter().map(|library| lowercase_stem(library.source.path.as_ref()));
        let neighbour_names = neighbours.iter().map(|neighbour| neighbour.name.clone());
        let compilation = Compilation {
            clr: self.clr,
            compiler,
            name,
            sources: &self.sources,
            options: &self.options,
            references: &self.references(bindings, &neighbours),
            library_names: &loaded_names.chain(neighbour_names).collect(),
        };
        let Compiled { image, warnings } = compilation.run()?;
        Ok(CompiledSources { image, warnings, neighbours })
    }

    fn require_whole_libraries(&self) -> Result<()> {
        const MESSAGE: &str = "this file is not a .NET assembly, or is not completely written";
        let broken = self.libraries.iter().filter(|library| !is_assembly(&library.image.code));
        Error::collect(broken.map(|library| Error::compile(MESSAGE).at(&library.source.path, 0, 0)))
    }
}

/// Whether the compiler could not find a type, a name, a member of a namespace, or the assembly of a type.
fn is_about_unknown_name(error: &Error) -> bool {
    const CODES: [&str; 4] = ["(CS0246)", "(CS0103)", "(CS0234)", "(CS0012)"];
    CODES.iter().any(|code| error.message.ends_with(code))
}

fn is_about_what_mono_lacks(error: &Error) -> bool {
    error.message.to_lowercase().contains("target runtime doesn't support")
}

/// Whether `field` in a property meant a member of that name, before C# 14 made it a keyword.
fn is_about_changed_meaning(warning: &Error) -> bool {
    warning.message.ends_with("(CS9258)")
}
