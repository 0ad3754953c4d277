//! Snake as a language that the debugger can stop in. The VM reports its lines and faults, in `vm::interpreter::stepping`.
//!
//! | | |
//! |---|---|
//! | `sources` | what code was made from, and its breakpoints |
//! | `frames` | finding a frame, and reading and setting its locals |
//! | `scopes`, `parts` | the variables in a scope, and the parts of a value |
//! | `handles` | the numbers by which the client asks for those, and setting one by its name |
//! | `preview` | a value as one line |
//! | `evaluation` | running code that sees a frame |

mod evaluation;
mod frames;
mod handles;
mod parts;
mod preview;
mod scopes;
mod sources;

use super::Snake;
use crate::runtime::{Debuggee, Evaluated, FrameRef, Result, Scope, Tracing, Variable, VariableHandle};
use std::cell::RefCell;
use std::ops::Range;

/// How far the debugger may go past the memory limit.
const SPARE_BYTES: usize = 16 << 20;

/// What is kept between the debugger's requests.
#[derive(Default)]
pub struct DebuggerState {
    /// By their handles.
    nodes: RefCell<Vec<handles::Node>>,
    pub code: evaluation::CodeCache,
}

impl Snake {
    /// Runs the debugger's own work. It has room even if the game has stopped for lack of that, and never costs a script
    /// its memory.
    fn as_guest<R>(&self, work: impl FnOnce() -> R) -> R {
        let heap = &self.vm.memory.heap;
        let exempt = heap.exempt(0);
        heap.exempt(exempt.saturating_add(SPARE_BYTES));
        scopeguard::defer! { heap.exempt(exempt); }
        self.vm.without_evictions(work)
    }
}

impl Debuggee for Snake {
    fn set_tracing(&self, tracing: Tracing) {
        if tracing == Tracing::Off {
            self.release_handles();
            self.debugger.code.retire_all();
            self.forget_breakpoints_of(|_| true);
        }
        self.vm.set_tracing(tracing);
    }

    fn renew_breakpoints(&self, file: &str) {
        self.place_breakpoints_in(file);
    }

    fn other_files(&self) -> Vec<String> {
        self.files_with_code().iter().map(ToString::to_string).collect()
    }

    fn scopes(&self, frame: FrameRef) -> Vec<Scope> {
        self.as_guest(|| self.open_scopes(frame))
    }

    fn items(&self, handle: VariableHandle, range: Range<usize>) -> Result<Vec<Variable>> {
        self.as_guest(|| self.show_items(handle, range))
    }

    fn named_parts(&self, handle: VariableHandle, limit: usize) -> Result<Vec<Variable>> {
        self.as_guest(|| self.show_named_parts(handle, limit))
    }

    fn set_variable(&self, handle: VariableHandle, name: &str, expression: &str) -> Result<Variable> {
        self.as_guest(|| self.assign_part(handle, name, expression))
    }

    fn evaluate(&self, frame: Option<FrameRef>, code: &str) -> Result<Evaluated> {
        self.as_guest(|| {
            let Some((value, owner)) = self.evaluate_at(frame, code)? else {
                return Ok(Evaluated::default());
            };
            Ok(Evaluated {
                variable: self.show_result(frame, owner, value),
                is_true: value.is_true(),
                text: value.as_text().map(str::to_owned),
            })
        })
    }

    fn release_handles(&self) {
        self.debugger.nodes.borrow_mut().clear();
        self.vm.tracer.release_all();
    }
}
