//! The way in: one thread at a time, no panic out, and arguments checked before use.

use super::errors::{ErrorChain, plait_status};
use super::values::{plait_results, plait_value};
use crate::platform::StandardFloatMode;
use crate::runtime::{Error, Result, Runtime, Scratch, Value, Values};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};

/// One world of scripts. Any number may exist. One thread uses it at a time, and it may move between threads;
/// a second thread that enters gets `PLAIT_ERR_BUSY`.
pub struct plait_runtime {
    /// The thread inside, or 0.
    owner: AtomicUsize,
    inside: Inside,
}

/// What only the thread inside may touch.
struct Inside {
    rt: Pin<Box<Runtime>>,
    /// Calls of this API on the stack.
    depth: Cell<usize>,
    /// By depth.
    results: RefCell<Vec<Values>>,
    last_error: RefCell<ErrorChain>,
    /// `plait_free` has been called; the memory goes when the outermost call returns.
    doomed: Cell<bool>,
}

impl plait_runtime {
    pub(super) fn new(rt: Pin<Box<Runtime>>) -> *mut Self {
        let (depth, results, last_error, doomed) = Default::default();
        Box::into_raw(Box::new(Self {
            owner: AtomicUsize::new(0),
            inside: Inside { rt, depth, results, last_error, doomed },
        }))
    }

    pub(super) fn last_error(&self) -> *const super::errors::plait_error {
        // SAFETY: read without a borrow flag, which another thread may be using; the header tells callers that
        // the last error belongs to the thread inside.
        unsafe { (*self.inside.last_error.as_ptr()).head() }
    }
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

fn contain<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(panic)))
}

/// For a function with no runtime to report to.
pub(super) fn contain_or<R>(fallback: R, work: impl FnOnce() -> Result<R>) -> R {
    contain(work).inspect_err(|error| log::error!(target: "plait", "{error}")).unwrap_or(fallback)
}

unsafe fn enter(handle: *mut plait_runtime, work: impl FnOnce(&Inside) -> Result<()>) -> plait_status {
    // SAFETY: the engine passes null or a runtime that it has not freed.
    let Some(plait_runtime { owner, inside }) = (unsafe { handle.as_ref() }) else {
        return plait_status::PLAIT_ERR_ARGUMENT;
    };
    let me = this_thread();
    let outermost = owner.load(Ordering::Relaxed) != me;
    if outermost && owner.compare_exchange(0, me, Ordering::Acquire, Ordering::Relaxed).is_err() {
        return plait_status::PLAIT_ERR_BUSY;
    }
    let _mode = StandardFloatMode::enter();
    inside.depth.set(inside.depth.get() + 1);
    let status = match contain(|| work(inside)) {
        Ok(()) => plait_status::PLAIT_OK,
        Err(error) => {
            inside.last_error.replace(ErrorChain::new(&error));
            error.status.into()
        }
    };
    if outermost && inside.doomed.get() {
        contain_or((), || {
            inside.rt.finish();
            Ok(())
        });
        contain_or((), || {
            // SAFETY: it came from `Box::into_raw`, no script can run any more, and no call is left on the stack.
            drop(unsafe { Box::from_raw(handle) });
            Ok(())
        });
        return status;
    }
    inside.depth.set(inside.depth.get() - 1);
    if outermost {
        owner.store(0, Ordering::Release);
    }
    status
}

/// For a call that runs no script code.
pub(super) unsafe fn guard(
    handle: *mut plait_runtime,
    work: impl FnOnce(&Runtime) -> Result<()>,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe { enter(handle, |inside| work(&inside.rt)) }
}

/// For a call that may run script code.
pub(super) unsafe fn run(
    handle: *mut plait_runtime,
    work: impl FnOnce(&Runtime) -> Result<()>,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe { enter(handle, |inside| inside.rt.serve(|| work(&inside.rt))) }
}

/// For a call that may run script code and gives results. `out` may be null, and is emptied on an error.
pub(super) unsafe fn run_for_results(
    handle: *mut plait_runtime,
    out: *mut plait_results,
    work: impl FnOnce(&Runtime, &mut Values) -> Result<()>,
) -> plait_status {
    let mut results = plait_results { values: std::ptr::null(), count: 0 };
    let publish = |inside: &Inside| {
        let mut values = inside.rt.scratch();
        inside.rt.serve(|| work(&inside.rt, &mut values))?;
        if !inside.doomed.get() && !out.is_null() {
            results = plait_results { values: values.as_slice().as_ptr().cast(), count: values.len() };
            let mut kept = inside.results.borrow_mut();
            let depth = inside.depth.get();
            if kept.len() < depth {
                kept.resize_with(depth, Values::default);
            }
            std::mem::swap(&mut kept[depth - 1], &mut values);
        }
        Ok(())
    };
    // SAFETY: the caller's promise, for both pointers.
    unsafe {
        let status = enter(handle, publish);
        if !out.is_null() {
            out.write(results);
        }
        status
    }
}

/// For a call that gives one value, which is nil on an error.
pub(super) unsafe fn run_for_value(
    handle: *mut plait_runtime,
    out: *mut plait_value,
    work: impl FnOnce(&Runtime, &mut Values) -> Result<()>,
) -> plait_status {
    let mut results = plait_results { values: std::ptr::null(), count: 0 };
    // SAFETY: the caller's promise; the results are as many as their count says.
    unsafe {
        let status = run_for_results(handle, &mut results, |rt, values| {
            not_null(out, "the place for the value")?;
            work(rt, values)
        });
        if !out.is_null() {
            out.write(if results.count > 0 { results.values.read() } else { Value::Nil.into() });
        }
        status
    }
}

/// Closes the runtime now, and frees it once no call is left on the stack.
pub(super) unsafe fn free(handle: *mut plait_runtime) -> plait_status {
    let close = |inside: &Inside| {
        if !inside.doomed.replace(true) {
            inside.rt.close();
        }
        Ok(())
    };
    // SAFETY: the caller's promise.
    unsafe { enter(handle, close) }
}

pub(super) fn not_null<T>(pointer: *const T, what: &str) -> Result<()> {
    if pointer.is_null() { Err(Error::argument(format!("{what} is NULL"))) } else { Ok(()) }
}

/// A callback that must be there.
pub(super) fn required<F>(function: Option<F>, what: &str) -> Result<F> {
    function.ok_or_else(|| Error::argument(format!("{what} is NULL")))
}

/// A C string; `what` names it in an error.
pub(super) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    not_null(pointer, what)?;
    // SAFETY: the engine passes a NUL-terminated string that outlives the call.
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|_| Error::argument(format!("{what} is not UTF-8: \"{}\"", text.to_string_lossy())))
}

/// An array, which may be null if it is empty.
pub(super) unsafe fn items<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    } else if count > i32::MAX as usize {
        return Err(Error::argument(format!("{what} has the impossible length {count}")));
    }
    not_null(pointer, what)?;
    // SAFETY: the engine passes `count` items that outlive the call.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// A checked copy of the engine's values. They may be the results of the call before.
pub(super) unsafe fn values(rt: &Runtime, pointer: *const plait_value, count: usize) -> Result<Scratch<'_>> {
    let mut copy = rt.scratch();
    // SAFETY: the engine made these values, and what they point to outlives the call.
    unsafe {
        items(pointer, count, "the argument array")?.iter().try_for_each(|value| copy.import(value.raw()))?
    };
    Ok(copy)
}

/// One of our enums as the engine passed it, which may be any number. `last` is its highest member.
pub(super) unsafe fn member<E: Copy>(given: MaybeUninit<E>, last: E, what: &str) -> Result<E> {
    // SAFETY: our enums are `u32`s that count from 0 with no gaps.
    unsafe {
        let (number, last): (u32, u32) = (std::mem::transmute_copy(&given), std::mem::transmute_copy(&last));
        if number > last {
            Err(Error::argument(format!("{number} is not a {what}")))
        } else {
            Ok(given.assume_init())
        }
    }
}

/// Text for the engine, with any NUL in it spelt out.
pub(super) fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
