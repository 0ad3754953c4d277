//! Builds an assembly one type at a time. A member belongs to the type that was defined last.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::code::Code;
use super::image;
use super::signature::{self, Convention, Ty};
use super::tables::Cell::{Coded, Long, Row, Short};
use super::tables::{self, Metadata, Table, Token, align};

/// The combinations of attribute bits in use.
pub mod flags {
    pub const PUBLIC_CLASS: u32 = 0x0010_0001;
    pub const STATIC_CLASS: u32 = 0x0010_0181;
    pub const INTERNAL_CLASS: u32 = 0x0010_0100;
    pub const ENUM: u32 = 0x0101;

    pub const PUBLIC_METHOD: u16 = 0x0086;
    pub const PRIVATE_METHOD: u16 = 0x0081;
    pub const ACCESSOR: u16 = 0x0886;
    pub const CONSTRUCTOR: u16 = 0x1886;
    pub const OVERRIDE: u16 = 0x00c6;

    pub const INLINE: u16 = 0x0100;

    pub const CONSTANT_FIELD: u16 = 0x8056;
    pub const ENUM_STORAGE: u16 = 0x0606;
}

/// The value of a constant, or the default of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    I64(i64),
    U64(u64),
    F64(f64),
    String(String),
}

pub struct Parameter<'a> {
    pub name: &'a str,
    pub ty: Ty,
    pub default: Option<Literal>,
    /// The constructor of an attribute that takes no arguments.
    pub attribute: Option<Token>,
}

impl<'a> Parameter<'a> {
    pub fn new(name: &'a str, ty: Ty) -> Self {
        Parameter { name, ty, default: None, attribute: None }
    }
}

pub struct Method<'a> {
    pub name: &'a str,
    pub flags: u16,
    pub inlining: u16,
    pub convention: Convention,
    pub result: Ty,
    pub parameters: Vec<Parameter<'a>>,
    pub code: Code,
}

pub struct Assembly {
    metadata: Metadata,
    code: Vec<u8>,
    /// References and signatures that have been written, so that each is written once.
    known: HashMap<(Table, Option<Token>, String, Vec<u8>), Token>,
    /// The type being defined, until it has its first property.
    without_properties: Option<Token>,
}

/// No generated method holds more than a tuple's items and a few operands.
const MAX_STACK: u16 = 128;

impl Assembly {
    pub fn new(name: &str) -> Self {
        let mut metadata = Metadata::default();
        let (file, name) = (metadata.name(&format!("{name}.dll")), metadata.name(name));
        metadata.add(Table::Module, &[Short(0), file, Long(1), Long(0), Long(0)]);
        metadata.add(Table::Assembly, &[Long(0x8004), Long(1), Long(0), Long(0), Long(0), name, Long(0)]);
        let mut assembly =
            Assembly { metadata, code: Vec::new(), known: HashMap::new(), without_properties: None };
        assembly.define_type("", "<Module>", 0, None);
        assembly
    }

    pub fn refer_to_assembly(&mut self, name: &str, major_version: u16, key_token: &[u8]) -> Token {
        let (name, key) = (self.metadata.name(name), self.metadata.blob(key_token));
        let row = [Short(major_version), Short(0), Long(0), Long(0), key, name, Long(0), Long(0)];
        self.metadata.add(Table::AssemblyRef, &row)
    }

    fn intern(&mut self, table: Table, owner: Option<Token>, name: &str, blob: Vec<u8>) -> Token {
        let metadata = &mut self.metadata;
        *self.known.entry((table, owner, name.into(), blob)).or_insert_with_key(|(.., blob)| {
            let row = match table {
                Table::TypeRef => {
                    let (namespace, name) = name.rsplit_once('.').unwrap_or(("", name));
                    vec![Coded(&tables::SCOPE, owner), metadata.name(name), metadata.name(namespace)]
                }
                Table::MemberRef => {
                    vec![Coded(&tables::MEMBER_OWNER, owner), metadata.name(name), metadata.blob(blob)]
                }
                _ => vec![metadata.blob(blob)],
            };
            metadata.add(table, &row)
        })
    }

    pub fn refer_to_type(&mut self, assembly: Token, full_name: &str) -> Token {
        self.intern(Table::TypeRef, Some(assembly), full_name, Vec::new())
    }

    pub fn refer_to_method(
        &mut self,
        owner: Token,
        name: &str,
        call: Convention,
        result: &Ty,
        takes: &[Ty],
    ) -> Token {
        self.intern(Table::MemberRef, Some(owner), name, signature::method(call, result, takes))
    }

    pub fn refer_to_field(&mut self, owner: Token, name: &str, ty: &Ty) -> Token {
        self.intern(Table::MemberRef, Some(owner), name, signature::field(ty))
    }

    /// A type as an instruction names it.
    pub fn token_of(&mut self, ty: &Ty) -> Token {
        if let Ty::Class(token) | Ty::Struct(token) = ty {
            return *token;
        }
        let mut blob = Vec::new();
        ty.write(&mut blob);
        self.intern(Table::TypeSpec, None, "", blob)
    }

    /// The operand of a `calli`.
    pub fn call_site(&mut self, convention: Convention, result: &Ty, parameters: &[Ty]) -> Token {
        self.intern(Table::StandAloneSig, None, "", signature::method(convention, result, parameters))
    }

    /// The token of the type that will be defined after `skipped` others.
    pub fn upcoming_type(&self, skipped: usize) -> Token {
        Token { table: Table::TypeDef, row: self.metadata.next(Table::TypeDef).row + skipped as u32 }
    }

    pub fn define_type(&mut self, namespace: &str, name: &str, flags: u32, base: Option<Token>) -> Token {
        let metadata = &mut self.metadata;
        let (fields, methods) = (Row(metadata.next(Table::Field)), Row(metadata.next(Table::Method)));
        let row = [
            Long(flags),
            metadata.name(name),
            metadata.name(namespace),
            Coded(&tables::TYPE, base),
            fields,
            methods,
        ];
        *self.without_properties.insert(metadata.add(Table::TypeDef, &row))
    }

    /// Defines a public type inside `outer`.
    pub fn define_nested_type(&mut self, outer: Token, name: &str, flags: u32, base: Option<Token>) -> Token {
        const NESTED_PUBLIC: u32 = 2;
        let inner = self.define_type("", name, flags & !7 | NESTED_PUBLIC, base);
        self.metadata.add(Table::NestedClass, &[Row(inner), Row(outer)]);
        inner
    }

    pub fn define_field(&mut self, name: &str, flags: u16, ty: &Ty, constant: Option<&Literal>) {
        let row = [Short(flags), self.metadata.name(name), self.metadata.blob(&signature::field(ty))];
        let field = self.metadata.add(Table::Field, &row);
        if let Some(constant) = constant {
            self.define_constant(field, constant);
        }
    }

    fn define_constant(&mut self, owner: Token, literal: &Literal) {
        let (kind, bytes) = match literal {
            Literal::Null => (0x12, vec![0; 4]),
            Literal::Bool(value) => (0x02, vec![u8::from(*value)]),
            Literal::I64(value) => (0x0a, value.to_le_bytes().into()),
            Literal::U64(value) => (0x0b, value.to_le_bytes().into()),
            Literal::F64(value) => (0x0d, value.to_le_bytes().into()),
            Literal::String(text) => (0x0e, text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        };
        let row = [Short(kind), Coded(&tables::CONSTANT_OWNER, Some(owner)), self.metadata.blob(&bytes)];
        self.metadata.add(Table::Constant, &row);
    }

    pub fn define_method(&mut self, method: Method) -> Token {
        const STATIC: u16 = 0x0010;
        const HAS_DEFAULT: u16 = 0x1010;
        let address = self.write_body(method.code);
        let flags = method.flags | if method.convention == Convention::Static { STATIC } else { 0 };
        let types: Vec<_> = method.parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        let signature = self.metadata.blob(&signature::method(method.convention, &method.result, &types));
        let (name, parameters) = (self.metadata.name(method.name), Row(self.metadata.next(Table::Param)));
        for (position, parameter) in (1..).zip(method.parameters) {
            let flags = if parameter.default.is_some() { HAS_DEFAULT } else { 0 };
            let row = [Short(flags), Short(position), self.metadata.name(parameter.name)];
            let token = self.metadata.add(Table::Param, &row);
            if let Some(default) = &parameter.default {
                self.define_constant(token, default);
            }
            if parameter.attribute.is_some() {
                let owner = Coded(&tables::ATTRIBUTE_OWNER, Some(token));
                let row = [
                    owner,
                    Coded(&tables::CONSTRUCTOR, parameter.attribute),
                    self.metadata.blob(&[1, 0, 0, 0]),
                ];
                self.metadata.add(Table::CustomAttribute, &row);
            }
        }
        let row = [Long(address), Short(method.inlining), Short(flags), name, signature, parameters];
        self.metadata.add(Table::Method, &row)
    }

    /// Locals are not zeroed: generated code writes each before it reads it.
    fn write_body(&mut self, code: Code) -> u32 {
        const FAT_HEADER: u16 = 0x3003;
        let address = image::CODE_ADDRESS + self.code.len() as u32;
        let locals = match code.locals.as_slice() {
            [] => 0,
            types => self.intern(Table::StandAloneSig, None, "", signature::locals(types)).encode(),
        };
        let bytes = code.finish();
        self.code.extend([FAT_HEADER, MAX_STACK].into_iter().flat_map(u16::to_le_bytes));
        self.code.extend([bytes.len() as u32, locals].into_iter().flat_map(u32::to_le_bytes));
        self.code.extend(bytes);
        align(&mut self.code, 4);
        address
    }

    pub fn define_property(&mut self, name: &str, call: Convention, ty: &Ty, get: Token, set: Option<Token>) {
        let row = [Short(0), self.metadata.name(name), self.metadata.blob(&signature::property(call, ty))];
        let property = self.metadata.add(Table::Property, &row);
        if let Some(owner) = self.without_properties.take() {
            self.metadata.add(Table::PropertyMap, &[Row(owner), Row(property)]);
        }
        for (role, method) in [(2, get)].into_iter().chain(set.map(|set| (1, set))) {
            let row = [Short(role), Row(method), Coded(&tables::ACCESSOR_OWNER, Some(property))];
            self.metadata.add(Table::MethodSemantics, &row);
        }
    }

    pub fn finish(self) -> Vec<u8> {
        let mut hasher = DefaultHasher::new();
        self.code.hash(&mut hasher);
        let module_id = u128::from(hasher.finish()) << 64 | self.known.len() as u128;
        image::write(&self.code, &self.metadata.finish(module_id.to_le_bytes()))
    }
}
