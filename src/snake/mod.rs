//! Snake, Plait's own language.
//!
//! Source goes through `syntax`, `resolver` and `compiler`, and assembly through `assembly`. The `linker` joins what
//! they make into one program of `bytecode`, and `driver` runs those passes in order. At load, `optimizer` turns the
//! program into register code for `vm` and `jit`. `language` connects all of this to the runtime.

pub mod assembly;
pub mod bytecode;
pub mod compiler;
pub mod driver;
#[cfg(feature = "jit")]
mod jit;
mod language;
pub mod linker;
pub mod names;
pub mod optimizer;
pub mod resolver;
pub mod syntax;
mod vm;

pub use language::start;
pub use vm::options::{JitMode, SnakeOptions};
pub use vm::stress::{Collection, Stress};
