//! From an instance's variables to a graph.

use super::COMPONENT_PREFIX;
use super::constant_parts::name_constant_parts;
use crate::runtime::{Entity, SavedContent, SavedGraph, SavedItem, SavedObject, Value};
use crate::snake::language::objects::is_object;
use crate::snake::vm::boundary::{component, export_plain};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{View, VmValue};
use foldhash::HashMap;

/// It runs no script, and so no collection.
pub fn save_fields(vm: &Vm, instance: &Instance, entity: Entity) -> SavedGraph {
    let mut saver = GraphSaver { vm, entity, met: Vec::new(), indices: HashMap::default() };
    let mut graph = SavedGraph::default();
    let version = instance.script.current();
    for variable in version.variables.iter().filter(|variable| variable.global.is_public()) {
        let item = match instance.get(variable.index) {
            value
                if variable.global.annotations.entity
                    && let Some(id) = value.as_int() =>
            {
                SavedItem::Plain(Value::Entity(id as Entity))
            }
            value => saver.item(value),
        };
        graph.fields.push((variable.global.name.clone(), item));
    }
    if saver.met.is_empty() {
        return graph;
    }

    let parts = name_constant_parts(vm, instance).into_iter();
    let mut names: HashMap<u64, String> = parts.map(|(name, part)| (part.bits(), name)).collect();
    while let Some(&object) = saver.met.get(graph.objects.len()) {
        graph
            .objects
            .push(SavedObject { class: names.remove(&object.bits()), content: saver.content(object) });
    }
    graph
}

struct GraphSaver<'a> {
    vm: &'a Vm,
    entity: Entity,
    /// The arrays and maps that have been met, and the index of each by its address.
    met: Vec<VmValue>,
    indices: HashMap<u64, usize>,
}

impl GraphSaver<'_> {
    fn item(&mut self, value: VmValue) -> SavedItem {
        if is_object(value) {
            return SavedItem::Object(*self.indices.entry(value.bits()).or_insert_with(|| {
                self.met.push(value);
                self.met.len() - 1
            }));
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

    fn content(&mut self, object: VmValue) -> SavedContent {
        let memory = &self.vm.memory;
        match object.view() {
            View::Map(map) => SavedContent::Map(
                map.entries(memory).map(|(key, value)| (self.item(key), self.item(value))).collect(),
            ),
            View::Array(array) => SavedContent::List(array.iter().map(|item| self.item(item)).collect()),
            _ => unreachable!("only arrays and maps are objects"),
        }
    }
}
