//! Entering and leaving script code: its depth, its stack and its clock.

use super::Execution;
use super::control::{MAX_DEPTH, NO_SLOT};
use crate::platform;
use crate::runtime::base::{Error, InstanceId, Result, Slot};
use std::sync::atomic::Ordering::Relaxed;

/// How often one callback may stop its clock. A leak is found out within this many collections, and an endless
/// loop that makes garbage in a full heap must still meet its time limit.
const MOST_CLOCK_STOPS: u32 = 6;

/// The start of the errors which say that the engine and scripts have called each other too deeply.
pub const NESTING_OVERFLOW: &str = "stack overflow: calls across the border";

/// On whose behalf script code runs.
#[derive(Clone, Copy)]
pub enum Subject {
    /// No instance: top-level code, say, or a static function.
    Nobody,
    Instance(InstanceId),
    /// Whichever instance a language's loop over a roster has reached. The control block has its slot.
    Roster,
    /// The same for the list of calls that the callback at this level is.
    List(u32),
}

impl From<Option<InstanceId>> for Subject {
    #[inline]
    fn from(instance: Option<InstanceId>) -> Self {
        instance.map_or(Self::Nobody, Self::Instance)
    }
}

/// How often an outermost callback has stopped the clock.
#[derive(Clone, Copy, Default)]
pub(super) struct ClockStops {
    callback: u64,
    count: u32,
}

/// What a call changes for as long as it runs, as it was before.
struct Caller {
    subject: Subject,
    was_in_task: bool,
    had_alarm: bool,
}

impl Execution {
    /// Runs script code as a callback, unless the calls that are under way are too deep already.
    #[inline]
    pub fn callback<R>(&self, subject: Subject, run: impl FnOnce() -> Result<R>) -> Result<R> {
        let floor = self.floor_of_this_stack();
        self.check_depth(floor)?;
        self.run_callback(subject, floor, run)
    }

    /// Runs a language's own work as a callback, at any depth. That work fits the room that is kept below the
    /// stack's floor, and any script code in it meets the floor by itself.
    pub fn callback_at_any_depth(&self, run: impl FnOnce()) {
        if self.depth() >= MAX_DEPTH {
            run();
        } else {
            self.run_callback(Subject::Nobody, self.floor_of_this_stack(), run);
        }
    }

    #[inline]
    fn run_callback<R>(&self, subject: Subject, floor: usize, run: impl FnOnce() -> R) -> R {
        let control = &*self.control;
        let level = self.depth();
        let outer_floor = control.stack_floor.load(Relaxed);
        let outer_transitions = control.host_transitions();
        let caller = self.enter(subject);

        if level > 0 {
            control.levels[level - 1].host_transitions.store(outer_transitions, Relaxed);
        } else if control.is_deterministic() {
            self.fuel_clock.restart(control);
        }
        self.give_new_serial(level);
        control.stack_floor.store(floor, Relaxed);
        control.depth.store(level as u32 + 1, Relaxed);
        control.begin_epoch(0);
        self.watchdog.notify(control);

        scopeguard::defer! {
            control.begin_epoch(outer_transitions);
            control.depth.store(level as u32, Relaxed);
            control.stack_floor.store(outer_floor, Relaxed);
            self.subject.set(caller.subject);
            if level > 0 {
                self.return_to(&caller);
            }
        }
        run()
    }

    /// Runs a call from one script to another. It is part of the caller's callback, and shares its time limit.
    pub fn direct_call<R>(&self, subject: Subject, run: impl FnOnce() -> Result<R>) -> Result<R> {
        self.check_depth(self.control.stack_floor.load(Relaxed))?;
        let caller = self.enter(subject);
        let outer_calls = self.control.direct_calls.load(Relaxed);
        self.control.direct_calls.store(outer_calls + 1, Relaxed);
        scopeguard::defer! {
            self.control.direct_calls.store(outer_calls, Relaxed);
            self.subject.set(caller.subject);
            self.return_to(&caller);
        }
        run()
    }

    #[inline]
    fn enter(&self, subject: Subject) -> Caller {
        Caller {
            subject: self.subject.replace(subject),
            was_in_task: self.is_in_task.replace(false),
            had_alarm: self.control.is_alarm_raised(),
        }
    }

    /// The inner code's polls have cleared the alarm and handed out fuel with no thought for the script that called
    /// it. This makes that script poll if it has any reason to.
    fn return_to(&self, caller: &Caller) {
        self.is_in_task.set(caller.was_in_task);
        if self.control.is_overdue() {
            self.control.demand_poll();
        } else if caller.had_alarm {
            self.control.raise_alarm();
        }
        self.recheck_slice();
    }

    /// Runs `work` within the current callback, on behalf of another subject.
    pub fn on_behalf_of<R>(&self, subject: Subject, work: impl FnOnce() -> R) -> R {
        let outer = self.subject.replace(subject);
        scopeguard::defer! { self.subject.set(outer) }
        work()
    }

    /// Runs a language's loop over a roster, within the current callback.
    pub fn run_roster(&self, update: impl FnOnce()) {
        self.on_behalf_of(Subject::Roster, update);
        self.control.instance.store(NO_SLOT, Relaxed);
    }

    /// Runs `work`, and counts the time of the callbacks that it begins as the current one's too. Otherwise a script
    /// could begin them for ever.
    pub fn paying_for_callbacks<R>(&self, work: impl FnOnce() -> R) -> R {
        let Some(level) = self.control.innermost() else { return work() };
        let pays = &self.control.levels[level].pays_for_callbacks;
        let paid_before = pays.load(Relaxed);
        pays.store(true, Relaxed);
        scopeguard::defer! { pays.store(paid_before, Relaxed) }
        work()
    }

    /// A callback has run out of time, and has been dealt with. If the one at this level was paying for it, that gets
    /// its whole time limit again.
    pub fn excuse_payer(&self) {
        if let Some(level) = self.control.innermost()
            && self.control.levels[level].pays_for_callbacks.load(Relaxed)
        {
            self.give_new_serial(level);
        }
    }

    /// Runs a handler of the engine, whose time does not count against the script's limit.
    pub fn in_engine<R>(&self, run: impl FnOnce() -> R) -> R {
        let result = self.control.in_engine(run);
        self.recheck_slice();
        result
    }

    #[inline]
    fn depth(&self) -> usize {
        self.control.depth.load(Relaxed) as usize
    }

    /// How many callbacks and direct calls are under way.
    #[inline]
    pub fn nesting(&self) -> u32 {
        self.control.nesting()
    }

    /// The engine may call in from any thread or fiber, so the floor is found anew for each callback.
    #[inline]
    fn floor_of_this_stack(&self) -> usize {
        platform::stack_floor(self.control.stack_floor.load(Relaxed))
    }

    /// Fails if the stack is too full to run any script.
    pub fn check_room(&self) -> Result<()> {
        self.check_depth(self.floor_of_this_stack())
    }

    #[inline]
    fn check_depth(&self, floor: usize) -> Result<()> {
        if self.nesting() as usize >= MAX_DEPTH {
            return Err(nested_too_deeply());
        }
        if platform::stack_pointer() < floor {
            return Err(stack_is_full());
        }
        Ok(())
    }

    /// The watchdog starts a new clock when it sees a new serial. None is 0.
    #[inline]
    fn give_new_serial(&self, level: usize) {
        let serial = self.last_serial.get().checked_add(1).unwrap_or(1);
        self.last_serial.set(serial);
        self.control.levels[level].serial.store(serial, Relaxed);
    }

    /// Gives the current callback its whole time limit again.
    pub fn restart_clock(&self) {
        if let Some(level) = self.control.innermost() {
            self.give_new_serial(level);
        }
    }

    /// The same for every callback that is under way.
    pub fn restart_every_clock(&self) {
        for level in 0..self.depth() {
            self.give_new_serial(level);
        }
    }

    /// Leaves the current callback only a part of its time limit.
    pub fn shorten_limit(&self) {
        if let Some(level) = self.control.innermost() {
            let level = &self.control.levels[level];
            level.shortened.store(level.serial.load(Relaxed), Relaxed);
        }
    }

    /// Runs `work` with the clock of every running callback stopped. A callback that begins inside it is timed.
    pub fn off_the_clock<R>(&self, work: impl FnOnce() -> R) -> R {
        let control = &*self.control;
        let depth = control.depth.load(Relaxed);
        let outer = control.untimed_depth.load(Relaxed);
        if outer == depth {
            return work();
        }

        let callback = control.identity(0);
        let earlier = self.clock_stops.get();
        let count = if earlier.callback == callback { earlier.count.saturating_add(1) } else { 1 };
        self.clock_stops.set(ClockStops { callback, count });
        if count <= MOST_CLOCK_STOPS {
            control.untimed_depth.store(depth, Relaxed);
        }
        scopeguard::defer! { control.untimed_depth.store(outer, Relaxed) }
        work()
    }

    /// Whether any script code is on the stack.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.depth() > 0
    }

    /// The serial of the callback that all running script code is inside.
    pub fn outermost_serial(&self) -> u32 {
        self.control.levels[0].serial.load(Relaxed)
    }

    /// The slot of the instance on whose behalf script code is running.
    #[inline]
    pub fn current_slot(&self) -> Option<Slot> {
        match self.subject.get() {
            Subject::Nobody => None,
            Subject::Instance(instance) => Some(instance.slot),
            Subject::Roster => Some(self.control.instance.load(Relaxed)).filter(|slot| *slot != NO_SLOT),
            Subject::List(level) => Some(self.control.levels[level as usize].progress.slot.load(Relaxed)),
        }
    }
}

#[cold]
fn nested_too_deeply() -> Error {
    Error::script(format!("{NESTING_OVERFLOW} are nested {MAX_DEPTH} deep"))
}

#[cold]
fn stack_is_full() -> Error {
    Error::script(format!("{NESTING_OVERFLOW} have filled this thread's stack"))
}
