//! The part of Mono's embedding API that Plait uses, found by name in the loaded library.

use super::mono_calls::{JitInfo, Location};
use libloading::Library;
use std::ffi::{c_char, c_int, c_void};

/// Any of Mono's own structures.
pub type Handle = *mut c_void;

macro_rules! mono_api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub struct MonoApi {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl MonoApi {
            /// Fails with the name of a function that the library lacks.
            pub fn find_in(library: &'static Library) -> Result<Self, &'static str> {
                Ok(Self {
                    $($name: {
                        let name = concat!("mono_", stringify!($name));
                        // SAFETY: the signature is the one in Mono's headers, and the library is never closed.
                        *unsafe { library.get(name) }.map_err(|_| name)?
                    },)*
                })
            }
        }
    };
}

mono_api! {
    set_dirs(*const c_char, *const c_char);
    set_rootdir();
    assembly_getrootdir() -> *const c_char;
    set_assemblies_path(*const c_char);
    config_parse(*const c_char);
    config_parse_memory(*const c_char);
    set_signal_chaining(c_int);
    jit_parse_options(c_int, *const *const c_char);
    debug_init(c_int);
    debug_open_image_from_memory(Handle, *const u8, c_int);
    debug_find_method(Handle, Handle) -> *mut JitInfo;
    debug_free_method_jit_info(*mut JitInfo);
    debug_lookup_method(Handle) -> Handle;
    debug_method_lookup_location(Handle, c_int) -> *mut Location;
    debug_free_source_location(*mut Location);
    jit_init_version(*const c_char, *const c_char) -> Handle;
    jit_info_table_find(Handle, *const c_void) -> Handle;
    get_root_domain() -> Handle;
    thread_attach(Handle) -> Handle;
    domain_get() -> Handle;
    domain_set(Handle, c_int) -> c_int;
    domain_create_appdomain(*const c_char, *const c_char) -> Handle;
    domain_set_config(Handle, *const c_char, *const c_char);
    domain_try_unload(Handle, *mut Handle);
    image_open_from_data(*const u8, u32, c_int, *mut c_int) -> Handle;
    image_close(Handle);
    assembly_load_from_full(Handle, *const c_char, *mut c_int, c_int) -> Handle;
    assembly_get_image(Handle) -> Handle;
    assembly_get_object(Handle, Handle) -> Handle;
    class_from_name(Handle, *const c_char, *const c_char) -> Handle;
    class_get_method_from_name(Handle, *const c_char, c_int) -> Handle;
    runtime_invoke(Handle, Handle, *mut *mut c_void, *mut Handle) -> Handle;
    add_internal_call(*const c_char, *const c_void);
    string_new_utf16(Handle, *const u16, i32) -> Handle;
    string_chars(Handle) -> *const u16;
    string_length(Handle) -> c_int;
}
