//! Brings a value from the engine into a place that has a schema. A map becomes an object where that has a class.

use super::conform;
use crate::runtime::{MapEntry, Type, Value};
use crate::snake::language::class_objects::{MissingDefaults, blank_object};
use crate::snake::vm::base::{Fault, VmResult};
use crate::snake::vm::boundary::import_value;
use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::library::objects::unknown_member;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{Array, ClassObject, TypeCheck, VmValue};
use bumpalo::Bump;

/// It runs no script, and so no collection.
pub struct TypedImporter<'a> {
    vm: &'a Vm,
    instance: &'a Instance,
    /// The fields that the maps have left out.
    pub missing: MissingDefaults,
}

impl<'a> TypedImporter<'a> {
    pub fn new(vm: &'a Vm, instance: &'a Instance) -> Self {
        Self { vm, instance, missing: MissingDefaults::default() }
    }

    /// `old` is what the place holds now. An object that replaces one of a subclass is of that subclass too, so that
    /// the engine can set what it has got.
    pub fn import(&mut self, schema: &FieldSchema, value: Value, old: Option<VmValue>) -> VmResult<VmValue> {
        let arena = Bump::new();
        self.build(schema, conform(schema, value, &arena).map_err(Fault::script)?, old)
    }

    fn build(&mut self, schema: &FieldSchema, value: Value, old: Option<VmValue>) -> VmResult<VmValue> {
        let heap = &self.vm.memory.heap;
        match (value, schema.class, schema.element.as_deref()) {
            (Value::Map(entries), Some(class), _) => self.object(class, entries.get(), old),
            (Value::List(items), _, Some(element)) if has_objects(element) => {
                heap.admit(items.len() * size_of::<VmValue>())?;
                let array = Array::from_fn(heap, items.len(), |_| VmValue::NULL)?;
                for (index, &item) in items.get().iter().enumerate() {
                    let old = old.and_then(VmValue::as_array).and_then(|old| old.get(index));
                    let item = self
                        .build(element, item, old)
                        .map_err(|fault| about(&format!("item {}", index + 1), fault))?;
                    array.set(heap, index, item);
                }
                Ok(array.into())
            }
            _ => import_value(self.vm, self.instance.owner, value),
        }
    }

    fn object(&mut self, class: u32, entries: &[MapEntry], old: Option<VmValue>) -> VmResult<VmValue> {
        let vm = self.vm;
        let is_like_it = |old: &ClassObject| {
            let own = vm.classes.at(old.layout().class);
            old.layout().lineage.contains(&vm.classes.at(class).id)
                && (own.key.is_of_module || own.key.script == self.instance.script.id)
        };
        let old = old.and_then(VmValue::as_class_object).filter(is_like_it);
        let object = blank_object(vm, self.instance, old.map_or(class, |old| old.layout().class))?;
        let layout = object.layout();

        let mut is_given = vec![false; layout.fields.len()];
        for entry in entries {
            let Value::String(name) = entry.key else {
                return Err(Fault::script(format!(
                    "the fields of {} have names, but a key is {}",
                    layout.name,
                    entry.key.type_name()
                )));
            };
            let name = name.as_str();
            let Some(position) = object.position_of(name) else {
                let name = vm.memory.string(name)?.as_str().expect("it is a string");
                return Err(unknown_member(vm, layout, name, "field"));
            };

            let schema = vm.classes.field_of(layout.class, name).and_then(|field| field.schema.clone());
            let old = old.and_then(|old| Some(old.at(old.position_of(name)?)));
            let value =
                self.import(schema.as_deref().unwrap_or(&FieldSchema::new(Type::Any)), entry.value, old);
            let admitted = value
                .and_then(|value| admit(layout.fields[position].ty.as_ref(), value).map_err(Fault::script));
            object.set_at(&vm.memory.heap, position, admitted.map_err(|fault| about(name, fault))?);
            is_given[position] = true;
        }
        self.missing.add_others(object, |position| is_given[position]);
        Ok(object.into())
    }
}

fn has_objects(schema: &FieldSchema) -> bool {
    schema.class.is_some() || schema.element.as_deref().is_some_and(has_objects)
}

/// The last check before a value from outside goes into a variable or a field. A schema knows less than its type does.
pub fn admit(ty: Option<&TypeCheck>, value: VmValue) -> Result<VmValue, String> {
    let Some(ty) = ty else { return Ok(value) };
    ty.admit(value).ok_or_else(|| ty.refusal("it", value))
}

fn about(part: &str, fault: Box<Fault>) -> Box<Fault> {
    match &*fault {
        Fault::Script(cause) => Fault::script(format!("{part}: {cause}")),
        _ => fault,
    }
}
