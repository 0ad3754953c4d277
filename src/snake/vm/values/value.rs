//! Snake's values: two machine words that hold numbers, entities and `vec3`s with no allocation.

use super::{
    Array, ClassObject, HomeId, Map, ObjectHeader, ObjectKind, Query, Str, Struct, TYPE_NAMES, Tags, tag,
};
use crate::runtime::{Entity, NO_ENTITY};
use crate::support::plural::with_article;
use smallvec::SmallVec;
use std::ptr::NonNull;

/// A value. The low half of `head` is the tag; its high half is a `vec3`'s z, a component's kind or a function's home.
///
/// A value that points into the heap stays good until the next safepoint, and beyond it for as long
/// as a stack, a top-level variable or a live object holds it. Nothing is freed between safepoints,
/// so Rust code may keep values in locals while it allocates. Whatever collects is `unsafe`, and its
/// caller vouches for this rule. A call into a script or the engine is a safepoint too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct VmValue {
    head: u64,
    bits: u64,
}

/// The operands or arguments of one instruction.
pub type ValueList = SmallVec<[VmValue; 8]>;

/// A value taken apart, for `match`.
#[derive(Clone, Copy)]
pub enum View {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Str),
    Array(Array),
    Map(Map),
    ClassObject(ClassObject),
    Vector(Vector),
    Entity(u64),
    Handle(u64),
    Component {
        kind: u32,
        entity: u64,
    },
    Function,
    Struct(Struct),
    /// See `VmValue::as_engine_object`.
    EngineObject,
    Query(Query),
}

/// Any of the four vector types. Lanes past its size are zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Vector {
    pub tag: Tags,
    pub lanes: [f32; 4],
}

impl Vector {
    /// How many lanes the type has.
    pub fn size(self) -> usize {
        match self.tag {
            tag::VEC2 => 2,
            tag::VEC3 => 3,
            _ => 4,
        }
    }
}

/// The heap object behind a `vec4` or a `quat`, which do not fit in a value. It never changes.
#[repr(C)]
pub struct WideVector {
    pub header: ObjectHeader,
    pub lanes: [f32; 4],
}

impl VmValue {
    /// No value: a cleared cell of a stack or a removed map entry. Scripts never see it.
    pub const NONE: VmValue = VmValue::plain(0, 0);
    pub const NULL: VmValue = VmValue::plain(tag::NULL, 0);

    /// Where the two words are, for code that reads or writes one alone.
    pub const HEAD_OFFSET: usize = std::mem::offset_of!(VmValue, head);
    pub const BITS_OFFSET: usize = std::mem::offset_of!(VmValue, bits);

    /// A value of a type that points to nothing.
    #[inline(always)]
    const fn plain(tag: Tags, bits: u64) -> VmValue {
        assert!(tag & (tag::HEAP | tag::FUNCTION) == 0);
        VmValue { head: tag as u64, bits }
    }

    /// Two numbers that the VM keeps in a value's place. With no tag, they are never taken for an object.
    #[inline(always)]
    pub const fn untagged(aux: u32, bits: u64) -> VmValue {
        VmValue { head: (aux as u64) << 32, bits }
    }

    /// # Safety
    /// `tag` is one type's. If that is a heap type or `FUNCTION`, `bits` is the address of a live object of it.
    #[inline(always)]
    pub const unsafe fn raw(tag: Tags, bits: u64) -> VmValue {
        VmValue { head: tag as u64, bits }
    }

    /// # Safety
    /// As for `raw`, with the tag in the low half of `head`.
    #[inline(always)]
    pub const unsafe fn from_words(head: u64, bits: u64) -> VmValue {
        VmValue { head, bits }
    }

    #[inline(always)]
    pub const fn head(self) -> u64 {
        self.head
    }

    /// The payload.
    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> VmValue {
        VmValue::plain(tag::BOOL, value as u64)
    }

    #[inline(always)]
    pub const fn int(value: i64) -> VmValue {
        VmValue::plain(tag::INT, value as u64)
    }

    #[inline(always)]
    pub const fn float(value: f64) -> VmValue {
        VmValue::plain(tag::FLOAT, value.to_bits())
    }

    pub const fn entity(id: u64) -> VmValue {
        VmValue::plain(tag::ENTITY, id)
    }

    /// An entity as scripts see it: null for none.
    #[inline(always)]
    pub const fn entity_or_null(id: Entity) -> VmValue {
        if id == NO_ENTITY { VmValue::NULL } else { VmValue::entity(id) }
    }

    pub const fn handle(id: u64) -> VmValue {
        VmValue::plain(tag::HANDLE, id)
    }

    pub const fn component(kind: u32, entity: u64) -> VmValue {
        VmValue { head: tag::COMPONENT as u64 | (kind as u64) << 32, bits: entity }
    }

    /// The static property with this index in `Api::properties`.
    pub const fn property(index: usize) -> VmValue {
        VmValue::plain(tag::PROPERTY, index as u64)
    }

    /// A `tag::FUNCTION` as it belongs to an instance.
    ///
    /// # Safety
    /// The function is a module's, or that instance is of its script.
    #[inline(always)]
    pub const unsafe fn at_home(self, home: HomeId) -> VmValue {
        VmValue { head: self.tag() as u64 | (home as u64) << 32, ..self }
    }

    /// An array or a map as a `tag::COPY`, and any other value as it is.
    pub fn marked_as_copy(self) -> VmValue {
        if self.is(tag::ARRAY | tag::MAP) { VmValue { head: tag::COPY.into(), ..self } } else { self }
    }

    /// Undoes `marked_as_copy`.
    #[inline(always)]
    pub fn unmarked(self) -> VmValue {
        let Some(header) = self.object::<ObjectHeader>(tag::COPY) else { return self };
        // SAFETY: the object is alive (see the type's rule).
        let is_array = unsafe { header.as_ref() }.kind == ObjectKind::Array;
        VmValue { head: if is_array { tag::ARRAY } else { tag::MAP }.into(), ..self }
    }

    pub const fn vec2([x, y]: [f32; 2]) -> VmValue {
        VmValue::plain(tag::VEC2, x.to_bits() as u64 | (y.to_bits() as u64) << 32)
    }

    #[inline(always)]
    pub const fn vec3([x, y, z]: [f32; 3]) -> VmValue {
        VmValue { head: tag::VEC3 as u64 | (z.to_bits() as u64) << 32, bits: VmValue::vec2([x, y]).bits }
    }

    #[inline(always)]
    pub const fn tag(self) -> Tags {
        self.head as Tags
    }

    /// Whether this is `VmValue::NONE`, which a fast path gives when it does not apply.
    #[inline(always)]
    pub const fn is_none(self) -> bool {
        self.head == 0
    }

    /// Whether the value has one of the types in `tags`.
    #[inline(always)]
    pub const fn is(self, tags: Tags) -> bool {
        self.tag() & tags != 0
    }

    /// The high half of the head.
    #[inline(always)]
    pub const fn aux(self) -> u32 {
        (self.head >> 32) as u32
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i64> {
        self.is(tag::INT).then_some(self.bits as i64)
    }

    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        self.is(tag::FLOAT).then_some(f64::from_bits(self.bits))
    }

    /// An int or a float, as a float.
    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        self.as_float().or_else(|| self.as_int().map(|int| int as f64))
    }

    /// The three lanes of a value that is known to be a `vec3`.
    #[inline(always)]
    pub fn lanes(self) -> [f32; 3] {
        [
            f32::from_bits(self.bits as u32),
            f32::from_bits((self.bits >> 32) as u32),
            f32::from_bits(self.aux()),
        ]
    }

    /// The heap object that the value points to, if it has one of the heap types in `tags`.
    #[inline(always)]
    pub(super) fn object<T>(self, tags: Tags) -> Option<NonNull<T>> {
        // SAFETY: a value with a heap tag is only ever made from an object's address.
        self.is(tags & tag::HEAP).then(|| unsafe { NonNull::new_unchecked(self.bits as *mut T) })
    }

    #[inline(always)]
    pub fn as_str(self) -> Option<Str> {
        // SAFETY: the tag says what the object is.
        self.object(tag::STRING).map(|object| unsafe { Str::from_object(object) })
    }

    #[inline(always)]
    pub fn as_text(&self) -> Option<&str> {
        // SAFETY: the text is the object's, which lives as long as this value is good.
        self.as_str().map(|string| unsafe { &*std::ptr::from_ref(string.text()) })
    }

    #[inline(always)]
    pub fn as_array(self) -> Option<Array> {
        // SAFETY: the tag says what the object is.
        self.object(tag::ARRAY).map(|object| unsafe { Array::from_object(object) })
    }

    #[inline(always)]
    pub fn as_map(self) -> Option<Map> {
        // SAFETY: the tag says what the object is.
        self.object(tag::MAP).map(|object| unsafe { Map::from_object(object) })
    }

    pub fn as_vector(self) -> Option<Vector> {
        let [x, y, z] = self.lanes();
        let lanes = match self.object::<WideVector>(tag::VEC4 | tag::QUAT) {
            // SAFETY: the object is alive (see the type's rule) and never changes.
            Some(wide) => unsafe { wide.as_ref().lanes },
            None if self.is(tag::VEC2 | tag::VEC3) => [x, y, z, 0.0],
            None => return None,
        };
        Some(Vector { tag: self.tag(), lanes })
    }

    #[inline]
    pub fn view(self) -> View {
        let view = match self.tag() {
            tag::BOOL => Some(View::Bool(self.bits != 0)),
            tag::INT => Some(View::Int(self.bits as i64)),
            tag::FLOAT => Some(View::Float(f64::from_bits(self.bits))),
            tag::STRING => self.as_str().map(View::Str),
            tag::ARRAY => self.as_array().map(View::Array),
            tag::MAP => self.as_map().map(View::Map),
            tag::ENTITY => Some(View::Entity(self.bits)),
            tag::HANDLE => Some(View::Handle(self.bits)),
            tag::COMPONENT => Some(View::Component { kind: self.aux(), entity: self.bits }),
            tag::FUNCTION | tag::CLOSURE | tag::FOREIGN => Some(View::Function),
            tag::CLASS_OBJECT => self.as_class_object().map(View::ClassObject),
            tag::STRUCT => self.as_struct().map(View::Struct),
            tag::OBJECT => Some(View::EngineObject),
            tag::QUERY => self.as_query().map(View::Query),
            _ => self.as_vector().map(View::Vector),
        };
        view.unwrap_or(View::Null)
    }

    /// False are `false`, `null`, `0`, `0.0` and `""`.
    #[inline(always)]
    pub fn is_true(self) -> bool {
        if self.is(tag::NULL | tag::BOOL | tag::INT) {
            self.bits != 0
        } else if self.is(tag::FLOAT) {
            f64::from_bits(self.bits) != 0.0
        } else {
            self.as_str().is_none_or(|text| !text.is_empty())
        }
    }

    /// The position of its type in `TYPE_NAMES`.
    pub(super) fn type_index(self) -> usize {
        self.tag().trailing_zeros() as usize % TYPE_NAMES.len()
    }

    /// What `type(x)` gives. It lives as long as the heap.
    pub fn type_name<'a>(self) -> &'a str {
        if let Some(object) = self.as_class_object() {
            return &object.layout().name;
        }
        if let Some(declared) = self.as_struct().and_then(Struct::declared) {
            return &declared.name;
        }
        self.as_engine_object().map_or(TYPE_NAMES[self.type_index()], |object| &object.ty().name)
    }

    /// The type with its article, for messages.
    pub fn described(self) -> String {
        with_article(self.type_name())
    }
}

impl From<Str> for VmValue {
    #[inline(always)]
    fn from(text: Str) -> VmValue {
        VmValue { head: tag::STRING.into(), bits: text.address() as u64 }
    }
}

impl From<Array> for VmValue {
    #[inline(always)]
    fn from(array: Array) -> VmValue {
        VmValue { head: tag::ARRAY.into(), bits: array.address() as u64 }
    }
}

impl From<Map> for VmValue {
    #[inline(always)]
    fn from(map: Map) -> VmValue {
        VmValue { head: tag::MAP.into(), bits: map.address() as u64 }
    }
}

/// Reads a value as two words. A value is usually written as two words just before it is read, and
/// one 16-byte load, which the compiler would otherwise choose, must wait for both to reach the cache.
///
/// # Safety
/// `place` points to a value.
#[inline(always)]
pub unsafe fn load_value(place: *const VmValue) -> VmValue {
    // SAFETY: the caller's promise.
    unsafe { VmValue { head: (&raw const (*place).head).read_volatile(), bits: (*place).bits } }
}
