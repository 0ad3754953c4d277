//! The native half of a call from generated bindings to a host function.
//!
//! Where C#'s types alone make the arguments right and the results are plain, generated code calls the engine's
//! function itself, and comes here only if the results are not as declared. Every other call goes through `checked`.

use super::link::Link;
use crate::runtime::{
    Error, HostContext, HostFunction, NO_ENTITY, RawValue, Result, Services, Text, Type, Value, Values,
};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub const FRAME_ARGUMENTS: usize = 16;
pub const FRAME_RESULTS: usize = 7;

/// Room for one host call, which is all that one entry into C# makes at a time. It is not a local of the generated
/// method because Mono fills every local with zeros, at several times the cost of the call.
#[repr(C)]
pub struct Frame {
    pub context: HostContext,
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
            (&raw mut (*frame).context).write(HostContext {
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
    function: Arc<HostFunction>,
}

impl HostCall {
    pub fn new(link: &Arc<Link>, function: &Arc<HostFunction>) -> Arc<Self> {
        Arc::new(Self { link: link.clone(), function: function.clone() })
    }

    /// Gives the address of the results, or null with the reason in the link.
    ///
    /// # Safety
    /// Managed code is calling, and waits for this to return.
    unsafe fn publish(&self, call: impl FnOnce(&Services, &mut Values) -> Result<()>) -> *const RawValue {
        // SAFETY: the caller's promise: if this thread has entered the link, it is still inside.
        let Some(entered) = (unsafe { self.link.entered() }) else { return std::ptr::null() };
        let answered = catch_unwind(AssertUnwindSafe(|| {
            let mut results = entered.runtime().scratch();
            call(entered.runtime(), &mut results)?;
            Ok(entered.publish(&mut results))
        }));
        match answered.unwrap_or_else(|panic| Err(Error::from_panic(panic))) {
            Ok(results) => results.cast(),
            Err(error) => {
                entered.publish_error(&error);
                std::ptr::null()
            }
        }
    }
}

/// Converts the results of a call that generated code has made, or finds what is wrong with them.
///
/// # Safety
/// Managed code is calling. The context has just come back from this function's callback.
pub unsafe extern "C" fn finish(call: &HostCall, context: &mut HostContext) -> *const RawValue {
    // SAFETY: the caller's promise.
    unsafe { call.publish(|_, results| call.function.finish(context, results)) }
}

/// Checks the arguments and fills in defaults, as for a language with no types.
///
/// # Safety
/// Managed code is calling. There are `count` well-formed values, which stay until this returns.
pub unsafe extern "C" fn checked(call: &HostCall, arguments: *const Value, count: usize) -> *const RawValue {
    // SAFETY: the caller's promise.
    let arguments = unsafe { std::slice::from_raw_parts(arguments, count) };
    let checked_call = |rt: &Services, results: &mut Values| {
        if call.link.is_sampling() && arguments.iter().any(holds_no_entity) {
            // The engine is not asked, and a constructor goes on to set the fields that do have defaults.
            call.link.note_withheld_call();
            for ty in &call.function.results {
                results.push(blank(ty).ok_or_else(|| Error::script("there is no entity to ask about"))?);
            }
            return Ok(());
        }
        rt.call_host(&call.function, arguments, results)
    };
    // SAFETY: the caller's promise.
    unsafe { call.publish(checked_call) }
}

fn holds_no_entity(value: &Value) -> bool {
    match value {
        Value::Entity(entity) => *entity == NO_ENTITY,
        Value::List(items) => items.get().iter().any(holds_no_entity),
        Value::Map(pairs) => {
            pairs.iter().any(|pair| holds_no_entity(&pair.key) || holds_no_entity(&pair.value))
        }
        _ => false,
    }
}

/// The empty value of a type, if it has one.
fn blank(ty: &Type) -> Option<Value<'static>> {
    Some(match ty {
        Type::Bool => Value::Bool(false),
        Type::Int | Type::Enum(_) => Value::Int(0),
        Type::Float => Value::Float(0.0),
        Type::String => Value::String(Text::terminated("\0")),
        Type::Vec2 => Value::Vec2([0.0; 2]),
        Type::Vec3 => Value::Vec3([0.0; 3]),
        Type::Vec4 => Value::Vec4([0.0; 4]),
        Type::Quat => Value::Quat([0.0, 0.0, 0.0, 1.0]),
        Type::Entity => Value::Entity(NO_ENTITY),
        Type::Handle => Value::Handle(0),
        Type::List => Value::list(&[]),
        Type::Map => Value::map(&[]),
        Type::Any => Value::Nil,
        Type::Function => return None,
    })
}
