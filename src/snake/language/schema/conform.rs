//! Makes a value fit a schema, or says why it cannot.

use crate::runtime::{MapEntry, Type, Value};
use crate::snake::bytecode::{Constant, Literal};
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::{export_for_engine, import_value};
use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::VmValue;
use bumpalo::Bump;

/// A type that is written, or that an annotation has given, is enforced. One that only the default has is not, and converts no more than is
/// plainly meant.
pub fn conform<'a>(schema: &FieldSchema, value: Value<'a>, arena: &'a Bump) -> Result<Value<'a>, String> {
    let value = match (&schema.ty, value) {
        (Type::Object(_) | Type::Function, Value::Nil) => value,
        (_, Value::Nil) if schema.takes_null => value,
        (Type::ListOf(_), _) => Type::List.accept(value)?,
        (ty, _) if schema.is_declared => ty.accept_in(value, arena)?,
        // Or a 3 typed into an inspector would turn the script's divisions into whole ones.
        (Type::Float, Value::Int(int)) => Value::Float(int as f64),
        (ty, Value::String(_)) if schema.enumeration().is_some() => ty.accept(value).unwrap_or(value),
        (ty @ Type::Struct(_), Value::Map(_)) => ty.accept_in(value, arena).unwrap_or(value),
        _ => value,
    };

    match (value, schema.element.as_deref()) {
        (Value::List(items), Some(element)) => {
            let item = |(index, item): (usize, &Value<'a>)| {
                conform(element, *item, arena).map_err(|cause| format!("item {}: {cause}", index + 1))
            };
            Ok(Value::list(arena.alloc_slice_try_fill_iter(items.get().iter().enumerate().map(item))?))
        }
        (Value::Map(entries), element) if element.is_some() || !schema.members.is_empty() => {
            let entry = |entry: &MapEntry<'a>| conform_entry(schema, *entry, arena);
            Ok(Value::map(arena.alloc_slice_try_fill_iter(entries.get().iter().map(entry))?))
        }
        _ => Ok(value),
    }
}

fn conform_entry<'a>(
    map: &FieldSchema,
    entry: MapEntry<'a>,
    arena: &'a Bump,
) -> Result<MapEntry<'a>, String> {
    let name = if let Value::String(name) = entry.key { Some(name.as_str()) } else { None };
    let Some(schema) = map.part(name) else { return Ok(entry) };
    let value = conform(schema, entry.value, arena);
    Ok(MapEntry {
        value: value.map_err(|cause| format!("{}: {cause}", name.unwrap_or("an entry")))?,
        ..entry
    })
}

/// The same for a value of the instance `owner`. It gives a copy.
pub fn conform_in_vm(vm: &Vm, owner: Owner, schema: &FieldSchema, value: VmValue) -> VmResult<VmValue> {
    let arena = Bump::new();
    let exported = export_for_engine(vm, owner, value, &arena)?;
    import_value(vm, owner, conform(schema, exported, &arena).map_err(Fault::script)?)
}

pub fn constant_value<'a>(constant: &Constant, arena: &'a Bump) -> Value<'a> {
    match *constant {
        Constant::Null => Value::Nil,
        Constant::Bool(truth) => Value::Bool(truth),
        Constant::Int(int) => Value::Int(int),
        Constant::Float(float) => Value::Float(float),
        Constant::String(ref text) => Value::string(text, arena),
    }
}

/// A sample as a value, for checking its types where there is no VM. One zero stands for any number of them.
pub fn literal_as_value<'a>(literal: &Literal, arena: &'a Bump) -> Value<'a> {
    match literal {
        Literal::Constant(constant) => constant_value(constant, arena),
        Literal::Vec2(parts) => Value::Vec2(*parts),
        Literal::Vec3(parts) => Value::Vec3(*parts),
        Literal::Vec4(parts) => Value::Vec4(*parts),
        Literal::Quat(parts) => Value::Quat(*parts),
        Literal::Zeros(_) => Value::list(arena.alloc([Value::Int(0)])),
        Literal::Array(items) => {
            Value::list(arena.alloc_slice_fill_iter(items.iter().map(|item| literal_as_value(item, arena))))
        }
        Literal::Map(entries) => {
            let entry = |(key, item): &(Constant, Literal)| MapEntry {
                key: constant_value(key, arena),
                value: literal_as_value(item, arena),
            };
            Value::map(arena.alloc_slice_fill_iter(entries.iter().map(entry)))
        }
        Literal::EngineConstant(_) => unreachable!("a sample has the constant's value in its place"),
    }
}
