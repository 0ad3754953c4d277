//! Writes the body of a method that calls a host function. It writes its arguments as `plait_value`s, takes the fast
//! or the slow path of `interop::host_call`, and reads the results in place.

mod arguments;
mod results;

use super::BindingsEmitter;
use super::snippets::NativeBehaviour;
use crate::csharp::ecma::{CallingConvention, IlCode, IlLabel, IlLocal, IlOp, IlType, MetadataToken};
use crate::csharp::generator::types::BindingParameter;
use crate::csharp::interop::host_call::{
    self, FRAME_ARGUMENTS, FRAME_RESULTS, FRAME_STRUCT_BYTES, HostCallFrame, HostCallSite,
};
use crate::csharp::protocol::{VALUE_PAYLOAD_OFFSET, ValueKind};
use crate::runtime::{HostContext, HostFunction, STRUCT_ALIGNMENT, StructType, Type, Value};
use std::mem::offset_of;
use std::sync::Arc;

// Offsets in the frame.
const CONTEXT: usize = offset_of!(HostCallFrame, context);
const CONTEXT_NEXT: usize = CONTEXT + offset_of!(HostContext, next);
const CONTEXT_END: usize = CONTEXT + offset_of!(HostContext, end);
const CONTEXT_SPILL: usize = CONTEXT + offset_of!(HostContext, spill);
const RESULTS: usize = offset_of!(HostCallFrame, results);
const ARGUMENTS: usize = offset_of!(HostCallFrame, arguments);
const STRUCTS: usize = offset_of!(HostCallFrame, structs);
const STRUCTS_END: usize = STRUCTS + FRAME_STRUCT_BYTES;

/// The offset of a value in an array of them, which is that of its tag too.
fn value_at(position: usize) -> usize {
    position * size_of::<Value>()
}

fn payload_at(position: usize) -> usize {
    value_at(position) + VALUE_PAYLOAD_OFFSET
}

/// Where a struct has its type, and an object its id.
fn second_word_at(position: usize) -> usize {
    payload_at(position) + size_of::<u64>()
}

/// A type without its `?`.
fn required(ty: &Type) -> &Type {
    if let Type::Optional(inner) = ty { inner } else { ty }
}

/// The tag of a type whose values point to nothing, and are right whatever C# puts in them.
fn tag_in_place(ty: &Type) -> Option<u32> {
    if *ty == Type::Int32 { Type::Int.plain_tag() } else { ty.plain_tag() }
}

/// The bytes that a struct takes in the frame.
fn room_for(declared: &StructType) -> usize {
    declared.size.next_multiple_of(STRUCT_ALIGNMENT)
}

/// What `this` is to a host function: nothing, or its first argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    None,
    /// It stands for its entity.
    Component,
    Object,
}

impl Receiver {
    pub fn convention(self) -> CallingConvention {
        if self == Self::None { CallingConvention::Static } else { CallingConvention::Instance }
    }
}

/// One C# method that calls a host function.
pub struct HostMethod<'a> {
    pub function: &'a HostFunction,
    pub receiver: Receiver,
    /// Those that follow the receiver.
    pub parameters: &'a [BindingParameter<'a>],
}

impl HostMethod<'_> {
    /// Whether the arguments go in the [`HostCallFrame`]. If not, they go on ScriptCore's scratch stack, with all that
    /// they point to.
    pub fn fits_in_frame(&self) -> bool {
        let params = &self.function.params;
        let struct_bytes = params.iter().map(|param| match required(&param.ty) {
            Type::Struct(declared) => room_for(declared),
            _ => 0,
        });
        params.len() <= FRAME_ARGUMENTS
            && struct_bytes.sum::<usize>() <= FRAME_STRUCT_BYTES
            && self.parameters.iter().all(arguments::is_direct)
    }

    fn has_fast_path(&self) -> bool {
        self.fits_in_frame() && self.function.results.len() <= FRAME_RESULTS
    }
}

pub struct HostCallWriter<'a, 'target> {
    emitter: &'a mut BindingsEmitter<'target>,
    method: &'a HostMethod<'a>,
    function: &'a HostFunction,
    /// The address of the method's [`HostCallSite`], or 0 in an assembly that will never run.
    site: usize,
    code: IlCode,
    /// The offset in the frame of the room for the next struct.
    next_struct: usize,
    // The locals, each of which holds an address.
    frame: IlLocal,
    arguments: IlLocal,
    results: IlLocal,
}

impl<'a, 'target> HostCallWriter<'a, 'target> {
    fn new(emitter: &'a mut BindingsEmitter<'target>, method: &'a HostMethod<'a>) -> Self {
        let mut code = IlCode::default();
        let frame = code.new_local(IlType::Native);
        let arguments = code.new_local(IlType::Native);
        let results = code.new_local(IlType::Native);
        Self {
            emitter,
            method,
            function: method.function,
            site: 0,
            code,
            next_struct: STRUCTS,
            frame,
            arguments,
            results,
        }
    }

    /// The whole body.
    pub fn write(emitter: &'a mut BindingsEmitter<'target>, method: &'a HostMethod<'a>) -> IlCode {
        let mut writer = Self::new(emitter, method);
        writer.write_call();
        writer.read_results();
        writer.code.op(IlOp::Ret);
        writer.code
    }

    /// The first half of a body, as that of a method which gives the address of the results.
    pub fn write_caller(emitter: &'a mut BindingsEmitter<'target>, method: &'a HostMethod<'a>) -> IlCode {
        let mut writer = Self::new(emitter, method);
        writer.write_call();
        writer.code.load(writer.results).op(IlOp::Ret);
        writer.code
    }

    /// A body that passes its arguments on to such a method, and reads the results.
    pub fn write_reader(
        emitter: &'a mut BindingsEmitter<'target>,
        method: &'a HostMethod<'a>,
        caller: MetadataToken,
    ) -> IlCode {
        let mut writer = Self::new(emitter, method);
        for position in 0..method.function.params.len() {
            writer.code.load_argument(position);
        }
        writer.code.op_with(IlOp::Call, caller).store(writer.results);
        writer.read_results();
        writer.code.op(IlOp::Ret);
        writer.code
    }

    /// Sets the local `results`, or throws.
    fn write_call(&mut self) {
        if let Some(target) = self.emitter.target {
            let site = HostCallSite::new(target.shared, self.function);
            self.site = Arc::as_ptr(&site).addr();
            self.emitter.host_call_sites.push(site);
        }
        self.reserve_arguments();
        self.write_arguments();
        self.call();
    }

    /// Makes the value at one offset in the frame a struct, whose bytes are at another.
    fn point_to_struct(&mut self, value: usize, declared: &StructType, room: usize) {
        let (code, frame) = (&mut self.code, self.frame);
        code.load(frame).offset(value).int(ValueKind::Struct as i32).op(IlOp::StindI4);
        code.load(frame).offset(value + payload_at(0)).load(frame).offset(room).op(IlOp::StindI);
        code.load(frame).offset(value + second_word_at(0)).long(declared.number.0.into()).op(IlOp::StindI8);
    }

    /// Makes the call, and either sets the local `results` or throws.
    fn call(&mut self) {
        let succeeded = self.code.new_label();
        self.set_current_site(self.site);
        if self.method.has_fast_path() {
            self.call_by_fast_path(succeeded);
        } else {
            self.call_by_slow_path();
        }

        // Rust has answered, with the address of the results or with null.
        self.code.store(self.results);
        if !self.method.fits_in_frame() {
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
        self.leave_site();
    }

    /// Goes to `succeeded` if all is as declared, and otherwise leaves Rust's answer on the stack.
    fn call_by_fast_path(&mut self, succeeded: IlLabel) {
        let slow_path = self.code.new_label();

        let may_take_slow_path = self.check_arguments(slow_path);
        self.reserve_results();
        self.call_engine();
        self.leave_site();
        self.check_results(succeeded);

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

    /// Calls the engine's own function with the arguments in the frame, and has it write its results there too.
    fn call_engine(&mut self) {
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

    /// See `SharedState::host_call_site`.
    fn set_current_site(&mut self, site: usize) {
        let word = self.emitter.shared_address(|shared| shared.host_call_site().as_ptr().addr());
        self.code.native(word).native(site).op(IlOp::StindI);
    }

    /// The engine has returned. A sample that is due is taken while its function is still the innermost frame.
    fn leave_site(&mut self) {
        let flags = self.emitter.shared_address(|shared| shared.guard_addresses().after_host_call);
        let sampled = self.code.new_label();
        self.code.native(flags).op(IlOp::LdindI4).branch(IlOp::Brfalse, sampled);
        self.emitter.call_core(&mut self.code, "Guard.Sample", &IlType::Void, &[]);
        self.code.place(sampled);
        self.set_current_site(0);
    }

    /// The same as `ControlBlock::count_host_transition`.
    fn count_host_transition(&mut self) {
        let host_epoch = self.emitter.host_epoch_address();
        self.code.native(host_epoch);
        self.code.native(host_epoch).op(IlOp::LdindI8).long(1).op(IlOp::Add).op(IlOp::StindI8);
    }
}
