//! Carries the scripts' state from one domain to the next.
//!
//! The old domain saves a snapshot. Every instance is then constructed again, so that it has the new defaults, and
//! has its fields restored. An instance that cannot be constructed is stranded, and keeps its snapshot for a later
//! reload.

use super::CSharp;
use super::active_domain::ActiveDomain;
use crate::csharp::protocol::{GetField, RestoreSnapshot, SaveSnapshot};
use crate::runtime::{Error, Language, LogLevel, Result, ScriptId, Slot, Symbol, Value, Values};
use std::collections::BTreeSet;
use std::rc::Rc;

/// An instance that has no object: its class is gone, its constructor failed, or a swap has yet to reach it.
pub struct StrandedInstance {
    /// The last snapshot that it was in.
    snapshot: Rc<[u8]>,
    /// Its public fields as they were, so that a scene can still be saved.
    fields: Vec<(String, Values)>,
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

    pub fn field(&self, name: &str) -> Result<Value<'_>> {
        let (_, value) = self.fields.iter().find(|(known, _)| known == name).ok_or_else(Self::refusal)?;
        Ok(value.first())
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
    /// Saves the old domain's state.
    pub fn begin(csharp: &'a CSharp, old: Rc<ActiveDomain>, new: Rc<ActiveDomain>) -> Result<Self> {
        let saved = old.send_and_read(&SaveSnapshot {}, |bytes| Rc::from(bytes.get()));
        let latest_snapshot =
            saved.map_err(|error| error.about("cannot save the scripts' state for a reload"))?;
        Ok(Self { csharp, old, new, latest_snapshot })
    }

    /// Restores that state in the new domain, which is the current one by now, and lets go of the old.
    pub fn finish(self) {
        let instances = self.instances_in_attach_order();
        // A constructor may reach an instance whose turn has not come, so all are stranded first.
        for (slot, _) in &instances {
            self.strand(*slot);
        }

        let groups = self.construct_all(&instances);
        self.new.keep_fields_of_lost_scripts(&self.old);
        self.restore_all(&groups);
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

    /// An instance that is stranded already keeps its older snapshot.
    fn strand(&self, slot: Slot) {
        self.csharp.stranded.borrow_mut().entry(slot).or_insert_with(|| StrandedInstance {
            snapshot: self.latest_snapshot.clone(),
            fields: Vec::new(),
            constructor_error: None,
        });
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
            instance.fields = self.last_fields(slot, script);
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
        for field in self.old.fields_or_none(script) {
            let request = GetField { slot, name: field.name.as_str().into() };
            if let Ok(value) = self.old.send_and_read(&request, Values::one) {
                fields.push((field.name, value));
            }
        }
        fields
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
