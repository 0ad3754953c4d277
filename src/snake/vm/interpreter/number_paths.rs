//! The fast paths for numbers and branches.

use super::cursor::{Cursor, Dispatch};
use crate::snake::optimizer::{Arithmetic, Comparison};
use crate::snake::vm::library::operators;
use crate::snake::vm::values::{VmValue, floor_to_int, load_value, tag};
use std::hint::cold_path;
use std::sync::atomic::{Ordering, compiler_fence};

/// Two operands, if they are numbers of one type. A mixed pair is left to `as_floats`, since sharing code with
/// two floats would slow those down.
enum NumberPair {
    Ints(i64, i64),
    Floats(f64, f64),
    Other,
}

impl NumberPair {
    #[inline(always)]
    fn of(left: VmValue, right: VmValue) -> NumberPair {
        let shared = left.tag() & right.tag();
        if shared & tag::INT != 0 {
            NumberPair::Ints(left.bits() as i64, right.bits() as i64)
        } else if shared & tag::FLOAT != 0 {
            NumberPair::Floats(f64::from_bits(left.bits()), f64::from_bits(right.bits()))
        } else {
            NumberPair::Other
        }
    }
}

/// Any two numbers, as floats.
#[inline(always)]
fn as_floats(left: VmValue, right: VmValue) -> Option<(f64, f64)> {
    left.as_number().zip(right.as_number())
}

/// `None` for a division by zero.
#[inline(always)]
fn on_ints(kind: Arithmetic, x: i64, y: i64) -> Option<i64> {
    match kind {
        Arithmetic::Add => Some(x.wrapping_add(y)),
        Arithmetic::Subtract => Some(x.wrapping_sub(y)),
        Arithmetic::Multiply => Some(x.wrapping_mul(y)),
        Arithmetic::Divide => operators::divide(x, y),
        Arithmetic::Remainder => operators::remainder(x, y),
        Arithmetic::And => Some(x & y),
        Arithmetic::Or => Some(x | y),
        Arithmetic::Xor => Some(x ^ y),
        Arithmetic::ShiftLeft => Some(x.wrapping_shl(y as u32)),
        Arithmetic::ShiftRight => Some(x.wrapping_shr(y as u32)),
        Arithmetic::Power => None,
    }
}

#[inline(always)]
fn on_floats(kind: Arithmetic, x: f64, y: f64) -> Option<f64> {
    match kind {
        Arithmetic::Add => Some(x + y),
        Arithmetic::Subtract => Some(x - y),
        Arithmetic::Multiply => Some(x * y),
        Arithmetic::Divide => Some(x / y),
        Arithmetic::Remainder => Some(x % y),
        _ => None,
    }
}

#[inline(always)]
fn on_vec3(kind: Arithmetic, left: VmValue, right: VmValue) -> Option<VmValue> {
    match kind {
        Arithmetic::Add => operators::zip_vec3(left, right, |x, y| x + y),
        Arithmetic::Subtract => operators::zip_vec3(left, right, |x, y| x - y),
        Arithmetic::Multiply => operators::scale_vec3(left, right, |x, y| x * y),
        _ => None,
    }
}

#[inline(always)]
fn holds<T: PartialOrd>(comparison: Comparison, x: T, y: T) -> bool {
    match comparison {
        Comparison::Equal => x == y,
        Comparison::Less => x < y,
        Comparison::LessOrEqual => x <= y,
        Comparison::Greater => x > y,
        Comparison::GreaterOrEqual => x >= y,
    }
}

/// Numbers. Each `kind` and `comparison` is a constant in `dispatch`, so only its own case is left after inlining.
impl<const PROFILES: bool> Cursor<'_, '_, PROFILES> {
    #[inline(always)]
    pub unsafe fn arithmetic(&mut self, kind: Arithmetic, left: VmValue, right: VmValue) -> Dispatch {
        self.profile_both(left, right);
        // SAFETY: see `Cursor`.
        unsafe {
            match NumberPair::of(left, right) {
                NumberPair::Ints(x, y) => self.finish_if_some(on_ints(kind, x, y).map(VmValue::int)),
                NumberPair::Floats(x, y) => self.finish_if_some(on_floats(kind, x, y).map(VmValue::float)),
                NumberPair::Other => match as_floats(left, right) {
                    Some((x, y)) => self.finish_if_some(on_floats(kind, x, y).map(VmValue::float)),
                    None => Dispatch::SlowPath,
                },
            }
        }
    }

    /// The same for an op that also takes a `vec3` in the register `first`. `right` reads the other operand.
    #[inline(always)]
    pub unsafe fn arithmetic_or_vec3(
        &mut self,
        kind: Arithmetic,
        right: unsafe fn(&Self) -> VmValue,
    ) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            let on_numbers = self.arithmetic(kind, self.first(), right(self));
            if on_numbers != Dispatch::SlowPath {
                return on_numbers;
            }
            // This makes the operands be read again. The compiler would otherwise load the lanes for numbers too.
            compiler_fence(Ordering::SeqCst);
            self.finish_if_some(on_vec3(kind, self.first(), right(self)))
        }
    }

    /// A division or a remainder whose divisor is in a register.
    #[inline(always)]
    pub unsafe fn division(&mut self, kind: Arithmetic, left: VmValue, right: VmValue) -> Dispatch {
        if PROFILES {
            self.instruction().record_exact_operand(right);
        }
        // SAFETY: see `Cursor`.
        unsafe { self.arithmetic(kind, left, right) }
    }

    #[inline(always)]
    pub unsafe fn bitwise(&mut self, kind: Arithmetic, left: VmValue, right: VmValue) -> Dispatch {
        self.profile_both(left, right);
        let (Some(x), Some(y)) = (left.as_int(), right.as_int()) else { return Dispatch::SlowPath };
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(on_ints(kind, x, y).map(VmValue::int)) }
    }

    /// Gives a number of the same type as the operand.
    #[inline(always)]
    pub unsafe fn unary(
        &mut self,
        operand: VmValue,
        on_int: fn(i64) -> i64,
        on_float: fn(f64) -> f64,
    ) -> Dispatch {
        self.profile(operand);
        // SAFETY: see `Cursor`.
        unsafe {
            if let Some(int) = operand.as_int() {
                self.finish(VmValue::int(on_int(int)))
            } else {
                self.finish_if_some(operand.as_float().map(on_float).map(VmValue::float))
            }
        }
    }

    /// `min` or `max` of two: the right one if it is `beyond` the left.
    #[inline(always)]
    pub unsafe fn extreme(&mut self, beyond: Comparison, left: VmValue, right: VmValue) -> Dispatch {
        self.profile_both(left, right);
        let is_right = match NumberPair::of(left, right) {
            NumberPair::Ints(x, y) => holds(beyond, y, x),
            NumberPair::Floats(x, y) => holds(beyond, y, x),
            NumberPair::Other if let Some((x, y)) = as_floats(left, right) => holds(beyond, y, x),
            NumberPair::Other => return Dispatch::SlowPath,
        };
        // SAFETY: see `Cursor`.
        unsafe { self.finish(if is_right { right } else { left }) }
    }

    #[inline(always)]
    pub unsafe fn sqrt(&mut self, operand: VmValue) -> Dispatch {
        self.profile(operand);
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(operand.as_number().map(f64::sqrt).map(VmValue::float)) }
    }

    #[inline(always)]
    pub unsafe fn floor(&mut self, operand: VmValue) -> Dispatch {
        self.profile(operand);
        // SAFETY: see `Cursor`.
        unsafe { self.finish_if_some(operand.as_float().and_then(floor_to_int).map(VmValue::int)) }
    }

    #[inline(always)]
    pub unsafe fn new_vec3(&mut self) -> Dispatch {
        let registers = self.profiled_registers();
        let operands = &self.instruction().ir().operands;
        let lane = |index: usize| registers.read(&operands[index]).as_number().map(|number| number as f32);
        let (Some(x), Some(y), Some(z)) = (lane(0), lane(1), lane(2)) else { return Dispatch::SlowPath };
        // SAFETY: see `Cursor`.
        unsafe { self.finish(VmValue::vec3([x, y, z])) }
    }
}

/// Branches, and the fused ops.
impl<const PROFILES: bool> Cursor<'_, '_, PROFILES> {
    #[inline(always)]
    pub unsafe fn compare(&mut self, comparison: Comparison, left: VmValue, right: VmValue) -> Dispatch {
        self.profile_both(left, right);
        // SAFETY: see `Cursor`.
        unsafe {
            match NumberPair::of(left, right) {
                NumberPair::Ints(x, y) => self.branch(holds(comparison, x, y)),
                NumberPair::Floats(x, y) => self.branch(holds(comparison, x, y)),
                NumberPair::Other if let Some((x, y)) = as_floats(left, right) => {
                    self.branch(holds(comparison, x, y))
                }
                NumberPair::Other => Dispatch::SlowPath,
            }
        }
    }

    #[inline(always)]
    pub unsafe fn equal(&mut self, left: VmValue, right: VmValue) -> Dispatch {
        self.profile_both(left, right);
        // SAFETY: see `Cursor`.
        unsafe { self.branch(operators::equal(left, right)) }
    }

    #[inline(always)]
    pub unsafe fn test(&mut self, operand: VmValue) -> Dispatch {
        self.profile(operand);
        // SAFETY: see `Cursor`.
        unsafe { self.branch(operand.is_true()) }
    }

    #[inline(always)]
    pub unsafe fn unless_copy(&mut self, operand: VmValue) -> Dispatch {
        self.profile(operand);
        // SAFETY: see `Cursor`.
        unsafe { if operand.is(tag::PUT_BACK) { self.advance() } else { self.jump() } }
    }

    #[inline(always)]
    pub unsafe fn safepoint(&mut self) -> Dispatch {
        let must_poll = self.must_poll_after_spending(self.instruction().fuel);
        // SAFETY: see `Cursor`.
        let next = unsafe { self.advance() };
        if must_poll {
            cold_path();
            return Dispatch::Poll;
        }
        next
    }

    /// The end of a counting loop: an addition, then a comparison. `bound` reads the right operand of the comparison
    /// once the cursor has moved on to it.
    #[inline(always)]
    pub unsafe fn add_then_compare(
        &mut self,
        amount: VmValue,
        comparison: Comparison,
        bound: unsafe fn(&Self) -> VmValue,
    ) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            let counter = self.first();
            let (Some(x), Some(y)) = (counter.as_int(), amount.as_int()) else {
                return self.arithmetic(Arithmetic::Add, counter, amount);
            };
            self.profile_both(counter, amount);
            self.finish_and_begin_next(VmValue::int(x.wrapping_add(y)));
            self.compare(comparison, self.first(), bound(self))
        }
    }

    #[inline(always)]
    pub unsafe fn get_global_then_less(&mut self) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            self.finish_and_begin_next(self.global());
            self.compare(Comparison::Less, self.first(), self.second())
        }
    }

    /// `global += amount`, which is a load, an addition and a store. `amount` reads the right operand of the addition.
    #[inline(always)]
    pub unsafe fn add_to_global(&mut self, amount: unsafe fn(&Self) -> VmValue) -> Dispatch {
        // SAFETY: see `Cursor`.
        unsafe {
            let global = self.global_at(self.instruction().loaded_global());
            let old = load_value(global);
            self.finish_and_begin_next(old);

            let amount = amount(self);
            self.profile_both(old, amount);
            match NumberPair::of(old, amount) {
                NumberPair::Ints(x, y) => self.store_sum(global, VmValue::int(x.wrapping_add(y))),
                NumberPair::Floats(x, y) => self.store_sum(global, VmValue::float(x + y)),
                NumberPair::Other if let Some((x, y)) = as_floats(old, amount) => {
                    cold_path();
                    self.store_sum(global, VmValue::float(x + y))
                }
                // The addition is left to its own instruction.
                NumberPair::Other => Dispatch::Continue,
            }
        }
    }

    /// Ends the addition and the store of `add_to_global`.
    #[inline(always)]
    unsafe fn store_sum(&mut self, global: *mut VmValue, sum: VmValue) -> Dispatch {
        // SAFETY: see `Cursor`. A number needs no barrier.
        unsafe {
            self.finish_and_begin_next(sum);
            global.write(sum);
            self.advance()
        }
    }
}
