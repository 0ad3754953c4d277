//! Turns Lua's errors into Plait's, with file, line and traceback, and Plait's into Lua's.
//!
//! A *fault* is a timeout or a lack of memory. It unwinds past every `pcall`, and its `Error` waits in the state.

use crate::lua::ffi;
use crate::lua::ffi::native::{self, LimitFault};
use crate::lua::state::call_sites::{CallChain, CallSite};
use crate::lua::state::stack::LuaStack;
use crate::lua::state::{Lua, WORKING_ROOM};
use crate::runtime::{Error, LogLevel, Status};
use std::ffi::c_int;

/// Ordinary errors.
impl Lua {
    /// Keeps an error until the next frame, when the engine's handler may be called.
    pub(crate) fn defer_error(&self, error: Error) {
        self.deferred_errors.borrow_mut().push(error);
    }

    pub(crate) fn report_deferred_errors(&self) {
        for error in self.deferred_errors.take() {
            self.services.report(&error);
        }
    }

    /// Logs a warning about a line, unless that has been done since the last load.
    pub(crate) fn warn_once(&self, file: &str, line: u32, cause: &str) {
        let warning = format!("{file}:{line}: {cause}");
        let is_new = self.warnings.borrow_mut().insert(warning.clone());
        if is_new {
            self.services.log(LogLevel::Warning, &warning);
        }
    }

    /// The same for the line that is running on `stack`.
    pub(crate) fn warn_here(&self, stack: LuaStack, cause: &str) {
        if let Some(site) = CallSite::innermost(stack) {
            self.warn_once(&site.file, site.line, cause);
        }
    }

    /// Gives an error the place and traceback of the code that is running on `stack`.
    fn locate_error(&self, stack: LuaStack, mut error: Error) -> Error {
        let chain = CallChain::of(stack);
        for site in &chain.sites {
            error.traceback += &format!("{}:{}: in {}\n", site.file, site.line, site.function);
        }
        if chain.is_cut_short {
            error.traceback += "...\n";
        }
        if !error.file.is_empty() {
            return error;
        }

        let files = self.files.borrow();
        let paths = chain.sites.iter().map(|site| site.file.as_str()).chain(files.paths());
        if let Some((path, line, cause)) = split_place(&error.message, paths) {
            error.message = cause.into();
            error.file = path.into();
            error.line = line;
        } else if let Some(site) = chain.sites.first() {
            error.file = site.file.clone();
            error.line = site.line;
        }
        error
    }

    /// Pops the value that was raised from `stack`, and locates it by the calls on `origin`.
    pub(crate) fn pop_error(&self, stack: LuaStack, origin: LuaStack) -> Error {
        if !stack.is_string(-1) && stack.has_room(WORKING_ROOM) {
            stack.push_function(native::DESCRIBE);
            stack.insert(-2);
            stack.try_call(1, 1, None);
        }
        stack.unwrap_error();
        let message = if stack.is_string(-1) {
            stack.lossy_text(-1)
        } else {
            "error raised with a value that is no string".to_owned()
        };
        stack.pop(1);

        let error = match self.last_raised.take() {
            Some((text, error)) if text == message => error,
            _ => Error::script(message),
        };
        self.locate_error(origin, error)
    }

    /// The error that `pop_error` will give for a value with this message, which is being raised on `stack`.
    pub(crate) fn peek_error(&self, stack: LuaStack, message: String) -> Error {
        let error = match &*self.last_raised.borrow() {
            Some((text, error)) if *text == message => error.clone(),
            _ => Error::script(message),
        };
        self.locate_error(stack, error)
    }

    /// Runs a stop in the debugger, where other errors may come and go while one is on its way.
    pub(crate) fn keeping_raised_error(&self, stop: impl FnOnce()) {
        let last_raised = self.last_raised.take();
        stop();
        self.last_raised.replace(last_raised);
    }

    /// The error for a protected call that ended with `status`, and left its value on the stack.
    #[cold]
    pub(crate) fn caught_error(&self, stack: LuaStack, status: c_int) -> Error {
        let seen_by_handler = self.unwinding_error.take();
        if self.has_fault() || status == ffi::LUA_ERRMEM {
            return self.fault_error();
        }
        if let Some(error) = seen_by_handler {
            return error;
        }

        if !stack.has_room(1) {
            return self.stack_growth_error();
        }
        stack.push_copy(-1);
        self.pop_error(stack, stack)
    }

    /// Pushes what a native function raises for `error`. A fault needs no value.
    #[cold]
    pub(crate) fn push_error(&self, stack: LuaStack, mut error: Error) {
        let raised_is_on_top = self.raised_is_on_top.take();
        if matches!(error.status, Status::Timeout | Status::Memory) {
            stack.set_top(0);
            self.begin_fault(self.locate_error(stack, error));
            return;
        }
        if raised_is_on_top {
            // Script code that the function called has raised it, and whoever catches it gets that very value.
            // If it has a traceback, the debugger has heard of it there.
            self.native.is_error_passing.set(self.is_tracing() && !error.traceback.is_empty());
            return;
        }

        stack.set_top(0);
        if !matches!(error.status, Status::Compile | Status::Internal) {
            error.status = Status::Script;
        }
        if error.file.is_empty()
            && let Some(site) = CallSite::innermost(stack)
        {
            error.file = site.file;
            error.line = site.line;
        }

        let text = error.to_string();
        match stack.push_text(&text) {
            Ok(()) => *self.last_raised.borrow_mut() = Some((text, error)),
            Err(failure) if failure.status == Status::Memory => {
                self.begin_fault(self.locate_error(stack, failure))
            }
            // There is no stack left even for that, so nil is raised.
            Err(_) => {}
        }
    }

    /// Makes the native function that returns `error` raise the value on top. If that is a string which no script
    /// catches, the engine gets `error`.
    pub(crate) fn raise_top_for(&self, stack: LuaStack, error: Error) -> Error {
        if stack.is_string(-1) {
            *self.last_raised.borrow_mut() = Some((stack.lossy_text(-1), error.clone()));
        }
        self.raised_is_on_top.set(true);
        error
    }

    /// Why a stack could not grow. Lua does not say whether it lacked the memory or the stack was at its largest.
    #[cold]
    pub(crate) fn stack_growth_error(&self) -> Error {
        const LARGEST_STACK: usize = 16 << 20;
        let free = self.native.memory_limit.get().saturating_sub(self.native.memory_used.get());
        if free < LARGEST_STACK { self.services.memory_error() } else { Error::script("stack overflow") }
    }
}

/// Faults.
impl Lua {
    #[inline]
    pub(crate) fn has_fault(&self) -> bool {
        self.native.fault.get() != LimitFault::None
    }

    /// The C side has begun a fault. This records where, before the stack unwinds.
    pub(crate) fn note_fault(&self, stack: LuaStack) {
        let is_timeout = self.native.fault.get() == LimitFault::Timeout;
        let error = if is_timeout { self.services.timeout_error() } else { self.services.memory_error() };
        self.limit_error.set(Some(self.locate_error(stack, error)));
        self.note_new_fault();
    }

    /// Makes a timeout or a memory error the fault that is unwinding, unless there is one already.
    fn begin_fault(&self, error: Error) {
        if self.has_fault() {
            return;
        }
        let fault = if error.status == Status::Timeout { LimitFault::Timeout } else { LimitFault::Memory };
        self.native.fault.set(fault);
        self.limit_error.set(Some(error));
        self.note_new_fault();
    }

    /// The error of the fault that is unwinding. A lack of memory that has not been noted yet becomes that fault.
    #[cold]
    pub(crate) fn fault_error(&self) -> Error {
        let error = self.limit_error.take().unwrap_or_else(|| self.services.memory_error());
        self.limit_error.set(Some(error.clone()));
        self.begin_fault(error.clone());
        error
    }

    /// An engine with its own Lua may call into the state by itself. Nothing of Plait's ends a fault in such a call.
    pub(crate) fn forget_stray_fault(&self) {
        self.native.fault.set(LimitFault::None);
        self.limit_error.set(None);
    }
}

/// Splits Lua's `file:line: cause`, if the file is one of `paths`.
fn split_place<'m, 'p>(
    message: &'m str,
    paths: impl Iterator<Item = &'p str> + Clone,
) -> Option<(&'p str, u32, &'m str)> {
    // Lua shortens a file's name to less than this. The name itself may have colons in it.
    const LONGEST_NAME: usize = 80;
    let mut colons = message.match_indices(':').map(|(at, _)| at).take_while(|at| *at < LONGEST_NAME);
    colons.find_map(|colon| {
        let (line, cause) = message[colon + 1..].split_once(": ")?;
        let line = line.parse().ok()?;
        let path = paths.clone().find(|path| is_shown_as(path, &message[..colon]))?;
        Some((path, line, cause))
    })
}

/// Lua shows only the end of a long path, which it may cut in the middle of a character.
fn is_shown_as(path: &str, shown: &str) -> bool {
    let ending =
        shown.strip_prefix("...").map(|ending| ending.trim_start_matches(char::REPLACEMENT_CHARACTER));
    path == shown || ending.is_some_and(|ending| path.ends_with(ending))
}

/// The error of a compile that left its message on top of the stack.
pub fn compile_error(stack: LuaStack, path: &str, text: &str) -> Error {
    let message = stack.lossy_text(-1);
    let Some((_, line, cause)) = split_place(&message, [path].into_iter()) else {
        // Lua gives no place for these two.
        let is_too_deep = message.contains("stack overflow") || message.contains("error in error handling");
        let cause = if is_too_deep { "the code is nested too deeply" } else { &message };
        return Error::compile(cause).at(path, 0, 0);
    };

    let mut error = Error::compile(cause).at(path, line, 0);
    if let Some((column, length)) = find_named_token(cause, text, line) {
        error.column = column;
        error.length = length;
    }
    error
}

/// The column and length of the token that a compile error names. They are certain only if its line holds it once.
fn find_named_token(cause: &str, text: &str, line: u32) -> Option<(u32, u32)> {
    let (_, quoted) = cause.rsplit_once(" near '")?;
    let token = quoted.strip_suffix('\'')?;
    let line_text = text.lines().nth((line as usize).checked_sub(1)?)?;

    let matches: Vec<_> = line_text.match_indices(token).take(2).collect();
    let [(start, _)] = matches[..] else { return None };
    let column = line_text[..start].chars().count() + 1;
    Some((column as u32, token.chars().count() as u32))
}
