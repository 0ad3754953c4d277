//! What every other layer needs: errors, ids, limits, and the facts about a language.

mod error;
mod ids;
mod language_info;
mod options;

pub use error::{Detail, Error, Result, Status};
pub use ids::{
    Callable, Entity, InstanceId, LanguageId, LanguageToken, NO_ENTITY, ScriptId, Slot, SourceId, TaskId,
};
pub use language_info::{LanguageInfo, Packaging, ProjectLayout};
pub use options::{LanguageOptions, Limits};
