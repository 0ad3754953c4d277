//! The methods that call host functions. Each writes its arguments as `plait_value`s, makes the call as `host_call`
//! describes, and reads the results in place.

use super::emit::{Emitter, literal};
use super::model::{self, Argument, Cs};
use crate::csharp::ecma::{Code, Convention, Label, Method, Op, Parameter, Token, Ty, flags};
use crate::csharp::interop::host_call::{self, FRAME_ARGUMENTS, FRAME_RESULTS, HostCallFrame, HostCallSite};
use crate::runtime::{Enum, HostContext, HostFunction, NO_ENTITY, Property, Type, Value};
use std::mem::offset_of;
use std::sync::Arc;

const VALUE: usize = size_of::<Value>();
const PAYLOAD: usize = 8;

impl Argument<'_> {
    /// The tag of an argument that is written with two stores.
    fn plain_tag(&self) -> Option<u32> {
        match (&self.ty, &self.declared.ty) {
            (Cs::Nullable(_) | Cs::Array(_), _) => None,
            (_, Type::Enum(_)) => Type::Int.plain_tag(),
            (_, declared) => declared.plain_tag(),
        }
    }
}

impl Emitter<'_> {
    pub fn function(&mut self, function: &Arc<HostFunction>) {
        for arguments in model::overloads(function) {
            self.host_method(
                function.short_name(),
                flags::PUBLIC_METHOD,
                function,
                function.is_method(),
                &arguments,
            );
        }
    }

    pub fn property(&mut self, property: &Property) {
        let (name, ty) = (&property.name, Cs::given(&property.ty));
        let get = self.host_method(&format!("get_{name}"), flags::ACCESSOR, &property.get, true, &[]);
        let set = property.set.as_ref().map(|set| {
            let value =
                Argument { declared: &set.params[1], ty: ty.clone(), default: None, is_params: false };
            self.host_method(&format!("set_{name}"), flags::ACCESSOR, set, true, &[value])
        });
        let ty = self.ty(&ty);
        self.assembly.define_property(name, Convention::Instance, &ty, get, set);
    }

    fn host_method(
        &mut self,
        name: &str,
        flags: u16,
        function: &Arc<HostFunction>,
        on_component: bool,
        arguments: &[Argument],
    ) -> Token {
        let params = self.system_type("ParamArrayAttribute");
        let params = self.assembly.refer_to_method(params, ".ctor", Convention::Instance, &Ty::Void, &[]);
        let parameters = arguments.iter().map(|argument| Parameter {
            name: &argument.declared.name,
            ty: self.ty(&argument.ty),
            default: argument.default.map(literal),
            attribute: argument.is_params.then_some(params),
        });
        let parameters = parameters.collect();
        let in_frame = function.params.len() <= FRAME_ARGUMENTS
            && arguments.iter().all(|argument| argument.plain_tag().is_some());
        let method = Method {
            name,
            flags,
            inlining: if in_frame { flags::INLINE } else { 0 },
            convention: if on_component { Convention::Instance } else { Convention::Static },
            result: self.ty(&Cs::results(function)),
            parameters,
            code: self.host_call(function, on_component, arguments, in_frame),
        };
        self.assembly.define_method(method)
    }

    /// Arguments go in the shared's frame, or with all that they point to on ScriptCore's scratch stack.
    fn host_call(
        &mut self,
        function: &Arc<HostFunction>,
        on_component: bool,
        arguments: &[Argument],
        in_frame: bool,
    ) -> Code {
        let mut code = Code::default();
        let [frame, values, results] = [(); 3].map(|()| code.local(Ty::Native));
        if in_frame {
            self.require_game_thread(&mut code);
            code.address(self.shared_word(|shared| shared.host_call_frame().as_ptr().addr()))
                .op(Op::LdindI)
                .var(Op::Stloc, frame);
            code.var(Op::Ldloc, frame).offset(offset_of!(HostCallFrame, arguments));
        } else {
            self.count_arguments(&mut code, function);
            let pointer = self.value_pointer();
            self.call_core(&mut code, "Engine.AllocateArguments", &pointer, &[Ty::I32]);
        }
        code.var(Op::Stloc, values);

        if on_component {
            code.var(Op::Ldloc, values).int(Value::Entity(0).tag() as i32).op(Op::StindI4);
            code.var(Op::Ldloc, values).offset(PAYLOAD).var(Op::Ldarg, 0);
            code.with(Op::Ldfld, self.owner_field()).op(Op::StindI8);
        }
        for (position, argument) in (on_component.into()..).zip(arguments) {
            self.write_argument(&mut code, values, position, argument);
        }

        let call = self.target.map(|target| HostCallSite::new(target.shared, function));
        let call_address = call.as_ref().map_or(0, |call| Arc::as_ptr(call).addr());
        self.host_call_sites.extend(call);
        let (succeeded, irregular, unchecked, answered) =
            (code.label(), code.label(), code.label(), code.label());
        let direct = in_frame
            && function.results.len() <= FRAME_RESULTS
            && function.results.iter().all(|ty| ty.plain_tag().is_some());
        let entities =
            Vec::from_iter((0..function.params.len()).filter(|i| function.params[*i].ty == Type::Entity));
        if direct {
            for (position, argument) in (on_component.into()..).zip(arguments) {
                if let Type::Enum(declared) = &argument.declared.ty {
                    check_member(&mut code, position, declared, unchecked);
                }
            }
            for position in &entities {
                // `checked` knows when the engine must not be asked about no entity.
                code.var(Op::Ldloc, values).offset(position * VALUE + PAYLOAD).op(Op::LdindI8);
                code.long(NO_ENTITY as i64).branch(Op::Beq, unchecked);
            }
            self.call_engine(&mut code, function, frame, results);
            check_results(&mut code, function, frame, irregular);
            code.branch(Op::Br, succeeded).place(irregular);
            code.address(call_address).var(Op::Ldloc, frame).address(host_call::finish as *const () as usize);
            self.call_native(&mut code, &Ty::Native, &[Ty::Native, Ty::Native], false);
        }
        let has_enum = arguments.iter().any(|argument| matches!(argument.ty, Cs::Enum(_)));
        if !direct || has_enum || !entities.is_empty() {
            if direct {
                code.branch(Op::Br, answered).place(unchecked);
            }
            self.count_arguments(code.address(call_address).var(Op::Ldloc, values), function);
            code.op(Op::ConvI).address(host_call::call_checked as *const () as usize);
            self.call_native(&mut code, &Ty::Native, &[Ty::Native, Ty::Native, Ty::Native], false);
        }
        code.place(answered);
        code.var(Op::Stloc, results);
        if !in_frame {
            let any_pointer = Ty::Pointer(Box::new(Ty::Void));
            self.call_core(code.var(Op::Ldloc, values), "Scratch.Release", &Ty::Void, &[any_pointer]);
        }

        code.var(Op::Ldloc, results).branch(Op::Brtrue, succeeded);
        self.throw(&mut code, "Engine.ThrowFailure", &[]);
        code.place(succeeded);
        self.read_results(&mut code, results, function);
        code.op(Op::Ret);
        code
    }

    fn count_arguments(&mut self, code: &mut Code, function: &HostFunction) {
        let fixed = function.params.len() - usize::from(function.variadic);
        code.int(fixed as i32);
        if function.variadic {
            let array = Ty::Class(self.system_type("Array"));
            self.call_core(code.var(Op::Ldarg, fixed as u16), "Outgoing.Length", &Ty::I32, &[array]);
            code.op(Op::Add);
        }
    }

    /// Calls the engine's own function with the arguments in the frame, and has it write its results there too.
    fn call_engine(&mut self, code: &mut Code, function: &HostFunction, frame: u16, results: u16) {
        let epoch = self.epoch_address();
        let cross = |code: &mut Code| {
            code.address(epoch).address(epoch).op(Op::LdindI8).long(1).op(Op::Add).op(Op::StindI8);
        };
        code.var(Op::Ldloc, frame).offset(offset_of!(HostCallFrame, results)).var(Op::Stloc, results);
        for (word, distance) in
            [(offset_of!(HostContext, next), 0), (offset_of!(HostContext, end), function.results.len())]
        {
            code.var(Op::Ldloc, frame)
                .offset(word)
                .var(Op::Ldloc, results)
                .offset(distance * VALUE)
                .op(Op::StindI);
        }
        cross(code);
        let (callback, user) = function.closure.parts();
        code.var(Op::Ldloc, frame).var(Op::Ldloc, frame).offset(offset_of!(HostCallFrame, arguments));
        code.address(function.params.len()).address(user.addr()).address(callback as usize);
        self.call_native(code, &Ty::Void, &[Ty::Native, Ty::Native, Ty::Native, Ty::Native], false);
        cross(code);
    }

    fn write_argument(&mut self, code: &mut Code, values: u16, position: u16, argument: &Argument) {
        let (at, ty) = (usize::from(position) * VALUE, self.ty(&argument.ty));
        code.var(Op::Ldloc, values).offset(at);
        if let Some(tag) = argument.plain_tag() {
            code.int(tag as i32).op(Op::StindI4);
            code.var(Op::Ldloc, values).offset(at + PAYLOAD).var(Op::Ldarg, position);
            return self.store(code, &argument.ty);
        }
        code.var(Op::Ldarg, position);
        let (method, takes) = match &argument.ty {
            Cs::Array(_) => ("Outgoing.PutEach", Ty::Class(self.system_type("Array"))),
            Cs::Keyword("string") => ("Outgoing.Put", Ty::String),
            _ => ("Outgoing.Put", Ty::Object),
        };
        if let Cs::Nullable(_) = argument.ty {
            code.with(Op::Box, self.assembly.token_of(&ty));
        }
        let pointer = self.value_pointer();
        self.call_core(code, method, &Ty::Void, &[pointer, takes]);
    }

    fn read_results(&mut self, code: &mut Code, results: u16, function: &HostFunction) {
        let (all, pointer) = (Cs::results(function), self.value_pointer());
        let all_ty = self.ty(&all);
        for (position, declared) in function.results.iter().enumerate() {
            let result = Cs::given(declared);
            code.var(Op::Ldloc, results).offset(position * VALUE);
            let reader = match declared {
                Type::String => "Incoming.ToText",
                Type::List => "Incoming.ToList",
                Type::Map => "Incoming.ToMap",
                Type::Function => "Incoming.ToFunction",
                Type::Any => "Incoming.ToObject",
                _ => {
                    self.load(code.offset(PAYLOAD), &result);
                    continue;
                }
            };
            let ty = self.ty(&result);
            self.call_core(code, reader, &ty, std::slice::from_ref(&pointer));
        }
        if let Cs::Tuple(items) = all {
            let (tuple, takes) =
                (self.assembly.token_of(&all_ty), Vec::from_iter((0..items.len() as u8).map(Ty::Parameter)));
            code.with(
                Op::Newobj,
                self.assembly.refer_to_method(tuple, ".ctor", Convention::Instance, &Ty::Void, &takes),
            );
        }
    }

    /// Replaces an address with the plain value that is there.
    pub fn load(&mut self, code: &mut Code, ty: &Cs) {
        match self.ty(ty) {
            Ty::Bool => code.op(Op::LdindU1).int(0).op(Op::CgtUn),
            Ty::I8 => code.op(Op::LdindI1),
            Ty::U8 => code.op(Op::LdindU1),
            Ty::I16 => code.op(Op::LdindI2),
            Ty::U16 => code.op(Op::LdindU2),
            Ty::I32 | Ty::U32 => code.op(Op::LdindI4),
            Ty::F32 => code.op(Op::LdindR4),
            Ty::F64 => code.op(Op::LdindR8),
            Ty::Struct(token) => code.with(Op::Ldobj, token),
            entity @ Ty::Class(_) => {
                self.call_core(code.op(Op::LdindI8), "Instances.EntityOf", &entity, &[Ty::U64]);
                code
            }
            _ => code.op(Op::LdindI8),
        };
    }

    /// Stores the plain value on top of the stack at the address below it.
    pub fn store(&mut self, code: &mut Code, ty: &Cs) {
        match self.ty(ty) {
            Ty::Bool | Ty::I8 | Ty::U8 => code.op(Op::StindI1),
            Ty::I16 | Ty::U16 => code.op(Op::StindI2),
            Ty::I32 | Ty::U32 => code.op(Op::StindI4),
            Ty::F32 => code.op(Op::StindR4),
            Ty::F64 => code.op(Op::StindR8),
            Ty::Struct(token) => code.with(Op::Stobj, token),
            Ty::Class(entity) => {
                let id = self.assembly.refer_to_method(
                    entity,
                    "op_Implicit",
                    Convention::Static,
                    &Ty::U64,
                    &[Ty::Class(entity)],
                );
                code.with(Op::Call, id).op(Op::StindI8)
            }
            _ => code.op(Op::StindI8),
        };
    }
}

/// Branches unless the results in the frame are good as they stand; see [`HostContext`].
fn check_results(code: &mut Code, function: &HostFunction, frame: u16, irregular: Label) {
    let result = |position: usize| offset_of!(HostCallFrame, results) + position * VALUE;
    code.var(Op::Ldloc, frame)
        .offset(offset_of!(HostContext, spill))
        .op(Op::LdindI)
        .branch(Op::Brtrue, irregular);
    code.var(Op::Ldloc, frame).offset(offset_of!(HostContext, next)).op(Op::LdindI);
    code.var(Op::Ldloc, frame).offset(result(function.results.len())).branch(Op::BneUn, irregular);
    for (position, tag) in function.results.iter().filter_map(Type::plain_tag).enumerate() {
        code.var(Op::Ldloc, frame)
            .offset(result(position))
            .op(Op::LdindI4)
            .int(tag as i32)
            .branch(Op::BneUn, irregular);
    }
}

/// Branches unless an argument is a member of its enum. Each run of consecutive values takes one comparison.
fn check_member(code: &mut Code, position: u16, declared: &Enum, stranger: Label) {
    let mut values = Vec::from_iter(declared.members.iter().map(|(_, value)| *value));
    values.sort_unstable();
    values.dedup();
    let member = code.label();
    for run in values.chunk_by(|value, next| value + 1 == *next) {
        code.var(Op::Ldarg, position)
            .long(run[0])
            .op(Op::Sub)
            .long(run.len() as i64)
            .branch(Op::BltUn, member);
    }
    code.branch(Op::Br, stranger).place(member);
}
