//! The memory that one runtime shares with its C# code, and the rule for which thread may reach the runtime from it.

use super::endpoint::CoreEndpoint;
use super::host_call::HostCallFrame;
use super::services;
use crate::csharp::clr::Clr;
use crate::csharp::protocol::{
    DefaultsMode, ErrorRecord, GuardAddresses, InterruptWait, Published, SharedSlice, SharedText, SharedWords,
};
use crate::platform;
use crate::runtime::{ControlBlock, Error, Limits, Result, Services, Value, Values};
use parking_lot::Mutex;
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

/// Addresses inside it are constants in generated code. Each domain holds a count of it until that domain's code,
/// which may have threads of its own, is gone. So it can outlive the runtime, and such a thread then finds that
/// nobody has entered.
#[repr(C)]
pub struct SharedState {
    /// The part that ScriptCore sees. It is first, so that a pointer to it is a pointer to the whole.
    words: SharedWords,
    pub control: Arc<ControlBlock>,
    /// The thread that is inside [`Self::enter`], or 0.
    entered_thread: AtomicUsize,
    /// Set while a reload constructs the instances again and restores their state.
    is_carrying_over: AtomicBool,
    /// The address of the [`HostCallFrame`] that the innermost `enter` has made.
    host_call_frame: AtomicUsize,
    /// See [`Self::host_call_site`].
    host_call_site: AtomicUsize,
    /// Set while C# has asked for a sample to be taken.
    is_taking_sample: AtomicBool,
    /// During a profile: whose collector is timed, and how long it had paused at the last sample.
    collector_pauses: Mutex<Option<(&'static dyn Clr, Duration)>>,

    // Only the thread that is inside `enter` touches these four.
    /// What `enter` has borrowed. It means nothing once the outermost `enter` has returned.
    services: Cell<*const Services>,
    // What C# has last been given pointers into. It reads them before it asks for anything else.
    published_values: UnsafeCell<Values>,
    published_text: Cell<String>,
    published_error: Cell<Option<Error>>,

    /// From the threads that unload old code, for the game's thread to log.
    warnings: Mutex<Vec<String>>,
    /// The domains that are in use. None is unloaded while it is in this list.
    domains: Mutex<Vec<CoreEndpoint>>,
}

// SAFETY: the cells, here and in `words`, are touched only through `enter` and `GameThreadAccess`, and so by one
// thread at a time. The pointers in `words` lead to atomics in `control`.
unsafe impl Send for SharedState {}
// SAFETY: as above.
unsafe impl Sync for SharedState {}

impl SharedState {
    pub(super) fn new(services: &Services) -> Arc<Self> {
        let control = services.control().clone();
        let words = SharedWords {
            stack_floor: AtomicUsize::new(0),
            stack_span: AtomicUsize::new(0),
            alarm: &control.alarm,
            after_host_call: &control.after_host_call,
            instance: &control.instance,
            roster_cursor: AtomicUsize::new(0),
            memory_limit: AtomicU64::new(0),
            call_limit_ms: AtomicU64::new(0),
            has_posted_work: AtomicU32::new(0),
            is_profiled: AtomicU32::new(0),
            defaults_mode: Cell::new(DefaultsMode::Off),
            is_deterministic: services.is_deterministic(),
            last_token: AtomicI64::new(0),
            host_epoch: &control.host_epoch,
            serve: services::serve,
            failure: Cell::new(Published::error(ErrorRecord::blank())),
        };
        let shared = Self {
            words,
            control,
            is_carrying_over: AtomicBool::new(false),
            entered_thread: AtomicUsize::new(0),
            host_call_frame: AtomicUsize::new(0),
            host_call_site: AtomicUsize::new(0),
            is_taking_sample: AtomicBool::new(false),
            collector_pauses: Mutex::default(),
            services: Cell::new(std::ptr::null()),
            published_values: UnsafeCell::default(),
            published_text: Cell::default(),
            published_error: Cell::default(),
            warnings: Mutex::default(),
            domains: Mutex::default(),
        };
        shared.set_limits(services.limits());
        Arc::new(shared)
    }

    /// The pointer that ScriptCore is started with.
    pub fn words(self: &Arc<Self>) -> *const SharedWords {
        Arc::as_ptr(self).cast()
    }

    /// # Safety
    /// The pointer is from [`Self::words`], and what it came from lives for `'a`.
    pub(super) unsafe fn from_words<'a>(words: *const SharedWords) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*words.cast() }
    }

    pub fn is_deterministic(&self) -> bool {
        self.words.is_deterministic
    }

    pub fn guard_addresses(&self) -> GuardAddresses {
        GuardAddresses {
            stack_floor: self.words.stack_floor.as_ptr().addr(),
            stack_span: self.words.stack_span.as_ptr().addr(),
            alarm: self.control.alarm.as_ptr().addr(),
            after_host_call: self.control.after_host_call.as_ptr().addr(),
        }
    }

    /// The word that holds the address of the current [`HostCallFrame`].
    pub fn host_call_frame(&self) -> &AtomicUsize {
        &self.host_call_frame
    }

    /// The word in which generated code keeps the address of the `HostCallSite` that it is calling, and otherwise 0.
    pub fn host_call_site(&self) -> &AtomicUsize {
        &self.host_call_site
    }

    pub fn is_taking_sample(&self) -> bool {
        self.is_taking_sample.load(Relaxed)
    }

    /// A profile of this runtime begins, or with `None` it ends.
    pub fn set_profiled(&self, clr: Option<&'static dyn Clr>) {
        self.words.is_profiled.store(clr.is_some().into(), Relaxed);
        *self.collector_pauses.lock() = clr.map(|clr| (clr, clr.collector_pauses()));
    }

    /// During a profile, gives how long the collector has paused since this was last called.
    pub fn take_collector_pauses(&self) -> Duration {
        let Some((clr, earlier)) = &mut *self.collector_pauses.lock() else { return Duration::ZERO };
        let total = clr.collector_pauses();
        total.saturating_sub(std::mem::replace(earlier, total))
    }

    /// See [`SharedWords::roster_cursor`].
    pub fn roster_cursor(&self) -> &AtomicUsize {
        &self.words.roster_cursor
    }

    pub fn set_limits(&self, limits: Limits) {
        self.words.memory_limit.store(limits.memory_bytes as u64, Relaxed);
        self.words.call_limit_ms.store(limits.call_ms, Relaxed);
    }

    /// Whether another thread or an `await` has left something for the game's thread since this was last asked.
    #[inline]
    pub fn take_posted_flag(&self) -> bool {
        // Most frames have nothing, and a load is much cheaper than a swap.
        if self.words.has_posted_work.load(Relaxed) == 0 {
            return false;
        }
        self.words.has_posted_work.swap(0, SeqCst) != 0
    }

    /// Leaves a warning for the game's thread to log.
    pub fn post_warning(&self, warning: String) {
        self.warnings.lock().push(warning);
        self.words.has_posted_work.store(1, SeqCst);
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock())
    }

    /// # Safety
    /// The domain stays loaded until [`Self::remove_domain`] has returned.
    pub unsafe fn add_domain(&self, domain: CoreEndpoint) {
        self.domains.lock().push(domain);
    }

    pub fn remove_domain(&self, domain: &CoreEndpoint) {
        self.domains.lock().retain(|other| !other.is_same(domain));
    }

    /// Ends the wait of an overdue call. During a reload there are two domains, and either may be running.
    pub(super) fn interrupt_waits(&self) {
        for domain in self.domains.lock().iter() {
            // SAFETY: the lock keeps the domain loaded, and this request may come at any time.
            let _ = unsafe { domain.send(&InterruptWait {}) };
        }
    }

    #[inline]
    pub fn is_carrying_over(&self) -> bool {
        self.is_carrying_over.load(Relaxed)
    }

    pub fn set_carrying_over(&self, is_carrying_over: bool) {
        self.is_carrying_over.store(is_carrying_over, Relaxed);
    }

    /// Whether any C# is running as the game's thread.
    pub fn is_entered(&self) -> bool {
        self.entered_thread.load(Relaxed) != 0
    }

    /// Runs managed code as the game's thread, and lends it `services` until `run` returns. Calls may nest.
    ///
    /// # Safety
    /// No other thread is inside this, and a nested call passes the same reference as the outer one.
    #[inline]
    pub(super) unsafe fn enter<R>(&self, services: &Services, run: impl FnOnce() -> R) -> R {
        let words = &self.words;
        let outer_floor = words.stack_floor.load(Relaxed);
        let outer_span = words.stack_span.load(Relaxed);
        let outer_thread = self.entered_thread.load(Relaxed);
        let outer_frame = self.host_call_frame.load(Relaxed);

        let mut frame = MaybeUninit::uninit();
        self.host_call_frame.store(HostCallFrame::prepare(&mut frame), Relaxed);
        self.services.set(services);
        let floor = self.control.stack_floor.load(Relaxed);
        self.set_stack_range(floor, platform::stack_pointer().saturating_sub(floor));
        self.entered_thread.store(platform::current_thread(), Relaxed);

        // This runs after a panic too, which would otherwise leave the runtime open to whatever next uses this stack.
        scopeguard::defer! {
            self.set_stack_range(outer_floor, outer_span);
            self.entered_thread.store(outer_thread, Relaxed);
            self.host_call_frame.store(outer_frame, Relaxed);
        }
        run()
    }

    /// The range is empty while its floor moves, so that no other thread's stack is ever inside it.
    #[inline]
    fn set_stack_range(&self, floor: usize, span: usize) {
        self.words.stack_span.store(0, Relaxed);
        self.words.stack_floor.store(floor, Relaxed);
        self.words.stack_span.store(span, Relaxed);
    }

    /// The way to the runtime, for the thread that is inside [`Self::enter`] and for no other.
    ///
    /// # Safety
    /// The result is dropped before that `enter` returns.
    #[inline(always)]
    pub(super) unsafe fn game_thread_access(&self) -> Option<GameThreadAccess<'_>> {
        let above_floor = platform::stack_pointer().wrapping_sub(self.words.stack_floor.load(Relaxed));
        let is_on_entered_stack = above_floor < self.words.stack_span.load(Relaxed);
        if !is_on_entered_stack && !self.is_entered_by_this_thread() {
            return None;
        }

        // SAFETY: this thread is inside `enter`, which still borrows the services.
        let services = unsafe { &*self.services.get() };
        Some(GameThreadAccess { shared: self, services })
    }

    #[cold]
    #[inline(never)]
    fn is_entered_by_this_thread(&self) -> bool {
        self.entered_thread.load(Relaxed) == platform::current_thread()
    }
}

/// Proof that this thread is the one inside [`SharedState::enter`]. Like the runtime, it cannot leave the thread.
pub(super) struct GameThreadAccess<'a> {
    shared: &'a SharedState,
    pub services: &'a Services,
}

impl GameThreadAccess<'_> {
    /// Does work for C#. If that fails or panics, this gives `None`, and C# finds the error in the shared words.
    #[inline(always)]
    pub fn attempt<R>(&self, work: impl FnOnce() -> Result<R>) -> Option<R> {
        let error = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(result)) => return Some(result),
            Ok(Err(error)) => error,
            Err(panic) => Error::from_panic(panic),
        };
        self.publish_error(error);
        None
    }

    #[cold]
    fn publish_error(&self, error: Error) {
        // The record points into the error's box, which stays where it is when the error moves.
        self.shared.words.failure.set(Published::error(ErrorRecord::of(&error)));
        self.shared.published_error.set(Some(error));
    }

    /// Has `produce` append some values, and keeps them until the next are published.
    #[inline(always)]
    pub fn publish_results(
        &self,
        produce: impl FnOnce(&mut Values) -> Result<()>,
    ) -> Result<Published<SharedSlice<'static, Value<'static>>>> {
        let mut results = self.services.scratch();
        produce(&mut results)?;

        // SAFETY: only this thread has entered, and no reference to the published values outlives this call.
        let published = unsafe { &mut *self.shared.published_values.get() };
        std::mem::swap(published, &mut results);
        Ok(Published::values(published.as_slice()))
    }

    /// Keeps a text until the next is published.
    pub fn publish_text(&self, text: String) -> Published<SharedText<'static>> {
        let published = Published::text(&text);
        self.shared.published_text.set(text);
        published
    }

    /// Gives the profiler a sample if one is due, with the collector's part of its time.
    pub fn take_sample(&self) {
        if !self.shared.control.is_sample_due() {
            return;
        }
        let pauses = self.shared.take_collector_pauses();
        if !pauses.is_zero() {
            self.services.note_collection(pauses);
        }
        self.shared.is_taking_sample.store(true, Relaxed);
        scopeguard::defer! { self.shared.is_taking_sample.store(false, Relaxed); }
        self.services.take_sample();
    }

    pub fn is_carrying_over(&self) -> bool {
        self.shared.is_carrying_over()
    }

    pub fn is_reading_defaults(&self) -> bool {
        self.shared.words.defaults_mode.get() != DefaultsMode::Off
    }

    /// Tells ScriptCore that the default which it reads next does not rest on a real answer from the engine.
    pub fn note_withheld_call(&self) {
        self.shared.words.defaults_mode.set(DefaultsMode::CallWithheld);
    }
}
