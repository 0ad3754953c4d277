//! The beginnings and ends of zones, and their names.

use super::samples::{take_sample, take_sample_after};
use crate::runtime::base::{LanguageId, ScriptId, TaskId};
use crate::runtime::kernel::Kernel;
use crate::runtime::registry::Symbol;
use foldhash::HashMap;
use std::cell::RefCell;
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Zone {
    // The runtime's own jobs.
    Frame,
    Messages,
    Load(LanguageId),
    Reload(LanguageId),
    /// Work on the whole world, such as a snapshot, by its name.
    World(&'static str),
    Collection(LanguageId),

    // Calls of scripts.
    Update(ScriptId),
    Method(ScriptId, Symbol),
    /// A function that is called by its handle, and the script that it belongs to.
    Function(LanguageId, Option<ScriptId>),
    Task(TaskId),
}

/// The numbers are those of `plait_zone_kind`.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum ZoneKind {
    Runtime,
    Callback,
    Task,
    Collector,
    Reload,
}

/// It lives as long as the runtime, since some profilers keep only the address of a name.
pub struct ZoneLabel {
    pub kind: ZoneKind,
    pub name: CString,
    /// Empty if there is none.
    pub file: CString,
}

/// The engine's own profiler. It must not call back in.
pub trait ZoneHandler {
    fn begin(&self, label: &ZoneLabel);

    /// Ends the innermost zone.
    fn end(&self);
}

/// Tasks come and go, so those of one function share a label.
#[derive(PartialEq, Eq, Hash)]
enum LabelKey {
    Zone(Zone),
    Task(Option<ScriptId>, Arc<str>),
}

#[derive(Default)]
pub(super) struct Labels(RefCell<HashMap<LabelKey, Rc<ZoneLabel>>>);

/// The zone ends when this is dropped.
pub struct OpenZone<'kernel> {
    kernel: &'kernel Kernel,
    zone: Zone,
    is_reported: bool,
}

impl Kernel {
    /// The same as [`Self::zone`], for a hot path. With the profiler off, nothing is left to do after `work`.
    #[inline(always)]
    pub fn in_zone<R>(&self, zone: Zone, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn with_open_zone<R>(kernel: &Kernel, zone: Zone, work: impl FnOnce() -> R) -> R {
            let _zone = kernel.zone(zone);
            work()
        }
        if self.profiler.is_on() { with_open_zone(self, zone, work) } else { work() }
    }

    /// Opens a zone, if the profiler is on.
    #[inline(always)]
    pub fn zone(&self, zone: Zone) -> Option<OpenZone<'_>> {
        if !self.profiler.is_on() {
            return None;
        }
        let has_work =
            self.execution.control().is_sample_due() || self.profiler.has_handler() || zone.is_job();
        Some(OpenZone { kernel: self, zone, is_reported: has_work && begin(self, zone) })
    }
}

impl Drop for OpenZone<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.kernel.execution.control().is_sample_due() || self.is_reported || self.zone.is_job() {
            end(self.kernel, self.zone, self.is_reported);
        }
    }
}

/// Returns whether the engine has been told.
#[cold]
fn begin(kernel: &Kernel, zone: Zone) -> bool {
    let profiler = &kernel.profiler;
    take_sample(kernel);
    if zone.is_job() {
        profiler.jobs.borrow_mut().push((zone, kernel.execution.nesting()));
        profiler.activity.jobs.fetch_add(1, Relaxed);
    }
    profiler.has_handler() && zone.may_run_code(kernel) && report_beginning(kernel, zone)
}

#[cold]
fn end(kernel: &Kernel, zone: Zone, is_reported: bool) {
    let profiler = &kernel.profiler;
    if is_reported {
        report_end(kernel);
    }
    if zone.is_job() {
        profiler.activity.jobs.fetch_sub(1, Relaxed);
    }
    // After a panic, a language may be in no state to be asked.
    if !std::thread::panicking() {
        take_sample_after(kernel, zone);
    }
    if zone.is_job() {
        profiler.jobs.borrow_mut().pop();
    }
}

/// A collection may begin where no stack can be walked, so its time waits for the next sample.
pub fn begin_collection(kernel: &Kernel, language: LanguageId) {
    let profiler = &kernel.profiler;
    if profiler.collections.replace(profiler.collections.get() + 1) == 0 {
        profiler.last_collector.set(Some(language));
        profiler.activity.is_collecting.store(true, Relaxed);
    }
    report_beginning(kernel, Zone::Collection(language));
}

pub fn end_collection(kernel: &Kernel) {
    let profiler = &kernel.profiler;
    let Some(still_open) = profiler.collections.get().checked_sub(1) else { return };
    profiler.collections.set(still_open);
    profiler.activity.is_collecting.store(still_open > 0, Relaxed);
    report_end(kernel);
}

fn report_beginning(kernel: &Kernel, zone: Zone) -> bool {
    let Some(handler) = &*kernel.profiler.handler.borrow() else { return false };
    handler.begin(&label_of(kernel, zone));
    true
}

fn report_end(kernel: &Kernel) {
    if let Some(handler) = &*kernel.profiler.handler.borrow() {
        handler.end();
    }
}

fn label_of(kernel: &Kernel, zone: Zone) -> Rc<ZoneLabel> {
    let of_task = |id| kernel.world.tasks.with(id, |task| LabelKey::Task(task.script, task.name.clone()));
    let zone = match zone {
        // A script can make such names up without end.
        Zone::Method(script, method) if !method.is_permanent() => {
            Zone::Function(kernel.scripts.language(script), Some(script))
        }
        other => other,
    };
    let key = match zone {
        Zone::Task(id) => of_task(id).unwrap_or(LabelKey::Task(None, Arc::default())),
        _ => LabelKey::Zone(zone),
    };
    let c_string = |text: String| CString::new(text.replace('\0', " ")).unwrap_or_default();
    let describe = || {
        Rc::new(ZoneLabel {
            kind: zone.kind(),
            name: c_string(zone.name(kernel)),
            file: c_string(zone.file(kernel)),
        })
    };
    kernel.profiler.labels.0.borrow_mut().entry(key).or_insert_with(describe).clone()
}

impl Zone {
    /// Whether it is the runtime's own work, and so shows in the stacks of a profile.
    #[inline(always)]
    pub(super) fn is_job(self) -> bool {
        !matches!(self, Self::Update(_) | Self::Method(..) | Self::Function(..) | Self::Task(_))
    }

    /// The runtime also calls methods that a script need not have.
    pub(super) fn may_run_code(self, kernel: &Kernel) -> bool {
        let Self::Method(script, method) = self else { return true };
        kernel.languages.get(kernel.scripts.language(script)).may_have_method(script, method)
    }

    fn kind(self) -> ZoneKind {
        match self {
            Self::Frame | Self::Messages | Self::World(_) => ZoneKind::Runtime,
            Self::Load(_) | Self::Reload(_) => ZoneKind::Reload,
            Self::Collection(_) => ZoneKind::Collector,
            Self::Update(_) | Self::Method(..) | Self::Function(..) => ZoneKind::Callback,
            Self::Task(_) => ZoneKind::Task,
        }
    }

    pub(super) fn name(self, kernel: &Kernel) -> String {
        let language_name = |language| kernel.files.types.info(language).name;
        match self {
            Self::Frame => "frame".into(),
            Self::Messages => "messages".into(),
            Self::Load(language) => format!("{} load", language_name(language)),
            Self::Reload(language) => format!("{} reload", language_name(language)),
            Self::World(name) => name.into(),
            Self::Collection(language) => format!("{} collector", language_name(language)),
            Self::Update(script) => format!("{}.OnUpdate", kernel.scripts.name(script)),
            Self::Method(script, method) => {
                format!("{}.{}", kernel.scripts.name(script), kernel.symbols.name(method))
            }
            Self::Function(_, Some(script)) => format!("calls of {}", kernel.scripts.name(script)),
            Self::Function(language, None) => format!("calls of {}", language_name(language)),
            Self::Task(id) => match kernel.world.tasks.with(id, |task| task.name.clone()) {
                Some(name) => format!("task {name}"),
                None => "task".into(),
            },
        }
    }

    pub(super) fn file(self, kernel: &Kernel) -> String {
        let script = match self {
            Self::Update(script) | Self::Method(script, _) => Some(script),
            Self::Function(_, script) => script,
            Self::Task(id) => kernel.world.tasks.with(id, |task| task.script).flatten(),
            _ => None,
        };
        let file_of =
            |script| kernel.files.table.source(kernel.scripts.get(script).definition.source).path.clone();
        script.map(file_of).unwrap_or_default()
    }
}
