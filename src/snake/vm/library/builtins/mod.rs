//! The built-in functions.
//!
//! To add one, give it a line in the table in `bytecode/builtin.rs` and an arm in `run` here. It then works on both
//! tiers. It must change nothing before it fails with `Fault::NeedsRoom`, and spend fuel if its work is not bounded.

mod arguments;
mod collections;
mod engine;
mod events;
mod format;
mod numbers;
mod text;
mod world;

pub use events::begin_wait;

use super::{ValuePrinter, access, strings};
use crate::runtime::{InstanceState, Services};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{IrInstruction, IrOp};
use crate::snake::vm::base::{Fault, Owner, VmResult, fail};
use crate::snake::vm::boundary::component;
use crate::snake::vm::code::{MAX_QUICK_ARGUMENTS, Registers};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Key, VmValue, tag};
use arguments::BuiltinCall;
use std::cmp::Ordering;

/// The fast path for an instruction that `is_quick_builtin`. `VmValue::NONE` if it fails, which has no effect.
#[inline(never)]
pub fn try_run(vm: &Vm, owner: Owner, instruction: &IrInstruction<VmValue>, registers: Registers) -> VmValue {
    let IrOp::Builtin(builtin) = instruction.op else { return VmValue::NONE };
    let mut values = [VmValue::NONE; MAX_QUICK_ARGUMENTS];
    for (value, operand) in values.iter_mut().zip(&instruction.operands) {
        *value = registers.read(operand);
    }

    let spent_before = vm.control.fuel_spent();
    match run(vm, owner, builtin, &values[..instruction.operands.len()]) {
        Ok(result) => result,
        Err(_) => {
            vm.refund_fuel(spent_before);
            VmValue::NONE
        }
    }
}

/// Runs any built-in but those that wait and the compiler's own, for code of `owner`.
/// The loader has checked the number of arguments.
pub fn run(vm: &Vm, owner: Owner, builtin: Builtin, values: &[VmValue]) -> VmResult<VmValue> {
    let call = BuiltinCall { builtin, values };
    match builtin {
        Builtin::Len => collections::len(call),
        Builtin::Array => collections::new_array(vm, call),
        Builtin::Push => call.array(0)?.push(&vm.memory.heap, values[1]).map(|()| VmValue::NULL),
        Builtin::Pop => call.array(0)?.pop().ok_or_else(|| Fault::script("pop: the array is empty")),
        Builtin::Insert => collections::insert(vm, call),
        Builtin::Remove => collections::remove(vm, call),
        Builtin::Keys => access::keys(vm, call.map(0)?),
        Builtin::Has => Ok(VmValue::bool(call.map(0)?.find(&vm.memory, Key::checked(values[1])?).is_some())),
        Builtin::Sort => collections::sort(vm, call),

        Builtin::Type => vm.memory.type_name(values[0]),
        Builtin::Int if values[0].is(tag::ENTITY | tag::HANDLE) => Ok(VmValue::int(values[0].bits() as i64)),
        Builtin::Int => numbers::rounded(call, f64::trunc),
        Builtin::Float => call.float(0).map(VmValue::float),
        Builtin::Str if values[0].is(tag::STRING) => Ok(values[0]),
        Builtin::Str => strings::concat(vm, values),
        Builtin::Entity if values[0].is(tag::ENTITY | tag::NULL) => Ok(values[0]),
        Builtin::Entity => Ok(VmValue::entity_or_null(call.int(0)? as u64)),

        Builtin::Abs => numbers::abs(call),
        Builtin::Min => numbers::extreme(call, Ordering::Less),
        Builtin::Max => numbers::extreme(call, Ordering::Greater),
        Builtin::Sqrt => Ok(VmValue::float(call.float(0)?.sqrt())),
        Builtin::Sin => Ok(VmValue::float(call.float(0)?.sin())),
        Builtin::Cos => Ok(VmValue::float(call.float(0)?.cos())),
        Builtin::Atan2 => Ok(VmValue::float(call.float(0)?.atan2(call.float(1)?))),
        Builtin::Floor => numbers::rounded(call, f64::floor),
        Builtin::Ceil => numbers::rounded(call, f64::ceil),
        Builtin::Random => numbers::random(vm, call),
        Builtin::Vec2 => numbers::vector(vm, call, tag::VEC2),
        Builtin::Vec3 => numbers::vector(vm, call, tag::VEC3),
        Builtin::Vec4 => numbers::vector(vm, call, tag::VEC4),
        Builtin::Quat => numbers::vector(vm, call, tag::QUAT),

        Builtin::Substr => text::substr(vm, call),
        Builtin::Find => text::find(vm, call),
        Builtin::Split => text::split(vm, call),
        Builtin::Join => text::join(vm, call),
        Builtin::Upper => text::convert_case(vm, call, str::to_uppercase),
        Builtin::Lower => text::convert_case(vm, call, str::to_lowercase),
        Builtin::Format => format::format(vm, call),

        Builtin::Error => Err(raised(vm, values[0])),
        Builtin::Assert if values[0].is_true() => Ok(VmValue::NULL),
        Builtin::Assert if let Some(&message) = values.get(1) => Err(raised(vm, message)),
        Builtin::Assert => fail!("assertion failed"),

        Builtin::Print => engine::print(vm, call),
        Builtin::GetComponent => component::find(vm, call.entity(0)?, call.text(1)?),
        Builtin::EntitiesWith => world::entities_with(vm, call),
        Builtin::IsValid => world::is_valid(call),
        Builtin::SetEnabled => world::set_enabled(vm, owner, call),
        Builtin::IsEnabled => world::has_state(vm, owner, call, InstanceState::Enabled),
        Builtin::IsAlive => world::has_state(vm, owner, call, InstanceState::SwitchedOff),
        Builtin::Event => events::declare(vm, call),
        Builtin::Subscribe => events::subscribe(vm, owner, call),
        Builtin::Unsubscribe => events::unsubscribe(vm, owner, call),
        Builtin::Emit => events::emit(vm, owner, call),
        Builtin::WaitFor => events::end_wait(vm, owner, values[0]),
        Builtin::UnscaledTime => Ok(VmValue::float(vm.services.unscaled_time())),
        Builtin::Send => engine::send(vm, owner, call),
        Builtin::Broadcast => engine::broadcast(vm, owner, call),
        Builtin::Call => engine::call_method(vm, owner, call),
        Builtin::Start => engine::start_task(vm, owner, call).map(VmValue::handle),
        Builtin::Pause => engine::control_task(vm, call, Services::pause_task),
        Builtin::Resume => engine::control_task(vm, call, Services::resume_task),
        Builtin::Stop => engine::control_task(vm, call, Services::stop_task),
        Builtin::TaskState => engine::task_state(vm, call),
        Builtin::SetPriority => engine::set_priority(vm, call),
        Builtin::Map | Builtin::Filter => unreachable!("the loader binds these to functions of the prelude"),
        Builtin::Wait
        | Builtin::WaitUnscaled
        | Builtin::BeginWait
        | Builtin::BeginAtomic
        | Builtin::EndAtomic
        | Builtin::CheckTemporary => {
            unreachable!("the slow path runs those that need the activation or the instruction")
        }
    }
}

/// The error that a script raises with this message.
#[cold]
fn raised(vm: &Vm, message: VmValue) -> Box<Fault> {
    let mut printer = ValuePrinter::new(vm);
    match printer.value(message) {
        Ok(()) => Fault::script(printer.text.as_str()),
        Err(fault) => fault,
    }
}
