//! From the outer loop into compiled code, and back.

use super::Jit;
use super::exit::{Reason, Stop};
use crate::snake::vm::Vm;
use crate::snake::vm::code::{Function, flag};
use crate::snake::vm::run::{Activation, Event};
use crate::snake::vm::value::{self, Value};
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::atomic::Ordering::Relaxed;

/// What compiled code and its helpers share during one entry. The stack does not move meanwhile.
#[repr(C)]
pub struct Run {
    pub globals: Cell<*mut Value>,
    /// The end of the room for frames.
    pub end: *const Value,
    /// The lowest address of the native stack that may be used.
    pub floor: usize,
    pub activation: *const Activation<'static>,
    /// Set by the innermost frame when it leaves.
    pub stop: Cell<Option<Stop>>,
    /// Why a helper asked the code to leave. It is always taken, so a run that returns has nothing to drop.
    pub interruption: ManuallyDrop<Cell<Option<Box<Event>>>>,
    /// A helper's panic, which goes on unwinding once the compiled frames are gone. It too is always taken.
    pub panic: ManuallyDrop<OnceCell<Box<dyn Any + Send>>>,
}

impl Run {
    #[cold]
    fn resume_panic(self) -> ! {
        drop(ManuallyDrop::into_inner(self.interruption));
        let payload = ManuallyDrop::into_inner(self.panic).into_inner();
        std::panic::resume_unwind(payload.expect("a helper has panicked"))
    }
}

impl Jit {
    /// Runs the function whose frame has just been made, and goes on with the round if it can.
    ///
    /// # Safety
    /// As for `Vm::run`.
    pub unsafe fn start(&self, vm: &Vm, activation: &Activation, function: &Function) -> Event {
        // SAFETY: the caller's promise, and the code is that for a call of the function.
        unsafe {
            match function.tier.entry.get() {
                0 => self.enter(vm, activation),
                address => self
                    .execute::<true>(vm, activation, address)
                    .unwrap_or_else(|| self.enter(vm, activation)),
            }
        }
    }

    /// Goes on from the stack's next instruction, in compiled code if some starts there.
    ///
    /// # Safety
    /// As for `Vm::run`.
    pub unsafe fn enter(&self, vm: &Vm, activation: &Activation) -> Event {
        let start = activation.stack.instruction();
        let (index, tier) = (start.index(), &start.function().tier);
        let address = match tier.entry.get() {
            address @ 1.. if index == 0 => {
                start.patience.set(0);
                Some(address)
            }
            _ if start.has(flag::SITE) && start.is_due() => self.code_at(vm, activation.stack),
            _ => None,
        };
        // SAFETY: the caller's promise, and the code is that for this instruction. Code that has done nothing
        // keeps no pointer into the stack.
        let event = address.and_then(|address| unsafe {
            self.execute::<false>(vm, activation, address).or_else(|| {
                let slots = activation.stack.base() + tier.extent(index)?;
                // Near its limit the stack is left to the interpreter, which overflows at the right call.
                activation.stack.reserve(&vm.memory.heap, slots, activation.stack_size).ok()?;
                self.execute::<false>(vm, activation, address)
            })
        });
        // SAFETY: the caller's promise.
        event.unwrap_or_else(|| unsafe { vm.interpret(activation) })
    }

    /// `None` if the code has done nothing, for lack of room on either stack.
    ///
    /// # Safety
    /// As for `Vm::run`, and `address` is that of this JIT's code for the stack's next instruction.
    #[inline(always)]
    unsafe fn execute<const ROUND: bool>(
        &self,
        vm: &Vm,
        activation: &Activation,
        address: usize,
    ) -> Option<Event> {
        let (stack, trampoline) = (activation.stack, self.trampoline.get()?);
        let room = stack.capacity().min(activation.stack_size);
        let run = Run {
            globals: activation.globals.clone(),
            end: stack.start().wrapping_add(room),
            floor: vm.control().stack_floor.load(Relaxed),
            activation: std::ptr::from_ref(activation).cast(),
            stop: None.into(),
            interruption: ManuallyDrop::default(),
            panic: ManuallyDrop::default(),
        };
        // The code does not keep the top up to date, so a collection during a host call marks every slot.
        stack.top.set(stack.capacity());
        let outer = self.run.replace(&run);
        let (frame, mut place) = (stack.start().wrapping_add(stack.base()), MaybeUninit::uninit());
        let result = loop {
            // SAFETY: the code was compiled for this machine and for the instruction that the stack is at, and
            // is not freed while `self.run` is set. It checks that its frames fit, and writes the result.
            let result = unsafe {
                trampoline(address, frame, place.as_mut_ptr());
                value::load(place.as_ptr())
            };
            match (ROUND && result.head() != 0).then(|| vm.next_in_round(activation)).flatten() {
                Some((globals, _)) => run.globals.set(globals),
                None => break result,
            }
        };
        self.run.set(outer);
        if run.panic.get().is_some() {
            run.resume_panic();
        }
        if result.head() == 0 {
            return self.take_over(vm, activation, &run);
        }
        // SAFETY: compiled code leaves the link of the frame that it was entered with alone.
        Some(unsafe { stack.give_back(result) })
    }

    /// What the outer loop must do after compiled code has left.
    #[inline(never)]
    fn take_over(&self, vm: &Vm, activation: &Activation, run: &Run) -> Option<Event> {
        let stack = activation.stack;
        let stop = run.stop.get();
        stack.settle();
        let Stop { reason, start } = stop?;
        Some(match reason {
            Reason::Guess | Reason::Result(_) | Reason::Entry => {
                // SAFETY: the script is running, and so keeps its functions.
                self.note_wrong_guess(vm, unsafe { &*start }, (reason == Reason::Entry).then_some(stack));
                Event::Next
            }
            Reason::Interpret | Reason::Call => Event::Next,
            Reason::Elsewhere => Event::Hot,
            Reason::Poll => Event::Poll,
            Reason::Interrupted => run.interruption.take().map_or(Event::Next, |event| *event),
        })
    }
}
