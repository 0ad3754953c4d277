//! The formulas on vectors and quaternions.
//!
//! They are those of `src/lua/native/vector_math.c`, with doubles between the steps in the same places.
//! `c_tests/runtime/vectors.c` holds them equal to Lua's and C#'s, and the JIT repeats the commonest.

use super::scalar_math;
use crate::snake::vm::base::Maths;
use crate::snake::vm::values::{Vector, tag};

const W: usize = 3;
const UNIT_X: Vector = Vector { tag: tag::VEC3, lanes: [1.0, 0.0, 0.0, 0.0] };
const UNIT_Y: Vector = Vector { tag: tag::VEC3, lanes: [0.0, 1.0, 0.0, 0.0] };
const UNIT_Z: Vector = Vector { tag: tag::VEC3, lanes: [0.0, 0.0, 1.0, 0.0] };

/// A vector of the type of `a`, made from each of its lanes and the same lane of `b`.
#[inline]
pub fn zip(mut a: Vector, b: Vector, combine: impl Fn(f32, f32) -> f32) -> Vector {
    let size = a.size();
    for (lane, other) in a.lanes[..size].iter_mut().zip(b.lanes) {
        *lane = combine(*lane, other);
    }
    a
}

/// `a * s + b * t`
fn mix(a: Vector, s: f64, b: Vector, t: f64) -> Vector {
    zip(a, b, |a, b| (f64::from(a) * s + f64::from(b) * t) as f32)
}

fn scaled(a: Vector, factor: f64) -> Vector {
    zip(a, a, |lane, _| (f64::from(lane) * factor) as f32)
}

fn difference(a: Vector, b: Vector) -> Vector {
    zip(a, b, |a, b| a - b)
}

fn quaternion(axis: Vector, w: f64) -> Vector {
    let [x, y, z, _] = axis.lanes;
    Vector { tag: tag::QUAT, lanes: [x, y, z, w as f32] }
}

pub fn dot(a: Vector, b: Vector) -> f64 {
    (0..a.size()).fold(0.0, |sum, lane| sum + f64::from(a.lanes[lane]) * f64::from(b.lanes[lane]))
}

pub fn length_squared(a: Vector) -> f64 {
    dot(a, a)
}

pub fn length(a: Vector) -> f64 {
    length_squared(a).sqrt()
}

pub fn distance(a: Vector, b: Vector) -> f64 {
    length(difference(a, b))
}

/// Zero stays zero.
pub fn normalized(a: Vector) -> Vector {
    let size = length(a);
    if size > 0.0 { scaled(a, 1.0 / size) } else { a }
}

/// Of the first three lanes, so it takes a quaternion's axis too.
pub fn cross(a: Vector, b: Vector) -> Vector {
    let [ax, ay, az, _] = a.lanes;
    let [bx, by, bz, _] = b.lanes;
    Vector { tag: tag::VEC3, lanes: [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx, 0.0] }
}

pub fn angle(maths: Maths, a: Vector, b: Vector) -> f64 {
    let lengths = length(a) * length(b);
    if lengths > 0.0 { maths.acos((dot(a, b) / lengths).clamp(-1.0, 1.0)) } else { 0.0 }
}

pub fn lerp(from: Vector, to: Vector, t: f64) -> Vector {
    zip(from, to, |from, to| scalar_math::lerp(from.into(), to.into(), t) as f32)
}

pub fn move_towards(from: Vector, to: Vector, step: f64) -> Vector {
    let way = difference(to, from);
    let distance = length(way);
    if distance <= step || distance == 0.0 { to } else { mix(from, 1.0, way, step / distance) }
}

pub fn reflect(way: Vector, normal: Vector) -> Vector {
    mix(way, 1.0, normal, -2.0 * dot(way, normal))
}

/// `f32::min` would leave it to the processor which of two zeros it gives.
pub fn min(a: Vector, b: Vector) -> Vector {
    zip(a, b, |a, b| if b < a || a.is_nan() { b } else { a })
}

pub fn max(a: Vector, b: Vector) -> Vector {
    zip(a, b, |a, b| if b > a || a.is_nan() { b } else { a })
}

pub fn clamp_length(a: Vector, most: f64) -> Vector {
    let most = if most > 0.0 { most } else { 0.0 };
    let size = length(a);
    if size > most { scaled(a, most / size) } else { a }
}

/// Turns a `vec2` from x toward y.
pub fn rotated(maths: Maths, a: Vector, radians: f64) -> Vector {
    let [x, y, ..] = a.lanes;
    let at_right_angle = Vector { tag: tag::VEC2, lanes: [-y, x, 0.0, 0.0] };
    mix(a, maths.cos(radians), at_right_angle, maths.sin(radians))
}

/// The rotation `b` followed by `a`.
pub fn compose(a: Vector, b: Vector) -> Vector {
    let a_w = f64::from(a.lanes[W]);
    let b_w = f64::from(b.lanes[W]);
    let axis = mix(mix(a, b_w, b, a_w), 1.0, cross(a, b), 1.0);
    quaternion(axis, 2.0 * a_w * b_w - dot(a, b))
}

pub fn rotate(rotation: Vector, point: Vector) -> Vector {
    let twice = scaled(cross(rotation, point), 2.0);
    mix(mix(point, 1.0, twice, rotation.lanes[W].into()), 1.0, cross(rotation, twice), 1.0)
}

pub fn axis_angle(maths: Maths, axis: Vector, radians: f64) -> Vector {
    let half = radians / 2.0;
    normalized(quaternion(scaled(normalized(axis), maths.sin(half)), maths.cos(half)))
}

/// Turns about x, then about y, then about z.
pub fn from_euler(maths: Maths, angles: Vector) -> Vector {
    let [x, y, z, _] = angles.lanes.map(f64::from);
    compose(compose(axis_angle(maths, UNIT_Z, z), axis_angle(maths, UNIT_Y, y)), axis_angle(maths, UNIT_X, x))
}

/// The shortest rotation that takes one direction to another.
pub fn from_to(from: Vector, to: Vector) -> Vector {
    const NEARLY_ZERO: f32 = 1e-6;
    const NEARLY_PARALLEL: f32 = 0.9;
    let from = normalized(from);
    let to = normalized(to);

    let rotation = quaternion(cross(from, to), 1.0 + dot(from, to));
    if rotation.lanes[W] < NEARLY_ZERO {
        // The directions are opposite, so any axis at a right angle to them will do.
        let is_along_x = from.lanes[0].abs() > NEARLY_PARALLEL;
        return normalized(quaternion(cross(from, if is_along_x { UNIT_Y } else { UNIT_X }), 0.0));
    }
    normalized(rotation)
}

pub fn inverse(rotation: Vector) -> Vector {
    let square = length_squared(rotation);
    let mut inverse = scaled(rotation, if square > 0.0 { -1.0 / square } else { 0.0 });
    inverse.lanes[W] = -inverse.lanes[W];
    inverse
}

pub fn slerp(maths: Maths, from: Vector, to: Vector, t: f64) -> Vector {
    /// At a smaller angle the sines lose their precision, and a straight line is as good.
    const NEARLY_ONE: f64 = 0.9995;
    let cosine = dot(from, to);
    // `to` and its negative are the same rotation, and the nearer one gives the shorter way round.
    let sign = if cosine < 0.0 { -1.0 } else { 1.0 };
    if cosine.abs() > NEARLY_ONE {
        return normalized(mix(from, 1.0 - t, to, sign * t));
    }

    let angle = maths.acos(cosine.abs());
    let sine = maths.sin(angle);
    mix(from, maths.sin((1.0 - t) * angle) / sine, to, sign * maths.sin(t * angle) / sine)
}
