//! Libraries and strings on Linux and macOS.

use libloading::Library;
use libloading::os::unix;
use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A unit of hostfxr's strings.
pub type NativeChar = u8;

pub fn native_string(text: &OsStr) -> Vec<NativeChar> {
    [text.as_encoded_bytes(), &[0]].concat()
}

/// # Safety
/// `text` ends in a zero.
pub unsafe fn from_native_string(text: *const NativeChar) -> OsString {
    // SAFETY: the caller's promise.
    OsStr::from_bytes(unsafe { CStr::from_ptr(text.cast()) }.to_bytes()).to_owned()
}

pub unsafe fn open_library(path: &Path, global: bool) -> Result<Library, libloading::Error> {
    let scope = if global { unix::RTLD_GLOBAL } else { unix::RTLD_LOCAL };
    // SAFETY: the caller's promise.
    unsafe { unix::Library::open(Some(path), unix::RTLD_LAZY | scope) }.map(Library::from)
}

/// Keeps Plait's code in the process even if the engine closes its library.
pub fn pin_this_library() {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills in `info` when it succeeds, and `RTLD_NOLOAD` loads nothing new.
    unsafe {
        let was_found = libc::dladdr(pin_this_library as *const libc::c_void, info.as_mut_ptr()) != 0;
        if was_found {
            libc::dlopen(
                info.assume_init().dli_fname,
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            );
        }
    }
}

/// Whether an address is in the program or one of its libraries, and so not in code that was made at run time.
pub fn is_in_native_image(address: usize) -> bool {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` only compares the address, and fills in `info`.
    unsafe { libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0 }
}

pub fn is_wine() -> bool {
    false
}
