//! The collector's work that no allocation asks for: in the engine's spare time, and for the sake of its objects.

use crate::lua::state::Lua;
use std::cell::Cell;
use std::ffi::c_int;
use std::time::Instant;

/// Spare time begins a cycle once the heap has grown by its size divided by this.
const WORTHWHILE_GROWTH: usize = 16;

/// While scripts hold objects, each frame counts as if it had allocated the heap's size divided by this. A cycle then
/// takes under a thousand frames, even if scripts make no garbage.
const PRESSURE_OF_OBJECTS: usize = 1024;

#[derive(Default)]
pub struct SpareTime {
    /// Whether it has begun a cycle, and not seen the end of it.
    is_in_cycle: Cell<bool>,
    /// The least that has been in use since it last saw one end.
    least_used: Cell<usize>,
}

impl SpareTime {
    pub fn copy_from(&self, other: &Self) {
        self.is_in_cycle.set(other.is_in_cycle.get());
        self.least_used.set(other.least_used.get());
    }
}

impl Lua {
    /// With no deadline, collects all garbage.
    pub(crate) fn collect_until(&self, deadline: Option<Instant>) {
        let SpareTime { is_in_cycle, least_used } = &self.spare_time;
        let used = &self.native.memory_used;
        least_used.set(least_used.get().min(used.get()));
        let has_grown = used.get() - least_used.get() > least_used.get() / WORTHWHILE_GROWTH;

        let has_finished = match deadline {
            // What only a finalizer's object held is found by the second cycle.
            None => {
                self.main().collect_garbage();
                self.main().collect_garbage();
                true
            }
            Some(_) if !is_in_cycle.get() && !has_grown && self.held_objects.get() == 0 => return,
            Some(deadline) => self.step_until(deadline),
        };
        is_in_cycle.set(!has_finished);
        if has_finished {
            least_used.set(used.get());
        }
    }

    /// Returns whether a cycle has finished.
    fn step_until(&self, deadline: Instant) -> bool {
        while Instant::now() < deadline {
            if self.main().step_collector() {
                return true;
            }
        }
        false
    }

    /// An object's userdata is small, however much of the engine's memory it holds on to.
    #[inline]
    pub(crate) fn collect_for_objects(&self) {
        if self.held_objects.get() > 0 {
            let kilobytes = (self.native.memory_used.get() / PRESSURE_OF_OBJECTS).div_ceil(1024);
            self.main().press_collector(kilobytes as c_int);
        }
    }
}
