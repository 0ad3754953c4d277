//! The keys of a map that is used as a dictionary: in insertion order, with a hash index beside them.

use super::{Heap, Str, Vector, VmValue, tag};
use crate::snake::vm::base::{VmResult, fail};
use std::cell::Cell;
use std::hash::BuildHasher;

/// A string, an int, an entity, a vector or one of the engine's objects.
///
/// Its hash is in the high half of the head. A `vec3` has its z there, so its hash is worked out when it is needed.
#[derive(Clone, Copy)]
pub struct Key(VmValue);

/// Spreads the bits of an int or an entity over the high half of the product.
const INT_HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// Whole floats differ only in their high bits, so this mixes better than the hash of an int does.
#[inline(never)]
fn hash_lanes(lanes: [f32; 4]) -> u32 {
    let bits = lanes.iter().fold(0, |bits: u128, lane| bits << u32::BITS | u128::from(lane.to_bits()));
    foldhash::quality::FixedState::with_seed(0).hash_one(bits) as u32
}

impl Key {
    /// `None` for a value that cannot be a key.
    #[inline(always)]
    pub fn of(value: VmValue) -> Option<Key> {
        let hash = match value.as_str() {
            Some(text) => text.hash(),
            None if value.is(tag::INT | tag::ENTITY | tag::OBJECT | tag::CLASS_OBJECT) => {
                ((value.bits() ^ value.bits() >> 32).wrapping_mul(INT_HASH_FACTOR) >> 32) as u32
            }
            None => return Key::vector(value),
        };
        Some(Key::with_hash(value, hash))
    }

    /// Equal vectors are one key. One with a NaN equals nothing, so it could never be found again.
    #[inline(never)]
    fn vector(value: VmValue) -> Option<Key> {
        let Vector { tag, lanes } = value.as_vector()?;
        if lanes.iter().any(|lane| lane.is_nan()) {
            return None;
        }
        let lanes @ [x, y, z, _] = lanes.map(|lane| if lane == 0.0 { 0.0 } else { lane });
        Some(match tag {
            tag::VEC2 => Key::with_hash(VmValue::vec2([x, y]), hash_lanes(lanes)),
            tag::VEC3 => Key(VmValue::vec3([x, y, z])),
            _ => Key::with_hash(value, hash_lanes(lanes)),
        })
    }

    /// The same as `of`, with an error for such a value.
    pub fn checked(value: VmValue) -> VmResult<Key> {
        match Key::of(value) {
            Some(key) => Ok(key),
            None if value.is(tag::VECTOR) => {
                fail!("a map's key cannot be {} that has a NaN", value.described())
            }
            None => fail!(
                "a map's key must be a string, an int, a vector, an entity or an object, not {}",
                value.described()
            ),
        }
    }

    pub fn text(text: Str) -> Key {
        Key::with_hash(text.into(), text.hash())
    }

    #[inline(always)]
    fn with_hash(value: VmValue, hash: u32) -> Key {
        // SAFETY: the tag and the payload are those of a value.
        Key(unsafe { VmValue::from_words(value.head() | u64::from(hash) << 32, value.bits()) })
    }

    #[inline(always)]
    fn hash(self) -> u32 {
        if self.0.is(tag::VEC3) {
            let [x, y, z] = self.0.lanes();
            return hash_lanes([x, y, z, 0.0]);
        }
        self.0.aux()
    }

    #[inline(always)]
    pub fn value(self) -> VmValue {
        if self.0.is(tag::VEC3) {
            return self.0;
        }
        // SAFETY: the tag and the payload are those of a value.
        unsafe { VmValue::raw(self.0.tag(), self.0.bits()) }
    }

    #[inline(always)]
    fn equals(self, other: Key) -> bool {
        self.0.head() == other.0.head() && (self.0.bits() == other.0.bits() || self.has_same_contents(other))
    }

    /// For two keys of one type that may be different objects.
    #[inline(always)]
    fn has_same_contents(self, other: Key) -> bool {
        match (self.0.as_str(), other.0.as_str()) {
            (Some(a), Some(b)) => a.same_bytes(b),
            _ => self.0.is(tag::VEC4 | tag::QUAT) && self.0.as_vector() == other.0.as_vector(),
        }
    }
}

/// This header is followed by `capacity` keys and then by the index: twice as many buckets, each 0
/// or a key's position plus one. A removed key stays in the index, as a key that equals nothing.
#[repr(C, align(16))]
pub struct KeyTable {
    /// A power of two.
    pub capacity: u32,
    /// How many keys have not been removed.
    pub live: Cell<u32>,
    pub keys: *mut Key,
    pub buckets: *mut u32,
}

impl KeyTable {
    /// A capacity that has this many keys, and room to spare.
    pub fn capacity_for(keys: usize) -> usize {
        const SMALLEST_TABLE: usize = 4;
        (keys + keys / 2 + 1).next_power_of_two().max(SMALLEST_TABLE)
    }

    pub fn bytes_for(capacity: usize) -> usize {
        size_of::<KeyTable>() + capacity * (size_of::<Key>() + 2 * size_of::<u32>())
    }

    pub fn bytes(&self) -> usize {
        KeyTable::bytes_for(self.capacity as usize)
    }

    pub fn allocate(heap: &Heap, capacity: usize) -> VmResult<*mut KeyTable> {
        assert!(capacity.is_power_of_two());
        let table = heap.new_buffer(KeyTable::bytes_for(capacity))?.as_ptr().cast::<KeyTable>();
        // SAFETY: the buffer has room for the header, the keys and the buckets. Zero is a removed key.
        unsafe {
            table.cast::<u8>().write_bytes(0, KeyTable::bytes_for(capacity));
            let keys = table.add(1).cast::<Key>();
            table.write(KeyTable {
                capacity: capacity as u32,
                live: Cell::new(0),
                keys,
                buckets: keys.add(capacity).cast(),
            });
        }
        Ok(table)
    }

    #[inline(always)]
    fn keys(&self) -> &[Cell<Key>] {
        // SAFETY: see `allocate`.
        unsafe { std::slice::from_raw_parts(self.keys.cast(), self.capacity as usize) }
    }

    /// The buckets that a key may be in, in the order of probing. At least half of them are empty.
    #[inline(always)]
    fn probe(&self, key: Key) -> impl Iterator<Item = &Cell<u32>> {
        let mask = self.capacity as usize * 2 - 1;
        // SAFETY: see `allocate`; the mask keeps the position inside the buckets.
        (key.hash() as usize..).map(move |position| unsafe { &*self.buckets.add(position & mask).cast() })
    }

    /// The key at a position, or `VmValue::NONE` if it has been removed.
    #[inline(always)]
    pub fn key(&self, position: usize) -> VmValue {
        self.keys()[position].get().value()
    }

    #[inline(always)]
    pub fn live_key(&self, position: usize) -> Option<Key> {
        Some(self.keys()[position].get()).filter(|key| !key.0.is_none())
    }

    #[inline(always)]
    pub fn find(&self, key: Key) -> Option<usize> {
        for bucket in self.probe(key) {
            let position = (bucket.get() as usize).checked_sub(1)?;
            if self.keys()[position].get().equals(key) {
                return Some(position);
            }
        }
        None
    }

    /// Adds an absent key at a position that has not been used.
    #[inline]
    pub fn add(&self, key: Key, position: usize) {
        self.keys()[position].set(key);
        if let Some(bucket) = self.probe(key).find(|bucket| bucket.get() == 0) {
            bucket.set(position as u32 + 1);
        }
        self.live.set(self.live.get() + 1);
    }

    /// Makes every position unused again.
    pub fn clear(&self) {
        // SAFETY: see `allocate`.
        unsafe { self.buckets.write_bytes(0, self.capacity as usize * 2) };
        self.live.set(0);
    }

    pub fn remove(&self, position: usize) {
        self.keys()[position].set(Key(VmValue::NONE));
        self.live.set(self.live.get() - 1);
    }
}
