//! The built-ins for vectors and quaternions. The formulas are in `vector_math`.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::library::vector_math;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Array, Tags, Vector, VmValue, tag};

/// The types of vector that an argument may have, and how an error names them.
#[derive(Clone, Copy)]
pub struct Kinds(Tags, &'static str);

pub const ANY: Kinds = Kinds(tag::VECTOR, "a vector or a quat");
pub const NOT_QUAT: Kinds = Kinds(tag::VECTOR & !tag::QUAT, "a vector");
pub const VEC2: Kinds = Kinds(tag::VEC2, "a vec2");
pub const VEC3: Kinds = Kinds(tag::VEC3, "a vec3");
pub const QUAT: Kinds = Kinds(tag::QUAT, "a quat");

#[inline]
fn first(call: BuiltinCall, Kinds(tags, wanted): Kinds) -> VmResult<Vector> {
    call.values[0].as_vector().filter(|vector| vector.tag & tags != 0).ok_or_else(|| call.wrong(0, wanted))
}

/// An argument that has the type of the first.
#[inline]
fn like_first(call: BuiltinCall, index: usize) -> VmResult<Vector> {
    let first = call.values[0];
    let vector = call.values[index].as_vector().filter(|vector| vector.tag == first.tag());
    vector.ok_or_else(|| call.wrong(index, &first.described()))
}

pub fn new(vm: &Vm, call: BuiltinCall, tag: Tags) -> VmResult<VmValue> {
    let mut lanes = [0.0; 4];
    for (index, lane) in lanes[..call.values.len()].iter_mut().enumerate() {
        *lane = call.float(index)? as f32;
    }
    vm.memory.heap.vector(Vector { tag, lanes })
}

pub fn measure(call: BuiltinCall, formula: fn(Vector) -> f64) -> VmResult<VmValue> {
    Ok(VmValue::float(formula(first(call, ANY)?)))
}

pub fn measure_two(
    call: BuiltinCall,
    kinds: Kinds,
    formula: impl Fn(Vector, Vector) -> f64,
) -> VmResult<VmValue> {
    Ok(VmValue::float(formula(first(call, kinds)?, like_first(call, 1)?)))
}

pub fn from_one(
    vm: &Vm,
    call: BuiltinCall,
    kinds: Kinds,
    formula: impl Fn(Vector) -> Vector,
) -> VmResult<VmValue> {
    vm.memory.heap.vector(formula(first(call, kinds)?))
}

pub fn from_one_and_number(
    vm: &Vm,
    call: BuiltinCall,
    kinds: Kinds,
    formula: impl Fn(Vector, f64) -> Vector,
) -> VmResult<VmValue> {
    vm.memory.heap.vector(formula(first(call, kinds)?, call.float(1)?))
}

pub fn from_two(
    vm: &Vm,
    call: BuiltinCall,
    kinds: Kinds,
    formula: fn(Vector, Vector) -> Vector,
) -> VmResult<VmValue> {
    vm.memory.heap.vector(formula(first(call, kinds)?, like_first(call, 1)?))
}

pub fn from_two_and_number(
    vm: &Vm,
    call: BuiltinCall,
    kinds: Kinds,
    formula: impl Fn(Vector, Vector, f64) -> Vector,
) -> VmResult<VmValue> {
    vm.memory.heap.vector(formula(first(call, kinds)?, like_first(call, 1)?, call.float(2)?))
}

pub fn clamp(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let raised = vector_math::max(first(call, NOT_QUAT)?, like_first(call, 1)?);
    vm.memory.heap.vector(vector_math::min(raised, like_first(call, 2)?))
}

pub fn xy(call: BuiltinCall) -> VmResult<VmValue> {
    let [x, y, ..] = first(call, VEC3)?.lanes;
    Ok(VmValue::vec2([x, y]))
}

pub fn xyz(call: BuiltinCall) -> VmResult<VmValue> {
    let [x, y, z, _] = first(call, Kinds(tag::VEC4, "a vec4"))?.lanes;
    Ok(VmValue::vec3([x, y, z]))
}

pub fn unpack(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let vector = first(call, ANY)?;
    let part = |lane: usize| VmValue::float(vector.lanes[lane].into());
    Array::from_fn(&vm.memory.heap, vector.size(), part).map(VmValue::from)
}
