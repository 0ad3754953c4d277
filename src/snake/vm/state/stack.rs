//! A stack of frames. It holds a paused task's whole state, and grows only as it is used.
//!
//! Every cell always holds something that is safe to mark, even above the top: the collector clears
//! the unused part whenever it marks the rest. So a new frame needs no clearing.

use super::shadow::Shadows;
use crate::snake::optimizer::ControlFlow;
use crate::snake::vm::base::{Fault, VmResult};
use crate::snake::vm::code::{REGISTER_BYTES, Registers, VmFunction, VmInstruction, return_address};
use crate::snake::vm::values::{Heap, VmValue, tag};
use foldhash::HashMap;
use std::cell::Cell;
use std::ptr::{self, NonNull};

pub struct Stack {
    values: Cell<NonNull<VmValue>>,
    capacity: Cell<usize>,
    /// How many cells are in use, as of the last safepoint or call out of the interpreter.
    pub top: Cell<usize>,
    /// The next instruction of the innermost frame, while the interpreter is not running. Null with no frame.
    next: Cell<*const VmInstruction>,
    /// The cell at which that frame starts.
    base: Cell<usize>,
    /// Whether that instruction has begun, and is in a built-in or a call out of the script.
    is_under_way: Cell<bool>,
    /// The lowest cell at which a frame has been left by compiled code, which keeps only live registers up to date.
    compiled_from: Cell<u32>,
    pub shadows: Shadows,
    /// Under a debugger: how many more instructions are stepped. With 0, the fast paths may be running its code.
    pub patience: Cell<u16>,
}

impl Default for Stack {
    fn default() -> Stack {
        Stack {
            values: NonNull::dangling().into(),
            capacity: 0.into(),
            top: 0.into(),
            next: ptr::null::<VmInstruction>().into(),
            base: 0.into(),
            is_under_way: false.into(),
            compiled_from: u32::MAX.into(),
            shadows: Shadows::default(),
            patience: 0.into(),
        }
    }
}

impl Stack {
    #[inline(always)]
    pub fn start(&self) -> *mut VmValue {
        self.values.get().as_ptr()
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    /// The cell at which the innermost frame starts.
    #[inline(always)]
    pub fn base(&self) -> usize {
        self.base.get()
    }

    /// The address of the instruction that runs next, or null if there is no frame.
    #[inline(always)]
    pub fn position(&self) -> *const VmInstruction {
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
    /// A frame of the instruction's function starts at `base`, lies within the stack and has its return address. The
    /// stack is cleared before that code is freed.
    #[inline(always)]
    pub unsafe fn set_position(&self, next: *const VmInstruction, base: usize) {
        self.next.set(next);
        self.base.set(base);
        self.is_under_way.set(false);
    }

    /// The same for an instruction that is about to poll or to call out, so that the tools can see the frames meanwhile.
    ///
    /// # Safety
    /// As for `set_position`.
    #[inline(always)]
    pub unsafe fn set_under_way(&self, instruction: *const VmInstruction, base: usize) {
        self.next.set(instruction);
        self.base.set(base);
        self.is_under_way.set(true);
    }

    /// The instruction of the latest `set_under_way`, unless the position has been set since.
    pub fn instruction_under_way(&self) -> Option<&VmInstruction> {
        (self.is_under_way.get() && !self.position().is_null()).then(|| self.instruction())
    }

    /// Compiled code that was entered with the frame at this cell has left its frames to the interpreter.
    #[cfg(feature = "jit")]
    pub fn note_compiled_frames(&self, base: usize) {
        self.compiled_from.update(|lowest| lowest.min(base as u32));
    }

    /// For when its only frame is new.
    pub fn forget_compiled_frames(&self) {
        self.compiled_from.set(u32::MAX);
    }

    pub fn may_have_been_compiled(&self, base: usize) -> bool {
        base >= self.compiled_from.get() as usize
    }

    /// Drops every frame.
    #[inline(always)]
    pub fn clear(&self) {
        self.top.set(0);
        self.next.set(ptr::null());
    }

    #[inline(always)]
    pub fn cells(&self) -> &[Cell<VmValue>] {
        // SAFETY: all `capacity` cells are initialised.
        unsafe { std::slice::from_raw_parts(self.start().cast(), self.capacity()) }
    }

    /// Makes room for `wanted` cells, in a stack that may have at most `limit`.
    ///
    /// # Safety
    /// The cells may move: no `Registers`, slice or pointer into them is used afterwards.
    #[inline]
    pub unsafe fn reserve(&self, heap: &Heap, wanted: usize, limit: usize) -> VmResult<()> {
        if wanted > limit {
            return Err(stack_overflow(limit));
        }
        if wanted <= self.capacity() {
            return Ok(());
        }
        let capacity = (self.capacity() * 2).clamp(wanted, limit);
        heap.admit((capacity - self.capacity()) * size_of::<VmValue>())?;
        // SAFETY: the caller's promise, and the stack only grows.
        unsafe { self.resize(heap, capacity) }
    }

    /// # Safety
    /// As for `reserve`, and every frame ends within `capacity`.
    #[cold]
    unsafe fn resize(&self, heap: &Heap, capacity: usize) -> VmResult<()> {
        let old = self.capacity();
        let size = capacity * size_of::<VmValue>();
        let buffer = match old {
            0 => heap.new_buffer(size)?,
            // SAFETY: the buffer is this stack's and of this size, and nothing else points into it.
            _ => unsafe { heap.resize_buffer(self.start().cast(), old * size_of::<VmValue>(), size) }?,
        };
        let values = buffer.cast::<VmValue>();
        if capacity > old {
            // SAFETY: these are the new cells, and zero is `VmValue::NONE`.
            unsafe { values.add(old).write_bytes(0, capacity - old) };
        }
        self.values.set(values);
        self.capacity.set(capacity);
        Ok(())
    }

    /// Gives back the memory that no frame needs, if there are more than `slack` cells of it.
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
        for StackFrame { instruction, base } in self.frames() {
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
        self.shadows.clear();
        let buffer = self.values.replace(NonNull::dangling());
        let capacity = self.capacity.replace(0);
        if capacity > 0 {
            // SAFETY: the buffer was this stack's and of this size, and nothing else points into it.
            unsafe { heap.free_buffer(buffer.as_ptr().cast(), capacity * size_of::<VmValue>()) };
        }
    }

    /// All of a paused stack but its values.
    #[inline]
    pub fn bookmark(&self) -> StackMark {
        StackMark { next: self.next.get(), base: self.base.get(), capacity: self.capacity() }
    }

    /// Makes the stack what it was. It does not heed the memory limit.
    ///
    /// # Safety
    /// As for `reserve`. `cells` were in use when the mark was made, and are alive. The stack is cleared before the code
    /// that it was in is freed.
    #[inline]
    pub unsafe fn rewind(&self, heap: &Heap, mark: &StackMark, cells: &[VmValue]) -> VmResult<()> {
        const MOST_SPARE_CELLS: usize = 4096;
        if !(mark.capacity..=mark.capacity + MOST_SPARE_CELLS).contains(&self.capacity()) {
            // SAFETY: the caller's promise, and the frames that it is about to have ended within that.
            unsafe { self.resize(heap, mark.capacity) }?;
        }
        self.cells().iter().zip(cells).for_each(|(cell, &value)| cell.set(value));
        self.top.set(cells.len());
        self.shadows.clear();
        self.next.set(mark.next);
        self.base.set(mark.base);
        Ok(())
    }

    /// The cells below the top.
    pub fn used(&self) -> &[Cell<VmValue>] {
        &self.cells()[..self.top.get()]
    }

    /// Marks what is in use and clears the rest. Gives the number of cells.
    pub fn mark(&self, heap: &Heap) -> usize {
        let (used, unused) = self.cells().split_at(self.top.get());
        heap.mark_all(used.iter().map(Cell::get));
        self.shadows.mark(heap);
        for cell in unused {
            cell.set(VmValue::NONE);
        }
        self.capacity()
    }

    /// Forgets the objects in registers that will not be read again. Calls use the same stacks over and over, so
    /// such a register may keep another instance's memory alive, and get the running code blamed for it. Too slow
    /// for anything but the memory limit. The position must be up to date.
    #[cold]
    pub fn clear_dead_registers(&self) {
        let mut flows = HashMap::default();
        let mut live_sets = HashMap::default();
        let mut callee_base = self.capacity();
        for StackFrame { instruction, base } in self.frames() {
            let function = instruction.function();
            let live = live_sets.entry(ptr::from_ref(instruction)).or_insert_with(|| {
                let flow =
                    flows.entry(ptr::from_ref(function)).or_insert_with(|| ControlFlow::of(&function.ir));
                flow.live_before(&function.ir, instruction.index())
            });
            let own = &self.cells()[base..callee_base.min(base + function.registers())];
            for (register, cell) in (0..).zip(own) {
                if cell.get().is(tag::HEAP) && !live.contains(register) {
                    cell.set(VmValue::NONE);
                }
            }
            callee_base = base;
        }
    }

    /// Forgets the objects that only its shadows have. Gives whether there were any.
    pub fn forget_shadowed_objects(&self) -> bool {
        self.shadows.forget_unheld(self.cells())
    }

    /// The instruction that runs next.
    #[inline(always)]
    pub fn instruction(&self) -> &VmInstruction {
        // SAFETY: the promise made to `begin` and `set_position`.
        unsafe { self.next.get().as_ref() }.expect("the stack has a frame")
    }

    /// Makes the outermost frame, for which there must be room. `argument` gives the value of each parameter.
    ///
    /// # Safety
    /// The stack is cleared before the function is freed.
    #[inline(always)]
    pub unsafe fn begin<E>(
        &self,
        function: &VmFunction,
        mut argument: impl FnMut(usize) -> Result<VmValue, E>,
    ) -> Result<(), E> {
        debug_assert!(function.registers() <= self.capacity());
        let parameters = function.parameters();
        let (registers, after_parameters) = self.cells()[..=parameters].split_at(parameters);
        for (index, register) in registers.iter().enumerate() {
            register.set(argument(index)?);
        }
        after_parameters[0].set(VmValue::NONE);
        // SAFETY: the frame has just been made, and the caller's promise.
        unsafe { self.set_position(function.code().as_ptr(), 0) };
        self.top.set(function.registers());
        Ok(())
    }

    /// A paused stack with these frames, the outermost first. Each has its instruction, and its registers that are live.
    /// It may have at most `limit` cells.
    ///
    /// # Safety
    /// There is a frame, and each but the last is at a call. The stack is cleared before their code is freed.
    pub unsafe fn of_frames(
        heap: &Heap,
        frames: &[(&VmInstruction, &[(u32, VmValue)])],
        limit: usize,
    ) -> VmResult<Stack> {
        let distance_at =
            |call: &VmInstruction| call.ir().arguments.as_ref().map_or(0, |arguments| arguments.start);
        let (mut base, mut end) = (0, 0);
        for (instruction, _) in frames {
            end = end.max(base + instruction.function().registers());
            base += distance_at(instruction) as usize;
        }
        let stack = Stack::default();
        // SAFETY: the stack is new.
        unsafe { stack.reserve(heap, end, limit) }?;

        let (mut base, mut address) = (0, VmValue::NONE);
        for &(instruction, values) in frames {
            let registers = stack.registers_at(base, instruction.function());
            for &(register, value) in values {
                registers.set(register, value);
            }
            registers.set(instruction.function().ir.parameters, address);
            // SAFETY: the frame and its return address have just been made.
            unsafe { stack.set_position(instruction, base) };
            address = return_address(instruction, distance_at(instruction) * REGISTER_BYTES);
            base += distance_at(instruction) as usize;
        }
        Ok(stack)
    }

    /// Sets the top to the end of the innermost frame.
    pub fn update_top(&self) {
        self.top.set(self.base.get() + self.instruction().function().registers());
    }

    /// The registers of the frame of `function` that starts at `base`. Their end becomes the top.
    #[inline(always)]
    pub fn registers_at(&self, base: usize, function: &VmFunction) -> Registers<'_> {
        self.top.set(base + function.registers());
        Registers(&self.cells()[base..base + function.registers()])
    }

    pub fn innermost_registers(&self) -> Registers<'_> {
        self.registers_at(self.base.get(), self.instruction().function())
    }

    /// Whether the innermost frame is also the outermost, since only that starts at the bottom.
    #[inline(always)]
    pub fn has_one_frame(&self) -> bool {
        self.base.get() == 0
    }

    /// Returns from the innermost frame to its caller, as the interpreter's `Return` does.
    ///
    /// # Safety
    /// There is a caller, and the frame's return address has not been overwritten.
    #[inline(always)]
    pub unsafe fn return_to_caller(&self, result: VmValue) {
        let StackFrame { instruction: call, base } =
            self.caller_of(self.innermost_frame()).expect("the frame has a caller");
        debug_assert!(base + call.function().registers() <= self.capacity());
        call.record_result(result);
        self.cells()[base + (call.result() / REGISTER_BYTES) as usize].set(result);
        // SAFETY: that is the caller's frame, and a call is never the last instruction of its function.
        unsafe { self.set_position(ptr::from_ref(call).wrapping_add(1), base) };
    }

    /// The position must be up to date.
    #[inline(always)]
    pub fn innermost_frame(&self) -> StackFrame<'_> {
        StackFrame { instruction: self.instruction(), base: self.base.get() }
    }

    /// The frames, innermost first. The position must be up to date.
    pub fn frames(&self) -> impl Iterator<Item = StackFrame<'_>> {
        std::iter::successors(Some(self.innermost_frame()), |&frame| self.caller_of(frame))
    }

    /// The same at any time, and nothing if there is no frame. If the code has gone on since the position was set, they
    /// end at the first return address that it has overwritten.
    pub fn last_known_frames(&self) -> impl Iterator<Item = StackFrame<'_>> {
        let innermost = (!self.position().is_null()).then(|| self.innermost_frame());
        std::iter::successors(innermost, |&frame| {
            let address = self.cells().get(frame.base + frame.function().parameters())?.get();
            let is_intact = address.tag() == 0 && (address.aux() / REGISTER_BYTES) as usize <= frame.base;
            if is_intact { self.caller_of(frame) } else { None }
        })
    }

    /// Drops the frames inside the innermost one that catches its errors, and makes that one's `Catch` the next
    /// instruction. It gives false, and changes nothing, if there is none. The position must be up to date.
    pub fn unwind_to_handler(&self) -> bool {
        let handler_of = |frame: StackFrame| {
            Some((frame.function().code().as_ptr(), frame.instruction.ir().handler?, frame.base))
        };
        let Some((code, handler, base)) = self.frames().find_map(handler_of) else { return false };
        // SAFETY: the frame is on the stack, and a handler is an instruction of its function.
        unsafe { self.set_position(code.add(handler as usize), base) };
        self.update_top();
        true
    }

    /// Makes each frame whose function has a twin go on in that, at the same instruction.
    ///
    /// # Safety
    /// The stack is not running. A twin has the same register code but for its constants, and the stack is cleared
    /// before it is freed.
    pub unsafe fn move_frames<'a>(&self, twin_of: impl Fn(&VmFunction) -> Option<&'a VmFunction>) {
        let moved = |instruction: &VmInstruction| match twin_of(instruction.function()) {
            Some(twin) => ptr::from_ref(&twin.code()[instruction.index()]),
            None => ptr::from_ref(instruction),
        };
        let frames: Vec<_> = self.frames().collect();
        for frame in frames.iter().filter(|frame| twin_of(frame.function()).is_some()) {
            if let Some(mut shadow) = self.shadows.find(frame.base) {
                shadow.has_old_constants = !shadow.is_edited;
            }
        }
        for (callee, caller) in frames.iter().zip(&frames[1..]) {
            let address = &self.cells()[callee.base + callee.function().parameters()];
            address.set(return_address(moved(caller.instruction), address.get().aux()));
        }
        self.next.set(moved(self.instruction()));
    }

    #[inline(always)]
    fn caller_of(&self, frame: StackFrame) -> Option<StackFrame<'_>> {
        let address = self.cells()[frame.base + frame.function().parameters()].get();
        let distance = (address.aux() / REGISTER_BYTES) as usize;
        if distance == 0 {
            return None;
        }
        // SAFETY: a return address whose distance is not zero points to an instruction.
        let call = unsafe { &*(address.bits() as *const VmInstruction) };
        Some(StackFrame { instruction: call, base: frame.base - distance })
    }

    /// The line that one of its frames is at, if that has a shadow. The optimizer may have left no instruction there.
    pub fn shadow_line(&self, frame: StackFrame) -> Option<u32> {
        Some(frame.function().source_map.get()?.line_at(self.shadows.find(frame.base)?.progress.at))
    }

    /// A register of one of this stack's frames.
    pub fn register_of(&self, frame: StackFrame, register: u32) -> VmValue {
        self.cells()[frame.base + register as usize].get()
    }
}

#[cold]
pub fn stack_overflow(limit: usize) -> Box<Fault> {
    Fault::script(format!("stack overflow: the stack holds at most {limit} values"))
}

/// One call that is under way.
#[derive(Clone, Copy)]
pub struct StackFrame<'a> {
    /// The instruction that runs next in the innermost frame, and the call in any other.
    pub instruction: &'a VmInstruction,
    /// The cell at which its registers start.
    base: usize,
}

impl<'a> StackFrame<'a> {
    pub fn function(self) -> &'a VmFunction {
        self.instruction.function()
    }

    pub fn base(self) -> usize {
        self.base
    }
}

/// See `Stack::bookmark`.
pub struct StackMark {
    next: *const VmInstruction,
    base: usize,
    capacity: usize,
}

impl StackMark {
    pub fn position(&self) -> *const VmInstruction {
        self.next
    }
}
