//! Types, and the signatures made of them.

use super::PutBytes;
use super::tables::{MetadataToken, TYPE_DEF_OR_REF};

// The first byte of each kind of signature, other than a method's.
const FIELD: u8 = 0x06;
const LOCALS: u8 = 0x07;
const PROPERTY: u8 = 0x08;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IlType {
    Void,
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    String,
    Object,
    /// An integer as wide as an address.
    Native,
    Class(MetadataToken),
    Struct(MetadataToken),
    Array(Box<IlType>),
    Pointer(Box<IlType>),
    /// A pointer that the collector knows of.
    Reference(Box<IlType>),
    /// A generic type, and its arguments.
    Generic(Box<IlType>, Vec<IlType>),
    /// A parameter of the generic type whose member this is.
    Parameter(u8),
    /// A type with an optional modifier.
    Modified(MetadataToken, Box<IlType>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallingConvention {
    /// A managed method with no `this`.
    Static = 0x00,
    /// The platform's C convention, with modifiers on the result. Mono does not know it.
    Unmanaged = 0x09,
    Instance = 0x20,
}

impl IlType {
    /// The standard's `ELEMENT_TYPE` number.
    pub(super) fn element_type(&self) -> u8 {
        match self {
            Self::Void => 0x01,
            Self::Bool => 0x02,
            Self::I8 => 0x04,
            Self::U8 => 0x05,
            Self::I16 => 0x06,
            Self::U16 => 0x07,
            Self::I32 => 0x08,
            Self::U32 => 0x09,
            Self::I64 => 0x0a,
            Self::U64 => 0x0b,
            Self::F32 => 0x0c,
            Self::F64 => 0x0d,
            Self::String => 0x0e,
            Self::Pointer(_) => 0x0f,
            Self::Reference(_) => 0x10,
            Self::Struct(_) => 0x11,
            Self::Class(_) => 0x12,
            Self::Parameter(_) => 0x13,
            Self::Generic(..) => 0x15,
            Self::Native => 0x18,
            Self::Object => 0x1c,
            Self::Array(_) => 0x1d,
            Self::Modified(..) => 0x20,
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.element_type());
        match self {
            Self::Class(token) | Self::Struct(token) => out.put_compressed(TYPE_DEF_OR_REF.encode(*token)),
            Self::Array(element) | Self::Pointer(element) | Self::Reference(element) => element.write(out),
            Self::Parameter(position) => out.push(*position),
            Self::Generic(open, arguments) => {
                open.write(out);
                out.put_compressed(arguments.len() as u32);
                write_each(out, arguments);
            }
            Self::Modified(modifier, ty) => {
                out.put_compressed(TYPE_DEF_OR_REF.encode(*modifier));
                ty.write(out);
            }
            _ => {}
        }
    }
}

fn write_each(out: &mut Vec<u8>, types: &[IlType]) {
    for ty in types {
        ty.write(out);
    }
}

pub fn method(convention: CallingConvention, result: &IlType, parameters: &[IlType]) -> Vec<u8> {
    let mut out = vec![convention as u8];
    out.put_compressed(parameters.len() as u32);
    result.write(&mut out);
    write_each(&mut out, parameters);
    out
}

pub fn property(convention: CallingConvention, ty: &IlType, indices: &[IlType]) -> Vec<u8> {
    let mut out = method(convention, ty, indices);
    out[0] |= PROPERTY;
    out
}

pub fn locals(types: &[IlType]) -> Vec<u8> {
    let mut out = vec![LOCALS];
    out.put_compressed(types.len() as u32);
    write_each(&mut out, types);
    out
}

pub fn field(ty: &IlType) -> Vec<u8> {
    let mut out = vec![FIELD];
    ty.write(&mut out);
    out
}

pub fn type_spec(ty: &IlType) -> Vec<u8> {
    let mut out = Vec::new();
    ty.write(&mut out);
    out
}
