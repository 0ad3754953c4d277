//! Where the time goes: samples for Plait's own profiler, and zones for the engine's.
//!
//! A *zone* is a stretch of work with a beginning and an end, such as a frame or one script's `OnUpdate`s. Zones nest. Their
//! ends are also where a sample is taken that no safepoint has come in time for, so that no time moves from one
//! script to the next.

mod samples;
mod zones;

pub use samples::{DEEPEST_SAMPLE, add_sample, take_sample};
pub use zones::{Zone, ZoneHandler, ZoneKind, ZoneLabel, begin_collection, end_collection};

use super::Kernel;
use crate::runtime::base::{Error, LanguageId, Result, ScriptId};
use crate::runtime::execution::{Activity, Sampler};
use crate::runtime::profile::Profile;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_SAMPLES_PER_SECOND: u32 = 1000;
/// No system wakes a thread more often than this.
const MOST_SAMPLES_PER_SECOND: u32 = 10_000;

#[derive(Default)]
pub struct Profiler {
    /// Whether samples are being taken, or the engine wants zones.
    is_on: Cell<bool>,
    sampler: RefCell<Option<Sampler>>,
    activity: Arc<Activity>,
    /// The profile that is being taken, or else the last one.
    profile: RefCell<Option<Profile>>,
    handler: RefCell<Option<Rc<dyn ZoneHandler>>>,
    /// The same as whether there is a `handler`, for the hot paths.
    has_handler: Cell<bool>,
    labels: zones::Labels,
    /// The runtime's own jobs that are under way, outermost first, each with the nesting at which it began.
    jobs: RefCell<Vec<(Zone, u32)>>,
    /// How many `begin_collection`s have had no end yet.
    collections: Cell<u32>,
    last_collector: Cell<Option<LanguageId>>,
}

impl Profiler {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on.get()
    }

    #[inline(always)]
    pub(super) fn has_handler(&self) -> bool {
        self.has_handler.get()
    }

    /// Lends the profile to `read`, which must not call back in.
    pub fn with_profile<R>(&self, read: impl FnOnce(&Profile) -> R) -> Result<R> {
        let profile = self.profile.borrow();
        profile.as_ref().map(read).ok_or_else(|| Error::not_found("no profile has been started"))
    }

    /// See `Services::note_collection`.
    pub fn note_collection(&self, language: LanguageId, duration: Duration) {
        if let Some(sampler) = &*self.sampler.borrow() {
            self.last_collector.set(Some(language));
            sampler.move_to_collector(duration);
        }
    }
}

/// Begins a new profile in place of the last. With 0, the rate is the usual one.
pub fn start(kernel: &Kernel, samples_per_second: u32) -> Result<()> {
    if samples_per_second > MOST_SAMPLES_PER_SECOND {
        let message = format!(
            "a profile has at most {MOST_SAMPLES_PER_SECOND} samples a second, not {samples_per_second}"
        );
        return Err(Error::argument(message));
    }
    let rate = if samples_per_second == 0 { DEFAULT_SAMPLES_PER_SECOND } else { samples_per_second };
    let profiler = &kernel.profiler;
    let control = kernel.execution.control().clone();
    let sampler = Sampler::start(control, profiler.activity.clone(), Duration::from_secs(1) / rate)?;
    profiler.sampler.replace(Some(sampler));
    profiler.profile.replace(Some(Profile::default()));
    tell_languages(kernel);
    Ok(())
}

/// The profile stays, to be read.
pub fn stop(kernel: &Kernel) {
    take_sample(kernel);
    kernel.profiler.sampler.take();
    tell_languages(kernel);
}

/// No zone may be open.
pub fn set_zone_handler(kernel: &Kernel, handler: Option<Rc<dyn ZoneHandler>>) {
    kernel.profiler.has_handler.set(handler.is_some());
    kernel.profiler.handler.replace(handler);
    tell_languages(kernel);
}

fn tell_languages(kernel: &Kernel) {
    let profiler = &kernel.profiler;
    let is_on = profiler.has_handler() || profiler.sampler.borrow().is_some();
    if profiler.is_on.replace(is_on) != is_on {
        for id in kernel.languages.ids() {
            kernel.languages.get(id).tools().set_profiling(is_on);
        }
    }
}

/// The bytes that each loaded script holds, most first. No script may be running.
pub fn memory_by_script(kernel: &Kernel) -> Result<Vec<(ScriptId, usize)>> {
    let mut sizes = foldhash::HashMap::default();
    for id in kernel.languages.ids() {
        let language = kernel.languages.get(id);
        sizes.extend(kernel.untimed_callback(|| Ok(language.tools().memory_by_script()))?);
    }
    let with_size = |script| (script, sizes.get(&script).copied().unwrap_or(0));
    let mut listed: Vec<_> = kernel.scripts.loaded().into_iter().map(with_size).collect();
    listed.sort_by_key(|(_, bytes)| Reverse(*bytes));
    Ok(listed)
}
