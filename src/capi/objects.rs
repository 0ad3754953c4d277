//! The engine's objects and buffers in the hands of scripts.

use super::arguments::{not_null, text, values, write_if_wanted};
use super::entry::{guard, plait_runtime};
use super::errors::plait_status;
use super::values::{plait_type, plait_type_id, plait_value};
use crate::runtime::{
    EngineObject, Error, ObjectId, ObjectKind, ObjectType, Ownership, Result, Runtime, TypeNumber, Value,
};
use std::ffi::{c_char, c_void};
use std::ptr::NonNull;

/// Takes back one reference that the engine gave to Plait. It runs on the thread that is inside the runtime, at the end of
/// `plait_update`, `plait_collect` or `plait_free`, while no script is running. It may call back into the runtime.
pub type plait_release_function = Option<unsafe extern "C" fn(owner: *mut c_void)>;

pub(super) fn class_type(id: plait_type_id) -> Result<&'static ObjectType> {
    let ty = TypeNumber(id).as_object().filter(|ty| matches!(ty.kind, ObjectKind::Class { .. }));
    ty.ok_or_else(|| Error::argument(format!("{id} is not the id of a class")))
}

/// Writes what `wrap` gives to `out`, or nil. The reference is dropped, and so released, if `wrap` does not take it.
unsafe fn wrap_into(
    runtime: *mut plait_runtime,
    out: *mut plait_value,
    ownership: Ownership,
    wrap: impl FnOnce(&Runtime, Ownership) -> Result<Value<'static>>,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        write_if_wanted(out, Value::Nil.into());
        guard(runtime, |rt| {
            not_null(out, "the place for the value")?;
            out.write(wrap(rt, ownership)?.into());
            Ok(())
        })
    }
}

/// Writes to `out` a value for an object of a declared class, or nil if `pointer` is NULL. The same pointer gives the
/// same object while scripts hold it. The value is good until the end of the next `plait_update` or `plait_collect`, and
/// for as long after that as a script holds it.
///
/// Unless `release` is NULL, each call is answered by exactly one `release(owner)`: once no script holds the object, or
/// sooner if Plait has a reference to it already. After a failure that may be before this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_wrap_object(
    runtime: *mut plait_runtime,
    r#type: plait_type_id,
    pointer: *mut c_void,
    release: plait_release_function,
    owner: *mut c_void,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        wrap_into(runtime, out, Ownership::new(release, owner), |rt, ownership| {
            let ty = class_type(r#type)?;
            NonNull::new(pointer).map_or(Ok(Value::Nil), |pointer| rt.wrap_object(ty, pointer, ownership))
        })
    }
}

/// The same for `count` elements at `data`, which scripts read and write in place. `element` is their type as a
/// `plait_member` spells it, and declarations call the whole a `buffer<element>`. The memory must stay where it is until
/// `release` runs or you call `plait_withdraw`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_wrap_buffer(
    runtime: *mut plait_runtime,
    element: *const c_char,
    data: *mut c_void,
    count: usize,
    read_only: bool,
    release: plait_release_function,
    owner: *mut c_void,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers, and for the memory that it describes.
    unsafe {
        wrap_into(runtime, out, Ownership::new(release, owner), |rt, ownership| {
            let api = rt.api();
            let element = api.parse_layout(text(element, "the element's type")?)?;
            if let Some(unused) = element.innermost_struct().filter(|ty| api.type_item(ty.number).is_none()) {
                return Err(Error::argument(format!(
                    "no declaration of this runtime uses {}",
                    unused.spelling()
                )));
            }
            if count > i32::MAX as usize {
                return Err(Error::argument(format!("a buffer has at most {} elements", i32::MAX)));
            }
            if count > 0 {
                not_null(data, "the buffer's data")?;
            }
            let data = NonNull::new(data).unwrap_or(NonNull::dangling());
            let buffer = EngineObject::buffer(ObjectType::buffer(element)?, data, count, read_only);
            Ok(rt.wrap_buffer(buffer, ownership))
        })
    }
}

/// Takes every object and buffer that was wrapped with this pointer away from scripts, which get an error if they use it
/// again. Call it before you destroy or move what scripts may hold. It is no error if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_withdraw(runtime: *mut plait_runtime, pointer: *const c_void) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.withdraw(pointer.addr() as u64);
            Ok(())
        })
    }
}

/// Whether a value is an object of this class, or of one that derives from it.
#[unsafe(no_mangle)]
pub extern "C" fn plait_is_a(value: plait_value, r#type: plait_type_id) -> bool {
    let is_object = value.r#type == plait_type::PLAIT_OBJECT as u32;
    let id = ObjectId::from_bits(value.payload[1]).filter(|_| is_object);
    id.zip(TypeNumber(r#type).as_object()).is_some_and(|(id, class)| id.ty().is_a(class))
}

/// Says what an object or a buffer was wrapped with: its class (0 for a buffer), its `count` (0 for an object), and the
/// `owner` of the reference that Plait holds. Each place may be NULL. One that is withdrawn gives `PLAIT_ERR_NOT_FOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_describe_object(
    runtime: *mut plait_runtime,
    object: plait_value,
    r#type: *mut plait_type_id,
    count: *mut usize,
    owner: *mut *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let id = match values(rt, &object, 1)?.first() {
                Value::Object(object) => object.id,
                other => {
                    return Err(Error::argument(format!("expected an object, got {}", other.type_name())));
                }
            };
            let (object, its_owner) = rt.object(id)?;
            let length = object.length().map_err(|error| Error::not_found(&error.message))?;
            write_if_wanted(r#type, class_type(id.type_number().0).map_or(0, |class| class.number.0));
            write_if_wanted(count, length);
            write_if_wanted(owner, its_owner);
            Ok(())
        })
    }
}
