//! Tests that Rust and the C side agree on every layout and number that both declare.

use super::handles::*;
use super::native::*;
use super::tools::*;
use crate::lua::state::registry::RegistryTable;
use crate::runtime::{
    EngineAllocator, EngineObject, FieldType, HOST_CALL_FUEL, HostContext, ListedCall, Poll, Progress,
    SAMPLE_IS_DUE, SKIP, STRUCT_ALIGNMENT, Symbol, TASK_IS_PAUSED,
};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

/// Sizes, offsets and values, by the names that `layouts.c` gives them.
type Facts = BTreeMap<String, usize>;

#[repr(C)]
struct LayoutFact {
    name: *const c_char,
    value: usize,
}

unsafe extern "C" {
    /// The first of a list that ends with a null name.
    static plait_lua_layout_facts: LayoutFact;
}

fn facts_of_c() -> Facts {
    let mut facts = Facts::new();
    let mut fact = &raw const plait_lua_layout_facts;
    // SAFETY: this stays within the list, whose names are string literals.
    unsafe {
        while !(*fact).name.is_null() {
            facts.insert(CStr::from_ptr((*fact).name).to_string_lossy().into_owned(), (*fact).value);
            fact = fact.add(1);
        }
    }
    facts
}

fn size_of_field<Struct, Field>(_: fn(Struct) -> Field) -> usize {
    size_of::<Field>()
}

/// Adds a struct's size, and the offset and size of each field. It does not compile if a field is left out.
macro_rules! add_struct {
    ($facts:ident, $name:ident: $($field:ident),+) => {
        let _names_every_field = |$name { $($field: _),+ }: $name| ();
        $facts.insert(format!("size of {}", stringify!($name)), size_of::<$name>());
        $(
            let path = format!("{}.{}", stringify!($name), stringify!($field).trim_start_matches("r#"));
            $facts.insert(format!("offset of {path}"), std::mem::offset_of!($name, $field));
            $facts.insert(format!("size of {path}"), size_of_field(|whole: $name| whole.$field));
        )+
    };
}

fn facts_of_rust() -> Facts {
    let numbers = [
        ("size of PollAnswer", size_of::<Poll>()),
        ("size of VectorKind", size_of::<VectorKind>()),
        ("MOST_PARAMETERS", MOST_PARAMETERS),
        ("MOST_RESULTS", MOST_RESULTS),
        ("FAULT_NONE", LimitFault::None as usize),
        ("FAULT_TIMEOUT", LimitFault::Timeout as usize),
        ("FAULT_MEMORY", LimitFault::Memory as usize),
        ("SUSPENSION_NONE", Suspension::None as usize),
        ("SUSPENSION_PREEMPTED", Suspension::Preempted as usize),
        ("SUSPENSION_WAIT", Suspension::Wait as usize),
        ("POLL_ANSWER_CONTINUE", Poll::Continue as usize),
        ("POLL_ANSWER_YIELD", Poll::Yield as usize),
        ("POLL_ANSWER_TIMEOUT", Poll::Timeout as usize),
        ("TRACING_OFF", TracingLevel::Off as usize),
        ("TRACING_BREAKPOINTS", TracingLevel::Breakpoints as usize),
        ("TRACING_EVERY_LINE", TracingLevel::EveryLine as usize),
        ("TASK_IS_PAUSED", TASK_IS_PAUSED as usize),
        ("SAMPLE_IS_DUE", SAMPLE_IS_DUE as usize),
        ("KIND_NONE", VectorKind::None as usize),
        ("KIND_VEC2", VectorKind::Vec2 as usize),
        ("KIND_VEC3", VectorKind::Vec3 as usize),
        ("KIND_VEC4", VectorKind::Vec4 as usize),
        ("KIND_QUAT", VectorKind::Quat as usize),
        ("PLAIT_FIELD_BOOL", FieldType::Bool as usize),
        ("PLAIT_FIELD_U8", FieldType::U8 as usize),
        ("PLAIT_FIELD_ENTITY", FieldType::Entity as usize),
        ("PLAIT_FIELD_ENTITY32", FieldType::Entity32 as usize),
        ("PLAIT_FIELD_I32", FieldType::I32 as usize),
        ("PLAIT_FIELD_F32", FieldType::F32 as usize),
        ("PLAIT_FIELD_VEC2", FieldType::Vec2 as usize),
        ("PLAIT_FIELD_VEC3", FieldType::Vec3 as usize),
        ("HOST_CALL_FUEL", HOST_CALL_FUEL as usize),
        ("TYPE_WITHOUT_FAST_PATH", TYPE_WITHOUT_FAST_PATH as usize),
        ("TYPE_ENUM", TYPE_ENUM as usize),
        ("TYPE_COMPONENT", TYPE_COMPONENT as usize),
        ("TYPE_INT32", TYPE_INT32 as usize),
        ("MOST_STRUCT_BYTES", MOST_STRUCT_BYTES),
        ("STRUCT_ALIGNMENT", STRUCT_ALIGNMENT),
        ("MOST_QUERIED", MOST_QUERIED),
        ("ROSTER_SKIP", SKIP as usize),
        ("NO_METHOD", Symbol::NONE.index()),
        ("USE_UNKNOWN", ResultUse::Unknown as usize),
        ("USE_OTHER", ResultUse::Other as usize),
        ("USE_ASSIGNED_TO", ResultUse::AssignedTo as usize),
        ("USE_CHANGED_OTHERWISE", ResultUse::ChangedOtherwise as usize),
        ("TABLE_INSTANCES", RegistryTable::Instances as usize),
        ("TABLE_FUNCTIONS", RegistryTable::Functions as usize),
        ("TABLE_METHOD_NAMES", RegistryTable::MethodNames as usize),
        ("TABLE_METATABLES_OF_SCRIPTS", RegistryTable::MetatablesOfScripts as usize),
        ("size of EngineAllocator", size_of::<EngineAllocator>()),
        ("offset of EngineObject.address", EngineObject::ADDRESS_OFFSET),
        ("offset of EngineObject.id", EngineObject::ID_OFFSET),
        ("offset of EngineObject.length", EngineObject::LENGTH_OFFSET),
        ("offset of EngineObject.is_read_only", EngineObject::READ_ONLY_OFFSET),
    ];
    let mut facts = Facts::from(numbers.map(|(name, value)| (name.to_owned(), value)));

    add_struct!(facts, NativeState:
        fuel, alarm, instance, host_epoch, stack_floor, after_host_call, arena, memory_used, memory_limit,
        sample_above, until_sample, unmetered_bytes, has_samples, sample_needs_line, is_poll_due,
        is_deterministic, suspendable, fault, suspension, overdue_polls, vector_metatable, tables, structs,
        struct_count, maths, uncounted_fuel, open_files, last_file_serial, has_c_modules, message_handler,
        convert_value, name_of_method, poll, note_fault, run_finalizer, sample_block, forget_block,
        locate_sample, make_room, unscaled_time, has_mixed_metatables, instance_keys, run, tracing,
        breakpoint_lines, breakpoint_count, is_profiling, is_poll_of_call, is_error_passing, reach_line,
        reach_error, reach_fault, take_sample, mark_collection
    );
    add_struct!(facts, Run: outer, thread, call_below, nesting, catches_errors);
    add_struct!(facts, ThreadCall: id, function, host, catches_errors, chunk_name, line, first_line, last_line);
    add_struct!(facts, PortableMaths:
        sin, cos, tan, asin, acos, sinh, cosh, tanh, exp, log, log2, log10, atan2, pow
    );
    add_struct!(facts, FieldLayout: offset, r#type, is_read_only);
    add_struct!(facts, ComponentLayout: locate, user, members, kept_count, checked_count);
    add_struct!(facts, ComponentHandle: mark, layout, entity);
    add_struct!(facts, StructLayout: size, type_id, members, element, length, metatable, spare, borrower, borrowed_slot);
    add_struct!(facts, StructHandle: mark, layout, origin);
    add_struct!(facts, ObjectLayout: type_id, base, members, element);
    add_struct!(facts, ObjectHandle: mark, layout, object);
    add_struct!(facts, HostContext: next, end, first, spill);
    add_struct!(facts, HostParameter: r#type, number, detail);
    add_struct!(facts, HostSignature:
        function, user, parameter_count, result_count, parameters, result_types, struct_result,
        is_result_optional, slow_path
    );
    add_struct!(facts, ListedCall: slot, method, function, args);
    add_struct!(facts, Progress: next, end, slot);
    add_struct!(facts, RosterBatch: roster, count, next, method, args, calls_any_value);
    facts
}

#[test]
fn both_sides_agree() {
    let in_c = facts_of_c();
    let in_rust = facts_of_rust();
    for name in in_c.keys().chain(in_rust.keys()) {
        assert_eq!(in_c.get(name), in_rust.get(name), "{name}, in C and in Rust");
    }
}
