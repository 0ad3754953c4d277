//! Steps with no shortcut: their sources go to the frame, and the VM does what the interpreter would.

use super::Translator;
use super::emit::helper;
use super::state::{Kinds, kind};
use crate::snake::bytecode::Builtin;
use crate::snake::jit::exit::Reason;
use crate::snake::jit::helpers::status;
use crate::snake::optimizer::Operation;
use crate::snake::vm::select::is_quick;
use crate::snake::vm::value::tag;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    pub(super) fn slow_step(&mut self) {
        let (step, index) = (self.step(), self.frame().index);
        let disturbs = match step.operation {
            // The first has a shortcut for all but its errors, and the others end the run anyway.
            Operation::Next | Operation::Exit | Operation::Pause | Operation::Builtin(Builtin::Wait) => {
                return self.leave(index, Reason::Interpret);
            }
            _ => self.disturbed_kinds(),
        };
        if disturbs == kind::ALL {
            self.save_objects();
        }
        self.save_sources();
        let values = [self.instruction(), self.address_of(self.frame().base)];
        self.tell(if is_quick(step) { helper!(builtin) } else { helper!(step) }, &values);
        self.state.disturb(disturbs);
        // A task that pauses itself has given the step's result by the time that it leaves.
        let result = step.result.map(|register| self.slot_of(register));
        result.inspect(|&slot| self.state.slots[slot] = None);
        let status = self.check_status();
        if step.target.is_some() {
            let jumps = self.ins().icmp_imm_u(IntCC::Equal, status, i64::from(status::JUMP));
            // The step has no effect, so a guard may still lead back to it.
            self.branch(jumps, true);
        } else if let Some(slot) = result {
            let item = self.reload(slot);
            self.give_expecting(item);
        }
    }

    /// Leaves if the helper that was just called has asked for it.
    pub(super) fn check_status(&mut self) -> Ssa {
        let status = self.load_at(I32, self.job.addresses.status);
        let must_leave = self.ins().icmp_imm_u(IntCC::Equal, status, i64::from(status::LEAVE));
        let exit = self.exit_at(self.frame().index, Reason::Interrupted);
        self.continue_when(must_leave, false, exit);
        status
    }

    /// What the step may change. `kind::ALL` means that the engine, other scripts and the collector may run.
    fn disturbed_kinds(&mut self) -> Kinds {
        use Builtin as B;
        use Operation as O;
        match self.step().operation {
            O::GetIndex | O::GetField | O::SetIndex | O::SetField
                if self.source(0).tags() & tag::COMPONENT != 0 =>
            {
                kind::ALL
            }
            O::SetIndex | O::SetField | O::Builtin(B::Remove) => kind::ARRAYS | kind::MAPS,
            O::StackPush | O::StackPop | O::Builtin(B::Push | B::Pop | B::Insert | B::Sort) => kind::ARRAYS,
            O::Call(_) | O::CallValue | O::CallMethod | O::CallHost(_) => kind::ALL,
            O::Builtin(builtin) if builtin.reaches_runtime() => kind::ALL,
            _ => 0,
        }
    }
}
