//! Who is charged for what running code does: the messages that it sends, and what it spawns and allocates.

use crate::runtime::base::{InstanceId, ScriptId, TaskId};

/// It may be kept for any length of time, and never comes to mean someone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Author {
    /// No script is running.
    Engine,
    Instance {
        id: InstanceId,
        script: ScriptId,
    },
    /// A task that no instance owns.
    Task(TaskId),
    /// One call from the engine that belongs to no instance, by the serial of its callback.
    Call(u32),
}

impl Author {
    /// The script of an author that is an instance.
    pub fn script(self) -> Option<ScriptId> {
        match self {
            Self::Instance { script, .. } => Some(script),
            _ => None,
        }
    }
}

/// One author, or all the instances of a script. `Script(None)` is all script code outside instances.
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
