//! Assembly, the text form of bytecode: the assembler, and the printer that disassembles a program.

mod assembler;
mod function;
mod listing;
mod parser;
mod printer;

pub use assembler::{AssemblyInput, AssemblyModule};
pub use printer::{disassemble, disassemble_with_spans, print_with_sources};
