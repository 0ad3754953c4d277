//! How a language writes its part of a saved world, and reads it: a graph, with the values that belong to the runtime.
//!
//! Nothing here runs a script. `kernel::worlds` has the runtime's own part, and drives the languages.

mod compare;
mod losses;
mod places;
mod reader;
mod writer;

pub use compare::{Difference, Differences, OpenedWorld};
pub use losses::describe_losses;
pub use reader::{Resolved, WorldReader};
pub use writer::{Reference, WorldWriter};

/// The kinds of the runtime's nodes that more than one module names.
pub mod kinds {
    pub const EXTRAS: &str = "plait:extras";
    pub const FUNCTION: &str = "plait:function";
    pub const INSTANCE: &str = "plait:instance";
    pub const LIST: &str = "plait:list";
    pub const LOST: &str = "plait:lost";
    pub const MAP: &str = "plait:map";
    pub const OBJECT: &str = "plait:object";
    pub const SCRIPT: &str = "plait:script";
    pub const STRUCT: &str = "plait:struct";
    pub const WORLD: &str = "plait:world";
}
