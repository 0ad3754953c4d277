//! The engine's declarations as C#: an assembly to run and compile against, and source for an IDE to read.
//!
//! A game's code refers to the assembly's members by name and signature, and the assembly is written anew whenever a
//! world is built. So a prebuilt `.dll` does not depend on the order or the number of declarations.

mod components;
mod emit;
mod functions;
mod model;
mod project;
mod source;

pub use emit::{BindingsTarget, EmittedBindings, emit};
pub use project::project;
