//! Reloading as files are saved: compiles them on another thread, and swaps them in at the start of a frame.

use super::gate::Permit;
use super::{Runtime, load, swap};
use crate::runtime::base::{Error, LanguageId, Result, Status};
use crate::runtime::files::{Change, Retry};
use crate::runtime::language::CompiledUnit;
use std::cell::RefCell;
use std::thread::JoinHandle;

#[derive(Default)]
pub(super) struct BackgroundCompiles(RefCell<Vec<BackgroundCompile>>);

struct BackgroundCompile {
    language: LanguageId,
    change: Change,
    /// The language's count of swaps when this compile began.
    swap_count: u64,
    thread: JoinHandle<Vec<CompiledUnit>>,
}

impl BackgroundCompiles {
    /// Waits for those that are under way, and drops what they made.
    pub fn discard_all(&self) {
        for compile in self.0.take() {
            drop(compile.thread.join());
        }
    }

    fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    fn take_finished(&self) -> Option<BackgroundCompile> {
        let mut compiles = self.0.borrow_mut();
        let position = compiles.iter().position(|compile| compile.thread.is_finished())?;
        Some(compiles.remove(position))
    }
}

impl Drop for BackgroundCompiles {
    fn drop(&mut self) {
        self.discard_all();
    }
}

/// Swaps in the compiles that have finished, and begins those of newer edits. Errors go to the error handler.
pub(super) fn load_edits(rt: &Runtime, permit: &Permit) {
    while let Some(compile) = rt.compiles.take_finished() {
        if let Err(error) = apply_finished(rt, permit, compile) {
            rt.kernel.report(&error);
        }
    }
    // A scan is relative to the code in use, so the next one waits for that to catch up.
    if !rt.compiles.is_empty() {
        return;
    }
    let Some(edits) = rt.kernel.files.watcher.take_finished_edits() else { return };

    let mut errors = rt.kernel.files.read_edits(edits);
    let changes = load::take_changes(rt, Retry::No, &mut errors);
    if let Err(error) = Error::collect(errors) {
        rt.kernel.report(&error);
    }
    for (language, change) in changes {
        if let Err(error) = begin_compile(rt, language, change) {
            rt.kernel.report(&error);
        }
    }
}

fn apply_finished(rt: &Runtime, permit: &Permit, compile: BackgroundCompile) -> Result<()> {
    let units = compile.thread.join();
    if compile.swap_count != rt.languages.swap_count(compile.language) {
        // The engine has loaded something meanwhile, so the change must be worked out again.
        rt.kernel.files.watcher.request_scan();
        return Ok(());
    }
    let _zone = rt.kernel.zone(swap::zone_of(&rt.kernel, compile.language, &compile.change));
    let outcome =
        swap::apply(rt, permit, compile.language, &compile.change, units.map_err(Error::from_panic)?);
    if load::has_made_progress(rt, &compile.change) && !rt.kernel.files.table.failures().is_empty() {
        rt.kernel.files.watcher.request_scan();
    }
    outcome
}

fn begin_compile(rt: &Runtime, language: LanguageId, change: Change) -> Result<()> {
    // The error handler may just have turned watching off.
    if !rt.kernel.files.watcher.is_on() {
        return Ok(());
    }
    let job = rt.kernel.languages.get(language).prepare(&change);
    let swap_count = rt.languages.swap_count(language);
    let thread = std::thread::Builder::new()
        .name("plait-compile".into())
        .spawn(job)
        .map_err(|cause| Error::new(Status::Io, format!("cannot start a thread to compile on: {cause}")))?;
    rt.compiles.0.borrow_mut().push(BackgroundCompile { language, change, swap_count, thread });
    Ok(())
}
