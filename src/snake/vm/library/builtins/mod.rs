//! The built-in functions.
//!
//! To add one, give it a line in the table in `bytecode/builtin.rs` and an arm in `run` here. It then works on both
//! tiers. It must change nothing before it fails with `Fault::NeedsRoom`, and spend fuel if its work is not bounded.

mod arguments;
mod collections;
mod copies;
mod decimal;
mod engine;
mod events;
mod format;
mod from_json;
mod numbers;
mod random;
mod search;
mod text;
mod to_json;
mod vectors;
mod world;

pub use events::begin_wait;

pub(super) use copies::copy_items;

use super::{ValuePrinter, access, scalar_math, strings, vector_math};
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
use text::Side;
use vectors::{ANY, NOT_QUAT, QUAT, VEC2, VEC3};

/// The fast path for an instruction that `is_quick_builtin`. `VmValue::NONE` if it fails, which has no effect.
#[inline(never)]
pub fn try_run(vm: &Vm, owner: Owner, instruction: &IrInstruction<VmValue>, registers: Registers) -> VmValue {
    let IrOp::Builtin(builtin) = instruction.op else { return VmValue::NONE };
    let mut values = [VmValue::NONE; MAX_QUICK_ARGUMENTS];
    for (value, operand) in values.iter_mut().zip(&instruction.operands) {
        *value = registers.read(operand);
    }
    try_run_with(vm, owner, builtin, &values[..instruction.operands.len()])
}

/// The same, given the arguments.
#[inline(always)]
pub fn try_run_with(vm: &Vm, owner: Owner, builtin: Builtin, values: &[VmValue]) -> VmValue {
    let spent_before = vm.control.fuel_spent();
    match run(vm, owner, builtin, values) {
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
        Builtin::Len => collections::len(vm, call),
        Builtin::Array => collections::new_array(vm, call),
        Builtin::Push => call.array(0)?.push(&vm.memory.heap, values[1]).map(|()| VmValue::NULL),
        Builtin::Pop => call.array(0)?.pop().ok_or_else(|| Fault::script("pop: the array is empty")),
        Builtin::Insert => collections::insert(vm, call),
        Builtin::Remove => collections::remove(vm, call),
        Builtin::Keys => access::keys(vm, call.map(0)?),
        Builtin::Has => Ok(VmValue::bool(call.map(0)?.find(&vm.memory, Key::checked(values[1])?).is_some())),
        Builtin::Sort => collections::sort(vm, call),
        Builtin::IsEmpty => Ok(VmValue::bool(!collections::len(vm, call)?.is_true())),
        Builtin::First => Ok(call.array(0)?.get(0).unwrap_or(VmValue::NULL)),
        Builtin::Last => Ok(call.array(0)?.last().unwrap_or(VmValue::NULL)),
        Builtin::Get => collections::get(vm, call),
        Builtin::Values => collections::values(vm, call),
        Builtin::Range => collections::range(vm, call),
        Builtin::Clear => collections::clear(vm, call),
        Builtin::Extend => collections::extend(vm, call),
        Builtin::Reverse => collections::reverse(vm, call),
        Builtin::Merge => collections::merge(vm, call),

        Builtin::Copy => copies::copy(vm, values[0]),
        Builtin::DeepCopy => copies::deep_copy(vm, values[0]),
        Builtin::Merged => copies::merged(vm, call),
        Builtin::Slice => copies::slice(vm, call),

        Builtin::Contains => search::contains(vm, call),
        Builtin::IndexOf => search::index_of(vm, call),
        Builtin::LastIndexOf => search::last_index_of(vm, call),
        Builtin::Count => search::count(vm, call),
        Builtin::Erase => search::erase(vm, call),
        Builtin::Sum => search::sum(vm, call),
        Builtin::MinItem => search::extreme_item(vm, call, Ordering::Less),
        Builtin::MaxItem => search::extreme_item(vm, call, Ordering::Greater),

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
        Builtin::Sin => Ok(VmValue::float(vm.maths.sin(call.float(0)?))),
        Builtin::Cos => Ok(VmValue::float(vm.maths.cos(call.float(0)?))),
        Builtin::Atan2 => Ok(VmValue::float(vm.maths.atan2(call.float(0)?, call.float(1)?))),
        Builtin::Floor => numbers::rounded(call, f64::floor),
        Builtin::Ceil => numbers::rounded(call, f64::ceil),
        Builtin::Round => numbers::rounded(call, f64::round),
        Builtin::Sign => numbers::sign(call),
        Builtin::Pow => numbers::power(vm, call),
        Builtin::Exp => Ok(VmValue::float(vm.maths.exp(call.float(0)?))),
        Builtin::Log if values.len() == 1 => Ok(VmValue::float(vm.maths.ln(call.float(0)?))),
        Builtin::Log => Ok(VmValue::float(scalar_math::logarithm(vm.maths, call.float(0)?, call.float(1)?))),
        Builtin::Tan => Ok(VmValue::float(vm.maths.tan(call.float(0)?))),
        Builtin::Asin => Ok(VmValue::float(vm.maths.asin(call.float(0)?))),
        Builtin::Acos => Ok(VmValue::float(vm.maths.acos(call.float(0)?))),
        Builtin::Atan => Ok(VmValue::float(vm.maths.atan(call.float(0)?))),
        Builtin::Radians => Ok(VmValue::float(call.float(0)? * scalar_math::RADIANS_PER_DEGREE)),
        Builtin::Degrees => Ok(VmValue::float(call.float(0)? * scalar_math::DEGREES_PER_RADIAN)),
        Builtin::Clamp if values[0].is(tag::VECTOR) => vectors::clamp(vm, call),
        Builtin::Clamp => numbers::clamp(call),
        Builtin::Wrap => numbers::wrap(call),
        Builtin::Lerp if values[0].is(tag::VECTOR) => {
            vectors::from_two_and_number(vm, call, NOT_QUAT, vector_math::lerp)
        }
        Builtin::Lerp => numbers::from_three(call, scalar_math::lerp),
        Builtin::InverseLerp => numbers::from_three(call, scalar_math::inverse_lerp),
        Builtin::Remap => numbers::remap(call),
        Builtin::Smoothstep => numbers::from_three(call, scalar_math::smoothstep),
        Builtin::MoveTowards if values[0].is(tag::VECTOR) => {
            vectors::from_two_and_number(vm, call, NOT_QUAT, vector_math::move_towards)
        }
        Builtin::MoveTowards => numbers::from_three(call, scalar_math::move_towards),
        Builtin::Infinity => Ok(VmValue::float(f64::INFINITY)),
        Builtin::IsNan => Ok(VmValue::bool(call.float(0)?.is_nan())),
        Builtin::IsFinite => Ok(VmValue::bool(call.float(0)?.is_finite())),

        Builtin::Random => random::number(vm, call),
        Builtin::RandomFloat => random::float(vm, call),
        Builtin::RandomItem => random::item(vm, call),
        Builtin::RandomWeighted => random::weighted(vm, call),
        Builtin::Shuffle => random::shuffle(vm, call),

        Builtin::Vec2 => vectors::new(vm, call, tag::VEC2),
        Builtin::Vec3 => vectors::new(vm, call, tag::VEC3),
        Builtin::Vec4 => vectors::new(vm, call, tag::VEC4),
        Builtin::Quat => vectors::new(vm, call, tag::QUAT),
        Builtin::Length => vectors::measure(call, vector_math::length),
        Builtin::LengthSquared => vectors::measure(call, vector_math::length_squared),
        Builtin::Normalized => vectors::from_one(vm, call, ANY, vector_math::normalized),
        Builtin::Dot => vectors::measure_two(call, ANY, vector_math::dot),
        Builtin::Cross => vectors::from_two(vm, call, VEC3, vector_math::cross),
        Builtin::Distance => vectors::measure_two(call, NOT_QUAT, vector_math::distance),
        Builtin::Angle => vectors::measure_two(call, NOT_QUAT, |a, b| vector_math::angle(vm.maths, a, b)),
        Builtin::Reflect => vectors::from_two(vm, call, NOT_QUAT, vector_math::reflect),
        Builtin::MinParts => vectors::from_two(vm, call, NOT_QUAT, vector_math::min),
        Builtin::MaxParts => vectors::from_two(vm, call, NOT_QUAT, vector_math::max),
        Builtin::ClampLength => vectors::from_one_and_number(vm, call, NOT_QUAT, vector_math::clamp_length),
        Builtin::Rotated => vectors::from_one_and_number(vm, call, VEC2, |a, radians| {
            vector_math::rotated(vm.maths, a, radians)
        }),
        Builtin::Xy => vectors::xy(call),
        Builtin::Xyz => vectors::xyz(call),
        Builtin::Unpack => vectors::unpack(vm, call),
        Builtin::QuatAxisAngle => vectors::from_one_and_number(vm, call, VEC3, |axis, radians| {
            vector_math::axis_angle(vm.maths, axis, radians)
        }),
        Builtin::QuatFromTo => vectors::from_two(vm, call, VEC3, vector_math::from_to),
        Builtin::QuatFromEuler => {
            vectors::from_one(vm, call, VEC3, |angles| vector_math::from_euler(vm.maths, angles))
        }
        Builtin::Inverse => vectors::from_one(vm, call, QUAT, vector_math::inverse),
        Builtin::Slerp => vectors::from_two_and_number(vm, call, QUAT, |from, to, t| {
            vector_math::slerp(vm.maths, from, to, t)
        }),

        Builtin::Substr => text::substr(vm, call),
        Builtin::Find => text::find(vm, call),
        Builtin::Split => text::split(vm, call),
        Builtin::Join => text::join(vm, call),
        Builtin::Upper => text::convert_case(vm, call, str::to_uppercase),
        Builtin::Lower => text::convert_case(vm, call, str::to_lowercase),
        Builtin::Capitalize => text::convert_case(vm, call, text::capitalized),
        Builtin::Trim => text::trim(vm, call, str::trim),
        Builtin::TrimStart => text::trim(vm, call, str::trim_start),
        Builtin::TrimEnd => text::trim(vm, call, str::trim_end),
        Builtin::StartsWith => text::has_at(vm, call, Side::Start),
        Builtin::EndsWith => text::has_at(vm, call, Side::End),
        Builtin::Replace => text::replace(vm, call),
        Builtin::Repeat => text::repeat(vm, call),
        Builtin::PadStart => text::pad(vm, call, Side::Start),
        Builtin::PadEnd => text::pad(vm, call, Side::End),
        Builtin::Ord => Ok(VmValue::int(u32::from(call.character(0)?).into())),
        Builtin::Chr => text::character_of_code(vm, call),
        Builtin::ParseInt => text::parse_int(vm, call),
        Builtin::ParseFloat => text::parse_float(vm, call),
        Builtin::ToJson => to_json::to_json(vm, call),
        Builtin::FromJson => from_json::from_json(vm, call),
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
        Builtin::Time => Ok(VmValue::float(vm.services.game_time())),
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
        Builtin::Map
        | Builtin::Filter
        | Builtin::Reduce
        | Builtin::Any
        | Builtin::All
        | Builtin::FindBy
        | Builtin::FindIndex
        | Builtin::MinBy
        | Builtin::MaxBy
        | Builtin::GroupBy
        | Builtin::SortBy
        | Builtin::EraseIf
        | Builtin::Queue
        | Builtin::Heap => unreachable!("the loader binds these to functions of the prelude"),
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
