//! Results that a host function gives later.

use super::arguments::not_null;
use super::declare::plait_context;
use super::entry::{guard, or_fallback, plait_runtime};
use super::errors::plait_status;
use super::objects::{class_type, plait_release_function};
use super::values::{plait_type_id, plait_value};
use crate::runtime::{Answer, Error, HostContext, Ownership, PendingResult, Result, Value, Values};
use std::ffi::{CStr, c_char, c_void};

/// A result that the engine owes. Exactly one of `plait_complete`, `plait_complete_object` and `plait_fail` settles and
/// frees it. Any thread may do that, at any time, even after `plait_free`. Scripts hear of it in the next frame.
pub struct plait_pending(PendingResult);

/// Gives the script the result of a function that is declared `-> pending` or `-> pending<type>`, in place of
/// `plait_return`. It is NULL only if `runtime` or `context` is wrong, and settling NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_return_pending(
    runtime: *mut plait_runtime,
    context: *mut plait_context,
) -> *mut plait_pending {
    let mut handle = std::ptr::null_mut();
    // SAFETY: the engine vouches for its pointers, and the context is that of a running call.
    unsafe {
        guard(runtime, |rt| {
            not_null(context, "the context")?;
            let (value, promise, pending) = rt.promise()?;
            (*context.cast::<HostContext>()).add_pending(value, promise);
            handle = Box::into_raw(Box::new(plait_pending(pending)));
            Ok(())
        });
    }
    handle
}

/// An answer that is refused fails the result, so that the script which waits for it learns why.
unsafe fn settle(pending: *mut plait_pending, answer: impl FnOnce() -> Result<Answer>) -> plait_status {
    or_fallback(plait_status::PLAIT_ERR_INTERNAL, || {
        let answer = answer();
        if pending.is_null() {
            return Ok(plait_status::PLAIT_ERR_ARGUMENT);
        }
        let status = answer.as_ref().map_or_else(|error| error.status.into(), |_| plait_status::PLAIT_OK);
        // SAFETY: it came from `Box::into_raw`, and the engine settles it once.
        unsafe { Box::from_raw(pending) }.0.settle(answer);
        Ok(status)
    })
}

/// Settles a pending result with a copy of `value`, which is nil for a plain `pending`. A value of the wrong type is an
/// error for the script. This does not set `plait_last_error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_complete(pending: *mut plait_pending, value: plait_value) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        settle(pending, || {
            let mut copy = Values::default();
            copy.import(value.raw())?;
            Ok(Answer::Value(copy))
        })
    }
}

/// The same with an object, for a thread that cannot call `plait_wrap_object`; the other arguments are as for that. If
/// the runtime has been freed, `release` runs on this thread before this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_complete_object(
    pending: *mut plait_pending,
    r#type: plait_type_id,
    pointer: *mut c_void,
    release: plait_release_function,
    owner: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        settle(pending, || {
            let ownership = Ownership::new(release, owner);
            Ok(match pointer.expose_provenance() {
                0 => Answer::Value(Values::one(Value::Nil)),
                address => Answer::Object { ty: class_type(r#type)?, address, ownership },
            })
        })
    }
}

/// Settles a pending result with an error, whose text is a copy of `message`. The script that waits for it may catch it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_fail(pending: *mut plait_pending, message: *const c_char) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    let status = unsafe {
        let message = if message.is_null() { c"it failed" } else { CStr::from_ptr(message) };
        settle(pending, || Err(Error::script(message.to_string_lossy())))
    };
    if status == plait_status::PLAIT_ERR_SCRIPT { plait_status::PLAIT_OK } else { status }
}
