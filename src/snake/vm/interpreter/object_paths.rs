//! The fast paths for variables, arrays, maps and calls.

use super::cursor::{Cursor, Dispatch};
use super::next_update;
use super::slow_path::call_engine_method;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::host;
use crate::snake::vm::code::{FunctionCell, REGISTER_BYTES, Registers, VmInstruction, return_address};
use crate::snake::vm::library::{access, builtins, strings};
use crate::snake::vm::values::{Array, Heap, Map, Str, VmValue, load_value, tag};

/// Variables, arrays and maps.
impl<const PROFILES: bool> Cursor<'_, '_, PROFILES> {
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

    /// Where the container has the field, if it is a map of the cached shape.
    #[inline(always)]
    fn cached_field(&self, container: VmValue) -> Option<*mut VmValue> {
        let map = container.as_map().filter(|map| map.shape() == self.instruction().cached_shape())?;
        Some(map.container().values.get().wrapping_byte_add(self.instruction().field_offset()))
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
    pub unsafe fn new_record(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            let record = try_new_record(self.heap, self.instruction(), self.registers());
            self.finish_if_some(record)
        }
    }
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

/// Calls and returns.
impl<const PROFILES: bool> Cursor<'_, '_, PROFILES> {
    #[inline(always)]
    pub unsafe fn call(&mut self) -> Dispatch {
        let call = self.instruction();
        let frame = self.base.wrapping_byte_add(call.callee_frame() as usize);
        if !self.has_room(frame, call.callee_frame_size()) {
            return Dispatch::SlowPath;
        }

        let entry = call.callee_entry();
        // SAFETY: the callee's frame fits, and the head has no tag.
        unsafe {
            self.base
                .byte_add(call.callee_return_address())
                .write(VmValue::from_words(entry.head(), self.ip as u64));
        }
        self.base = frame;
        self.ip = entry.bits() as *const VmInstruction;
        self.arrive_at_entry_point()
    }

    /// Calls a function value with a frame that starts `distance` bytes into this one.
    #[inline(always)]
    unsafe fn call_function(&mut self, function: VmValue, distance: u32, arguments: usize) -> Dispatch {
        let Some(callee) = FunctionCell::of(&function).and_then(FunctionCell::current) else {
            return Dispatch::SlowPath;
        };
        // SAFETY: the script is running, and so keeps its code.
        let callee = unsafe { callee.as_ref() };
        let frame = self.base.wrapping_byte_add(distance as usize);
        if callee.parameters() != arguments
            || !self.has_room(frame, callee.registers() * REGISTER_BYTES as usize)
        {
            return Dispatch::SlowPath;
        }

        if PROFILES {
            self.instruction().record_exact_operand(function);
        }
        // SAFETY: the callee's frame fits.
        unsafe { frame.add(callee.parameters()).write(return_address(self.ip, distance)) };
        self.base = frame;
        self.ip = callee.code().as_ptr();
        self.arrive_at_entry_point()
    }

    #[inline(always)]
    pub unsafe fn call_value(&mut self, function: VmValue) -> Dispatch {
        self.profile(function);
        let call = self.instruction();
        // SAFETY: see `Cursor`.
        unsafe { self.call_function(function, call.callee_frame(), call.argument_count()) }
    }

    #[inline(always)]
    pub unsafe fn call_method(&mut self, object: VmValue) -> Dispatch {
        self.profile(object);
        let method = access::try_get_method(self.vm, self.instruction(), object);
        let Some(arguments) = &self.instruction().ir().arguments else { return Dispatch::SlowPath };
        // SAFETY: see `Cursor`.
        unsafe { self.call_function(method, arguments.start * REGISTER_BYTES, arguments.len()) }
    }

    #[inline(always)]
    pub unsafe fn call_builtin(&mut self) -> Dispatch {
        let registers = self.profiled_registers();
        let result =
            builtins::try_run(self.vm, self.activation.owner.get(), self.instruction().ir(), registers);
        // SAFETY: see `Cursor`.
        unsafe { self.finish_unless_none(result) }
    }

    /// For a component or one of the engine's objects. It fails as `call_host` does.
    #[inline(always)]
    pub fn call_engine_method(&self) -> VmResult<VmValue> {
        call_engine_method(
            self.vm,
            self.activation.owner.get(),
            self.instruction(),
            self.profiled_registers(),
        )
    }

    /// Its failure has had effects, so it cannot be left to the slow path.
    #[inline(always)]
    pub unsafe fn call_host(&self) -> VmResult<VmValue> {
        let registers = self.profiled_registers();
        // SAFETY: see `Cursor`. The module keeps its imports.
        let import = unsafe { &*self.instruction().host() };
        host::call(self.vm, self.activation.owner.get(), import, registers, &self.instruction().ir().operands)
    }

    #[inline(always)]
    pub unsafe fn return_value(&mut self, result: VmValue) -> Dispatch {
        // SAFETY: see `Cursor`. A return address whose distance is not zero points to a call in the frame that far
        // below.
        unsafe {
            let address = load_value(self.register_at(self.instruction().own_return_address()));
            let distance = address.aux() as usize;
            if distance == 0 {
                return self.return_from_outermost(result);
            }
            self.base = self.base.byte_sub(distance);
            self.ip = address.bits() as *const VmInstruction;
            self.finish(result)
        }
    }

    /// Goes straight on to the next `OnUpdate` if there is one, unless the higher tier should be offered that.
    #[inline(always)]
    unsafe fn return_from_outermost(&mut self, result: VmValue) -> Dispatch {
        if !PROFILES && let Some((globals, start)) = next_update(self.vm, self.activation) {
            self.globals = globals;
            self.ip = start;
            return Dispatch::Continue;
        }
        // SAFETY: every frame has at least one register.
        unsafe { self.base.write(result) };
        Dispatch::Returned
    }
}
