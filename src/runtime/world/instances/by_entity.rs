//! Finds an entity's instances.
//!
//! In a large world a hash map misses the processor's cache at each lookup, which would be most of the cost of a
//! message. Most entities have one script, and most engines' ids count up. So a small table, indexed by an id's low
//! bits, remembers where such an entity's instance was last found.

use super::{InstanceRecord, InstanceTable};
use crate::runtime::base::{Entity, InstanceId, Slot};
use crate::runtime::world::clone_by_fields;
use foldhash::HashMap;
use smallvec::SmallVec;
use std::cell::Cell;

#[derive(Default)]
pub(super) struct ByEntity {
    /// In attach order.
    all: HashMap<Entity, SmallVec<[InstanceId; 2]>>,
    /// Only guesses, which each use checks against the record. Its length is 0 or a power of two.
    likely_slots: Vec<Cell<Slot>>,
}

clone_by_fields!(ByEntity { all, likely_slots });

impl ByEntity {
    #[inline(always)]
    fn likely_slot(&self, entity: Entity) -> Option<&Cell<Slot>> {
        self.likely_slots.get(entity as usize & self.likely_slots.len().wrapping_sub(1))
    }
}

impl InstanceTable {
    pub(super) fn add_to_entity(&mut self, entity: Entity, id: InstanceId) {
        self.by_entity.all.entry(entity).or_default().push(id);
        self.note_who_is_alone(entity);

        let wanted = (2 * self.by_entity.all.len()).next_power_of_two();
        if self.by_entity.likely_slots.len() < wanted {
            self.by_entity.likely_slots.resize(wanted, Cell::new(0));
        }
    }

    pub(super) fn remove_from_entity(&mut self, entity: Entity, id: InstanceId) {
        self.record_mut(id).is_alone = false;
        let Some(ids) = self.by_entity.all.get_mut(&entity) else { return };
        ids.retain(|other| *other != id);
        if ids.is_empty() {
            self.by_entity.all.remove(&entity);
        } else {
            self.note_who_is_alone(entity);
        }
    }

    /// The entity must have an instance. Only its first can be alone.
    fn note_who_is_alone(&mut self, entity: Entity) {
        let ids = &self.by_entity.all[&entity];
        self.records[ids[0].slot as usize].is_alone = ids.len() == 1;
    }

    /// The entity's only instance, if that can be had at once. `None` says nothing of how many it has.
    #[inline(always)]
    pub(super) fn quick_find_on(&self, entity: Entity) -> Option<(InstanceId, &InstanceRecord)> {
        let slot = self.by_entity.likely_slot(entity)?.get();
        let record = self.records.get(slot as usize)?;
        let id = InstanceId { slot, generation: record.generation };
        (record.info.entity == entity && record.is_alone).then_some((id, record))
    }

    /// In attach order.
    pub(super) fn ids_on(&self, entity: Entity) -> &[InstanceId] {
        let ids = self.by_entity.all.get(&entity).map_or(&[][..], SmallVec::as_slice);
        if let ([only], Some(likely_slot)) = (ids, self.by_entity.likely_slot(entity)) {
            likely_slot.set(only.slot);
        }
        ids
    }
}
