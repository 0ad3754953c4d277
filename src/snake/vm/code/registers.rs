//! The registers of one call.

use super::VmInstruction;
use crate::snake::optimizer::{IrInstruction, IrOperand, Register};
use crate::snake::vm::values::{ValueList, VmValue, load_value};
use std::cell::Cell;

/// The bytes that a register takes. Instructions hold registers as byte offsets.
pub const REGISTER_BYTES: u32 = size_of::<VmValue>() as u32;

/// The value in the register after a frame's parameters: the call that made the frame, and how many bytes below it the
/// caller's frame starts. The outermost frame has `VmValue::NONE` there.
#[inline(always)]
pub fn return_address(call: *const VmInstruction, distance: u32) -> VmValue {
    VmValue::untagged(distance, call as u64)
}

/// One frame of a stack.
#[derive(Clone, Copy)]
pub struct Registers<'a>(pub &'a [Cell<VmValue>]);

impl Registers<'_> {
    #[inline(always)]
    pub fn get(self, register: Register) -> VmValue {
        // SAFETY: the pointer comes from a reference to a value.
        unsafe { load_value(self.0[register as usize].as_ptr()) }
    }

    #[inline(always)]
    pub fn set(self, register: Register, value: VmValue) {
        self.0[register as usize].set(value);
    }

    #[inline(always)]
    pub fn read(self, operand: &IrOperand<VmValue>) -> VmValue {
        match *operand {
            IrOperand::Register(register) => self.get(register),
            IrOperand::Constant(value) => value,
        }
    }

    pub fn read_all(self, operands: &[IrOperand<VmValue>]) -> ValueList {
        operands.iter().map(|operand| self.read(operand)).collect()
    }

    /// Writes an instruction's result, if it has a register for one.
    #[inline(always)]
    pub fn set_result(self, instruction: &IrInstruction<VmValue>, value: VmValue) {
        if let Some(register) = instruction.result {
            self.set(register, value);
        }
    }
}
