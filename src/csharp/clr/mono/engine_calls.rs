//! The internal calls of an engine: C functions that it registers by hand for its `extern` methods, and the strings
//! that those take and give. They are Mono's alone.

use super::MONO;
use crate::csharp::clr;
use crate::csharp::options::CSharpRuntime;
use crate::runtime::{Error, Result, Services};
use parking_lot::Mutex;
use std::ffi::{CString, c_void};

/// The weaver moves each extern to a method whose name ends in this; see NativeCalls.cs.
const WOVEN_SUFFIX: &str = "$Native";

struct InternalCall {
    name: CString,
    function: usize,
}

/// Those that wait for Mono to start.
static WAITING: Mutex<Vec<InternalCall>> = Mutex::new(Vec::new());

/// Gives an `extern` method its C function, now or when Mono starts. `name` may end in a list of parameters.
///
/// # Safety
/// `function` is a C function with that method's signature, and stays loaded.
pub unsafe fn add_internal_call(services: &Services, name: &str, function: usize) -> Result<()> {
    let (method, parameters) = name.split_at(name.find('(').unwrap_or(name.len()));
    let is_qualified =
        method.split_once("::").is_some_and(|(class, name)| !class.is_empty() && !name.is_empty());
    if !is_qualified {
        return Err(Error::argument(format!("'{name}' is not of the form Namespace.Class::Method")));
    }

    let runtime = match clr::started() {
        None => clr::wanted_runtime(&services.options())?,
        started => started,
    };
    if runtime == Some(CSharpRuntime::CoreClr) {
        return Err(Error::unavailable(format!(
            "internal calls are Mono's alone, and C# runs on .NET here; declare '{name}' with plait_bind instead"
        )));
    }

    for name in [name.to_owned(), format!("{method}{WOVEN_SUFFIX}{parameters}")] {
        let name = CString::new(name).unwrap_or_default();
        WAITING.lock().push(InternalCall { name, function });
    }
    register_waiting();
    Ok(())
}

/// Does nothing until Mono is running.
pub(super) fn register_waiting() {
    let mut waiting = WAITING.lock();
    let Some(mono) = MONO.get() else { return };
    for call in waiting.drain(..) {
        // SAFETY: the promise that was made to `add_internal_call`.
        unsafe { mono.register_internal_call(&call.name, call.function as *const c_void) };
    }
}

/// # Safety
/// `string` is a `MonoString` that a running internal call was given.
pub unsafe fn string_from_mono(string: *mut c_void) -> Option<String> {
    let api = &MONO.get()?.api;
    // SAFETY: the caller's promise; the string is pinned by being on this stack.
    let units = unsafe {
        std::slice::from_raw_parts((api.string_chars)(string), (api.string_length)(string) as usize)
    };
    Some(String::from_utf16_lossy(units))
}

/// A `MonoString`, or null outside an internal call.
pub fn string_to_mono(text: &str) -> *mut c_void {
    let Some(mono) = MONO.get() else { return std::ptr::null_mut() };
    let domain = mono.api.current_domain();
    if domain.is_null() {
        return std::ptr::null_mut();
    }

    let units: Vec<u16> = text.encode_utf16().collect();
    // SAFETY: a thread that has a domain is attached, and Mono copies the text.
    unsafe { (mono.api.string_new_utf16)(domain, units.as_ptr(), units.len() as i32) }
}
