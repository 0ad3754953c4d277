//! The order of a map's entries. Lua's own differs from run to run, and a saved scene should not.

use crate::runtime::{SavedContent, SavedItem, SavedObject, Value};
use foldhash::HashMap;
use std::cmp::Ordering;

pub fn sort_entries(objects: &mut [SavedObject]) {
    let mut summaries = HashMap::default();
    for object in objects.iter() {
        let SavedContent::Map(entries) = &object.content else { continue };
        for (key, _) in entries {
            if let SavedItem::Object(index) = *key {
                summaries.entry(index).or_insert_with(|| summary_of(&objects[index]));
            }
        }
    }
    for object in objects {
        if let SavedContent::Map(entries) = &mut object.content {
            entries.sort_by(|(a, _), (b, _)| key_order(a, b, &summaries));
        }
    }
}

/// An object that is a key is ordered by the plain values that it holds.
fn summary_of(object: &SavedObject) -> Vec<String> {
    let plain = object.content.items().filter(|item| !matches!(item, SavedItem::Object(_)));
    let mut parts = Vec::from_iter(plain.map(|item| format!("{item:?}")).chain(object.class.clone()));
    parts.sort();
    parts
}

fn key_order(a: &SavedItem, b: &SavedItem, summaries: &HashMap<usize, Vec<String>>) -> Ordering {
    use SavedItem::{Object, Plain, Text};
    let kind = |item: &SavedItem| match item {
        Plain(Value::Bool(_)) => 0,
        Plain(Value::Int(_)) => 1,
        Plain(Value::Float(_)) => 2,
        Text(_) => 3,
        Object(_) => 5,
        _ => 4,
    };
    match (a, b) {
        (Plain(Value::Int(a)), Plain(Value::Int(b))) => a.cmp(b),
        (Plain(Value::Float(a)), Plain(Value::Float(b))) => a.total_cmp(b),
        (Text(a), Text(b)) => a.cmp(b),
        (Object(a), Object(b)) => summaries[a].cmp(&summaries[b]),
        _ => kind(a).cmp(&kind(b)).then_with(|| format!("{a:?}").cmp(&format!("{b:?}"))),
    }
}
