//! The C API's types are declared for cbindgen, and the runtime has its own for the same memory. These tests hold
//! the two equal wherever one is read as the other.

use super::declare::{plait_context, plait_field_type};
use super::editor::plait_language;
use super::errors::plait_status;
use super::instances::plait_instance_state;
use super::log::plait_log_level;
use super::tasks::plait_task_state;
use super::types::{PLAIT_TYPE_COLOR, PLAIT_TYPE_COLOR32, PLAIT_TYPE_MAT3, PLAIT_TYPE_MAT4};
use super::values::{PLAIT_NO_ENTITY, plait_entry, plait_value};
use crate::languages::{CSHARP, LUA, SNAKE};
use crate::runtime::{
    Callable, FieldType, HostContext, InstanceState, LogLevel, MapEntry, NO_ENTITY, RawValue, StandardStruct,
    Status, TaskState, Value,
};
use bumpalo::Bump;
use std::mem::offset_of;

#[test]
fn structs_have_the_same_layout() {
    assert_eq!(size_of::<plait_value>(), size_of::<RawValue>());
    assert_eq!(align_of::<plait_value>(), align_of::<Value>());
    assert_eq!(offset_of!(plait_value, r#type), offset_of!(RawValue, tag));
    assert_eq!(offset_of!(plait_value, payload), offset_of!(RawValue, payload));

    assert_eq!(size_of::<plait_entry>(), size_of::<MapEntry>());
    assert_eq!(offset_of!(plait_entry, value), offset_of!(MapEntry, value));

    assert_eq!(offset_of!(plait_context, next), offset_of!(HostContext, next));
    assert_eq!(offset_of!(plait_context, end), offset_of!(HostContext, end));
}

#[test]
fn a_value_of_each_type_reads_back_as_itself() {
    let arena = Bump::new();
    let items = [Value::Int(1)];
    let entries = [MapEntry { key: Value::Int(1), value: Value::Bool(true) }];
    let values = [
        Value::Nil,
        Value::Bool(true),
        Value::Int(-2),
        Value::Float(0.5),
        Value::string("text", &arena),
        Value::Vec3([1.0, 2.0, 3.0]),
        Value::Entity(7),
        Value::Vec2([1.0, 2.0]),
        Value::Vec4([1.0, 2.0, 3.0, 4.0]),
        Value::Quat([4.0, 3.0, 2.0, 1.0]),
        Value::Handle(8),
        Value::Function(Callable(9)),
        Value::list(&items),
        Value::map(&entries),
    ];
    for value in values {
        let converted = plait_value::from(value);
        assert_eq!(converted.r#type, value.tag());
        // SAFETY: it points to the arrays and the arena above.
        assert_eq!(unsafe { converted.raw().import(&arena) }, Ok(value));
    }
}

#[test]
fn enums_have_the_same_numbers() {
    use Status::*;
    for status in [Argument, NotFound, Io, Compile, Script, Timeout, Memory, Unavailable, Busy, Internal] {
        assert_eq!(plait_status::from(status) as u32, status as u32);
    }
    for level in [LogLevel::Debug, LogLevel::Info, LogLevel::Warning, LogLevel::Error] {
        assert_eq!(plait_log_level::from(level) as u32, level as u32);
    }
    for state in [TaskState::Ready, TaskState::Waiting, TaskState::Paused, TaskState::Done, TaskState::Failed]
    {
        assert_eq!(plait_task_state::from(state) as u32, state as u32);
    }
    for language in [CSHARP, LUA, SNAKE] {
        assert_eq!(plait_language::from(language) as u32, language.0);
    }
    for state in
        [InstanceState::Absent, InstanceState::Faulted, InstanceState::SwitchedOff, InstanceState::Enabled]
    {
        assert_eq!(plait_instance_state::from(state) as u32, state as u32);
    }
    let ids = [PLAIT_TYPE_COLOR, PLAIT_TYPE_COLOR32, PLAIT_TYPE_MAT3, PLAIT_TYPE_MAT4];
    assert_eq!(ids, StandardStruct::ALL.map(|standard| standard.get().number.0));
    assert_eq!(PLAIT_NO_ENTITY, NO_ENTITY);
}

#[test]
fn field_types_have_the_same_numbers() {
    use plait_field_type::*;
    let names = [
        (PLAIT_FIELD_BOOL, "bool"),
        (PLAIT_FIELD_I8, "i8"),
        (PLAIT_FIELD_U8, "u8"),
        (PLAIT_FIELD_I16, "i16"),
        (PLAIT_FIELD_U16, "u16"),
        (PLAIT_FIELD_I32, "i32"),
        (PLAIT_FIELD_U32, "u32"),
        (PLAIT_FIELD_I64, "i64"),
        (PLAIT_FIELD_U64, "u64"),
        (PLAIT_FIELD_F32, "f32"),
        (PLAIT_FIELD_F64, "f64"),
        (PLAIT_FIELD_VEC2, "vec2"),
        (PLAIT_FIELD_VEC3, "vec3"),
        (PLAIT_FIELD_VEC4, "vec4"),
        (PLAIT_FIELD_QUAT, "quat"),
        (PLAIT_FIELD_ENTITY, "entity"),
        (PLAIT_FIELD_HANDLE, "handle"),
        (PLAIT_FIELD_ENTITY32, "entity32"),
    ];
    assert_eq!(names.len(), FieldType::ALL.len());
    for (number, name) in names {
        let (ty, _) = FieldType::ALL[number as usize];
        assert_eq!((ty as u32, ty.name()), (number as u32, name));
    }
}
