//! Lua holds an entity as an integer. Where annotations say that one is an entity, it is saved as one, so that
//! restoring a prefab can give it another id.

use crate::lua::scripts::inspector::types::{Declared, FieldTypes};
use crate::runtime::{Entity, SavedContent, SavedGraph, SavedItem, Value};
use foldhash::HashSet;

#[derive(Default)]
struct Marker {
    /// The objects whose parts are still to be looked at.
    pending: Vec<(usize, Declared)>,
    /// Those that have been pending, each with whether its type was known then.
    seen: HashSet<(usize, bool)>,
}

impl Marker {
    fn mark(&mut self, item: &mut SavedItem, declared: &Declared) {
        match *item {
            SavedItem::Plain(Value::Int(id)) if declared.is_entity() => {
                *item = SavedItem::Plain(Value::Entity(id as Entity));
            }
            SavedItem::Object(index)
                if declared.describes_parts() && self.seen.insert((index, declared.is_known())) =>
            {
                self.pending.push((index, declared.clone()));
            }
            _ => {}
        }
    }

    fn mark_parts(&mut self, types: &FieldTypes, content: &mut SavedContent, table: &Declared) {
        let (declared_key, declared_item) = (table.key(), table.item());
        // A table whose keys are the entities 1 to n only looks like a list.
        if declared_key.is_entity()
            && let SavedContent::List(items) = content
        {
            let keys = (1..).map(|key| SavedItem::Plain(Value::Int(key)));
            *content = SavedContent::Map(keys.zip(std::mem::take(items)).collect());
        }

        match content {
            SavedContent::List(items) => {
                for item in items {
                    self.mark(item, &declared_item);
                }
            }
            SavedContent::Map(entries) => {
                for (key, value) in entries {
                    match key {
                        SavedItem::Text(name) => self.mark(value, &types.member(table, name)),
                        _ => self.mark(value, &declared_item),
                    }
                    self.mark(key, &declared_key);
                }
            }
            SavedContent::Single(_) => {}
        }
    }
}

pub fn mark_entities(types: &FieldTypes, graph: &mut SavedGraph) {
    let mut marker = Marker::default();
    for (name, item) in &mut graph.fields {
        marker.mark(item, &types.field(name));
    }
    while let Some((index, declared)) = marker.pending.pop() {
        marker.mark_parts(types, &mut graph.objects[index].content, &declared);
    }
}
