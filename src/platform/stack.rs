//! How much native stack the current thread has.

use std::cell::Cell;

/// Kept free below the floor: for a host function, for reporting an overflow, and for the code between two checks.
const LEAST_RESERVE: usize = 72 << 10;
const MOST_RESERVE: usize = 256 << 10;
/// What scripts may use of a stack whose size is unknown, such as a fiber's.
const ASSUMED_ROOM: usize = 128 << 10;
/// A main thread may have no limit, and endless recursion should still end soon.
const MOST_ROOM: usize = 64 << 20;

thread_local! {
    static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker).addr()
}

#[inline]
fn bounds() -> (usize, usize) {
    BOUNDS.get().unwrap_or_else(|| {
        let bounds = thread_bounds().unwrap_or_default();
        BOUNDS.set(Some(bounds));
        bounds
    })
}

/// The bytes down to the very end of the stack, or 0 if that is unknown.
#[cfg(feature = "csharp")]
pub fn stack_left() -> usize {
    let (here, (low, high)) = (stack_pointer(), bounds());
    if (low..high).contains(&here) { here - low } else { 0 }
}

/// The lowest address of this thread's stack, if it has been looked up. A signal handler may ask.
#[cfg(feature = "csharp")]
pub fn known_stack_end() -> Option<usize> {
    BOUNDS.get().map(|(low, _)| low).filter(|low| *low != 0)
}

/// The lowest address that scripts may use. `outer` is that of the script which led to this call, or 0.
#[inline]
pub fn stack_floor(outer: usize) -> usize {
    let here = stack_pointer();
    let (low, high) = bounds();
    if (low..high).contains(&here) {
        (low + ((high - low) / 8).clamp(LEAST_RESERVE, MOST_RESERVE)).max(high.saturating_sub(MOST_ROOM))
    } else if (outer.saturating_sub(LEAST_RESERVE)..outer + ASSUMED_ROOM).contains(&here) {
        // Still on the same fiber, which has not grown.
        outer
    } else {
        here.saturating_sub(ASSUMED_ROOM)
    }
}

#[cfg(target_os = "linux")]
fn thread_bounds() -> Option<(usize, usize)> {
    let (mut attributes, mut low, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only after `pthread_getattr_np` has filled them in, and destroyed once.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (status == 0).then(|| (low.addr(), low.addr() + size))
    }
}

#[cfg(windows)]
fn thread_bounds() -> Option<(usize, usize)> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentThreadStackLimits(low: *mut usize, high: *mut usize);
    }
    let (mut low, mut high) = (0, 0);
    // SAFETY: both pointers are good for the call.
    unsafe { GetCurrentThreadStackLimits(&mut low, &mut high) };
    Some((low, high))
}

#[cfg(not(any(target_os = "linux", windows)))]
fn thread_bounds() -> Option<(usize, usize)> {
    None
}
