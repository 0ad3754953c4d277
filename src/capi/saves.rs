//! Saving entities' scripts and fields, and restoring them.

use super::arguments::items;
use super::entry::{plait_runtime, run, run_for_value};
use super::errors::plait_status;
use super::values::{plait_entity, plait_value};
use crate::runtime::Value;
use crate::runtime::saves::prefab;
use std::ffi::c_char;

/// Writes an entity's scripts and their public fields to `out`, as a string of versioned JSON that lives as
/// results do. A value that cannot be saved is left out, and one warning names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_save_entity(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_value(runtime, out, |rt, out| {
            out.push_text(&rt.save_entity(entity)?);
            Ok(())
        })
    }
}

/// Attaches the saved scripts that the entity lacks, and sets the saved fields. What cannot be restored, such as
/// a field that is gone or a script that is not loaded, is kept and written back by the next save; a script
/// that could not be attached is also this call's error, after all the rest is restored. Such a script is attached,
/// with its values, once it loads. Entities that refer to each other can be restored in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_restore_entity(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    json: *const c_char,
    length: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.restore_entity(entity, items(json.cast(), length, "the JSON")?)) }
}

/// `plait_save_entity` for `count` entities in one document, such as a prefab or a scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_save_entities(
    runtime: *mut plait_runtime,
    entities: *const plait_entity,
    count: usize,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_value(runtime, out, |rt, out| {
            let entities = items(entities, count, "the entity array")?.to_vec();
            out.push_text(&rt.save_entities(&entities)?);
            Ok(())
        })
    }
}

/// Writes to `out` a list of the ids that the entities of such a document had, in the order in which they were saved. It
/// lives as results do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_saved_entities(
    runtime: *mut plait_runtime,
    json: *const c_char,
    length: usize,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_value(runtime, out, |_, out| {
            let saved = prefab::read(items(json.cast(), length, "the JSON")?)?;
            out.push(Value::list(&Vec::from_iter(saved.iter().map(|saved| Value::Entity(saved.entity)))));
            Ok(())
        })
    }
}

/// `plait_restore_entity` for such a document. `entities` has a new id for each saved entity, in the order in which they
/// were saved. A field that referred to one of them gets its new id, and one that referred to any other entity stays as it
/// was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_restore_entities(
    runtime: *mut plait_runtime,
    entities: *const plait_entity,
    count: usize,
    json: *const c_char,
    length: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let entities = items(entities, count, "the entity array")?.to_vec();
            rt.restore_entities(&entities, items(json.cast(), length, "the JSON")?)
        })
    }
}
