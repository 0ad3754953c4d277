//! Decides which of an instance's variables a reload gives their new defaults.

use crate::snake::bytecode::{Constant, Initial, Literal};
use crate::snake::language::defaults::Fingerprints;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{DefaultOrigin, GlobalVariable, Instance, ScriptVersion};
use crate::snake::vm::values::VmValue;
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

    /// The new version's variables that get their defaults in this instance.
    pub fn due_in(&self, instance: &Instance) -> Vec<&'a GlobalVariable> {
        let variables = self.new.variables.iter().zip(&self.renewals);
        let due = variables.filter(|(variable, renewal)| self.is_due(instance, variable, **renewal));
        due.map(|(variable, _)| variable).collect()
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
    pub fn is_untouched(&self, instance: &Instance, variable: &GlobalVariable) -> bool {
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
