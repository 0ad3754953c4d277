//! The engine's objects that scripts hold. Each has one object here, so two values are the same if their payloads are.
//!
//! The table that finds it by its id keeps none alive. It is swept all at once when marking ends, so that a dead one is
//! never found there.

use super::{Heap, MAX_CELL, ObjectHeader, ObjectKind};
use crate::runtime::{EngineObject, ObjectId};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::values::{VmValue, tag};
use foldhash::HashMap;
use std::cell::RefCell;
use std::ptr::NonNull;
use std::rc::Rc;

/// What each new object counts as for the collector's pace. The engine's memory behind it is usually far more.
const DEBT_OF_AN_OBJECT: usize = 4 << 10;

#[repr(C)]
struct HeldObject {
    header: ObjectHeader,
    object: Rc<EngineObject>,
}

#[derive(Default)]
pub struct HeldObjects {
    by_id: RefCell<HashMap<ObjectId, NonNull<HeldObject>>>,
    /// Those that have been collected, for the runtime to release.
    dead: RefCell<Vec<ObjectId>>,
}

fn value_of(held: NonNull<HeldObject>) -> VmValue {
    // SAFETY: the table has only live objects.
    unsafe { VmValue::raw(tag::OBJECT, held.as_ptr() as u64) }
}

impl Heap {
    pub fn find_engine_object(&self, id: ObjectId) -> Option<VmValue> {
        self.held.by_id.borrow().get(&id).copied().map(value_of)
    }

    /// A value that takes over one hold of an object which scripts do not have yet.
    pub fn adopt_engine_object(&self, object: Rc<EngineObject>) -> VmResult<VmValue> {
        let id = object.id();
        let held = self.new_buffer(size_of::<HeldObject>())?.cast::<HeldObject>();
        // SAFETY: the buffer is new and of this size. It is in no page, which the header says by a size past theirs.
        unsafe {
            held.cast::<u64>().write(ObjectHeader::word(ObjectKind::Leaf, MAX_CELL + 1, 0));
            (&raw mut (*held.as_ptr()).object).write(object);
        }
        self.held.by_id.borrow_mut().insert(id, held);
        self.add_debt(DEBT_OF_AN_OBJECT);
        Ok(value_of(held))
    }

    pub fn holds_engine_objects(&self) -> bool {
        !self.held.by_id.borrow().is_empty()
    }

    /// Each of these has one hold for the caller to release.
    pub fn take_dead_engine_objects(&self) -> Vec<ObjectId> {
        self.held.dead.take()
    }

    /// Frees those that are not marked `survivor`.
    ///
    /// # Safety
    /// None of them is used again.
    pub(super) unsafe fn sweep_engine_objects(&self, survivor: u8) {
        let dead = &mut *self.held.dead.borrow_mut();
        self.held.by_id.borrow_mut().retain(|&id, held| {
            // SAFETY: the table has each object once, until it is freed here.
            unsafe {
                let is_alive = held.as_ref().header.mark.get() & survivor != 0;
                if !is_alive {
                    held.drop_in_place();
                    self.free_buffer(held.as_ptr().cast(), size_of::<HeldObject>());
                    dead.push(id);
                }
                is_alive
            }
        });
        // The engine sees the order of its releases, which must not be that of a hash table.
        dead.sort_unstable();
    }
}

impl VmValue {
    #[inline(always)]
    pub fn as_engine_object(&self) -> Option<&EngineObject> {
        // SAFETY: the object lives as long as this value is good.
        self.object::<HeldObject>(tag::OBJECT).map(|held| &*unsafe { held.as_ref() }.object)
    }
}
