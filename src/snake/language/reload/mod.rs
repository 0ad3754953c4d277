//! Putting a new version of a script under its instances, objects, closures and tasks.
//!
//! | | |
//! |---|---|
//! | `carrying` | the steps that bring the values over, in their order |
//! | `renewal` | which variables get their new defaults |
//! | `identity`, `matching` | keeping the arrays, maps and objects of an edited default the same objects |
//! | `reach` | finding the live objects and closures |
//! | `layouts`, `enums` | giving objects their new fields, and members their new numbers |
//! | `backup`, `journal` | undoing all that, if a default fails |
//! | `closure_matching`, `old_code` | which closure gets which code, and how long old code is kept |
//! | `running_code` | bringing edited constants and types to old code |

mod backup;
mod carrying;
mod closure_matching;
mod enums;
mod identity;
mod journal;
mod layouts;
mod matching;
mod old_code;
mod reach;
mod renewal;
mod running_code;

pub use closure_matching::match_closures;
pub use enums::Renumbering;
pub use running_code::RelinkableVersions;

use super::Snake;
use super::prepare::PreparedSource;
use crate::runtime::{Error, Result, ScriptId, Status};
use crate::snake::vm::loader::link_by_plan;
use crate::snake::vm::state::{Instance, Script, ScriptVersion};
use carrying::Carrier;
use layouts::OldFieldDefaults;
use reach::Reach;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::rc::Rc;

impl Snake {
    /// Swaps a new version in, and returns the warnings. If a default cannot be worked out, the old version and its
    /// values come back.
    pub(super) fn replace(
        &self,
        script: &Rc<Script>,
        source: &PreparedSource,
        imports: &[(String, ScriptId)],
    ) -> Result<BTreeSet<String>> {
        let (vm, prepared) = (&self.vm, &source.script);
        if old_code::may_be_running(vm, script) {
            return Err(Error::new(
                Status::Busy,
                "a script cannot be replaced while its own code is running",
            ));
        }
        let was_replacing = self.is_replacing.replace(true);
        scopeguard::defer! { self.is_replacing.set(was_replacing); }

        let old = script.current();
        let linked = link_by_plan(vm, script, prepared, imports, old_code::plan_link(vm, script, prepared));
        let new = Rc::new(linked.map_err(|fault| fault.into_error(&vm.services))?);
        let in_use = vm.instances.of(script).into_iter().find(|instance| self.is_in_use(instance));
        let old_defaults = in_use.map(|instance| OldFieldDefaults::compute(vm, &instance, &old, &new));
        vm.make_current(script, new.clone());
        self.trace_reloaded_code(script, source);

        let file = prepared.script.program.files.first().map_or("", String::as_str);
        let carrier = Carrier { snake: self, script, file, old: &old, new: &new };
        let mut outcome = carrier.carry_over(&old_defaults.unwrap_or_default());
        let reach = LazyCell::new(|| Reach::of(vm, script));
        match &mut outcome {
            Ok(warnings) => {
                warnings.extend(old_code::warnings_of_closures(&old, &new, &reach));
                warnings.extend(old_code::warnings_of_classes(file, &old, &new, &reach));
            }
            Err(_) => {
                self.end_tasks_in(&new);
                vm.make_current(script, old.clone());
                self.place_breakpoints_of(script);
            }
        }
        old_code::drop_leftovers(vm, script, outcome.is_err().then_some(&new), &reach);
        outcome
    }

    /// Brings the values that a saved world has given the script's instances over from the version that they were saved
    /// with, and returns the warnings. If a default cannot be worked out, they stay as they are.
    pub(super) fn carry_over_from(
        &self,
        script: &Rc<Script>,
        saved: &Rc<ScriptVersion>,
    ) -> Result<BTreeSet<String>> {
        let was_replacing = self.is_replacing.replace(true);
        scopeguard::defer! { self.is_replacing.set(was_replacing); }
        let (file, new) = (self.vm.services.script(script.id).name.clone(), script.current());
        Carrier { snake: self, script, file: &file, old: saved, new: &new }
            .carry_over(&OldFieldDefaults::default())
    }

    /// Frees the old code that nothing needs any more. The engine's error handler may ask for that during a reload.
    pub(super) fn drop_unused_code(&self, script: &Rc<Script>) {
        if !self.is_replacing.get() {
            old_code::drop_leftovers(&self.vm, script, None, &LazyCell::new(|| Reach::of(&self.vm, script)));
        }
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
}
