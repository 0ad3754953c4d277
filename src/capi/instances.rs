//! Scripts on entities.

use super::arguments::{c_text, not_null, optional_text, text, utf8, values, with_values};
use super::entry::{guard, plait_runtime, run, run_for_results, run_for_value};
use super::errors::plait_status;
use super::values::{plait_entity, plait_results, plait_value};
use crate::runtime::{Error, InstanceState};
use std::ffi::c_char;

const METHODS_NAME: &str = "the method's name";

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

/// Switches a script on an entity off or on, or with NULL all that it has. One that is off gets no updates, phases,
/// messages or events, and its tasks stand still; its methods can still be called. If this is a change and the instance
/// has had its `OnCreate`, its `OnDisable` or `OnEnable` runs before this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_enabled(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script_or_null: *const c_char,
    enabled: bool,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            rt.set_enabled(entity, optional_text(script_or_null, "the script's name")?, enabled)
        })
    }
}

/// How a script on an entity is. It is alive from `PLAIT_INSTANCE_SWITCHED_OFF` up.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum plait_instance_state {
    /// The entity does not have it.
    PLAIT_INSTANCE_ABSENT = 0,
    /// A fault has disabled it, or its script is gone.
    PLAIT_INSTANCE_FAULTED = 1,
    /// The engine or a script has switched it off.
    PLAIT_INSTANCE_SWITCHED_OFF = 2,
    /// It runs.
    PLAIT_INSTANCE_ENABLED = 3,
}

impl From<InstanceState> for plait_instance_state {
    fn from(state: InstanceState) -> Self {
        match state {
            InstanceState::Absent => Self::PLAIT_INSTANCE_ABSENT,
            InstanceState::Faulted => Self::PLAIT_INSTANCE_FAULTED,
            InstanceState::SwitchedOff => Self::PLAIT_INSTANCE_SWITCHED_OFF,
            InstanceState::Enabled => Self::PLAIT_INSTANCE_ENABLED,
        }
    }
}

/// Writes the state of a script on an entity to `out`, or with NULL the highest state of any that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_get_instance_state(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script_or_null: *const c_char,
    out: *mut plait_instance_state,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            not_null(out, "the place for the state")?;
            out.write(rt.state_on(entity, optional_text(script_or_null, "the script's name")?)?.into());
            Ok(())
        })
    }
}

/// Lets a script that a fault has disabled run again with no reload, or with NULL all such scripts of the entity. It keeps
/// its fields. If its `OnCreate` had failed or its memory was taken away, `OnCreate` runs again in the next frame. The
/// error handler may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_revive(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script_or_null: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.revive(entity, optional_text(script_or_null, "the script's name")?)) }
}

/// Reads an instance's field into `out`, which lives as results do. `field` may be a path to a part of one, such as
/// `waves[2].enemies["rat"]`. Lists count from 0 in every language.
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

/// Sets an instance's field, or the part of one that a path leads to, to a copy of `value`. The index just past a list's end
/// adds an item, and there nil adds a default one.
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

/// Takes the item that a path leads to out of its list, or the entry out of its map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_remove_item(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script: *const c_char,
    path: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let instance = rt.find_instance(entity, text(script, "the script's name")?)?;
            rt.remove_item(instance, text(path, "the path")?)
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
            let name = c_text(method, METHODS_NAME)?;
            with_values(rt, args, count, |args| match rt.known_method(name.to_bytes()) {
                Some(symbol) => rt.invoke_method(entity, symbol, args, out),
                None => rt.call_method(entity, utf8(name, METHODS_NAME)?, args, out),
            })
        })
    }
}

/// A method's name, prepared for one runtime. Never 0. It needs no release, and holds across reloads.
pub type plait_method = u32;

/// Prepares a name once, for `plait_invoke_method`. No script need have the method yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_resolve_method(
    runtime: *mut plait_runtime,
    method: *const c_char,
    out: *mut plait_method,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            not_null(out, "the place for the handle")?;
            out.write(0);
            out.write(rt.method_named(text(method, METHODS_NAME)?).index() as plait_method + 1);
            Ok(())
        })
    }
}

/// `plait_call_method` with a prepared name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_invoke_method(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    method: plait_method,
    args: *const plait_value,
    count: usize,
    results: *mut plait_results,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_results(runtime, results, |rt, out| {
            let Some(symbol) = rt.method_at((method as usize).wrapping_sub(1)) else {
                return Err(Error::not_found(format!(
                    "{method} is not a method that this runtime has prepared"
                )));
            };
            with_values(rt, args, count, |args| rt.invoke_method(entity, symbol, args, out))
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
            let name = c_text(method, METHODS_NAME)?;
            with_values(rt, args, count, |args| match rt.known_method(name.to_bytes()) {
                Some(symbol) => rt.send_known(entity, symbol, args),
                None => rt.send(entity, utf8(name, METHODS_NAME)?, args),
            })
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
            let method = text(method, METHODS_NAME)?;
            with_values(rt, args, count, |args| rt.broadcast(method, args))
        })
    }
}
