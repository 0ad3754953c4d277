//! Reading and checking the rest of the runtime's own part of a file. Nothing here changes the running world.

use super::Loader;
use crate::runtime::base::{
    Callable, Entity, Error, EventId, InstanceId, Result, ScriptId, SourceId, Status, TaskId,
};
use crate::runtime::graph::{Item, Node, damaged};
use crate::runtime::kernel::worlds::save::fingerprint;
use crate::runtime::kernel::{events, messages};
use crate::runtime::registry::Symbol;
use crate::runtime::saves::{SavedScript, document};
use crate::runtime::values::Value;
use crate::runtime::world::{
    Author, Bar, Clock, EntryPoint, KeptGroup, Listener, ListenerOwner, ListenerTarget, Message,
    MessageQueue, MethodName, RunawayRecord,
};
use bumpalo::Bump;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Parts {
    pub clock: Clock,
    pub random: u64,
    pub seed: Option<u64>,
    pub exit_code: Option<i64>,
    pub scripts_by_first_attach: Vec<ScriptId>,
    /// Each instance is in one of these two, in the order of its roster.
    pub enrolled: Vec<InstanceId>,
    pub newcomers: Vec<InstanceId>,
    /// By slot.
    pub main_tasks: Vec<Option<TaskId>>,
    pub kept: Vec<(InstanceId, KeptGroup)>,
    pub unrestored: BTreeMap<Entity, Vec<SavedScript>>,
    /// They have no tokens yet.
    pub listeners: Vec<(EventId, Listener, Arc<str>)>,
    pub messages: MessageQueue,
    pub runaways: HashMap<ScriptId, RunawayRecord>,
    /// The running files that are as they were when the world was saved.
    pub unpatched: HashSet<SourceId>,
    /// The handles that the engine held then, each with its function's handle now.
    pub held: Vec<(Callable, Callable)>,
}

/// The running files, by their language's name and their own.
type FilesByName = HashMap<(&'static str, String), SourceId>;

struct PartsReader<'a> {
    loader: &'a Loader<'a>,
    files: FilesByName,
    parts: Parts,
}

pub(super) fn read<'a>(loader: &'a Loader<'a>, world: Node, extras: Node) -> Result<Parts> {
    let mut reader = PartsReader { loader, files: FilesByName::default(), parts: Parts::default() };
    reader.read_files(extras)?;
    reader.read_time_and_chance(world)?;
    reader.read_order(world)?;
    reader.read_instances()?;
    reader.read_each(world, "unrestored", PartsReader::read_unrestored)?;
    reader.read_each(world, "listeners", PartsReader::read_listener)?;
    reader.read_each(world, "messages", PartsReader::read_message)?;
    reader.read_each(world, "runaways", PartsReader::read_runaway)?;
    reader.read_each(extras, "held", PartsReader::read_held)?;
    Ok(reader.parts)
}

fn entity_in(node: Node, name: &str) -> Result<Entity> {
    if let Item::Entity(entity) = node.get(name) { Ok(entity) } else { Err(node.bad_field(name)) }
}

impl PartsReader<'_> {
    fn read_each(&mut self, parent: Node, name: &str, read: fn(&mut Self, Node) -> Result<()>) -> Result<()> {
        for item in parent.list(name)? {
            read(self, self.loader.reader.node_at(*item)?)?;
        }
        Ok(())
    }

    fn read_files(&mut self, extras: Node) -> Result<()> {
        let mut saved = HashSet::default();
        for item in extras.list("files")? {
            let node = self.loader.reader.node_at(*item)?;
            let Item::Handle(hash) = node.get("fingerprint") else {
                return Err(node.bad_field("fingerprint"));
            };
            saved.insert((node.str("language")?, node.str("name")?, hash));
        }

        let files = &self.loader.kernel.files;
        for source in files.table.running_sources() {
            let language = files.types.info(source.language).name;
            if saved.contains(&(language, source.name.as_str(), fingerprint(&source))) {
                self.parts.unpatched.insert(source.id);
            }
            self.files.entry((language, source.name.clone())).or_insert(source.id);
        }
        Ok(())
    }

    /// `None` if no such file is running.
    fn file(&self, node: Node) -> Result<Option<SourceId>> {
        let Ok(language) = self.loader.language(node.str("language")?) else { return Ok(None) };
        let language = self.loader.kernel.files.types.info(language).name;
        Ok(self.files.get(&(language, node.str("name")?.to_owned())).copied())
    }

    fn read_time_and_chance(&mut self, world: Node) -> Result<()> {
        let time = |name, most: f64| {
            let time = world.float(name)?;
            if time.is_sign_positive() && time <= most { Ok(time) } else { Err(world.bad_field(name)) }
        };
        self.parts.clock = Clock {
            game: time("time", f64::MAX)?,
            unscaled: time("unscaledTime", f64::MAX)?,
            scale: time("timeScale", f32::MAX.into())? as f32,
        };
        self.parts.random = world.int::<i64>("random")?.cast_unsigned();
        self.parts.seed = world.optional("seed", Node::int::<i64>)?.map(i64::cast_unsigned);
        self.parts.exit_code = world.optional("exitCode", Node::int)?;
        Ok(())
    }

    fn read_order(&mut self, world: Node) -> Result<()> {
        let loader = self.loader;
        let mut is_placed = vec![false; loader.instances.len()];
        let mut place = |item: &Item| {
            let instance = loader.instance(*item)?;
            let was_placed = std::mem::replace(&mut is_placed[instance.slot as usize], true);
            if was_placed { Err(damaged("an instance is in two rosters")) } else { Ok(instance) }
        };

        for item in world.list("rosters")? {
            let roster = loader.reader.node_at(*item)?;
            self.parts.scripts_by_first_attach.extend(loader.script_named_by(roster.node("script")?)?);
            for item in roster.list("instances")? {
                self.parts.enrolled.push(place(item)?);
            }
        }
        self.parts.newcomers = world.list("newcomers")?.iter().map(place).collect::<Result<_>>()?;
        if is_placed.contains(&false) { Err(damaged("an instance is in no roster")) } else { Ok(()) }
    }

    fn read_instances(&mut self) -> Result<()> {
        for (slot, instance) in (0..).zip(&self.loader.instances) {
            self.parts.main_tasks.push(instance.node.optional("mainTask", Node::int)?);
            for item in instance.node.list("kept")? {
                let group = self.kept_group(self.loader.reader.node_at(*item)?)?;
                self.parts.kept.push((InstanceId { slot, generation: 0 }, group));
            }
        }
        Ok(())
    }

    fn kept_group(&self, node: Node) -> Result<KeptGroup> {
        let mut both = self.saved_scripts(node, "fields")?.into_iter().map(|script| script.fields);
        let saved = both.next().ok_or_else(|| node.bad_field("fields"))?;
        let as_entity = |item: &Item| if let Item::Entity(entity) = item { Some(*entity) } else { None };
        let awaited = node.list("awaited")?;
        self.loader.reader.take_room(size_of_val(awaited))?;
        Ok(KeptGroup {
            saved,
            as_restored: both.next(),
            awaited: awaited.iter().filter_map(as_entity).collect(),
        })
    }

    fn saved_scripts(&self, node: Node, name: &str) -> Result<Vec<SavedScript>> {
        let json = node.str(name)?;
        self.loader.reader.take_room(json.len())?;
        document::read(json.as_bytes()).map_err(damaged)
    }

    fn read_unrestored(&mut self, node: Node) -> Result<()> {
        let scripts = self.saved_scripts(node, "scripts")?;
        if !scripts.is_empty() {
            self.parts.unrestored.insert(entity_in(node, "entity")?, scripts);
        }
        Ok(())
    }

    /// A file that has been patched keeps the listeners of its new version, and one that is gone has none.
    fn read_listener(&mut self, node: Node) -> Result<()> {
        let loader = self.loader;
        let owner = match (node.optional("file", Node::node)?, loader.optional_instance(node.get("owner"))?) {
            (Some(file), _) => match self.file(file)? {
                Some(file) if self.parts.unpatched.contains(&file) => ListenerOwner::File(file),
                _ => return Ok(()),
            },
            (None, Some(instance)) => ListenerOwner::Instance(instance),
            (None, None) => ListenerOwner::Nobody,
        };
        let target = match (owner, node.optional("method", Node::str)?) {
            (ListenerOwner::Instance(_), Some(method)) => ListenerTarget::Method(self.method(method)?),
            _ => ListenerTarget::Function(self.function_in(node)?),
        };
        let listener = Listener {
            owner,
            target,
            language: loader.language(node.str("language")?)?,
            token: None,
            precedes_creation: node.flag("precedesCreation"),
        };
        let (event, name) =
            (events::find(loader.kernel, node.str("event")?)?, loader.name(node.get("name"))?);
        loader.reader.take_room(name.len())?;
        self.parts.listeners.push((event, listener, name));
        Ok(())
    }

    /// A permanent symbol.
    fn method(&self, name: &str) -> Result<Symbol> {
        self.loader.reader.take_room(name.len())?;
        Ok(self.loader.kernel.symbols.intern(name))
    }

    fn function_in(&self, node: Node) -> Result<Callable> {
        match self.loader.reader.value(node.get("function"), &Bump::new())? {
            Value::Function(function) => Ok(function),
            _ => Err(node.bad_field("function")),
        }
    }

    fn read_message(&mut self, node: Node) -> Result<()> {
        let (loader, arena) = (self.loader, Bump::new());
        let name = node.str("method")?;
        loader.reader.take_room(name.len())?;
        let sender = match loader.optional_instance(node.get("sender"))? {
            Some(id) => Author::Instance { id, script: loader.instances[id.slot as usize].script },
            None if node.flag("fromEngine") => Author::Engine,
            // No call has this serial.
            None => Author::Call(0),
        };
        let message = Message {
            sender,
            to: entity_in(node, "to")?,
            method: loader
                .kernel
                .symbols
                .intern_if_room(name)
                .map_or(MethodName::Text(name), MethodName::Symbol),
            args: loader.arguments(node.get("arguments"), &arena)?,
            weight: node.int("weight")?,
        };
        self.parts.messages.push(message, messages::room(loader.kernel));
        Ok(())
    }

    /// A script that has been patched gets another chance, as it would from a reload.
    fn read_runaway(&mut self, node: Node) -> Result<()> {
        let scripts = &self.loader.kernel.scripts;
        let script = self.loader.script_named_by(node.node("script")?)?;
        let Some(script) =
            script.filter(|id| self.parts.unpatched.contains(&scripts.get(*id).definition.source))
        else {
            return Ok(());
        };
        let mut record = RunawayRecord {
            first_entity: node.optional("firstEntity", |node, name| entity_in(*node, name))?,
            excused: node.int("excused")?,
            reported: node
                .optional("reported", Node::node)?
                .map(|error| self.error(script, error))
                .transpose()?,
            bars: Vec::new(),
        };
        for item in node.list("bars")? {
            let bar = self.loader.reader.node_at(*item)?;
            let entry_point = match bar.str("entryPoint")? {
                "callback" => EntryPoint::Callback,
                "constructor" => EntryPoint::Constructor,
                "OnDestroy" => EntryPoint::OnDestroy,
                "function" => EntryPoint::Function,
                "method" => EntryPoint::Method(self.method(bar.str("method")?)?),
                _ => return Err(bar.bad_field("entryPoint")),
            };
            record.bars.push(Bar { entry_point, cause: self.error(script, bar.node("cause")?)? });
        }
        self.parts.runaways.insert(script, record);
        Ok(())
    }

    fn error(&self, script: ScriptId, node: Node) -> Result<Error> {
        let kernel = self.loader.kernel;
        let (number, message) = (node.int::<u32>("status")?, node.str("message")?);
        self.loader.reader.take_room(size_of::<Error>() + message.len())?;
        let status = [Status::Timeout, Status::Memory].into_iter().find(|status| *status as u32 == number);
        let file = node.optional("file", Node::node)?.map(|file| self.file(file)).transpose()?.flatten();
        let path = file.map(|file| kernel.files.table.source(file).path.clone()).unwrap_or_default();

        let mut error = Error::new(status.unwrap_or(Status::Script), message).at(path, node.int("line")?, 0);
        error.script = kernel.scripts.name(script).to_string();
        error.entity = entity_in(node, "entity")?;
        Ok(error)
    }

    fn read_held(&mut self, node: Node) -> Result<()> {
        let Item::Handle(saved) = node.get("handle") else { return Err(node.bad_field("handle")) };
        self.parts.held.push((Callable(saved), self.function_in(node)?));
        Ok(())
    }
}
