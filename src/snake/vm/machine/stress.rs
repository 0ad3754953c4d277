//! Ways of running that are slow, and change nothing that a script computes, but bring out the VM's own bugs:
//! what happens rarely and by the clock in a game happens here all the time, and by a seed.

use super::Vm;
use crate::snake::vm::values::MarkProgress;
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;

/// The most values that the collector looks at in one of the increments of `Collection::Creeping`.
const LONGEST_CREEP: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Stress {
    /// Code stops at least once in this many safepoints, so with 1 at each.
    pub period: u16,
    /// Whether a task waits for the next frame wherever it stops. Only this setting changes where tasks pause.
    pub pauses: bool,
    pub collection: Collection,
    /// See `Heap::separate_objects`.
    pub separate_objects: bool,
    pub seed: u64,
}

/// What the collector does wherever code stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collection {
    /// Only the work that is due.
    Usual,
    /// A tiny increment, so that scripts nearly always run in the middle of a cycle. It finds a missing barrier.
    Creeping,
    /// A full collection. It finds a value that nothing holds.
    Full,
    /// The same, and one after every allocation too.
    Constant,
}

#[derive(Default)]
pub(super) struct Stressor {
    settings: Cell<Option<Stress>>,
    random: RefCell<fastrand::Rng>,
}

impl Vm {
    pub fn set_stress(&self, stress: Stress) {
        self.stress.settings.set(Some(stress));
        self.stress.random.borrow_mut().seed(stress.seed);
        self.memory.heap.set_stress(stress.collection == Collection::Constant);
        if stress.separate_objects {
            self.memory.heap.separate_objects();
        }
    }

    /// Under stress, leaves running code at most the fuel for one period.
    #[inline(always)]
    pub(super) fn shorten_ration_under_stress(&self) {
        if let Some(stress) = self.stress.settings.get() {
            self.shorten_ration(stress.period);
        }
    }

    /// A ration must never grow, since it may end where a task's slice does.
    #[cold]
    fn shorten_ration(&self, period: u16) {
        let ration = i64::from(self.stress.random.borrow_mut().u16(..period.max(1)));
        self.control.set_ration(ration.min(self.control.fuel.load(Relaxed)));
    }

    pub fn period_of_stress(&self) -> Option<u16> {
        self.stress.settings.get().map(|stress| stress.period)
    }

    /// Whether a task must wait for the next frame wherever it polls.
    #[inline]
    pub fn pauses_under_stress(&self) -> bool {
        self.stress.settings.get().is_some_and(|stress| stress.pauses)
    }

    /// Under stress, does the collector's extra work at a safepoint. Compiled code, whose frames are not ready, is
    /// told when it must leave for that or for a pause.
    ///
    /// # Safety
    /// As for `Heap::increment`.
    #[inline]
    pub unsafe fn stress_collector(&self, stacks_ready: bool) -> MarkProgress {
        let Some(stress) = self.stress.settings.get() else { return MarkProgress::Done };
        if stress.pauses && !stacks_ready {
            return MarkProgress::NeedsStacks;
        }
        if stacks_ready {
            // SAFETY: the caller's promise.
            unsafe { self.recycle_blocks() };
        }
        match stress.collection {
            Collection::Usual => MarkProgress::Done,
            Collection::Creeping => {
                let work = self.stress.random.borrow_mut().usize(1..=LONGEST_CREEP);
                // SAFETY: the caller's promise.
                unsafe { self.memory.heap.advance(self, work, stacks_ready) }
            }
            Collection::Full | Collection::Constant if stacks_ready => {
                // SAFETY: the caller's promise.
                unsafe { self.collect() };
                MarkProgress::Done
            }
            Collection::Full | Collection::Constant => MarkProgress::NeedsStacks,
        }
    }
}
