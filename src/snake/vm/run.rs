//! The outer loop: it starts the interpreter or compiled code, and deals with whatever stops them.

use super::Vm;
use super::code::{Function, REGISTER};
use super::fault::{Fault, Outcome};
use super::instance::{Instance, Owner};
use super::round::Round;
use super::script::Runs;
use super::stack::{Stack, link};
use super::value::Value;
use crate::runtime::{Error, Poll, Status};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

/// A stack that has grown past this many values is not kept for the next call.
const LARGEST_SPARE_STACK: usize = 4096;

/// One run of script code: a call from the engine or a slice of a task.
pub struct Activation<'a> {
    pub stack: &'a Stack,
    pub owner: Cell<Owner>,
    /// The owner's top-level variables, which move only while their script is not running.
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

/// A run as the collector sees it.
pub(super) struct Running {
    stack: NonNull<Stack>,
    /// `None` for a round of `OnUpdate`s, where it changes too often to be kept here.
    owner: Option<Owner>,
}

impl Running {
    pub fn stack(&self) -> &Stack {
        // SAFETY: a run is on the list only while `Vm::with_running` borrows its stack.
        unsafe { self.stack.as_ref() }
    }

    pub fn owner(&self, vm: &Vm) -> Owner {
        self.owner.unwrap_or_else(|| Owner::Attached(vm.control().instance.load(Relaxed)))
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
    ///
    /// # Safety
    /// Nothing points into the stack, and it is cleared before the function is freed.
    pub(super) unsafe fn begin(
        &self,
        stack: &Stack,
        function: &Function,
        arguments: &[Value],
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe {
            stack.reserve(&self.memory.heap, function.registers(), function.module().stack_size)?;
            stack.begin(function, arguments);
        }
        stack.top.set(function.registers());
        Ok(())
    }

    /// Lets the collector see the stack while `work` runs, and counts that as a run of the script.
    pub(super) fn with_running<R>(
        &self,
        stack: &Stack,
        script: &Runs,
        owner: Option<Owner>,
        work: impl FnOnce() -> R,
    ) -> R {
        let _running = script.enter();
        self.running.borrow_mut().push(Running { stack: stack.into(), owner });
        scopeguard::defer! { _ = self.running.borrow_mut().pop(); }
        self.ration_fuel(stack);
        work()
    }

    pub(super) fn with_spare_stack<R>(
        &self,
        script: &Runs,
        owner: Option<Owner>,
        work: impl FnOnce(&Stack) -> R,
    ) -> R {
        let stack = self.spare_stacks.borrow_mut().pop().unwrap_or_default();
        let result = self.with_running(&stack, script, owner, || work(&stack));
        stack.clear();
        if stack.capacity() > LARGEST_SPARE_STACK {
            stack.free(&self.memory.heap);
        } else {
            self.spare_stacks.borrow_mut().push(stack);
        }
        result
    }

    /// Runs a function of the instance's script to its end. `arguments` may be asked more than once. The result
    /// is good until the next safepoint.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn call(
        &self,
        instance: &Instance,
        function: &Function,
        arguments: impl Fn() -> Outcome<super::step::Arguments>,
    ) -> Result<Value, Error> {
        instance.assert_can_run(function);
        let owner = instance.owner;
        self.with_spare_stack(&instance.script.runs, Some(owner), |stack| {
            // SAFETY: the caller's promise. The stack is ours, and is cleared while the script still has its code.
            unsafe { self.with_room(owner, || self.begin(stack, function, &arguments()?)) }
                .map_err(|fault| self.error_in(function, *fault))?;
            // SAFETY: the stack has a frame of a function that the instance can run.
            let result = match unsafe { self.run(&Activation::new(stack, instance, false), Event::Hot) } {
                Stop::Returned(value) => value,
                Stop::Exited(code) => Value::int(code),
                Stop::Failed(error) => return Err(error),
                Stop::Preempted | Stop::Waiting(_) => unreachable!("only a task can pause"),
            };
            // A call with no loops and no calls of its own has met no safepoint yet.
            stack.slots()[0].set(result);
            stack.top.set(1);
            // SAFETY: the result is on the stack.
            unsafe { self.tend_heap(owner) }.map_err(|fault| self.error_in(function, *fault))?;
            Ok(result)
        })
    }

    /// # Safety
    /// As for `run`.
    #[inline(always)]
    pub(in crate::snake) unsafe fn interpret(&self, activation: &Activation) -> Event {
        // SAFETY: the caller's promise. Frames are made only by `begin`, `push_frame`, calls and compiled code,
        // all of which check that they fit.
        unsafe {
            #[cfg(feature = "jit")]
            if self.jit.is_watching() {
                return self.dispatch::<true>(activation);
            }
            self.dispatch::<false>(activation)
        }
    }

    /// Handles `event`, and all that follow, until the run stops.
    ///
    /// # Safety
    /// As for `collect`. The stack is the innermost of `with_running`, nothing points into it, and its frames are
    /// of the script whose instance the activation has.
    pub(super) unsafe fn run(&self, activation: &Activation, mut event: Event) -> Stop {
        let stack = activation.stack;
        let stop = loop {
            event = match event {
                #[cfg(feature = "jit")]
                // SAFETY: the caller's promise.
                Event::Hot if self.jit.is_watching() => unsafe { self.jit.enter(self, activation) },
                // SAFETY: the caller's promise.
                Event::Next | Event::Jump | Event::Hot => unsafe { self.interpret(activation) },
                Event::Poll => {
                    stack.settle();
                    let heap = &self.memory.heap;
                    if heap.wants_full_collection() && !heap.is_stressed() {
                        stack.clear_dead_registers();
                    }
                    // SAFETY: all that the code still needs is in its frames, and the top is up to date.
                    let tended = unsafe {
                        self.stress_collector(true);
                        self.tend_heap(activation.owner.get())
                    };
                    match (tended, self.refuel(stack)) {
                        (Err(fault), _) => Event::Failed(fault),
                        (_, Poll::Timeout) => Event::Failed(self.rt().timeout_error().into()),
                        (_, Poll::Yield) if activation.is_task => break Stop::Preempted,
                        _ if activation.is_task && self.must_pause(stack) => break Stop::Preempted,
                        _ => Event::Hot,
                    }
                }
                Event::Call(callee) => {
                    // SAFETY: the script is running, and so keeps the callee. The step that asked for the call
                    // has ended, and left the top at the end of its frame.
                    let pushed = unsafe {
                        self.with_room(activation.owner.get(), || {
                            self.push_frame(activation, callee.as_ref())
                        })
                    };
                    match pushed {
                        Ok(()) if self.control().safepoint(1) => Event::Poll,
                        Ok(()) => Event::Hot,
                        Err(fault) => Event::Failed(fault),
                    }
                }
                Event::Wait(seconds) => {
                    // SAFETY: a wait is never the last instruction of its function.
                    unsafe { stack.skip_instruction() };
                    break Stop::Waiting(seconds);
                }
                Event::Exit(code) => break Stop::Exited(code),
                Event::Failed(fault) => break Stop::Failed(self.abandon_run(stack, *fault)),
                Event::Returned => break Stop::Returned(stack.slots()[0].get()),
            };
        };
        self.note_work();
        stop
    }

    /// The error of a run that has failed.
    #[cold]
    fn abandon_run(&self, stack: &Stack, fault: Fault) -> Error {
        let error = self.error_at(stack, fault);
        // The next call on this stack would keep the hoard alive in the registers that it has not written yet.
        if error.status == Status::Memory {
            stack.slots().iter().for_each(|slot| slot.set(Value::NONE));
        }
        stack.clear();
        error
    }

    /// Enters the function that the next instruction calls. Old code may call new code that takes more
    /// arguments than it passes; those are null.
    ///
    /// # Safety
    /// Nothing points into the stack, and the callee is of the running script.
    unsafe fn push_frame(&self, activation: &Activation, callee: &Function) -> Outcome<()> {
        let (stack, call) = (activation.stack, activation.stack.position());
        let arguments = stack.instruction().step().arguments.clone().unwrap_or(0..0);
        let base = stack.base() + arguments.start as usize;
        // SAFETY: the caller's promise.
        unsafe { stack.reserve(&self.memory.heap, base + callee.registers(), activation.stack_size) }
            .inspect_err(|fault| {
                if matches!(**fault, Fault::NeedsRoom(_)) {
                    stack.clear_dead_registers();
                }
            })?;
        let frame = stack.frame(base, callee);
        (arguments.len() as u32..callee.routine.parameters)
            .for_each(|missing| frame.set(missing, Value::NULL));
        frame.set(callee.routine.parameters, link(call, arguments.start * REGISTER));
        // SAFETY: the frame and its link have just been made.
        unsafe { stack.set_position(callee.code().as_ptr(), base) };
        Ok(())
    }

    /// Asks the runtime for more fuel, and whether to go on.
    pub(in crate::snake) fn refuel(&self, stack: &Stack) -> Poll {
        self.note_work();
        let answer = self.rt().poll();
        self.ration_fuel(stack);
        answer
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
