//! From JSON to a graph.

use super::fields::{SavedFields, reference_in};
use super::tags;
use crate::runtime::values::{Misfit, MisfitKind, SavedContent, SavedGraph, SavedItem, SavedObject, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use serde_json::{Map, Value as Json};

/// How much of a value that makes no sense a warning quotes.
const LONGEST_QUOTE: usize = 80;

/// JSON that `encode` cannot have written costs only itself: a field that is such is left out, and any other part
/// becomes nil. Either way the field has a misfit.
pub fn decode(saved: &SavedFields) -> (SavedGraph, Vec<Misfit>) {
    let mut decoder = Decoder {
        table: &saved.objects,
        objects: Vec::new(),
        unfilled: Vec::new(),
        referenced: HashMap::default(),
        first_problem: None,
    };
    let mut fields = Vec::new();
    let mut misfits = Vec::new();
    for (name, json) in &saved.values {
        let Some(item) = decoder.try_item(json) else {
            misfits.push(Misfit::new(name, MisfitKind::Refused(not_a_value(json))));
            continue;
        };
        fields.push((name.clone(), item));
        decoder.fill_objects();
        if let Some(problem) = decoder.first_problem.take() {
            misfits.push(Misfit::new(name, MisfitKind::Partial(problem)));
        }
    }
    (SavedGraph { fields, objects: decoder.objects }, misfits)
}

fn not_a_value(json: &Json) -> String {
    format!("{:.LONGEST_QUOTE$} is not a value", json.to_string())
}

/// The JSON of an object's content.
#[derive(Clone, Copy)]
enum Body<'a> {
    List(&'a [Json]),
    Members(&'a Map<String, Json>),
    Pairs(&'a [Json]),
    Single(&'a Json),
}

struct Decoder<'a> {
    table: &'a [Json],
    objects: Vec<SavedObject>,
    /// The objects whose content has yet to be read.
    unfilled: Vec<(usize, Body<'a>)>,
    /// The index of each object of the table that has been met, by its number there.
    referenced: HashMap<usize, usize>,
    first_problem: Option<String>,
}

impl<'a> Decoder<'a> {
    fn item(&mut self, json: &'a Json) -> SavedItem {
        self.try_item(json).unwrap_or_else(|| {
            self.first_problem.get_or_insert_with(|| not_a_value(json));
            SavedItem::NIL
        })
    }

    fn try_item(&mut self, json: &'a Json) -> Option<SavedItem> {
        if let Some(number) = json.as_object().and_then(reference_in) {
            return self.follow(number).map(SavedItem::Object);
        }
        self.add_object(json).map(SavedItem::Object).or_else(|| decode_scalar(json))
    }

    fn follow(&mut self, number: usize) -> Option<usize> {
        if let Some(index) = self.referenced.get(&number) {
            return Some(*index);
        }
        let index = self.add_object(self.table.get(number)?)?;
        self.referenced.insert(number, index);
        Some(index)
    }

    /// `None` if the JSON is not that of an object.
    fn add_object(&mut self, json: &'a Json) -> Option<usize> {
        let (class, body) = match json.get(tags::CLASS) {
            None => (None, container_in(json)?),
            Some(class) => (Some(class.as_str()?.to_owned()), body_beside_class(json.as_object()?)?),
        };
        let index = self.objects.len();
        self.objects.push(SavedObject { class, content: SavedContent::Single(SavedItem::NIL) });
        self.unfilled.push((index, body));
        Some(index)
    }

    fn fill_objects(&mut self) {
        while let Some((index, body)) = self.unfilled.pop() {
            self.objects[index].content = self.content(body);
        }
    }

    fn content(&mut self, body: Body<'a>) -> SavedContent {
        match body {
            Body::Single(json) => SavedContent::Single(self.item(json)),
            Body::List(items) => SavedContent::List(items.iter().map(|item| self.item(item)).collect()),
            Body::Pairs(pairs) => SavedContent::Map(
                pairs.iter().map(|pair| (self.item(&pair[0]), self.item(&pair[1]))).collect(),
            ),
            Body::Members(members) => {
                let mut entries = Vec::new();
                for (name, value) in members.iter().filter(|(name, _)| *name != tags::CLASS) {
                    entries.push((SavedItem::Text(name.clone()), self.item(value)));
                }
                SavedContent::Map(entries)
            }
        }
    }
}

/// The first key with its value, if that key is a tag.
fn tag_of(object: &Map<String, Json>) -> Option<(&str, &Json)> {
    let (key, content) = object.iter().next()?;
    key.starts_with('$').then_some((key, content))
}

fn container_in(json: &Json) -> Option<Body<'_>> {
    let object = match json {
        Json::Array(items) => return Some(Body::List(items)),
        Json::Object(object) => object,
        _ => return None,
    };
    match tag_of(object) {
        None => Some(Body::Members(object)),
        Some(("$map", Json::Array(pairs))) if pairs.iter().all(|pair| pair.get(1).is_some()) => {
            Some(Body::Pairs(pairs))
        }
        Some(_) => None,
    }
}

fn body_beside_class(object: &Map<String, Json>) -> Option<Body<'_>> {
    let Some(value) = object.get(tags::VALUE) else { return Some(Body::Members(object)) };
    container_in(value).or_else(|| decode_scalar(value).map(|_| Body::Single(value)))
}

fn decode_scalar(json: &Json) -> Option<SavedItem> {
    Some(SavedItem::Plain(match json {
        Json::Null => Value::Nil,
        Json::Bool(b) => Value::Bool(*b),
        Json::Number(n) if n.is_f64() => Value::Float(n.as_f64()?),
        Json::Number(n) => Value::Int(n.as_i64().or(n.as_u64().map(|bits| bits as i64))?),
        Json::String(text) => return Some(SavedItem::Text(text.clone())),
        Json::Array(_) => return None,
        Json::Object(object) => match tag_of(object)? {
            (tags::BYTES, text) => return BASE64_STANDARD.decode(text.as_str()?).ok().map(SavedItem::Bytes),
            (tags::NAMED, name) => return Some(SavedItem::Named(name.as_str()?.to_owned())),
            ("$int", number) => Value::Int(decode_number(number)?),
            ("$float", number) => Value::Float(decode_number(number)?),
            ("$entity", number) => Value::Entity(decode_number(number)?),
            ("$handle", number) => Value::Handle(decode_number(number)?),
            ("$vec2", parts) => Value::Vec2(decode_vector(parts)?),
            ("$vec3", parts) => Value::Vec3(decode_vector(parts)?),
            ("$vec4", parts) => Value::Vec4(decode_vector(parts)?),
            ("$quat", parts) => Value::Quat(decode_vector(parts)?),
            _ => return None,
        },
    }))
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
