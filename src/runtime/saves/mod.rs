//! The format of saved entities: JSON that reads well and comes back exactly. `docs/saves.md` describes it.
//!
//! Nothing here runs a script. `kernel::saves` gets the graphs from the languages, and gives them back.

mod decode;
pub mod document;
mod encode;
mod fields;
mod losses;
pub mod prefab;

pub use decode::decode;
pub use document::SavedScript;
pub use encode::encode;
pub use fields::SavedFields;
pub use losses::describe_losses;

/// The keys that give a JSON object a meaning of its own, and that version 1 of the format lacks.
mod tags {
    pub const BYTES: &str = "$bytes";
    pub const CLASS: &str = "$class";
    pub const NAMED: &str = "$named";
    pub const REFERENCE: &str = "$ref";
    /// Only beside `CLASS`.
    pub const VALUE: &str = "$value";
}
