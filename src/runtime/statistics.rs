//! Calls and time for each script, gathered only while the engine asks for them.

use super::{Runtime, ScriptId};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Callbacks, messages, calls and slices of tasks.
    pub calls: u64,
    /// Including whatever those called.
    pub time: Duration,
    pub instances: usize,
}

/// Charges the time until it is dropped.
pub(super) struct Timer<'rt> {
    rt: &'rt Runtime,
    script: ScriptId,
    start: Instant,
}

impl Runtime {
    #[inline]
    pub(super) fn time_script(&self, script: ScriptId, calls: usize) -> Option<Timer<'_>> {
        self.options().statistics.then(|| {
            self.scripts.borrow_mut()[script].statistics.calls += calls as u64;
            Timer { rt: self, script, start: Instant::now() }
        })
    }

    pub fn statistics(&self, script: ScriptId) -> Statistics {
        let script = &self.scripts.borrow()[script];
        Statistics { instances: script.instances, ..script.statistics }
    }

    pub fn reset_statistics(&self) {
        self.scripts.borrow_mut().all.iter_mut().for_each(|script| script.statistics = Statistics::default());
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.rt.scripts.borrow_mut()[self.script].statistics.time += self.start.elapsed();
    }
}
