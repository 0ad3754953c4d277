//! Snapshots of the VM. One keeps the live objects alive, and has a shallow copy of each. Restoring writes the copies
//! back, so no object moves, and what caches and compiled code have assumed stays true.

use super::{HeldFunction, HeldKey, Vm};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::state::{SavedInstances, SavedTasks};
use crate::snake::vm::values::{Heap, SavedValues, VmValue, tag};
use crate::support::tokens::CountedTokens;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

/// How many values of each snapshot the collector marks for one position of its roots.
const VALUES_PER_POSITION: usize = 32;

/// It belongs to the VM that has made it, whose collector marks its values for as long as it lives.
pub struct VmSnapshot(Rc<RefCell<Contents>>);

#[derive(Default)]
struct Contents {
    values: SavedValues,
    instances: SavedInstances,
    tasks: SavedTasks,
    functions: CountedTokens<HeldKey, HeldFunction>,
}

/// All of a VM's snapshots.
#[derive(Default)]
pub struct Snapshots(RefCell<Vec<Weak<RefCell<Contents>>>>);

impl Snapshots {
    fn for_each(&self, mut visit: impl FnMut(&Contents)) {
        for contents in self.0.borrow().iter().filter_map(Weak::upgrade) {
            visit(&contents.borrow());
        }
    }

    /// Marks a few values of each. Gives how many, which is 0 only for a position past the end of them all.
    pub(super) fn mark(&self, heap: &Heap, position: usize) -> usize {
        let mut count = 0;
        self.for_each(|contents| {
            let values = contents.values.all().chunks(VALUES_PER_POSITION).nth(position).unwrap_or_default();
            heap.mark_all(values.iter().copied());
            count += values.len();
        });
        count
    }

    /// As `Heap::weigh`, for all that they hold.
    pub(super) fn weigh(&self, heap: &Heap) -> usize {
        let mut bytes = 0;
        self.for_each(|contents| bytes += heap.weigh(contents.values.all().iter().copied()));
        bytes
    }

    /// The addresses of the cells and of the instructions that they may need, with some that mean nothing any more.
    pub fn addresses_of_code(&self) -> BTreeSet<usize> {
        let mut addresses = BTreeSet::new();
        self.for_each(|contents| {
            addresses.extend(contents.tasks.positions());
            for &value in contents.values.all() {
                // A return address has no tag.
                if value.is(tag::FUNCTION) || !value.is(tag::ANY) {
                    addresses.insert(value.bits() as usize);
                } else if let Some(object) = value.as_class_object() {
                    addresses.extend(&object.layout().methods);
                }
            }
        });
        addresses
    }
}

impl Vm {
    /// One that has nothing in it yet.
    pub fn new_snapshot(&self) -> VmSnapshot {
        let contents = Rc::default();
        let all = &mut *self.snapshots.0.borrow_mut();
        all.retain(|other| other.strong_count() > 0);
        all.push(Rc::downgrade(&contents));
        VmSnapshot(contents)
    }

    /// After a failure the snapshot must not be restored.
    pub fn take_snapshot(&self, snapshot: &VmSnapshot) -> VmResult<()> {
        assert!(!self.is_running(), "a snapshot is taken while a script runs");
        let Contents { values, instances, tasks, functions } = &mut *snapshot.0.borrow_mut();
        values.clear();
        instances.take(&self.instances, values)?;
        tasks.take(&self.tasks.borrow(), values)?;
        functions.clone_from(&self.functions.borrow());
        for function in functions.values().filter_map(HeldFunction::function) {
            values.add_roots(&[Cell::<VmValue>::new(function)])?;
        }
        values.add_reachable(&self.memory.heap)
    }

    /// It fails only if the system has no memory. What could not be restored is then empty, or has ended.
    ///
    /// # Safety
    /// This VM has taken the snapshot, and no script has been reloaded or unloaded since. No value from before is used
    /// afterwards.
    pub unsafe fn restore_snapshot(&self, snapshot: &VmSnapshot) -> VmResult<()> {
        assert!(!self.is_running(), "a snapshot is restored while a script runs");
        let Contents { values, instances, tasks, functions } = &*snapshot.0.borrow();
        let heap = &self.memory.heap;
        // SAFETY: the caller's promise, and the collector has marked the snapshot in every cycle.
        let objects = unsafe { values.write_back(heap) };
        instances.restore(&self.instances, values.all());
        self.functions.borrow_mut().clone_from(functions);
        self.leaks.spared.set(None);
        // SAFETY: the caller's promise. No old version of code is dropped while a snapshot needs it.
        objects.and(unsafe { tasks.restore(&mut self.tasks.borrow_mut(), heap, values.all()) })
    }
}
