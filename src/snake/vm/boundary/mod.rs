//! Values and calls between a script and the engine or another script. Arrays and maps are copied on the way.

pub mod component;
mod export;
pub mod host;
mod import;
pub mod members;
pub mod parts;

pub use export::{export_for_engine, export_plain, handle_of, instance_for, lend, with_exported};
pub use import::{foreign_function, import_all, import_argument, import_plain, import_results, import_value};

/// A value as the engine and other languages have it.
pub type EngineValue<'a> = crate::runtime::Value<'a>;
