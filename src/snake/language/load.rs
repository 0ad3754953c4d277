//! Taking a script in, and carrying its instances over to a new version.

use super::{Snake, defaults};
use crate::runtime::{
    CodeSwap, Error, Result, ScriptChange, ScriptDefinition, ScriptId, Services, SourceId, Status, UnitCode,
};
use crate::snake::bytecode::Initial;
use crate::snake::vm::array::Array;
use crate::snake::vm::instance::{Instance, Origin, Owner};
use crate::snake::vm::link::Unit;
use crate::snake::vm::script::{Script, Variable, Version};
use crate::snake::vm::value::Value;
use std::rc::Rc;

/// What a reload does to one variable.
enum Renewal {
    Keep,
    /// It is new, or a `const` whose definition has changed.
    Always,
    /// Its default has been edited. The old one was a literal with this fingerprint, or else was computed.
    IfUntouched(Option<u64>),
}

/// Each file is swapped in by itself, and needs nothing done afterwards.
pub struct SnakeSwap<'a>(pub &'a Snake);

impl CodeSwap for SnakeSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let (source, unit) = *code.downcast::<(SourceId, Unit)>().expect("Snake prepared it");
        let has_update = unit.script.program.function_named("OnUpdate").is_some();
        self.0.load(scripts[0], source, unit)?;
        Ok(vec![ScriptChange::Defined(
            scripts[0],
            ScriptDefinition { source, unattachable: None, has_update },
        )])
    }
}

impl Snake {
    fn load(&self, id: ScriptId, source: SourceId, unit: Unit) -> Result<()> {
        // A script whose file was gone for a while is still known if it has instances.
        if let Ok(script) = self.script(id) {
            self.replace(self.vm.rt(), &script, unit)?;
        } else {
            let script = Rc::new(Script::new(id));
            let version = self.link(&script, unit)?;
            script.make_current(&self.vm, version);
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

    fn link(&self, script: &Script, unit: Unit) -> Result<Rc<Version>> {
        self.vm.link(script, unit).map(Rc::new).map_err(|fault| fault.into_error(self.vm.rt()))
    }

    /// Swaps a new version in. If a default cannot be worked out, the old version and its values come back.
    fn replace(&self, rt: &Services, script: &Rc<Script>, unit: Unit) -> Result<()> {
        if !script.runs.is_idle() {
            return Err(Error::new(
                Status::Busy,
                "a script cannot be replaced while its own code is running",
            ));
        }
        let (vm, old) = (&self.vm, script.current());
        let new = self.link(script, unit)?;
        let renewals: Vec<Renewal> =
            new.variables.iter().map(|variable| self.renewal(&old, variable)).collect();
        let instances = vm.instances.of(script);
        script.make_current(vm, new.clone());

        let mut old_origins = Vec::new();
        let outcome = instances.iter().try_for_each(|instance| {
            let is_due =
                |(variable, renewal): &(&Variable, &Renewal)| self.is_due(instance, variable, renewal);
            let due: Vec<&Variable> =
                new.variables.iter().zip(&renewals).filter(is_due).map(|(variable, _)| variable).collect();
            if due.is_empty() {
                return Ok(());
            }
            self.tend_heap();
            self.back_up(instance)?;
            old_origins.push((instance, instance.origins.borrow().clone()));
            rt.callback(instance.owner.slot(), || defaults::assign(vm, instance, &new, due.iter().copied()))
        });
        for (instance, origins) in old_origins {
            let backup = instance.backup.replace(Value::NULL).as_array().filter(|_| outcome.is_err());
            if let Some(backup) = backup {
                backup
                    .iter()
                    .zip(0..)
                    .for_each(|(value, variable)| instance.set(&vm.memory.heap, variable, value));
                instance.origins.replace(origins);
            }
        }
        if outcome.is_err() {
            self.end_tasks_in(&new);
            script.make_current(vm, old.clone());
        }
        self.tidy(script, &instances);
        outcome
    }

    /// Ends the tasks that the defaults of a refused version started. None has run yet.
    fn end_tasks_in(&self, refused: &Version) {
        for task in self.vm.tasks.borrow().iter().filter(|task| task.is_unfinished.get()) {
            if std::ptr::eq(task.stack.instruction().function().module(), &*refused.module) {
                task.discard(&self.vm.memory.heap);
            }
        }
    }

    fn renewal(&self, old: &Version, variable: &Variable) -> Renewal {
        match old.variable(&variable.global.name) {
            Some(before)
                if before.definition == variable.definition
                    && before.global.constant == variable.global.constant =>
            {
                Renewal::Keep
            }
            Some(before) if !variable.global.constant => Renewal::IfUntouched(match &before.global.initial {
                Initial::Literal(literal) => defaults::build(&self.vm, literal)
                    .ok()
                    .and_then(|value| defaults::fingerprint(&self.vm, value)),
                Initial::Computed(_) => None,
            }),
            _ => Renewal::Always,
        }
    }

    fn is_due(&self, instance: &Instance, variable: &Variable, renewal: &Renewal) -> bool {
        let holds =
            |default: u64| defaults::fingerprint(&self.vm, instance.get(variable.index)) == Some(default);
        match (renewal, instance.origin(variable.index)) {
            (Renewal::Always, _) | (_, Some(Origin::Lost)) => true,
            (Renewal::IfUntouched(_), Some(Origin::Computed(default)))
            | (&Renewal::IfUntouched(Some(default)), _) => holds(default),
            _ => false,
        }
    }

    fn back_up(&self, instance: &Instance) -> Result<()> {
        let heap = &self.vm.memory.heap;
        let copy = Array::from_fn(heap, instance.variable_count(), |variable| instance.get(variable as u32));
        instance.backup.set(copy.map_err(|fault| fault.into_error(self.vm.rt()))?.into());
        heap.barrier(instance.backup.get());
        Ok(())
    }

    /// Frees the old code that no task is in, and the values of variables that no code has any more.
    fn tidy(&self, script: &Rc<Script>, instances: &[Rc<Instance>]) {
        script.drop_unused_versions(&self.vm);
        let used = script.variables_in_use();
        for variable in (1..script.variable_count() as u32).filter(|variable| !used.contains(variable)) {
            instances.iter().for_each(|instance| instance.set(&self.vm.memory.heap, variable, Value::NULL));
        }
    }
}
