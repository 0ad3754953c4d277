//! Scripts as the runtime knows them: files, their instances and fields, and tasks.

mod annotations;
pub mod entry_files;
pub mod fields;
pub mod files;
pub mod initializers;
pub mod instances;
mod loading;
mod registrations;
pub mod require;
mod retry;
mod saves;
pub mod search;
pub mod swap;
pub mod tasks;
mod tokens;

pub use loading::load_chunk;
