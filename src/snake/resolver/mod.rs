//! Works out what each name in a syntax tree means, and reports the errors in names.
//!
//! A name means the innermost local, or else one of the script's top-level names, or else one that it imports, or else
//! one of the engine's, or else a built-in. The result is a [`Resolution`], which the code generator reads, and which an
//! editor can search.
//!
//! Names inside error nodes are resolved too, but their errors are not reported, since the syntax error is the likely
//! cause.

mod classes;
mod defaults;
mod enums;
mod expressions;
pub mod folding;
mod functions;
mod messages;
mod refolding;
mod resolution;
mod scopes;
mod signatures;
mod statements;
mod top_level;

pub use self::expressions::dotted_text;
pub use self::refolding::{Refolded, refold};
pub use self::resolution::{
    Definition, DefinitionId, DefinitionKind, LexicalScope, Meaning, NameUse, Resolution, ScopeId, Shadowing,
};
use self::scopes::LocalScopes;
pub use self::top_level::FileResolver;
use super::linker::Linker;
use super::syntax::Diagnostics;
use super::syntax::ast::{Expression, Name, NameId};

/// Resolves the bodies of one file's functions and the values of its top-level variables. It only reads the linker,
/// in which every file has already declared its top-level names.
struct BodyResolver<'a, 'r> {
    linker: &'r Linker<'r>,
    errors: &'r mut Diagnostics,
    resolution: &'r mut Resolution<'a>,
    ignore_case: bool,
    locals: LocalScopes<'a>,
    /// Whether this is code that will not be compiled, such as an error node, in which no error is reported.
    is_silent: bool,
    /// The top-level variable whose default is being resolved.
    initializing: Option<u32>,
    /// The functions that the resolver is in, the outermost first, each by the id of its name.
    functions: Vec<NameId>,
    /// The class whose member is being resolved.
    class: Option<Name<'a>>,
    /// While the update of a `for` is being resolved: the scope of the variables that the `for` declares.
    updating: Option<ScopeId>,
}

impl BodyResolver<'_, '_> {
    fn silently(&mut self, resolve: impl FnOnce(&mut Self)) {
        let was_silent = self.is_silent;
        self.is_silent = true;
        resolve(self);
        self.is_silent = was_silent;
    }

    /// Whether an error would be kept. Wording one may mean searching every name for a suggestion.
    fn is_reporting(&self) -> bool {
        !self.is_silent && !self.errors.is_full()
    }

    fn error(&mut self, node: &Expression, message: String) {
        if self.is_reporting() {
            self.errors.report_with_focus(node.span, node.focus, message);
        }
    }
}
