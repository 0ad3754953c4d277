//! The short sequences of instructions that many generated methods have.

use super::BindingsEmitter;
use crate::csharp::ecma::{CallingConvention, IlCode, IlOp, IlType};
use crate::csharp::generator::types::CSharpType;
use crate::csharp::interop::SharedState;
use crate::csharp::options::CSharpRuntime;

/// What a C function may do, which decides how .NET has to call it.
#[derive(PartialEq)]
pub enum NativeBehaviour {
    /// It neither blocks nor calls back, so the collector need not be told of the call.
    Brief,
    Unknown,
}

impl BindingsEmitter<'_> {
    fn is_for_dotnet(&self) -> bool {
        self.target.is_some_and(|target| target.runtime == CSharpRuntime::CoreClr)
    }

    /// The address of one of the shared words, or 0 in an assembly that will never run.
    pub(super) fn shared_address(&self, address: impl FnOnce(&SharedState) -> usize) -> usize {
        self.target.map_or(0, |target| address(target.shared))
    }

    /// See `ControlBlock::host_epoch`.
    pub(super) fn host_epoch_address(&self) -> usize {
        self.shared_address(|shared| shared.control.host_epoch.as_ptr().addr())
    }

    /// Calls a static method in the namespace `Plait.Hosting`. `name` is of the form `Class.Method`.
    pub(super) fn call_core(
        &mut self,
        code: &mut IlCode,
        name: &str,
        result: &IlType,
        parameters: &[IlType],
    ) {
        let (class, method) = name.split_once('.').expect("a class and a method");
        let class = self.core_type(&format!("Hosting.{class}"));
        let method =
            self.assembly.refer_to_method(class, method, CallingConvention::Static, result, parameters);
        code.op_with(IlOp::Call, method);
    }

    /// The same for a class that has one type parameter.
    pub(super) fn call_generic_core(
        &mut self,
        code: &mut IlCode,
        name: &str,
        argument: IlType,
        result: &IlType,
        parameters: &[IlType],
    ) {
        let (class, method) = name.split_once('.').expect("a class and a method");
        let class = self.generic_core_class(&format!("Hosting.{class}"), vec![argument]);
        let class = self.assembly.token_of(&class);
        let method =
            self.assembly.refer_to_method(class, method, CallingConvention::Static, result, parameters);
        code.op_with(IlOp::Call, method);
    }

    /// Calls the C function whose address is on top of the stack, above its arguments. Mono can call it as if it were
    /// managed, since it stops threads with signals.
    pub(super) fn call_native(
        &mut self,
        code: &mut IlCode,
        result: &IlType,
        parameters: &[IlType],
        behaviour: NativeBehaviour,
    ) {
        let mut result = result.clone();
        let mut convention = CallingConvention::Static;
        if self.is_for_dotnet() {
            convention = CallingConvention::Unmanaged;
            if behaviour == NativeBehaviour::Brief {
                let modifier = self.dotnet_type("Runtime.CompilerServices.CallConvSuppressGCTransition");
                result = IlType::Modified(modifier, Box::new(result));
            }
        }

        let site = self.assembly.call_site(convention, &result, parameters);
        code.op_with(IlOp::Calli, site);
    }

    /// Calls a method of ScriptCore that always throws. .NET needs to see a `throw` to move the code aside; Mono
    /// would then lose the line of the script that this is inlined in.
    pub(super) fn call_thrower(&mut self, code: &mut IlCode, name: &str, parameters: &[IlType]) {
        let exception = self.system_class("Exception");
        self.call_core(code, name, &exception, parameters);
        code.op(if self.is_for_dotnet() { IlOp::Throw } else { IlOp::Pop });
    }

    /// Throws unless this is the game's thread; see `SharedWords::stack_span`.
    pub(super) fn require_game_thread(&mut self, code: &mut IlCode) {
        let floor = self.shared_address(|shared| shared.guard_addresses().stack_floor);
        let span = self.shared_address(|shared| shared.guard_addresses().stack_span);
        // The address of this local stands for the stack pointer.
        let here = code.new_local(IlType::Native);
        let allowed = code.new_label();

        code.load_address_of(here).op(IlOp::ConvU).native(floor).op(IlOp::LdindI).op(IlOp::Sub);
        code.native(span).op(IlOp::LdindI).branch(IlOp::BltUn, allowed);
        self.call_core(code, "Engine.RequireGameThread", &IlType::Void, &[]);
        code.place(allowed);
    }

    /// Replaces an address with the plain value that is there. An entity is stored as its id.
    pub(super) fn load_plain(&mut self, code: &mut IlCode, ty: &CSharpType) {
        match self.il_type(ty) {
            // Any byte but zero is true.
            IlType::Bool => code.op(IlOp::LdindU1).int(0).op(IlOp::CgtUn),
            IlType::I8 => code.op(IlOp::LdindI1),
            IlType::U8 => code.op(IlOp::LdindU1),
            IlType::I16 => code.op(IlOp::LdindI2),
            IlType::U16 => code.op(IlOp::LdindU2),
            IlType::I32 | IlType::U32 => code.op(IlOp::LdindI4),
            IlType::F32 => code.op(IlOp::LdindR4),
            IlType::F64 => code.op(IlOp::LdindR8),
            IlType::Struct(token) => code.op_with(IlOp::Ldobj, token),
            IlType::Class(_) => {
                self.id_to_entity(code.op(IlOp::LdindI8));
                code
            }
            _ => code.op(IlOp::LdindI8),
        };
    }

    /// Stores the plain value on top of the stack at the address below it.
    pub(super) fn store_plain(&mut self, code: &mut IlCode, ty: &CSharpType) {
        match self.il_type(ty) {
            IlType::Bool | IlType::I8 | IlType::U8 => code.op(IlOp::StindI1),
            IlType::I16 | IlType::U16 => code.op(IlOp::StindI2),
            IlType::I32 | IlType::U32 => code.op(IlOp::StindI4),
            IlType::F32 => code.op(IlOp::StindR4),
            IlType::F64 => code.op(IlOp::StindR8),
            IlType::Struct(token) => code.op_with(IlOp::Stobj, token),
            IlType::Class(_) => {
                self.entity_to_id(code);
                code.op(IlOp::StindI8)
            }
            _ => code.op(IlOp::StindI8),
        };
    }

    pub(super) fn id_to_entity(&mut self, code: &mut IlCode) {
        let entity = self.il_type(&CSharpType::Entity);
        self.call_core(code, "Instances.EntityOf", &entity, &[IlType::U64]);
    }

    pub(super) fn entity_to_id(&mut self, code: &mut IlCode) {
        let entity = self.core_type("Entity");
        let parameters = [IlType::Class(entity)];
        let to_id = self.assembly.refer_to_method(
            entity,
            "op_Implicit",
            CallingConvention::Static,
            &IlType::U64,
            &parameters,
        );
        code.op_with(IlOp::Call, to_id);
    }
}
