//! Walks the stack, and times the collector. Mono's `StackTrace` would take many times as long, and its class library
//! does not know the collector's time.

use super::api::{MonoApi, MonoHandle};
use super::core_calls::il_offset_behind_epilogue;
use crate::csharp::embedded;
use crate::csharp::protocol::{MethodPlace, PlaceKind};
use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

struct Walk<'a> {
    api: &'a MonoApi,
    assemblies: &'a [&'a str],
    limit: usize,
    /// How many requests to ScriptCore have been passed.
    run: u32,
    places: Vec<MethodPlace>,
}

/// See `Clr::running_methods`.
pub fn running_methods(api: &MonoApi, assemblies: &[&str], limit: usize) -> Vec<MethodPlace> {
    let mut walk = Walk { api, assemblies, limit, run: 0, places: Vec::new() };
    if !api.current_domain().is_null() {
        // SAFETY: the thread is attached, and `visit_frame` gets the walk that it expects.
        unsafe { (api.stack_walk_no_il)(visit_frame, (&raw mut walk).cast()) };
    }
    walk.places
}

/// Gives true to end the walk.
///
/// # Safety
/// `method` is running on this thread, and `walk` is a [`Walk`] that nothing else is using.
unsafe extern "C" fn visit_frame(
    method: MonoHandle,
    native_offset: i32,
    _il_offset: i32,
    is_managed: c_int,
    walk: *mut c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    let walk = unsafe { &mut *walk.cast::<Walk>() };
    if is_managed != 0 && !method.is_null() {
        // SAFETY: the caller's promise.
        unsafe { walk.add(method, native_offset.cast_unsigned()) };
    }
    (walk.places.len() >= walk.limit).into()
}

impl Walk<'_> {
    /// # Safety
    /// `method` is running on this thread.
    unsafe fn add(&mut self, method: MonoHandle, native_offset: u32) {
        let api = self.api;
        // SAFETY: the caller's promise. A method has a name and a class, and that has an image.
        unsafe {
            let assembly = (api.image_get_name)((api.class_get_image)((api.method_get_class)(method)));
            if assembly.is_null() {
                return;
            }
            let assembly = CStr::from_ptr(assembly).to_bytes();
            if assembly == embedded::CORE_NAME.as_bytes() {
                self.run += u32::from(CStr::from_ptr((api.method_get_name)(method)) == c"Receive");
            }
            let Some(index) = self.assemblies.iter().position(|name| name.as_bytes() == assembly) else {
                return;
            };

            let il_offset = match il_offset_behind_epilogue(api, method, native_offset) {
                Some(offset) => offset.cast_signed(),
                None => (api.debug_il_offset_from_address)(method, api.current_domain(), native_offset),
            };
            self.places.push(MethodPlace {
                assembly_index: index as u32,
                token: (api.method_get_token)(method),
                kind: PlaceKind::Offset,
                position: il_offset,
                run: self.run,
            });
        }
    }
}

/// When the collector's pauses were first asked for. The two times below count from here.
static LISTENING_SINCE: OnceLock<Instant> = OnceLock::new();
static PAUSE_START_NANOS: AtomicU64 = AtomicU64::new(0);
static PAUSED_NANOS: AtomicU64 = AtomicU64::new(0);

/// See `Clr::collector_pauses`. Mono is running.
pub fn collector_pauses(api: &MonoApi) -> Duration {
    LISTENING_SINCE.get_or_init(|| {
        // SAFETY: Mono keeps a profiler's handle for ever, and only hands its argument back to the callback.
        unsafe { (api.profiler_set_gc_event_callback)((api.profiler_create)(null_mut()), note_gc_event) };
        Instant::now()
    });
    Duration::from_nanos(PAUSED_NANOS.load(Relaxed))
}

/// Other threads may be stopped anywhere, so this takes no lock and allocates nothing.
extern "C" fn note_gc_event(_profiler: *mut c_void, event: c_int, _generation: u32, _is_serial: c_int) {
    const PRE_STOP_WORLD: c_int = 6;
    const POST_START_WORLD: c_int = 9;
    let Some(since) = LISTENING_SINCE.get() else { return };
    let now = || since.elapsed().as_nanos() as u64;
    match event {
        PRE_STOP_WORLD => PAUSE_START_NANOS.store(now(), Relaxed),
        POST_START_WORLD => {
            PAUSED_NANOS.fetch_add(now().saturating_sub(PAUSE_START_NANOS.load(Relaxed)), Relaxed);
        }
        _ => {}
    }
}
