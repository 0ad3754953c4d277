//! What the fast paths of both tiers need in order to call a function through its cell.

use super::{REGISTER_BYTES, VmFunction, VmInstruction};
use crate::snake::bytecode::FunctionKind;
use std::cell::Cell;
use std::rc::Rc;

/// A cell has a copy of these, so that a call need not go on to the function and its register code.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CallEntry {
    pub first_instruction: *const VmInstruction,
    /// See `TierData::entry`.
    pub machine_code: *const Cell<usize>,
    /// In bytes.
    pub frame_size: u32,
    /// The byte offset of the return address in the frame.
    pub return_address: u32,
    /// How many arguments a call must pass, and how many it may.
    pub least_arguments: u32,
    pub arguments: u32,
    pub needs_instance: bool,
    pub is_method: bool,
}

impl CallEntry {
    /// No call has this many arguments, so each takes its slow path.
    pub const CLOSED: CallEntry = CallEntry {
        first_instruction: std::ptr::null(),
        machine_code: std::ptr::null(),
        frame_size: 0,
        return_address: 0,
        least_arguments: u32::MAX,
        arguments: u32::MAX,
        needs_instance: false,
        is_method: false,
    };

    /// It is closed if the function has a rest to gather.
    pub(super) fn of(function: &VmFunction) -> CallEntry {
        let ir = &function.ir;
        if ir.form.has_rest {
            return CallEntry::CLOSED;
        }
        CallEntry {
            first_instruction: function.code().as_ptr(),
            machine_code: Rc::as_ptr(&function.tier.entry),
            frame_size: ir.registers * REGISTER_BYTES,
            return_address: ir.parameters * REGISTER_BYTES,
            least_arguments: *ir.form.argument_counts(ir.declared_parameters()).start(),
            arguments: ir.declared_parameters(),
            needs_instance: function.needs_instance,
            is_method: ir.form.kind == FunctionKind::Method,
        }
    }
}
