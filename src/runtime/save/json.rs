//! Values as JSON that reads well and comes back exactly.
//!
//! Null, bools, strings, lists, ints up to 2^53 and finite floats are themselves, and so is a map whose keys are
//! all strings. Anything else is an object with one key that starts with `$`, such as `{"$entity": "7"}`.

use crate::runtime::{Entry, MAX_VALUE_DEPTH, NO_ENTITY, Value};
use bumpalo::Bump;
use serde_json::{Value as Json, json};

/// Past this, a tool that reads JSON numbers as doubles would change an int.
const LARGEST_PLAIN_INT: u64 = 1 << 53;

/// `None` for a value with a function in it.
pub fn encode(value: &Value) -> Option<Json> {
    // By way of its shortest text, so that 0.1f is not written as 0.10000000149011612.
    let floats = |parts: &[f32]| -> Vec<_> {
        parts.iter().map(|part| float(part.to_string().parse().unwrap_or(f64::NAN))).collect()
    };
    Some(match *value {
        Value::Nil => Json::Null,
        Value::Bool(b) => b.into(),
        Value::Int(n) if n.unsigned_abs() <= LARGEST_PLAIN_INT => n.into(),
        Value::Int(n) => json!({"$int": n.to_string()}),
        Value::Float(x) => float(x),
        Value::String(text) => text.as_str().into(),
        Value::Vec2(v) => json!({"$vec2": floats(&v)}),
        Value::Vec3(v) => json!({"$vec3": floats(&v)}),
        Value::Vec4(v) => json!({"$vec4": floats(&v)}),
        Value::Quat(v) => json!({"$quat": floats(&v)}),
        Value::Entity(NO_ENTITY) => Json::Null,
        Value::Entity(id) => json!({"$entity": id.to_string()}),
        Value::Handle(id) => json!({"$handle": id.to_string()}),
        Value::Function(_) => return None,
        Value::List(items) => items.iter().map(encode).collect::<Option<Vec<_>>>()?.into(),
        Value::Map(entries) => {
            let plain = |entry: &Entry| match entry.key {
                Value::String(key) if !key.starts_with('$') => {
                    Some((key.as_str().to_owned(), encode(&entry.value)?))
                }
                _ => None,
            };
            let is_plain = |entry: &Entry| matches!(entry.key, Value::String(key) if !key.starts_with('$'));
            if entries.iter().all(is_plain) {
                Json::Object(entries.iter().map(plain).collect::<Option<_>>()?)
            } else {
                let pairs =
                    entries.iter().map(|entry| Some(json!([encode(&entry.key)?, encode(&entry.value)?])));
                json!({"$map": pairs.collect::<Option<Vec<_>>>()?})
            }
        }
    })
}

fn float(x: f64) -> Json {
    if x.is_finite() { x.into() } else { json!({"$float": x.to_string()}) }
}

/// `None` for JSON that `encode` cannot have written.
pub fn decode<'a>(json: &Json, arena: &'a Bump) -> Option<Value<'a>> {
    decode_nested(json, arena, 0)
}

fn decode_nested<'a>(json: &Json, arena: &'a Bump, depth: usize) -> Option<Value<'a>> {
    let inner = |json: &Json| (depth < MAX_VALUE_DEPTH).then(|| decode_nested(json, arena, depth + 1))?;
    let map = |entries: Option<Vec<Entry<'a>>>| Some(Value::map(arena.alloc_slice_copy(&entries?)));
    Some(match json {
        Json::Null => Value::Nil,
        Json::Bool(b) => Value::Bool(*b),
        Json::Number(n) if n.is_f64() => Value::Float(n.as_f64()?),
        Json::Number(n) => Value::Int(n.as_i64().or(n.as_u64().map(|bits| bits as i64))?),
        Json::String(text) => Value::string(text, arena),
        Json::Array(items) => {
            Value::list(arena.alloc_slice_copy(&items.iter().map(inner).collect::<Option<Vec<_>>>()?))
        }
        Json::Object(object) => match object.iter().next().map(|(key, content)| (key.as_str(), content)) {
            Some(("$int", content)) => Value::Int(spelt(content)?),
            Some(("$float", content)) => Value::Float(spelt(content)?),
            Some(("$entity", content)) => Value::Entity(spelt(content)?),
            Some(("$handle", content)) => Value::Handle(spelt(content)?),
            Some(("$vec2", content)) => Value::Vec2(floats(content)?),
            Some(("$vec3", content)) => Value::Vec3(floats(content)?),
            Some(("$vec4", content)) => Value::Vec4(floats(content)?),
            Some(("$quat", content)) => Value::Quat(floats(content)?),
            Some(("$map", pairs)) => {
                let entry =
                    |pair: &Json| Some(Entry { key: inner(pair.get(0)?)?, value: inner(pair.get(1)?)? });
                map(pairs.as_array()?.iter().map(entry).collect())?
            }
            Some((key, _)) if key.starts_with('$') => return None,
            _ => map(object
                .iter()
                .map(|(key, value)| Some(Entry { key: Value::string(key, arena), value: inner(value)? }))
                .collect())?,
        },
    })
}

/// A number that is written as a string, or by a person as a number.
fn spelt<T: std::str::FromStr>(json: &Json) -> Option<T> {
    match json {
        Json::String(text) => text.parse().ok(),
        Json::Object(object) => spelt(object.get("$float")?),
        other => other.to_string().parse().ok(),
    }
}

fn floats<const N: usize>(json: &Json) -> Option<[f32; N]> {
    json.as_array()?.iter().map(spelt).collect::<Option<Vec<_>>>()?.try_into().ok()
}
