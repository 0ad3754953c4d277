//! What the operators and the built-ins mean. Both tiers call these functions, so they are the one definition of the
//! results, the errors and the fuel.

pub mod access;
pub mod builtins;
pub mod objects;
pub mod operators;
mod printer;
mod queues;
pub mod scalar_math;
pub mod sequences;
pub mod stores;
pub mod strings;
mod vector_math;

pub use printer::{ValuePrinter, push_escaped};
pub use queues::QueuedItems;
