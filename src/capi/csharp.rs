//! What only C# has: defines, internal calls, and the end of its runtime.

use super::arguments::{items, required, text};
use super::entry::{guard, or_fallback, plait_runtime};
use super::errors::plait_status;
use crate::languages::CSHARP;
use crate::runtime::{Result, Runtime};
use std::ffi::{c_char, c_void};

#[cfg(feature = "csharp")]
use crate::csharp as language;

/// A build with no C# exports the same functions, and they say so.
#[cfg(not(feature = "csharp"))]
mod language {
    use crate::runtime::{Error, Result, Services};
    use std::ffi::c_void;

    pub unsafe fn add_internal_call(_: &Services, _: &str, _: usize) -> Result<()> {
        Err(Error::unavailable("this build of Plait leaves C# out"))
    }

    pub unsafe fn string_from_mono(_: *mut c_void) -> Option<String> {
        None
    }

    pub fn string_to_mono(_: &str) -> *mut c_void {
        std::ptr::null_mut()
    }

    pub fn shut_down() -> Result<()> {
        Ok(())
    }
}

/// Defines a symbol for `#if` and `[Conditional]` in every `.cs` file, or with `defined` false takes it away.
/// `DEBUG` and `TRACE` are defined at first. `name` has ASCII letters, digits and `_`, and is copied.
///
/// Sources that are loaded already are compiled again and reloaded, once for all the changes, before the next
/// call that runs scripts. An error in that goes to the error handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_csharp_define(
    runtime: *mut plait_runtime,
    name: *const c_char,
    defined: bool,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| define(rt, text(name, "the name")?, defined)) }
}

#[cfg(feature = "csharp")]
fn define(rt: &Runtime, name: &str, is_defined: bool) -> Result<()> {
    let old = rt.services(CSHARP).options::<language::CSharpOptions>().defines;
    let mut defines = old.clone();
    defines.set(name, is_defined)?;
    if defines != old {
        rt.set_options(|options: &mut language::CSharpOptions| options.defines = defines);
        rt.declare_again(CSHARP);
    }
    Ok(())
}

/// Like an option of a language that is left out, it has no effect.
#[cfg(not(feature = "csharp"))]
fn define(_: &Runtime, _: &str, _: bool) -> Result<()> {
    Ok(())
}

/// A C# `string`, as an internal call takes and returns one. It lives until that call returns.
pub struct plait_mono_string {
    _opaque: (),
}

/// A C function of any signature, cast to this type.
pub type plait_internal_call = Option<unsafe extern "C" fn()>;

/// Gives its C function to an `extern` method marked `[MethodImpl(MethodImplOptions.InternalCall)]`. `name` is
/// `Namespace.Class::Method`, with `(int,string)` after it to pick an overload, and is copied. Numbers and
/// structs pass as C lays them out, and `ref` and `out` as pointers; nothing checks the signature.
///
/// Register it before a script first calls it. It then serves every runtime, for the life of the process. This
/// is Mono's alone: on .NET it gives `PLAIT_ERR_UNAVAILABLE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_mono_add_internal_call(
    runtime: *mut plait_runtime,
    name: *const c_char,
    function: plait_internal_call,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let name = text(name, "the name")?;
            let function = required(function, "the function")?;
            language::add_internal_call(&rt.services(CSHARP), name, function as usize)
        })
    }
}

/// Inside an internal call: copies a string into `buffer` as UTF-8, and gives its whole length in bytes, as
/// `snprintf` does. What does not fit in `size` is cut at a character, and a NUL always follows. `buffer` may be
/// NULL to ask for the length. A NULL string is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_mono_string_to_utf8(
    string: *const plait_mono_string,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    or_fallback(0, || {
        let text = if string.is_null() {
            String::new()
        } else {
            // SAFETY: the engine passes a string that its internal call was given.
            unsafe { language::string_from_mono(string as *mut c_void) }.unwrap_or_default()
        };
        if !buffer.is_null() && size > 0 {
            let kept = text.floor_char_boundary(size - 1);
            // SAFETY: the buffer has room for `size` bytes, and `kept` is less.
            unsafe {
                buffer.cast::<u8>().copy_from_nonoverlapping(text.as_ptr(), kept);
                buffer.add(kept).write(0);
            }
        }
        Ok(text.len())
    })
}

/// Inside an internal call: makes a string to return from `length` bytes of UTF-8, which are copied. Bytes that
/// are not UTF-8 become U+FFFD. C#'s collector owns the result. It is NULL outside an internal call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_mono_string_from_utf8(
    utf8: *const c_char,
    length: usize,
) -> *mut plait_mono_string {
    or_fallback(std::ptr::null_mut(), || {
        // SAFETY: the engine passes that many bytes.
        let bytes = unsafe { items(utf8.cast::<u8>(), length, "the text") }?;
        Ok(language::string_to_mono(&String::from_utf8_lossy(bytes)).cast())
    })
}

/// Ends C# in this process for good, and gives the engine its crash handlers back. It is optional. It gives
/// `PLAIT_ERR_BUSY`, and does nothing, until every runtime that has loaded C# is freed. Afterwards loading C#
/// gives `PLAIT_ERR_UNAVAILABLE`; Lua and Snake go on working.
#[unsafe(no_mangle)]
pub extern "C" fn plait_shutdown() -> plait_status {
    or_fallback(plait_status::PLAIT_ERR_INTERNAL, || match language::shut_down() {
        Ok(()) => Ok(plait_status::PLAIT_OK),
        Err(error) => Ok(error.status.into()),
    })
}
