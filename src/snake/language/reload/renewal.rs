//! Decides which of an instance's variables a reload gives their new defaults.

use super::journal::Journal;
use crate::snake::bytecode::{Constant, Initial, Literal};
use crate::snake::language::defaults::Fingerprints;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{DefaultOrigin, GlobalVariable, Instance, ScriptVersion};
use crate::snake::vm::values::VmValue;
use foldhash::HashSet;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What a reload does to one variable.
#[derive(Clone, Copy)]
enum Renewal {
    Keep,
    /// It is new, or a `const` whose definition has changed.
    Always,
    /// Its default has been edited, so it changes where it still holds the old one.
    IfUntouched,
    /// Something that its default is computed from has been edited. Computing it again gives what a new instance would
    /// have, but only where the variables that it reads are untouched too.
    IfInputsUntouched,
}

/// The new version's variables that get their defaults in one instance.
pub struct DueVariables<'a> {
    /// In the order of their declarations.
    pub variables: Vec<&'a GlobalVariable>,
    /// The places of the constants among them whose contents the game has changed.
    pub changed_constants: HashSet<u32>,
}

pub struct Renewals<'a> {
    vm: &'a Vm,
    pub old: &'a ScriptVersion,
    pub new: &'a ScriptVersion,
    /// One for each of the new version's variables.
    renewals: Vec<Renewal>,
    old_defaults: Fingerprints<'a>,
}

impl<'a> Renewals<'a> {
    pub fn between(vm: &'a Vm, old: &'a ScriptVersion, new: &'a ScriptVersion) -> Self {
        let renewal_of = |variable: &GlobalVariable| match old.variable(&variable.global.name) {
            Some(before) => renewal(before, variable),
            None => Renewal::Always,
        };
        let renewals = new.variables.iter().map(renewal_of).collect();
        Self { vm, old, new, renewals, old_defaults: Fingerprints::new(vm) }
    }

    /// The reload has not changed any value yet.
    pub fn due_in(&self, instance: &Instance) -> DueVariables<'a> {
        let variables = self.new.variables.iter().zip(&self.renewals);
        let due = variables.filter(|(variable, renewal)| self.is_due(instance, variable, **renewal));
        let variables: Vec<_> = due.map(|(variable, _)| variable).collect();
        let changed = variables
            .iter()
            .filter(|variable| variable.global.constant && !self.is_untouched(instance, variable));
        DueVariables { changed_constants: changed.map(|variable| variable.index).collect(), variables }
    }

    /// Converts the values that are kept to the types of their variables. A variable whose value does not fit is due.
    pub fn enforce_types(
        &self,
        instance: &Rc<Instance>,
        due: &mut DueVariables<'a>,
        journal: &mut Journal,
        warnings: &mut BTreeSet<String>,
    ) {
        let mut next_due = 0;
        for variable in &self.new.variables {
            if due.variables.get(next_due).is_some_and(|other| other.index == variable.index) {
                next_due += 1;
                continue;
            }
            let value = instance.get(variable.index);
            let Some(ty) = variable.check.as_ref().filter(|_| !value.is_none()) else { continue };
            match ty.admit(value) {
                Some(same) if same.tag() == value.tag() => {}
                Some(converted) => journal.set_variable(instance, variable.index, converted),
                None => {
                    let refusal = ty.refusal(&format!("'{}'", variable.global.name), value);
                    let line = variable.global.position.line;
                    warnings.insert(format!("{}:{line}: {refusal}, so it gets its default", variable.file));
                    due.variables.insert(next_due, variable);
                    next_due += 1;
                }
            }
        }
    }

    /// The reload of a module's enum may have noted what a literal default had become. The new literal says that now.
    pub fn forget_renumbered_defaults(&self, instances: &[Rc<Instance>]) {
        let has_literal = |variable: &&GlobalVariable| matches!(variable.global.initial, Initial::Literal(_));
        for variable in
            self.new.variables.iter().filter(|variable| variable.enumeration.is_some()).filter(has_literal)
        {
            for instance in instances {
                if let Some(DefaultOrigin::Computed(_)) = instance.origin(variable.index) {
                    instance.set_origin(variable.index, None);
                }
            }
        }
    }

    fn is_due(&self, instance: &Instance, variable: &GlobalVariable, renewal: Renewal) -> bool {
        if instance.origin(variable.index) == Some(DefaultOrigin::Lost) {
            return true;
        }
        match renewal {
            Renewal::Keep => false,
            Renewal::Always => true,
            Renewal::IfUntouched => self.is_untouched(instance, variable),
            Renewal::IfInputsUntouched => {
                let mut inputs = self.new.inputs_of(variable).filter(|input| !input.global.constant);
                self.is_untouched(instance, variable)
                    && inputs.all(|input| self.is_untouched(instance, input))
            }
        }
    }

    /// Whether the variable still holds the old version's default. A new one counts as doing so.
    fn is_untouched(&self, instance: &Instance, variable: &GlobalVariable) -> bool {
        let before = self.old.variable(&variable.global.name);
        before.is_none_or(|before| self.old_defaults.holds_default(instance, before))
    }

    /// Where a default has changed from an int to a float, the values that were kept follow it. Otherwise the new code's
    /// divisions would be whole ones.
    pub fn convert_numbers(&self, instances: &[Rc<Instance>]) {
        for variable in &self.new.variables {
            let Some(before) = self.old.variable(&variable.global.name) else { continue };
            let (Some(Constant::Int(_)), Some(Constant::Float(_))) = (scalar_of(before), scalar_of(variable))
            else {
                continue;
            };
            for instance in instances {
                if let Some(int) = instance.get(variable.index).as_int() {
                    instance.set(&self.vm.memory.heap, variable.index, VmValue::float(int as f64));
                }
            }
        }
    }
}

fn renewal(before: &GlobalVariable, after: &GlobalVariable) -> Renewal {
    let is_same_kind = before.global.constant == after.global.constant;
    if is_same_kind && before.definition.full_hash == after.definition.full_hash {
        Renewal::Keep
    } else if after.global.constant {
        Renewal::Always
    } else if !is_same_kind || before.definition.own_hash != after.definition.own_hash {
        Renewal::IfUntouched
    } else if before.definition.asks_the_game || after.definition.asks_the_game {
        // It would be given the time, place or dice of now, and not those of when the instance was made.
        Renewal::Keep
    } else {
        Renewal::IfInputsUntouched
    }
}

fn scalar_of(variable: &GlobalVariable) -> Option<&Constant> {
    match &variable.global.initial {
        Initial::Literal(Literal::Constant(constant)) => Some(constant),
        _ => None,
    }
}
