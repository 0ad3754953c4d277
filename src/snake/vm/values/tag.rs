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
/// A function of a script or a module. The high half of its head is its home (see `HomeId`).
pub const FUNCTION: Tags = 1 << 14;
/// A function of another instance or language, held through the runtime.
pub const FOREIGN: Tags = 1 << 15;

/// One of the engine's structs, or a fixed array.
pub const STRUCT: Tags = 1 << 16;
/// One of the engine's objects, a buffer or a pending result.
pub const OBJECT: Tags = 1 << 17;
/// What `entities_with` gives.
pub const QUERY: Tags = 1 << 18;
/// An array or a map that has come from a property, on the way to a store into it. No fast path takes this tag, and the
/// slow path gives the changed copy back to the property. Only the compiler's temporaries hold one.
pub const COPY: Tags = 1 << 19;
/// A static property of the engine. The same goes for it.
pub const PROPERTY: Tags = 1 << 20;
/// An object of one of the scripts' classes.
pub const CLASS_OBJECT: Tags = 1 << 21;
/// A function with what it has captured, or a method with its object.
pub const CLOSURE: Tags = 1 << 22;

pub const NUMBER: Tags = INT | FLOAT;
pub const VECTOR: Tags = VEC2 | VEC3 | VEC4 | QUAT;
/// The types whose payload is the address of a heap object.
pub const HEAP: Tags =
    STRING | ARRAY | MAP | VEC4 | QUAT | FOREIGN | STRUCT | OBJECT | QUERY | COPY | CLASS_OBJECT | CLOSURE;
/// The types that a script knows as `function`.
pub const CALLABLE: Tags = FUNCTION | CLOSURE | FOREIGN;
/// The types, but for vectors, whose values differ in the high halves of their heads too.
pub const WITH_AUX: Tags = COMPONENT | FUNCTION;
/// The types whose objects have a shape in their headers.
pub const SHAPED: Tags = MAP | CLASS_OBJECT;
/// The types whose objects are blocks, which are used again without a collection.
pub const BLOCK: Tags = STRUCT | QUERY;
/// The types that have to be put back where they came from after a store into them.
pub const PUT_BACK: Tags = VECTOR | STRUCT | COPY;
/// The types whose members are the engine's fields, properties and methods.
pub const ENGINE: Tags = COMPONENT | OBJECT | PROPERTY;
/// The types that the engine or a script has named.
pub const DECLARED: Tags = STRUCT | OBJECT | CLASS_OBJECT;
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
    "fixed array",
    "object",
    "query",
    "copy",
    "property",
    "object",
    "function",
];
