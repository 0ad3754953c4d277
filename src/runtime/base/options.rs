//! The engine's settings for one runtime.

use foldhash::HashMap;
use std::any::{Any, TypeId};
use std::cell::RefCell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The time for each callback; 0 is no limit.
    pub call_ms: u64,
    /// The size of each language's heap; `usize::MAX` is no limit.
    pub memory_bytes: usize,
    /// How many messages may be queued for one frame.
    pub messages: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { call_ms: 1000, memory_bytes: 1 << 30, messages: 1_000_000 }
    }
}

/// What an ordinary error does to the instance that it leaves. A runaway always disables it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FaultPolicy {
    #[default]
    Disable,
    Continue,
}

/// The options that belong to one language or another. Each language has a type of its own for them, which the
/// runtime keeps without looking inside: the engine may set them before the language has started.
#[derive(Default)]
pub struct LanguageOptions {
    by_type: RefCell<HashMap<TypeId, Box<dyn Any>>>,
}

impl LanguageOptions {
    pub fn get<T: Any + Clone + Default>(&self) -> T {
        let by_type = self.by_type.borrow();
        let stored = by_type.get(&TypeId::of::<T>()).and_then(|options| options.downcast_ref::<T>());
        stored.cloned().unwrap_or_default()
    }

    pub fn set<T: Any>(&self, options: T) {
        self.by_type.borrow_mut().insert(TypeId::of::<T>(), Box::new(options));
    }
}
