//! What a link is told besides the code, for the sake of reloads.

use super::link::PreparedScript;
use crate::snake::vm::state::{ClosureOutline, DefaultDefinition, LinkedClosure, Script};
use std::sync::Arc;

/// One item for each of a program's top-level variables, and for each field of each of its classes.
pub struct ForEachVariable<T> {
    pub globals: Vec<T>,
    pub fields: Vec<Vec<T>>,
}

/// What a reload compares two versions by.
pub struct Definitions {
    pub defaults: ForEachVariable<DefaultDefinition>,
    pub closures: Vec<Arc<ClosureOutline>>,
}

/// How a version is linked.
pub struct LinkPlan {
    pub closures: Vec<LinkedClosure>,
    /// Whether the VM checks what the code stores in top-level variables, since their types are not those that it was
    /// compiled with.
    pub checks_stores: bool,
    /// Whether the program's classes only stand for the script's, as a console's do.
    pub borrows_classes: bool,
}

impl LinkPlan {
    /// One in which no earlier closure gets the code.
    pub fn new(script: &Script, prepared: &PreparedScript) -> Self {
        let generation = script.new_generation();
        let outlines = prepared.definitions.closures.iter();
        Self::with_closures(outlines.map(|outline| LinkedClosure::new(outline, generation)).collect())
    }

    pub fn with_closures(closures: Vec<LinkedClosure>) -> Self {
        Self { closures, checks_stores: false, borrows_classes: false }
    }
}
