//! Shapes: maps whose keys were written as the same names in the same order share one list of keys,
//! so that `m.hp` can be one comparison and one load.

use super::string::Str;
use foldhash::HashMap;
use std::cell::{Cell, Ref, RefCell};

pub type ShapeId = u32;

/// The "shape" of a map that keeps its own table of keys.
pub const DICTIONARY: ShapeId = 0;
/// The shape of `{}`.
pub const EMPTY: ShapeId = 1;
/// A map with more fields becomes a dictionary, since a shape is searched from end to end.
pub const MAX_FIELDS: usize = 64;
/// Shapes are never freed, so past this many, new kinds of map become dictionaries.
const MAX_SHAPES: usize = 1 << 15;
pub const RECENT_LOOKUPS: usize = 512;

/// In `Lookup::slot`, marks a key that the shape lacks. The other bits are the shape that adding the key gives,
/// or `DICTIONARY` if that is not known.
pub const MISSING: u32 = 1 << 31;

/// Where a shape has a key. Places in the code that meet several shapes look here first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lookup {
    pub key: usize,
    pub shape: ShapeId,
    pub slot: u32,
}

impl Lookup {
    const NONE: Lookup = Lookup { key: 0, shape: DICTIONARY, slot: 0 };
}

pub struct Shapes {
    keys: RefCell<Vec<Box<[Str]>>>,
    extensions: RefCell<HashMap<(ShapeId, usize), ShapeId>>,
    recent: Box<[Cell<Lookup>; RECENT_LOOKUPS]>,
}

impl Default for Shapes {
    fn default() -> Shapes {
        Shapes {
            keys: RefCell::new(vec![Box::default(), Box::default()]),
            extensions: RefCell::default(),
            recent: Box::new([const { Cell::new(Lookup::NONE) }; RECENT_LOOKUPS]),
        }
    }
}

impl Shapes {
    pub fn keys(&self, shape: ShapeId) -> Ref<'_, [Str]> {
        Ref::map(self.keys.borrow(), |keys| &*keys[shape as usize])
    }

    /// The entry of `recent` for a key's address is this plus the shape, modulo its length.
    pub fn spread(key: usize) -> usize {
        key.wrapping_mul(0x9e37_79b9) >> 16
    }

    #[cfg(feature = "jit")]
    pub fn recent_address(&self) -> usize {
        self.recent.as_ptr() as usize
    }

    /// The `Lookup::slot` of a key, if it has been looked up lately.
    #[inline(always)]
    fn recall(&self, shape: ShapeId, key: Str) -> Option<u32> {
        let recent = self.entry(shape, key).get();
        (recent.key == key.address() && recent.shape == shape).then_some(recent.slot)
    }

    /// Must be called when constants are let go, since others may take their addresses.
    pub fn forget_lookups(&self) {
        self.recent.iter().for_each(|entry| entry.set(Lookup::NONE));
    }

    #[inline(always)]
    fn entry(&self, shape: ShapeId, key: Str) -> &Cell<Lookup> {
        &self.recent[Shapes::spread(key.address()).wrapping_add(shape as usize) % RECENT_LOOKUPS]
    }

    #[inline(always)]
    pub fn find(&self, shape: ShapeId, key: Str) -> Option<usize> {
        let slot = self.recall(shape, key).unwrap_or_else(|| self.search(shape, key));
        (slot < MISSING).then_some(slot as usize)
    }

    #[inline(never)]
    fn search(&self, shape: ShapeId, key: Str) -> u32 {
        let slot =
            self.keys(shape).iter().position(|known| known.equals(key)).map_or(MISSING, |slot| slot as u32);
        if key.is_constant() {
            self.entry(shape, key).set(Lookup { key: key.address(), shape, slot });
        }
        slot
    }

    /// The shape with one more key, which is a constant that `shape` lacks. `keep` is called when the
    /// key must from now on live for ever.
    #[inline]
    pub fn extend(&self, shape: ShapeId, key: Str, keep: impl FnOnce()) -> Option<ShapeId> {
        if let Some(slot) = self.recall(shape, key).filter(|&slot| slot > MISSING) {
            return Some(slot - MISSING);
        }
        let extended = self.extension(shape, key, keep)?;
        if self.recall(shape, key) == Some(MISSING) {
            self.entry(shape, key).set(Lookup { key: key.address(), shape, slot: MISSING + extended });
        }
        Some(extended)
    }

    #[cold]
    fn extension(&self, shape: ShapeId, key: Str, keep: impl FnOnce()) -> Option<ShapeId> {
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
