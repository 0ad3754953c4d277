//! The steps of a load. `begin` makes every value beside the running world, and nothing refers to them until `install`.

use super::declarations::{SavedDeclarations, named_entries, table};
use super::kind;
use super::load_code::LoadedCode;
use super::load_values::LoadedValues;
use crate::runtime::graph::{Item, Node, NodeId, damaged};
use crate::runtime::{
    Entity, Installed, LanguageToken, NO_ENTITY, Result, SavedState, ScriptId, WorldLoad, WorldReader,
};
use crate::snake::language::Snake;
use crate::snake::language::class_objects::MissingDefaults;
use crate::snake::language::defaults::fingerprint;
use crate::snake::language::reload::Renumbering;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::machine::KeptValues;
use crate::snake::vm::state::{DefaultOrigin, Instance, Script, Task};
use crate::snake::vm::values::{NO_HOME, VmValue};
use crate::support::graph::post_order;
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub struct Loader<'a> {
    pub snake: &'a Snake,
    pub reader: &'a WorldReader<'a>,
    /// Has every object that the load has made.
    pub kept: KeptValues<'a>,
    pub values: LoadedValues<'a>,
    pub code: LoadedCode<'a>,
    /// Those that are loaded, by the nodes that name them.
    pub scripts: HashMap<NodeId, Rc<Script>>,
    declarations: HashMap<ScriptId, SavedDeclarations<'a>>,
    /// The scripts whose variables need the steps of a reload.
    edited: BTreeSet<u32>,
    /// For each script whose enums have other numbers now.
    pub renumberings: BTreeMap<u32, Renumbering>,
    pub instances: Vec<LoadedInstance>,
    /// The position among those of each node's.
    pub instance_nodes: HashMap<NodeId, usize>,
    replaces_shared: bool,
    /// An error says why the task is lost.
    pub tasks: Vec<Result<Rc<Task>, String>>,
    functions: Vec<Option<(Rc<Instance>, VmValue)>>,
    /// The scripts whose code or objects are in the hands of another instance than their own.
    pub sharing: BTreeSet<u32>,
    pub missing: MissingDefaults,
    pub warnings: BTreeSet<String>,
}

/// A module's instance is the one that it has already, so the contents wait here.
pub struct LoadedInstance {
    pub instance: Rc<Instance>,
    node: NodeId,
    /// By their places.
    variables: Vec<(u32, VmValue)>,
    origins: Vec<(u32, DefaultOrigin)>,
}

pub fn begin<'a>(snake: &'a Snake, saved: &SavedState, reader: &'a WorldReader<'a>) -> Result<Loader<'a>> {
    let heap = &snake.vm.memory.heap;
    // The new world may have all the room that the old one is about to give up.
    let exempt = heap.exempt(heap.bytes());
    scopeguard::defer! { heap.exempt(exempt); }

    let mut loader = Loader {
        snake,
        reader,
        kept: snake.vm.keep_values(),
        values: LoadedValues::new(reader),
        code: LoadedCode::default(),
        scripts: HashMap::default(),
        declarations: HashMap::default(),
        edited: BTreeSet::new(),
        renumberings: BTreeMap::new(),
        instances: Vec::new(),
        instance_nodes: HashMap::default(),
        replaces_shared: saved.shared != Item::Nil,
        tasks: Vec::new(),
        functions: Vec::new(),
        sharing: BTreeSet::new(),
        missing: MissingDefaults::default(),
        warnings: BTreeSet::new(),
    };
    loader.find_scripts()?;
    loader.prepare_instances(saved)?;
    for position in 0..loader.instances.len() {
        loader.read_variables(position)?;
    }
    for task in &saved.tasks {
        let task = loader.task(task.state)?;
        loader.tasks.push(task);
    }
    for function in &saved.functions {
        let function = loader.held_function(function.state)?;
        loader.functions.push(function);
    }
    loader.apply_edits_of_defaults_and_enums();
    Ok(loader)
}

impl<'a> Loader<'a> {
    pub fn made<T>(&self, outcome: VmResult<T>) -> Result<T> {
        outcome.map_err(|fault| fault.into_error(&self.snake.vm.services))
    }

    fn find_scripts(&mut self) -> Result<()> {
        let (graph, services) = (self.reader.graph(), &self.snake.vm.services);
        let scripts = self.snake.scripts.borrow();
        let with_name = |script: &Rc<Script>| (services.script(script.id).name.to_string(), script.clone());
        let mut by_name: HashMap<_, _> = scripts.values().map(with_name).collect();
        let script_kind = graph.find_text(kind::SCRIPT);

        for node in graph.nodes().filter(|node| Some(node.kind) == script_kind) {
            let Some(script) = by_name.remove(node.str("$name")?) else { continue };
            let (declarations, newest) = (SavedDeclarations::read(self.reader, node)?, script.current());
            if declarations.differ_from(&newest) {
                self.edited.insert(script.id.0);
            }
            let name = &services.script(script.id).name;
            let renumbering = Renumbering::of_enums(script.id, name, &declarations.enums, &newest.enums);
            if !renumbering.is_empty() {
                self.renumberings.insert(script.id.0, renumbering);
            }
            self.declarations.insert(script.id, declarations);
            self.scripts.insert(node.id, script);
        }
        Ok(())
    }

    /// The script in a node's `$script`, if that is loaded.
    pub fn script_of(&mut self, node: Node) -> Result<Option<Rc<Script>>> {
        let saved = self.reader.node_of_kind(node.get("$script"), kind::SCRIPT)?;
        let script = self.scripts.get(&saved.id).cloned();
        if script.is_none() {
            let name = saved.str("$name")?;
            self.warnings.insert(format!(
                "the script {name} is not loaded, so what the saved world has of it is lost"
            ));
        }
        Ok(script)
    }

    fn prepare_instances(&mut self, saved: &SavedState) -> Result<()> {
        let graph = self.reader.graph();
        if self.replaces_shared {
            let mut seen = BTreeSet::new();
            for &(_, item) in graph.node_of_kind(saved.shared, kind::SHARED)?.entries {
                let node = graph.node_of_kind(item, kind::INSTANCE)?;
                let Some(script) = self.script_of(node)? else { continue };
                if !seen.insert(script.id.0) {
                    return Err(damaged("a script has two instances with no entity"));
                }
                self.prepare_instance(node, Owner::Shared(script.id), script, NO_ENTITY)?;
            }
        }
        for instance in &saved.instances {
            let node = graph.node_of_kind(instance.state, kind::INSTANCE)?;
            let script = self.script_of(node)?.filter(|script| script.id == instance.script);
            let script = script.ok_or_else(|| damaged("an instance is of two scripts"))?;
            self.prepare_instance(node, Owner::Attached(instance.slot), script, instance.entity)?;
        }
        Ok(())
    }

    fn prepare_instance(
        &mut self,
        node: Node,
        owner: Owner,
        script: Rc<Script>,
        entity: Entity,
    ) -> Result<()> {
        if self.instance_nodes.insert(node.id, self.instances.len()).is_some() {
            return Err(damaged("two instances are one"));
        }
        let instances = &self.snake.vm.instances;
        let of_module = instances.get(owner).filter(|instance| instance.is_module());
        let instance = of_module.unwrap_or_else(|| instances.prepare(owner, script, entity));
        self.instances.push(LoadedInstance {
            instance,
            node: node.id,
            variables: Vec::new(),
            origins: Vec::new(),
        });
        Ok(())
    }

    /// The position among `instances` of the one that an item is. `None` if its script is not loaded.
    pub fn instance_at(&self, item: Item) -> Result<Option<usize>> {
        Ok(self.instance_nodes.get(&self.reader.node_of_kind(item, kind::INSTANCE)?.id).copied())
    }

    fn read_variables(&mut self, position: usize) -> Result<()> {
        let instance = self.instances[position].instance.clone();
        let node = self.reader.graph().node(self.instances[position].node);
        let newest = instance.script.current();

        let mut origins = BTreeMap::new();
        for (name, origin) in table(self.reader, node, "$origins")? {
            let origin = match origin {
                Item::Int(fingerprint) => DefaultOrigin::Computed(fingerprint as u64),
                _ => DefaultOrigin::Lost,
            };
            origins.extend(newest.variable(name).map(|variable| (variable.index, origin)));
        }

        let mut variables = BTreeMap::new();
        for (name, item) in named_entries(self.reader, node)? {
            let in_old_code =
                || instance.script.old_versions().iter().find_map(|old| Some(old.variable(name)?.index));
            if let Some(place) = newest.variable(name).map(|variable| variable.index).or_else(in_old_code) {
                variables.insert(place, self.whole_value(item, position)?);
            }
        }

        for variable in &newest.variables {
            let is_sound = match variables.get(&variable.index) {
                Some(_) if origins.get(&variable.index) == Some(&DefaultOrigin::Lost) => true,
                Some(&value) => variable
                    .check
                    .as_ref()
                    .is_none_or(|ty| ty.admit(value).is_some_and(|admitted| admitted.tag() == value.tag())),
                // A module's variable gets its default when it is needed. Any other gets that from the reload.
                None if instance.is_module() => true,
                None => {
                    origins.insert(variable.index, DefaultOrigin::Lost);
                    false
                }
            };
            if !is_sound {
                self.edited.insert(instance.script.id.0);
            }
        }
        let loaded = &mut self.instances[position];
        (loaded.variables, loaded.origins) = (Vec::from_iter(variables), Vec::from_iter(origins));
        Ok(())
    }

    fn held_function(&mut self, item: Item) -> Result<Option<(Rc<Instance>, VmValue)>> {
        if item == Item::Nil {
            return Ok(None);
        }
        let node = self.reader.graph().node_of_kind(item, kind::HELD)?;
        let Some(position) = self.instance_at(node.get("$instance"))? else { return Ok(None) };
        let function = self.whole_value(node.get("$function"), position)?;
        if FunctionCell::of_callable(function).is_none() {
            return Ok(None);
        }
        let instance = self.instances[position].instance.clone();
        let home = function.as_closure().map_or(function, |closure| closure.function()).aux();
        Ok([NO_HOME, instance.home].contains(&home).then_some((instance, function)))
    }

    /// Notes which variables hold literal defaults that have been edited since, and then renumbers the members of enums.
    fn apply_edits_of_defaults_and_enums(&mut self) {
        let vm = &self.snake.vm;
        if self.edited.is_empty() && self.renumberings.is_empty() {
            return;
        }
        let mut untouched = Vec::new();
        for (position, loaded) in self.instances.iter().enumerate() {
            let script = &loaded.instance.script;
            for variable in &script.current().variables {
                let saved = self.declarations[&script.id].variables.get(variable.global.name.as_str());
                let edited = saved.filter(|saved| saved.own_hash != variable.definition.own_hash);
                if let Some(old_default) = edited.and_then(|saved| saved.literal)
                    && let Some(entry) = loaded.entry_of(variable.index)
                    && loaded.origins.iter().all(|(place, _)| *place != variable.index)
                    && fingerprint(vm, loaded.variables[entry].1) == Some(old_default)
                {
                    untouched.push((position, entry));
                }
            }
        }

        for loaded in &mut self.instances {
            for variable in &loaded.instance.script.current().variables {
                if let Some(place) = &variable.enumeration
                    && let Some(renumbering) = self.renumberings.get_mut(&place.script.0)
                    && let Some(entry) = loaded.entry_of(variable.index)
                {
                    let value = &mut loaded.variables[entry].1;
                    *value = renumbering.renumbered(vm, *value, place, variable.int_default());
                }
            }
        }
        self.renumber_fields();
        for renumbering in self.renumberings.values_mut() {
            self.warnings.append(&mut renumbering.warnings);
        }

        for (position, entry) in untouched {
            let loaded = &mut self.instances[position];
            let (place, value) = loaded.variables[entry];
            loaded
                .origins
                .extend(fingerprint(vm, value).map(|print| (place, DefaultOrigin::Computed(print))));
        }
    }

    /// Ends every task and instance, and leaves the modules as they were before their first use.
    fn forget_old_world(&self) {
        let vm = &self.snake.vm;
        for task in vm.tasks.borrow_mut().drain() {
            task.discard(&vm.memory.heap);
        }
        let stays = |instance: &Instance| {
            instance.is_module() || (instance.owner.slot().is_none() && !self.replaces_shared)
        };
        vm.instances.retain(|instance| stays(instance));
        if self.replaces_shared {
            self.snake.ready.forget_all();
            for module in vm.instances.matching(Instance::is_module) {
                module.unset_all();
            }
        }
        vm.forget_leaks();
    }

    /// Gives the edited scripts their new defaults, each after those that it imports.
    fn carry_over(&mut self) {
        let (snake, services) = (self.snake, &self.snake.vm.services);
        let imports_of = |id| match snake.script(id) {
            Ok(script) => script.current().imports.iter().map(|&(_, module)| module).collect(),
            Err(_) => Vec::new(),
        };
        let mut edited: Vec<_> = self.edited.iter().map(|&id| ScriptId(id)).collect();
        edited.sort_by_cached_key(|&id| services.script(id).name.clone());
        for id in post_order(edited, imports_of).into_iter().filter(|id| self.edited.contains(&id.0)) {
            let Ok(script) = snake.script(id) else { continue };
            let saved = Rc::new(self.declarations[&id].as_version(&script.current()));
            match snake.carry_over_from(&script, &saved) {
                Ok(mut warnings) => self.warnings.append(&mut warnings),
                Err(error) => {
                    let instances = snake.vm.instances.of(&script);
                    // Whatever revives one gives it the defaults that it still lacks.
                    for instance in &instances {
                        instance.was_emptied.set(true);
                    }
                    match Vec::from_iter(instances.iter().filter_map(|instance| instance.owner.slot())) {
                        slots if slots.is_empty() => services.report(&error),
                        slots => services.fault_together(&slots, error),
                    }
                }
            }
        }
    }
}

impl LoadedInstance {
    fn entry_of(&self, place: u32) -> Option<usize> {
        self.variables.binary_search_by_key(&place, |&(place, _)| place).ok()
    }
}

impl WorldLoad for Loader<'_> {
    fn install(&mut self) -> Installed {
        let (snake, vm, heap) = (self.snake, &self.snake.vm, &self.snake.vm.memory.heap);
        self.forget_old_world();
        for script in self.sharing.iter().map(|&id| snake.script_or_new(ScriptId(id))) {
            vm.share_code(&script, false);
        }

        for LoadedInstance { instance, node, variables, origins } in &mut self.instances {
            let node = self.reader.node(*node);
            if !instance.is_module() {
                vm.instances.insert(instance.clone());
            } else if !node.flag("$unready") {
                snake.ready.note_defaults_of(instance.script.id);
            }
            for &(place, value) in &*variables {
                instance.set(heap, place, value);
            }
            instance.origins.replace(std::mem::take(origins));
            instance.was_emptied.set(node.flag("$emptied"));
        }

        let token_of_task = |task: Rc<Task>| {
            // The collector may have passed the task's place in its table already.
            task.stack.mark(heap);
            vm.tasks.borrow_mut().insert(task) as LanguageToken
        };
        let token_of_function = |(instance, function)| vm.hold_function(instance, function);
        Installed {
            tasks: self.tasks.drain(..).map(|task| task.map(token_of_task)).collect(),
            functions: self.functions.drain(..).map(|function| function.map(token_of_function)).collect(),
        }
    }

    fn finish(mut self: Box<Self>) {
        let vm = &self.snake.vm;
        self.carry_over();
        let host = self.instances.first().map(|loaded| &loaded.instance);
        let missing = std::mem::take(&mut self.missing);
        // SAFETY: all that the load has made is still kept.
        if let Err(error) = unsafe { missing.compute(vm, host) } {
            vm.services.report(&error);
        }
        self.snake.log_warnings(&Vec::from_iter(&self.warnings));
    }
}

impl Drop for Loader<'_> {
    fn drop(&mut self) {
        // There are some only if the world was not installed.
        for task in self.tasks.iter().flatten() {
            task.discard(&self.snake.vm.memory.heap);
        }
    }
}
