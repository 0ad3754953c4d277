//! Components and their fields. A component value is only a kind and an entity, so it can be kept for ever: the
//! address is asked for at each use.

use super::parts::Place;
use super::{export_plain, import_plain};
use crate::runtime::{Component, Entity, Item};
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::code::VmInstruction;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{VmValue, tag};
use crate::support::suggestion;
use std::cell::Ref;

#[inline(always)]
pub(super) fn declaration(vm: &Vm, kind: u32) -> Ref<'_, Component> {
    Ref::map(vm.api.borrow(), |api| &*api.components[kind as usize])
}

pub fn name_of_kind(vm: &Vm, kind: u32) -> String {
    declaration(vm, kind).name.clone()
}

/// The index in `Api::components` of the component with this name.
pub fn kind_named(vm: &Vm, name: &str) -> VmResult<usize> {
    let api = vm.api.borrow();
    let Some(Item::Component(kind)) = api.item(name) else {
        let hint = suggestion(name, api.components.iter().map(|component| component.name.as_str()));
        fail!("the engine has no component named '{name}'{hint}");
    };
    Ok(kind)
}

pub fn is_present(vm: &Vm, kind: usize, entity: Entity) -> bool {
    declaration(vm, kind as u32).locate(entity).is_some()
}

/// The entity's component with this name, or null if it has none.
pub fn find(vm: &Vm, entity: Entity, name: &str) -> VmResult<VmValue> {
    let kind = kind_named(vm, name)?;
    Ok(if is_present(vm, kind, entity) { VmValue::component(kind as u32, entity) } else { VmValue::NULL })
}

/// Where the entity has the field with this index. It is good until the engine next has control.
pub fn field_place(
    component: &Component,
    entity: Entity,
    field: usize,
    is_for_writing: bool,
) -> VmResult<Place<'_>> {
    let field = &component.fields[field];
    if is_for_writing && field.read_only {
        fail!("{}.{} is read-only", component.name, field.name);
    }
    let start = component.locate(entity).ok_or_else(|| component.missing(entity))?;
    // SAFETY: the engine declared this field in the struct that it has just located.
    Ok(unsafe { Place::new(&field.layout, start.as_ptr().add(field.offset)) })
}

/// The component and the field that the instruction used last time, if the container is of that kind.
#[inline(always)]
fn cached_field<'a>(
    vm: &'a Vm,
    instruction: &VmInstruction,
    container: VmValue,
) -> Option<(Ref<'a, Component>, usize)> {
    if !container.is(tag::COMPONENT) {
        return None;
    }
    let field = instruction.cached_component_field(container.aux())?;
    Some((declaration(vm, container.aux()), field))
}

/// The fast path of `members::read`.
#[inline(always)]
pub fn read_cached(vm: &Vm, instruction: &VmInstruction, container: VmValue) -> Option<VmValue> {
    let (component, field) = cached_field(vm, instruction, container)?;
    if component.fields[field].layout.has_parts() {
        return None;
    }
    import_plain(component.read(container.bits(), field).ok()?)
}

/// The fast path of `members::write`. False if it has done nothing.
#[inline(always)]
pub fn write_cached(vm: &Vm, instruction: &VmInstruction, container: VmValue, value: VmValue) -> bool {
    let Some((component, field)) = cached_field(vm, instruction, container) else { return false };
    let Some(value) = export_plain(&value) else { return false };
    component.write(container.bits(), field, value).is_ok()
}
