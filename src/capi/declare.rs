//! Declaring the engine's functions, components, enums and constants.

use super::arguments::{enum_member, items, required, text, values, write_if_wanted};
use super::entry::{guard, guard_with_names, or_fallback, plait_runtime};
use super::errors::plait_status;
use super::tasks::plait_task;
use super::values::{plait_entity, plait_value};
use crate::runtime::{
    Field, FieldType, HostClosure, HostContext, HostFn, Layout, Locator, Result, write_file,
};
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

/// One call from a script into the engine; it lives until the function returns. These two fields are for the
/// inline `plait_return` alone, and private ones follow them.
#[repr(C)]
pub struct plait_context {
    /// Where the next result goes.
    pub next: *mut plait_value,
    /// The end of the room for results.
    pub end: *mut plait_value,
}

/// A function of the engine. Plait has checked the count and types of `args` and filled in defaults; they live
/// until it returns. It may call back into its runtime. It must not throw or `longjmp`.
pub type plait_function = Option<
    unsafe extern "C" fn(
        context: *mut plait_context,
        args: *const plait_value,
        count: usize,
        user: *mut c_void,
    ),
>;

unsafe fn closure(function: plait_function, user: *mut c_void) -> Option<HostClosure> {
    // SAFETY: the two function types differ only in the names of layouts that are the same, as `layouts` tests.
    let function = unsafe { std::mem::transmute::<plait_function, Option<HostFn>>(function) }?;
    // SAFETY: the engine vouches for the function with its `user`.
    Some(unsafe { HostClosure::new(function, user) })
}

/// Declares a function for every language, such as `"Game.Add(int a, int b = 1) -> int"`,
/// `"Game.Average(float... values) -> float"` or `"Game.Bounds() -> (vec2, vec2)"`; or a method of a component or a
/// class, such as `"Body:Push(vec2 impulse)"`, whose `args[0]` is the entity or the object. With `overload` before it, it may
/// share its name with others. `user` must live as long as the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind(
    runtime: *mut plait_runtime,
    declaration: *const c_char,
    function: plait_function,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let declaration = text(declaration, "the declaration")?;
            let closure = required(closure(function, user), "the function")?;
            rt.declare(|api| api.bind(declaration, closure))
        })
    }
}

/// The half of `plait_return` that copies a value. Call `plait_return` instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_return_copy(context: *mut plait_context, value: *const plait_value) {
    or_fallback((), || {
        // SAFETY: the context of a running call, and a value that the engine made.
        unsafe {
            if let (Some(context), Some(value)) = (context.cast::<HostContext>().as_mut(), value.as_ref()) {
                context.add_result(value.raw());
            }
        }
        Ok(())
    })
}

/// The exported twin of the header's inline function.
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_return(context: *mut plait_context, value: plait_value) {
    // SAFETY: the engine vouches for its pointers.
    unsafe { plait_return_copy(context, &value) }
}

/// Fails the current call with a copy of `message`. It returns as usual; the script gets the error once the
/// function has returned too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_raise(context: *mut plait_context, message: *const c_char) {
    or_fallback((), || {
        // SAFETY: the context of a running call, and null or a C string.
        unsafe {
            let message = if message.is_null() { c"the call failed" } else { CStr::from_ptr(message) };
            if let Some(context) = context.cast::<HostContext>().as_mut() {
                context.raise(&message.to_string_lossy());
            }
        }
        Ok(())
    })
}

/// Inside a host function: says which script has called it. `entity` gets that of its instance, or `PLAIT_NO_ENTITY`.
/// `script` gets its name, which lives as long as the runtime, or "" for code of no instance or task. `task` gets the
/// task whose own code it is, or 0. Each place may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_get_caller(
    runtime: *mut plait_runtime,
    entity: *mut plait_entity,
    script: *mut *const c_char,
    task: *mut plait_task,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard_with_names(runtime, |rt, names| {
            let caller = rt.caller();
            write_if_wanted(entity, caller.entity);
            write_if_wanted(script, caller.script.map_or(c"".as_ptr(), |script| names.of(rt, script)));
            write_if_wanted(task, caller.task.unwrap_or(0));
            Ok(())
        })
    }
}

/// The C type of a component's field. Writing a number that does not fit is a script error.
#[derive(Clone, Copy)]
#[repr(u32)]
#[allow(dead_code)]
pub enum plait_field_type {
    /// `bool`.
    PLAIT_FIELD_BOOL = 0,
    /// `int32_t`.
    PLAIT_FIELD_I32 = 1,
    /// `float`.
    PLAIT_FIELD_F32 = 2,
    /// Three floats.
    PLAIT_FIELD_VEC3 = 3,
    /// `int8_t`.
    PLAIT_FIELD_I8 = 4,
    /// `uint8_t`.
    PLAIT_FIELD_U8 = 5,
    /// `int16_t`.
    PLAIT_FIELD_I16 = 6,
    /// `uint16_t`.
    PLAIT_FIELD_U16 = 7,
    /// `uint32_t`.
    PLAIT_FIELD_U32 = 8,
    /// `int64_t`.
    PLAIT_FIELD_I64 = 9,
    /// `uint64_t`; Lua and Snake see the same 64 bits as an int.
    PLAIT_FIELD_U64 = 10,
    /// `double`.
    PLAIT_FIELD_F64 = 11,
    /// Two floats.
    PLAIT_FIELD_VEC2 = 12,
    /// Four floats.
    PLAIT_FIELD_VEC4 = 13,
    /// Four floats: x, y, z, w.
    PLAIT_FIELD_QUAT = 14,
    /// `plait_entity`.
    PLAIT_FIELD_ENTITY = 15,
    /// `uint64_t`, as an opaque handle.
    PLAIT_FIELD_HANDLE = 16,
    /// `uint32_t`, as an entity; `UINT32_MAX` is none.
    PLAIT_FIELD_ENTITY32 = 17,
}

/// A field of a component, which scripts read and write in place.
#[repr(C)]
pub struct plait_field {
    /// As scripts spell it.
    pub name: *const c_char,
    /// Its C type.
    pub r#type: MaybeUninit<plait_field_type>,
    /// Its `offsetof`.
    pub offset: usize,
}

/// Gives the address of an entity's component, or NULL if it has none. It must move nothing and must not call
/// Plait. The address is used only until the engine next has control.
pub type plait_component_getter =
    Option<unsafe extern "C" fn(entity: plait_entity, user: *mut c_void) -> *mut c_void>;

/// Declares a component: a struct in the engine's own storage. `fields` is copied, and may be NULL if `count`
/// is 0. `user` must live as long as the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_component(
    runtime: *mut plait_runtime,
    name: *const c_char,
    fields: *const plait_field,
    count: usize,
    get: plait_component_getter,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers, and for the layout that it describes.
    unsafe {
        let convert = |field: &plait_field| {
            let ty = enum_member(field.r#type, plait_field_type::PLAIT_FIELD_ENTITY32, "plait_field_type")?;
            let name = text(field.name, "a field's name")?.to_owned();
            let layout = Layout::Scalar(FieldType::ALL[ty as usize].0);
            Ok(Field { name, layout, offset: field.offset, read_only: false })
        };
        guard(runtime, |rt| {
            let name = text(name, "the component's name")?;
            let fields =
                items(fields, count, "the field array")?.iter().map(convert).collect::<Result<_>>()?;
            let locator = Locator::new(required(get, "the component's getter")?, user);
            rt.declare(|api| api.bind_component(name, fields, locator))
        })
    }
}

/// Declares a member of a declared component or class that is not plain memory, such as `"Label.Text: string"`. `get`
/// takes the entity or the object and returns the value; `set` takes that and the value, and NULL makes it read-only.
/// Those of a static property, such as `"static Time.DeltaTime: f32"`, take no entity or object.
/// `user` must live as long as the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_property(
    runtime: *mut plait_runtime,
    declaration: *const c_char,
    get: plait_function,
    set: plait_function,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let declaration = text(declaration, "the declaration")?;
            let get = required(closure(get, user), "the property's getter")?;
            rt.declare(|api| api.bind_property(declaration, get, closure(set, user)))
        })
    }
}

/// A member of an enum.
#[repr(C)]
pub struct plait_enum_member {
    /// As scripts spell it.
    pub name: *const c_char,
    /// What the engine gets.
    pub value: i64,
}

/// Declares an enum, such as key codes, which later declarations may use as a type. Scripts write `Key.Space`;
/// a function gets an int, and only one of these. `members` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_enum(
    runtime: *mut plait_runtime,
    name: *const c_char,
    members: *const plait_enum_member,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { bind_enum(runtime, name, members, count, false) }
}

/// Declares an enum whose members are bits. A value of it is any combination of them, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_flags(
    runtime: *mut plait_runtime,
    name: *const c_char,
    members: *const plait_enum_member,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { bind_enum(runtime, name, members, count, true) }
}

unsafe fn bind_enum(
    runtime: *mut plait_runtime,
    name: *const c_char,
    members: *const plait_enum_member,
    count: usize,
    is_flags: bool,
) -> plait_status {
    // SAFETY: the caller's promise.
    unsafe {
        let convert =
            |member: &plait_enum_member| Ok((text(member.name, "a member's name")?.to_owned(), member.value));
        guard(runtime, |rt| {
            let name = text(name, "the enum's name")?;
            let members =
                items(members, count, "the member array")?.iter().map(convert).collect::<Result<_>>()?;
            rt.declare(|api| api.bind_enum(name, members, is_flags))
        })
    }
}

/// Declares a constant, such as `"Arena.Width"`, with a copy of a bool, a number, a string, a vector, an entity or
/// a handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_constant(
    runtime: *mut plait_runtime,
    name: *const c_char,
    value: plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let name = text(name, "the constant's name")?;
            let value = values(rt, &value, 1)?;
            rt.declare(|api| api.bind_constant(name, value.first()))
        })
    }
}

/// Makes a declared field, such as `"Body.Mass"`, read-only for scripts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_read_only(
    runtime: *mut plait_runtime,
    field: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let field = text(field, "the field's name")?;
            rt.declare(|api| api.set_read_only(field))
        })
    }
}

/// Describes something declared, for the bindings that editors show: `"Game.Add"`, `"Body"`, `"Body.Mass"`,
/// `"Body:Push"`, `"Key"` or `"Key.Space"`. `doc` is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_doc(
    runtime: *mut plait_runtime,
    name: *const c_char,
    doc: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let name = text(name, "the name")?;
            let doc = text(doc, "the description")?;
            rt.declare(|api| api.set_doc(name, doc))
        })
    }
}

/// Writes all declarations to a text file, for `plait bindings` and `plait check --api`. A file that already
/// says the same is left untouched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_save_declarations(
    runtime: *mut plait_runtime,
    path: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let path = text(path, "the path")?;
            write_file(path.as_ref(), rt.api().to_text().as_bytes())
        })
    }
}
