//! Snake, Plait's own language: syntax -> compiler -> assembly -> bytecode -> optimizer -> vm, jit.

pub mod assembly;
pub mod bytecode;
pub mod compiler;
pub mod driver;
#[cfg(feature = "jit")]
mod jit;
mod lanes;
mod language;
pub mod optimizer;
pub mod syntax;
// Much of what the VM offers is for a higher tier.
#[cfg_attr(not(feature = "jit"), allow(dead_code, unused_imports))]
mod vm;

#[cfg(feature = "jit")]
pub use jit::JitProbe;
pub use language::{JitMode, SnakeOptions, start};
pub use vm::machine::{Collection, Stress};
