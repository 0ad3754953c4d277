//! Strings: immutable UTF-8, with the number of characters and the hash kept beside the bytes.

use super::{AppendedStr, Heap, ObjectHeader, ObjectKind, PINNED, TextBuffer};
use crate::snake::vm::base::{Fault, VmResult};
use std::hash::{BuildHasher, Hasher};
use std::ptr::{self, NonNull};

/// The longest string, so that lengths fit 32 bits.
const MAX_BYTES: usize = 1 << 31;

/// A string with fewer bytes than this is short: it fits a `u128`, and is joined, hashed and compared as one.
pub const CHUNK: usize = size_of::<u128>();

/// The high bit of each byte of a chunk.
const NON_ASCII_BITS: u128 = u128::from_le_bytes([0x80; CHUNK]);

/// Followed by the bytes, and by NULs up to the end of a chunk. There is always one, which lets the engine read
/// the bytes in place. An `AppendedStr` has only its first chunk there.
#[repr(C)]
pub struct StrObject {
    pub header: ObjectHeader,
    pub bytes: u32,
    pub chars: u32,
}

/// A reference to a string. It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Str(NonNull<StrObject>);

impl Str {
    /// # Safety
    /// The object is a live string.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: NonNull<StrObject>) -> Str {
        Str(object)
    }

    #[inline]
    pub fn new(heap: &Heap, text: &str) -> VmResult<Str> {
        if text.len() < CHUNK {
            let chunk = chunk_of(text.as_bytes());
            if chunk & NON_ASCII_BITS == 0 {
                // SAFETY: the chunk is the text, which is short and ASCII.
                return unsafe { Str::short(heap, chunk, text.len(), text.len()) };
            }
        }
        let chars = if text.is_ascii() { text.len() } else { text.chars().count() };
        // SAFETY: the characters have just been counted.
        unsafe { Str::joined(heap, &[text], chars) }
    }

    /// Fails if no string can have this many bytes.
    #[inline]
    pub fn check_size(bytes: usize) -> VmResult<()> {
        if bytes > MAX_BYTES {
            return Err(Box::new(Fault::Memory(format!("a string can hold at most {MAX_BYTES} bytes"))));
        }
        Ok(())
    }

    /// The parts as one string.
    ///
    /// # Safety
    /// They have `chars` characters in all: compiled code takes a string with as many bytes for ASCII.
    #[inline]
    pub unsafe fn joined(heap: &Heap, parts: &[&str], chars: usize) -> VmResult<Str> {
        let bytes: usize = parts.iter().map(|part| part.len()).sum();
        Str::check_size(bytes)?;
        let padded = (bytes + 1).next_multiple_of(CHUNK);
        let object = heap.allocate_leaf::<StrObject>(size_of::<StrObject>() + padded)?;
        // SAFETY: the object is new, with room for its fields, all the parts and the NULs.
        unsafe {
            (&raw mut (*object.as_ptr()).bytes).write(bytes as u32);
            (&raw mut (*object.as_ptr()).chars).write(chars as u32);
            let mut end = object.as_ptr().add(1).cast::<u8>();
            end.add(padded - CHUNK).write_bytes(0, CHUNK);
            for part in parts {
                copy_bytes(part.as_bytes(), end);
                end = end.add(part.len());
            }
        }
        Ok(Str(object))
    }

    /// A short string from its chunk.
    ///
    /// # Safety
    /// The chunk holds `chars` characters in `bytes` bytes of UTF-8, and then one zero or more.
    #[inline(always)]
    pub unsafe fn short(heap: &Heap, chunk: u128, bytes: usize, chars: usize) -> VmResult<Str> {
        let object =
            heap.allocate::<StrObject>(ObjectKind::Leaf, size_of::<StrObject>() + CHUNK, hash_chunk(chunk))?;
        // SAFETY: the object is new, with room for its fields and the chunk.
        unsafe {
            (&raw mut (*object.as_ptr()).bytes).write(bytes as u32);
            (&raw mut (*object.as_ptr()).chars).write(chars as u32);
            object.add(1).cast::<u128>().write(chunk.to_le());
        }
        Ok(Str(object))
    }

    /// The first chunk, with the first byte lowest.
    #[inline(always)]
    pub fn chunk(self) -> u128 {
        // SAFETY: every string has one, and is aligned for it. It is read as two words, for the same reason as
        // in `load_value`.
        let [low, high] = [0, 1].map(|word| unsafe { self.0.add(1).cast::<u64>().add(word).read_volatile() });
        u128::from(u64::from_le(low)) | u128::from(u64::from_le(high)) << 64
    }

    #[inline(always)]
    fn object(&self) -> &StrObject {
        // SAFETY: the object is alive (see `VmValue`).
        unsafe { self.0.as_ref() }
    }

    fn header(&self) -> &ObjectHeader {
        &self.object().header
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Where the bytes are, unless they follow the object.
    #[inline(always)]
    pub(super) fn buffer(self) -> Option<NonNull<TextBuffer>> {
        if self.header().kind != ObjectKind::Appended {
            return None;
        }
        std::hint::cold_path();
        // SAFETY: the kind says what the object is.
        Some(unsafe { self.0.cast::<AppendedStr>().as_ref() }.buffer)
    }

    #[inline(always)]
    pub fn text(&self) -> &str {
        let start = self.buffer().map_or(self.0.as_ptr().wrapping_add(1).cast(), TextBuffer::bytes);
        // SAFETY: that many bytes are there. They were copied from `str`s, and never change.
        unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(start, self.len())) }
    }

    /// The length in bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.object().bytes as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The length in characters.
    #[inline(always)]
    pub fn chars(self) -> usize {
        self.object().chars as usize
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.chars() == self.len()
    }

    /// Whether this is the one constant with its text. Two constants are equal only if they are the same.
    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.header().mark.get() == PINNED
    }

    #[inline(always)]
    pub fn hash(self) -> u32 {
        let kept = &self.header().extra;
        if kept.get() == 0 {
            kept.set(if self.len() < CHUNK { hash_chunk(self.chunk()) } else { hash_long(self.text()) });
        }
        kept.get()
    }

    #[inline(always)]
    pub fn equals(self, other: Str) -> bool {
        self.0 == other.0 || (!(self.is_constant() && other.is_constant()) && self.same_bytes(other))
    }

    #[inline(always)]
    pub fn same_bytes(self, other: Str) -> bool {
        self.len() == other.len()
            && self.chunk() == other.chunk()
            && (self.len() < CHUNK || self.text() == other.text())
    }
}

/// Fewer bytes than a chunk has, as a chunk. Two reads that may overlap cover them.
#[inline(always)]
fn chunk_of(bytes: &[u8]) -> u128 {
    #[inline(always)]
    fn ends<const N: usize>(bytes: &[u8], read: fn([u8; N]) -> u128) -> Option<u128> {
        let first = read(*bytes.first_chunk()?);
        let last = read(*bytes.last_chunk()?);
        Some(first | last << (8 * (bytes.len() - N)))
    }
    ends(bytes, |end| u64::from_le_bytes(end).into())
        .or_else(|| ends(bytes, |end| u32::from_le_bytes(end).into()))
        .or_else(|| ends(bytes, |end| u16::from_le_bytes(end).into()))
        .unwrap_or_else(|| bytes.first().map_or(0, |&byte| byte.into()))
}

/// A hash is never 0, which stands for one that is not known yet.
#[inline(always)]
fn hash_chunk(chunk: u128) -> u32 {
    let mut hasher = foldhash::fast::FixedState::with_seed(0).build_hasher();
    hasher.write_u128(chunk);
    (hasher.finish() as u32).max(1)
}

#[inline(never)]
fn hash_long(text: &str) -> u32 {
    (foldhash::fast::FixedState::with_seed(0).hash_one(text) as u32).max(1)
}

/// Copies with no call for the short pieces that keys and labels are made of.
///
/// # Safety
/// `to` has room for the bytes and does not overlap them.
#[inline(always)]
pub unsafe fn copy_bytes(bytes: &[u8], to: *mut u8) {
    let from = bytes.as_ptr();
    let len = bytes.len();
    // SAFETY: each case reads and writes only the first `len` bytes.
    unsafe {
        let both_ends = |size: usize| {
            ptr::copy_nonoverlapping(from, to, size);
            ptr::copy_nonoverlapping(from.add(len - size), to.add(len - size), size);
        };
        match len {
            0 => {}
            1..4 => {
                both_ends(1);
                to.add(len / 2).write(bytes[len / 2]);
            }
            4..8 => both_ends(4),
            8..=16 => both_ends(8),
            _ => ptr::copy_nonoverlapping(from, to, len),
        }
    }
}
