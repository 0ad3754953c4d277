//! Values as the engine wrote them, and the checks that they pass before Rust may read them.

use super::objects::{ObjectId, ObjectValue};
use super::slice::RawSlice;
use super::structs::StructValue;
use super::value::{MAX_VALUE_DEPTH, MapEntry, Value};
use crate::runtime::base::{Callable, Error, Result};
use crate::runtime::layout::{StructType, TypeNumber};
use bumpalo::Bump;

/// A `plait_value` that has not been checked, and so may hold any bits at all.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawValue {
    pub tag: u32,
    pub reserved: u32,
    pub payload: [u64; 2],
}

const _: () = assert!(size_of::<Value>() == 24 && size_of::<RawValue>() == 24);

impl RawValue {
    // The tags that need more than a copy of the payload. A test holds them equal to `Value::tag`.
    pub const NIL: u32 = 0;
    const BOOL: u32 = 1;
    const STRING: u32 = 4;
    const FUNCTION: u32 = 11;
    const LIST: u32 = 12;
    const MAP: u32 = 13;
    pub const STRUCT: u32 = 14;
    pub const OBJECT: u32 = 15;

    /// The value, if it refers to nothing and so needs no check and no copy.
    #[inline(always)]
    pub fn as_plain(&self) -> Option<Value<'static>> {
        match self.tag {
            Self::BOOL => Some(Value::Bool(self.payload[0].to_ne_bytes()[0] != 0)),
            Self::STRING | Self::FUNCTION.. => None,
            // SAFETY: the other types are nil and numbers, for which any bits will do.
            _ => Some(unsafe { *std::ptr::from_ref(self).cast::<Value>() }),
        }
    }

    /// Whether it can be read as a `Value` just as it is, and refers to nothing.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        !matches!(self.tag, Self::BOOL | Self::STRING | Self::FUNCTION..) || self.is_valid_bool()
    }

    #[inline(always)]
    fn is_valid_bool(&self) -> bool {
        self.tag == Self::BOOL && self.payload[0].to_ne_bytes()[0] <= 1
    }

    /// Checks the value and copies it, with all that it points to, into `arena`.
    ///
    /// # Safety
    /// The pointer of a string, list or map is null or good for its length, and that of a struct for its type.
    #[inline(always)]
    pub unsafe fn import<'a>(&self, arena: &'a Bump) -> Result<Value<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.as_plain() {
                Some(plain) => Ok(plain),
                None if self.tag == Self::STRUCT => self.import_struct(arena),
                None => self.import_nested(arena, 0),
            }
        }
    }

    #[inline(always)]
    unsafe fn import_struct<'a>(&self, arena: &'a Bump) -> Result<Value<'a>> {
        let [address, number] = self.payload;
        let Some(ty) = u32::try_from(number).ok().and_then(|number| TypeNumber(number).as_struct()) else {
            return Err(unknown_struct(number));
        };
        if address == 0 {
            return Err(null_struct(ty));
        }
        // SAFETY: the payload begins with a pointer, which the caller of `import` vouches for.
        let value = unsafe { StructValue::from_raw(ty, *self.payload.as_ptr().cast()) };
        Ok(Value::Struct(value.copy_into(arena)))
    }

    /// Whether this is a bool whose byte is neither 0 nor 1, which Rust may not read as one.
    ///
    /// # Safety
    /// The engine has written the tag, and the part of the payload that goes with it.
    #[inline(always)]
    pub unsafe fn is_invalid_bool(raw: *const Self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*raw).tag == Self::BOOL && *(&raw const (*raw).payload).cast::<u8>() > 1 }
    }

    unsafe fn import_nested<'a>(&self, arena: &'a Bump, depth: usize) -> Result<Value<'a>> {
        if depth > MAX_VALUE_DEPTH {
            return Err(Error::argument(format!("a value is cyclic or nested over {MAX_VALUE_DEPTH} deep")));
        }
        // SAFETY: each arm reads only the part of the payload that its tag says was written, and the caller
        // vouches for the pointers.
        unsafe {
            match self.tag {
                _ if let Some(plain) = self.as_plain() => Ok(plain),
                Self::FUNCTION => Ok(Value::Function(Callable(self.payload[0]))),
                Self::STRING => import_string(self.items()?, arena),
                Self::LIST => {
                    let items = self.items::<RawValue>()?.iter();
                    let copies = items.map(|item| item.import_nested(arena, depth + 1));
                    Ok(Value::list(arena.alloc_slice_try_fill_iter(copies)?))
                }
                Self::MAP => {
                    let copy = |[key, value]: &[RawValue; 2]| -> Result<MapEntry<'a>> {
                        let key = key.import_nested(arena, depth + 1)?;
                        let value = value.import_nested(arena, depth + 1)?;
                        Ok(MapEntry { key, value })
                    };
                    Ok(Value::map(arena.alloc_slice_try_fill_iter(self.items()?.iter().map(copy))?))
                }
                Self::STRUCT => self.import_struct(arena),
                Self::OBJECT => match ObjectId::from_bits(self.payload[1]) {
                    Some(id) => Ok(Value::Object(ObjectValue { address: self.payload[0], id })),
                    None => Err(Error::argument("a value is an object that Plait has not made")),
                },
                tag => Err(Error::argument(format!("a value has the unknown type {tag}"))),
            }
        }
    }

    /// The contents of a string, list or map.
    unsafe fn items<T>(&self) -> Result<&[T]> {
        // SAFETY: the payload of each of those is a pointer and then a length.
        let slice = unsafe { &*self.payload.as_ptr().cast::<RawSlice<T>>() };
        let length = slice.length;
        if length == 0 {
            return Ok(&[]);
        }
        if slice.start.is_null() {
            return Err(Error::argument("a string, list or map has a length but a null pointer"));
        }
        if length > i32::MAX as usize {
            return Err(Error::argument(format!("a string, list or map has the impossible length {length}")));
        }
        // SAFETY: the caller of `import` vouches for the pointer.
        Ok(unsafe { std::slice::from_raw_parts(slice.start, length) })
    }
}

#[cold]
fn unknown_struct(number: u64) -> Error {
    Error::argument(format!("{number} is not the id of a struct type"))
}

#[cold]
fn null_struct(ty: &StructType) -> Error {
    Error::argument(format!("a {} has a null pointer", ty.name))
}

fn import_string<'a>(bytes: &[u8], arena: &'a Bump) -> Result<Value<'a>> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(Value::string(text, arena)),
        Err(cause) => Err(Error::argument(format!("a string is not UTF-8 at byte {}", cause.valid_up_to()))),
    }
}

#[test]
fn the_tags_are_those_of_values() {
    assert_eq!(RawValue::NIL, Value::Nil.tag());
    assert_eq!(RawValue::BOOL, Value::Bool(true).tag());
    assert_eq!(RawValue::STRING, Value::string("", &Bump::new()).tag());
    assert_eq!(RawValue::FUNCTION, Value::Function(Callable(1)).tag());
    assert_eq!(RawValue::LIST, Value::list(&[]).tag());
    assert_eq!(RawValue::MAP, Value::map(&[]).tag());
}
