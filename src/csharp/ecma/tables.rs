//! The metadata tables that are in use, and the ways in which a cell of one refers to a row of another.

use MetadataTable::{
    Assembly, AssemblyRef, Field, InterfaceImpl, MemberRef, MethodDef, Module, Param, Property,
    StandAloneSig, TypeDef, TypeRef, TypeSpec,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MetadataTable {
    Module = 0x00,
    TypeRef = 0x01,
    TypeDef = 0x02,
    Field = 0x04,
    MethodDef = 0x06,
    Param = 0x08,
    InterfaceImpl = 0x09,
    MemberRef = 0x0a,
    Constant = 0x0b,
    CustomAttribute = 0x0c,
    ClassLayout = 0x0f,
    FieldLayout = 0x10,
    StandAloneSig = 0x11,
    PropertyMap = 0x15,
    Property = 0x17,
    MethodSemantics = 0x18,
    MethodImpl = 0x19,
    TypeSpec = 0x1b,
    Assembly = 0x20,
    AssemblyRef = 0x23,
    NestedClass = 0x29,
}

impl MetadataTable {
    /// The column by which the format wants this table sorted.
    pub fn sort_column(self) -> Option<usize> {
        match self {
            Self::CustomAttribute | Self::InterfaceImpl | Self::MethodImpl | Self::NestedClass => Some(0),
            Self::Constant | Self::FieldLayout => Some(1),
            Self::ClassLayout | Self::MethodSemantics => Some(2),
            _ => None,
        }
    }
}

/// A row of a table, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataToken {
    pub(super) table: MetadataTable,
    pub(super) row: u32,
}

impl MetadataToken {
    /// The form that instructions use, with the table in the top byte.
    pub(super) fn encode(self) -> u32 {
        (self.table as u32) << 24 | self.row
    }
}

#[derive(Clone, Copy)]
pub enum TableCell {
    Short(u16),
    /// A number, or an offset into a heap: heaps are always declared wide.
    Long(u32),
    /// A row of the one table that this column refers to.
    Row(MetadataToken),
    /// A row of one of several tables, or none.
    Coded(&'static CodedIndex, Option<MetadataToken>),
}

/// A kind of column that may refer to several tables. Its low bits are a tag that says which.
pub struct CodedIndex {
    pub tag_bits: u32,
    /// The tag of each table that is in use.
    pub tags: &'static [(MetadataTable, u32)],
}

impl CodedIndex {
    pub fn encode(&self, token: MetadataToken) -> u32 {
        let (_, tag) =
            self.tags.iter().find(|(table, _)| *table == token.table).expect("a table of this index");
        token.row << self.tag_bits | tag
    }
}

pub const TYPE_DEF_OR_REF: CodedIndex =
    CodedIndex { tag_bits: 2, tags: &[(TypeDef, 0), (TypeRef, 1), (TypeSpec, 2)] };

pub const RESOLUTION_SCOPE: CodedIndex =
    CodedIndex { tag_bits: 2, tags: &[(Module, 0), (AssemblyRef, 2), (TypeRef, 3)] };

pub const HAS_CONSTANT: CodedIndex =
    CodedIndex { tag_bits: 2, tags: &[(Field, 0), (Param, 1), (Property, 2)] };

pub const HAS_SEMANTICS: CodedIndex = CodedIndex { tag_bits: 1, tags: &[(Property, 1)] };

pub const METHOD_DEF_OR_REF: CodedIndex = CodedIndex { tag_bits: 1, tags: &[(MethodDef, 0), (MemberRef, 1)] };

pub const CUSTOM_ATTRIBUTE_TYPE: CodedIndex =
    CodedIndex { tag_bits: 3, tags: &[(MethodDef, 2), (MemberRef, 3)] };

pub const MEMBER_REF_PARENT: CodedIndex =
    CodedIndex { tag_bits: 3, tags: &[(TypeDef, 0), (TypeRef, 1), (MethodDef, 3), (TypeSpec, 4)] };

pub const HAS_CUSTOM_ATTRIBUTE: CodedIndex = CodedIndex {
    tag_bits: 5,
    tags: &[
        (MethodDef, 0),
        (Field, 1),
        (TypeRef, 2),
        (TypeDef, 3),
        (Param, 4),
        (InterfaceImpl, 5),
        (MemberRef, 6),
        (Property, 9),
        (StandAloneSig, 11),
        (TypeSpec, 13),
        (Assembly, 14),
    ],
};
