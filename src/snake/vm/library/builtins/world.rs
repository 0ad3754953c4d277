//! The built-ins that ask about the game's instances, entities and objects, or switch instances off and on.

use super::arguments::BuiltinCall;
use super::engine::null_or_fault;
use crate::runtime::{HOST_CALL_FUEL, InstanceState, Slot};
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::component;
use crate::snake::vm::machine::{STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{Query, VmValue, tag};
use smallvec::SmallVec;

fn own_slot(owner: Owner, call: BuiltinCall) -> VmResult<Slot> {
    let name = call.builtin.name();
    owner.slot().ok_or_else(|| Fault::script(format!("{name} needs an entity, since this instance has none")))
}

/// The script's name that is this argument, if there is one.
fn script_name<'a>(call: BuiltinCall<'a>, index: usize) -> VmResult<Option<&'a str>> {
    let is_given = call.values.get(index).is_some_and(|name| !name.is(tag::NULL));
    is_given.then(|| call.text(index)).transpose()
}

pub fn set_enabled(vm: &Vm, owner: Owner, call: BuiltinCall) -> VmResult<VmValue> {
    // Any truth would do, but `set_enabled(entity)` is a mistake that must not switch the caller on.
    let switch = |index: usize| match call.values[index] {
        value if value.is(tag::BOOL) => Ok(value.is_true()),
        _ => Err(call.wrong(index, "a bool")),
    };
    if call.values.len() == 1 {
        vm.services.set_enabled(own_slot(owner, call)?, switch(0)?);
        return Ok(VmValue::NULL);
    }
    let (entity, is_enabled) = (call.entity(0)?, switch(1)?);
    null_or_fault(vm.services.set_enabled_on(entity, script_name(call, 2)?, is_enabled))
}

/// Whether the instance that the arguments name is at least as near to running as `least`.
pub fn has_state(vm: &Vm, owner: Owner, call: BuiltinCall, least: InstanceState) -> VmResult<VmValue> {
    let state = match call.values {
        [] => vm.services.state(own_slot(owner, call)?),
        _ => vm.services.state_on(call.entity(0)?, script_name(call, 1)?)?,
    };
    Ok(VmValue::bool(state >= least))
}

pub fn is_valid(call: BuiltinCall) -> VmResult<VmValue> {
    match call.values[0].as_engine_object() {
        Some(object) => Ok(VmValue::bool(!object.is_withdrawn())),
        None if call.values[0].is(tag::NULL) => Ok(VmValue::bool(false)),
        None => Err(call.wrong(0, "one of the engine's objects, or null")),
    }
}

pub fn entities_with(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let kinds = (0..call.values.len()).map(|index| component::kind_named(vm, call.text(index)?));
    let kinds: SmallVec<[usize; 4]> = kinds.collect::<VmResult<_>>()?;

    let mut found = scopeguard::guard(vm.spare_entities.take(), |found| vm.spare_entities.set(found));
    vm.services.entities_with(&kinds, &mut found)?;
    let query = Query::new(&vm.memory.heap, &kinds, &found)?;
    vm.spend_fuel(HOST_CALL_FUEL as usize + found.len() / STORED_VALUES_PER_FUEL);
    Ok(query.into())
}
