//! Small pieces of IR: blocks, memory, and calls to helpers.

use super::Translator;
use crate::snake::jit::backend::{
    Conventions, LAST_CALL_OFFSET, cold_signature, load_fuel, signature, store_fuel, store_last_call,
};
use crate::snake::jit::code_map::{ENTRY_PLACE, PlaceId, Role};
use crate::snake::jit::helpers::BuiltinRoom;
use crate::snake::jit::profile::Addresses;
use crate::snake::vm::code::REGISTER_BYTES;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self, Block, BlockArg, InsertBuilder, InstBuilder, InstructionData, MemFlagsData, Opcode, SigRef,
    Signature, StackSlot, StackSlotData, StackSlotKind, Type, Value as Ssa,
};
use smallvec::SmallVec;

/// The address of a function in `helpers`.
macro_rules! helper {
    ($name:ident) => {
        $crate::snake::jit::helpers::$name as *const () as usize
    };
    ($name:ident, $maths:expr) => {
        match $maths {
            $crate::snake::vm::base::Maths::System => {
                $crate::snake::jit::helpers::$name::<false> as *const () as usize
            }
            $crate::snake::vm::base::Maths::Portable => {
                $crate::snake::jit::helpers::$name::<true> as *const () as usize
            }
        }
    };
}
pub(super) use helper;

fn block_arguments(values: &[Ssa]) -> SmallVec<[BlockArg; 8]> {
    values.iter().map(|&value| value.into()).collect()
}

/// Room on the native stack that is aligned for a word.
pub fn stack_room(bytes: usize) -> StackSlotData {
    StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32, align_of::<usize>().ilog2() as u8)
}

/// Writes one function of Cranelift's IR.
pub struct ClifEmitter<'a> {
    pub cursor: FuncCursor<'a>,
    conventions: &'a Conventions,
    pub addresses: &'a Addresses,
    /// The address of the outermost frame.
    pub base: Ssa,
    /// A copy of that for exits, so that a loop need not keep it in a register.
    stored_base: StackSlot,
    /// Whether new blocks are rarely run.
    is_cold: bool,
    /// What new instructions belong to.
    place: PlaceId,
    /// What `note_call` has emitted, but for pure instructions.
    call_notes: Vec<ir::Inst>,
    signatures: Vec<(Signature, SigRef)>,
    /// What all host calls share; see `ClifEmitter::host_room`.
    pub host_call_room: Option<StackSlot>,
    /// The same for built-ins.
    builtin_room: Option<StackSlot>,
}

impl<'a> ClifEmitter<'a> {
    /// Starts in the entry block of an empty function.
    pub fn new(
        function: &'a mut ir::Function,
        conventions: &'a Conventions,
        addresses: &'a Addresses,
    ) -> Self {
        let entry = function.dfg.make_block();
        let base = function.dfg.append_block_param(entry, I64);
        let stored_base = function.create_sized_stack_slot(stack_room(size_of::<usize>()));
        let mut cursor = FuncCursor::new(function);
        cursor.insert_block(entry);
        cursor.set_srcloc(Role::Work.at(ENTRY_PLACE));
        ClifEmitter {
            cursor,
            conventions,
            addresses,
            base,
            stored_base,
            is_cold: false,
            place: ENTRY_PLACE,
            call_notes: Vec::new(),
            signatures: Vec::new(),
            host_call_room: None,
            builtin_room: None,
        }
    }

    pub fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    pub fn place(&self) -> PlaceId {
        self.place
    }

    pub fn set_place(&mut self, place: PlaceId) {
        self.place = place;
        self.cursor.set_srcloc(Role::Work.at(place));
    }

    pub fn type_of(&self, value: Ssa) -> Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn word(&mut self, word: usize) -> Ssa {
        self.ins().iconst(I64, word as i64)
    }

    pub fn vm(&mut self) -> Ssa {
        self.word(self.addresses.vm)
    }

    /// The word that a value is, if it is a constant.
    pub fn constant_word(&self, value: Ssa) -> Option<usize> {
        let dfg = &self.cursor.func.dfg;
        match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as usize),
            _ => None,
        }
    }

    /// The opposite of a condition, in a form that still fuses with a branch.
    pub fn negated(&mut self, condition: Ssa) -> Ssa {
        let dfg = &self.cursor.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args: [x, y], .. }) => {
                self.ins().icmp(cond.complement(), x, y)
            }
            Some(InstructionData::FloatCompare { cond, args: [x, y], .. }) => {
                self.ins().fcmp(cond.complement(), x, y)
            }
            _ => self.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }
}

/// Blocks.
impl ClifEmitter<'_> {
    pub fn new_block(&mut self) -> Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if self.is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.new_block();
        self.cursor.func.layout.set_cold(block);
        block
    }

    pub fn parameter(&mut self, block: Block, ty: Type) -> Ssa {
        self.cursor.func.dfg.append_block_param(block, ty)
    }

    pub fn current_block(&self) -> Block {
        self.cursor.current_block().expect("the cursor is always in a block")
    }

    /// Goes on at the end of a block.
    pub fn switch_to(&mut self, block: Block) {
        self.cursor.goto_bottom(block);
    }

    pub fn jump_to(&mut self, block: Block, values: &[Ssa]) {
        self.ins().jump(block, &block_arguments(values));
    }

    /// Goes on in a new block if the condition is `expected`, and else goes to `otherwise`.
    pub fn continue_when(&mut self, condition: Ssa, expected: bool, otherwise: Block) {
        let next = self.new_block();
        if expected {
            self.ins().brif(condition, next, &[], otherwise, &[]);
        } else {
            self.ins().brif(condition, otherwise, &[], next, &[]);
        }
        self.switch_to(next);
    }

    pub fn continue_if(&mut self, condition: Ssa, otherwise: Block) {
        self.continue_when(condition, true, otherwise);
    }

    /// Returns `VmValue::NONE`, which says that the code has left or has not started.
    pub fn return_nothing(&mut self) {
        let nothing = self.word(0);
        self.ins().return_(&[nothing, nothing]);
    }
}

/// Memory.
impl ClifEmitter<'_> {
    pub fn load(&mut self, ty: Type, address: Ssa, offset: i32) -> Ssa {
        self.ins().load(ty, MemFlagsData::new().with_notrap(), address, offset)
    }

    /// Loads an unsigned field of 32 bits, as a word.
    pub fn load_count(&mut self, address: Ssa, offset: usize) -> Ssa {
        self.ins().uload32(MemFlagsData::trusted(), address, offset as i32)
    }

    pub fn store(&mut self, value: Ssa, address: Ssa, offset: i32) {
        self.ins().store(MemFlagsData::new().with_notrap(), value, address, offset);
    }

    pub fn load_at(&mut self, ty: Type, address: usize) -> Ssa {
        let address = self.word(address);
        self.load(ty, address, 0)
    }

    pub fn store_at(&mut self, value: Ssa, address: usize) {
        let address = self.word(address);
        self.store(value, address, 0);
    }

    /// A word that is the same for as long as the code runs.
    fn load_fixed(&mut self, address: Ssa, offset: usize) -> Ssa {
        self.ins().load(I64, MemFlagsData::trusted().with_readonly().with_can_move(), address, offset as i32)
    }

    fn run(&mut self) -> Ssa {
        let address = self.word(self.addresses.run);
        self.load_fixed(address, 0)
    }

    /// Such a word of the `CompiledRun`.
    pub fn run_field(&mut self, offset: usize) -> Ssa {
        let run = self.run();
        self.load_fixed(run, offset)
    }

    /// The address of a cell of the VM's stack.
    pub fn address_of(&mut self, cell: usize) -> Ssa {
        let base = self.base;
        self.ins().iadd_imm_u(base, cell as i64 * i64::from(REGISTER_BYTES))
    }

    /// The address of an item of an array, which has `1 << shift` bytes for each.
    pub fn indexed(&mut self, start: Ssa, index: Ssa, shift: u32) -> Ssa {
        let offset = self.ins().ishl_imm_u(index, i64::from(shift));
        self.ins().iadd(start, offset)
    }

    /// The address of the code's `BuiltinRoom`.
    pub fn builtin_room(&mut self) -> Ssa {
        let function = &mut *self.cursor.func;
        let new_room = || function.create_sized_stack_slot(stack_room(size_of::<BuiltinRoom>()));
        let room = *self.builtin_room.get_or_insert_with(new_room);
        self.ins().stack_addr(I64, room, 0)
    }

    pub fn store_base(&mut self) {
        self.cursor.ins().stack_store(I64, self.base, self.stored_base, 0);
    }

    pub fn load_stored_base(&mut self) -> Ssa {
        self.cursor.ins().stack_load(I64, I64, self.stored_base, 0)
    }
}

/// Calls, and the fuel.
impl ClifEmitter<'_> {
    pub fn call_as(
        &mut self,
        role: Role,
        signature: Signature,
        callee: Ssa,
        values: &[Ssa],
    ) -> SmallVec<[Ssa; 3]> {
        let reference = match self.signatures.iter().find(|(other, _)| *other == signature) {
            Some(&(_, known)) => known,
            None => {
                let reference = self.cursor.func.import_signature(signature.clone());
                self.signatures.push((signature, reference));
                reference
            }
        };
        let call = self.ins().call_indirect(reference, callee, values);
        self.cursor.func.set_srcloc(call, role.at(self.place));
        self.cursor.func.dfg.inst_results(call).into()
    }

    /// Lets the tools find the code's frames during the next call, which may poll or reach the engine.
    pub fn note_call(&mut self) {
        let stack_pointer = self.ins().get_stack_pointer(I64);
        self.call_notes.extend(store_last_call(&mut self.cursor, self.addresses, stack_pointer));
    }

    /// Replaces all those notes with one here. They all say the same, so that will do unless other code runs between them.
    pub fn note_calls_once(&mut self) {
        if self.call_notes.is_empty() {
            return;
        }
        for note in self.call_notes.drain(..) {
            self.cursor.func.layout.remove_inst(note);
        }
        let (stack_pointer, run) = (self.ins().get_stack_pointer(I64), self.run());
        self.store(stack_pointer, run, LAST_CALL_OFFSET);
    }

    /// Calls a C function, which must leave the fuel alone.
    pub fn call_native(&mut self, function: usize, values: &[Ssa], results: &[Type]) -> SmallVec<[Ssa; 3]> {
        let types: SmallVec<[Type; 8]> = values.iter().map(|&value| self.type_of(value)).collect();
        let function = self.word(function);
        self.call_as(Role::NativeCall, signature(self.conventions.native, &types, results), function, values)
    }

    /// The same, for one that has one result.
    pub fn call_for_result(&mut self, function: usize, values: &[Ssa], result: Type) -> Ssa {
        self.call_native(function, values, &[result])[0]
    }

    /// Calls a helper that takes the VM and at most two words, has no result, and may change the fuel. In cold code,
    /// the call keeps every register.
    pub fn call_helper(&mut self, helper: usize, values: &[Ssa]) {
        assert!(values.len() <= 2, "a helper takes at most two words");
        if !self.is_cold {
            let vm = self.vm();
            let all: SmallVec<[Ssa; 3]> = [vm].iter().chain(values).copied().collect();
            self.note_call();
            self.with_fuel_in_memory(|emit| emit.call_native(helper, &all, &[]));
            return;
        }

        let helper = self.word(helper);
        let cold_call = self.word(self.addresses.cold_call);
        let stub = self.word(self.conventions.cold_stub);
        for (index, &value) in [helper].iter().chain(values).enumerate() {
            self.store(value, cold_call, (index * size_of::<usize>()) as i32);
        }
        self.call_as(Role::NativeCall, cold_signature(), stub, &[]);
    }

    /// Makes a call that may read or change the fuel, which is otherwise kept in a register.
    pub fn with_fuel_in_memory<R>(&mut self, call: impl FnOnce(&mut Self) -> R) -> R {
        store_fuel(&mut self.cursor, self.addresses);
        let result = call(self);
        load_fuel(&mut self.cursor, self.addresses);
        result
    }

    /// Gives a condition: whether the ration has run out.
    pub fn spend_fuel(&mut self, amount: i64) -> Ssa {
        let fuel = self.ins().get_pinned_reg(I64);
        let left = self.ins().iadd_imm_s(fuel, -amount);
        self.ins().set_pinned_reg(left);
        self.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0)
    }
}

/// These lend the whole translator to the code that they surround.
impl<'a> Translator<'a> {
    pub(super) fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.emit.ins()
    }

    /// Adds to another block, and comes back.
    pub(super) fn within(&mut self, block: Block, fill: impl FnOnce(&mut Self)) {
        let current = self.emit.current_block();
        self.emit.switch_to(block);
        fill(self);
        self.emit.switch_to(current);
    }

    /// Marks the blocks that `fill` makes as rarely run.
    pub(super) fn in_cold_code<R>(&mut self, fill: impl FnOnce(&mut Self) -> R) -> R {
        let was_cold = self.emit.is_cold;
        self.emit.is_cold = true;
        let result = fill(self);
        self.emit.is_cold = was_cold;
        result
    }

    /// Gives what `taken` makes if the condition holds, and else `otherwise`. Neither is rare.
    pub(super) fn with_case<const N: usize>(
        &mut self,
        condition: Ssa,
        otherwise: [Ssa; N],
        taken: impl FnOnce(&mut ClifEmitter) -> [Ssa; N],
    ) -> [Ssa; N] {
        let case = self.emit.new_block();
        let next = self.emit.new_block();
        self.ins().brif(condition, case, &[], next, &block_arguments(&otherwise));
        self.emit.switch_to(case);
        let results = taken(&mut self.emit);
        self.emit.jump_to(next, &results);

        self.emit.switch_to(next);
        otherwise.map(|result| self.emit.parameter(next, self.emit.type_of(result)))
    }

    /// Gives `usual` if the condition is `expected`, and else what `rare_case` makes, out of line.
    pub(super) fn with_rare_case<const N: usize>(
        &mut self,
        (condition, expected): (Ssa, bool),
        usual: [Ssa; N],
        rare_case: impl FnOnce(&mut Self) -> [Ssa; N],
    ) -> [Ssa; N] {
        let rare = self.emit.cold_block();
        let next = self.emit.new_block();
        let passed = block_arguments(&usual);
        if expected {
            self.ins().brif(condition, next, &passed, rare, &[]);
        } else {
            self.ins().brif(condition, rare, &[], next, &passed);
        }

        self.emit.switch_to(rare);
        let rare_results = self.in_cold_code(rare_case);
        self.emit.jump_to(next, &rare_results);

        self.emit.switch_to(next);
        let mut results = usual;
        for result in &mut results {
            *result = self.emit.parameter(next, self.emit.type_of(*result));
        }
        results
    }
}
