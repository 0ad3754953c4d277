//! The fast paths for the fields of maps and of objects.

use super::cursor::{Cursor, Dispatch};
use crate::snake::optimizer::{Arithmetic, IrOperand};
use crate::snake::vm::code::{REGISTER_BYTES, VmInstruction, VmOp};
use crate::snake::vm::library::access;
use crate::snake::vm::values::{DICTIONARY, Str, VmValue, load_value};
use std::hint::cold_path;

/// The member that an instruction names, from its register code.
#[inline(always)]
pub fn member_name(instruction: &VmInstruction) -> Str {
    match instruction.ir().operands[1] {
        IrOperand::Constant(name) => access::name_of(name),
        IrOperand::Register(_) => unreachable!("the verifier allows only constants as names"),
    }
}

impl<const PROFILES: bool> Cursor<'_, '_, PROFILES> {
    /// Where the container has the field, if it is a map or an object of the cached shape.
    #[inline(always)]
    pub fn cached_field(&self, container: VmValue) -> Option<*mut VmValue> {
        let (shape, values) = container.shape_and_values()?;
        (shape == self.instruction().cached_shape())
            .then(|| values.wrapping_byte_add(self.instruction().field_offset()))
    }

    #[inline(always)]
    pub unsafe fn get_field(&mut self, container: VmValue) -> Dispatch {
        self.profile(container);
        // SAFETY: see `Cursor`. Every map of the cached shape has a value at the cached offset.
        unsafe {
            match self.cached_field(container) {
                Some(field) => self.finish(load_value(field)),
                None => {
                    cold_path();
                    self.finish_unless_none(access::try_get_member(self.vm, self.instruction(), container))
                }
            }
        }
    }

    #[inline(always)]
    pub unsafe fn set_field(&mut self, container: VmValue, value: VmValue) -> Dispatch {
        self.profile(container);
        // SAFETY: as in `get_field`.
        unsafe {
            if let Some(field) = self.cached_field(container) {
                field.write(value);
                self.heap.barrier(value);
                return self.advance();
            }
            cold_path();
            let is_done = access::try_set_member(self.vm, self.instruction(), container, value);
            if is_done { self.advance() } else { Dispatch::SlowPath }
        }
    }

    /// Reads a field of the cached shape, and comes to the next instruction. Otherwise it gives false, and the op
    /// is fused no longer.
    #[inline(always)]
    pub unsafe fn read_cached_field(&mut self) -> bool {
        // SAFETY: as in `get_field`.
        unsafe {
            // Each instruction has to collect its own feedback.
            let Some(field) = self.cached_field(self.first()).filter(|_| !PROFILES) else {
                cold_path();
                self.instruction().read_field_alone();
                return false;
            };
            self.finish_and_begin_next(load_value(field));
            true
        }
    }

    /// The second of two reads. If that begins `a.x += a.dx`, this runs the rest of it.
    #[inline(always)]
    pub unsafe fn get_next_field(&mut self) -> Dispatch {
        // SAFETY: as in `get_field`.
        unsafe {
            let Some(field) = self.cached_field(self.first()) else { return Dispatch::Continue };
            let is_added = self.instruction().op() == VmOp::FieldThenAdd;
            self.finish_and_begin_next(load_value(field));
            if is_added { self.add_then_set_field(Cursor::second) } else { Dispatch::Continue }
        }
    }

    /// It leaves anything but two numbers to the addition's own op. `amount` reads the right operand.
    #[inline(always)]
    pub unsafe fn add_then_set_field(&mut self, amount: unsafe fn(&Self) -> VmValue) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            let added = self.arithmetic(Arithmetic::Add, self.first(), amount(self));
            if added == Dispatch::Continue { self.set_next_field() } else { Dispatch::Continue }
        }
    }

    /// Runs the instruction that the cursor has just come to, if that is a store into its cached shape.
    #[inline(always)]
    pub unsafe fn set_next_field(&mut self) -> Dispatch {
        // SAFETY: as in `get_field`.
        unsafe {
            if self.instruction().op() == VmOp::SetField
                && let Some(field) = self.cached_field(self.first())
            {
                let value = self.stored();
                field.write(value);
                self.heap.barrier(value);
                return self.advance();
            }
            Dispatch::Continue
        }
    }

    /// The position of a field in a container of any shape, and where its values are.
    #[inline(always)]
    fn any_field(&self, container: VmValue, name: impl FnOnce() -> Str) -> Option<(usize, *mut VmValue)> {
        let (shape, values) = container.shape_and_values().filter(|&(shape, _)| shape != DICTIONARY)?;
        if shape == self.instruction().cached_shape() {
            return Some((self.instruction().field_offset() / REGISTER_BYTES as usize, values));
        }
        Some((self.vm.memory.shapes.find(shape, name())?, values))
    }

    #[inline(always)]
    pub unsafe fn get_any_field(&mut self, container: VmValue) -> Dispatch {
        self.profile_object(container);
        // SAFETY: see `Cursor`. Every container of a shape has a value at each of its positions.
        unsafe {
            match self.any_field(container, || access::name_of(self.constant())) {
                Some((position, values)) => self.finish(load_value(values.add(position))),
                None => {
                    cold_path();
                    self.finish_unless_none(access::try_get_member(self.vm, self.instruction(), container))
                }
            }
        }
    }

    /// `name` gives the field's.
    #[inline(always)]
    pub unsafe fn set_any_field(
        &mut self,
        container: VmValue,
        mut value: VmValue,
        name: impl FnOnce(&VmInstruction) -> Str,
    ) -> Dispatch {
        self.profile_object(container);
        // SAFETY: as in `get_any_field`.
        unsafe {
            let Some((position, values)) = self.any_field(container, || name(self.instruction())) else {
                cold_path();
                let is_done = access::try_set_member(self.vm, self.instruction(), container, value);
                return if is_done { self.advance() } else { Dispatch::SlowPath };
            };
            if let Some(object) = container.as_class_object()
                && let Some(ty) = &object.layout().fields[position].ty
            {
                let Some(admitted) = ty.admit(value) else { return Dispatch::SlowPath };
                value = admitted;
            }
            values.add(position).write(value);
            self.heap.barrier(value);
            self.advance()
        }
    }
}
