//! The engine's structs in a save. Their fields go by name, so that a save outlives a change of layout.
//!
//! These recurse only as deep as layouts nest.

use crate::runtime::{Layout, SavedContent, SavedGraph, SavedItem, SavedObject, StructType, Value};
use bumpalo::Bump;

/// Adds the objects for a copy of a struct or an array.
pub fn item_of(value: Value, objects: &mut Vec<SavedObject>, arena: &Bump) -> SavedItem {
    let object = match value {
        Value::Struct(whole) => {
            let entry =
                |(name, value): (&str, _)| (SavedItem::Text(name.to_owned()), item_of(value, objects, arena));
            let entries = whole.fields(arena).map(entry).collect();
            SavedObject { class: Some(whole.ty().name.clone()), content: SavedContent::Map(entries) }
        }
        Value::List(items) => {
            let items = items.iter().map(|item| item_of(*item, objects, arena)).collect();
            SavedObject { class: None, content: SavedContent::List(items) }
        }
        _ => return SavedItem::of_scalar(value).expect("a struct holds no map"),
    };
    objects.push(object);
    SavedItem::Object(objects.len() - 1)
}

/// Whether the struct has a field for each of an object's keys.
pub fn has_fields_for(ty: &StructType, object: &SavedObject) -> bool {
    let SavedContent::Map(entries) = &object.content else { return false };
    entries.iter().all(|(key, _)| matches!(key, SavedItem::Text(name) if ty.field(name).is_ok()))
}

/// Writes what fits of an item into bytes that are zero, and says why the first part that does not was left out.
pub fn fill(bytes: &mut [u8], layout: &Layout, item: &SavedItem, graph: &SavedGraph) -> Result<(), String> {
    let content =
        if let SavedItem::Object(index) = item { Some(&graph.objects[*index].content) } else { None };
    let mut outcome = Ok(());
    match (layout, content) {
        (Layout::Struct(ty), Some(SavedContent::Map(entries))) => {
            for (key, value) in entries {
                let name = if let SavedItem::Text(name) = key { name.as_str() } else { "" };
                let filled = ty.field(name).and_then(|field| {
                    let filled = fill(&mut bytes[field.offset..], &field.layout, value, graph);
                    filled.map_err(|cause| format!("{}.{name}: {cause}", ty.name))
                });
                outcome = outcome.and(filled);
            }
        }
        (Layout::Array(element, length), Some(SavedContent::List(items))) => {
            for (index, item) in items.iter().take(*length).enumerate() {
                outcome = outcome.and(fill(&mut bytes[index * element.size()..], element, item, graph));
            }
            if items.len() > *length {
                outcome = Err(format!("{layout} has no room for {} items", items.len()));
            }
        }
        // A new struct has this, whether or not the enum does.
        (Layout::Enum(..), _) if *item == SavedItem::Plain(Value::Int(0)) => {}
        _ => {
            let arena = Bump::new();
            let value = match item {
                SavedItem::Plain(value) => *value,
                SavedItem::Text(text) => Value::string(text, &arena),
                _ => return Err(format!("expected {layout}, got another kind of value")),
            };
            assert!(bytes.len() >= layout.size());
            // SAFETY: there is room, as asserted.
            outcome = unsafe { layout.store(bytes.as_mut_ptr(), value) };
        }
    }
    outcome
}
