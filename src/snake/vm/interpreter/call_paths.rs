//! The fast paths for calls and returns.

use super::cursor::{Cursor, Dispatch};
use super::field_paths::member_name;
use super::next_update;
use super::slow_calls::call_engine_method;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::host;
use crate::snake::vm::code::{ClassCell, FunctionCell, Sighting, VmInstruction, VmOp, return_address};
use crate::snake::vm::library::{access, builtins, objects};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{ClassObject, HomeId, VmValue, load_value};
use std::hint::cold_path;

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
    unsafe fn call_function(&mut self, value: VmValue, distance: u32) -> Dispatch {
        let (function, hidden) = match value.as_closure() {
            Some(closure) => (closure.function(), closure.hidden_argument()),
            None => (value, VmValue::NONE),
        };
        let Some(cell) = FunctionCell::of(&function) else { return Dispatch::SlowPath };
        if PROFILES {
            self.instruction().record_sighting(Sighting::Callee(cell));
        }
        // SAFETY: see `Cursor`.
        unsafe { self.enter(cell, hidden, function.aux(), distance) }
    }

    /// The same for a method, if the object has it.
    #[inline(always)]
    unsafe fn call_on(&mut self, object: ClassObject, method: Option<&FunctionCell>) -> Dispatch {
        let Some(cell) = method else { return Dispatch::SlowPath };
        // SAFETY: see `Cursor`.
        unsafe { self.enter(cell, object.into(), object.home(), self.instruction().method_frame()) }
    }

    /// See `CallTarget` for `hidden` and `home`. It leaves a rest that has to be gathered, and another instance, to the
    /// slow path.
    #[inline(always)]
    unsafe fn enter(
        &mut self,
        cell: &FunctionCell,
        hidden: VmValue,
        home: HomeId,
        distance: u32,
    ) -> Dispatch {
        let entry = cell.entry();
        let arguments = self.instruction().argument_count();
        let frame = self.base.wrapping_byte_add(distance as usize);
        if (entry.needs_instance && home != self.home()) || !self.has_room(frame, entry.frame_size as usize) {
            cold_path();
            return Dispatch::SlowPath;
        }

        // SAFETY: the callee's frame fits. If it has no hidden parameter, the return address takes the place of that.
        unsafe {
            if entry.arguments != arguments {
                cold_path();
                if !(entry.least_arguments..entry.arguments).contains(&arguments) {
                    return Dispatch::SlowPath;
                }
                // The stores are volatile so that this short loop is not unrolled in every fast path.
                for missing in arguments..entry.arguments {
                    frame.add(missing as usize).write_volatile(VmValue::NULL);
                }
            }
            frame.add(entry.arguments as usize).write(hidden);
            frame.byte_add(entry.return_address as usize).write(return_address(self.ip, distance));
        }
        self.base = frame;
        self.ip = entry.first_instruction;
        self.arrive_at_entry_point()
    }

    #[inline(always)]
    pub unsafe fn call_value(&mut self, function: VmValue) -> Dispatch {
        self.profile(function);
        // SAFETY: see `Cursor`.
        unsafe { self.call_function(function, self.instruction().callee_frame()) }
    }

    /// Calls the function in a field.
    #[inline(always)]
    pub unsafe fn call_method(&mut self, object: VmValue) -> Dispatch {
        self.profile_object(object);
        // SAFETY: see `Cursor`. Every object of the cached shape has a value at the cached offset.
        unsafe {
            let function = match self.cached_field(object) {
                Some(field) => load_value(field),
                None => try_get_function_field(self.vm, self.instruction(), object),
            };
            self.call_function(function, self.instruction().method_frame())
        }
    }

    #[inline(always)]
    pub unsafe fn call_class_method(&mut self, receiver: VmValue) -> Dispatch {
        self.profile_object(receiver);
        let Some(object) = receiver.as_class_object() else { return Dispatch::SlowPath };
        let call = self.instruction();
        // SAFETY: see `Cursor`. The cached method is that of the object's layout, which never changes.
        unsafe {
            let method = if object.shape() == call.cached_shape() {
                Some(&*call.cached_method())
            } else {
                FunctionCell::of_method(object.layout(), call.selector())
            };
            self.call_on(object, method)
        }
    }

    /// Ends a fused op. The cursor has come to a `CallMethod`, or to the safepoint before one.
    #[inline(always)]
    pub unsafe fn then_call_method(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            if self.instruction().op() == VmOp::SafepointThenMethod {
                self.begin_instruction();
                let passed = self.safepoint();
                if passed != Dispatch::Continue {
                    return passed;
                }
            }
            if self.instruction().op() != VmOp::CallClassMethod {
                return Dispatch::Continue;
            }
            self.begin_instruction();
            self.call_class_method(self.first())
        }
    }

    #[inline(always)]
    pub unsafe fn call_super(&mut self, receiver: VmValue) -> Dispatch {
        self.profile(receiver);
        let call = self.instruction();
        // SAFETY: see `Cursor`. The VM keeps every class.
        unsafe {
            let base = call.class().as_ref().and_then(ClassCell::known_layout);
            match (base, receiver.as_class_object()) {
                (Some(base), Some(object)) if object.layout().is_a(call.own_class()) => {
                    self.call_on(object, FunctionCell::of_method(base, call.selector()))
                }
                _ => Dispatch::SlowPath,
            }
        }
    }

    /// A method that is a built-in for most types, which `builtin` runs.
    #[inline(always)]
    pub unsafe fn builtin_method(&mut self, builtin: impl FnOnce(&mut Self) -> Dispatch) -> Dispatch {
        // SAFETY: see `Cursor`. The two instructions that follow are the built-in and a jump.
        unsafe {
            let object = self.first();
            if !object.is(access::HAS_BUILTIN_METHODS) {
                return self.if_own_method(object);
            }
            self.profile(object);
            let _ = self.advance();
            self.begin_instruction();
            let next = builtin(self);
            if next != Dispatch::Continue {
                return next;
            }
            self.begin_instruction();
            self.jump()
        }
    }

    /// See `dispatch` for `SAMPLES`.
    #[inline(always)]
    pub unsafe fn call_builtin<const SAMPLES: bool>(&mut self) -> Dispatch {
        self.set_under_way();
        let registers = self.profiled_registers();
        let result =
            builtins::try_run(self.vm, self.activation.owner.get(), self.instruction().ir(), registers);
        if SAMPLES {
            self.vm.sample_if_due();
        }
        // SAFETY: see `Cursor`.
        unsafe { self.finish_unless_none(result) }
    }

    /// For a component or one of the engine's objects. It fails as `call_host` does.
    #[inline(always)]
    pub fn call_engine_method<const SAMPLES: bool>(&self) -> VmResult<VmValue> {
        self.set_under_way();
        let owner = self.activation.owner.get();
        let outcome = call_engine_method(self.vm, owner, self.instruction(), self.profiled_registers());
        if SAMPLES {
            self.vm.sample_if_due();
        }
        outcome
    }

    /// Its failure has had effects, so it cannot be left to the slow path.
    #[inline(always)]
    pub unsafe fn call_host<const SAMPLES: bool>(&self) -> VmResult<VmValue> {
        self.set_under_way();
        let registers = self.profiled_registers();
        // SAFETY: see `Cursor`. The module keeps its imports.
        let import = unsafe { &*self.instruction().host() };
        let owner = self.activation.owner.get();
        let outcome = host::call(self.vm, owner, import, registers, &self.instruction().ir().operands);
        if SAMPLES {
            self.vm.sample_if_due();
        }
        outcome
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

/// What `object.name(...)` calls, if that is in a field. Otherwise `VmValue::NONE`.
#[cold]
#[inline(never)]
fn try_get_function_field(vm: &Vm, instruction: &VmInstruction, receiver: VmValue) -> VmValue {
    let Some(object) = receiver.as_class_object() else {
        return access::try_get_method(vm, instruction, receiver);
    };
    let name = member_name(instruction);
    if objects::find_method(vm, object.layout(), name).is_some() {
        return VmValue::NONE;
    }
    objects::try_get_field(vm, Some(instruction), object, name).unwrap_or(VmValue::NONE)
}
