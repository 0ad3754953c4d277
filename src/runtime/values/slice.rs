//! Borrowed lists and text, with a layout that C can read: a pointer, then a length.

use bumpalo::Bump;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// `&[T]` with a fixed layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawSlice<'a, T> {
    pub(super) start: *const T,
    pub(super) length: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> RawSlice<'a, T> {
    #[inline]
    pub fn get(&self) -> &'a [T] {
        // SAFETY: the only constructor takes a `&'a [T]`.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

impl<'a, T> From<&'a [T]> for RawSlice<'a, T> {
    #[inline]
    fn from(items: &'a [T]) -> Self {
        Self { start: items.as_ptr(), length: items.len(), borrow: PhantomData }
    }
}

impl<T> Deref for RawSlice<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        self.get()
    }
}

impl<T: PartialEq> PartialEq for RawSlice<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: fmt::Debug> fmt::Debug for RawSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// UTF-8 that is followed in memory by a NUL, so that the engine can use it as a C string.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Text<'a>(RawSlice<'a, u8>);

impl<'a> Text<'a> {
    /// Borrows text whose last character is the NUL, which is not part of the result.
    #[inline]
    pub fn terminated(text: &'a str) -> Self {
        assert!(text.ends_with('\0'), "text for the engine must end in NUL");
        Self(RawSlice { length: text.len() - 1, ..text.as_bytes().into() })
    }

    /// Borrows `length` bytes at `start`.
    ///
    /// # Safety
    /// They are UTF-8, a NUL follows them, and all of that lives unchanged for `'a`.
    #[inline]
    pub unsafe fn from_raw(start: *const u8, length: usize) -> Self {
        Self(RawSlice { start, length, borrow: PhantomData })
    }

    pub fn copy(text: &str, arena: &'a Bump) -> Self {
        let mut copy = bumpalo::collections::String::with_capacity_in(text.len() + 1, arena);
        copy.push_str(text);
        copy.push('\0');
        Self::terminated(copy.into_bump_str())
    }

    #[inline]
    pub fn as_str(&self) -> &'a str {
        // SAFETY: every constructor takes UTF-8.
        unsafe { std::str::from_utf8_unchecked(self.0.get()) }
    }
}

impl Deref for Text<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
