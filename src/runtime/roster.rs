//! Instances in attach order, as a dense array that a language can loop over while instances leave it.

use super::{SKIP, Slot};
use std::cell::{Cell, Ref, RefCell};

/// The entry of an instance that has left. It has the [`SKIP`] bit.
const GONE: Slot = Slot::MAX;

#[derive(Default)]
pub(super) struct Roster {
    entries: RefCell<Vec<Cell<Slot>>>,
    gone: Cell<usize>,
}

impl Roster {
    pub fn entries(&self) -> Ref<'_, [Cell<Slot>]> {
        Ref::map(self.entries.borrow(), Vec::as_slice)
    }

    /// Gives the new entry's position.
    pub fn push(&self, slot: Slot) -> usize {
        let mut entries = self.entries.borrow_mut();
        entries.push(Cell::new(slot));
        entries.len() - 1
    }

    pub fn remove(&self, position: usize) {
        self.entries()[position].set(GONE);
        self.gone.set(self.gone.get() + 1);
    }

    pub fn set_skipped(&self, position: usize, skipped: bool) {
        let entry = &self.entries()[position];
        entry.set(if skipped { entry.get() | SKIP } else { entry.get() & !SKIP });
    }

    pub fn get(&self, position: usize) -> Option<Slot> {
        Some(self.entries()[position].get()).filter(|entry| *entry != GONE).map(|entry| entry & !SKIP)
    }

    /// Skipped ones too.
    pub fn append_slots(&self, slots: &mut Vec<Slot>) {
        slots.extend((0..self.entries().len()).filter_map(|position| self.get(position)));
    }

    pub fn count(&self) -> usize {
        self.entries().len() - self.gone.get()
    }

    /// Closes the gaps once they are a quarter of the whole, which keeps removal amortised O(1).
    pub fn compact(&self, mut moved: impl FnMut(Slot, usize)) {
        if self.gone.get() * 4 > self.entries().len() {
            self.entries.borrow_mut().retain(|entry| entry.get() != GONE);
            self.gone.set(0);
            self.entries()
                .iter()
                .enumerate()
                .for_each(|(position, entry)| moved(entry.get() & !SKIP, position));
        }
    }
}
