//! A frame's round of `OnUpdate`s. They are usually so short that starting one would cost more than running it,
//! so the interpreter and compiled code each go from one instance to the next by themselves.

use super::Vm;
use super::code::{Function, Instruction};
use super::instance::Owner;
use super::run::{Activation, Event, Stop};
use super::value::Value;
use crate::runtime::{Error, SKIP, Slot};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many instances ahead a round asks for their variables, which are rarely in the nearest caches.
const PREFETCH_DISTANCE: usize = 12;

#[derive(Default)]
pub struct Round<'a> {
    /// The part of the roster that is still to run.
    waiting: Cell<&'a [Cell<Slot>]>,
    /// What the first slot starts with, and the first instruction, if the rest of the frame can be used again.
    restart: Option<(Value, &'a Instruction)>,
}

impl Vm {
    /// Calls `function(dt)` on each instance in the roster.
    ///
    /// # Safety
    /// As for `collect`. The instances are of the function's script, and none is removed until this returns.
    pub unsafe fn update(&self, function: &Function, roster: &[Cell<Slot>], dt: Value) {
        let first_slot = [Value::NONE, dt].get(function.parameters()).copied();
        self.with_spare_stack(&function.module().runs, None, |stack| {
            let activation = Activation {
                stack,
                owner: Owner::Attached(0).into(),
                globals: std::ptr::null_mut::<Value>().into(),
                stack_size: function.module().stack_size,
                is_task: false,
                round: Round { waiting: roster.into(), restart: first_slot.zip(function.code().first()) },
            };
            while self.choose_instance(&activation).is_some() {
                // SAFETY: the caller's promise. The stack is ours, and is cleared while the script still has its code.
                let begun =
                    unsafe { self.with_room(activation.owner.get(), || self.begin(stack, function, &[dt])) };
                let event = match begun {
                    // SAFETY: the frame has just been made, and the instance is of its script.
                    Ok(()) => unsafe { self.start(&activation, function) },
                    Err(fault) => {
                        self.blame(&activation, self.error_in(function, *fault));
                        continue;
                    }
                };
                if !matches!(event, Event::Returned) | self.control().safepoint(1) {
                    // SAFETY: the same run goes on.
                    unsafe { self.finish_update(&activation, function, event) };
                }
            }
            self.note_work();
        });
    }

    /// Makes the round's next instance the owner, and gives its variables.
    #[inline(always)]
    fn choose_instance(&self, activation: &Activation) -> Option<*mut Value> {
        let mut waiting = activation.round.waiting.get();
        let slot = loop {
            let slot = waiting.split_off_first()?.get();
            if slot & SKIP == 0 {
                break slot;
            }
        };
        activation.round.waiting.set(waiting);
        let globals = self.instances.address(slot);
        if let Some(soon) = waiting.get(PREFETCH_DISTANCE) {
            self.instances.prefetch(soon.get());
        }
        self.control().instance.store(slot, Relaxed);
        activation.owner.set(Owner::Attached(slot));
        activation.globals.set(globals);
        Some(globals)
    }

    /// Once the outermost function has returned, readies its frame for the round's next instance. Gives that
    /// instance's variables and the first instruction, or `None` if the outer loop is needed.
    #[inline(always)]
    pub(in crate::snake) fn next_in_round<'a>(
        &self,
        activation: &Activation<'a>,
    ) -> Option<(*mut Value, &'a Instruction)> {
        let (first_slot, start) = activation.round.restart.filter(|_| !self.control().safepoint(1))?;
        let globals = self.choose_instance(activation)?;
        activation.stack.slots()[0].set(first_slot);
        Some((globals, start))
    }

    /// Runs the function whose frame has just been made, until something needs the outer loop.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn start(&self, activation: &Activation, function: &Function) -> Event {
        #[cfg(feature = "jit")]
        if self.jit.is_watching() {
            // SAFETY: the caller's promise.
            return unsafe { self.jit.start(self, activation, function) };
        }
        let _ = function;
        // SAFETY: the caller's promise.
        unsafe { self.interpret(activation) }
    }

    /// # Safety
    /// As for `run`.
    #[cold]
    unsafe fn finish_update(&self, activation: &Activation, function: &Function, event: Event) {
        // SAFETY: the caller's promise.
        let stop = unsafe { self.run(activation, event) };
        activation.stack.clear();
        // The answer does not matter: the callback is over, and the next has a clock of its own.
        self.refuel(activation.stack);
        let failure = match stop {
            Stop::Failed(error) => Some(error),
            // SAFETY: the run is over, and has left no value.
            _ => unsafe { self.tend_heap(activation.owner.get()) }
                .err()
                .map(|fault| self.error_in(function, *fault)),
        };
        failure.into_iter().for_each(|error| self.blame(activation, error));
    }

    fn blame(&self, activation: &Activation, error: Error) {
        if let Owner::Attached(slot) = activation.owner.get() {
            self.rt().fault(slot, error);
        }
    }
}
