//! Calling scripts' functions.

use super::arguments::{not_null, text, with_values};
use super::entry::{guard, plait_runtime, run, run_for_results};
use super::errors::plait_status;
use super::values::{plait_callable, plait_results, plait_value};
use crate::runtime::Callable;
use std::ffi::c_char;

/// Calls `Namespace.Class.Method` (static) in C#, `script.name` in Lua or Snake, or a Lua global by its bare
/// name. A fault is this call's status. `args` may be NULL if `count` is 0, and `results` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_call(
    runtime: *mut plait_runtime,
    function: *const c_char,
    args: *const plait_value,
    count: usize,
    results: *mut plait_results,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_results(runtime, results, |rt, out| {
            let function = rt.function_named(text(function, "the function's name")?)?;
            with_values(rt, args, count, |args| rt.invoke(function, args, out))
        })
    }
}

/// Finds a function by its `plait_call` name once, for `plait_invoke`. The handle follows reloads. The caller
/// owns it, until `plait_release` or `plait_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_resolve(
    runtime: *mut plait_runtime,
    function: *const c_char,
    out: *mut plait_callable,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            not_null(out, "the place for the handle")?;
            out.write(0);
            let handle = rt.resolve(text(function, "the function's name")?)?;
            out.write(handle.0);
            Ok(())
        })
    }
}

/// `plait_call` through a handle, with no lookup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_invoke(
    runtime: *mut plait_runtime,
    function: plait_callable,
    args: *const plait_value,
    count: usize,
    results: *mut plait_results,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_results(runtime, results, |rt, out| {
            with_values(rt, args, count, |args| rt.invoke(Callable(function), args, out))
        })
    }
}

/// Keeps a function that came as an argument or a result, which otherwise lives only as long as they do. Each
/// call needs one `plait_release`. While a function is kept, a script that passes it again gives the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_retain(runtime: *mut plait_runtime, function: plait_callable) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.retain_function(Callable(function))) }
}

/// Ends one `plait_resolve` or `plait_retain`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_release(
    runtime: *mut plait_runtime,
    function: plait_callable,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.release_function(Callable(function))) }
}
