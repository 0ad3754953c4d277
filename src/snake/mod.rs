//! Snake, Plait's own language: syntax -> compiler -> assembly -> bytecode -> optimizer -> vm, jit.

pub mod assembly;
pub mod bytecode;
pub mod compiler;
pub mod driver;
#[cfg(feature = "jit")]
mod jit;
mod language;
pub mod optimizer;
pub mod syntax;
mod vm;

pub use language::start;
pub use vm::options::{JitMode, SnakeOptions};
pub use vm::stress::{Collection, Stress};
