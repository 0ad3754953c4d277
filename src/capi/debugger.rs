//! The debugger of Lua and Snake. `PLAIT_OPTION_DAP_PORT` turns it on.

use super::entry::{Lockout, guard, plait_runtime, run_alone};
use super::errors::plait_status;
use crate::runtime::StopHandler;
use std::ffi::c_void;
use std::rc::Rc;
use std::time::Duration;

/// Is called about 60 times a second while the debugger has the game stopped, on the thread that has called Plait. Keep your
/// window alive in it, and change nothing that scripts can see. A call into the runtime gives `PLAIT_ERR_BUSY`. Return false to send the
/// debugger away and let the game go on, as when the player closes the window.
pub type plait_stop_handler = Option<unsafe extern "C" fn(user: *mut c_void) -> bool>;

/// Sets the handler, or with NULL none. `user` must live while it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_stop_handler(
    runtime: *mut plait_runtime,
    handler: plait_stop_handler,
    user: *mut c_void,
) -> plait_status {
    let to_rust = |handler: unsafe extern "C" fn(_) -> bool| -> StopHandler {
        // SAFETY: only the runtime calls this, on the thread that is inside it.
        let lockout = unsafe { Lockout::new(runtime) };
        // SAFETY: the engine vouches for the handler with its `user`.
        Rc::new(move || lockout.during(|| unsafe { handler(user) }))
    };
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.set_stop_handler(handler.map(to_rust));
            Ok(())
        })
    }
}

/// Waits until a debugger has attached to `PLAIT_OPTION_DAP_PORT` and has set its breakpoints, so that it misses no code
/// that runs as it is loaded. The stop handler is called meanwhile. This gives `PLAIT_ERR_TIMEOUT` if that ends the wait or
/// `milliseconds` pass; 0 is no limit. With no port open it gives `PLAIT_ERR_UNAVAILABLE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_wait_for_debugger(
    runtime: *mut plait_runtime,
    milliseconds: u32,
) -> plait_status {
    let timeout = (milliseconds > 0).then(|| Duration::from_millis(milliseconds.into()));
    // SAFETY: the engine vouches for its pointers.
    unsafe { run_alone(runtime, |rt| rt.wait_for_debugger(timeout)) }
}
