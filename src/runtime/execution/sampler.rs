//! The profiler's thread. It cannot look at a script's stack, so it only counts the time that passes and asks for a
//! sample. The game's thread takes that at its next chance, and charges it with the time that has been counted.

use super::control::{ControlBlock, SAMPLE_IS_DUE};
use crate::runtime::base::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Ticks are at least this many times as far apart as a sample takes, so that samples cost under 2%.
const GAP_PER_COST: u32 = 64;
/// However dear they are, a profile must have some.
const LONGEST_GAP: Duration = Duration::from_millis(50);
/// A tick that is later than this many gaps means that the process stood still, which is no function's doing.
const MOST_GAPS_PER_TICK: u32 = 4;

/// What the game's thread is doing, beyond what the control block says.
#[derive(Default)]
pub struct Activity {
    /// How many of the runtime's own jobs are under way, such as a frame or a load.
    pub jobs: AtomicU32,
    pub is_collecting: AtomicBool,
}

/// The time since the last sample, in nanoseconds, by who had control.
#[derive(Clone, Copy, Default)]
pub struct UnchargedTime {
    pub script: u64,
    pub engine: u64,
    pub collector: u64,
}

#[derive(Default)]
struct Counters {
    script: AtomicU64,
    engine: AtomicU64,
    collector: AtomicU64,
    /// A running mean of what a sample takes, in nanoseconds.
    sample_cost: AtomicU64,
    must_end: AtomicBool,
}

/// The thread ends when this is dropped.
pub struct Sampler {
    control: Arc<ControlBlock>,
    counters: Arc<Counters>,
    thread: Option<JoinHandle<()>>,
}

impl Sampler {
    pub fn start(control: Arc<ControlBlock>, activity: Arc<Activity>, interval: Duration) -> Result<Self> {
        let counters = Arc::<Counters>::default();
        let shared = (control.clone(), counters.clone());
        let thread = thread::Builder::new()
            .name("plait-profiler".into())
            .spawn(move || run(&shared.0, &activity, &shared.1, interval))
            .map_err(|cause| Error::unavailable(format!("cannot start the profiler's thread: {cause}")))?;
        Ok(Self { control, counters, thread: Some(thread) })
    }

    pub fn take_time(&self) -> UnchargedTime {
        self.control.after_host_call.fetch_and(!SAMPLE_IS_DUE, SeqCst);
        UnchargedTime {
            script: self.counters.script.swap(0, SeqCst),
            engine: self.counters.engine.swap(0, SeqCst),
            collector: self.counters.collector.swap(0, SeqCst),
        }
    }

    /// So much of the time that has been counted for the script was the collector's.
    pub fn move_to_collector(&self, time: Duration) {
        let wanted = time.as_nanos() as u64;
        let counted = self.counters.script.update(SeqCst, SeqCst, |counted| counted.saturating_sub(wanted));
        self.counters.collector.fetch_add(counted.min(wanted), SeqCst);
    }

    pub fn note_cost_of_sample(&self, cost: Duration) {
        let mean = self.counters.sample_cost.load(Relaxed);
        // A sample during which the thread was descheduled must not hold the next ones up for long.
        let cost = (cost.as_nanos() as u64).min(4 * mean + 20_000);
        self.counters.sample_cost.store((7 * mean + cost) / 8, Relaxed);
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.counters.must_end.store(true, SeqCst);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // A panic on that thread has been printed already.
            let _ = thread.join();
        }
        self.take_time();
    }
}

fn run(control: &ControlBlock, activity: &Activity, counters: &Counters, interval: Duration) {
    let mut random = fastrand::Rng::new();
    let mut last_tick = Instant::now();
    while !counters.must_end.load(SeqCst) {
        let cost = Duration::from_nanos(counters.sample_cost.load(Relaxed));
        let gap = interval.max((cost * GAP_PER_COST).min(LONGEST_GAP));
        // At an even pace, the ticks could keep falling in the same part of a frame.
        thread::park_timeout(gap.mul_f64(0.5 + random.f64()));

        let now = Instant::now();
        let elapsed = (now - last_tick).min(gap * MOST_GAPS_PER_TICK);
        last_tick = now;
        let Some(counter) = counter_for_now(control, activity, counters) else { continue };
        let is_taken = std::ptr::eq(counter, &counters.script)
            && control.tick_taker.lock().as_ref().is_some_and(|take| take(elapsed));
        if !is_taken {
            counter.fetch_add(elapsed.as_nanos() as u64, SeqCst);
            control.after_host_call.fetch_or(SAMPLE_IS_DUE, SeqCst);
            control.raise_alarm();
        }
    }
}

/// `None` while the game's thread is not in Plait, or is in the debugger's hands.
fn counter_for_now<'a>(
    control: &ControlBlock,
    activity: &Activity,
    counters: &'a Counters,
) -> Option<&'a AtomicU64> {
    let is_in_callback = control.innermost().is_some();
    if control.is_held.load(Relaxed) || !is_in_callback && activity.jobs.load(Relaxed) == 0 {
        None
    } else if activity.is_collecting.load(Relaxed) {
        Some(&counters.collector)
    } else if is_in_callback && control.is_in_engine() {
        Some(&counters.engine)
    } else {
        Some(&counters.script)
    }
}
