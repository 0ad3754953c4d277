//! An instance's saved variables as a saved graph, and back.
//!
//! Arrays and maps have no classes. One that is part of a constant has its path there as its class, so that it comes
//! back as that very object. The script's own functions and its entity's components are saved by name. A
//! struct has its type's name as its class.

mod constant_parts;
mod restore;
mod save;
mod structs;

pub use restore::restore_fields;
pub use save::save_fields;

/// Starts the name of one of the entity's components. No function's name has a space.
const COMPONENT_PREFIX: &str = "component ";
