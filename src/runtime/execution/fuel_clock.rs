//! The time limit of a deterministic runtime, which is counted in fuel.
//!
//! It samples as the watchdog does, since the runtime does not see where one call of a roster or a list ends and the next
//! begins. Its ticks are at fixed counts of fuel from the start of the outermost callback, so a runaway is stopped at the
//! same safepoint on every machine.

use super::control::ControlBlock;
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// About what an interpreter spends. Every deterministic game depends on it, so it never changes.
const FUEL_PER_MICROSECOND: u128 = 50;
/// Nor does this.
const FUEL_PER_TICK: u64 = 1 << 16;

/// The fuel that stands for a time.
pub fn fuel_for(time: Duration) -> u64 {
    (time.as_micros() * FUEL_PER_MICROSECOND).try_into().unwrap_or(u64::MAX)
}

#[derive(Clone, Default)]
pub(super) struct FuelClock {
    /// It ticks once the count of spent fuel has passed this.
    next_tick: Cell<u64>,
    /// The identity of each callback that was running at the last tick, outermost first, and the fuel charged to it.
    charges: RefCell<Vec<(u64, u64)>>,
}

impl FuelClock {
    /// An outermost callback is beginning.
    pub fn restart(&self, control: &ControlBlock) {
        self.next_tick.set(control.fuel_spent() + FUEL_PER_TICK);
        control.set_ration(FUEL_PER_TICK as i64);
    }

    /// Goes back to a copy.
    pub fn restore(&self, earlier: Self) {
        self.next_tick.set(earlier.next_tick.get());
        self.charges.swap(&earlier.charges);
    }

    /// The largest ration with which scripts poll in time for the next tick.
    pub fn ration(&self, control: &ControlBlock) -> i64 {
        self.next_tick.get().checked_sub(control.fuel_spent()).map_or(-1, |left| left as i64)
    }

    /// If a tick is due, charges it to the running callbacks, and marks those that are out of time.
    pub fn advance(&self, control: &ControlBlock) {
        let elapsed =
            control.fuel_spent().saturating_sub(self.next_tick.get()).next_multiple_of(FUEL_PER_TICK);
        self.next_tick.set(self.next_tick.get() + elapsed);
        let depth = control.depth.load(Relaxed) as usize;
        if elapsed == 0 || control.untimed_depth.load(Relaxed) as usize == depth {
            return;
        }

        let mut charges = self.charges.borrow_mut();
        charges.truncate(depth);
        for level in 0..depth {
            let identity = control.identity(level);
            let Some((_, charge)) = charges.get_mut(level).filter(|(seen, _)| *seen == identity) else {
                // This callback has begun since the last tick, and so have all those inside it.
                charges.truncate(level);
                charges.push((identity, 0));
                continue;
            };
            if level + 1 == depth || control.levels[level].pays_for_callbacks.load(Relaxed) {
                *charge += elapsed;
            }
            let limit = control.limit_of(level, identity);
            if !limit.is_zero() && *charge >= fuel_for(limit) {
                control.levels[level].expired.store(identity, Relaxed);
            }
        }
    }
}
