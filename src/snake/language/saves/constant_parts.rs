//! Names for the arrays, maps and objects that the constants of an instance and of its modules are made of:
//! `KINDS.arrow`, `lib/items:ITEMS[sword]`.
//!
//! An item of an array is not named by its position, since an edit may insert another before it.

use super::CLASS_SEPARATOR;
use super::code_names::CodeNames;
use crate::snake::language::defaults::Fingerprints;
use crate::snake::language::objects::{ObjectSet, entries_of, is_object, label_of};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{View, VmValue};
use foldhash::HashMap;
use std::collections::VecDeque;

/// Each part with its name. A constant whose contents the game has changed has none: it is state, and no longer code.
pub fn name_constant_parts(vm: &Vm, instance: &Instance, names: &CodeNames) -> Vec<(String, VmValue)> {
    let mut seen = ObjectSet::default();
    let mut parts = parts_in(vm, instance, "", &mut seen);
    for (prefix, module) in names.module_instances() {
        parts.extend(parts_in(vm, &module, &prefix, &mut seen));
    }
    for (name, part) in &mut parts {
        if let Some(class) = part.as_class_object().and_then(|object| names.of_class(object)) {
            *name = format!("{name}{CLASS_SEPARATOR}{class}");
        }
    }
    parts
}

fn parts_in(vm: &Vm, instance: &Instance, prefix: &str, seen: &mut ObjectSet) -> Vec<(String, VmValue)> {
    let version = instance.script.current();
    let defaults = Fingerprints::new(vm);
    let mut parts = Vec::new();
    for constant in version.variables.iter().filter(|variable| variable.global.constant) {
        let value = instance.get(constant.index);
        if !is_object(value) || !defaults.holds_default(instance, constant) {
            continue;
        }
        let mut pending = VecDeque::from([(format!("{prefix}{}", constant.global.name), value)]);
        while let Some((name, object)) = pending.pop_front() {
            if seen.add(object) {
                pending.extend(
                    steps_from(vm, object).into_iter().map(|(step, part)| (name.clone() + &step, part)),
                );
                parts.push((name, object));
            }
        }
    }
    parts
}

/// The object's own arrays, maps and objects, each with what it adds to the object's name.
fn steps_from(vm: &Vm, object: VmValue) -> Vec<(String, VmValue)> {
    let mut steps = Vec::new();
    match object.view() {
        View::Map(_) | View::ClassObject(_) => {
            let parts = entries_of(&vm.memory, object).filter(|(_, part)| is_object(*part));
            steps.extend(parts.map(|(key, part)| (format!(".{}", spell(key)), part)));
        }
        View::Array(array) => {
            let parts = array.iter().filter(|part| is_object(*part));
            steps.extend(parts.map(|part| (format!("[{}]", describe_item(vm, part)), part)));
        }
        _ => {}
    }

    let mut counts = HashMap::default();
    for (step, _) in &mut steps {
        let count = counts.entry(step.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            *step += &format!("#{count}");
        }
    }
    steps
}

/// The item's label, or else its first few values.
fn describe_item(vm: &Vm, item: VmValue) -> String {
    const MOST_VALUES: usize = 8;
    if let Some(label) = label_of(&vm.memory, item) {
        return spell(label);
    }
    let values: Vec<_> = match item.view() {
        View::Array(array) => array.iter().take(MOST_VALUES).map(spell).collect(),
        _ => entries_of(&vm.memory, item).take(MOST_VALUES).map(|(_, value)| spell(value)).collect(),
    };
    values.join(", ")
}

fn spell(value: VmValue) -> String {
    match value.view() {
        View::Str(text) => text.text().to_owned(),
        View::Bool(truth) => truth.to_string(),
        View::Int(int) => int.to_string(),
        View::Float(float) => format!("{float:?}"),
        View::Vector(vector) => format!("{:?}", &vector.lanes[..vector.size()]),
        _ => value.type_name().to_owned(),
    }
}
