//! Builds an assembly one type at a time. A member belongs to the type that was defined last.

use super::code::{IlCode, IlOp};
use super::definitions::{IlConstant, NewMethod, NewParameter, NewProperty};
use super::metadata::MetadataBuilder;
use super::signature::{self, CallingConvention, IlType};
use super::tables::TableCell::{Coded, Long, Row, Short};
use super::tables::{self, MetadataTable, MetadataToken, TableCell};
use super::{PutBytes, flags, pe_file};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The empty entry of any heap.
const EMPTY: TableCell = Long(0);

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

    /// Appends an instruction that loads a string.
    pub fn load_string(&mut self, code: &mut IlCode, text: &str) {
        code.op_with_bytes(IlOp::Ldstr, &self.metadata.add_user_string(text).to_le_bytes());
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

    /// Gives a struct exactly this size.
    pub fn set_size(&mut self, ty: MetadataToken, size: usize) {
        const MOST_ALIGNMENT_BITS: u32 = 3;
        // With more alignment than its size has, a runtime may round the size up.
        let packing = 1 << size.trailing_zeros().min(MOST_ALIGNMENT_BITS);
        self.metadata.add_row(MetadataTable::ClassLayout, &[Short(packing), Long(size as u32), Row(ty)]);
    }

    pub fn set_offset(&mut self, field: MetadataToken, offset: usize) {
        self.metadata.add_row(MetadataTable::FieldLayout, &[Long(offset as u32), Row(field)]);
    }

    pub fn add_interface(&mut self, ty: MetadataToken, interface: MetadataToken) {
        let interface = Coded(&tables::TYPE_DEF_OR_REF, Some(interface));
        self.metadata.add_row(MetadataTable::InterfaceImpl, &[Row(ty), interface]);
    }

    /// Says that a method of `ty` implements one of an interface, whatever its own name is.
    pub fn add_implementation(&mut self, ty: MetadataToken, method: MetadataToken, declared: MetadataToken) {
        let [method, declared] = [method, declared].map(|each| Coded(&tables::METHOD_DEF_OR_REF, Some(each)));
        self.metadata.add_row(MetadataTable::MethodImpl, &[Row(ty), method, declared]);
    }

    /// The attribute's constructor takes nothing, or one string.
    pub fn add_attribute(&mut self, owner: MetadataToken, constructor: MetadataToken, text: Option<&str>) {
        const PROLOG: u16 = 1;
        let mut value = Vec::new();
        value.put_u16(PROLOG);
        if let Some(text) = text {
            value.put_compressed(text.len() as u32);
            value.extend(text.bytes());
        }
        value.put_u16(0); // the number of named arguments

        let owner = Coded(&tables::HAS_CUSTOM_ATTRIBUTE, Some(owner));
        let constructor = Coded(&tables::CUSTOM_ATTRIBUTE_TYPE, Some(constructor));
        let value = self.metadata.add_blob(&value);
        self.metadata.add_row(MetadataTable::CustomAttribute, &[owner, constructor, value]);
    }

    pub fn define_field(
        &mut self,
        name: &str,
        flags: u16,
        ty: &IlType,
        constant: Option<&IlConstant>,
    ) -> MetadataToken {
        let name = self.metadata.add_string(name);
        let signature = self.metadata.add_blob(&signature::field(ty));
        let field = self.metadata.add_row(MetadataTable::Field, &[Short(flags), name, signature]);
        if let Some(constant) = constant {
            self.define_constant(field, constant);
        }
        field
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
        let flags = match parameter {
            NewParameter { default: Some(_), .. } => flags::PARAMETER_WITH_DEFAULT,
            NewParameter { is_optional: true, .. } => flags::OPTIONAL_PARAMETER,
            _ => 0,
        };
        let name = self.metadata.add_string(parameter.name);
        let token = self.metadata.add_row(MetadataTable::Param, &[Short(flags), Short(position), name]);

        if let Some(default) = &parameter.default {
            self.define_constant(token, default);
        }
        if let Some(constructor) = parameter.attribute {
            self.add_attribute(token, constructor, None);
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

    pub fn define_property(&mut self, property: NewProperty) -> MetadataToken {
        const NO_FLAGS: TableCell = Short(0);
        const IS_SETTER: TableCell = Short(1);
        const IS_GETTER: TableCell = Short(2);

        let NewProperty { name, convention, ty, indices, getter, setter } = property;
        let name = self.metadata.add_string(name);
        let signature = self.metadata.add_blob(&signature::property(convention, ty, indices));
        let property = self.metadata.add_row(MetadataTable::Property, &[NO_FLAGS, name, signature]);
        if let Some(owner) = self.type_without_properties.take() {
            self.metadata.add_row(MetadataTable::PropertyMap, &[Row(owner), Row(property)]);
        }

        let owner = Coded(&tables::HAS_SEMANTICS, Some(property));
        self.metadata.add_row(MetadataTable::MethodSemantics, &[IS_GETTER, Row(getter), owner]);
        if let Some(setter) = setter {
            self.metadata.add_row(MetadataTable::MethodSemantics, &[IS_SETTER, Row(setter), owner]);
        }
        property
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
