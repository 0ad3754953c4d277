//! From an instance's variables to a graph.

use super::code_names::CodeNames;
use super::constant_parts::name_constant_parts;
use super::field_schemas::FieldSchemas;
use super::{COMPONENT_PREFIX, METHOD_PREFIX, STRING_CLASS};
use crate::runtime::{Entity, Layout, SavedContent, SavedGraph, SavedItem, SavedObject, Type, Value};
use crate::snake::language::objects::is_object;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::boundary::{component, export_plain};
use crate::snake::vm::code::{FieldSchema, FunctionCell};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{ClassObject, Str, View, VmValue};
use foldhash::HashMap;

/// It runs no script, and so no collection.
pub fn save_fields(vm: &Vm, instance: &Instance, entity: Entity) -> SavedGraph {
    let version = instance.script.current();
    let code_names = CodeNames::new(vm, instance);
    let schemas = FieldSchemas::new(vm);
    let mut saver = GraphSaver {
        vm,
        entity,
        names: &code_names,
        schemas: &schemas,
        met: Vec::new(),
        indices: HashMap::default(),
    };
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

    let parts = name_constant_parts(vm, instance, &code_names).into_iter();
    let mut names: HashMap<u64, String> = parts.map(|(name, part)| (part.bits(), name)).collect();
    while let Some(&met) = saver.met.get(graph.objects.len()) {
        graph.objects.push(match met {
            Met::Object(object, schema) => {
                let class =
                    names.remove(&object.bits()).or_else(|| code_names.of_class(object.as_class_object()?));
                SavedObject { class, content: saver.content(object, schema) }
            }
            Met::Memory(place) => saver.memory(place),
            Met::Method(method) => saver.method(method),
            Met::Text(text) => SavedObject {
                class: Some(STRING_CLASS.to_owned()),
                content: SavedContent::Single(saver.item(text, None)),
            },
        });
    }
    graph
}

fn entity_item(id: i64) -> SavedItem {
    SavedItem::Plain(Value::Entity(id as Entity))
}

/// `None` unless the value is a method of an object that can be saved.
fn method_name(names: &CodeNames, method: VmValue) -> Option<(String, ClassObject)> {
    let object = method.as_closure()?.object()?.as_class_object()?;
    names.of_class(object)?;
    Some((names.of_method(object, FunctionCell::of_callable(method)?)?, object))
}

/// What becomes one of the graph's objects.
#[derive(Clone, Copy)]
enum Met<'a> {
    /// An array, a map, an object of a class or a query.
    Object(VmValue, Option<&'a FieldSchema>),
    /// A struct or a fixed array. Those are values, so none is shared.
    Memory(Place<'a>),
    /// A method with its object.
    Method(VmValue),
    /// A string that could be taken for a member of an enum.
    Text(VmValue),
}

struct GraphSaver<'a> {
    vm: &'a Vm,
    entity: Entity,
    names: &'a CodeNames<'a>,
    schemas: &'a FieldSchemas<'a>,
    /// What has been met, and the index of each `Met::Object` by its address.
    met: Vec<Met<'a>>,
    indices: HashMap<u64, usize>,
}

impl<'a> GraphSaver<'a> {
    fn item(&mut self, value: VmValue, schema: Option<&'a FieldSchema>) -> SavedItem {
        if let Some(object) = value.as_class_object().filter(|&object| self.names.of_class(object).is_none())
        {
            return SavedItem::Lost(format!(
                "an object of {}, a class that the script does not import",
                object.layout().name
            ));
        }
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
        let enumeration = schema.and_then(FieldSchema::enumeration);
        if let Some(member) = enumeration.and_then(|enumeration| enumeration.name_of(value.as_int()?)) {
            return SavedItem::Text(member.to_owned());
        }
        if let Some(text) = value.as_text() {
            return if enumeration.is_some() {
                self.meet(Met::Text(value))
            } else {
                SavedItem::Text(text.to_owned())
            };
        }
        if let Some(plain) = export_plain(&value).and_then(SavedItem::of_scalar) {
            return plain;
        }
        match (value.view(), FunctionCell::of_callable(value)) {
            (View::Component { kind, entity }, _) if entity == self.entity => {
                SavedItem::Named(format!("{COMPONENT_PREFIX}{}", component::name_of_kind(self.vm, kind)))
            }
            (View::Component { .. }, _) => SavedItem::Lost("a component of another entity".to_owned()),
            (_, Some(cell)) => self.function(value, cell),
            (_, None) => SavedItem::Lost("a function of another script".to_owned()),
        }
    }

    fn meet(&mut self, met: Met<'a>) -> SavedItem {
        self.met.push(met);
        SavedItem::Object(self.met.len() - 1)
    }

    fn function(&mut self, function: VmValue, cell: &FunctionCell) -> SavedItem {
        let lost = |what: &str| SavedItem::Lost(what.to_owned());
        if cell.is_closure() {
            return lost("a closure");
        }
        if cell.current().is_none() {
            return lost("a function that a reload has removed");
        }
        let item = match method_name(self.names, function) {
            Some(_) => Some(self.meet(Met::Method(function))),
            None => self.names.of_function(function, cell).map(SavedItem::Named),
        };
        item.unwrap_or_else(|| lost("a function of another script"))
    }

    fn method(&mut self, method: VmValue) -> SavedObject {
        let (name, object) = method_name(self.names, method).expect("it has been met as one");
        let content = SavedContent::List(vec![self.item(object.into(), None)]);
        SavedObject { class: Some(format!("{METHOD_PREFIX}{name}")), content }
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
            View::ClassObject(object) => {
                let field = |(position, (name, value)): (usize, (Str, VmValue))| {
                    (
                        SavedItem::Text(name.text().to_owned()),
                        self.item(value, self.schemas.of(object, position)),
                    )
                };
                SavedContent::Map(object.fields().enumerate().map(field).collect())
            }
            View::Query(query) => {
                SavedContent::List(query.entities().iter().map(|&id| entity_item(id as i64)).collect())
            }
            _ => unreachable!("nothing else is met as an object"),
        }
    }

    fn item_at(&mut self, place: Place<'a>) -> SavedItem {
        place.scalar().and_then(SavedItem::of_scalar).unwrap_or_else(|| self.meet(Met::Memory(place)))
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
