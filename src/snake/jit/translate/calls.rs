//! Calls to the script's own functions: inlined, or straight to their compiled code.

use super::Translator;
use super::state::{kind, offset_of_cell};
use super::value::JitValue;
use crate::snake::jit::backend::code_signature;
use crate::snake::jit::code_map::Role;
use crate::snake::jit::exit::ExitReason;
use crate::snake::jit::profile::KnownCallee;
use crate::snake::vm::values::{MAX_INLINE, tag};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::ops::Range;

/// Inlining stops at this depth, and when it has added this many instructions. Compiling takes time for each.
const DEEPEST_INLINING: usize = 6;
const MOST_INLINED_INSTRUCTIONS: usize = 150;
/// A function of at most this many instructions is no more code than a call of it, so it has twice that room.
const TINY_FUNCTION: usize = 8;
/// A function is inlined into itself for as long as the copies on one path have at most this many instructions.
const MOST_UNROLLED_INSTRUCTIONS: usize = 20;

impl Translator<'_> {
    /// The cells of the current call's arguments.
    pub(super) fn argument_cells(&self) -> Range<usize> {
        let arguments = self.ir().arguments.clone().expect("the instruction is a call");
        self.cell_of(arguments.start)..self.cell_of(arguments.end)
    }

    /// Whether `call_known` can make the current call.
    pub(super) fn can_call(&self, callee: &KnownCallee) -> bool {
        let count = self.argument_cells().len();
        // A call that cannot be entered is made again by the interpreter, so its arguments must stay as they are.
        let can_gather = || count <= MAX_INLINE && self.body_to_inline(callee).is_some();
        callee.takes(count) && (!callee.has_rest || can_gather())
    }

    /// `hidden` is the last parameter of a method or a closure.
    pub(super) fn call_known(&mut self, callee: &KnownCallee, hidden: Option<JitValue>) {
        let arguments = self.argument_cells();
        let single_parameters = callee.parameters - usize::from(callee.has_rest);
        let kept = arguments.start..arguments.end.min(arguments.start + single_parameters);
        let mut added = vec![JitValue::NULL; single_parameters - kept.len()];
        if callee.has_rest {
            let rest: Vec<_> = (kept.end..arguments.end).map(|cell| self.read(cell)).collect();
            added.push(self.new_array(&rest).expect("`can_call` has counted them"));
        }
        added.extend(hidden);

        match self.body_to_inline(callee) {
            Some(body) => self.inline(body, kept, &added),
            None => {
                self.save_arguments(&added);
                let code = self.emit.load_at(I64, callee.entry);
                self.call_code(code);
            }
        }
    }

    fn body_to_inline(&self, callee: &KnownCallee) -> Option<usize> {
        let body = callee.body?;
        let schedule = &self.schedules[body];
        let size = schedule.size;
        let room = MOST_INLINED_INSTRUCTIONS * if size <= TINY_FUNCTION { 2 } else { 1 };
        let copies = self.frames.iter().filter(|frame| frame.body == body).count();
        let may_inline = schedule.includes(0)
            && self.frames.len() <= DEEPEST_INLINING
            && self.inlined_instructions + size <= room
            && (copies == 0 || (copies * size <= MOST_UNROLLED_INSTRUCTIONS && self.frames[0].body == body))
            && schedule
                .loops()
                .all(|info| info.is_natural && (callee.has_rest || self.passes_known_function()));
        may_inline.then_some(body)
    }

    /// If so, a copy of the callee's loop can call that function directly, whatever its other callers pass.
    fn passes_known_function(&self) -> bool {
        let arguments = self.state.cells[self.argument_cells()].iter().flatten();
        arguments.filter_map(|argument| self.known_cell(argument.value)).next().is_some()
    }

    /// The callee's parameters are the cells in `kept`, and then `added`.
    fn inline(&mut self, body: usize, kept: Range<usize>, added: &[JitValue]) {
        let index = self.frame().index;
        let caller_cells = self.state.cells.len();
        let base = kept.start;
        self.inlined_instructions += self.schedules[body].size;
        self.drop_dead(index);
        self.state.cells.truncate(kept.end);

        let fallbacks = std::mem::take(&mut self.fallbacks);
        self.push_frame(body, base);
        for (cell, &value) in (kept.end..).zip(added) {
            self.write(cell, value);
        }
        self.walk();
        self.fallbacks = fallbacks;
        let returns = self.frames.pop().map_or_else(Vec::new, |frame| frame.returns);
        self.mark_place();

        let mut edges = Vec::with_capacity(returns.len());
        for (edge, result) in returns {
            self.resume(edge);
            self.state.cells.truncate(base);
            self.state.cells.resize(caller_cells, None);
            self.set_result(result);
            edges.push(self.take_edge());
        }
        self.merge_before(index + 1, edges);
    }

    /// Puts the arguments in the callee's frame, and then `added`.
    pub(super) fn save_arguments(&mut self, added: &[JitValue]) {
        self.test_alarm_if_due();
        let arguments = self.argument_cells();
        self.save_objects();
        for cell in arguments.start..self.state.cells.len() {
            self.save(cell);
        }
        self.state.cells[arguments.start..].fill(None);

        // There may be a hidden parameter after these too.
        self.extent = self.extent.max(arguments.end + added.len() + 1);
        for (cell, &value) in (arguments.end..).zip(added) {
            self.emit.store_value(value, self.emit.base, offset_of_cell(cell));
        }
    }

    /// Calls the code at an address. If that is 0, or the callee has no room, the interpreter makes the call.
    pub(super) fn call_code(&mut self, code: Ssa) {
        self.makes_calls = true;
        let first = self.argument_cells().start;
        self.state.invalidate(kind::ALL);
        let exit = self.exit_at(self.frame().index, ExitReason::Call);
        self.emit.continue_if(code, exit);
        let frame = self.emit.address_of(first);
        let results = self.emit.call_as(Role::CompiledCall, code_signature(), code, &[frame]);
        let head = results[0];
        let bits = results[1];
        self.emit.continue_if(head, exit);
        self.set_result_speculating(JitValue::Boxed { tags: tag::ANY, head, bits });
    }

    pub(super) fn return_value(&mut self) {
        let result = self.operand(0);
        if self.frames.len() > 1 {
            let edge = self.take_edge();
            self.frame_mut().returns.push((edge, result));
        } else if self.body().range.start == 0 {
            self.test_alarm_if_due();
            let values = [self.emit.head(result), self.emit.bits(result)];
            self.ins().return_(&values);
            self.is_reachable = false;
        } else {
            // The code is a loop's, so no compiled caller is waiting for the result.
            self.leave(self.frame().index, ExitReason::Interpret);
        }
    }
}
