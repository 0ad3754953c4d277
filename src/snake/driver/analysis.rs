//! Parses and resolves a source file without compiling it, for tools that work on the text.

use bumpalo::Bump;

use super::Input;
use crate::snake::linker::{EngineNames, ImportScope, Linker};
use crate::snake::resolver::{FileResolver, Resolution};
use crate::snake::syntax::ast::SyntaxTree;
use crate::snake::syntax::{self, Diagnostic, Diagnostics, LineIndex, with_stack};

pub struct Analysis<'a> {
    pub tree: SyntaxTree<'a>,
    pub resolution: Resolution<'a>,
    pub lines: LineIndex,
    /// It knows the top-level names and the engine's names that the resolution refers to.
    pub linker: Linker<'a>,
    /// The errors in syntax and in names. [`compile`](super::compile) finds the others too, such as a wrong number of
    /// arguments.
    pub errors: Vec<Diagnostic>,
}

/// Analyzes source, however broken. It fails only for a file that is too large.
pub fn analyze<'a>(
    name: &str,
    text: &'a str,
    engine: Option<&'a EngineNames>,
    arena: &'a Bump,
) -> Result<Analysis<'a>, Vec<Diagnostic>> {
    analyze_among(name, text, engine, None, arena)
}

/// The same for a file that can import modules.
pub fn analyze_among<'a>(
    name: &str,
    text: &'a str,
    engine: Option<&'a EngineNames>,
    modules: Option<ImportScope<'a>>,
    arena: &'a Bump,
) -> Result<Analysis<'a>, Vec<Diagnostic>> {
    let input = Input::text(name, text);
    input.check_size()?;
    let ignore_case = input.dialect().ignore_case;

    let mut errors = Diagnostics::new(name, text);
    let tree = with_stack(|| syntax::parse(text, ignore_case, arena, &mut errors));
    // In a file that is half read, the names of the other half would seem to be undeclared.
    let only_syntax_errors = if tree.is_complete { None } else { Some(errors.clone()) };

    let mut linker = Linker::new(engine);
    if let Some(scope) = modules {
        linker.set_import_scope(scope);
    }
    let file = linker.file(name);
    let mut resolver = FileResolver::new(tree, file, ignore_case);
    resolver.declare_functions(&mut linker, &mut errors);
    resolver.declare_variables(&mut linker, &mut errors);
    linker.declare_imported_names();
    resolver.define_defaults(&mut linker, &mut errors);
    resolver.finish_classes(&mut linker, &mut errors);
    resolver.resolve_bodies(&linker, &mut errors);

    let lines = errors.lines().clone();
    let errors = only_syntax_errors.unwrap_or(errors).into_sorted();
    Ok(Analysis { tree, resolution: resolver.resolution, lines, linker, errors })
}
