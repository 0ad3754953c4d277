//! Snapshots, the checksum, and saved worlds.

use super::arguments::{c_string, items, not_null, write_if_wanted};
use super::entry::{guard, or_fallback, plait_runtime, run_alone, run_for_bytes};
use super::errors::plait_status;
use super::values::{plait_callable, plait_value};
use crate::runtime::{Callable, Error, ObjectHooks, ObjectId, Result, Snapshot, Value};
use bumpalo::Bump;
use std::ffi::{c_char, c_void};
use std::rc::Rc;

/// A copy of all that scripts own, for the runtime that took it.
pub struct plait_snapshot(Snapshot);

/// Takes a snapshot. If `*snapshot` is NULL, it gets a new one for you to free. Otherwise that one is written over,
/// with no allocation unless the world has grown. A warning names what cannot be captured, such as an open file.
///
/// Inside a callback or a handler, this and the other functions of snapshots, checksums and worlds give `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_snapshot_take(
    runtime: *mut plait_runtime,
    snapshot: *mut *mut plait_snapshot,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_alone(runtime, |rt| {
            not_null(snapshot, "the place for the snapshot")?;
            if let Some(reused) = snapshot.read().as_ref() {
                return rt.take_snapshot(&reused.0);
            }
            let made = rt.new_snapshot();
            rt.take_snapshot(&made)?;
            snapshot.write(Box::into_raw(Box::new(plait_snapshot(made))));
            Ok(())
        })
    }
}

/// Puts scripts back as they were when the snapshot was taken. No script runs. Any snapshot may be restored any number of
/// times, in any order. One that was taken before a load, a reload, an unload or a declaration gives
/// `PLAIT_ERR_NOT_FOUND`, and changes nothing; it can be taken again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_snapshot_restore(
    runtime: *mut plait_runtime,
    snapshot: *const plait_snapshot,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_alone(runtime, |rt| {
            not_null(snapshot, "the snapshot")?;
            rt.restore_snapshot(&(*snapshot).0)
        })
    }
}

/// Frees a snapshot, on any thread, and before or after its runtime. NULL is allowed. What only the snapshot held is let
/// go in the next frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_snapshot_free(snapshot: *mut plait_snapshot) {
    or_fallback((), || {
        if !snapshot.is_null() {
            // SAFETY: it came from `plait_snapshot_take`, and the engine frees it once.
            drop(unsafe { Box::from_raw(snapshot) });
        }
        Ok(())
    });
}

/// Writes a hash of all that scripts own. With `PLAIT_OPTION_DETERMINISTIC`, runtimes that are in step have the same one
/// on every machine. It costs about as much as `plait_save_world`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_checksum(runtime: *mut plait_runtime, checksum: *mut u64) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        write_if_wanted(checksum, 0);
        run_alone(runtime, |rt| {
            not_null(checksum, "the place for the checksum")?;
            checksum.write(rt.checksum()?);
            Ok(())
        })
    }
}

/// Writes all that scripts own, tasks where they stand included, as versioned bytes that live as results do. A warning
/// names what cannot be saved, with the field that holds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_save_world(
    runtime: *mut plait_runtime,
    bytes: *mut *const c_void,
    length: *mut usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run_for_bytes(runtime, bytes, length, |rt| rt.save_world()) }
}

/// Replaces all that scripts own with a saved world, whose scripts must be loaded. They may have been patched since. No
/// `OnDestroy` or `OnCreate` runs, and each instance then gets `OnRestore`, so restore your own components first. Bytes
/// that are cut short, altered or from a newer Plait are refused, and the running world goes on as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_load_world(
    runtime: *mut plait_runtime,
    bytes: *const c_void,
    length: usize,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { run_alone(runtime, |rt| rt.load_world(items(bytes.cast(), length, "the saved world")?)) }
}

/// After `plait_load_world` and before the next frame: `saved` is a handle that the engine had retained when the world was
/// saved, and `function` gets a handle for the same function in the loaded world. Release it with `plait_release`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_loaded_function(
    runtime: *mut plait_runtime,
    saved: plait_callable,
    function: *mut plait_callable,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        write_if_wanted(function, 0);
        guard(runtime, |rt| {
            not_null(function, "the place for the function")?;
            function.write(rt.loaded_function(Callable(saved))?.0);
            Ok(())
        })
    }
}

/// Writes a key for an object or a buffer that scripts hold, which is the same in every run. `type` is its class, or such
/// as `buffer<f32>`. Returns false if it has none.
pub type plait_save_object_function = Option<
    unsafe extern "C" fn(
        r#type: *const c_char,
        object: plait_value,
        key: *mut u64,
        user: *mut c_void,
    ) -> bool,
>;

/// Finds the object that had this key, and wraps it into `object`. Returns false if there is none any more. The load may
/// yet be refused.
pub type plait_load_object_function = Option<
    unsafe extern "C" fn(
        r#type: *const c_char,
        key: u64,
        object: *mut plait_value,
        user: *mut c_void,
    ) -> bool,
>;

/// Says how the engine's objects are named in saved worlds and checksums. An object that has no key, or is not found again,
/// is named in a warning, and is a withdrawn one after the load. The hooks may wrap and describe objects, but a call that
/// could run a script gives `PLAIT_ERR_BUSY`. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_object_hooks(
    runtime: *mut plait_runtime,
    save: plait_save_object_function,
    load: plait_load_object_function,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.set_object_hooks(Some(Rc::new(EngineHooks { save, load, user })));
            Ok(())
        })
    }
}

struct EngineHooks {
    save: plait_save_object_function,
    load: plait_load_object_function,
    user: *mut c_void,
}

impl ObjectHooks for EngineHooks {
    fn key_of(&self, object: Value) -> Option<u64> {
        let type_name = c_string(object.type_name());
        let mut key = 0;
        // SAFETY: the engine vouches for its function.
        unsafe { (self.save?)(type_name.as_ptr(), object.into(), &mut key, self.user) }.then_some(key)
    }

    fn find(&self, type_name: &str, key: u64) -> Result<Option<ObjectId>> {
        let Some(load) = self.load else { return Ok(None) };
        let mut object = plait_value::from(Value::Nil);
        // SAFETY: the engine vouches for its function.
        if !unsafe { load(c_string(type_name).as_ptr(), key, &mut object, self.user) } {
            return Ok(None);
        }
        let arena = Bump::new();
        // SAFETY: it vouches for the value that it has written, too.
        match unsafe { object.raw().import(&arena) }? {
            Value::Object(object) => Ok(Some(object.id)),
            Value::Nil => Ok(None),
            other => Err(Error::argument(format!(
                "the engine has given {} for the {type_name} {key}, and no object",
                other.type_name()
            ))),
        }
    }
}
