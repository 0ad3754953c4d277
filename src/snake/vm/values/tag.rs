//! The tag of each type. There is room for 32.

/// A set of types, one bit for each. A value's tag is a set of one, so the interpreter can record
/// what it has seen with a single `or`, and one test tells whether a value points into the heap.
pub type Tags = u32;

pub const NULL: Tags = 1 << 0;
pub const BOOL: Tags = 1 << 1;
pub const INT: Tags = 1 << 2;
pub const FLOAT: Tags = 1 << 3;
pub const STRING: Tags = 1 << 4;
pub const ARRAY: Tags = 1 << 5;
pub const MAP: Tags = 1 << 6;
pub const VEC3: Tags = 1 << 7;
pub const VEC2: Tags = 1 << 8;
pub const VEC4: Tags = 1 << 9;
pub const QUAT: Tags = 1 << 10;
pub const ENTITY: Tags = 1 << 11;
pub const HANDLE: Tags = 1 << 12;
pub const COMPONENT: Tags = 1 << 13;
/// A function of the running script.
pub const FUNCTION: Tags = 1 << 14;
/// A function of another instance or language, held through the runtime.
pub const FOREIGN: Tags = 1 << 15;

pub const NUMBER: Tags = INT | FLOAT;
pub const VECTOR: Tags = VEC2 | VEC3 | VEC4 | QUAT;
/// The types whose payload is the address of a heap object.
pub const HEAP: Tags = STRING | ARRAY | MAP | VEC4 | QUAT | FOREIGN;
/// Every type that has a name.
pub const ANY: Tags = Tags::MAX >> (Tags::BITS - TYPE_NAMES.len() as u32);

/// The name of each type, by the position of its tag's bit.
pub const TYPE_NAMES: &[&str] = &[
    "null",
    "bool",
    "int",
    "float",
    "string",
    "array",
    "map",
    "vec3",
    "vec2",
    "vec4",
    "quat",
    "entity",
    "handle",
    "component",
    "function",
    "function",
];
