//! Events.

use super::arguments::{required, text, with_values, write_if_wanted};
use super::entry::{guard, plait_runtime, run};
use super::errors::plait_status;
use super::values::plait_value;
use crate::runtime::Value;
use std::ffi::{c_char, c_void};
use std::rc::Rc;

/// Declares an event, such as `"Game.Scored(entity who, int points)"`. The engine and scripts may both emit it and listen
/// to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_event(
    runtime: *mut plait_runtime,
    declaration: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.declare_event(text(declaration, "the declaration")?)) }
}

/// Calls the listeners of an event that the engine or a script has declared, now and oldest first, and wakes the tasks
/// that wait for it. `args` must fit its declaration. A listener's fault goes to the error handler, and the result is
/// still `PLAIT_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_emit(
    runtime: *mut plait_runtime,
    event: *const c_char,
    args: *const plait_value,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let event = text(event, "the event's name")?;
            with_values(rt, args, count, |args| rt.emit(event, args))
        })
    }
}

/// Gets an event's arguments, which live until it returns. It may call back into the runtime.
pub type plait_listener =
    Option<unsafe extern "C" fn(args: *const plait_value, count: usize, user: *mut c_void)>;

/// A handle to one of the engine's listeners. Never 0, and never used again.
pub type plait_subscription = u64;

/// Makes the engine listen to an event, ahead of all scripts. `user` must live until `plait_unsubscribe` or `plait_free`.
/// `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_subscribe(
    runtime: *mut plait_runtime,
    event: *const c_char,
    listener: plait_listener,
    user: *mut c_void,
    out: *mut plait_subscription,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers, and a `Value` has the layout of a `plait_value`.
    unsafe {
        write_if_wanted(out, 0);
        guard(runtime, |rt| {
            let event = text(event, "the event's name")?;
            let listener = required(listener, "the listener")?;
            let call = move |args: &[Value]| listener(args.as_ptr().cast(), args.len(), user);
            write_if_wanted(out, rt.subscribe(event, Rc::new(call))?);
            Ok(())
        })
    }
}

/// Ends one `plait_subscribe`. The listener is not called again, even by an emit that is under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_unsubscribe(
    runtime: *mut plait_runtime,
    subscription: plait_subscription,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.unsubscribe(subscription)) }
}
