//! Reads and writes what the engine has laid out: a field of a component or a struct, or an element.

use super::BindingsEmitter;
use super::methods::Signature;
use crate::csharp::ecma::{IlCode, IlLabel, IlLocal, IlOp, IlType, flags};
use crate::csharp::generator::types::CSharpType;
use crate::runtime::{Enum, FieldType, Layout};
use std::ops::Range;

/// Ends the name of the class that reads and writes the elements of one layout. `EngineTypes.cs` has it too.
const ELEMENTS_SUFFIX: &str = "$Elements";

/// Whose memory a value is stored in.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// Members that it has not declared stay as they are.
    Engine,
    /// A struct of the script's. An enum may be zero there, as it is in a new struct.
    Script,
}

/// The bytes that the declared fields cover, in as few ranges as can be.
fn declared_ranges(layout: &Layout) -> Vec<Range<usize>> {
    let mut scalars = Vec::new();
    layout.for_each_scalar(0, &mut |offset, size| scalars.push(offset..offset + size));
    scalars.sort_by_key(|scalar| scalar.start);

    let mut ranges: Vec<Range<usize>> = Vec::new();
    for scalar in scalars {
        match ranges.last_mut() {
            Some(last) if scalar.start <= last.end => last.end = last.end.max(scalar.end),
            _ => ranges.push(scalar),
        }
    }
    ranges
}

/// Goes to `not_a_member` unless the number in a local is a value of the enum.
pub fn check_enum(code: &mut IlCode, number: IlLocal, declared: &Enum, not_a_member: IlLabel) {
    let mut members: Vec<_> = declared.members.iter().map(|(_, member)| *member).collect();
    if declared.is_flags {
        let all_bits = members.iter().fold(0, |bits, member| bits | member);
        code.load(number).long(!all_bits).op(IlOp::And).long(0).branch(IlOp::BneUn, not_a_member);
        return;
    }
    members.sort_unstable();
    members.dedup();

    // Each run of consecutive members takes one comparison.
    let is_member = code.new_label();
    for run in members.chunk_by(|member, next| member + 1 == *next) {
        code.load(number).long(run[0]).op(IlOp::Sub).long(run.len() as i64).branch(IlOp::BltUn, is_member);
    }
    code.branch(IlOp::Br, not_a_member);
    code.place(is_member);
}

impl BindingsEmitter<'_> {
    pub(super) fn part_type(&mut self, layout: &Layout) -> IlType {
        self.il_type(&CSharpType::of_part(layout))
    }

    /// Replaces an address with what is there, as a [`CSharpType::of_part`].
    pub(super) fn load_part(&mut self, code: &mut IlCode, layout: &Layout) {
        match layout {
            Layout::Scalar(FieldType::Entity32) => {
                code.op(IlOp::LdindI4);
                self.call_core(code, "Parts.WidenEntity", &IlType::U64, &[IlType::U32]);
            }
            Layout::Enum(_, storage) => {
                self.load_plain(code, &CSharpType::of_scalar(*storage));
                code.op(if *storage == FieldType::U32 { IlOp::ConvU8 } else { IlOp::ConvI8 });
            }
            _ => self.load_plain(code, &CSharpType::of_part(layout)),
        }
    }

    /// Stores such a value at the address below it on the stack, or throws if it does not fit.
    pub(super) fn store_part(&mut self, code: &mut IlCode, layout: &Layout, destination: Destination) {
        match layout {
            Layout::Scalar(FieldType::Entity32) => {
                self.call_core(code, "Parts.NarrowEntity", &IlType::U32, &[IlType::U64]);
                code.op(IlOp::StindI4);
            }
            Layout::Enum(declared, storage) => self.store_enum(code, declared, *storage, destination),
            _ if layout.has_parts() && destination == Destination::Engine => {
                self.store_declared_fields(code, layout)
            }
            _ => self.store_plain(code, &CSharpType::of_part(layout)),
        }
    }

    fn store_enum(
        &mut self,
        code: &mut IlCode,
        declared: &Enum,
        storage: FieldType,
        destination: Destination,
    ) {
        let address = code.new_local(IlType::Reference(Box::new(IlType::U8)));
        let number = code.new_local(IlType::I64);
        let not_a_member = code.new_label();
        let fits = code.new_label();

        code.store(number).store(address);
        if destination == Destination::Script {
            code.load(number).long(0).branch(IlOp::Beq, fits);
        }
        check_enum(code, number, declared, not_a_member);
        code.branch(IlOp::Br, fits);

        code.place(not_a_member);
        code.load(number).int(declared.is_flags.into());
        self.assembly.load_string(code, &declared.name);
        self.call_thrower(code, "Parts.ThrowNotAMember", &[IlType::I64, IlType::Bool, IlType::String]);

        code.place(fits);
        code.load(address).load(number);
        if storage.size() < size_of::<i64>() {
            code.op(IlOp::ConvI4);
        }
        self.store_plain(code, &CSharpType::of_scalar(storage));
    }

    fn store_declared_fields(&mut self, code: &mut IlCode, layout: &Layout) {
        let ranges = declared_ranges(layout);
        if ranges.first() == Some(&(0..layout.size())) {
            return self.store_plain(code, &CSharpType::of_part(layout));
        }

        let value = code.new_local(self.part_type(layout));
        code.store(value);
        for range in ranges {
            code.op(IlOp::Dup).offset(range.start).load_address_of(value).offset(range.start);
            code.int(range.len() as i32).op(IlOp::Cpblk);
        }
        code.op(IlOp::Pop);
    }

    /// The subclass of ScriptCore's `Elements<T>` for a layout with this name.
    pub(super) fn define_elements(&mut self, name: &str, layout: &Layout) {
        let ty = self.part_type(layout);
        let base = self.generic_core_class("Hosting.Elements", vec![ty.clone()]);
        let base = self.assembly.token_of(&base);
        self.assembly.define_type("", &format!("{name}{ELEMENTS_SUFFIX}"), flags::INTERNAL_CLASS, Some(base));

        let base_constructor = self.assembly.refer_to_constructor(base, &[IlType::I32]);
        let mut construct = IlCode::default();
        construct.load_this().int(layout.size() as i32).op_with(IlOp::Call, base_constructor);
        self.define_method(".ctor", flags::CONSTRUCTOR, Signature::of_instance(&IlType::Void), construct);

        let mut load = IlCode::default();
        load.load_argument(1);
        self.load_part(&mut load, layout);
        self.define_method(
            "Load",
            flags::OVERRIDE,
            Signature::of_instance(&ty).taking("at", &IlType::Native),
            load,
        );

        let mut define_store = |name, destination| {
            let mut store = IlCode::default();
            store.load_argument(1).load_argument(2);
            self.store_part(&mut store, layout, destination);
            let signature =
                Signature::of_instance(&IlType::Void).taking("at", &IlType::Native).taking("value", &ty);
            self.define_method(name, flags::OVERRIDE, signature, store);
        };
        define_store("Store", Destination::Engine);
        if layout.has_parts() {
            define_store("Copy", Destination::Script);
        }
    }

    /// Loads a new object of that class.
    pub(super) fn new_elements(&mut self, code: &mut IlCode, name: &str) {
        let constructor = self.assembly.refer_to_constructor(self.elements_tokens[name], &[]);
        code.op_with(IlOp::Newobj, constructor);
    }
}
