//! Ways of running that are slow, and change nothing that a script computes, but bring out the VM's own bugs:
//! what happens rarely and by the clock in a game happens here all the time, and by a seed.

use super::Vm;
use super::heap::Progress;
use super::stack::Stack;
use std::cell::{Cell, RefCell};

/// The most values that the collector looks at in one of the steps of `Collection::Creeping`.
const LONGEST_CREEP: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Stress {
    /// Code stops at least once in this many safepoints, so with 1 at each.
    pub period: u16,
    /// Whether a task waits for the next frame wherever it stops.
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
    /// A tiny step, so that scripts nearly always run in the middle of a cycle. It finds a missing barrier.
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

impl Stressor {
    #[inline]
    pub fn pauses(&self) -> bool {
        self.settings.get().is_some_and(|stress| stress.pauses)
    }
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

    /// Under stress, leaves the code on this stack only the fuel for one period.
    #[inline(always)]
    pub(super) fn ration_fuel(&self, stack: &Stack) {
        if let Some(stress) = self.stress.settings.get() {
            self.control().set_ration(self.ration(stack, stress.period).into());
        }
    }

    #[cold]
    fn ration(&self, stack: &Stack, period: u16) -> i32 {
        let extra = self.lets_pass(stack);
        i32::from(self.stress.random.borrow_mut().u16(..period.max(1))) + i32::from(extra)
    }

    /// Whether a task that has stopped at a safepoint must pause there.
    #[inline]
    pub(super) fn must_pause(&self, stack: &Stack) -> bool {
        self.stress.pauses() && !self.lets_pass(stack)
    }

    /// A compiled function polls again as it starts, and would never get further if it were stopped each time.
    fn lets_pass(&self, stack: &Stack) -> bool {
        #[cfg(feature = "jit")]
        let may_be_compiled = self.jit.is_watching();
        #[cfg(not(feature = "jit"))]
        let may_be_compiled = false;
        let is_at_start = stack.position().is_null() || stack.instruction().index() == 0;
        may_be_compiled && is_at_start && self.stress.random.borrow_mut().bool()
    }

    /// Under stress, does the collector's extra work at a safepoint. Compiled code, whose frames are not ready, is
    /// told when it must leave for that or for a pause.
    ///
    /// # Safety
    /// As for `Heap::step`.
    #[inline]
    pub(in crate::snake) unsafe fn stress_collector(&self, stacks_ready: bool) -> Progress {
        let Some(stress) = self.stress.settings.get() else { return Progress::Done };
        if stress.pauses && !stacks_ready {
            return Progress::NeedsStacks;
        }
        match stress.collection {
            Collection::Usual => Progress::Done,
            Collection::Creeping => {
                let work = self.stress.random.borrow_mut().usize(1..=LONGEST_CREEP);
                // SAFETY: the caller's promise.
                unsafe { self.memory.heap.advance(self, work, stacks_ready) }
            }
            Collection::Full | Collection::Constant if stacks_ready => {
                // SAFETY: the caller's promise.
                unsafe { self.collect() };
                Progress::Done
            }
            Collection::Full | Collection::Constant => Progress::NeedsStacks,
        }
    }
}
