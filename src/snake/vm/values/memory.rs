//! Everything that values are made from: the heap, the shapes of maps, and the string constants.

use super::{Heap, ShapeId, Shapes, Str, TYPE_NAMES, VmValue, tag};
use crate::snake::vm::base::VmResult;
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
    bookmark: Cell<Bookmark>,
}

/// The character that was last looked for in a string that is not ASCII. It makes a walk along such a string linear.
#[derive(Clone, Copy, Default)]
struct Bookmark {
    /// The string's address.
    string: usize,
    character: usize,
    /// Where that character starts.
    byte: usize,
}

/// Passing over this many characters takes some microseconds.
const LONG_WALK: usize = 1 << 12;

fn hash(text: &str) -> u64 {
    foldhash::fast::FixedState::default().hash_one(text)
}

impl Memory {
    pub fn new(heap: Heap) -> VmResult<Memory> {
        let mut memory = Memory {
            heap,
            shapes: Shapes::default(),
            constants: RefCell::default(),
            characters: Box::default(),
            type_names: Box::default(),
            bookmark: Cell::default(),
        };
        let mut characters = Vec::new();
        for character in '\0'..='\x7f' {
            characters.push(memory.hold_constant(character.encode_utf8(&mut [0; 4]))?);
        }
        let mut type_names = Vec::new();
        for name in TYPE_NAMES {
            type_names.push(memory.hold_constant(name)?);
        }
        memory.characters = characters.into();
        memory.type_names = type_names.into();
        Ok(memory)
    }

    /// The constant with this text. It is not collected until `release_constant` has been called as often.
    pub fn hold_constant(&self, text: &str) -> VmResult<Str> {
        let mut constants = self.constants.borrow_mut();
        if let Some((known, holders)) = constants.find_mut(hash(text), |(known, _)| known.text() == text) {
            *holders += 1;
            return Ok(*known);
        }
        let constant = Str::new(&self.heap, text)?;
        self.heap.pin(constant.into());
        // A constant is likely to be a key, so its hash is worked out now.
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
            let (_, holders) = entry.get_mut();
            *holders -= 1;
            if *holders == 0 {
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

    /// The same, for one of the few names that the VM itself uses. It is made if it has to be.
    pub fn lasting_constant(&self, text: &str) -> VmResult<Str> {
        self.find_constant(text).map_or_else(|| self.hold_constant(text), Ok)
    }

    /// The shape that has the constant `key` after the keys of `shape`.
    #[inline]
    pub fn extend_shape(&self, shape: ShapeId, key: Str) -> Option<ShapeId> {
        self.shapes.extend(shape, key, || drop(self.hold_constant(key.text())))
    }

    /// A string whose size a script chose.
    #[inline]
    pub fn string(&self, text: &str) -> VmResult<VmValue> {
        if let &[code] = text.as_bytes() {
            return Ok(self.characters[code as usize].into());
        }
        self.heap.admit(text.len())?;
        Str::new(&self.heap, text).map(VmValue::from)
    }

    /// Where compiled code finds the strings of one character.
    pub fn characters_address(&self) -> usize {
        self.characters.as_ptr() as usize
    }

    /// Where compiled code finds the names of types.
    pub fn type_names_address(&self) -> usize {
        self.type_names.as_ptr() as usize
    }

    pub fn type_name(&self, value: VmValue) -> VmResult<VmValue> {
        if !value.is(tag::DECLARED) {
            return Ok(self.type_names[value.type_index()].into());
        }
        let name = value.type_name();
        self.lasting_constant(name).map(VmValue::from)
    }

    /// The character at an index, if the string is ASCII.
    #[inline(always)]
    pub fn ascii_character(&self, string: Str, index: usize) -> Option<VmValue> {
        let code = string.text().as_bytes().get(index).filter(|_| string.is_ascii())?;
        Some(self.characters[usize::from(*code)].into())
    }

    /// The characters from `start` up to `end`, either of which may be past the last.
    #[inline]
    pub fn slice<'a>(&self, string: &'a Str, start: usize, end: usize) -> &'a str {
        &string.text()[self.byte_offset(*string, start)..self.byte_offset(*string, end)]
    }

    /// The byte at which a character starts; the length for an index past the last.
    #[inline]
    fn byte_offset(&self, string: Str, index: usize) -> usize {
        if index >= string.chars() {
            string.len()
        } else if string.is_ascii() {
            index
        } else {
            self.walk_to(string, index)
        }
    }

    /// Counts characters from the bookmark, or from the start if that is nearer.
    fn walk_to(&self, string: Str, index: usize) -> usize {
        let bookmark = self.bookmark.get();
        let is_nearer = bookmark.string == string.address() && bookmark.character / 2 <= index;
        let from = if is_nearer { bookmark } else { Bookmark::default() };

        let (before, after) = string.text().split_at(from.byte);
        let byte = match index.checked_sub(from.character) {
            Some(ahead) => after.char_indices().nth(ahead).map(|(offset, _)| from.byte + offset),
            None => before.char_indices().nth_back(from.character - index - 1).map(|(offset, _)| offset),
        };
        let byte = byte.unwrap_or(string.len());

        if index.abs_diff(from.character) >= LONG_WALK {
            self.heap.ask_for_poll();
        }
        self.bookmark.set(Bookmark { string: string.address(), character: index, byte });
        byte
    }

    /// Must be called when marking ends, since another string may then take the marked one's address.
    pub fn forget_bookmark(&self) {
        self.bookmark.take();
    }
}
