//! Where scripts' output goes.

use super::arguments::c_string;
use super::entry::{guard, plait_runtime};
use super::errors::plait_status;
use crate::runtime::{LogHandler, LogLevel};
use std::ffi::{c_char, c_void};
use std::rc::Rc;

/// How much a line of output matters.
#[repr(u32)]
pub enum plait_log_level {
    /// Detail for whoever is debugging.
    PLAIT_LOG_DEBUG = 0,
    /// `print`, and `Log.Info`.
    PLAIT_LOG_INFO = 1,
    /// A script's warning, or one from Plait about a reload.
    PLAIT_LOG_WARNING = 2,
    /// A script's error line, or a fault when no error handler is set.
    PLAIT_LOG_ERROR = 3,
}

/// Gets one line of UTF-8 with no newline at its end, which lives until the handler returns.
pub type plait_log_handler =
    Option<unsafe extern "C" fn(level: plait_log_level, message: *const c_char, user: *mut c_void)>;

/// Sets where scripts' output goes. With NULL, `print` goes to standard output, and warnings and errors to
/// standard error. `user` must live while the handler is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_log_handler(
    runtime: *mut plait_runtime,
    handler: plait_log_handler,
    user: *mut c_void,
) -> plait_status {
    let to_rust = |handler: unsafe extern "C" fn(_, _, _)| -> LogHandler {
        // SAFETY: the engine vouches for the handler with its `user`.
        Rc::new(move |level, message| unsafe { handler(level.into(), c_string(message).as_ptr(), user) })
    };
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.set_log_handler(handler.map(to_rust));
            Ok(())
        })
    }
}

impl From<LogLevel> for plait_log_level {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Debug => Self::PLAIT_LOG_DEBUG,
            LogLevel::Info => Self::PLAIT_LOG_INFO,
            LogLevel::Warning => Self::PLAIT_LOG_WARNING,
            LogLevel::Error => Self::PLAIT_LOG_ERROR,
        }
    }
}
