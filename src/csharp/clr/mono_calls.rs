//! ScriptCore's own internal calls, which stand in where Mono's class library goes wrong.

use super::mono::{self, Mono};
use super::mono_api::Handle;
use std::ffi::c_char;

pub fn register(mono: &Mono) {
    // SAFETY: each function has the signature of its method in MonoCalls.cs.
    unsafe {
        mono.register(
            c"Plait.Hosting.MonoCalls::LineBehindEpilogue",
            line_behind_epilogue as *const () as usize,
        );
        mono.register(c"Plait.Hosting.MonoCalls::LoadAssembly", load_assembly as *const () as usize);
    }
}

/// `Assembly.Load` never frees its copy of the bytes, so each reload would leak the size of the game's code.
///
/// # Safety
/// Each pointer is to that many bytes; `symbols` may be null if there are none.
unsafe extern "C" fn load_assembly(
    code: *const u8,
    length: u32,
    symbols: *const u8,
    symbols_length: u32,
) -> Handle {
    let Some(mono) = mono::running() else { return std::ptr::null_mut() };
    // SAFETY: the caller's promise. A thread that runs managed code is attached and has a domain.
    unsafe {
        let symbols = if symbols.is_null() {
            &[]
        } else {
            std::slice::from_raw_parts(symbols, symbols_length as usize)
        };
        let assembly = mono.load(std::slice::from_raw_parts(code, length as usize), symbols);
        assembly.map_or(std::ptr::null_mut(), |assembly| {
            (mono.api.assembly_get_object)((mono.api.domain_get)(), assembly)
        })
    }
}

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

/// The line for an offset into a method's machine code, or 0 if Mono's own answer stands. Mono moves a block that
/// ends in `throw` behind the epilogue, and takes every address there for the method's last line.
///
/// # Safety
/// `method` is a `MonoMethod` of the current domain.
unsafe extern "C" fn line_behind_epilogue(method: Handle, offset: u32) -> u32 {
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
