//! Values that are known without running anything.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A value that an operand can spell. Floats are equal when their bits are.
#[derive(Clone, Debug)]
pub enum Constant {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Arc<str>),
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::String(a), Self::String(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => std::mem::discriminant(self).hash(state),
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::String(text) => text.hash(state),
        }
    }
}

/// The default of a top-level variable, as data. It refers to nothing in its program, so a reload can compare
/// two with `==` and an inspector can show one. Each instance gets its own copy of an array or map.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Constant(Constant),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Vec4([f32; 4]),
    Quat([f32; 4]),
    /// An array of this many int zeroes: `var grid[10]`. It may be larger than the memory limit.
    Zeros(u32),
    Array(Vec<Literal>),
    /// The keys are distinct strings or ints.
    Map(Vec<(Constant, Literal)>),
    /// A constant of the engine, by its name. Only an annotation has these.
    EngineConstant(String),
}

impl Constant {
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// Whether a map literal can have it as a key.
    pub fn is_key(&self) -> bool {
        matches!(self, Self::Int(_) | Self::String(_))
    }

    /// Whether a condition counts it as true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::String(text) => !text.is_empty(),
        }
    }
}

/// Writes it as source and assembly spell it.
impl fmt::Display for Constant {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Int(value) => write!(out, "{value}"),
            Self::Float(value) => write!(out, "{value:?}"),
            // Every escape that Rust's `Debug` writes is one of Snake's too.
            Self::String(text) => write!(out, "{text:?}"),
        }
    }
}

impl Literal {
    /// What the built-in `constructor` makes of these numbers, if it makes a vector and they fit one.
    pub fn vector(constructor: &str, numbers: &[f64]) -> Option<Self> {
        let parts: Vec<f32> = numbers.iter().map(|&number| number as f32).collect();
        if !parts.iter().all(|part| part.is_finite()) {
            return None;
        }
        match constructor {
            "vec2" => parts.try_into().ok().map(Self::Vec2),
            "vec3" => parts.try_into().ok().map(Self::Vec3),
            "vec4" => parts.try_into().ok().map(Self::Vec4),
            "quat" => parts.try_into().ok().map(Self::Quat),
            _ => None,
        }
    }

    /// What `type` gives for its value.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Constant(Constant::Null) => "null",
            Self::Constant(Constant::Bool(_)) => "bool",
            Self::Constant(Constant::Int(_)) => "int",
            Self::Constant(Constant::Float(_)) => "float",
            Self::Constant(Constant::String(_)) => "string",
            Self::Zeros(_) | Self::Array(_) => "array",
            Self::Map(_) => "map",
            vector => vector.as_vector().map_or("any", |(name, _)| name),
        }
    }

    /// A vector's constructor and parts.
    pub fn as_vector(&self) -> Option<(&'static str, &[f32])> {
        match self {
            Self::Vec2(parts) => Some(("vec2", parts)),
            Self::Vec3(parts) => Some(("vec3", parts)),
            Self::Vec4(parts) => Some(("vec4", parts)),
            Self::Quat(parts) => Some(("quat", parts)),
            _ => None,
        }
    }
}
