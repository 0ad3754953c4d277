//! The interpreter's inner loop.

use super::cursor::{Cursor, Dispatch};
use super::field_paths::member_name;
use super::object_paths::is_of_same_type;
use super::slow_path::run_slow_path;
use crate::snake::optimizer::Arithmetic;
use crate::snake::optimizer::Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
use crate::snake::vm::code::VmOp;
use crate::snake::vm::library::access::name_of;
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::values::tag;

/// Makes the function that this is inlined into start on a cache line, which stable Rust has no attribute for.
///
/// Every instruction passes through the few bytes at the head of the loop. If those straddle two lines, the
/// interpreter is a tenth slower, and without this it would be up to each link whether they do. After a change to the
/// start of `dispatch`, check that they still lie in one, and change the count of `.nops` if they do not.
#[inline(always)]
fn start_function_on_cache_line() {
    // SAFETY: the directive aligns the function's section, and both pad with nothing but `nop`s.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(".p2align 6, , 1", ".nops 32", options(nomem, nostack, preserves_flags));
    }
}

/// A fused op whose second part runs only if its first gives true. Otherwise the next dispatch sees to what is left.
macro_rules! then {
    ($first:expr, $second:expr) => {
        if $first { $second } else { Dispatch::Continue }
    };
}

/// Runs from the stack's next instruction until something needs the outer loop. With `SAMPLES`, it takes the profiler's
/// samples at calls and returns, and not only when it polls. With `WATCHES`, it leaves with `Event::Next` at whatever a
/// debugger needs to have stepped.
///
/// # Safety
/// As for `Cursor::new`.
#[inline(never)]
pub unsafe fn dispatch<const PROFILES: bool, const SAMPLES: bool, const WATCHES: bool>(
    vm: &Vm,
    activation: &Activation,
) -> Event {
    start_function_on_cache_line();
    // SAFETY: the caller's promise. Each arm reads only the operands that `VmOp` lists for its op.
    unsafe {
        let mut cursor = Cursor::<PROFILES>::new(vm, activation);
        let shadowed = if WATCHES { activation.stack.shadows.innermost_base() } else { None };
        // For an op that passes control to another function, which the time so far must not go to. To look before every
        // op would make the loop half as slow again.
        macro_rules! sampled {
            ($op:expr) => {{
                if SAMPLES {
                    cursor.sample_if_due();
                }
                $op
            }};
        }
        loop {
            cursor.keep_frame_in_register();
            if WATCHES && cursor.must_be_stepped(shadowed) {
                return cursor.leave(Event::Next);
            }
            cursor.begin_instruction();
            let op = cursor.instruction().op();
            let mut next = match if WATCHES { op.unfused() } else { op } {
                VmOp::Slow => Dispatch::SlowPath,
                VmOp::Move => cursor.finish(cursor.first()),
                VmOp::MoveK => cursor.finish(cursor.constant()),
                VmOp::GetGlobal => cursor.finish(cursor.global()),
                VmOp::SetGlobal => cursor.set_global(cursor.first()),
                VmOp::SetGlobalK => cursor.set_global_to_constant(cursor.constant()),
                VmOp::GetShared => cursor.get_shared(),
                VmOp::SetShared => cursor.set_shared(cursor.first(), |old, _| !old.is_none()),
                VmOp::SetImported => cursor.set_shared(cursor.first(), is_of_same_type),
                VmOp::BindFunction => cursor.bind_function(cursor.constant()),
                VmOp::GetCapture => cursor.get_captures(),
                VmOp::Check => cursor.check(cursor.first()),
                VmOp::Is => cursor.is_of_type(cursor.first()),
                VmOp::IfOwnMethod => cursor.if_own_method(cursor.first()),

                VmOp::Add => cursor.arithmetic_or_vec3(Arithmetic::Add, Cursor::second),
                VmOp::AddK => cursor.arithmetic(Arithmetic::Add, cursor.first(), cursor.constant()),
                VmOp::KAdd => cursor.arithmetic(Arithmetic::Add, cursor.constant(), cursor.first()),
                VmOp::Subtract => cursor.arithmetic_or_vec3(Arithmetic::Subtract, Cursor::second),
                VmOp::SubtractK => cursor.arithmetic(Arithmetic::Subtract, cursor.first(), cursor.constant()),
                VmOp::KSubtract => cursor.arithmetic(Arithmetic::Subtract, cursor.constant(), cursor.first()),
                VmOp::Multiply => cursor.arithmetic_or_vec3(Arithmetic::Multiply, Cursor::second),
                VmOp::MultiplyK => cursor.arithmetic_or_vec3(Arithmetic::Multiply, Cursor::constant),
                VmOp::KMultiply => cursor.arithmetic(Arithmetic::Multiply, cursor.constant(), cursor.first()),
                VmOp::Divide => cursor.division(Arithmetic::Divide, cursor.first(), cursor.second()),
                VmOp::DivideK => cursor.arithmetic(Arithmetic::Divide, cursor.first(), cursor.constant()),
                VmOp::KDivide => cursor.arithmetic(Arithmetic::Divide, cursor.constant(), cursor.first()),
                VmOp::Remainder => cursor.division(Arithmetic::Remainder, cursor.first(), cursor.second()),
                VmOp::RemainderK => {
                    cursor.arithmetic(Arithmetic::Remainder, cursor.first(), cursor.constant())
                }
                VmOp::And => cursor.bitwise(Arithmetic::And, cursor.first(), cursor.second()),
                VmOp::AndK => cursor.bitwise(Arithmetic::And, cursor.first(), cursor.constant()),
                VmOp::Or => cursor.bitwise(Arithmetic::Or, cursor.first(), cursor.second()),
                VmOp::OrK => cursor.bitwise(Arithmetic::Or, cursor.first(), cursor.constant()),
                VmOp::Xor => cursor.bitwise(Arithmetic::Xor, cursor.first(), cursor.second()),
                VmOp::XorK => cursor.bitwise(Arithmetic::Xor, cursor.first(), cursor.constant()),
                VmOp::ShiftLeft => cursor.bitwise(Arithmetic::ShiftLeft, cursor.first(), cursor.second()),
                VmOp::ShiftLeftK => cursor.bitwise(Arithmetic::ShiftLeft, cursor.first(), cursor.constant()),
                VmOp::KShiftLeft => cursor.bitwise(Arithmetic::ShiftLeft, cursor.constant(), cursor.first()),
                VmOp::ShiftRight => cursor.bitwise(Arithmetic::ShiftRight, cursor.first(), cursor.second()),
                VmOp::ShiftRightK => {
                    cursor.bitwise(Arithmetic::ShiftRight, cursor.first(), cursor.constant())
                }
                VmOp::Negate => cursor.unary(cursor.first(), i64::wrapping_neg, |float| -float),
                VmOp::Concat => cursor.concat(),

                VmOp::AddKThenLess => cursor.add_then_compare(cursor.constant(), Less, Cursor::second),
                VmOp::AddKThenLessK => cursor.add_then_compare(cursor.constant(), Less, Cursor::constant),
                VmOp::AddKThenLessOrEqual => {
                    cursor.add_then_compare(cursor.constant(), LessOrEqual, Cursor::second)
                }
                VmOp::AddThenLess => cursor.add_then_compare(cursor.second(), Less, Cursor::second),
                VmOp::GetGlobalThenLess => cursor.get_global_then_less(),
                VmOp::AddToGlobal => cursor.add_to_global(Cursor::second),
                VmOp::AddKToGlobal => cursor.add_to_global(Cursor::constant),
                VmOp::MoveThenMove => cursor.move_twice(),
                VmOp::MoveThenMethod => {
                    sampled!(then!(
                        cursor.finish(cursor.first()) == Dispatch::Continue,
                        cursor.then_call_method()
                    ))
                }
                VmOp::MoveKThenMethod => {
                    sampled!(then!(
                        cursor.finish(cursor.constant()) == Dispatch::Continue,
                        cursor.then_call_method()
                    ))
                }
                VmOp::SafepointThenMethod => sampled!(cursor.then_call_method()),
                VmOp::LenMethod => cursor.builtin_method(
                    #[inline(always)]
                    |cursor| cursor.len(cursor.first()),
                ),
                VmOp::PushMethod => cursor.builtin_method(
                    #[inline(always)]
                    |cursor| cursor.push(cursor.first(), cursor.second()),
                ),
                VmOp::PopMethod => cursor.builtin_method(
                    #[inline(always)]
                    |cursor| cursor.pop(cursor.first()),
                ),
                VmOp::BuiltinMethod => cursor.builtin_method(
                    #[inline(always)]
                    |cursor| cursor.call_builtin::<SAMPLES>(),
                ),

                VmOp::Jump => cursor.jump(),
                VmOp::Equal => cursor.equal(cursor.first(), cursor.second()),
                VmOp::EqualK => cursor.equal(cursor.first(), cursor.constant()),
                VmOp::Less => cursor.compare(Less, cursor.first(), cursor.second()),
                VmOp::LessK => cursor.compare(Less, cursor.first(), cursor.constant()),
                VmOp::LessOrEqual => cursor.compare(LessOrEqual, cursor.first(), cursor.second()),
                VmOp::LessOrEqualK => cursor.compare(LessOrEqual, cursor.first(), cursor.constant()),
                VmOp::GreaterK => cursor.compare(Greater, cursor.first(), cursor.constant()),
                VmOp::GreaterOrEqualK => cursor.compare(GreaterOrEqual, cursor.first(), cursor.constant()),
                VmOp::Test => cursor.test(cursor.first()),
                VmOp::UnlessCopy => cursor.unless_copy(cursor.first()),
                VmOp::Next => cursor.next_item(cursor.first(), cursor.second()),
                VmOp::Safepoint => cursor.safepoint(),

                VmOp::GetIndex => cursor.get_index(cursor.first(), cursor.second()),
                VmOp::GetIndexK => cursor.get_index(cursor.first(), cursor.constant()),
                VmOp::SetIndex => cursor.set_index(cursor.first(), cursor.second(), cursor.stored()),
                VmOp::SetIndexK => cursor.set_index(cursor.first(), cursor.constant(), cursor.stored()),
                VmOp::SetIndexToK => cursor.set_index(cursor.first(), cursor.second(), cursor.constant()),
                VmOp::GetField => cursor.get_field(cursor.first()),
                VmOp::SetField => cursor.set_field(cursor.first(), cursor.stored()),
                VmOp::SetFieldToK => cursor.set_field(cursor.first(), cursor.constant()),
                VmOp::GetAnyField => cursor.get_any_field(cursor.first()),
                VmOp::SetAnyField => {
                    cursor.set_any_field(cursor.first(), cursor.stored(), |store| name_of(store.constant()))
                }
                VmOp::SetAnyFieldToK => cursor.set_any_field(cursor.first(), cursor.constant(), member_name),
                VmOp::FieldThenField => then!(cursor.read_cached_field(), cursor.get_next_field()),
                VmOp::FieldThenSetField => then!(cursor.read_cached_field(), cursor.set_next_field()),
                VmOp::FieldThenIndex => {
                    then!(cursor.read_cached_field(), cursor.get_index(cursor.first(), cursor.second()))
                }
                VmOp::FieldThenMethod => {
                    sampled!(then!(cursor.read_cached_field(), cursor.then_call_method()))
                }
                VmOp::FieldThenReturn => {
                    sampled!(then!(cursor.read_cached_field(), cursor.return_value(cursor.first())))
                }
                VmOp::FieldThenAdd => {
                    then!(cursor.read_cached_field(), cursor.add_then_set_field(Cursor::second))
                }
                VmOp::FieldThenAddK => {
                    then!(cursor.read_cached_field(), cursor.add_then_set_field(Cursor::constant))
                }
                VmOp::FieldThenTest => then!(cursor.read_cached_field(), cursor.test(cursor.first())),
                VmOp::FieldThenEqual => {
                    then!(cursor.read_cached_field(), cursor.equal(cursor.first(), cursor.second()))
                }
                VmOp::FieldThenEqualK => {
                    then!(cursor.read_cached_field(), cursor.equal(cursor.first(), cursor.constant()))
                }
                VmOp::FieldThenLess => {
                    then!(cursor.read_cached_field(), cursor.compare(Less, cursor.first(), cursor.second()))
                }
                VmOp::FieldThenLessK => {
                    then!(cursor.read_cached_field(), cursor.compare(Less, cursor.first(), cursor.constant()))
                }
                VmOp::FieldThenGreaterK => then!(
                    cursor.read_cached_field(),
                    cursor.compare(Greater, cursor.first(), cursor.constant())
                ),
                VmOp::NewRecord => cursor.new_record(),
                VmOp::NewArray => cursor.new_array(),
                VmOp::NewClosure => cursor.new_closure(),
                VmOp::NewObject => cursor.new_object(),
                VmOp::Items => cursor.items(cursor.first()),

                VmOp::Call => sampled!(cursor.call()),
                VmOp::CallValue => sampled!(cursor.call_value(cursor.second())),
                VmOp::CallValueK => sampled!(cursor.call_value(cursor.constant())),
                VmOp::CallClassMethod => sampled!(cursor.call_class_method(cursor.first())),
                VmOp::CallSuper => sampled!(cursor.call_super(cursor.first())),
                VmOp::CallMethod if cursor.first().is(tag::ENGINE) => {
                    match cursor.call_engine_method::<SAMPLES>() {
                        Ok(result) if activation.is_paused(vm) => return cursor.finish_and_pause(result),
                        Ok(result) => cursor.finish(result),
                        Err(fault) => return cursor.leave(Event::Failed(fault)),
                    }
                }
                VmOp::CallMethod => sampled!(cursor.call_method(cursor.first())),
                VmOp::CallHost => match cursor.call_host::<SAMPLES>() {
                    Ok(result) if activation.is_paused(vm) => return cursor.finish_and_pause(result),
                    Ok(result) => cursor.finish(result),
                    Err(fault) => return cursor.leave(Event::Failed(fault)),
                },
                VmOp::Return => sampled!(cursor.return_value(cursor.first())),
                VmOp::ReturnK => sampled!(cursor.return_value(cursor.constant())),

                VmOp::Len => cursor.len(cursor.first()),
                VmOp::Push => cursor.push(cursor.first(), cursor.second()),
                VmOp::PushK => cursor.push(cursor.first(), cursor.constant()),
                VmOp::Pop => cursor.pop(cursor.first()),
                VmOp::Abs => cursor.unary(cursor.first(), i64::wrapping_abs, f64::abs),
                VmOp::Min => cursor.extreme(Less, cursor.first(), cursor.second()),
                VmOp::Max => cursor.extreme(Greater, cursor.first(), cursor.second()),
                VmOp::Sqrt => cursor.sqrt(cursor.first()),
                VmOp::Floor => cursor.floor(cursor.first()),
                VmOp::Vec3 => cursor.new_vec3(),
                VmOp::Builtin => sampled!(cursor.call_builtin::<SAMPLES>()),
            };
            if next == Dispatch::Continue {
                continue;
            }

            if next == Dispatch::SlowPath {
                let event = run_slow_path(vm, activation, cursor.instruction(), cursor.base_index());
                if SAMPLES {
                    vm.sample_if_due();
                }
                next = match event {
                    Event::Next => cursor.advance(),
                    Event::Jump => cursor.jump(),
                    event => return cursor.leave(event),
                };
            }
            match next {
                Dispatch::Continue | Dispatch::SlowPath => {}
                Dispatch::Poll => return cursor.leave(Event::Poll),
                Dispatch::EntryPoint => return cursor.leave(Event::EntryPoint),
                Dispatch::Returned => return Event::Returned,
            }
        }
    }
}
