//! Where errors and scripts' output go.

use super::{Defer, Error, NO_ENTITY, NO_SLOT, Runtime};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::Write;
use std::rc::Rc;

/// The numbers are those of `plait_log_level`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum LogLevel {
    Debug,
    /// `print`, and `Log.Info`.
    Info,
    Warning,
    Error,
}

pub type ErrorHandler = Rc<dyn Fn(&Error)>;
pub type LogHandler = Rc<dyn Fn(LogLevel, &str)>;

#[derive(Default)]
pub(super) struct Handlers {
    error: RefCell<Option<ErrorHandler>>,
    log: RefCell<Option<LogHandler>>,
    notices: RefCell<VecDeque<Notice>>,
}

/// What came up where no handler could be called.
enum Notice {
    Error(Error),
    Warning(String),
}

impl Runtime {
    pub fn set_error_handler(&self, handler: Option<ErrorHandler>) {
        self.handlers.error.replace(handler);
    }

    pub fn set_log_handler(&self, handler: Option<LogHandler>) {
        self.handlers.log.replace(handler);
    }

    /// One line of output, with no newline at its end. The engine's handler runs, and may call back in.
    pub fn log(&self, level: LogLevel, message: &str) {
        let handler = self.handlers.log.borrow().clone();
        self.in_engine(|| match (handler, level) {
            (Some(handler), _) => handler(level, message),
            (None, LogLevel::Info) => drop(writeln!(std::io::stdout().lock(), "{message}")),
            (None, LogLevel::Debug) => log::debug!(target: "plait", "{message}"),
            (None, LogLevel::Warning) => log::warn!(target: "plait", "{message}"),
            (None, LogLevel::Error) => log::error!(target: "plait", "{message}"),
        });
    }

    /// Hands over an error that no call can return and that disables nothing.
    pub fn report(&self, error: &Error) {
        // What the handler sends or attaches is not the doing of the instance that failed.
        let instance = self.running.instance.replace(Some(NO_SLOT));
        let _restore = Defer(|| self.running.instance.set(instance));
        let handler = self.handlers.error.borrow().clone();
        match handler {
            Some(handler) => self.in_engine(|| handler(error)),
            None => error.iter().for_each(|error| self.log(LogLevel::Error, &describe(error))),
        }
    }

    pub(super) fn report_later(&self, error: Error) {
        self.handlers.notices.borrow_mut().push_back(Notice::Error(error));
    }

    pub(super) fn warn_later(&self, message: String) {
        self.handlers.notices.borrow_mut().push_back(Notice::Warning(message));
    }

    /// Hands over what has waited. The handlers run, and may call back in.
    pub(super) fn post_notices(&self) {
        while let Some(notice) = { self.handlers.notices.borrow_mut().pop_front() } {
            match notice {
                Notice::Error(error) => self.report(&error),
                Notice::Warning(message) => self.log(LogLevel::Warning, &message),
            }
        }
    }
}

fn describe(error: &Error) -> String {
    let mut text = error.to_string();
    if error.entity != NO_ENTITY {
        text += &format!(" (script {}, entity {})", error.script, error.entity);
    }
    error.traceback.lines().fold(text, |text, line| text + "\n    " + line.trim())
}
