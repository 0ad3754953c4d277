//! Text to tokens and trees. The lexer and the cursor serve assembly too.

pub mod ast;
mod cursor;
mod diagnostic;
mod expressions;
mod items;
mod lexer;
mod literals;
mod statements;
mod token;

pub use cursor::{Cursor, Parsed, Reported};
pub use diagnostic::{Diagnostic, Diagnostics, MAX_ERRORS, closest, counted, did_you_mean};
pub use items::parse;
pub use lexer::Dialect;
pub use token::{Keyword, Kind, Token};

/// How deep blocks, brackets and right-hand operands may nest. People stay under 30.
pub const MAX_NESTING: u32 = 1_000;
/// The height of an expression's tree, which a long `a + b + c + ...` reaches with no nesting.
pub const MAX_CHAIN: u32 = 10_000;

/// Runs one level of a recursive walk, on a fresh piece of stack if the thread's own is nearly spent.
pub fn with_stack<T>(walk: impl FnOnce() -> T) -> T {
    const HEADROOM: usize = 64 << 10;
    const SEGMENT: usize = 1 << 20;
    stacker::maybe_grow(HEADROOM, SEGMENT, walk)
}
