//! Scripts as the runtime knows them: files, their instances and fields, and tasks.

mod annotations;
mod calls;
pub mod entry_files;
pub mod files;
pub mod function_names;
pub mod initializers;
pub mod inspector;
pub mod instances;
mod loading;
mod registrations;
pub mod require;
mod retry;
mod saves;
pub mod search;
pub mod swap;
pub mod tasks;
pub mod tokens;

pub use loading::load_chunk;
