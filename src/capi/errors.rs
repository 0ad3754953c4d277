//! Statuses and errors.

use super::arguments::c_string;
use super::entry::{guard, plait_runtime};
use super::values::{PLAIT_NO_ENTITY, plait_entity};
use crate::runtime::{Error, ErrorHandler, Status};
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::rc::Rc;

/// What became of a call. After anything but `PLAIT_OK` and a second thread's `PLAIT_ERR_BUSY`,
/// `plait_last_error` says more. The runtime goes on working after every one.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum plait_status {
    /// It worked.
    PLAIT_OK = 0,
    /// A null pointer, a malformed declaration, or a value of the wrong type.
    PLAIT_ERR_ARGUMENT = 1,
    /// No such script, function, method, field, task or handle.
    PLAIT_ERR_NOT_FOUND = 2,
    /// A file could not be read or written.
    PLAIT_ERR_IO = 3,
    /// A file does not compile. Its old code, if any, goes on running.
    PLAIT_ERR_COMPILE = 4,
    /// A script raised an error, threw an exception or overflowed its stack.
    PLAIT_ERR_SCRIPT = 5,
    /// A script ran past `PLAIT_LIMIT_CALL_MS`.
    PLAIT_ERR_TIMEOUT = 6,
    /// A script allocated past `PLAIT_LIMIT_MEMORY_BYTES`.
    PLAIT_ERR_MEMORY = 7,
    /// A language is left out of this build, or its runtime is not installed.
    PLAIT_ERR_UNAVAILABLE = 8,
    /// Another thread is inside the runtime, or a frame is already under way.
    PLAIT_ERR_BUSY = 9,
    /// A bug in Plait.
    PLAIT_ERR_INTERNAL = 10,
}

impl From<Status> for plait_status {
    fn from(status: Status) -> Self {
        match status {
            Status::Argument => Self::PLAIT_ERR_ARGUMENT,
            Status::NotFound => Self::PLAIT_ERR_NOT_FOUND,
            Status::Io => Self::PLAIT_ERR_IO,
            Status::Compile => Self::PLAIT_ERR_COMPILE,
            Status::Script => Self::PLAIT_ERR_SCRIPT,
            Status::Timeout => Self::PLAIT_ERR_TIMEOUT,
            Status::Memory => Self::PLAIT_ERR_MEMORY,
            Status::Unavailable => Self::PLAIT_ERR_UNAVAILABLE,
            Status::Busy => Self::PLAIT_ERR_BUSY,
            Status::Internal => Self::PLAIT_ERR_INTERNAL,
        }
    }
}

/// An error. Only Plait allocates one, and later releases may add fields at the end. No string is ever NULL.
#[repr(C)]
pub struct plait_error {
    /// Its kind.
    pub status: plait_status,
    /// The cause, without the place.
    pub message: *const c_char,
    /// The file as it was named when loaded, or "".
    pub file: *const c_char,
    /// From 1; 0 when unknown.
    pub line: u32,
    /// From 1, in characters; 0 when unknown.
    pub column: u32,
    /// The script's name, or "".
    pub script: *const c_char,
    /// The instance's entity, or `PLAIT_NO_ENTITY`.
    pub entity: plait_entity,
    /// One call a line, innermost first, or "".
    pub traceback: *const c_char,
    /// The next error of the same operation, such as a compiler's second, or NULL.
    pub next: *const plait_error,
    /// With `PLAIT_FAULT_CONTINUE`, how often the script has failed at this place by now. Otherwise 1.
    pub count: u64,
}

/// Errors in their C form, with the text that they point to.
#[derive(Default)]
pub(super) struct ErrorChain {
    errors: Vec<plait_error>,
    texts: Vec<CString>,
}

/// An error that points only to static text.
struct StaticError(plait_error);

// SAFETY: nothing that it points to ever changes.
unsafe impl Sync for StaticError {}

const fn static_error(status: plait_status, message: &'static CStr) -> StaticError {
    let none = c"".as_ptr();
    StaticError(plait_error {
        status,
        message: message.as_ptr(),
        file: none,
        line: 0,
        column: 0,
        script: none,
        entity: PLAIT_NO_ENTITY,
        traceback: none,
        next: std::ptr::null(),
        count: 1,
    })
}

static NO_ERROR: StaticError = static_error(plait_status::PLAIT_OK, c"");
static NO_RUNTIME: StaticError = static_error(plait_status::PLAIT_ERR_ARGUMENT, c"the runtime is NULL");

impl ErrorChain {
    pub fn new(first: &Error) -> Self {
        let mut chain = Self::default();
        for error in first.iter() {
            let converted = plait_error {
                status: error.status.into(),
                message: chain.keep(&error.message),
                file: chain.keep(&error.file),
                line: error.line,
                column: error.column,
                script: chain.keep(&error.script),
                entity: error.entity,
                traceback: chain.keep(&error.traceback),
                next: std::ptr::null(),
                count: error.count,
            };
            chain.errors.push(converted);
        }
        // They are linked only now, since they have moved as the list grew.
        for next in 1..chain.errors.len() {
            chain.errors[next - 1].next = chain.errors.as_ptr().wrapping_add(next);
        }
        chain
    }

    /// A copy of the text that lives as long as the chain.
    fn keep(&mut self, text: &str) -> *const c_char {
        self.texts.push(c_string(text));
        self.texts[self.texts.len() - 1].as_ptr()
    }

    pub fn head(&self) -> *const plait_error {
        self.errors.first().unwrap_or(&NO_ERROR.0)
    }
}

/// The error of the last call that failed; before any, one whose status is `PLAIT_OK`. Never NULL. Plait owns it,
/// and it lives until another call fails, so only the thread that made the call should read it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_last_error(runtime: *const plait_runtime) -> *const plait_error {
    // SAFETY: null, or a runtime that has not been freed.
    unsafe { runtime.as_ref() }.map_or(&NO_RUNTIME.0, plait_runtime::last_error)
}

/// Gets an error that lives until the handler returns. It may call back into the runtime.
pub type plait_error_handler = Option<unsafe extern "C" fn(error: *const plait_error, user: *mut c_void)>;

/// Sets where errors go that no call returns: faults in callbacks, messages and tasks, and edits that do not
/// compile while watching. With NULL they go to the log handler. `user` must live while the handler is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_error_handler(
    runtime: *mut plait_runtime,
    handler: plait_error_handler,
    user: *mut c_void,
) -> plait_status {
    let to_rust = |handler: unsafe extern "C" fn(_, _)| -> ErrorHandler {
        // SAFETY: the engine vouches for the handler with its `user`.
        Rc::new(move |error| unsafe { handler(ErrorChain::new(error).head(), user) })
    };
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.set_error_handler(handler.map(to_rust));
            Ok(())
        })
    }
}

/// A status as its name is spelt here, such as "PLAIT_ERR_IO". Static text; never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn plait_status_name(status: MaybeUninit<plait_status>) -> *const c_char {
    let names = [
        c"PLAIT_OK",
        c"PLAIT_ERR_ARGUMENT",
        c"PLAIT_ERR_NOT_FOUND",
        c"PLAIT_ERR_IO",
        c"PLAIT_ERR_COMPILE",
        c"PLAIT_ERR_SCRIPT",
        c"PLAIT_ERR_TIMEOUT",
        c"PLAIT_ERR_MEMORY",
        c"PLAIT_ERR_UNAVAILABLE",
        c"PLAIT_ERR_BUSY",
        c"PLAIT_ERR_INTERNAL",
    ];
    // SAFETY: C passes a `uint32_t`.
    let number = unsafe { status.as_ptr().cast::<u32>().read() };
    names.get(number as usize).unwrap_or(&c"unknown").as_ptr()
}
