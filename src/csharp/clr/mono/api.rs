//! The part of Mono's embedding API that Plait uses, found by name in the loaded library.

use libloading::Library;
use std::ffi::{c_char, c_int, c_void};

/// Any of Mono's own structures.
pub type MonoHandle = *mut c_void;

/// The start of Mono's struct of this name.
#[repr(C)]
pub struct MonoDebugMethodJitInfo {
    code_start: *const u8,
    code_size: u32,
    prologue_end: u32,
    pub epilogue_begin: u32,
    wrapper: *const u8,
    pub entry_count: u32,
    pub entries: *const MonoDebugLineNumberEntry,
}

#[repr(C)]
pub struct MonoDebugLineNumberEntry {
    pub il_offset: u32,
    pub native_offset: u32,
}

/// The start of Mono's struct of this name.
#[repr(C)]
pub struct MonoDebugSourceLocation {
    file: *const c_char,
    pub row: u32,
}

/// Takes a method, its native offset, its IL offset, whether it is managed, and the walk's own data.
pub type MonoStackWalk = unsafe extern "C" fn(MonoHandle, i32, i32, c_int, *mut c_void) -> c_int;

/// Takes the profiler's own data, the event, the generation, and whether the collection is serial.
pub type MonoGcEventCallback = extern "C" fn(*mut c_void, c_int, u32, c_int);

/// Makes [`MonoApi`], with one field for each function. In the library, each name has `mono_` before it.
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
    debug_open_image_from_memory(MonoHandle, *const u8, c_int);
    debug_find_method(MonoHandle, MonoHandle) -> *mut MonoDebugMethodJitInfo;
    debug_free_method_jit_info(*mut MonoDebugMethodJitInfo);
    debug_lookup_method(MonoHandle) -> MonoHandle;
    debug_method_lookup_location(MonoHandle, c_int) -> *mut MonoDebugSourceLocation;
    debug_free_source_location(*mut MonoDebugSourceLocation);
    debug_il_offset_from_address(MonoHandle, MonoHandle, u32) -> i32;
    stack_walk_no_il(MonoStackWalk, *mut c_void);
    profiler_create(*mut c_void) -> MonoHandle;
    profiler_set_gc_event_callback(MonoHandle, MonoGcEventCallback);
    jit_init_version(*const c_char, *const c_char) -> MonoHandle;
    jit_info_table_find(MonoHandle, *const c_void) -> MonoHandle;
    get_root_domain() -> MonoHandle;
    thread_attach(MonoHandle) -> MonoHandle;
    domain_get() -> MonoHandle;
    domain_set(MonoHandle, c_int) -> c_int;
    domain_create_appdomain(*const c_char, *const c_char) -> MonoHandle;
    domain_set_config(MonoHandle, *const c_char, *const c_char);
    domain_try_unload(MonoHandle, *mut MonoHandle);
    image_open_from_data(*const u8, u32, c_int, *mut c_int) -> MonoHandle;
    image_close(MonoHandle);
    image_get_name(MonoHandle) -> *const c_char;
    assembly_load_from_full(MonoHandle, *const c_char, *mut c_int, c_int) -> MonoHandle;
    assembly_get_image(MonoHandle) -> MonoHandle;
    assembly_get_object(MonoHandle, MonoHandle) -> MonoHandle;
    class_from_name(MonoHandle, *const c_char, *const c_char) -> MonoHandle;
    class_get_method_from_name(MonoHandle, *const c_char, c_int) -> MonoHandle;
    class_get_image(MonoHandle) -> MonoHandle;
    method_get_class(MonoHandle) -> MonoHandle;
    method_get_name(MonoHandle) -> *const c_char;
    method_get_token(MonoHandle) -> u32;
    runtime_invoke(MonoHandle, MonoHandle, *mut *mut c_void, *mut MonoHandle) -> MonoHandle;
    add_internal_call(*const c_char, *const c_void);
    string_new_utf16(MonoHandle, *const u16, i32) -> MonoHandle;
    string_chars(MonoHandle) -> *const u16;
    string_length(MonoHandle) -> c_int;
}

impl MonoApi {
    /// The root domain, or null until Mono has started.
    pub fn root_domain(&self) -> MonoHandle {
        // SAFETY: this only reads a variable of Mono's.
        unsafe { (self.get_root_domain)() }
    }

    pub fn is_running(&self) -> bool {
        !self.root_domain().is_null()
    }

    /// This thread's domain, or null if it is not attached. Mono's own signal handlers call this too.
    pub fn current_domain(&self) -> MonoHandle {
        // SAFETY: this only reads a thread-local variable of Mono's.
        unsafe { (self.domain_get)() }
    }
}
