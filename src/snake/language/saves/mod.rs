//! An instance's saved variables as a saved graph, and back.
//!
//! Arrays and maps have no classes. An object has that of its class, and a struct its type's name. Whatever is part of a
//! constant has its path there instead, so that it comes back as that very object. Functions, the members of enums and
//! the entity's components are saved by name.

mod code_names;
mod constant_parts;
mod field_schemas;
mod restore;
mod save;
mod structs;

pub use restore::restore_fields;
pub use save::save_fields;

/// Starts the name of one of the entity's components. No function's name has a space.
const COMPONENT_PREFIX: &str = "component ";
/// Starts the class of a method that has been taken as a value. Its name follows, and its one item is its object.
const METHOD_PREFIX: &str = "method ";
/// Goes between the path of an object in a constant and its class, which a copy needs if that path is gone.
const CLASS_SEPARATOR: &str = " is ";
/// The class of a string in a place where one without it would be the name of a member of an enum.
const STRING_CLASS: &str = "string";
