//! What a saved scene had and the running game cannot take yet. It is kept, so that the next save loses nothing and
//! so that it can be tried again.

use crate::runtime::base::{Entity, InstanceId};
use crate::runtime::saves::{SavedFields, SavedScript};
use foldhash::{HashMap, HashSet};
use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The saved scripts that could not be attached, by entity.
#[derive(Default)]
pub struct UnrestoredScripts(pub(super) RefCell<Rc<BTreeMap<Entity, Vec<SavedScript>>>>);

impl UnrestoredScripts {
    fn edit(&self) -> RefMut<'_, BTreeMap<Entity, Vec<SavedScript>>> {
        RefMut::map(self.0.borrow_mut(), Rc::make_mut)
    }

    pub fn all(&self) -> BTreeMap<Entity, Vec<SavedScript>> {
        BTreeMap::clone(&self.0.borrow())
    }

    pub fn replace_all(&self, by_entity: BTreeMap<Entity, Vec<SavedScript>>) {
        self.0.replace(by_entity.into());
    }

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
        self.edit().entry(entity).or_default().push(script);
    }

    /// Takes out the entity's first script whose name is wanted.
    pub fn take(&self, entity: Entity, is_wanted: impl Fn(&str) -> bool) -> Option<SavedScript> {
        self.0.borrow().get(&entity)?;
        let mut by_entity = self.edit();
        let scripts = by_entity.get_mut(&entity)?;
        let script = scripts.remove(scripts.iter().position(|script| is_wanted(&script.name))?);
        if scripts.is_empty() {
            by_entity.remove(&entity);
        }
        Some(script)
    }

    pub fn forget(&self, entity: Entity) {
        if self.0.borrow().contains_key(&entity) {
            self.edit().remove(&entity);
        }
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
#[derive(Default)]
pub struct KeptFields(pub(super) RefCell<Rc<KeptTable>>);

#[derive(Clone, Default)]
pub(super) struct KeptTable {
    groups: HashMap<InstanceId, Vec<KeptGroup>>,
    /// Who waits for each entity.
    waiting: HashMap<Entity, HashSet<InstanceId>>,
    /// The instances that wait for an entity which has got a script since they were tried.
    due: HashSet<InstanceId>,
    /// The instances that have been restored since the last frame, and had to wait for an entity then.
    newly_waiting: Vec<InstanceId>,
}

impl KeptFields {
    /// Snapshots share the table, so what is done in each frame or for each instance first looks whether it need edit.
    fn edit(&self) -> RefMut<'_, KeptTable> {
        RefMut::map(self.0.borrow_mut(), Rc::make_mut)
    }

    pub fn clear(&self) {
        self.0.take();
    }

    pub fn of(&self, instance: InstanceId) -> Vec<KeptGroup> {
        self.0.borrow().groups.get(&instance).cloned().unwrap_or_default()
    }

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
        if !self.0.borrow().groups.contains_key(&instance) {
            return Vec::new();
        }
        let table = &mut *self.edit();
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
        let table = &mut *self.edit();
        for entity in &group.awaited {
            table.waiting.entry(*entity).or_default().insert(instance);
        }
        table.groups.entry(instance).or_default().push(group);
    }

    /// The entity has got a script, so the instances that wait for it are due to be tried again.
    #[inline]
    pub fn note_attach(&self, entity: Entity) {
        if self.0.borrow().waiting.contains_key(&entity) {
            let table = &mut *self.edit();
            table.due.extend(&table.waiting[&entity]);
        }
    }

    #[inline]
    pub fn has_due(&self) -> bool {
        !self.0.borrow().due.is_empty()
    }

    pub fn note_newly_waiting(&self, instance: InstanceId) {
        self.edit().newly_waiting.push(instance);
    }

    #[inline]
    pub fn take_newly_waiting(&self) -> Vec<InstanceId> {
        if self.0.borrow().newly_waiting.is_empty() {
            return Vec::new();
        }
        std::mem::take(&mut self.edit().newly_waiting)
    }

    pub fn take_due(&self) -> Vec<InstanceId> {
        self.edit().due.drain().collect()
    }
}
