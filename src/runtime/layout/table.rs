//! The process's table of struct types and object types. It only grows, and the same description gives the same type.

use super::{Field, Layout, StandardStruct};
use crate::runtime::base::{Error, Result};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering};

/// `plait_type_id`. It is never 0. The numbers are small, so a language may index an array by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct TypeNumber(pub u32);

#[derive(Debug)]
pub struct StructType {
    pub number: TypeNumber,
    /// One identifier, with no dots.
    pub name: String,
    pub size: usize,
    /// They lie within `size`. They may leave gaps, and may overlap as those of a union do.
    pub fields: Vec<Field>,
    pub(super) depth: usize,
}

/// The type of something that scripts hold by reference, and that the engine may take away.
#[derive(Debug)]
pub struct ObjectType {
    pub number: TypeNumber,
    /// `Texture`, `buffer<f32>` or `pending`.
    pub name: String,
    pub kind: ObjectKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Class {
        base: Option<&'static ObjectType>,
    },
    /// With the layout of an element.
    Buffer(Layout),
    /// The result of a host function, which the engine gives later.
    Pending,
}

enum Entry {
    Struct(StructType),
    Object(ObjectType),
}

#[derive(PartialEq, Eq, Hash)]
enum Description {
    Struct(String, usize, Vec<Field>),
    Object(String, ObjectKind),
}

/// By number. It is read with no lock, and the pages that are never written take no memory.
static ENTRIES: [AtomicPtr<Entry>; TypeNumber::LIMIT] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; TypeNumber::LIMIT];

/// The standard structs have fixed numbers. Nor are they in this map, since an engine's own `Color` is another type.
static NUMBERS: LazyLock<Mutex<HashMap<Description, TypeNumber>>> = LazyLock::new(|| {
    for standard in StandardStruct::ALL {
        let (name, size, fields) = standard.describe();
        publish(TypeNumber(standard as u32), &Description::Struct(name.to_owned(), size, fields));
    }
    Mutex::default()
});

fn publish(number: TypeNumber, description: &Description) {
    let entry = match description {
        Description::Struct(name, size, fields) => {
            let depth = fields.iter().map(|field| field.layout.depth()).max().unwrap_or(0) + 1;
            Entry::Struct(StructType {
                number,
                name: name.clone(),
                size: *size,
                fields: fields.clone(),
                depth,
            })
        }
        Description::Object(name, kind) => {
            Entry::Object(ObjectType { number, name: name.clone(), kind: kind.clone() })
        }
    };
    ENTRIES[number.index()].store(Box::into_raw(Box::new(entry)), Ordering::Release);
}

fn intern(description: Description) -> Result<TypeNumber> {
    let mut numbers = NUMBERS.lock();
    if let Some(number) = numbers.get(&description) {
        return Ok(*number);
    }
    let next = 1 + StandardStruct::ALL.len() + numbers.len();
    if next >= TypeNumber::LIMIT {
        return Err(Error::argument(format!("a process may declare {} different types", TypeNumber::LIMIT)));
    }

    let number = TypeNumber(next as u32);
    publish(number, &description);
    numbers.insert(description, number);
    Ok(number)
}

impl TypeNumber {
    /// An object's id has this many bits for its type.
    pub const BITS: u32 = 16;
    const LIMIT: usize = 1 << Self::BITS;

    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn entry(self) -> Option<&'static Entry> {
        let place = ENTRIES.get(self.index())?;
        let mut entry = place.load(Ordering::Acquire);
        if entry.is_null() {
            LazyLock::force(&NUMBERS);
            entry = place.load(Ordering::Acquire);
        }
        // SAFETY: `publish` stores a box that is never changed or freed.
        unsafe { entry.as_ref() }
    }

    #[inline]
    pub fn as_struct(self) -> Option<&'static StructType> {
        if let Entry::Struct(declared) = self.entry()? { Some(declared) } else { None }
    }

    #[inline]
    pub fn as_object(self) -> Option<&'static ObjectType> {
        if let Entry::Object(declared) = self.entry()? { Some(declared) } else { None }
    }
}

impl StructType {
    pub fn intern(name: &str, size: usize, fields: Vec<Field>) -> Result<&'static Self> {
        let ends_past = |field: &&Field| field.offset.saturating_add(field.layout.size()) > size;
        if let Some(Field { name: field, layout, offset, .. }) = fields.iter().find(ends_past) {
            return Err(Error::argument(format!(
                "{name}.{field}, a {layout} at offset {offset}, ends past the struct's {size} bytes"
            )));
        }
        let number = intern(Description::Struct(name.to_owned(), size, fields))?;
        Ok(number.as_struct().expect("it was published as a struct"))
    }
}

impl ObjectType {
    pub fn class(name: &str, base: Option<&'static Self>) -> Result<&'static Self> {
        Self::intern(name.to_owned(), ObjectKind::Class { base })
    }

    pub fn buffer(element: Layout) -> Result<&'static Self> {
        Self::intern(format!("buffer<{element}>"), ObjectKind::Buffer(element))
    }

    pub fn pending() -> Result<&'static Self> {
        Self::intern("pending".to_owned(), ObjectKind::Pending)
    }

    fn intern(name: String, kind: ObjectKind) -> Result<&'static Self> {
        Ok(intern(Description::Object(name, kind))?.as_object().expect("it was published as an object type"))
    }

    /// This type, and then each of its bases.
    #[inline]
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(
            Some(self),
            |ty| if let ObjectKind::Class { base } = ty.kind { base } else { None },
        )
    }

    /// Whether this type is `other`, or derives from it.
    #[inline]
    pub fn is_a(&'static self, other: &Self) -> bool {
        self.lineage().any(|ty| ty == other)
    }
}

/// Each type exists once, so its number says all.
macro_rules! identified_by_number {
    ($($ty:ty),*) => {$(
        impl PartialEq for $ty {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.number == other.number
            }
        }

        impl Eq for $ty {}

        impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.number.hash(state);
            }
        }
    )*};
}

identified_by_number!(StructType, ObjectType);
