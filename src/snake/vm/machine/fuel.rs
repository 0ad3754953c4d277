//! What scripts spend besides the cost of their safepoints, which is in the register code.
//!
//! The fuel that a script has spent must be the same on every tier and in every run. So:
//!
//! * Only `library` and `boundary` spend any, in functions that both tiers call, and only for a script's instruction.
//! * An amount depends on the script's values alone: never on a capacity, a cache or the collector.
//! * An attempt that will be made again gives its fuel back.
//!
//! Work that is slow but cannot be priced that way is free, and raises the alarm so that the clock is still looked at.

use super::Vm;
use crate::runtime::Poll;
use crate::snake::vm::base::VmResult;
use std::hint::cold_path;
use std::sync::atomic::Ordering::Relaxed;

/// One unit of fuel pays for copying this many bytes of text...
pub const BYTES_PER_FUEL: usize = 64;
/// ...or for searching or converting this many...
pub const SCANNED_BYTES_PER_FUEL: usize = 16;
/// ...or for filling a new array with this many values...
pub const STORED_VALUES_PER_FUEL: usize = 4;
/// ...or for moving this many within an array.
pub const MOVED_VALUES_PER_FUEL: usize = 8;

/// About a hundred microseconds of a built-in's work, in units of fuel.
const WORK_BETWEEN_CHECKS: usize = 1 << 14;

impl Vm {
    #[inline(always)]
    pub fn spend_fuel(&self, amount: usize) {
        self.control.spend_fuel(amount as i64);
    }

    /// The same, inside a built-in that may go on for long. That cannot be preempted, but must not outlast the time
    /// limit.
    #[inline]
    pub fn spend_fuel_within_time(&self, amount: usize) -> VmResult<()> {
        self.spend_fuel(amount);
        self.check_time_after(amount)
    }

    /// Fails if the callback is out of time, which is looked into once enough work has added up.
    #[inline]
    pub fn check_time_after(&self, work: usize) -> VmResult<()> {
        self.unchecked_work.set(self.unchecked_work.get() + work);
        // A limit that is counted in fuel ends a ration. It must be noticed at once, and not where earlier work, which a
        // saved world knows nothing of, happens to put the next check.
        let may_be_out_of_fuel =
            self.control.fuel.load(Relaxed) < 0 && work > 0 && self.control.is_deterministic();
        if self.unchecked_work.get() < WORK_BETWEEN_CHECKS && !may_be_out_of_fuel {
            return Ok(());
        }

        self.unchecked_work.set(0);
        self.sample_if_due();
        if self.services.poll() == Poll::Timeout {
            return Err(self.services.timeout_error().into());
        }
        // The poll has cleared the alarm, and whatever else it was raised for is still to be done.
        self.control.raise_alarm();
        Ok(())
    }

    /// Gives back what has been spent since the count was `spent_before`. No other script may have run meanwhile.
    #[cold]
    pub fn refund_fuel(&self, spent_before: u64) {
        let amount = (self.control.fuel_spent() - spent_before) as i64;
        if amount > 0 {
            self.control.spend_fuel(-amount);
            // The ration could now reach past the end of a task's slice.
            self.end_ration();
        }
    }

    /// Makes the next safepoint poll, even one that does not look at the alarm. The count of spent fuel stays the same.
    #[inline]
    pub fn end_ration(&self) {
        self.control.set_ration(-1);
    }

    /// For a tier whose safepoints do not all look at the alarm.
    #[inline(always)]
    pub fn end_ration_if_alarm_is_raised(&self) {
        if self.control.is_alarm_raised() {
            cold_path();
            self.end_ration();
        }
    }

    /// Answers the alarm once a call is over. What the runtime says does not matter: the next has a clock of its own.
    pub fn poll_after_call(&self) {
        // Whether a call ends this way depends on the collector, so a clock that counts fuel must not tick here. The
        // next safepoint polls in any case.
        if self.control.is_deterministic() && self.control.fuel.load(Relaxed) < 0 {
            self.control.alarm.store(0, Relaxed);
        } else {
            self.poll();
        }
    }

    /// Asks the runtime for more fuel, and whether to go on.
    pub fn poll(&self) -> Poll {
        self.report_work_to_tier();
        self.sample_if_due();
        let answer = self.services.poll();
        self.shorten_ration_under_stress();
        answer
    }
}
