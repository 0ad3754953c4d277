//! One run of script code, and the list of those that are under way.

use super::Vm;
use crate::runtime::Slot;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::code::{CallTarget, VmFunction, VmInstruction};
use crate::snake::vm::state::{HOME_VARIABLE, Stack};
use crate::snake::vm::values::{HomeId, VmValue};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A stack that has grown past this many values is not kept for the next call.
const LARGEST_SPARE_STACK: usize = 4096;

/// One run of script code: a call from the engine, a slice of a task, or one callback of a whole roster.
pub struct Activation<'a> {
    pub stack: &'a Stack,
    pub owner: Cell<Owner>,
    /// The owner's top-level variables, which move only while their script is not running.
    pub globals: Cell<*mut VmValue>,
    pub stack_size: usize,
    pub is_task: bool,
    pub atomic: AtomicBlocks,
    pub updates: UpdateQueue<'a>,
}

/// The `atomic` blocks that a run is in. A task is never suspended in one, so they do not outlast the run.
#[derive(Default)]
pub struct AtomicBlocks {
    pub depth: Cell<usize>,
    /// Whether the task would have been preempted by now, but for them.
    pub is_overdue: Cell<bool>,
}

/// The instances that run the same function next. It is empty unless the run is for a roster.
#[derive(Default)]
pub struct UpdateQueue<'a> {
    /// The part of the roster that is still to run.
    pub waiting: Cell<&'a [Cell<Slot>]>,
    /// What the first register starts with, and the first instruction. The rest of the frame is used again.
    pub restart: Option<(VmValue, &'a VmInstruction)>,
    /// The arguments after the first.
    pub later_arguments: &'a [VmValue],
}

impl<'a> Activation<'a> {
    /// `globals` are the owner's, and the stack's size is that of its script.
    #[inline(always)]
    pub fn new(stack: &'a Stack, owner: Owner, globals: *mut VmValue, stack_size: usize) -> Activation<'a> {
        Activation {
            stack,
            owner: owner.into(),
            globals: globals.into(),
            stack_size,
            is_task: false,
            atomic: AtomicBlocks::default(),
            updates: UpdateQueue::default(),
        }
    }

    /// That of its owner.
    #[inline(always)]
    pub fn home(&self) -> HomeId {
        // SAFETY: every instance has this variable.
        unsafe { self.globals.get().add(HOME_VARIABLE as usize).read() }.bits() as HomeId
    }

    #[inline(always)]
    pub fn can_be_suspended(&self) -> bool {
        self.is_task && self.atomic.depth.get() == 0
    }

    /// The task's slice is over. Gives whether the run must end now, and otherwise makes it end when it can.
    pub fn accept_preemption(&self) -> bool {
        self.atomic.is_overdue.set(true);
        self.can_be_suspended()
    }

    /// Whether the run must end after the current instruction, since what that called has paused the task.
    #[inline(always)]
    pub fn is_paused(&self, vm: &Vm) -> bool {
        vm.control.is_task_paused() && self.can_be_suspended()
    }
}

/// What the outer loop must do next. The stack says at which instruction.
pub enum Event {
    /// Interpret from that instruction; or, from the slow path, go on with the one after it.
    Next,
    /// From the slow path: take the instruction's jump.
    Jump,
    /// A safepoint has just found the ration of fuel used up, or the alarm raised.
    Poll,
    /// A function or a loop may be about to start, and the higher tier may have code for it.
    EntryPoint,
    /// The instruction calls this function, and has no fast path for doing so. See also `Vm::hidden_argument`.
    Call(NonNull<VmFunction>),
    /// The instruction makes the task wait this many seconds.
    Wait(f64),
    Exit(i64),
    Failed(Box<Fault>),
    /// The outermost frame has returned, leaving its result in the stack's first cell.
    Returned,
}

/// A run as the collector and the tools see it.
pub(super) struct RunningStack {
    stack: NonNull<Stack>,
    owner: RunOwner,
    /// What `Services::nesting` was when it began.
    pub nesting: u32,
}

/// Which instance a run is for.
#[derive(Clone, Copy)]
pub enum RunOwner {
    One(Owner),
    /// For a run that goes from one instance to the next: where the runtime has the latest one's slot. That is in the
    /// control block.
    Latest(NonNull<AtomicU32>),
}

impl RunningStack {
    pub fn stack(&self) -> &Stack {
        // SAFETY: a run is on the list only while `Vm::with_running` borrows its stack.
        unsafe { self.stack.as_ref() }
    }

    pub fn owner(&self) -> Owner {
        match self.owner {
            RunOwner::One(owner) => owner,
            // SAFETY: the control block outlives every run.
            RunOwner::Latest(slot) => Owner::Attached(unsafe { slot.as_ref() }.load(Relaxed)),
        }
    }
}

impl Vm {
    /// `argument` gives each of the `count` arguments. Missing ones are null, and extra ones are dropped.
    ///
    /// # Safety
    /// Nothing points into the stack, and it is cleared before the function is freed.
    #[inline(always)]
    pub unsafe fn push_first_frame(
        &self,
        stack: &Stack,
        target: CallTarget,
        count: usize,
        mut argument: impl FnMut(usize) -> VmResult<VmValue>,
    ) -> VmResult<()> {
        let (heap, function) = (&self.memory.heap, target.function);
        // SAFETY: the caller's promise.
        unsafe {
            stack.reserve(heap, function.registers(), function.module().stack_size)?;
            if !function.takes_plain_arguments() {
                std::hint::cold_path();
                return stack.begin(function, |index| target.parameter(heap, index, count, &mut argument));
            }
            stack.begin(
                function,
                #[inline(always)]
                |index| if index < count { argument(index) } else { Ok(VmValue::NULL) },
            )
        }
    }

    /// Whether any script's code is running.
    pub fn is_running(&self) -> bool {
        !self.running.borrow().is_empty()
    }

    /// Lets the collector see the stack while `work` runs. The caller counts that as a run of the script.
    #[inline(always)]
    pub fn with_running<R>(&self, stack: &Stack, owner: RunOwner, work: impl FnOnce() -> R) -> R {
        let nesting = self.services.nesting();
        self.running.borrow_mut().push(RunningStack { stack: stack.into(), owner, nesting });
        scopeguard::defer! { self.running.borrow_mut().pop(); }
        self.shorten_ration_under_stress();
        work()
    }

    /// The same, with a stack that is lent for the purpose.
    #[inline(always)]
    pub fn with_spare_stack<R>(&self, owner: RunOwner, work: impl FnOnce(&Stack) -> R) -> R {
        let stack = self.spare_stacks.borrow_mut().pop().unwrap_or_default();
        let result = self.with_running(
            &stack,
            owner,
            #[inline(always)]
            || work(&stack),
        );
        stack.clear();
        if stack.capacity() > LARGEST_SPARE_STACK {
            stack.free(&self.memory.heap);
        } else {
            self.spare_stacks.borrow_mut().push(stack);
        }
        result
    }
}
