//! Scripts as the runtime knows them: files, their instances and fields, and tasks.

mod annotations;
pub mod entry_files;
mod fields;
pub mod files;
pub mod instances;
mod loading;
pub mod require;
mod retry;
pub mod search;
pub mod swap;
pub mod tasks;

pub use loading::load_chunk;
