//! Keeps the arrays, maps and objects of an edited default the ones that they were.
//!
//! The game may hold any of them: `tower.kind = KINDS.arrow`. So each old object takes the contents of its counterpart
//! in the new value, and takes that one's place. An old object with no counterpart stays as it was.

use super::backup::InstanceBackup;
use super::matching::match_items;
use super::renewal::Renewals;
use crate::snake::language::objects::{ObjectSet, entries_of, is_object, replace_parts};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::GlobalVariable;
use crate::snake::vm::values::{Key, View, VmValue};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeSet;

/// Works through one instance's renewed variables, in the order in which they get their defaults.
pub struct IdentityKeeper<'a, 'instance> {
    vm: &'a Vm,
    renewals: &'a Renewals<'a>,
    backup: &'a mut InstanceBackup<'instance>,
    /// The places of the renewed constants whose contents the game has changed.
    changed_constants: &'a HashSet<u32>,
    warnings: &'a mut BTreeSet<String>,
}

impl<'a, 'instance> IdentityKeeper<'a, 'instance> {
    pub fn new(
        vm: &'a Vm,
        renewals: &'a Renewals<'a>,
        backup: &'a mut InstanceBackup<'instance>,
        changed_constants: &'a HashSet<u32>,
        warnings: &'a mut BTreeSet<String>,
    ) -> Self {
        Self { vm, renewals, backup, changed_constants, warnings }
    }

    /// The variable has just been given its new default. If this fails for want of room, it has changed nothing.
    pub fn keep_objects_of(&mut self, variable: &GlobalVariable) -> VmResult<()> {
        let memory = &*self.vm.memory;
        let instance = self.backup.instance;
        let old = self.backup.old_value(variable.index);
        let new = instance.get(variable.index);
        let Some(before) = self.renewals.old.variable(&variable.global.name) else { return Ok(()) };
        if !is_object(old) || !is_object(new) || old.bits() == new.bits() {
            return Ok(());
        }

        let borrowed = self.borrowed_objects(before, variable);
        let pairs = self.find_pairs(variable, old, new, &borrowed);
        let mut exchanges = Vec::with_capacity(pairs.len());
        let mut copies = Vec::new();
        for &(old, new) in &pairs {
            // An `init` may have put the new object elsewhere too, where it must keep its own fields.
            let copy =
                new.as_class_object().map(|object| object.copy(&memory.heap)).transpose()?.map(VmValue::from);
            copies.extend(copy);
            exchanges.push(self.backup.prepare_exchange(&memory.heap, old, copy.unwrap_or(new))?);
        }

        let old_by_new: HashMap<u64, VmValue> = pairs.iter().map(|(old, new)| (new.bits(), *old)).collect();
        let replacement = |part: VmValue| old_by_new.get(&part.bits()).copied();
        let mut visited = borrowed;
        for object in visited.add_reachable(memory, new).into_iter().chain(copies) {
            replace_parts(memory, object, replacement);
        }
        instance.set(&memory.heap, variable.index, replacement(new).unwrap_or(new));
        for exchange in exchanges {
            self.backup.exchange(&memory.heap, exchange);
        }
        Ok(())
    }

    /// The objects that the default did not make, but took from other variables: `const FIRST = KINDS.arrow;`.
    fn borrowed_objects(&self, before: &GlobalVariable, after: &GlobalVariable) -> ObjectSet {
        let mut borrowed = ObjectSet::default();
        for input in self.renewals.old.inputs_of(before) {
            borrowed.add_reachable(&self.vm.memory, self.backup.old_value(input.index));
        }
        for input in self.renewals.new.inputs_of(after) {
            borrowed.add_reachable(&self.vm.memory, self.backup.instance.get(input.index));
        }
        borrowed
    }

    /// Where the game has changed a constant, it may have put a part of another one in it. That must not be overwritten.
    fn doubtful_objects(&self, variable: &GlobalVariable) -> ObjectSet {
        let mut doubtful = ObjectSet::default();
        if !self.changed_constants.contains(&variable.index) {
            return doubtful;
        }
        let old = self.renewals.old;
        for other in old.variables.iter().filter(|other| other.global.constant) {
            // Those that are computed from this one hold its own parts.
            let is_derived = old.inputs_of(other).any(|input| input.index == variable.index);
            if other.index != variable.index && !is_derived {
                doubtful.add_reachable(&self.vm.memory, self.backup.old_value(other.index));
            }
        }
        doubtful
    }

    /// Each old object with its counterpart. No object is in two pairs.
    fn find_pairs(
        &mut self,
        variable: &GlobalVariable,
        old: VmValue,
        new: VmValue,
        borrowed: &ObjectSet,
    ) -> Vec<(VmValue, VmValue)> {
        let memory = &*self.vm.memory;
        let doubtful = self.doubtful_objects(variable);
        let mut paired = ObjectSet::default();
        // A map knows such a key by its address, so the new one has to stay.
        for whole in ObjectSet::default().add_reachable(memory, new) {
            for (key, _) in entries_of(memory, whole) {
                paired.add(key);
            }
        }
        let mut pairs = Vec::new();
        let mut pending = vec![(old, new)];
        while let Some((old, new)) = pending.pop() {
            let is_free =
                |object| is_object(object) && !borrowed.contains(object) && !paired.contains(object);
            if !are_alike(old, new) || old.bits() == new.bits() || !is_free(old) || !is_free(new) {
                continue;
            }
            if doubtful.contains(old) {
                self.warnings.insert(format!(
                    "{}:{}: the game has changed the contents of {}, so the edit does not reach the parts that it \
                     shares with another constant",
                    variable.file, variable.global.position.line, variable.global.name
                ));
                continue;
            }

            paired.add(old);
            paired.add(new);
            pairs.push((old, new));
            match (old.view(), new.view()) {
                (View::Array(old), View::Array(new)) => pending.extend(match_items(self.vm, old, new)),
                (View::Map(old), View::Map(new)) => {
                    for (key, value) in new.entries(memory) {
                        let counterpart = Key::of(key).and_then(|key| old.get(memory, key));
                        pending.extend(counterpart.map(|counterpart| (counterpart, value)));
                    }
                }
                (View::ClassObject(old), View::ClassObject(new)) => {
                    pending.extend(old.fields().zip(new.fields()).map(|((_, old), (_, new))| (old, new)));
                }
                _ => {}
            }
        }
        pairs
    }
}

/// Whether one can take the other's contents.
fn are_alike(old: VmValue, new: VmValue) -> bool {
    let class_of = |value: VmValue| value.as_class_object().map(|object| (object.shape(), object.home()));
    old.tag() == new.tag() && class_of(old) == class_of(new)
}
