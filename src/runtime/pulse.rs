//! The few words that running scripts, the runtime and the watchdog share.

use super::Slot;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize};

/// How deep the engine and scripts may call each other. Real chains are a handful deep.
pub const MAX_DEPTH: usize = 100;

/// What a host call costs in fuel, so that a task which calls slow functions looks at the clock more often.
pub const HOST_CALL_FUEL: i32 = 32;

/// At a fixed address for the life of a runtime. Plain loads and stores are enough for every field: a lost
/// update from the watchdog is made again at its next tick.
#[repr(C)]
pub struct Pulse {
    /// Lua and Snake take 1 at each backward jump and call, and call `Runtime::poll` once it is negative.
    pub fuel: AtomicI32,
    /// Set every few milliseconds while one callback goes on running; `Runtime::poll` clears it unless the
    /// answer is `Timeout`. For code that cannot afford a store in its loops.
    pub alarm: AtomicU32,
    /// The slot whose `OnUpdate` is running. Written by `Language::update` alone.
    pub instance: AtomicU32,
    pub(super) depth: AtomicU32,
    /// Odd while a host function runs. It changes whenever the engine has had control, and never repeats, so a
    /// component's address is good for as long as this is the same. The low half counts the current callback's
    /// host calls, twice each; the high half counts callbacks.
    pub host: AtomicU64,
    /// The lowest address of the native stack that scripts may use on the current thread. Below it there is
    /// still room to report the overflow and to run a host function.
    pub stack_floor: AtomicUsize,
    pub(super) limit_ms: AtomicU64,
    /// Whether a callback has begun since the watchdog last looked.
    pub(super) stirred: AtomicBool,
    /// While `depth` is this, no callback is charged for the time that passes.
    pub(super) unclocked_depth: AtomicU32,
    pub(super) levels: [Level; MAX_DEPTH],
}

/// One of the nested callbacks that are running.
#[derive(Default)]
pub(super) struct Level {
    pub serial: AtomicU32,
    /// The serial of the last callback at this level that had only a part of the time limit.
    pub shortened: AtomicU32,
    /// The low half of `host` when the next level began.
    pub host_calls: AtomicU32,
    /// The identity of the last callback at this level that ran out of time.
    pub expired: AtomicU64,
    /// The same for the last that went on for long after that.
    pub stuck: AtomicU64,
}

impl Pulse {
    pub(super) fn new(limit_ms: u64) -> Self {
        Self {
            fuel: AtomicI32::new(0),
            alarm: AtomicU32::new(0),
            instance: AtomicU32::new(Slot::MAX),
            depth: AtomicU32::new(0),
            host: AtomicU64::new(1),
            stack_floor: AtomicUsize::new(0),
            limit_ms: AtomicU64::new(limit_ms),
            stirred: AtomicBool::new(false),
            unclocked_depth: AtomicU32::new(0),
            levels: std::array::from_fn(|_| Level::default()),
        }
    }

    /// Takes one unit of fuel; true when it is time to call `Runtime::poll`.
    #[inline(always)]
    pub fn burn(&self) -> bool {
        let left = self.fuel.load(Relaxed).wrapping_sub(1);
        self.fuel.store(left, Relaxed);
        left < 0
    }

    /// Before a host function: `host += 1`.
    #[inline(always)]
    pub fn enter_host(&self) {
        self.host.store(self.host.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// After a host function: `host += 1`, `fuel -= HOST_CALL_FUEL`. Code that polls no fuel may skip the latter.
    #[inline(always)]
    pub fn leave_host(&self) {
        self.enter_host();
        self.fuel.store(self.fuel.load(Relaxed).wrapping_sub(HOST_CALL_FUEL), Relaxed);
    }

    /// Tells one callback from the next at a level. The loop over `OnUpdate`s is always the outermost.
    pub(super) fn identity(&self, level: usize) -> u64 {
        let instance = if level == 0 { self.instance.load(Relaxed) } else { 0 };
        u64::from(self.levels[level].serial.load(Relaxed)) << 32 | u64::from(instance)
    }

    /// The level of the running callback, if there is one.
    pub(super) fn innermost(&self) -> Option<usize> {
        (self.depth.load(Relaxed) as usize).checked_sub(1)
    }

    pub(super) fn is_expired(&self, level: usize) -> bool {
        self.levels[level].expired.load(Relaxed) == self.identity(level)
    }

    /// Whether the running callback is long past its limit, and so must be blocked. Any thread may ask.
    pub fn is_stuck(&self) -> bool {
        self.innermost().is_some_and(|level| self.levels[level].stuck.load(Relaxed) == self.identity(level))
    }

    /// Makes the running script call `Runtime::poll` soon.
    pub(super) fn interrupt(&self) {
        self.fuel.store(0, Relaxed);
        self.alarm.store(1, Relaxed);
    }
}
