//! Instructions with no fast path: their operands go to the frame, and the VM does what the interpreter would.

use super::Translator;
use super::emit::helper;
use super::state::{FactKinds, kind, offset_of_cell};
use crate::snake::bytecode::Builtin;
use crate::snake::jit::exit::ExitReason;
use crate::snake::jit::helpers::{BuiltinRoom, status};
use crate::snake::optimizer::{IrOp, PathRole, StoreRoot};
use crate::snake::vm::code::is_quick_builtin;
use crate::snake::vm::values::tag;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::mem::offset_of;

impl Translator<'_> {
    /// Translates the current instruction as a call to the VM.
    pub(super) fn slow_path(&mut self) {
        let ir = self.ir();
        let index = self.frame().index;
        let invalidates = match ir.op {
            IrOp::Next if self.feedback().operands[0] & !tag::ARRAY != 0 => {
                return self.next_item_of_sequence();
            }
            // The first has a fast path for all but its errors, and the others end the run anyway.
            IrOp::Next
            | IrOp::Exit
            | IrOp::Pause
            | IrOp::Builtin(Builtin::Wait | Builtin::WaitUnscaled | Builtin::BeginWait) => {
                return self.leave(index, ExitReason::Interpret);
            }
            IrOp::Builtin(builtin) if is_quick_builtin(ir) => return self.quick_builtin(builtin),
            _ => self.invalidated_kinds(),
        };
        let root = self.root_that_may_change();

        if invalidates == kind::ALL {
            self.save_objects();
        }
        self.save_operands();
        let values = [self.instruction_address(), self.emit.address_of(self.frame().base)];
        let helper = match ir.op {
            IrOp::CallMethod if self.feedback().operands[0] & tag::ENGINE != 0 => helper!(engine_method),
            _ => helper!(slow_path),
        };
        self.emit.call_helper(helper, &values);
        self.state.invalidate(invalidates);
        // A task that pauses itself has given the instruction's result by the time that it leaves.
        let result = ir.result.map(|register| self.cell_of(register));
        if let Some(cell) = result {
            self.state.cells[cell] = None;
        }

        let status = self.check_status();
        if let Some(cell) = root {
            self.reload(cell);
        }
        if ir.target.is_some() {
            let jumps = self.ins().icmp_imm_u(IntCC::Equal, status, i64::from(status::JUMP));
            // The instruction has no effect, so a guard may still lead back to it.
            self.branch(jumps, true);
        } else if let Some(cell) = result {
            let value = self.reload(cell);
            self.set_result_speculating(value);
        }
    }

    /// It needs no frame. If it fails, the interpreter runs it again, and collects or makes the error.
    fn quick_builtin(&mut self, builtin: Builtin) {
        let room = self.emit.builtin_room();
        let arguments = self.operands();
        for (index, &argument) in arguments.iter().enumerate() {
            let offset = offset_of!(BuiltinRoom, arguments) as i32 + offset_of_cell(index);
            self.emit.store_value(argument, room, offset);
        }
        let count = self.emit.word(arguments.len());
        self.emit.store(count, room, offset_of!(BuiltinRoom, count) as i32);
        let index = Builtin::ALL.iter().position(|&other| other == builtin).expect("all are listed");
        let values = [room, self.emit.word(index)];
        self.emit.call_helper(helper!(builtin), &values);
        let invalidates = self.invalidated_kinds();
        self.state.invalidate(invalidates);

        let result = self.emit.load_value_of(room, offset_of!(BuiltinRoom, result) as i32, tag::ANY);
        let head = self.emit.head(result);
        let exit = self.exit_at(self.frame().index, ExitReason::Interpret);
        self.emit.continue_if(head, exit);
        self.set_result_speculating(result);
    }

    /// For a store: the cell of its root, if the VM may replace that. Loops assume that a store which has never done
    /// so will not, and so that one leaves instead.
    fn root_that_may_change(&mut self) -> Option<usize> {
        let root = self.ir().root_register()?;
        if self.feedback().has_stored_along_path() {
            return Some(self.cell_of(root));
        }
        let container = self.operand(0);
        let is_copy = self.emit.has_tags(container, tag::STRUCT | tag::COPY);
        let exit = self.exit_at(self.frame().index, ExitReason::FailedGuard);
        self.emit.continue_when(is_copy, false, exit);
        None
    }

    /// `Next` for a fixed array, a buffer or a query.
    fn next_item_of_sequence(&mut self) {
        let ir = self.ir();
        self.save_operands();
        let values = [self.instruction_address(), self.emit.address_of(self.frame().base)];
        self.emit.call_helper(helper!(slow_path), &values);
        self.state.invalidate(kind::NONE);

        let status = self.check_status();
        let has_item = self.ins().icmp_imm_u(IntCC::Equal, status, i64::from(status::JUMP));
        let past_the_end = self.split(has_item, true, true);
        for register in ir.operands[1].register().into_iter().chain(ir.result) {
            self.reload(self.cell_of(register));
        }
        self.jump();
        self.resume(past_the_end);
    }

    /// Leaves if the helper that was just called has asked for it.
    pub(super) fn check_status(&mut self) -> Ssa {
        let status = self.emit.load_at(I32, self.emit.addresses.status);
        let must_leave = self.ins().icmp_imm_u(IntCC::Equal, status, i64::from(status::LEAVE));
        let exit = self.exit_at(self.frame().index, ExitReason::Interrupted);
        self.emit.continue_when(must_leave, false, exit);
        status
    }

    /// What the instruction may change. `kind::ALL` means that the engine, other scripts and the collector may run.
    fn invalidated_kinds(&mut self) -> FactKinds {
        match self.ir().op {
            IrOp::GetIndex | IrOp::GetField if self.operand(0).tags() & tag::ENGINE != 0 => kind::ALL,
            // A store along a path may reach anything, a top-level variable too.
            IrOp::SetIndex | IrOp::SetField
                if self.operand(0).tags() & (tag::ENGINE | tag::STRUCT | tag::COPY) != 0 =>
            {
                kind::ALL
            }
            IrOp::SetIndex | IrOp::SetField
                if matches!(self.ir().path, PathRole::Store(StoreRoot::Shared(_))) =>
            {
                kind::ALL
            }
            // A module's variable may have to get its default first.
            IrOp::GetShared(_) | IrOp::SetShared(_) => kind::ALL,
            IrOp::SetCheckedGlobal(_) => kind::ALL,
            IrOp::SetIndex | IrOp::SetField => kind::ARRAYS | kind::MAPS,
            IrOp::StackPush
            | IrOp::StackPop
            | IrOp::Builtin(Builtin::Push | Builtin::Pop | Builtin::Insert | Builtin::Sort) => kind::ARRAYS,
            IrOp::Call(_) | IrOp::CallValue | IrOp::CallMethod | IrOp::CallSuper(_) | IrOp::CallHost(_) => {
                kind::ALL
            }
            IrOp::Builtin(builtin) if builtin.reaches_runtime() => kind::ALL,
            IrOp::Builtin(builtin) if builtin.is_pure() => kind::NONE,
            // It cannot reach a top-level variable or the engine's memory.
            IrOp::Builtin(_) => kind::ARRAYS | kind::MAPS,
            _ => kind::NONE,
        }
    }
}
