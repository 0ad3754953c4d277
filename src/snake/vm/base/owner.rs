//! The id of an instance within the VM.

use crate::runtime::{ScriptId, Slot};

/// Which instance some code runs for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Attached(Slot),
    /// The one that `plait_call` and `plait_start` use, which has no entity.
    Shared(ScriptId),
}

impl Owner {
    /// `None` for a shared instance.
    pub fn slot(self) -> Option<Slot> {
        if let Owner::Attached(slot) = self { Some(slot) } else { None }
    }
}
