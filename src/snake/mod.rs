//! Snake, Plait's own language.
//!
//! Source goes through `syntax`, `resolver` and `compiler`, and assembly through `assembly`. The `linker` joins what
//! they make into one program of `bytecode`, `checker` looks for type errors in it, and `driver` runs those passes in
//! order. At load, `optimizer` turns the program into register code for `vm` and `jit`. `language` connects all of this to
//! the runtime. `formatter` lays out source.

pub mod assembly;
pub mod bytecode;
pub mod checker;
pub mod compiler;
pub mod driver;
pub mod formatter;
#[cfg(feature = "jit")]
mod jit;
mod lanes;
mod language;
pub mod linker;
pub mod names;
pub mod optimizer;
pub mod resolver;
pub mod syntax;
// Much of what the VM offers is for a higher tier.
#[cfg_attr(not(feature = "jit"), allow(dead_code, unused_imports))]
mod vm;

#[cfg(feature = "jit")]
pub use jit::JitProbe;
pub use language::{CheckedFile, JitMode, SnakeOptions, check_file, start};
pub use vm::machine::{Collection, Stress};
