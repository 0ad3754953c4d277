//! What the runtime knows about the code that is loaded. None of it is part of the game's state.

mod scripts;
mod statistics;
mod symbols;

pub use scripts::{Effect, Presence, ScriptChange, ScriptDefinition, Scripts};
pub use statistics::{Statistics, StatisticsTable};
pub use symbols::{Symbol, Symbols};
