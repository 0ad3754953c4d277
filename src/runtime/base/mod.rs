//! What every other layer needs: errors, ids, limits, the allocator, and the facts about a language.

#[allow(unsafe_code)]
mod allocator;
mod error;
mod ids;
mod language_info;
mod options;

pub use allocator::{AllocateFn, DeallocateFn, EngineAllocator};
pub use error::{Detail, Error, Result, Status};
pub use ids::{
    Callable, Entity, EventId, Holder, InstanceId, LanguageId, LanguageToken, NO_ENTITY, ScriptId, Slot,
    SourceId, TaskId,
};
pub use language_info::{LanguageInfo, Packaging, ProjectLayout, SnapshotMethod};
pub use options::{FaultPolicy, LanguageOptions, Limits};
