//! Buffers that are used again and again, so that a steady frame allocates nothing.

use super::Values;
use std::cell::Cell;
use std::ops::{Deref, DerefMut};

/// A list of boxes, so that lending one moves only a pointer.
#[derive(Default)]
pub struct ScratchPool {
    first: Cell<Option<Box<Entry>>>,
}

#[derive(Default)]
struct Entry {
    values: Values,
    next: Option<Box<Entry>>,
}

/// [`Values`] that start out empty, and go back to their pool when dropped.
pub struct Scratch<'pool> {
    /// `None` only while it is dropped.
    entry: Option<Box<Entry>>,
    pool: &'pool ScratchPool,
}

impl ScratchPool {
    #[inline(always)]
    pub fn take(&self) -> Scratch<'_> {
        let mut entry = self.first.take().unwrap_or_default();
        self.first.set(entry.next.take());
        Scratch { entry: Some(entry), pool: self }
    }
}

impl Deref for Scratch<'_> {
    type Target = Values;

    #[inline]
    fn deref(&self) -> &Values {
        &self.entry.as_ref().expect("it has not been dropped").values
    }
}

impl DerefMut for Scratch<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Values {
        &mut self.entry.as_mut().expect("it has not been dropped").values
    }
}

impl Drop for Scratch<'_> {
    #[inline]
    fn drop(&mut self) {
        let Some(mut entry) = self.entry.take() else { return };
        entry.values.clear();
        entry.next = self.pool.first.take();
        self.pool.first.set(Some(entry));
    }
}
