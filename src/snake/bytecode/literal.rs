//! Values that are known without running anything.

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
            Self::Null => state.write_u8(2),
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
}
