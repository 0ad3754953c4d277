//! Reading and writing components in the engine's own storage.

use super::{Component, Field, Type};
use crate::runtime::base::{Entity, Error, NO_ENTITY, Result};
use crate::runtime::values::Value;
use std::ffi::c_void;
use std::ptr::NonNull;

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

/// The C type of a component's field. The numbers are those of `plait_field_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum FieldType {
    Bool,
    I32,
    F32,
    Vec3,
    I8,
    U8,
    I16,
    U16,
    U32,
    I64,
    /// Scripts see the same 64 bits as an int.
    U64,
    F64,
    Vec2,
    Vec4,
    Quat,
    Entity,
    Handle,
}

impl FieldType {
    /// Each type with its name in a declaration file, in the order of their numbers.
    pub const ALL: [(Self, &str); 17] = [
        (Self::Bool, "bool"),
        (Self::I32, "i32"),
        (Self::F32, "f32"),
        (Self::Vec3, "vec3"),
        (Self::I8, "i8"),
        (Self::U8, "u8"),
        (Self::I16, "i16"),
        (Self::U16, "u16"),
        (Self::U32, "u32"),
        (Self::I64, "i64"),
        (Self::U64, "u64"),
        (Self::F64, "f64"),
        (Self::Vec2, "vec2"),
        (Self::Vec4, "vec4"),
        (Self::Quat, "quat"),
        (Self::Entity, "entity"),
        (Self::Handle, "handle"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// The type that scripts see.
    pub fn value_type(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::F32 | Self::F64 => Type::Float,
            Self::Vec2 => Type::Vec2,
            Self::Vec3 => Type::Vec3,
            Self::Vec4 => Type::Vec4,
            Self::Quat => Type::Quat,
            Self::Entity => Type::Entity,
            Self::Handle => Type::Handle,
            _ => Type::Int,
        }
    }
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

    /// Reads the field with this index in `fields`.
    #[inline]
    pub fn read(&self, entity: Entity, field: usize) -> Result<Value<'static>> {
        let field = &self.fields[field];
        let base = self.locate(entity).ok_or_else(|| self.missing(entity))?;
        // SAFETY: the engine declared this field in the struct that it has just located.
        Ok(unsafe { field.load(base.as_ptr().add(field.offset)) })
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
        unsafe { field.store(base.as_ptr().add(field.offset), value) }
            .map_err(|cause| Error::script(format!("{}.{}: {cause}", self.name, field.name)))
    }
}

impl Field {
    #[inline]
    unsafe fn load(&self, at: *const u8) -> Value<'static> {
        // SAFETY: the caller found `at`, which holds a value of this type.
        unsafe {
            match self.ty {
                FieldType::Bool => Value::Bool(at.read() != 0),
                FieldType::I8 => Value::Int(at.cast::<i8>().read().into()),
                FieldType::U8 => Value::Int(at.read().into()),
                FieldType::I16 => Value::Int(at.cast::<i16>().read_unaligned().into()),
                FieldType::U16 => Value::Int(at.cast::<u16>().read_unaligned().into()),
                FieldType::I32 => Value::Int(at.cast::<i32>().read_unaligned().into()),
                FieldType::U32 => Value::Int(at.cast::<u32>().read_unaligned().into()),
                FieldType::I64 | FieldType::U64 => Value::Int(at.cast::<i64>().read_unaligned()),
                FieldType::F32 => Value::Float(at.cast::<f32>().read_unaligned().into()),
                FieldType::F64 => Value::Float(at.cast::<f64>().read_unaligned()),
                FieldType::Vec2 => Value::Vec2(at.cast::<[f32; 2]>().read_unaligned()),
                FieldType::Vec3 => Value::Vec3(at.cast::<[f32; 3]>().read_unaligned()),
                FieldType::Vec4 => Value::Vec4(at.cast::<[f32; 4]>().read_unaligned()),
                FieldType::Quat => Value::Quat(at.cast::<[f32; 4]>().read_unaligned()),
                FieldType::Entity => Value::Entity(at.cast::<u64>().read_unaligned()),
                FieldType::Handle => Value::Handle(at.cast::<u64>().read_unaligned()),
            }
        }
    }

    #[inline]
    unsafe fn store(&self, at: *mut u8, value: Value) -> Result<(), String> {
        fn narrow<T: TryFrom<i64>>(n: i64, ty: FieldType) -> Result<T, String> {
            T::try_from(n).map_err(|_| format!("{n} is out of range for {}", ty.name()))
        }
        // SAFETY: the caller found `at`, which has room for a value of this type.
        unsafe {
            match (self.ty, self.ty.value_type().accept(value)?) {
                (_, Value::Bool(b)) => at.write(b.into()),
                (FieldType::I8, Value::Int(n)) => at.cast::<i8>().write(narrow(n, self.ty)?),
                (FieldType::U8, Value::Int(n)) => at.write(narrow(n, self.ty)?),
                (FieldType::I16, Value::Int(n)) => at.cast::<i16>().write_unaligned(narrow(n, self.ty)?),
                (FieldType::U16, Value::Int(n)) => at.cast::<u16>().write_unaligned(narrow(n, self.ty)?),
                (FieldType::I32, Value::Int(n)) => at.cast::<i32>().write_unaligned(narrow(n, self.ty)?),
                (FieldType::U32, Value::Int(n)) => at.cast::<u32>().write_unaligned(narrow(n, self.ty)?),
                (_, Value::Int(n)) => at.cast::<i64>().write_unaligned(n),
                (FieldType::F32, Value::Float(x)) => at.cast::<f32>().write_unaligned(x as f32),
                (_, Value::Float(x)) => at.cast::<f64>().write_unaligned(x),
                (_, Value::Vec2(v)) => at.cast::<[f32; 2]>().write_unaligned(v),
                (_, Value::Vec3(v)) => at.cast::<[f32; 3]>().write_unaligned(v),
                (_, Value::Vec4(v) | Value::Quat(v)) => at.cast::<[f32; 4]>().write_unaligned(v),
                (_, Value::Entity(id) | Value::Handle(id)) => at.cast::<u64>().write_unaligned(id),
                _ => unreachable!("no field type accepts this value"),
            }
        }
        Ok(())
    }
}
