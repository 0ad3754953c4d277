//! The values that declarations hold: parameters' defaults, and constants.

use crate::runtime::base::{Entity, NO_ENTITY};
use crate::runtime::values::{Text, Value};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredValue(OwnedValue);

#[derive(Clone, Debug, PartialEq)]
enum OwnedValue {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// It ends in the NUL that the engine expects after a string.
    String(String),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Vec4([f32; 4]),
    Quat([f32; 4]),
    Entity(Entity),
    Handle(u64),
}

impl DeclaredValue {
    /// `None` for a list, a map, a function, a struct or an object.
    pub fn new(value: Value) -> Option<Self> {
        Some(Self(match value {
            Value::Nil => OwnedValue::Nil,
            Value::Bool(b) => OwnedValue::Bool(b),
            Value::Int(n) => OwnedValue::Int(n),
            Value::Float(x) => OwnedValue::Float(x),
            Value::String(text) => OwnedValue::String(format!("{}\0", text.as_str())),
            Value::Vec2(v) => OwnedValue::Vec2(v),
            Value::Vec3(v) => OwnedValue::Vec3(v),
            Value::Vec4(v) => OwnedValue::Vec4(v),
            Value::Quat(v) => OwnedValue::Quat(v),
            Value::Entity(id) => OwnedValue::Entity(id),
            Value::Handle(id) => OwnedValue::Handle(id),
            Value::Function(_) | Value::List(_) | Value::Map(_) | Value::Struct(_) | Value::Object(_) => {
                return None;
            }
        }))
    }

    pub fn value(&self) -> Value<'_> {
        match self.0 {
            OwnedValue::Nil => Value::Nil,
            OwnedValue::Bool(b) => Value::Bool(b),
            OwnedValue::Int(n) => Value::Int(n),
            OwnedValue::Float(x) => Value::Float(x),
            OwnedValue::String(ref text) => Value::String(Text::terminated(text)),
            OwnedValue::Vec2(v) => Value::Vec2(v),
            OwnedValue::Vec3(v) => Value::Vec3(v),
            OwnedValue::Vec4(v) => Value::Vec4(v),
            OwnedValue::Quat(v) => Value::Quat(v),
            OwnedValue::Entity(id) => Value::Entity(id),
            OwnedValue::Handle(id) => Value::Handle(id),
        }
    }
}

/// As a declaration spells it.
impl fmt::Display for DeclaredValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut vector = |parts: &[f32]| {
            let parts: Vec<_> = parts.iter().map(|part| format!("{part:?}")).collect();
            write!(f, "{}({})", self.value().type_name(), parts.join(", "))
        };
        match self.value() {
            Value::Vec2(v) => vector(&v),
            Value::Vec3(v) => vector(&v),
            Value::Vec4(v) | Value::Quat(v) => vector(&v),
            Value::Bool(b) => write!(f, "{b}"),
            Value::Int(n) => write!(f, "{n}"),
            Value::Float(x) => write!(f, "{x:?}"),
            Value::String(text) => write!(f, "{}", serde_json::Value::from(text.as_str())),
            Value::Entity(id) if id != NO_ENTITY => write!(f, "entity({id})"),
            Value::Handle(id) => write!(f, "handle({id})"),
            _ => f.write_str("null"),
        }
    }
}
