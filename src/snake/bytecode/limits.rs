//! What no verified program exceeds.

/// Parameters, variables and temporaries of one function. It leaves the optimizer room in 16-bit registers.
pub const MAX_LOCALS: usize = 10_000;
/// Parameters of a function, and values that any one instruction takes from the stack. It fits a byte.
pub const MAX_ARGUMENTS: usize = 255;
/// Top-level variables. Every instance holds them all.
pub const MAX_GLOBALS: usize = 65_535;
/// Fields of one class, not counting those of its base. Making an object copies them all.
pub const MAX_FIELDS_OF_CLASS: usize = 1_000;
/// Classes in one line of inheritance.
pub const MAX_CLASS_DEPTH: usize = 64;
/// Nesting of a [`Literal`](super::Literal), so that code may walk one recursively on a small stack.
pub const MAX_LITERAL_DEPTH: usize = 16;
/// The stack size, in values, of a script that does not use `SetStackSize`.
pub const DEFAULT_STACK_SIZE: u32 = 524_288;
/// The largest `SetStackSize`, in values: a gibibyte of 16-byte values, the default memory limit.
pub const MAX_STACK_SIZE: u32 = 1 << 26;
/// The highest task priority. The lowest is 1.
pub const MAX_PRIORITY: u32 = 100;
