//! From a graph to an instance's variables.

use super::code_names::CodeNames;
use super::constant_parts::name_constant_parts;
use super::field_schemas::FieldSchemas;
use super::{CLASS_SEPARATOR, COMPONENT_PREFIX, METHOD_PREFIX, STRING_CLASS, structs};
use crate::runtime::{
    Entity, Item, Misfit, MisfitKind, Result, SavedContent, SavedGraph, SavedItem, StructType, Type,
};
use crate::snake::language::class_objects::{MissingDefaults, blank_object};
use crate::snake::language::schema::{self, admit, conform};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::boundary::{export_plain, import_value};
use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::library::objects::{find_method, get_member};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{GlobalVariable, Instance, ScriptVersion};
use crate::snake::vm::values::{Array, ClassObject, Key, Map, Struct, View, VmValue, tag};
use bumpalo::Bump;
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

/// If memory runs out or the default of a field fails, no variable has changed.
pub fn restore_fields(
    vm: &Vm,
    instance: &Rc<Instance>,
    entity: Entity,
    graph: &SavedGraph,
) -> Result<Vec<Misfit>> {
    let version = instance.script.current();
    let (names, schemas) = (CodeNames::new(vm, instance), FieldSchemas::new(vm));
    let attempt = || {
        let has_classes = graph.objects.iter().any(|object| object.class.is_some());
        let constant_parts = if has_classes { name_constant_parts(vm, instance, &names) } else { Vec::new() };
        let restorer = GraphRestorer {
            vm,
            instance,
            entity,
            graph,
            names: &names,
            schemas: &schemas,
            constant_parts: constant_parts.into_iter().collect(),
            objects: vec![None; graph.objects.len()],
            unfilled: Vec::new(),
            refills: Vec::new(),
            arrays_of_members: HashSet::default(),
            missing: MissingDefaults::default(),
            first_problem: None,
        };
        restorer.restore(&version)
    };
    // SAFETY: an attempt that fails keeps nothing.
    let restored = unsafe { vm.with_room(instance.owner, attempt) };
    let Restored { values, missing, misfits } = restored.map_err(|fault| vm.located_error(*fault, |_| {}))?;

    let kept = vm.keep_values();
    for &(_, value) in &values {
        kept.keep(value);
    }
    // SAFETY: the values are kept.
    unsafe { missing.compute(vm, Some(instance)) }?;
    for (variable, value) in values {
        instance.set(&vm.memory.heap, variable, value);
    }
    Ok(misfits)
}

/// What a graph has become, before any variable gets it.
struct Restored {
    /// Each with the place of its variable.
    values: Vec<(u32, VmValue)>,
    missing: MissingDefaults,
    misfits: Vec<Misfit>,
}

struct GraphRestorer<'a> {
    vm: &'a Vm,
    instance: &'a Instance,
    entity: Entity,
    graph: &'a SavedGraph,
    names: &'a CodeNames<'a>,
    schemas: &'a FieldSchemas<'a>,
    constant_parts: HashMap<String, VmValue>,
    /// What each of the graph's objects has become.
    objects: Vec<Option<VmValue>>,
    /// The indices of those that are still empty, each with what is known of its type.
    unfilled: Vec<(usize, Option<&'a FieldSchema>)>,
    /// The same for shared arrays that have turned out to hold the names of members, and are to be filled again.
    refills: Vec<(usize, Option<&'a FieldSchema>)>,
    /// The indices of the arrays that are known to hold those.
    arrays_of_members: HashSet<usize>,
    missing: MissingDefaults,
    /// The first thing that is wrong with the current field.
    first_problem: Option<String>,
}

impl<'a> GraphRestorer<'a> {
    fn restore(mut self, version: &'a ScriptVersion) -> VmResult<Restored> {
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

        Ok(Restored { values, missing: self.missing, misfits })
    }

    /// The inner error says why the variable cannot take the item.
    fn field(&mut self, variable: &'a GlobalVariable, item: &SavedItem) -> VmResult<Result<VmValue, String>> {
        let value = self.item(item, variable.schema.as_deref())?;
        let fitted = match self.first_problem.take_if(|_| value.is(tag::NULL)) {
            Some(problem) => Err(problem),
            None => self
                .fit(value, &schema::of_whole(variable))?
                .and_then(|value| admit(variable.check.as_ref(), value)),
        };
        // Another field may share what this one refuses.
        while let Some((index, schema)) = self.unfilled.pop().or_else(|| self.refills.pop()) {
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
        // A script may give such a place an int that is no member.
        if schema.enumeration().is_some() && (value.is(tag::INT) || !schema.is_declared) {
            return Ok(Ok(value));
        }
        if let Some(class) = schema.class.filter(|_| schema.is_declared && !value.is(tag::NULL)) {
            let class = self.vm.classes.at(class);
            let fits =
                value.as_class_object().is_some_and(|object| object.layout().lineage.contains(&class.id));
            return Ok(fits
                .then_some(value)
                .ok_or_else(|| format!("expected {}, got {}", class.key.name, value.type_name())));
        }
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
            SavedItem::Text(name) if let Some(enumeration) = schema.and_then(FieldSchema::enumeration) => {
                let problem = || format!("'{name}' is not a member of {}", enumeration.name);
                Ok(enumeration.value_of(name).map_or_else(|| self.null_because(problem()), VmValue::int))
            }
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
            return self.names.function(name);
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
        let is_first_with_members = schema.is_some_and(has_members) && self.arrays_of_members.insert(index);
        if let Some(value) = self.objects[index] {
            self.refills.extend((is_first_with_members && value.is(tag::ARRAY)).then_some((index, schema)));
            return Ok(value);
        }
        let saved = &self.graph.objects[index];
        let class = match (saved.class.as_deref(), &saved.content) {
            (Some(path), _) if let Some(&part) = self.constant_parts.get(path) => return Ok(part),
            (Some(STRING_CLASS), SavedContent::Single(text)) => return self.item(text, None),
            (Some(class), SavedContent::List(items))
                if let Some(name) = class.strip_prefix(METHOD_PREFIX) =>
            {
                return self.method(name, items);
            }
            (Some(name), _) => self.class_named(name),
            (None, _) => None,
        };

        let heap = &self.vm.memory.heap;
        let value = match &saved.content {
            SavedContent::Single(item) => return self.item(item, schema),
            SavedContent::List(items) => Array::repeat(heap, items.len() as u64, VmValue::NULL)?.into(),
            SavedContent::Map(_) if let Some(class) = class.or(schema.and_then(|schema| schema.class)) => {
                blank_object(self.vm, self.instance, class)?.into()
            }
            SavedContent::Map(_) => Map::empty(heap)?.into(),
        };
        self.objects[index] = Some(value);
        self.unfilled.push((index, schema));
        Ok(value)
    }

    /// It is a problem if the name is that of a constant's part that is gone, or of a class that is.
    fn class_named(&mut self, name: &str) -> Option<u32> {
        if let Some(class) = self.names.class(name) {
            return Some(class);
        }
        let (path, class) = name.rsplit_once(CLASS_SEPARATOR).unwrap_or((name, ""));
        self.first_problem
            .get_or_insert_with(|| format!("{path} is gone or has changed, so a copy stands for it"));
        self.names.class(class)
    }

    /// The only item is its object.
    fn method(&mut self, name: &str, items: &[SavedItem]) -> VmResult<VmValue> {
        let receiver = match *items {
            [SavedItem::Object(index)]
                if matches!(self.graph.objects[index].content, SavedContent::Map(_)) =>
            {
                self.object(index, None)?
            }
            _ => VmValue::NULL,
        };
        match receiver.as_class_object().zip(self.vm.memory.find_constant(name)) {
            Some((object, name)) if find_method(self.vm, object.layout(), name).is_some() => {
                get_member(self.vm, None, object, name)
            }
            _ => Ok(self.null_because(format!("{} has no method '{name}'", receiver.type_name()))),
        }
    }

    /// A field that the save lacks, or whose value does not fit, gets its default.
    fn fill_fields(&mut self, object: ClassObject, entries: &[(SavedItem, SavedItem)]) -> VmResult<()> {
        let layout = object.layout();
        let mut is_given = vec![false; layout.fields.len()];
        for (key, item) in entries {
            let name = if let SavedItem::Text(name) = key { name.as_str() } else { "?" };
            let Some(position) = object.position_of(name) else {
                self.null_because(format!("{} has no field '{name}'", layout.name));
                continue;
            };

            let earlier_problem = self.first_problem.take();
            let schema = self.schemas.of(object, position);
            let value = self.item(item, schema)?;
            let fitted = match (self.first_problem.take_if(|_| value.is(tag::NULL)), schema) {
                (Some(problem), _) => Err(problem),
                (None, Some(schema)) => self.fit(value, schema)?,
                (None, None) => Ok(value),
            };
            match fitted.and_then(|value| admit(layout.fields[position].ty.as_ref(), value)) {
                Ok(value) => {
                    object.set_at(&self.vm.memory.heap, position, value);
                    is_given[position] = true;
                }
                Err(cause) => self.first_problem = Some(format!("{}.{name}: {cause}", layout.name)),
            }
            self.first_problem = earlier_problem.or(self.first_problem.take());
        }
        self.missing.add_others(object, |position| is_given[position]);
        Ok(())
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
            (Some(View::ClassObject(object)), SavedContent::Map(entries)) => {
                self.fill_fields(object, entries)?
            }
            _ => unreachable!("an object is made to suit its content"),
        }
        Ok(())
    }
}

/// Whether its items are the members of an enum, or arrays of those.
fn has_members(schema: &FieldSchema) -> bool {
    schema.element.as_deref().is_some_and(|item| item.enumeration().is_some() || has_members(item))
}
