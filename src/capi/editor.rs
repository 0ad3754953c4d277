//! What an editor needs: listings, statistics and saved scenes.

use super::arguments::{c_string, enum_member, items, not_null, required, text};
use super::declare::plait_enum_member;
use super::entry::{guard, plait_runtime, run, run_for_value};
use super::errors::plait_status;
use super::values::{plait_entity, plait_value};
use crate::languages::{CSHARP, LUA, SNAKE};
use crate::runtime::{FieldInfo, LanguageId, Runtime, ScriptInfo, Type};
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
    disabled: bool,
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
        disabled,
        instances: script.instances as u64,
        calls: statistics.calls,
        nanoseconds: statistics.time.as_nanos() as u64,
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
                describe_script(rt, &script, false, |info| visit(info, user));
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
                describe_script(rt, &script, !attachment.is_live, |info| visit(info, user));
            }
            Ok(())
        })
    }
}

/// A script's public field. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_field_info {
    /// As `plait_get_field` takes it.
    pub name: *const c_char,
    /// As a declaration spells it: "float", "entity", "list", "any" and so on, or an enum's name.
    pub r#type: *const c_char,
    /// What a new instance has.
    pub default_value: plait_value,
    /// The script's description of it, or "".
    pub tooltip: *const c_char,
    /// Whether `minimum` and `maximum` are set. They are a hint for a slider; Plait does not enforce them.
    pub has_range: bool,
    /// The low end of the range.
    pub minimum: f64,
    /// The high end of the range.
    pub maximum: f64,
    /// For an enum, whose values are ints: `member_count` members.
    pub members: *const plait_enum_member,
    /// 0 for any other type.
    pub member_count: usize,
}

/// Gets a field, which lives with all that it points to until the function returns.
pub type plait_field_visitor =
    Option<unsafe extern "C" fn(field: *const plait_field_info, user: *mut c_void)>;

/// Lends `visit` the field in its C form.
fn describe_field(field: &FieldInfo, visit: impl FnOnce(&plait_field_info)) {
    let name = c_string(&field.name);
    let ty = c_string(field.ty.name());
    let tooltip = c_string(&field.tooltip);
    let members = if let Type::Enum(declared) = &field.ty { declared.members.as_slice() } else { &[] };
    let names: Vec<_> = members.iter().map(|(name, value)| (c_string(name), *value)).collect();
    let members: Vec<_> =
        names.iter().map(|(name, value)| plait_enum_member { name: name.as_ptr(), value: *value }).collect();
    let (minimum, maximum) = field.range.unwrap_or_default();
    visit(&plait_field_info {
        name: name.as_ptr(),
        r#type: ty.as_ptr(),
        default_value: field.default.first().into(),
        tooltip: tooltip.as_ptr(),
        has_range: field.range.is_some(),
        minimum,
        maximum,
        members: members.as_ptr(),
        member_count: members.len(),
    });
}

/// Visits a script's public fields. No callback runs and nothing is attached, though the code that gives the
/// defaults may run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_fields(
    runtime: *mut plait_runtime,
    script: *const c_char,
    visit: plait_field_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            let script = rt.find_script(text(script, "the script's name")?)?;
            for field in rt.fields(script)? {
                describe_field(&field, |info| visit(info, user));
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
