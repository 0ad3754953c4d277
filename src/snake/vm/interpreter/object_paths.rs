//! The fast paths for variables, arrays, maps, objects, closures and types.

use super::cursor::{Cursor, Dispatch};
use super::slow_path::{home_for, new_closure};
use crate::snake::vm::code::{Registers, VmInstruction, VmOp};
use crate::snake::vm::library::{access, strings};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Array, ClassObject, Heap, Map, Str, VmValue, load_value, tag};

/// Whether any type that takes the old value is sure to take the new.
#[inline(always)]
pub fn is_of_same_type(old: VmValue, new: VmValue) -> bool {
    old.tag() & new.tag() & !(tag::DECLARED | tag::COMPONENT) != 0
}

impl<const PROFILES: bool> Cursor<'_, '_, PROFILES> {
    #[inline(always)]
    pub unsafe fn move_twice(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            self.finish_and_begin_next(self.first());
            self.finish(self.first())
        }
    }

    /// It has no barrier, which a constant does not need.
    #[inline(always)]
    pub unsafe fn set_global_to_constant(&mut self, value: VmValue) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            self.global_at(self.instruction().stored_global()).write(value);
            self.advance()
        }
    }

    #[inline(always)]
    pub unsafe fn set_global(&mut self, value: VmValue) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            self.global_at(self.instruction().stored_global()).write(value);
            self.heap.barrier(value);
            self.advance()
        }
    }

    /// A variable that has no value yet is left to the slow path, which computes its default.
    #[inline(always)]
    pub unsafe fn get_shared(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`. The module keeps its tables, and a `ModuleStorage` its variables.
        unsafe { self.finish_unless_none(load_value((*self.instruction().shared_variable()).address())) }
    }

    /// `can_replace` is asked with the old value and the new.
    #[inline(always)]
    pub unsafe fn set_shared(
        &mut self,
        value: VmValue,
        can_replace: fn(VmValue, VmValue) -> bool,
    ) -> Dispatch {
        self.profile(value);
        // SAFETY: as in `get_shared`.
        unsafe {
            let place = (*self.instruction().shared_variable()).address();
            if !can_replace(load_value(place), value) {
                return Dispatch::SlowPath;
            }
            place.write(value);
            self.heap.barrier(value);
            self.advance()
        }
    }

    #[inline(always)]
    pub unsafe fn bind_function(&mut self, function: VmValue) -> Dispatch {
        // SAFETY: see `Cursor`. The linker leaves this op only in code that runs in an instance of its script.
        unsafe { self.finish(function.at_home(self.home())) }
    }

    /// A closure begins by reading all that it has captured, so this runs each such instruction that follows too.
    #[inline(always)]
    pub unsafe fn get_captures(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            loop {
                let Some(closure) = self.first().as_closure() else { return Dispatch::SlowPath };
                let next = self.finish(closure.capture(self.instruction().capture_index()));
                if self.instruction().op() != VmOp::GetCapture {
                    return next;
                }
                self.begin_instruction();
            }
        }
    }

    #[inline(always)]
    pub unsafe fn check(&mut self, value: VmValue) -> Dispatch {
        self.profile(value);
        // SAFETY: see `Cursor`. The module keeps its tables.
        unsafe { self.finish_if_some((*self.instruction().type_check()).admit(value)) }
    }

    #[inline(always)]
    pub unsafe fn is_of_type(&mut self, value: VmValue) -> Dispatch {
        self.profile(value);
        // SAFETY: as in `check`.
        unsafe { self.branch((*self.instruction().type_check()).matches(value)) }
    }

    #[inline(always)]
    pub unsafe fn if_own_method(&mut self, object: VmValue) -> Dispatch {
        self.profile(object);
        let is_builtin = object.is(access::HAS_BUILTIN_METHODS)
            || (object.is(tag::MAP) && !has_own_method(self.vm, self.instruction(), object));
        // SAFETY: see `Cursor`.
        unsafe { if is_builtin { self.advance() } else { self.jump() } }
    }

    #[inline(always)]
    pub unsafe fn get_index(&mut self, container: VmValue, index: VmValue) -> Dispatch {
        self.profile_both(container, index);
        // SAFETY: see `Cursor`.
        unsafe {
            if let (Some(array), Some(index)) = (container.as_array(), index.as_int()) {
                return self.finish_if_some(array.get(index as usize));
            }
            self.finish_unless_none(access::try_get_entry_or_char(self.vm, container, index))
        }
    }

    #[inline(always)]
    pub unsafe fn set_index(&mut self, container: VmValue, index: VmValue, value: VmValue) -> Dispatch {
        self.profile_both(container, index);
        let is_done = if let (Some(array), Some(index)) = (container.as_array(), index.as_int()) {
            array.set(self.heap, index as usize, value)
        } else if let Some(map) = container.as_map() {
            access::try_set_entry(self.vm, map, index, value)
        } else {
            false
        };
        // SAFETY: see `Cursor`.
        if is_done { unsafe { self.advance() } } else { Dispatch::SlowPath }
    }

    #[inline(always)]
    pub unsafe fn items(&mut self, collection: VmValue) -> Dispatch {
        self.profile(collection);
        // SAFETY: see `Cursor`.
        if collection.is(tag::ARRAY) { unsafe { self.finish(collection) } } else { Dispatch::SlowPath }
    }

    #[inline(always)]
    pub unsafe fn next_item(&mut self, array: VmValue, index: VmValue) -> Dispatch {
        self.profile_both(array, index);
        let (Some(array), Some(index @ 0..)) = (array.as_array(), index.as_int()) else {
            return Dispatch::SlowPath;
        };
        let instruction = self.instruction();
        // SAFETY: see `Cursor`. The index's register holds an int, so only its payload has to change.
        unsafe {
            let Some(item) = array.get(index as usize) else { return self.advance() };
            if PROFILES {
                instruction.record_result(item);
            }
            self.register_at(instruction.second())
                .byte_add(VmValue::BITS_OFFSET)
                .cast::<i64>()
                .write(index + 1);
            self.register_at(instruction.item_register()).write(item);
            self.jump()
        }
    }

    #[inline(always)]
    pub unsafe fn len(&mut self, operand: VmValue) -> Dispatch {
        self.profile(operand);
        let length = operand.as_array().map(Array::len).or_else(|| operand.as_str().map(Str::chars));
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(length.map(|length| VmValue::int(length as i64))) }
    }

    #[inline(always)]
    pub unsafe fn push(&mut self, array: VmValue, value: VmValue) -> Dispatch {
        self.profile(array);
        let Some(array) = array.as_array() else { return Dispatch::SlowPath };
        let is_done = array.try_push(self.heap, value);
        // SAFETY: see `Cursor`.
        if is_done { unsafe { self.finish(VmValue::NULL) } } else { Dispatch::SlowPath }
    }

    #[inline(always)]
    pub unsafe fn pop(&mut self, array: VmValue) -> Dispatch {
        self.profile(array);
        let Some(array) = array.as_array() else { return Dispatch::SlowPath };
        let last = array.pop();
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(last) }
    }

    #[inline(always)]
    pub unsafe fn concat(&mut self) -> Dispatch {
        let text = strings::try_concat(self.vm, self.registers(), &self.instruction().ir().operands);
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(text) }
    }

    #[inline(always)]
    pub unsafe fn new_array(&mut self) -> Dispatch {
        let array = try_new_array(self.heap, self.instruction(), self.registers());
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(array) }
    }

    #[inline(always)]
    pub unsafe fn new_closure(&mut self) -> Dispatch {
        let instruction = self.instruction();
        // SAFETY: see `Cursor`.
        unsafe {
            let closure = new_closure(
                self.vm,
                instruction.ir(),
                self.registers(),
                home_for(instruction, self.activation),
            );
            self.finish_if_some(closure.ok())
        }
    }

    #[inline(always)]
    pub unsafe fn new_object(&mut self) -> Dispatch {
        let instruction = self.instruction();
        // SAFETY: see `Cursor`. The module keeps its tables, and the VM every layout.
        unsafe {
            let Some(layout) = (*instruction.class()).known_layout() else { return Dispatch::SlowPath };
            self.finish_if_some(
                ClassObject::new(self.heap, layout, home_for(instruction, self.activation)).ok(),
            )
        }
    }

    #[inline(always)]
    pub unsafe fn new_record(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            let record = try_new_record(self.heap, self.instruction(), self.registers());
            self.finish_if_some(record)
        }
    }
}

#[cold]
#[inline(never)]
fn has_own_method(vm: &Vm, instruction: &VmInstruction, object: VmValue) -> bool {
    access::has_own_method(vm, object, access::name_of(instruction.constant()))
}

#[inline(never)]
fn try_new_array(heap: &Heap, instruction: &VmInstruction, registers: Registers) -> Option<Array> {
    let operands = &instruction.ir().operands[..];
    Array::from_fn(heap, operands.len(), |index| registers.read(&operands[index])).ok()
}

/// # Safety
/// The instruction's op is `NewRecord`.
#[inline(never)]
unsafe fn try_new_record(heap: &Heap, instruction: &VmInstruction, registers: Registers) -> Option<Map> {
    let operands = &instruction.ir().operands[..];
    let value_at = |position: usize| registers.read(&operands[position]);
    // SAFETY: the linker chose the shape for these operands.
    unsafe { Map::record(heap, instruction.cached_shape(), operands.len(), value_at) }.ok()
}
