//! From the outer loop into compiled code, and back.

use super::Jit;
use super::entry_points::{JitEntryPoints, WARM_UP_PASSES};
use super::exit::{ExitReason, TakenExit};
use crate::snake::vm::code::{VmFunction, flag};
use crate::snake::vm::interpreter::{interpret, next_update};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::state::Stack;
use crate::snake::vm::values::{VmValue, load_value};
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::atomic::Ordering::Relaxed;

/// Going from the interpreter to compiled code and back takes about as long as interpreting this many instructions.
const LONGEST_TINY_FUNCTION: usize = 20;

/// What compiled code and its helpers share during one entry. The stack does not move meanwhile.
#[repr(C)]
pub struct CompiledRun {
    pub globals: Cell<*mut VmValue>,
    /// The end of the room for frames.
    pub end: *const VmValue,
    /// The lowest address of the native stack that may be used.
    pub floor: usize,
    pub activation: *const Activation<'static>,
    /// The run that was the innermost before this one, or null.
    pub outer: *const CompiledRun,
    /// While the code is in a call that may poll or reach the engine, its stack pointer. At other times it means nothing.
    pub last_call: Cell<usize>,
    /// `ControlBlock::nesting` as its code has control. It is 0 until the run is sampled.
    pub nesting: Cell<u32>,
    /// Set by the innermost frame when it leaves.
    pub taken_exit: Cell<Option<TakenExit>>,
    /// How many parameters the function has whose code has left last. Its return address comes after them.
    pub parameters_of_callee: Cell<usize>,
    /// Why a helper asked the code to leave. It is always taken, so a run that returns has nothing to drop.
    pub interruption: ManuallyDrop<Cell<Option<Box<Event>>>>,
    /// A helper's panic, which goes on unwinding once the compiled frames are gone. It too is always taken.
    pub panic: ManuallyDrop<OnceCell<Box<dyn Any + Send>>>,
}

impl CompiledRun {
    #[inline(always)]
    fn new(vm: &Vm, activation: &Activation, outer: *const CompiledRun) -> CompiledRun {
        let room = activation.stack.capacity().min(activation.stack_size);
        CompiledRun {
            globals: activation.globals.clone(),
            end: activation.stack.start().wrapping_add(room),
            floor: vm.control.stack_floor.load(Relaxed),
            activation: std::ptr::from_ref(activation).cast(),
            outer,
            last_call: 0.into(),
            nesting: 0.into(),
            taken_exit: None.into(),
            parameters_of_callee: 0.into(),
            interruption: ManuallyDrop::default(),
            panic: ManuallyDrop::default(),
        }
    }

    #[cold]
    fn resume_panic(self) -> ! {
        drop(ManuallyDrop::into_inner(self.interruption));
        let payload = ManuallyDrop::into_inner(self.panic).into_inner();
        std::panic::resume_unwind(payload.expect("a helper has panicked"))
    }
}

/// Whether the function is over in a few instructions. Its code is then only for compiled callers, and for the engine.
fn is_tiny(function: &VmFunction) -> bool {
    let instructions = &function.ir.instructions;
    instructions.len() <= LONGEST_TINY_FUNCTION
        && !function.ir.has_loop()
        && !instructions.iter().any(|ir| ir.is_call())
}

impl Jit {
    /// # Safety
    /// As for `Tier::enter_update`.
    #[inline(always)]
    pub(super) unsafe fn run_updates_of(
        &self,
        vm: &Vm,
        activation: &Activation,
        function: &VmFunction,
    ) -> Event {
        let address = function.tier.entry.get();
        // SAFETY: the caller's promise, and the code is that for a call of the function.
        unsafe {
            let event = if address == 0 { None } else { self.execute::<true>(vm, activation, address) };
            event.unwrap_or_else(|| self.run_from_position(vm, activation))
        }
    }

    /// Goes on from the stack's next instruction, in compiled code if some starts there.
    ///
    /// # Safety
    /// As for `Tier::enter`.
    pub(super) unsafe fn run_from_position(&self, vm: &Vm, activation: &Activation) -> Event {
        // SAFETY: the caller's promise, and the code is that for this instruction.
        unsafe {
            let event = match self.code_for_position(vm, activation.stack) {
                Some(address) => self.execute_with_room(vm, activation, address),
                None => None,
            };
            event.unwrap_or_else(|| interpret(vm, activation))
        }
    }

    #[inline(always)]
    fn code_for_position(&self, vm: &Vm, stack: &Stack) -> Option<usize> {
        let start = stack.instruction();
        let function_entry = start.function().tier.entry.get();
        if function_entry != 0 && start.index() == 0 {
            // The interpreter offers every call from now on, unless it would be done before it had handed one over.
            let is_worth_entering = !is_tiny(start.function()) || self.is_forced.get();
            start.countdown.set(if is_worth_entering { 0 } else { WARM_UP_PASSES });
            return Some(function_entry);
        }
        if !start.has(flag::ENTRY_POINT) {
            return None;
        }
        let is_due = start.count_pass();
        if is_due { self.code_at(vm, stack) } else { None }
    }

    /// As `execute`, but grows the VM's stack if the code needs that.
    ///
    /// # Safety
    /// As for `execute`.
    #[inline(always)]
    unsafe fn execute_with_room(&self, vm: &Vm, activation: &Activation, address: usize) -> Option<Event> {
        let stack = activation.stack;
        // SAFETY: the caller's promise. Code that has done nothing keeps no pointer into the stack.
        unsafe {
            if let Some(event) = self.execute::<false>(vm, activation, address) {
                return Some(event);
            }
            let cells = stack.base() + JitEntryPoints::at(stack.instruction()).extent()?;
            // Near its limit the stack is left to the interpreter, which overflows at the right call.
            stack.reserve(&vm.memory.heap, cells, activation.stack_size).ok()?;
            self.execute::<false>(vm, activation, address)
        }
    }

    /// Runs machine code, and with `UPDATES` goes on to the other instances in the activation's queue. `None` if the
    /// code has done nothing, for lack of room on either stack.
    ///
    /// # Safety
    /// As for `Tier::enter`, and `address` is that of this JIT's code for the stack's next instruction.
    #[inline(always)]
    unsafe fn execute<const UPDATES: bool>(
        &self,
        vm: &Vm,
        activation: &Activation,
        address: usize,
    ) -> Option<Event> {
        let stack = activation.stack;
        let trampoline = self.trampoline.get()?;
        let run = CompiledRun::new(vm, activation, self.run.get());
        // The code does not keep the top up to date, so a collection during a host call marks every cell.
        stack.top.set(stack.capacity());
        // The code looks at the alarm only after slow work of its own.
        vm.end_ration_if_alarm_is_raised();

        self.run.set(&run);
        if self.is_sampled.get() {
            self.begin_sampling(vm, &run);
        }
        let entry = stack.innermost_frame();
        let frame = stack.start().wrapping_add(entry.base());
        let mut returned = MaybeUninit::uninit();
        let result = loop {
            // SAFETY: the code was compiled for this VM and for the instruction that the stack is at, and
            // is not freed while `self.run` is set. It checks that its frames fit, and writes the result.
            let result = unsafe {
                (trampoline.function)(address, frame, returned.as_mut_ptr());
                load_value(returned.as_ptr())
            };
            if !UPDATES || result.is_none() {
                break result;
            }
            let Some((globals, _)) = next_update(vm, activation) else { break result };
            run.globals.set(globals);
        };
        self.run.set(run.outer);
        if self.is_sampled.get() {
            self.end_sampling(vm, &run, entry);
        }

        if run.panic.get().is_some() {
            run.resume_panic();
        }
        if result.is_none() {
            return self.event_after_exit(vm, stack, &run);
        }
        if stack.has_one_frame() {
            stack.cells()[0].set(result);
            return Some(Event::Returned);
        }
        // SAFETY: compiled code leaves the return address of the frame that it was entered with alone.
        unsafe { stack.return_to_caller(result) };
        Some(Event::Next)
    }

    /// What the outer loop must do after compiled code has left.
    #[inline(never)]
    fn event_after_exit(&self, vm: &Vm, stack: &Stack, run: &CompiledRun) -> Option<Event> {
        stack.update_top();
        let TakenExit { reason, start } = run.taken_exit.get()?;
        Some(match reason {
            ExitReason::FailedGuard | ExitReason::ResultType(_) | ExitReason::EntryTypes => {
                let entered = (reason == ExitReason::EntryTypes).then_some(stack);
                // SAFETY: the script is running, and so keeps its functions.
                self.count_deoptimization(vm, unsafe { &*start }, entered);
                Event::Next
            }
            ExitReason::Interpret | ExitReason::Call => Event::Next,
            ExitReason::OutsideCode => Event::EntryPoint,
            ExitReason::Poll => Event::Poll,
            ExitReason::Interrupted => run.interruption.take().map_or(Event::Next, |event| *event),
        })
    }
}
