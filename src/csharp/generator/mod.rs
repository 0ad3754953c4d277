//! The engine's declarations as C#: an assembly to run and compile against, and source for an IDE to read.
//!
//! A game's code refers to the assembly's members by name and signature, and the assembly is written anew whenever a
//! domain is built. So a prebuilt `.dll` does not depend on the order or the number of declarations.
//!
//! `classes`, `types` and `layouts` decide what the C# looks like, and `check` refuses what C# cannot express. `assembly`
//! and `source` each write that in one form.

mod assembly;
mod check;
mod classes;
mod layouts;
mod project;
mod source;
mod types;

pub use assembly::{BindingsTarget, EmittedBindings, emit};
pub use check::check;
pub use project::project;
