//! The types of declarations, and which values pass as each.

use super::object::withdrawn;
use crate::runtime::base::{Entity, NO_ENTITY};
use crate::runtime::layout::{Enum, FieldType, Layout, ObjectKind, ObjectType, StructType};
use crate::runtime::values::{StructValue, Value};
use bumpalo::Bump;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Int,
    Float,
    String,
    Vec2,
    Vec3,
    Vec4,
    Quat,
    Entity,
    Handle,
    List,
    Map,
    Function,
    Any,
    /// An int that is one of the members' values, or for flags a combination of them.
    Enum(Arc<Enum>),
    /// An int that fits 32 bits. C# sees an `int`.
    Int32,
    /// A float that C# sees as a `float`. The engine still gets and gives a double.
    Float32,
    Struct(&'static StructType),
    /// An object of this class or of one that derives from it, or a buffer. It has not been withdrawn.
    Object(&'static ObjectType),
    ListOf(Arc<Type>),
    /// Nil, or a value of this type.
    Optional(Arc<Type>),
    /// An object that stands for a result of this type, or of none. Only a function's single result can be one.
    Pending(Option<Arc<Type>>),
}

impl Type {
    /// The engine cannot declare a type with one of these names.
    pub const BUILT_IN: [Self; 14] = [
        Self::Bool,
        Self::Int,
        Self::Float,
        Self::String,
        Self::Vec2,
        Self::Vec3,
        Self::Vec4,
        Self::Quat,
        Self::Entity,
        Self::Handle,
        Self::List,
        Self::Map,
        Self::Function,
        Self::Any,
    ];

    /// Its name with no other type in it: `list` for `list<int>`, and `Hit` for `Hit?`.
    pub fn name(&self) -> &str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::String => "string",
            Self::Vec2 => "vec2",
            Self::Vec3 => "vec3",
            Self::Vec4 => "vec4",
            Self::Quat => "quat",
            Self::Entity => "entity",
            Self::Handle => "handle",
            Self::List | Self::ListOf(_) => "list",
            Self::Map => "map",
            Self::Function => "function",
            Self::Any => "any",
            Self::Enum(declared) => &declared.name,
            Self::Int32 => "i32",
            Self::Float32 => "f32",
            Self::Struct(declared) => declared.spelling(),
            Self::Object(declared) => &declared.name,
            Self::Optional(inner) => inner.name(),
            Self::Pending(_) => "pending",
        }
    }

    /// The type of a value; `any` for nil.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Entity(_) => Self::Entity,
            Value::Struct(given) => Self::Struct(given.ty()),
            Value::Object(given) => Self::Object(given.id.ty()),
            _ => Self::BUILT_IN.into_iter().find(|ty| ty.name() == value.type_name()).unwrap_or(Self::Any),
        }
    }

    /// The type of a copy of a field.
    pub fn of_layout(layout: &Layout) -> Self {
        match layout {
            Layout::Scalar(ty) => ty.value_type(),
            Layout::Enum(declared, _) => Self::Enum(declared.clone()),
            Layout::Struct(declared) => Self::Struct(declared),
            Layout::Array(element, _) => Self::ListOf(Arc::new(Self::of_layout(element))),
        }
    }

    /// The struct that this type is made of, if there is one.
    pub fn innermost_struct(&self) -> Option<&'static StructType> {
        match self {
            Self::Struct(declared) => Some(declared),
            Self::Object(ObjectType { kind: ObjectKind::Buffer(element), .. }) => element.innermost_struct(),
            Self::ListOf(inner) | Self::Optional(inner) | Self::Pending(Some(inner)) => {
                inner.innermost_struct()
            }
            _ => None,
        }
    }

    /// For a type whose values hold no pointers and need no check beyond their tag: that tag.
    #[inline(always)]
    pub fn plain_tag(&self) -> Option<u32> {
        let sample = match self {
            Self::Bool => Value::Bool(false),
            Self::Int => Value::Int(0),
            Self::Float | Self::Float32 => Value::Float(0.0),
            Self::Vec2 => Value::Vec2([0.0; 2]),
            Self::Vec3 => Value::Vec3([0.0; 3]),
            Self::Vec4 => Value::Vec4([0.0; 4]),
            Self::Quat => Value::Quat([0.0; 4]),
            Self::Entity => Value::Entity(0),
            Self::Handle => Value::Handle(0),
            _ => return None,
        };
        Some(sample.tag())
    }

    /// Converts `value` to exactly this type, or says why it cannot be. A list for a typed list, and a map for a struct,
    /// need [`Self::accept_in`].
    #[inline]
    pub fn accept<'a>(&self, value: Value<'a>) -> Result<Value<'a>, String> {
        Ok(match (self, value) {
            (Self::Any, _)
            | (Self::Bool, Value::Bool(_))
            | (Self::Int, Value::Int(_))
            | (Self::Float | Self::Float32, Value::Float(_))
            | (Self::String, Value::String(_))
            | (Self::Vec2, Value::Vec2(_))
            | (Self::Vec3, Value::Vec3(_))
            | (Self::Vec4, Value::Vec4(_))
            | (Self::Quat, Value::Quat(_))
            | (Self::Entity, Value::Entity(_))
            | (Self::Handle, Value::Handle(_))
            | (Self::List, Value::List(_))
            | (Self::Map, Value::Map(_))
            | (Self::Function, Value::Function(_)) => value,
            (Self::Struct(declared), Value::Struct(given)) if given.type_number() == declared.number => value,
            (Self::Float | Self::Float32, Value::Int(n)) => Value::Float(n as f64),
            (Self::Entity, Value::Int(n)) => Value::Entity(n as Entity),
            _ => return self.convert(value),
        })
    }

    /// The same for any type. What it has to make is in the arena.
    #[inline]
    pub fn accept_in<'a>(&self, value: Value<'a>, arena: &'a Bump) -> Result<Value<'a>, String> {
        match value {
            Value::List(_) | Value::Map(_) => self.convert_container(value, arena),
            _ => self.accept(value),
        }
    }

    /// Whether the value has this type with no conversion that could change its meaning. It chooses among overloads.
    pub fn is_exactly(&self, value: Value) -> bool {
        match (self, value) {
            (Self::Any, _) => false,
            (Self::Optional(_), Value::Nil) => true,
            (Self::Optional(inner), _) => inner.is_exactly(value),
            (Self::ListOf(element), Value::List(items)) => items.iter().all(|item| element.is_exactly(*item)),
            (Self::Object(declared), Value::Object(given)) => given.id.ty() == *declared,
            _ => self.accept(value).is_ok_and(|accepted| accepted.tag() == value.tag()),
        }
    }

    fn convert_container<'a>(&self, value: Value<'a>, arena: &'a Bump) -> Result<Value<'a>, String> {
        match (self, value) {
            (Self::Optional(inner), _) => inner.convert_container(value, arena),
            (Self::ListOf(element), Value::List(items)) => {
                let convert = |(index, item): (usize, &Value<'a>)| {
                    element.accept_in(*item, arena).map_err(|cause| format!("item {}: {cause}", index + 1))
                };
                Ok(Value::list(arena.alloc_slice_try_fill_iter(items.get().iter().enumerate().map(convert))?))
            }
            (Self::Struct(declared), Value::Map(entries)) => {
                StructValue::from_entries(declared, &entries, arena).map(Value::Struct)
            }
            (Self::Struct(declared), Value::List(items)) if items.is_empty() => {
                StructValue::from_entries(declared, &[], arena).map(Value::Struct)
            }
            _ => self.accept(value),
        }
    }

    /// The empty value of this type, which a function lacks. That of an enum may be no member.
    #[allow(dead_code, reason = "a build may leave out the languages that need it")]
    pub fn zero<'a>(&self, arena: &'a Bump) -> Option<Value<'a>> {
        Some(match self {
            Self::Bool => Value::Bool(false),
            Self::Int | Self::Int32 | Self::Enum(_) => Value::Int(0),
            Self::Float | Self::Float32 => Value::Float(0.0),
            Self::String => Value::string("", arena),
            Self::Vec2 => Value::Vec2([0.0; 2]),
            Self::Vec3 => Value::Vec3([0.0; 3]),
            Self::Vec4 => Value::Vec4([0.0; 4]),
            Self::Quat => Value::Quat([0.0, 0.0, 0.0, 1.0]),
            Self::Entity => Value::Entity(NO_ENTITY),
            Self::Handle => Value::Handle(0),
            Self::List | Self::ListOf(_) => Value::list(&[]),
            Self::Map => Value::map(&[]),
            Self::Struct(declared) => Value::Struct(StructValue::from_fields(declared, &[], arena).ok()?),
            Self::Any | Self::Optional(_) | Self::Object(_) | Self::Pending(_) => Value::Nil,
            Self::Function => return None,
        })
    }

    fn convert<'a>(&self, value: Value<'a>) -> Result<Value<'a>, String> {
        const INT_RANGE: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
        Ok(match (self, value) {
            (Self::Int, Value::Float(x)) if x.fract() == 0.0 && INT_RANGE.contains(&x) => {
                Value::Int(x as i64)
            }
            (Self::Int, Value::Float(x)) => return Err(format!("expected int, got the float {x:?}")),
            (Self::Int32, Value::Int(n)) if i32::try_from(n).is_ok() => value,
            (Self::Int32, Value::Int(n)) => {
                return Err(format!("{n} is out of range for {}", FieldType::I32.name()));
            }
            (Self::Int32 | Self::Enum(_), Value::Float(_)) => return self.convert(Self::Int.convert(value)?),
            (Self::Entity, Value::Nil) => Value::Entity(NO_ENTITY),
            (Self::Handle, Value::Int(n)) => Value::Handle(n as u64),
            // Some languages have one kind of empty table for both.
            (Self::List | Self::ListOf(_), Value::Map(entries)) if entries.is_empty() => Value::list(&[]),
            (Self::Map, Value::List(items)) if items.is_empty() => Value::map(&[]),
            (Self::Enum(declared), Value::Int(n)) => declared.check(n).map(|()| value)?,
            (Self::Enum(declared), Value::String(name)) => match declared.value_of(&name) {
                Some(n) => Value::Int(n),
                None => return Err(format!("'{}' is not a member of {}", name.as_str(), declared.name)),
            },
            (Self::Object(declared), Value::Object(given)) if given.id.ty().is_a(declared) => {
                if given.address == 0 {
                    return Err(withdrawn(given.id.ty()));
                }
                value
            }
            (Self::Pending(_), Value::Object(given)) if given.id.ty().kind == ObjectKind::Pending => value,
            (Self::Optional(_), Value::Nil | Value::Entity(NO_ENTITY)) => Value::Nil,
            (Self::Optional(inner), _) => return inner.accept(value),
            (Self::Struct(declared), _) => {
                return Err(format!("expected {}, got {}", declared.name, value.type_name()));
            }
            _ => return Err(format!("expected {self}, got {}", value.type_name())),
        })
    }
}

/// As a declaration spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ListOf(inner) | Self::Pending(Some(inner)) => write!(f, "{}<{inner}>", self.name()),
            Self::Optional(inner) => write!(f, "{inner}?"),
            _ => f.write_str(self.name()),
        }
    }
}
