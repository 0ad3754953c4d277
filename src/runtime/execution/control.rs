//! The few words that running scripts, the runtime and the watchdog share.

use super::Progress;
use crate::runtime::base::Slot;
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

/// How deep the engine and scripts may call each other. Real chains are a handful deep.
pub const MAX_DEPTH: usize = 100;

/// The fuel that Lua and Snake spend on a call of a host function.
pub const HOST_CALL_FUEL: i64 = 32;

/// A bit of [`ControlBlock::after_host_call`]: the task whose slice is running has been paused.
pub const TASK_IS_PAUSED: u32 = 1;
/// Another: the profiler wants a sample. Its thread sets this, and raises the alarm too.
pub const SAMPLE_IS_DUE: u32 = 2;

/// See [`ControlBlock::set_tick_taker`].
pub type TickTaker = Box<dyn Fn(Duration) -> bool + Send>;

/// What [`ControlBlock::instance`] holds outside the loop over a roster.
pub(super) const NO_SLOT: Slot = Slot::MAX;

/// It stays at one address for the life of a runtime, since C, C# and compiled Snake keep pointers to its fields.
///
/// Plain loads and stores are enough for all of them. The watchdog writes only the alarm and its own verdicts, and
/// if the game's thread overwrites one of those, the watchdog writes it again at its next tick.
pub struct ControlBlock {
    /// What is left of the current ration of fuel. Scripts subtract their work from it, and poll once it is
    /// negative. Only the game's thread touches it, and all but scripts do so through [`Self::set_ration`].
    pub fuel: AtomicI64,
    /// Anything that needs the running script to poll makes this nonzero. The watchdog does so every few
    /// milliseconds while one callback goes on running. A poll clears it, unless the callback is out of time.
    pub alarm: AtomicU32,
    /// The slot whose callback is running, in a loop over a roster. Only that loop writes it.
    pub instance: AtomicU32,
    /// Changes whenever the engine has had control, and never repeats, so the address of a component is good for
    /// as long as this stays the same.
    ///
    /// The high half counts the times that a callback has begun or ended. The low half starts at 0 in each
    /// callback, and goes up by one before a host function and by one after it. So it is odd while the engine runs.
    pub host_epoch: AtomicU64,
    /// The lowest address of the native stack that scripts may use on the current thread. Below it there is
    /// still room to report the overflow and to run a host function.
    pub stack_floor: AtomicUsize,
    /// What scripts look at after each host function, which may have paused their task or taken long: the bits
    /// [`TASK_IS_PAUSED`] and [`SAMPLE_IS_DUE`].
    pub after_host_call: AtomicU32,

    /// All the fuel that has been handed out, the current ration included.
    fuel_issued: AtomicI64,
    /// How many callbacks are running, one inside the other.
    pub(super) depth: AtomicU32,
    /// How many calls from one script to another are under way. They stay within their caller's callback.
    pub(super) direct_calls: AtomicU32,
    call_limit_ms: AtomicU64,
    /// It is fixed before any language starts.
    is_deterministic: AtomicBool,
    /// Whether a callback has begun since the watchdog last looked.
    pub(super) was_used: AtomicBool,
    /// While `depth` equals this, no callback is charged for the time that passes.
    pub(super) untimed_depth: AtomicU32,
    /// The same at any depth, for the debugger.
    pub(super) is_held: AtomicBool,
    /// One for each running callback, outermost first.
    pub(super) levels: [Level; MAX_DEPTH],
    pub(super) overdue_listener: OnceLock<Box<dyn Fn() + Send + Sync>>,
    pub(super) tick_taker: Mutex<Option<TickTaker>>,
}

/// What the watchdog needs to know of the callback at one depth, and what it has decided about it.
#[derive(Default)]
pub(super) struct Level {
    pub serial: AtomicU32,
    /// The serial of the last callback here that was given only a part of the time limit.
    pub shortened: AtomicU32,
    /// The low half of `host_epoch` when the next callback further in began.
    pub host_transitions: AtomicU32,
    /// The identity of the last callback here that ran out of time.
    pub expired: AtomicU64,
    /// The identity of the last callback here that went on for long after that.
    pub stuck: AtomicU64,
    /// Whether the time of the callbacks further in counts for this one too.
    pub pays_for_callbacks: AtomicBool,
    /// If the callback here is a list of calls.
    pub progress: Progress,
}

impl ControlBlock {
    pub(super) fn new(call_limit_ms: u64) -> Self {
        Self {
            fuel: AtomicI64::new(0),
            alarm: AtomicU32::new(0),
            instance: AtomicU32::new(NO_SLOT),
            host_epoch: AtomicU64::new(1),
            stack_floor: AtomicUsize::new(0),
            after_host_call: AtomicU32::new(0),
            fuel_issued: AtomicI64::new(0),
            depth: AtomicU32::new(0),
            direct_calls: AtomicU32::new(0),
            call_limit_ms: AtomicU64::new(call_limit_ms),
            is_deterministic: AtomicBool::new(false),
            was_used: AtomicBool::new(false),
            untimed_depth: AtomicU32::new(0),
            is_held: AtomicBool::new(false),
            levels: std::array::from_fn(|_| Level::default()),
            overdue_listener: OnceLock::new(),
            tick_taker: Mutex::new(None),
        }
    }

    /// Counts work that a script does. The script polls for it at its next safepoint.
    #[inline(always)]
    pub fn spend_fuel(&self, amount: i64) {
        self.fuel.store(self.fuel.load(Relaxed).wrapping_sub(amount), Relaxed);
    }

    /// A safepoint: spends `amount` of fuel, and returns whether the script must poll now.
    #[inline(always)]
    #[must_use]
    pub fn safepoint(&self, amount: i64) -> bool {
        let left = self.fuel.load(Relaxed).wrapping_sub(amount);
        self.fuel.store(left, Relaxed);
        left < 0 || self.is_alarm_raised()
    }

    /// All the fuel that scripts have spent in this runtime. Nothing but their own work changes it.
    #[inline]
    pub fn fuel_spent(&self) -> u64 {
        self.fuel_issued.load(Relaxed).wrapping_sub(self.fuel.load(Relaxed)) as u64
    }

    /// Lets scripts spend `ration` before they next poll; with a negative one they poll at the next safepoint
    /// whatever it costs. What was left of the last ration is taken back, so [`Self::fuel_spent`] stays the same.
    #[inline]
    pub fn set_ration(&self, ration: i64) {
        self.fuel_issued.store((self.fuel_spent() as i64).wrapping_add(ration), Relaxed);
        self.fuel.store(ration, Relaxed);
    }

    /// What is left of the ration, and all that has been handed out.
    pub(super) fn fuel_state(&self) -> (i64, i64) {
        (self.fuel.load(Relaxed), self.fuel_issued.load(Relaxed))
    }

    pub(super) fn restore_fuel_state(&self, (fuel, fuel_issued): (i64, i64)) {
        self.fuel.store(fuel, Relaxed);
        self.fuel_issued.store(fuel_issued, Relaxed);
    }

    /// Makes the running script poll at its next safepoint. Any thread may call this.
    #[inline]
    pub fn raise_alarm(&self) {
        self.alarm.store(1, Relaxed);
    }

    /// The same for the game's thread, and also where compiled code has left the alarm out.
    pub(super) fn demand_poll(&self) {
        self.raise_alarm();
        self.set_ration(-1);
    }

    #[inline(always)]
    pub fn is_alarm_raised(&self) -> bool {
        self.alarm.load(Relaxed) != 0
    }

    #[inline(always)]
    pub fn is_task_paused(&self) -> bool {
        self.after_host_call.load(Relaxed) & TASK_IS_PAUSED != 0
    }

    #[inline(always)]
    pub fn is_sample_due(&self) -> bool {
        self.after_host_call.load(Relaxed) & SAMPLE_IS_DUE != 0
    }

    /// Call this just before a host function and again just after it.
    #[inline(always)]
    pub fn count_host_transition(&self) {
        self.host_epoch.store(self.host_epoch.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// The low half of `host_epoch`.
    #[inline]
    pub(super) fn host_transitions(&self) -> u32 {
        self.host_epoch.load(Relaxed) as u32
    }

    /// Moves the high half of `host_epoch` on, and sets its low half.
    #[inline]
    pub(super) fn begin_epoch(&self, host_transitions: u32) {
        let high_half = (self.host_epoch.load(Relaxed) >> 32) + 1;
        self.host_epoch.store(high_half << 32 | u64::from(host_transitions), Relaxed);
    }

    /// Whether the engine has control, and not a script. Any thread may ask.
    #[inline]
    pub fn is_in_engine(&self) -> bool {
        self.host_transitions() % 2 == 1
    }

    /// See `Services::nesting`. Any thread may ask.
    #[inline]
    pub fn nesting(&self) -> u32 {
        self.depth.load(Relaxed) + self.direct_calls.load(Relaxed)
    }

    /// Runs code of the engine that is not a host function, such as a handler. Its time is not the script's.
    pub fn in_engine<R>(&self, run: impl FnOnce() -> R) -> R {
        if self.is_in_engine() {
            return run();
        }
        self.count_host_transition();
        scopeguard::defer! { self.count_host_transition() }
        run()
    }

    pub fn set_call_limit(&self, milliseconds: u64) {
        self.call_limit_ms.store(milliseconds, Relaxed);
    }

    /// Whether the same scripts and calls must give the same results in every run.
    #[inline]
    pub fn is_deterministic(&self) -> bool {
        self.is_deterministic.load(Relaxed)
    }

    pub(in crate::runtime) fn set_deterministic(&self, is_on: bool) {
        self.is_deterministic.store(is_on, Relaxed);
    }

    /// The time limit of the callback with this identity; zero is none.
    pub(super) fn limit_of(&self, level: usize, identity: u64) -> Duration {
        /// What correct code may need on a busy machine.
        const SHORTEST: Duration = Duration::from_millis(20);
        let limit = Duration::from_millis(self.call_limit_ms.load(Relaxed));
        let serial = (identity >> 32) as u32;
        let is_shortened = self.levels[level].shortened.load(Relaxed) == serial;
        if is_shortened { (limit / 4).max(SHORTEST).min(limit) } else { limit }
    }

    /// Tells the callbacks at one level apart: the serial in the high half. A loop over a roster or a list is a single
    /// callback, in which each call has a time limit of its own. So the low half says which call that is. A loop over
    /// a roster is always the outermost callback.
    pub(super) fn identity(&self, level: usize) -> u64 {
        let Level { serial, progress, .. } = &self.levels[level];
        let instance = if level == 0 { self.instance.load(Relaxed) } else { 0 };
        u64::from(serial.load(Relaxed)) << 32 | u64::from(instance ^ progress.next.load(Relaxed))
    }

    /// The level of the running callback, if there is one.
    pub(super) fn innermost(&self) -> Option<usize> {
        (self.depth.load(Relaxed) as usize).checked_sub(1)
    }

    pub(super) fn is_expired(&self, level: usize) -> bool {
        self.levels[level].expired.load(Relaxed) == self.identity(level)
    }

    /// Whether the running callback has had its time. Any thread may ask.
    pub fn is_overdue(&self) -> bool {
        self.innermost().is_some_and(|level| self.is_expired(level))
    }

    /// Whether the running callback is long past its limit, and so must be blocked. Any thread may ask.
    pub fn is_stuck(&self) -> bool {
        self.innermost().is_some_and(|level| self.levels[level].stuck.load(Relaxed) == self.identity(level))
    }

    /// For a language whose code can block, and so never reach a safepoint. The watchdog calls `listener`, which
    /// must not block, at each tick while the running callback is overdue. A runtime has room for one listener.
    pub fn when_overdue(&self, listener: impl Fn() + Send + Sync + 'static) {
        self.overdue_listener.get_or_init(|| Box::new(listener));
    }

    /// For a language that can tell where its code is without waiting for a safepoint. The profiler's thread offers `taker`
    /// the time of each tick that falls in a script. If that gives true, the language hands the time to
    /// `Services::add_sample`. A runtime has room for one taker.
    pub fn set_tick_taker(&self, taker: Option<TickTaker>) {
        *self.tick_taker.lock() = taker;
    }
}
