//! What the operators mean.

use super::vector_math;
use crate::snake::optimizer::{Arithmetic, Comparison};
use crate::snake::vm::base::Maths;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Heap, Number, Tags, Vector, VmValue, tag};
use std::cmp::Ordering;

/// `None` for a division by zero, here and in `remainder`.
#[inline(always)]
pub fn divide(x: i64, y: i64) -> Option<i64> {
    (y != 0).then(|| x.wrapping_div(y))
}

#[inline(always)]
pub fn remainder(x: i64, y: i64) -> Option<i64> {
    (y != 0).then(|| x.wrapping_rem(y))
}

fn power(mut base: i64, mut exponent: i64) -> i64 {
    let mut result = 1i64;
    while exponent > 0 {
        if exponent & 1 != 0 {
            result = result.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    result
}

/// Combines two `vec3`s lane by lane. `None` for other types.
#[inline(always)]
pub fn zip_vec3(x: VmValue, y: VmValue, combine: impl Fn(f32, f32) -> f32) -> Option<VmValue> {
    if !x.is(tag::VEC3) || !y.is(tag::VEC3) {
        return None;
    }
    // The lanes are written out, since the standard library's helpers for arrays are not always inlined.
    let (x, y) = (x.lanes(), y.lanes());
    Some(VmValue::vec3([combine(x[0], y[0]), combine(x[1], y[1]), combine(x[2], y[2])]))
}

/// Combines each lane of the `vec3` `x` with the number `y`. `None` for other types.
#[inline(always)]
pub fn scale_vec3(x: VmValue, y: VmValue, combine: impl Fn(f32, f32) -> f32) -> Option<VmValue> {
    let factor = y.as_number().filter(|_| x.is(tag::VEC3))? as f32;
    let x = x.lanes();
    Some(VmValue::vec3([combine(x[0], factor), combine(x[1], factor), combine(x[2], factor)]))
}

fn symbol(kind: Arithmetic) -> &'static str {
    match kind {
        Arithmetic::Add => "+",
        Arithmetic::Subtract => "-",
        Arithmetic::Multiply => "*",
        Arithmetic::Divide => "/",
        Arithmetic::Remainder => "%",
        Arithmetic::Power => "^",
        Arithmetic::And => "&",
        Arithmetic::Or => "|",
        Arithmetic::Xor => "#",
        Arithmetic::ShiftLeft => "<<",
        Arithmetic::ShiftRight => ">>",
    }
}

pub fn arithmetic(vm: &Vm, kind: Arithmetic, left: VmValue, right: VmValue) -> VmResult<VmValue> {
    let (Some(x), Some(y)) = (Number::of(left), Number::of(right)) else {
        if let Some(vector) = vector_arithmetic(kind, left, right) {
            return vm.memory.heap.vector(vector);
        }
        let joins = kind == Arithmetic::Add && (left.is(tag::STRING) || right.is(tag::STRING));
        let hint = if joins { "; to join text, use $" } else { "" };
        fail!("cannot apply {} to {} and {}{hint}", symbol(kind), left.described(), right.described());
    };

    let on_bits = |combine: fn(i64, i64) -> i64| match (x.whole(), y.whole()) {
        (Some(x), Some(y)) => Ok(VmValue::int(combine(x, y))),
        _ => fail!("{} needs whole numbers", symbol(kind)),
    };
    let on_ints_or_floats = |ints: fn(i64, i64) -> Option<i64>, floats: fn(f64, f64) -> f64| match (x, y) {
        (Number::Int(x), Number::Int(y)) => match ints(x, y) {
            Some(int) => Ok(VmValue::int(int)),
            None => fail!("division by zero"),
        },
        _ => Ok(VmValue::float(floats(x.float(), y.float()))),
    };
    match kind {
        Arithmetic::Add => on_ints_or_floats(|x, y| Some(x.wrapping_add(y)), |x, y| x + y),
        Arithmetic::Subtract => on_ints_or_floats(|x, y| Some(x.wrapping_sub(y)), |x, y| x - y),
        Arithmetic::Multiply => on_ints_or_floats(|x, y| Some(x.wrapping_mul(y)), |x, y| x * y),
        Arithmetic::Divide => on_ints_or_floats(divide, |x, y| x / y),
        Arithmetic::Remainder => on_ints_or_floats(remainder, |x, y| x % y),
        Arithmetic::Power => Ok(match (x, y) {
            (Number::Int(x), Number::Int(y @ 0..)) => VmValue::int(power(x, y)),
            _ => VmValue::float(float_power(vm.maths, x.float(), y.float())),
        }),
        Arithmetic::And => on_bits(|x, y| x & y),
        Arithmetic::Or => on_bits(|x, y| x | y),
        Arithmetic::Xor => on_bits(|x, y| x ^ y),
        Arithmetic::ShiftLeft => on_bits(|x, y| x.wrapping_shl(y as u32)),
        Arithmetic::ShiftRight => on_bits(|x, y| x.wrapping_shr(y as u32)),
    }
}

/// A square is a multiplication in every tier, and on every C library.
pub fn float_power(maths: Maths, base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { maths.powf(base, exponent) }
}

fn vector_arithmetic(kind: Arithmetic, left: VmValue, right: VmValue) -> Option<Vector> {
    let spread =
        |value, tag| Number::of(value).map(|number| Vector { tag, lanes: [number.float() as f32; 4] });
    let (x, y) = match (kind, left.as_vector(), right.as_vector()) {
        (Arithmetic::Multiply, Some(x), Some(y)) if x.tag == tag::QUAT => {
            return match y.tag {
                tag::QUAT => Some(vector_math::compose(x, y)),
                tag::VEC3 => Some(vector_math::rotate(x, y)),
                _ => None,
            };
        }
        (_, Some(x), Some(y)) if x.tag == y.tag => (x, y),
        (Arithmetic::Multiply | Arithmetic::Divide, Some(x), None) => (x, spread(right, x.tag)?),
        (Arithmetic::Multiply, None, Some(y)) => (y, spread(left, y.tag)?),
        _ => return None,
    };
    match kind {
        Arithmetic::Add => Some(vector_math::zip(x, y, |x, y| x + y)),
        Arithmetic::Subtract => Some(vector_math::zip(x, y, |x, y| x - y)),
        Arithmetic::Multiply => Some(vector_math::zip(x, y, |x, y| x * y)),
        Arithmetic::Divide => Some(vector_math::zip(x, y, |x, y| x / y)),
        _ => None,
    }
}

pub fn negate(heap: &Heap, value: VmValue) -> VmResult<VmValue> {
    Ok(match (Number::of(value), value.as_vector()) {
        (Some(Number::Int(int)), _) => VmValue::int(int.wrapping_neg()),
        (Some(Number::Float(float)), _) => VmValue::float(-float),
        (_, Some(vector)) => heap.vector(Vector { lanes: vector.lanes.map(|lane| -lane), ..vector })?,
        _ => fail!("cannot negate {}", value.described()),
    })
}

pub fn complement(value: VmValue) -> VmResult<VmValue> {
    match Number::of(value).and_then(Number::whole) {
        Some(int) => Ok(VmValue::int(!int)),
        None => fail!("~ needs a whole number, not {}", value.described()),
    }
}

/// The types whose values are equal exactly when both of their words are.
pub const EQUAL_BY_BITS: Tags =
    tag::ANY & !(tag::FLOAT | tag::STRING | tag::VECTOR | tag::FOREIGN | tag::STRUCT | tag::CLOSURE);
/// The types that compare as numbers.
pub const NUMERIC: Tags = tag::NUMBER | tag::BOOL;

#[inline(always)]
pub fn equal(x: VmValue, y: VmValue) -> bool {
    let shared = x.tag() & y.tag();
    if shared & EQUAL_BY_BITS != 0 {
        x.bits() == y.bits() && x.head() == y.head()
    } else if let (Some(x), Some(y)) = (x.as_str(), y.as_str()) {
        x.equals(y)
    } else {
        (shared != 0 || (x.is(NUMERIC) && y.is(NUMERIC))) && equal_by_content(x, y)
    }
}

#[inline(never)]
fn equal_by_content(x: VmValue, y: VmValue) -> bool {
    match (Number::of(x), Number::of(y)) {
        (Some(x), Some(y)) => x.compare(y) == Some(Ordering::Equal),
        _ if let Some((x, y)) = x.as_struct().zip(y.as_struct()) => x.equals(y),
        _ if x.is(tag::CLOSURE) => x.function_identity() == y.function_identity(),
        _ => x.as_vector() == y.as_vector() && x.as_foreign() == y.as_foreign(),
    }
}

/// `None` if either is NaN.
pub fn order(x: VmValue, y: VmValue) -> VmResult<Option<Ordering>> {
    if let (Some(x), Some(y)) = (x.as_str(), y.as_str()) {
        return Ok(Some(x.text().cmp(y.text())));
    }
    match (Number::of(x), Number::of(y)) {
        (Some(a), Some(b)) if x.is(NUMERIC) && y.is(NUMERIC) => Ok(a.compare(b)),
        _ => fail!("cannot compare {} with {}", x.described(), y.described()),
    }
}

pub fn compare(comparison: Comparison, x: VmValue, y: VmValue) -> VmResult<bool> {
    let holds = match comparison {
        Comparison::Equal => return Ok(equal(x, y)),
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    Ok(order(x, y)?.is_some_and(holds))
}
