//! Cranelift, set up for this machine, and the two stubs that all compiled code shares.

use super::code_map::CodeMap;
use super::entry::CompiledRun;
use super::exit::Exit;
use super::frames::WORD;
use super::native::{NativeCode, Subject};
use super::profile::{Addresses, JitJob};
use super::translate::translate;
use crate::snake::vm::values::VmValue;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature, Type};
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, RegClass};
use std::mem::offset_of;
use std::sync::Arc;

pub const LAST_CALL_OFFSET: i32 = offset_of!(CompiledRun, last_call) as i32;

/// Runs the code at an address on a frame, and writes what it returns: `VmValue::NONE` if it left instead.
type TrampolineFunction = unsafe extern "C" fn(usize, *mut VmValue, *mut VmValue);

#[derive(Clone, Copy)]
pub struct Trampoline {
    pub function: TrampolineFunction,
    bytes: usize,
}

impl Trampoline {
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.function as usize) < self.bytes
    }
}

/// A call through `Conventions::cold_stub`: the helper, and the arguments that it takes after the VM.
pub type ColdCall = [usize; 3];

/// One entry point's machine code.
pub struct MachineCode {
    pub map: Arc<CodeMap>,
    code: NativeCode,
    /// How many cells of the stack it uses, from the start of its frame.
    pub extent: usize,
    /// The code holds their addresses.
    _exits: Vec<Arc<Exit>>,
    _method_tables: Vec<Vec<usize>>,
}

impl MachineCode {
    pub fn address(&self) -> usize {
        self.code.addresses().start
    }
}

#[derive(Clone)]
pub enum CompileFailure {
    /// The types in its loops took too many passes to work out.
    TooComplex,
    /// The JIT is at fault.
    Bug(String),
    /// Nothing can be compiled, for this reason.
    Unavailable(String),
}

/// How compiled code calls.
pub struct Conventions {
    /// The platform's, for C and for helpers.
    pub native: CallConv,
    /// The address of a stub that makes the `ColdCall`. It neither takes nor changes a register, other than the
    /// fuel's, so a call that is rarely made costs the code around it nothing.
    pub cold_stub: usize,
}

pub fn signature(convention: CallConv, parameters: &[Type], results: &[Type]) -> Signature {
    let list = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
    Signature { params: list(parameters), returns: list(results), call_conv: convention }
}

/// Compiled code takes its frame and gives the two words of a value. The fuel is in the pinned register.
pub fn code_signature() -> Signature {
    signature(CallConv::Tail, &[I64], &[I64, I64])
}

pub fn cold_signature() -> Signature {
    signature(CallConv::PreserveAll, &[], &[])
}

pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    conventions: Conventions,
    trampoline: NativeCode,
    _cold_stub: NativeCode,
}

impl Backend {
    /// With `verifies`, Cranelift checks the IR that it is given.
    pub fn new(addresses: &Addresses, verifies: bool) -> Result<Backend, CompileFailure> {
        let isa = host_isa(verifies).map_err(CompileFailure::Unavailable)?;
        let native = isa.default_call_conv();
        let mut context = Context::new();

        let mut make_stub = |name, function| {
            context.clear();
            context.func = function;
            let (compiled, mut code) = assemble(&isa, &mut context)?;
            code.announce(Subject::Stub(name), &*isa, &compiled);
            Ok(code)
        };
        let trampoline = make_stub("plait_enter_snake", trampoline(native, addresses))?;
        let cold_stub = make_stub("plait_call_snake_helper", cold_stub(native, addresses))?;
        let conventions = Conventions { native, cold_stub: cold_stub.addresses().start };
        Ok(Backend { isa, context, conventions, trampoline, _cold_stub: cold_stub })
    }

    /// Good for as long as the backend lives.
    pub fn trampoline(&self) -> Trampoline {
        let addresses = self.trampoline.addresses();
        // SAFETY: the stub is a function of this signature.
        let function = unsafe { std::mem::transmute::<usize, TrampolineFunction>(addresses.start) };
        Trampoline { function, bytes: addresses.len() }
    }

    pub fn compile(&mut self, job: &JitJob) -> Result<MachineCode, CompileFailure> {
        self.context.clear();
        let translation =
            translate(job, &self.conventions, &mut self.context.func).ok_or(CompileFailure::TooComplex)?;
        let (compiled, mut code) = assemble(&self.isa, &mut self.context)?;
        let map = Arc::new(CodeMap::new(code.addresses().start, &compiled, translation.places));
        code.announce(Subject::Script(&map), &*self.isa, &compiled);
        Ok(MachineCode {
            map,
            code,
            extent: translation.extent,
            _exits: translation.exits,
            _method_tables: translation.method_tables,
        })
    }
}

fn host_isa(verifies: bool) -> Result<OwnedTargetIsa, String> {
    // Other processors need their instruction caches flushed when code arrives from another thread.
    if !cfg!(target_arch = "x86_64") {
        return Err("the JIT makes code for x86-64 only".into());
    }
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_verifier", if verifies { "true" } else { "false" }),
        // The translator knows better what a store can change.
        ("enable_alias_analysis", "false"),
        // It would keep the constants of rare paths in registers. Peeling a loop's first turn does its job instead.
        ("enable_licm", "false"),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "true"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

fn assemble(
    isa: &OwnedTargetIsa,
    context: &mut Context,
) -> Result<(CompiledCode, NativeCode), CompileFailure> {
    let outcome = context.compile(&**isa, &mut Default::default());
    outcome.map_err(|error| CompileFailure::Bug(format!("{:?}", error.inner)))?;
    let mut compiled = context.take_compiled_code().expect("it has just been compiled");
    if !cfg!(windows) {
        // `libunwind` gives up at a table that mentions a vector register, which no native caller needs back.
        let saves_vector = |step: &UnwindInst| matches!(step, UnwindInst::SaveReg { reg, .. } if reg.class() != RegClass::Int);
        compiled.buffer.unwind_info.retain(|(_, step)| !saves_vector(step));
    }
    if !compiled.buffer.relocs().is_empty() {
        return Err(CompileFailure::Bug("code that needs linking".into()));
    }
    let code = NativeCode::new(&**isa, &compiled)
        .map_err(|cause| CompileFailure::Unavailable(format!("executable memory is refused: {cause}")))?;
    Ok((compiled, code))
}

/// A function of one block, which `body` fills, given the parameters.
fn stub(signature: Signature, body: impl FnOnce(&mut FuncCursor, &[ir::Value])) -> ir::Function {
    let mut function = ir::Function::with_name_signature(Default::default(), signature.clone());
    let block = function.dfg.make_block();
    let mut parameters = Vec::new();
    for parameter in &signature.params {
        parameters.push(function.dfg.append_block_param(block, parameter.value_type));
    }

    let mut cursor = FuncCursor::new(&mut function);
    cursor.insert_block(block);
    body(&mut cursor, &parameters);
    cursor.ins().return_(&[]);
    function
}

/// Moves the fuel from the control block to its register.
pub fn load_fuel(cursor: &mut FuncCursor, addresses: &Addresses) {
    let address = cursor.ins().iconst(I64, addresses.fuel as i64);
    let fuel = cursor.ins().load(I64, MemFlagsData::trusted(), address, 0);
    cursor.ins().set_pinned_reg(fuel);
}

/// Moves it back.
pub fn store_fuel(cursor: &mut FuncCursor, addresses: &Addresses) {
    let address = cursor.ins().iconst(I64, addresses.fuel as i64);
    let fuel = cursor.ins().get_pinned_reg(I64);
    cursor.ins().store(MemFlagsData::trusted(), fuel, address, 0);
}

/// Sets `CompiledRun::last_call` of the innermost run, and gives the load and the store that do so.
pub fn store_last_call(
    cursor: &mut FuncCursor,
    addresses: &Addresses,
    stack_pointer: ir::Value,
) -> [ir::Inst; 2] {
    let address = cursor.ins().iconst(I64, addresses.run as i64);
    let run = cursor.ins().load(I64, MemFlagsData::trusted(), address, 0);
    let store = cursor.ins().store(MemFlagsData::trusted(), stack_pointer, run, LAST_CALL_OFFSET);
    [cursor.func.dfg.value_def(run).unwrap_inst(), store]
}

fn trampoline(native: CallConv, addresses: &Addresses) -> ir::Function {
    stub(signature(native, &[I64; 3], &[]), |cursor, parameters| {
        let &[code, frame, result] = parameters else { unreachable!("the signature has three") };
        let flags = MemFlagsData::trusted();
        let callee = cursor.func.import_signature(code_signature());
        // The caller expects to find this register as it was, and Cranelift leaves that to us.
        let callers = cursor.ins().get_pinned_reg(I64);
        load_fuel(cursor, addresses);
        let call = cursor.ins().call_indirect(callee, code, &[frame]);
        let returned = cursor.func.dfg.inst_results(call).to_vec();
        cursor.ins().store(flags, returned[0], result, VmValue::HEAD_OFFSET as i32);
        cursor.ins().store(flags, returned[1], result, VmValue::BITS_OFFSET as i32);
        store_fuel(cursor, addresses);
        cursor.ins().set_pinned_reg(callers);
    })
}

fn cold_stub(native: CallConv, addresses: &Addresses) -> ir::Function {
    stub(cold_signature(), |cursor, _| {
        let callee = cursor.func.import_signature(signature(native, &[I64; 3], &[]));
        let vm = cursor.ins().iconst(I64, addresses.vm as i64);
        let call = cursor.ins().iconst(I64, addresses.cold_call as i64);
        let mut load_word =
            |index: i32| cursor.ins().load(I64, MemFlagsData::trusted(), call, index * I64.bytes() as i32);
        let helper = load_word(0);
        let first = load_word(1);
        let second = load_word(2);

        // The caller's stack pointer is above the return address and the frame pointer that this stub has saved.
        let frame_pointer = cursor.ins().get_frame_pointer(I64);
        let stack_pointer = cursor.ins().iadd_imm_s(frame_pointer, 2 * WORD as i64);
        store_last_call(cursor, addresses, stack_pointer);
        store_fuel(cursor, addresses);
        cursor.ins().call_indirect(callee, helper, &[vm, first, second]);
        load_fuel(cursor, addresses);
    })
}
