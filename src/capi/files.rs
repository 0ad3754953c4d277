//! Loading scripts.

use super::arguments::{c_string, items, text};
use super::entry::{guard, or_fallback, plait_runtime, run};
use super::errors::plait_status;
use crate::runtime::FileReader;
use std::ffi::{c_char, c_void};
use std::io;

/// Loads a file, or every script at any depth below a folder, by extension: `.cs`, `.dll`; `.lua`; `.snk`,
/// `.sasm`, `.sbc`, `.xss`, `.xasm`. `path` is UTF-8. A bad file gives every error, linked by `next`, and does
/// not keep other files out, except that all `.cs` files compile as one. Under a running script, a load that
/// must replace code waits until no script is running, and its errors go to the error handler. A folder's
/// `.plaitignore` keeps files out, and its `.plaitlibraries` names Lua files that run only when required.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_load(runtime: *mut plait_runtime, path: *const c_char) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.load(text(path, "the path")?.as_ref())) }
}

/// Loads a copy of a file that is in memory. `file_name` gives its language and its script's name. The same
/// name again is a reload.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_load_source(
    runtime: *mut plait_runtime,
    file_name: *const c_char,
    bytes: *const c_char,
    length: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let file_name = text(file_name, "the file name")?;
            let bytes = items(bytes.cast(), length, "the source")?;
            rt.load_source(file_name, bytes, false)?;
            Ok(())
        })
    }
}

/// Takes in the files whose content has changed, and those that have come to or gone from a loaded folder.
/// Instances keep their fields. A file that does not compile gives `PLAIT_ERR_COMPILE`, and its old code goes
/// on. One that failed as it ran gives its error again, and runs again only once it or what it needs has
/// changed. Under a running script it waits, and its errors go to the error handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_reload(runtime: *mut plait_runtime) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.reload()) }
}

/// Detaches a script's instances, stops its tasks, and forgets it until its file is loaded again. Under a
/// running script it waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_unload(runtime: *mut plait_runtime, script: *const c_char) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let script = rt.find_script(text(script, "the script's name")?)?;
            rt.unload(script)
        })
    }
}

/// Where the engine's file reader puts its answer. It lives until the reader returns.
#[derive(Default)]
pub struct plait_buffer {
    pieces: Vec<Vec<u8>>,
}

/// Adds a copy of `length` bytes: the next part of a file, or one name of a listing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_buffer_append(buffer: *mut plait_buffer, bytes: *const c_void, length: usize) {
    or_fallback((), || {
        // SAFETY: the buffer that the reader was given, and the engine's own bytes.
        unsafe {
            if let Some(buffer) = buffer.as_mut() {
                buffer.pieces.push(items(bytes.cast(), length, "the bytes to append")?.to_vec());
            }
        }
        Ok(())
    })
}

/// Answers for `path`, which has `/` between its parts and lives until the function returns. False means that
/// there is no such file or folder.
pub type plait_file_reader =
    Option<unsafe extern "C" fn(path: *const c_char, out: *mut plait_buffer, user: *mut c_void) -> bool>;

struct EngineReader {
    read: plait_file_reader,
    list: plait_file_reader,
    user: *mut c_void,
}

impl EngineReader {
    /// Calls one of the engine's two functions, and returns the pieces that it appended. A null one appends none.
    fn call(&self, function: plait_file_reader, path: &str) -> io::Result<Vec<Vec<u8>>> {
        let Some(function) = function else { return Ok(Vec::new()) };
        let mut buffer = plait_buffer::default();
        // SAFETY: the engine vouched for the function with its `user`.
        let was_found = unsafe { function(c_string(path).as_ptr(), &mut buffer, self.user) };
        if !was_found {
            return Err(io::Error::new(io::ErrorKind::NotFound, "the engine's file reader does not have it"));
        }
        Ok(buffer.pieces)
    }
}

impl FileReader for EngineReader {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        Ok(self.call(self.read, path)?.concat())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let names = self.call(self.list, folder)?;
        Ok(names.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }
}

/// Makes `plait_load`, `plait_reload`, Lua's `require` and Snake's `import` use the engine's own files in place of
/// the disk; NULL for `read` goes back to the disk. `read` appends a file's bytes. `list` appends the relative path
/// of each file at any depth below a folder, one a call; if it is NULL, loading a folder only tells those two to
/// look there. Both run on the calling thread, and must not call Plait but to append. `user` must live while they
/// are set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_file_reader(
    runtime: *mut plait_runtime,
    read: plait_file_reader,
    list: plait_file_reader,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let reader: Box<dyn FileReader> = Box::new(EngineReader { read, list, user });
            rt.set_file_reader(read.is_some().then_some(reader));
            Ok(())
        })
    }
}
