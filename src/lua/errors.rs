//! Turns Lua's errors into Plait's, with file, line and traceback, and Plait's into Lua's.

use super::ffi;
use super::native::{self, Fault};
use super::stack::Stack;
use super::state::{Vm, WORKING_ROOM};
use crate::runtime::{Error, Status};
use std::ffi::{CStr, c_int};
use std::fmt::Write;

/// A traceback stops here, which keeps that of an endless recursion short and quick.
const MOST_FRAMES: c_int = 32;

/// The name of the prelude's chunks, whose frames mean nothing to a script's author.
pub const PRELUDE_CHUNK: &CStr = c"=[plait]";

/// A call of a Lua function.
pub struct Frame {
    pub file: String,
    pub line: u32,
    function: String,
}

impl Frame {
    /// # Safety
    /// `lua_getinfo` has just filled in the `S` part, and the rest is filled in or zero.
    unsafe fn read(info: &ffi::lua_Debug) -> Option<Self> {
        // SAFETY: `lua_getinfo` has filled these in with C strings, or the name with null.
        let (source, kind, name) = unsafe {
            (
                CStr::from_ptr(info.source),
                CStr::from_ptr(info.what),
                (!info.name.is_null()).then(|| CStr::from_ptr(info.name)),
            )
        };
        if kind == c"C" || source == PRELUDE_CHUNK {
            return None;
        }
        let file = match source.to_bytes() {
            [b'@' | b'=', path @ ..] => String::from_utf8_lossy(path),
            // SAFETY: as above.
            _ => unsafe { CStr::from_ptr(info.short_src.as_ptr()) }.to_string_lossy(),
        };
        let function = match name {
            _ if kind == c"main" => "the top level".to_owned(),
            Some(name) if name != c"?" => name.to_string_lossy().into_owned(),
            _ => format!("the function at line {}", info.linedefined),
        };
        let line = if info.currentline > 0 { info.currentline } else { info.linedefined };
        Some(Self { file: file.into_owned(), line: line.max(0) as u32, function })
    }

    /// Pops a function, and says where it is defined.
    pub fn of_function(stack: Stack) -> Option<Self> {
        assert!(stack.is_function(-1), "a function was expected");
        // SAFETY: all zeroes is a valid `lua_Debug`, and `>` asks about the value on top.
        unsafe {
            let mut info = std::mem::zeroed();
            ffi::lua_getinfo(stack.thread(), c">S".as_ptr(), &mut info);
            Self::read(&info)
        }
    }

    /// The script's call that is running, if any is. Allocates nothing in Lua.
    pub fn innermost(stack: Stack) -> Option<Self> {
        calls(stack).flatten().next()
    }
}

/// The innermost calls on a thread, with `None` for each that is not a script's. Allocates nothing in Lua.
fn calls(stack: Stack) -> impl Iterator<Item = Option<Frame>> {
    (0..MOST_FRAMES).map_while(move |level| {
        // SAFETY: all zeroes is a valid `lua_Debug`, and `lua_getinfo` gets one that `lua_getstack` has filled.
        unsafe {
            let mut info = std::mem::zeroed();
            (ffi::lua_getstack(stack.thread(), level, &mut info) != 0).then(|| {
                ffi::lua_getinfo(stack.thread(), c"Sln".as_ptr(), &mut info);
                Frame::read(&info)
            })
        }
    })
}

/// Splits Lua's `file:line: cause`, if the file is one of `paths`. Lua keeps only the end of a long path.
pub fn split_place<'a, 'p>(
    message: &'a str,
    paths: impl Iterator<Item = &'p str> + Clone,
) -> Option<(&'p str, u32, &'a str)> {
    const LONGEST_PREFIX: usize = 80;
    message.match_indices(':').take_while(|(at, _)| *at < LONGEST_PREFIX).find_map(|(at, _)| {
        let (line, cause) = message[at + 1..].split_once(": ")?;
        let (line, shown) = (line.parse().ok()?, &message[..at]);
        let ending =
            shown.strip_prefix("...").map(|ending| ending.trim_start_matches(char::REPLACEMENT_CHARACTER));
        let path = paths
            .clone()
            .find(|path| *path == shown || ending.is_some_and(|ending| path.ends_with(ending)))?;
        Some((path, line, cause))
    })
}

impl Vm {
    /// Gives an error the place and traceback of the code that is running on `stack`.
    pub(super) fn place(&self, stack: Stack, mut error: Error) -> Error {
        let calls: Vec<_> = calls(stack).collect();
        let has_more = calls.len() == MOST_FRAMES as usize;
        let frames: Vec<_> = calls.into_iter().flatten().collect();
        for frame in &frames {
            let _ = writeln!(error.traceback, "{}:{}: in {}", frame.file, frame.line, frame.function);
        }
        if has_more {
            error.traceback.push_str("...\n");
        }
        if !error.file.is_empty() {
            return error;
        }
        let files = self.files.borrow();
        let paths = frames.iter().map(|frame| frame.file.as_str()).chain(files.paths());
        match (split_place(&error.message, paths), frames.first()) {
            (Some((path, line, cause)), _) => {
                (error.message, error.file, error.line) = (cause.into(), path.into(), line)
            }
            (None, Some(frame)) => (error.file, error.line) = (frame.file.clone(), frame.line),
            (None, None) => {}
        }
        error
    }

    /// Pops the value that was raised from `stack`, and places it by the calls on `origin`.
    pub(super) fn error_of(&self, stack: Stack, origin: Stack) -> Error {
        if !stack.is_string(-1) && stack.has_room(WORKING_ROOM) {
            stack.push_function(native::DESCRIBE);
            stack.insert(-2);
            stack.try_call(1, 1, None);
        }
        let message = match stack.is_string(-1) {
            true => stack.lossy_text(-1),
            false => "error raised with a value that is no string".to_owned(),
        };
        let error = match self.passing.take() {
            Some((text, error)) if text == message => error,
            _ => Error::script(message),
        };
        stack.pop(1);
        self.place(origin, error)
    }

    /// The error for a protected call that ended with `status`, and left its value on the stack.
    #[cold]
    pub(super) fn caught(&self, stack: Stack, status: c_int) -> Error {
        let handled = self.unwinding.take();
        if self.shared.fault.get() != Fault::None || status == ffi::LUA_ERRMEM {
            return self.fault_error();
        }
        handled.unwrap_or_else(|| {
            if !stack.has_room(1) {
                return self.no_room();
            }
            stack.push_copy(-1);
            self.error_of(stack, stack)
        })
    }

    /// The error of the fault that is unwinding. A lack of memory that has not been noted yet becomes that fault.
    #[cold]
    pub(super) fn fault_error(&self) -> Error {
        let error = self.fault.take().unwrap_or_else(|| self.runtime().memory_error());
        self.fault.set(Some(error.clone()));
        self.adopt_fault(error.clone());
        error
    }

    /// Pushes what a native function raises for `error`.
    #[cold]
    pub(super) fn push_error(&self, stack: Stack, mut error: Error) {
        let is_fault = matches!(error.status, Status::Timeout | Status::Memory);
        if self.raised_is_on_top.take() && !is_fault {
            // Script code that the function called has raised it, and whoever catches it gets that very value.
            return;
        }
        stack.set_top(0);
        if !is_fault {
            if !matches!(error.status, Status::Compile | Status::Internal) {
                error.status = Status::Script;
            }
            if error.file.is_empty()
                && let Some(frame) = Frame::innermost(stack)
            {
                (error.file, error.line) = (frame.file, frame.line);
            }
            let text = error.to_string();
            match stack.push_text(&text) {
                Ok(()) => return drop(self.passing.replace(Some((text, error)))),
                Err(failure) if failure.status == Status::Memory => error = failure,
                Err(_) => return, // no stack left even for that
            }
        }
        self.adopt_fault(self.place(stack, error));
    }
}

/// The error of a compile that left its message on top of the stack.
pub fn compile_error(stack: Stack, path: &str, text: &str) -> Error {
    let message = stack.lossy_text(-1);
    let Some((_, line, cause)) = split_place(&message, [path].into_iter()) else {
        // Lua gives no place for these two.
        let too_deep = message.contains("stack overflow") || message.contains("error in error handling");
        return Error::compile(if too_deep { "the code is nested too deeply" } else { &message })
            .at(path, 0, 0);
    };
    let mut error = Error::compile(cause).at(path, line, 0);
    // Lua names the token but not its column, which is certain only if the line holds it once.
    let token = cause.rsplit_once(" near '").and_then(|(_, token)| token.strip_suffix('\''));
    if let (Some(token), Some(source)) = (token, text.lines().nth((line as usize).wrapping_sub(1)))
        && let [(at, _)] = source.match_indices(token).take(2).collect::<Vec<_>>()[..]
    {
        (error.column, error.length) =
            (source[..at].chars().count() as u32 + 1, token.chars().count() as u32);
    }
    error
}
