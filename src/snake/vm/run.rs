//! The outer loop: it starts the interpreter or compiled code, and deals with whatever stops them.

use super::Vm;
use super::code::{Function, REGISTER};
use super::fault::{Fault, Outcome};
use super::instance::{Instance, Owner};
use super::round::Round;
use super::stack::{Stack, link};
use super::value::Value;
use crate::runtime::{Defer, Error, Poll};
use std::cell::Cell;
use std::ptr::NonNull;

/// A stack that has grown past this many values is not kept for the next call.
const LARGEST_SPARE_STACK: usize = 4096;

/// One run of script code: a call from the engine or a slice of a task.
pub struct Activation<'a> {
    pub stack: &'a Stack,
    pub owner: Cell<Owner>,
    /// The owner's top-level variables, which move only while no script is running.
    pub(in crate::snake) globals: Cell<*mut Value>,
    pub stack_size: usize,
    pub is_task: bool,
    /// The instances that run the same function next.
    pub round: Round<'a>,
}

impl<'a> Activation<'a> {
    pub(super) fn new(stack: &'a Stack, instance: &Instance, is_task: bool) -> Activation<'a> {
        let (owner, globals) = (instance.owner.into(), instance.address().into());
        Activation {
            stack,
            owner,
            globals,
            stack_size: instance.script.stack_size(),
            is_task,
            round: Round::default(),
        }
    }
}

/// What the outer loop must do next. The stack says at which instruction.
pub enum Event {
    /// Interpret from that instruction; or, as the outcome of a step, go on with the one after it.
    Next,
    /// As the outcome of a step: take its jump.
    Jump,
    /// The fuel has run out.
    Poll,
    /// A function or a loop is about to start, and may have compiled code.
    Hot,
    /// The instruction calls this function, and has no shortcut for doing so.
    Call(NonNull<Function>),
    /// The instruction makes the task wait this many seconds.
    Wait(f64),
    Exit(i64),
    Failed(Box<Fault>),
    /// The outermost frame has returned, leaving its result in the first slot.
    Returned,
}

/// How a run ended.
pub enum Stop {
    Returned(Value),
    Exited(i64),
    Preempted,
    Waiting(f64),
    Failed(Error),
}

impl Vm {
    /// Makes a stack's first frame. Missing arguments are null, and extra ones are dropped.
    pub(super) fn begin(&self, stack: &Stack, function: &Function, arguments: &[Value]) -> Outcome<()> {
        stack.reserve(&self.memory.heap, function.registers(), function.module().stack_size)?;
        stack.begin(function, arguments);
        stack.top.set(function.registers());
        Ok(())
    }

    /// Lets the collector see the stack while `work` runs.
    pub(super) fn with_running<R>(&self, stack: &Stack, work: impl FnOnce() -> R) -> R {
        self.running.borrow_mut().push(stack.into());
        let _restore = Defer(|| _ = self.running.borrow_mut().pop());
        work()
    }

    pub(super) fn with_spare_stack<R>(&self, work: impl FnOnce(&Stack) -> R) -> R {
        let stack = self.spare_stacks.borrow_mut().pop().unwrap_or_default();
        let result = self.with_running(&stack, || work(&stack));
        stack.top.set(0);
        if stack.capacity() > LARGEST_SPARE_STACK {
            stack.free(&self.memory.heap);
        } else {
            self.spare_stacks.borrow_mut().push(stack);
        }
        result
    }

    /// Runs a function of the instance's script to its end. `arguments` may be asked twice. The result is
    /// good until the next safepoint.
    pub fn call(
        &self,
        instance: &Instance,
        function: &Function,
        arguments: impl Fn() -> Outcome<super::step::Arguments>,
    ) -> Result<Value, Error> {
        self.with_spare_stack(|stack| {
            self.with_room(|| self.begin(stack, function, &arguments()?))
                .map_err(|fault| self.error_in(function, *fault))?;
            let result = match self.run(&Activation::new(stack, instance, false), Event::Hot) {
                Stop::Returned(value) => value,
                Stop::Exited(code) => Value::int(code),
                Stop::Failed(error) => return Err(error),
                Stop::Preempted | Stop::Waiting(_) => unreachable!("only a task can pause"),
            };
            // A call with no loops and no calls of its own has met no safepoint yet.
            stack.slots()[0].set(result);
            stack.top.set(1);
            self.tend_heap().map_err(|fault| self.error_in(function, *fault))?;
            Ok(result)
        })
    }

    #[inline(always)]
    pub(in crate::snake) fn interpret(&self, activation: &Activation) -> Event {
        // SAFETY: frames are made only by `begin`, `push_frame`, calls and compiled code, all of which
        // check that they fit, and an activation is made from an instance of the script that it runs.
        unsafe {
            #[cfg(feature = "jit")]
            if self.jit.is_watching() {
                return self.dispatch::<true>(activation);
            }
            self.dispatch::<false>(activation)
        }
    }

    /// Handles `event`, and all that follow, until the run stops.
    pub(super) fn run(&self, activation: &Activation, mut event: Event) -> Stop {
        let stack = activation.stack;
        let stop = loop {
            event = match event {
                #[cfg(feature = "jit")]
                Event::Hot if self.jit.is_watching() => self.jit.enter(self, activation),
                Event::Next | Event::Jump | Event::Hot => self.interpret(activation),
                Event::Poll => {
                    stack.settle();
                    match (self.tend_heap(), self.refuel()) {
                        (Err(fault), _) => Event::Failed(fault),
                        (_, Poll::Timeout) => Event::Failed(self.rt().timeout_error().into()),
                        (_, Poll::Yield) if activation.is_task => break Stop::Preempted,
                        _ => Event::Hot,
                    }
                }
                Event::Call(callee) => {
                    // SAFETY: code is let go only while no script is running.
                    let callee = unsafe { callee.as_ref() };
                    match self.with_room(|| self.push_frame(activation, callee)) {
                        Ok(()) if self.pulse().burn() => Event::Poll,
                        Ok(()) => Event::Hot,
                        Err(fault) => Event::Failed(fault),
                    }
                }
                Event::Wait(seconds) => {
                    stack.next.set(stack.next.get().wrapping_add(1));
                    break Stop::Waiting(seconds);
                }
                Event::Exit(code) => break Stop::Exited(code),
                Event::Failed(fault) => break Stop::Failed(self.error_at(stack, *fault)),
                Event::Returned => break Stop::Returned(stack.slots()[0].get()),
            };
        };
        self.note_work();
        stop
    }

    /// Enters the function that the next instruction calls. Old code may call new code that takes more
    /// arguments than it passes; those are null.
    fn push_frame(&self, activation: &Activation, callee: &Function) -> Outcome<()> {
        let stack = activation.stack;
        let arguments = stack.instruction().step().arguments.clone().unwrap_or(0..0);
        let base = stack.base.get() + arguments.start as usize;
        stack.reserve(&self.memory.heap, base + callee.registers(), activation.stack_size)?;
        let frame = stack.frame(base, callee);
        (arguments.len() as u32..callee.routine.parameters)
            .for_each(|missing| frame.set(missing, Value::NULL));
        frame.set(callee.routine.parameters, link(stack.next.get(), arguments.start * REGISTER));
        stack.next.set(callee.code().as_ptr());
        stack.base.set(base);
        Ok(())
    }

    /// Asks the runtime for more fuel, and whether to go on.
    pub(in crate::snake) fn refuel(&self) -> Poll {
        self.note_work();
        self.rt().poll()
    }

    /// Lets the JIT see whether scripts have done enough work for it to wake up.
    #[inline(always)]
    pub(super) fn note_work(&self) {
        #[cfg(feature = "jit")]
        self.jit.note_work();
    }

    /// Counts work inside a built-in, which cannot be preempted but must not outlast the time limit.
    #[inline]
    pub(super) fn labor(&self, amount: usize) -> Outcome<()> {
        /// About a hundred microseconds.
        const BETWEEN_POLLS: usize = 1 << 14;
        self.memory.heap.fuel().burn(amount);
        self.labor.set(self.labor.get() + amount);
        if self.labor.get() >= BETWEEN_POLLS {
            self.labor.set(0);
            if self.rt().poll() == Poll::Timeout {
                return Err(self.rt().timeout_error().into());
            }
            self.memory.heap.fuel().drain();
        }
        Ok(())
    }
}
