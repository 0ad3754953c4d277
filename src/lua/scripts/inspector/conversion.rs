//! Converts the values of fields by their annotations. Lua holds an entity as an integer, and has one kind of table.
//!
//! Values are at most 64 deep, which bounds the recursion.

use crate::lua::scripts::inspector::types::{Declared, FieldTypes, Shape};
use crate::runtime::{Entity, MapEntry, NO_ENTITY, Type, Value};
use bumpalo::Bump;

/// In a new object, classes lie inside each other no deeper than this. One may contain itself.
const MOST_NESTED_CLASSES: usize = 4;

/// What a list or a field holds for nothing, where nil would make a gap or let a default show through.
pub const NOTHING: Value = Value::Bool(false);

pub fn is_nothing(value: Value) -> bool {
    matches!(value, Value::Nil | Value::Entity(NO_ENTITY))
}

/// Converts a value for a field of this type, or says why it does not fit.
pub fn accept_for_field<'a>(ty: &Type, value: Value<'a>, arena: &'a Bump) -> Result<Value<'a>, String> {
    match (ty, value) {
        // `speed = 2` is not meant to forbid 2.5, and an entity is an integer to Lua.
        (Type::Int, Value::Float(_) | Value::Handle(_)) | (Type::Object(_), Value::Nil) => Ok(value),
        (Type::Int, Value::Entity(id)) => Ok(Value::Int(id as i64)),
        (Type::Map, Value::List(_) | Value::Map(_)) => Ok(value),
        (Type::Map, _) => Err(format!("expected list or map, got {}", value.type_name())),
        _ => ty.accept_in(value, arena),
    }
}

fn zero_of_type<'a>(ty: &Type, arena: &'a Bump) -> Value<'a> {
    match ty {
        Type::Enum(declared) if declared.check(0).is_err() => {
            Value::Int(declared.members.first().map_or(0, |(_, value)| *value))
        }
        _ => ty.zero(arena).unwrap_or_default(),
    }
}

impl FieldTypes<'_> {
    fn of_entry(&self, table: &Declared, key: Value) -> Declared {
        if let Value::String(name) = key { self.member(table, &name) } else { table.item() }
    }

    /// A value that has been read from Lua, as the engine gets it.
    pub fn for_engine<'a>(&self, declared: &Declared, value: Value<'a>, arena: &'a Bump) -> Value<'a> {
        let convert_entry = |entry: MapEntry<'a>| MapEntry {
            key: self.for_engine(&declared.key(), entry.key, arena),
            value: self.for_engine(&self.of_entry(declared, entry.key), entry.value, arena),
        };
        match (&declared.shape, value) {
            (Shape::Value(Type::Entity), Value::Int(id)) => Value::Entity(id as Entity),
            (Shape::Value(Type::Entity), Value::Nil | NOTHING) => Value::Entity(NO_ENTITY),
            (Shape::Value(Type::Object(_) | Type::Struct(_)), NOTHING) => Value::Nil,
            _ if !declared.describes_parts() => value,
            (Shape::Class(_), Value::List(items)) if items.is_empty() => Value::map(&[]),
            (Shape::Map(..), Value::List(items)) => {
                let entry = |(index, item): (usize, &Value<'a>)| MapEntry {
                    key: Value::Int(index as i64 + 1),
                    value: *item,
                };
                Value::map(
                    arena.alloc_slice_fill_iter(items.get().iter().enumerate().map(entry).map(convert_entry)),
                )
            }
            (_, Value::List(items)) => {
                let item = declared.item();
                Value::list(arena.alloc_slice_fill_iter(
                    items.get().iter().map(|value| self.for_engine(&item, *value, arena)),
                ))
            }
            (_, Value::Map(entries)) => {
                Value::map(arena.alloc_slice_fill_iter(entries.get().iter().copied().map(convert_entry)))
            }
            _ => value,
        }
    }

    /// A value from the engine as it is pushed, or why it does not fit. With no annotation it must fit `otherwise`.
    pub fn accept<'a>(
        &self,
        declared: &Declared,
        otherwise: &Type,
        value: Value<'a>,
        arena: &'a Bump,
    ) -> Result<Value<'a>, String> {
        let accepted = match &declared.shape {
            _ if declared.is_optional && is_nothing(value) => return Ok(Value::Nil),
            Shape::Unknown => accept_for_field(otherwise, value, arena)?,
            Shape::Value(ty) => accept_for_field(ty, value, arena)?,
            Shape::List(_) => Type::List.accept(value)?,
            Shape::Map(..) | Shape::Class(_) => accept_for_field(&Type::Map, value, arena)?,
        };

        match accepted {
            Value::List(items) if declared.describes_parts() => {
                let item = declared.item();
                let accept_item =
                    |(index, value): (usize, &Value<'a>)| match self.accept(&item, &Type::Any, *value, arena)
                    {
                        Ok(value) => Ok(if is_nothing(value) && item.is_known() { NOTHING } else { value }),
                        Err(cause) => Err(format!("item {index}: {cause}")),
                    };
                Ok(Value::list(
                    arena.alloc_slice_try_fill_iter(items.get().iter().enumerate().map(accept_item))?,
                ))
            }
            Value::Map(entries) if declared.describes_parts() => {
                let accept_entry = |entry: &MapEntry<'a>| self.accept_entry(declared, *entry, arena);
                Ok(Value::map(arena.alloc_slice_try_fill_iter(entries.get().iter().map(accept_entry))?))
            }
            _ => Ok(accepted),
        }
    }

    fn accept_entry<'a>(
        &self,
        table: &Declared,
        entry: MapEntry<'a>,
        arena: &'a Bump,
    ) -> Result<MapEntry<'a>, String> {
        let key = self
            .accept(&table.key(), &Type::Any, entry.key, arena)
            .map_err(|cause| format!("a key: {cause}"))?;
        let value = self.accept(&self.of_entry(table, key), &Type::Any, entry.value, arena).map_err(
            |cause| match key {
                Value::String(name) => format!("'{}': {cause}", name.as_str()),
                _ => format!("a value: {cause}"),
            },
        )?;
        Ok(MapEntry { key, value })
    }

    /// What a new item or member holds, as the engine gets it. It is nil if the type is unknown.
    pub fn new_value<'a>(&self, declared: &Declared, arena: &'a Bump) -> Value<'a> {
        self.new_value_within(declared, MOST_NESTED_CLASSES, arena)
    }

    fn new_value_within<'a>(&self, declared: &Declared, classes_left: usize, arena: &'a Bump) -> Value<'a> {
        let range = declared.annotation().and_then(|annotation| annotation.range);
        let nearest_to_zero = range.map_or(0.0, |(low, high)| 0.0_f64.clamp(low, high));
        match &declared.shape {
            Shape::Value(Type::Int) => Value::Int(nearest_to_zero as i64),
            Shape::Value(Type::Float) => Value::Float(nearest_to_zero),
            Shape::Value(ty) => zero_of_type(ty, arena),
            Shape::List(_) => Value::list(&[]),
            Shape::Map(..) => Value::map(&[]),
            Shape::Class(class) if classes_left > 0 => {
                let entry = |name: String| {
                    let member = Some(self.member(declared, &name)).filter(|member| !member.is_optional)?;
                    let value = self.new_value_within(&member, classes_left - 1, arena);
                    (!is_nothing(value)).then(|| MapEntry { key: Value::string(&name, arena), value })
                };
                let entries = Vec::from_iter(self.member_names(class).into_iter().filter_map(entry));
                Value::map(arena.alloc_slice_copy(&entries))
            }
            Shape::Class(_) | Shape::Unknown => Value::Nil,
        }
    }
}
