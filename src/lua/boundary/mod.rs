//! What passes between the engine and Lua scripts.

pub mod components;
pub mod functions;
mod globals;
pub mod host;
pub mod names;
mod values;
