//! The functions that compiled code calls for what is too long to do inline.
//!
//! None of them moves the stack, and only those that reach the engine can collect. Their callers vouch for
//! every pointer, and for the types that the names of the parameters give. A panic cannot unwind through
//! compiled frames, so each helper that does more than arithmetic is `guarded`.

use super::entry::Run;
use crate::runtime::{HostContext, Poll, RawValue};
use crate::snake::optimizer::Operation;
use crate::snake::vm::Vm;
use crate::snake::vm::array::Array;
use crate::snake::vm::code::{FunctionCell, Instruction};
use crate::snake::vm::fault::Fault;
use crate::snake::vm::heap::Progress;
use crate::snake::vm::map::Map;
use crate::snake::vm::operators;
use crate::snake::vm::run::{Activation, Event};
use crate::snake::vm::stack::Frame;
use crate::snake::vm::string::Str;
use crate::snake::vm::table::Key;
use crate::snake::vm::value::Value;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The values of `Jit::status`.
pub mod status {
    pub const NEXT: u32 = 0;
    pub const JUMP: u32 = 1;
    pub const LEAVE: u32 = 2;
}

/// What a map gives for a key that it lacks.
pub static ABSENT: Value = Value::NULL;

/// # Safety
/// Compiled code is running, and the references are not kept after it has ended.
pub unsafe fn current(vm: &Vm) -> (&Run, &Activation<'_>) {
    // SAFETY: `Jit::execute` keeps both alive while the code runs.
    unsafe {
        let run = &*vm.jit.run.get();
        (run, &*run.activation.cast())
    }
}

/// Gives what `work` does, or `fallback` if it panics. The panic is kept until the code has returned, which its
/// next safepoint makes it do; until then the code must be safe with the fallback.
#[inline(always)]
pub fn guarded<R>(vm: &Vm, fallback: R, work: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        keep_panic(vm, payload);
        fallback
    })
}

#[cold]
fn keep_panic(vm: &Vm, payload: Box<dyn Any + Send>) {
    // SAFETY: `Jit::execute` keeps the run alive for as long as it is the innermost.
    if let Some(run) = unsafe { vm.jit.run.get().as_ref() } {
        // The first panic is the cause of any that follow.
        let _ = run.panic.set(payload);
    }
    vm.control().set_ration(-1);
}

/// Does work that may fail or panic, and sets the status.
///
/// # Safety
/// Compiled code is running.
#[inline(always)]
unsafe fn attempt(vm: &Vm, work: impl FnOnce(&Activation) -> Result<Event, Box<Fault>>) {
    // SAFETY: the caller's promise.
    let (run, activation) = unsafe { current(vm) };
    let status = guarded(vm, status::LEAVE, || {
        let interruption = match work(activation) {
            Ok(Event::Next) => return status::NEXT,
            Ok(Event::Jump) => return status::JUMP,
            Ok(event) => event,
            // Nothing has changed, so the interpreter can collect and try again.
            Err(fault) if matches!(*fault, Fault::NeedsRoom(_)) => Event::Next,
            Err(fault) => Event::Failed(fault),
        };
        run.interruption.set(Some(Box::new(interruption)));
        status::LEAVE
    });
    vm.jit.status.set(status);
}

unsafe fn frame_of<'a>(instruction: &Instruction, start: *const Value) -> Frame<'a> {
    // SAFETY: the code has checked that the instruction's frame is within the stack.
    Frame(unsafe { std::slice::from_raw_parts(start.cast(), instruction.function().registers()) })
}

/// Runs any step, whose sources are in its frame, and sets the status.
pub unsafe extern "C" fn step(vm: &Vm, instruction: &Instruction, frame: *const Value) {
    // SAFETY: see the module.
    unsafe { attempt(vm, |activation| vm.try_step(activation, instruction, frame_of(instruction, frame))) }
}

/// The same, for a step that `is_quick`.
pub unsafe extern "C" fn builtin(vm: &Vm, instruction: &Instruction, frame: *const Value) {
    // SAFETY: see the module.
    let ((_, activation), registers) = unsafe { (current(vm), frame_of(instruction, frame)) };
    let status = guarded(vm, Some(status::LEAVE), || {
        let code = instruction.step();
        let result = vm.quick_builtin(activation.owner.get(), code, registers);
        if result.head() == 0 {
            return None;
        }
        code.result.inspect(|&register| registers.set(register, result));
        Some(status::NEXT)
    });
    match status {
        Some(status) => vm.jit.status.set(status),
        // SAFETY: see the module.
        None => unsafe { step(vm, instruction, frame) },
    }
}

/// A safepoint that needs no frames. Gives new fuel, or leaves it negative if the outer loop is needed.
pub unsafe extern "C" fn poll(vm: &Vm) {
    // SAFETY: see the module.
    let (heap, (run, activation)) = (&vm.memory.heap, unsafe { current(vm) });
    let may_go_on = || {
        if run.panic.get().is_some() || heap.wants_full_collection() {
            return false;
        }
        // SAFETY: marking does not end in a step that may not scan the running stacks.
        let needs_frames = unsafe {
            (heap.wants_work() && heap.step(vm, false) == Progress::NeedsStacks)
                || vm.stress_collector(false) == Progress::NeedsStacks
        };
        if needs_frames {
            return false;
        }
        vm.jit.tend();
        vm.jit.is_watching()
            && matches!(
                (vm.refuel(activation.stack), activation.is_task),
                (Poll::Continue, _) | (Poll::Yield, false)
            )
    };
    if !guarded(vm, false, may_go_on) {
        vm.control().set_ration(-1);
    }
}

/// Ends a host call whose result is not plainly as declared: puts it right in place, and sets the status.
pub unsafe extern "C" fn finish_host_call(vm: &Vm, instruction: &Instruction, context: &mut HostContext) {
    // SAFETY: the context has just come back from this function, and has room for one result. The result is
    // of a type that borrows nothing.
    unsafe {
        attempt(vm, |_| {
            let Operation::CallHost(host) = instruction.step().operation else {
                unreachable!("the step calls the engine")
            };
            let mut results = vm.rt().scratch();
            instruction.function().module().hosts[host as usize].declared.finish(context, &mut results)?;
            if let [result] = results.as_slice() {
                context.first.write(std::ptr::from_ref(result).cast::<RawValue>().read());
            }
            Ok(Event::Next)
        })
    }
}

pub unsafe extern "C" fn barrier(vm: &Vm, head: u64, bits: u64) {
    // SAFETY: see the module.
    let value = unsafe { Value::from_words(head, bits) };
    guarded(vm, (), || vm.memory.heap.barrier(value));
}

/// Fills a free list, if there is memory for it.
pub extern "C" fn refill(vm: &Vm, grains: usize) {
    guarded(vm, (), || drop(vm.memory.heap.refill(grains)));
}

/// Makes room for one more item, if there is memory for it.
pub extern "C" fn grow(vm: &Vm, array: Array) {
    guarded(vm, (), || {
        if array.push(&vm.memory.heap, Value::NULL).is_ok() {
            array.pop();
        }
    });
}

/// Where a map keeps the value of a key; `ABSENT` if it has none.
pub unsafe extern "C" fn find(vm: &Vm, map: Map, head: u64, bits: u64) -> *const Value {
    // SAFETY: see the module.
    let key = unsafe { Value::from_words(head, bits) };
    guarded(vm, &raw const ABSENT, || {
        let slot = Key::of(key).and_then(|key| map.find(&vm.memory, key));
        slot.map_or(&raw const ABSENT, |slot| map.address_of(slot))
    })
}

/// Puts a field among the recent lookups, if the map has a shape.
pub extern "C" fn look_up(vm: &Vm, map: Map, name: Str) {
    guarded(vm, None, || map.find(&vm.memory, Key::text(name)));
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
    let (key, value) = unsafe { (Value::from_words(key_head, key_bits), Value::from_words(head, bits)) };
    guarded(vm, false, || vm.set_entry(map, key, value)).into()
}

/// False if nothing has been done.
pub unsafe extern "C" fn set_field(vm: &Vm, map: Map, name: Str, head: u64, bits: u64) -> u64 {
    // SAFETY: see the module.
    let value = unsafe { Value::from_words(head, bits) };
    guarded(vm, false, || map.set_field(&vm.memory, name, value).is_ok()).into()
}

/// The address of the joined string, or 0 if `step` is needed.
pub unsafe extern "C" fn concat(vm: &Vm, instruction: &Instruction, frame: *const Value) -> usize {
    // SAFETY: see the module.
    let frame = unsafe { frame_of(instruction, frame) };
    guarded(vm, 0, || vm.concat_short(frame, &instruction.step().sources).map_or(0, Str::address))
}

/// The address of a part of a string, or 0 if `step` is needed.
pub extern "C" fn substring(vm: &Vm, text: Str, start: i64, count: i64) -> u64 {
    let (Ok(start), Ok(count)) = (usize::try_from(start), usize::try_from(count)) else { return 0 };
    guarded(vm, 0, || {
        vm.memory.string(vm.slice(&text, start, start.saturating_add(count))).map_or(0, Value::bits)
    })
}

/// The code for a call to a function value with this many arguments, or 0.
pub extern "C" fn code_of(vm: &Vm, cell: &FunctionCell, arguments: usize) -> usize {
    guarded(vm, 0, || {
        // SAFETY: nothing is reloaded here.
        let function = cell.current().map(|function| unsafe { function.as_ref() });
        function
            .filter(|function| function.parameters() == arguments)
            .map_or(0, |function| function.tier.entry.get())
    })
}

pub unsafe extern "C" fn equal(vm: &Vm, x_head: u64, x_bits: u64, y_head: u64, y_bits: u64) -> u64 {
    // SAFETY: see the module.
    let (x, y) = unsafe { (Value::from_words(x_head, x_bits), Value::from_words(y_head, y_bits)) };
    guarded(vm, false, || operators::equal(x, y)).into()
}

pub extern "C" fn same_text(vm: &Vm, x: Str, y: Str) -> u64 {
    guarded(vm, false, || x.same_bytes(y)).into()
}

/// Negative, zero or positive.
pub extern "C" fn order_text(vm: &Vm, x: Str, y: Str) -> i64 {
    guarded(vm, 0, || x.text().cmp(y.text()) as i64)
}

pub extern "C" fn random_float(vm: &Vm) -> f64 {
    guarded(vm, 0.0, || vm.rt().with_random(|random| random.f64()))
}

pub extern "C" fn random_int(vm: &Vm, low: i64, high: i64) -> i64 {
    guarded(vm, low, || vm.rt().with_random(|random| random.i64(low..=high)))
}

pub extern "C" fn remainder(x: f64, y: f64) -> f64 {
    x % y
}

pub extern "C" fn power(x: f64, y: f64) -> f64 {
    operators::float_power(x, y)
}

pub extern "C" fn sin(x: f64) -> f64 {
    x.sin()
}

pub extern "C" fn cos(x: f64) -> f64 {
    x.cos()
}

pub extern "C" fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}
