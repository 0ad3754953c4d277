//! Calls to the engine's functions, and to function values of other instances and languages.

use super::{EngineValue, import_plain, import_results, lend, with_exported};
use crate::runtime::{Callable, HOST_CALL_FUEL, HostFunction, STRUCT_ALIGNMENT, StructType, Type};
use crate::snake::optimizer::IrOperand;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::code::{CHECKED, HostImport, MAX_DIRECT_ARGUMENTS, Registers};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Struct, ValueList, VmValue, tag};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// Where the engine returns a struct on the direct path. A larger one is copied once more.
#[repr(C, align(16))]
struct StructRoom([u8; 256]);
const _: () = assert!(align_of::<StructRoom>() == STRUCT_ALIGNMENT);

/// Calls a host function with these operands.
#[inline(never)]
pub fn call(
    vm: &Vm,
    owner: Owner,
    host: &HostImport,
    registers: Registers,
    operands: &[IrOperand<VmValue>],
) -> VmResult<VmValue> {
    call_with(vm, owner, host, operands.len(), |index| registers.read(&operands[index]))
}

/// Calls a function, a method or a property's accessor, directly if each argument has the declared type. `argument`
/// gives each of the `count` that the import is for, which something must keep alive.
#[inline(always)]
pub(super) fn call_with(
    vm: &Vm,
    owner: Owner,
    host: &HostImport,
    count: usize,
    argument: impl Fn(usize) -> VmValue,
) -> VmResult<VmValue> {
    let function = &*host.declared;
    let call_indirectly =
        || call_declared(vm, owner, &host.overloads(), &ValueList::from_iter((0..count).map(&argument)));
    let Some(tags) = host.direct() else { return call_indirectly() };

    let mut room = [MaybeUninit::<EngineValue>::uninit(); MAX_DIRECT_ARGUMENTS];
    for (index, (place, &wanted)) in room.iter_mut().zip(tags).enumerate() {
        let value = argument(index);
        // SAFETY: a string or a struct is lent for the call, which it outlives.
        let lent = || unsafe { lend(value) };
        let exact = match wanted {
            tag::INT => value.as_int().map(EngineValue::Int),
            tag::FLOAT => value.as_number().map(EngineValue::Float),
            CHECKED if let Some(object) = value.as_engine_object() => accept(function, index, object.value()),
            CHECKED => lent().and_then(|lent| accept(function, index, lent)),
            _ => lent().filter(|_| value.is(wanted)),
        };
        let Some(exact) = exact else { return call_indirectly() };
        place.write(exact);
    }

    // SAFETY: that many have just been written.
    let arguments = unsafe { room[..tags.len()].assume_init_ref() };
    vm.control.spend_fuel(HOST_CALL_FUEL);
    if let Some(ty) = function.struct_result()
        && ty.size <= size_of::<StructRoom>()
    {
        return call_for_struct(vm, owner, function, ty, arguments);
    }
    vm.services.call_host_exact(
        function,
        arguments,
        #[inline(always)]
        |results| match *results {
            [] => Ok(VmValue::NULL),
            [EngineValue::Int(int)] => Ok(VmValue::int(int)),
            [only] if let Some(plain) = import_plain(only) => Ok(plain),
            _ => import_results(vm, owner, results),
        },
    )?
}

/// The argument as its parameter takes it. `None` leaves the reason to be found by `call_declared`.
#[inline(always)]
fn accept<'a>(function: &HostFunction, index: usize, value: EngineValue<'a>) -> Option<EngineValue<'a>> {
    match (&function.params[index.min(function.params.len() - 1)].ty, value) {
        (Type::Int32, EngineValue::Int(int)) => i32::try_from(int).ok().map(|_| value),
        (Type::Object(ty), EngineValue::Object(object)) if object.id.type_number() == ty.number => {
            (object.address != 0).then_some(value)
        }
        (ty, _) => ty.accept(value).ok(),
    }
}

/// `ty` is the function's `struct_result`, and fits the room.
#[inline(never)]
fn call_for_struct(
    vm: &Vm,
    owner: Owner,
    function: &HostFunction,
    ty: &'static StructType,
    arguments: &[EngineValue],
) -> VmResult<VmValue> {
    let mut room = MaybeUninit::<StructRoom>::uninit();
    let room = room.as_mut_ptr().cast();
    // SAFETY: the struct fits the room, where it is unless the result is nil. The collector could have run during the
    // call, and nothing has been made since.
    unsafe {
        if !vm.services.call_host_for_struct(function, arguments, room)? {
            return Ok(VmValue::NULL);
        }
        let heap = &vm.memory.heap;
        vm.with_room(owner, || Struct::copy_of_kind(heap, heap.kind_of_struct(ty), room)).map(VmValue::from)
    }
}

/// Calls with every check and conversion.
#[inline(never)]
fn call_declared(vm: &Vm, owner: Owner, function: &HostFunction, arguments: &[VmValue]) -> VmResult<VmValue> {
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
