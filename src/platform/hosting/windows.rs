//! Libraries and strings on Windows.

use libloading::Library;
use std::ffi::{OsStr, OsString, c_void};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// A unit of hostfxr's strings.
pub type NativeChar = u16;

pub fn native_string(text: &OsStr) -> Vec<NativeChar> {
    text.encode_wide().chain([0]).collect()
}

/// # Safety
/// `text` ends in a zero.
pub unsafe fn from_native_string(text: *const NativeChar) -> OsString {
    // SAFETY: the caller's promise; nothing past the zero is read.
    let units = (0..).map(|position| unsafe { text.add(position).read() });
    OsString::from_wide(&units.take_while(|unit| *unit != 0).collect::<Vec<_>>())
}

pub unsafe fn open_library(path: &Path, _global: bool) -> Result<Library, libloading::Error> {
    // SAFETY: the caller's promise.
    unsafe { Library::new(path) }
}

/// Keeps Plait's code in the process even if the engine frees its library.
pub fn pin_this_library() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    let mut module = std::ptr::null_mut();
    // SAFETY: with these flags the name is an address, which is in this module; and the result has a place to go.
    unsafe { GetModuleHandleExW(flags, pin_this_library as *const u16, &mut module) };
}

/// Only a signal handler asks, and Windows has none.
pub fn is_in_native_image(_: usize) -> bool {
    false
}

pub fn is_wine() -> bool {
    let ntdll = libloading::os::windows::Library::open_already_loaded("ntdll.dll");
    // SAFETY: the symbol is only looked for.
    ntdll.is_ok_and(|ntdll| unsafe { ntdll.get::<*const c_void>(b"wine_get_version") }.is_ok())
}
