//! Values, the objects behind them, and the heap that those live in.
//!
//! Objects are allocated from the heap, and the heap's collector walks objects, so the two are one layer. Nothing here
//! spends fuel, since what it does depends on capacities and caches. Work that was slow raises the alarm instead.

mod appended;
mod array;
mod class_object;
mod closure;
mod container;
mod enum_use;
mod exchange;
mod heap;
mod map;
mod memory;
mod number;
mod query;
mod saved_values;
mod shape;
mod string;
mod structs;
mod table;
pub mod tag;
mod type_check;
mod value;

pub use appended::{AppendedStr, TextBuffer};
pub use array::Array;
pub use class_object::{
    ClassId, ClassLayout, ClassObject, ClassObjectData, ComputedDefault, FieldSlot, HomeId, NO_HOME,
};
pub use closure::Closure;
pub use container::{Container, MAX_INLINE, MAX_LENGTH};
pub use enum_use::EnumUse;
pub use exchange::ExchangeablePair;
pub use heap::{
    BlockKind, BlockObject, FreeCell, GRAIN, Heap, MAX_CELL, MarkProgress, ObjectHeader, ObjectKind, PINNED,
    Roots,
};
pub use map::Map;
pub use memory::Memory;
pub use number::{Number, floor_to_int, truncate_to_int};
pub use query::Query;
pub use saved_values::SavedValues;
pub use shape::{DICTIONARY, EMPTY_SHAPE, MAX_FIELDS, MISSING, RECENT_LOOKUPS, ShapeId, ShapeLookup, Shapes};
pub use string::{CHUNK, Str, StrObject, copy_bytes};
pub use structs::Struct;
pub use table::{Key, KeyTable};
pub use tag::{TYPE_NAMES, Tags};
pub use type_check::{Refinement, TypeCheck};
pub use value::{ValueList, Vector, View, VmValue, WideVector, load_value};
