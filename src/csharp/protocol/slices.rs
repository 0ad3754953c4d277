//! Borrowed lists and text, in a layout that C# shares: an address, then a length.

use std::marker::PhantomData;

/// A `&[T]`. Unlike the runtime's `RawSlice` it may be all zeros when it is empty, as C#'s `default` is.
#[repr(C)]
pub struct SharedSlice<'a, T> {
    start: *const T,
    length: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> SharedSlice<'a, T> {
    #[inline]
    pub fn get(&self) -> &'a [T] {
        if self.length == 0 {
            return &[];
        }
        // SAFETY: Rust makes one only from a `&'a [T]`, and whoever takes one from C# vouches for its lifetime.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    pub(super) fn start(&self) -> *const T {
        self.start
    }
}

impl<'a, T> From<&'a [T]> for SharedSlice<'a, T> {
    #[inline]
    fn from(items: &'a [T]) -> Self {
        Self { start: items.as_ptr(), length: items.len(), borrow: PhantomData }
    }
}

/// A `&str`. No NUL need follow it.
#[repr(transparent)]
pub struct SharedText<'a>(SharedSlice<'a, u8>);

impl<'a> SharedText<'a> {
    #[inline]
    pub fn get(&self) -> &'a str {
        // SAFETY: Rust makes one only from a `&str`, and C# only with its UTF-8 encoder.
        unsafe { std::str::from_utf8_unchecked(self.0.get()) }
    }
}

impl<'a> From<&'a str> for SharedText<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(text.as_bytes().into())
    }
}

impl SharedSlice<'_, SharedText<'_>> {
    pub fn to_strings(&self) -> Vec<String> {
        self.get().iter().map(|text| text.get().to_owned()).collect()
    }
}
