//! The value that crosses between the engine and scripts, and between languages.

use crate::runtime::{Callable, Entity, Error, NO_ENTITY, Result};
use bumpalo::Bump;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// How deep lists and maps may nest when they cross the border. Far above real data, and shallow enough that
/// copying one fits a small stack. A cyclic value is refused by the same limit.
pub const MAX_VALUE_DEPTH: usize = 64;

/// A borrowed value with exactly the layout of `plait_value`: the tag at 0, the payload at 8.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, u32)]
pub enum Value<'a> {
    #[default]
    Nil = 0,
    Bool(bool) = 1,
    Int(i64) = 2,
    Float(f64) = 3,
    String(Text<'a>) = 4,
    Vec3([f32; 3]) = 5,
    /// `NO_ENTITY` is nil or null to a script.
    Entity(Entity) = 6,
    Vec2([f32; 2]) = 7,
    Vec4([f32; 4]) = 8,
    /// x, y, z, w.
    Quat([f32; 4]) = 9,
    Handle(u64) = 10,
    Function(Callable) = 11,
    List(Slice<'a, Value<'a>>) = 12,
    Map(Slice<'a, Entry<'a>>) = 13,
}

const _: () = assert!(size_of::<Value>() == 24 && size_of::<RawValue>() == 24);

/// One pair of a map.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Entry<'a> {
    pub key: Value<'a>,
    pub value: Value<'a>,
}

/// `&[T]` with a fixed layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slice<'a, T> {
    start: *const T,
    length: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> Slice<'a, T> {
    #[inline]
    pub fn get(&self) -> &'a [T] {
        // SAFETY: the only constructor takes a `&'a [T]`.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

impl<'a, T> From<&'a [T]> for Slice<'a, T> {
    #[inline]
    fn from(items: &'a [T]) -> Self {
        Self { start: items.as_ptr(), length: items.len(), borrow: PhantomData }
    }
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        self.get()
    }
}

impl<T: PartialEq> PartialEq for Slice<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: fmt::Debug> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// UTF-8 that is followed in memory by a NUL, so that the engine can use it as a C string.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Text<'a>(Slice<'a, u8>);

impl<'a> Text<'a> {
    /// Borrows text whose last character is the NUL, which is not part of the result.
    #[inline]
    pub fn terminated(text: &'a str) -> Self {
        assert!(text.ends_with('\0'), "text for the engine must end in NUL");
        Self(Slice { length: text.len() - 1, ..text.as_bytes().into() })
    }

    /// Borrows `length` bytes at `start`.
    ///
    /// # Safety
    /// They are UTF-8, a NUL follows them, and all of that lives unchanged for `'a`.
    #[inline]
    pub unsafe fn from_raw(start: *const u8, length: usize) -> Self {
        Self(Slice { start, length, borrow: PhantomData })
    }

    pub fn copy(text: &str, arena: &'a Bump) -> Self {
        let mut copy = bumpalo::collections::String::with_capacity_in(text.len() + 1, arena);
        copy.push_str(text);
        copy.push('\0');
        Self::terminated(copy.into_bump_str())
    }

    #[inline]
    pub fn as_str(&self) -> &'a str {
        // SAFETY: every constructor takes UTF-8.
        unsafe { std::str::from_utf8_unchecked(self.0.get()) }
    }
}

impl Deref for Text<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<'a> Value<'a> {
    pub fn string(text: &str, arena: &'a Bump) -> Self {
        Self::String(Text::copy(text, arena))
    }

    pub fn list(items: &'a [Value<'a>]) -> Self {
        Self::List(items.into())
    }

    pub fn map(entries: &'a [Entry<'a>]) -> Self {
        Self::Map(entries.into())
    }

    /// The `plait_type` number.
    #[inline]
    pub fn tag(&self) -> u32 {
        // SAFETY: a `repr(C, u32)` enum starts with its tag.
        unsafe { *std::ptr::from_ref(self).cast::<u32>() }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil | Self::Entity(NO_ENTITY) => "nil",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::String(_) => "string",
            Self::Vec2(_) => "vec2",
            Self::Vec3(_) => "vec3",
            Self::Vec4(_) => "vec4",
            Self::Quat(_) => "quat",
            Self::Entity(_) => "entity",
            Self::Handle(_) => "handle",
            Self::Function(_) => "function",
            Self::List(_) => "list",
            Self::Map(_) => "map",
        }
    }

    /// The memory that a copy takes, with all that it holds.
    pub fn bytes(&self) -> usize {
        let contents = match self {
            Self::String(text) => text.len(),
            Self::List(items) => items.iter().map(Self::bytes).sum(),
            Self::Map(entries) => entries.iter().map(|entry| entry.key.bytes() + entry.value.bytes()).sum(),
            _ => 0,
        };
        size_of::<Self>() + contents
    }

    /// A deep copy that borrows from `arena` alone.
    #[inline]
    pub fn copy_into<'b>(&self, arena: &'b Bump) -> Value<'b> {
        match *self {
            Self::String(_) | Self::List(_) | Self::Map(_) => self.copy_contents(arena),
            // SAFETY: the other variants borrow nothing.
            plain => unsafe { std::mem::transmute::<Value<'a>, Value<'b>>(plain) },
        }
    }

    fn copy_contents<'b>(&self, arena: &'b Bump) -> Value<'b> {
        match self {
            Self::String(text) => Value::string(text, arena),
            Self::List(items) => {
                Value::list(arena.alloc_slice_fill_iter(items.iter().map(|item| item.copy_into(arena))))
            }
            Self::Map(entries) => Value::map(
                arena.alloc_slice_fill_iter(
                    entries
                        .iter()
                        .map(|e| Entry { key: e.key.copy_into(arena), value: e.value.copy_into(arena) }),
                ),
            ),
            _ => unreachable!("only strings, lists and maps have contents"),
        }
    }

    /// Visits every function in this value, at any depth.
    pub fn for_each_function(&self, visit: &mut impl FnMut(Callable)) {
        match self {
            Self::Function(function) => visit(*function),
            Self::List(items) => items.iter().for_each(|item| item.for_each_function(visit)),
            Self::Map(entries) => entries.iter().for_each(|entry| {
                entry.key.for_each_function(visit);
                entry.value.for_each_function(visit);
            }),
            _ => {}
        }
    }
}

/// A `plait_value` as the engine wrote it: any bits at all.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawValue {
    pub tag: u32,
    pub reserved: u32,
    pub payload: [u64; 2],
}

impl RawValue {
    /// Checks the value and copies it, with all that it points to, into `arena`.
    ///
    /// # Safety
    /// The pointer of a string, list or map is null or good for its length.
    pub unsafe fn import<'a>(&self, arena: &'a Bump) -> Result<Value<'a>> {
        // SAFETY: the caller's promise.
        unsafe { self.import_nested(arena, 0) }
    }

    /// Whether this is a bool whose byte is neither 0 nor 1, which Rust may not read as one.
    ///
    /// # Safety
    /// The engine has written the tag, and the part of the payload that goes with it.
    #[inline(always)]
    pub(super) unsafe fn is_odd_bool(raw: *const Self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*raw).tag == Value::Bool(false).tag() && *(&raw const (*raw).payload).cast::<u8>() > 1 }
    }

    unsafe fn import_nested<'a>(&self, arena: &'a Bump, depth: usize) -> Result<Value<'a>> {
        if depth > MAX_VALUE_DEPTH {
            return Err(Error::argument(format!("a value is cyclic or nested over {MAX_VALUE_DEPTH} deep")));
        }
        // SAFETY: each arm reads only the part of the payload that its tag says was written, and the caller
        // vouches for the pointers.
        unsafe {
            Ok(match self.tag {
                0 => Value::Nil,
                1 => Value::Bool(*self.payload.as_ptr().cast::<u8>() != 0),
                2 | 3 | 5..=11 => *std::ptr::from_ref(self).cast::<Value>(),
                4 => match std::str::from_utf8(self.items()?) {
                    Ok(text) => Value::string(text, arena),
                    Err(fault) => {
                        let at = fault.valid_up_to();
                        return Err(Error::argument(format!("a string is not UTF-8 at byte {at}")));
                    }
                },
                12 => Value::list(arena.alloc_slice_try_fill_iter(
                    self.items::<RawValue>()?.iter().map(|item| item.import_nested(arena, depth + 1)),
                )?),
                13 => Value::map(arena.alloc_slice_try_fill_iter(
                    self.items::<[RawValue; 2]>()?.iter().map(|[key, value]| -> Result<Entry<'a>> {
                        let key = key.import_nested(arena, depth + 1)?;
                        Ok(Entry { key, value: value.import_nested(arena, depth + 1)? })
                    }),
                )?),
                tag => return Err(Error::argument(format!("a value has the unknown type {tag}"))),
            })
        }
    }

    unsafe fn items<T>(&self) -> Result<&[T]> {
        // SAFETY: strings, lists and maps hold a pointer and then a length.
        let Slice { start, length, .. } = unsafe { &*self.payload.as_ptr().cast::<Slice<T>>() };
        match (start.is_null(), *length) {
            (_, 0) => Ok(&[]),
            (true, _) => Err(Error::argument("a string, list or map has a length but a null pointer")),
            (_, length) if length > i32::MAX as usize => {
                Err(Error::argument(format!("a string, list or map has the impossible length {length}")))
            }
            // SAFETY: the caller of `import` vouches for the pointer.
            (_, length) => Ok(unsafe { std::slice::from_raw_parts(*start, length) }),
        }
    }
}
