//! Sampling compiled code.
//!
//! Its safepoints say little of where the time goes: they come when fuel runs out, and an inlined function has none.
//! More of them would slow it down. So when a tick of the profiler falls in compiled code, the game's thread is
//! interrupted, and its registers and the top of its stack are copied. The copies become samples when the code next polls
//! or ends. Where a thread cannot be interrupted, samples are taken at safepoints.

use super::Jit;
use super::entry::CompiledRun;
use super::frames::{StackCopy, WORD};
use crate::platform::{InterruptedRegisters, Interrupter, declare_initialized, thread_to_interrupt};
use crate::runtime::{ControlBlock, DEEPEST_SAMPLE};
use crate::snake::vm::machine::{FunctionLabel, UpperFrames, Vm};
use crate::snake::vm::state::StackFrame;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Enough for the ticks that fall in one ration of fuel.
const MOST_COPIES: usize = 8;
/// Enough for `DEEPEST_SAMPLE` frames of the usual size.
const WORDS_PER_COPY: usize = 4096;
/// If the ticks of this long have had no copy, the engine must be keeping the interrupts from its thread.
const MOST_TIME_WITHOUT_COPY: Duration = Duration::from_millis(100);

/// The copy that one interrupt has made.
struct Interrupt {
    /// The address of the run that it fell in, or 0 while this is free.
    run: usize,
    /// The time that it stands for, in nanoseconds.
    time: u64,
    registers: InterruptedRegisters,
    /// It never grows past the room that it was made with.
    words: Vec<usize>,
}

/// What the game's thread, the profiler's and the interrupt's handler share.
pub struct Sampling {
    control: Arc<ControlBlock>,
    /// The innermost run, the nesting at which it began, and its thread. With no run, the nesting is 0.
    run: AtomicPtr<CompiledRun>,
    nesting: AtomicU32,
    thread: AtomicU64,
    /// The ticks that have been taken over and have no copy yet, in nanoseconds.
    time: AtomicU64,
    has_copies: AtomicBool,
    /// It is only ever tried, since the handler may have interrupted the one who has it.
    copies: Mutex<Vec<Interrupt>>,
}

impl Sampling {
    fn new(control: Arc<ControlBlock>) -> Sampling {
        let free = || Interrupt {
            run: 0,
            time: 0,
            registers: Default::default(),
            words: Vec::with_capacity(WORDS_PER_COPY),
        };
        Sampling {
            control,
            run: AtomicPtr::default(),
            nesting: AtomicU32::new(0),
            thread: AtomicU64::new(0),
            time: AtomicU64::new(0),
            has_copies: AtomicBool::new(false),
            copies: Mutex::new(std::iter::repeat_with(free).take(MOST_COPIES).collect()),
        }
    }

    #[inline]
    fn set_innermost(&self, run: Option<&CompiledRun>) {
        self.run.store(run.map_or(std::ptr::null(), std::ptr::from_ref).cast_mut(), Release);
        self.nesting.store(run.map_or(0, |run| run.nesting.get()), Release);
    }

    /// Whether compiled code or one of its helpers has control: not the engine, and no script that it has called.
    fn is_in_compiled_code(&self) -> bool {
        let nesting = self.nesting.load(Acquire);
        nesting != 0 && nesting == self.control.nesting() && !self.control.is_in_engine()
    }

    /// On the profiler's thread. False leaves the tick to the next safepoint.
    fn take_tick(&self, interrupter: &Interrupter, time: Duration) -> bool {
        if !self.is_in_compiled_code() {
            return false;
        }
        let is_heard = self.time.load(Relaxed) < MOST_TIME_WITHOUT_COPY.as_nanos() as u64;
        if is_heard {
            self.time.fetch_add(time.as_nanos() as u64, Relaxed);
        }
        let is_sent = interrupter.interrupt(self.thread.load(Relaxed));
        if !is_sent {
            self.time.store(0, Relaxed);
        }
        is_heard && is_sent
    }

    /// While the game's thread stands still. If it has just left compiled code, the next copy gets this one's time too.
    fn copy_stack(&self, thread: u64, registers: InterruptedRegisters) {
        let address = self.run.load(Acquire);
        // The game may have moved to another thread since the interrupt was sent.
        if thread != self.thread.load(Relaxed) || !self.is_in_compiled_code() {
            return;
        }
        // SAFETY: a run is the innermost only while it is alive, and its thread stands still.
        let Some(run) = (unsafe { address.as_ref() }) else { return };
        // The run lies in the frame that has entered the code.
        if !(run.floor..address.addr()).contains(&registers.stack) {
            return;
        }
        let Ok(mut copies) = self.copies.try_lock() else { return };
        let Some(copy) = copies.iter_mut().find(|copy| copy.run == 0) else { return };

        let in_use = (registers.stack..address.addr()).step_by(WORD).take(WORDS_PER_COPY);
        copy.words.clear();
        // SAFETY: that part of the thread's stack is in use, and so is mapped.
        copy.words.extend(in_use.map(|word| unsafe { (word as *const usize).read_volatile() }));
        declare_initialized(&mut copy.words);
        copy.run = address.addr();
        copy.time = self.time.swap(0, Relaxed);
        copy.registers = registers;
        self.has_copies.store(true, Release);
        // A loop over a roster spends no fuel, and would otherwise go on until there is no room for more.
        self.control.raise_alarm();
    }
}

impl Jit {
    pub(super) fn set_sampling(&self, vm: &Vm, is_on: bool) {
        self.is_sampled.set(is_on);
        if !is_on {
            vm.control.set_tick_taker(None);
            self.sampling.take();
            return;
        }

        let sampling = Arc::new(Sampling::new(vm.control.clone()));
        self.sampling.replace(Some(sampling.clone()));
        let for_handler = sampling.clone();
        let interrupter =
            Interrupter::new(Box::new(move |thread, registers| for_handler.copy_stack(thread, registers)));
        vm.control.set_tick_taker(Some(Box::new(move |time| sampling.take_tick(&interrupter, time))));
    }

    /// The run's code is about to have control, at its start or after a poll.
    #[inline(never)]
    pub(super) fn begin_sampling(&self, vm: &Vm, run: &CompiledRun) {
        let Some(sampling) = &*self.sampling.borrow() else { return };
        run.nesting.set(vm.control.nesting());
        sampling.thread.store(thread_to_interrupt(), Relaxed);
        sampling.set_innermost(Some(run));
    }

    /// The run has ended. It began with this frame.
    #[inline(never)]
    pub(super) fn end_sampling(&self, vm: &Vm, run: &CompiledRun, entry: StackFrame) {
        if let Some(sampling) = &*self.sampling.borrow() {
            // SAFETY: the outer run outlives this one.
            sampling.set_innermost(unsafe { run.outer.as_ref() });
        }
        self.add_samples(vm, run, entry);
    }

    /// Makes samples of the copies that the innermost run has. It began with this frame.
    pub(super) fn add_samples(&self, vm: &Vm, run: &CompiledRun, entry: StackFrame) {
        let Some(sampling) = &*self.sampling.borrow() else { return };
        if !sampling.has_copies.load(Acquire) {
            return;
        }
        let Ok(mut copies) = sampling.copies.try_lock() else { return };
        // Entering the code, and going from one instance to the next, count as the start of the function.
        let at_entry = || vec![FunctionLabel::of(entry.function()).at(entry.instruction.ir().position.line)];
        for copy in copies.iter_mut().filter(|copy| copy.run == std::ptr::from_ref(run).addr()) {
            let stack = StackCopy { registers: copy.registers, words: &copy.words };
            let frames = self.frames_in(&stack, DEEPEST_SAMPLE).unwrap_or_else(at_entry);
            vm.add_sample(UpperFrames { frames, base: entry.base() }, Duration::from_nanos(copy.time));
            copy.run = 0;
        }
        sampling.has_copies.store(copies.iter().any(|copy| copy.run != 0), Release);
    }
}
