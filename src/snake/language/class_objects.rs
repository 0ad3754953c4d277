//! Objects that get fields from outside their scripts: in a reload, from a save or from an inspector. No `init` runs for
//! those, but a field that is given no value needs its default.

use crate::runtime::{LogLevel, Result};
use crate::snake::bytecode::{Constant, Literal};
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::code::{FieldDefinition, VmFunction};
use crate::snake::vm::interpreter::call_to_end;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{ClassLayout, ClassObject, FieldSlot, NO_HOME, VmValue, tag};
use foldhash::HashSet;
use std::collections::BTreeSet;
use std::rc::Rc;

/// An object of the class at this place in the VM's table, as the instance's code would begin one. The class is the
/// instance's script's or a module's.
pub fn blank_object(vm: &Vm, instance: &Instance, class: u32) -> VmResult<ClassObject> {
    let class = vm.classes.at(class);
    let home = if class.key.is_of_module || class.key.is_builtin { NO_HOME } else { instance.home };
    let layout = vm.classes.layout_of(&vm.memory, &class)?;
    vm.memory.heap.admit(layout.fields.len() * size_of::<VmValue>())?;
    // SAFETY: the VM keeps every layout.
    unsafe { ClassObject::new(&vm.memory.heap, layout, home) }
}

/// `file:line: ` for a message about a field.
pub fn place_of(vm: &Vm, layout: &ClassLayout, field: &FieldSlot) -> String {
    let definition = vm.classes.field_of(layout.class, field.name.text());
    let place = |field: &FieldDefinition| {
        Some(format!("{}:{}: ", field.file.as_ref()?, field.declaration.position.line))
    };
    definition.as_deref().and_then(place).unwrap_or_default()
}

/// The fields that are null until their defaults have been computed.
#[derive(Default)]
pub struct MissingDefaults {
    fields: Vec<(ClassObject, usize)>,
    /// The same by the objects' addresses.
    known: HashSet<(u64, usize)>,
}

impl MissingDefaults {
    pub fn add(&mut self, object: ClassObject, position: usize) {
        if self.known.insert((VmValue::from(object).bits(), position)) {
            self.fields.push((object, position));
        }
    }

    /// Adds each field of a blank object that has a computed default, unless `is_given` says so of its position.
    pub fn add_others(&mut self, object: ClassObject, is_given: impl Fn(usize) -> bool) {
        for (position, field) in object.layout().fields.iter().enumerate() {
            if field.computed.is_some() && !is_given(position) {
                self.add(object, position);
            }
        }
    }

    pub fn has(&self, object: ClassObject, position: usize) -> bool {
        self.known.contains(&(VmValue::from(object).bits(), position))
    }

    /// Computes each in its object's home. One that needs no instance may run in `host`.
    ///
    /// # Safety
    /// As for `Vm::collect`, but that it keeps its own objects.
    pub unsafe fn compute(self, vm: &Vm, host: Option<&Rc<Instance>>) -> Result<()> {
        let kept = vm.keep_values();
        for &(object, _) in &self.fields {
            kept.keep(object.into());
        }

        let mut warnings = BTreeSet::new();
        for (object, position) in self.fields {
            // An earlier default may have given it a value.
            if !object.at(position).is(tag::NULL) {
                continue;
            }
            let (layout, field) = (object.layout(), &object.layout().fields[position]);
            let definition = vm.classes.field_of(layout.class, field.name.text());
            // SAFETY: the caller's promise.
            let computed =
                definition.as_ref().and_then(|field| unsafe { run_default(vm, object, field, host) });
            let admit = |value| field.ty.as_ref().map_or(Some(value), |ty| ty.admit(value));
            let value = match computed.transpose()?.and_then(admit) {
                Some(value) => value,
                None => {
                    let (place, name) = (place_of(vm, layout, field), field.name.text());
                    warnings.insert(format!(
                        "{place}the default of {}.{name} needs an instance that is gone, so some objects have an empty one",
                        layout.name
                    ));
                    empty_value(vm, field, definition.as_deref())
                        .map_err(|fault| fault.into_error(&vm.services))?
                }
            };
            object.set_at(&vm.memory.heap, position, value);
        }
        for warning in warnings {
            vm.services.log(LogLevel::Warning, &warning);
        }
        Ok(())
    }
}

/// `None` if there is no instance that it can run in.
///
/// # Safety
/// As for `Vm::collect`.
unsafe fn run_default(
    vm: &Vm,
    object: ClassObject,
    field: &FieldDefinition,
    host: Option<&Rc<Instance>>,
) -> Option<Result<VmValue>> {
    // SAFETY: nothing is reloaded while a script runs.
    let function: &VmFunction = unsafe { field.initializer.as_ref()?.current()?.as_ref() };
    let home = vm
        .instances
        .with_home(object.home())
        .filter(|home| !function.needs_instance || home.script.owns(function));
    let module = || vm.instances.get(Owner::Shared(vm.classes.at(object.layout().class).key.script));
    let any = || {
        module().filter(|shared| shared.is_module()).or(host.cloned()).filter(|_| !function.needs_instance)
    };
    let instance = home.or_else(any).filter(|instance| instance.is_alive())?;
    // SAFETY: the caller's promise.
    Some(
        vm.services
            .callback(instance.owner.slot(), || unsafe { call_to_end(vm, &instance, function.into(), &[]) }),
    )
}

/// What a field of its type would be with no default.
fn empty_value(vm: &Vm, slot: &FieldSlot, definition: Option<&FieldDefinition>) -> VmResult<VmValue> {
    if slot.ty.as_ref().is_none_or(|ty| ty.takes_null) {
        return Ok(VmValue::NULL);
    }
    let first_member = slot.enumeration.as_ref().and_then(|known| known.enumeration.members.first());
    let zero = definition.and_then(|field| field.declaration.annotations.checked_type()?.zero());
    literal_value(
        &vm.memory,
        &zero.unwrap_or(Literal::Constant(Constant::Int(first_member.map_or(0, |(_, number)| *number)))),
    )
}
