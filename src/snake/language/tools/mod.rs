//! What the debugger and the profiler see.

use super::Snake;
use crate::runtime::{Debuggee, LanguageToken, LanguageTools, ScriptId, StackFrame};

impl LanguageTools for Snake {
    fn running_frames(&self, limit: usize) -> Vec<StackFrame> {
        self.vm.with_running_frames(limit, |frames| frames.into_iter().map(|frame| frame.shown).collect())
    }

    fn waiting_frames(&self, task: LanguageToken, limit: usize) -> Vec<StackFrame> {
        self.frames_of_task(task, limit)
    }

    fn set_profiling(&self, is_on: bool) {
        self.vm.set_profiling(is_on);
    }

    fn memory_by_script(&self) -> Vec<(ScriptId, usize)> {
        // SAFETY: no script is running, and no value is kept here.
        unsafe { self.vm.memory_by_script() }
    }

    fn debuggee(&self) -> Option<&dyn Debuggee> {
        Some(self)
    }
}
