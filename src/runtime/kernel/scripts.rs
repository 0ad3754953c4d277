//! Describing scripts, and recording what a swap of code has done to them.

use super::Kernel;
use crate::runtime::base::{LanguageId, Result, ScriptId, SourceId};
use crate::runtime::registry::{Effect, ScriptChange};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct ScriptInfo {
    pub id: ScriptId,
    pub language: LanguageId,
    pub name: Rc<str>,
    pub file: String,
    pub attachable: bool,
    pub has_update: bool,
    /// How many entities have it.
    pub instances: usize,
    pub order: i32,
    /// How many faults its instances have had since it was last loaded.
    pub faults: u64,
}

/// What is still to be done to the instances of the scripts that have changed. It waits for the end of the swap,
/// since `OnReload` may use any of the new code. If a script changes twice meanwhile, the later change counts.
#[derive(Default)]
pub struct PendingEffects(RefCell<BTreeMap<ScriptId, Effect>>);

impl PendingEffects {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn take(&self) -> BTreeMap<ScriptId, Effect> {
        self.0.take()
    }

    fn add(&self, script: ScriptId, effect: Effect) {
        self.0.borrow_mut().insert(script, effect);
    }
}

pub fn describe(kernel: &Kernel, id: ScriptId) -> ScriptInfo {
    let record = kernel.scripts.get(id);
    ScriptInfo {
        id,
        language: record.language,
        file: kernel.files.table.source(record.definition.source).path.clone(),
        attachable: record.is_runnable(),
        has_update: record.definition.has_update,
        instances: kernel.world.instances.count_of_script(id),
        order: kernel.world.instances.order_of(id),
        faults: kernel.world.faults.total_of(id),
        name: record.name,
    }
}

/// The loaded script with this name, or this last part of a name, or either with its file's extension.
pub fn find(kernel: &Kernel, name: &str) -> Result<ScriptId> {
    kernel.scripts.find(name, &kernel.files.table)
}

/// The id that a script of this name in this file has, or will have once it is defined.
pub fn identify(kernel: &Kernel, language: LanguageId, name: &str, source: SourceId) -> ScriptId {
    kernel.scripts.identify(language, kernel.files.types.info(language), name, source)
}

/// From now on the script can be found and attached, or no longer can. No script code runs yet.
pub fn record_change(kernel: &Kernel, change: ScriptChange) {
    let script = change.script();
    if let ScriptChange::Defined(_, definition) = change {
        kernel.world.runaways.forget_script(script);
        kernel.world.faults.forget_script(script);
        kernel.world.instances.set_own_order(script, definition.order);
    }
    let effect = kernel.scripts.apply(change);
    let may_have_instances =
        kernel.world.instances.count_of_script(script) > 0 || !kernel.world.unrestored.is_empty();
    if let Some(effect) = effect
        && may_have_instances
    {
        kernel.pending_effects.add(script, effect);
    }
}

/// A file has new code. The scripts that ran away while they were in its old code get another chance.
pub fn forgive_runaways_in(kernel: &Kernel, path: &str) {
    for script in kernel.world.runaways.barred_by_code_in(path) {
        if kernel.scripts.is_runnable(script) {
            kernel.world.runaways.forget_script(script);
            kernel.pending_effects.add(script, Effect::Revive);
        }
    }
}
