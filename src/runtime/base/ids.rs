//! The numbers by which things are known.

/// The engine's own id for a thing in the game.
pub type Entity = u64;
pub const NO_ENTITY: Entity = u64::MAX;

/// A language, by its position in the list that the runtime was made with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanguageId(pub u32);

/// A file. It is the same for every version of that file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(pub u32);

/// A script. These count from 0, and one is the same for every version of its script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ScriptId(pub u32);

/// An instance's index in the arrays that the runtime and the languages keep. It stands for one instance from
/// `Language::create` to `Language::destroy`, and is given to another afterwards.
pub type Slot = u32;

/// A slot with its generation, which counts how often the slot has been used. Unlike a bare slot it never comes
/// to mean another instance, so it is what the runtime keeps and passes around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId {
    pub slot: Slot,
    pub generation: u32,
}

/// An event. These count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EventId(pub u32);

/// `plait_task`. It is never 0, is never used twice in a runtime, and is exact as a double.
pub type TaskId = u64;

/// `plait_callable`: a handle to a script's function. It is never 0, and a stale one is noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Callable(pub u64);

/// A language's own number for one of its functions or tasks. The runtime only hands it back.
pub type LanguageToken = u64;

impl LanguageId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl SourceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ScriptId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl InstanceId {
    /// No instance has it, so it does for one that has been detached.
    pub const GONE: Self = Self { slot: Slot::MAX, generation: 0 };
}

impl EventId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Who holds a reference to a function or to an object of the engine. It decides what a restore does to the reference.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    /// What a snapshot brings back as it was, such as a queued message. The reference comes back with it.
    World,
    Engine,
    /// The runtime itself, or a language whose collector goes on through a restore.
    Other,
}
