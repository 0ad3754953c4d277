//! Makes the values of a saved world. Each object is made empty and filled later, so nothing recurses.
//!
//! The VM takes it that an instance's objects and code stay with it unless its script shares code. A patch may have
//! ended an import, and a file may have any shape, so scripts are made to share wherever a value says so.

use super::declarations::named_entries;
use super::load::Loader;
use super::{engine_values, kind};
use crate::runtime::graph::{Item, Node, damaged};
use crate::runtime::{Result, Status, Value as EngineValue, WorldReader, kinds};
use crate::snake::language::class_objects::place_of;
use crate::snake::vm::boundary::{foreign_function, import_plain, import_value};
use crate::snake::vm::values::{Array, ClassObject, Key, MAX_FIELDS, Map, View, VmValue, tag};
use bumpalo::Bump;

pub struct LoadedValues<'a> {
    /// By node: its value once that has been made, and the position of the instance that it was made for.
    nodes: Vec<Option<(VmValue, usize)>>,
    texts: Vec<Option<VmValue>>,
    unfilled: Vec<(Node<'a>, VmValue)>,
    /// The fields whose saved values are members of enums that have been renumbered.
    members: Vec<(ClassObject, usize)>,
    /// The position of the instance whose values are being made.
    pub holder: usize,
}

impl LoadedValues<'_> {
    pub fn new(reader: &WorldReader) -> Self {
        Self {
            nodes: vec![None; reader.node_count()],
            texts: vec![None; reader.text_count()],
            unfilled: Vec::new(),
            members: Vec::new(),
            holder: 0,
        }
    }
}

impl<'a> Loader<'a> {
    /// A value with all that it leads to, for the instance at this position.
    pub(super) fn whole_value(&mut self, item: Item, holder: usize) -> Result<VmValue> {
        self.values.holder = holder;
        let value = self.value(item)?;
        while let Some((node, object)) = self.values.unfilled.pop() {
            self.fill(node, object)?;
        }
        Ok(value)
    }

    /// It may have yet to get its parts.
    pub(super) fn value(&mut self, item: Item) -> Result<VmValue> {
        let (vm, graph) = (&self.snake.vm, self.reader.graph());
        let id = match item {
            Item::Node(id) => id,
            Item::Text(id) if let Some(known) = self.values.texts[id.index()] => return Ok(known),
            Item::Text(id) => {
                let text = graph.str_at(item)?;
                let constant = vm.memory.find_constant(text);
                let string =
                    self.made(constant.map_or_else(|| vm.memory.string(text), |it| Ok(it.into())))?;
                return Ok(*self.values.texts[id.index()].insert(self.kept.keep(string)));
            }
            plain => return self.import(plain.as_plain().expect("it is no text and no node")),
        };
        if let Some((known, first_holder)) = self.values.nodes[id.index()] {
            if first_holder != self.values.holder
                && known.is(tag::ARRAY | tag::SHAPED | tag::COPY | tag::FUNCTION | tag::CLOSURE)
            {
                self.sharing.extend(
                    [first_holder, self.values.holder].map(|at| self.instances[at].instance.script.id.0),
                );
            }
            return Ok(known);
        }

        self.made(vm.memory.heap.admit(0))?;
        let value = match self.new_value(graph.node(id)) {
            Err(error) if error.status == Status::Script => {
                self.warnings.insert(format!("{}, so a value in the saved world is now null", error.message));
                VmValue::NULL
            }
            outcome => self.kept.keep(outcome?),
        };
        self.values.nodes[id.index()] = Some((value, self.values.holder));
        Ok(value)
    }

    fn import(&mut self, value: EngineValue) -> Result<VmValue> {
        let vm = &self.snake.vm;
        let imported = match value {
            plain if let Some(plain) = import_plain(plain) => return Ok(plain),
            EngineValue::Function(handle) => foreign_function(vm, handle),
            other => import_value(vm, self.instances[self.values.holder].instance.owner, other),
        };
        Ok(self.kept.keep(self.made(imported)?))
    }

    /// An error that has `Status::Script` says what the value needs that is not there any more.
    fn new_value(&mut self, node: Node<'a>) -> Result<VmValue> {
        let (vm, heap) = (&self.snake.vm, &self.snake.vm.memory.heap);
        let empty = match &*node.kind_name() {
            kind::ARRAY => {
                self.made(heap.admit(size_of::<VmValue>() * node.items.len()))?;
                self.made(Array::from_fn(heap, node.items.len(), |_| VmValue::NULL))?.into()
            }
            kind::MAP => self.made(Map::empty(heap))?.into(),
            kind::OBJECT => self.empty_object(node)?,
            kind::FUNCTION => self.empty_function(node)?,
            kind::COMPONENT => return engine_values::read_component(vm, node),
            kind::QUERY => return engine_values::read_query(vm, self.reader, node),
            kind::FIXED_ARRAY => return engine_values::read_fixed_array(vm, self.reader, node),
            kind::PROPERTY => return engine_values::read_property(vm, node),
            kind::COPY => {
                let original = node.node("$value")?;
                if !original.is(kind::ARRAY) && !original.is(kind::MAP) {
                    return Err(node.bad_field("$value"));
                }
                return Ok(self.value(Item::Node(original.id))?.marked_as_copy());
            }
            kinds::FUNCTION | kinds::OBJECT | kinds::STRUCT | kinds::LOST => {
                return self.import(self.reader.value(Item::Node(node.id), &Bump::new())?);
            }
            other => return Err(damaged(format!("a {other} is none of Snake's values"))),
        };
        self.values.unfilled.push((node, empty));
        Ok(empty)
    }

    fn fill(&mut self, node: Node<'a>, whole: VmValue) -> Result<()> {
        let heap = &self.snake.vm.memory.heap;
        match whole.view() {
            View::Array(array) => {
                for (index, &item) in node.items.iter().enumerate() {
                    array.set(heap, index, self.value(item)?);
                }
                Ok(())
            }
            View::Map(map) => self.fill_map(node, map),
            View::ClassObject(object) => self.fill_object(node, object),
            _ => self.fill_captures(node, whole),
        }
    }

    /// The node may also be an object whose class is gone.
    fn fill_map(&mut self, node: Node<'a>, map: Map) -> Result<()> {
        let (memory, is_object) = (&*self.snake.vm.memory, node.is(kind::OBJECT));
        for &(key, item) in node.entries {
            if is_object && self.reader.str_at(key)?.starts_with('$') {
                continue;
            }
            let (key, value) = (self.value(key)?, self.value(item)?);
            let stored = match (key.as_str(), Key::of(key)) {
                (Some(name), _) if node.entries.len() <= MAX_FIELDS => map.set_field(memory, name, value),
                (_, Some(key)) => map.set(memory, key, value),
                (_, None) => {
                    let key = key.described();
                    self.warnings
                        .insert(format!("a map in the saved world loses an entry, whose key is now {key}"));
                    Ok(())
                }
            };
            self.made(stored)?;
        }
        Ok(())
    }

    /// By the rules of a reload.
    fn fill_object(&mut self, node: Node<'a>, object: ClassObject) -> Result<()> {
        let (vm, layout) = (&self.snake.vm, object.layout());
        let class = self.class_of(node)?.expect("the object was made of it");
        let mut is_given = vec![false; layout.fields.len()];
        for (name, item) in named_entries(self.reader, node)? {
            let Some(&(position, old_default)) = class.fields.get(name) else { continue };
            let field = &layout.fields[position];
            if old_default.is_some_and(|default| is_identical(default, item)) {
                continue;
            }
            let mut value = self.value(item)?;
            if let (Some(Item::Int(_)), Some(int), true) =
                (old_default, value.as_int(), field.start.is(tag::FLOAT))
            {
                value = VmValue::float(int as f64);
            }
            if let Some(ty) = &field.ty {
                // A task may have paused before the object had its computed defaults.
                let is_unfinished = value.is(tag::NULL) && field.computed.is_some() && old_default.is_none();
                let Some(admitted) = ty.admit(value).or(is_unfinished.then_some(value)) else {
                    let refusal = ty.refusal(&format!("{}.{name}", layout.name), value);
                    self.warnings
                        .insert(format!("{}{refusal}, so it gets its default", place_of(vm, layout, field)));
                    continue;
                };
                value = admitted;
            }
            object.set_at(&vm.memory.heap, position, value);
            is_given[position] = true;
            if field.enumeration.as_ref().is_some_and(|place| self.renumberings.contains_key(&place.script.0))
            {
                self.values.members.push((object, position));
            }
        }
        self.missing.add_others(object, |position| is_given[position]);
        Ok(())
    }

    /// Every array must have its items by now.
    pub(super) fn renumber_fields(&mut self) {
        let vm = &self.snake.vm;
        for (object, position) in self.values.members.drain(..) {
            let field = &object.layout().fields[position];
            let place = field.enumeration.as_ref().expect("it holds members");
            let renumbering = self.renumberings.get_mut(&place.script.0).expect("the enum has been edited");
            let value = renumbering.renumbered(vm, object.at(position), place, field.start.as_int());
            object.set_at(&vm.memory.heap, position, value);
        }
    }
}

/// Unlike `==`, it tells 0.0 from -0.0.
fn is_identical(a: Item, b: Item) -> bool {
    let signs = |item| match item {
        Item::Float(x) => [x as f32, 0.0, 0.0, 0.0],
        Item::Vec2([x, y]) => [x, y, 0.0, 0.0],
        Item::Vec3([x, y, z]) => [x, y, z, 0.0],
        Item::Vec4(lanes) | Item::Quat(lanes) => lanes,
        _ => [0.0; 4],
    };
    a == b && signs(a).map(f32::is_sign_negative) == signs(b).map(f32::is_sign_negative)
}
