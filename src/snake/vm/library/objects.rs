//! The fields and methods of the objects of classes.

use crate::snake::names::GENERATED_MARK;
use crate::snake::vm::base::{Fault, VmResult, fail};
use crate::snake::vm::code::{FunctionCell, VmInstruction};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{ClassLayout, ClassObject, Closure, Str, VmValue};
use crate::support::suggestion;

/// Finds a field's position, and leaves that in the instruction's cache.
#[inline]
fn find_field(
    vm: &Vm,
    instruction: Option<&VmInstruction>,
    object: ClassObject,
    name: Str,
    is_store: bool,
) -> Option<usize> {
    let position = vm.memory.shapes.find(object.shape(), name)?;
    if let Some(instruction) = instruction {
        if is_store && object.layout().fields[position].ty.is_some() {
            instruction.expect_any_field();
        }
        // SAFETY: the shape has the field at this position.
        unsafe { instruction.cache_record_field(object.shape(), position) };
    }
    Some(position)
}

/// The fast path of `get_member`, for a field.
#[inline]
pub fn try_get_field(
    vm: &Vm,
    instruction: Option<&VmInstruction>,
    object: ClassObject,
    name: Str,
) -> Option<VmValue> {
    find_field(vm, instruction, object, name, false).map(|position| object.at(position))
}

/// The fast path of `set_member`. False if it has done nothing.
#[inline]
pub fn try_set_field(
    vm: &Vm,
    instruction: Option<&VmInstruction>,
    object: ClassObject,
    name: Str,
    value: VmValue,
) -> bool {
    let Some(position) = find_field(vm, instruction, object, name, true) else { return false };
    let admitted = object.layout().fields[position].ty.as_ref().map_or(Some(value), |ty| ty.admit(value));
    admitted.map(|value| object.set_at(&vm.memory.heap, position, value)).is_some()
}

/// The method of this name, and its selector.
pub fn find_method<'a>(vm: &Vm, layout: &'a ClassLayout, name: Str) -> Option<(&'a FunctionCell, u32)> {
    let constant = if name.is_constant() { name } else { vm.memory.find_constant(name.text())? };
    let selector = vm.classes.selector(constant)?;
    Some((FunctionCell::of_method(layout, selector)?, selector))
}

/// A field's value, or a method that keeps its object.
pub fn get_member(
    vm: &Vm,
    instruction: Option<&VmInstruction>,
    object: ClassObject,
    name: Str,
) -> VmResult<VmValue> {
    if let Some(value) = try_get_field(vm, instruction, object, name) {
        return Ok(value);
    }
    let Some((cell, _)) = find_method(vm, object.layout(), name) else {
        return Err(unknown_member(vm, object.layout(), name, "member"));
    };
    // SAFETY: the cell is a method's, whose script is kept for good, and the object's home is that of its methods.
    unsafe { Closure::of_method(&vm.memory.heap, cell.value().at_home(object.home()), object.into()) }
        .map(VmValue::from)
}

pub fn set_member(
    vm: &Vm,
    instruction: Option<&VmInstruction>,
    object: ClassObject,
    name: Str,
    value: VmValue,
) -> VmResult<()> {
    if try_set_field(vm, instruction, object, name, value) {
        return Ok(());
    }
    let layout = object.layout();
    let member = format!("{}.{}", layout.name, name.text());
    match layout.fields.iter().find(|field| field.name.equals(name)).and_then(|field| field.ty.as_ref()) {
        Some(ty) => fail!("{}", ty.refusal(&member, value)),
        None if find_method(vm, layout, name).is_some() => {
            fail!("{member} is a method, and cannot be assigned to")
        }
        None => Err(unknown_member(vm, layout, name, "field")),
    }
}

/// `kind` is what the script has taken the name for.
#[cold]
pub fn unknown_member(vm: &Vm, layout: &ClassLayout, name: Str, kind: &str) -> Box<Fault> {
    let lineage = vm.classes.lineage_of(&vm.classes.at(layout.class)).unwrap_or_default();
    let methods = lineage.iter().flat_map(|(_, definition)| &definition.methods).map(|(name, _)| name.text());
    let members = layout.fields.iter().map(|field| field.name.text()).chain(methods);
    let hint = suggestion(name.text(), members.filter(|member| !member.contains(GENERATED_MARK)));
    Fault::script(format!("{} has no {kind} '{}'{hint}", layout.name, name.text()))
}
