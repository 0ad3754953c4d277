//! Turns text into tokens and a syntax tree, and says where things are in the text.
//!
//! Nothing here knows about bytecode, or what a name means. The assembler shares the lexer and the [`TokenCursor`].

mod annotations;
pub mod ast;
mod common_forms;
mod cursor;
mod diagnostic;
mod hints;
mod imports;
mod lexer;
mod line_index;
mod literals;
mod parser;
mod span;
mod token;

pub use cursor::{Parsed, Reported, TokenCursor};
pub use diagnostic::{Diagnostic, Diagnostics, MAX_ERRORS};
pub use imports::imported_paths;
pub use lexer::Dialect;
pub use line_index::{LineIndex, Underline};
pub use parser::{CONSOLE_FUNCTION, ConsoleForm, parse, parse_console, precedence_of};
pub use span::Span;
pub use token::{Keyword, Token, TokenKind};

/// How deep blocks, brackets and right-hand operands may nest. People stay under 30.
pub const MAX_NESTING: u32 = 1_000;
/// The greatest height of an expression's tree, which a long `a + b + c + ...` reaches with no nesting.
pub const MAX_CHAIN: u32 = 10_000;

/// How deep the arrays and maps of a literal may nest, so that code may walk one recursively on a small stack.
pub const MAX_LITERAL_DEPTH: usize = 16;

/// Runs one level of a recursive walk, on a fresh piece of stack if the thread's own is nearly spent.
pub fn with_stack<T>(walk: impl FnOnce() -> T) -> T {
    const HEADROOM: usize = 64 << 10;
    const SEGMENT: usize = 1 << 20;
    stacker::maybe_grow(HEADROOM, SEGMENT, walk)
}
