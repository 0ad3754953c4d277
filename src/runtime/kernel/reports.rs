//! Where errors and scripts' output go.

use super::Kernel;
use crate::runtime::base::{Error, NO_ENTITY};
use crate::runtime::execution::Subject;
use crate::support::stderr_log::{self, Level};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::Write;
use std::rc::Rc;

/// The numbers are those of `plait_log_level`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum LogLevel {
    Debug,
    /// What scripts print.
    Info,
    Warning,
    Error,
}

pub type ErrorHandler = Rc<dyn Fn(&Error)>;
pub type LogHandler = Rc<dyn Fn(LogLevel, &str)>;

#[derive(Default)]
pub struct Reports {
    error_handler: RefCell<Option<ErrorHandler>>,
    log_handler: RefCell<Option<LogHandler>>,
    queued: RefCell<VecDeque<QueuedReport>>,
}

/// What came up at a place from which no handler may be called.
enum QueuedReport {
    Error(Error),
    Warning(String),
}

impl Reports {
    pub fn set_error_handler(&self, handler: Option<ErrorHandler>) {
        self.error_handler.replace(handler);
    }

    pub fn set_log_handler(&self, handler: Option<LogHandler>) {
        self.log_handler.replace(handler);
    }

    pub fn queue_error(&self, error: Error) {
        self.queued.borrow_mut().push_back(QueuedReport::Error(error));
    }

    pub fn queue_warning(&self, message: String) {
        self.queued.borrow_mut().push_back(QueuedReport::Warning(message));
    }

    /// For a warning that each of a crowd may cause.
    pub fn queue_warning_once(&self, message: String) {
        let is_same =
            |queued: &QueuedReport| matches!(queued, QueuedReport::Warning(other) if *other == message);
        if !self.queued.borrow().iter().any(is_same) {
            self.queue_warning(message);
        }
    }

    fn next_queued(&self) -> Option<QueuedReport> {
        self.queued.borrow_mut().pop_front()
    }
}

/// Each of these runs the engine's handlers, which may call back in.
impl Kernel {
    /// Writes one line of output, which has no newline at its end.
    pub fn log(&self, level: LogLevel, message: &str) {
        if let Some(debugger) = self.debugging.debugger() {
            debugger.log(level, message);
        }
        let handler = self.reports.log_handler.borrow().clone();
        self.execution.in_engine(|| match handler {
            Some(handler) => handler(level, message),
            None => log_by_default(level, message),
        });
    }

    /// Hands over an error that no call can return.
    pub fn report(&self, error: &Error) {
        let handler = self.reports.error_handler.borrow().clone();
        // What the handler sends or attaches is not the doing of the instance that failed.
        self.execution.on_behalf_of(Subject::Nobody, || match handler {
            Some(handler) => {
                if let Some(debugger) = self.debugging.debugger() {
                    error.iter().for_each(|error| debugger.log(LogLevel::Error, &describe(error)));
                }
                self.execution.in_engine(|| handler(error));
            }
            None => {
                for error in error.iter() {
                    self.log(LogLevel::Error, &describe(error));
                }
            }
        });
    }

    /// Hands over the errors and warnings that were queued.
    #[inline(always)]
    pub fn flush_reports(&self) {
        if !self.reports.queued.borrow().is_empty() {
            self.deliver_queued_reports();
        }
    }

    #[cold]
    fn deliver_queued_reports(&self) {
        while let Some(queued) = self.reports.next_queued() {
            match queued {
                QueuedReport::Error(error) => self.report(&error),
                QueuedReport::Warning(message) => self.log(LogLevel::Warning, &message),
            }
        }
    }
}

fn log_by_default(level: LogLevel, message: &str) {
    match level {
        LogLevel::Info => {
            // A game may have no standard output, which is no reason for a script to fail.
            let _ = writeln!(std::io::stdout().lock(), "{message}");
        }
        LogLevel::Debug => stderr_log::write(Level::Debug, message),
        LogLevel::Warning => stderr_log::write(Level::Warn, message),
        LogLevel::Error => stderr_log::write(Level::Error, message),
    }
}

fn describe(error: &Error) -> String {
    let mut text = error.to_string();
    if error.entity != NO_ENTITY {
        text += &format!(" (script {}, entity {})", error.script, error.entity);
    }
    if error.count > 1 {
        text += &format!(", {} times by now", error.count);
    }
    for call in error.traceback.lines() {
        text += "\n    ";
        text += call.trim();
    }
    text
}
