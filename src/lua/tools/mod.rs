//! What the debugger and the profiler see. `native/runs.c`, `native/frames.c` and `native/bundled/tracing.c` have the
//! other half.
//!
//! | | |
//! |---|---|
//! | `frames` | the calls of all threads as one stack, and the profiler's samples of it |
//! | `names` | what those calls' functions are called |
//! | `tracing` | breakpoints, and the lines and errors that the debugger is told of |
//! | `workbench` | the thread on which the tools work with values, and the values that they keep |
//! | `access` | what they do to that thread's stack |
//! | `parts` | the variables of a scope and the parts of a value: listing, reading and setting them |
//! | `variables` | the same as the debugger asks for it, by handle |
//! | `text` | a value as one short line |
//! | `evaluation` | code that runs as if it were in a frame |
//! | `memory` | the bytes that each script keeps alive |

mod access;
mod evaluation;
mod frames;
mod memory;
mod names;
mod parts;
mod text;
mod tracing;
mod variables;
mod workbench;

pub use frames::FrameView;
pub use names::note_library_names;

use crate::lua::state::Lua;
use crate::runtime::{
    Debuggee, Evaluated, FrameRef, LanguageToken, LanguageTools, Result, Scope, ScriptId, StackFrame,
    Tracing, Variable, VariableHandle,
};
use std::cell::{Cell, RefCell};
use std::ops::Range;

/// Snapshots leave all of this alone, since none of it is the game's.
#[derive(Default)]
pub struct LuaTools {
    versions: RefCell<names::FileVersions>,
    view: Cell<FrameView>,
    /// While a sample is being taken after a property's getter or setter: the name of that.
    accessor: RefCell<Option<String>>,
    breakpoints: RefCell<tracing::Breakpoints>,
    /// Whether the debugger has yet to hear of the fault that is unwinding.
    is_fault_new: Cell<bool>,
    /// Whether the code that is running is a tool's own, whose lines and errors are not reported.
    is_at_work: Cell<bool>,
    /// Meanwhile, the memory limit is at least this.
    least_memory_limit: Cell<usize>,
    /// By `VariableHandle`.
    handles: RefCell<Vec<variables::Handle>>,
    /// How many values the workbench keeps.
    kept_count: Cell<i64>,
}

impl LuaTools {
    pub fn is_at_work(&self) -> bool {
        self.is_at_work.get()
    }

    pub fn least_memory_limit(&self) -> usize {
        self.least_memory_limit.get()
    }
}

impl LanguageTools for Lua {
    fn running_frames(&self, limit: usize) -> Vec<StackFrame> {
        self.describe_running_frames(limit)
    }

    fn waiting_frames(&self, task: LanguageToken, limit: usize) -> Vec<StackFrame> {
        self.describe_waiting_frames(task, limit)
    }

    fn set_profiling(&self, is_on: bool) {
        self.native.is_profiling.set(is_on);
    }

    fn memory_by_script(&self) -> Vec<(ScriptId, usize)> {
        self.weigh_scripts().unwrap_or_else(|error| {
            self.defer_error(error.about("cannot list Lua's memory by script"));
            Vec::new()
        })
    }

    fn debuggee(&self) -> Option<&dyn Debuggee> {
        Some(self)
    }
}

impl Debuggee for Lua {
    fn set_tracing(&self, tracing: Tracing) {
        self.change_tracing(tracing);
    }

    fn renew_breakpoints(&self, file: &str) {
        self.place_breakpoints(file);
    }

    fn scopes(&self, frame: FrameRef) -> Vec<Scope> {
        self.inspect(|stack| self.scopes_of(stack, frame)).unwrap_or_default()
    }

    fn items(&self, handle: VariableHandle, range: Range<usize>) -> Result<Vec<Variable>> {
        self.inspect(|stack| self.items_of(stack, handle, range))
    }

    fn named_parts(&self, handle: VariableHandle, limit: usize) -> Result<Vec<Variable>> {
        self.inspect(|stack| self.named_parts_of(stack, handle, limit))
    }

    fn set_variable(&self, handle: VariableHandle, name: &str, expression: &str) -> Result<Variable> {
        self.on_own_thread(|stack| self.set_part(stack, handle, name, expression))
    }

    fn evaluate(&self, frame: Option<FrameRef>, code: &str) -> Result<Evaluated> {
        self.on_own_thread(|stack| self.evaluate_at(stack, frame, code))
    }

    fn release_handles(&self) {
        self.tools.handles.take();
        self.release_kept_values();
    }
}
