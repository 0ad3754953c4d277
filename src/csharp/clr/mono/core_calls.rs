//! ScriptCore's own internal calls, which stand in where Mono's class library goes wrong. MonoCalls.cs is the other
//! side.

use super::api::{MonoApi, MonoHandle};
use super::{MONO, Mono};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

pub fn register(mono: &Mono) {
    let calls = [
        (c"Plait.Hosting.MonoCalls::LineBehindEpilogue", line_behind_epilogue as *const c_void),
        (c"Plait.Hosting.MonoCalls::LoadAssembly", load_assembly as *const c_void),
    ];
    for (name, function) in calls {
        // SAFETY: each function has the signature of its method.
        unsafe { mono.register_internal_call(name, function) };
    }
}

/// `Assembly.Load` never frees its copy of the bytes, so each reload would leak the size of the game's code. This
/// gives the `Assembly` object, or null.
///
/// # Safety
/// Each pointer is to that many bytes; `symbols` may be null if there are none.
unsafe extern "C" fn load_assembly(
    code: *const u8,
    code_length: u32,
    symbols: *const u8,
    symbols_length: u32,
) -> MonoHandle {
    let Some(mono) = MONO.get() else { return null_mut() };
    // SAFETY: the caller's promise. A thread that runs managed code is attached and has a domain.
    unsafe {
        let code = std::slice::from_raw_parts(code, code_length as usize);
        let symbols = if symbols.is_null() {
            &[]
        } else {
            std::slice::from_raw_parts(symbols, symbols_length as usize)
        };
        match mono.load_assembly(code, symbols) {
            Ok(assembly) => (mono.api.assembly_get_object)(mono.api.current_domain(), assembly),
            Err(_) => null_mut(),
        }
    }
}

/// The line for an offset into a method's machine code, or 0 if Mono's own answer stands. Mono moves a block that
/// ends in `throw` behind the epilogue, and takes every address there for the method's last line.
///
/// # Safety
/// `method` is a `MonoMethod` of the current domain.
unsafe extern "C" fn line_behind_epilogue(method: MonoHandle, native_offset: u32) -> u32 {
    let Some(Mono { api, .. }) = MONO.get() else { return 0 };
    // SAFETY: the caller's promise.
    unsafe {
        let Some(il_offset) = il_offset_behind_epilogue(api, method, native_offset) else { return 0 };
        line_at(api, method, il_offset)
    }
}

/// # Safety
/// As for [`line_behind_epilogue`].
pub(super) unsafe fn il_offset_behind_epilogue(
    api: &MonoApi,
    method: MonoHandle,
    native_offset: u32,
) -> Option<u32> {
    // SAFETY: the caller's promise. The result is checked, and is a copy that is freed once, after use.
    unsafe {
        let jit_info = (api.debug_find_method)(method, api.current_domain());
        let compiled = jit_info.as_ref()?;

        let behind_epilogue = compiled.epilogue_begin + 1..=native_offset;
        let entries = (0..compiled.entry_count as usize).map(|index| &*compiled.entries.add(index));
        let candidates = entries.filter(|entry| behind_epilogue.contains(&entry.native_offset));
        let il_offset = candidates.max_by_key(|entry| entry.native_offset).map(|entry| entry.il_offset);

        (api.debug_free_method_jit_info)(jit_info);
        il_offset
    }
}

/// Gives 0 if the method has no symbols, or they have no line for that offset.
///
/// # Safety
/// As for [`line_behind_epilogue`].
unsafe fn line_at(api: &MonoApi, method: MonoHandle, il_offset: u32) -> u32 {
    // SAFETY: the caller's promise. Each result is checked. The location is a copy, which is freed once, after use.
    unsafe {
        let symbols = (api.debug_lookup_method)(method);
        if symbols.is_null() {
            return 0;
        }
        let location = (api.debug_method_lookup_location)(symbols, il_offset as c_int);
        let line = location.as_ref().map_or(0, |location| location.row);
        (api.debug_free_source_location)(location);
        line
    }
}
