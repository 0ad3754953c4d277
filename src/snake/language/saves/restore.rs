//! From a graph to an instance's variables.

use super::constant_parts::name_constant_parts;
use super::{COMPONENT_PREFIX, structs};
use crate::runtime::{
    Entity, Item, Misfit, MisfitKind, Result, SavedContent, SavedGraph, SavedItem, StructType, Type,
};

use crate::snake::language::schema::{self, conform};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::boundary::{export_plain, import_value};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{FieldSchema, GlobalVariable, Instance, ScriptVersion};
use crate::snake::vm::values::{Array, Key, Map, Struct, View, VmValue};
use bumpalo::Bump;
use foldhash::HashMap;

/// If memory runs out, no variable has changed.
pub fn restore_fields(
    vm: &Vm,
    instance: &Instance,
    entity: Entity,
    graph: &SavedGraph,
) -> Result<Vec<Misfit>> {
    let version = instance.script.current();
    let attempt = || {
        let has_classes = graph.objects.iter().any(|object| object.class.is_some());
        let constant_parts = if has_classes { name_constant_parts(vm, instance) } else { Vec::new() };
        let restorer = GraphRestorer {
            vm,
            instance,
            entity,
            graph,
            constant_parts: constant_parts.into_iter().collect(),
            objects: vec![None; graph.objects.len()],
            unfilled: Vec::new(),
            first_problem: None,
        };
        restorer.restore(&version)
    };
    // SAFETY: an attempt that fails keeps nothing.
    unsafe { vm.with_room(instance.owner, attempt) }.map_err(|fault| vm.located_error(*fault, |_| {}))
}

struct GraphRestorer<'a> {
    vm: &'a Vm,
    instance: &'a Instance,
    entity: Entity,
    graph: &'a SavedGraph,
    constant_parts: HashMap<String, VmValue>,
    /// What each of the graph's objects has become.
    objects: Vec<Option<VmValue>>,
    /// The indices of those that are still empty, each with what is known of its type.
    unfilled: Vec<(usize, Option<&'a FieldSchema>)>,
    /// The first thing that is wrong with the current field.
    first_problem: Option<String>,
}

impl<'a> GraphRestorer<'a> {
    fn restore(mut self, version: &'a ScriptVersion) -> VmResult<Vec<Misfit>> {
        let mut misfits = Vec::new();
        let mut values = Vec::new();
        for (name, item) in &self.graph.fields {
            let Some(variable) = version.variable(name).filter(|variable| variable.global.is_saved()) else {
                misfits.push(Misfit::new(name, MisfitKind::Unknown));
                continue;
            };
            match self.field(variable, item)? {
                Ok(value) => values.push((variable.index, value)),
                Err(cause) => misfits.push(Misfit::new(name, MisfitKind::Refused(cause))),
            }
            misfits
                .extend(self.first_problem.take().map(|cause| Misfit::new(name, MisfitKind::Partial(cause))));
        }

        for (variable, value) in values {
            self.instance.set(&self.vm.memory.heap, variable, value);
        }
        Ok(misfits)
    }

    /// The inner error says why the variable cannot take the item.
    fn field(&mut self, variable: &'a GlobalVariable, item: &SavedItem) -> VmResult<Result<VmValue, String>> {
        let value = self.item(item, variable.schema.as_deref())?;
        if !matches!(item, SavedItem::Object(_))
            && let Some(problem) = self.first_problem.take()
        {
            return Ok(Err(problem));
        }
        let fitted = self.fit(value, &schema::of_whole(variable))?;
        // Another field may share what this one refuses.
        while let Some((index, schema)) = self.unfilled.pop() {
            self.fill(index, schema)?;
        }
        if fitted.is_err() {
            self.first_problem = None;
        }
        Ok(fitted)
    }

    /// The value as something of this schema is to hold it, or why it cannot. The parts of an array or a map are fitted
    /// when it is filled.
    fn fit(&self, value: VmValue, schema: &FieldSchema) -> VmResult<Result<VmValue, String>> {
        let Some(plain) = export_plain(&value) else {
            let name = if value.as_array().is_some() { "list" } else { value.type_name() };
            let fits = !schema.is_declared || schema.ty == Type::Any || schema.ty.name() == name;
            return Ok(if fits {
                Ok(value)
            } else {
                Err(format!("expected {}, got {}", schema.ty, value.type_name()))
            });
        };
        match conform(schema, plain, &Bump::new()) {
            Ok(same) if same.tag() == plain.tag() => Ok(Ok(value)),
            Ok(converted) => import_value(self.vm, self.instance.owner, converted).map(Ok),
            Err(cause) => Ok(Err(cause)),
        }
    }

    /// An item of an array, or a value of a map. One that does not fit is kept as it is, and is a problem.
    fn part(&mut self, item: &SavedItem, schema: Option<&'a FieldSchema>) -> VmResult<VmValue> {
        let value = self.item(item, schema)?;
        let Some(schema) = schema else { return Ok(value) };
        Ok(self.fit(value, schema)?.unwrap_or_else(|cause| {
            self.first_problem.get_or_insert(cause);
            value
        }))
    }

    fn item(&mut self, item: &SavedItem, schema: Option<&'a FieldSchema>) -> VmResult<VmValue> {
        let memory = &self.vm.memory;
        match item {
            SavedItem::Plain(value) => import_value(self.vm, self.instance.owner, *value),
            // A key that scripts use as a name keeps its map a record.
            SavedItem::Text(text) => {
                memory.find_constant(text).map_or_else(|| memory.string(text), |known| Ok(known.into()))
            }
            SavedItem::Object(index) => self.object(*index, schema),
            SavedItem::Named(name) => {
                Ok(self.named(name).unwrap_or_else(|| self.null_because(format!("the script has no {name}"))))
            }
            SavedItem::Bytes(_) | SavedItem::Lost(_) => {
                Ok(self.null_because("a string is not UTF-8".to_owned()))
            }
        }
    }

    fn null_because(&mut self, problem: String) -> VmValue {
        self.first_problem.get_or_insert(problem);
        VmValue::NULL
    }

    fn named(&self, name: &str) -> Option<VmValue> {
        let Some(component) = name.strip_prefix(COMPONENT_PREFIX) else {
            return self.instance.script.function_value(name, self.instance);
        };
        match self.vm.api.borrow().item(component)? {
            Item::Component(kind) => Some(VmValue::component(kind as u32, self.entity)),
            _ => None,
        }
    }

    /// The struct that an object of the graph is to become, by its class or else by the schema.
    fn struct_for(&self, index: usize, schema: Option<&FieldSchema>) -> Option<&'static StructType> {
        let saved = &self.graph.objects[index];
        match (&saved.class, &saved.content, schema) {
            (Some(class), SavedContent::Map(_), _) if !self.constant_parts.contains_key(class) => {
                self.vm.api.borrow().structure(class)
            }
            (
                None,
                SavedContent::Map(_),
                Some(FieldSchema { ty: Type::Struct(ty), is_declared: true, .. }),
            ) => Some(ty),
            _ => None,
        }
    }

    fn object(&mut self, index: usize, schema: Option<&'a FieldSchema>) -> VmResult<VmValue> {
        if let Some(ty) = self.struct_for(index, schema) {
            let made = Struct::zeroed(&self.vm.memory.heap, ty)?;
            if let Err(problem) = structs::fill(self.graph, Place::of(made), &SavedItem::Object(index)) {
                self.first_problem.get_or_insert(problem);
            }
            return Ok(made.into());
        }
        if let Some(value) = self.objects[index] {
            return Ok(value);
        }
        let saved = &self.graph.objects[index];
        if let Some(class) = &saved.class {
            if let Some(&part) = self.constant_parts.get(class) {
                return Ok(part);
            }
            self.first_problem
                .get_or_insert_with(|| format!("{class} is gone or has changed, so a copy stands for it"));
        }

        let heap = &self.vm.memory.heap;
        let value = match &saved.content {
            SavedContent::Single(item) => return self.item(item, schema),
            SavedContent::List(items) => Array::repeat(heap, items.len() as u64, VmValue::NULL)?.into(),
            SavedContent::Map(_) => Map::empty(heap)?.into(),
        };
        self.objects[index] = Some(value);
        self.unfilled.push((index, schema));
        Ok(value)
    }

    fn fill(&mut self, index: usize, schema: Option<&'a FieldSchema>) -> VmResult<()> {
        let schema_of = |name: Option<&str>| schema.and_then(|schema| schema.part(name));
        let memory = &*self.vm.memory;
        match (self.objects[index].map(VmValue::view), &self.graph.objects[index].content) {
            (Some(View::Array(array)), SavedContent::List(items)) => {
                for (position, item) in items.iter().enumerate() {
                    array.set(&memory.heap, position, self.part(item, schema_of(None))?);
                }
            }
            (Some(View::Map(map)), SavedContent::Map(entries)) => {
                for (key, item) in entries {
                    let key = self.item(key, None)?;
                    let value = self.part(item, schema_of(key.as_text()))?;
                    match Key::of(key) {
                        Some(key) if map.find(memory, key).is_none() => map.add_field(memory, key, value)?,
                        Some(key) => map.set(memory, key, value)?,
                        None => {
                            self.null_because(format!("{} cannot be a map's key", key.described()));
                        }
                    }
                }
            }
            _ => unreachable!("an object is made to suit its content"),
        }
        Ok(())
    }
}
