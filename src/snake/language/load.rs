//! Loading a script, and carrying its instances over to a new version.

use super::{Snake, defaults};
use crate::runtime::{
    CodeSwap, Error, Result, ScriptChange, ScriptDefinition, ScriptId, SourceId, Status, UnitCode,
};
use crate::snake::bytecode::Initial;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::loader::{PreparedScript, link_script, literal_value};
use crate::snake::vm::state::{
    DefaultOrigin, GlobalVariable, Instance, SELF_VARIABLE, Script, ScriptVersion,
};
use crate::snake::vm::values::{Array, Heap, VmValue};
use std::rc::Rc;

/// What a reload does to one variable.
enum Renewal {
    Keep,
    /// It is new, or a `const` whose definition has changed.
    Always,
    /// Its default has been edited, so it changes where it still holds the old one.
    IfUntouched {
        /// The old default's fingerprint, if that was a literal. Each instance keeps that of a computed one.
        old_literal: Option<u64>,
    },
}

/// An instance as it was before a reload. Its values are in `Instance::backup`, where the collector sees them.
struct InstanceBackup<'a> {
    instance: &'a Instance,
    origins: Vec<(u32, DefaultOrigin)>,
}

impl<'a> InstanceBackup<'a> {
    fn of(instance: &'a Instance, heap: &Heap) -> VmResult<Self> {
        let values =
            Array::from_fn(heap, instance.variable_count(), |variable| instance.get(variable as u32))?;
        instance.backup.set(values.into());
        heap.barrier(values.into());
        Ok(Self { instance, origins: instance.origins.borrow().clone() })
    }

    fn restore(&self, heap: &Heap) {
        let Some(values) = self.instance.backup.get().as_array() else { return };
        for (variable, value) in values.iter().enumerate() {
            self.instance.set(heap, variable as u32, value);
        }
        self.instance.origins.replace(self.origins.clone());
    }
}

/// Each file is swapped in by itself, and needs nothing done afterwards.
pub struct SnakeSwap<'a>(pub &'a Snake);

impl CodeSwap for SnakeSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let (source, prepared) = *code.downcast::<(SourceId, PreparedScript)>().expect("Snake prepared it");
        let has_update = prepared.script.program.function_named("OnUpdate").is_some();
        self.0.load(scripts[0], source, prepared)?;
        Ok(vec![ScriptChange::Defined(
            scripts[0],
            ScriptDefinition { source, unattachable: None, has_update },
        )])
    }
}

impl Snake {
    fn load(&self, id: ScriptId, source: SourceId, prepared: PreparedScript) -> Result<()> {
        // A script whose file was gone for a while is still known if it has instances.
        if let Ok(script) = self.script(id) {
            self.replace(&script, prepared)?;
        } else {
            let script = Rc::new(Script::new(id));
            let version = self.link(&script, prepared)?;
            self.vm.make_current(&script, version);
            self.scripts.borrow_mut().insert(id, script);
        }
        self.sources.borrow_mut().insert(source, id);
        Ok(())
    }

    /// The file is gone. Attached instances keep their fields, and so their script, in case it comes back.
    pub(super) fn remove(&self, source: SourceId) {
        let Some(id) = self.sources.borrow_mut().remove(&source) else { return };
        self.vm.instances.remove(Owner::Shared(id));
        self.scripts
            .borrow_mut()
            .retain(|other, script| *other != id || !self.vm.instances.of(script).is_empty());
    }

    fn link(&self, script: &Script, prepared: PreparedScript) -> Result<Rc<ScriptVersion>> {
        link_script(&self.vm, script, prepared)
            .map(Rc::new)
            .map_err(|fault| fault.into_error(&self.vm.services))
    }

    /// Swaps a new version in. If a default cannot be worked out, the old version and its values come back.
    fn replace(&self, script: &Rc<Script>, prepared: PreparedScript) -> Result<()> {
        if !script.runs.is_idle() {
            return Err(Error::new(
                Status::Busy,
                "a script cannot be replaced while its own code is running",
            ));
        }
        let old = script.current();
        let new = self.link(script, prepared)?;
        let renewals: Vec<Renewal> =
            new.variables.iter().map(|variable| self.renewal(&old, variable)).collect();
        let instances = self.vm.instances.of(script);
        self.vm.make_current(script, new.clone());

        let mut backups = Vec::new();
        let outcome = self.renew_variables(&instances, &new, &renewals, &mut backups);
        for backup in backups {
            if outcome.is_err() {
                backup.restore(&self.vm.memory.heap);
            }
            backup.instance.backup.set(VmValue::NULL);
        }
        if outcome.is_err() {
            self.end_tasks_in(&new);
            self.vm.make_current(script, old.clone());
        }
        self.drop_leftovers(script, &instances);
        outcome
    }

    /// Gives new defaults to the variables that are due for one. Each instance that this changes gets a backup first.
    fn renew_variables<'a>(
        &self,
        instances: &'a [Rc<Instance>],
        new: &ScriptVersion,
        renewals: &[Renewal],
        backups: &mut Vec<InstanceBackup<'a>>,
    ) -> Result<()> {
        for instance in instances {
            let is_due =
                |(variable, renewal): &(&GlobalVariable, &Renewal)| self.is_due(instance, variable, renewal);
            let due: Vec<&GlobalVariable> =
                new.variables.iter().zip(renewals).filter(is_due).map(|(variable, _)| variable).collect();
            if due.is_empty() {
                continue;
            }

            self.pay_for_allocation();
            let backup = InstanceBackup::of(instance, &self.vm.memory.heap);
            backups.push(backup.map_err(|fault| fault.into_error(&self.vm.services))?);
            let assign = || defaults::assign(&self.vm, instance, new, due.iter().copied());
            self.vm.services.callback(instance.owner.slot(), assign)?;
        }
        Ok(())
    }

    /// Ends the tasks that the defaults of a refused version started. None has run yet.
    fn end_tasks_in(&self, refused: &ScriptVersion) {
        for (_, task) in self.vm.tasks.borrow().iter().filter(|(_, task)| task.is_unfinished.get()) {
            if std::ptr::eq(task.stack.instruction().function().module(), &*refused.module) {
                task.discard(&self.vm.memory.heap);
            }
        }
    }

    fn renewal(&self, old: &ScriptVersion, variable: &GlobalVariable) -> Renewal {
        let Some(before) = old.variable(&variable.global.name) else { return Renewal::Always };
        let is_unchanged =
            before.definition == variable.definition && before.global.constant == variable.global.constant;
        if is_unchanged {
            Renewal::Keep
        } else if variable.global.constant {
            Renewal::Always
        } else {
            Renewal::IfUntouched { old_literal: self.fingerprint_of_literal(&before.global.initial) }
        }
    }

    /// `None` if the default is computed, or if there is no memory to make its value.
    fn fingerprint_of_literal(&self, default: &Initial) -> Option<u64> {
        let Initial::Literal(literal) = default else { return None };
        let value = literal_value(&self.vm.memory, literal).ok()?;
        defaults::fingerprint(&self.vm, value)
    }

    /// Whether this instance's variable gets the new default.
    fn is_due(&self, instance: &Instance, variable: &GlobalVariable, renewal: &Renewal) -> bool {
        let computed_default = match instance.origin(variable.index) {
            Some(DefaultOrigin::Lost) => return true,
            Some(DefaultOrigin::Computed(fingerprint)) => Some(fingerprint),
            None => None,
        };
        match *renewal {
            Renewal::Keep => false,
            Renewal::Always => true,
            Renewal::IfUntouched { old_literal } => {
                let Some(old_default) = computed_default.or(old_literal) else { return false };
                defaults::fingerprint(&self.vm, instance.get(variable.index)) == Some(old_default)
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
