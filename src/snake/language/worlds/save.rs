//! Writes instances, tasks and all the values that they lead to. It allocates nothing that a script could reach.

use super::save_code::CodeNodes;
use super::{declarations, engine_values, kind};
use crate::runtime::graph::{Entry, Item, NodeId, TextId};
use crate::runtime::{
    Callable, LanguageToken, LiveState, ScriptId, Value as EngineValue, WorldWriter, WrittenState,
};
use crate::snake::language::Snake;
use crate::snake::language::defaults::is_portable;
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::state::{DefaultOrigin, Instance};
use crate::snake::vm::values::{ClassObject, HomeId, NO_HOME, View, VmValue, tag};
use foldhash::HashMap;
use std::rc::Rc;

pub struct Saver<'a> {
    pub snake: &'a Snake,
    pub writer: &'a mut WorldWriter,
    pub code: CodeNodes,
    /// The nodes of arrays, maps, objects, closures and queries, by their addresses.
    objects: HashMap<u64, NodeId>,
    unfilled: Vec<(VmValue, NodeId)>,
    /// Those of the instances that are being saved, and then of the others that have been met.
    homes: HashMap<HomeId, Item>,
    scripts: HashMap<ScriptId, ScriptNodes>,
    unfilled_scripts: Vec<(ScriptId, NodeId)>,
    words: Words,
    /// Used again for each node.
    items: Vec<Item>,
    entries: Vec<Entry>,
}

struct ScriptNodes {
    script: NodeId,
    /// The name and the place of each variable, and whether the newest version has it.
    variables: Rc<[(Item, u32, bool)]>,
}

/// The texts that most nodes need.
struct Words {
    array: TextId,
    map: TextId,
    object: TextId,
    instance: TextId,
    class: Item,
    home: Item,
    script: Item,
}

pub fn save_world(snake: &Snake, live: &LiveState, writer: &mut WorldWriter) -> WrittenState {
    let vm = &snake.vm;
    let mut saver = Saver::new(snake, writer);
    let attached = live.instances.iter().map(|&slot| vm.instances.get(Owner::Attached(slot)));
    let attached: Vec<_> = attached.map(|instance| Some(saver.reserve(instance?))).collect();
    let mut shared = vm.instances.matching(|instance| instance.owner.slot().is_none());
    shared.sort_by_cached_key(|instance| vm.services.script(instance.script.id).name.clone());
    let shared: Vec<_> = shared.into_iter().map(|instance| saver.reserve(instance)).collect();

    let mut by_name = Vec::new();
    for (instance, node) in &shared {
        saver.fill_instance(instance, *node);
        // Whether a module is loaded that nothing has needed yet is no part of the game's state.
        if !is_unused_module(snake, instance) {
            by_name
                .push((saver.writer.text(&*vm.services.script(instance.script.id).name), Item::Node(*node)));
        }
    }
    for (instance, node) in attached.iter().flatten() {
        saver.fill_instance(instance, *node);
    }
    let written = WrittenState {
        shared: saver.writer.add(kind::SHARED, &[], &by_name),
        instances: attached
            .iter()
            .map(|own| own.as_ref().map_or(Item::Nil, |own| Item::Node(own.1)))
            .collect(),
        tasks: live.tasks.iter().map(|&token| saver.task(token)).collect(),
        functions: live.functions.iter().map(|&token| saver.held_function(token)).collect(),
    };
    saver.fill_all();
    written
}

fn is_unused_module(snake: &Snake, instance: &Instance) -> bool {
    instance.is_module() && !snake.ready.has_defaults(instance.script.id) && !instance.has_values()
}

impl<'a> Saver<'a> {
    fn new(snake: &'a Snake, writer: &'a mut WorldWriter) -> Self {
        let words = Words {
            array: writer.intern(kind::ARRAY),
            map: writer.intern(kind::MAP),
            object: writer.intern(kind::OBJECT),
            instance: writer.intern(kind::INSTANCE),
            class: writer.text("$class"),
            home: writer.text("$home"),
            script: writer.text("$script"),
        };
        Self {
            snake,
            code: CodeNodes::new(writer),
            writer,
            objects: HashMap::default(),
            unfilled: Vec::new(),
            homes: HashMap::default(),
            scripts: HashMap::default(),
            unfilled_scripts: Vec::new(),
            words,
            items: Vec::new(),
            entries: Vec::new(),
        }
    }

    fn reserve(&mut self, instance: Rc<Instance>) -> (Rc<Instance>, NodeId) {
        let node = self.writer.reserve();
        self.homes.insert(instance.home, Item::Node(node));
        (instance, node)
    }

    /// `None` unless the instance is being saved.
    pub fn instance(&self, instance: &Instance) -> Option<Item> {
        self.homes.get(&instance.home).copied().filter(|_| instance.is_alive() && self.is_saved(instance))
    }

    /// That of a retired script is not.
    fn is_saved(&self, instance: &Instance) -> bool {
        instance.owner.slot().is_none_or(|slot| self.writer.instance(slot) != Item::Nil)
    }

    fn home(&mut self, home: HomeId) -> Item {
        if home == NO_HOME {
            return Item::Nil;
        }
        *self.homes.entry(home).or_insert_with(|| self.writer.list(kind::GONE, &[]))
    }

    pub fn script(&mut self, id: ScriptId) -> Item {
        Item::Node(self.script_nodes(id).script)
    }

    fn script_nodes(&mut self, id: ScriptId) -> &ScriptNodes {
        self.scripts.entry(id).or_insert_with(|| {
            let node = self.writer.reserve();
            self.unfilled_scripts.push((id, node));
            let variables = declarations::variables_of(&self.snake.script_or_new(id));
            let named =
                |(name, place, is_current): (String, _, _)| (self.writer.text(name), place, is_current);
            ScriptNodes { script: node, variables: variables.into_iter().map(named).collect() }
        })
    }

    fn fill_instance(&mut self, instance: &Instance, node: NodeId) {
        let ScriptNodes { script, variables } = self.script_nodes(instance.script.id);
        let (script, variables) = (Item::Node(*script), variables.clone());
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        entries.push((self.words.script, script));

        let is_unready = instance.is_module() && !self.snake.ready.has_defaults(instance.script.id);
        for (name, value) in [
            ("$origins", self.origins(instance, &variables)),
            ("$emptied", Item::flag(instance.was_emptied.get())),
            ("$unready", Item::flag(is_unready)),
        ] {
            if value != Item::Nil {
                entries.push((self.writer.text(name), value));
            }
        }
        for &(name, place, is_current) in variables.iter() {
            let value = instance.get(place);
            if !value.is_none() && (is_current || !value.is(tag::NULL)) {
                entries.push((name, self.value(value)));
            }
        }
        self.writer.fill(node, self.words.instance, &[], &entries);
        self.entries = entries;
    }

    fn origins(&mut self, instance: &Instance, variables: &[(Item, u32, bool)]) -> Item {
        if instance.origins.borrow().is_empty() {
            return Item::Nil;
        }
        let origin_of = |&(name, place, is_current): &(Item, u32, bool)| match instance.origin(place)? {
            _ if !is_current => None,
            DefaultOrigin::Lost => Some((name, Item::Bool(false))),
            DefaultOrigin::Computed(print) => is_portable(print).then_some((name, Item::Int(print as i64))),
        };
        let origins: Vec<_> = variables.iter().filter_map(origin_of).collect();
        if origins.is_empty() { Item::Nil } else { self.writer.add(kind::TABLE, &[], &origins) }
    }

    fn held_function(&mut self, token: LanguageToken) -> Item {
        let held = self.snake.vm.held_function(token);
        let Some((instance, function)) =
            held.and_then(|held| self.instance(&held.instance).zip(held.function()))
        else {
            return Item::Nil;
        };
        let function = self.value(function);
        self.writer.record(kind::HELD, &[("$instance", instance), ("$function", function)])
    }

    /// What has parts gets those later, so this does not recurse.
    pub fn value(&mut self, value: VmValue) -> Item {
        let vm = &self.snake.vm;
        match value.view() {
            View::Null if value.is(tag::COPY) => {
                let original = self.value(value.unmarked());
                self.writer.record(kind::COPY, &[("$value", original)])
            }
            View::Null if value.is(tag::PROPERTY) => engine_values::write_property(vm, self.writer, value),
            View::Null => Item::Nil,
            View::Bool(truth) => Item::Bool(truth),
            View::Int(int) => Item::Int(int),
            View::Float(float) => Item::Float(float),
            View::Str(text) => self.writer.text(text.text()),
            View::Vector(vector) => {
                let [x, y, z, _] = vector.lanes;
                match vector.tag {
                    tag::VEC2 => Item::Vec2([x, y]),
                    tag::VEC3 => Item::Vec3([x, y, z]),
                    tag::VEC4 => Item::Vec4(vector.lanes),
                    _ => Item::Quat(vector.lanes),
                }
            }
            View::Entity(id) => Item::Entity(id),
            View::Handle(id) => Item::Handle(id),
            View::Component { kind, entity } => engine_values::write_component(vm, self.writer, kind, entity),
            View::Struct(whole) => engine_values::write_struct(self.writer, whole),
            View::EngineObject => self.writer.object(value.as_engine_object().expect("it is one").id()),
            View::Function if let Some(handle) = value.as_foreign() => {
                self.writer.value(EngineValue::Function(Callable(handle)))
            }
            View::Function => self.function(value),
            View::Array(_) | View::Map(_) | View::ClassObject(_) | View::Query(_) => self.shared_node(value),
        }
    }

    fn shared_node(&mut self, value: VmValue) -> Item {
        Item::Node(*self.objects.entry(value.bits()).or_insert_with(|| {
            let node = self.writer.reserve();
            self.unfilled.push((value, node));
            node
        }))
    }

    fn function(&mut self, value: VmValue) -> Item {
        let cell = FunctionCell::of_callable(value).expect("it is one of Snake's");
        if self.code_of_cell(cell).is_none() {
            return self.writer.lost("a function that was written in a console");
        }
        if value.as_closure().is_some_and(|closure| closure.object().is_none()) {
            return self.shared_node(value);
        }
        let node = self.writer.reserve();
        self.fill_function(value, node);
        Item::Node(node)
    }

    fn fill_function(&mut self, value: VmValue, node: NodeId) {
        let cell = FunctionCell::of_callable(value).expect("it is one of Snake's");
        let code = self.code_of_cell(cell).expect("one that has none is lost");
        let mut entries = vec![(self.writer.text("$code"), code.node)];
        let closure = value.as_closure();
        if let Some(object) = closure.and_then(|closure| closure.object()) {
            entries.push((self.writer.text("$this"), self.value(object)));
        } else if let home @ Item::Node(_) = self.home(closure.map_or(value, |it| it.function()).aux()) {
            entries.push((self.words.home, home));
        }
        if let Some(closure) = closure {
            entries.extend(
                code.captures.iter().map(|&(name, index)| (name, self.value(closure.capture(index)))),
            );
        }
        let kind = self.writer.intern(kind::FUNCTION);
        self.writer.fill(node, kind, &[], &entries);
    }

    fn fill_all(&mut self) {
        let vm = &self.snake.vm;
        let (mut items, mut entries) = (std::mem::take(&mut self.items), std::mem::take(&mut self.entries));
        while let Some((value, node)) = self.unfilled.pop() {
            items.clear();
            entries.clear();
            match value.view() {
                View::Array(array) => {
                    items.extend(array.iter().map(|item| self.value(item)));
                    self.writer.fill(node, self.words.array, &items, &[]);
                }
                View::Map(map) => {
                    entries.extend(
                        map.entries(&vm.memory).map(|(key, item)| (self.value(key), self.value(item))),
                    );
                    self.writer.fill(node, self.words.map, &[], &entries);
                }
                View::ClassObject(object) => {
                    self.add_fields(object, &mut entries);
                    self.writer.fill(node, self.words.object, &[], &entries);
                }
                View::Query(query) => engine_values::fill_query(vm, self.writer, query, node),
                _ => self.fill_function(value, node),
            }
        }
        while let Some((script, node)) = self.unfilled_scripts.pop() {
            declarations::fill_script(self, script, node);
        }
    }

    fn add_fields(&mut self, object: ClassObject, entries: &mut Vec<Entry>) {
        let class = self.class_of(object.layout());
        entries.push((self.words.class, class.node));
        if let home @ Item::Node(_) = self.home(object.home()) {
            entries.push((self.words.home, home));
        }
        entries.extend(
            class.fields.iter().zip(object.fields()).map(|(&name, (_, field))| (name, self.value(field))),
        );
    }
}
