//! Calls to the script's own functions: inlined, or straight to their compiled code.

use super::Translator;
use super::emit::helper;
use super::item::{ANY, Item};
use super::state::kind;
use crate::snake::jit::backend::code_signature;
use crate::snake::jit::exit::Reason;
use crate::snake::jit::profile::Callee;
use crate::snake::optimizer::{Operation, Register};
use crate::snake::vm::value::tag;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::ops::Range;

/// Inlining stops at this depth, and when it has added this many steps. Compiling takes time for each.
const DEEPEST_INLINING: usize = 5;
const MOST_INLINED_STEPS: usize = 250;
/// A function is inlined into itself for as long as the copies on one path have at most this many steps.
const MOST_UNROLLED_STEPS: usize = 20;

impl Translator<'_> {
    pub(super) fn call(&mut self) -> Option<()> {
        let (step, callee) = (self.step(), self.note().callee);
        let passed = step.arguments.clone()?;
        let function = match step.operation {
            Operation::CallValue => self.narrow(0, tag::FUNCTION)?,
            Operation::CallMethod if self.expected(0) == tag::MAP => self.get_member(tag::FUNCTION)?,
            Operation::CallMethod => return None,
            _ => return callee.map(|callee| self.call_known(callee, passed)),
        };
        if !function.is(tag::FUNCTION) {
            let is_function = self.has_tags(function, tag::FUNCTION);
            self.guard(is_function);
        }
        let function = self.bits(function);
        if let Some(callee) = callee.filter(|_| self.is_bold()) {
            let is_same = self.ins().icmp_imm_u(IntCC::Equal, function, callee.value as i64);
            self.guard(is_same);
            self.call_known(callee, passed);
        } else {
            let values = [self.vm(), function, self.word(passed.len())];
            let code = self.ask(helper!(code_of), &values, I64);
            self.call_code(code, passed);
        }
        Some(())
    }

    fn call_known(&mut self, callee: Callee, passed: Range<Register>) {
        match callee.body.filter(|&body| self.may_inline(body)) {
            Some(body) => self.inline(body, passed),
            None => {
                let code = self.load_at(I64, callee.entry);
                self.call_code(code, passed);
            }
        }
    }

    fn may_inline(&self, body: usize) -> bool {
        let size = self.graphs[body].size;
        let copies = self.frames.iter().filter(|frame| frame.body == body).count();
        self.graphs[body].includes(0)
            && self.frames.len() <= DEEPEST_INLINING
            && self.inlined_steps + size <= MOST_INLINED_STEPS
            && (copies == 0 || (copies * size <= MOST_UNROLLED_STEPS && self.frames[0].body == body))
    }

    fn inline(&mut self, body: usize, passed: Range<Register>) {
        let (index, length, base) = (self.frame().index, self.state.slots.len(), self.slot_of(passed.start));
        self.inlined_steps += self.graphs[body].size;
        self.drop_dead(index);
        self.state.slots.truncate(base + passed.len());
        let fallbacks = std::mem::take(&mut self.fallbacks);
        self.push_frame(body, base);
        self.walk();
        self.fallbacks = fallbacks;
        let returns = self.frames.pop().map_or_else(Vec::new, |frame| frame.returns);
        let arrive = |(edge, result)| {
            self.resume(edge);
            self.state.slots.truncate(base);
            self.state.slots.resize(length, None);
            self.give(result);
            self.take_edge()
        };
        let edges = returns.into_iter().map(arrive).collect();
        self.merge_before(index + 1, edges);
    }

    /// Calls the code at an address. If that is 0, or the callee has no room, the interpreter makes the call.
    fn call_code(&mut self, code: Ssa, passed: Range<Register>) {
        self.makes_calls = true;
        let first = self.slot_of(passed.start);
        self.save_objects();
        (first..self.state.slots.len()).for_each(|slot| self.save(slot));
        self.state.slots[first..].fill(None);

        self.state.disturb(kind::ALL);
        let exit = self.exit_at(self.frame().index, Reason::Call);
        self.continue_if(code, exit);
        let frame = self.address_of(first);
        let results = self.call_as(code_signature(), code, &[frame]);
        let (head, bits) = (results[0], results[1]);
        self.continue_if(head, exit);
        self.give_expecting(Item::Boxed { tags: ANY, head, bits });
    }

    pub(super) fn give_back(&mut self) {
        let result = self.source(0);
        if self.frames.len() > 1 {
            let edge = self.take_edge();
            self.frame_mut().returns.push((edge, result));
        } else if self.body().steps.start == 0 {
            let values = [self.head(result), self.bits(result)];
            self.ins().return_(&values);
            self.is_reachable = false;
        } else {
            self.leave(self.frame().index, Reason::Interpret);
        }
    }
}
