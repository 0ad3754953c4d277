//! Types, and the signatures made of them.

use super::tables::{TYPE, Token, compress};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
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
    Class(Token),
    Struct(Token),
    Array(Box<Ty>),
    Pointer(Box<Ty>),
    Generic(Box<Ty>, Vec<Ty>),
    /// A parameter of the generic type whose member this is.
    Parameter(u8),
    /// A type with an optional modifier.
    Modified(Token, Box<Ty>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    Static = 0x00,
    /// The platform's C convention, with modifiers on the result. Mono does not know it.
    Unmanaged = 0x09,
    Instance = 0x20,
}

impl Ty {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.push(match self {
            Ty::Void => 0x01,
            Ty::Bool => 0x02,
            Ty::I8 => 0x04,
            Ty::U8 => 0x05,
            Ty::I16 => 0x06,
            Ty::U16 => 0x07,
            Ty::I32 => 0x08,
            Ty::U32 => 0x09,
            Ty::I64 => 0x0a,
            Ty::U64 => 0x0b,
            Ty::F32 => 0x0c,
            Ty::F64 => 0x0d,
            Ty::String => 0x0e,
            Ty::Pointer(_) => 0x0f,
            Ty::Struct(_) => 0x11,
            Ty::Class(_) => 0x12,
            Ty::Parameter(_) => 0x13,
            Ty::Generic(..) => 0x15,
            Ty::Native => 0x18,
            Ty::Object => 0x1c,
            Ty::Array(_) => 0x1d,
            Ty::Modified(..) => 0x20,
        });
        match self {
            Ty::Class(token) | Ty::Struct(token) => compress(out, TYPE.encode(*token)),
            Ty::Array(element) | Ty::Pointer(element) => element.write(out),
            Ty::Parameter(position) => out.push(*position),
            Ty::Generic(open, arguments) => {
                open.write(out);
                compress(out, arguments.len() as u32);
                arguments.iter().for_each(|argument| argument.write(out));
            }
            Ty::Modified(modifier, ty) => {
                compress(out, TYPE.encode(*modifier));
                ty.write(out);
            }
            _ => {}
        }
    }
}

fn list<'a>(kind: u8, count: usize, types: impl IntoIterator<Item = &'a Ty>) -> Vec<u8> {
    let mut out = vec![kind];
    compress(&mut out, count as u32);
    types.into_iter().for_each(|ty| ty.write(&mut out));
    out
}

pub fn method(convention: Convention, result: &Ty, parameters: &[Ty]) -> Vec<u8> {
    list(convention as u8, parameters.len(), [result].into_iter().chain(parameters))
}

pub fn property(convention: Convention, ty: &Ty) -> Vec<u8> {
    list(0x08 | convention as u8, 0, [ty])
}

pub fn locals(types: &[Ty]) -> Vec<u8> {
    list(0x07, types.len(), types)
}

pub fn field(ty: &Ty) -> Vec<u8> {
    let mut out = vec![0x06];
    ty.write(&mut out);
    out
}
