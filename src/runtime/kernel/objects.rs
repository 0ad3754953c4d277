//! The engine's objects, buffers and pending results, and who holds them.
//!
//! One that nobody holds is released at the end of a frame, and no sooner. So a value that names one stays good while
//! it passes between the engine and scripts, with no counting on the way.

use super::Kernel;
use crate::runtime::api::{EngineObject, Ownership};
use crate::runtime::base::{Error, Holder, Result};
use crate::runtime::layout::{ObjectKind, ObjectType};
use crate::runtime::values::{ObjectId, Value};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::rc::Rc;

#[derive(Default)]
pub struct Objects(RefCell<ObjectTable>);

#[derive(Default)]
struct ObjectTable {
    records: HashMap<ObjectId, ObjectRecord>,
    /// Those that have not been withdrawn. A struct and its first member share an address.
    by_address: HashMap<u64, SmallVec<[ObjectId; 1]>>,
    /// Those that have had no holder at some time since the last release.
    maybe_unheld: Vec<ObjectId>,
    /// The references that Plait has no more use for. Giving one back runs the engine's code.
    given_up: Vec<Ownership>,
}

struct ObjectRecord {
    object: Rc<EngineObject>,
    /// Those of every holder.
    holds: u32,
    held_by_world: u32,
    /// Whether it is in `ObjectTable::maybe_unheld`.
    is_listed: bool,
    ownership: Ownership,
}

/// The world's holds when a snapshot was taken. The snapshot holds each of the objects too.
#[derive(Default)]
pub(super) struct ObjectsSnapshot(Vec<(ObjectId, u32)>);

impl ObjectRecord {
    fn drop_holds(&mut self, count: u32, maybe_unheld: &mut Vec<ObjectId>) {
        self.holds = self.holds.saturating_sub(count);
        if self.holds == 0 && !self.is_listed {
            self.is_listed = true;
            maybe_unheld.push(self.object.id());
        }
    }
}

impl ObjectTable {
    fn forget_address(&mut self, object: &EngineObject) {
        if let Some(at_address) = self.by_address.get_mut(&object.address()) {
            at_address.retain(|id| *id != object.id());
            if at_address.is_empty() {
                self.by_address.remove(&object.address());
            }
        }
    }
}

impl Objects {
    /// Takes over the engine's reference. If the same thing is wrapped already, it gives that.
    pub fn add(&self, object: EngineObject, mut ownership: Ownership) -> Value<'static> {
        let table = &mut *self.0.borrow_mut();
        let mut nowhere = SmallVec::new();
        let at_address = if object.is_withdrawn() {
            &mut nowhere
        } else {
            table.by_address.entry(object.address()).or_default()
        };
        let same = at_address.iter().find(|id| can_stand_for(&table.records[*id].object, &object));
        if let Some(record) = same.and_then(|id| table.records.get_mut(id)) {
            // The engine may have only lent it before.
            if !record.ownership.has_release() && ownership.has_release() {
                std::mem::swap(&mut record.ownership, &mut ownership);
            }
            table.given_up.push(ownership);
            return record.object.value();
        }

        let (id, value) = (object.id(), object.value());
        at_address.push(id);
        let record =
            ObjectRecord { object: Rc::new(object), holds: 0, held_by_world: 0, is_listed: true, ownership };
        table.records.insert(id, record);
        table.maybe_unheld.push(id);
        value
    }

    /// For a reference that came with a call which has failed.
    pub fn give_up(&self, ownership: Ownership) {
        self.0.borrow_mut().given_up.push(ownership);
    }

    pub fn get(&self, id: ObjectId) -> Result<Rc<EngineObject>> {
        self.0.borrow().records.get(&id).map(|record| record.object.clone()).ok_or_else(|| stale(id))
    }

    pub fn owner_of(&self, id: ObjectId) -> *mut c_void {
        self.0.borrow().records.get(&id).map_or(std::ptr::null_mut(), |record| record.ownership.owner())
    }

    pub fn retain(&self, id: ObjectId, holder: Holder) -> Result<Rc<EngineObject>> {
        let mut table = self.0.borrow_mut();
        let record = table.records.get_mut(&id).ok_or_else(|| stale(id))?;
        record.holds += 1;
        record.held_by_world += u32::from(holder == Holder::World);
        Ok(record.object.clone())
    }

    /// This runs no code of the engine.
    pub fn release(&self, id: ObjectId, holder: Holder) {
        let table = &mut *self.0.borrow_mut();
        let Some(record) = table.records.get_mut(&id) else { return };
        record.held_by_world = record.held_by_world.saturating_sub(u32::from(holder == Holder::World));
        record.drop_holds(1, &mut table.maybe_unheld);
    }

    /// An object that stands for one which is gone, so that scripts get the usual error if they use it.
    pub(super) fn add_withdrawn(&self, ty: &'static ObjectType) -> Value<'static> {
        let object = EngineObject::opaque(ty, NonNull::dangling());
        object.withdraw();
        self.add(object, Ownership::none())
    }

    pub(super) fn take_snapshot(&self, snapshot: &mut ObjectsSnapshot) {
        self.let_go(snapshot);
        for (id, record) in &mut self.0.borrow_mut().records {
            if record.held_by_world > 0 {
                record.holds += 1;
                snapshot.0.push((*id, record.held_by_world));
            }
        }
    }

    /// Empties a snapshot.
    pub(super) fn let_go(&self, snapshot: &mut ObjectsSnapshot) {
        for (id, _) in snapshot.0.drain(..) {
            self.release(id, Holder::Other);
        }
    }

    pub(super) fn restore_snapshot(&self, snapshot: &ObjectsSnapshot) {
        let table = &mut *self.0.borrow_mut();
        for record in table.records.values_mut() {
            let held_by_world = std::mem::take(&mut record.held_by_world);
            record.drop_holds(held_by_world, &mut table.maybe_unheld);
        }
        for (id, held_by_world) in &snapshot.0 {
            let record = table.records.get_mut(id).expect("the snapshot holds it");
            record.held_by_world = *held_by_world;
            record.holds += held_by_world;
        }
    }

    /// Scripts can no longer use the objects and buffers at this address.
    pub fn withdraw(&self, address: u64) {
        let table = &mut *self.0.borrow_mut();
        for id in table.by_address.remove(&address).unwrap_or_default() {
            let record = table.records.get_mut(&id).expect("an address goes with its record");
            record.object.withdraw();
            table.given_up.push(std::mem::replace(&mut record.ownership, Ownership::none()));
        }
    }

    /// Forgets one object that nobody holds, and returns it.
    fn next_unheld(&self) -> Option<ObjectId> {
        let table = &mut *self.0.borrow_mut();
        loop {
            let id = table.maybe_unheld.pop()?;
            let record = table.records.get_mut(&id).expect("only this function removes a record");
            record.is_listed = false;
            if record.holds == 0
                && let Some(record) = table.records.remove(&id)
            {
                table.forget_address(&record.object);
                record.object.withdraw();
                table.given_up.push(record.ownership);
                return Some(id);
            }
        }
    }

    /// The runtime is being freed, so no holder counts any more.
    pub fn drop_all_holds(&self) {
        let table = &mut *self.0.borrow_mut();
        table.maybe_unheld = table.records.keys().copied().collect();
        table.maybe_unheld.sort();
        for record in table.records.values_mut() {
            record.holds = 0;
            record.is_listed = true;
        }
    }
}

/// Whether an object that is wrapped already will do for a new one at the same address.
fn can_stand_for(old: &EngineObject, new: &EngineObject) -> bool {
    match new.ty().kind {
        ObjectKind::Class { .. } => old.ty().is_a(new.ty()),
        ObjectKind::Buffer(_) => {
            old.ty() == new.ty() && old.length() == new.length() && old.is_read_only() == new.is_read_only()
        }
        ObjectKind::Pending => false,
    }
}

#[cold]
fn stale(id: ObjectId) -> Error {
    let name = &id.ty().name;
    Error::not_found(format!(
        "the {name} is stale: no script held it at the end of a frame, or another runtime made it"
    ))
}

/// Wraps an object of a declared class. The reference is given back if that fails.
pub fn wrap(
    kernel: &Kernel,
    ty: &'static ObjectType,
    pointer: NonNull<c_void>,
    ownership: Ownership,
) -> Result<Value<'static>> {
    if kernel.api.borrow().type_item(ty.number).is_none() {
        kernel.objects.give_up(ownership);
        return Err(Error::argument(format!("this runtime has not declared the class {}", ty.name)));
    }
    Ok(kernel.objects.add(EngineObject::opaque(ty, pointer), ownership))
}

/// Gives the engine back what no script holds. No script may be running.
pub fn release_unheld(kernel: &Kernel) {
    while let Some(id) = kernel.objects.next_unheld() {
        super::pending::forget(kernel, id);
    }
    // A release may call back in, and what it gives up waits for the next time.
    let given_up = std::mem::take(&mut kernel.objects.0.borrow_mut().given_up);
    drop(given_up);
}
