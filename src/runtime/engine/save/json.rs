//! Values as JSON that reads well and comes back exactly.
//!
//! Null, bools, strings, lists, ints up to 2^53 and finite floats are themselves, and so is a map whose keys are
//! all strings. Anything else is an object with one key that starts with `$`, such as `{"$entity": "7"}`.

use crate::runtime::base::NO_ENTITY;
use crate::runtime::values::{MAX_VALUE_DEPTH, MapEntry, Value};
use bumpalo::Bump;
use serde_json::{Map, Value as Json, json};

/// Past this, a tool that reads JSON numbers as doubles would change an int.
const LARGEST_PLAIN_INT: u64 = 1 << 53;

/// `None` for a value with a function in it.
pub fn encode(value: &Value) -> Option<Json> {
    Some(match *value {
        Value::Nil => Json::Null,
        Value::Bool(b) => b.into(),
        Value::Int(n) if n.unsigned_abs() <= LARGEST_PLAIN_INT => n.into(),
        Value::Int(n) => json!({"$int": n.to_string()}),
        Value::Float(x) => encode_float(x),
        Value::String(text) => text.as_str().into(),
        Value::Vec2(v) => json!({"$vec2": encode_vector(&v)}),
        Value::Vec3(v) => json!({"$vec3": encode_vector(&v)}),
        Value::Vec4(v) => json!({"$vec4": encode_vector(&v)}),
        Value::Quat(v) => json!({"$quat": encode_vector(&v)}),
        Value::Entity(NO_ENTITY) => Json::Null,
        Value::Entity(id) => json!({"$entity": id.to_string()}),
        Value::Handle(id) => json!({"$handle": id.to_string()}),
        Value::Function(_) => return None,
        Value::List(items) => Json::Array(items.iter().map(encode).collect::<Option<_>>()?),
        Value::Map(entries) => encode_map(&entries)?,
    })
}

fn encode_float(x: f64) -> Json {
    if x.is_finite() { x.into() } else { json!({"$float": x.to_string()}) }
}

fn encode_vector(parts: &[f32]) -> Vec<Json> {
    // Each part goes by way of its shortest text, so that 0.1f is not written as 0.10000000149011612.
    parts.iter().map(|part| encode_float(part.to_string().parse().unwrap_or(f64::NAN))).collect()
}

fn encode_map(entries: &[MapEntry]) -> Option<Json> {
    if entries.iter().all(|entry| plain_key(entry).is_some()) {
        let mut object = Map::new();
        for entry in entries {
            object.insert(plain_key(entry)?.to_owned(), encode(&entry.value)?);
        }
        return Some(Json::Object(object));
    }
    let mut pairs = Vec::new();
    for entry in entries {
        pairs.push(json!([encode(&entry.key)?, encode(&entry.value)?]));
    }
    Some(json!({"$map": pairs}))
}

/// The entry's key, if a JSON object can have it and not be mistaken for some other type.
fn plain_key<'a>(entry: &MapEntry<'a>) -> Option<&'a str> {
    match entry.key {
        Value::String(key) if !key.starts_with('$') => Some(key.as_str()),
        _ => None,
    }
}

/// `None` for JSON that `encode` cannot have written.
pub fn decode<'a>(json: &Json, arena: &'a Bump) -> Option<Value<'a>> {
    decode_nested(json, arena, 0)
}

fn decode_nested<'a>(json: &Json, arena: &'a Bump, depth: usize) -> Option<Value<'a>> {
    if depth > MAX_VALUE_DEPTH {
        return None;
    }
    Some(match json {
        Json::Null => Value::Nil,
        Json::Bool(b) => Value::Bool(*b),
        Json::Number(n) if n.is_f64() => Value::Float(n.as_f64()?),
        Json::Number(n) => Value::Int(n.as_i64().or(n.as_u64().map(|bits| bits as i64))?),
        Json::String(text) => Value::string(text, arena),
        Json::Array(items) => {
            let items: Option<Vec<_>> =
                items.iter().map(|item| decode_nested(item, arena, depth + 1)).collect();
            Value::list(arena.alloc_slice_copy(&items?))
        }
        Json::Object(object) => decode_object(object, arena, depth)?,
    })
}

fn decode_object<'a>(object: &Map<String, Json>, arena: &'a Bump, depth: usize) -> Option<Value<'a>> {
    let decode_inner = |json| decode_nested(json, arena, depth + 1);
    let mut entries = Vec::new();
    match object.iter().next() {
        Some((key, pairs)) if key == "$map" => {
            for pair in pairs.as_array()? {
                entries
                    .push(MapEntry { key: decode_inner(pair.get(0)?)?, value: decode_inner(pair.get(1)?)? });
            }
        }
        Some((key, content)) if key.starts_with('$') => return decode_tagged(key, content),
        _ => {
            for (key, value) in object {
                entries.push(MapEntry { key: Value::string(key, arena), value: decode_inner(value)? });
            }
        }
    }
    Some(Value::map(arena.alloc_slice_copy(&entries)))
}

fn decode_tagged(tag: &str, content: &Json) -> Option<Value<'static>> {
    Some(match tag {
        "$int" => Value::Int(decode_number(content)?),
        "$float" => Value::Float(decode_number(content)?),
        "$entity" => Value::Entity(decode_number(content)?),
        "$handle" => Value::Handle(decode_number(content)?),
        "$vec2" => Value::Vec2(decode_vector(content)?),
        "$vec3" => Value::Vec3(decode_vector(content)?),
        "$vec4" => Value::Vec4(decode_vector(content)?),
        "$quat" => Value::Quat(decode_vector(content)?),
        _ => return None,
    })
}

/// A number that `encode` has written as a string, or that a person has written as a number.
fn decode_number<T: std::str::FromStr>(json: &Json) -> Option<T> {
    match json {
        Json::String(text) => text.parse().ok(),
        Json::Object(object) => decode_number(object.get("$float")?),
        other => other.to_string().parse().ok(),
    }
}

fn decode_vector<const N: usize>(json: &Json) -> Option<[f32; N]> {
    let parts: Vec<f32> = json.as_array()?.iter().map(decode_number).collect::<Option<_>>()?;
    parts.try_into().ok()
}
