//! The native half of a call from the generated bindings to a host function.
//!
//! The fast path is for a function whose arguments C#'s types alone make right. Generated code then calls
//! the engine's function itself, and comes to [`finish`] only if the results cannot be read in place, or are not as
//! declared. Every other call takes the slow path, through [`call_checked`].

use super::shared_state::{GameThreadAccess, SharedState};
use crate::runtime::{
    Error, HostContext, HostFunction, NO_ENTITY, RawValue, Result, STRUCT_ALIGNMENT, Services, Type, Value,
    Values, withdrawn,
};
use std::mem::MaybeUninit;
use std::sync::Arc;

pub const FRAME_ARGUMENTS: usize = 16;
pub const FRAME_RESULTS: usize = 7;
/// Enough for a few matrices. Larger structs go on ScriptCore's scratch stack.
pub const FRAME_STRUCT_BYTES: usize = 512;

/// The structs that a call's arguments and its result point to.
#[repr(C, align(16))]
pub struct StructRoom([u8; FRAME_STRUCT_BYTES]);

const _: () = assert!(align_of::<StructRoom>() == STRUCT_ALIGNMENT);

/// Room for one host call, which is all that one entry into C# makes at a time. It is not a local of the generated
/// method because Mono fills every local with zeros, at several times the cost of the call.
///
/// No C# source knows this layout. The generator writes its offsets into the code.
#[repr(C)]
pub struct HostCallFrame {
    pub context: HostContext,
    pub results: [RawValue; FRAME_RESULTS],
    pub arguments: [RawValue; FRAME_ARGUMENTS],
    pub structs: StructRoom,
}

impl HostCallFrame {
    /// Writes the part of the context that is the same after every call, and gives the frame's address.
    #[inline]
    pub(super) fn prepare(room: &mut MaybeUninit<Self>) -> usize {
        let frame = room.as_mut_ptr();
        // SAFETY: both fields are inside `room`.
        unsafe {
            let first = (&raw mut (*frame).results).cast();
            let context = HostContext { next: first, end: first, first, spill: std::ptr::null_mut() };
            (&raw mut (*frame).context).write(context);
        }
        frame.expose_provenance()
    }
}

/// What generated code passes to say which function it calls.
pub struct HostCallSite {
    shared: Arc<SharedState>,
    /// It has no overloads, since the C# compiler has chosen among them.
    function: HostFunction,
}

impl HostCallSite {
    pub fn new(shared: &Arc<SharedState>, function: &HostFunction) -> Arc<Self> {
        let function = HostFunction { overloads: Vec::new(), ..function.clone() };
        Arc::new(Self { shared: shared.clone(), function })
    }

    pub fn function_name(&self) -> &str {
        &self.function.name
    }

    /// Gives the address of the results that `call` appends, or null with the error in the shared words.
    ///
    /// # Safety
    /// Managed code is calling, and waits for this to return.
    unsafe fn answer(
        &self,
        call: impl FnOnce(&GameThreadAccess, &mut Values) -> Result<()>,
    ) -> *const Value<'static> {
        // SAFETY: the caller's promise: if this thread has entered, it is still inside.
        let Some(access) = (unsafe { self.shared.game_thread_access() }) else {
            return std::ptr::null();
        };
        let results = access.attempt(|| access.publish_results(|results| call(&access, results)));
        results.map_or(std::ptr::null(), |results| results.start())
    }
}

/// Converts the results of a call that generated code has made, or finds what is wrong with them.
///
/// # Safety
/// Managed code is calling. The context has just come back from this function's callback.
pub unsafe extern "C" fn finish(site: &HostCallSite, context: &mut HostContext) -> *const Value<'static> {
    // SAFETY: the caller's promise.
    unsafe { site.answer(|_, results| site.function.finish(context, results)) }
}

/// Checks the arguments, fills in defaults and calls the engine, as for a language with no types.
///
/// # Safety
/// Managed code is calling. There are `count` well-formed values, which stay until this returns.
pub unsafe extern "C" fn call_checked(
    site: &HostCallSite,
    arguments: *const Value,
    count: usize,
) -> *const Value<'static> {
    // SAFETY: the caller's promise.
    let arguments = unsafe { std::slice::from_raw_parts(arguments, count) };

    let call = |access: &GameThreadAccess, results: &mut Values| {
        if access.is_reading_defaults() && arguments.iter().any(holds_no_entity) {
            // The engine is not asked, and a constructor goes on to set the fields that do have defaults.
            access.note_withheld_call();
            return push_blank_results(&site.function, results);
        }
        if site.function.params.iter().any(|param| may_be_iterator(&param.ty)) {
            check_objects(access.services, arguments).map_err(|error| error.about(&site.function.name))?;
        }
        access.services.call_host(&site.function, arguments, results)
    };
    // SAFETY: the caller's promise.
    unsafe { site.answer(call) }
}

/// Whether converting an argument of this type may have run a script's code.
fn may_be_iterator(ty: &Type) -> bool {
    match ty {
        Type::Optional(inner) => may_be_iterator(inner),
        _ => matches!(ty, Type::List | Type::ListOf(_) | Type::Map | Type::Any),
    }
}

/// Refuses an object that such code has had the engine withdraw, after its address was written.
fn check_objects(services: &Services, arguments: &[Value]) -> Result<()> {
    let mut outcome = Ok(());
    for argument in arguments {
        argument.for_each_reference(&mut |reference| {
            if let Value::Object(written) = reference
                && let Ok(object) = services.retain_object(written.id)
            {
                if object.address() != written.address {
                    outcome = Err(Error::script(withdrawn(object.ty())));
                }
                services.release_object(written.id);
            }
        });
    }
    outcome
}

/// Whether `NO_ENTITY` is anywhere in a value.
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

fn push_blank_results(function: &HostFunction, results: &mut Values) -> Result<()> {
    for ty in &function.results {
        results.push_with(|arena| {
            ty.zero(arena).ok_or_else(|| Error::script("there is no entity to ask about"))
        })?;
    }
    Ok(())
}
