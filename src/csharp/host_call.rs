//! The native half of a call from generated bindings to a host function.
//!
//! Where C#'s types alone make the arguments right and the results are plain, generated code calls the engine's
//! function itself, and comes here only if the results are not as declared. Every other call goes through `checked`.

use super::link::Link;
use crate::platform;
use crate::runtime::{Context, Error, Function, RawValue, Result, Runtime, Value, Values};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub const FRAME_ARGUMENTS: usize = 16;
pub const FRAME_RESULTS: usize = 7;

/// Room for one host call, which is all that one entry into C# makes at a time. It is not a local of the generated
/// method because Mono fills every local with zeros, at several times the cost of the call.
#[repr(C)]
pub struct Frame {
    pub context: Context,
    pub results: [RawValue; FRAME_RESULTS],
    pub arguments: [RawValue; FRAME_ARGUMENTS],
}

impl Frame {
    /// Writes the part of the context that is the same after every call, and gives the address.
    #[inline]
    pub fn prepare(room: &mut MaybeUninit<Self>) -> usize {
        let frame = room.as_mut_ptr();
        // SAFETY: these are writes to fields of `room`.
        unsafe {
            let first = (&raw mut (*frame).results).cast();
            (&raw mut (*frame).context).write(Context {
                next: first,
                end: first,
                first,
                spill: std::ptr::null_mut(),
            });
        }
        frame.expose_provenance()
    }
}

/// What generated code passes to say which function it calls.
pub struct HostCall {
    link: Arc<Link>,
    function: Arc<Function>,
}

impl HostCall {
    pub fn new(link: &Arc<Link>, function: &Arc<Function>) -> Arc<Self> {
        Arc::new(Self { link: link.clone(), function: function.clone() })
    }

    /// Gives the address of the results, or null with the reason in the link.
    fn publish(&self, call: impl FnOnce(&Runtime, &mut Values) -> Result<()>) -> *const RawValue {
        let Some(rt) = self.link.runtime(platform::stack_pointer()) else { return std::ptr::null() };
        let mut results = rt.scratch();
        match catch_unwind(AssertUnwindSafe(|| call(rt, &mut results)))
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

/// Converts the results of a call that generated code has made, or finds what is wrong with them.
///
/// # Safety
/// The context has just come back from this function's callback.
pub unsafe extern "C" fn finish(call: &HostCall, context: &mut Context) -> *const RawValue {
    // SAFETY: the caller's promise.
    call.publish(|_, results| unsafe { call.function.finish(context, results) })
}

/// Checks the arguments and fills in defaults, as for a language with no types.
///
/// # Safety
/// There are `count` well-formed values, which stay until this returns.
pub unsafe extern "C" fn checked(call: &HostCall, arguments: *const Value, count: usize) -> *const RawValue {
    // SAFETY: the caller's promise.
    let arguments = unsafe { std::slice::from_raw_parts(arguments, count) };
    call.publish(|rt, results| call.function.call(rt, arguments, results))
}
