//! Brings a script's values over to its new version. The values that are kept are converted first, so that the defaults,
//! which are the only script code that runs, meet them as the new code expects them.

use super::backup::InstanceBackup;
use super::enums::Renumbering;
use super::identity::IdentityKeeper;
use super::journal::Journal;
use super::layouts::{OldFieldDefaults, Reshaper, growth_of, outdated_classes};
use super::reach::{Reach, is_concerned};
use super::renewal::{DueVariables, Renewals};
use crate::runtime::Result;
use crate::snake::language::Snake;
use crate::snake::language::class_objects::MissingDefaults;
use crate::snake::language::defaults::{self, fingerprint};
use crate::snake::vm::state::{DefaultOrigin, Instance, Script, ScriptVersion};
use crate::snake::vm::values::ClassObject;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The new version is the current one already.
pub struct Carrier<'a> {
    pub snake: &'a Snake,
    pub script: &'a Rc<Script>,
    pub file: &'a str,
    pub old: &'a Rc<ScriptVersion>,
    pub new: &'a Rc<ScriptVersion>,
}

/// What the steps of one reload gather.
struct Progress<'a> {
    journal: Journal<'a>,
    backups: Vec<InstanceBackup<'a>>,
    renumbering: Renumbering,
    missing: MissingDefaults,
    warnings: BTreeSet<String>,
}

impl<'a> Carrier<'a> {
    /// Returns the warnings. If it fails, the values are as they were.
    pub fn carry_over(&self, old_defaults: &OldFieldDefaults) -> Result<BTreeSet<String>> {
        let vm = &self.snake.vm;
        let renewals = Renewals::between(vm, self.old, self.new);
        let instances = vm.instances.of(self.script);
        let mut due: Vec<_> = instances.iter().map(|instance| renewals.due_in(instance)).collect();
        let mut progress = Progress {
            journal: Journal::new(vm),
            backups: Vec::new(),
            renumbering: Renumbering::between(self.script.id, self.file, self.old, self.new),
            missing: MissingDefaults::default(),
            warnings: BTreeSet::new(),
        };

        let classes = outdated_classes(vm, self.script);
        let changes_values = !classes.is_empty() || !progress.renumbering.is_empty();
        let concerned =
            vm.instances.matching(|instance| changes_values && is_concerned(self.script, instance));
        let untouched = untouched_defaults(self.snake, &concerned);

        let mut run_steps = || {
            if changes_values {
                self.convert_values(&concerned, old_defaults, &mut progress)?;
            }
            for (instance, due) in instances.iter().zip(&mut due) {
                renewals.enforce_types(instance, due, &mut progress.journal, &mut progress.warnings);
            }
            if instances.iter().any(|instance| self.snake.is_in_use(instance)) {
                self.snake.initialize_imports(self.script)?;
            }
            for (instance, due) in instances.iter().zip(&mut due) {
                self.renew_variables(instance, &renewals, due, &mut progress)?;
            }
            let missing = std::mem::take(&mut progress.missing);
            // SAFETY: the journal keeps the objects, and all else that is needed later.
            vm.without_evictions(|| unsafe { missing.compute(vm, concerned.first()) })
        };
        let outcome = run_steps();

        let Progress { journal, backups, mut renumbering, mut warnings, .. } = progress;
        for backup in backups {
            if outcome.is_err() {
                backup.restore(&vm.memory.heap);
            }
            backup.discard();
        }
        if let Err(error) = outcome {
            journal.undo();
            return Err(error);
        }

        for class in classes {
            class.has_outdated_objects.set(false);
        }
        renewals.convert_numbers(&instances);
        warnings.append(&mut renumbering.warnings);
        self.note_defaults(&untouched, &concerned, &mut renumbering);
        renewals.forget_renumbered_defaults(&instances);
        Ok(warnings)
    }

    /// Renumbers the members of enums, and reshapes the objects. It runs no script.
    fn convert_values(
        &self,
        concerned: &[Rc<Instance>],
        old_defaults: &OldFieldDefaults,
        progress: &mut Progress,
    ) -> Result<()> {
        let vm = &self.snake.vm;
        let objects = self.objects_with_room()?;
        let Progress { journal, renumbering, missing, warnings, .. } = progress;
        if !renumbering.is_empty() {
            for instance in concerned.iter().filter(|instance| instance.script.has_code()) {
                let is_own = Rc::ptr_eq(&instance.script, self.script);
                let version = if is_own { self.old.clone() } else { instance.script.current() };
                renumbering.renumber_variables(journal, instance, &version);
            }
            for &object in &objects {
                renumbering.renumber_fields(vm, journal, object);
            }
        }
        let mut reshaper = Reshaper { vm: journal.vm(), old_defaults, journal, missing, warnings };
        reshaper.update(&objects).map_err(|fault| fault.into_error(&vm.services))
    }

    /// The live objects, if the memory limit leaves room for their new fields.
    fn objects_with_room(&self) -> Result<Vec<ClassObject>> {
        let vm = &self.snake.vm;
        let objects = Reach::of(vm, self.script).objects;
        let growth = growth_of(vm, &objects);
        if growth > 0 && !vm.memory.heap.has_room_for(growth) {
            // SAFETY: the objects have just been reached from the roots.
            unsafe { vm.collect() };
            if !vm.memory.heap.has_room_for(growth) {
                let error = vm.services.memory_error().about("the new fields of the live objects".to_owned());
                return Err(error.at(self.file, 0, 0));
            }
        }
        Ok(objects)
    }

    /// Gives new defaults to the variables that are due for one. If there are any, the instance gets a backup first.
    fn renew_variables<'i>(
        &self,
        instance: &'i Instance,
        renewals: &Renewals,
        due: &mut DueVariables,
        progress: &mut Progress<'i>,
    ) -> Result<()> {
        let vm = &self.snake.vm;
        if !self.snake.is_in_use(instance) {
            due.variables.retain(|variable| !instance.get(variable.index).is_none());
        }
        if due.variables.is_empty() {
            return Ok(());
        }

        self.snake.pay_for_allocation();
        let backup = InstanceBackup::of(instance, &vm.memory.heap);
        let backup = progress.backups.push_mut(backup.map_err(|fault| fault.into_error(&vm.services))?);
        let mut keeper =
            IdentityKeeper::new(vm, renewals, backup, &due.changed_constants, &mut progress.warnings);
        vm.services.callback(instance.owner.slot(), || {
            defaults::assign_then(vm, instance, renewals.new, due.variables.iter().copied(), |variable| {
                keeper.keep_objects_of(variable)
            })
        })
    }

    /// A variable that held its default still does, whatever this reload has done to its objects and members. Another
    /// script's literal default has the old numbers until that is reloaded too.
    fn note_defaults(
        &self,
        untouched: &[(Rc<Instance>, u32)],
        concerned: &[Rc<Instance>],
        renumbering: &mut Renumbering,
    ) {
        let vm = &self.snake.vm;
        for (instance, variable) in untouched {
            if let Some(DefaultOrigin::Computed(_)) = instance.origin(*variable) {
                instance.set_origin(
                    *variable,
                    fingerprint(vm, instance.get(*variable)).map(DefaultOrigin::Computed),
                );
            }
        }

        let is_of_user = |instance: &&Rc<Instance>| {
            !Rc::ptr_eq(&instance.script, self.script) && instance.script.has_code()
        };
        for instance in concerned.iter().filter(is_of_user) {
            for variable in &instance.script.current().variables {
                if let Some(default) = renumbering.renumbered_default(vm, variable)
                    && instance.origin(variable.index).is_none()
                {
                    instance.set_origin(variable.index, Some(DefaultOrigin::Computed(default)));
                }
            }
        }
    }
}

/// The variables that still hold what was computed for them.
fn untouched_defaults(snake: &Snake, instances: &[Rc<Instance>]) -> Vec<(Rc<Instance>, u32)> {
    let mut untouched = Vec::new();
    for instance in instances {
        for &(variable, origin) in instance.origins.borrow().iter() {
            if fingerprint(&snake.vm, instance.get(variable)).map(DefaultOrigin::Computed) == Some(origin) {
                untouched.push((instance.clone(), variable));
            }
        }
    }
    untouched
}
