//! Taking a sample: charging the time that the sampler has counted to what is running.

use super::Zone;
use crate::runtime::execution::{Sampler, UnchargedTime};
use crate::runtime::kernel::{Kernel, stacks};
use crate::runtime::language::{FrameKind, StackFrame};
use crate::runtime::profile::{Call, FunctionKind, Profile, ProfiledFunction};
use std::time::{Duration, Instant};

/// Of a deeper stack, a sample keeps this many innermost calls.
pub const DEEPEST_SAMPLE: usize = 128;

/// Does nothing unless a sample is due.
#[inline(always)]
pub fn take_sample(kernel: &Kernel) {
    if kernel.execution.control().is_sample_due() {
        record(kernel, None, Sampler::take_time);
    }
}

/// The same at the end of a zone. If that was a call, its frames are gone, and the time is still its own.
pub(super) fn take_sample_after(kernel: &Kernel, zone: Zone) {
    if kernel.execution.control().is_sample_due() {
        record(
            kernel,
            Some(zone).filter(|zone| !zone.is_job() && zone.may_run_code(kernel)),
            Sampler::take_time,
        );
    }
}

/// See `Services::add_sample`.
pub fn add_sample(kernel: &Kernel, time: Duration) {
    record(kernel, None, |_| UnchargedTime { script: time.as_nanos() as u64, ..UnchargedTime::default() });
}

#[cold]
fn record(kernel: &Kernel, ended_call: Option<Zone>, take_time: impl FnOnce(&Sampler) -> UnchargedTime) {
    let profiler = &kernel.profiler;
    // A finalizer may run in the middle of a collection, and its time is that of the collection.
    if profiler.collections.get() > 0 {
        return;
    }
    let start = Instant::now();
    let frames = stacks::running(kernel, DEEPEST_SAMPLE).into_iter().map(|located| located.frame).collect();
    let (Some(sampler), Some(profile)) = (&*profiler.sampler.borrow(), &mut *profiler.profile.borrow_mut())
    else {
        return;
    };
    // Taken after the walk, so that the next sample is not due at once.
    let time = take_time(sampler);

    let mut stack = SampledStack { kernel, profile, calls: Vec::new(), is_in_host_function: false };
    stack.push_all(frames);
    if let Some(zone) = ended_call {
        stack.push_ended_call(zone);
    }
    stack.charge(time);
    sampler.note_cost_of_sample(start.elapsed());
}

struct SampledStack<'a> {
    kernel: &'a Kernel,
    profile: &'a mut Profile,
    /// Outermost first.
    calls: Vec<Call>,
    /// Whether the last of them is a host function.
    is_in_host_function: bool,
}

impl SampledStack<'_> {
    /// Pushes the frames, which are innermost first, with the jobs and the task that they are in.
    fn push_all(&mut self, frames: Vec<StackFrame>) {
        let kernel = self.kernel;
        let jobs = kernel.profiler.jobs.borrow();
        let mut jobs = jobs.iter().peekable();
        let mut push_jobs_outside = |stack: &mut Self, nesting: u32| {
            while let Some((job, _)) = jobs.next_if(|(_, began_at)| *began_at < nesting) {
                stack.push_label(FunctionKind::Runtime, &job.name(kernel));
            }
        };

        push_jobs_outside(self, 1);
        if let Some(task) = kernel.execution.current_task() {
            self.push_label(FunctionKind::Runtime, &Zone::Task(task).name(kernel));
        }
        if frames.len() == DEEPEST_SAMPLE {
            self.push_label(FunctionKind::Runtime, "more calls");
        }
        for frame in frames.into_iter().rev() {
            push_jobs_outside(self, frame.nesting);
            let kind = match frame.kind {
                FrameKind::Script => FunctionKind::Script,
                FrameKind::BuiltIn => FunctionKind::BuiltIn,
                FrameKind::Host => FunctionKind::Host,
            };
            self.push(
                ProfiledFunction { kind, name: frame.function, file: frame.file, line: frame.first_line },
                frame.line,
            );
        }
        push_jobs_outside(self, u32::MAX);
    }

    fn push_ended_call(&mut self, zone: Zone) {
        let name = zone.name(self.kernel);
        if matches!(zone, Zone::Update(_) | Zone::Method(..)) {
            self.push(
                ProfiledFunction { kind: FunctionKind::Script, name, file: zone.file(self.kernel), line: 0 },
                0,
            );
        } else {
            self.push_label(FunctionKind::Runtime, &name);
        }
    }

    fn push_label(&mut self, kind: FunctionKind, name: &str) {
        self.push(ProfiledFunction { kind, name: format!("[{name}]"), file: String::new(), line: 0 }, 0);
    }

    fn push(&mut self, function: ProfiledFunction, line: u32) {
        self.is_in_host_function = function.kind == FunctionKind::Host;
        self.calls.push(self.profile.call(function, line));
    }

    fn charge(mut self, time: UnchargedTime) {
        self.profile.count_sample();
        if self.calls.is_empty() {
            self.push_label(FunctionKind::Runtime, "other calls of Plait");
        }
        if !self.is_in_host_function && time.engine > 0 {
            // A handler, a component's getter, or a host function that has returned unseen.
            self.push_label(FunctionKind::Host, "engine");
        }
        if self.is_in_host_function {
            self.profile.charge(&self.calls, time.engine);
            self.calls.pop();
        }
        self.profile.charge(&self.calls, time.script);
        if let Some(language) = self.kernel.profiler.last_collector.get().filter(|_| time.collector > 0) {
            self.push_label(FunctionKind::Collector, &Zone::Collection(language).name(self.kernel));
            self.profile.charge(&self.calls, time.collector);
        }
    }
}
