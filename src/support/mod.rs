//! Small helpers that know nothing of the rest, so that any layer may use them.

#[cfg(feature = "snake")]
pub mod graph;
pub mod plural;
pub mod stderr_log;
mod suggestion;

pub use suggestion::{nearest_name, suggestion};
#[cfg(any(feature = "lua", feature = "snake"))]
pub mod tokens;
