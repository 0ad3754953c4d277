//! The frame around every run of script code: depth, stack, time limit and preemption.

use super::pulse::MAX_DEPTH;
use super::{Error, NO_SLOT, Result, Runtime, Slot, Status};
use crate::platform;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Fuel outside a task. A tight loop keeps overwriting the watchdog's store, so it has to run dry by itself
/// well within a millisecond.
const FULL_TANK: i32 = 1 << 16;
/// A task's fuel adapts between these, aiming at one look at the clock in each `POLL_INTERVAL`.
pub(super) const LEAST_FUEL: i32 = 16;
const MOST_FUEL: i32 = 1 << 13;
const POLL_INTERVAL: Duration = Duration::from_micros(8);

/// How often one callback may stop its clock. A leak is found out within this many collections; an endless loop
/// that makes garbage in a full heap must still meet its time limit.
const MOST_CLOCK_STOPS: u32 = 6;

/// How the errors begin that say that calls between the engine and scripts are nested too deeply.
pub(super) const BORDER_OVERFLOW: &str = "stack overflow: calls across the border";

/// What a script must do at a poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Poll {
    Continue,
    /// The task's slice is over. Where it cannot yield it goes on, and is asked again soon.
    Yield,
    /// Unwind with [`Runtime::timeout_error`]. Every later poll of this callback says the same.
    Timeout,
}

/// The running task's share of the frame.
#[derive(Clone, Copy)]
pub(super) struct TimeSlice {
    pub deadline: Instant,
    pub last_poll: Instant,
    pub fuel: i32,
}

#[derive(Default)]
pub(super) struct Running {
    /// The instance whose code runs; `None` in the loop over `OnUpdate`s, where the pulse has it.
    pub instance: Cell<Option<Slot>>,
    pub slice: Cell<Option<TimeSlice>>,
    serial: Cell<u32>,
    /// Calls from script to script, which stay within one callback.
    direct_calls: Cell<usize>,
    /// The outermost callback that last stopped the clock, and how often it has.
    clock_stops: Cell<(u64, u32)>,
}

/// Runs a closure when dropped, so that state is put back even if a panic passes through.
pub(crate) struct Defer<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Defer<F> {
    fn drop(&mut self) {
        (self.0)()
    }
}

impl Runtime {
    /// Runs script code as one callback, with a time limit of its own, on behalf of `instance` or `NO_SLOT`.
    pub fn callback<R>(&self, instance: Slot, run: impl FnOnce() -> Result<R>) -> Result<R> {
        let floor = platform::stack_floor(self.pulse().stack_floor.load(Relaxed));
        self.check_depth(floor)?;
        self.run_callback(instance, floor, || {
            run().inspect_err(|error| self.drop_floods_of(self.current_author(), error))
        })
    }

    /// For a language's own work, which fits the room that is kept below the stack's floor. Any script code in
    /// it meets that floor by itself.
    pub fn callback_at_any_depth(&self, run: impl FnOnce()) {
        let pulse = self.pulse();
        if pulse.depth.load(Relaxed) as usize >= MAX_DEPTH {
            return run();
        }
        self.run_callback(NO_SLOT, platform::stack_floor(pulse.stack_floor.load(Relaxed)), run);
    }

    #[inline]
    fn run_callback<R>(&self, instance: Slot, floor: usize, run: impl FnOnce() -> R) -> R {
        let pulse = self.pulse();
        let level = pulse.depth.load(Relaxed) as usize;
        let outer_floor = pulse.stack_floor.load(Relaxed);
        let next_epoch = |host_calls: u32| {
            pulse.host.store(((pulse.host.load(Relaxed) >> 32) + 1) << 32 | u64::from(host_calls), Relaxed);
        };
        let (host_calls, fuel) = (pulse.host.load(Relaxed) as u32, pulse.fuel.load(Relaxed));
        let outer = (self.running.instance.replace(Some(instance)), self.running.slice.take());
        if level > 0 {
            pulse.levels[level - 1].host_calls.store(host_calls, Relaxed);
        }
        self.new_serial(level);
        pulse.stack_floor.store(floor, Relaxed);
        pulse.depth.store(level as u32 + 1, Relaxed);
        next_epoch(0);
        pulse.fuel.store(FULL_TANK, Relaxed);
        self.watch.stir();

        let _restore = Defer(|| {
            next_epoch(host_calls);
            pulse.depth.store(level as u32, Relaxed);
            pulse.stack_floor.store(outer_floor, Relaxed);
            self.running.instance.set(outer.0);
            self.running.slice.set(outer.1);
            // An alarm that this callback used up may have been meant for the outer one.
            pulse.fuel.store(if outer.1.is_some() { 0 } else { fuel }, Relaxed);
            if level > 0 && pulse.is_expired(level - 1) {
                pulse.interrupt();
            }
        });
        run()
    }

    /// Runs a call from one script to another: the same callback, on behalf of another instance.
    pub(super) fn direct_call<R>(&self, instance: Slot, run: impl FnOnce() -> Result<R>) -> Result<R> {
        self.check_depth(self.pulse().stack_floor.load(Relaxed))?;
        let running = &self.running;
        let outer = (running.instance.replace(Some(instance)), running.slice.take());
        running.direct_calls.set(running.direct_calls.get() + 1);
        let _restore = Defer(|| {
            running.direct_calls.set(running.direct_calls.get() - 1);
            running.instance.set(outer.0);
            running.slice.set(outer.1);
            if outer.1.is_some() {
                self.pulse().fuel.store(0, Relaxed);
            }
        });
        run()
    }

    fn check_depth(&self, floor: usize) -> Result<()> {
        if self.pulse().depth.load(Relaxed) as usize + self.running.direct_calls.get() >= MAX_DEPTH {
            Err(Error::script(format!("{BORDER_OVERFLOW} are nested {MAX_DEPTH} deep")))
        } else if platform::stack_pointer() < floor {
            Err(Error::script(format!("{BORDER_OVERFLOW} have filled this thread's stack")))
        } else {
            Ok(())
        }
    }

    fn new_serial(&self, level: usize) {
        self.running.serial.set(self.running.serial.get().checked_add(1).unwrap_or(1));
        self.pulse().levels[level].serial.store(self.running.serial.get(), Relaxed);
    }

    /// Gives the current callback its whole time limit again: before the next file's top-level code, or after
    /// a stop in a debugger.
    pub fn restart_clock(&self) {
        if let Some(level) = self.pulse().innermost() {
            self.new_serial(level);
        }
    }

    /// Leaves the current callback only a part of its time limit.
    pub(super) fn shorten_limit(&self) {
        if let Some(level) = self.pulse().innermost() {
            let level = &self.pulse().levels[level];
            level.shortened.store(level.serial.load(Relaxed), Relaxed);
        }
    }

    /// The serial of the callback that all running script code is inside.
    pub(super) fn outermost_callback(&self) -> u32 {
        self.pulse().levels[0].serial.load(Relaxed)
    }

    /// Runs a collection at the memory limit, whose time is not the running script's fault. Script code in `work`
    /// is stopped only if it runs as a callback of its own.
    pub fn off_the_clock<R>(&self, work: impl FnOnce() -> R) -> R {
        let pulse = self.pulse();
        let depth = pulse.depth.load(Relaxed);
        let outer = pulse.unclocked_depth.load(Relaxed);
        if outer == depth {
            return work();
        }
        let callback = pulse.identity(0);
        let (last_callback, stops) = self.running.clock_stops.get();
        let stops = if last_callback == callback { stops.saturating_add(1) } else { 1 };
        self.running.clock_stops.set((callback, stops));

        if stops <= MOST_CLOCK_STOPS {
            pulse.unclocked_depth.store(depth, Relaxed);
        }
        let _restart = Defer(|| pulse.unclocked_depth.store(outer, Relaxed));
        work()
    }

    /// Whether any script code is on the stack.
    pub fn is_running(&self) -> bool {
        self.pulse().depth.load(Relaxed) > 0
    }

    /// The instance on whose behalf script code is running.
    pub fn current_instance(&self) -> Option<Slot> {
        let slot = self.running.instance.get().unwrap_or_else(|| self.pulse().instance.load(Relaxed));
        (slot != NO_SLOT).then_some(slot)
    }

    /// The slow path behind `Pulse::fuel` and `Pulse::alarm`. Refills the one and clears the other.
    pub fn poll(&self) -> Poll {
        let pulse = self.pulse();
        if pulse.innermost().is_some_and(|level| pulse.is_expired(level)) {
            pulse.interrupt();
            return Poll::Timeout;
        }
        pulse.alarm.store(0, Relaxed);
        let Some(mut slice) = self.running.slice.get() else {
            pulse.fuel.store(FULL_TANK, Relaxed);
            return Poll::Continue;
        };
        let now = Instant::now();
        let interval = now - std::mem::replace(&mut slice.last_poll, now);
        if interval < POLL_INTERVAL / 2 {
            slice.fuel = (slice.fuel * 2).min(MOST_FUEL);
        } else if interval > POLL_INTERVAL * 2 {
            let excess = (interval.as_nanos() / POLL_INTERVAL.as_nanos()).min(MOST_FUEL as u128) as i32;
            slice.fuel = (slice.fuel / excess).max(LEAST_FUEL);
        }
        self.running.slice.set(Some(slice));
        pulse.fuel.store(slice.fuel, Relaxed);
        if now >= slice.deadline || self.tasks.current_must_yield() { Poll::Yield } else { Poll::Continue }
    }

    /// The error for `Poll::Timeout`; the language adds the place.
    pub fn timeout_error(&self) -> Error {
        let limit = self.options().call_ms;
        Error::new(Status::Timeout, format!("the call ran past its time limit of {limit} ms"))
    }

    /// The error for an allocation past the memory limit; the language adds the place.
    pub fn memory_error(&self) -> Error {
        let limit = self.options().memory_bytes;
        Error::new(Status::Memory, format!("out of memory: scripts may use {limit} bytes"))
    }

    /// Runs a handler of the engine, whose time is not the script's.
    pub fn in_engine<R>(&self, run: impl FnOnce() -> R) -> R {
        let pulse = self.pulse();
        if pulse.host.load(Relaxed) % 2 == 1 {
            return run();
        }
        pulse.enter_host();
        let _restore = Defer(|| pulse.leave_host());
        run()
    }
}
