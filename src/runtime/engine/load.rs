//! Loading, reloading and unloading when the engine asks. Each waits its turn if the gate is shut.

use super::gate::{self, DeferredRequest};
use super::{Runtime, languages, swap};
use crate::runtime::base::{Error, LanguageId, Packaging, Result, ScriptId, SourceId};
use crate::runtime::files::{Change, Retry};
use crate::runtime::kernel::{cleanup, lifecycle, snapshots, tasks};
use crate::runtime::registry::Presence;
use crate::runtime::world::TaskState;
use foldhash::HashSet;

/// Loads the files that have been read, unless the version that was read is in use already.
pub(super) fn load_files(rt: &Runtime, files: &[SourceId]) -> Result<()> {
    let table = &rt.kernel.files.table;
    for file in files {
        table.set_unloaded(*file, false);
    }
    rt.kernel.scripts.restore_unloaded(files);

    let mut errors = Vec::new();
    for (language, _) in rt.kernel.files.types.languages() {
        let is_due =
            |file: &SourceId| table.source(*file).language == language && !table.is_up_to_date(*file);
        let due: Vec<_> = files.iter().copied().filter(is_due).collect();
        if due.is_empty() {
            continue;
        }
        if let Err(error) = load_in_language(rt, language, due) {
            errors.push(error);
        }
    }
    Error::collect(errors)
}

fn load_in_language(rt: &Runtime, language: LanguageId, files: Vec<SourceId>) -> Result<()> {
    start_language_for(rt, language, files.iter().copied())?;
    let Some(permit) = gate::permit_to_load(rt, language, &files) else {
        rt.gate.defer(DeferredRequest::Load(files));
        return Ok(());
    };
    let sources = files.iter().map(|file| rt.kernel.files.table.source(*file)).collect();
    swap::compile_and_apply(rt, &permit, language, &Change { sources, removed: Vec::new() })?;

    let table = &rt.kernel.files.table;
    if rt.kernel.files.types.info(language).packaging == Packaging::AllFiles {
        // The unit has changed, so what failed as part of it may not any more.
        let failed = table.failures().into_iter().map(|(file, _)| file);
        for file in failed.filter(|file| table.source(*file).language == language) {
            table.try_again(file);
        }
    }
    Ok(())
}

/// If the language cannot start, its files count as unloaded. So it costs only its own files, and only this once.
fn start_language_for(
    rt: &Runtime,
    language: LanguageId,
    files: impl Iterator<Item = SourceId>,
) -> Result<()> {
    let Err(error) = languages::start(rt, language) else { return Ok(()) };
    for file in files {
        rt.kernel.files.table.set_unloaded(file, true);
    }
    Err(error)
}

/// What there is to load, by the files that have been read, in the languages that can be started.
pub(super) fn take_changes(rt: &Runtime, retry: Retry, errors: &mut Vec<Error>) -> Vec<(LanguageId, Change)> {
    let files = &rt.kernel.files;
    for (file, _) in files.table.failures() {
        if rt.kernel.languages.get(files.table.source(file).language).may_succeed_now(file) {
            files.table.try_again(file);
        }
    }

    let mut changes = files.take_changes(retry);
    changes.retain(|(language, change)| {
        let started = start_language_for(rt, *language, change.sources.iter().map(|source| source.id));
        started.map_err(|error| errors.push(error)).is_ok()
    });
    changes
}

/// The engine has changed something that may have made files fail. The next reload runs those again.
pub(super) fn retry_failures(rt: &Runtime, may_be_mended: impl Fn(&Error) -> bool) {
    let files = &rt.kernel.files;
    for (file, _) in files.table.failures().into_iter().filter(|(_, error)| may_be_mended(error)) {
        files.table.try_again(file);
        files.watcher.request_scan();
    }
}

/// Whether any of a change has been accepted, and so may be what some file that failed was lacking.
pub(super) fn has_made_progress(rt: &Runtime, change: &Change) -> bool {
    change.sources.iter().any(|source| rt.kernel.files.table.is_up_to_date(source.id))
}

pub(super) fn reload(rt: &Runtime) -> Result<()> {
    let Some(permit) = gate::permit(rt) else {
        rt.gate.defer(DeferredRequest::Reload);
        return Ok(());
    };
    let mut errors = rt.kernel.files.read_everything();
    let mut tried = HashSet::default();
    let mut changes = take_changes(rt, Retry::Yes, &mut errors);
    while !changes.is_empty() {
        let mut is_worth_another_round = false;
        for (language, change) in changes {
            errors.extend(swap::compile_and_apply(rt, &permit, language, &change).err());
            is_worth_another_round |= has_made_progress(rt, &change);
            tried.extend(change.sources.iter().map(|source| source.id).chain(change.removed));
        }
        changes = if is_worth_another_round { take_changes(rt, Retry::No, &mut errors) } else { Vec::new() };
    }

    // A file that was not run again is still not loaded, and the engine is still told why.
    let failures = rt.kernel.files.table.failures().into_iter();
    errors.extend(failures.filter(|(file, _)| !tried.contains(file)).map(|(_, error)| error));
    Error::collect(errors)
}

pub(super) fn unload(rt: &Runtime, script: ScriptId) -> Result<()> {
    let Some(permit) = gate::permit(rt) else {
        rt.gate.defer(DeferredRequest::Unload(script));
        return Ok(());
    };
    let kernel = &*rt.kernel;
    lifecycle::detach_each(kernel, &kernel.world.instances.of_script(script));
    kernel.scripts.set_presence(script, Presence::Unloaded);
    snapshots::invalidate_all(kernel);
    // The `OnDestroy`s may have attached more. These get none, since the script can no longer run.
    lifecycle::detach_each(kernel, &kernel.world.instances.of_script(script));
    tasks::end_where(kernel, TaskState::Done, |task| task.script == Some(script));
    kernel.world.callables.forget_named_targets();
    cleanup::sweep(kernel);

    let record = kernel.scripts.get(script);
    if kernel.files.types.info(record.language).packaging == Packaging::AllFiles {
        // The rest of the unit may still need the code, so that stays.
        return Ok(());
    }
    let file = record.definition.source;
    kernel.files.table.set_unloaded(file, true);
    let removal = Change { sources: Vec::new(), removed: vec![file] };
    let outcome = swap::compile_and_apply(rt, &permit, record.language, &removal);
    // With its code gone, it comes back as any retired script does: when a file defines it.
    kernel.scripts.set_presence(script, Presence::Retired);
    outcome
}

/// Does what the engine asked for while the gate was shut. Its errors go to the error handler.
#[inline(always)]
pub(super) fn run_deferred_requests(rt: &Runtime) {
    if rt.gate.has_deferred() && !rt.kernel.is_closed.get() {
        run_each_deferred(rt);
    }
}

#[cold]
fn run_each_deferred(rt: &Runtime) {
    languages::flush_declarations(rt);
    for request in rt.gate.take_deferred() {
        if let Err(error) = run_request(rt, request) {
            rt.kernel.report(&error);
        }
    }
}

fn run_request(rt: &Runtime, request: DeferredRequest) -> Result<()> {
    match request {
        DeferredRequest::Load(files) => load_files(rt, &files),
        DeferredRequest::Reload => reload(rt),
        DeferredRequest::Unload(script) if rt.kernel.scripts.get(script).presence == Presence::Loaded => {
            unload(rt, script)
        }
        DeferredRequest::Unload(_) => Ok(()),
    }
}
