//! C functions that an engine registers by hand for its `extern` methods. They are Mono's alone.

use super::{choice, mono, started};
use crate::csharp::CSharpRuntime;
use crate::csharp::unavailable;
use crate::runtime::{Error, Result, Services};
use parking_lot::Mutex;
use std::ffi::CString;

/// The weaver moves each extern to a method whose name ends in this; see NativeCalls.cs.
const SUFFIX: &str = "$Native";

/// Those that wait for Mono to start.
static WAITING: Mutex<Vec<(CString, usize)>> = Mutex::new(Vec::new());

/// Gives an `extern` method its C function, now or when Mono starts.
///
/// # Safety
/// `function` is a C function with that method's signature, and stays loaded.
pub unsafe fn add_internal_call(services: &Services, name: &str, function: usize) -> Result<()> {
    let (method, parameters) = name.split_at(name.find('(').unwrap_or(name.len()));
    if !method.split_once("::").is_some_and(|(class, method)| !class.is_empty() && !method.is_empty()) {
        return Err(Error::argument(format!("'{name}' is not of the form Namespace.Class::Method")));
    } else if started().map_or_else(|| choice(&services.options()), |kind| Ok(Some(kind)))?
        == Some(CSharpRuntime::CoreClr)
    {
        return Err(unavailable(format!(
            "internal calls are Mono's alone, and C# runs on .NET here; declare '{name}' with plait_bind instead"
        )));
    }
    let names = [name.into(), format!("{method}{SUFFIX}{parameters}")];
    WAITING.lock().extend(names.map(|name| (CString::new(name).unwrap_or_default(), function)));
    register_waiting();
    Ok(())
}

pub fn register_waiting() {
    let mut waiting = WAITING.lock();
    if let Some(mono) = mono::running() {
        for (name, function) in waiting.drain(..) {
            // SAFETY: the promise that was made to `add_internal_call`.
            unsafe { mono.register(&name, function) };
        }
    }
}
