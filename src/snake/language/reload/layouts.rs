//! Gives live objects the layouts that their classes have now.

use super::journal::Journal;
use crate::snake::language::class_objects::{MissingDefaults, place_of};
use crate::snake::language::defaults::fingerprint;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::ClassCell;
use crate::snake::vm::interpreter::call_to_end;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{Instance, Script, ScriptVersion};
use crate::snake::vm::values::{ClassLayout, ClassObject, FieldSlot, VmValue, tag};
use foldhash::HashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The classes whose objects may be where the script's are, and may lack the newest layout. One that has none now,
/// since its base is in the middle of an edit, is left for the reload that gives it one.
pub fn outdated_classes(vm: &Vm, script: &Script) -> Vec<Rc<ClassCell>> {
    let mut classes = vm.classes.in_use();
    classes.retain(|class| {
        let is_concerned = class.key.script == script.id
            || (script.shares_code() && vm.modules.script(class.key.script).is_some());
        is_concerned && vm.classes.layout_of(&vm.memory, class).is_ok() && class.has_outdated_objects.get()
    });
    classes
}

/// The fingerprints of the computed defaults of fields that an edit has changed, by their hashes. An object does not
/// remember what it was given, so each is computed once more, where that is harmless.
#[derive(Default)]
pub struct OldFieldDefaults(HashMap<u64, u64>);

impl OldFieldDefaults {
    /// The old version is still the current one. The instance is any of the script's that has its defaults.
    pub fn compute(vm: &Vm, instance: &Instance, old: &ScriptVersion, new: &ScriptVersion) -> Self {
        let mut fingerprints = HashMap::default();
        for (class, definition) in &old.code_for(instance.owner).classes {
            let Some((_, edited)) = new.module.classes.iter().find(|(other, _)| other.id == class.id) else {
                continue;
            };
            for field in &definition.fields {
                let Some(default) = field.slot.computed.filter(|default| default.is_repeatable) else {
                    continue;
                };
                let mut namesakes =
                    edited.fields.iter().filter(|other| other.slot.name.equals(field.slot.name));
                let is_edited = namesakes.any(|other| other.slot.computed != Some(default));
                let Some(function) =
                    field.initializer.as_ref().and_then(|cell| cell.current()).filter(|_| is_edited)
                else {
                    continue;
                };

                // SAFETY: no value is kept here, and the script keeps the function while it runs.
                let run = || unsafe { call_to_end(vm, instance, function.as_ref().into(), &[]) };
                let value = vm.services.callback(instance.owner.slot(), run).ok();
                fingerprints.extend(
                    value.and_then(|value| fingerprint(vm, value)).map(|print| (default.hash, print)),
                );
            }
        }
        Self(fingerprints)
    }
}

/// Nothing that it does runs a script, or the collector.
pub struct Reshaper<'a, 'vm> {
    pub vm: &'vm Vm,
    pub old_defaults: &'a OldFieldDefaults,
    pub journal: &'a mut Journal<'vm>,
    pub missing: &'a mut MissingDefaults,
    pub warnings: &'a mut BTreeSet<String>,
}

impl Reshaper<'_, '_> {
    pub fn update(&mut self, objects: &[ClassObject]) -> VmResult<()> {
        for &object in objects {
            if let Some(layout) = new_layout_of(self.vm, object) {
                self.reshape(object, layout)?;
            }
        }
        // Whether an object fits a type depends on its layout, so this waits until each has its own.
        for &object in objects {
            self.enforce_types(object);
        }
        Ok(())
    }

    fn reshape(&mut self, object: ClassObject, layout: &ClassLayout) -> VmResult<()> {
        let old_fields = &object.layout().fields;
        let mut values = Vec::with_capacity(layout.fields.len());
        for (position, field) in layout.fields.iter().enumerate() {
            let old = old_fields.iter().position(|old| old.name.equals(field.name));
            let kept = old.and_then(|old| self.kept_value(&old_fields[old], field, object.at(old)));
            if kept.is_none() && field.computed.is_some() {
                self.missing.add(object, position);
            }
            values.push(kept.unwrap_or(field.start));
        }

        self.journal.note_object(object);
        // SAFETY: the VM keeps every layout, and a reload waits until no such code runs.
        unsafe { object.reshape(&self.vm.memory.heap, layout, &values) }
    }

    /// `None` if the field gets its new default.
    fn kept_value(&self, before: &FieldSlot, after: &FieldSlot, value: VmValue) -> Option<VmValue> {
        if before == after {
            return Some(value);
        }
        let old_default = match before.computed {
            None => fingerprint(self.vm, renumbered_start(before, after)),
            // The value has the members' new numbers by now, and the fingerprint has the old.
            Some(_) if before.enumeration.is_some() && before.enumeration != after.enumeration => None,
            Some(default) if after.computed == Some(default) => None,
            Some(default) => self.old_defaults.0.get(&default.hash).copied(),
        };
        // No literal is a container, and to hash one could take long.
        let may_hold_it = before.computed.is_some() || !value.is(tag::ARRAY | tag::SHAPED | tag::CLOSURE);
        if may_hold_it && old_default.is_some() && old_default == fingerprint(self.vm, value) {
            return None;
        }

        let turns_float = before.start.is(tag::INT) && after.start.is(tag::FLOAT);
        Some(value.as_int().filter(|_| turns_float).map_or(value, |int| VmValue::float(int as f64)))
    }

    fn enforce_types(&mut self, object: ClassObject) {
        let (vm, layout) = (self.vm, object.layout());
        for (position, field) in layout.fields.iter().enumerate() {
            let value = object.at(position);
            let Some(ty) = field.ty.as_ref().filter(|ty| !ty.matches(value)) else { continue };
            let admitted = ty.admit(value);
            if (admitted.is_some() && value.is(tag::NULL)) || self.missing.has(object, position) {
                continue;
            }

            if admitted.is_none() {
                let refusal = ty.refusal(&format!("{}.{}", layout.name, field.name.text()), value);
                self.warnings
                    .insert(format!("{}{refusal}, so it gets its default", place_of(vm, layout, field)));
                if field.computed.is_some() {
                    self.missing.add(object, position);
                }
            }
            self.journal.note_object(object);
            object.set_at(&vm.memory.heap, position, admitted.unwrap_or(field.start));
        }
    }
}

/// `None` if the object has the layout that it should.
fn new_layout_of<'a>(vm: &Vm, object: ClassObject) -> Option<&'a ClassLayout> {
    let layout = vm.classes.at(object.layout().class).known_layout()?;
    (layout.shape != object.shape()).then_some(layout)
}

/// At most how much more memory the objects need for their new layouts.
pub fn growth_of(vm: &Vm, objects: &[ClassObject]) -> usize {
    let growth = |&object: &ClassObject| {
        let count = new_layout_of(vm, object)?.fields.len();
        (count > object.layout().fields.len()).then_some(count * size_of::<VmValue>())
    };
    objects.iter().filter_map(growth).sum()
}

/// The field's old default, with the number that it has now if it is a member of an enum.
fn renumbered_start(before: &FieldSlot, after: &FieldSlot) -> VmValue {
    let renumbered = || {
        let (old, new) =
            (&before.enumeration.as_ref()?.enumeration, &after.enumeration.as_ref()?.enumeration);
        new.value_of(old.name_of(before.start.as_int()?)?).filter(|_| old.name == new.name)
    };
    renumbered().map_or(before.start, VmValue::int)
}
