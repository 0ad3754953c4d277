//! How far a language has come in a list of calls.
//!
//! The whole list is one callback, so that entering the language is paid for once. Each call in it still has a time
//! limit of its own, since the watchdog counts the position as a part of the callback's identity.

use super::{Execution, Subject};
use crate::runtime::base::Slot;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The language's loop is this, and it reads `end` anew in each round:
///
/// ```text
/// while (next < end) { call = calls[next]; next += 1; slot = call.slot; run(call); }
/// ```
#[derive(Default)]
#[repr(C)]
pub struct Progress {
    /// How many calls have begun.
    pub next: AtomicU32,
    /// The runtime makes this 0 when the rest of the list may be out of date.
    pub end: AtomicU32,
    /// The instance of the latest call.
    pub slot: AtomicU32,
}

impl Execution {
    /// Runs a language's loop over `count` calls, as all of the current callback. Returns how many it began.
    #[inline]
    pub fn run_list<R>(&self, count: usize, first: Slot, run: impl FnOnce(&Progress) -> R) -> (usize, R) {
        let level = self.control.innermost().expect("a list runs inside a callback");
        let progress = &self.control.levels[level].progress;
        progress.next.store(0, Relaxed);
        progress.end.store(count as u32, Relaxed);
        progress.slot.store(first, Relaxed);
        let result = self.on_behalf_of(Subject::List(level as u32), || run(progress));
        (progress.next.load(Relaxed) as usize, result)
    }

    /// Ends every running list after its current call, since whom a call reaches has changed.
    pub fn interrupt_lists(&self) {
        self.interruptions.set(self.interruptions.get() + 1);
        let depth = self.control.depth.load(Relaxed) as usize;
        for level in &self.control.levels[..depth] {
            level.progress.end.store(0, Relaxed);
        }
    }

    /// A list that was made when this had another value is out of date.
    #[inline]
    pub fn interruptions(&self) -> u64 {
        self.interruptions.get()
    }
}
