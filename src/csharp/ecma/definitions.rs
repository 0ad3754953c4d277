//! What the builder is told of a new member.

use super::code::IlCode;
use super::signature::{CallingConvention, IlType};
use super::tables::MetadataToken;

/// The value of a constant, or the default of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum IlConstant {
    Null,
    Bool(bool),
    I32(i32),
    I64(i64),
    U64(u64),
    F32(f32),
    F64(f64),
    String(String),
}

impl IlConstant {
    pub(super) fn element_type(&self) -> u8 {
        /// The type of null is that of a class, with no token after it.
        const ELEMENT_TYPE_CLASS: u8 = 0x12;
        match self {
            Self::Null => ELEMENT_TYPE_CLASS,
            Self::Bool(_) => IlType::Bool.element_type(),
            Self::I32(_) => IlType::I32.element_type(),
            Self::I64(_) => IlType::I64.element_type(),
            Self::U64(_) => IlType::U64.element_type(),
            Self::F32(_) => IlType::F32.element_type(),
            Self::F64(_) => IlType::F64.element_type(),
            Self::String(_) => IlType::String.element_type(),
        }
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Null => 0u32.to_le_bytes().into(),
            Self::Bool(value) => vec![u8::from(*value)],
            Self::I32(value) => value.to_le_bytes().into(),
            Self::I64(value) => value.to_le_bytes().into(),
            Self::U64(value) => value.to_le_bytes().into(),
            Self::F32(value) => value.to_le_bytes().into(),
            Self::F64(value) => value.to_le_bytes().into(),
            Self::String(text) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

pub struct NewParameter<'a> {
    pub name: &'a str,
    pub ty: IlType,
    pub default: Option<IlConstant>,
    /// Whether a call may leave it out although it has no default. A compiler then passes zeros.
    pub is_optional: bool,
    /// The constructor of an attribute that takes no arguments.
    pub attribute: Option<MetadataToken>,
}

impl<'a> NewParameter<'a> {
    pub fn new(name: &'a str, ty: IlType) -> Self {
        Self { name, ty, default: None, is_optional: false, attribute: None }
    }
}

pub struct NewMethod<'a> {
    pub name: &'a str,
    pub flags: u16,
    /// Whether to ask the JIT to inline it.
    pub is_inline: bool,
    pub convention: CallingConvention,
    pub result: IlType,
    pub parameters: Vec<NewParameter<'a>>,
    pub code: IlCode,
}

pub struct NewProperty<'a> {
    pub name: &'a str,
    pub convention: CallingConvention,
    pub ty: &'a IlType,
    /// The parameters of an indexer.
    pub indices: &'a [IlType],
    pub getter: MetadataToken,
    pub setter: Option<MetadataToken>,
}
