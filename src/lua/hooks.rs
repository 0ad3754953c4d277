//! The ways in from Lua and the binding's C side to Rust. No panic gets out through any of them.

use super::ffi::{self, Thread};
use super::native::{self, Collect, Fault, NativeFunction, RunFinalizer, Shared};
use super::stack::Stack;
use super::state::Vm;
use crate::runtime::{Error, Poll, Result};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic into an error. Nothing that is done to a `Stack` raises, so no `longjmp` passes this.
#[inline]
pub fn contain<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(panic)))
}

/// For a hook that has no error to give: a panic is reported later.
///
/// # Safety
/// `shared` is that of a `Vm` which is still there.
#[inline]
unsafe fn hook<R: Default>(shared: *const Shared, work: impl FnOnce(&Vm) -> R) -> R {
    // SAFETY: `Shared` is the first field of a `Vm`.
    let vm = unsafe { &*shared.cast::<Vm>() };
    contain(|| Ok(work(vm))).unwrap_or_else(|error| {
        if let Ok(mut errors) = vm.late_errors.try_borrow_mut() {
            errors.push(error);
        }
        R::default()
    })
}

/// Wraps a `fn(&Vm, Stack) -> Result<c_int>` as a Lua function that raises its `Err`.
macro_rules! lua_function {
    ($body:expr) => {{
        unsafe extern "C-unwind" fn function(thread: $crate::lua::ffi::Thread) -> std::ffi::c_int {
            let body: fn(
                &$crate::lua::Vm,
                $crate::lua::stack::Stack,
            ) -> $crate::runtime::Result<std::ffi::c_int> = $body;
            // SAFETY: only a `Vm`'s state is given this function.
            unsafe { $crate::lua::hooks::run_native(thread, body) }
        }
        // SAFETY: its body is safe code.
        unsafe { $crate::lua::native::NativeFunction::new(function) }
    }};
}
pub(super) use lua_function;

/// Runs the body of a native function, which gives the number of its results. Its error is raised only once the
/// body has returned and all that it owned is dropped.
///
/// # Safety
/// Lua has just called a function on `thread`, of a `Vm`'s state. The Rust frames since then own nothing.
#[inline]
pub unsafe fn run_native(thread: Thread, body: impl FnOnce(&Vm, Stack) -> Result<c_int> + Copy) -> c_int {
    // SAFETY: the caller's promise.
    let (vm, stack) = unsafe { Vm::of(thread) };
    let results = contain(|| {
        let results = body(vm, stack)?;
        assert!((0..=stack.top()).contains(&results), "a native function lacks its results");
        Ok(results)
    });
    match results {
        Ok(results) => return results,
        // SAFETY: the `Vm` is there.
        Err(error) => unsafe { hook(std::ptr::from_ref(vm).cast(), |vm| vm.push_error(stack, error)) },
    }
    // SAFETY: nothing is left to drop, here or further out.
    unsafe { native::plait_lua_raise(thread) }
}

/// Runs where an error is raised, while the calls that led to it are still on the stack.
// SAFETY: it copes with any arguments.
pub const MESSAGE_HANDLER: NativeFunction = unsafe { NativeFunction::new(message_handler) };

unsafe extern "C-unwind" fn message_handler(thread: Thread) -> c_int {
    // SAFETY: only a `Vm`'s state is given this function.
    unsafe {
        let (vm, stack) = Vm::of(thread);
        hook(std::ptr::from_ref(vm).cast(), |vm| {
            stack.push_copy(1);
            let error = vm.error_of(stack, stack);
            vm.unwinding.set(Some(error));
        });
        ffi::lua_settop(thread, 1);
    }
    1
}

/// Lua hands over a warning in pieces. It may be in the middle of a collection, when the engine must not run.
pub unsafe extern "C-unwind" fn warn(shared: *mut c_void, piece: *const c_char, more: c_int) {
    // SAFETY: the piece is a C string.
    let piece = unsafe { CStr::from_ptr(piece) }.to_string_lossy();
    let gather = |vm: &Vm| {
        vm.warning.borrow_mut().push_str(&piece);
        if more == 0 {
            let text = vm.warning.take();
            let is_memory = text.ends_with("(not enough memory)");
            let error =
                if is_memory { vm.runtime().memory_error().about("in __gc") } else { Error::script(text) };
            vm.late_errors.borrow_mut().push(error);
        }
    };
    // SAFETY: `Vm::open` gave Lua this pointer.
    unsafe { hook(shared.cast(), gather) }
}

pub unsafe extern "C" fn poll(shared: *const Shared) -> c_int {
    let ask = |vm: &Vm| {
        let answer = vm.runtime().poll();
        (if vm.is_unlimited() { Poll::Continue } else { answer }) as c_int
    };
    // SAFETY: the C side passes its state.
    unsafe { hook(shared, ask) }
}

pub unsafe extern "C" fn note_fault(shared: *const Shared, thread: Thread) {
    // SAFETY: the C side passes its state, and the thread that is running.
    unsafe {
        hook(shared, |vm| {
            let rt = vm.runtime();
            let is_timeout = vm.shared.fault.get() == Fault::Timeout;
            let error = if is_timeout { rt.timeout_error() } else { rt.memory_error() };
            vm.fault.set(Some(vm.place(Stack::new(vm, thread), error)));
        })
    }
}

pub unsafe extern "C" fn run_finalizer(
    shared: *const Shared,
    thread: Thread,
    run: RunFinalizer,
    data: *mut c_void,
) {
    // SAFETY: the C side passes its state, the thread that is running, and a `run` that catches every error.
    unsafe { hook(shared, |vm| _ = vm.aside(Stack::new(vm, thread), "in __gc", || run(thread, data))) }
}

pub unsafe extern "C" fn sample_block(shared: *const Shared, block: *const c_void, size: usize) {
    // SAFETY: the C side passes its state.
    unsafe { hook(shared, |vm| vm.sample_block(block.addr(), size)) }
}

pub unsafe extern "C" fn forget_block(shared: *const Shared, block: *const c_void) {
    // SAFETY: the C side passes its state.
    unsafe { hook(shared, |vm| vm.forget_block(block.addr())) }
}

pub unsafe extern "C" fn place_sample(shared: *const Shared, thread: Thread) {
    // SAFETY: the C side passes its state, and the thread that is running.
    unsafe { hook(shared, |vm| vm.place_sample(Stack::new(vm, thread))) }
}

pub unsafe extern "C" fn make_room(
    shared: *const Shared,
    thread: Thread,
    collect: Collect,
    wanted: usize,
) -> bool {
    // SAFETY: the C side passes its state, and a `collect` for that thread which neither raises nor runs scripts.
    unsafe { hook(shared, |vm| vm.make_room(wanted, || collect(thread))) }
}
