//! A frame, its phases, and the time between frames.

use super::arguments::{items, text, values, with_values};
use super::entry::{guard, plait_runtime, run};
use super::errors::plait_status;
use super::values::{plait_entity, plait_value};
use crate::platform::wipe_unused_stack;
use crate::runtime::{Budget, Error};
use std::ffi::c_char;
use std::time::Duration;

/// Runs one frame: pending `OnCreate`s, every `OnUpdate(dt)`, queued messages, and then tasks for
/// `task_budget_us` microseconds (with 0, none run). `dt` is in seconds. A script's fault goes to the error
/// handler, and the result is still `PLAIT_OK`. Inside a callback it gives `PLAIT_ERR_BUSY`.
///
/// With `PLAIT_OPTION_DETERMINISTIC` the budget is counted in fuel, at 50 for each microsecond.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_update(
    runtime: *mut plait_runtime,
    dt: f32,
    task_budget_us: u32,
) -> plait_status {
    let budget = Budget::Time(Duration::from_micros(task_budget_us.into()));
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.update(dt, budget)) }
}

/// Runs a callback now, such as `"OnFixedUpdate"`, on every enabled instance that has it, in the order of a frame.
/// Pending `OnCreate`s run first. A callback may take fewer parameters than there are `args`. A script's fault goes to
/// the error handler, and the result is still `PLAIT_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_run_phase(
    runtime: *mut plait_runtime,
    callback: *const c_char,
    args: *const plait_value,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let callback = text(callback, "the callback's name")?;
            with_values(rt, args, count, |args| rt.run_phase(callback, args))
        })
    }
}

/// `plait_run_phase` for the scripts of one entity. It is no error if none has the callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_run_phase_on(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    callback: *const c_char,
    args: *const plait_value,
    count: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let callback = text(callback, "the callback's name")?;
            with_values(rt, args, count, |args| rt.run_batch(callback, &[entity], args))
        })
    }
}

/// `plait_run_phase_on` for each of `entity_count` entities in turn, at a fraction of the cost. `args` has `args_each`
/// values for the first entity, then as many for the second, and so on. An entity may be listed more than once. Both
/// arrays are copied before any script runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_run_batch(
    runtime: *mut plait_runtime,
    callback: *const c_char,
    entities: *const plait_entity,
    entity_count: usize,
    args: *const plait_value,
    args_each: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let callback = text(callback, "the callback's name")?;
            // A callback may have the engine add to its list, which may then move.
            let entities = items(entities, entity_count, "the entity array")?.to_vec();
            let Some(count) = entity_count.checked_mul(args_each) else {
                return Err(Error::argument(format!("each entity has the impossible count {args_each}")));
            };
            rt.run_batch(callback, &entities, values(rt, args, count)?.as_slice())
        })
    }
}

/// Gives a script its place in frames, phases and messages: lower is earlier, and the default is 0. This overrides what
/// the script says of itself, also after a reload.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_order(
    runtime: *mut plait_runtime,
    script: *const c_char,
    order: i32,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.set_order(rt.find_script(text(script, "the script's name")?)?, order);
            Ok(())
        })
    }
}

/// Sets what `plait_update` multiplies its `dt` by, for `OnUpdate` and for game time. With 0 the game is paused, and only
/// waits in unscaled time go on. The default is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_time_scale(runtime: *mut plait_runtime, scale: f32) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.set_time_scale(scale)) }
}

/// Takes in the edits that `PLAIT_OPTION_WATCH` has found, as a frame would, for an editor that is not playing. It does
/// not wait for a compiler, so call it regularly. Inside a callback it gives `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_apply_edits(runtime: *mut plait_runtime) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.apply_edits()) }
}

/// The budget with which `plait_collect` collects all garbage, however long that takes.
pub const PLAIT_COLLECT_ALL: u32 = u32::MAX;

/// Gives the collectors up to `budget_us` microseconds that a frame has left over, so that they need less of the next.
/// Then it releases the objects that no script holds. Inside a callback it gives `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_collect(runtime: *mut plait_runtime, budget_us: u32) -> plait_status {
    let budget = (budget_us != PLAIT_COLLECT_ALL).then(|| Duration::from_micros(budget_us.into()));
    if budget.is_none() {
        // C# wipes only the stack below its own frames. Those that lead to it must be wiped before they are made.
        wipe_unused_stack();
    }
    // SAFETY: the engine vouches for its pointers.
    unsafe { run(runtime, |rt| rt.collect(budget)) }
}
