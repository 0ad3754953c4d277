//! The native half of a call from generated bindings to a host function.

use super::link::Link;
use crate::platform;
use crate::runtime::{Context, Error, Function, HostFn, RawValue, Result, Runtime, Type, Value, Values};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// How many arguments fit ScriptCore's `Frame`, leaving room for one result.
pub const FRAME_ARGUMENTS: usize = 11;

/// Gives the address of the results, or null with the reason in the link.
type Trampoline = unsafe extern "C" fn(&HostCall, arguments: *mut RawValue, count: usize) -> *const RawValue;

/// What generated code passes to say which function it calls.
pub struct HostCall {
    link: Arc<Link>,
    callback: (HostFn, *mut c_void),
    result_tag: u32,
    function: Arc<Function>,
}

// SAFETY: `callback` is a copy of the function's own, which is `Send` and `Sync`.
unsafe impl Send for HostCall {}
// SAFETY: as above.
unsafe impl Sync for HostCall {}

impl HostCall {
    pub fn new(link: &Arc<Link>, function: &Arc<Function>) -> Arc<Self> {
        let result_tag = function.results.first().and_then(Type::plain_tag).unwrap_or_default();
        Arc::new(Self {
            link: link.clone(),
            callback: function.callback.parts(),
            result_tag,
            function: function.clone(),
        })
    }

    /// `exact` says that C#'s types alone make the arguments right, and that they are in a `Frame`.
    pub fn trampoline(function: &Function, exact: bool) -> usize {
        let trampoline: Trampoline = match function.results.as_slice() {
            [] if exact => direct::<0>,
            [only] if exact && only.plain_tag().is_some() => direct::<1>,
            _ => checked,
        };
        trampoline as usize
    }

    fn publish(&self, rt: &Runtime, call: impl FnOnce(&mut Values) -> Result<()>) -> *const RawValue {
        let mut results = rt.scratch();
        match catch_unwind(AssertUnwindSafe(|| call(&mut results)))
            .unwrap_or_else(|panic| Err(Error::from_panic(panic)))
        {
            Ok(()) => self.link.publish(rt, &mut results).cast(),
            Err(error) => {
                self.link.publish_error(rt, &error);
                std::ptr::null()
            }
        }
    }
}

/// Calls the engine with the frame as it is, and has it write its result there too.
unsafe extern "C" fn direct<const RESULTS: usize>(
    call: &HostCall,
    frame: *mut RawValue,
    count: usize,
) -> *const RawValue {
    let Some(rt) = call.link.runtime(frame.addr()) else { return std::ptr::null() };
    let pulse = &*call.link.pulse;
    // SAFETY: the frame holds `count` arguments of the declared types, and has room for one more value. The result
    // is read only if the engine wrote it.
    unsafe {
        let (first, end) = (frame.add(count), frame.add(count + RESULTS));
        let mut context = Context { next: first, end, first, spill: std::ptr::null_mut() };
        pulse.enter_host();
        (call.callback.0)(&mut context, frame.cast(), count, call.callback.1);
        pulse.enter_host();
        if context.spill.is_null() && context.next == end && (RESULTS == 0 || (*first).tag == call.result_tag)
        {
            return first;
        }
        finish(call, rt, &mut context)
    }
}

#[cold]
#[inline(never)]
unsafe fn finish(call: &HostCall, rt: &Runtime, context: &mut Context) -> *const RawValue {
    // SAFETY: the context has just come back from this function's callback.
    call.publish(rt, |results| unsafe { call.function.finish(context, results) })
}

/// Checks the arguments and fills in defaults, as for a language with no types.
unsafe extern "C" fn checked(call: &HostCall, arguments: *mut RawValue, count: usize) -> *const RawValue {
    let Some(rt) = call.link.runtime(platform::stack_pointer()) else { return std::ptr::null() };
    // SAFETY: ScriptCore wrote `count` well-formed values, and keeps them until this returns.
    let arguments = unsafe { std::slice::from_raw_parts(arguments.cast::<Value>(), count) };
    call.publish(rt, |results| call.function.call(rt, arguments, results))
}
