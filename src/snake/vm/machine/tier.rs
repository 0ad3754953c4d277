//! What the VM asks of a higher tier, such as a JIT. It knows no more of one than this.
//!
//! The interpreter tests only `TierMode`, which is a field of the VM, and the countdown of an entry point, which is in
//! its instruction. It calls the tier only when those say so.

use super::{Activation, Event, UpperFrames, Vm};
use crate::snake::vm::code::VmFunction;
use crate::snake::vm::state::{Script, Stack};
use std::any::Any;

/// How much the VM does for the higher tier, which sets this.
#[derive(Clone, Copy, PartialEq)]
pub enum TierMode {
    Off,
    /// The VM calls `Tier::scripts_have_run` now and then.
    Dormant,
    /// The interpreter collects type feedback, and offers the entry points of functions and loops.
    Active,
    /// Only the VM sets this, for a debugger. It runs one instruction at a time, and does nothing for the tier.
    Stepping,
}

/// # Safety
/// A tier must do exactly what the interpreter would: give the same results, spend the same fuel, and return
/// `Event::Poll` only at a safepoint. Whenever it returns, the stack has frames that the interpreter could have made.
pub unsafe trait Tier: Any {
    /// Runs from the stack's next instruction until something needs the outer loop. It may do so by interpreting.
    ///
    /// # Safety
    /// As for `interpreter::run`.
    unsafe fn enter(&self, vm: &Vm, activation: &Activation) -> Event;

    /// The same, for the first frame of a call from the engine. It may go on to the other instances in the activation's queue.
    ///
    /// # Safety
    /// As for `enter`, and the stack's one frame is at the start of `function`.
    unsafe fn enter_update(&self, vm: &Vm, activation: &Activation, function: &VmFunction) -> Event;

    /// Lets a dormant tier see whether scripts have done enough work for it to become active.
    fn scripts_have_run(&self, vm: &Vm);

    /// Something that the function's compiled code takes for granted has changed. That code may be running.
    fn discard_code(&self, function: &VmFunction);

    /// If compiled code is running on this stack: its frames, or at least the innermost `limit` of them. It has called
    /// out, to poll or to reach the engine.
    fn compiled_frames(&self, stack: &Stack, limit: usize) -> Option<UpperFrames>;

    /// While this is on, the tier sees to it that the time in its code is sampled. That code may be running.
    fn set_profiling(&self, vm: &Vm, is_on: bool);
}

impl Vm {
    #[inline(always)]
    pub fn tier(&self) -> Option<&dyn Tier> {
        self.tier.as_deref()
    }

    #[inline(always)]
    pub fn is_tier_active(&self) -> bool {
        self.tier_mode.get() == TierMode::Active
    }

    #[inline(always)]
    pub fn active_tier(&self) -> Option<&dyn Tier> {
        if self.is_tier_active() { self.tier() } else { None }
    }

    pub fn set_tier_mode(&self, mode: TierMode) {
        self.wanted_tier_mode.set(mode);
        self.choose_tier_mode();
    }

    #[inline(always)]
    pub fn report_work_to_tier(&self) {
        if self.tier_mode.get() == TierMode::Dormant
            && let Some(tier) = self.tier()
        {
            tier.scripts_have_run(self);
        }
    }

    /// Drops the compiled code of every version of the script, and any other that may have inlined some of it.
    pub fn discard_compiled_code(&self, script: &Script) {
        let Some(tier) = self.tier() else { return };
        let discard = |script: &Script| script.visit_functions(|function| tier.discard_code(function));
        if script.shares_code() {
            self.modules.scripts().iter().for_each(|sharing| discard(sharing));
        } else {
            discard(script);
        }
    }
}
