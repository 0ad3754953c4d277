//! Writes the body of a method that calls a host function. It writes its arguments as `plait_value`s, takes the fast
//! or the slow path of `interop::host_call`, and reads the results in place.

use super::BindingsEmitter;
use super::functions::HostMethod;
use super::snippets::NativeBehaviour;
use crate::csharp::ecma::{IlCode, IlLabel, IlLocal, IlOp, IlType};
use crate::csharp::generator::types::{BindingParameter, CSharpType, fixed_parameter_count};
use crate::csharp::interop::host_call::{self, FRAME_ARGUMENTS, FRAME_RESULTS, HostCallFrame, HostCallSite};
use crate::csharp::protocol::VALUE_PAYLOAD_OFFSET;
use crate::runtime::{Enum, HostContext, HostFunction, NO_ENTITY, Type, Value};
use std::mem::offset_of;
use std::sync::Arc;

// Offsets in the frame.
const CONTEXT: usize = offset_of!(HostCallFrame, context);
const CONTEXT_NEXT: usize = CONTEXT + offset_of!(HostContext, next);
const CONTEXT_END: usize = CONTEXT + offset_of!(HostContext, end);
const CONTEXT_SPILL: usize = CONTEXT + offset_of!(HostContext, spill);
const RESULTS: usize = offset_of!(HostCallFrame, results);
const ARGUMENTS: usize = offset_of!(HostCallFrame, arguments);

/// The offset of a value in an array of them, which is that of its tag too.
fn value_at(position: usize) -> usize {
    position * size_of::<Value>()
}

fn payload_at(position: usize) -> usize {
    value_at(position) + VALUE_PAYLOAD_OFFSET
}

/// The tag of an argument that points to nothing, and so is written with two stores.
fn plain_tag(parameter: &BindingParameter) -> Option<u32> {
    match (&parameter.ty, &parameter.declared.ty) {
        (CSharpType::Nullable(_) | CSharpType::Array(_), _) => None,
        (_, Type::Enum(_)) => Type::Int.plain_tag(),
        (_, declared) => declared.plain_tag(),
    }
}

/// Whether the arguments go in the [`HostCallFrame`]. If not, they go on ScriptCore's scratch stack, with all that
/// they point to.
pub fn fits_in_frame(method: &HostMethod) -> bool {
    method.function.params.len() <= FRAME_ARGUMENTS
        && method.parameters.iter().all(|parameter| plain_tag(parameter).is_some())
}

fn has_fast_path(method: &HostMethod) -> bool {
    let results = &method.function.results;
    fits_in_frame(method)
        && results.len() <= FRAME_RESULTS
        && results.iter().all(|ty| ty.plain_tag().is_some())
}

pub struct HostCallWriter<'a, 'target> {
    emitter: &'a mut BindingsEmitter<'target>,
    method: &'a HostMethod<'a>,
    function: &'a HostFunction,
    /// The address of the method's [`HostCallSite`], or 0 in an assembly that will never run.
    site: usize,
    code: IlCode,
    // The locals, each of which holds an address.
    frame: IlLocal,
    arguments: IlLocal,
    results: IlLocal,
}

impl<'a, 'target> HostCallWriter<'a, 'target> {
    pub fn write(emitter: &'a mut BindingsEmitter<'target>, method: &'a HostMethod<'a>) -> IlCode {
        let site = emitter.target.map(|target| HostCallSite::new(target.shared, method.function));
        let site_address = site.as_ref().map_or(0, |site| Arc::as_ptr(site).addr());
        emitter.host_call_sites.extend(site);

        let mut code = IlCode::default();
        let frame = code.new_local(IlType::Native);
        let arguments = code.new_local(IlType::Native);
        let results = code.new_local(IlType::Native);
        let function = method.function;
        let mut writer =
            Self { emitter, method, function, site: site_address, code, frame, arguments, results };

        writer.reserve_arguments();
        writer.write_arguments();
        writer.call();
        writer.read_results();
        writer.code.op(IlOp::Ret);
        writer.code
    }

    /// Each parameter with its position, which is the same among the IL method's arguments and the function's.
    fn parameters(&self) -> impl Iterator<Item = (usize, &'a BindingParameter<'a>)> + use<'a> {
        (usize::from(self.method.is_on_component)..).zip(self.method.parameters)
    }

    /// Sets the local `arguments`, and `frame` too if they go there.
    fn reserve_arguments(&mut self) {
        if fits_in_frame(self.method) {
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

    fn load_argument_count(&mut self) {
        let fixed_count = fixed_parameter_count(self.function);
        self.code.int(fixed_count as i32);
        if self.function.variadic {
            let array = self.emitter.system_class("Array");
            self.code.load_argument(fixed_count);
            self.emitter.call_core(&mut self.code, "Outgoing.Length", &IlType::I32, &[array]);
            self.code.op(IlOp::Add);
        }
    }

    fn write_arguments(&mut self) {
        if self.method.is_on_component {
            let owner = self.emitter.owner_field();
            self.write_tag(0, Value::Entity(NO_ENTITY).tag());
            self.code.load(self.arguments).offset(payload_at(0));
            self.code.load_this().op_with(IlOp::Ldfld, owner).op(IlOp::StindI8);
        }

        for (position, parameter) in self.parameters() {
            if let Some(tag) = plain_tag(parameter) {
                self.write_tag(position, tag);
                self.code.load(self.arguments).offset(payload_at(position)).load_argument(position);
                self.emitter.store_plain(&mut self.code, &parameter.ty);
            } else {
                self.convert_argument(position, &parameter.ty);
            }
        }
    }

    fn write_tag(&mut self, position: usize, tag: u32) {
        self.code.load(self.arguments).offset(value_at(position)).int(tag as i32).op(IlOp::StindI4);
    }

    /// Has ScriptCore write an argument that is not plain.
    fn convert_argument(&mut self, position: usize, ty: &CSharpType) {
        self.code.load(self.arguments).offset(value_at(position)).load_argument(position);
        if let CSharpType::Nullable(_) = ty {
            let nullable = self.emitter.il_type(ty);
            let nullable = self.emitter.assembly.token_of(&nullable);
            self.code.op_with(IlOp::Box, nullable);
        }

        let (converter, taken_as) = match ty {
            CSharpType::Array(_) => ("Outgoing.PutEach", self.emitter.system_class("Array")),
            CSharpType::String => ("Outgoing.Put", IlType::String),
            _ => ("Outgoing.Put", IlType::Object),
        };
        let value_pointer = self.emitter.value_pointer();
        self.emitter.call_core(&mut self.code, converter, &IlType::Void, &[value_pointer, taken_as]);
    }

    /// Makes the call, and either sets the local `results` or throws.
    fn call(&mut self) {
        let succeeded = self.code.new_label();
        if has_fast_path(self.method) {
            self.call_by_fast_path(succeeded);
        } else {
            self.call_by_slow_path();
        }

        // Rust has answered, with the address of the results or with null.
        self.code.store(self.results);
        if !fits_in_frame(self.method) {
            let any_pointer = IlType::Pointer(Box::new(IlType::Void));
            self.code.load(self.arguments);
            self.emitter.call_core(&mut self.code, "Scratch.Release", &IlType::Void, &[any_pointer]);
        }
        self.code.load(self.results).branch(IlOp::Brtrue, succeeded);
        self.emitter.call_thrower(&mut self.code, "Engine.ThrowFailure", &[]);
        self.code.place(succeeded);
    }

    /// Leaves Rust's answer on the stack.
    fn call_by_slow_path(&mut self) {
        self.code.native(self.site).load(self.arguments);
        self.load_argument_count();
        self.code.op(IlOp::ConvI);
        self.call_rust(host_call::call_checked as *const (), 3);
    }

    /// Goes to `succeeded` if all is as declared, and otherwise leaves Rust's answer on the stack.
    fn call_by_fast_path(&mut self, succeeded: IlLabel) {
        let slow_path = self.code.new_label();
        let irregular_results = self.code.new_label();

        let may_take_slow_path = self.check_arguments(slow_path);
        self.call_engine();
        self.check_results(irregular_results);
        self.code.branch(IlOp::Br, succeeded);

        self.code.place(irregular_results);
        self.code.native(self.site).load(self.frame).offset(CONTEXT);
        self.call_rust(host_call::finish as *const (), 2);

        if may_take_slow_path {
            let answered = self.code.new_label();
            self.code.branch(IlOp::Br, answered);
            self.code.place(slow_path);
            self.call_by_slow_path();
            self.code.place(answered);
        }
    }

    /// Calls a function of `host_call`. Its arguments and its result are each as wide as an address.
    fn call_rust(&mut self, function: *const (), argument_count: usize) {
        let parameters = vec![IlType::Native; argument_count];
        self.code.native(function.addr());
        self.emitter.call_native(&mut self.code, &IlType::Native, &parameters, NativeBehaviour::Unknown);
    }

    /// Goes to `slow_path` for an argument that its C# type does not make right. Gives whether there can be any.
    fn check_arguments(&mut self, slow_path: IlLabel) -> bool {
        let mut has_checks = false;
        for (position, parameter) in self.parameters() {
            if let Type::Enum(declared) = &parameter.declared.ty {
                self.check_enum_member(position, declared, slow_path);
                has_checks = true;
            }
        }

        // The slow path knows when the engine must not be asked about no entity.
        for (position, param) in self.function.params.iter().enumerate() {
            if param.ty == Type::Entity {
                self.code.load(self.arguments).offset(payload_at(position)).op(IlOp::LdindI8);
                self.code.long(NO_ENTITY as i64).branch(IlOp::Beq, slow_path);
                has_checks = true;
            }
        }
        has_checks
    }

    /// Each run of consecutive members takes one comparison.
    fn check_enum_member(&mut self, position: usize, declared: &Enum, not_a_member: IlLabel) {
        let mut numbers: Vec<_> = declared.members.iter().map(|(_, number)| *number).collect();
        numbers.sort_unstable();
        numbers.dedup();

        let is_member = self.code.new_label();
        for run in numbers.chunk_by(|number, next| number + 1 == *next) {
            self.code.load_argument(position).long(run[0]).op(IlOp::Sub);
            self.code.long(run.len() as i64).branch(IlOp::BltUn, is_member);
        }
        self.code.branch(IlOp::Br, not_a_member);
        self.code.place(is_member);
    }

    /// Calls the engine's own function with the arguments in the frame, and has it write its results there too.
    fn call_engine(&mut self) {
        let results_size = value_at(self.function.results.len());
        self.code.load(self.frame).offset(RESULTS).store(self.results);
        self.code.load(self.frame).offset(CONTEXT_NEXT).load(self.results).op(IlOp::StindI);
        self.code
            .load(self.frame)
            .offset(CONTEXT_END)
            .load(self.results)
            .offset(results_size)
            .op(IlOp::StindI);

        let (callback, user_data) = self.function.closure.parts();
        self.count_host_transition();
        self.code.load(self.frame).offset(CONTEXT);
        self.code.load(self.frame).offset(ARGUMENTS);
        self.code.native(self.function.params.len());
        self.code.native(user_data.addr());
        self.code.native(callback as usize);
        let parameters = [IlType::Native, IlType::Native, IlType::Native, IlType::Native];
        self.emitter.call_native(&mut self.code, &IlType::Void, &parameters, NativeBehaviour::Unknown);
        self.count_host_transition();
    }

    /// The same as `ControlBlock::count_host_transition`.
    fn count_host_transition(&mut self) {
        let host_epoch = self.emitter.host_epoch_address();
        self.code.native(host_epoch);
        self.code.native(host_epoch).op(IlOp::LdindI8).long(1).op(IlOp::Add).op(IlOp::StindI8);
    }

    /// Goes to `irregular` unless the results in the frame are good as they stand; see [`HostContext`].
    fn check_results(&mut self, irregular: IlLabel) {
        let results = &self.function.results;
        self.code.load(self.frame).offset(CONTEXT_SPILL).op(IlOp::LdindI).branch(IlOp::Brtrue, irregular);

        self.code.load(self.frame).offset(CONTEXT_NEXT).op(IlOp::LdindI);
        self.code.load(self.frame).offset(RESULTS + value_at(results.len())).branch(IlOp::BneUn, irregular);

        for (position, tag) in results.iter().filter_map(Type::plain_tag).enumerate() {
            self.code.load(self.frame).offset(RESULTS + value_at(position)).op(IlOp::LdindI4);
            self.code.int(tag as i32).branch(IlOp::BneUn, irregular);
        }
    }

    /// Leaves the method's result on the stack. Several make a tuple.
    fn read_results(&mut self) {
        for (position, declared) in self.function.results.iter().enumerate() {
            self.code.load(self.results).offset(value_at(position));
            self.read_result(declared);
        }

        let returned = CSharpType::returned_by(self.function);
        if let CSharpType::Tuple(items) = &returned {
            let tuple = self.emitter.il_type(&returned);
            let tuple = self.emitter.assembly.token_of(&tuple);
            let parameters: Vec<_> = (0..items.len() as u8).map(IlType::Parameter).collect();
            let constructor = self.emitter.assembly.refer_to_constructor(tuple, &parameters);
            self.code.op_with(IlOp::Newobj, constructor);
        }
    }

    /// Replaces the address of a value with what C# makes of it.
    fn read_result(&mut self, declared: &Type) {
        let ty = CSharpType::of_result(declared);
        let converter = match declared {
            Type::String => "Incoming.ToText",
            Type::List => "Incoming.ToList",
            Type::Map => "Incoming.ToMap",
            Type::Function => "Incoming.ToFunction",
            Type::Any => "Incoming.ToObject",
            _ => {
                self.code.offset(VALUE_PAYLOAD_OFFSET);
                self.emitter.load_plain(&mut self.code, &ty);
                return;
            }
        };

        let result = self.emitter.il_type(&ty);
        let value_pointer = self.emitter.value_pointer();
        self.emitter.call_core(&mut self.code, converter, &result, &[value_pointer]);
    }
}
