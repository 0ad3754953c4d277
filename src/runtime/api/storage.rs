//! Reading and writing the engine's own memory: its components, and the parts of its structs and buffers.

use super::{Component, Type};
use crate::runtime::base::{Entity, Error, NO_ENTITY, Result};
use crate::runtime::layout::{FieldType, Layout, StructType};
use crate::runtime::values::{MapEntry, StructValue, Value};
use bumpalo::Bump;
use std::ffi::c_void;
use std::ptr::NonNull;

/// What a field of the type `entity32` holds for no entity.
pub const NO_ENTITY32: u32 = u32::MAX;

/// The `get` of `plait_bind_component`.
pub type LocateFn = unsafe extern "C" fn(Entity, *mut c_void) -> *mut c_void;

/// How to find an entity's component.
#[derive(Clone, Copy, Debug)]
pub struct Locator {
    function: LocateFn,
    user: *mut c_void,
}

// SAFETY: other threads only carry a locator along with its declaration; scripts run on one thread at a time.
unsafe impl Send for Locator {}
// SAFETY: as above.
unsafe impl Sync for Locator {}

impl Locator {
    /// For declarations that were read from a file: no entity has the component.
    pub const UNBOUND: Self = Self { function: nowhere, user: std::ptr::null_mut() };

    /// # Safety
    /// For as long as the runtime lives, `function` gives null or a struct that holds the declared fields.
    pub unsafe fn new(function: LocateFn, user: *mut c_void) -> Self {
        Self { function, user }
    }

    /// For generated code that makes the call itself.
    pub fn parts(&self) -> (LocateFn, *mut c_void) {
        (self.function, self.user)
    }
}

extern "C" fn nowhere(_: Entity, _: *mut c_void) -> *mut c_void {
    std::ptr::null_mut()
}

impl Component {
    /// The address of an entity's component, good until `ControlBlock::host_epoch` next changes. It may be
    /// unaligned.
    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Option<NonNull<u8>> {
        if entity == NO_ENTITY {
            return None;
        }
        // SAFETY: `Locator::new` vouches for the function.
        NonNull::new(unsafe { (self.locator.function)(entity, self.locator.user) }.cast())
    }

    /// The error for using this component on an entity that lacks it.
    #[cold]
    pub fn missing(&self, entity: Entity) -> Error {
        Error::script(format!("entity {entity} no longer has a {} component", self.name))
    }

    /// Reads the field with this index in `fields`, which is no struct or array.
    #[inline]
    pub fn read(&self, entity: Entity, field: usize) -> Result<Value<'static>> {
        let field = &self.fields[field];
        let (Layout::Scalar(ty) | Layout::Enum(_, ty)) = field.layout else {
            return Err(Error::script(format!("{}.{} is not a single value", self.name, field.name)));
        };
        let base = self.locate(entity).ok_or_else(|| self.missing(entity))?;
        // SAFETY: the engine declared this field in the struct that it has just located.
        Ok(unsafe { ty.load(base.as_ptr().add(field.offset)) })
    }

    /// Writes the field with this index, unless it is read-only or the value does not fit.
    #[inline]
    pub fn write(&self, entity: Entity, field: usize, value: Value) -> Result<()> {
        let field = &self.fields[field];
        if field.read_only {
            return Err(Error::script(format!("{}.{} is read-only", self.name, field.name)));
        }
        let base = self.locate(entity).ok_or_else(|| self.missing(entity))?;
        // SAFETY: as in `read`.
        unsafe { field.layout.store(base.as_ptr().add(field.offset), value) }
            .map_err(|cause| Error::script(format!("{}.{}: {cause}", self.name, field.name)))
    }
}

impl Layout {
    /// A copy of what is at `at`. That of an array is a list.
    ///
    /// # Safety
    /// `at` holds something of this layout. It may be unaligned.
    #[inline]
    pub unsafe fn load<'a>(&self, at: *const u8, arena: &'a Bump) -> Value<'a> {
        // SAFETY: the caller's promise, which covers each element.
        unsafe {
            match self {
                Self::Scalar(ty) | Self::Enum(_, ty) => ty.load(at),
                Self::Struct(declared) => Value::Struct(StructValue::from_raw(declared, at).copy_into(arena)),
                Self::Array(element, length) => {
                    let load = |index| element.load(at.add(index * element.size()), arena);
                    Value::list(arena.alloc_slice_fill_with(*length, load))
                }
            }
        }
    }

    /// Writes the whole of a value, or else nothing and says why. A map will do for a struct, and a list for an
    /// array. Members that the engine has not declared stay as they are.
    ///
    /// # Safety
    /// `at` has room for something of this layout. It may be unaligned.
    #[inline]
    pub unsafe fn store(&self, at: *mut u8, value: Value) -> Result<(), String> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Scalar(ty) => ty.store(at, value),
                // A field that nobody has set is zero, so it must be able to get that value back.
                Self::Enum(_, ty) if matches!(value, Value::Int(0) | Value::Float(0.0)) => {
                    ty.store(at, value)
                }
                Self::Enum(declared, ty) => ty.store(at, Type::Enum(declared.clone()).accept(value)?),
                Self::Struct(_) | Self::Array(..) => self.store_parts(at, value),
            }
        }
    }

    unsafe fn store_parts(&self, at: *mut u8, value: Value) -> Result<(), String> {
        let mut staged = Vec::new();
        let source = match (self, value) {
            (Self::Struct(declared), Value::Struct(given)) if given.ty() == *declared => given.as_ptr(),
            _ => {
                staged.resize(self.size(), 0);
                self.fill(&mut staged, value)?;
                staged.as_ptr()
            }
        };
        // SAFETY: both hold this layout. They may be the same struct.
        self.for_each_scalar(0, &mut |offset, size| unsafe {
            at.add(offset).copy_from(source.add(offset), size)
        });
        Ok(())
    }

    /// Writes a value into bytes that are zero, and that the caller drops after an error.
    fn fill(&self, bytes: &mut [u8], value: Value) -> Result<(), String> {
        assert!(bytes.len() >= self.size());
        match (self, value) {
            (Self::Array(element, length), Value::List(items)) if items.len() == *length => {
                for (index, item) in items.iter().enumerate() {
                    let place = &mut bytes[index * element.size()..];
                    element.fill(place, *item).map_err(|cause| format!("item {}: {cause}", index + 1))?;
                }
                Ok(())
            }
            (Self::Array(..), Value::List(items)) => {
                Err(format!("expected {self}, got {} items", items.len()))
            }
            (Self::Struct(declared), Value::Map(entries)) => fill_fields(declared, bytes, &entries),
            // Some languages have one kind of empty table for both.
            (Self::Struct(_), Value::List(items)) if items.is_empty() => Ok(()),
            (Self::Struct(declared), Value::Struct(given)) if given.ty() != *declared => {
                Err(format!("expected {}, got {}", declared.name, given.ty().name))
            }
            // SAFETY: there is room, as asserted above.
            (Self::Struct(_), Value::Struct(_)) | (Self::Scalar(_) | Self::Enum(..), _) => unsafe {
                self.store(bytes.as_mut_ptr(), value)
            },
            (Self::Struct(declared), _) => {
                Err(format!("expected {}, got {}", declared.name, value.type_name()))
            }
            (Self::Array(..), _) => Err(format!("expected {self}, got {}", value.type_name())),
        }
    }
}

fn fill_fields(declared: &StructType, bytes: &mut [u8], entries: &[MapEntry]) -> Result<(), String> {
    for MapEntry { key, value } in entries {
        let Value::String(name) = key else {
            return Err(format!(
                "the fields of {} have names, and no {} keys",
                declared.name,
                key.type_name()
            ));
        };
        let field = declared.field(name)?;
        let filled = field.layout.fill(&mut bytes[field.offset..], *value);
        filled.map_err(|cause| format!("{}.{}: {cause}", declared.name, field.name))?;
    }
    Ok(())
}

impl<'a> StructValue<'a> {
    /// A struct with these fields by name. The others are zero.
    pub fn from_entries(
        ty: &'static StructType,
        entries: &[MapEntry],
        arena: &'a Bump,
    ) -> Result<Self, String> {
        Self::build(ty, arena, |bytes| fill_fields(ty, bytes, entries))
    }

    /// A struct with these values for its first fields. The others are zero.
    pub fn from_fields(ty: &'static StructType, values: &[Value], arena: &'a Bump) -> Result<Self, String> {
        if values.len() > ty.fields.len() {
            return Err(format!("{} has {} fields, got {} values", ty.name, ty.fields.len(), values.len()));
        }
        Self::build(ty, arena, |bytes| {
            for (field, value) in ty.fields.iter().zip(values) {
                let filled = field.layout.fill(&mut bytes[field.offset..], *value);
                filled.map_err(|cause| format!("{}.{}: {cause}", ty.name, field.name))?;
            }
            Ok(())
        })
    }

    /// Each field's name, with a copy of its value.
    pub fn fields<'b>(&self, arena: &'b Bump) -> impl Iterator<Item = (&'static str, Value<'b>)> {
        self.ty().fields.iter().map(|field| {
            // SAFETY: a declared field lies within the struct.
            (field.name.as_str(), unsafe { field.layout.load(self.as_ptr().add(field.offset), arena) })
        })
    }
}

impl FieldType {
    /// The type that scripts see.
    pub fn value_type(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::F32 | Self::F64 => Type::Float,
            Self::Vec2 => Type::Vec2,
            Self::Vec3 => Type::Vec3,
            Self::Vec4 => Type::Vec4,
            Self::Quat => Type::Quat,
            Self::Entity | Self::Entity32 => Type::Entity,
            Self::Handle => Type::Handle,
            _ => Type::Int,
        }
    }

    /// # Safety
    /// `at` holds a value of this type. It may be unaligned.
    #[inline]
    pub unsafe fn load(self, at: *const u8) -> Value<'static> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Bool => Value::Bool(at.read() != 0),
                Self::I8 => Value::Int(at.cast::<i8>().read().into()),
                Self::U8 => Value::Int(at.read().into()),
                Self::I16 => Value::Int(at.cast::<i16>().read_unaligned().into()),
                Self::U16 => Value::Int(at.cast::<u16>().read_unaligned().into()),
                Self::I32 => Value::Int(at.cast::<i32>().read_unaligned().into()),
                Self::U32 => Value::Int(at.cast::<u32>().read_unaligned().into()),
                Self::I64 | Self::U64 => Value::Int(at.cast::<i64>().read_unaligned()),
                Self::F32 => Value::Float(at.cast::<f32>().read_unaligned().into()),
                Self::F64 => Value::Float(at.cast::<f64>().read_unaligned()),
                Self::Vec2 => Value::Vec2(at.cast::<[f32; 2]>().read_unaligned()),
                Self::Vec3 => Value::Vec3(at.cast::<[f32; 3]>().read_unaligned()),
                Self::Vec4 => Value::Vec4(at.cast::<[f32; 4]>().read_unaligned()),
                Self::Quat => Value::Quat(at.cast::<[f32; 4]>().read_unaligned()),
                Self::Entity => Value::Entity(at.cast::<u64>().read_unaligned()),
                Self::Entity32 => match at.cast::<u32>().read_unaligned() {
                    NO_ENTITY32 => Value::Entity(NO_ENTITY),
                    id => Value::Entity(id.into()),
                },
                Self::Handle => Value::Handle(at.cast::<u64>().read_unaligned()),
            }
        }
    }

    /// # Safety
    /// `at` has room for a value of this type. It may be unaligned.
    #[inline]
    pub unsafe fn store(self, at: *mut u8, value: Value) -> Result<(), String> {
        fn narrow<T: TryFrom<i64>>(n: i64, ty: FieldType) -> Result<T, String> {
            T::try_from(n).map_err(|_| format!("{n} is out of range for {}", ty.name()))
        }
        // SAFETY: the caller's promise.
        unsafe {
            match (self, self.value_type().accept(value)?) {
                (_, Value::Bool(b)) => at.write(b.into()),
                (Self::I8, Value::Int(n)) => at.cast::<i8>().write(narrow(n, self)?),
                (Self::U8, Value::Int(n)) => at.write(narrow(n, self)?),
                (Self::I16, Value::Int(n)) => at.cast::<i16>().write_unaligned(narrow(n, self)?),
                (Self::U16, Value::Int(n)) => at.cast::<u16>().write_unaligned(narrow(n, self)?),
                (Self::I32, Value::Int(n)) => at.cast::<i32>().write_unaligned(narrow(n, self)?),
                (Self::U32, Value::Int(n)) => at.cast::<u32>().write_unaligned(narrow(n, self)?),
                (_, Value::Int(n)) => at.cast::<i64>().write_unaligned(n),
                (Self::F32, Value::Float(x)) => at.cast::<f32>().write_unaligned(x as f32),
                (_, Value::Float(x)) => at.cast::<f64>().write_unaligned(x),
                (_, Value::Vec2(v)) => at.cast::<[f32; 2]>().write_unaligned(v),
                (_, Value::Vec3(v)) => at.cast::<[f32; 3]>().write_unaligned(v),
                (_, Value::Vec4(v) | Value::Quat(v)) => at.cast::<[f32; 4]>().write_unaligned(v),
                (Self::Entity32, Value::Entity(id)) => at.cast::<u32>().write_unaligned(narrow_entity(id)?),
                (_, Value::Entity(id) | Value::Handle(id)) => at.cast::<u64>().write_unaligned(id),
                _ => unreachable!("no field type accepts this value"),
            }
        }
        Ok(())
    }
}

fn narrow_entity(entity: Entity) -> Result<u32, String> {
    if entity == NO_ENTITY {
        return Ok(NO_ENTITY32);
    }
    let narrowed = u32::try_from(entity).ok().filter(|id| *id != NO_ENTITY32);
    narrowed.ok_or_else(|| format!("entity {entity} is out of range for entity32"))
}
