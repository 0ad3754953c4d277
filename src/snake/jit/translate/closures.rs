//! Function values and closures.

use super::Translator;
use super::state::{Fact, offset_of_cell};
use super::value::JitValue;
use crate::snake::vm::values::{ObjectKind, tag};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    /// The function that is the first operand, as it belongs to the running instance.
    pub(super) fn bound_function(&mut self) -> JitValue {
        let function = self.operand(0);
        let home = self.home_of_new_value();
        let high_half = self.ins().ishl_imm_u(home, i64::from(u32::BITS));
        let head = self.ins().bor_imm_u(high_half, i64::from(tag::FUNCTION));
        JitValue::Boxed { tags: tag::FUNCTION, head, bits: self.emit.bits(function) }
    }

    pub(super) fn new_closure(&mut self) -> Option<JitValue> {
        let mut contents = self.operands();
        contents[0] = self.bound_function();
        let (closure, _) = self.new_container(ObjectKind::Closure, 0, &contents)?;
        // The function is needed first, so it is remembered longest.
        for (position, &value) in contents.iter().enumerate().rev() {
            self.state.remember(Fact::Captured(closure, position as u32), value);
        }
        Some(JitValue::Word(tag::CLOSURE, closure))
    }

    pub(super) fn get_capture(&mut self, index: u32) -> JitValue {
        // The call has passed it, so its type needs no check.
        let closure = self.operand(0);
        let closure = self.emit.bits(closure);
        self.known_or(Fact::Captured(closure, 1 + index), |this| {
            let values = this.values(closure);
            this.load_speculating(values, offset_of_cell(1 + index as usize), this.feedback().results)
        })
    }

    pub(super) fn function_of_closure(&mut self, closure: Ssa) -> JitValue {
        self.known_or(Fact::Captured(closure, 0), |this| {
            let values = this.values(closure);
            this.emit.load_value_of(values, 0, tag::FUNCTION)
        })
    }

    /// The object of a method that has been taken as a value.
    pub(super) fn object_of_method(&mut self, method: Ssa) -> JitValue {
        let values = self.values(method);
        self.emit.load_value_of(values, offset_of_cell(1), tag::CLASS_OBJECT)
    }

    /// The address of the cell of a function or a closure, if the code is sure to have made it from that.
    pub(super) fn known_cell(&self, value: JitValue) -> Option<usize> {
        match value {
            JitValue::Constant { bits, .. } if value.is(tag::FUNCTION) => Some(bits as usize),
            JitValue::Boxed { tags: tag::FUNCTION, bits, .. } => self.emit.constant_word(bits),
            JitValue::Word(tag::CLOSURE, closure) => {
                self.known_cell(self.state.known(Fact::Captured(closure, 0))?)
            }
            _ => None,
        }
    }
}
