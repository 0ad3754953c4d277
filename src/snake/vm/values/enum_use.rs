//! What is known of a variable or a field that holds the members of a script's enum, which are only ints.

use crate::runtime::{Enum, ScriptId};
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub struct EnumUse {
    /// The script that declares the enum.
    pub script: ScriptId,
    /// As it was when the variable or the field was compiled.
    pub enumeration: Arc<Enum>,
    /// How many arrays deep the members are.
    pub depth: usize,
}
