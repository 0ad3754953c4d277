//! Reused buffers, so that a steady frame allocates nothing.

use super::{Runtime, Values};
use std::ops::{Deref, DerefMut};

/// Empty [`Values`] that go back to the runtime when dropped.
pub struct Scratch<'rt> {
    values: Values,
    rt: &'rt Runtime,
}

impl Runtime {
    pub fn scratch(&self) -> Scratch<'_> {
        Scratch { values: self.spare_values.borrow_mut().pop().unwrap_or_default(), rt: self }
    }
}

impl Deref for Scratch<'_> {
    type Target = Values;
    fn deref(&self) -> &Values {
        &self.values
    }
}

impl DerefMut for Scratch<'_> {
    fn deref_mut(&mut self) -> &mut Values {
        &mut self.values
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.values.clear();
        self.rt.spare_values.borrow_mut().push(std::mem::take(&mut self.values));
    }
}
