//! Reads the calls on a Lua thread: their files, lines and functions. None of this allocates in Lua.

use crate::lua::ffi;
use crate::lua::state::stack::LuaStack;
use std::ffi::{CStr, c_int, c_void};

/// A traceback stops here, which keeps that of an endless recursion short and quick.
const MOST_LEVELS: usize = 32;

/// The name of the prelude's chunks, whose calls mean nothing to a script's author.
pub const PRELUDE_CHUNK: &CStr = c"=[plait]";

/// A place in a script's function.
pub struct CallSite {
    pub file: String,
    pub line: u32,
    pub function: String,
}

/// The innermost calls of scripts on a thread, innermost first.
pub struct CallChain {
    pub sites: Vec<CallSite>,
    pub is_cut_short: bool,
}

impl CallSite {
    /// Pops a function, and says where it is defined.
    pub fn of_function(stack: LuaStack) -> Option<Self> {
        assert!(stack.is_function(-1), "a function was expected");
        // SAFETY: all zeroes is a valid `lua_Debug`, and `>` asks about the value on top.
        unsafe {
            let mut info = std::mem::zeroed();
            ffi::lua_getinfo(stack.thread(), c">S".as_ptr(), &mut info);
            Self::read(&info)
        }
    }

    /// The script's call that is running, if any is.
    pub fn innermost(stack: LuaStack) -> Option<Self> {
        levels(stack).flatten().next()
    }

    /// Gives `None` for a function of C or of the prelude.
    ///
    /// # Safety
    /// `lua_getinfo` has just filled in the `S` part, and the rest is filled in or zero.
    unsafe fn read(info: &ffi::lua_Debug) -> Option<Self> {
        // SAFETY: `lua_getinfo` has filled this in with a C string.
        let source = unsafe { CStr::from_ptr(info.source) };
        // SAFETY: as above.
        let kind = unsafe { CStr::from_ptr(info.what) };
        if kind == c"C" || source == PRELUDE_CHUNK {
            return None;
        }

        let file = match source.to_bytes() {
            [b'@' | b'=', path @ ..] => String::from_utf8_lossy(path),
            // SAFETY: as above.
            _ => unsafe { CStr::from_ptr(info.short_src.as_ptr()) }.to_string_lossy(),
        };

        // SAFETY: the name is a C string unless it is null.
        let name = if info.name.is_null() { c"?" } else { unsafe { CStr::from_ptr(info.name) } };
        let function = if kind == c"main" {
            "the top level".to_owned()
        } else if name == c"?" {
            format!("the function at line {}", info.linedefined)
        } else {
            name.to_string_lossy().into_owned()
        };

        let line = if info.currentline > 0 { info.currentline } else { info.linedefined };
        Some(Self { file: file.into_owned(), line: line.max(0) as u32, function })
    }
}

impl CallChain {
    pub fn of(stack: LuaStack) -> Self {
        let levels: Vec<_> = levels(stack).collect();
        Self { is_cut_short: levels.len() == MOST_LEVELS, sites: levels.into_iter().flatten().collect() }
    }
}

/// The address of the function that has called the running one, or null.
pub fn calling_function(stack: LuaStack) -> *const c_void {
    // SAFETY: all zeroes is a valid `lua_Debug`, and `lua_getinfo` gets one that `lua_getstack` has filled, and room.
    unsafe {
        let mut info = std::mem::zeroed();
        if ffi::lua_getstack(stack.thread(), 1, &mut info) == 0 {
            return std::ptr::null();
        }
        ffi::lua_getinfo(stack.with_room(1), c"f".as_ptr(), &mut info);
    }
    let function = stack.address(-1);
    stack.pop(1);
    function
}

/// The innermost calls on a thread, with `None` for each that is not a script's.
fn levels(stack: LuaStack) -> impl Iterator<Item = Option<CallSite>> {
    (0..MOST_LEVELS).map_while(move |level| {
        // SAFETY: all zeroes is a valid `lua_Debug`, and `lua_getinfo` gets one that `lua_getstack` has filled.
        unsafe {
            let mut info = std::mem::zeroed();
            let exists = ffi::lua_getstack(stack.thread(), level as c_int, &mut info) != 0;
            if !exists {
                return None;
            }
            ffi::lua_getinfo(stack.thread(), c"Sln".as_ptr(), &mut info);
            Some(CallSite::read(&info))
        }
    })
}
