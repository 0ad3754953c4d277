//! Writes a .NET assembly (ECMA-335, partition II), as much of the format as the bindings need.
//!
//! The bindings are written directly, not compiled, for three reasons: a shipped game has no compiler, C# cannot
//! say `calli` in a way that both runtimes' compilers accept, and addresses can be constants in the code.

mod builder;
mod code;
mod image;
mod signature;
mod tables;

pub use builder::{Assembly, Literal, Method, Parameter, flags};
pub use code::{Code, Label, Op};
pub use image::is_assembly;
pub use signature::{Convention, Ty};
pub use tables::Token;
