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
use crate::runtime::{Error, Result, ScriptId, Status};
use crate::snake::vm::loader::PreparedScript;
use crate::snake::vm::state::{GlobalVariable, Instance, SELF_VARIABLE, Script, ScriptVersion};
use backup::InstanceBackup;
use identity::IdentityKeeper;
use renewal::Renewals;
use std::collections::BTreeSet;
use std::rc::Rc;

impl Snake {
    /// Swaps a new version in, and returns the warnings. If a default cannot be worked out, the old version and its
    /// values come back.
    pub(super) fn replace(
        &self,
        script: &Rc<Script>,
        prepared: &PreparedScript,
        imports: &[(String, ScriptId)],
    ) -> Result<BTreeSet<String>> {
        if !script.runs.is_idle() || (script.shares_code() && self.vm.is_running()) {
            return Err(Error::new(
                Status::Busy,
                "a script cannot be replaced while its own code is running",
            ));
        }
        let old = script.current();
        let new = self.link(script, prepared, imports)?;
        let renewals = Renewals::between(&self.vm, &old, &new);
        let instances = self.vm.instances.of(script);
        self.vm.make_current(script, new.clone());

        let mut backups = Vec::new();
        let is_in_use = instances.iter().any(|instance| self.is_in_use(instance));
        let imports_ready = if is_in_use { self.initialize_imports(script) } else { Ok(()) };
        let outcome = imports_ready.and_then(|()| self.renew_variables(&instances, &renewals, &mut backups));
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
            let mut due: Vec<&GlobalVariable> = renewals.due_in(instance);
            if !self.is_in_use(instance) {
                due.retain(|variable| !instance.get(variable.index).is_none());
            }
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

    /// A module that nothing has needed yet gets its defaults when something does.
    fn is_in_use(&self, instance: &Instance) -> bool {
        !instance.is_module() || self.ready.has_defaults(instance.script.id)
    }

    /// Ends the tasks that the defaults of a refused version started. None has run yet.
    fn end_tasks_in(&self, refused: &ScriptVersion) {
        for (_, task) in self.vm.tasks.borrow().iter().filter(|(_, task)| task.is_unfinished.get()) {
            let code = task.stack.instruction().function().module();
            if refused.forms().any(|form| std::ptr::eq(code, &**form)) {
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
                instance.set(&self.vm.memory.heap, variable, instance.unset_value());
            }
        }
    }
}
