//! Calls to the script's own functions: inlined, or straight to their compiled code.

use super::Translator;
use super::emit::helper;
use super::state::kind;
use super::value::JitValue;
use crate::snake::jit::backend::code_signature;
use crate::snake::jit::exit::ExitReason;
use crate::snake::jit::profile::KnownCallee;
use crate::snake::optimizer::{IrOp, Register};
use crate::snake::vm::values::tag;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::ops::Range;

/// Inlining stops at this depth, and when it has added this many instructions. Compiling takes time for each.
const DEEPEST_INLINING: usize = 5;
const MOST_INLINED_INSTRUCTIONS: usize = 250;
/// A function is inlined into itself for as long as the copies on one path have at most this many instructions.
const MOST_UNROLLED_INSTRUCTIONS: usize = 20;

impl Translator<'_> {
    pub(super) fn call(&mut self) -> Option<()> {
        let ir = self.ir();
        let callee = self.feedback().callee;
        let arguments = ir.arguments.clone().filter(|_| !ir.spreads)?;
        let function = match ir.op {
            IrOp::CallValue => self.narrow(0, tag::FUNCTION)?,
            IrOp::CallMethod if self.likely_tags(0) == tag::MAP => self.get_member(tag::FUNCTION)?,
            IrOp::CallMethod => return None,
            _ => {
                self.call_known(callee?, arguments);
                return Some(());
            }
        };
        if !function.is(tag::FUNCTION) {
            let is_function = self.emit.has_tags(function, tag::FUNCTION);
            self.guard(is_function);
        }

        let head = self.emit.head(function);
        let function = self.emit.bits(function);
        if let Some(callee) = callee.filter(|_| self.is_aggressive()) {
            let is_same = self.ins().icmp_imm_u(IntCC::Equal, function, callee.value as i64);
            self.guard(is_same);
            self.call_known(callee, arguments);
        } else {
            let values = [self.emit.vm(), head, function, self.emit.word(arguments.len())];
            let code = self.emit.call_for_result(helper!(code_of), &values, I64);
            self.call_code(code, arguments);
        }
        Some(())
    }

    fn call_known(&mut self, callee: KnownCallee, arguments: Range<Register>) {
        match callee.body.filter(|&body| self.may_inline(body)) {
            Some(body) => self.inline(body, arguments),
            None => {
                let code = self.emit.load_at(I64, callee.entry);
                self.call_code(code, arguments);
            }
        }
    }

    fn may_inline(&self, body: usize) -> bool {
        let size = self.schedules[body].size;
        let copies = self.frames.iter().filter(|frame| frame.body == body).count();
        self.schedules[body].includes(0)
            && self.frames.len() <= DEEPEST_INLINING
            && self.inlined_instructions + size <= MOST_INLINED_INSTRUCTIONS
            && (copies == 0 || (copies * size <= MOST_UNROLLED_INSTRUCTIONS && self.frames[0].body == body))
    }

    fn inline(&mut self, body: usize, arguments: Range<Register>) {
        let index = self.frame().index;
        let caller_cells = self.state.cells.len();
        let base = self.cell_of(arguments.start);
        self.inlined_instructions += self.schedules[body].size;
        self.drop_dead(index);
        self.state.cells.truncate(base + arguments.len());

        let fallbacks = std::mem::take(&mut self.fallbacks);
        self.push_frame(body, base);
        self.walk();
        self.fallbacks = fallbacks;
        let returns = self.frames.pop().map_or_else(Vec::new, |frame| frame.returns);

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

    /// Calls the code at an address. If that is 0, or the callee has no room, the interpreter makes the call.
    fn call_code(&mut self, code: Ssa, arguments: Range<Register>) {
        self.makes_calls = true;
        self.test_alarm_if_due();
        let first = self.cell_of(arguments.start);
        self.save_objects();
        for cell in first..self.state.cells.len() {
            self.save(cell);
        }
        self.state.cells[first..].fill(None);

        self.state.invalidate(kind::ALL);
        let exit = self.exit_at(self.frame().index, ExitReason::Call);
        self.emit.continue_if(code, exit);
        let frame = self.emit.address_of(first);
        let results = self.emit.call_as(code_signature(), code, &[frame]);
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
