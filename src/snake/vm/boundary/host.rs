//! Calls to the engine's functions, and to function values of other instances and languages.

use super::{EngineValue, import_plain, import_results, lend, with_exported};
use crate::runtime::{Callable, HOST_CALL_FUEL, HostFunction};
use crate::snake::optimizer::IrOperand;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::code::{HostImport, MAX_DIRECT_ARGUMENTS, Registers};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{VmValue, tag};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// Calls a host function with these operands, directly if each has the declared type.
#[inline(never)]
pub fn call(
    vm: &Vm,
    owner: Owner,
    host: &HostImport,
    registers: Registers,
    operands: &[IrOperand<VmValue>],
) -> VmResult<VmValue> {
    let mut room = [MaybeUninit::<EngineValue>::uninit(); MAX_DIRECT_ARGUMENTS];
    let mut count = 0;
    for ((place, operand), &wanted) in room.iter_mut().zip(operands).zip(host.direct.iter().flatten()) {
        let value = registers.read(operand);
        let argument = match wanted {
            tag::INT => value.as_int().map(EngineValue::Int),
            tag::FLOAT => value.as_number().map(EngineValue::Float),
            // SAFETY: a string is lent for the call. It is in the frame or a constant, and so outlives that.
            _ => unsafe { lend(value) }.filter(|_| value.is(wanted)),
        };
        let Some(argument) = argument else { break };
        place.write(argument);
        count += 1;
    }
    if count < operands.len() || host.direct.is_none() {
        return call_declared(vm, owner, &host.declared, &registers.read_all(operands));
    }

    // SAFETY: that many have just been written.
    let arguments = unsafe { room[..count].assume_init_ref() };
    vm.control.spend_fuel(HOST_CALL_FUEL);
    vm.services.call_host_exact(&host.declared, arguments, |results| match *results {
        [] => Ok(VmValue::NULL),
        [EngineValue::Int(int)] => Ok(VmValue::int(int)),
        [only] if let Some(plain) = import_plain(only) => Ok(plain),
        _ => import_results(vm, owner, results),
    })?
}

/// Calls a function, a method or a property's accessor, with every check and conversion.
#[inline(never)]
pub(super) fn call_declared(
    vm: &Vm,
    owner: Owner,
    function: &HostFunction,
    arguments: &[VmValue],
) -> VmResult<VmValue> {
    with_exported(vm, owner, arguments, |arguments| {
        let function = function.choose_overload(arguments)?;
        let arena = bumpalo::Bump::new();
        let mut exact = SmallVec::new();
        function.conform_arguments(arguments, &arena, &mut exact)?;
        vm.control.spend_fuel(HOST_CALL_FUEL);
        vm.services.call_host_exact(function, &exact, |results| import_results(vm, owner, results))?
    })
}

/// Calls a function that the runtime holds.
pub fn call_foreign(vm: &Vm, owner: Owner, handle: u64, arguments: &[VmValue]) -> VmResult<VmValue> {
    let mut results = vm.services.scratch();
    with_exported(vm, owner, arguments, |arguments| {
        Ok(vm.services.invoke(Callable(handle), arguments, &mut results)?)
    })?;
    import_results(vm, owner, results.as_slice())
}
