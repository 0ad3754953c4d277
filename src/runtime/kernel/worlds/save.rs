//! Writing the runtime's own part of a world, around what the languages write.

use super::{objects, scheduling};
use crate::runtime::base::{Callable, Error, InstanceId, LanguageId, LanguageToken, Result, SourceId};
use crate::runtime::files::Source;
use crate::runtime::graph::{Item, NodeId};
use crate::runtime::kernel::{Kernel, cleanup, saves};
use crate::runtime::language::LiveState;
use crate::runtime::saves::{SavedFields, SavedScript, document};
use crate::runtime::world::{
    Author, EntryPoint, KeptGroup, LifeStage, Listener, ListenerOwner, ListenerTarget, Message, MethodName,
    RunawayRecord, SavedTasks,
};
use crate::runtime::worlds::{Reference, WorldWriter, kinds};
use foldhash::HashMap;
use std::ops::{Deref, DerefMut};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Checksum,
    File,
}

pub(super) struct Written {
    pub writer: WorldWriter,
    pub world: Item,
    /// Nil for a checksum.
    pub extras: Item,
}

/// The roots of what the languages have written.
#[derive(Default)]
struct LanguageRoots {
    shared: Vec<(&'static str, Item)>,
    /// By slot.
    instances: HashMap<u32, Item>,
    tasks: HashMap<(LanguageId, LanguageToken), Item>,
    functions: HashMap<(LanguageId, LanguageToken), Item>,
}

pub(super) struct Saver<'a> {
    pub kernel: &'a Kernel,
    writer: WorldWriter,
    purpose: Purpose,
    roots: LanguageRoots,
}

pub(super) fn write(kernel: &Kernel, purpose: Purpose) -> Result<Written> {
    cleanup::forget_all_that_has_ended(kernel);
    let mut saver =
        Saver { kernel, writer: WorldWriter::default(), purpose, roots: LanguageRoots::default() };
    let unrestored = saver.unrestored()?;

    let instances = kernel.world.instances.attached_where(|info| kernel.scripts.is_runnable(info.script));
    let nodes: Vec<_> = instances.iter().map(|instance| saver.reserve_instance(instance.slot)).collect();
    let tasks = scheduling::tasks_to_save(&saver);
    for language in kernel.languages.ids() {
        saver.write_language(language, &instances, &tasks)?;
    }
    for (instance, node) in instances.iter().zip(&nodes) {
        saver.fill_instance(*instance, *node);
    }

    let shared = std::mem::take(&mut saver.roots.shared);
    let mut fields = vec![
        ("instances", saver.list_of(nodes, |_, node| Item::Node(node))),
        ("shared", saver.record("plait:shared", &shared)),
        ("unrestored", unrestored),
    ];
    saver.add_time_and_chance(&mut fields);
    saver.add_order(&mut fields);
    scheduling::add_tasks(&mut saver, &tasks, &mut fields);
    fields.extend([
        ("listeners", saver.listeners()),
        ("messages", saver.messages()),
        ("runaways", saver.runaways()),
    ]);
    let world = saver.record(kinds::WORLD, &fields);

    let extras = if purpose == Purpose::File { saver.extras() } else { Item::Nil };
    saver.fill_references();
    Ok(Written { writer: saver.writer, world, extras })
}

/// What tells a file from a patched version of it.
pub(super) fn fingerprint(source: &Source) -> u64 {
    xxh3_64(source.bytes())
}

impl Saver<'_> {
    fn write_language(&mut self, id: LanguageId, instances: &[InstanceId], tasks: &SavedTasks) -> Result<()> {
        let kernel = self.kernel;
        let own_instances =
            instances.iter().filter(|instance| kernel.world.instances.info(**instance).language == id);
        let own_tasks = tasks.live.iter().filter(|(_, task)| task.language == id);
        let live = LiveState {
            instances: own_instances.map(|instance| instance.slot).collect(),
            tasks: own_tasks.map(|(_, task)| task.token).collect(),
            functions: kernel.world.callables.tokens_of(id),
        };
        let written = kernel.with_state_of(id, |state| state.save_world(&live, &mut self.writer))?;

        let of_language = |token| (id, token);
        self.roots.shared.push((kernel.files.types.info(id).name, written.shared));
        self.roots.instances.extend(live.instances.into_iter().zip(written.instances));
        self.roots.tasks.extend(live.tasks.into_iter().map(of_language).zip(written.tasks));
        self.roots.functions.extend(live.functions.into_iter().map(of_language).zip(written.functions));
        Ok(())
    }

    pub fn state_of_task(&self, language: LanguageId, token: LanguageToken) -> Item {
        self.roots.tasks[&(language, token)]
    }

    /// Nil for one that is not being saved.
    pub fn instance_node(&self, instance: InstanceId) -> Item {
        if self.kernel.world.instances.is_attached(instance) {
            self.instance(instance.slot)
        } else {
            Item::Nil
        }
    }

    pub fn language_name(&mut self, language: LanguageId) -> Item {
        self.writer.text(self.kernel.files.types.info(language).name)
    }

    /// A list of what `write` makes of each thing, but for the nils. An empty one is nil itself.
    pub fn list_of<T>(
        &mut self,
        things: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Item,
    ) -> Item {
        let items: Vec<_> =
            things.into_iter().map(|thing| write(self, thing)).filter(|item| *item != Item::Nil).collect();
        if items.is_empty() { Item::Nil } else { self.list(kinds::LIST, &items) }
    }

    fn fill_instance(&mut self, instance: InstanceId, node: NodeId) {
        let instances = &self.kernel.world.instances;
        let (info, record) = (instances.info(instance), instances.with(instance, |record| *record));
        let spawner = record.charge.map(|charge| charge.spawner);
        let fields = [
            ("script", self.script(info.script)),
            ("entity", Item::Entity(info.entity)),
            ("state", self.roots.instances[&instance.slot]),
            ("awaitsCreation", Item::flag(record.stage == LifeStage::Attached)),
            ("faulted", Item::flag(record.is_disabled())),
            ("switchedOff", Item::flag(!instances.is_switched_on(instance))),
            ("mustCreateAgain", Item::flag(record.must_create_again)),
            ("mainTask", record.main_task.map_or(Item::Nil, |task| Item::Int(task as i64))),
            ("mainTaskFailed", Item::flag(record.main_task_failed)),
            ("spawned", Item::flag(spawner.is_some())),
            ("spawner", spawner.flatten().map_or(Item::Nil, |script| self.script(script))),
            ("attachedLate", Item::flag(record.was_attached_late)),
            ("kept", self.list_of(self.kernel.world.kept.of(instance), Self::kept_group)),
        ];
        self.fill_record(node, kinds::INSTANCE, &[], &fields);
    }

    fn kept_group(&mut self, group: KeptGroup) -> Item {
        let as_script = |fields: SavedFields| SavedScript { name: String::new(), is_enabled: true, fields };
        let both = std::iter::once(group.saved).chain(group.as_restored).map(as_script).collect();
        let mut awaited = Vec::from_iter(group.awaited);
        awaited.sort_unstable();
        let fields = [
            ("fields", self.text(document::write(both))),
            ("awaited", self.list_of(awaited, |_, entity| Item::Entity(entity))),
        ];
        self.record("plait:kept", &fields)
    }

    /// The saved entities that wait for their scripts. An instance whose script is retired joins them.
    fn unrestored(&mut self) -> Result<Item> {
        let (kernel, instances) = (self.kernel, &self.kernel.world.instances);
        let mut by_entity = kernel.world.unrestored.all();
        for instance in instances.attached_where(|info| !kernel.scripts.is_runnable(info.script)) {
            by_entity
                .entry(instances.info(instance).entity)
                .or_default()
                .push(saves::saved_script(kernel, instance)?);
        }
        Ok(self.list_of(by_entity, |saver, (entity, scripts)| {
            let fields =
                [("entity", Item::Entity(entity)), ("scripts", saver.text(document::write(scripts)))];
            saver.record("plait:unrestored", &fields)
        }))
    }

    fn add_time_and_chance(&self, fields: &mut Vec<(&str, Item)>) {
        let world = &self.kernel.world;
        let clock = world.clock.get();
        fields.extend([
            ("time", Item::Float(clock.game)),
            ("unscaledTime", Item::Float(clock.unscaled)),
            ("timeScale", Item::Float(clock.scale.into())),
            ("random", Item::Int(world.random.borrow().get_seed().cast_signed())),
            ("seed", world.seed.get().map_or(Item::Nil, |seed| Item::Int(seed.cast_signed()))),
            ("exitCode", world.exit_code.get().map_or(Item::Nil, Item::Int)),
        ]);
    }

    fn add_order(&mut self, fields: &mut Vec<(&str, Item)>) {
        let instances = &self.kernel.world.instances;
        let write_instance = |saver: &mut Self, instance| saver.instance_node(instance);
        let rosters = self.list_of(instances.scripts_by_first_attach(), |saver, script| {
            let fields = [
                ("script", saver.script(script)),
                ("instances", saver.list_of(instances.enrolled_in(script), write_instance)),
            ];
            saver.record("plait:roster", &fields)
        });
        fields.extend([
            ("rosters", rosters),
            ("newcomers", self.list_of(instances.newcomers(), write_instance)),
        ]);
    }

    fn listeners(&mut self) -> Item {
        let kernel = self.kernel;
        let mut all = kernel.world.listeners.all();
        all.sort_by_cached_key(|(event, ..)| kernel.event_names.name(*event));
        self.list_of(all, |saver, (event, listener, name)| {
            saver.listener(&kernel.event_names.name(event), listener, &name)
        })
    }

    fn listener(&mut self, event: &str, listener: Listener, name: &str) -> Item {
        let owner = match listener.owner {
            ListenerOwner::Instance(instance) if self.instance_node(instance) == Item::Nil => {
                return Item::Nil;
            }
            ListenerOwner::Instance(instance) => ("owner", self.instance_node(instance)),
            ListenerOwner::File(file) => ("file", self.file(file, Item::Nil)),
            ListenerOwner::Nobody => ("owner", Item::Nil),
        };
        let target = match listener.target {
            ListenerTarget::Method(method) => {
                ("method", self.writer.text(&*self.kernel.symbols.name(method)))
            }
            ListenerTarget::Function(function) => ("function", self.function(function)),
        };
        let fields = [
            ("event", self.text(event)),
            owner,
            target,
            ("language", self.language_name(listener.language)),
            ("name", self.text(name)),
            ("precedesCreation", Item::flag(listener.precedes_creation)),
        ];
        self.record("plait:listener", &fields)
    }

    fn file(&mut self, file: SourceId, fingerprint: Item) -> Item {
        let source = self.kernel.files.table.source(file);
        let fields = [
            ("language", self.language_name(source.language)),
            ("name", self.text(&source.name)),
            ("fingerprint", fingerprint),
        ];
        self.record("plait:file", &fields)
    }

    fn messages(&mut self) -> Item {
        let mut items = Vec::new();
        self.kernel.world.messages.for_each(|message| items.push(self.message(message)));
        self.list_of(items, |_, item| item)
    }

    fn message(&mut self, message: Message) -> Item {
        let method = match message.method {
            MethodName::Symbol(symbol) => self.writer.text(&*self.kernel.symbols.name(symbol)),
            MethodName::Text(name) => self.text(name),
        };
        let sender = match message.sender {
            Author::Instance { id, .. } => self.instance_node(id),
            _ => Item::Nil,
        };
        let fields = [
            ("to", Item::Entity(message.to)),
            ("method", method),
            ("arguments", self.values(message.args)),
            ("sender", sender),
            ("fromEngine", Item::flag(message.sender == Author::Engine)),
            ("weight", Item::Int(message.weight.into())),
        ];
        self.record("plait:message", &fields)
    }

    fn runaways(&mut self) -> Item {
        let (all, scripts) = (self.kernel.world.runaways.all(), &self.kernel.scripts);
        let mut records: Vec<_> = all.iter().collect();
        records.sort_by_cached_key(|(script, _)| (scripts.language(**script).0, scripts.name(**script)));
        self.list_of(records, |saver, (script, record)| {
            let RunawayRecord { first_entity, excused, reported, bars } = record;
            let fields = [
                ("script", saver.script(*script)),
                ("firstEntity", first_entity.map_or(Item::Nil, Item::Entity)),
                ("excused", Item::Int((*excused).into())),
                ("reported", reported.as_ref().map_or(Item::Nil, |error| saver.error(error))),
                ("bars", saver.list_of(bars, |saver, bar| saver.bar(bar.entry_point, &bar.cause))),
            ];
            saver.record("plait:runaway", &fields)
        })
    }

    fn bar(&mut self, entry_point: EntryPoint, cause: &Error) -> Item {
        let (name, method) = match entry_point {
            EntryPoint::Callback => ("callback", Item::Nil),
            EntryPoint::Constructor => ("constructor", Item::Nil),
            EntryPoint::OnDestroy => ("OnDestroy", Item::Nil),
            EntryPoint::Function => ("function", Item::Nil),
            EntryPoint::Method(method) => ("method", self.writer.text(&*self.kernel.symbols.name(method))),
        };
        let fields = [("entryPoint", self.text(name)), ("method", method), ("cause", self.error(cause))];
        self.record("plait:bar", &fields)
    }

    /// With no path in it, since paths differ between machines.
    fn error(&mut self, error: &Error) -> Item {
        let source = self.kernel.files.table.source_at(&error.file);
        let fields = [
            ("status", Item::Int(error.status as i64)),
            ("message", self.text(&error.message)),
            ("file", source.map_or(Item::Nil, |source| self.file(source.id, Item::Nil))),
            ("line", Item::Int(error.line.into())),
            ("entity", Item::Entity(error.entity)),
        ];
        self.record("plait:error", &fields)
    }

    fn extras(&mut self) -> Item {
        let kernel = self.kernel;
        let mut files = kernel.files.table.running_sources();
        files.sort_by(|a, b| (a.language.0, &a.name).cmp(&(b.language.0, &b.name)));
        let write_held = |saver: &mut Self, handle: Callable| {
            let fields = [("handle", Item::Handle(handle.0)), ("function", saver.function(handle))];
            saver.record("plait:held", &fields)
        };
        let fields = [
            (
                "files",
                self.list_of(files, |saver, source| {
                    saver.file(source.id, Item::Handle(fingerprint(&source)))
                }),
            ),
            (
                "events",
                self.list_of(kernel.event_names.declarations(), |saver, declaration| saver.text(declaration)),
            ),
            ("held", self.list_of(kernel.world.callables.held_by_engine(), write_held)),
        ];
        self.record(kinds::EXTRAS, &fields)
    }

    /// The engine's hooks run here, so nothing may be read of the world afterwards.
    fn fill_references(&mut self) {
        while let Some((reference, node)) = self.next_unfilled() {
            match reference {
                Reference::Function(function) => self.fill_function(function, node),
                Reference::Object(id) => {
                    objects::write(self.kernel, &mut self.writer, self.purpose, id, node)
                }
                Reference::Script(script) => {
                    let record = self.kernel.scripts.get(script);
                    let fields = [
                        ("language", self.language_name(record.language)),
                        ("name", self.text(&*record.name)),
                    ];
                    self.fill_record(node, kinds::SCRIPT, &[], &fields);
                }
            }
        }
    }

    /// One that can no longer be called has no fields.
    fn fill_function(&mut self, function: Callable, node: NodeId) {
        let mut fields = Vec::new();
        let info = self.kernel.world.callables.describe(function);
        if let Some(name) = info.as_ref().and_then(|info| info.name.as_deref()) {
            fields.push(("$name", self.text(name)));
        } else if let Some(info) = info
            && let Some(target) = info.target
            && let Some(&state) = self.roots.functions.get(&(target.language, target.token))
            && state != Item::Nil
        {
            let mut heirs = info.heirs;
            heirs.push(target.owner);
            heirs.retain(|passer| passer.is_none_or(|instance| self.instance_node(instance) != Item::Nil));
            // The last one is the owner.
            let passers: Vec<_> = (heirs.into_iter())
                .map(|passer| passer.map_or(Item::Nil, |instance| self.instance_node(instance)))
                .collect();
            fields.extend([
                ("$language", self.language_name(target.language)),
                ("$passers", self.list(kinds::LIST, &passers)),
                ("$state", state),
            ]);
        }
        self.fill_record(node, kinds::FUNCTION, &[], &fields);
    }
}

impl Deref for Saver<'_> {
    type Target = WorldWriter;
    fn deref(&self) -> &WorldWriter {
        &self.writer
    }
}

impl DerefMut for Saver<'_> {
    fn deref_mut(&mut self) -> &mut WorldWriter {
        &mut self.writer
    }
}
