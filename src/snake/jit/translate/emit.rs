//! Small pieces of IR: blocks, memory, and calls to helpers.

use super::Translator;
use crate::snake::jit::backend::{cold_signature, return_fuel, signature, take_fuel};
use crate::snake::vm::code::REGISTER;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    Block, BlockArg, InsertBuilder, InstBuilder, InstructionData, MemFlagsData, Signature, Type, Value as Ssa,
};
use smallvec::SmallVec;

/// The address of a function in `helpers`.
macro_rules! helper {
    ($name:ident) => {
        $crate::snake::jit::helpers::$name as *const () as usize
    };
}
pub(super) use helper;

fn arguments(values: &[Ssa]) -> SmallVec<[BlockArg; 8]> {
    values.iter().map(|&value| value.into()).collect()
}

impl<'a> Translator<'a> {
    pub(super) fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    pub(super) fn new_block(&mut self) -> Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if self.is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    pub(super) fn cold_block(&mut self) -> Block {
        let block = self.new_block();
        self.cursor.func.layout.set_cold(block);
        block
    }

    pub(super) fn parameter(&mut self, block: Block, ty: Type) -> Ssa {
        self.cursor.func.dfg.append_block_param(block, ty)
    }

    pub(super) fn current_block(&self) -> Block {
        self.cursor.current_block().expect("the cursor is always in a block")
    }

    /// Adds to another block, and comes back.
    pub(super) fn within<R>(&mut self, block: Block, fill: impl FnOnce(&mut Self) -> R) -> R {
        let current = self.current_block();
        self.cursor.goto_bottom(block);
        let result = fill(self);
        self.cursor.goto_bottom(current);
        result
    }

    pub(super) fn jump_to(&mut self, block: Block, values: &[Ssa]) {
        self.ins().jump(block, &arguments(values));
    }

    /// Goes on in a new block if the condition is `expected`, and else goes to `otherwise`.
    pub(super) fn continue_when(&mut self, condition: Ssa, expected: bool, otherwise: Block) {
        let next = self.new_block();
        let (yes, no) = if expected { (next, otherwise) } else { (otherwise, next) };
        self.ins().brif(condition, yes, &[], no, &[]);
        self.cursor.goto_bottom(next);
    }

    pub(super) fn continue_if(&mut self, condition: Ssa, otherwise: Block) {
        self.continue_when(condition, true, otherwise);
    }

    /// Gives `usual` if the condition is `expected`, and else what `repair` makes, out of line.
    pub(super) fn usually<const N: usize>(
        &mut self,
        (condition, expected): (Ssa, bool),
        usual: [Ssa; N],
        repair: impl FnOnce(&mut Self) -> [Ssa; N],
    ) -> [Ssa; N] {
        let (rare, next, passed) = (self.cold_block(), self.new_block(), arguments(&usual));
        if expected {
            self.ins().brif(condition, next, &passed, rare, &[]);
        } else {
            self.ins().brif(condition, rare, &[], next, &passed);
        }
        self.cursor.goto_bottom(rare);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let repaired = repair(self);
        self.is_cold = was_cold;
        self.jump_to(next, &repaired);
        self.cursor.goto_bottom(next);
        usual.map(|value| self.parameter(next, self.type_of(value)))
    }

    pub(super) fn type_of(&self, value: Ssa) -> Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub(super) fn word(&mut self, word: usize) -> Ssa {
        self.ins().iconst(I64, word as i64)
    }

    pub(super) fn load(&mut self, ty: Type, address: Ssa, offset: i32) -> Ssa {
        self.ins().load(ty, MemFlagsData::new().with_notrap(), address, offset)
    }

    /// Loads an unsigned field of 32 bits, as a word.
    pub(super) fn load_count(&mut self, address: Ssa, offset: usize) -> Ssa {
        self.ins().uload32(MemFlagsData::trusted(), address, offset as i32)
    }

    pub(super) fn store(&mut self, value: Ssa, address: Ssa, offset: i32) {
        self.ins().store(MemFlagsData::new().with_notrap(), value, address, offset);
    }

    pub(super) fn load_at(&mut self, ty: Type, address: usize) -> Ssa {
        let address = self.word(address);
        self.load(ty, address, 0)
    }

    pub(super) fn store_at(&mut self, value: Ssa, address: usize) {
        let address = self.word(address);
        self.store(value, address, 0);
    }

    /// A word of the `Run`, which is the same for as long as the code runs.
    pub(super) fn run_field(&mut self, offset: usize) -> Ssa {
        let fixed = MemFlagsData::trusted().with_readonly().with_can_move();
        let address = self.word(self.job.addresses.run);
        let run = self.ins().load(I64, fixed, address, 0);
        self.ins().load(I64, fixed, run, offset as i32)
    }

    pub(super) fn address_of(&mut self, slot: usize) -> Ssa {
        let base = self.base;
        self.ins().iadd_imm_u(base, slot as i64 * i64::from(REGISTER))
    }

    /// The address of an item of an array, which has `1 << shift` bytes for each.
    pub(super) fn indexed(&mut self, start: Ssa, index: Ssa, shift: u32) -> Ssa {
        let offset = self.ins().ishl_imm_u(index, i64::from(shift));
        self.ins().iadd(start, offset)
    }

    pub(super) fn vm(&mut self) -> Ssa {
        self.word(self.job.addresses.vm)
    }

    pub(super) fn instruction(&mut self) -> Ssa {
        self.word(self.body().instruction(self.frame().index))
    }

    pub(super) fn call_as(&mut self, wanted: Signature, callee: Ssa, values: &[Ssa]) -> SmallVec<[Ssa; 3]> {
        let known = self.signatures.iter().find(|(other, _)| *other == wanted).map(|&(_, known)| known);
        let reference = known.unwrap_or_else(|| {
            let reference = self.cursor.func.import_signature(wanted.clone());
            self.signatures.push((wanted, reference));
            reference
        });
        let call = self.ins().call_indirect(reference, callee, values);
        self.cursor.func.dfg.inst_results(call).into()
    }

    pub(super) fn call_native(
        &mut self,
        function: usize,
        values: &[Ssa],
        results: &[Type],
    ) -> SmallVec<[Ssa; 3]> {
        let types: SmallVec<[Type; 8]> = values.iter().map(|&value| self.type_of(value)).collect();
        let function = self.word(function);
        self.call_as(signature(self.conventions.native, &types, results), function, values)
    }

    /// Calls a C function that has a result.
    pub(super) fn ask(&mut self, function: usize, values: &[Ssa], result: Type) -> Ssa {
        self.call_native(function, values, &[result])[0]
    }

    /// The same, for one that gives a word, and may allocate or take long: the watchdog drains the fuel then.
    pub(super) fn ask_patiently(&mut self, function: usize, values: &[Ssa]) -> Ssa {
        self.sharing_fuel(|this| this.ask(function, values, I64))
    }

    /// Calls a helper that takes the machine and at most two words, and has no result. In rare code, that
    /// keeps every register.
    pub(super) fn tell(&mut self, helper: usize, values: &[Ssa]) {
        if !self.is_cold {
            let all: SmallVec<[Ssa; 3]> = [self.vm()].iter().chain(values).copied().collect();
            return self.sharing_fuel(|this| drop(this.call_native(helper, &all, &[])));
        }
        let [helper, call, stub] = [helper, self.job.addresses.cold_call, self.conventions.cold_stub]
            .map(|address| self.word(address));
        for (&value, offset) in [helper].iter().chain(values).zip((0..).step_by(size_of::<usize>())) {
            self.store(value, call, offset);
        }
        self.call_as(cold_signature(), stub, &[]);
    }

    /// Makes a call that may burn or drain the fuel, which is otherwise kept in a register.
    pub(super) fn sharing_fuel<R>(&mut self, call: impl FnOnce(&mut Self) -> R) -> R {
        return_fuel(&mut self.cursor, &self.job.addresses);
        let result = call(self);
        take_fuel(&mut self.cursor, &self.job.addresses);
        result
    }

    /// Gives a condition: whether the fuel has run out.
    pub(super) fn spend_fuel(&mut self, amount: i64) -> Ssa {
        let fuel = self.ins().get_pinned_reg(I64);
        let left = self.ins().iadd_imm_s(fuel, -amount);
        self.ins().set_pinned_reg(left);
        self.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0)
    }

    /// The opposite of a condition, in a form that still fuses with a branch.
    pub(super) fn negated(&mut self, condition: Ssa) -> Ssa {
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
