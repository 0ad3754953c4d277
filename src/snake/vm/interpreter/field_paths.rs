//! The fast paths for the fields of maps and of objects.

use super::cursor::{Cursor, Dispatch};
use crate::snake::optimizer::IrOperand;
use crate::snake::vm::code::{REGISTER_BYTES, VmInstruction};
use crate::snake::vm::library::access;
use crate::snake::vm::values::{DICTIONARY, Str, VmValue, load_value};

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
            let is_done = access::try_set_member(self.vm, self.instruction(), container, value);
            if is_done { self.advance() } else { Dispatch::SlowPath }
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
