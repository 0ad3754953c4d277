//! What the operators mean.

use super::fault::{Outcome, fail};
use super::heap::Heap;
use super::value::{Value, Vector, tag};
use crate::snake::optimizer::{Arithmetic, Comparison};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    /// A number, a bool as 0 or 1, or the number that a string spells.
    #[inline(always)]
    pub fn of(value: Value) -> Option<Number> {
        if value.is(tag::INT | tag::BOOL) {
            Some(Number::Int(value.bits() as i64))
        } else if let Some(float) = value.as_float() {
            Some(Number::Float(float))
        } else {
            Number::parse(value.as_text()?)
        }
    }

    #[cold]
    fn parse(text: &str) -> Option<Number> {
        let text = text.trim_ascii();
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if let Some(hex) =
            digits.strip_prefix("0x").or(digits.strip_prefix("0X")).filter(|hex| !hex.starts_with('+'))
        {
            let int = u64::from_str_radix(hex, 16).ok()? as i64;
            return Some(Number::Int(if text.starts_with('-') { int.wrapping_neg() } else { int }));
        }
        // Rust would also read "inf" and "nan", which in a game are more likely names.
        let text = Some(text)
            .filter(|_| digits.starts_with(|first: char| first.is_ascii_digit() || first == '.'))?;
        text.parse().map(Number::Int).ok().or_else(|| text.parse().map(Number::Float).ok())
    }

    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Number::Int(int) => int as f64,
            Number::Float(float) => float,
        }
    }

    /// The number, if it is whole.
    #[inline]
    pub fn whole(self) -> Option<i64> {
        match self {
            Number::Int(int) => Some(int),
            Number::Float(float) => truncate(float).filter(|&int| int as f64 == float),
        }
    }

    #[inline]
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Int(x), Number::Int(y)) => Some(x.cmp(&y)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Value {
        match number {
            Number::Int(int) => Value::int(int),
            Number::Float(float) => Value::float(float),
        }
    }
}

/// `None` for NaN and for what does not fit.
#[inline(always)]
pub fn truncate(float: f64) -> Option<i64> {
    (i64::MIN as f64..i64::MAX as f64).contains(&float).then_some(float as i64)
}

#[inline(always)]
pub fn floor(float: f64) -> Option<i64> {
    truncate(float).map(|int| int - i64::from(int as f64 > float))
}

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

#[inline(always)]
pub fn zip_vec3(x: Value, y: Value, combine: impl Fn(f32, f32) -> f32) -> Option<Value> {
    let lanes = || std::array::from_fn(|lane| combine(x.lanes()[lane], y.lanes()[lane]));
    (x.is(tag::VEC3) && y.is(tag::VEC3)).then(|| Value::vec3(lanes()))
}

#[inline(always)]
pub fn scale_vec3(x: Value, y: Value, combine: impl Fn(f32, f32) -> f32) -> Option<Value> {
    let factor = y.as_number().filter(|_| x.is(tag::VEC3))? as f32;
    Some(Value::vec3(x.lanes().map(|lane| combine(lane, factor))))
}

fn symbol(kind: Arithmetic) -> &'static str {
    ["+", "-", "*", "/", "%", "^", "&", "|", "#", "<<", ">>"][kind as usize]
}

pub fn arithmetic(heap: &Heap, kind: Arithmetic, left: Value, right: Value) -> Outcome<Value> {
    let (Some(x), Some(y)) = (Number::of(left), Number::of(right)) else {
        if let Some(vector) = vector_arithmetic(kind, left, right) {
            return heap.vector(vector);
        }
        let joins = kind == Arithmetic::Add && (left.is(tag::STRING) || right.is(tag::STRING));
        let hint = if joins { "; to join text, use $" } else { "" };
        fail!("cannot apply {} to {} and {}{hint}", symbol(kind), left.described(), right.described());
    };
    let bits = |combine: fn(i64, i64) -> i64| match (x.whole(), y.whole()) {
        (Some(x), Some(y)) => Ok(Value::int(combine(x, y))),
        _ => fail!("{} needs whole numbers", symbol(kind)),
    };
    let either = |ints: fn(i64, i64) -> Option<i64>, floats: fn(f64, f64) -> f64| match (x, y) {
        (Number::Int(x), Number::Int(y)) => match ints(x, y) {
            Some(int) => Ok(Value::int(int)),
            None => fail!("division by zero"),
        },
        _ => Ok(Value::float(floats(x.float(), y.float()))),
    };
    match kind {
        Arithmetic::Add => either(|x, y| Some(x.wrapping_add(y)), |x, y| x + y),
        Arithmetic::Subtract => either(|x, y| Some(x.wrapping_sub(y)), |x, y| x - y),
        Arithmetic::Multiply => either(|x, y| Some(x.wrapping_mul(y)), |x, y| x * y),
        Arithmetic::Divide => either(divide, |x, y| x / y),
        Arithmetic::Remainder => either(remainder, |x, y| x % y),
        Arithmetic::Power => Ok(match (x, y) {
            (Number::Int(x), Number::Int(y @ 0..)) => Value::int(power(x, y)),
            _ => Value::float(float_power(x.float(), y.float())),
        }),
        Arithmetic::And => bits(|x, y| x & y),
        Arithmetic::Or => bits(|x, y| x | y),
        Arithmetic::Xor => bits(|x, y| x ^ y),
        Arithmetic::ShiftLeft => bits(|x, y| x.wrapping_shl(y as u32)),
        Arithmetic::ShiftRight => bits(|x, y| x.wrapping_shr(y as u32)),
    }
}

/// A square is a multiplication in every tier, and on every C library.
pub fn float_power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { base.powf(exponent) }
}

fn vector_arithmetic(kind: Arithmetic, left: Value, right: Value) -> Option<Vector> {
    let spread = |value: Value| Number::of(value).map(|number| [number.float() as f32; 4]);
    let (mut vector, other, combine): (_, _, fn(f32, f32) -> f32) =
        match (kind, left.as_vector(), right.as_vector()) {
            (Arithmetic::Add, Some(x), Some(y)) if x.tag == y.tag => (x, y.lanes, |x, y| x + y),
            (Arithmetic::Subtract, Some(x), Some(y)) if x.tag == y.tag => (x, y.lanes, |x, y| x - y),
            (Arithmetic::Multiply, Some(x), None) => (x, spread(right)?, |x, y| x * y),
            (Arithmetic::Multiply, None, Some(y)) => (y, spread(left)?, |x, y| x * y),
            (Arithmetic::Divide, Some(x), None) => (x, spread(right)?, |x, y| x / y),
            _ => return None,
        };
    (0..vector.size()).for_each(|lane| vector.lanes[lane] = combine(vector.lanes[lane], other[lane]));
    Some(vector)
}

pub fn negate(heap: &Heap, value: Value) -> Outcome<Value> {
    Ok(match (Number::of(value), value.as_vector()) {
        (Some(Number::Int(int)), _) => Value::int(int.wrapping_neg()),
        (Some(Number::Float(float)), _) => Value::float(-float),
        (_, Some(vector)) => heap.vector(Vector { lanes: vector.lanes.map(|lane| -lane), ..vector })?,
        _ => fail!("cannot negate {}", value.described()),
    })
}

pub fn complement(value: Value) -> Outcome<Value> {
    match Number::of(value).and_then(Number::whole) {
        Some(int) => Ok(Value::int(!int)),
        None => fail!("~ needs a whole number, not {}", value.described()),
    }
}

/// The types whose values are equal exactly when both of their words are.
pub const EQUAL_BY_BITS: u16 = !(tag::FLOAT | tag::STRING | tag::VECTOR | tag::FOREIGN);
/// The types that compare as numbers.
pub const NUMERIC: u16 = tag::NUMBER | tag::BOOL;

#[inline(always)]
pub fn equal(x: Value, y: Value) -> bool {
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
fn equal_by_content(x: Value, y: Value) -> bool {
    match (Number::of(x), Number::of(y)) {
        (Some(x), Some(y)) => x.compare(y) == Some(Ordering::Equal),
        _ => x.as_vector() == y.as_vector() && x.as_foreign() == y.as_foreign(),
    }
}

/// `None` if either is NaN.
pub fn order(x: Value, y: Value) -> Outcome<Option<Ordering>> {
    if let (Some(x), Some(y)) = (x.as_str(), y.as_str()) {
        return Ok(Some(x.text().cmp(y.text())));
    }
    match (Number::of(x), Number::of(y)) {
        (Some(a), Some(b)) if x.is(NUMERIC) && y.is(NUMERIC) => Ok(a.compare(b)),
        _ => fail!("cannot compare {} with {}", x.described(), y.described()),
    }
}

pub fn compare(comparison: Comparison, x: Value, y: Value) -> Outcome<bool> {
    let holds = match comparison {
        Comparison::Equal => return Ok(equal(x, y)),
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    Ok(order(x, y)?.is_some_and(holds))
}
