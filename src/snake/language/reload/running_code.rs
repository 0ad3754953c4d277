//! Brings edited scalar constants to the old code that tasks and closures still run, and has it heed the new types of
//! variables.
//!
//! That code is linked again with the new values. Its instructions are the same in all else, so the tasks' frames can
//! move straight over.

use crate::runtime::{ScriptId, Source};
use crate::snake::driver::LiveConstants;
use crate::snake::driver::refold;
use crate::snake::language::prelude::whole_prelude;
use crate::snake::language::prepare::PreparedSource;
use crate::snake::language::worlds::{CodeDescriptions, KeptBytecode, ProgramCode};
use crate::snake::names::GENERATED_MARK;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::Module;
use crate::snake::vm::loader::{LinkPlan, link_by_plan};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{Script, ScriptVersion};
use foldhash::HashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::sync::Arc;

/// What each kept version was linked from.
#[derive(Default)]
pub struct RelinkableVersions {
    by_script: RefCell<HashMap<ScriptId, Vec<Relinkable>>>,
    of_prelude: (LiveConstants, CodeDescriptions),
}

struct Relinkable {
    version: Weak<ScriptVersion>,
    source: PreparedSource,
    bytecode: KeptBytecode,
    descriptions: CodeDescriptions,
    file: Arc<Source>,
    /// See `LinkPlan::checks_stores`.
    checks_stores: bool,
}

impl RelinkableVersions {
    /// The script's newest version has been linked from `source`, which is what `file` compiles to.
    pub fn add(&self, script: &Script, mut source: PreparedSource, file: Arc<Source>) {
        // Linking needs only the register code.
        let bytecode = KeptBytecode::take_from(&mut source.script.script.program);
        let version = Rc::downgrade(&script.current());
        self.by_script.borrow_mut().entry(script.id).or_default().push(Relinkable {
            version,
            source,
            bytecode,
            descriptions: CodeDescriptions::default(),
            file,
            checks_stores: false,
        });
    }

    /// Lends what the script's newest version was linked from.
    pub fn with_newest<R>(&self, script: &Script, work: impl FnOnce(&PreparedSource) -> R) -> R {
        work(&self.by_script.borrow()[&script.id].last().expect("each version is added").source)
    }

    /// The text of the script's newest version, even if its file is gone.
    pub fn file_of(&self, script: ScriptId) -> Option<Arc<Source>> {
        Some(self.by_script.borrow().get(&script)?.last()?.file.clone())
    }

    /// Lends the bytecode of a kept version of the script, which is not a console's.
    pub fn with_code<R>(
        &self,
        script: ScriptId,
        version: &Rc<ScriptVersion>,
        work: impl FnOnce(ProgramCode) -> R,
    ) -> R {
        self.with_source(script, version, |_, code| work(code))
    }

    /// The same, with all that the version was linked from.
    pub fn with_source<R>(
        &self,
        script: ScriptId,
        version: &Rc<ScriptVersion>,
        work: impl FnOnce(&PreparedSource, ProgramCode) -> R,
    ) -> R {
        let by_script = self.by_script.borrow();
        let kept = by_script[&script].iter().find(|kept| kept.version.as_ptr() == Rc::as_ptr(version));
        let Relinkable { source, bytecode, descriptions, .. } = kept.expect("each version is added");
        let code = ProgramCode {
            program: &source.script.script.program,
            targets: &source.targets,
            constants: &source.constants,
            bytecode: Some(bytecode),
            descriptions,
        };
        work(source, code)
    }

    /// The bytecode of the prelude, and the index in it of a linked function with this name.
    pub fn library_function(&self, name: &str) -> Option<(ProgramCode<'_>, usize)> {
        let ((program, targets), (constants, descriptions)) = (whole_prelude(), &self.of_prelude);
        let index = program.function_named(name.strip_prefix(GENERATED_MARK)?)?;
        Some((ProgramCode { program, targets, constants, bytecode: None, descriptions }, index as usize))
    }

    /// The script's version that has this code. `None` for a console's.
    pub fn version_with(&self, script: ScriptId, code: &Module) -> Option<Rc<ScriptVersion>> {
        let by_script = self.by_script.borrow();
        let mut versions = by_script.get(&script)?.iter().filter_map(|kept| kept.version.upgrade());
        versions.find(|version| version.forms().any(|form| std::ptr::eq(&**form, code)))
    }

    /// Those that the script keeps and that are not a console's, the newest first.
    pub fn old_versions(&self, script: &Script) -> Vec<Rc<ScriptVersion>> {
        let old = script.old_versions().into_iter().rev();
        old.filter(|version| self.version_with(script.id, &version.module).is_some()).collect()
    }

    pub fn forget(&self, script: ScriptId) {
        self.by_script.borrow_mut().remove(&script);
    }

    /// Gives the old versions the constants of `newest`, and returns a warning for each that cannot be given. None of
    /// the script's code may be running.
    pub fn update(&self, vm: &Vm, script: &Rc<Script>, newest: &PreparedSource) -> Vec<String> {
        let values = newest.constants.by_name();
        let current = script.current();
        let mut missed = BTreeSet::new();
        for old in script.old_versions() {
            let unfolded = old.variables.iter().filter(|variable| variable.global.constant);
            let names = unfolded.map(|variable| &variable.global.name);
            missed.extend(names.filter(|name| values.contains_key(name.as_str())).cloned());
        }

        let mut by_script = self.by_script.borrow_mut();
        let kept = by_script.entry(script.id).or_default();
        kept.retain(|old| old.version.strong_count() > 0);
        for old in kept.iter_mut() {
            old.heed_types_of(vm, script, &current);
        }
        for old in kept.iter_mut().filter(|old| old.source.uses_live_constants()) {
            let before = old.source.constants.clone();
            let refolded = refold(&before, &values, |index| old.source.uses_live_constant(index));
            missed.extend(refolded.stuck);
            missed.extend(refolded.gone.into_iter().filter(|name| current.variable(name).is_some()));
            if !refolded.changed.is_empty() {
                old.source.set_constants(refolded.constants);
                if old.relink(vm, script).is_err() {
                    old.source.set_constants(before);
                    missed.extend(refolded.changed);
                }
            }
        }

        let file = &newest.script.script.program.files;
        let file = file.first().map_or("", String::as_str);
        let describe = |name| {
            format!(
                "{file}: tasks that are in old code keep the old {name}, since that code cannot take the new one"
            )
        };
        missed.into_iter().map(describe).collect()
    }
}

impl Relinkable {
    fn heed_types_of(&mut self, vm: &Vm, script: &Rc<Script>, newest: &ScriptVersion) {
        let Some(old) = self.version.upgrade().filter(|_| !self.checks_stores) else { return };
        let mut typed = newest.variables.iter().filter(|variable| variable.check.is_some());
        self.checks_stores = typed.any(|variable| {
            old.variable(&variable.global.name).is_some_and(|before| before.check != variable.check)
        });
        // It has been linked before, so only a system with no memory refuses it. The next reload then tries again.
        self.checks_stores = self.checks_stores && self.relink(vm, script).is_ok();
    }

    fn relink(&mut self, vm: &Vm, script: &Rc<Script>) -> VmResult<()> {
        let Some(old) = self.version.upgrade() else { return Ok(()) };
        let plan =
            LinkPlan { checks_stores: self.checks_stores, ..LinkPlan::with_closures(old.closures.clone()) };
        let new = Rc::new(link_by_plan(vm, script, &self.source.script, &old.imports, plan)?);
        // Compiled code may have a closure of the old one built in.
        vm.discard_compiled_code(script);
        self.version = Rc::downgrade(&new);
        // SAFETY: both were linked for this script from the same register code, and those are all the tasks.
        unsafe { script.replace_old_version(&old, new, &vm.tasks.borrow()) };
        Ok(())
    }
}
