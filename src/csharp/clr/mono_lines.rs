//! The line of a stack frame, where Mono gets it wrong.
//!
//! Mono moves a block that ends in `throw` behind the method's epilogue, and takes every address past the epilogue
//! for the method's last line. Its table has the right entries, and this reads them.

use super::mono;
use super::mono_api::Handle;
use std::ffi::{CStr, c_char};

/// ScriptCore's extern for [`line_behind_epilogue`].
pub const NAME: &CStr = c"Plait.Hosting.MonoLines::BehindEpilogue";

/// The start of `MonoDebugMethodJitInfo`.
#[repr(C)]
pub struct JitInfo {
    code_start: *const u8,
    code_size: u32,
    prologue_end: u32,
    epilogue_begin: u32,
    wrapper: *const u8,
    entry_count: u32,
    entries: *const Entry,
}

#[repr(C)]
struct Entry {
    il_offset: u32,
    native_offset: u32,
}

/// The start of `MonoDebugSourceLocation`.
#[repr(C)]
pub struct Location {
    file: *const c_char,
    row: u32,
}

/// The line for an offset into a method's machine code, or 0 if Mono's own answer stands.
///
/// # Safety
/// `method` is a `MonoMethod` of the current domain.
pub unsafe extern "C" fn line_behind_epilogue(method: Handle, offset: u32) -> u32 {
    let Some(api) = mono::running().map(|mono| &mono.api) else { return 0 };
    // SAFETY: the caller's promise. Each result is checked, and those that are copies are freed once, after use.
    unsafe {
        let compiled = (api.debug_find_method)(method, (api.domain_get)());
        let Some(info) = compiled.as_ref() else { return 0 };
        let entries = (0..info.entry_count as usize).map(|position| &*info.entries.add(position));
        let behind =
            entries.filter(|entry| (info.epilogue_begin + 1..=offset).contains(&entry.native_offset));
        let il_offset = behind.max_by_key(|entry| entry.native_offset).map(|entry| entry.il_offset);
        (api.debug_free_method_jit_info)(compiled);

        let symbols = (api.debug_lookup_method)(method);
        let Some(il_offset) = il_offset.filter(|_| !symbols.is_null()) else { return 0 };
        let location = (api.debug_method_lookup_location)(symbols, il_offset as i32);
        let row = location.as_ref().map_or(0, |location| location.row);
        (api.debug_free_source_location)(location);
        row
    }
}
