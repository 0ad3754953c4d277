//! The functions that compiled code calls for what is too long to do inline.
//!
//! None of them moves the stack, and only those that reach the engine can collect. Only compiled code may call the
//! `unsafe` ones. It vouches for every pointer, and for the types that the names of the parameters give. A panic cannot
//! unwind through compiled frames, so each helper that does more than arithmetic is `guarded`.
//!
//! Compiled code keeps the fuel in a register. A helper that spends some or ends the ration must be called through
//! `ClifEmitter::call_helper` or `with_fuel_in_memory`.

use super::Jit;
use super::entry::CompiledRun;
use crate::runtime::{HostContext, Poll, RawValue};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::IrOp;
use crate::snake::vm::base::Maths;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::boundary::import_plain;
use crate::snake::vm::code::{MAX_DIRECT_ARGUMENTS, MAX_QUICK_ARGUMENTS, Registers, VmInstruction};
use crate::snake::vm::interpreter::{run_engine_method, try_slow_path};
use crate::snake::vm::library::{access, builtins, operators, scalar_math, strings};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::values::{
    Array, ClassObject, DICTIONARY, Key, Map, MarkProgress, ShapeId, Str, VmValue, tag,
};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The values of `Jit::status`.
pub mod status {
    pub const NEXT: u32 = 0;
    pub const JUMP: u32 = 1;
    pub const LEAVE: u32 = 2;
}

/// What a call to a host function keeps on the native stack.
#[repr(C)]
pub struct HostRoom {
    pub context: HostContext,
    pub result: RawValue,
    pub arguments: [RawValue; MAX_DIRECT_ARGUMENTS],
    /// The frame of the calling instruction. It is written only for `finish_host_call`.
    pub frame: *const VmValue,
}

/// The same for a built-in. Only `count` arguments are written.
#[repr(C)]
pub struct BuiltinRoom {
    pub arguments: [VmValue; MAX_QUICK_ARGUMENTS],
    pub count: usize,
    /// `VmValue::NONE` if it has failed, which has had no effect.
    pub result: VmValue,
}

/// What a map gives for a key that it lacks.
pub static ABSENT: VmValue = VmValue::NULL;

/// # Safety
/// Compiled code is running, and the references are not kept after it has ended.
#[inline(always)]
pub unsafe fn current_run(vm: &Vm) -> (&CompiledRun, &Activation<'_>) {
    // SAFETY: `Jit::execute` keeps both alive while the code runs.
    unsafe {
        let run = &*Jit::of(vm).run.get();
        (run, &*run.activation.cast())
    }
}

/// Gives what `work` does, or `fallback` if it panics. The panic is kept until the code has returned, which its
/// next poll makes it do; until then the code must be safe with the fallback.
///
/// # Safety
/// Compiled code is running.
#[inline(always)]
pub unsafe fn guarded<R>(vm: &Vm, fallback: R, work: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        // SAFETY: the caller's promise.
        unsafe { keep_panic(vm, payload) };
        fallback
    })
}

#[cold]
unsafe fn keep_panic(vm: &Vm, payload: Box<dyn Any + Send>) {
    // SAFETY: compiled code is running.
    let (run, _) = unsafe { current_run(vm) };
    // The first panic is the cause of any that follow.
    let _ = run.panic.set(payload);
    vm.control.raise_alarm();
}

/// Does work that may fail, panic or take long, and sets the status.
///
/// # Safety
/// Compiled code is running.
#[inline(always)]
unsafe fn attempt(vm: &Vm, work: impl FnOnce(&Activation) -> VmResult<Event>) {
    // SAFETY: the caller's promise.
    let (run, activation) = unsafe { current_run(vm) };
    let work_for_status = || {
        let outcome = work(activation);
        vm.sample_if_due();
        let interruption = match outcome {
            Ok(Event::Next) => return status::NEXT,
            Ok(Event::Jump) => return status::JUMP,
            Ok(event) => event,
            // Nothing has changed, so the interpreter can collect and try again.
            Err(fault) if fault.can_be_retried() => Event::Next,
            Err(fault) => Event::Failed(fault),
        };
        run.interruption.set(Some(Box::new(interruption)));
        status::LEAVE
    };
    // SAFETY: the caller's promise.
    unsafe {
        let status = guarded(vm, status::LEAVE, work_for_status);
        Jit::of(vm).status.set(status);
    }
    vm.end_ration_if_alarm_is_raised();
}

unsafe fn registers_of<'a>(instruction: &VmInstruction, frame: *const VmValue) -> Registers<'a> {
    // SAFETY: the code has checked that the instruction's frame is within the stack.
    Registers(unsafe { std::slice::from_raw_parts(frame.cast(), instruction.function().registers()) })
}

/// Runs any instruction, whose operands are in its frame, and sets the status.
pub unsafe extern "C" fn slow_path(vm: &Vm, instruction: &VmInstruction, frame: *const VmValue) {
    // SAFETY: see the module.
    unsafe {
        attempt(vm, |activation| try_slow_path(vm, activation, instruction, registers_of(instruction, frame)))
    }
}

/// The same, for a `CallMethod` that has been one of the engine's.
pub unsafe extern "C" fn engine_method(vm: &Vm, instruction: &VmInstruction, frame: *const VmValue) {
    // SAFETY: see the module.
    unsafe {
        let registers = registers_of(instruction, frame);
        if !registers.read(&instruction.ir().operands[0]).is(tag::ENGINE) {
            return slow_path(vm, instruction, frame);
        }
        attempt(vm, |activation| run_engine_method(vm, activation, instruction, registers));
    }
}

/// Runs an instruction that `is_quick_builtin`. It may spend fuel.
pub unsafe extern "C" fn builtin(vm: &Vm, call: *mut BuiltinRoom, index: usize) {
    // SAFETY: see the module.
    unsafe {
        let (_, activation) = current_run(vm);
        let arguments = std::slice::from_raw_parts((&raw const (*call).arguments).cast(), (*call).count);
        (*call).result = guarded(vm, VmValue::NONE, || {
            builtins::try_run_with(vm, activation.owner.get(), Builtin::ALL[index], arguments)
        });
        vm.end_ration_if_alarm_is_raised();
    }
}

/// A poll that needs no frames. Gives a new ration of fuel, or leaves it negative if the outer loop is needed.
pub unsafe extern "C" fn poll(vm: &Vm) {
    // SAFETY: see the module.
    unsafe {
        let may_go_on = guarded(vm, false, || poll_without_frames(vm));
        if !may_go_on {
            vm.end_ration();
        }
    }
}

/// False if the outer loop is needed.
unsafe fn poll_without_frames(vm: &Vm) -> bool {
    let heap = &vm.memory.heap;
    // SAFETY: compiled code is running. Marking does not end in an increment that may not scan the running stacks.
    let activation = unsafe {
        let (run, activation) = current_run(vm);
        let jit = Jit::of(vm);
        if jit.is_sampled.get() {
            // The profile may have begun while the code was running.
            jit.begin_sampling(vm, run);
            jit.add_samples(vm, run, activation.stack.innermost_frame());
        }
        if run.panic.get().is_some() || heap.wants_full_collection() || heap.wants_recycling() {
            return false;
        }
        let mut progress = if heap.wants_work() { heap.increment(vm, false) } else { MarkProgress::Done };
        if progress == MarkProgress::Done {
            progress = vm.stress_collector(false);
        }
        if progress == MarkProgress::NeedsStacks {
            return false;
        }
        jit.install_finished(vm);
        activation
    };

    if !vm.is_tier_active() {
        return false;
    }
    let may_go_on = match vm.poll() {
        Poll::Continue => true,
        Poll::Yield => !activation.accept_preemption(),
        Poll::Timeout => false,
    };
    // A debugger may have attached in the poll.
    may_go_on && vm.is_tier_active()
}

/// For code that has found the alarm raised.
pub extern "C" fn end_ration(vm: &Vm) {
    vm.end_ration();
}

/// Ends a host call that has paused the task, during which a sample has fallen due, or whose result is not plainly as
/// declared: puts that right in place, and sets the status.
pub unsafe extern "C" fn finish_host_call(vm: &Vm, instruction: &VmInstruction, room: *mut HostRoom) {
    // SAFETY: the context has just come back from this function, and has room for one result. The result is
    // of a type that borrows nothing.
    unsafe {
        attempt(vm, |activation| {
            let IrOp::CallHost(host) = instruction.ir().op else {
                unreachable!("the instruction calls the engine")
            };
            let context = &mut (*room).context;
            let mut results = vm.services.scratch();
            instruction.function().module().hosts[host as usize].declared.finish(context, &mut results)?;
            if let [result] = results.as_slice() {
                context.first.write(std::ptr::from_ref(result).cast::<RawValue>().read());
            }
            if !activation.is_paused(vm) {
                return Ok(Event::Next);
            }
            let result = import_plain(results.first()).unwrap_or(VmValue::NULL);
            registers_of(instruction, (*room).frame).set_result(instruction.ir(), result);
            Ok(Event::Wait(0.0))
        })
    }
}

pub unsafe extern "C" fn barrier(vm: &Vm, head: u64, bits: u64) {
    // SAFETY: see the module.
    unsafe { guarded(vm, (), || vm.memory.heap.barrier(VmValue::from_words(head, bits))) }
}

/// Fills a free list, if there is memory for it.
pub unsafe extern "C" fn refill(vm: &Vm, grains: usize) {
    // SAFETY: see the module.
    unsafe {
        guarded(vm, (), || drop(vm.memory.heap.refill(grains)));
        vm.end_ration_if_alarm_is_raised();
    }
}

/// Makes room for one more item, if there is memory for it.
pub unsafe extern "C" fn grow(vm: &Vm, array: Array) {
    // SAFETY: see the module.
    unsafe {
        guarded(vm, (), || {
            let pushed = array.push(&vm.memory.heap, VmValue::NULL);
            if pushed.is_ok() {
                array.pop();
            }
        });
        vm.end_ration_if_alarm_is_raised();
    }
}

/// Where a map keeps the value of a key; `ABSENT` if it has none.
pub unsafe extern "C" fn find(vm: &Vm, map: Map, head: u64, bits: u64) -> *const VmValue {
    // SAFETY: see the module.
    unsafe {
        guarded(vm, &raw const ABSENT, || {
            let position = Key::of(VmValue::from_words(head, bits)).and_then(|key| map.find(&vm.memory, key));
            position.map_or(&raw const ABSENT, |position| map.address_of(position))
        })
    }
}

/// Puts a field among the recent lookups, unless the shape is that of a map with a table.
pub unsafe extern "C" fn look_up(vm: &Vm, shape: usize, name: Str) {
    let shape = shape as ShapeId;
    if shape != DICTIONARY {
        // SAFETY: see the module.
        unsafe { guarded(vm, None, || vm.memory.shapes.find(shape, name)) };
    }
}

/// False if nothing has been done.
pub unsafe extern "C" fn set_entry(
    vm: &Vm,
    map: Map,
    key_head: u64,
    key_bits: u64,
    head: u64,
    bits: u64,
) -> u64 {
    // SAFETY: see the module.
    unsafe {
        let key = VmValue::from_words(key_head, key_bits);
        guarded(vm, false, || access::try_set_entry(vm, map, key, VmValue::from_words(head, bits))).into()
    }
}

/// False if nothing has been done.
pub unsafe extern "C" fn set_field(vm: &Vm, map: Map, name: Str, head: u64, bits: u64) -> u64 {
    // SAFETY: see the module.
    unsafe {
        guarded(vm, false, || map.set_field(&vm.memory, name, VmValue::from_words(head, bits)).is_ok()).into()
    }
}

/// The address of the joined string, or 0 if the slow path is needed.
pub unsafe extern "C" fn concat(vm: &Vm, instruction: &VmInstruction, frame: *const VmValue) -> usize {
    // SAFETY: see the module.
    unsafe {
        let registers = registers_of(instruction, frame);
        guarded(vm, 0, || {
            strings::try_concat(vm, registers, &instruction.ir().operands).map_or(0, Str::address)
        })
    }
}

/// The address of a part of a string, or 0 if the slow path is needed. It may spend fuel.
pub unsafe extern "C" fn substring(vm: &Vm, text: Str, start: i64, count: i64) -> u64 {
    // SAFETY: see the module.
    unsafe {
        let (Ok(start), Ok(count)) = (usize::try_from(start), usize::try_from(count)) else { return 0 };
        guarded(vm, 0, || strings::substring(vm, text, start, count).map_or(0, VmValue::bits))
    }
}

/// The address of the cell of an object's method, or 0 if it has none with this selector.
pub extern "C" fn method_of(object: ClassObject, selector: usize) -> usize {
    object.layout().methods.get(selector).copied().unwrap_or(0)
}

pub unsafe extern "C" fn equal(vm: &Vm, x_head: u64, x_bits: u64, y_head: u64, y_bits: u64) -> u64 {
    // SAFETY: see the module.
    unsafe {
        let x = VmValue::from_words(x_head, x_bits);
        let y = VmValue::from_words(y_head, y_bits);
        guarded(vm, false, || operators::equal(x, y)).into()
    }
}

/// It may end the ration.
pub unsafe extern "C" fn same_text(vm: &Vm, x: Str, y: Str) -> u64 {
    // SAFETY: see the module.
    unsafe {
        let is_same = guarded(vm, false, || x.same_bytes(y));
        vm.end_ration_if_alarm_is_raised();
        is_same.into()
    }
}

/// Negative, zero or positive.
pub unsafe extern "C" fn order_text(vm: &Vm, x: Str, y: Str) -> i64 {
    // SAFETY: see the module.
    unsafe { guarded(vm, 0, || x.text().cmp(y.text()) as i64) }
}

pub unsafe extern "C" fn random_float(vm: &Vm) -> f64 {
    // SAFETY: see the module.
    unsafe { guarded(vm, 0.0, || vm.services.with_random(|random| random.f64())) }
}

pub unsafe extern "C" fn random_int(vm: &Vm, low: i64, high: i64) -> i64 {
    // SAFETY: see the module.
    unsafe { guarded(vm, low, || vm.services.with_random(|random| random.i64(low..=high))) }
}

pub extern "C" fn remainder(x: f64, y: f64) -> f64 {
    x % y
}

/// Each helper that needs a maths library has a version for each, so that a call need not choose.
const fn maths(is_portable: bool) -> Maths {
    if is_portable { Maths::Portable } else { Maths::System }
}

pub extern "C" fn power<const IS_PORTABLE: bool>(x: f64, y: f64) -> f64 {
    operators::float_power(maths(IS_PORTABLE), x, y)
}

pub extern "C" fn sin<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).sin(x)
}

pub extern "C" fn cos<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).cos(x)
}

pub extern "C" fn atan2<const IS_PORTABLE: bool>(y: f64, x: f64) -> f64 {
    maths(IS_PORTABLE).atan2(y, x)
}

pub extern "C" fn tan<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).tan(x)
}

pub extern "C" fn asin<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).asin(x)
}

pub extern "C" fn acos<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).acos(x)
}

pub extern "C" fn atan<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).atan(x)
}

pub extern "C" fn exp<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).exp(x)
}

pub extern "C" fn natural_logarithm<const IS_PORTABLE: bool>(x: f64) -> f64 {
    maths(IS_PORTABLE).ln(x)
}

pub extern "C" fn logarithm<const IS_PORTABLE: bool>(x: f64, base: f64) -> f64 {
    scalar_math::logarithm(maths(IS_PORTABLE), x, base)
}

pub extern "C" fn inverse_lerp(from: f64, to: f64, x: f64) -> f64 {
    scalar_math::inverse_lerp(from, to, x)
}

pub extern "C" fn remap(x: f64, from: f64, to: f64, new_from: f64, new_to: f64) -> f64 {
    scalar_math::remap(x, from, to, new_from, new_to)
}

pub extern "C" fn smoothstep(from: f64, to: f64, x: f64) -> f64 {
    scalar_math::smoothstep(from, to, x)
}

pub extern "C" fn move_towards(from: f64, to: f64, step: f64) -> f64 {
    scalar_math::move_towards(from, to, step)
}
