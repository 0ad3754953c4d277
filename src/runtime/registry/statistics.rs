//! Calls and time for each script, gathered only while the engine asks for them.

use crate::runtime::base::ScriptId;
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// Callbacks, messages, calls and slices of tasks.
    pub calls: u64,
    /// The time that those took, with whatever they called.
    pub time: Duration,
}

#[derive(Default)]
pub struct StatisticsTable {
    is_on: Cell<bool>,
    by_script: RefCell<HashMap<ScriptId, Statistics>>,
}

/// Charges a script for the time until it is dropped.
pub struct Timer<'table> {
    table: &'table StatisticsTable,
    script: ScriptId,
    start: Instant,
}

impl StatisticsTable {
    /// Turns the counting on or off, and starts the counts from zero.
    pub fn restart(&self, is_on: bool) {
        self.is_on.set(is_on);
        self.by_script.borrow_mut().clear();
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.get()
    }

    pub fn of(&self, script: ScriptId) -> Statistics {
        self.by_script.borrow().get(&script).copied().unwrap_or_default()
    }

    /// Counts calls that are about to be made, and starts to time them.
    #[inline]
    pub fn time(&self, script: ScriptId, calls: usize) -> Option<Timer<'_>> {
        if !self.is_on.get() {
            return None;
        }
        self.add(script, calls as u64, Duration::ZERO);
        Some(Timer { table: self, script, start: Instant::now() })
    }

    #[inline(never)]
    fn add(&self, script: ScriptId, calls: u64, time: Duration) {
        let mut by_script = self.by_script.borrow_mut();
        let statistics = by_script.entry(script).or_default();
        statistics.calls += calls;
        statistics.time += time;
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.table.add(self.script, 0, self.start.elapsed());
    }
}
