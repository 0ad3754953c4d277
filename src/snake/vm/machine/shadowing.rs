//! Giving a frame its shadow, and reading and editing that for a debugger.

use super::Vm;
use crate::snake::optimizer::{Availability, IrOp, Register};
use crate::snake::vm::code::{Arrival, SourceMap};
use crate::snake::vm::state::{ShadowFrame, Shadowed, Stack, StackFrame};
use crate::snake::vm::values::{Heap, VmValue};
use std::cell::RefMut;

/// A frame whose function has a source.
#[derive(Clone, Copy)]
pub struct MappedFrame<'a> {
    pub heap: &'a Heap,
    pub stack: &'a Stack,
    pub frame: StackFrame<'a>,
    pub map: &'a SourceMap,
}

impl Vm {
    #[inline]
    pub fn mapped_frame<'a>(&'a self, stack: &'a Stack, frame: StackFrame<'a>) -> Option<MappedFrame<'a>> {
        Some(MappedFrame { heap: &self.memory.heap, stack, frame, map: self.source_map(frame.function())? })
    }

    /// Gives a shadow to the innermost frame, unless it has one.
    #[cold]
    pub fn begin_shadow(&self, stack: &Stack, arrival: Arrival) {
        if let Some(innermost) = self.mapped_frame(stack, stack.innermost_frame()) {
            innermost.shadow(arrival);
        }
    }
}

impl<'a> MappedFrame<'a> {
    /// `arrival` is for when it has none yet, and is the innermost.
    pub fn shadow(self, arrival: Arrival) -> RefMut<'a, ShadowFrame> {
        self.existing_shadow().unwrap_or_else(|| self.stack.shadows.insert(self.new_shadow(arrival)))
    }

    fn existing_shadow(self) -> Option<RefMut<'a, ShadowFrame>> {
        let mut shadow = self.stack.shadows.find(self.frame.base())?;
        if std::mem::take(&mut shadow.has_old_constants) {
            self.fill(&mut shadow);
        }
        Some(shadow)
    }

    /// The same, but one that is made for this is not kept. The frame may be in code that would not keep it up to date.
    pub fn look_at_shadow<R>(self, arrival: Arrival, look: impl FnOnce(&ShadowFrame) -> R) -> R {
        match self.existing_shadow() {
            Some(shadow) => look(&shadow),
            None => look(&self.new_shadow(arrival)),
        }
    }

    /// The line that a debugger shows for it.
    pub fn line(self, arrival: Arrival) -> u32 {
        let progress = match self.stack.shadows.find(self.frame.base()) {
            Some(shadow) => shadow.progress,
            None => {
                let (code, index) = (&self.frame.function().ir, self.frame.instruction.index());
                self.map.progress_at(code, index, if self.is_calling() { Arrival::UnderWay } else { arrival })
            }
        };
        self.map.line_at(progress.at)
    }

    fn is_calling(self) -> bool {
        self.frame.base() != self.stack.base()
    }

    fn new_shadow(self, arrival: Arrival) -> ShadowFrame {
        let (function, base, map) = (self.frame.function(), self.frame.base(), self.map);
        let (code, index, is_calling) = (&*function.ir, self.frame.instruction.index(), self.is_calling());
        let arrival = if is_calling { Arrival::UnderWay } else { arrival };
        let progress = map.progress_at(code, index, arrival);
        let is_within_line = arrival == Arrival::UnderWay || progress.at != progress.next;
        let line = if is_within_line { map.line_begun_by(progress.at) } else { 0 };

        let registers = map.derivation.lowered.registers;
        let mut shadow = ShadowFrame::new(base..base + function.registers(), registers, progress, line);
        if arrival == Arrival::Start {
            for parameter in 0..code.parameters {
                shadow.set(self.heap, parameter, Shadowed::of(self.real(parameter)));
            }
        } else {
            self.fill(&mut shadow);
        }
        shadow
    }

    /// Gives the shadow the values that can be found in the real frame, and those that are constants.
    #[cold]
    fn fill(self, shadow: &mut ShadowFrame) {
        let (code, base, map) = (&*self.frame.function().ir, self.frame.base(), self.map);
        let (index, is_calling) = (self.frame.instruction.index(), self.is_calling());
        let availability = map.availability.get_or_init(|| Availability::of(&map.derivation, code));
        let live =
            self.stack.may_have_been_compiled(base).then(|| availability.live_at(code, index, is_calling));
        let is_untouched_argument = |register: Register| {
            base == 0
                && register < code.parameters
                && !code.instructions.iter().any(|instruction| instruction.may_write(register))
        };
        let is_up_to_date = |register: &Register| {
            live.as_ref().is_none_or(|live| live.contains(*register)) || is_untouched_argument(*register)
        };
        let all = availability.at(&map.derivation, code, shadow.progress.next as usize, is_calling);
        for (register, whereabouts) in (0..).zip(all) {
            let in_registers =
                whereabouts.registers.into_iter().filter(is_up_to_date).map(|at| self.real(at));
            let constant = whereabouts.constant.and_then(|constant| map.constants.get(&constant).copied());
            if let Some(value) = in_registers.chain(constant).find(|value| !value.is_none()) {
                shadow.set(self.heap, register, Shadowed::of(value));
            }
        }
    }

    /// A register of the final code.
    pub fn real(self, register: Register) -> VmValue {
        self.stack.register_of(self.frame, register)
    }

    /// Sets a register of the shadow. An edited frame's own register follows suit, since the code reads that again once
    /// it has jumped.
    pub fn assign(self, shadow: &mut ShadowFrame, register: Register, value: Shadowed) {
        if shadow.is_edited
            && let Some(value) = value.value()
            && let Some(own) = self.map.derivation.final_registers[register as usize]
        {
            self.stack.cells()[self.frame.base() + own as usize].set(value);
        }
        shadow.set(self.heap, register, value);
    }

    /// For a frame that is running: whether its code will be stepped when it next goes on.
    pub fn can_be_edited(self) -> bool {
        let is_stack_stepped = self.stack.patience.get() > 0 && !self.stack.shadows.is_empty();
        is_stack_stepped || self.stack.shadows.find(self.frame.base()).is_some()
    }

    /// Gives a variable another value. The frame must be stepped from now on, and a paused task must not be holding its
    /// blocks.
    pub fn edit(self, arrival: Arrival, register: Register, value: VmValue) {
        let mut shadow = self.shadow(arrival);
        // A host function that is under way may have been lent the old one.
        if !self.is_calling() && self.stack.instruction_under_way().is_some() {
            let own = self.map.derivation.final_registers[register as usize].map(|own| self.real(own));
            for old in shadow.get(register).value().into_iter().chain(own) {
                shadow.keep(self.heap, old);
            }
        }
        shadow.is_edited = true;
        self.assign(&mut shadow, register, Shadowed::Value(value));
        self.edit_capture(&shadow, register, value);
    }

    /// If the variable is a copy from the frame's closure, changes that too, for its later calls.
    fn edit_capture(self, shadow: &ShadowFrame, register: Register, value: VmValue) {
        let (derivation, code) = (&self.map.derivation, &self.frame.function().ir);
        let mut reads = derivation.lowered.instructions.iter().zip(&derivation.final_indices);
        let read =
            reads.find(|(read, _)| matches!(read.op, IrOp::GetCapture(_)) && read.result == Some(register));
        if let Some((_, &Some(kept))) = read
            && let IrOp::GetCapture(index) = code.instructions[kept as usize].op
            && let Some(closure) = shadow.get(code.parameters - 1).value().and_then(VmValue::as_closure)
        {
            closure.set_capture(self.heap, index as usize, value);
        }
    }
}
