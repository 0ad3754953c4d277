//! Making a runtime, and freeing it.

use super::entry::{self, or_fallback, plait_runtime};
use super::errors::plait_status;
use crate::languages::PROVIDERS;
use crate::runtime::{EngineAllocator, Error, Result, Runtime};
use crate::support::stderr_log::{self, Level};
use std::ffi::c_void;

/// The release that this header is from: major * 10000 + minor * 100 + patch.
pub const PLAIT_VERSION: u32 = 100;

/// The `PLAIT_VERSION` of the library that is linked. It serves programs built with any earlier header.
#[unsafe(no_mangle)]
pub extern "C" fn plait_version() -> u32 {
    PLAIT_VERSION
}

/// A new runtime, which the caller frees with `plait_free`; NULL only if the system refuses a thread.
#[unsafe(no_mangle)]
pub extern "C" fn plait_new() -> *mut plait_runtime {
    or_fallback(std::ptr::null_mut(), || Runtime::new(&PROVIDERS).map(plait_runtime::new))
}

/// Gives `size` bytes, which is never 0, at a multiple of `alignment`, which is a power of two; or NULL, which is an
/// out-of-memory error for the script that needed them. It must not call Plait.
pub type plait_allocate_function =
    Option<unsafe extern "C" fn(size: usize, alignment: usize, user: *mut c_void) -> *mut c_void>;

/// Takes back a block, with the size and the alignment that it was asked for with. It must not call Plait.
pub type plait_deallocate_function =
    Option<unsafe extern "C" fn(block: *mut c_void, size: usize, alignment: usize, user: *mut c_void)>;

/// What `plait_new_with` takes. Start from all zeroes, which are the defaults, since later releases may add fields at the
/// end.
#[repr(C)]
pub struct plait_config {
    /// `sizeof(plait_config)`.
    pub size: usize,
    /// With `deallocate`, where the heaps of Lua and Snake come from. Only the thread inside the runtime calls them.
    pub allocate: plait_allocate_function,
    /// Set both or neither.
    pub deallocate: plait_deallocate_function,
    /// What both get. It must live until `plait_free` has returned.
    pub user: *mut c_void,
}

/// `plait_new` with settings that cannot change later. It is also NULL if `config` is wrong, and then says why on standard
/// error. NULL for `config` is all defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_new_with(config: *const plait_config) -> *mut plait_runtime {
    or_fallback(std::ptr::null_mut(), || {
        // SAFETY: the engine vouches for its pointers.
        let allocator = unsafe { allocator_in(config) }.map_err(|error| error.about("plait_new_with"))?;
        Runtime::with_allocator(&PROVIDERS, allocator).map(plait_runtime::new)
    })
}

unsafe fn allocator_in(config: *const plait_config) -> Result<Option<EngineAllocator>> {
    if config.is_null() {
        return Ok(None);
    }
    // SAFETY: the config has as many bytes as it says, and the engine vouches for its functions.
    unsafe {
        let size = (*config).size;
        if size < size_of::<plait_config>() {
            return Err(Error::argument(format!(
                "the config's size is {size}, and not sizeof(plait_config)"
            )));
        }
        match *config {
            plait_config { allocate: Some(allocate), deallocate: Some(deallocate), user, .. } => {
                Ok(Some(EngineAllocator::new(allocate, deallocate, user)))
            }
            plait_config { allocate: None, deallocate: None, .. } => Ok(None),
            _ => Err(Error::argument("the config must have both allocate and deallocate, or neither")),
        }
    }
}

/// Runs every `OnDestroy` and frees the runtime with all that it handed out. NULL is ignored. From inside a
/// callback it detaches everything at once, and the memory goes when the outermost call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_free(runtime: *mut plait_runtime) {
    // SAFETY: null, or a runtime that has not been freed.
    let status = unsafe { entry::free(runtime) };
    if status == plait_status::PLAIT_ERR_BUSY {
        // The log handler may be called only by the thread inside.
        stderr_log::write(
            Level::Error,
            "plait_free: another thread is inside the runtime, so it is not freed",
        );
    }
}

#[test]
fn the_header_has_the_crates_version() {
    let number =
        env!("CARGO_PKG_VERSION").split('.').fold(0, |sum, part| sum * 100 + part.parse::<u32>().unwrap());
    assert_eq!(PLAIT_VERSION, number);
}
