//! Values. The header has inline twins of these functions, in `header/values.h`; these serve other languages.

use crate::runtime::{RawValue, Value};
use std::ffi::{CStr, c_char, c_void};

/// The engine's own id. 0 and UUIDs are valid.
pub type plait_entity = u64;

/// No entity: `nil` or `null` to a script.
pub const PLAIT_NO_ENTITY: plait_entity = u64::MAX;

/// A handle to a script's function. Never 0. A stale one gives `PLAIT_ERR_NOT_FOUND`.
pub type plait_callable = u64;

/// The type of a value. Later releases may add more.
#[derive(Clone, Copy)]
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_type {
    /// `nil` or `null`.
    PLAIT_NIL = 0,
    /// `bool`.
    PLAIT_BOOL = 1,
    /// `int64_t`.
    PLAIT_INT = 2,
    /// `double`.
    PLAIT_FLOAT = 3,
    /// UTF-8 with a length. One from Plait also ends in NUL.
    PLAIT_STRING = 4,
    /// `plait_vec3`.
    PLAIT_VEC3 = 5,
    /// `plait_entity`.
    PLAIT_ENTITY = 6,
    /// `plait_vec2`.
    PLAIT_VEC2 = 7,
    /// `plait_vec4`.
    PLAIT_VEC4 = 8,
    /// `plait_quat`.
    PLAIT_QUAT = 9,
    /// A 64-bit id that scripts pass around but do not look into.
    PLAIT_HANDLE = 10,
    /// `plait_callable`.
    PLAIT_FUNCTION = 11,
    /// An array of `plait_value`.
    PLAIT_LIST = 12,
    /// An array of `plait_entry`.
    PLAIT_MAP = 13,
    /// A struct from `plait_bind_struct`, a colour or a matrix.
    PLAIT_STRUCT = 14,
    /// An object from `plait_wrap_object`, a buffer from `plait_wrap_buffer`, or a pending result.
    PLAIT_OBJECT = 15,
}

/// A declared struct or class. Never 0. The same declaration gives the same id in every runtime of a process.
pub type plait_type_id = u32;

/// `vec2`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct plait_vec2 {
    pub x: f32,
    pub y: f32,
}

/// `vec3`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct plait_vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// `vec4`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct plait_vec4 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// `quat`: a rotation, with `w` last.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct plait_quat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// A value; all zeroes is nil. Make and read one with the inline functions at the end of this header. It owns
/// nothing: a string, list, map or struct points to memory of whoever made it, and Plait copies what it is given
/// before it returns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct plait_value {
    /// A `plait_type`.
    pub r#type: u32,
    /// Ignored.
    pub reserved: u32,
    /// A union of the types: a string, list or map is a pointer and then a `size_t`.
    pub payload: [u64; 2],
}

/// One pair of a map.
#[repr(C)]
pub struct plait_entry {
    /// Usually a string, an int or an entity.
    pub key: plait_value,
    /// Any value.
    pub value: plait_value,
}

/// What a script returned. Plait owns the values. They live until the next call at the same depth that runs
/// script code or gives results, and may be passed into that call.
#[repr(C)]
pub struct plait_results {
    /// `count` values.
    pub values: *const plait_value,
    /// 0 after an error.
    pub count: usize,
}

impl plait_value {
    pub(super) fn raw(&self) -> &RawValue {
        // SAFETY: the two have the same three fields, as `layouts` tests.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    fn new<T: Copy>(ty: plait_type, content: T) -> Self {
        const { assert!(size_of::<T>() <= 16) };
        let mut value = Self { r#type: ty as u32, reserved: 0, payload: [0; 2] };
        // SAFETY: it fits, and no content is aligned more strictly than the payload.
        unsafe { value.payload.as_mut_ptr().cast::<T>().write(content) };
        value
    }

    /// The content if the value has this type, else zeroes. Any bits must be a `T`.
    fn content<T: Copy>(&self, ty: plait_type) -> T {
        let payload = if self.is(ty) { self.payload } else { [0; 2] };
        // SAFETY: as in `new`.
        unsafe { payload.as_ptr().cast::<T>().read() }
    }

    fn is(&self, ty: plait_type) -> bool {
        self.r#type == ty as u32
    }
}

impl From<Value<'_>> for plait_value {
    fn from(value: Value) -> Self {
        use plait_type::*;
        match value {
            Value::Nil => Self::new(PLAIT_NIL, ()),
            Value::Bool(b) => plait_bool(b),
            Value::Int(n) => plait_int(n),
            Value::Float(x) => plait_float(x),
            Value::String(text) => plait_string_n(text.as_ptr().cast(), text.len()),
            Value::Vec2(v) => Self::new(PLAIT_VEC2, v),
            Value::Vec3(v) => Self::new(PLAIT_VEC3, v),
            Value::Vec4(v) => Self::new(PLAIT_VEC4, v),
            Value::Quat(v) => Self::new(PLAIT_QUAT, v),
            Value::Entity(id) => plait_entity_value(id),
            Value::Handle(id) => plait_handle(id),
            Value::Function(function) => plait_callable_value(function.0),
            Value::List(items) => plait_list(items.as_ptr().cast(), items.len()),
            Value::Map(entries) => plait_map(entries.as_ptr().cast(), entries.len()),
            Value::Struct(value) => plait_struct(value.type_number().0, value.as_ptr().cast()),
            Value::Object(object) => Self::new(PLAIT_OBJECT, [object.address, object.id.bits()]),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct PointerAndLength<T: Copy>(T, usize);

/// Exports a constructor and an accessor for a type that is held as it is. cbindgen does not expand macros,
/// so the header has only their inline twins.
macro_rules! plain {
    ($($make:ident, $read:ident: $content:ty = $tag:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $make(content: $content) -> plait_value {
            plait_value::new(plait_type::$tag, content)
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $read(value: plait_value) -> $content {
            value.content(plait_type::$tag)
        }
    )*};
}

plain! {
    plait_vector2, plait_as_vector2: plait_vec2 = PLAIT_VEC2;
    plait_vector, plait_as_vector: plait_vec3 = PLAIT_VEC3;
    plait_vector4, plait_as_vector4: plait_vec4 = PLAIT_VEC4;
    plait_quaternion, plait_as_quaternion: plait_quat = PLAIT_QUAT;
    plait_callable_value, plait_as_callable: plait_callable = PLAIT_FUNCTION;
}

/// Exports the rest, likewise out of cbindgen's sight.
macro_rules! exported {
    ($($function:item)*) => {$(
        #[unsafe(no_mangle)]
        $function
    )*};
}

exported! {
    pub extern "C" fn plait_nil() -> plait_value {
        Value::Nil.into()
    }

    pub extern "C" fn plait_bool(content: bool) -> plait_value {
        plait_value::new(plait_type::PLAIT_BOOL, content)
    }

    pub extern "C" fn plait_int(content: i64) -> plait_value {
        plait_value::new(plait_type::PLAIT_INT, content)
    }

    pub extern "C" fn plait_float(content: f64) -> plait_value {
        plait_value::new(plait_type::PLAIT_FLOAT, content)
    }

    pub extern "C" fn plait_entity_value(entity: plait_entity) -> plait_value {
        plait_value::new(plait_type::PLAIT_ENTITY, entity)
    }

    pub extern "C" fn plait_handle(handle: u64) -> plait_value {
        plait_value::new(plait_type::PLAIT_HANDLE, handle)
    }

    pub unsafe extern "C" fn plait_string(utf8: *const c_char) -> plait_value {
        // SAFETY: null or a C string.
        if utf8.is_null() { plait_nil() } else { plait_string_n(utf8, unsafe { CStr::from_ptr(utf8) }.count_bytes()) }
    }

    pub extern "C" fn plait_string_n(utf8: *const c_char, length: usize) -> plait_value {
        plait_value::new(plait_type::PLAIT_STRING, PointerAndLength(utf8, length))
    }

    pub extern "C" fn plait_list(items: *const plait_value, count: usize) -> plait_value {
        plait_value::new(plait_type::PLAIT_LIST, PointerAndLength(items, count))
    }

    pub extern "C" fn plait_map(entries: *const plait_entry, count: usize) -> plait_value {
        plait_value::new(plait_type::PLAIT_MAP, PointerAndLength(entries, count))
    }

    pub extern "C" fn plait_struct(ty: plait_type_id, data: *const c_void) -> plait_value {
        plait_value::new(plait_type::PLAIT_STRUCT, [data.expose_provenance() as u64, ty.into()])
    }

    pub extern "C" fn plait_as_struct(value: plait_value, ty: plait_type_id) -> *const c_void {
        if value.payload[1] == u64::from(ty) { value.content(plait_type::PLAIT_STRUCT) } else { std::ptr::null() }
    }

    pub extern "C" fn plait_as_object(value: plait_value) -> *mut c_void {
        value.content(plait_type::PLAIT_OBJECT)
    }

    pub extern "C" fn plait_type_of(value: plait_value) -> u32 {
        value.r#type
    }

    pub extern "C" fn plait_as_bool(value: plait_value) -> bool {
        value.content::<u8>(plait_type::PLAIT_BOOL) != 0
    }

    pub extern "C" fn plait_as_int(value: plait_value) -> i64 {
        let float = value.content::<f64>(plait_type::PLAIT_FLOAT);
        match float.abs() < 9e18 {
            true if value.is(plait_type::PLAIT_FLOAT) => float as i64,
            _ => value.content::<i64>(plait_type::PLAIT_INT) | value.content::<i64>(plait_type::PLAIT_ENTITY),
        }
    }

    pub extern "C" fn plait_as_float(value: plait_value) -> f64 {
        if value.is(plait_type::PLAIT_INT) { plait_as_int(value) as f64 } else { value.content(plait_type::PLAIT_FLOAT) }
    }

    pub extern "C" fn plait_as_entity(value: plait_value) -> plait_entity {
        if value.is(plait_type::PLAIT_ENTITY) || value.is(plait_type::PLAIT_INT) { value.payload[0] } else { PLAIT_NO_ENTITY }
    }

    pub extern "C" fn plait_as_handle(value: plait_value) -> u64 {
        value.content::<u64>(plait_type::PLAIT_HANDLE) | value.content::<u64>(plait_type::PLAIT_INT)
    }

    pub extern "C" fn plait_as_string(value: plait_value) -> *const c_char {
        if value.is(plait_type::PLAIT_STRING) { value.content(plait_type::PLAIT_STRING) } else { c"".as_ptr() }
    }

    pub extern "C" fn plait_as_list(value: plait_value) -> *const plait_value {
        value.content(plait_type::PLAIT_LIST)
    }

    pub extern "C" fn plait_as_map(value: plait_value) -> *const plait_entry {
        value.content(plait_type::PLAIT_MAP)
    }

    pub extern "C" fn plait_length(value: plait_value) -> usize {
        let lengths = [plait_type::PLAIT_STRING, plait_type::PLAIT_LIST, plait_type::PLAIT_MAP];
        lengths.into_iter().map(|ty| value.content::<PointerAndLength<usize>>(ty).1).sum()
    }
}
