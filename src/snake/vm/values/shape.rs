//! Shapes: maps whose keys were written as the same names in the same order share one list of keys,
//! so that `m.hp` can be one comparison and one load.

use super::Str;
use foldhash::HashMap;
use std::cell::{Cell, Ref, RefCell};

pub type ShapeId = u32;

/// The "shape" of a map that keeps its own table of keys.
pub const DICTIONARY: ShapeId = 0;
/// The shape of `{}`.
pub const EMPTY_SHAPE: ShapeId = 1;
/// A map with more fields becomes a dictionary, since a shape is searched from end to end.
pub const MAX_FIELDS: usize = 64;
/// Shapes are never freed, so past this many, new kinds of map become dictionaries.
const MAX_SHAPES: usize = 1 << 15;
/// The size of the cache of lookups, which is a power of two.
pub const RECENT_LOOKUPS: usize = 512;

/// In `ShapeLookup::position`, marks a key that the shape lacks. The other bits are the shape that adding the key
/// gives, or `DICTIONARY` if that is not known.
pub const MISSING: u32 = 1 << 31;

/// Where a shape has a key. Places in the code that meet several shapes look here first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShapeLookup {
    pub key: usize,
    pub shape: ShapeId,
    pub position: u32,
}

impl ShapeLookup {
    const NONE: ShapeLookup = ShapeLookup { key: 0, shape: DICTIONARY, position: 0 };
}

pub struct Shapes {
    /// The keys of each shape, by its id.
    keys: RefCell<Vec<Box<[Str]>>>,
    /// The shape that adding a key, given by its address, turns another into.
    extensions: RefCell<HashMap<(ShapeId, usize), ShapeId>>,
    recent: Box<[Cell<ShapeLookup>; RECENT_LOOKUPS]>,
}

impl Default for Shapes {
    fn default() -> Shapes {
        Shapes {
            keys: RefCell::new(vec![Box::default(), Box::default()]),
            extensions: RefCell::default(),
            recent: Box::new([const { Cell::new(ShapeLookup::NONE) }; RECENT_LOOKUPS]),
        }
    }
}

impl Shapes {
    pub fn keys(&self, shape: ShapeId) -> Ref<'_, [Str]> {
        Ref::map(self.keys.borrow(), |keys| &*keys[shape as usize])
    }

    /// A shape for one layout of a class. The keys live for ever, and no map gets the shape.
    pub fn add_for_class(&self, keys: Box<[Str]>) -> ShapeId {
        let mut all = self.keys.borrow_mut();
        all.push(keys);
        all.len() as ShapeId - 1
    }

    /// The entry of `recent` for a key's address is this plus the shape, modulo its length.
    pub fn hash_of_key(key: usize) -> usize {
        const GOLDEN_RATIO: usize = 0x9e37_79b9;
        // The low bits of the product are as regular as those of the address.
        key.wrapping_mul(GOLDEN_RATIO) >> 16
    }

    /// Where compiled code finds the cache of lookups.
    pub fn recent_address(&self) -> usize {
        self.recent.as_ptr() as usize
    }

    /// The `ShapeLookup::position` of a key, if it has been looked up lately.
    #[inline(always)]
    fn recent_position(&self, shape: ShapeId, key: Str) -> Option<u32> {
        let recent = self.entry(shape, key).get();
        (recent.key == key.address() && recent.shape == shape).then_some(recent.position)
    }

    /// Must be called when constants are let go, since others may take their addresses.
    pub fn forget_lookups(&self) {
        for entry in self.recent.iter() {
            entry.set(ShapeLookup::NONE);
        }
    }

    #[inline(always)]
    fn entry(&self, shape: ShapeId, key: Str) -> &Cell<ShapeLookup> {
        &self.recent[Shapes::hash_of_key(key.address()).wrapping_add(shape as usize) % RECENT_LOOKUPS]
    }

    #[inline(always)]
    pub fn find(&self, shape: ShapeId, key: Str) -> Option<usize> {
        let position = self.recent_position(shape, key).unwrap_or_else(|| self.search(shape, key));
        (position < MISSING).then_some(position as usize)
    }

    #[cold]
    #[inline(never)]
    fn search(&self, shape: ShapeId, key: Str) -> u32 {
        let position = self
            .keys(shape)
            .iter()
            .position(|known| known.equals(key))
            .map_or(MISSING, |position| position as u32);
        if key.is_constant() {
            self.entry(shape, key).set(ShapeLookup { key: key.address(), shape, position });
        }
        position
    }

    /// The shape with one more key, which is a constant that `shape` lacks. `keep` is called when the
    /// key must from now on live for ever.
    #[inline]
    pub fn extend(&self, shape: ShapeId, key: Str, keep: impl FnOnce()) -> Option<ShapeId> {
        if let Some(position) = self.recent_position(shape, key).filter(|&position| position > MISSING) {
            return Some(position - MISSING);
        }
        let extended = self.find_or_add_extension(shape, key, keep)?;
        if self.recent_position(shape, key) == Some(MISSING) {
            self.entry(shape, key).set(ShapeLookup {
                key: key.address(),
                shape,
                position: MISSING + extended,
            });
        }
        Some(extended)
    }

    #[cold]
    fn find_or_add_extension(&self, shape: ShapeId, key: Str, keep: impl FnOnce()) -> Option<ShapeId> {
        if let Some(&known) = self.extensions.borrow().get(&(shape, key.address())) {
            return Some(known);
        }
        let mut all = self.keys.borrow_mut();
        if all[shape as usize].len() >= MAX_FIELDS || all.len() >= MAX_SHAPES {
            return None;
        }
        keep();
        let keys = all[shape as usize].iter().copied().chain([key]).collect();
        all.push(keys);
        let extended = all.len() as ShapeId - 1;
        self.extensions.borrow_mut().insert((shape, key.address()), extended);
        Some(extended)
    }
}
