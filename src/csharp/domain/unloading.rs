//! Unloads each domain on a thread of its own, since that may take long, and counts the domains of the process.

use super::DomainResources;
use crate::csharp::interop::CoreEndpoint;
use crate::csharp::protocol::RetireDomain;
use crate::csharp::threads;
use crate::platform;
use parking_lot::{Condvar, Mutex};
use std::mem::ManuallyDrop;
use std::time::Duration;

struct DomainCounts {
    in_use: usize,
    unloading: usize,
}

static COUNTS: Mutex<DomainCounts> = Mutex::new(DomainCounts { in_use: 0, unloading: 0 });
static UNLOAD_ENDED: Condvar = Condvar::new();

/// How many domains have been opened and not dropped.
pub fn count_in_use() -> usize {
    COUNTS.lock().in_use
}

/// Waits until no domain is being unloaded, but no longer than `timeout`.
pub fn wait_for_unloads(timeout: Duration) {
    let mut counts = COUNTS.lock();
    UNLOAD_ENDED.wait_while_for(&mut counts, |counts| counts.unloading > 0, timeout);
}

pub(super) fn note_opened() {
    COUNTS.lock().in_use += 1;
}

fn note_unload_started() {
    let mut counts = COUNTS.lock();
    counts.in_use -= 1;
    counts.unloading += 1;
}

fn note_unload_ended() {
    COUNTS.lock().unloading -= 1;
    UNLOAD_ENDED.notify_all();
}

/// Starts to unload a domain. If no thread can be started for that, it stays in memory.
///
/// # Safety
/// The domain is loaded, and gets no more requests from anywhere else.
pub(super) unsafe fn start(endpoint: CoreEndpoint, resources: DomainResources) {
    // Code that cannot be unloaded may go on running, so what it points to is freed only after success.
    let resources = ManuallyDrop::new(resources);

    note_unload_started();
    let started = threads::builder("plait-unload").spawn(move || {
        // SAFETY: the caller's promise.
        match unsafe { unload(endpoint, &resources) } {
            Ok(Outcome::Unloaded) => drop(ManuallyDrop::into_inner(resources)),
            Ok(Outcome::KeptForDebugger) => {}
            Err(cause) => {
                let warning = format!("the C# code that was replaced stays in memory: {cause}");
                resources.shared.post_warning(warning);
            }
        }
        platform::release_free_memory();
        note_unload_ended();
    });
    if started.is_err() {
        note_unload_ended();
    }
}

enum Outcome {
    Unloaded,
    KeptForDebugger,
}

/// The error says why the domain stays.
///
/// # Safety
/// As for [`start`].
unsafe fn unload(endpoint: CoreEndpoint, resources: &DomainResources) -> Result<Outcome, String> {
    // Mono's debugger holds every object that it shows to a client until the client resumes the game, and for ever
    // if that detaches instead. An unload frees them all the same, and the next collection crashes. An unload also
    // voids the frames that a client is reading. Nothing tells whether a client has been there.
    let is_kept = endpoint.clr.is_debugged();
    // SAFETY: the caller's promise.
    let must_stay = unsafe { endpoint.send(&RetireDomain { is_kept }) }.unwrap_or_default();

    // The alarm sends the old code's own threads to their guards, where they learn that it has been retired.
    let raise_alarm = || resources.shared.control.raise_alarm();
    if is_kept {
        raise_alarm();
        return Ok(Outcome::KeptForDebugger);
    }
    if must_stay {
        raise_alarm();
        return Err("it has a [ThreadStatic] field, which .NET cannot unload safely".into());
    }
    // SAFETY: the caller's promise.
    unsafe { endpoint.clr.close_domain(&resources.handle, &raise_alarm) }.map(|()| Outcome::Unloaded)
}
