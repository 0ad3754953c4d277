//! The way in to a runtime. It admits one thread at a time, lets no panic out, and keeps the last error.
//!
//! Every function of the API that takes a runtime goes through `guard`, `run`, or one of their variants.

use super::arguments::{c_string, not_null, write_if_wanted};
use super::errors::{ErrorChain, plait_error, plait_status};
use super::values::{plait_results, plait_value};
use crate::platform::{self, StandardFloatMode};
use crate::runtime::{Error, Result, Runtime, ScriptId, Status, Value, Values};
use crate::support::stderr_log::{self, Level};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

/// One world of scripts. Any number may exist. One thread uses it at a time, and it may move between threads;
/// a second thread that enters gets `PLAIT_ERR_BUSY`.
pub struct plait_runtime {
    /// The thread that is inside, or `NO_THREAD`.
    owner: AtomicUsize,
    inside: Inside,
}

/// cbindgen:ignore
const NO_THREAD: usize = 0;
/// As the owner, this keeps every thread out.
///
/// cbindgen:ignore
const LOCKED_OUT: usize = usize::MAX;

/// For a handler that is called where the runtime can take no call at all, as in the middle of a collection.
pub(super) struct Lockout(*const plait_runtime);

impl Lockout {
    /// # Safety
    /// It is used only by the thread that is inside this runtime.
    pub unsafe fn new(handle: *const plait_runtime) -> Self {
        Self(handle)
    }

    /// Runs the handler, whose calls into the runtime then give `PLAIT_ERR_BUSY`.
    pub fn during<R>(&self, handler: impl FnOnce() -> R) -> R {
        // SAFETY: a thread is inside the runtime, so that has not been freed.
        let owner = unsafe { &(*self.0).owner };
        let this_thread = owner.load(Ordering::Relaxed);
        owner.store(LOCKED_OUT, Ordering::Relaxed);
        let result = handler();
        owner.store(this_thread, Ordering::Relaxed);
        result
    }
}

/// What only the thread inside may touch.
struct Inside {
    rt: Runtime,
    /// How many calls of this API are on the stack.
    depth: Cell<usize>,
    /// The results of the last call at each depth, which the engine may still be reading.
    results: RefCell<Vec<Values>>,
    /// The same for a call that gives bytes, which is never inside another.
    bytes: RefCell<Vec<u8>>,
    last_error: RefCell<ErrorChain>,
    script_names: ScriptNames,
    /// Set by `plait_free`. The memory goes when the outermost call returns.
    must_be_freed: Cell<bool>,
}

/// Scripts' names as C strings, which live as long as the runtime.
#[derive(Default)]
pub(super) struct ScriptNames(RefCell<HashMap<ScriptId, CString>>);

impl ScriptNames {
    pub fn of(&self, rt: &Runtime, script: ScriptId) -> *const c_char {
        self.0.borrow_mut().entry(script).or_insert_with(|| c_string(&rt.script(script).name)).as_ptr()
    }
}

impl plait_runtime {
    pub(super) fn new(rt: Runtime) -> *mut Self {
        let inside = Inside {
            rt,
            depth: Cell::new(0),
            results: RefCell::default(),
            bytes: RefCell::default(),
            last_error: RefCell::default(),
            script_names: ScriptNames::default(),
            must_be_freed: Cell::new(false),
        };
        Box::into_raw(Box::new(Self { owner: AtomicUsize::new(NO_THREAD), inside }))
    }

    pub(super) fn last_error(&self) -> *const plait_error {
        // SAFETY: read without a borrow flag, which another thread may be using; the header tells callers that
        // the last error belongs to the thread inside.
        unsafe { (*self.inside.last_error.as_ptr()).head() }
    }
}

impl Inside {
    /// A handler runs in the middle of some other call's work, even if no script is between the two.
    fn serve_alone<R>(&self, work: impl FnOnce(&Runtime) -> Result<R>) -> Result<R> {
        if self.depth.get() > 1 {
            return Err(Error::new(
                Status::Busy,
                "this call is for between frames, not for a callback or a handler",
            ));
        }
        self.rt.serve(|| work(&self.rt))
    }

    /// Keeps a call's results until the next call at the same depth. `values` gets the last call's, to use again.
    fn keep_results(&self, values: &mut Values) -> plait_results {
        let results = plait_results { values: values.as_slice().as_ptr().cast(), count: values.len() };
        let mut kept = self.results.borrow_mut();
        let depth = self.depth.get();
        if kept.len() < depth {
            kept.resize_with(depth, Values::default);
        }
        std::mem::swap(&mut kept[depth - 1], values);
        results
    }
}

fn catch_panic<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(panic)))
}

/// For a function that has no runtime to report to: an error or a panic goes to standard error.
#[inline(always)]
pub(super) fn or_fallback<R>(fallback: R, work: impl FnOnce() -> Result<R>) -> R {
    match catch_panic(work) {
        Ok(result) => result,
        Err(error) => {
            stderr_log::write(Level::Error, &error.to_string());
            fallback
        }
    }
}

unsafe fn enter(handle: *mut plait_runtime, work: impl FnOnce(&Inside) -> Result<()>) -> plait_status {
    // SAFETY: the engine passes null or a runtime that it has not freed.
    let Some(plait_runtime { owner, inside }) = (unsafe { handle.as_ref() }) else {
        return plait_status::PLAIT_ERR_ARGUMENT;
    };
    let this_thread = platform::current_thread();
    let is_outermost = owner.load(Ordering::Relaxed) != this_thread;
    if is_outermost {
        let taken = owner.compare_exchange(NO_THREAD, this_thread, Ordering::Acquire, Ordering::Relaxed);
        if taken.is_err() {
            return plait_status::PLAIT_ERR_BUSY;
        }
    }

    let _float_mode = StandardFloatMode::enter();
    inside.depth.set(inside.depth.get() + 1);
    let status = match catch_panic(|| work(inside)) {
        Ok(()) => plait_status::PLAIT_OK,
        Err(error) => {
            inside.last_error.replace(ErrorChain::new(&error));
            error.status.into()
        }
    };

    if is_outermost && inside.must_be_freed.get() {
        // SAFETY: this is the thread inside, and no other call is left on the stack.
        unsafe { destroy(handle) };
        return status;
    }
    inside.depth.set(inside.depth.get() - 1);
    if is_outermost {
        owner.store(NO_THREAD, Ordering::Release);
    }
    status
}

#[cold]
unsafe fn destroy(handle: *mut plait_runtime) {
    // Finalizers run here, and may call the API with this handle. So the memory must not be given up before.
    or_fallback((), || {
        // SAFETY: the caller's promise.
        unsafe { (*handle).inside.rt.finish() };
        Ok(())
    });
    or_fallback((), || {
        // SAFETY: it came from `Box::into_raw`, and no script can run any more.
        drop(unsafe { Box::from_raw(handle) });
        Ok(())
    });
}

/// For a call that runs no script code.
pub(super) unsafe fn guard(
    handle: *mut plait_runtime,
    work: impl FnOnce(&Runtime) -> Result<()>,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe { enter(handle, |inside| work(&inside.rt)) }
}

/// The same for one that gives a script's name.
pub(super) unsafe fn guard_with_names(
    handle: *mut plait_runtime,
    work: impl FnOnce(&Runtime, &ScriptNames) -> Result<()>,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe { enter(handle, |inside| work(&inside.rt, &inside.script_names)) }
}

/// For a call that may run script code.
pub(super) unsafe fn run(
    handle: *mut plait_runtime,
    work: impl FnOnce(&Runtime) -> Result<()>,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe { enter(handle, |inside| inside.rt.serve(|| work(&inside.rt))) }
}

/// The same for one that needs the whole world at rest.
pub(super) unsafe fn run_alone(
    handle: *mut plait_runtime,
    work: impl FnOnce(&Runtime) -> Result<()>,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe { enter(handle, |inside| inside.serve_alone(work)) }
}

/// The same for one that gives bytes, of which there are none after an error.
pub(super) unsafe fn run_for_bytes(
    handle: *mut plait_runtime,
    bytes: *mut *const c_void,
    length: *mut usize,
    work: impl FnOnce(&Runtime) -> Result<Vec<u8>>,
) -> plait_status {
    let mut given = (std::ptr::null(), 0);
    let call = |inside: &Inside| {
        not_null(bytes, "the place for the bytes")?;
        not_null(length, "the place for their length")?;
        let made = inside.serve_alone(work)?;
        if !inside.must_be_freed.get() {
            given = (made.as_ptr().cast(), made.len());
            inside.bytes.replace(made);
        }
        Ok(())
    };
    // SAFETY: the caller's promise, for all three pointers.
    unsafe {
        let status = enter(handle, call);
        write_if_wanted(bytes, given.0);
        write_if_wanted(length, given.1);
        status
    }
}

/// For a call that may run script code and gives results. `out` may be null, and is emptied on an error.
pub(super) unsafe fn run_for_results(
    handle: *mut plait_runtime,
    out: *mut plait_results,
    work: impl FnOnce(&Runtime, &mut Values) -> Result<()>,
) -> plait_status {
    let mut results = plait_results { values: std::ptr::null(), count: 0 };
    let call = |inside: &Inside| {
        let mut values = inside.rt.scratch();
        inside.rt.serve(|| work(&inside.rt, &mut values))?;
        if !inside.must_be_freed.get() && !out.is_null() {
            results = inside.keep_results(&mut values);
        }
        Ok(())
    };
    // SAFETY: the caller's promise, for both pointers.
    unsafe {
        let status = enter(handle, call);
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
        if !inside.must_be_freed.get() {
            inside.must_be_freed.set(true);
            inside.rt.close();
        }
        Ok(())
    };
    // SAFETY: the caller's promise.
    unsafe { enter(handle, close) }
}
