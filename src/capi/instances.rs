//! Scripts on entities.

use super::arguments::{text, values};
use super::entry::{guard, plait_runtime, run, run_for_results, run_for_value};
use super::errors::plait_status;
use super::values::{plait_entity, plait_results, plait_value};
use std::ffi::c_char;

/// Makes an instance of a script on an entity, with default fields that can be set at once. `OnCreate` runs at
/// the start of the next frame, or before the instance's first call or message. `script` is a C# class's full
/// name, a Lua or Snake file's path below its loaded folder with no extension, or the last part of either. An
/// entity holds any number of scripts, but each only once. Inside a host function the instance is charged to the
/// script that called it, and `PLAIT_ERR_MEMORY` says that this script has spawned too many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_attach(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let script = rt.find_script(text(script, "the script's name")?)?;
            rt.attach(entity, script)?;
            Ok(())
        })
    }
}

/// Removes a script from an entity, or with NULL all that it has, if any. `OnDestroy` runs before this returns,
/// so call it while the entity still has its components. An instance that is running finishes its current call.
/// A restored script that still waits for its file to load is forgotten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_detach(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            if script.is_null() {
                rt.detach_all(entity);
            } else {
                rt.detach_named(entity, text(script, "the script's name")?)?;
            }
            Ok(())
        })
    }
}

/// Reads an instance's field into `out`, which lives as results do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_get_field(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script: *const c_char,
    field: *const c_char,
    out: *mut plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_value(runtime, out, |rt, out| {
            let instance = rt.find_instance(entity, text(script, "the script's name")?)?;
            rt.get_field(instance, text(field, "the field's name")?, out)
        })
    }
}

/// Sets an instance's field to a copy of `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_field(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script: *const c_char,
    field: *const c_char,
    value: plait_value,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let instance = rt.find_instance(entity, text(script, "the script's name")?)?;
            let field = text(field, "the field's name")?;
            let value = values(rt, &value, 1)?;
            rt.set_field(instance, field, value.first())
        })
    }
}

/// Calls a method now, on the first of the entity's scripts that has it, else `PLAIT_ERR_NOT_FOUND`. A fault is
/// this call's status, and disables nothing. A method that has run away on two entities gives that error at once
/// until its script is reloaded. `results` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_call_method(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    method: *const c_char,
    args: *const plait_value,
    count: usize,
    results: *mut plait_results,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_results(runtime, results, |rt, out| {
            let method = text(method, "the method's name")?;
            let args = values(rt, args, count)?;
            rt.call_method(entity, method, args.as_slice(), out)
        })
    }
}

/// Queues a message, with a copy of `args`, for every script on the entity that has the method; none having it
/// is no error. It is delivered after the next `OnUpdate`s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_send(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    method: *const c_char,
    args: *const plait_value,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let method = text(method, "the method's name")?;
            let args = values(rt, args, count)?;
            rt.send(entity, method, args.as_slice())
        })
    }
}

/// Queues a message, with a copy of `args`, for every script on every entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_broadcast(
    runtime: *mut plait_runtime,
    method: *const c_char,
    args: *const plait_value,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let method = text(method, "the method's name")?;
            let args = values(rt, args, count)?;
            rt.broadcast(method, args.as_slice())
        })
    }
}
