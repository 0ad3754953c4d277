//! Keeps the members of an edited enum the same by name, in the variables and fields that are known to hold them.
//!
//! The reload of the script that declares the enum does this everywhere. Those that import it are reloaded afterwards,
//! and find it done. So an array that they share is renumbered only once.

use super::journal::Journal;
use crate::runtime::{Enum, ScriptId};
use crate::snake::bytecode::{Enumeration, Initial};
use crate::snake::language::defaults::fingerprint;
use crate::snake::language::objects::ObjectSet;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{GlobalVariable, Instance, ScriptVersion};
use crate::snake::vm::values::{ClassObject, EnumUse, VmValue};
use foldhash::HashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

/// One enum before and after the edit.
struct EnumEdit {
    old: Enum,
    new: Enum,
}

impl EnumEdit {
    /// The member's new number, or the name of one that is gone. An int that was no member stays as it is.
    fn number_for(&self, number: i64) -> Result<i64, &str> {
        let Some(name) = self.old.name_of(number) else { return Ok(number) };
        let is_renamed = self.new.name_of(number).is_some_and(|now| self.old.value_of(now).is_none());
        self.new.value_of(name).or(is_renamed.then_some(number)).ok_or(name)
    }

    fn changes_numbers(&self) -> bool {
        self.old.members.iter().any(|&(_, number)| self.number_for(number) != Ok(number))
    }

    /// What stands for a member that is gone: the default of the place that held it, or else the first member.
    fn substitute(&self, place: &EnumUse, default: Option<i64>) -> i64 {
        let default = default.and_then(|number| self.new.value_of(place.enumeration.name_of(number)?));
        default.or(self.new.members.first().map(|&(_, number)| number)).unwrap_or(0)
    }
}

pub struct Renumbering {
    script: ScriptId,
    /// By the enum's name.
    edits: HashMap<String, EnumEdit>,
    file: String,
    finished_arrays: ObjectSet,
    pub warnings: BTreeSet<String>,
}

impl Renumbering {
    pub fn between(script: ScriptId, file: &str, old: &ScriptVersion, new: &ScriptVersion) -> Self {
        Self::of_enums(script, file, &old.enums, &new.enums)
    }

    pub fn of_enums(script: ScriptId, file: &str, old: &[Enumeration], new: &[Enumeration]) -> Self {
        let as_enum = |declared: &Enumeration| Enum {
            name: declared.name.clone(),
            members: declared.members.clone(),
            is_flags: false,
        };
        let mut edits = HashMap::default();
        // The copy of a module's enum has a colon in its name.
        for before in old.iter().filter(|before| !before.name.contains(':')) {
            let after = new.iter().find(|after| after.name == before.name);
            let edit = after.map(|after| EnumEdit { old: as_enum(before), new: as_enum(after) });
            edits.extend(edit.filter(EnumEdit::changes_numbers).map(|edit| (before.name.clone(), edit)));
        }
        Self {
            script,
            edits,
            file: file.to_owned(),
            finished_arrays: ObjectSet::default(),
            warnings: BTreeSet::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    pub fn concerns(&self, place: &EnumUse) -> bool {
        place.script == self.script && self.edits.contains_key(&place.enumeration.name)
    }

    /// `version` is the one that the instance's values are of.
    pub fn renumber_variables(
        &mut self,
        journal: &mut Journal,
        instance: &Rc<Instance>,
        version: &ScriptVersion,
    ) {
        for variable in &version.variables {
            if let Some(place) = &variable.enumeration
                && let Some(number) = self.renumber(
                    journal,
                    instance.get(variable.index),
                    place,
                    place.depth,
                    variable.int_default(),
                )
            {
                journal.set_variable(instance, variable.index, number);
            }
        }
    }

    pub fn renumber_fields(&mut self, vm: &Vm, journal: &mut Journal, object: ClassObject) {
        for (position, field) in object.layout().fields.iter().enumerate() {
            if let Some(place) = &field.enumeration
                && let Some(number) =
                    self.renumber(journal, object.at(position), place, place.depth, field.start.as_int())
            {
                journal.note_object(object);
                object.set_at(&vm.memory.heap, position, number);
            }
        }
    }

    /// The fingerprint that a variable with a literal default has now if it held that default.
    pub fn renumbered_default(&mut self, vm: &Vm, variable: &GlobalVariable) -> Option<u64> {
        let place = variable.enumeration.as_ref().filter(|place| self.concerns(place))?;
        let Initial::Literal(literal) = &variable.global.initial else { return None };
        let default = literal_value(&vm.memory, literal).ok()?;
        // The collector may have run since the last of those was met, and given its address to another.
        self.finished_arrays = ObjectSet::default();
        let number =
            self.renumber(&mut Journal::new(vm), default, place, place.depth, variable.int_default());
        fingerprint(vm, number.unwrap_or(default))
    }

    /// For a value that nothing has seen yet, so that there is nothing to undo. An array is changed where it is.
    pub fn renumbered(&mut self, vm: &Vm, value: VmValue, place: &EnumUse, default: Option<i64>) -> VmValue {
        self.renumber(&mut Journal::new(vm), value, place, place.depth, default).unwrap_or(value)
    }

    /// Gives a member's new number, if that is another. An array is changed where it is.
    fn renumber(
        &mut self,
        journal: &mut Journal,
        value: VmValue,
        place: &EnumUse,
        depth: usize,
        default: Option<i64>,
    ) -> Option<VmValue> {
        if !self.concerns(place) {
            return None;
        }
        if depth > 0 {
            let array = value.as_array().filter(|_| self.finished_arrays.add(value))?;
            for (index, item) in array.iter().enumerate() {
                if let Some(number) = self.renumber(journal, item, place, depth - 1, None) {
                    journal.set_item(array, index, number);
                }
            }
            return None;
        }

        let (old, edit) = (value.as_int()?, &self.edits[&place.enumeration.name]);
        let new = edit.number_for(old).unwrap_or_else(|gone| {
            let substitute = edit.substitute(place, default);
            let (name, member) = (&edit.new.name, edit.new.name_of(substitute).unwrap_or_default());
            self.warnings.insert(format!(
                "{}: {name}.{gone} is gone, so what held it has {name}.{member} now",
                self.file
            ));
            substitute
        });
        (new != old).then(|| VmValue::int(new))
    }
}
