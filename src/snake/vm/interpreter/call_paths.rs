//! The fast paths for calls and returns.

use super::cursor::{Cursor, Dispatch};
use super::next_update;
use super::slow_calls::call_engine_method;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::host;
use crate::snake::vm::code::{CallTarget, FunctionCell, REGISTER_BYTES, VmInstruction, return_address};
use crate::snake::vm::library::{access, builtins};
use crate::snake::vm::values::{VmValue, load_value};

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
        let Some(target) = CallTarget::try_of(function) else { return Dispatch::SlowPath };
        if PROFILES {
            self.instruction().record_exact_operand(function);
        }
        // SAFETY: see `Cursor`.
        unsafe { self.enter(target, distance, arguments) }
    }

    /// The same for any target. It leaves a rest that has to be gathered, and another instance, to the slow path.
    #[inline(always)]
    unsafe fn enter(&mut self, target: CallTarget, distance: u32, arguments: usize) -> Dispatch {
        let callee = target.function;
        let frame = self.base.wrapping_byte_add(distance as usize);
        if !target.can_run_in(self.home())
            || !self.has_room(frame, callee.registers() * REGISTER_BYTES as usize)
        {
            return Dispatch::SlowPath;
        }

        // SAFETY: the callee's frame fits. If it has no hidden parameter, the return address takes the place of that.
        unsafe {
            if callee.exact_arguments != arguments {
                std::hint::cold_path();
                let left_out = callee.exact_arguments.wrapping_sub(arguments);
                if left_out > callee.ir.form.optional as usize {
                    return Dispatch::SlowPath;
                }
                for missing in arguments..callee.exact_arguments {
                    frame.add(missing).write(VmValue::NULL);
                }
            }
            frame.add(callee.exact_arguments).write(target.hidden);
            frame.add(callee.parameters()).write(return_address(self.ip, distance));
        }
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
    pub unsafe fn call_class_method(&mut self, receiver: VmValue) -> Dispatch {
        self.profile(receiver);
        let call = self.instruction();
        let Some(object) = receiver.as_class_object() else { return Dispatch::SlowPath };
        let method = FunctionCell::of_method(object.layout(), call.selector());
        let Some(target) = method.and_then(|cell| CallTarget::of_method(cell, object)) else {
            return Dispatch::SlowPath;
        };
        let (distance, arguments) = call.method_arguments();
        // SAFETY: see `Cursor`.
        unsafe { self.enter(target, distance, arguments) }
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
