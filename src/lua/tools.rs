//! What the debugger and the profiler see.

use super::Lua;
use crate::runtime::{LanguageToken, LanguageTools, ScriptId, StackFrame};

impl LanguageTools for Lua {
    fn running_frames(&self, _limit: usize) -> Vec<StackFrame> {
        Vec::new()
    }

    fn waiting_frames(&self, _task: LanguageToken, _limit: usize) -> Vec<StackFrame> {
        Vec::new()
    }

    fn memory_by_script(&self) -> Vec<(ScriptId, usize)> {
        Vec::new()
    }
}
