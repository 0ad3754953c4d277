//! Reading and making threads. Each method panics if what it is given as one is no thread.

use super::Heap;
use crate::lua::ffi::worlds::{
    self, Address, BuildOutcome, CallFacts, CallKind, Positions, RawCell, RawValue, SavedCall, SavedRegister,
    ThreadState, tag,
};
use crate::lua::library::END_WAIT;
use crate::runtime::Result;
use crate::runtime::graph::damaged;
use std::ffi::c_int;

/// One call on a suspended thread.
pub struct Call {
    thread: Address,
    facts: CallFacts,
}

#[derive(Clone, Copy, Default)]
pub struct NewRegister {
    pub value: RawValue,
    /// For a variable that closures share: a closure whose first upvalue it is.
    pub holder: Option<RawValue>,
    pub is_to_close: bool,
}

/// A call that is to be put on a thread. `reading_threads.c` explains the fields.
pub struct NewCall {
    pub function: RawValue,
    pub kind: CallKind,
    pub pc: c_int,
    pub is_tail_call: bool,
    pub is_negated: bool,
    pub registers: Vec<NewRegister>,
    pub varargs: Vec<RawValue>,
    pub values: Vec<RawValue>,
}

impl RawValue {
    /// Only a register may have one: the place of a loop over `next`, in a deterministic runtime.
    pub fn cursor(position: i64, end: u32) -> Self {
        Self { bits: position as u64, z: end, tag: tag::CURSOR }
    }

    pub fn as_cursor(self) -> Option<(i64, u32)> {
        (self.tag == tag::CURSOR).then_some((self.bits as i64, self.z))
    }
}

/// # Safety
/// The positions are in the thread's stack.
unsafe fn values_at(thread: Address, positions: Positions) -> impl Iterator<Item = RawValue> {
    let Positions { first, count } = positions;
    // SAFETY: the caller's promise.
    (first..first + count).map(move |position| unsafe { worlds::plait_lua_read_position(thread, position) })
}

/// The positions of the values that a thread has yet to close, from the last to the first.
fn positions_to_close(thread: Address) -> impl Iterator<Item = usize> {
    // SAFETY: it is a thread, and each position is 0 or the one that this gave last.
    let next = move |last: &usize| Some(unsafe { worlds::plait_lua_next_to_close(thread, *last) });
    std::iter::successors(next(&0), next).take_while(|position| *position != 0)
}

/// The values that a thread has yet to close, which are given to its calls from the outermost inward.
pub struct ValuesToClose(Vec<usize>);

impl ValuesToClose {
    /// Takes those of a call, and gives their registers.
    pub fn take_for(&mut self, call: &Call) -> Vec<usize> {
        let inner_count = self.0.partition_point(|position| *position >= call.facts.end);
        self.0.drain(inner_count..).rev().map(|position| position - call.facts.base).collect()
    }
}

impl Call {
    pub fn facts(&self) -> &CallFacts {
        &self.facts
    }

    /// How many registers lie below its callee.
    pub fn register_count(&self) -> usize {
        self.facts.end - self.facts.base
    }

    fn position_of(&self, register: usize) -> usize {
        assert!(register < self.register_count(), "a call has no such register");
        self.facts.base + register
    }

    pub fn register(&self, index: usize) -> RawValue {
        // SAFETY: the position is in the stack.
        unsafe { worlds::plait_lua_read_position(self.thread, self.position_of(index)) }
    }

    pub fn cell(&self, index: usize) -> RawCell {
        // SAFETY: the position is in the stack.
        unsafe { worlds::plait_lua_cell_at(self.thread, self.position_of(index)) }
    }

    pub fn varargs(&self) -> impl Iterator<Item = RawValue> + use<> {
        // SAFETY: the C side has given the positions.
        unsafe { values_at(self.thread, self.facts.varargs) }
    }

    pub fn values(&self) -> impl Iterator<Item = RawValue> + use<> {
        // SAFETY: the C side has given the positions.
        unsafe { values_at(self.thread, self.facts.values) }
    }
}

impl Heap<'_> {
    /// For one that has yet to start, the values are its function and arguments. For one that has failed, they are what
    /// it has yet to close and then its error.
    pub fn thread_state(&self, thread: RawValue) -> (ThreadState, Vec<RawValue>) {
        let thread = thread.address_as(tag::THREAD);
        // SAFETY: it is a thread, and the C side gives each position.
        unsafe {
            let facts = worlds::plait_lua_thread_facts(thread);
            let mut values = Vec::new();
            if facts.state == ThreadState::Failed {
                values
                    .extend(positions_to_close(thread).map(|at| worlds::plait_lua_read_position(thread, at)));
                values.reverse();
            }
            values.extend(values_at(thread, facts.values));
            (facts.state, values)
        }
    }

    pub fn values_to_close(&self, thread: RawValue) -> ValuesToClose {
        ValuesToClose(positions_to_close(thread.address_as(tag::THREAD)).collect())
    }

    /// From the outermost inward. The thread is suspended.
    pub fn calls_of(&self, thread: RawValue) -> impl Iterator<Item = Call> + use<> {
        let thread = thread.address_as(tag::THREAD);
        // SAFETY: it is a thread.
        assert!(unsafe { worlds::plait_lua_thread_facts(thread) }.state == ThreadState::Suspended);
        // SAFETY: each call is null or the one that this gave last.
        let after = move |last: Address| unsafe { worlds::plait_lua_next_call(thread, last) };
        let next = move |last: &Address| Some(after(*last)).filter(|call| !call.is_null());
        std::iter::successors(next(&std::ptr::null()), next).map(move |call| {
            // SAFETY: it is one of that thread's calls.
            Call { thread, facts: unsafe { worlds::plait_lua_call_facts(thread, call, END_WAIT) } }
        })
    }

    /// The role and the name of each register of a call of a Lua function.
    pub fn registers_of(&self, call: &Call) -> Vec<(u8, &[u8])> {
        let CallFacts { function, pc, is_calling, .. } = call.facts;
        // SAFETY: the call is suspended there.
        unsafe { self.find_registers(self.code_of(function), pc, is_calling) }
    }

    pub fn new_thread(&self) -> Result<RawValue> {
        // SAFETY: it needs nothing.
        unsafe { self.protect(|thread| worlds::plait_lua_new_thread(thread)) }
    }

    fn check_built(&self, outcome: BuildOutcome) -> Result<()> {
        match outcome {
            BuildOutcome::Done => Ok(()),
            BuildOutcome::Damaged => Err(damaged("a Lua coroutine is where its code cannot be")),
            BuildOutcome::OutOfMemory => Err(self.lua.services.memory_error()),
        }
    }

    fn address_of_unused(&self, thread: RawValue) -> Address {
        let (state, values) = self.thread_state(thread);
        assert!(state == ThreadState::AtRest && values.is_empty() && thread != self.main_thread());
        thread.address()
    }

    /// The reverse of `thread_state`, for a new thread.
    pub fn fill_thread(&self, thread: RawValue, values: &[RawValue], has_failed: bool) -> Result<()> {
        let thread = self.address_of_unused(thread);
        // SAFETY: it is a thread that has nothing on it.
        self.check_built(unsafe { worlds::plait_lua_fill_thread(thread, values.into(), has_failed) })
    }

    /// Suspends a new thread in these calls, which are checked against their code. `check` runs after each. After an
    /// error the thread cannot be resumed.
    pub fn build_thread(
        &self,
        thread: RawValue,
        calls: &[NewCall],
        check: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let thread = self.address_of_unused(thread);
        for (index, call) in calls.iter().enumerate() {
            let registers: Vec<_> =
                call.registers.iter().map(|register| self.saved_register(register)).collect();
            let saved = SavedCall {
                function: call.function,
                kind: call.kind,
                pc: call.pc,
                is_calling: index + 1 < calls.len(),
                is_tail_call: call.is_tail_call,
                is_negated: call.is_negated,
                registers: registers.as_slice().into(),
                varargs: call.varargs.as_slice().into(),
                values: call.values.as_slice().into(),
                end_wait: END_WAIT,
            };
            // SAFETY: the calls so far have been added, and each is calling. The C side checks the rest.
            self.check_built(unsafe { worlds::plait_lua_add_call(thread, &saved) })?;
            check()?;
        }
        Ok(())
    }

    fn saved_register(&self, register: &NewRegister) -> SavedRegister {
        let holder = register.holder.inspect(|holder| _ = self.cell_of(*holder, 0));
        let holder = holder.map_or(std::ptr::null(), RawValue::address);
        SavedRegister { value: register.value, holder, is_to_close: register.is_to_close }
    }

    /// Lets only the scheduler resume a thread and the coroutines that it is inside. The error is the one of those that
    /// cannot go on.
    pub fn hold_for_task(&self, thread: RawValue) -> Result<(), RawValue> {
        // SAFETY: it is a thread.
        let refused = unsafe { worlds::plait_lua_hold_for_task(thread.address_as(tag::THREAD)) };
        if refused.is_null() { Ok(()) } else { Err(RawValue::at(refused, tag::THREAD)) }
    }
}
