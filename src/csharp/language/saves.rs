//! Passes an instance's saved fields to and from ScriptCore, whose `managed/Saves` does the work.
//!
//! A graph travels as a list of objects. The first is the map of the fields, so each of the others has an index that
//! is one higher than in the runtime's graph.

use super::active_domain::ActiveDomain;
use crate::csharp::protocol::{
    MisfitReason, MisfitRecord, RestoreFields, SaveFields, SavedContentKind, SavedItemKind, SavedItemRecord,
    SavedObjectRecord,
};
use crate::runtime::{
    Misfit, MisfitKind, Result, SavedContent, SavedGraph, SavedItem, SavedObject, Slot, Value,
};
use bumpalo::Bump;

impl ActiveDomain {
    pub fn save_fields(&self, slot: Slot) -> Result<SavedGraph> {
        self.send_and_read(&SaveFields { slot }, |records| {
            let (fields, objects) = records.get().split_first().expect("the first record has the fields");
            let named = |(name, item)| match name {
                SavedItem::Text(name) => (name, item),
                _ => unreachable!("a field's name is a text"),
            };
            SavedGraph {
                fields: entries_of(fields).map(named).collect(),
                objects: objects.iter().map(object_of).collect(),
            }
        })
    }

    pub fn restore_fields(&self, slot: Slot, graph: &SavedGraph) -> Result<Vec<Misfit>> {
        let arena = Bump::new();
        let mut fields = Vec::with_capacity(2 * graph.fields.len());
        for (name, item) in &graph.fields {
            fields.push(SavedItemRecord { kind: SavedItemKind::Plain, value: Value::string(name, &arena) });
            fields.push(record_of_item(item, &arena));
        }

        let mut objects = vec![SavedObjectRecord {
            class_name: "".into(),
            kind: SavedContentKind::Map,
            items: fields[..].into(),
        }];
        objects.extend(graph.objects.iter().map(|object| record_of_object(object, &arena)));
        let request = RestoreFields { slot, objects: objects[..].into() };
        self.send_and_read(&request, |misfits| misfits.get().iter().map(misfit_of).collect())
    }
}

fn object_of(record: &SavedObjectRecord) -> SavedObject {
    let items = record.items.get();
    let content = match record.kind {
        SavedContentKind::List => SavedContent::List(items.iter().map(item_of).collect()),
        SavedContentKind::Map => SavedContent::Map(entries_of(record).collect()),
        SavedContentKind::Single => SavedContent::Single(item_of(&items[0])),
    };
    let class = Some(record.class_name.get()).filter(|name| !name.is_empty());
    SavedObject { class: class.map(str::to_owned), content }
}

fn entries_of(record: &SavedObjectRecord) -> impl Iterator<Item = (SavedItem, SavedItem)> {
    let (entries, _) = record.items.get().as_chunks();
    entries.iter().map(|[key, value]| (item_of(key), item_of(value)))
}

fn item_of(record: &SavedItemRecord) -> SavedItem {
    match (record.kind, record.value) {
        (SavedItemKind::Object, Value::Int(index)) => SavedItem::Object(index as usize - 1),
        (SavedItemKind::Named, Value::String(name)) => SavedItem::Named(name.as_str().to_owned()),
        (SavedItemKind::Lost, Value::String(what)) => SavedItem::Lost(what.as_str().to_owned()),
        (_, value) => SavedItem::of_scalar(value).expect("a list or a map is an object of its own"),
    }
}

fn record_of_object<'a>(object: &'a SavedObject, arena: &'a Bump) -> SavedObjectRecord<'a> {
    let items: Vec<_> = object.content.items().map(|item| record_of_item(item, arena)).collect();
    SavedObjectRecord {
        class_name: object.class.as_deref().unwrap_or_default().into(),
        kind: match object.content {
            SavedContent::List(_) => SavedContentKind::List,
            SavedContent::Map(_) => SavedContentKind::Map,
            SavedContent::Single(_) => SavedContentKind::Single,
        },
        items: (&*arena.alloc_slice_fill_iter(items)).into(),
    }
}

fn record_of_item<'a>(item: &SavedItem, arena: &'a Bump) -> SavedItemRecord<'a> {
    let (kind, value) = match item {
        SavedItem::Plain(value) => (SavedItemKind::Plain, *value),
        SavedItem::Text(text) => (SavedItemKind::Plain, Value::string(text, arena)),
        SavedItem::Object(index) => (SavedItemKind::Object, Value::Int(*index as i64 + 1)),
        SavedItem::Named(name) => (SavedItemKind::Named, Value::string(name, arena)),
        SavedItem::Lost(what) => (SavedItemKind::Lost, Value::string(what, arena)),
        SavedItem::Bytes(_) => (SavedItemKind::Lost, Value::string("a string that is not UTF-8", arena)),
    };
    SavedItemRecord { kind, value }
}

fn misfit_of(record: &MisfitRecord) -> Misfit {
    let cause = record.cause.get().to_owned();
    let kind = match record.reason {
        MisfitReason::Unknown => MisfitKind::Unknown,
        MisfitReason::Refused => MisfitKind::Refused(cause),
        MisfitReason::Partial => MisfitKind::Partial(cause),
        MisfitReason::Awaits => MisfitKind::Awaits(record.awaited),
    };
    Misfit::new(record.field.get(), kind)
}
