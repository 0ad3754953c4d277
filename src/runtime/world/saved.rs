//! What a saved scene had and the running game cannot take yet. It is kept, so that the next save loses nothing and
//! so that it can be tried again.

use crate::runtime::base::{Entity, InstanceId};
use crate::runtime::saves::{SavedFields, SavedScript};
use foldhash::{HashMap, HashSet};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The saved scripts that could not be attached, by entity.
#[derive(Clone, Default)]
pub struct UnrestoredScripts(RefCell<BTreeMap<Entity, Vec<SavedScript>>>);

impl UnrestoredScripts {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn of(&self, entity: Entity) -> Vec<SavedScript> {
        self.0.borrow().get(&entity).cloned().unwrap_or_default()
    }

    /// The name of each, with its entity.
    pub fn names(&self) -> Vec<(Entity, String)> {
        let mut names = Vec::new();
        for (entity, scripts) in self.0.borrow().iter() {
            names.extend(scripts.iter().map(|script| (*entity, script.name.clone())));
        }
        names
    }

    pub fn add(&self, entity: Entity, script: SavedScript) {
        self.0.borrow_mut().entry(entity).or_default().push(script);
    }

    /// Takes out the entity's first script whose name is wanted.
    pub fn take(&self, entity: Entity, is_wanted: impl Fn(&str) -> bool) -> Option<SavedScript> {
        let mut by_entity = self.0.borrow_mut();
        let scripts = by_entity.get_mut(&entity)?;
        let script = scripts.remove(scripts.iter().position(|script| is_wanted(&script.name))?);
        if scripts.is_empty() {
            by_entity.remove(&entity);
        }
        Some(script)
    }

    pub fn forget(&self, entity: Entity) {
        self.0.borrow_mut().remove(&entity);
    }
}

/// Saved fields of one instance that were not restored whole. They share objects, so they stand or fall together.
#[derive(Clone)]
pub struct KeptGroup {
    pub saved: SavedFields,
    /// What a save gave for these fields just after they were tried. Once it gives anything else, the game has moved
    /// on from the saved values. `None` if the script has none of the fields.
    pub as_restored: Option<SavedFields>,
    /// The entities that the fields refer to, and that lacked the script which was wanted of them.
    pub awaited: HashSet<Entity>,
}

/// Every instance's kept fields.
#[derive(Clone, Default)]
pub struct KeptFields(RefCell<KeptTable>);

#[derive(Clone, Default)]
struct KeptTable {
    groups: HashMap<InstanceId, Vec<KeptGroup>>,
    /// Who waits for each entity.
    waiting: HashMap<Entity, HashSet<InstanceId>>,
    /// The instances that wait for an entity which has got a script since they were tried.
    due: HashSet<InstanceId>,
    /// The instances that have been restored since the last frame, and had to wait for an entity then.
    newly_waiting: Vec<InstanceId>,
}

impl KeptFields {
    pub fn may_become_outdated(&self, instance: InstanceId) -> bool {
        let table = self.0.borrow();
        table
            .groups
            .get(&instance)
            .is_some_and(|groups| groups.iter().any(|group| group.as_restored.is_some()))
    }

    pub fn instances(&self) -> Vec<InstanceId> {
        self.0.borrow().groups.keys().copied().collect()
    }

    pub fn take(&self, instance: InstanceId) -> Vec<KeptGroup> {
        let table = &mut *self.0.borrow_mut();
        let groups = table.groups.remove(&instance).unwrap_or_default();
        for entity in groups.iter().flat_map(|group| &group.awaited) {
            let Some(waiting) = table.waiting.get_mut(entity) else { continue };
            waiting.remove(&instance);
            if waiting.is_empty() {
                table.waiting.remove(entity);
            }
        }
        groups
    }

    pub fn add(&self, instance: InstanceId, group: KeptGroup) {
        let table = &mut *self.0.borrow_mut();
        for entity in &group.awaited {
            table.waiting.entry(*entity).or_default().insert(instance);
        }
        table.groups.entry(instance).or_default().push(group);
    }

    /// The entity has got a script, so the instances that wait for it are due to be tried again.
    #[inline]
    pub fn note_attach(&self, entity: Entity) {
        let table = &mut *self.0.borrow_mut();
        if let Some(waiting) = table.waiting.get(&entity) {
            table.due.extend(waiting);
        }
    }

    #[inline]
    pub fn has_due(&self) -> bool {
        !self.0.borrow().due.is_empty()
    }

    pub fn note_newly_waiting(&self, instance: InstanceId) {
        self.0.borrow_mut().newly_waiting.push(instance);
    }

    #[inline]
    pub fn take_newly_waiting(&self) -> Vec<InstanceId> {
        std::mem::take(&mut self.0.borrow_mut().newly_waiting)
    }

    pub fn take_due(&self) -> Vec<InstanceId> {
        self.0.borrow_mut().due.drain().collect()
    }
}
