//! How the engine's data lies in memory: the fields of components and structs, and the elements of buffers.
//!
//! Struct types and object types belong to the process, and not to one runtime. So a value can name its type by a
//! number that any thread can look up, and an engine with several runtimes needs only one id for each.

mod enums;
mod scalar;
mod standard;
#[allow(unsafe_code)]
mod table;

pub use enums::Enum;
pub use scalar::FieldType;
pub use standard::StandardStruct;
pub use table::{ObjectKind, ObjectType, StructType, TypeNumber};

use crate::support::suggestion;
use std::fmt;
use std::sync::Arc;

/// The most bytes that a struct, or any one field, may have. Scripts copy structs, also on their stacks.
pub const MAX_STRUCT_BYTES: usize = 64 << 10;

/// How deep structs and arrays may lie inside each other.
pub const MAX_LAYOUT_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Scalar(FieldType),
    /// With the type of integer that holds it.
    Enum(Arc<Enum>, FieldType),
    Struct(&'static StructType),
    /// So many elements, with nothing between them.
    Array(Arc<Layout>, usize),
}

/// A field of a component or a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub layout: Layout,
    pub offset: usize,
    /// Only a component's field can be.
    pub read_only: bool,
}

impl Layout {
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(ty) | Self::Enum(_, ty) => ty.size(),
            Self::Struct(declared) => declared.size,
            Self::Array(element, length) => element.size() * length,
        }
    }

    /// As a C compiler would choose it. The engine's memory need not have it.
    pub fn alignment(&self) -> usize {
        match self {
            Self::Scalar(ty) | Self::Enum(_, ty) => ty.alignment(),
            Self::Struct(declared) => alignment_of(&declared.fields),
            Self::Array(element, _) => element.alignment(),
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::Scalar(_) | Self::Enum(..) => 0,
            Self::Struct(declared) => declared.depth,
            Self::Array(element, _) => element.depth() + 1,
        }
    }

    /// The type of a field that needs no check but that of its range.
    #[inline]
    pub fn scalar(&self) -> Option<FieldType> {
        if let Self::Scalar(ty) = self { Some(*ty) } else { None }
    }

    /// Whether it is a struct or an array.
    #[inline]
    pub fn has_parts(&self) -> bool {
        matches!(self, Self::Struct(_) | Self::Array(..))
    }

    /// The offset and the layout of a struct's field, or the reason why there is none.
    pub fn member(&self, name: &str) -> Result<(usize, &'static Layout), String> {
        let Self::Struct(declared) = self else { return Err(format!("{self} has no field '{name}'")) };
        declared.field(name).map(|field| (field.offset, &field.layout))
    }

    /// The same for an array's element. `first` is the number that the script gives to the first one.
    #[inline]
    pub fn element(&self, index: i64, first: i64) -> Result<(usize, &Layout), String> {
        let Self::Array(element, length) = self else { return Err(format!("{self} has no elements")) };
        let position = check_index(index, first, *length).map_err(|cause| format!("{self}: {cause}"))?;
        Ok((position * element.size(), element))
    }

    /// Visits the offset and the size of each scalar. Padding and undeclared members are not among them.
    pub fn for_each_scalar(&self, offset: usize, visit: &mut impl FnMut(usize, usize)) {
        match self {
            Self::Scalar(ty) | Self::Enum(_, ty) => visit(offset, ty.size()),
            Self::Struct(declared) => {
                for field in &declared.fields {
                    field.layout.for_each_scalar(offset + field.offset, visit);
                }
            }
            Self::Array(element, length) => {
                for index in 0..*length {
                    element.for_each_scalar(offset + index * element.size(), visit);
                }
            }
        }
    }

    /// The struct that this is, or that it is an array of.
    pub fn innermost_struct(&self) -> Option<&'static StructType> {
        match self {
            Self::Struct(declared) => Some(declared),
            Self::Array(element, _) => element.innermost_struct(),
            _ => None,
        }
    }
}

/// The position from 0 of an element among `length`, which a script counts from `first`.
#[inline]
pub fn check_index(index: i64, first: i64, length: usize) -> Result<usize, String> {
    let position = index.checked_sub(first).and_then(|position| usize::try_from(position).ok());
    position.filter(|position| *position < length).ok_or_else(|| out_of_range(index, length))
}

#[cold]
fn out_of_range(index: i64, length: usize) -> String {
    format!("the index {index} is out of range for {length} elements")
}

fn alignment_of(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.layout.alignment()).max().unwrap_or(1)
}

/// Gives the fields the offsets that a C compiler would, and returns the size of the whole.
pub fn lay_out(fields: &mut [Field]) -> usize {
    let mut end = 0_usize;
    for field in fields.iter_mut() {
        field.offset = end.next_multiple_of(field.layout.alignment());
        end = field.offset + field.layout.size();
    }
    end.next_multiple_of(alignment_of(fields))
}

impl StructType {
    /// The field with this name, or the reason why there is none.
    pub fn field(&self, name: &str) -> Result<&Field, String> {
        self.fields.iter().find(|field| field.name == name).ok_or_else(|| {
            let hint = suggestion(name, self.fields.iter().map(|field| field.name.as_str()));
            format!("{} has no field '{name}'{hint}", self.name)
        })
    }
}

/// As a declaration spells it.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // As in C, the outermost length comes first.
        let mut innermost = self;
        let mut lengths = String::new();
        while let Self::Array(element, length) = innermost {
            lengths += &format!("[{length}]");
            innermost = element;
        }
        match innermost {
            Self::Scalar(ty) => f.write_str(ty.name())?,
            Self::Enum(declared, ty) => write!(f, "{}:{}", declared.name, ty.name())?,
            Self::Struct(declared) => f.write_str(declared.spelling())?,
            Self::Array(..) => unreachable!("the loop has passed every array"),
        }
        f.write_str(&lengths)
    }
}
