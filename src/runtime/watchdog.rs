//! The thread that times callbacks by sampling, so that a callback itself never reads a clock.
//!
//! One thread serves every runtime of the process. It sleeps while no script runs, and ends with the last runtime.

use super::pulse::Pulse;
use super::{Error, Result, Status};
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
/// A loop around slower host calls must end too: its time counts, divided by this.
const SLOW_HOST_CALL_DISCOUNT: u32 = 50;
/// Past the limit, this is time enough for a script that can run at all to stop, even on a busy machine.
const STUCK_AFTER: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Shared {
    watched: Mutex<Vec<Watched>>,
    asleep: AtomicBool,
    retired: AtomicBool,
}

struct Watched {
    pulse: Arc<Pulse>,
    clocks: Vec<Clock>,
}

/// The time charged to the callback at one level.
struct Clock {
    identity: u64,
    host_calls: u32,
    spent: Duration,
}

static CURRENT: Mutex<Option<(Arc<Shared>, JoinHandle<()>)>> = Mutex::new(None);

/// One runtime's place on the watchdog's list.
pub(super) struct Watch {
    pub pulse: Arc<Pulse>,
    shared: Arc<Shared>,
    thread: thread::Thread,
}

impl Watch {
    pub fn new(pulse: Pulse) -> Result<Self> {
        let mut current = CURRENT.lock();
        let (shared, handle) = match &mut *current {
            Some(running) => running,
            none => none.insert(spawn()?),
        };
        let pulse = Arc::new(pulse);
        shared.watched.lock().push(Watched { pulse: pulse.clone(), clocks: Vec::new() });
        Ok(Self { pulse, shared: shared.clone(), thread: handle.thread().clone() })
    }

    /// Call once the outermost callback has begun.
    #[inline]
    pub fn stir(&self) {
        if !self.pulse.stirred.load(Relaxed) {
            self.pulse.stirred.store(true, SeqCst);
            if self.shared.asleep.load(SeqCst) {
                self.thread.unpark();
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut current = CURRENT.lock();
        let mut watched = self.shared.watched.lock();
        watched.retain(|other| !Arc::ptr_eq(&other.pulse, &self.pulse));
        if watched.is_empty()
            && let Some((_, handle)) = current.take()
        {
            drop(watched);
            self.shared.retired.store(true, SeqCst);
            self.thread.unpark();
            let _ = handle.join();
        }
    }
}

fn spawn() -> Result<(Arc<Shared>, JoinHandle<()>)> {
    let shared = Arc::<Shared>::default();
    let theirs = shared.clone();
    match thread::Builder::new().name("plait-watchdog".into()).spawn(move || run(&theirs)) {
        Ok(handle) => Ok((shared, handle)),
        Err(cause) => {
            Err(Error::new(Status::Unavailable, format!("cannot start the watchdog thread: {cause}")))
        }
    }
}

fn run(shared: &Shared) {
    let (mut last, mut idle_ticks) = (Instant::now(), 0);
    while !shared.retired.load(SeqCst) {
        // Announced before the last look, so that a callback which that look misses sees it and wakes us.
        let drowsy = idle_ticks >= IDLE_TICKS_BEFORE_SLEEP;
        shared.asleep.store(drowsy, SeqCst);
        fence(SeqCst);
        let now = Instant::now();
        let elapsed = (now - std::mem::replace(&mut last, now)).min(LONGEST_TICK);
        let busy =
            shared.watched.lock().iter_mut().fold(false, |busy, watched| watched.sample(elapsed) | busy);
        idle_ticks = if busy { 0 } else { idle_ticks + 1 };
        if drowsy && !busy {
            thread::park();
        } else {
            thread::park_timeout(TICK);
        }
    }
}

/// A quarter, but no less than correct code may need on a busy machine.
fn shorten(limit: Duration) -> Duration {
    const SHORTEST: Duration = Duration::from_millis(20);
    (limit / 4).max(SHORTEST).min(limit)
}

impl Watched {
    /// Charges `elapsed` to the running callbacks. True if the runtime has been in use.
    fn sample(&mut self, elapsed: Duration) -> bool {
        let pulse = &*self.pulse;
        let stirred = pulse.stirred.swap(false, SeqCst);
        let depth = pulse.depth.load(Relaxed) as usize;
        let limit = Duration::from_millis(pulse.limit_ms.load(Relaxed));
        if depth > 0 && pulse.unclocked_depth.load(Relaxed) as usize == depth {
            return true;
        }
        self.clocks.truncate(depth);
        for level in 0..depth {
            let innermost = level + 1 == depth;
            let identity = pulse.identity(level);
            let host_calls = if innermost {
                pulse.host.load(Relaxed) as u32
            } else {
                pulse.levels[level].host_calls.load(Relaxed)
            };
            let Some(clock) = self.clocks.get_mut(level).filter(|clock| clock.identity == identity) else {
                self.clocks.truncate(level);
                self.clocks.push(Clock { identity, host_calls, spent: Duration::ZERO });
                continue;
            };
            let calls =
                host_calls.wrapping_sub(std::mem::replace(&mut clock.host_calls, host_calls)).div_ceil(2);
            if (innermost && host_calls % 2 == 0) || SHORT_HOST_CALL * calls >= elapsed {
                clock.spent += elapsed;
            } else if calls > 0 {
                clock.spent += elapsed / SLOW_HOST_CALL_DISCOUNT;
            }
            let is_shortened = u64::from(pulse.levels[level].shortened.load(Relaxed)) == identity >> 32;
            let limit = if is_shortened { shorten(limit) } else { limit };
            if !limit.is_zero() && clock.spent >= limit {
                pulse.levels[level].expired.store(identity, Relaxed);
                if clock.spent - limit >= STUCK_AFTER {
                    pulse.levels[level].stuck.store(identity, Relaxed);
                }
            }
            if innermost {
                pulse.interrupt();
            }
        }
        stirred || depth > 0
    }
}
