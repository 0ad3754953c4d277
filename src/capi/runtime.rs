//! Making a runtime, freeing it, and running a frame.

use super::entry::{self, or_fallback, plait_runtime, run};
use super::errors::plait_status;
use crate::languages::PROVIDERS;
use crate::runtime::{Budget, Runtime};
use crate::support::stderr_log::{self, Level};
use std::time::Duration;

/// The release that this header is from: major * 10000 + minor * 100 + patch.
pub const PLAIT_VERSION: u32 = 100;

/// The `PLAIT_VERSION` of the library that is linked. It serves programs built with any earlier header.
#[unsafe(no_mangle)]
pub extern "C" fn plait_version() -> u32 {
    PLAIT_VERSION
}

/// A new runtime, which the caller frees with `plait_free`; NULL only if the system refuses a thread.
#[unsafe(no_mangle)]
pub extern "C" fn plait_new() -> *mut plait_runtime {
    or_fallback(std::ptr::null_mut(), || Runtime::new(&PROVIDERS).map(plait_runtime::new))
}

/// Runs every `OnDestroy` and frees the runtime with all that it handed out. NULL is ignored. From inside a
/// callback it detaches everything at once, and the memory goes when the outermost call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_free(runtime: *mut plait_runtime) {
    // SAFETY: null, or a runtime that has not been freed.
    let status = unsafe { entry::free(runtime) };
    if status == plait_status::PLAIT_ERR_BUSY {
        // The log handler may be called only by the thread inside.
        stderr_log::write(
            Level::Error,
            "plait_free: another thread is inside the runtime, so it is not freed",
        );
    }
}

/// Runs one frame: pending `OnCreate`s, every `OnUpdate(dt)`, queued messages, and then tasks for
/// `task_budget_us` microseconds (with 0, none run). `dt` is in seconds. A script's fault goes to the error
/// handler, and the result is still `PLAIT_OK`. Inside a callback it gives `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_update(
    runtime: *mut plait_runtime,
    dt: f32,
    task_budget_us: u32,
) -> plait_status {
    let budget = Budget::Time(Duration::from_micros(task_budget_us.into()));
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.update(dt, budget)) }
}

#[test]
fn the_header_has_the_crates_version() {
    let number =
        env!("CARGO_PKG_VERSION").split('.').fold(0, |sum, part| sum * 100 + part.parse::<u32>().unwrap());
    assert_eq!(PLAIT_VERSION, number);
}
