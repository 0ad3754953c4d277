//! A roster: instances in attach order, as a dense array that a language can loop over while instances leave it.

use crate::runtime::base::Slot;
use std::cell::Cell;
use std::rc::Rc;

/// The bit of a roster's entry that says to pass it over. The other bits are the slot.
pub const SKIP: u32 = 1 << 31;

/// The entry of an instance that has left. It has the [`SKIP`] bit.
const GONE: Slot = Slot::MAX;

#[derive(Default)]
pub(super) struct Roster {
    /// Shared only with a [`LentRoster`].
    entries: Rc<Vec<Cell<Slot>>>,
    /// How many entries are `GONE`.
    gaps: usize,
}

/// A roster while a language loops over it. Its entries still change as instances are disabled or detached. None
/// may be added or moved, since C, C# and compiled code hold a pointer to them; trying to is a panic.
pub struct LentRoster {
    pub entries: Rc<Vec<Cell<Slot>>>,
    /// How many of the entries are instances, disabled ones too.
    pub count: usize,
}

impl Clone for Roster {
    fn clone(&self) -> Self {
        Self { entries: Rc::new(self.entries.to_vec()), gaps: self.gaps }
    }

    fn clone_from(&mut self, source: &Self) {
        self.entries_mut().clone_from(&source.entries);
        self.gaps = source.gaps;
    }
}

impl Roster {
    pub fn lend(&self) -> LentRoster {
        LentRoster { entries: self.entries.clone(), count: self.entries.len() - self.gaps }
    }

    fn entries_mut(&mut self) -> &mut Vec<Cell<Slot>> {
        Rc::get_mut(&mut self.entries).expect("a roster keeps its shape while it is lent")
    }

    /// How many positions it has, gaps included.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns the new entry's position.
    pub fn push(&mut self, slot: Slot) -> usize {
        self.entries_mut().push(Cell::new(slot));
        self.entries.len() - 1
    }

    pub fn remove(&mut self, position: usize) {
        self.entries[position].set(GONE);
        self.gaps += 1;
    }

    pub fn set_skipped(&self, position: usize, is_skipped: bool) {
        let entry = &self.entries[position];
        entry.set(if is_skipped { entry.get() | SKIP } else { entry.get() & !SKIP });
    }

    /// The slot at a position, skipped or not.
    pub fn get(&self, position: usize) -> Option<Slot> {
        let entry = self.entries[position].get();
        (entry != GONE).then_some(entry & !SKIP)
    }

    /// Every slot, skipped or not.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.len()).filter_map(|position| self.get(position))
    }

    /// Closes the gaps once they are a quarter of the whole, which keeps removal amortised O(1). Returns whether it
    /// did, and so whether the entries have new positions.
    #[must_use]
    pub fn compact(&mut self) -> bool {
        if !self.is_due_to_compact() {
            return false;
        }
        self.entries_mut().retain(|entry| entry.get() != GONE);
        self.gaps = 0;
        true
    }

    #[inline]
    pub fn is_due_to_compact(&self) -> bool {
        self.gaps * 4 > self.entries.len()
    }
}
