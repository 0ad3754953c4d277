//! Putting a new version of a script under its instances and tasks.
//!
//! | | |
//! |---|---|
//! | `renewal` | which variables get their new defaults |
//! | `identity`, `matching` | keeping the arrays and maps of an edited default the same objects |
//! | `backup` | undoing all that, if a default fails |
//! | `running_code` | bringing edited constants to the tasks that are still in old code |

mod backup;
mod identity;
mod matching;
mod renewal;
mod running_code;

pub use running_code::RelinkableVersions;

use super::{Snake, defaults};
use crate::runtime::{Error, Result, Status};
use crate::snake::vm::loader::PreparedScript;
use crate::snake::vm::state::{GlobalVariable, Instance, SELF_VARIABLE, Script, ScriptVersion};
use crate::snake::vm::values::VmValue;
use backup::InstanceBackup;
use identity::IdentityKeeper;
use renewal::Renewals;
use std::collections::BTreeSet;
use std::rc::Rc;

impl Snake {
    /// Swaps a new version in, and returns the warnings. If a default cannot be worked out, the old version and its
    /// values come back.
    pub(super) fn replace(&self, script: &Rc<Script>, prepared: &PreparedScript) -> Result<BTreeSet<String>> {
        if !script.runs.is_idle() {
            return Err(Error::new(
                Status::Busy,
                "a script cannot be replaced while its own code is running",
            ));
        }
        let old = script.current();
        let new = self.link(script, prepared)?;
        let renewals = Renewals::between(&self.vm, &old, &new);
        let instances = self.vm.instances.of(script);
        self.vm.make_current(script, new.clone());

        let mut backups = Vec::new();
        let outcome = self.renew_variables(&instances, &renewals, &mut backups);
        for backup in backups {
            if outcome.is_err() {
                backup.restore(&self.vm.memory.heap);
            }
            backup.discard();
        }
        if outcome.is_ok() {
            renewals.convert_numbers(&instances);
        } else {
            self.end_tasks_in(&new);
            self.vm.make_current(script, old.clone());
        }
        self.drop_leftovers(script, &instances);
        outcome
    }

    /// Gives new defaults to the variables that are due for one, and returns the warnings. Each instance that this
    /// changes gets a backup first.
    fn renew_variables<'a>(
        &self,
        instances: &'a [Rc<Instance>],
        renewals: &Renewals,
        backups: &mut Vec<InstanceBackup<'a>>,
    ) -> Result<BTreeSet<String>> {
        let vm = &self.vm;
        let mut warnings = BTreeSet::new();
        for instance in instances {
            let due: Vec<&GlobalVariable> = renewals.due_in(instance);
            if due.is_empty() {
                continue;
            }

            self.pay_for_allocation();
            let backup = InstanceBackup::of(instance, &vm.memory.heap);
            let backup = backups.push_mut(backup.map_err(|fault| fault.into_error(&vm.services))?);
            let mut keeper = IdentityKeeper::new(vm, renewals, backup, &due, &mut warnings);
            vm.services.callback(instance.owner.slot(), || {
                defaults::assign_then(vm, instance, renewals.new, due.iter().copied(), |variable| {
                    keeper.keep_objects_of(variable)
                })
            })?;
        }
        Ok(warnings)
    }

    /// Ends the tasks that the defaults of a refused version started. None has run yet.
    fn end_tasks_in(&self, refused: &ScriptVersion) {
        for (_, task) in self.vm.tasks.borrow().iter().filter(|(_, task)| task.is_unfinished.get()) {
            if std::ptr::eq(task.stack.instruction().function().module(), &*refused.module) {
                task.discard(&self.vm.memory.heap);
            }
        }
    }

    /// Frees the old code that no task is in, and the values of variables that no code has any more.
    fn drop_leftovers(&self, script: &Rc<Script>, instances: &[Rc<Instance>]) {
        script.drop_unused_versions(&self.vm.tasks.borrow());
        let used = script.variables_in_use();
        for variable in
            (SELF_VARIABLE + 1..script.variable_count() as u32).filter(|variable| !used.contains(variable))
        {
            for instance in instances {
                instance.set(&self.vm.memory.heap, variable, VmValue::NULL);
            }
        }
    }
}
