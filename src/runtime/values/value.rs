//! One value, of any type.

use super::objects::ObjectValue;
use super::slice::{RawSlice, Text};
use super::structs::StructValue;
use crate::runtime::base::{Callable, Entity, NO_ENTITY};
use bumpalo::Bump;

/// How deep lists and maps may nest in a value. This is far above real data, and shallow enough that copying one
/// fits a small stack. A cyclic value is refused by the same limit.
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
    List(RawSlice<'a, Value<'a>>) = 12,
    Map(RawSlice<'a, MapEntry<'a>>) = 13,
    Struct(StructValue<'a>) = 14,
    Object(ObjectValue) = 15,
}

/// One pair of a map.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct MapEntry<'a> {
    pub key: Value<'a>,
    pub value: Value<'a>,
}

impl<'a> Value<'a> {
    pub fn string(text: &str, arena: &'a Bump) -> Self {
        Self::String(Text::copy(text, arena))
    }

    pub fn list(items: &'a [Value<'a>]) -> Self {
        Self::List(items.into())
    }

    pub fn map(entries: &'a [MapEntry<'a>]) -> Self {
        Self::Map(entries.into())
    }

    /// The `plait_type` number.
    #[inline]
    pub const fn tag(&self) -> u32 {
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
            Self::Struct(value) => &value.ty().name,
            Self::Object(value) => &value.id.ty().name,
        }
    }

    /// The memory that a copy takes, with all that it holds.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        let contents = match self {
            Self::String(text) => text.len(),
            Self::Struct(value) => value.ty().size,
            Self::List(_) | Self::Map(_) => self.bytes_of_contents(),
            _ => 0,
        };
        size_of::<Self>() + contents
    }

    fn bytes_of_contents(&self) -> usize {
        match self {
            Self::List(items) => items.iter().map(Self::bytes).sum(),
            Self::Map(entries) => entries.iter().map(|entry| entry.key.bytes() + entry.value.bytes()).sum(),
            _ => unreachable!("only lists and maps hold other values"),
        }
    }

    /// A deep copy that borrows from `arena` alone.
    #[inline(always)]
    pub fn copy_into<'b>(&self, arena: &'b Bump) -> Value<'b> {
        match *self {
            Self::String(_) | Self::List(_) | Self::Map(_) => self.copy_contents(arena),
            Self::Struct(value) => Value::Struct(value.copy_into(arena)),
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
            Self::Map(entries) => {
                let copy = |entry: &MapEntry| MapEntry {
                    key: entry.key.copy_into(arena),
                    value: entry.value.copy_into(arena),
                };
                Value::map(arena.alloc_slice_fill_iter(entries.iter().map(copy)))
            }
            _ => unreachable!("only strings, lists and maps have contents"),
        }
    }

    /// Visits every value in this one, at any depth, that means something only to one runtime: its functions, objects
    /// and structs.
    #[inline]
    pub fn for_each_reference(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::Function(_) | Self::Object(_) | Self::Struct(_) => visit(self),
            Self::List(_) | Self::Map(_) => self.for_each_inner_reference(visit),
            _ => {}
        }
    }

    fn for_each_inner_reference(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::List(items) => {
                for item in items.get() {
                    item.for_each_reference(visit);
                }
            }
            Self::Map(entries) => {
                for entry in entries.get() {
                    entry.key.for_each_reference(visit);
                    entry.value.for_each_reference(visit);
                }
            }
            _ => {}
        }
    }
}
