//! From the outer loop into compiled code, and back.

use super::Jit;
use super::exit::{Reason, Stop};
use crate::snake::vm::Vm;
use crate::snake::vm::code::{Function, flag};
use crate::snake::vm::run::{Activation, Event};
use crate::snake::vm::value::{self, Value};
use std::any::Any;
use std::cell::Cell;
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
    pub interruption: ManuallyDrop<Cell<Option<Box<Interruption>>>>,
}

pub enum Interruption {
    Event(Event),
    /// It goes on unwinding once the compiled frames are gone.
    Panic(Box<dyn Any + Send>),
}

impl Jit {
    /// Runs the function whose frame has just been made, and goes on with the round if it can.
    pub fn start(&self, vm: &Vm, activation: &Activation, function: &Function) -> Event {
        match function.tier.entry.get() {
            0 => self.enter(vm, activation),
            address => {
                self.execute::<true>(vm, activation, address).unwrap_or_else(|| self.enter(vm, activation))
            }
        }
    }

    /// Goes on from the stack's next instruction, in compiled code if some starts there.
    pub fn enter(&self, vm: &Vm, activation: &Activation) -> Event {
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
        let event = address.and_then(|address| {
            self.execute::<false>(vm, activation, address).or_else(|| {
                let slots = activation.stack.base.get() + tier.extent(index)?;
                // Near its limit the stack is left to the interpreter, which overflows at the right call.
                activation.stack.reserve(&vm.memory.heap, slots, activation.stack_size).ok()?;
                self.execute::<false>(vm, activation, address)
            })
        });
        event.unwrap_or_else(|| vm.interpret(activation))
    }

    /// `None` if the code has done nothing, for lack of room on either stack.
    #[inline(always)]
    fn execute<const ROUND: bool>(&self, vm: &Vm, activation: &Activation, address: usize) -> Option<Event> {
        let (stack, trampoline) = (activation.stack, self.trampoline.get()?);
        let room = stack.capacity().min(activation.stack_size);
        let run = Run {
            globals: activation.globals.clone(),
            end: stack.start().wrapping_add(room),
            floor: vm.pulse().stack_floor.load(Relaxed),
            activation: std::ptr::from_ref(activation).cast(),
            stop: None.into(),
            interruption: ManuallyDrop::default(),
        };
        // The code does not keep the top up to date, so a collection during a host call marks every slot.
        stack.top.set(stack.capacity());
        let outer = self.run.replace(&run);
        let (frame, mut place) = (stack.start().wrapping_add(stack.base.get()), MaybeUninit::uninit());
        let result = loop {
            // SAFETY: the code was compiled for this machine and for the instruction that the stack is at, and
            // is not freed while `self.run` is set. It checks that its frames fit, and writes the result.
            let result = unsafe {
                trampoline(address, frame, place.as_mut_ptr());
                value::load(place.as_ptr())
            };
            match (ROUND && result.head != 0).then(|| vm.next_in_round(activation)).flatten() {
                Some((globals, _)) => run.globals.set(globals),
                None => break result,
            }
        };
        self.run.set(outer);
        if result.head != 0 { Some(stack.give_back(result)) } else { self.take_over(vm, activation, &run) }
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
                // SAFETY: a function is let go only while no script is running.
                self.note_wrong_guess(vm, unsafe { &*start }, (reason == Reason::Entry).then_some(stack));
                Event::Next
            }
            Reason::Interpret | Reason::Call => Event::Next,
            Reason::Elsewhere => Event::Hot,
            Reason::Poll => Event::Poll,
            Reason::Interrupted => match run.interruption.take().map(|boxed| *boxed) {
                Some(Interruption::Event(event)) => event,
                Some(Interruption::Panic(payload)) => std::panic::resume_unwind(payload),
                None => Event::Next,
            },
        })
    }
}
