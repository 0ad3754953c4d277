//! Swapping new code in under live instances. Every load, reload and unload ends up here.
//!
//! The language carries its instances' fields over to the new code, in its `CodeSwap`. This side records what has
//! changed, and then revives or stops the instances.

use super::Runtime;
use super::gate::Permit;
use crate::runtime::base::{Error, InstanceId, LanguageId, Packaging, Result, ScriptId, SourceId};
use crate::runtime::files::{Change, Rejection, Source};
use crate::runtime::kernel::profiling::Zone;
use crate::runtime::kernel::{Kernel, cleanup, events, lifecycle, saves, scripts, snapshots};
use crate::runtime::language::{CodeSwap, CompiledUnit, Language};
use crate::runtime::registry::{Effect, ScriptChange};
use crate::runtime::world::ListenerOwner;
use foldhash::HashMap;
use std::sync::Arc;

/// Compiles on this thread, and swaps the result in.
pub(super) fn compile_and_apply(
    rt: &Runtime,
    permit: &Permit,
    id: LanguageId,
    change: &Change,
) -> Result<()> {
    let _zone = rt.kernel.zone(zone_of(&rt.kernel, id, change));
    let job = rt.kernel.languages.get(id).prepare(change);
    let units = rt.kernel.execution.in_engine(job);
    apply(rt, permit, id, change, units)
}

/// A change is a load if it only adds files.
pub(super) fn zone_of(kernel: &Kernel, id: LanguageId, change: &Change) -> Zone {
    let is_new = |source: &Arc<Source>| !kernel.files.table.is_running(source.id);
    let only_adds = change.removed.is_empty() && change.sources.iter().all(is_new);
    if only_adds { Zone::Load(id) } else { Zone::Reload(id) }
}

/// Swaps in the units that were compiled for a change. One that is rejected does not keep the others out.
pub(super) fn apply(
    rt: &Runtime,
    permit: &Permit,
    id: LanguageId,
    change: &Change,
    units: Vec<CompiledUnit>,
) -> Result<()> {
    let kernel = &*rt.kernel;
    swap_with(rt, permit, id, |language| {
        if kernel.files.types.info(id).packaging == Packaging::EachFile {
            // This comes first, so that a file of the same name in this change can take a script over.
            retire_scripts_of(kernel, &change.removed);
        }

        let mut swap = language.begin_swap(change);
        let mut rejected = HashMap::default();
        let mut errors = Vec::new();
        for mut unit in units {
            let files = std::mem::take(&mut unit.files);
            let has_compiled = unit.code.is_ok();
            if let Err(error) = apply_unit(kernel, id, &mut *swap, unit) {
                take_back_listeners(kernel, id, &files);
                rejected.extend(rejections(files, has_compiled, &error));
                errors.push(error);
            }
        }
        record_changes(kernel, swap.finish());

        record_versions(kernel, change, rejected);
        Error::collect(errors)
    })
}

/// Lets a language replace code, as one callback, and then deals with all that depended on the old code.
pub(super) fn swap_with<R>(
    rt: &Runtime,
    permit: &Permit,
    id: LanguageId,
    replace: impl FnOnce(&dyn Language) -> Result<R>,
) -> Result<R> {
    let kernel = &*rt.kernel;
    snapshots::invalidate_all(kernel);
    if permit.is_idle() {
        // What has ended need not be carried over.
        cleanup::sweep(kernel);
        saves::drop_outdated(kernel, id);
    }
    rt.languages.count_swap(id);
    let language = kernel.languages.get(id);
    kernel.world.listeners.begin_reload();
    scopeguard::defer! { events::release(kernel, kernel.world.listeners.end_reload()) }
    let outcome = kernel.callback(None, || replace(&*language));

    kernel.world.callables.forget_named_targets();
    apply_pending_effects(kernel, permit);
    outcome
}

fn retire_scripts_of(kernel: &Kernel, removed: &[SourceId]) {
    for file in removed {
        for script in kernel.scripts.loaded_from(*file) {
            scripts::record_change(kernel, ScriptChange::Retired(script, "its file is gone"));
        }
    }
}

fn apply_unit(
    kernel: &Kernel,
    language: LanguageId,
    swap: &mut dyn CodeSwap,
    unit: CompiledUnit,
) -> Result<()> {
    let code = unit.code?;
    let mut ids = Vec::new();
    for script in &unit.scripts {
        ids.push(scripts::identify(kernel, language, &script.name, script.source));
    }
    record_changes(kernel, swap.apply(code, &ids)?);
    Ok(())
}

fn record_changes(kernel: &Kernel, changes: Vec<ScriptChange>) {
    for change in changes {
        scripts::record_change(kernel, change);
    }
}

/// A unit has been rejected, so what its code has subscribed to does not count.
fn take_back_listeners(kernel: &Kernel, language: LanguageId, files: &[SourceId]) {
    let is_all_code = kernel.files.types.info(language).packaging == Packaging::AllFiles;
    let ended = kernel.world.listeners.take_back(|listener| match listener.owner {
        ListenerOwner::File(file) => files.contains(&file),
        _ => is_all_code && listener.language == language,
    });
    events::release(kernel, ended);
}

fn rejections(
    files: Vec<SourceId>,
    has_compiled: bool,
    error: &Error,
) -> impl Iterator<Item = (SourceId, Rejection)> {
    let mut error = Some(error.clone());
    files.into_iter().map(move |file| {
        (file, if has_compiled { Rejection::WhileRunning(error.take()) } else { Rejection::BeforeRunning })
    })
}

/// Notes which version of each file is in use from now on.
fn record_versions(kernel: &Kernel, change: &Change, mut rejected: HashMap<SourceId, Rejection>) {
    for source in &change.sources {
        if let Some(rejection) = rejected.remove(&source.id) {
            kernel.files.table.reject(source, rejection);
        } else {
            kernel.files.table.accept(source);
            scripts::forgive_runaways_in(kernel, &source.path);
            kernel.world.faults.forget_file(&source.path);
            events::release(kernel, kernel.world.listeners.replace_file(source.id));
        }
    }
    for file in &change.removed {
        match rejected.remove(file) {
            Some(rejection) => kernel.files.table.reject_removal(*file, rejection),
            None => {
                kernel.files.table.accept_removal(*file);
                events::release(kernel, kernel.world.listeners.replace_file(*file));
            }
        }
    }
}

/// Stops the instances of the scripts that are gone, and revives those of the scripts that have new code.
#[inline(always)]
pub(super) fn apply_pending_effects(kernel: &Kernel, _: &Permit) {
    if !kernel.pending_effects.is_empty() {
        stop_and_revive(kernel);
    }
}

#[cold]
fn stop_and_revive(kernel: &Kernel) {
    let effects = kernel.pending_effects.take();
    let instances = &kernel.world.instances;
    let with_effect = |is_wanted: fn(&Effect) -> bool| {
        instances.attached_where(|info| effects.get(&info.script).is_some_and(is_wanted))
    };

    // All are stopped before any `OnReload` could call one of them.
    for instance in with_effect(|effect| matches!(effect, Effect::Stop(_))) {
        lifecycle::set_disabled(kernel, instance, true);
    }
    let revived = with_effect(|effect| matches!(effect, Effect::Revive));
    saves::attach_late(kernel, |script| matches!(effects.get(&script), Some(Effect::Revive)));
    for instance in revived {
        revive(kernel, instance);
    }
    for (script, effect) in &effects {
        if let Effect::Stop(reason) = effect
            && instances.count_of_script(*script) > 0
        {
            report_stopped(kernel, *script, reason);
        }
    }
}

fn revive(kernel: &Kernel, instance: InstanceId) {
    if !lifecycle::can_revive(kernel, instance) {
        return;
    }
    lifecycle::set_disabled(kernel, instance, false);
    saves::retry_after_reload(kernel, instance);
    // A field's setter is script code, which may have had the instance detached.
    if kernel.world.instances.is_live(instance) {
        lifecycle::notify_of_reload(kernel, instance);
    }
}

fn report_stopped(kernel: &Kernel, script: ScriptId, reason: &str) {
    let script = scripts::describe(kernel, script);
    let message = format!(
        "the script '{}' has stopped, as {reason}; its instances keep their fields until it is back",
        script.name
    );
    let mut error = Error::not_found(message).at(script.file, 0, 0);
    error.script = script.name.to_string();
    kernel.report(&error);
}
