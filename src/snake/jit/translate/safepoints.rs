//! Safepoints, and when compiled code looks at the alarm.
//!
//! A safepoint tests only the fuel. Quick work gets through a ration in well under a millisecond, and then polls.
//! Work that may be slow, allocate or run the engine must not wait for that, so it is followed by a test of the alarm,
//! which ends the ration if that is raised. The test is put off for as long as possible, so that one serves for several
//! calls: until a safepoint, the head of a loop, or a call or a return of compiled code.

use super::Translator;
use super::emit::helper;
use crate::snake::jit::exit::ExitReason;
use cranelift_codegen::ir::Value as Ssa;
use cranelift_codegen::ir::types::{I32, I64};

impl Translator<'_> {
    /// Spends the current instruction's fuel. If the ration is used up it polls, and may leave to the instruction
    /// with the index `next`.
    pub(super) fn safepoint(&mut self, next: usize) {
        self.test_alarm_if_due();
        let is_used_up = self.emit.spend_fuel(self.ir().fuel.into());
        self.with_rare_case((is_used_up, false), [], |this| {
            this.emit.call_helper(helper!(poll), &[]);
            let must_leave = this.emit.spend_fuel(0);
            let exit = this.exit_at(next, ExitReason::Poll);
            this.emit.continue_when(must_leave, false, exit);
            []
        });
        // Going back to an earlier point would spend the fuel twice.
        self.state.checkpoint = None;
    }

    /// Calls a helper that gives a word and leaves the fuel alone, but may allocate or take long.
    pub(super) fn call_slow_helper(&mut self, helper: usize, values: &[Ssa]) -> Ssa {
        self.state.is_alarm_test_due = true;
        self.emit.call_for_result(helper, values, I64)
    }

    pub(super) fn test_alarm_if_due(&mut self) {
        if !self.state.is_alarm_test_due {
            return;
        }
        self.state.is_alarm_test_due = false;
        // A plain load will do: Cranelift's alias analysis is off, so it never reuses or moves one.
        let alarm = self.emit.load_at(I32, self.emit.addresses.alarm);
        self.with_rare_case((alarm, false), [], |this| {
            this.emit.call_helper(helper!(end_ration), &[]);
            []
        });
    }
}
