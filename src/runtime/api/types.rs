//! The types of declarations, and which values pass as each.

use super::Enum;
use crate::runtime::base::{Entity, NO_ENTITY};
use crate::runtime::values::Value;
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
    /// An int that is one of the members' values.
    Enum(Arc<Enum>),
}

impl Type {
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
            Self::List => "list",
            Self::Map => "map",
            Self::Function => "function",
            Self::Any => "any",
            Self::Enum(declared) => &declared.name,
        }
    }

    /// The type of a value; `any` for nil.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Entity(_) => Self::Entity,
            _ => Self::BUILT_IN.into_iter().find(|ty| ty.name() == value.type_name()).unwrap_or(Self::Any),
        }
    }

    /// For a type whose values hold no pointers and need no check beyond their tag: that tag.
    #[inline(always)]
    pub fn plain_tag(&self) -> Option<u32> {
        let sample = match self {
            Self::Bool => Value::Bool(false),
            Self::Int => Value::Int(0),
            Self::Float => Value::Float(0.0),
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

    /// Converts `value` to exactly this type, or says why it cannot be.
    #[inline]
    pub fn accept<'a>(&self, value: Value<'a>) -> Result<Value<'a>, String> {
        Ok(match (self, value) {
            (Self::Any, _)
            | (Self::Bool, Value::Bool(_))
            | (Self::Int, Value::Int(_))
            | (Self::Float, Value::Float(_))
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
            (Self::Float, Value::Int(n)) => Value::Float(n as f64),
            (Self::Entity, Value::Int(n)) => Value::Entity(n as Entity),
            _ => return self.convert(value),
        })
    }

    fn convert<'a>(&self, value: Value<'a>) -> Result<Value<'a>, String> {
        const INT_RANGE: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
        Ok(match (self, value) {
            (Self::Int, Value::Float(x)) if x.fract() == 0.0 && INT_RANGE.contains(&x) => {
                Value::Int(x as i64)
            }
            (Self::Int, Value::Float(x)) => return Err(format!("expected int, got the float {x:?}")),
            (Self::Entity, Value::Nil) => Value::Entity(NO_ENTITY),
            (Self::Handle, Value::Int(n)) => Value::Handle(n as u64),
            // Some languages have one kind of empty table for both.
            (Self::List, Value::Map(entries)) if entries.is_empty() => Value::list(&[]),
            (Self::Map, Value::List(items)) if items.is_empty() => Value::map(&[]),
            (Self::Enum(declared), Value::Int(n)) => match declared.name_of(n) {
                Some(_) => value,
                None => return Err(format!("{n} is not a member of {}", declared.name)),
            },
            (Self::Enum(declared), Value::String(name)) => match declared.value_of(&name) {
                Some(n) => Value::Int(n),
                None => return Err(format!("'{}' is not a member of {}", name.as_str(), declared.name)),
            },
            _ => return Err(format!("expected {self}, got {}", value.type_name())),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
