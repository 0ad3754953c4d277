//! Taking the profiler's samples where the time went, which is seldom where the next safepoint is.
//!
//! While a profile is being taken, the interpreter looks whether a sample is due before each call and return, and after
//! each instruction that may be slow. The higher tier notes where its code was at the moment when the sample fell due.

use super::{FunctionLabel, UpperFrames, Vm};
use crate::snake::vm::code::VmFunction;
use std::time::Duration;

impl Vm {
    pub fn set_profiling(&self, is_on: bool) {
        self.is_profiling.set(is_on);
        if let Some(tier) = self.tier() {
            tier.set_profiling(self, is_on);
        }
    }

    #[inline(always)]
    pub fn is_profiling(&self) -> bool {
        self.is_profiling.get()
    }

    /// The position of the innermost run must be up to date, unless compiled code is running.
    #[inline(always)]
    pub fn sample_if_due(&self) {
        if self.control.is_sample_due() {
            self.take_sample(None);
        }
    }

    /// The same when the run's outermost function has just ended.
    pub fn sample_after(&self, function: &VmFunction) {
        if self.control.is_sample_due() {
            let label = FunctionLabel::of(function);
            self.take_sample(Some(UpperFrames { frames: vec![label.at(label.first_line)], base: 0 }));
        }
    }

    /// For the higher tier, which has taken this much time over from the profiler, and has found it in these frames of
    /// the innermost run.
    pub fn add_sample(&self, frames: UpperFrames, time: Duration) {
        self.sampled_frames.set(Some(frames));
        self.services.add_sample(time);
        self.sampled_frames.set(None);
    }

    #[cold]
    #[inline(never)]
    fn take_sample(&self, frames: Option<UpperFrames>) {
        self.sampled_frames.set(frames);
        self.services.take_sample();
        self.sampled_frames.set(None);
    }
}
