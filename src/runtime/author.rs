//! Who is to answer for what running code does: the messages that it sends, and what it spawns and allocates.

use super::{Runtime, ScriptId, Slot, TaskId};

/// Unlike a bare slot, this may be kept for any length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Author {
    /// No script is running.
    Engine,
    Instance {
        slot: Slot,
        serial: u64,
        script: ScriptId,
    },
    /// A task that no instance owns.
    Task(TaskId),
    /// One call from the engine that belongs to no instance, by the serial of its callback.
    Call(u32),
}

impl Author {
    /// The script of an instance.
    pub fn script(self) -> Option<ScriptId> {
        match self {
            Self::Instance { script, .. } => Some(script),
            _ => None,
        }
    }
}

/// One author, or all the instances of a script. `Script(None)` is all code outside instances.
#[derive(Clone, Copy, PartialEq)]
pub enum Authors {
    One(Author),
    Script(Option<ScriptId>),
}

impl Authors {
    pub fn include(self, author: Author) -> bool {
        match self {
            Self::One(one) => one == author,
            Self::Script(script) => author != Author::Engine && author.script() == script,
        }
    }

    pub fn script(self) -> Option<ScriptId> {
        match self {
            Self::One(author) => author.script(),
            Self::Script(script) => script,
        }
    }
}

impl Runtime {
    pub fn current_author(&self) -> Author {
        if !self.is_running() {
            Author::Engine
        } else if let Some(slot) = self.current_instance() {
            self.author_at(slot)
        } else if let Some(task) = self.current_task() {
            Author::Task(task)
        } else {
            Author::Call(self.outermost_callback())
        }
    }

    pub fn author_at(&self, slot: Slot) -> Author {
        let info = self.instance(slot);
        Author::Instance { slot, serial: info.serial, script: info.script }
    }

    /// The slot of an author that is an instance, and is still attached.
    pub fn slot_of(&self, author: Author) -> Option<Slot> {
        match author {
            Author::Instance { slot, .. } if self.is_attached(slot) && self.author_at(slot) == author => {
                Some(slot)
            }
            _ => None,
        }
    }
}
