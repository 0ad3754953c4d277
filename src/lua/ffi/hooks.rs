//! The ways in from Lua and the binding's C side to Rust. No panic gets out through any of them.

use crate::lua::ffi::native::{self, CollectGarbage, NativeFunction, NativeState, RunFinalizer};
use crate::lua::ffi::{self, Thread};
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::lua::tools::FrameView;
use crate::runtime::{Error, Poll, Result, Symbol, Value};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic into an error. Nothing that is done to a `LuaStack` raises, so no `longjmp` passes this.
#[inline]
pub fn catch_panic<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(panic)))
}

/// Runs the body of a function that has no way to return an error. A panic is reported later, and gives `None`.
#[inline]
fn defer_panic<R>(lua: &Lua, work: impl FnOnce() -> R) -> Option<R> {
    match catch_panic(|| Ok(work())) {
        Ok(result) => Some(result),
        Err(error) => {
            if let Ok(mut errors) = lua.deferred_errors.try_borrow_mut() {
                errors.push(error);
            }
            None
        }
    }
}

/// `defer_panic`, for a function that the C side calls with its state.
///
/// # Safety
/// `state` is that of a `Lua` which is still there.
#[inline]
unsafe fn with_lua<R>(state: *const NativeState, work: impl FnOnce(&Lua) -> R) -> Option<R> {
    // SAFETY: `NativeState` is the first field of a `Lua`.
    let lua = unsafe { &*state.cast::<Lua>() };
    defer_panic(lua, || work(lua))
}

/// Wraps a `fn(&Lua, LuaStack) -> Result<c_int>` as a Lua function that raises its `Err`. With `may_pause`, the task
/// is suspended afterwards if what the body called has paused it.
macro_rules! lua_function {
    ($body:expr) => {
        lua_function!($body, then: |_, result_count| result_count)
    };
    ($body:expr, may_pause) => {
        lua_function!($body, then: |thread, result_count| {
            // SAFETY: the results are on the stack, and nothing is left to drop when it yields.
            unsafe { $crate::lua::ffi::native::plait_lua_yield_if_paused(thread, result_count) }
        })
    };
    ($body:expr, then: $finish:expr) => {{
        unsafe extern "C-unwind" fn function(thread: $crate::lua::ffi::Thread) -> std::ffi::c_int {
            let body: fn(
                &$crate::lua::Lua,
                $crate::lua::state::stack::LuaStack,
            ) -> $crate::runtime::Result<std::ffi::c_int> = $body;
            // SAFETY: only a `Lua`'s state is given this function.
            let result_count = unsafe { $crate::lua::ffi::hooks::run_native(thread, body) };
            let finish: fn($crate::lua::ffi::Thread, std::ffi::c_int) -> std::ffi::c_int = $finish;
            finish(thread, result_count)
        }
        // SAFETY: its body is safe code.
        unsafe { $crate::lua::ffi::native::NativeFunction::new(function) }
    }};
}
pub(crate) use lua_function;

/// Runs the body of a native function, which gives the number of its results. Its error is raised only once the
/// body has returned and all that it owned is dropped.
///
/// # Safety
/// Lua has just called a function on `thread`, of a `Lua`'s state. The Rust frames since then own nothing.
#[inline]
pub unsafe fn run_native(thread: Thread, body: impl FnOnce(&Lua, LuaStack) -> Result<c_int> + Copy) -> c_int {
    // SAFETY: the caller's promise.
    let (lua, stack) = unsafe { Lua::of(thread) };
    let results = catch_panic(|| {
        let results = body(lua, stack)?;
        assert!((0..=stack.top()).contains(&results), "a native function lacks its results");
        Ok(results)
    });
    match results {
        Ok(results) => return results,
        Err(error) => defer_panic(lua, || lua.push_error(stack, error)),
    };
    // SAFETY: nothing is left to drop, here or further out.
    unsafe { native::plait_lua_raise(thread) }
}

/// Runs where an error is raised, while the calls that led to it are still on the stack.
// SAFETY: it copes with any arguments.
pub const MESSAGE_HANDLER: NativeFunction = unsafe { NativeFunction::new(message_handler) };

unsafe extern "C-unwind" fn message_handler(thread: Thread) -> c_int {
    // SAFETY: only a `Lua`'s state is given this function.
    let (lua, stack) = unsafe { Lua::of(thread) };
    defer_panic(lua, || {
        // The bundled Lua has told the debugger already.
        if cfg!(feature = "lua-external") {
            lua.report_error(stack);
        }
        stack.push_copy(1);
        let error = lua.pop_error(stack, stack);
        lua.unwinding_error.set(Some(error));
    });

    // SAFETY: the thread is live. The value that was raised stays, and goes on unwinding.
    unsafe { ffi::lua_settop(thread, 1) };
    1
}

pub const CONVERT_VALUE: NativeFunction = lua_function!(|lua, stack| {
    // SAFETY: only `values.c` calls this, with a value that outlives the call.
    let value = unsafe { *stack.userdata(1).cast::<Value>() };
    lua.push_values(stack, &[value])
});

pub const NAME_OF_METHOD: NativeFunction = lua_function!(|lua, stack| {
    let number = stack.integer(1).unwrap_or_default() as u32;
    // SAFETY: a symbol is such a number, and only `methods.c` calls this, with one that it was given.
    let method = unsafe { std::mem::transmute::<u32, Symbol>(number) };
    lua.push_method_name(stack, method).map(|()| 1)
});

/// Lua hands over a warning in pieces. It may be in the middle of a collection, when the engine must not run.
pub unsafe extern "C-unwind" fn warn(state: *mut c_void, piece: *const c_char, has_more: c_int) {
    // SAFETY: the piece is a C string.
    let piece = unsafe { CStr::from_ptr(piece) }.to_string_lossy();
    let gather = |lua: &Lua| {
        lua.partial_warning.borrow_mut().push_str(&piece);
        if has_more != 0 {
            return;
        }

        let text = lua.partial_warning.take();
        if text.ends_with("(not enough memory)") {
            lua.defer_error(lua.services.memory_error().about("in __gc"));
        } else {
            lua.defer_error(Error::script(text));
        }
    };
    // SAFETY: `Lua::open` gave Lua this pointer.
    unsafe { with_lua(state.cast(), gather) };
}

pub unsafe extern "C" fn poll(state: *const NativeState) -> Poll {
    let ask = |lua: &Lua| {
        // The runtime is asked in any case, since that renews the ration and clears the alarm.
        let is_unforeseen = lua.native.is_deterministic && !lua.is_counting_fuel();
        let answer = if is_unforeseen { lua.services.poll_without_fuel() } else { lua.services.poll() };
        if lua.is_unlimited() { Poll::Continue } else { answer }
    };
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, ask) }.unwrap_or(Poll::Continue)
}

pub unsafe extern "C" fn note_fault(state: *const NativeState, thread: Thread) {
    // SAFETY: the C side passes its state, and the thread that is running.
    unsafe { with_lua(state, |lua| lua.note_fault(LuaStack::new(lua, thread))) };
}

/// A finalizer spends no fuel. When it runs is up to the collector, whose pace depends on addresses.
pub unsafe extern "C" fn run_finalizer(
    state: *const NativeState,
    thread: Thread,
    run: RunFinalizer,
    data: *mut c_void,
) {
    // SAFETY: the C side passes its state, the thread that is running, and a `run` that catches every error.
    unsafe {
        with_lua(state, |lua| {
            let stack = LuaStack::new(lua, thread);
            let finalize = || lua.run_above(stack, || run(thread, data));
            lua.without_fuel(|| lua.cleanup_callback(stack, "in __gc", finalize))
        })
    };
}

pub unsafe extern "C" fn sample_block(state: *const NativeState, block: *const c_void, size: usize) {
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, |lua| lua.sample_block(block.addr(), size)) };
}

pub unsafe extern "C" fn forget_block(state: *const NativeState, block: *const c_void) {
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, |lua| lua.forget_block(block.addr())) };
}

pub unsafe extern "C" fn locate_sample(state: *const NativeState, thread: Thread) {
    // SAFETY: the C side passes its state, and the thread that is running.
    unsafe { with_lua(state, |lua| lua.locate_sample(LuaStack::new(lua, thread))) };
}

pub unsafe extern "C" fn make_room(
    state: *const NativeState,
    thread: Thread,
    collect: CollectGarbage,
    wanted: usize,
) -> bool {
    // SAFETY: the C side passes its state, and a `collect` for that thread which neither raises nor runs scripts.
    unsafe { with_lua(state, |lua| lua.make_room(wanted, || collect(thread))) }.unwrap_or(false)
}

pub unsafe extern "C" fn unscaled_time(state: *const NativeState) -> f64 {
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, |lua| lua.services.unscaled_time()) }.unwrap_or_default()
}

pub unsafe extern "C" fn reach_line(state: *const NativeState, path: *const c_char, line: c_int) {
    // SAFETY: the C side passes its state, and the name of a chunk that is running.
    unsafe { with_lua(state, |lua| lua.report_line(&CStr::from_ptr(path).to_string_lossy(), line as u32)) };
}

pub unsafe extern "C" fn reach_error(state: *const NativeState, thread: Thread) {
    // SAFETY: the C side passes its state, and the thread that is running.
    unsafe { with_lua(state, |lua| lua.report_error(LuaStack::new(lua, thread))) };
}

pub unsafe extern "C" fn reach_fault(state: *const NativeState) {
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, Lua::report_fault) };
}

pub unsafe extern "C" fn take_sample(state: *const NativeState, is_callers: bool) {
    let view = if is_callers { FrameView::SampleOfCaller } else { FrameView::Sample };
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, |lua| lua.take_sample(view)) };
}

pub unsafe extern "C" fn mark_collection(state: *const NativeState, is_beginning: bool) {
    let mark = |lua: &Lua| {
        if is_beginning { lua.services.begin_collection() } else { lua.services.end_collection() }
    };
    // SAFETY: the C side passes its state.
    unsafe { with_lua(state, mark) };
}
