//! Polls, and the slices in which tasks run.
//!
//! Fuel is handed out in rations. The size of a ration decides only when the next poll comes: it changes neither
//! how much fuel a script spends, nor where a slice that is measured in fuel ends.

use super::{Execution, TASK_IS_PAUSED};
use crate::runtime::base::TaskId;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The ration outside tasks. Compiled code may leave the alarm out of a loop that does only quick things, and
/// such a loop gets through this well within a millisecond.
const FULL_RATION: i64 = 1 << 16;

/// In a timed slice the ration adapts between these two, aiming at one look at the clock in each `POLL_INTERVAL`.
pub const SMALLEST_RATION: i64 = 16;
const LARGEST_RATION: i64 = 1 << 13;
const POLL_INTERVAL: Duration = Duration::from_micros(8);

/// What a script must do after a poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Poll {
    Continue,
    /// The task's slice is over. Where it cannot yield it goes on, and is asked again soon.
    Yield,
    /// Unwind with the timeout error. Every later poll of this callback says the same.
    Timeout,
}

/// Where a task's slice ends.
#[derive(Clone, Copy)]
pub enum SliceLimit {
    /// At the first poll after the deadline at which no `UnsplitStep` holds.
    Time { deadline: Instant, last_poll: Instant, ration: i64, step: Option<UnsplitStep> },
    /// At the first safepoint where the runtime's count of spent fuel has passed `last`. No clock has a say, so the
    /// same program always pauses at the same place.
    Fuel { last: u64 },
}

/// Keeps a slice going past its deadline, so that a short step of a task, from one wait to the next, is not split.
#[derive(Clone, Copy)]
pub struct UnsplitStep {
    /// The step counts as long once the runtime's count of spent fuel has passed this...
    pub last_fuel: u64,
    /// ...or at this time, if there is one. Host calls cost the same fuel however slow they are, and a task that
    /// could have been sliced must not run into the time limit.
    pub latest: Option<Instant>,
}

impl UnsplitStep {
    fn holds(self, fuel_spent: u64, now: Instant) -> bool {
        fuel_spent <= self.last_fuel && self.latest.is_none_or(|latest| now < latest)
    }
}

impl Execution {
    /// Runs a slice of a task, within the current callback. Slices are never nested. Returns what `run` does, and
    /// the limit with its ration as that has adapted.
    pub fn run_slice<R>(&self, task: TaskId, limit: SliceLimit, run: impl FnOnce() -> R) -> (R, SliceLimit) {
        self.task.set(Some(task));
        self.slice_limit.set(limit);
        self.is_in_task.set(true);
        self.control.set_ration(self.ration_within(limit));
        scopeguard::defer! {
            self.task.set(None);
            self.is_in_task.set(false);
            self.task_must_yield.set(false);
            self.set_task_paused(false);
        }
        let result = run();
        (result, self.slice_limit.get())
    }

    /// What a script calls at a safepoint once its ration is used up or the alarm is raised.
    pub fn poll(&self) -> Poll {
        let control = &*self.control;
        if control.is_deterministic() {
            self.fuel_clock.advance(control);
        }
        if control.is_overdue() {
            control.demand_poll();
            return Poll::Timeout;
        }
        control.alarm.store(0, Relaxed);
        if !self.is_in_task.get() {
            control.set_ration(self.longest_ration());
            return Poll::Continue;
        }

        let is_over = match self.slice_limit.get() {
            SliceLimit::Fuel { last } => control.fuel_spent() > last,
            SliceLimit::Time { deadline, last_poll, ration, step } => {
                let now = Instant::now();
                let ration = adapt_ration(ration, now - last_poll);
                self.slice_limit.set(SliceLimit::Time { deadline, last_poll: now, ration, step });
                now >= deadline && !step.is_some_and(|step| step.holds(control.fuel_spent(), now))
            }
        };
        if self.task_must_yield.get() {
            control.set_ration(-1);
            return Poll::Yield;
        }
        control.set_ration(self.ration_within(self.slice_limit.get()));
        if is_over { Poll::Yield } else { Poll::Continue }
    }

    /// The same for code that spends no fuel, and so polls only for the alarm, at moments that differ from run to run.
    /// All but a timeout is left to the next safepoint that does spend fuel.
    pub fn poll_without_fuel(&self) -> Poll {
        let control = &*self.control;
        if control.is_overdue() {
            control.demand_poll();
            return Poll::Timeout;
        }
        control.alarm.store(0, Relaxed);
        control.set_ration(-1);
        Poll::Continue
    }

    fn ration_within(&self, limit: SliceLimit) -> i64 {
        match limit {
            SliceLimit::Time { ration, .. } => ration,
            SliceLimit::Fuel { last } => match last.checked_sub(self.control.fuel_spent()) {
                Some(left) => (left.min(FULL_RATION as u64) as i64).min(self.longest_ration()),
                None => -1,
            },
        }
    }

    fn longest_ration(&self) -> i64 {
        if self.control.is_deterministic() { self.fuel_clock.ration(&self.control) } else { FULL_RATION }
    }

    /// Other code has run in the middle of a task's slice, which may be over by now. If the task's own code is
    /// about to go on, this makes it poll.
    #[inline]
    pub(super) fn recheck_slice(&self) {
        if self.is_in_task.get() {
            self.control.set_ration(-1);
        }
    }

    /// The task whose slice is running, even if that task has since called the engine.
    #[inline]
    pub fn current_task(&self) -> Option<TaskId> {
        self.task.get()
    }

    /// Whether the running code is a task's own, with no call from the engine or another script in between. Only
    /// then can it wait.
    #[inline]
    pub fn is_in_task(&self) -> bool {
        self.is_in_task.get()
    }

    /// Ends the running task's slice at its next safepoint, or takes that back.
    pub fn set_must_yield(&self, must_yield: bool) {
        self.task_must_yield.set(must_yield);
        self.control.raise_alarm();
    }

    /// Notes that the running task has been paused or resumed, for code that looks sooner than its next safepoint.
    pub fn set_task_paused(&self, is_paused: bool) {
        if is_paused != self.control.is_task_paused() {
            self.control.after_host_call.fetch_xor(TASK_IS_PAUSED, Relaxed);
        }
    }
}

/// The next ration, given how long the last one took to spend. It grows slowly and shrinks at once.
fn adapt_ration(ration: i64, took: Duration) -> i64 {
    if took < POLL_INTERVAL / 2 {
        (ration * 2).min(LARGEST_RATION)
    } else if took > POLL_INTERVAL * 2 {
        let times_too_long = (took.as_nanos() / POLL_INTERVAL.as_nanos()).min(LARGEST_RATION as u128) as i64;
        (ration / times_too_long).max(SMALLEST_RATION)
    } else {
        ration
    }
}
