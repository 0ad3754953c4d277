//! The life of an instance: attach, `OnCreate`, fault, revival and detach.

use super::roster::Roster;
use super::runaways::Entry;
use super::spawns::Charge;
use super::{Entity, Error, LanguageId, NO_ENTITY, Result, Runtime, SKIP, ScriptId, Symbol, TaskId};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// An instance's dense number. It is used again only after the engine's outermost call has ended, so until then
/// a list of slots may hold detached instances, but never strangers. [`super::Author`] can be kept for longer.
pub type Slot = u32;
pub const NO_SLOT: Slot = Slot::MAX;

#[derive(Clone, Copy, Debug)]
pub struct InstanceInfo {
    pub entity: Entity,
    pub script: ScriptId,
    pub language: LanguageId,
    /// Counts attaches, so it tells this instance from others that had its slot.
    pub serial: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// `OnCreate` has not run.
    Attached,
    Created,
    /// `OnDestroy` is running.
    Leaving,
    Detached,
}

pub(super) struct Instance {
    pub info: InstanceInfo,
    pub stage: Stage,
    /// It has faulted, or its script is retired.
    pub disabled: bool,
    /// Its `OnCreate` failed or its references were taken, so that a revival starts it afresh.
    pub must_create_again: bool,
    /// Whether `position` is in its script's roster; until its first frame it is among the newcomers.
    enrolled: bool,
    position: usize,
    main_task: Option<TaskId>,
    /// A revival then starts it again.
    main_task_failed: bool,
    /// Set if a script had it attached.
    pub charge: Option<Charge>,
    /// Saved fields that its script does not have, to be written back.
    pub unknown_fields: Option<Box<serde_json::Map<String, serde_json::Value>>>,
}

#[derive(Default)]
pub(super) struct Instances {
    pub slots: Vec<Instance>,
    free: Vec<Slot>,
    /// Waiting for their language to be told.
    detached: Vec<Slot>,
    /// Forgotten by their language, and free once the engine's outermost call ends.
    destroyed: Vec<Slot>,
    by_entity: HashMap<Entity, SmallVec<[Slot; 4]>>,
    pub newcomers: Rc<Roster>,
    attaches: u64,
    attached: usize,
}

impl Runtime {
    /// Makes an instance with its default fields.
    pub fn attach(&self, entity: Entity, script: ScriptId) -> Result<Slot> {
        let language = self.check_attachable(entity, script)?;
        let make = || self.make_instance(entity, script, language);
        if self.is_running() { self.spawn_instance(language, make) } else { make() }
    }

    fn make_instance(&self, entity: Entity, script: ScriptId, language: LanguageId) -> Result<Slot> {
        let slot = self.reserve_slot(entity, script, language);
        let created = self.construct(slot, || self.language(language).create(self, slot, script, entity));
        if let Err(error) = created {
            self.stop_tasks_of(slot);
            self.unlink(slot);
            self.instances.borrow_mut().destroyed.push(slot);
            return Err(self.blame(slot, error));
        }
        if !self.is_attached(slot) {
            // Its own constructor had the engine detach it.
            self.instances.borrow_mut().detached.push(slot);
            return Ok(slot);
        }
        let position = self.instances.borrow().newcomers.push(slot);
        self.edit_instance(slot, |instance| (instance.position, instance.disabled) = (position, false));
        if self.is_stopped(script) {
            self.set_disabled(slot, true);
        }
        Ok(slot)
    }

    fn check_attachable(&self, entity: Entity, id: ScriptId) -> Result<LanguageId> {
        let script = &self.scripts.borrow()[id];
        let refuse = |cause: &str| Err(Error::argument(format!("cannot attach '{}': {cause}", script.name)));
        match &script.unattachable {
            Some(cause) => refuse(cause),
            None if entity == NO_ENTITY => refuse("PLAIT_NO_ENTITY is not an entity"),
            None if self
                .instances_of(entity)
                .iter()
                .any(|slot| self.is_attached(*slot) && self.instance(*slot).script == id) =>
            {
                refuse(&format!("entity {entity} already has it"))
            }
            None => Ok(script.language),
        }
    }

    /// The instance is disabled and in no roster until its language has made it.
    fn reserve_slot(&self, entity: Entity, script: ScriptId, language: LanguageId) -> Slot {
        let instances = &mut *self.instances.borrow_mut();
        instances.attaches += 1;
        instances.attached += 1;
        let instance = Instance {
            info: InstanceInfo { entity, script, language, serial: instances.attaches },
            stage: Stage::Attached,
            disabled: true,
            must_create_again: false,
            enrolled: false,
            position: UNPLACED,
            main_task: None,
            main_task_failed: false,
            charge: None,
            unknown_fields: None,
        };
        let slot = instances.free.pop().unwrap_or(instances.slots.len() as Slot);
        assert!(slot < SKIP, "too many instances");
        match instances.slots.get_mut(slot as usize) {
            Some(place) => *place = instance,
            None => instances.slots.push(instance),
        }
        instances.by_entity.entry(entity).or_default().push(slot);
        let scripts = &mut *self.scripts.borrow_mut();
        scripts[script].instances += 1;
        if !std::mem::replace(&mut scripts[script].in_frame_order, true) {
            scripts.frame_order.push(script);
        }
        slot
    }

    pub fn instance(&self, slot: Slot) -> InstanceInfo {
        self.instances.borrow().slots[slot as usize].info
    }

    pub(super) fn edit_instance<R>(&self, slot: Slot, edit: impl FnOnce(&mut Instance) -> R) -> R {
        edit(&mut self.instances.borrow_mut().slots[slot as usize])
    }

    /// An entity's instances in attach order, disabled ones too.
    pub fn instances_of(&self, entity: Entity) -> SmallVec<[Slot; 4]> {
        self.instances
            .borrow()
            .by_entity
            .get(&entity)
            .map_or_else(SmallVec::new, |slots| SmallVec::from_slice(slots))
    }

    pub(super) fn attached_count(&self) -> usize {
        self.instances.borrow().attached
    }

    /// Whether the script's language still holds an instance of it, which may be detached and yet be running.
    pub(super) fn has_instances(&self, script: ScriptId) -> bool {
        let instances = self.instances.borrow();
        self.scripts.borrow()[script].instances > 0
            || instances.detached.iter().any(|slot| instances.slots[*slot as usize].info.script == script)
    }

    /// Whether the instance has been made, and has been disabled since.
    pub(super) fn has_faulted(&self, slot: Slot) -> bool {
        self.edit_instance(slot, |instance| instance.disabled && instance.position != UNPLACED)
    }

    /// False from the moment that detaching begins.
    pub fn is_attached(&self, slot: Slot) -> bool {
        matches!(self.instances.borrow().slots[slot as usize].stage, Stage::Attached | Stage::Created)
    }

    /// Whether the instance may run: attached, and not disabled.
    pub fn is_live(&self, slot: Slot) -> bool {
        self.is_attached(slot) && !self.instances.borrow().slots[slot as usize].disabled
    }

    /// The instance of the script with this name on an entity. It finds a retired script's too.
    pub fn find_instance(&self, entity: Entity, script: &str) -> Result<Slot> {
        let slots = self.instances_of(entity);
        let script_of = |slot: &Slot| self.instance(*slot).script;
        let mut named = slots.iter().filter(|slot| *self.scripts.borrow()[script_of(slot)].name == *script);
        if let (Some(only), None) = (named.next(), named.next()) {
            return Ok(*only);
        }
        let id = self.find_script(script)?;
        let found = slots.iter().copied().find(|slot| script_of(slot) == id);
        found.ok_or_else(|| Error::not_found(format!("entity {entity} does not have the script '{script}'")))
    }

    fn with_roster(&self, slot: Slot, work: impl FnOnce(&Roster, usize)) {
        let instances = self.instances.borrow();
        match &instances.slots[slot as usize] {
            Instance { position: UNPLACED, .. } => {}
            Instance { enrolled: true, position, info, .. } => {
                work(&self.scripts.borrow()[info.script].roster, *position)
            }
            Instance { position, .. } => work(&instances.newcomers, *position),
        }
    }

    /// Moves a newcomer to its script's roster.
    pub(super) fn enroll(&self, slot: Slot) {
        self.with_roster(slot, Roster::remove);
        self.edit_instance(slot, |instance| {
            let entry = if instance.disabled { slot | SKIP } else { slot };
            instance.position = self.scripts.borrow()[instance.info.script].roster.push(entry);
            instance.enrolled = true;
        });
    }

    /// Runs `OnCreate` if it is due, and says whether the instance may run.
    pub(super) fn ensure_created(&self, slot: Slot) -> bool {
        let due = self.edit_instance(slot, |instance| {
            let due = instance.stage == Stage::Attached && !instance.disabled;
            if due {
                instance.stage = Stage::Created;
            }
            due
        });
        if due {
            match self.notify(slot, Symbol::ON_CREATE, &[]) {
                Ok(()) => self.start_instance_task(slot),
                Err(error) => {
                    self.edit_instance(slot, |instance| instance.must_create_again = true);
                    self.fault(slot, error);
                }
            }
        }
        self.is_live(slot)
    }

    fn start_instance_task(&self, slot: Slot) {
        let info = self.instance(slot);
        if !self.is_live(slot) {
            return;
        }
        match self.callback(slot, || self.language(info.language).instance_task(self, slot)) {
            Ok(None) => {}
            Ok(Some(task)) => {
                let id = self.schedule(info.language, task, Some(slot));
                self.edit_instance(slot, |instance| {
                    (instance.main_task, instance.main_task_failed) = (Some(id), false)
                });
            }
            Err(error) => self.fault(slot, error),
        }
    }

    pub(super) fn note_failed_task(&self, slot: Slot, task: TaskId) {
        self.edit_instance(slot, |instance| instance.main_task_failed |= instance.main_task == Some(task));
    }

    pub(super) fn set_disabled(&self, slot: Slot, disabled: bool) {
        if self.edit_instance(slot, |instance| std::mem::replace(&mut instance.disabled, disabled))
            != disabled
        {
            self.with_roster(slot, |roster, position| roster.set_skipped(position, disabled));
            self.hold_tasks_of(slot, disabled);
        }
    }

    /// Its script has new code: brings it back if it was disabled, and runs `OnReload`.
    pub(super) fn revive(&self, slot: Slot) {
        // Those revived before it may have had it detached, or have stopped the script again.
        let script = self.instance(slot).script;
        if !self.is_attached(slot) || !self.scripts.borrow()[script].is_runnable() || self.is_stopped(script)
        {
            return;
        }
        self.set_disabled(slot, false);
        self.restore_returned_fields(slot);
        if !self.is_live(slot) {
            return;
        }
        let (stage, afresh, enrolled, main_task_failed) = self.edit_instance(slot, |instance| {
            let afresh = std::mem::take(&mut instance.must_create_again);
            if afresh {
                instance.stage = Stage::Attached;
            }
            (instance.stage, afresh, instance.enrolled, instance.main_task_failed)
        });
        if afresh {
            self.stop_tasks_of(slot);
        }
        if stage == Stage::Attached {
            let _ = enrolled && self.ensure_created(slot);
        } else if let Err(error) = self.notify(slot, Symbol::ON_RELOAD, &[]) {
            self.fault(slot, error);
        } else if main_task_failed {
            self.start_instance_task(slot);
        }
    }

    /// Runs `OnDestroy` and removes the instance. Safe while it is running.
    pub fn detach(&self, slot: Slot) {
        if !self.is_attached(slot) {
            return;
        }
        self.with_roster(slot, Roster::remove);
        let (stage, made) = self.edit_instance(slot, |instance| {
            let made = std::mem::replace(&mut instance.position, UNPLACED) != UNPLACED;
            (std::mem::replace(&mut instance.stage, Stage::Leaving), made)
        });
        let runnable = self.scripts.borrow()[self.instance(slot).script].is_runnable();
        if stage == Stage::Created && runnable {
            self.run_on_destroy(slot);
        }
        self.stop_tasks_of(slot);
        self.unlink(slot);
        if made {
            self.language(self.instance(slot).language).deactivate(self, slot);
            self.instances.borrow_mut().detached.push(slot);
        }
    }

    fn run_on_destroy(&self, slot: Slot) {
        let script = self.instance(slot).script;
        if self.bar(script, Entry::OnDestroy).is_some() {
            return;
        }
        let outcome = self.callback(slot, || {
            self.shorten_limit_if_barred(script);
            self.run_if_defined(slot, Symbol::ON_DESTROY, &[])
        });
        if let Err(error) = outcome {
            self.fault_at(Entry::OnDestroy, &[slot], error);
        }
    }

    /// Detaches all of an entity's scripts, and forgets what was kept for it from a saved scene.
    pub fn detach_all(&self, entity: Entity) {
        self.instances_of(entity).into_iter().for_each(|slot| self.detach(slot));
        self.unrestored.borrow_mut().remove(&entity);
    }

    fn unlink(&self, slot: Slot) {
        let instances = &mut *self.instances.borrow_mut();
        let instance = &mut instances.slots[slot as usize];
        if std::mem::replace(&mut instance.stage, Stage::Detached) == Stage::Detached {
            return;
        }
        instance.unknown_fields = None;
        instances.attached -= 1;
        self.scripts.borrow_mut()[instance.info.script].instances -= 1;
        if let std::collections::hash_map::Entry::Occupied(mut slots) =
            instances.by_entity.entry(instance.info.entity)
        {
            slots.get_mut().retain(|other| *other != slot);
            if slots.get().is_empty() {
                slots.remove();
            }
        }
    }

    /// The attached instances that pass `wanted`, in attach order.
    pub(super) fn attached_where(&self, wanted: impl Fn(&InstanceInfo) -> bool) -> Vec<Slot> {
        let count = self.instances.borrow().slots.len() as Slot;
        let mut slots: Vec<_> =
            (0..count).filter(|slot| self.is_attached(*slot) && wanted(&self.instance(*slot))).collect();
        slots.sort_by_key(|slot| self.instance(*slot).serial);
        slots
    }

    /// In attach order, disabled ones too.
    pub fn instances_of_script(&self, script: ScriptId) -> Vec<Slot> {
        self.attached_where(|info| info.script == script)
    }

    pub(super) fn detach_everything(&self) {
        self.attached_where(|_| true).into_iter().for_each(|slot| self.detach(slot));
        // What those `OnDestroy`s attached has had no `OnCreate`, unless they called it too.
        self.attached_where(|_| true).into_iter().for_each(|slot| self.detach(slot));
    }

    pub(super) fn destroy_detached(&self) {
        while let Some(slot) = { self.instances.borrow_mut().detached.pop() } {
            let info = self.instance(slot);
            self.housekeep(info.language, |language| language.destroy(self, slot));
            if let Some(charge) = self.edit_instance(slot, |instance| instance.charge.take()) {
                self.refund_spawn(charge);
            }
            let instances = &mut *self.instances.borrow_mut();
            instances.destroyed.push(slot);
            self.scripts.borrow()[info.script]
                .roster
                .compact(|slot, to| instances.slots[slot as usize].position = to);
        }
        let instances = &mut *self.instances.borrow_mut();
        instances.newcomers.compact(|slot, to| instances.slots[slot as usize].position = to);
    }

    pub(super) fn recycle_slots(&self) {
        let instances = &mut *self.instances.borrow_mut();
        instances.free.append(&mut instances.destroyed);
    }
}

/// The position of an instance that is in no roster.
const UNPLACED: usize = usize::MAX;
