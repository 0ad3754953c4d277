//! Running script code within the limits.

use super::Services;
use crate::runtime::base::{Error, Result, Slot, Status};
use crate::runtime::execution::{ControlBlock, Poll};
use std::sync::Arc;

impl Services {
    /// The `Arc` is for code that may outlive the runtime, such as a script's own thread.
    #[inline(always)]
    pub fn control(&self) -> &Arc<ControlBlock> {
        self.kernel.execution.control()
    }

    /// Call this at a safepoint where the fuel is negative or the alarm is raised.
    pub fn poll(&self) -> Poll {
        let answer = self.kernel.execution.poll();
        self.serve_tools();
        answer
    }

    /// Runs script code as a callback with a time limit of its own, on behalf of an instance or of none.
    pub fn callback<R>(&self, instance: Option<Slot>, run: impl FnOnce() -> Result<R>) -> Result<R> {
        self.kernel.callback(instance.map(|slot| self.instance_at(slot)), run)
    }

    /// Runs script code on behalf of an instance or of none, as part of the current callback and within its time limit.
    pub fn direct_call<R>(&self, instance: Option<Slot>, run: impl FnOnce() -> Result<R>) -> Result<R> {
        self.kernel.execution.direct_call(instance.map(|slot| self.instance_at(slot)).into(), run)
    }

    /// Runs script code that belongs to no instance and cannot be refused, such as a finalizer, as a callback. It may
    /// be any script's, so it gets only a part of the time limit while any script is barred.
    pub fn finalizer_callback(&self, run: impl FnOnce()) {
        self.kernel.execution.callback_at_any_depth(|| {
            if self.kernel.world.runaways.is_any_script_barred() {
                self.kernel.execution.shorten_limit();
            }
            run();
        });
    }

    /// What code that spends no fuel calls in place of [`Self::poll`], if the runtime is deterministic.
    pub fn poll_without_fuel(&self) -> Poll {
        let answer = self.kernel.execution.poll_without_fuel();
        self.serve_tools();
        answer
    }

    /// Gives the current callback its whole time limit again, as after a stop in a debugger.
    pub fn restart_clock(&self) {
        self.kernel.execution.restart_clock();
    }

    /// The same for every callback that is under way.
    pub fn restart_every_clock(&self) {
        self.kernel.execution.restart_every_clock();
    }

    /// Runs a collection at the memory limit, whose time is not the running script's fault. Script code in `work` is
    /// stopped only if it runs as a callback of its own.
    pub fn off_the_clock<R>(&self, work: impl FnOnce() -> R) -> R {
        self.kernel.execution.off_the_clock(work)
    }

    /// Runs work that is done for the engine and runs no script, such as a compile. It is not timed.
    pub fn in_engine<R>(&self, work: impl FnOnce() -> R) -> R {
        self.kernel.execution.in_engine(work)
    }

    /// Has `Language::reclaim` called as soon as no script is running.
    pub fn request_reclaim(&self) {
        self.kernel.languages.request_reclaim(self.language);
    }

    /// The error for `Poll::Timeout`. The language adds the place.
    pub fn timeout_error(&self) -> Error {
        let limit = self.limits().call_ms;
        Error::new(Status::Timeout, format!("the call ran past its time limit of {limit} ms"))
    }

    /// The error for an allocation past the memory limit. The language adds the place.
    pub fn memory_error(&self) -> Error {
        let limit = self.limits().memory_bytes;
        Error::new(Status::Memory, format!("out of memory: scripts may use {limit} bytes"))
    }
}
