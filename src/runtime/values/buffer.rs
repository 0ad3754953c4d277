//! An owning list of values.

use super::{RawValue, Value};
use crate::runtime::base::Result;
use bumpalo::Bump;
use std::fmt;

/// Values with the memory behind their strings, lists and maps. Clearing keeps that memory for reuse.
#[derive(Default)]
pub struct Values {
    /// These borrow from `arena`, whose chunks never move; `'static` never leaves this file.
    items: Vec<Value<'static>>,
    arena: Bump,
}

// SAFETY: the items point only into the arena, which moves with them.
unsafe impl Send for Values {}

impl Values {
    /// What `clear` keeps at most, so that one huge value does not pin its memory for ever.
    const KEPT_BYTES: usize = 4 << 20;

    pub fn one(value: Value) -> Self {
        let mut values = Self::default();
        values.push(value);
        values
    }

    pub fn of(values: &[Value]) -> Self {
        let mut copy = Self::default();
        copy.extend(values);
        copy
    }

    /// Appends a deep copy.
    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        let copy = value.copy_into(&self.arena);
        // SAFETY: the copy borrows from the arena alone, which is reset only when `items` is emptied.
        self.items.push(unsafe { std::mem::transmute::<Value, Value<'static>>(copy) });
    }

    /// Appends a copy of a string.
    pub fn push_text(&mut self, text: &str) {
        let Ok(()) = self.push_with(|arena| Ok::<_, std::convert::Infallible>(Value::string(text, arena)));
    }

    #[inline]
    pub fn extend(&mut self, values: &[Value]) {
        for value in values {
            match *value {
                // The general copy would read these in wider pieces than they have just been written in, which
                // stalls the processor.
                Value::Int(int) => self.push(Value::Int(int)),
                Value::Float(float) => self.push(Value::Float(float)),
                other => self.push(other),
            }
        }
    }

    /// Appends a value that `build` makes in this buffer's own arena, which saves a copy.
    #[inline(always)]
    pub fn push_with<E>(
        &mut self,
        build: impl for<'a> FnOnce(&'a Bump) -> Result<Value<'a>, E>,
    ) -> Result<(), E> {
        let value = build(&self.arena)?;
        // SAFETY: being good for any `'a`, the value borrows from the arena or from statics.
        self.items.push(unsafe { std::mem::transmute::<Value, Value<'static>>(value) });
        Ok(())
    }

    /// Appends a checked copy of a value from the engine.
    ///
    /// # Safety
    /// As for [`RawValue::import`].
    #[inline(always)]
    pub unsafe fn import(&mut self, raw: &RawValue) -> Result<()> {
        self.push_with(
            #[inline(always)]
            // SAFETY: the caller's promise.
            |arena| unsafe { raw.import(arena) },
        )
    }

    #[inline]
    pub fn as_slice(&self) -> &[Value<'_>] {
        &self.items
    }

    /// The first value, or nil.
    pub fn first(&self) -> Value<'_> {
        self.items.first().copied().unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The memory held, near enough for a limit.
    pub fn bytes(&self) -> usize {
        self.arena.allocated_bytes() + size_of_val(self.as_slice())
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.bytes() > Self::KEPT_BYTES {
            *self = Self::default();
        }
        self.items.clear();
        self.arena.reset();
    }
}

impl Clone for Values {
    fn clone(&self) -> Self {
        Self::of(self.as_slice())
    }

    fn clone_from(&mut self, source: &Self) {
        self.clear();
        self.extend(source.as_slice());
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.items.fmt(f)
    }
}
