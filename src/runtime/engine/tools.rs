//! The profiler and the debugger, as the engine turns them on and off.

use super::Runtime;
use crate::runtime::base::{Error, Result, ScriptId, Status};
use crate::runtime::execution::ControlBlock;
use crate::runtime::kernel::debugging::{self, Debugger, StopHandler};
use crate::runtime::kernel::profiling::{self, ZoneHandler};
use crate::runtime::profile::Profile;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

impl Runtime {
    /// Begins a new profile in place of the last. With 0, the rate is the usual one.
    pub fn start_profile(&self, samples_per_second: u32) -> Result<()> {
        profiling::start(&self.kernel, samples_per_second)
    }

    pub fn stop_profile(&self) {
        profiling::stop(&self.kernel);
    }

    /// Lends `read` the profile that is being taken, or else the last one. It must not call back in.
    pub fn with_profile<R>(&self, read: impl FnOnce(&Profile) -> R) -> Result<R> {
        self.kernel.profiler.with_profile(read)
    }

    /// This must be the engine's outermost call, so that no zone is open.
    pub fn set_zone_handler(&self, handler: Option<Rc<dyn ZoneHandler>>) {
        profiling::set_zone_handler(&self.kernel, handler);
    }

    /// The bytes that each loaded script holds, most first.
    pub fn memory_by_script(&self) -> Result<Vec<(ScriptId, usize)>> {
        self.while_frozen("memory cannot be listed", profiling::memory_by_script)
    }

    pub fn set_debugger(&self, debugger: Option<Rc<dyn Debugger>>) -> Result<()> {
        if self.kernel.debugging.is_busy() {
            return Err(Error::new(
                Status::Busy,
                "the debugger cannot be changed while it has stopped the game",
            ));
        }
        debugging::set_debugger(&self.kernel, debugger);
        Ok(())
    }

    pub fn set_stop_handler(&self, handler: Option<StopHandler>) {
        self.kernel.debugging.stop_handler.replace(handler);
    }

    /// Waits until a client has attached to the debugger and has set its breakpoints.
    pub fn wait_for_debugger(&self, timeout: Option<Duration>) -> Result<()> {
        self.permit_between_frames("a debugger cannot be waited for")?;
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        let mut has_client = None;
        self.gate.shut_during(|| {
            debugging::with_debugger(&self.kernel, |debugger, game| {
                has_client = Some(debugger.wait_for_client(game, deadline))
            });
        });
        match has_client {
            Some(true) => Ok(()),
            Some(false) => Err(Error::new(Status::Timeout, "no debugger has attached")),
            None => Err(Error::unavailable("no debugger can attach, since no port is open")),
        }
    }

    /// For another thread that needs the running script to poll.
    pub fn control(&self) -> Arc<ControlBlock> {
        self.kernel.execution.control().clone()
    }
}
