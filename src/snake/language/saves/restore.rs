//! From a graph to an instance's variables.

use super::COMPONENT_PREFIX;
use super::constant_parts::name_constant_parts;
use crate::runtime::{Entity, Item, Misfit, MisfitKind, Result, SavedContent, SavedGraph, SavedItem};
use crate::snake::language::fields::conform;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::{export_plain, import_value};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{GlobalVariable, Instance};
use crate::snake::vm::values::{Array, Key, Map, View, VmValue};
use foldhash::HashMap;

/// If memory runs out, no variable has changed.
pub fn restore_fields(
    vm: &Vm,
    instance: &Instance,
    entity: Entity,
    graph: &SavedGraph,
) -> Result<Vec<Misfit>> {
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
        restorer.restore()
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
    /// The indices of those that are still empty.
    unfilled: Vec<usize>,
    /// The first thing that is wrong with the current field.
    first_problem: Option<String>,
}

impl GraphRestorer<'_> {
    fn restore(mut self) -> VmResult<Vec<Misfit>> {
        let version = self.instance.script.current();
        let mut misfits = Vec::new();
        let mut values = Vec::new();
        for (name, item) in &self.graph.fields {
            let Some(variable) = version.variable(name).filter(|variable| variable.global.is_public()) else {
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
    fn field(&mut self, variable: &GlobalVariable, item: &SavedItem) -> VmResult<Result<VmValue, String>> {
        let value = self.item(item)?;
        if !matches!(item, SavedItem::Object(_))
            && let Some(problem) = self.first_problem.take()
        {
            return Ok(Err(problem));
        }
        let value = match export_plain(&value).map(|plain| conform(variable, plain)) {
            Some(Ok(plain)) => import_value(self.vm, self.instance.owner, plain)?,
            Some(Err(cause)) => return Ok(Err(cause)),
            None if variable.global.annotations.entity => {
                return Ok(Err(format!("expected entity, got {}", value.type_name())));
            }
            None => value,
        };

        while let Some(index) = self.unfilled.pop() {
            self.fill(index)?;
        }
        Ok(Ok(value))
    }

    fn item(&mut self, item: &SavedItem) -> VmResult<VmValue> {
        let memory = &self.vm.memory;
        match item {
            SavedItem::Plain(value) => import_value(self.vm, self.instance.owner, *value),
            // A key that scripts use as a name keeps its map a record.
            SavedItem::Text(text) => {
                memory.find_constant(text).map_or_else(|| memory.string(text), |known| Ok(known.into()))
            }
            SavedItem::Object(index) => self.object(*index),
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
            // SAFETY: the value goes to an instance of this script.
            return unsafe { self.instance.script.function_value(name) };
        };
        match self.vm.api.borrow().item(component)? {
            Item::Component(kind) => Some(VmValue::component(kind as u32, self.entity)),
            _ => None,
        }
    }

    fn object(&mut self, index: usize) -> VmResult<VmValue> {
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
            SavedContent::Single(item) => return self.item(item),
            SavedContent::List(items) => Array::repeat(heap, items.len() as u64, VmValue::NULL)?.into(),
            SavedContent::Map(_) => Map::empty(heap)?.into(),
        };
        self.objects[index] = Some(value);
        self.unfilled.push(index);
        Ok(value)
    }

    fn fill(&mut self, index: usize) -> VmResult<()> {
        let memory = &*self.vm.memory;
        match (self.objects[index].map(VmValue::view), &self.graph.objects[index].content) {
            (Some(View::Array(array)), SavedContent::List(items)) => {
                for (position, item) in items.iter().enumerate() {
                    array.set(&memory.heap, position, self.item(item)?);
                }
            }
            (Some(View::Map(map)), SavedContent::Map(entries)) => {
                for (key, item) in entries {
                    let key = self.item(key)?;
                    let value = self.item(item)?;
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
