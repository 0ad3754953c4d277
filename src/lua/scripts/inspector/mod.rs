//! An instance's fields as an editor sees them: what they are, reading and setting them, and a console.

pub mod attributes;
mod console;
pub mod conversion;
pub mod fields;
mod paths;
mod schema;
pub mod types;
