//! From a graph to JSON.
//!
//! An object is written where it is used. Only one that is used twice, or that lies very deep, goes in the script's
//! table of objects, and is written as a `$ref`.

use super::fields::SavedFields;
use super::tags;
use crate::runtime::base::NO_ENTITY;
use crate::runtime::values::{SavedContent, SavedGraph, SavedItem, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use serde_json::{Map, Value as Json, json};

/// Past this, a tool that reads JSON numbers as doubles would change an int.
const LARGEST_PLAIN_INT: u64 = 1 << 53;

/// How deep in a field's JSON an object may begin. The parser stops at 128, which leaves room for the document around
/// the field and for the object's own levels.
const DEEPEST_INLINE_OBJECT: usize = 100;

/// Leaves out each `SavedItem::Lost`, except that one in a list becomes null, so that the others keep their places.
pub fn encode(graph: &SavedGraph) -> SavedFields {
    let mut encoder =
        Encoder { graph, uses: count_uses(graph), table: Vec::new(), numbers: HashMap::default() };
    let mut saved = SavedFields::default();
    for (name, item) in graph.fields.iter().filter(|(_, item)| !is_lost(item)) {
        saved.values.insert(name.clone(), encoder.item(item, 0));
    }
    while let Some(&index) = encoder.table.get(saved.objects.len()) {
        saved.objects.push(encoder.object(index, 0));
    }
    saved
}

fn count_uses(graph: &SavedGraph) -> Vec<u32> {
    let mut uses = vec![0; graph.objects.len()];
    let mut pending: Vec<_> = graph.fields.iter().map(|(_, item)| item).collect();
    while let Some(item) = pending.pop() {
        let SavedItem::Object(index) = *item else { continue };
        uses[index] += 1;
        if uses[index] == 1 {
            pending.extend(graph.objects[index].content.items());
        }
    }
    uses
}

struct Encoder<'a> {
    graph: &'a SavedGraph,
    /// By the index of the object.
    uses: Vec<u32>,
    /// The indices of the objects that go in the table, and the number that each has there.
    table: Vec<usize>,
    numbers: HashMap<usize, usize>,
}

impl Encoder<'_> {
    fn item(&mut self, item: &SavedItem, depth: usize) -> Json {
        match item {
            SavedItem::Plain(value) => encode_plain(value),
            SavedItem::Text(text) => text.as_str().into(),
            SavedItem::Bytes(bytes) => tagged(tags::BYTES, BASE64_STANDARD.encode(bytes).into()),
            SavedItem::Named(name) => tagged(tags::NAMED, name.as_str().into()),
            SavedItem::Lost(_) => Json::Null,
            &SavedItem::Object(index) if self.uses[index] > 1 || depth > DEEPEST_INLINE_OBJECT => {
                self.reference(index)
            }
            &SavedItem::Object(index) => self.object(index, depth),
        }
    }

    fn reference(&mut self, index: usize) -> Json {
        let number = *self.numbers.entry(index).or_insert_with(|| {
            self.table.push(index);
            self.table.len() - 1
        });
        tagged(tags::REFERENCE, number.into())
    }

    fn object(&mut self, index: usize, depth: usize) -> Json {
        let object = &self.graph.objects[index];
        let Some(class) = &object.class else { return self.content(&object.content, depth) };

        let mut members = Map::from_iter([(tags::CLASS.to_owned(), class.as_str().into())]);
        match &object.content {
            SavedContent::Map(entries) if has_plain_keys(entries) => {
                self.add_members(&mut members, entries, depth);
            }
            content => {
                members.insert(tags::VALUE.to_owned(), self.content(content, depth + 1));
            }
        }
        members.into()
    }

    fn content(&mut self, content: &SavedContent, depth: usize) -> Json {
        match content {
            SavedContent::Single(item) => self.item(item, depth),
            SavedContent::List(items) => items.iter().map(|item| self.item(item, depth + 1)).collect(),
            SavedContent::Map(entries) if has_plain_keys(entries) => {
                let mut members = Map::new();
                self.add_members(&mut members, entries, depth);
                members.into()
            }
            SavedContent::Map(entries) => {
                let mut pairs = Vec::new();
                for (key, value) in without_losses(entries) {
                    pairs.push(Json::Array(vec![self.item(key, depth + 3), self.item(value, depth + 3)]));
                }
                tagged("$map", pairs.into())
            }
        }
    }

    fn add_members(
        &mut self,
        members: &mut Map<String, Json>,
        entries: &[(SavedItem, SavedItem)],
        depth: usize,
    ) {
        for (key, value) in without_losses(entries) {
            let key = plain_key(key).expect("the caller has checked the keys");
            members.insert(key.to_owned(), self.item(value, depth + 1));
        }
    }
}

fn is_lost(item: &SavedItem) -> bool {
    matches!(item, SavedItem::Lost(_))
}

fn without_losses(entries: &[(SavedItem, SavedItem)]) -> impl Iterator<Item = &(SavedItem, SavedItem)> {
    entries.iter().filter(|(key, value)| !is_lost(key) && !is_lost(value))
}

fn has_plain_keys(entries: &[(SavedItem, SavedItem)]) -> bool {
    without_losses(entries).all(|(key, _)| plain_key(key).is_some())
}

/// The key, if a JSON object can have it and not be mistaken for some other type.
fn plain_key(key: &SavedItem) -> Option<&str> {
    match key {
        SavedItem::Text(text) if !text.starts_with('$') => Some(text),
        _ => None,
    }
}

fn tagged(tag: &str, content: Json) -> Json {
    Map::from_iter([(tag.to_owned(), content)]).into()
}

fn encode_plain(value: &Value) -> Json {
    match *value {
        Value::Nil | Value::Entity(NO_ENTITY) => Json::Null,
        Value::Bool(b) => b.into(),
        Value::Int(n) if n.unsigned_abs() <= LARGEST_PLAIN_INT => n.into(),
        Value::Int(n) => json!({"$int": n.to_string()}),
        Value::Float(x) => encode_float(x),
        Value::Vec2(v) => json!({"$vec2": encode_vector(&v)}),
        Value::Vec3(v) => json!({"$vec3": encode_vector(&v)}),
        Value::Vec4(v) => json!({"$vec4": encode_vector(&v)}),
        Value::Quat(v) => json!({"$quat": encode_vector(&v)}),
        Value::Entity(id) => json!({"$entity": id.to_string()}),
        Value::Handle(id) => json!({"$handle": id.to_string()}),
        _ => unreachable!("a {} is not a plain item", value.type_name()),
    }
}

fn encode_float(x: f64) -> Json {
    if x.is_finite() { x.into() } else { json!({"$float": x.to_string()}) }
}

fn encode_vector(parts: &[f32]) -> Vec<Json> {
    // Each part goes by way of its shortest text, so that 0.1f is not written as 0.10000000149011612.
    parts.iter().map(|part| encode_float(part.to_string().parse().unwrap_or(f64::NAN))).collect()
}
