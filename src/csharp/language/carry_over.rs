//! Carries the scripts' state from one domain to the next.
//!
//! The new domain first runs its static constructors, and the edit is refused if one fails. The old domain then saves
//! a snapshot. Every instance is constructed again, so that it has the new defaults, and has its fields restored. An
//! instance that cannot be constructed is stranded, and keeps its snapshot for a later reload.

use super::CSharp;
use super::active_domain::ActiveDomain;
use crate::csharp::protocol::{
    GetField, ListHolds, RestoreSnapshot, RunPreamble, SavePreamble, SaveSnapshot,
};
use crate::runtime::{Error, Language, LogLevel, Result, SavedGraph, ScriptId, Slot, Symbol, Value, Values};
use foldhash::HashSet;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// An instance that has no object: its class is gone, its constructor failed, or a swap has yet to reach it.
#[derive(Clone)]
pub struct StrandedInstance {
    /// The last snapshot that it was in.
    snapshot: Rc<[u8]>,
    /// Its public fields as they were, so that an inspector can still show them and a scene still be saved.
    fields: Rc<[(String, Values)]>,
    saved_fields: SavedGraph,
    constructor_error: Option<Error>,
}

impl StrandedInstance {
    pub fn refusal() -> Error {
        Error::not_found("this instance waits for a reload that brings its class back")
    }

    /// One whose constructor has failed claims the methods that the runtime calls after a reload. The failure of that
    /// call is how it comes to be disabled.
    pub fn has_method(&self, method: Symbol) -> bool {
        self.constructor_error.is_some() && matches!(method, Symbol::ON_CREATE | Symbol::ON_RELOAD)
    }

    pub fn call_error(&self) -> Error {
        self.constructor_error.clone().unwrap_or_else(Self::refusal)
    }

    pub fn saved_fields(&self) -> SavedGraph {
        self.saved_fields.clone()
    }

    pub fn field(&self, name: &str) -> Result<Value<'_>> {
        let (_, value) = self.fields.iter().find(|(known, _)| known == name).ok_or_else(Self::refusal)?;
        Ok(value.first())
    }
}

/// The old domain, while the instances are being constructed in the new one. A constructor may have the engine detach
/// an instance, whose fields are then still here. So this is where its `OnDestroy` runs.
pub struct Outgoing {
    domain: Rc<ActiveDomain>,
    slots: HashSet<Slot>,
    /// Whether its state may have changed since its snapshot.
    was_used: Cell<bool>,
}

impl Outgoing {
    /// The old domain, if that has the instance's fields.
    pub fn domain_of(&self, slot: Slot) -> Option<Rc<ActiveDomain>> {
        self.slots.contains(&slot).then(|| {
            self.was_used.set(true);
            self.domain.clone()
        })
    }
}

/// Instances that have been constructed again, and whose fields are in one snapshot.
struct RestoreGroup {
    snapshot: Rc<[u8]>,
    slots: Vec<Slot>,
}

pub struct CarryOver<'a> {
    csharp: &'a CSharp,
    old: Rc<ActiveDomain>,
    new: Rc<ActiveDomain>,
    latest_snapshot: Rc<[u8]>,
}

impl<'a> CarryOver<'a> {
    /// Initializes the new domain's classes, and saves the old domain's state. If this fails, the old one can go on.
    pub fn begin(csharp: &'a CSharp, old: Rc<ActiveDomain>, new: Rc<ActiveDomain>) -> Result<Self> {
        let preamble = old.send_and_read(&SavePreamble {}, |bytes| bytes.get().to_vec());
        let preamble = preamble.map_err(cannot_save)?;
        csharp.incoming.replace(Some(new.clone()));
        let initialized = new.send(&RunPreamble { preamble: preamble[..].into() });
        csharp.incoming.take();

        let saved = initialized.map_err(Error::for_script).and_then(|()| save_snapshot(&old));
        let latest_snapshot = saved.inspect_err(|_| abandon(csharp, &new))?;
        Ok(Self { csharp, old, new, latest_snapshot })
    }

    /// Restores that state in the new domain, which is the current one by now, and lets go of the old.
    pub fn finish(mut self) {
        let instances = self.instances_in_attach_order();
        // A constructor may reach an instance whose turn has not come, so all are stranded first.
        let slots = instances.iter().map(|(slot, _)| *slot).filter(|slot| self.strand(*slot)).collect();
        let outgoing = Outgoing { domain: self.old.clone(), slots, was_used: Cell::new(false) };

        self.csharp.outgoing.replace(Some(outgoing));
        let mut groups = self.construct_all(&instances);
        if self.csharp.outgoing.take().is_some_and(|outgoing| outgoing.was_used.get()) {
            self.save_again(&mut groups[0]);
        }

        self.new.keep_fields_of_lost_scripts(&self.old);
        self.restore_all(&groups);
    }

    /// Takes in what an `OnDestroy` has done to the old domain. If that fails, the first snapshot has all the rest.
    fn save_again(&mut self, latest: &mut RestoreGroup) {
        self.csharp.services.restart_clock();
        match save_snapshot(&self.old) {
            Ok(snapshot) => {
                latest.snapshot = snapshot.clone();
                self.latest_snapshot = snapshot;
            }
            Err(error) => self.csharp.services.report(&error),
        }
    }

    fn instances_in_attach_order(&self) -> Vec<(Slot, ScriptId)> {
        let mut instances = Vec::new();
        for (slot, script) in (0..).zip(self.csharp.scripts_by_slot.borrow().iter()) {
            if let Some(script) = script {
                instances.push((slot, *script));
            }
        }
        instances.sort_by_key(|(slot, _)| self.csharp.services.instance(*slot).serial);
        instances
    }

    /// Returns false for an instance that is stranded already, which keeps its older snapshot.
    fn strand(&self, slot: Slot) -> bool {
        let mut stranded = self.csharp.stranded.borrow_mut();
        let instance = stranded.entry(slot).or_insert_with(|| StrandedInstance {
            snapshot: self.latest_snapshot.clone(),
            fields: Rc::default(),
            saved_fields: SavedGraph::default(),
            constructor_error: None,
        });
        self.is_latest(&instance.snapshot)
    }

    fn is_latest(&self, snapshot: &Rc<[u8]>) -> bool {
        Rc::ptr_eq(snapshot, &self.latest_snapshot)
    }

    /// The first group is that of the latest snapshot. It is there even with no instances, since it has the statics.
    fn construct_all(&self, instances: &[(Slot, ScriptId)]) -> Vec<RestoreGroup> {
        let mut groups = vec![RestoreGroup { snapshot: self.latest_snapshot.clone(), slots: Vec::new() }];
        for &(slot, script) in instances {
            let Some(snapshot) = self.construct(slot, script) else { continue };
            match groups.iter_mut().find(|group| Rc::ptr_eq(&group.snapshot, &snapshot)) {
                Some(group) => group.slots.push(slot),
                None => groups.push(RestoreGroup { snapshot, slots: vec![slot] }),
            }
        }
        groups
    }

    /// Constructs an instance in the new domain, and gives the snapshot that has its fields. Gives `None` if it stays
    /// stranded, or has been destroyed meanwhile.
    fn construct(&self, slot: Slot, script: ScriptId) -> Option<Rc<[u8]>> {
        let services = &self.csharp.services;
        let entity = services.instance(slot).entity;
        let can_construct = self.new.has_class(script) && services.is_attached(slot);
        let mut constructor_error = None;
        if can_construct {
            constructor_error = services.construct(slot, || self.csharp.create(slot, script, entity)).err();
        }

        // Every instance is stranded when a swap begins. It has no entry only if a constructor has had it destroyed.
        let mut instance = self.csharp.stranded.borrow_mut().remove(&slot)?;
        if can_construct && constructor_error.is_none() {
            return Some(instance.snapshot);
        }

        // It stays stranded, so its entry goes back.
        instance.constructor_error = constructor_error;
        if self.is_latest(&instance.snapshot) {
            instance.fields = self.last_fields(slot, script).into();
            instance.saved_fields = self.last_saved_fields(slot, script);
        }
        self.csharp.stranded.borrow_mut().insert(slot, instance);
        None
    }

    /// The public fields of an instance that is being left behind in the old domain.
    fn last_fields(&self, slot: Slot, script: ScriptId) -> Vec<(String, Values)> {
        if !self.old.has_class(script) {
            return Vec::new();
        }
        self.csharp.services.restart_clock();

        let mut fields = Vec::new();
        for field in self.old.fields_or_none(&self.csharp.services, script) {
            let request = GetField { slot, name: field.name.as_str().into() };
            // The engine may free an object that only this instance held, and must not be shown it afterwards.
            if let Ok(value) = self.old.send_and_read(&request, Values::one)
                && !holds_object(value.first())
            {
                fields.push((field.name, value));
            }
        }
        fields
    }

    fn last_saved_fields(&self, slot: Slot, script: ScriptId) -> SavedGraph {
        if !self.old.has_class(script) {
            return SavedGraph::default();
        }
        self.csharp.services.restart_clock();
        self.old.save_fields(slot).unwrap_or_else(|error| {
            self.csharp.services.report(&error.about("an instance that has lost its class cannot be saved"));
            SavedGraph::default()
        })
    }

    fn restore_all(&self, groups: &[RestoreGroup]) {
        let services = &self.csharp.services;
        let mut reset_names = BTreeSet::new();
        for group in groups {
            match self.restore(group) {
                Ok(names) => reset_names.extend(names),
                Err(error) => services.report(&error.about("some state was lost in a reload")),
            }
        }

        if !reset_names.is_empty() {
            let names = Vec::from_iter(reset_names).join(", ");
            let warning = format!("a C# reload could not carry these over, and reset them: {names}");
            services.log(LogLevel::Warning, &warning);
        }
    }

    /// Gives the names of what had to be reset.
    fn restore(&self, group: &RestoreGroup) -> Result<Vec<String>> {
        let request = RestoreSnapshot {
            snapshot: group.snapshot[..].into(),
            slots: group.slots[..].into(),
            is_latest: self.is_latest(&group.snapshot),
        };
        self.csharp.services.restart_clock();
        self.new.send_and_read(&request, |names| names.to_strings())
    }
}

/// A static constructor may have passed the engine a delegate under the number that it has in the old domain. The
/// release of that must not count against the old domain's own holds.
fn abandon(csharp: &CSharp, new: &ActiveDomain) {
    // Listing fails only for lack of memory, which the caller's error will have told.
    let _ = new.send_and_read(&ListHolds {}, |holds| {
        let mut abandoned = csharp.abandoned_holds.borrow_mut();
        for function in holds.get() {
            *abandoned.entry(function.token()).or_default() += 1;
        }
    });
}

fn holds_object(value: Value) -> bool {
    let mut is_found = false;
    value.for_each_reference(&mut |reference| is_found |= matches!(reference, Value::Object(_)));
    is_found
}

fn save_snapshot(domain: &ActiveDomain) -> Result<Rc<[u8]>> {
    domain.send_and_read(&SaveSnapshot {}, |bytes| Rc::from(bytes.get())).map_err(cannot_save)
}

fn cannot_save(error: Error) -> Error {
    error.about("cannot save the scripts' state for a reload")
}
