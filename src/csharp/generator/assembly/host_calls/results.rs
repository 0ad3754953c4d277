//! Makes room for a call's results, checks those that the engine has left there, and reads them.

use super::{
    CONTEXT_END, CONTEXT_NEXT, CONTEXT_SPILL, HostCallWriter, RESULTS, STRUCTS_END, payload_at, required,
    tag_in_place, value_at,
};
use crate::csharp::ecma::{IlLabel, IlOp, IlType};
use crate::csharp::generator::types::CSharpType;
use crate::csharp::protocol::ValueKind;
use crate::runtime::{StructType, Type};

impl HostCallWriter<'_, '_> {
    /// The struct that the engine returns straight into the frame, if there is one and it has room there.
    fn struct_in_frame(&self) -> Option<&'static StructType> {
        self.function.struct_result().filter(|declared| self.next_struct + declared.size <= STRUCTS_END)
    }

    /// Sets the local `results`, and has the frame's context lead there.
    pub(super) fn reserve_results(&mut self) {
        self.code.load(self.frame).offset(RESULTS).store(self.results);
        if let Some(declared) = self.struct_in_frame() {
            // As `HostContext::for_struct` does.
            self.point_to_struct(RESULTS, declared, self.next_struct);
            self.code.load(self.frame).offset(CONTEXT_NEXT).native(0).op(IlOp::StindI);
            self.code.load(self.frame).offset(CONTEXT_END).native(0).op(IlOp::StindI);
            return;
        }

        let size = value_at(self.function.results.len());
        self.code.load(self.frame).offset(CONTEXT_NEXT).load(self.results).op(IlOp::StindI);
        self.code.load(self.frame).offset(CONTEXT_END).load(self.results).offset(size).op(IlOp::StindI);
    }

    /// Goes to `regular` if the results in the frame are good as they stand; see `HostContext`.
    pub(super) fn check_results(&mut self, regular: IlLabel) {
        let results = &self.function.results;
        let tags: Option<Vec<_>> = match self.struct_in_frame() {
            Some(_) => Some(vec![ValueKind::Struct as u32]),
            None => results.iter().map(|ty| tag_in_place(required(ty))).collect(),
        };
        let Some(tags) = tags else { return };

        let irregular = self.code.new_label();
        self.code.load(self.frame).offset(CONTEXT_SPILL).op(IlOp::LdindI).branch(IlOp::Brtrue, irregular);
        self.code.load(self.frame).offset(CONTEXT_NEXT).op(IlOp::LdindI);
        self.code.load(self.frame).offset(RESULTS + value_at(results.len())).branch(IlOp::BneUn, irregular);
        for (position, tag) in tags.into_iter().enumerate() {
            self.check_result(position, tag, irregular);
        }
        self.code.branch(IlOp::Br, regular);
        self.code.place(irregular);
    }

    fn check_result(&mut self, position: usize, tag: u32, irregular: IlLabel) {
        let declared = &self.function.results[position];
        let is_good = self.code.new_label();
        if let Type::Optional(_) = declared {
            self.branch_if_nil(position, is_good);
        }
        self.code.load(self.frame).offset(RESULTS + value_at(position)).op(IlOp::LdindI4);
        self.code.int(tag as i32).branch(IlOp::BneUn, irregular);

        if *required(declared) == Type::Int32 {
            self.code.load(self.frame).offset(RESULTS + payload_at(position)).op(IlOp::LdindI8);
            self.code.op(IlOp::Dup).op(IlOp::ConvI4).op(IlOp::ConvI8).branch(IlOp::BneUn, irregular);
        }
        self.code.place(is_good);
    }

    fn branch_if_nil(&mut self, position: usize, target: IlLabel) {
        self.code.load(self.results).offset(value_at(position)).op(IlOp::LdindI4);
        self.code.int(ValueKind::Nil as i32).branch(IlOp::Beq, target);
    }

    /// Leaves the method's result on the stack. Several make a tuple.
    pub(super) fn read_results(&mut self) {
        for (position, declared) in self.function.results.iter().enumerate() {
            match declared {
                Type::Optional(inner) => {
                    self.read_optional(position, inner, &CSharpType::of_result(declared))
                }
                _ => self.read_result(position, declared),
            }
        }

        let returned = CSharpType::returned_by(self.function);
        if let CSharpType::Tuple(items) = &returned {
            let tuple = self.emitter.type_token(&returned);
            let parameters: Vec<_> = (0..items.len() as u8).map(IlType::Parameter).collect();
            let constructor = self.emitter.assembly.refer_to_constructor(tuple, &parameters);
            self.code.op_with(IlOp::Newobj, constructor);
        }
    }

    fn read_optional(&mut self, position: usize, inner: &Type, ty: &CSharpType) {
        let token = self.emitter.type_token(ty);
        let result = self.code.new_local(self.emitter.il_type(ty));
        let is_nil = self.code.new_label();
        let done = self.code.new_label();

        self.branch_if_nil(position, is_nil);
        if let CSharpType::Nullable(_) = ty {
            self.code.load_address_of(result);
            self.read_result(position, inner);
            let constructor = self.emitter.assembly.refer_to_constructor(token, &[IlType::Parameter(0)]);
            self.code.op_with(IlOp::Call, constructor).branch(IlOp::Br, done);
            self.code.place(is_nil);
            self.code.load_address_of(result).op_with(IlOp::Initobj, token);
        } else {
            self.read_result(position, inner);
            self.code.store(result).branch(IlOp::Br, done);
            self.code.place(is_nil);
            self.code.op(IlOp::Ldnull).store(result);
        }
        self.code.place(done);
        self.code.load(result);
    }

    fn read_result(&mut self, position: usize, declared: &Type) {
        let ty = CSharpType::of_result(declared);
        let converter = match declared {
            Type::String => "Incoming.ToText",
            Type::List => "Incoming.ToList",
            Type::Map => "Incoming.ToMap",
            Type::Function => "Incoming.ToFunction",
            Type::Any | Type::Object(_) => "Incoming.ToObject",
            Type::ListOf(item) => {
                let array = IlType::Array(Box::new(IlType::Parameter(0)));
                return self.convert_generic(position, "TypedValue.ToArray", item, &array);
            }
            Type::Pending(result) => {
                let result = result.as_deref().unwrap_or(&Type::Any);
                let task =
                    self.emitter.generic_system_class("Threading.Tasks.Task", vec![IlType::Parameter(0)]);
                return self.convert_generic(position, "PendingResult.TaskOf", result, &task);
            }
            _ => return self.read_in_place(position, &ty),
        };

        let is_object = matches!(declared, Type::Object(_));
        let result = if is_object { IlType::Object } else { self.emitter.il_type(&ty) };
        let value_pointer = self.emitter.value_pointer();
        self.code.load(self.results).offset(value_at(position));
        self.emitter.call_core(&mut self.code, converter, &result, &[value_pointer]);
        if is_object {
            self.code.op_with(IlOp::Castclass, self.emitter.type_token(&ty));
        }
    }

    /// Has a class of ScriptCore that is generic in `inner` convert a result.
    fn convert_generic(&mut self, position: usize, converter: &str, inner: &Type, result: &IlType) {
        let inner = self.emitter.il_type(&CSharpType::of_result(inner));
        let value_pointer = self.emitter.value_pointer();
        self.code.load(self.results).offset(value_at(position));
        self.emitter.call_generic_core(&mut self.code, converter, inner, result, &[value_pointer]);
    }

    fn read_in_place(&mut self, position: usize, ty: &CSharpType) {
        self.code.load(self.results).offset(payload_at(position));
        match ty {
            CSharpType::Int => _ = self.code.op(IlOp::LdindI8).op(IlOp::ConvI4),
            CSharpType::Float => _ = self.code.op(IlOp::LdindR8).op(IlOp::ConvR4),
            CSharpType::Struct(_) => self.emitter.load_plain(self.code.op(IlOp::LdindI), ty),
            _ => self.emitter.load_plain(&mut self.code, ty),
        }
    }
}
