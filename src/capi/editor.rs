//! What an editor needs: listings, statistics and a console.

use super::arguments::{c_string, enum_member, items, not_null, required, text};
use super::entry::{guard, plait_runtime, run_for_results};
use super::errors::plait_status;
use super::values::{plait_entity, plait_results};
use crate::languages::{CSHARP, LUA, SNAKE};
use crate::runtime::{Attachment, EVALUATED_FILE, LanguageId, Runtime, ScriptInfo, decode};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// A script's language.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum plait_language {
    /// C#.
    PLAIT_LANGUAGE_CSHARP = 0,
    /// Lua.
    PLAIT_LANGUAGE_LUA = 1,
    /// Snake.
    PLAIT_LANGUAGE_SNAKE = 2,
}

/// A script in a listing. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_script_info {
    /// As `plait_attach` takes it.
    pub name: *const c_char,
    /// As it was named when loaded.
    pub file: *const c_char,
    /// Its language.
    pub language: plait_language,
    /// False for a static class or a plain module.
    pub attachable: bool,
    /// From `plait_list_attached`: whether a fault has disabled that entity's instance.
    pub disabled: bool,
    /// How many entities have it.
    pub instances: u64,
    /// Callbacks, messages, calls and slices of tasks since `PLAIT_OPTION_STATISTICS` was set.
    pub calls: u64,
    /// The time that those took, with whatever they called.
    pub nanoseconds: u64,
    /// From `plait_list_attached`: whether that entity's instance is switched off.
    pub switched_off: bool,
    /// Its place in a frame, as it or the engine has set it.
    pub order: i32,
    /// How many faults its instances have had since it was last loaded, unreported repeats too.
    pub faults: u64,
}

/// Gets a script, which lives with its strings until the function returns. It may call back into the runtime.
pub type plait_script_visitor =
    Option<unsafe extern "C" fn(script: *const plait_script_info, user: *mut c_void)>;

impl From<LanguageId> for plait_language {
    fn from(language: LanguageId) -> Self {
        match language {
            CSHARP => Self::PLAIT_LANGUAGE_CSHARP,
            LUA => Self::PLAIT_LANGUAGE_LUA,
            SNAKE => Self::PLAIT_LANGUAGE_SNAKE,
            _ => unreachable!("the C API's runtimes have no other language"),
        }
    }
}

/// Lends `visit` the script in its C form.
fn describe_script(
    rt: &Runtime,
    script: &ScriptInfo,
    attachment: Option<&Attachment>,
    visit: impl FnOnce(&plait_script_info),
) {
    let name = c_string(&script.name);
    let file = c_string(&script.file);
    let statistics = rt.statistics(script.id);
    visit(&plait_script_info {
        name: name.as_ptr(),
        file: file.as_ptr(),
        language: script.language.into(),
        attachable: script.attachable,
        disabled: attachment.is_some_and(|attachment| !attachment.is_live),
        instances: script.instances as u64,
        calls: statistics.calls,
        nanoseconds: statistics.time.as_nanos() as u64,
        switched_off: attachment.is_some_and(|attachment| !attachment.is_switched_on),
        order: script.order,
        faults: script.faults,
    });
}

/// Visits every loaded script.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_scripts(
    runtime: *mut plait_runtime,
    visit: plait_script_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            for script in rt.scripts() {
                describe_script(rt, &script, None, |info| visit(info, user));
            }
            Ok(())
        })
    }
}

/// Visits the scripts on one entity, in attach order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_attached(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    visit: plait_script_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            for attachment in rt.attachments(entity) {
                let script = rt.script(attachment.script);
                describe_script(rt, &script, Some(&attachment), |info| visit(info, user));
            }
            Ok(())
        })
    }
}

/// Writes the bytes in use on a language's heap to `out`; for C#, those of the whole process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_get_memory(
    runtime: *mut plait_runtime,
    language: MaybeUninit<plait_language>,
    out: *mut u64,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            not_null(out, "the place for the size")?;
            let language = enum_member(language, plait_language::PLAIT_LANGUAGE_SNAKE, "plait_language")?;
            out.write(rt.memory_used(LanguageId(language as u32)) as u64);
            Ok(())
        })
    }
}

/// Runs `length` bytes of code in an instance's own language, as if they were in one of its methods, and gives their
/// values: for a console. The code is an expression or some statements, and may use private members. A fault is this
/// call's status, has "console" as its file, and disables nothing. `results` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_evaluate(
    runtime: *mut plait_runtime,
    entity: plait_entity,
    script: *const c_char,
    code: *const c_char,
    length: usize,
    results: *mut plait_results,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_for_results(runtime, results, |rt, out| {
            let instance = rt.find_instance(entity, text(script, "the script's name")?)?;
            let code = decode(EVALUATED_FILE, items(code.cast(), length, "the code")?)?;
            rt.evaluate(instance, &code, out)
        })
    }
}
