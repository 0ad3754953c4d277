//! Which scripts are on which entities, and how far each instance has got in its life.
//!
//! An instance is reserved, made by its language, and added to the newcomers. At the start of the next frame it is
//! enrolled in its script's roster. Once detached it waits until no script is running, and is then destroyed. Its
//! slot is recycled when the engine's outermost call ends, so until then any id that was handed out can be looked up.

mod by_entity;
mod copies;
mod order;
mod roster;

pub use roster::SKIP;

use super::clone_by_fields;
use super::spawns::SpawnCharge;
use crate::runtime::base::{Entity, InstanceId, LanguageId, ScriptId, Slot, TaskId};
use by_entity::ByEntity;
use roster::Roster;
use smallvec::SmallVec;
use std::cell::RefCell;

/// One entity's instances.
pub type InstanceList = SmallVec<[InstanceId; 4]>;

/// What never changes about an instance.
#[derive(Clone, Copy, Debug)]
pub struct InstanceInfo {
    pub entity: Entity,
    pub script: ScriptId,
    pub language: LanguageId,
    /// Its place in the order of all attaches.
    pub serial: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LifeStage {
    /// `OnCreate` has yet to run.
    Attached,
    Created,
    /// `OnDestroy` is running.
    Leaving,
    Detached,
}

/// Whether a callback can run on an instance.
#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    /// In this language.
    Ready(LanguageId),
    /// Once its `OnCreate` has.
    AwaitsCreation,
    /// It is detached, disabled or switched off.
    PassedOver,
}

/// Which roster an instance is in, and at which position.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    /// Its language has not made it yet, or it has been detached.
    None,
    Newcomer(u32),
    Enrolled(u32),
}

#[derive(Clone, Copy)]
pub struct InstanceRecord {
    generation: u32,
    info: InstanceInfo,
    placement: Placement,
    /// It has faulted, its script is retired, or its language has not made it yet.
    is_disabled: bool,
    /// The engine or a script has switched it off.
    is_switched_off: bool,
    /// It is on its entity, and no other is.
    is_alone: bool,
    pub stage: LifeStage,
    /// Its `OnCreate` failed or its references were taken away, so a revival must start it afresh.
    pub must_create_again: bool,
    /// The task from `Language::instance_task`.
    pub main_task: Option<TaskId>,
    /// If so, a revival starts that task again.
    pub main_task_failed: bool,
    /// Set if a script had the engine attach it.
    pub charge: Option<SpawnCharge>,
    /// It is from a saved scene, and was attached only once its script had loaded. The engine may not know.
    pub was_attached_late: bool,
}

#[derive(Default)]
struct ScriptInstances {
    roster: Roster,
    /// How many are attached, newcomers included.
    count: usize,
    /// How many scripts had been attached before this one first was.
    first_attached: Option<u32>,
}

clone_by_fields!(ScriptInstances { roster, count, first_attached });

#[derive(Default)]
pub struct Instances(RefCell<InstanceTable>);

#[derive(Default)]
struct InstanceTable {
    /// By slot.
    records: Vec<InstanceRecord>,
    free_slots: Vec<Slot>,
    /// Those that are detached, and that their language still holds.
    awaiting_destruction: Vec<InstanceId>,
    destroyed_slots: Vec<Slot>,
    by_entity: ByEntity,
    /// By `ScriptId`, up to the last script that has been attached.
    by_script: Vec<ScriptInstances>,
    /// The scripts that have ever been attached, in the order in which a frame updates them.
    frame_order: Vec<ScriptId>,
    orders: order::Orders,
    is_frame_order_stale: bool,
    /// The instances that have yet to see the start of a frame.
    newcomers: Roster,
    last_serial: u64,
    attached_count: usize,
}

impl InstanceRecord {
    fn is_attached(&self) -> bool {
        matches!(self.stage, LifeStage::Attached | LifeStage::Created)
    }

    pub fn is_disabled(&self) -> bool {
        self.is_disabled
    }

    /// An instance is also disabled during its constructor, which is no fault.
    pub fn has_faulted(&self) -> bool {
        self.is_disabled && self.is_made()
    }

    fn is_skipped(&self) -> bool {
        self.is_disabled || self.is_switched_off
    }

    #[inline(always)]
    fn readiness(&self) -> Readiness {
        match self.stage {
            _ if self.is_skipped() => Readiness::PassedOver,
            LifeStage::Created => Readiness::Ready(self.info.language),
            LifeStage::Attached => Readiness::AwaitsCreation,
            LifeStage::Leaving | LifeStage::Detached => Readiness::PassedOver,
        }
    }

    /// Whether its language has made it, and it has not been detached since.
    pub fn is_made(&self) -> bool {
        self.placement != Placement::None
    }

    pub fn is_enrolled(&self) -> bool {
        matches!(self.placement, Placement::Enrolled(_))
    }
}

impl InstanceTable {
    #[inline]
    fn id_at(&self, slot: Slot) -> InstanceId {
        InstanceId { slot, generation: self.records[slot as usize].generation }
    }

    /// `None` once the slot has gone to another instance.
    #[inline]
    fn find(&self, id: InstanceId) -> Option<&InstanceRecord> {
        self.records.get(id.slot as usize).filter(|record| record.generation == id.generation)
    }

    #[inline]
    fn record(&self, id: InstanceId) -> &InstanceRecord {
        self.find(id).expect("an instance's record lasts until the engine's outermost call ends")
    }

    #[inline]
    fn record_mut(&mut self, id: InstanceId) -> &mut InstanceRecord {
        let record = &mut self.records[id.slot as usize];
        assert!(record.generation == id.generation, "the slot has gone to another instance");
        record
    }

    /// The roster that an instance is in, with its position there.
    fn roster_with(&mut self, id: InstanceId) -> Option<(&mut Roster, usize)> {
        let record = self.record(id);
        match record.placement {
            Placement::None => None,
            Placement::Newcomer(position) => Some((&mut self.newcomers, position as usize)),
            Placement::Enrolled(position) => {
                let script = record.info.script;
                Some((&mut self.by_script[script.index()].roster, position as usize))
            }
        }
    }

    fn leave_roster(&mut self, id: InstanceId) {
        if let Some((roster, position)) = self.roster_with(id) {
            roster.remove(position);
        }
        self.record_mut(id).placement = Placement::None;
    }

    /// Gives the instance's roster entry the `SKIP` bit or takes it away, as the record says.
    fn update_skip(&mut self, id: InstanceId) {
        let is_skipped = self.record(id).is_skipped();
        if let Some((roster, position)) = self.roster_with(id) {
            roster.set_skipped(position, is_skipped);
        }
    }

    fn of_script(&mut self, script: ScriptId) -> &mut ScriptInstances {
        if self.by_script.len() <= script.index() {
            self.by_script.resize_with(script.index() + 1, ScriptInstances::default);
        }
        &mut self.by_script[script.index()]
    }

    fn add_to_frame_order(&mut self, script: ScriptId) {
        let position = self.frame_order.len() as u32;
        let of_script = self.of_script(script);
        if of_script.first_attached.is_none() {
            of_script.first_attached = Some(position);
            self.frame_order.push(script);
            self.is_frame_order_stale = self.orders.are_used();
        }
    }

    fn count_attach(&mut self, script: ScriptId) {
        self.add_to_frame_order(script);
        self.by_script[script.index()].count += 1;
        self.attached_count += 1;
    }
}

/// Compacts a roster if that is due, and tells its instances their new positions.
fn compact(roster: &mut Roster, records: &mut [InstanceRecord], placement: fn(u32) -> Placement) {
    let has_moved = roster.compact();
    if has_moved {
        for (position, slot) in (0..).zip(roster.slots()) {
            records[slot as usize].placement = placement(position);
        }
    }
}

/// The stages of an instance's life, in order.
impl Instances {
    /// Gives a new instance a slot. It is disabled and in no roster until its language has made it.
    pub fn reserve(&self, entity: Entity, script: ScriptId, language: LanguageId) -> InstanceId {
        let table = &mut *self.0.borrow_mut();
        table.last_serial += 1;
        let mut record = InstanceRecord {
            generation: 0,
            info: InstanceInfo { entity, script, language, serial: table.last_serial },
            placement: Placement::None,
            is_disabled: true,
            is_switched_off: false,
            is_alone: false,
            stage: LifeStage::Attached,
            must_create_again: false,
            main_task: None,
            main_task_failed: false,
            charge: None,
            was_attached_late: false,
        };
        let slot = if let Some(slot) = table.free_slots.pop() {
            let previous = &mut table.records[slot as usize];
            record.generation = previous.generation.wrapping_add(1);
            *previous = record;
            slot
        } else {
            assert!(table.records.len() < SKIP as usize, "too many instances");
            table.records.push(record);
            table.records.len() as Slot - 1
        };

        let id = table.id_at(slot);
        table.add_to_entity(entity, id);
        table.count_attach(script);
        id
    }

    /// Its language has made the instance, which may run from now on.
    pub fn add_newcomer(&self, id: InstanceId) {
        let table = &mut *self.0.borrow_mut();
        let position = table.newcomers.push(id.slot);
        let record = table.record_mut(id);
        record.placement = Placement::Newcomer(position as u32);
        record.is_disabled = false;
    }

    /// Moves a newcomer to its script's roster.
    pub fn enroll(&self, id: InstanceId) {
        let table = &mut *self.0.borrow_mut();
        table.leave_roster(id);
        let script = table.record(id).info.script;
        let position = table.by_script[script.index()].roster.push(id.slot);
        table.record_mut(id).placement = Placement::Enrolled(position as u32);
        table.update_skip(id);
    }

    /// Makes an enrolled instance a newcomer again, so that the next frame runs its `OnCreate`.
    pub fn enroll_again(&self, id: InstanceId) {
        let table = &mut *self.0.borrow_mut();
        if table.record(id).is_enrolled() {
            table.leave_roster(id);
            let position = table.newcomers.push(id.slot);
            table.record_mut(id).placement = Placement::Newcomer(position as u32);
        }
    }

    /// Returns whether that was a change.
    pub fn set_disabled(&self, id: InstanceId, is_disabled: bool) -> bool {
        let table = &mut *self.0.borrow_mut();
        let was_disabled = std::mem::replace(&mut table.record_mut(id).is_disabled, is_disabled);
        table.update_skip(id);
        was_disabled != is_disabled
    }

    /// Returns whether that was a change.
    pub fn set_switched_on(&self, id: InstanceId, is_on: bool) -> bool {
        let table = &mut *self.0.borrow_mut();
        let was_off = std::mem::replace(&mut table.record_mut(id).is_switched_off, !is_on);
        table.update_skip(id);
        was_off == is_on
    }

    /// Takes the instance out of its roster. It can still be found on its entity, for the sake of `OnDestroy`.
    pub fn begin_leaving(&self, id: InstanceId) {
        let table = &mut *self.0.borrow_mut();
        table.leave_roster(id);
        table.record_mut(id).stage = LifeStage::Leaving;
    }

    /// Takes the instance off its entity, unless that has been done.
    pub fn mark_detached(&self, id: InstanceId) {
        let table = &mut *self.0.borrow_mut();
        let record = table.record_mut(id);
        if record.stage == LifeStage::Detached {
            return;
        }
        record.stage = LifeStage::Detached;

        let InstanceInfo { entity, script, .. } = record.info;
        table.attached_count -= 1;
        table.by_script[script.index()].count -= 1;
        table.remove_from_entity(entity, id);
    }

    /// The instance is detached, and its language must be told to destroy it.
    pub fn queue_destruction(&self, id: InstanceId) {
        self.0.borrow_mut().awaiting_destruction.push(id);
    }

    /// Whether an instance waits to be destroyed, or the newcomers have gaps to close.
    #[inline]
    pub fn needs_sweep(&self) -> bool {
        let table = self.0.borrow();
        !table.awaiting_destruction.is_empty() || table.newcomers.is_due_to_compact()
    }

    pub fn next_to_destroy(&self) -> Option<InstanceId> {
        self.0.borrow_mut().awaiting_destruction.pop()
    }

    /// Its language no longer holds the instance, or never did.
    pub fn mark_destroyed(&self, id: InstanceId) {
        self.0.borrow_mut().destroyed_slots.push(id.slot);
    }

    /// Frees the slots of the destroyed instances. No id of one may be looked up afterwards, except to ask whether
    /// it is attached or live.
    #[inline]
    pub fn recycle_slots(&self) {
        let table = &mut *self.0.borrow_mut();
        if !table.destroyed_slots.is_empty() {
            table.free_slots.append(&mut table.destroyed_slots);
        }
    }
}

/// Questions about one instance.
impl Instances {
    /// The instance that has this slot now.
    #[inline]
    pub fn id_at(&self, slot: Slot) -> InstanceId {
        self.0.borrow().id_at(slot)
    }

    #[inline]
    pub fn info(&self, id: InstanceId) -> InstanceInfo {
        self.0.borrow().record(id).info
    }

    /// Lends the instance's record to `access`, which must not call anything else here.
    #[inline]
    pub fn with<R>(&self, id: InstanceId, access: impl FnOnce(&mut InstanceRecord) -> R) -> R {
        access(self.0.borrow_mut().record_mut(id))
    }

    /// False from the moment that detaching begins, and for an id of any age.
    #[inline]
    pub fn is_attached(&self, id: InstanceId) -> bool {
        self.0.borrow().find(id).is_some_and(InstanceRecord::is_attached)
    }

    /// Whether the instance can be called: it is attached, and not disabled. It may be switched off.
    #[inline]
    pub fn is_live(&self, id: InstanceId) -> bool {
        self.0.borrow().find(id).is_some_and(|record| record.is_attached() && !record.is_disabled)
    }

    pub fn is_disabled(&self, id: InstanceId) -> bool {
        self.0.borrow().record(id).is_disabled
    }

    pub fn is_switched_on(&self, id: InstanceId) -> bool {
        !self.0.borrow().record(id).is_switched_off
    }

    /// This takes an id of any age.
    #[inline(always)]
    pub fn readiness(&self, id: InstanceId) -> Readiness {
        self.0.borrow().find(id).map_or(Readiness::PassedOver, InstanceRecord::readiness)
    }
}

/// Questions about many. All of them count disabled instances too.
impl Instances {
    /// An entity's instances, in attach order.
    #[inline]
    pub fn on_entity(&self, entity: Entity) -> InstanceList {
        InstanceList::from_slice(self.0.borrow().ids_on(entity))
    }

    /// The entity's only instance, if that can be had at once. `None` says nothing of how many it has.
    #[inline(always)]
    pub fn quick_find_on(&self, entity: Entity) -> Option<(InstanceId, Readiness)> {
        self.0.borrow().quick_find_on(entity).map(|(id, record)| (id, record.readiness()))
    }

    /// The entity's first instance, if a callback can run on that at once.
    #[inline(always)]
    pub fn first_ready_on(&self, entity: Entity) -> Option<(InstanceId, InstanceInfo)> {
        let table = self.0.borrow();
        let search = || table.ids_on(entity).first().map(|id| (*id, table.record(*id)));
        let (id, record) = table.quick_find_on(entity).or_else(search)?;
        matches!(record.readiness(), Readiness::Ready(_)).then_some((id, record.info))
    }

    /// The attached instances for which `is_wanted` holds, in attach order.
    pub fn attached_where(&self, is_wanted: impl Fn(&InstanceInfo) -> bool) -> Vec<InstanceId> {
        let table = self.0.borrow();
        let all = (0..).zip(&table.records);
        let wanted = all.filter(|(_, record)| record.is_attached() && is_wanted(&record.info));
        let mut ids: Vec<_> = wanted.map(|(slot, _)| table.id_at(slot)).collect();
        ids.sort_by_key(|id| table.record(*id).info.serial);
        ids
    }

    pub fn of_script(&self, script: ScriptId) -> Vec<InstanceId> {
        self.attached_where(|info| info.script == script)
    }

    pub fn attached_count(&self) -> usize {
        self.0.borrow().attached_count
    }

    pub fn count_of_script(&self, script: ScriptId) -> usize {
        self.0.borrow().by_script.get(script.index()).map_or(0, |of_script| of_script.count)
    }

    /// Whether the script's language still holds an instance of it, which may be detached and yet be running.
    pub fn is_any_held(&self, script: ScriptId) -> bool {
        let table = self.0.borrow();
        let is_of_script = |id: &InstanceId| table.record(*id).info.script == script;
        self.count_of_script(script) > 0 || table.awaiting_destruction.iter().any(is_of_script)
    }
}

/// Closing the gaps in rosters.
impl Instances {
    /// The roster must not be lent.
    pub fn compact_roster(&self, script: ScriptId) {
        let table = &mut *self.0.borrow_mut();
        compact(&mut table.by_script[script.index()].roster, &mut table.records, Placement::Enrolled);
    }

    pub fn compact_newcomers(&self) {
        let table = &mut *self.0.borrow_mut();
        compact(&mut table.newcomers, &mut table.records, Placement::Newcomer);
    }
}
