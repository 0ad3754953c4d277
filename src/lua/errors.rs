//! Turns Lua's errors into Plait's, with file, line and traceback, and Plait's into Lua's.

use super::ffi::{self, Thread};
use super::native::Fault;
use super::stack::{Index, Stack};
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
    fn read(info: &ffi::lua_Debug) -> Option<Self> {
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
        // SAFETY: all zeroes is a valid `lua_Debug`, and `>` asks about the value on top.
        unsafe {
            let mut info = std::mem::zeroed();
            ffi::lua_getinfo(stack.thread(), c">S".as_ptr(), &mut info);
            Self::read(&info)
        }
    }
}

/// The script's calls on a thread, innermost first, and whether there are more. Allocates nothing in Lua.
fn frames(stack: Stack) -> (Vec<Frame>, bool) {
    let mut frames = Vec::new();
    for level in 0..MOST_FRAMES {
        // SAFETY: all zeroes is a valid `lua_Debug`, and `lua_getinfo` gets one that `lua_getstack` has filled.
        unsafe {
            let mut info = std::mem::zeroed();
            if ffi::lua_getstack(stack.thread(), level, &mut info) == 0 {
                return (frames, false);
            }
            ffi::lua_getinfo(stack.thread(), c"Sln".as_ptr(), &mut info);
            frames.extend(Frame::read(&info));
        }
    }
    (frames, true)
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

/// Pushes a string that describes the error value at `index`. May raise.
fn push_description(stack: Stack, index: Index) {
    if matches!(stack.kind(index), ffi::LUA_TSTRING | ffi::LUA_TNUMBER) {
        return stack.push_as_text(index);
    }
    if stack.push_own_text(index) && stack.bytes(-1).is_some() {
        return;
    }
    if stack.is_table(index) && stack.get_field(index, "message") == ffi::LUA_TSTRING {
        return;
    }
    stack.push_text("error raised with ");
    match stack.kind(index) {
        ffi::LUA_TNIL | ffi::LUA_TBOOLEAN => stack.push_as_text(index),
        ffi::LUA_TTABLE => stack.push_text("a table"),
        _ => stack.push_text("a value that is no string"),
    }
    stack.concat(2);
}

unsafe extern "C-unwind" fn describe(thread: Thread) -> c_int {
    // SAFETY: Lua passes a live thread.
    push_description(unsafe { Stack::new(thread) }, 1);
    1
}

/// Runs where an error is raised, while the calls that led to it are still on the stack.
pub unsafe extern "C-unwind" fn message_handler(thread: Thread) -> c_int {
    // SAFETY: `Vm::guarded` installs this on its own state.
    let (vm, stack) = unsafe { Vm::of(thread) };
    stack.push_copy(1);
    let error = vm.error_of(stack, stack);
    vm.unwinding.set(Some(error));
    1
}

impl Vm {
    /// Gives an error the place and traceback of the code that is running on `stack`.
    pub fn place(&self, stack: Stack, mut error: Error) -> Error {
        let (frames, has_more) = frames(stack);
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
    pub fn error_of(&self, stack: Stack, origin: Stack) -> Error {
        if stack.bytes(-1).is_none() && stack.has_room(WORKING_ROOM) {
            stack.push_function(describe, 0);
            stack.insert(-2);
            stack.try_call(1, 1, 0);
        }
        let message = stack
            .bytes(-1)
            .map_or("error raised with a value that is no string".into(), String::from_utf8_lossy);
        let error = match self.passing.take() {
            Some((text, error)) if text == message => error,
            _ => Error::script(message),
        };
        stack.pop(1);
        self.place(origin, error)
    }

    /// The error for a protected call that ended with `status`, and left its value on the stack.
    #[cold]
    pub fn caught(&self, stack: Stack, status: c_int) -> Error {
        let handled = self.unwinding.take();
        if self.shared.fault.get() != Fault::None || status == ffi::LUA_ERRMEM {
            let error = self.fault.take().unwrap_or_else(|| self.runtime().memory_error());
            self.fault.set(Some(error.clone()));
            self.adopt_fault(error.clone());
            return error;
        }
        handled.unwrap_or_else(|| {
            stack.push_copy(-1);
            self.error_of(stack, stack)
        })
    }

    /// Pushes what a native function raises for `error`.
    #[cold]
    pub fn push_error(&self, stack: Stack, mut error: Error) {
        stack.set_top(0);
        if !matches!(error.status, Status::Timeout | Status::Memory) {
            if !matches!(error.status, Status::Compile | Status::Internal) {
                error.status = Status::Script;
            }
            let is_placed = !error.file.is_empty();
            if !is_placed && let Some(frame) = frames(stack).0.into_iter().next() {
                (error.file, error.line) = (frame.file, frame.line);
            }
            let text = error.to_string();
            let pushed = self.guarded(stack, 0, 1, |stack| {
                stack.push_text(&text);
                Ok(())
            });
            match pushed {
                Ok(()) => return drop(self.passing.replace(Some((text, error)))),
                Err(failure) if failure.status == Status::Memory => error = failure,
                Err(_) => return stack.push_nil(), // no stack left even for that
            }
        }
        self.adopt_fault(self.place(stack, error));
        stack.push_nil();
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
