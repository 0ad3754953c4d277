//! Snake, Plait's own language: syntax -> compiler -> assembly -> bytecode -> optimizer -> vm, jit.

pub mod assembly;
pub mod bytecode;
pub mod compiler;
pub mod driver;
pub mod syntax;
