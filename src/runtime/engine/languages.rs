//! Starting languages, and keeping them up to date with the engine's declarations.

use super::gate::{self, Permit};
use super::{Runtime, swap};
use crate::runtime::base::{Error, LanguageId, LanguageInfo, Result};
use crate::runtime::files::Change;
use crate::runtime::language::{Declared, Language, Tracing};
use crate::runtime::services::Services;
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// How the runtime recognises and starts a language.
pub struct Provider {
    pub info: LanguageInfo,
    /// `None` when the language is left out of this build.
    pub start: Option<StartFn>,
}

pub type StartFn = fn(Services) -> Result<Rc<dyn Language>>;

pub(super) struct Languages {
    /// By `LanguageId`.
    all: Vec<LanguageState>,
    /// False only if every language that has started has the latest declarations. Every call from the engine asks.
    may_lack_declarations: Cell<bool>,
}

struct LanguageState {
    provider: &'static Provider,
    started: OnceCell<Rc<dyn Language>>,
    has_latest_declarations: Cell<bool>,
    swap_count: Cell<u64>,
}

impl Languages {
    pub fn new(providers: &'static [Provider]) -> Self {
        let not_started = |provider| LanguageState {
            provider,
            started: OnceCell::new(),
            has_latest_declarations: Cell::new(false),
            swap_count: Cell::new(0),
        };
        Self { all: providers.iter().map(not_started).collect(), may_lack_declarations: Cell::new(false) }
    }

    pub fn has_latest_declarations(&self, id: LanguageId) -> bool {
        self.all[id.index()].has_latest_declarations.get()
    }

    pub fn mark_declarations_changed(&self) {
        for language in &self.all {
            language.has_latest_declarations.set(false);
        }
        self.may_lack_declarations.set(true);
    }

    /// How often the language's code has been swapped. A compile that began before the last time is out of date.
    pub fn swap_count(&self, id: LanguageId) -> u64 {
        self.all[id.index()].swap_count.get()
    }

    pub fn count_swap(&self, id: LanguageId) {
        self.all[id.index()].swap_count.set(self.swap_count(id) + 1);
    }
}

impl Runtime {
    /// A language as its own type, for the calls that only it has. It is started if need be.
    pub fn language_as<T: Language>(&self, id: LanguageId) -> Result<Rc<T>> {
        let language: Rc<dyn Any> = start(self, id)?;
        Ok(language.downcast().expect("the id is that of a language of this type"))
    }

    /// What the language gets when it starts. This is for a tool of that language which needs no running scripts.
    pub fn services(&self, id: LanguageId) -> Services {
        Services::new(self.kernel.clone(), id)
    }

    /// Has `Language::declare` called again as soon as code may be swapped, since an option has changed that the
    /// language's code was compiled with.
    pub fn declare_again(&self, id: LanguageId) {
        self.languages.all[id.index()].has_latest_declarations.set(false);
        self.languages.may_lack_declarations.set(true);
    }

    /// The error for using a language that this build does not have.
    pub fn left_out_error(&self, id: LanguageId) -> Error {
        let name = self.kernel.files.types.info(id).name;
        Error::unavailable(format!("this build of Plait leaves {name} out"))
    }
}

/// The language, started if need be.
pub(super) fn start(rt: &Runtime, id: LanguageId) -> Result<Rc<dyn Language>> {
    let state = &rt.languages.all[id.index()];
    if let Some(language) = state.started.get() {
        return Ok(language.clone());
    }
    let Some(start) = state.provider.start else { return Err(rt.left_out_error(id)) };

    let language = start(rt.services(id))?;
    // A log handler that ran meanwhile may have had it started too.
    let language = state.started.get_or_init(|| language);
    rt.kernel.languages.add(id, language);
    if let Some(seed) = rt.kernel.world.seed.get() {
        language.seed_random(seed);
    }
    if rt.kernel.profiler.is_on() {
        language.tools().set_profiling(true);
    }
    if let Some(debuggee) = language.tools().debuggee()
        && rt.kernel.debugging.tracing() != Tracing::Off
    {
        debuggee.set_tracing(rt.kernel.debugging.tracing());
    }

    state.has_latest_declarations.set(true);
    if let Err(error) = rt.kernel.callback(None, || language.declare(&rt.api())) {
        state.has_latest_declarations.set(false);
        rt.languages.may_lack_declarations.set(true);
        return Err(error);
    }
    Ok(language.clone())
}

/// Tells the languages of new declarations, if there are any and the gate is open.
#[inline]
pub(super) fn flush_declarations(rt: &Runtime) {
    if rt.languages.may_lack_declarations.get()
        && let Some(permit) = gate::permit(rt)
    {
        declare_to_all(rt, &permit);
    }
}

fn declare_to_all(rt: &Runtime, permit: &Permit) {
    // The error handler runs between one language and the next. Any call that it makes must see to the rest.
    for id in rt.kernel.languages.ids() {
        if rt.languages.has_latest_declarations(id) {
            continue;
        }
        rt.languages.all[id.index()].has_latest_declarations.set(true);
        if let Err(error) = declare_to(rt, permit, id) {
            rt.kernel.report(&error);
        }
    }
    let any_lacks_them = rt.kernel.languages.ids().any(|id| !rt.languages.has_latest_declarations(id));
    rt.languages.may_lack_declarations.set(any_lacks_them);
}

fn declare_to(rt: &Runtime, permit: &Permit, id: LanguageId) -> Result<()> {
    let declared = swap::swap_with(rt, permit, id, |language| language.declare(&rt.api()))?;
    match declared {
        Declared::CodeStays => Ok(()),
        Declared::CodeMustBeRebuilt => swap::compile_and_apply(rt, permit, id, &Change::default()),
    }
}
