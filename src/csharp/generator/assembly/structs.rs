//! Defines the members of the engine's structs. Each has the engine's size and offsets, so it is copied as bytes.

use super::BindingsEmitter;
use super::memory::Destination;
use super::methods::Signature;
use crate::csharp::ecma::{
    CallingConvention, IlCode, IlLocal, IlOp, IlType, MetadataToken, NewParameter, flags,
};
use crate::csharp::generator::classes::BindingClass;
use crate::csharp::generator::layouts::{holds_entity, is_plain_field};
use crate::csharp::generator::types::CSharpType;
use crate::runtime::{Field, Layout, StructType};

fn overlap(a: &Field, b: &Field) -> bool {
    a.offset < b.offset + b.layout.size() && b.offset < a.offset + a.layout.size()
}

impl BindingsEmitter<'_> {
    pub(super) fn define_struct_members(&mut self, class: &BindingClass, declared: &'static StructType) {
        let token = self.class_tokens[&declared.name];
        self.assembly.set_size(token, declared.size);
        for field in &declared.fields {
            let member = self.define_struct_field(&class.member_name(&field.name), field);
            self.mark_if_entity(member, &field.layout);
        }
        self.define_struct_constructor(token, &declared.fields);
        self.define_value_methods(token, &Layout::Struct(declared));
    }

    /// Gives the public member. Each field has one in the metadata too, in order, which `Structs.cs` relies on.
    fn define_struct_field(&mut self, name: &str, field: &Field) -> MetadataToken {
        let ty = self.part_type(&field.layout);
        if is_plain_field(&field.layout) {
            let token = self.assembly.define_field(name, flags::PUBLIC_FIELD, &ty, None);
            self.assembly.set_offset(token, field.offset);
            return token;
        }

        let storage = if let Layout::Enum(_, integer) = field.layout {
            CSharpType::of_scalar(integer)
        } else {
            CSharpType::UInt
        };
        let storage = self.il_type(&storage);
        let storage =
            self.assembly.define_field(&format!("<{name}>Storage"), flags::PRIVATE_FIELD, &storage, None);
        self.assembly.set_offset(storage, field.offset);

        let mut get = IlCode::default();
        get.load_this().offset(field.offset);
        self.load_part(&mut get, &field.layout);
        let mut set = IlCode::default();
        set.load_this().offset(field.offset).load_argument(1);
        self.store_part(&mut set, &field.layout, Destination::Script);
        self.define_accessors(name, CallingConvention::Instance, &ty, get, Some(set))
    }

    /// An entity in a struct is a `ulong`, and is saved as an entity for this mark.
    pub(super) fn mark_if_entity(&mut self, member: MetadataToken, layout: &Layout) {
        if holds_entity(layout) {
            let attribute = self.core_type("EntityIdAttribute");
            self.mark(member, attribute);
        }
    }

    fn define_struct_constructor(&mut self, token: MetadataToken, fields: &[Field]) {
        let mut parameters = Vec::new();
        let mut code = IlCode::default();
        code.load_this().op_with(IlOp::Initobj, token);
        for (position, field) in (1..).zip(fields) {
            let ty = self.part_type(&field.layout);
            let stored = code.new_label();
            // In a union, the zero for an argument that was left out must not overwrite an earlier one.
            if fields[..position - 1].iter().any(|earlier| overlap(earlier, field)) {
                code.load_argument(position);
                self.call_generic_core(
                    &mut code,
                    "Part.IsZero",
                    ty.clone(),
                    &IlType::Bool,
                    &[IlType::Parameter(0)],
                );
                code.branch(IlOp::Brtrue, stored);
            }
            parameters.push(NewParameter { is_optional: position > 1, ..NewParameter::new(&field.name, ty) });
            code.load_this().offset(field.offset).load_argument(position);
            self.store_part(&mut code, &field.layout, Destination::Script);
            code.place(stored);
        }
        let signature = Signature::of_instance(&IlType::Void).taking_all(parameters);
        self.define_inline(".ctor", flags::CONSTRUCTOR, signature, code);
    }

    /// Equality, hashing and printing, for a struct or a fixed array. They look only at the declared fields.
    pub(super) fn define_value_methods(&mut self, token: MetadataToken, layout: &Layout) {
        let equals = self.define_typed_equals(token, layout);
        self.define_equality(token, equals);
        self.define_hash(layout);

        let mut code = IlCode::default();
        code.load_this().op_with(IlOp::Ldobj, token).op_with(IlOp::Box, token);
        self.call_core(&mut code, "Structs.Describe", &IlType::String, &[IlType::Object]);
        self.define_method("ToString", flags::OVERRIDE, Signature::of_instance(&IlType::String), code);
    }

    /// Writes what `visit` does for each field or element, whose offset is then in the local.
    fn for_each_part(
        &mut self,
        code: &mut IlCode,
        layout: &Layout,
        visit: impl Fn(&mut Self, &mut IlCode, &Layout, IlLocal),
    ) {
        let offset = code.new_local(IlType::I32);
        match layout {
            Layout::Struct(declared) => {
                for field in &declared.fields {
                    code.int(field.offset as i32).store(offset);
                    visit(self, code, &field.layout, offset);
                }
            }
            Layout::Array(element, _) => {
                code.count(offset, element.size(), layout.size(), |code| visit(self, code, element, offset));
            }
            _ => unreachable!("only structs and arrays have parts"),
        }
    }

    fn define_typed_equals(&mut self, token: MetadataToken, layout: &Layout) -> MetadataToken {
        let ty = IlType::Struct(token);
        let equatable = self.generic_system_class("IEquatable", vec![ty.clone()]);
        let equatable = self.assembly.token_of(&equatable);
        self.assembly.add_interface(token, equatable);

        let mut code = IlCode::default();
        let differs = code.new_label();
        self.for_each_part(&mut code, layout, |emitter, code, part, offset| {
            code.load_this().load(offset).op(IlOp::Add);
            emitter.load_part(code, part);
            code.load_argument_address(1).load(offset).op(IlOp::Add);
            emitter.load_part(code, part);
            let part = emitter.part_type(part);
            let parameters = [IlType::Parameter(0), IlType::Parameter(0)];
            emitter.call_generic_core(code, "Part.AreEqual", part, &IlType::Bool, &parameters);
            code.branch(IlOp::Brfalse, differs);
        });
        code.int(1).op(IlOp::Ret).place(differs);
        code.int(0);

        let signature = Signature::of_instance(&IlType::Bool).taking("other", &ty);
        self.define_method("Equals", flags::PUBLIC_METHOD | flags::IMPLEMENTS, signature, code)
    }

    fn define_equality(&mut self, token: MetadataToken, equals: MetadataToken) {
        let mut code = IlCode::default();
        let is_same_type = code.new_label();
        code.load_argument(1).op_with(IlOp::Isinst, token).branch(IlOp::Brtrue, is_same_type);
        code.int(0).op(IlOp::Ret).place(is_same_type);
        code.load_this().load_argument(1).op_with(IlOp::UnboxAny, token).op_with(IlOp::Call, equals);
        let signature = Signature::of_instance(&IlType::Bool).taking("other", &IlType::Object);
        self.define_method("Equals", flags::OVERRIDE, signature, code);

        let ty = IlType::Struct(token);
        for (name, wanted) in [("op_Equality", true), ("op_Inequality", false)] {
            let mut code = IlCode::default();
            code.load_argument_address(0).load_argument(1).op_with(IlOp::Call, equals);
            code.int(wanted.into()).op(IlOp::Ceq);
            let signature = Signature::of_static(&IlType::Bool).taking("a", &ty).taking("b", &ty);
            self.define_method(name, flags::ACCESSOR, signature, code);
        }
    }

    fn define_hash(&mut self, layout: &Layout) {
        let mut code = IlCode::default();
        let hash = code.new_local(IlType::I32);
        code.int(0).store(hash);
        self.for_each_part(&mut code, layout, |emitter, code, part, offset| {
            code.load(hash).load_this().load(offset).op(IlOp::Add);
            emitter.load_part(code, part);
            let part = emitter.part_type(part);
            emitter.call_generic_core(
                code,
                "Part.Mix",
                part,
                &IlType::I32,
                &[IlType::I32, IlType::Parameter(0)],
            );
            code.store(hash);
        });
        code.load(hash);
        self.define_method("GetHashCode", flags::OVERRIDE, Signature::of_instance(&IlType::I32), code);
    }
}
