//! Replacing one world with the next, and carrying the scripts' state across.

use super::language::{CSharp, named};
use super::on_own_thread;
use super::protocol::{Order, text};
use super::unit::{Built, Class, Unit};
use super::world::{self, Reply, World};
use crate::runtime::{
    Change, CodeSwap, CompileJob, CompiledUnit, Error, FieldInfo, Language, LogLevel, Result, ScriptChange,
    ScriptDefinition, ScriptId, ScriptName, Services, Slot, Source, SourceId, Symbol, UnitCode, Value,
    Values,
};
use foldhash::HashMap;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;

/// A world in use, with what has been looked up in it.
pub struct Loaded {
    pub world: World,
    pub documents: Vec<String>,
    /// Every script by its name, static classes too.
    pub scripts: HashMap<String, ScriptId>,
    /// ScriptCore's numbers for those that can be attached.
    pub classes: HashMap<ScriptId, i64>,
    pub methods: RefCell<HashMap<(ScriptId, Symbol), i64>>,
    pub fields: RefCell<HashMap<ScriptId, Vec<FieldInfo>>>,
}

/// An instance that has no object: its class is gone, its constructor failed, or a swap has yet to reach it.
#[derive(Clone, Default)]
pub struct Parked {
    /// The last snapshot that it was in.
    snapshot: Rc<[u8]>,
    /// Its public fields as they were, so that a scene can still be saved.
    fields: Vec<(String, Values)>,
    pub failure: Option<Error>,
}

impl Parked {
    pub fn refusal() -> Error {
        Error::not_found("this instance waits for a reload that brings its class back")
    }

    pub fn field(&self, name: &str) -> Result<Value<'_>> {
        self.fields
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.first())
            .ok_or_else(Self::refusal)
    }
}

/// What a compile job gives.
struct Plan {
    files: BTreeMap<SourceId, Arc<Source>>,
    built: Built,
    thread: ThreadId,
}

/// Replaces the current world with the one that a compile job has built.
pub struct DomainSwap<'a> {
    csharp: &'a CSharp,
    /// Set once there is an old world whose state has yet to be carried over.
    pending: Option<PendingCarryOver>,
}

struct PendingCarryOver {
    old: Rc<Loaded>,
    new: Rc<Loaded>,
    snapshot: Rc<[u8]>,
    /// The thread that compiled the new code.
    thread: ThreadId,
}

impl<'a> DomainSwap<'a> {
    pub fn new(csharp: &'a CSharp) -> Self {
        Self { csharp, pending: None }
    }
}

impl CodeSwap for DomainSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let csharp = self.csharp;
        let Plan { files, built, thread } = *code.downcast().expect("the result of `plan`");
        let Built { world, classes, documents } = built;
        let old = csharp.current.borrow().clone();
        let snapshot = old.as_ref().map(|old| csharp.save(old)).transpose()?;

        let scripts = Vec::from_iter(classes.iter().zip(scripts.iter().copied()));
        let mut changes = Vec::from_iter(scripts.iter().map(|(class, script)| define(class, *script)));
        let attachable = scripts.iter().filter(|(class, _)| !class.is_static);
        let new = Rc::new(Loaded {
            world,
            documents,
            classes: attachable.map(|(_, script)| *script).zip(0..).collect(),
            scripts: scripts.iter().map(|(class, script)| (class.name.clone(), *script)).collect(),
            methods: RefCell::default(),
            fields: RefCell::default(),
        });
        csharp.current.replace(Some(new.clone()));
        csharp.files.replace(files);

        let (Some(old), Some(snapshot)) = (old, snapshot) else { return Ok(changes) };
        for (_, script) in old.scripts.iter().filter(|(name, _)| !new.scripts.contains_key(*name)) {
            let reason = "its class is gone, is abstract or no longer extends Entity";
            changes.push(ScriptChange::Retired(*script, reason));
        }
        self.pending = Some(PendingCarryOver { old, new, snapshot, thread });
        Ok(changes)
    }

    /// The constructors that run here may have the engine attach a class that is new.
    fn finish(self: Box<Self>) -> Vec<ScriptChange> {
        /// An unload that has nothing in its way takes a tenth of this.
        const PATIENCE: Duration = Duration::from_millis(600);
        let Some(PendingCarryOver { old, new, snapshot, thread }) = self.pending else { return Vec::new() };
        let rt = &*self.csharp.services;
        self.csharp.carry_over(rt, &old, &new, &snapshot);

        drop(old);
        // An engine that waited for the compiler can wait for this too, and then hears at once if old code stays.
        if thread == std::thread::current().id() {
            rt.in_engine(|| world::await_unloads(PATIENCE));
            self.csharp.log_warnings(rt);
        }
        Vec::new()
    }
}

impl CSharp {
    pub(super) fn plan(&self, rt: &Services, change: &Change) -> CompileJob {
        let mut files = self.files.borrow().clone();
        files.retain(|id, _| !change.removed.contains(id));
        files.extend(change.sources.iter().map(|source| (source.id, source.clone())));
        let changed =
            change.sources.iter().map(|source| source.id).chain(change.removed.iter().copied()).collect();
        let (unit, link) = (Unit::gather(rt, self.clr, files.values()), self.link.clone());
        // Without watching the game's thread waits for the compiler, and compiling ahead would save it nothing.
        let rehearse = rt.is_watching();
        Box::new(move || {
            let thread = std::thread::current().id();
            let built = on_own_thread(|| unit.build(&link, rehearse));
            let classes = built.iter().flat_map(|built| &built.classes);
            let scripts =
                classes.map(|class| ScriptName { name: class.name.clone(), source: class.source }).collect();
            let code = built.map(|built| Box::new(Plan { files, built, thread }) as UnitCode);
            vec![CompiledUnit { files: changed, scripts, code }]
        })
    }

    fn save(&self, old: &Loaded) -> Result<Rc<[u8]>> {
        // SAFETY: the reply to `Save` is the address and length of bytes that last until the world is next asked.
        let copy =
            |a: i64, b: i64| Rc::from(unsafe { std::slice::from_raw_parts(a as *const u8, b as usize) });
        self.ask_of(old, Order::Save, [0, 0], &[], |reply| copy(reply.a, reply.b))
            .map_err(|error| error.about("cannot save the scripts' state for a reload"))
    }

    /// Constructs every instance again, so that each has the new defaults, and then restores their fields.
    fn carry_over(&self, rt: &Services, old: &Loaded, new: &Loaded, latest: &Rc<[u8]>) {
        let mut instances: Vec<_> = (0..)
            .zip(self.slots.borrow().iter())
            .filter_map(|(slot, script)| Some((slot, (*script)?)))
            .collect();
        instances.sort_by_key(|(slot, _)| rt.instance(*slot).serial);
        for (slot, _) in &instances {
            self.parked
                .borrow_mut()
                .entry(*slot)
                .or_insert_with(|| Parked { snapshot: latest.clone(), ..Parked::default() });
        }

        let mut restores = vec![(latest.clone(), Vec::new())];
        for (slot, script) in instances {
            let entity = rt.instance(slot).entity;
            let made = (new.classes.contains_key(&script) && rt.is_attached(slot))
                .then(|| rt.construct(slot, || self.create(slot, script, entity)));
            let Some(mut parked) = self.parked.borrow_mut().remove(&slot) else { continue };
            if let Some(Ok(())) = made {
                match restores.iter_mut().find(|(snapshot, _)| Rc::ptr_eq(snapshot, &parked.snapshot)) {
                    Some((_, slots)) => slots.push(slot),
                    None => restores.push((parked.snapshot, vec![slot])),
                }
                continue;
            }
            parked.failure = made.and_then(Result::err);
            if Rc::ptr_eq(&parked.snapshot, latest) {
                parked.fields = self.last_fields(rt, old, slot, script);
            }
            self.parked.borrow_mut().insert(slot, parked);
        }
        // A script that is gone still has the fields that it had, for whoever saves its instances.
        for (script, fields) in
            old.fields.borrow().iter().filter(|(script, _)| !new.classes.contains_key(script))
        {
            new.fields.borrow_mut().insert(*script, fields.clone());
        }

        let mut resets = BTreeSet::new();
        for (snapshot, slots) in restores {
            match self.restore(rt, &snapshot, Rc::ptr_eq(&snapshot, latest), &slots, new) {
                Ok(names) => resets.extend(names),
                Err(error) => rt.report(&error.about("some state was lost in a reload")),
            }
        }
        if !resets.is_empty() {
            let names = Vec::from_iter(resets).join(", ");
            rt.log(
                LogLevel::Warning,
                &format!("a C# reload could not carry these over, and reset them: {names}"),
            );
        }
    }

    fn restore(
        &self,
        rt: &Services,
        snapshot: &[u8],
        is_latest: bool,
        slots: &[Slot],
        new: &Loaded,
    ) -> Result<Vec<String>> {
        let values = Vec::from_iter(
            [Value::Bool(is_latest)].into_iter().chain(slots.iter().map(|slot| Value::Int((*slot).into()))),
        );
        let place = [snapshot.as_ptr().addr() as i64, snapshot.len() as i64];
        rt.restart_clock();
        let names = |reply: Reply| reply.values.iter().map(|name| text(name).into()).collect();
        // SAFETY: the address and length are those of the snapshot.
        unsafe { self.ask_unchecked(new, Order::Restore, place, &values, names) }
    }

    /// The public fields of an instance that is being left behind in the old world.
    fn last_fields(
        &self,
        rt: &Services,
        old: &Loaded,
        slot: Slot,
        script: ScriptId,
    ) -> Vec<(String, Values)> {
        let Some(class) = old.classes.get(&script) else { return Vec::new() };
        rt.restart_clock();
        if !old.fields.borrow().contains_key(&script) {
            let fields = self.fields_of(old, *class).unwrap_or_default();
            old.fields.borrow_mut().insert(script, fields);
        }
        let names: Vec<_> = old.fields.borrow()[&script].iter().map(|field| field.name.clone()).collect();
        let read = |name: String| {
            let value =
                self.ask_of(old, Order::GetField, [slot.into(), 0], named(rt, &name).as_slice(), |reply| {
                    Values::one(reply.values[0])
                });
            Some((name, value.ok()?))
        };
        names.into_iter().filter_map(read).collect()
    }
}

fn define(class: &Class, script: ScriptId) -> ScriptChange {
    let definition = ScriptDefinition {
        source: class.source,
        unattachable: class.is_static.then_some("it is a static class"),
        has_update: class.has_update,
    };
    ScriptChange::Defined(script, definition)
}
