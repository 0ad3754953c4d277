//! The objects of scripts' classes, and the layouts that say what is in them.

use super::{Container, EnumUse, Heap, ObjectHeader, ObjectKind, ShapeId, Str, TypeCheck, VmValue, tag};
use crate::snake::vm::base::VmResult;
use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::Arc;

/// Which class it is, for `is`. A class keeps its number through every reload.
pub type ClassId = u32;

/// The instance whose top-level variables a function value, or an object's methods, must see. No two have the same.
pub type HomeId = u32;
/// That of what a module has made, whose code needs no instance.
pub const NO_HOME: HomeId = 0;

/// One version of a class with all that it inherits. It never changes, and lives as long as the VM.
#[derive(PartialEq)]
pub struct ClassLayout {
    pub name: Arc<str>,
    /// The class's place in the VM's table.
    pub class: u32,
    /// Its own id and those of its bases.
    pub lineage: Box<[ClassId]>,
    /// It has the names of the fields, and belongs to this layout alone.
    pub shape: ShapeId,
    /// Those of the bases come first.
    pub fields: Box<[FieldSlot]>,
    /// By each name's selector: the address of the method's `FunctionCell`, or 0.
    pub methods: Box<[usize]>,
}

impl ClassLayout {
    /// Whether its class is this one, or inherits from it.
    #[inline(always)]
    pub fn is_a(&self, class: ClassId) -> bool {
        // `contains` is made for long slices, and is much slower for these.
        self.lineage.iter().find(|&&other| other == class).is_some()
    }
}

#[derive(Clone)]
pub struct FieldSlot {
    /// A constant, as is any string in `start`.
    pub name: Str,
    pub ty: Option<TypeCheck>,
    /// What it is in a new object: its default, or `null` if that has to be computed.
    pub start: VmValue,
    pub computed: Option<ComputedDefault>,
    pub enumeration: Option<EnumUse>,
}

/// What a reload must know about a field's default that has to be computed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ComputedDefault {
    /// A hash of all that it is made from.
    pub hash: u64,
    /// Whether it gives the same each time, and has no effects.
    pub is_repeatable: bool,
}

impl PartialEq for FieldSlot {
    fn eq(&self, other: &Self) -> bool {
        let lanes = |value: VmValue| value.as_vector().map(|vector| vector.lanes.map(f32::to_bits));
        let (a, b) = (self.start, other.start);
        let starts_alike =
            a.head() == b.head() && (a.bits() == b.bits() || (a.is(tag::VECTOR) && lanes(a) == lanes(b)));
        self.name.equals(other.name)
            && self.ty == other.ty
            && starts_alike
            && self.computed == other.computed
            && self.enumeration == other.enumeration
    }
}

/// It has the size of a `Container`, and starts as one does, so the collector and inline caches treat both alike. Its
/// values follow it in the same cell, unless there are too many or a reload has added some.
#[repr(C)]
pub struct ClassObjectData {
    pub header: ObjectHeader,
    pub values: Cell<*mut VmValue>,
    pub len: Cell<u32>,
    pub home: HomeId,
    pub layout: Cell<NonNull<ClassLayout>>,
}

const _: () = assert!(size_of::<ClassObjectData>() == size_of::<Container>());
const _: () = assert!(offset_of!(ClassObjectData, values) == offset_of!(Container, values));
const _: () = assert!(offset_of!(ClassObjectData, len) == offset_of!(Container, len));

/// A reference to such an object. It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct ClassObject(NonNull<ClassObjectData>);

impl ClassObject {
    /// An object whose fields are as the layout starts them.
    ///
    /// # Safety
    /// The layout lives as long as the heap.
    #[inline(always)]
    pub unsafe fn new(heap: &Heap, layout: &ClassLayout, home: HomeId) -> VmResult<ClassObject> {
        let fields = &layout.fields;
        let made =
            Container::filled_exactly(heap, ObjectKind::ClassObject, layout.shape, fields.len(), |index| {
                fields[index].start
            })?;
        let object = made.cast::<ClassObjectData>();
        // SAFETY: the object is new. These two take the places of a container's capacity and table.
        unsafe {
            (&raw mut (*object.as_ptr()).home).write(home);
            (&raw mut (*object.as_ptr()).layout).write(Cell::new(layout.into()));
        }
        Ok(ClassObject(object))
    }

    /// Another with the same values.
    pub fn copy(self, heap: &Heap) -> VmResult<ClassObject> {
        // SAFETY: this object's layout lives as long as the heap.
        let copy = unsafe { ClassObject::new(heap, self.layout(), self.home()) }?;
        for (position, (_, value)) in self.fields().enumerate() {
            copy.set_at(heap, position, value);
        }
        Ok(copy)
    }

    /// Gives it another layout, and a value for each field of that. It does not heed the memory limit.
    ///
    /// # Safety
    /// The layout lives as long as the heap, and no code that can reach the object is running.
    pub unsafe fn reshape(self, heap: &Heap, layout: &ClassLayout, values: &[VmValue]) -> VmResult<()> {
        assert!(values.len() == layout.fields.len());
        // SAFETY: the caller's promise, and the object starts as a container does.
        unsafe { Container::refill_object(self.0.cast(), heap, values) }?;
        self.data().layout.set(layout.into());
        self.data().header.extra.set(layout.shape);
        Ok(())
    }

    #[inline(always)]
    fn data(&self) -> &ClassObjectData {
        // SAFETY: the object is alive (see `VmValue`).
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn layout<'a>(self) -> &'a ClassLayout {
        // SAFETY: a layout lives as long as the heap, which no value outlives.
        unsafe { self.data().layout.get().as_ref() }
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        self.data().header.extra.get()
    }

    #[inline(always)]
    pub fn home(self) -> HomeId {
        self.data().home
    }

    #[inline(always)]
    fn values(&self) -> &[Cell<VmValue>] {
        // SAFETY: there are `len` values, and they move only in a reload.
        unsafe { std::slice::from_raw_parts(self.data().values.get().cast(), self.data().len.get() as usize) }
    }

    #[inline(always)]
    pub fn at(self, position: usize) -> VmValue {
        self.values()[position].get()
    }

    /// The caller sees to the field's type.
    #[inline(always)]
    pub fn set_at(self, heap: &Heap, position: usize, value: VmValue) {
        self.values()[position].set(value);
        heap.barrier(value);
    }

    pub fn position_of(self, name: &str) -> Option<usize> {
        self.layout().fields.iter().position(|field| field.name.text() == name)
    }

    /// The name and the value of each field.
    pub fn fields(self) -> impl Iterator<Item = (Str, VmValue)> {
        self.layout().fields.iter().enumerate().map(move |(position, field)| (field.name, self.at(position)))
    }
}

impl From<ClassObject> for VmValue {
    #[inline(always)]
    fn from(object: ClassObject) -> VmValue {
        // SAFETY: it is a live object of a class.
        unsafe { VmValue::raw(tag::CLASS_OBJECT, object.0.as_ptr() as u64) }
    }
}

impl VmValue {
    #[inline(always)]
    pub fn as_class_object(self) -> Option<ClassObject> {
        self.object(tag::CLASS_OBJECT).map(ClassObject)
    }

    /// The shape and the values of a map or of an object of a class.
    #[inline(always)]
    pub fn shape_and_values(self) -> Option<(ShapeId, *mut VmValue)> {
        let object = self.object::<Container>(tag::SHAPED)?.as_ptr();
        // SAFETY: the object is alive, and both kinds start with these two.
        Some(unsafe { ((*object).header.extra.get(), (*object).values.get()) })
    }
}
