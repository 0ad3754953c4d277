//! What passes between the engine and Lua scripts.

pub mod bindings;
pub mod components;
mod constructors;
pub mod declarations;
mod elements;
pub mod functions;
mod globals;
mod host;
mod members;
pub mod names;
pub mod objects;
mod parts;
mod properties;
#[cfg(not(feature = "lua-external"))]
pub mod saved;
pub mod structs;
mod values;
