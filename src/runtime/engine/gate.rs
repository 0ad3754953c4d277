//! The one place that answers: may code be swapped now?
//!
//! Swapping frees old code and moves instances, so nothing may be using them. Each function that swaps takes a
//! [`Permit`], and only this module makes one. What the engine asks for when there is none to be had is deferred to
//! the end of its outermost call.

use super::Runtime;
use crate::runtime::base::{LanguageId, Packaging, ScriptId, SourceId};
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub(super) struct Gate {
    is_in_frame: Cell<bool>,
    deferred: RefCell<Vec<DeferredRequest>>,
}

pub(super) enum DeferredRequest {
    Load(Vec<SourceId>),
    Reload,
    Unload(ScriptId),
}

/// Leave to swap code. It holds until the function that asked for it returns, since whatever is further out on the
/// stack stays as it is until then.
pub(super) struct Permit {
    is_idle: bool,
}

impl Permit {
    /// Whether nothing at all is under way. If something is, the permit is only for adding code.
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }
}

/// Leave for any swap, which is given when no script is running and no frame is under way.
#[inline]
pub(super) fn permit(rt: &Runtime) -> Option<Permit> {
    let is_busy = rt.kernel.execution.is_running() || rt.gate.is_in_frame.get();
    (!is_busy).then_some(Permit { is_idle: true })
}

/// Leave to load these files of one language, which has started. That is given under a running script too if it can
/// disturb nothing, so that a host function can load a script and attach it at once.
pub(super) fn permit_to_load(rt: &Runtime, language: LanguageId, files: &[SourceId]) -> Option<Permit> {
    if let Some(permit) = permit(rt) {
        return Some(permit);
    }
    let only_adds_code =
        files.iter().all(|file| !replaces_code(rt, *file)) && !is_shared_unit_in_use(rt, language);
    // The files may need the latest declarations, which a language cannot be given while scripts run.
    let is_language_ready = rt.languages.has_latest_declarations(language)
        && rt.kernel.languages.get(language).can_add_code_now();
    (only_adds_code && is_language_ready).then_some(Permit { is_idle: false })
}

/// A file replaces its own earlier version. It also replaces a removed file of the same name that has left instances
/// behind, since a function of one of those may be running.
fn replaces_code(rt: &Runtime, file: SourceId) -> bool {
    let kernel = &rt.kernel;
    let source = kernel.files.table.source(file);
    let namesakes = kernel.scripts.absent_namesakes(source.language, &source.name);
    kernel.files.table.is_running(file)
        || namesakes.into_iter().any(|script| kernel.world.instances.is_any_held(script))
}

/// Where all files are one unit, adding one replaces the others. That moves instances which a frame may be looping
/// over.
fn is_shared_unit_in_use(rt: &Runtime, language: LanguageId) -> bool {
    let kernel = &rt.kernel;
    kernel.files.types.info(language).packaging == Packaging::AllFiles
        && !kernel.world.instances.attached_where(|info| info.language == language).is_empty()
}

impl Gate {
    /// Runs the scripts of a frame, a phase or an event. The gate stays shut throughout, also between one script and the
    /// next.
    #[inline]
    pub fn shut_during<R>(&self, frame: impl FnOnce() -> R) -> R {
        let was_in_frame = self.is_in_frame.replace(true);
        scopeguard::defer! { self.is_in_frame.set(was_in_frame) }
        frame()
    }

    pub fn defer(&self, request: DeferredRequest) {
        self.deferred.borrow_mut().push(request);
    }

    #[inline]
    pub fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    pub fn take_deferred(&self) -> Vec<DeferredRequest> {
        self.deferred.take()
    }
}
