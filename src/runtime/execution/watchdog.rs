//! The thread that times callbacks by sampling, so that a callback itself never reads a clock.
//!
//! One thread serves every runtime of the process. It sleeps while no script runs, and ends with the last runtime.

use super::control::ControlBlock;
use crate::runtime::base::{Error, Result};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, fence};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(2);
/// A longer gap between ticks means that the whole process stood still, as under a debugger.
const LONGEST_TICK: Duration = Duration::from_millis(50);
const IDLE_TICKS_BEFORE_SLEEP: u32 = 250;
/// Host calls that come faster than one in this time are too short to be the engine's doing, and count as the
/// script's own time.
const SHORT_HOST_CALL: Duration = Duration::from_micros(5);
/// A loop around slower host calls must end too, so its time counts, divided by this.
const SLOW_HOST_CALL_DISCOUNT: u32 = 50;
/// Past the limit, this is time enough for a script that can run at all to stop, even on a busy machine.
const STUCK_AFTER: Duration = Duration::from_millis(250);

/// A deterministic runtime counts the limit in fuel. The clock then only stops code that spends none, and must not stop
/// any other because the machine is busy.
const BACKSTOP_FACTOR: u32 = 10;
const SHORTEST_BACKSTOP: Duration = Duration::from_secs(1);

/// The process's watchdog, while any runtime exists.
static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

struct Watchdog {
    state: Arc<WatchdogState>,
    thread: JoinHandle<()>,
}

/// What the watchdog's thread shares with the runtimes.
#[derive(Default)]
struct WatchdogState {
    runtimes: Mutex<Vec<TimedRuntime>>,
    is_asleep: AtomicBool,
    must_end: AtomicBool,
}

struct TimedRuntime {
    control: Arc<ControlBlock>,
    /// One for each callback that was running at the last tick, outermost first.
    clocks: Vec<Clock>,
}

/// The time that has been charged to one callback.
struct Clock {
    identity: u64,
    /// As it was at the last tick.
    host_transitions: u32,
    spent: Duration,
}

/// One runtime's place on the watchdog's list, which it leaves when this is dropped.
pub(super) struct Registration {
    control: Arc<ControlBlock>,
    state: Arc<WatchdogState>,
    thread: thread::Thread,
}

impl Registration {
    pub fn new(control: Arc<ControlBlock>) -> Result<Self> {
        let mut current = WATCHDOG.lock();
        let watchdog = match &mut *current {
            Some(running) => running,
            none => none.insert(Watchdog::start()?),
        };
        watchdog.state.runtimes.lock().push(TimedRuntime { control: control.clone(), clocks: Vec::new() });
        Ok(Self { control, state: watchdog.state.clone(), thread: watchdog.thread.thread().clone() })
    }

    /// Tells the watchdog that a callback has begun, and wakes it if it sleeps.
    #[inline]
    pub fn notify(&self, control: &ControlBlock) {
        if control.was_used.load(Relaxed) {
            return;
        }
        control.was_used.store(true, SeqCst);
        if self.state.is_asleep.load(SeqCst) {
            self.thread.unpark();
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut current = WATCHDOG.lock();
        let mut runtimes = self.state.runtimes.lock();
        runtimes.retain(|other| !Arc::ptr_eq(&other.control, &self.control));
        if !runtimes.is_empty() {
            return;
        }
        drop(runtimes);
        if let Some(watchdog) = current.take() {
            watchdog.end();
        }
    }
}

impl Watchdog {
    fn start() -> Result<Self> {
        let state = Arc::<WatchdogState>::default();
        let for_thread = state.clone();
        match thread::Builder::new().name("plait-watchdog".into()).spawn(move || run(&for_thread)) {
            Ok(thread) => Ok(Self { state, thread }),
            Err(cause) => Err(Error::unavailable(format!("cannot start the watchdog thread: {cause}"))),
        }
    }

    fn end(self) {
        self.state.must_end.store(true, SeqCst);
        self.thread.thread().unpark();
        // A panic on that thread has been printed already, and nobody is left to tell.
        let _ = self.thread.join();
    }
}

fn run(state: &WatchdogState) {
    let mut last_tick = Instant::now();
    let mut idle_ticks = 0;
    while !state.must_end.load(SeqCst) {
        // Sleep is announced before the last look at the runtimes. A callback that begins too late for that look
        // then sees the flag, and wakes this thread.
        let means_to_sleep = idle_ticks >= IDLE_TICKS_BEFORE_SLEEP;
        state.is_asleep.store(means_to_sleep, SeqCst);
        fence(SeqCst);

        let now = Instant::now();
        let elapsed = (now - last_tick).min(LONGEST_TICK);
        last_tick = now;
        let mut any_in_use = false;
        for runtime in state.runtimes.lock().iter_mut() {
            any_in_use |= runtime.sample(elapsed);
        }

        idle_ticks = if any_in_use { 0 } else { idle_ticks + 1 };
        if means_to_sleep && !any_in_use {
            thread::park();
        } else {
            thread::park_timeout(TICK);
        }
    }
}

impl TimedRuntime {
    /// Charges `elapsed` to the running callbacks. Returns whether the runtime has been in use.
    fn sample(&mut self, elapsed: Duration) -> bool {
        let was_used = self.control.was_used.swap(false, SeqCst);
        let depth = self.control.depth.load(Relaxed) as usize;
        let is_clock_stopped = depth > 0 && self.control.untimed_depth.load(Relaxed) as usize == depth;
        if is_clock_stopped {
            return true;
        }

        if self.control.is_held.load(Relaxed) {
            // Code that spends no fuel must still come back to the debugger.
            self.control.raise_alarm();
            return true;
        }

        self.clocks.truncate(depth);
        for level in 0..depth {
            self.sample_level(level, level + 1 == depth, elapsed);
        }
        if self.control.is_overdue()
            && let Some(listener) = self.control.overdue_listener.get()
        {
            listener();
        }
        was_used || depth > 0
    }

    fn sample_level(&mut self, level: usize, is_innermost: bool, elapsed: Duration) {
        let control = &*self.control;
        let identity = control.identity(level);
        let host_transitions = if is_innermost {
            control.host_transitions()
        } else {
            control.levels[level].host_transitions.load(Relaxed)
        };

        let Some(clock) = self.clocks.get_mut(level).filter(|clock| clock.identity == identity) else {
            // This callback has begun since the last tick, and so have all those inside it.
            self.clocks.truncate(level);
            self.clocks.push(Clock { identity, host_transitions, spent: Duration::ZERO });
            return;
        };
        let host_calls = host_transitions.wrapping_sub(clock.host_transitions).div_ceil(2);
        clock.host_transitions = host_transitions;
        let pays = is_innermost || control.levels[level].pays_for_callbacks.load(Relaxed);
        let is_in_script = pays && control.host_transitions().is_multiple_of(2);
        clock.spent += time_to_charge(elapsed, is_in_script, host_calls);

        let limit = clock_limit_of(control, level, identity);
        if !limit.is_zero() && clock.spent >= limit {
            control.levels[level].expired.store(identity, Relaxed);
            if clock.spent - limit >= STUCK_AFTER {
                control.levels[level].stuck.store(identity, Relaxed);
            }
        }
        if is_innermost {
            control.raise_alarm();
        }
    }
}

/// How much of a tick is the script's own time. None is if the engine spent all of it in one host call.
fn time_to_charge(elapsed: Duration, is_in_script: bool, host_calls: u32) -> Duration {
    if is_in_script || SHORT_HOST_CALL * host_calls >= elapsed {
        elapsed
    } else if host_calls > 0 {
        elapsed / SLOW_HOST_CALL_DISCOUNT
    } else {
        Duration::ZERO
    }
}

/// How long the callback with this identity may take by the clock; zero is for ever.
fn clock_limit_of(control: &ControlBlock, level: usize, identity: u64) -> Duration {
    let limit = control.limit_of(level, identity);
    if !control.is_deterministic() || limit.is_zero() {
        return limit;
    }
    limit.saturating_mul(BACKSTOP_FACTOR).max(SHORTEST_BACKSTOP)
}
