//! Time that belongs to the debugger. Neither it nor the fuel that the debugger's expressions spend counts for anything.

use super::{Execution, SliceLimit, UnsplitStep};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

impl Execution {
    /// Runs `work` with every clock stopped, and leaves the running script all the fuel that it had.
    pub fn hold<R>(&self, work: impl FnOnce() -> R) -> R {
        let control = &*self.control;
        let start = Instant::now();
        let fuel = control.fuel_state();
        let fuel_clock = control.is_deterministic().then(|| self.fuel_clock.clone());
        let was_held = control.is_held.swap(true, Relaxed);
        scopeguard::defer! {
            control.is_held.store(was_held, Relaxed);
            control.restore_fuel_state(fuel);
            if let Some(fuel_clock) = fuel_clock {
                self.fuel_clock.restore(fuel_clock);
            }
            self.postpone_slice(start.elapsed());
        }
        control.in_engine(work)
    }

    /// Within a hold: runs `work`, whose own callbacks have their time limits.
    pub fn timed_during_hold<R>(&self, work: impl FnOnce() -> R) -> R {
        let was_held = self.control.is_held.swap(false, Relaxed);
        scopeguard::defer! { self.control.is_held.store(was_held, Relaxed) }
        work()
    }

    /// Stops or starts the clocks while scripts go on, as they do during a step, and much more slowly than usual.
    pub fn set_clocks_stopped(&self, are_stopped: bool) {
        self.control.is_held.store(are_stopped, Relaxed);
    }

    /// Tells one outermost call from another, also where a loop over a roster or a list makes many in one callback.
    pub fn outermost_call(&self) -> u64 {
        self.control.identity(0)
    }

    fn postpone_slice(&self, delay: Duration) {
        if let SliceLimit::Time { deadline, last_poll, ration, step } = self.slice_limit.get() {
            let postpone =
                |step: UnsplitStep| UnsplitStep { latest: step.latest.map(|time| time + delay), ..step };
            self.slice_limit.set(SliceLimit::Time {
                deadline: deadline + delay,
                last_poll: last_poll + delay,
                ration,
                step: step.map(postpone),
            });
        }
    }
}
