//! Long strings that are built by appending, in time that is linear in their length.
//!
//! Such a string is the start of a buffer that has room to spare. Appending to the longest string of a buffer writes
//! after its end, and gives a new string of the same buffer. No byte of a string ever changes, but the NUL after it does:
//! see `Str::terminated`.

use super::{CHUNK, Heap, ObjectHeader, ObjectKind, Str, StrObject};
use crate::snake::vm::base::VmResult;
use std::cell::Cell;
use std::ptr::{self, NonNull};

/// Copying a shorter string is about as quick as sharing it.
const LEAST_SHARED_BYTES: usize = 512;
/// A full buffer gives way to one that has this part of its length to spare.
const SPARE_DIVISOR: usize = 2;

/// The object of a string whose kind is `ObjectKind::Appended`. It begins as any other string's does.
#[repr(C)]
pub struct AppendedStr {
    pub string: StrObject,
    first_chunk: [u8; CHUNK],
    pub buffer: NonNull<TextBuffer>,
}

/// A leaf that only appended strings refer to. It is followed by the bytes of the longest, and a NUL.
#[repr(C)]
pub struct TextBuffer {
    pub header: ObjectHeader,
    /// How many bytes it has room for, besides the NUL.
    capacity: u32,
    used: Cell<u32>,
    /// Whether the engine has been lent the longest string, whose NUL must then stay.
    is_sealed: Cell<bool>,
}

impl TextBuffer {
    fn size_for(capacity: usize) -> usize {
        size_of::<TextBuffer>() + capacity + 1
    }

    pub fn size(&self) -> usize {
        TextBuffer::size_for(self.capacity as usize)
    }

    /// `capacity` is at least the length of the text, and fits 32 bits.
    fn holding(heap: &Heap, text: &str, capacity: usize) -> VmResult<NonNull<TextBuffer>> {
        assert!(text.len() <= capacity);
        let buffer = heap.allocate_leaf::<TextBuffer>(TextBuffer::size_for(capacity))?;
        // SAFETY: the object is new, with room for its fields and the text.
        unsafe {
            (&raw mut (*buffer.as_ptr()).capacity).write(capacity as u32);
            (&raw mut (*buffer.as_ptr()).used).write(Cell::new(0));
            (&raw mut (*buffer.as_ptr()).is_sealed).write(Cell::new(false));
            TextBuffer::append(buffer, text);
        }
        Ok(buffer)
    }

    #[inline(always)]
    pub(super) fn bytes(buffer: NonNull<TextBuffer>) -> *mut u8 {
        buffer.as_ptr().wrapping_add(1).cast()
    }

    /// # Safety
    /// The buffer is alive, is not sealed, and has room for the text.
    unsafe fn append(buffer: NonNull<TextBuffer>, text: &str) {
        // SAFETY: the caller's promise. No string covers the bytes after the used ones, so the text is not among them.
        unsafe {
            let used = &buffer.as_ref().used;
            let end = TextBuffer::bytes(buffer).add(used.get() as usize);
            ptr::copy_nonoverlapping(text.as_ptr(), end, text.len());
            end.add(text.len()).write(0);
            used.set(used.get() + text.len() as u32);
        }
    }
}

impl Str {
    /// Whether `append` is the way to add this many bytes to it. A tail of half its length or more is worth a whole copy.
    pub fn is_worth_sharing(self, tail_bytes: usize) -> bool {
        self.len() >= LEAST_SHARED_BYTES && tail_bytes < self.len() / 2
    }

    /// A string with the tail after this one, which `is_worth_sharing`. If it fails, it has changed nothing.
    pub fn append(self, heap: &Heap, tail: &str) -> VmResult<Str> {
        assert!(self.len() >= CHUNK);
        let bytes = self.len() + tail.len();
        Str::check_size(bytes)?;
        let buffer = self.buffer_with_room(heap, bytes)?;
        let object = heap.allocate::<AppendedStr>(ObjectKind::Appended, size_of::<AppendedStr>(), 0)?;

        // SAFETY: the object is new and of this type's size. The buffer holds this string, with room after it.
        unsafe {
            TextBuffer::append(buffer, tail);
            let fields = object.as_ptr();
            (&raw mut (*fields).string.bytes).write(bytes as u32);
            (&raw mut (*fields).string.chars).write((self.chars() + tail.chars().count()) as u32);
            (&raw mut (*fields).first_chunk).write(self.chunk().to_le_bytes());
            (&raw mut (*fields).buffer).write(buffer);
            Ok(Str::from_object(object.cast()))
        }
    }

    /// A buffer that holds just this string, and can be appended to until it has this many bytes.
    fn buffer_with_room(self, heap: &Heap, bytes: usize) -> VmResult<NonNull<TextBuffer>> {
        let mut capacity = bytes;
        // Only a second append in a row shows that a string is being built, and makes spare room worth its memory.
        if let Some(pointer) = self.buffer() {
            // SAFETY: a string keeps its buffer alive.
            let buffer = unsafe { pointer.as_ref() };
            if buffer.used.get() as usize == self.len() && !buffer.is_sealed.get() {
                if bytes <= buffer.capacity as usize {
                    return Ok(pointer);
                }
                capacity += bytes / SPARE_DIVISOR;
            }
        }
        // Near the limit the spare room shrinks, so that it is never the reason for a failure.
        while capacity > bytes && heap.admit(capacity + heap.least_room()).is_err() {
            capacity = bytes + (capacity - bytes) / 2;
        }
        heap.admit(capacity)?;
        TextBuffer::holding(heap, self.text(), capacity)
    }

    /// The text, if a NUL follows it and will for as long as the string lives. `None` for a string that another has
    /// been built on, which has to be copied for the engine.
    #[inline(always)]
    pub fn terminated(&self) -> Option<&str> {
        if let Some(buffer) = self.buffer() {
            // SAFETY: a string keeps its buffer alive.
            let buffer = unsafe { buffer.as_ref() };
            if buffer.used.get() as usize != self.len() {
                return None;
            }
            buffer.is_sealed.set(true);
        }
        Some(self.text())
    }
}
