//! Writes a call's arguments as `plait_value`s, and checks those that their C# types do not make right.

use super::{
    ARGUMENTS, HostCallWriter, Receiver, payload_at, required, room_for, second_word_at, tag_in_place,
    value_at,
};
use crate::csharp::ecma::{CallingConvention, IlLabel, IlOp, IlType};
use crate::csharp::generator::assembly::memory::check_enum;
use crate::csharp::generator::types::{BindingParameter, CSharpType};
use crate::csharp::protocol::ValueKind;
use crate::runtime::{EngineObject, NO_ENTITY, ObjectKind, ObjectType, StructType, Type, TypeNumber};

/// Whether generated code writes an argument by itself, which makes no garbage.
pub(super) fn is_direct(parameter: &BindingParameter) -> bool {
    let declared = required(&parameter.declared.ty);
    let has_code = matches!(declared, Type::Enum(_) | Type::Struct(_) | Type::Object(_))
        || tag_in_place(declared).is_some();
    has_code && !parameter.is_params
}

impl<'a> HostCallWriter<'a, '_> {
    /// Each parameter with its position, which is the same among the IL method's arguments and the function's.
    fn parameters(&self) -> impl Iterator<Item = (usize, &'a BindingParameter<'a>)> + use<'a> {
        (usize::from(self.method.receiver != Receiver::None)..).zip(self.method.parameters)
    }

    /// Sets the local `arguments`, and `frame` too if they go there.
    pub(super) fn reserve_arguments(&mut self) {
        if self.method.fits_in_frame() {
            self.emitter.require_game_thread(&mut self.code);
            let frame_word = self.emitter.shared_address(|shared| shared.host_call_frame().as_ptr().addr());
            self.code.native(frame_word).op(IlOp::LdindI).store(self.frame);
            self.code.load(self.frame).offset(ARGUMENTS);
        } else {
            self.load_argument_count();
            let value_pointer = self.emitter.value_pointer();
            self.emitter.call_core(
                &mut self.code,
                "Engine.AllocateArguments",
                &value_pointer,
                &[IlType::I32],
            );
        }
        self.code.store(self.arguments);
    }

    pub(super) fn load_argument_count(&mut self) {
        let fixed_count = self.function.fixed_count();
        self.code.int(fixed_count as i32);
        if self.function.variadic {
            let array = self.emitter.system_class("Array");
            self.code.load_argument(fixed_count);
            self.emitter.call_core(&mut self.code, "Outgoing.Length", &IlType::I32, &[array]);
            self.code.op(IlOp::Add);
        }
    }

    pub(super) fn write_arguments(&mut self) {
        for (position, parameter) in self.parameters() {
            if is_direct(parameter) {
                self.write_argument(position, parameter);
            } else {
                self.convert_argument(position, parameter);
            }
        }

        match self.method.receiver {
            Receiver::None => {}
            Receiver::Object => self.write_object(0),
            Receiver::Component => {
                let owner = self.emitter.owner_field();
                self.write_tag(0, ValueKind::Entity as u32);
                self.code.load(self.arguments).offset(payload_at(0));
                self.code.load_this().op_with(IlOp::Ldfld, owner).op(IlOp::StindI8);
            }
        }
    }

    fn write_tag(&mut self, position: usize, tag: u32) {
        self.code.load(self.arguments).offset(value_at(position)).int(tag as i32).op(IlOp::StindI4);
    }

    fn write_argument(&mut self, position: usize, parameter: &BindingParameter) {
        let declared = required(&parameter.declared.ty);
        let is_nullable = matches!(parameter.ty, CSharpType::Nullable(_));
        if !is_nullable && !matches!(declared, Type::Object(_)) {
            return self.write_value(position, parameter);
        }

        let done = self.code.new_label();
        self.write_tag(position, ValueKind::Nil as u32);
        if is_nullable {
            self.call_nullable(position, &parameter.ty, "get_HasValue", &IlType::Bool);
        } else {
            self.code.load_argument(position);
        }
        self.code.branch(IlOp::Brfalse, done);
        self.write_value(position, parameter);
        self.code.place(done);
    }

    fn call_nullable(&mut self, position: usize, nullable: &CSharpType, name: &str, result: &IlType) {
        let nullable = self.emitter.type_token(nullable);
        let method =
            self.emitter.assembly.refer_to_method(nullable, name, CallingConvention::Instance, result, &[]);
        self.code.load_argument_address(position).op_with(IlOp::Call, method);
    }

    /// Writes an argument that is not null.
    fn write_value(&mut self, position: usize, parameter: &BindingParameter) {
        match required(&parameter.declared.ty) {
            Type::Object(_) => return self.write_object(position),
            Type::Struct(declared) => self.reserve_struct(position, declared),
            declared => {
                self.write_tag(position, tag_in_place(declared).unwrap_or(ValueKind::Int as u32));
                self.code.load(self.arguments).offset(payload_at(position));
            }
        }

        if let CSharpType::Nullable(_) = parameter.ty {
            self.call_nullable(position, &parameter.ty, "GetValueOrDefault", &IlType::Parameter(0));
        } else {
            self.code.load_argument(position);
        }
        match parameter.ty.without_null() {
            CSharpType::Int => _ = self.code.op(IlOp::ConvI8).op(IlOp::StindI8),
            CSharpType::Float => _ = self.code.op(IlOp::ConvR8).op(IlOp::StindR8),
            ty => self.emitter.store_plain(&mut self.code, ty),
        }
    }

    /// Makes an argument point to room for a struct, and loads the address of that.
    fn reserve_struct(&mut self, position: usize, declared: &StructType) {
        if self.method.fits_in_frame() {
            let room = self.next_struct;
            self.next_struct += room_for(declared);
            self.point_to_struct(ARGUMENTS + value_at(position), declared, room);
            self.code.load(self.frame).offset(room);
            return;
        }

        self.code.load(self.arguments).offset(value_at(position));
        self.code.int(declared.number.0 as i32).int(declared.size as i32);
        let parameters = [self.emitter.value_pointer(), IlType::U32, IlType::I32];
        self.emitter.call_core(&mut self.code, "Outgoing.ReserveStruct", &IlType::Native, &parameters);
    }

    fn write_object(&mut self, position: usize) {
        let hold_class = self.emitter.core_type("Hosting.ObjectHold");
        let object_class = self.emitter.core_type("EngineObject");
        let assembly = &mut self.emitter.assembly;
        let hold = assembly.refer_to_field(object_class, "hold", &IlType::Class(hold_class));
        let record = assembly.refer_to_field(hold_class, "Record", &IlType::Native);
        let id = assembly.refer_to_field(hold_class, "Id", &IlType::U64);

        self.write_tag(position, ValueKind::Object as u32);
        self.code.load(self.arguments).offset(payload_at(position));
        self.code.load_argument(position).op_with(IlOp::Ldfld, hold).op_with(IlOp::Ldfld, record);
        self.code.offset(EngineObject::ADDRESS_OFFSET).op(IlOp::LdindI8).op(IlOp::StindI8);
        self.code.load(self.arguments).offset(second_word_at(position));
        self.code
            .load_argument(position)
            .op_with(IlOp::Ldfld, hold)
            .op_with(IlOp::Ldfld, id)
            .op(IlOp::StindI8);
    }

    /// Has ScriptCore write an argument that is not direct.
    fn convert_argument(&mut self, position: usize, parameter: &BindingParameter) {
        let (converter, taken_as) = match parameter.ty {
            _ if parameter.is_params => ("Outgoing.PutEach", self.emitter.system_class("Array")),
            CSharpType::String => ("Outgoing.Put", IlType::String),
            _ => ("Outgoing.Put", IlType::Object),
        };
        let value_pointer = self.emitter.value_pointer();
        self.code.load(self.arguments).offset(value_at(position)).load_argument(position);
        self.emitter.call_core(&mut self.code, converter, &IlType::Void, &[value_pointer, taken_as]);
    }

    /// Goes to `slow_path` for an argument that its C# type does not make right. Gives whether there can be any.
    pub(super) fn check_arguments(&mut self, slow_path: IlLabel) -> bool {
        let mut has_checks = false;
        // The slow path puts a default in place of nil, or refuses it.
        for (position, parameter) in self.parameters() {
            if matches!(parameter.ty, CSharpType::Nullable(_))
                || matches!(required(&parameter.declared.ty), Type::Object(_))
            {
                self.code.load(self.arguments).offset(value_at(position)).op(IlOp::LdindI4);
                self.code.int(ValueKind::Nil as i32).branch(IlOp::Beq, slow_path);
                has_checks = true;
            }
        }

        for (position, param) in self.function.params.iter().enumerate() {
            match required(&param.ty) {
                Type::Enum(declared) => {
                    let number = self.code.new_local(IlType::I64);
                    self.load_word(payload_at(position));
                    self.code.store(number);
                    check_enum(&mut self.code, number, declared, slow_path);
                }
                // The slow path knows when the engine must not be asked about no entity.
                Type::Entity => {
                    self.load_word(payload_at(position));
                    self.code.long(NO_ENTITY as i64).branch(IlOp::Beq, slow_path);
                }
                Type::Object(declared) => self.check_object(position, declared, slow_path),
                _ => continue,
            }
            has_checks = true;
        }
        has_checks
    }

    fn check_object(&mut self, position: usize, declared: &ObjectType, slow_path: IlLabel) {
        const WITHDRAWN: i64 = 0;
        self.load_word(payload_at(position));
        self.code.long(WITHDRAWN).branch(IlOp::Beq, slow_path);

        // Buffers of different elements may have one type in C#, as those of `u64` and of `entity` do.
        if let ObjectKind::Buffer(_) = declared.kind {
            self.load_word(second_word_at(position));
            self.code.int((u64::BITS - TypeNumber::BITS) as i32).op(IlOp::ShrUn);
            self.code.long(declared.number.0.into()).branch(IlOp::BneUn, slow_path);
        }
    }

    fn load_word(&mut self, offset: usize) {
        self.code.load(self.arguments).offset(offset).op(IlOp::LdindI8);
    }
}
