//! Choosing a signal stack, and moving a handler from one stack to another.

use crate::platform::stack_pointer;
use libc::{c_void, stack_t};
use std::cell::Cell;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

/// What a runtime's handler may use below the kernel's frame. .NET 10 takes about 7 KiB, and Mono expects 16.
const HANDLER_ROOM: usize = 24 << 10;
/// The least size of Plait's own stack, on which the engine's handler runs too.
const SPARE_SIZE: usize = 128 << 10;
/// Inaccessible memory below it, in a whole number of pages on any system.
const GUARD_SIZE: usize = 64 << 10;
const STACK_ALIGNMENT: usize = 16;

thread_local! {
    /// Plait's own stack for this thread. With no destructor, a signal handler can read it.
    static SPARE: Cell<Option<stack_t>> = const { Cell::new(None) };
}

/// What the kernel needs to deliver a signal, which grows with the processor's registers.
fn kernel_frame_size() -> usize {
    #[cfg(target_os = "linux")]
    {
        const AT_MINSIGSTKSZ: libc::c_ulong = 51;
        // SAFETY: this only reads the auxiliary vector, and gives 0 on a kernel that lacks the entry.
        (unsafe { libc::getauxval(AT_MINSIGSTKSZ) } as usize).max(libc::SIGSTKSZ)
    }
    #[cfg(not(target_os = "linux"))]
    libc::MINSIGSTKSZ
}

fn installed() -> Option<stack_t> {
    let mut stack = stack_t { ss_sp: null_mut(), ss_size: 0, ss_flags: libc::SS_DISABLE };
    // SAFETY: this only fills in `stack`.
    unsafe { libc::sigaltstack(null(), &mut stack) };
    (stack.ss_flags & libc::SS_DISABLE == 0).then_some(stack)
}

pub fn keep(attach: impl FnOnce()) {
    let needed = kernel_frame_size() + HANDLER_ROOM;
    let engines = installed();
    attach();
    let spare = match SPARE.get() {
        Some(spare) => Some(spare),
        None => allocate_spare(needed.max(SPARE_SIZE)),
    };
    if let Some(stack) = engines.filter(|stack| stack.ss_size >= needed).or(spare) {
        // SAFETY: the memory is what the engine had installed, or is the spare, which lasts as long as the thread.
        unsafe { libc::sigaltstack(&stack, null_mut()) };
    }
}

/// The key whose destructor frees a thread's spare stack. A Rust destructor would not do: that would also run in
/// `exit`, before the engine's own handlers, which may run C#.
fn release_key() -> Option<libc::pthread_key_t> {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    *KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: the destructor stays loaded, since Plait's library is pinned before a runtime starts.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(release_spare)) };
        (status == 0).then_some(key)
    })
}

fn allocate_spare(size: usize) -> Option<stack_t> {
    let key = release_key()?;
    let size = size.next_multiple_of(GUARD_SIZE);
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: the mapping is new, and both parts of it are within its length.
    let spare = unsafe {
        let mapping = libc::mmap(null_mut(), GUARD_SIZE + size, access, kind, -1, 0);
        if mapping == libc::MAP_FAILED {
            return None;
        }
        libc::mprotect(mapping, GUARD_SIZE, libc::PROT_NONE);
        libc::pthread_setspecific(key, mapping);
        stack_t { ss_sp: mapping.byte_add(GUARD_SIZE), ss_size: size, ss_flags: 0 }
    };
    SPARE.set(Some(spare));
    Some(spare)
}

/// # Safety
/// This thread is ending, and `mapping` is the one that `allocate_spare` made for it.
unsafe extern "C" fn release_spare(mapping: *mut c_void) {
    let Some(spare) = SPARE.take() else { return };
    // SAFETY: the caller's promise. The kernel forgets the stack before it is unmapped.
    unsafe {
        if installed().is_some_and(|stack| stack.ss_sp == spare.ss_sp) {
            libc::sigaltstack(&stack_t { ss_flags: libc::SS_DISABLE, ..spare }, null_mut());
        }
        libc::munmap(mapping, GUARD_SIZE + spare.ss_size);
    }
}

/// The bytes of `stack` below the caller, if it is running there.
fn room_on(stack: &stack_t) -> Option<usize> {
    stack_pointer().checked_sub(stack.ss_sp.addr()).filter(|room| *room < stack.ss_size)
}

/// # Safety
/// Nothing is using `stack`, and `handle` does not unwind.
unsafe fn run_on(stack: stack_t, handle: impl FnOnce()) {
    let padding = stack.ss_sp.cast::<u8>().align_offset(STACK_ALIGNMENT);
    let size = (stack.ss_size - padding) / STACK_ALIGNMENT * STACK_ALIGNMENT;
    psm::psm_stack_manipulation! {
        yes {
            // SAFETY: the caller's promise; both ends are aligned, and within the stack.
            unsafe { psm::on_stack(stack.ss_sp.cast::<u8>().add(padding), size, handle) }
        }
        no {
            let _ = size;
            handle()
        }
    }
}

/// Runs a managed runtime's handler, on the spare stack if the engine has installed a small one since `keep`.
///
/// # Safety
/// The caller is a signal handler that is not on the spare stack already, and `handle` does not unwind.
pub unsafe fn on_roomy_stack(handle: impl FnOnce()) {
    let is_cramped = |stack: stack_t| room_on(&stack).is_some_and(|room| room < HANDLER_ROOM);
    match SPARE.get() {
        // SAFETY: the caller's promise. The spare is not installed, or there would be room.
        Some(spare) if room_on(&spare).is_none() && installed().is_some_and(is_cramped) => unsafe {
            run_on(spare, handle)
        },
        _ => handle(),
    }
}

/// Runs an engine's handler that asked for the signal stack there, though the signal was delivered elsewhere.
///
/// # Safety
/// The caller is a signal handler, and `handle` does not unwind.
pub unsafe fn on_engines_stack(handle: impl FnOnce()) {
    let is_on_spare = SPARE.get().is_some_and(|spare| room_on(&spare).is_some());
    match installed() {
        // SAFETY: the caller's promise. A handler leaves a signal stack only for the spare, so this one is idle.
        Some(stack) if !is_on_spare && room_on(&stack).is_none() => unsafe { run_on(stack, handle) },
        _ => handle(),
    }
}
