//! Instructions with no fast path: their operands go to the frame, and the VM does what the interpreter would.

use super::Translator;
use super::emit::helper;
use super::state::{FactKinds, kind};
use crate::snake::bytecode::Builtin;
use crate::snake::jit::exit::ExitReason;
use crate::snake::jit::helpers::status;
use crate::snake::optimizer::IrOp;
use crate::snake::vm::code::is_quick_builtin;
use crate::snake::vm::values::tag;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    /// Translates the current instruction as a call to the VM.
    pub(super) fn slow_path(&mut self) {
        let ir = self.ir();
        let index = self.frame().index;
        let invalidates = match ir.op {
            // The first has a fast path for all but its errors, and the others end the run anyway.
            IrOp::Next | IrOp::Exit | IrOp::Pause | IrOp::Builtin(Builtin::Wait) => {
                return self.leave(index, ExitReason::Interpret);
            }
            _ => self.invalidated_kinds(),
        };

        if invalidates == kind::ALL {
            self.save_objects();
        }
        self.save_operands();
        let values = [self.instruction_address(), self.emit.address_of(self.frame().base)];
        let helper = if is_quick_builtin(ir) { helper!(builtin) } else { helper!(slow_path) };
        self.emit.call_helper(helper, &values);
        self.state.invalidate(invalidates);
        // A task that pauses itself has given the instruction's result by the time that it leaves.
        let result = ir.result.map(|register| self.cell_of(register));
        if let Some(cell) = result {
            self.state.cells[cell] = None;
        }

        let status = self.check_status();
        if ir.target.is_some() {
            let jumps = self.ins().icmp_imm_u(IntCC::Equal, status, i64::from(status::JUMP));
            // The instruction has no effect, so a guard may still lead back to it.
            self.branch(jumps, true);
        } else if let Some(cell) = result {
            let value = self.reload(cell);
            self.set_result_speculating(value);
        }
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
            IrOp::GetIndex | IrOp::GetField | IrOp::SetIndex | IrOp::SetField
                if self.operand(0).tags() & tag::COMPONENT != 0 =>
            {
                kind::ALL
            }
            IrOp::SetIndex | IrOp::SetField => kind::ARRAYS | kind::MAPS,
            IrOp::StackPush
            | IrOp::StackPop
            | IrOp::Builtin(Builtin::Push | Builtin::Pop | Builtin::Insert | Builtin::Sort) => kind::ARRAYS,
            IrOp::Call(_) | IrOp::CallValue | IrOp::CallMethod | IrOp::CallHost(_) => kind::ALL,
            IrOp::Builtin(builtin) if builtin.reaches_runtime() => kind::ALL,
            IrOp::Builtin(builtin) if builtin.is_pure() => kind::NONE,
            // It cannot reach a top-level variable or the engine's memory.
            IrOp::Builtin(_) => kind::ARRAYS | kind::MAPS,
            _ => kind::NONE,
        }
    }
}
