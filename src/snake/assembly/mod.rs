//! Assembly: named variables, functions and labels, on their way to and from a [`Program`].
//!
//! The compiler and the assembler both put instructions into a [`Code`] and both resolve names through one
//! [`Linker`], so a program and its printed assembly give the same bytes.
//!
//! [`Program`]: super::bytecode::Program

mod api;
mod assembler;
mod code;
mod linker;
mod listing;
mod name_table;
mod parser;
mod printer;
mod renumber;
mod routine;

pub use api::{Api, Signature};
pub use assembler::Assembler;
pub use code::{Code, Label};
pub use linker::{Linker, Symbol};
pub use name_table::key_of;
pub use printer::{disassemble, print_with_sources};
