//! The game thread's end of the state that a runtime shares with its C# code.

use super::interrupter;
use super::shared_state::SharedState;
use crate::csharp::protocol::CoreRequestKind;
use crate::platform::FaultSignals;
use crate::runtime::Services;
use std::cell::Cell;
use std::sync::Arc;

/// Of the calls of methods that the engine makes between two frames, the first few look at the handlers of fault
/// signals. Looking costs many times what a call does, so after those only one in some hundreds does.
const CAREFUL_CALLS: u32 = 8;
const CALLS_PER_LOOK: u32 = 256;

/// Each [`SharedState`] has exactly one of these, and only this can enter it. It holds a `Services`, and so cannot
/// be shared between threads. That is what makes entering safe.
pub struct Connection {
    services: Services,
    shared: Arc<SharedState>,
    // The engine may have replaced the handlers of fault signals, and putting them back costs a system call. So that
    // is done once for a frame's `OnUpdate`s and messages, and once for its tasks.
    has_signals_for_updates: Cell<bool>,
    has_signals_for_tasks: Cell<bool>,
    calls_since_frame: Cell<u32>,
}

impl Connection {
    pub fn new(services: Services) -> Self {
        let shared = SharedState::new(&services);
        interrupter::arm(&shared);
        Self {
            services,
            shared,
            has_signals_for_updates: Cell::new(false),
            has_signals_for_tasks: Cell::new(false),
            calls_since_frame: Cell::new(0),
        }
    }

    pub fn shared(&self) -> &Arc<SharedState> {
        &self.shared
    }

    /// See `Services::nesting`.
    #[inline]
    pub fn nesting(&self) -> u32 {
        self.services.nesting()
    }

    /// Runs `send`, which sends a request of this kind, as the game's thread. Only meanwhile can C# use the runtime.
    #[inline]
    pub fn enter<R>(&self, kind: CoreRequestKind, send: impl FnOnce() -> R) -> R {
        self.reinstall_fault_signals(kind);
        // SAFETY: nothing else enters this shared state, and `self` is not `Sync`. It cannot move while an outer call
        // borrows it.
        unsafe { self.shared.enter(&self.services, send) }
    }

    #[inline]
    fn reinstall_fault_signals(&self, kind: CoreRequestKind) {
        let may_skip = match kind {
            CoreRequestKind::UpdateInstances => self.has_signals_for_updates.replace(true),
            CoreRequestKind::ResumeCoroutine => self.has_signals_for_tasks.replace(true),
            // These run no script.
            CoreRequestKind::DeactivateInstance
            | CoreRequestKind::DestroyInstance
            | CoreRequestKind::FindMethod
            | CoreRequestKind::DropCoroutine
            | CoreRequestKind::TakeStateCopy
            | CoreRequestKind::RestoreStateCopy
            | CoreRequestKind::ForgetFunction => true,
            CoreRequestKind::CallInstanceMethod | CoreRequestKind::RunRoster | CoreRequestKind::RunCalls => {
                self.has_signals() || self.is_one_of_many_calls()
            }
            _ => self.has_signals(),
        };
        if !may_skip {
            FaultSignals::reinstall();
        }
    }

    #[inline]
    fn has_signals(&self) -> bool {
        self.shared.is_entered() || self.has_signals_for_updates.get()
    }

    #[inline]
    fn is_one_of_many_calls(&self) -> bool {
        let earlier = self.calls_since_frame.get();
        self.calls_since_frame.set(earlier.wrapping_add(1));
        earlier >= CAREFUL_CALLS && !earlier.is_multiple_of(CALLS_PER_LOOK)
    }

    /// Called once a frame, so that the next scripts to run get the handlers of fault signals back.
    pub fn forget_fault_signals(&self) {
        self.has_signals_for_updates.set(false);
        self.has_signals_for_tasks.set(false);
        self.calls_since_frame.set(0);
    }
}
