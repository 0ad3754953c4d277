//! Builds an assembly one type at a time. A member belongs to the type that was defined last.

use super::code::IlCode;
use super::metadata::MetadataBuilder;
use super::signature::{self, CallingConvention, IlType};
use super::tables::TableCell::{Coded, Long, Row, Short};
use super::tables::{self, MetadataTable, MetadataToken, TableCell};
use super::{PutBytes, flags, pe_file};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The empty entry of any heap.
const EMPTY: TableCell = Long(0);

/// The value of a constant, or the default of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum IlConstant {
    Null,
    Bool(bool),
    I64(i64),
    U64(u64),
    F64(f64),
    String(String),
}

impl IlConstant {
    fn element_type(&self) -> u8 {
        /// The type of null is that of a class, with no token after it.
        const ELEMENT_TYPE_CLASS: u8 = 0x12;
        match self {
            Self::Null => ELEMENT_TYPE_CLASS,
            Self::Bool(_) => IlType::Bool.element_type(),
            Self::I64(_) => IlType::I64.element_type(),
            Self::U64(_) => IlType::U64.element_type(),
            Self::F64(_) => IlType::F64.element_type(),
            Self::String(_) => IlType::String.element_type(),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Null => 0u32.to_le_bytes().into(),
            Self::Bool(value) => vec![u8::from(*value)],
            Self::I64(value) => value.to_le_bytes().into(),
            Self::U64(value) => value.to_le_bytes().into(),
            Self::F64(value) => value.to_le_bytes().into(),
            Self::String(text) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

pub struct NewParameter<'a> {
    pub name: &'a str,
    pub ty: IlType,
    pub default: Option<IlConstant>,
    /// The constructor of an attribute that takes no arguments.
    pub attribute: Option<MetadataToken>,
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

/// A row that says all there is to know of something, so that one row serves every use of it.
#[derive(PartialEq, Eq, Hash)]
enum SharedRow {
    TypeRef { assembly: MetadataToken, full_name: String },
    MemberRef { owner: MetadataToken, name: String, signature: Vec<u8> },
    TypeSpec(Vec<u8>),
    StandAloneSig(Vec<u8>),
}

pub struct AssemblyBuilder {
    metadata: MetadataBuilder,
    method_bodies: Vec<u8>,
    shared_rows: HashMap<SharedRow, MetadataToken>,
    /// The type being defined, until it has its first property.
    type_without_properties: Option<MetadataToken>,
}

impl AssemblyBuilder {
    /// The assembly's version is 1.0.0.0.
    pub fn new(name: &str) -> Self {
        const GENERATION: TableCell = Short(0);
        const FIRST_GUID: TableCell = Long(1);
        const HASH_SHA1: TableCell = Long(0x8004);
        const NO_FLAGS: TableCell = Long(0);

        let mut metadata = MetadataBuilder::default();
        let file_name = metadata.add_string(&format!("{name}.dll"));
        let name = metadata.add_string(name);
        metadata.add_row(MetadataTable::Module, &[GENERATION, file_name, FIRST_GUID, EMPTY, EMPTY]);
        let row = [HASH_SHA1, Short(1), Short(0), Short(0), Short(0), NO_FLAGS, EMPTY, name, EMPTY];
        metadata.add_row(MetadataTable::Assembly, &row);

        let mut assembly = Self {
            metadata,
            method_bodies: Vec::new(),
            shared_rows: HashMap::new(),
            type_without_properties: None,
        };
        // The first type of every module holds its global members.
        assembly.define_type("", "<Module>", 0, None);
        assembly
    }

    pub fn refer_to_assembly(&mut self, name: &str, major_version: u16, key_token: &[u8]) -> MetadataToken {
        const NO_FLAGS: TableCell = Long(0);
        let name = self.metadata.add_string(name);
        let key = self.metadata.add_blob(key_token);
        let row = [Short(major_version), Short(0), Short(0), Short(0), NO_FLAGS, key, name, EMPTY, EMPTY];
        self.metadata.add_row(MetadataTable::AssemblyRef, &row)
    }

    pub fn refer_to_type(&mut self, assembly: MetadataToken, full_name: &str) -> MetadataToken {
        self.intern(SharedRow::TypeRef { assembly, full_name: full_name.into() })
    }

    pub fn refer_to_method(
        &mut self,
        owner: MetadataToken,
        name: &str,
        convention: CallingConvention,
        result: &IlType,
        parameters: &[IlType],
    ) -> MetadataToken {
        let signature = signature::method(convention, result, parameters);
        self.intern(SharedRow::MemberRef { owner, name: name.into(), signature })
    }

    pub fn refer_to_constructor(&mut self, owner: MetadataToken, parameters: &[IlType]) -> MetadataToken {
        self.refer_to_method(owner, ".ctor", CallingConvention::Instance, &IlType::Void, parameters)
    }

    pub fn refer_to_field(&mut self, owner: MetadataToken, name: &str, ty: &IlType) -> MetadataToken {
        self.intern(SharedRow::MemberRef { owner, name: name.into(), signature: signature::field(ty) })
    }

    /// A type as an instruction names it.
    pub fn token_of(&mut self, ty: &IlType) -> MetadataToken {
        match ty {
            IlType::Class(token) | IlType::Struct(token) => *token,
            _ => self.intern(SharedRow::TypeSpec(signature::type_spec(ty))),
        }
    }

    /// The operand of a `calli`.
    pub fn call_site(
        &mut self,
        convention: CallingConvention,
        result: &IlType,
        parameters: &[IlType],
    ) -> MetadataToken {
        self.intern(SharedRow::StandAloneSig(signature::method(convention, result, parameters)))
    }

    fn intern(&mut self, row: SharedRow) -> MetadataToken {
        if let Some(token) = self.shared_rows.get(&row) {
            return *token;
        }
        let token = self.add_shared_row(&row);
        self.shared_rows.insert(row, token);
        token
    }

    fn add_shared_row(&mut self, row: &SharedRow) -> MetadataToken {
        let metadata = &mut self.metadata;
        match row {
            SharedRow::TypeRef { assembly, full_name } => {
                let (namespace, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
                let scope = Coded(&tables::RESOLUTION_SCOPE, Some(*assembly));
                let name = metadata.add_string(name);
                let namespace = metadata.add_string(namespace);
                metadata.add_row(MetadataTable::TypeRef, &[scope, name, namespace])
            }
            SharedRow::MemberRef { owner, name, signature } => {
                let owner = Coded(&tables::MEMBER_REF_PARENT, Some(*owner));
                let name = metadata.add_string(name);
                let signature = metadata.add_blob(signature);
                metadata.add_row(MetadataTable::MemberRef, &[owner, name, signature])
            }
            SharedRow::TypeSpec(signature) => {
                let signature = metadata.add_blob(signature);
                metadata.add_row(MetadataTable::TypeSpec, &[signature])
            }
            SharedRow::StandAloneSig(signature) => {
                let signature = metadata.add_blob(signature);
                metadata.add_row(MetadataTable::StandAloneSig, &[signature])
            }
        }
    }

    /// The token of the type that will be defined after `skipped` others.
    pub fn upcoming_type(&self, skipped: usize) -> MetadataToken {
        let next = self.metadata.next_row(MetadataTable::TypeDef);
        MetadataToken { row: next.row + skipped as u32, ..next }
    }

    pub fn define_type(
        &mut self,
        namespace: &str,
        name: &str,
        flags: u32,
        base: Option<MetadataToken>,
    ) -> MetadataToken {
        let name = self.metadata.add_string(name);
        let namespace = self.metadata.add_string(namespace);
        let base = Coded(&tables::TYPE_DEF_OR_REF, base);
        let first_field = Row(self.metadata.next_row(MetadataTable::Field));
        let first_method = Row(self.metadata.next_row(MetadataTable::MethodDef));

        let row = [Long(flags), name, namespace, base, first_field, first_method];
        let token = self.metadata.add_row(MetadataTable::TypeDef, &row);
        self.type_without_properties = Some(token);
        token
    }

    /// Defines a public type inside `outer`.
    pub fn define_nested_type(
        &mut self,
        outer: MetadataToken,
        name: &str,
        flags: u32,
        base: Option<MetadataToken>,
    ) -> MetadataToken {
        let inner = self.define_type("", name, flags::nested_public(flags), base);
        self.metadata.add_row(MetadataTable::NestedClass, &[Row(inner), Row(outer)]);
        inner
    }

    pub fn define_field(&mut self, name: &str, flags: u16, ty: &IlType, constant: Option<&IlConstant>) {
        let name = self.metadata.add_string(name);
        let signature = self.metadata.add_blob(&signature::field(ty));
        let field = self.metadata.add_row(MetadataTable::Field, &[Short(flags), name, signature]);
        if let Some(constant) = constant {
            self.define_constant(field, constant);
        }
    }

    fn define_constant(&mut self, owner: MetadataToken, constant: &IlConstant) {
        let owner = Coded(&tables::HAS_CONSTANT, Some(owner));
        let value = self.metadata.add_blob(&constant.bytes());
        self.metadata
            .add_row(MetadataTable::Constant, &[Short(constant.element_type().into()), owner, value]);
    }

    pub fn define_method(&mut self, method: NewMethod) -> MetadataToken {
        let address = self.write_body(method.code);
        let implementation_flags = if method.is_inline { flags::AGGRESSIVE_INLINING } else { 0 };
        let static_flag =
            if method.convention == CallingConvention::Static { flags::STATIC_METHOD } else { 0 };

        let types: Vec<_> = method.parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        let signature = self.metadata.add_blob(&signature::method(method.convention, &method.result, &types));
        let name = self.metadata.add_string(method.name);
        let first_parameter = Row(self.metadata.next_row(MetadataTable::Param));
        for (position, parameter) in (1..).zip(&method.parameters) {
            self.define_parameter(position, parameter);
        }

        let flags = Short(method.flags | static_flag);
        let row = [Long(address), Short(implementation_flags), flags, name, signature, first_parameter];
        self.metadata.add_row(MetadataTable::MethodDef, &row)
    }

    /// `position` counts from 1.
    fn define_parameter(&mut self, position: u16, parameter: &NewParameter) {
        /// The prolog of an attribute's value, and then a count of no named arguments.
        const NO_ARGUMENTS: [u8; 4] = [1, 0, 0, 0];
        let flags = if parameter.default.is_some() { flags::PARAMETER_WITH_DEFAULT } else { 0 };
        let name = self.metadata.add_string(parameter.name);
        let token = self.metadata.add_row(MetadataTable::Param, &[Short(flags), Short(position), name]);

        if let Some(default) = &parameter.default {
            self.define_constant(token, default);
        }
        if parameter.attribute.is_some() {
            let owner = Coded(&tables::HAS_CUSTOM_ATTRIBUTE, Some(token));
            let constructor = Coded(&tables::CUSTOM_ATTRIBUTE_TYPE, parameter.attribute);
            let value = self.metadata.add_blob(&NO_ARGUMENTS);
            self.metadata.add_row(MetadataTable::CustomAttribute, &[owner, constructor, value]);
        }
    }

    /// Gives the body's address. Locals are not zeroed: generated code writes each before it reads it.
    fn write_body(&mut self, code: IlCode) -> u32 {
        /// The fat format, whose header is three words long.
        const FAT_HEADER: u16 = 0x3003;
        /// No generated method holds more than a tuple's items and a few operands.
        const MAX_STACK: u16 = 128;
        const BODY_ALIGNMENT: usize = 4;

        let address = pe_file::CODE_ADDRESS + self.method_bodies.len() as u32;
        let locals = match code.locals.as_slice() {
            [] => 0,
            types => self.intern(SharedRow::StandAloneSig(signature::locals(types))).encode(),
        };
        let instructions = code.finish();

        let out = &mut self.method_bodies;
        out.put_u16(FAT_HEADER);
        out.put_u16(MAX_STACK);
        out.put_u32(instructions.len() as u32);
        out.put_u32(locals);
        out.extend(instructions);
        out.align(BODY_ALIGNMENT);
        address
    }

    pub fn define_property(
        &mut self,
        name: &str,
        convention: CallingConvention,
        ty: &IlType,
        getter: MetadataToken,
        setter: Option<MetadataToken>,
    ) {
        const NO_FLAGS: TableCell = Short(0);
        const IS_SETTER: TableCell = Short(1);
        const IS_GETTER: TableCell = Short(2);

        let name = self.metadata.add_string(name);
        let signature = self.metadata.add_blob(&signature::property(convention, ty));
        let property = self.metadata.add_row(MetadataTable::Property, &[NO_FLAGS, name, signature]);
        if let Some(owner) = self.type_without_properties.take() {
            self.metadata.add_row(MetadataTable::PropertyMap, &[Row(owner), Row(property)]);
        }

        let property = Coded(&tables::HAS_SEMANTICS, Some(property));
        self.metadata.add_row(MetadataTable::MethodSemantics, &[IS_GETTER, Row(getter), property]);
        if let Some(setter) = setter {
            self.metadata.add_row(MetadataTable::MethodSemantics, &[IS_SETTER, Row(setter), property]);
        }
    }

    /// Gives the bytes of the file.
    pub fn finish(self) -> Vec<u8> {
        // The id need only differ between modules that differ, so it is made from the content.
        let mut hasher = DefaultHasher::new();
        self.method_bodies.hash(&mut hasher);
        let module_id = u128::from(hasher.finish()) << u64::BITS | self.shared_rows.len() as u128;

        pe_file::write(&self.method_bodies, &self.metadata.finish(module_id.to_le_bytes()))
    }
}
