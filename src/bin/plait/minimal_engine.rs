//! The smallest engine: entities that each have a `Transform`.

use plait::runtime::{Api, Entity, Field, FieldType, Layout, Locator, Result, Runtime};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::mem::offset_of;

/// Entities below this have a `Transform`.
pub const ENTITIES: usize = 4096;

#[repr(C)]
struct Transform {
    position: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
}

type Storage = [UnsafeCell<Transform>; ENTITIES];

pub fn declare(rt: &Runtime) -> Result<()> {
    let at_origin = |_| {
        UnsafeCell::new(Transform { position: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] })
    };
    let storage = Vec::from_iter((0..ENTITIES).map(at_origin)).leak();
    let field = |name: &str, ty, offset| Field {
        name: name.into(),
        layout: Layout::Scalar(ty),
        offset,
        read_only: false,
    };
    let fields = vec![
        field("Position", FieldType::Vec3, offset_of!(Transform, position)),
        field("Rotation", FieldType::Quat, offset_of!(Transform, rotation)),
        field("Scale", FieldType::Vec3, offset_of!(Transform, scale)),
    ];
    // SAFETY: the storage is never freed, and `locate` gives structs that hold these fields.
    let locator = unsafe { Locator::new(locate, storage.as_mut_ptr().cast()) };
    rt.declare(|api| api.bind_component("Transform", fields, locator))
}

/// Takes an engine's declarations, or else makes those of this one.
pub fn declare_or(rt: &Runtime, engines: Option<Api>) -> Result<()> {
    let Some(declared) = engines else { return declare(rt) };
    rt.declare(|api| {
        *api = declared;
        Ok(())
    })
}

unsafe extern "C" fn locate(entity: Entity, storage: *mut c_void) -> *mut c_void {
    // SAFETY: `declare` passed this storage.
    let storage = unsafe { &*storage.cast::<Storage>() };
    usize::try_from(entity)
        .ok()
        .and_then(|i| storage.get(i))
        .map_or(std::ptr::null_mut(), |cell| cell.get().cast())
}
