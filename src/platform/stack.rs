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

/// Zeroes the unused stack just below the caller, so that the frames of its next call begin clean. Mono's collector takes
/// any word of a stack for a reference, even one that an earlier call has left in the padding of a frame.
#[inline(never)]
pub fn wipe_unused_stack() {
    std::hint::black_box(&mut [0_u8; 16 << 10]);
}

/// The lowest address of this thread's stack, and the one just past its highest. Both are 0 if the system cannot say.
#[inline]
fn bounds() -> (usize, usize) {
    if let Some(bounds) = BOUNDS.get() {
        return bounds;
    }
    let bounds = thread_bounds().unwrap_or_default();
    BOUNDS.set(Some(bounds));
    bounds
}

/// The bytes down to the very end of the stack, or 0 if that is unknown.
#[cfg(feature = "csharp")]
pub fn stack_left() -> usize {
    let here = stack_pointer();
    let (low, high) = bounds();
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
        let reserve = ((high - low) / 8).clamp(LEAST_RESERVE, MOST_RESERVE);
        (low + reserve).max(high.saturating_sub(MOST_ROOM))
    } else if (outer.saturating_sub(LEAST_RESERVE)..outer + ASSUMED_ROOM).contains(&here) {
        // This is the same fiber that the outer script runs on, so its floor still holds.
        outer
    } else {
        // This is a fiber, whose size the system does not know.
        here.saturating_sub(ASSUMED_ROOM)
    }
}

#[cfg(target_os = "linux")]
fn thread_bounds() -> Option<(usize, usize)> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let mut low = std::ptr::null_mut();
    let mut size = 0;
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
    use windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits;
    let mut low = 0;
    let mut high = 0;
    // SAFETY: both pointers are good for the call.
    unsafe { GetCurrentThreadStackLimits(&mut low, &mut high) };
    Some((low, high))
}

#[cfg(not(any(target_os = "linux", windows)))]
fn thread_bounds() -> Option<(usize, usize)> {
    None
}
