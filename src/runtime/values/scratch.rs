//! Buffers that are used again and again, so that a steady frame allocates nothing.

use super::Values;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

#[derive(Default)]
pub struct ScratchPool {
    spare: RefCell<Vec<Values>>,
}

/// [`Values`] that start out empty, and go back to their pool when dropped.
pub struct Scratch<'pool> {
    values: Values,
    pool: &'pool ScratchPool,
}

impl ScratchPool {
    pub fn take(&self) -> Scratch<'_> {
        let values = self.spare.borrow_mut().pop().unwrap_or_default();
        Scratch { values, pool: self }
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
        self.pool.spare.borrow_mut().push(std::mem::take(&mut self.values));
    }
}
