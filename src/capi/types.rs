//! Declaring the engine's structs and classes, and fields that are made of other types.

use super::arguments::{items, optional_text, required, text, write_if_wanted};
use super::entry::{guard, plait_runtime};
use super::errors::plait_status;
use super::values::{plait_entity, plait_type_id, plait_vec3, plait_vec4};
use crate::runtime::{FieldDeclaration, Lister, Result};
use std::ffi::{c_char, c_void};

/// `color`: four floats, which scripts know as the struct `Color` with the fields `R`, `G`, `B` and `A`.
pub const PLAIT_TYPE_COLOR: plait_type_id = 1;
/// `color32`: the same in four bytes, as `Color32`.
pub const PLAIT_TYPE_COLOR32: plait_type_id = 2;
/// `mat3`: nine floats, column by column, as `Matrix3` with the columns `X`, `Y` and `Z`.
pub const PLAIT_TYPE_MAT3: plait_type_id = 3;
/// `mat4`: sixteen floats, as `Matrix4` with the columns `X`, `Y`, `Z` and `W`.
pub const PLAIT_TYPE_MAT4: plait_type_id = 4;

/// `color`.
#[repr(C)]
pub struct plait_color {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

/// `color32`.
#[repr(C)]
pub struct plait_color32 {
    pub r: u8,
    pub g: u8,
    pub b: u8,
    pub a: u8,
}

/// `mat3`.
#[repr(C)]
pub struct plait_mat3 {
    pub columns: [plait_vec3; 3],
}

/// `mat4`.
#[repr(C)]
pub struct plait_mat4 {
    pub columns: [plait_vec4; 4],
}

/// A field of a struct or a component, with its type as text.
#[repr(C)]
pub struct plait_member {
    /// As scripts spell it.
    pub name: *const c_char,
    /// `bool`, `i8` to `u64`, `f32`, `f64`, `vec2` to `vec4`, `quat`, `entity`, `entity32`, `handle`, `color`, `color32`,
    /// `mat3`, `mat4`, a declared struct, or a declared enum with the integer that holds it, as in `Layer:u8`. Any may be
    /// followed by the lengths of an array, as in `f32[4]`.
    pub r#type: *const c_char,
    /// Its `offsetof`.
    pub offset: usize,
}

unsafe fn declarations<'a>(members: *const plait_member, count: usize) -> Result<Vec<FieldDeclaration<'a>>> {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        let convert = |member: &plait_member| {
            let name = text(member.name, "a member's name")?;
            Ok(FieldDeclaration {
                name,
                layout: text(member.r#type, "a member's type")?,
                offset: member.offset,
            })
        };
        items(members, count, "the member array")?.iter().map(convert).collect()
    }
}

/// Declares a struct of `size` bytes, which later declarations may use as a type. It is copied as bytes, so members that
/// you leave out pass through scripts unchanged, and are zero in a struct that a script makes. `out` gets the id for
/// `plait_struct`, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_struct(
    runtime: *mut plait_runtime,
    name: *const c_char,
    members: *const plait_member,
    count: usize,
    size: usize,
    out: *mut plait_type_id,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers, and for the layout that it describes.
    unsafe {
        write_if_wanted(out, 0);
        guard(runtime, |rt| {
            let name = text(name, "the struct's name")?;
            let members = declarations(members, count)?;
            let declared =
                rt.declare(|api| api.bind_struct(name, api.parse_fields(name, &members)?, size))?;
            write_if_wanted(out, declared.number.0);
            Ok(())
        })
    }
}

/// Adds fields to a declared component. Unlike those of `plait_bind_component`, they may be structs, arrays and enums.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_fields(
    runtime: *mut plait_runtime,
    component: *const c_char,
    members: *const plait_member,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers, and for the layout that it describes.
    unsafe {
        guard(runtime, |rt| {
            let component = text(component, "the component's name")?;
            let members = declarations(members, count)?;
            rt.declare(|api| api.bind_fields(component, api.parse_fields(component, &members)?))
        })
    }
}

/// Writes up to `capacity` of the entities that have a component to `out`, and returns how many have it. Plait asks with
/// a `capacity` of 0 for the count alone. It must move nothing and must not call Plait.
pub type plait_entity_lister =
    Option<unsafe extern "C" fn(out: *mut plait_entity, capacity: usize, user: *mut c_void) -> usize>;

/// Lets scripts visit the entities that have a declared component. A query for several components needs a lister for
/// one of them, and uses that of the rarest. `user` must live as long as the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_component_lister(
    runtime: *mut plait_runtime,
    component: *const c_char,
    list: plait_entity_lister,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let component = text(component, "the component's name")?;
            let lister = Lister::new(required(list, "the lister")?, user);
            rt.declare(|api| api.set_lister(component, lister))
        })
    }
}

/// Declares a type of engine object, such as `"Texture"`, which later declarations may use as a type. `base` is a
/// declared class or NULL. Give it methods with `plait_bind` and properties with `plait_bind_property`; their `args[0]`
/// is the object. `out` gets the id for `plait_wrap_object`, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_class(
    runtime: *mut plait_runtime,
    name: *const c_char,
    base: *const c_char,
    out: *mut plait_type_id,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        write_if_wanted(out, 0);
        guard(runtime, |rt| {
            let name = text(name, "the class's name")?;
            let base = optional_text(base, "the base's name")?;
            write_if_wanted(out, rt.declare(|api| api.bind_class(name, base))?.number.0);
            Ok(())
        })
    }
}

/// Declares an attribute that scripts may put on their fields, such as `"Asset(string kind, bool required = false)"`.
/// Its parameters are bools, numbers, strings and enums. `plait_list_fields` gives each use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_bind_attribute(
    runtime: *mut plait_runtime,
    declaration: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let declaration = text(declaration, "the declaration")?;
            rt.declare(|api| api.bind_attribute(declaration))
        })
    }
}
