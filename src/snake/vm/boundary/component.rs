//! Components. A component value is only a kind and an entity, so it can be kept for ever: the address
//! is asked for at each use.

use super::host::call_declared;
use super::{export_plain, import_plain, import_value, with_exported};
use crate::runtime::{Component, Entity, Item, Member};
use crate::snake::vm::base::{Fault, Owner, VmResult, fail};
use crate::snake::vm::code::{VmInstruction, flag};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Str, ValueList, VmValue, tag};
use crate::support::suggestion;
use std::cell::Ref;

#[inline(always)]
fn declaration(vm: &Vm, kind: u32) -> Ref<'_, Component> {
    Ref::map(vm.api.borrow(), |api| &*api.components[kind as usize])
}

pub fn name_of_kind(vm: &Vm, kind: u32) -> String {
    declaration(vm, kind).name.clone()
}

/// The entity's component with this name, or null if it has none.
pub fn find(vm: &Vm, entity: Entity, name: &str) -> VmResult<VmValue> {
    let api = vm.api.borrow();
    let Some(Item::Component(kind)) = api.item(name) else {
        let hint = suggestion(name, api.components.iter().map(|component| component.name.as_str()));
        fail!("the engine has no component named '{name}'{hint}");
    };
    let is_present = api.components[kind].locate(entity).is_some();
    Ok(if is_present { VmValue::component(kind as u32, entity) } else { VmValue::NULL })
}

fn member_named(component: &Component, name: Str) -> VmResult<Member> {
    component.member(name.text()).ok_or_else(|| {
        let hint = suggestion(name.text(), component.member_names());
        Fault::script(format!("{} has no member '{}'{hint}", component.name, name.text()))
    })
}

/// A property or a method is used only on an entity that still has the component.
fn check_present(component: &Component, entity: Entity) -> VmResult<()> {
    match component.locate(entity) {
        Some(_) => Ok(()),
        None => Err(component.missing(entity).into()),
    }
}

/// `instruction` is `None` where the name was computed, so that there is nothing to cache.
fn cache_member(instruction: Option<&VmInstruction>, container: VmValue, member: Member) {
    let Some(instruction) = instruction else { return };
    match member {
        // SAFETY: the instruction names this member.
        Member::Field(field) => unsafe { instruction.cache_component_field(container.aux(), field) },
        _ => instruction.raise(flag::IRREGULAR),
    }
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

/// The fast path of `read`.
#[inline(always)]
pub fn read_cached(vm: &Vm, instruction: &VmInstruction, container: VmValue) -> Option<VmValue> {
    let (component, field) = cached_field(vm, instruction, container)?;
    import_plain(component.read(container.bits(), field).ok()?)
}

/// The fast path of `write`. False if it has done nothing.
#[inline(always)]
pub fn write_cached(vm: &Vm, instruction: &VmInstruction, container: VmValue, value: VmValue) -> bool {
    let Some((component, field)) = cached_field(vm, instruction, container) else { return false };
    let Some(value) = export_plain(&value) else { return false };
    component.write(container.bits(), field, value).is_ok()
}

/// Reads a field or a property.
pub fn read(
    vm: &Vm,
    owner: Owner,
    instruction: Option<&VmInstruction>,
    container: VmValue,
    name: Str,
) -> VmResult<VmValue> {
    let component = declaration(vm, container.aux());
    let entity = container.bits();
    let member = member_named(&component, name)?;
    cache_member(instruction, container, member);
    match member {
        Member::Field(field) => import_value(vm, owner, component.read(entity, field)?),
        Member::Property(property) => {
            check_present(&component, entity)?;
            call_declared(vm, owner, &component.properties[property].get, &[VmValue::entity(entity)])
        }
        Member::Method(_) => fail!("{}.{} is a method; call it", component.name, name.text()),
    }
}

/// Writes a field or a property.
pub fn write(
    vm: &Vm,
    owner: Owner,
    instruction: Option<&VmInstruction>,
    container: VmValue,
    name: Str,
    value: VmValue,
) -> VmResult<()> {
    let component = declaration(vm, container.aux());
    let entity = container.bits();
    let member = member_named(&component, name)?;
    cache_member(instruction, container, member);
    match member {
        Member::Field(field) => {
            with_exported(vm, owner, &[value], |exported| Ok(component.write(entity, field, exported[0])?))
        }
        Member::Property(property) if let Some(setter) = &component.properties[property].set => {
            check_present(&component, entity)?;
            call_declared(vm, owner, setter, &[VmValue::entity(entity), value])?;
            Ok(())
        }
        _ => fail!("{}.{} is read-only", component.name, name.text()),
    }
}

pub fn call_method(
    vm: &Vm,
    owner: Owner,
    object: VmValue,
    name: Str,
    arguments: &[VmValue],
) -> VmResult<VmValue> {
    let component = declaration(vm, object.aux());
    let entity = object.bits();
    let Member::Method(method) = member_named(&component, name)? else {
        fail!("{}.{} is not a method", component.name, name.text());
    };
    check_present(&component, entity)?;

    let arguments: ValueList = [VmValue::entity(entity)].iter().chain(arguments).copied().collect();
    call_declared(vm, owner, &component.methods[method], &arguments)
}
