//! The functions that compiled code calls for what is too long to do inline.
//!
//! None of them moves the stack, and only those that reach the engine can collect. Their callers vouch for
//! every pointer, and for the types that the names of the parameters give.

use super::entry::{Interruption, Run};
use crate::runtime::{Context, Poll, RawValue};
use crate::snake::optimizer::Operation;
use crate::snake::vm::Vm;
use crate::snake::vm::array::Array;
use crate::snake::vm::code::Instruction;
use crate::snake::vm::fault::Fault;
use crate::snake::vm::heap::Progress;
use crate::snake::vm::map::Map;
use crate::snake::vm::operators;
use crate::snake::vm::run::{Activation, Event};
use crate::snake::vm::stack::Frame;
use crate::snake::vm::string::Str;
use crate::snake::vm::table::Key;
use crate::snake::vm::value::{Value, tag};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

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

/// Does work that may fail or panic, and sets the status.
#[inline(always)]
unsafe fn attempt(vm: &Vm, work: impl FnOnce(&Activation) -> Result<Event, Box<Fault>>) {
    // SAFETY: the caller is a helper.
    let (run, activation) = unsafe { current(vm) };
    let interruption = match catch_unwind(AssertUnwindSafe(|| work(activation))) {
        Ok(Ok(Event::Next)) => return vm.jit.status.set(status::NEXT),
        Ok(Ok(Event::Jump)) => return vm.jit.status.set(status::JUMP),
        Ok(Ok(event)) => Interruption::Event(event),
        // Nothing has changed, so the interpreter can collect and try again.
        Ok(Err(fault)) if matches!(*fault, Fault::NeedsRoom) => Interruption::Event(Event::Next),
        Ok(Err(fault)) => Interruption::Event(Event::Failed(fault)),
        Err(payload) => Interruption::Panic(payload),
    };
    run.interruption.set(Some(Box::new(interruption)));
    vm.jit.status.set(status::LEAVE);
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
    unsafe {
        let (code, registers) = (instruction.step(), frame_of(instruction, frame));
        let quick = || vm.quick_builtin(current(vm).1.owner.get(), code, registers);
        match catch_unwind(AssertUnwindSafe(quick)).ok().filter(|result| result.head != 0) {
            Some(result) => {
                code.result.inspect(|&register| registers.set(register, result));
                vm.jit.status.set(status::NEXT);
            }
            None => step(vm, instruction, frame),
        }
    }
}

/// A safepoint that needs no frames. Gives new fuel, or leaves it negative if the outer loop is needed.
pub unsafe extern "C" fn poll(vm: &Vm) {
    // SAFETY: see the module.
    let (heap, (_, activation)) = (&vm.memory.heap, unsafe { current(vm) });
    let may_go_on = || {
        if heap.wants_full_collection() || (heap.wants_work() && heap.step(vm, false) != Progress::Done) {
            return false;
        }
        vm.jit.tend();
        vm.jit.is_watching()
            && matches!((vm.rt().poll(), activation.is_task), (Poll::Continue, _) | (Poll::Yield, false))
    };
    // What has panicked here will do so again in the outer loop, which can unwind.
    if !catch_unwind(AssertUnwindSafe(may_go_on)).unwrap_or(false) {
        vm.pulse().fuel.store(-1, Relaxed);
    }
}

/// Ends a host call whose result is not plainly as declared: puts it right in place, and sets the status.
pub unsafe extern "C" fn finish_host_call(vm: &Vm, instruction: &Instruction, context: &mut Context) {
    let Operation::CallHost(host) = instruction.step().operation else { return };
    let declared = &instruction.function().module().hosts[host as usize].declared;
    // SAFETY: the context has just come back from this function, and has room for one result. The result is
    // of a type that borrows nothing.
    unsafe {
        attempt(vm, |_| {
            let mut results = vm.rt().scratch();
            declared.finish(context, &mut results)?;
            if let [result] = results.as_slice() {
                context.first.write(std::ptr::from_ref(result).cast::<RawValue>().read());
            }
            Ok(Event::Next)
        })
    }
}

pub extern "C" fn barrier(vm: &Vm, head: u64, bits: u64) {
    vm.memory.heap.barrier(Value { head, bits });
}

pub extern "C" fn refill(vm: &Vm, grains: usize) {
    vm.memory.heap.refill(grains);
}

/// Makes room for one more item, if there is memory for it.
pub extern "C" fn grow(vm: &Vm, array: Array) {
    if array.push(&vm.memory.heap, Value::NULL).is_ok() {
        array.pop();
    }
}

/// Where a map keeps the value of a key; `ABSENT` if it has none.
pub extern "C" fn find(vm: &Vm, map: Map, head: u64, bits: u64) -> *const Value {
    let slot = Key::of(Value { head, bits }).and_then(|key| map.find(&vm.memory, key));
    slot.map_or(&raw const ABSENT, |slot| map.address_of(slot))
}

/// Puts a field among the recent lookups, if the map has a shape.
pub extern "C" fn look_up(vm: &Vm, map: Map, name: Str) {
    map.find(&vm.memory, Key::text(name));
}

/// False if nothing has been done.
pub extern "C" fn set_entry(vm: &Vm, map: Map, key_head: u64, key_bits: u64, head: u64, bits: u64) -> u64 {
    vm.set_entry(map, Value { head: key_head, bits: key_bits }, Value { head, bits }).into()
}

/// False if nothing has been done.
pub extern "C" fn set_field(vm: &Vm, map: Map, name: Str, head: u64, bits: u64) -> u64 {
    map.set_field(&vm.memory, name, Value { head, bits }).is_ok().into()
}

/// The address of the joined string, or 0 if `step` is needed.
pub unsafe extern "C" fn concat(vm: &Vm, instruction: &Instruction, frame: *const Value) -> usize {
    // SAFETY: see the module.
    let frame = unsafe { frame_of(instruction, frame) };
    vm.concat_short(frame, &instruction.step().sources).map_or(0, Str::address)
}

/// The address of a part of a string, or 0 if `step` is needed.
pub extern "C" fn substring(vm: &Vm, text: Str, start: i64, count: i64) -> u64 {
    let (Ok(start), Ok(count)) = (usize::try_from(start), usize::try_from(count)) else { return 0 };
    vm.memory.string(vm.slice(text, start, start.saturating_add(count))).map_or(0, |part| part.bits)
}

/// The code for a call to a function value with this many arguments, or 0.
pub extern "C" fn code_of(function: u64, arguments: usize) -> usize {
    let function = Value::raw(tag::FUNCTION, function).as_function().and_then(|cell| cell.current());
    function
        .filter(|function| function.parameters() == arguments)
        .map_or(0, |function| function.tier.entry.get())
}

pub extern "C" fn equal(x_head: u64, x_bits: u64, y_head: u64, y_bits: u64) -> u64 {
    operators::equal(Value { head: x_head, bits: x_bits }, Value { head: y_head, bits: y_bits }).into()
}

pub extern "C" fn same_text(x: Str, y: Str) -> u64 {
    x.same_bytes(y).into()
}

/// Negative, zero or positive.
pub extern "C" fn order_text(x: Str, y: Str) -> i64 {
    x.text().cmp(y.text()) as i64
}

pub extern "C" fn random_float(vm: &Vm) -> f64 {
    vm.random.borrow_mut().f64()
}

pub extern "C" fn random_int(vm: &Vm, low: i64, high: i64) -> i64 {
    vm.random.borrow_mut().i64(low..=high)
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
