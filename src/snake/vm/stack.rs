//! A stack of frames. It holds a paused task's whole state, and grows only as it is used.
//!
//! Every slot always holds something that is safe to mark, even above the top: the collector clears
//! the unused part whenever it marks the rest. So a new frame needs no clearing.

use super::code::{Function, Instruction, REGISTER};
use super::fault::{Fault, Outcome};
use super::heap::Heap;
use super::value::{Value, tag};
use crate::snake::optimizer::flow::Flow;
use crate::snake::optimizer::{Register, Source};
use foldhash::HashMap;
use std::cell::Cell;
use std::ptr::{self, NonNull};

pub struct Stack {
    values: Cell<NonNull<Value>>,
    capacity: Cell<usize>,
    /// How many slots are in use, as of the last safepoint or call out of the interpreter.
    pub top: Cell<usize>,
    /// The next instruction of the innermost frame, while the interpreter is not running. Null with no frame.
    next: Cell<*const Instruction>,
    /// The slot at which that frame starts.
    base: Cell<usize>,
}

impl Default for Stack {
    fn default() -> Stack {
        Stack {
            values: NonNull::dangling().into(),
            capacity: 0.into(),
            top: 0.into(),
            next: ptr::null::<Instruction>().into(),
            base: 0.into(),
        }
    }
}

/// The value in a frame's link register: the call that made the frame, and how many bytes below it the
/// caller's frame starts. The outermost frame's link is `Value::NONE`.
#[inline(always)]
pub fn link(call: *const Instruction, distance: u32) -> Value {
    Value::untagged(distance, call as u64)
}

impl Stack {
    #[inline(always)]
    pub fn start(&self) -> *mut Value {
        self.values.get().as_ptr()
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    /// The slot at which the innermost frame starts.
    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base.get()
    }

    /// The address of the instruction that runs next, or null if there is no frame.
    #[inline(always)]
    pub fn position(&self) -> *const Instruction {
        self.next.get()
    }

    /// # Safety
    /// The next instruction is not the last of its function.
    #[inline(always)]
    pub unsafe fn skip_instruction(&self) {
        self.next.set(self.next.get().wrapping_add(1));
    }

    /// Says where the innermost frame is, and what it runs next.
    ///
    /// # Safety
    /// A frame of the instruction's function starts at `base`, lies within the stack and has its link. The
    /// stack is cleared before that code is freed.
    #[inline(always)]
    pub unsafe fn set_position(&self, next: *const Instruction, base: usize) {
        self.next.set(next);
        self.base.set(base);
    }

    /// Drops every frame.
    #[inline(always)]
    pub fn clear(&self) {
        self.top.set(0);
        self.next.set(ptr::null());
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &[Cell<Value>] {
        // SAFETY: all `capacity` slots are initialised.
        unsafe { std::slice::from_raw_parts(self.start().cast(), self.capacity()) }
    }

    /// Makes room for `slots` slots, in a stack that may have at most `limit`.
    ///
    /// # Safety
    /// The slots may move: no `Frame`, slice or pointer into them is used afterwards.
    #[inline]
    pub unsafe fn reserve(&self, heap: &Heap, slots: usize, limit: usize) -> Outcome<()> {
        if slots > limit {
            return Err(overflow(limit));
        } else if slots <= self.capacity() {
            return Ok(());
        }
        let capacity = (self.capacity() * 2).clamp(slots, limit);
        heap.admit((capacity - self.capacity()) * size_of::<Value>())?;
        // SAFETY: the caller's promise, and the stack only grows.
        unsafe { self.resize(heap, capacity) }
    }

    /// # Safety
    /// As for `reserve`, and every frame ends within `capacity`.
    #[cold]
    unsafe fn resize(&self, heap: &Heap, capacity: usize) -> Outcome<()> {
        let old = self.capacity();
        let size = capacity * size_of::<Value>();
        let buffer = match old {
            0 => heap.new_buffer(size)?,
            // SAFETY: the buffer is this stack's and of this size, and nothing else points into it.
            _ => unsafe { heap.resize_buffer(self.start().cast(), old * size_of::<Value>(), size) }?,
        };
        let values = buffer.cast::<Value>();
        if capacity > old {
            // SAFETY: these are the new slots, and zero is `Value::NONE`.
            unsafe { values.add(old).write_bytes(0, capacity - old) };
        }
        self.values.set(values);
        self.capacity.set(capacity);
        Ok(())
    }

    /// Gives back the memory that no frame needs, if there are more than `slack` slots of it.
    ///
    /// # Safety
    /// As for `reserve`, and no function on the stack has more registers than `largest_frame`.
    pub unsafe fn trim(&self, heap: &Heap, slack: usize, largest_frame: usize) {
        if self.capacity() <= self.top.get() + slack {
            return;
        }
        let needed = self.end_of_frames(largest_frame);
        if self.capacity() > needed + slack {
            // SAFETY: the caller's promise, and no frame reaches further. A stack that cannot shrink is still good.
            let _ = unsafe { self.resize(heap, needed) };
        }
    }

    /// The end of the frame that reaches furthest. A callee's frame starts inside its caller's and may end
    /// before it, and a return checks no room.
    fn end_of_frames(&self, largest_frame: usize) -> usize {
        let mut end = 0;
        for (instruction, base) in self.frames() {
            // Neither this frame nor one below it can reach further, so a deep stack is not walked to its bottom.
            if base + largest_frame <= end {
                break;
            }
            end = end.max(base + instruction.function().registers());
        }
        end
    }

    pub fn free(self, heap: &Heap) {
        // SAFETY: the stack is used up here, so nothing borrows it.
        unsafe { self.release(heap) }
    }

    /// Drops every frame, and gives back all the memory.
    ///
    /// # Safety
    /// As for `reserve`.
    pub unsafe fn release(&self, heap: &Heap) {
        self.clear();
        let (buffer, capacity) = (self.values.replace(NonNull::dangling()), self.capacity.replace(0));
        if capacity > 0 {
            // SAFETY: the buffer was this stack's and of this size, and nothing else points into it.
            unsafe { heap.free_buffer(buffer.as_ptr().cast(), capacity * size_of::<Value>()) };
        }
    }

    /// The slots below the top.
    pub(super) fn used(&self) -> &[Cell<Value>] {
        &self.slots()[..self.top.get()]
    }

    /// Marks what is in use and clears the rest. Gives the number of slots.
    pub fn mark(&self, heap: &Heap) -> usize {
        let (used, unused) = self.slots().split_at(self.top.get());
        heap.mark_all(used.iter().map(Cell::get));
        unused.iter().for_each(|slot| slot.set(Value::NONE));
        self.capacity()
    }

    /// Forgets the objects in registers that will not be read again. Calls use the same stacks over and over, so
    /// such a register may keep another instance's memory alive, and get the running code blamed for it. Too slow
    /// for anything but the memory limit. The position must be up to date.
    #[cold]
    pub(super) fn clear_dead_registers(&self) {
        let mut flows = HashMap::default();
        let mut live_sets = HashMap::default();
        let mut callee_base = self.capacity();
        for (instruction, base) in self.frames() {
            let function = instruction.function();
            let live = live_sets.entry(ptr::from_ref(instruction)).or_insert_with(|| {
                let flow =
                    flows.entry(ptr::from_ref(function)).or_insert_with(|| Flow::of(&function.routine));
                flow.live_before(&function.routine, instruction.index())
            });
            let own = &self.slots()[base..callee_base.min(base + function.registers())];
            for (register, slot) in (0..).zip(own) {
                if slot.get().is(tag::HEAP) && !live.contains(register) {
                    slot.set(Value::NONE);
                }
            }
            callee_base = base;
        }
    }

    /// The instruction that runs next.
    #[inline(always)]
    pub fn instruction(&self) -> &Instruction {
        // SAFETY: the promise made to `begin` and `set_position`.
        unsafe { self.next.get().as_ref() }.expect("the stack has a frame")
    }

    /// Makes the outermost frame, for which there must be room. Missing arguments are null.
    ///
    /// # Safety
    /// The stack is cleared before the function is freed.
    #[inline(always)]
    pub(super) unsafe fn begin(&self, function: &Function, arguments: &[Value]) {
        debug_assert!(function.registers() <= self.capacity());
        let parameters = function.parameters();
        let (frame, link) = self.slots()[..=parameters].split_at(parameters);
        let padded = arguments.iter().chain(std::iter::repeat(&Value::NULL));
        frame.iter().zip(padded).for_each(|(slot, &argument)| slot.set(argument));
        link[0].set(Value::NONE);
        self.next.set(function.code().as_ptr());
        self.base.set(0);
    }

    /// Sets the top to the end of the innermost frame.
    pub fn settle(&self) {
        self.top.set(self.base.get() + self.instruction().function().registers());
    }

    /// The frame of `function` that starts at `base`, which becomes the top.
    #[inline(always)]
    pub(in crate::snake) fn frame(&self, base: usize, function: &Function) -> Frame<'_> {
        self.top.set(base + function.registers());
        Frame(&self.slots()[base..base + function.registers()])
    }

    #[cfg(feature = "jit")]
    pub(in crate::snake) fn innermost_frame(&self) -> Frame<'_> {
        self.frame(self.base.get(), self.instruction().function())
    }

    /// Returns from the innermost frame, as the interpreter's `Return` does.
    ///
    /// # Safety
    /// The frame's link has not been overwritten.
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub(in crate::snake) unsafe fn give_back(&self, result: Value) -> super::run::Event {
        // Only the outermost frame starts at the bottom.
        if self.base.get() == 0 {
            self.slots()[0].set(result);
            return super::run::Event::Returned;
        }
        let link = self.slots()[self.base.get() + self.instruction().function().parameters()].get();
        self.base.set(self.base.get() - (link.aux() / REGISTER) as usize);
        self.next.set(link.bits() as *const Instruction);
        let call = self.instruction();
        debug_assert!(self.base.get() + call.function().registers() <= self.capacity());
        call.saw_result(result);
        self.slots()[self.base.get() + (call.a / REGISTER) as usize].set(result);
        self.next.set(self.next.get().wrapping_add(1));
        super::run::Event::Next
    }

    /// The instruction that each frame is at, innermost first.
    pub fn calls(&self) -> impl Iterator<Item = &Instruction> {
        self.frames().map(|(instruction, _)| instruction)
    }

    /// The same, each with the slot at which its frame starts.
    fn frames(&self) -> impl Iterator<Item = (&Instruction, usize)> {
        let caller = |&(instruction, base): &(&Instruction, usize)| {
            let link = self.slots()[base + instruction.function().parameters()].get();
            // SAFETY: a link whose distance is not zero points to an instruction.
            (link.aux() != 0)
                .then(|| (unsafe { &*(link.bits() as *const _) }, base - (link.aux() / REGISTER) as usize))
        };
        std::iter::successors(Some((self.instruction(), self.base.get())), caller)
    }
}

#[cold]
pub fn overflow(limit: usize) -> Box<Fault> {
    Fault::script(format!("stack overflow: the stack holds at most {limit} values"))
}

/// The registers of one call.
#[derive(Clone, Copy)]
pub struct Frame<'a>(pub &'a [Cell<Value>]);

impl Frame<'_> {
    #[inline(always)]
    pub fn get(self, register: Register) -> Value {
        // SAFETY: the pointer comes from a reference to a value.
        unsafe { super::value::load(self.0[register as usize].as_ptr()) }
    }

    #[inline(always)]
    pub fn set(self, register: Register, value: Value) {
        self.0[register as usize].set(value);
    }

    #[inline(always)]
    pub fn read(self, source: &Source<Value>) -> Value {
        match *source {
            Source::Register(register) => self.get(register),
            Source::Constant(value) => value,
        }
    }
}
