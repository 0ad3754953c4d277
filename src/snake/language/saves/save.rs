//! From an instance's variables to a graph.

use super::COMPONENT_PREFIX;
use super::constant_parts::name_constant_parts;
use crate::runtime::{Entity, Layout, SavedContent, SavedGraph, SavedItem, SavedObject, Type, Value};
use crate::snake::language::objects::is_object;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::boundary::{component, export_plain};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{FieldSchema, Instance};
use crate::snake::vm::values::{View, VmValue};
use foldhash::HashMap;

/// It runs no script, and so no collection.
pub fn save_fields(vm: &Vm, instance: &Instance, entity: Entity) -> SavedGraph {
    let version = instance.script.current();
    let mut saver = GraphSaver { vm, entity, met: Vec::new(), indices: HashMap::default() };
    let mut graph = SavedGraph::default();
    for variable in version.variables.iter().filter(|variable| variable.global.is_saved()) {
        let item = match instance.get(variable.index) {
            value
                if variable.global.annotations.entity
                    && let Some(id) = value.as_int() =>
            {
                entity_item(id)
            }
            value => saver.item(value, variable.schema.as_deref()),
        };
        graph.fields.push((variable.global.name.clone(), item));
    }
    if saver.met.is_empty() {
        return graph;
    }

    let parts = name_constant_parts(vm, instance).into_iter();
    let mut names: HashMap<u64, String> = parts.map(|(name, part)| (part.bits(), name)).collect();
    while let Some(&met) = saver.met.get(graph.objects.len()) {
        graph.objects.push(match met {
            Met::Object(object, schema) => {
                SavedObject { class: names.remove(&object.bits()), content: saver.content(object, schema) }
            }
            Met::Memory(place) => saver.memory(place),
        });
    }
    graph
}

fn entity_item(id: i64) -> SavedItem {
    SavedItem::Plain(Value::Entity(id as Entity))
}

/// What becomes one of the graph's objects.
#[derive(Clone, Copy)]
enum Met<'a> {
    /// An array, a map or a query.
    Object(VmValue, Option<&'a FieldSchema>),
    /// A struct or a fixed array. Those are values, so none is shared.
    Memory(Place<'a>),
}

struct GraphSaver<'a> {
    vm: &'a Vm,
    entity: Entity,
    /// What has been met, and the index of each array, map and query by its address.
    met: Vec<Met<'a>>,
    indices: HashMap<u64, usize>,
}

impl<'a> GraphSaver<'a> {
    fn item(&mut self, value: VmValue, schema: Option<&'a FieldSchema>) -> SavedItem {
        if is_object(value) || value.as_query().is_some() {
            return SavedItem::Object(*self.indices.entry(value.bits()).or_insert_with(|| {
                self.met.push(Met::Object(value, schema));
                self.met.len() - 1
            }));
        }
        if let Some(whole) = value.as_struct() {
            return self.item_at(Place::of(whole));
        }
        if let Some(id) = value.as_int().filter(|_| schema.is_some_and(|schema| schema.ty == Type::Entity)) {
            return entity_item(id);
        }
        if let Some(text) = value.as_text() {
            return SavedItem::Text(text.to_owned());
        }
        if let Some(plain) = export_plain(&value).and_then(SavedItem::of_scalar) {
            return plain;
        }
        match (value.view(), FunctionCell::of(&value)) {
            (View::Component { kind, entity }, _) if entity == self.entity => {
                SavedItem::Named(format!("{COMPONENT_PREFIX}{}", component::name_of_kind(self.vm, kind)))
            }
            (View::Component { .. }, _) => SavedItem::Lost("a component of another entity".to_owned()),
            (_, Some(cell)) if cell.current().is_some() => SavedItem::Named(cell.name.to_string()),
            (_, Some(_)) => SavedItem::Lost("a function that a reload has removed".to_owned()),
            (_, None) => SavedItem::Lost("a function of another script".to_owned()),
        }
    }

    fn content(&mut self, object: VmValue, schema: Option<&'a FieldSchema>) -> SavedContent {
        let part = |name: Option<&str>| schema.and_then(|schema| schema.part(name));
        match object.view() {
            View::Map(map) => {
                let entries = map.entries(&self.vm.memory);
                SavedContent::Map(
                    entries
                        .map(|(key, value)| (self.item(key, None), self.item(value, part(key.as_text()))))
                        .collect(),
                )
            }
            View::Array(array) => {
                SavedContent::List(array.iter().map(|item| self.item(item, part(None))).collect())
            }
            View::Query(query) => {
                SavedContent::List(query.entities().iter().map(|&id| entity_item(id as i64)).collect())
            }
            _ => unreachable!("nothing else is met as an object"),
        }
    }

    fn item_at(&mut self, place: Place<'a>) -> SavedItem {
        place.scalar().and_then(SavedItem::of_scalar).unwrap_or_else(|| {
            self.met.push(Met::Memory(place));
            SavedItem::Object(self.met.len() - 1)
        })
    }

    fn memory(&mut self, place: Place<'a>) -> SavedObject {
        let Layout::Struct(declared) = place.layout() else {
            let items = place.parts().map(|(_, element)| self.item_at(element));
            return SavedObject { class: None, content: SavedContent::List(items.collect()) };
        };
        let fields = place
            .parts()
            .map(|(name, field)| (SavedItem::Text(name.unwrap_or_default().to_owned()), self.item_at(field)));
        SavedObject { class: Some(declared.name.clone()), content: SavedContent::Map(fields.collect()) }
    }
}
