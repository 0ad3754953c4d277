//! Where the inner loop is, and how it reads operands and moves on.
//!
//! Every method of `Cursor` is inlined into `dispatch`, so that the fields live in the processor's
//! registers.

use crate::runtime::{ControlBlock, Tracing};
use crate::snake::vm::code::{REGISTER_BYTES, Registers, Sighting, VmInstruction, flag};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::state::{HOME_VARIABLE, Stack};
use crate::snake::vm::values::{Heap, HomeId, VmValue, load_value};
use std::hint::cold_path;

/// How a fast path has ended.
#[derive(Clone, Copy, PartialEq)]
#[must_use]
pub enum Dispatch {
    /// The cursor is at the next instruction to run.
    Continue,
    /// The cursor's instruction has had no effect, and needs its slow path.
    SlowPath,
    /// These three leave the inner loop with the `Event` of the same name.
    Poll,
    EntryPoint,
    Returned,
}

/// With `PROFILES`, it collects type feedback, and counts the passes of entry points for the higher tier.
///
/// # Safety
/// The `unsafe` methods of this type all need the same thing: the cursor's instruction has an op that uses the
/// operands which they read. The rest holds from `new` on. The linker has made every register's offset smaller than
/// its frame and every global's smaller than the instance's variables. Every jump lands in its function, which cannot
/// run off its end. A call checks that the new frame fits.
pub struct Cursor<'a, 'run, const PROFILES: bool> {
    pub vm: &'a Vm,
    pub activation: &'a Activation<'run>,
    pub heap: &'a Heap,
    control: &'a ControlBlock,
    stack: &'a Stack,
    /// The instruction that is running.
    pub ip: *const VmInstruction,
    /// The start of its frame.
    pub base: *mut VmValue,
    pub globals: *mut VmValue,
    /// The address that no frame may reach past.
    end: usize,
}

impl<'a, 'run, const PROFILES: bool> Cursor<'a, 'run, PROFILES> {
    /// # Safety
    /// The stack's innermost frame is that of its next instruction and lies within its capacity, and the
    /// activation's top-level variables are those of an instance of that code's script.
    #[inline(always)]
    pub unsafe fn new(vm: &'a Vm, activation: &'a Activation<'run>) -> Self {
        let stack = activation.stack;
        Cursor {
            vm,
            activation,
            heap: &vm.memory.heap,
            control: &vm.control,
            stack,
            ip: stack.position(),
            base: stack.start().wrapping_add(stack.base()),
            globals: activation.globals.get(),
            end: stack.start().wrapping_add(stack.capacity().min(activation.stack_size)) as usize,
        }
    }

    #[inline(always)]
    pub fn instruction(&self) -> &'a VmInstruction {
        // SAFETY: see the type. The script is running, and so keeps its code.
        unsafe { &*self.ip }
    }

    /// The cell of the stack at which the frame starts.
    #[inline(always)]
    pub fn base_index(&self) -> usize {
        // SAFETY: the frame lies within the stack.
        unsafe { self.base.offset_from_unsigned(self.stack.start()) }
    }

    /// Tells the stack where the cursor is, for the outer loop to handle the event there.
    #[inline(always)]
    pub fn leave(&self, event: Event) -> Event {
        // SAFETY: the frame is the instruction's, and the run clears the stack before its code can be freed.
        unsafe { self.stack.set_position(self.ip, self.base_index()) };
        event
    }

    /// Tells the stack where the cursor is, before a built-in or the engine runs.
    #[inline(always)]
    pub fn set_under_way(&self) {
        // SAFETY: as in `leave`.
        unsafe { self.stack.set_under_way(self.ip, self.base_index()) };
    }

    /// Takes a sample if one is due, and blames the instruction that is about to run.
    #[inline(always)]
    pub fn sample_if_due(&self) {
        if self.control.is_sample_due() {
            cold_path();
            self.leave(Event::Next);
            self.vm.sample_if_due();
        }
    }

    /// Under a debugger. `shadowed` is where the innermost frame starts that has a shadow.
    #[inline(always)]
    pub fn must_be_stepped(&self, shadowed: Option<usize>) -> bool {
        !self.instruction().has(flag::MAY_HURRY)
            || shadowed == Some(self.base_index())
            || self.vm.tracer.tracing() != Tracing::Breakpoints
    }

    /// Whether a frame of this many bytes can start at `frame`.
    #[inline(always)]
    pub fn has_room(&self, frame: *mut VmValue, size: usize) -> bool {
        frame as usize + size <= self.end
    }

    /// Nearly every op needs `base`, but the compiler would give its register to something that only calls need.
    #[inline(always)]
    pub fn keep_frame_in_register(&mut self) {
        // SAFETY: there is no instruction, so nothing is read through the pointer. The register is one that calls leave alone.
        #[cfg(target_arch = "x86_64")]
        #[allow(clippy::pointers_in_nomem_asm_block)]
        unsafe {
            std::arch::asm!("", inout("r12") self.base, options(nomem, nostack, preserves_flags));
        }
    }

    /// Called as each instruction starts.
    #[inline(always)]
    pub fn begin_instruction(&self) {
        let function = self.instruction().function();
        debug_assert!(
            self.base_index() + function.registers() <= self.stack.capacity(),
            "the frame of {} reaches past its stack",
            function.name
        );
        if PROFILES {
            self.instruction().raise(flag::EXECUTED);
        }
    }

    /// The whole frame, for code that reads the operands of the register code.
    #[inline(always)]
    pub fn registers(&self) -> Registers<'a> {
        self.stack.registers_at(self.base_index(), self.instruction().function())
    }

    /// The same, with the types of the first two operands recorded.
    #[inline(always)]
    pub fn profiled_registers(&self) -> Registers<'a> {
        let registers = self.registers();
        if PROFILES {
            self.instruction().record_operands(registers);
        }
        registers
    }

    #[inline(always)]
    pub fn register_at(&self, offset: u32) -> *mut VmValue {
        debug_assert!(
            ((offset / REGISTER_BYTES) as usize) < self.instruction().function().registers(),
            "a register lies outside the frame of {}",
            self.instruction().function().name
        );
        self.base.wrapping_byte_add(offset as usize)
    }

    #[inline(always)]
    pub fn global_at(&self, offset: u32) -> *mut VmValue {
        self.globals.wrapping_byte_add(offset as usize)
    }

    /// That of the running instance.
    #[inline(always)]
    pub fn home(&self) -> HomeId {
        // SAFETY: every instance has this variable.
        unsafe { self.globals.add(HOME_VARIABLE as usize).read() }.bits() as HomeId
    }

    /// The value in the register `first`.
    #[inline(always)]
    pub unsafe fn first(&self) -> VmValue {
        // SAFETY: see the type.
        unsafe { load_value(self.register_at(self.instruction().first())) }
    }

    /// The value in the register `second`.
    #[inline(always)]
    pub unsafe fn second(&self) -> VmValue {
        // SAFETY: see the type.
        unsafe { load_value(self.register_at(self.instruction().second())) }
    }

    /// The value in `stored_register`.
    #[inline(always)]
    pub unsafe fn stored(&self) -> VmValue {
        // SAFETY: see the type.
        unsafe { load_value(self.register_at(self.instruction().stored_register())) }
    }

    /// The value in `loaded_global`.
    #[inline(always)]
    pub unsafe fn global(&self) -> VmValue {
        // SAFETY: see the type.
        unsafe { load_value(self.global_at(self.instruction().loaded_global())) }
    }

    #[inline(always)]
    pub fn constant(&self) -> VmValue {
        self.instruction().constant()
    }

    /// Records the type of the instruction's one operand.
    #[inline(always)]
    pub fn profile(&self, operand: VmValue) {
        if PROFILES {
            self.instruction().record_operand(0, operand);
        }
    }

    /// The same, and the operand's class if it has one.
    #[inline(always)]
    pub fn profile_object(&self, operand: VmValue) {
        self.profile(operand);
        if PROFILES && let Some(object) = operand.as_class_object() {
            self.instruction().record_sighting(Sighting::Class(object.shape()));
        }
    }

    /// Records the types of its two operands.
    #[inline(always)]
    pub fn profile_both(&self, left: VmValue, right: VmValue) {
        if PROFILES {
            self.instruction().record_operand(0, left);
            self.instruction().record_operand(1, right);
        }
    }

    /// Goes on with the next instruction.
    #[inline(always)]
    pub unsafe fn advance(&mut self) -> Dispatch {
        // SAFETY: see the type.
        self.ip = unsafe { self.ip.add(1) };
        Dispatch::Continue
    }

    /// Ends the instruction with its result.
    #[inline(always)]
    pub unsafe fn finish(&mut self, result: VmValue) -> Dispatch {
        if PROFILES {
            self.instruction().record_result(result);
        }
        // SAFETY: see the type.
        unsafe {
            self.register_at(self.instruction().result()).write(result);
            self.advance()
        }
    }

    /// The same, for an instruction after which the task is suspended.
    #[inline(always)]
    pub unsafe fn finish_and_pause(&mut self, result: VmValue) -> Event {
        std::hint::cold_path();
        let wait = self.leave(Event::Wait(0.0));
        // SAFETY: see the type.
        let _ = unsafe { self.finish(result) };
        wait
    }

    /// Like `finish`, unless a fast path has given `VmValue::NONE`.
    #[inline(always)]
    pub unsafe fn finish_unless_none(&mut self, result: VmValue) -> Dispatch {
        // SAFETY: see the type.
        if result.is_none() { Dispatch::SlowPath } else { unsafe { self.finish(result) } }
    }

    /// The same, unless it has given `None`.
    #[inline(always)]
    pub unsafe fn finish_if_some(&mut self, result: Option<impl Into<VmValue>>) -> Dispatch {
        match result {
            // SAFETY: see the type.
            Some(result) => unsafe { self.finish(result.into()) },
            None => Dispatch::SlowPath,
        }
    }

    /// Ends one instruction of a fused op, and starts the next with no dispatch.
    #[inline(always)]
    pub unsafe fn finish_and_begin_next(&mut self, result: VmValue) {
        // SAFETY: see the type.
        let _ = unsafe { self.finish(result) };
        self.begin_instruction();
    }

    /// Spends fuel, and gives whether to poll. It is `ControlBlock::safepoint` with a plain subtraction from memory,
    /// which the compiler will not make of an atomic load and store.
    #[inline(always)]
    pub fn must_poll_after_spending(&self, fuel: u16) -> bool {
        // SAFETY: only the game's thread touches the fuel.
        let left = unsafe { &mut *self.control.fuel.as_ptr() };
        *left = left.wrapping_sub(fuel.into());
        *left < 0 || self.control.is_alarm_raised()
    }

    /// The cursor has just come to the start of a function or of a loop.
    #[inline(always)]
    pub fn arrive_at_entry_point(&self) -> Dispatch {
        if !PROFILES {
            return Dispatch::Continue;
        }
        let is_due = self.instruction().count_pass();
        if is_due { Dispatch::EntryPoint } else { Dispatch::Continue }
    }

    /// Takes the instruction's jump, which is a safepoint if it goes back.
    #[inline(always)]
    pub unsafe fn jump(&mut self) -> Dispatch {
        let jump = self.instruction();
        // SAFETY: see the type.
        self.ip = unsafe { self.ip.byte_offset(jump.jump_offset()) };
        if jump.jump_offset() > 0 {
            return Dispatch::Continue;
        }

        let must_poll = self.must_poll_after_spending(jump.fuel);
        if must_poll {
            cold_path();
            return Dispatch::Poll;
        }
        self.arrive_at_entry_point()
    }

    /// Jumps if the answer is the one that the instruction expects.
    #[inline(always)]
    pub unsafe fn branch(&mut self, answer: bool) -> Dispatch {
        // SAFETY: see the type.
        unsafe { if answer == self.instruction().jumps_if { self.jump() } else { self.advance() } }
    }
}
