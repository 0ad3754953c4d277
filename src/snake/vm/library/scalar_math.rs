//! The formulas on floats that the built-ins and compiled code share.

use crate::snake::vm::base::Maths;
use std::f64::consts::PI;

pub const RADIANS_PER_DEGREE: f64 = PI / 180.0;
pub const DEGREES_PER_RADIAN: f64 = 180.0 / PI;

/// A base of 2 or 10 has a function of its own, so that `log(1000, 10)` is exactly 3.
pub fn logarithm(maths: Maths, x: f64, base: f64) -> f64 {
    match base {
        2.0 => maths.log2(x),
        10.0 => maths.log10(x),
        _ => maths.ln(x) / maths.ln(base),
    }
}

/// Either zero gives 0, and NaN stays NaN.
pub fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

/// Unlike the standard library's, it takes bounds that are out of order, and then gives `high`.
pub fn clamp<T: PartialOrd>(x: T, low: T, high: T) -> T {
    let raised = if x < low { low } else { x };
    if raised > high { high } else { raised }
}

/// This form gives exactly `from` at 0 and exactly `to` at 1.
pub fn lerp(from: f64, to: f64, t: f64) -> f64 {
    from * (1.0 - t) + to * t
}

pub fn inverse_lerp(from: f64, to: f64, x: f64) -> f64 {
    if from == to { 0.0 } else { (x - from) / (to - from) }
}

pub fn remap(x: f64, from: f64, to: f64, new_from: f64, new_to: f64) -> f64 {
    lerp(new_from, new_to, inverse_lerp(from, to, x))
}

pub fn smoothstep(from: f64, to: f64, x: f64) -> f64 {
    if from == to {
        return if x < from { 0.0 } else { 1.0 };
    }
    let t = clamp(inverse_lerp(from, to, x), 0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

pub fn move_towards(from: f64, to: f64, step: f64) -> f64 {
    let way = to - from;
    if way.abs() <= step { to } else { from + sign(way) * step }
}

/// `low` is below `high`.
pub fn wrap(x: f64, low: f64, high: f64) -> f64 {
    // A number that is in the range must not be changed by rounding.
    if (low..high).contains(&x) {
        return x;
    }
    let wrapped = low + (x - low).rem_euclid(high - low);
    // One that is just below `low` rounds up to `high`, which is outside the range.
    if wrapped >= high { low } else { wrapped }
}
