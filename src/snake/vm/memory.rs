//! Everything that values are made from: the heap, the shapes of maps, and the string constants.

use super::fault::Outcome;
use super::heap::Heap;
use super::shape::{ShapeId, Shapes};
use super::string::Str;
use super::value::{TYPE_NAMES, Value};
use hashbrown::HashTable;
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

pub struct Memory {
    pub heap: Heap,
    pub shapes: Shapes,
    /// Each constant, and how many holders it has.
    constants: RefCell<HashTable<(Str, usize)>>,
    /// The strings of one ASCII character.
    characters: Box<[Str]>,
    type_names: Box<[Str]>,
    /// A string that is not ASCII, and one of its characters with the byte at which that starts.
    /// It makes a walk along such a string linear.
    bookmark: Cell<(usize, usize, usize)>,
}

fn hash(text: &str) -> u64 {
    foldhash::fast::FixedState::default().hash_one(text)
}

impl Memory {
    pub fn new(heap: Heap) -> Outcome<Memory> {
        let mut memory = Memory {
            heap,
            shapes: Shapes::default(),
            constants: RefCell::default(),
            characters: Box::default(),
            type_names: Box::default(),
            bookmark: Cell::default(),
        };
        let character = |code: u8| memory.hold_constant(char::from(code).encode_utf8(&mut [0; 4]));
        memory.characters = (0..128).map(character).collect::<Outcome<_>>()?;
        memory.type_names =
            TYPE_NAMES.iter().map(|name| memory.hold_constant(name)).collect::<Outcome<_>>()?;
        Ok(memory)
    }

    /// The constant with this text. It is not collected until `release_constant` has been called as often.
    pub fn hold_constant(&self, text: &str) -> Outcome<Str> {
        let mut constants = self.constants.borrow_mut();
        if let Some((known, holders)) = constants.find_mut(hash(text), |(known, _)| known.text() == text) {
            *holders += 1;
            return Ok(*known);
        }
        let constant = Str::new(&self.heap, text)?;
        self.heap.pin(constant.into());
        constant.hash();
        constants.insert_unique(hash(text), (constant, 1), |(known, _)| hash(known.text()));
        Ok(constant)
    }

    /// # Safety
    /// This ends one `hold_constant`, whose caller uses the string no more.
    pub unsafe fn release_constant(&self, constant: Str) {
        let mut constants = self.constants.borrow_mut();
        let same = |(known, _): &(Str, usize)| known.address() == constant.address();
        if let Ok(mut entry) = constants.find_entry(hash(constant.text()), same) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
                // SAFETY: it has no holder left.
                unsafe { self.heap.unpin(constant.into()) };
            }
        }
    }

    /// The constant with this text, if some script has one.
    pub fn find_constant(&self, text: &str) -> Option<Str> {
        self.constants.borrow().find(hash(text), |(known, _)| known.text() == text).map(|(known, _)| *known)
    }

    /// The shape that has the constant `key` after the keys of `shape`.
    #[inline]
    pub fn extend_shape(&self, shape: ShapeId, key: Str) -> Option<ShapeId> {
        self.shapes.extend(shape, key, || drop(self.hold_constant(key.text())))
    }

    /// A string whose size a script chose.
    #[inline]
    pub fn string(&self, text: &str) -> Outcome<Value> {
        if let &[code] = text.as_bytes() {
            return Ok(self.characters[code as usize].into());
        }
        self.heap.admit(text.len())?;
        Str::new(&self.heap, text).map(Value::from)
    }

    /// Where compiled code finds the strings of one character, and the names of types.
    #[cfg(feature = "jit")]
    pub fn addresses(&self) -> (usize, usize) {
        (self.characters.as_ptr() as usize, self.type_names.as_ptr() as usize)
    }

    pub fn type_name(&self, value: Value) -> Value {
        self.type_names[value.tag().trailing_zeros() as usize % TYPE_NAMES.len()].into()
    }

    /// The character at an index, if the string is ASCII.
    #[inline(always)]
    pub fn ascii_character(&self, string: Str, index: usize) -> Option<Value> {
        let code = string.text().as_bytes().get(index).filter(|_| string.is_ascii())?;
        Some(self.characters[usize::from(*code)].into())
    }

    /// The byte at which a character starts; the length for an index past the last.
    #[inline]
    pub fn byte_offset(&self, string: Str, index: usize) -> usize {
        match index < string.chars() {
            false => string.len(),
            true if string.is_ascii() => index,
            true => self.walk_to(string, index),
        }
    }

    fn walk_to(&self, string: Str, index: usize) -> usize {
        let (marked, from, byte) = self.bookmark.get();
        let (from, byte) =
            if marked == string.address() && from / 2 <= index { (from, byte) } else { (0, 0) };
        let (before, after) = string.text().split_at(byte);
        let offset = match index.checked_sub(from) {
            Some(ahead) => after.char_indices().nth(ahead).map(|(offset, _)| byte + offset),
            None => before.char_indices().nth_back(from - index - 1).map(|(offset, _)| offset),
        };
        let offset = offset.unwrap_or(string.len());
        self.heap.fuel().burn(index.abs_diff(from) / 4);
        self.bookmark.set((string.address(), index, offset));
        offset
    }

    /// Must be called when marking ends, since another string may then take the marked one's address.
    pub fn forget_bookmark(&self) {
        self.bookmark.take();
    }
}
