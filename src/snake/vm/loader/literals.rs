//! The bytecode's constants and literals as values.

use crate::snake::bytecode::{Constant, Literal};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::values::{Array, Key, Map, Memory, Vector, VmValue, tag};

/// `string` makes the value of a text, since code keeps its strings alive and a variable's default need not.
pub fn constant_value(
    constant: &Constant,
    string: impl FnOnce(&str) -> VmResult<VmValue>,
) -> VmResult<VmValue> {
    Ok(match constant {
        Constant::Null => VmValue::NULL,
        Constant::Bool(truth) => VmValue::bool(*truth),
        Constant::Int(int) => VmValue::int(*int),
        Constant::Float(float) => VmValue::float(*float),
        Constant::String(text) => string(text)?,
    })
}

/// A new value that spells the literal.
pub fn literal_value(memory: &Memory, literal: &Literal) -> VmResult<VmValue> {
    let heap = &memory.heap;
    // A string that some code has already is shared, which also lets it be a field's name.
    let string = |text: &str| match memory.find_constant(text) {
        Some(constant) => Ok(constant.into()),
        None => memory.string(text),
    };
    Ok(match literal {
        Literal::Constant(constant) => constant_value(constant, string)?,
        Literal::Vec2(lanes) => VmValue::vec2(*lanes),
        Literal::Vec3(lanes) => VmValue::vec3(*lanes),
        Literal::Vec4(lanes) => heap.vector(Vector { tag: tag::VEC4, lanes: *lanes })?,
        Literal::Quat(lanes) => heap.vector(Vector { tag: tag::QUAT, lanes: *lanes })?,
        Literal::Zeros(length) => Array::repeat(heap, (*length).into(), VmValue::int(0))?.into(),
        Literal::EngineConstant(_) => unreachable!("the verifier allows these only in annotations"),
        Literal::Array(items) => {
            let mut values = Vec::with_capacity(items.len());
            for item in items {
                values.push(literal_value(memory, item)?);
            }
            heap.admit(size_of_val(&values[..]))?;
            Array::from_slice(heap, &values)?.into()
        }
        Literal::Map(entries) => {
            let map = Map::empty(heap)?;
            for (key, value) in entries {
                if let Some(key) = Key::of(constant_value(key, string)?) {
                    map.add_field(memory, key, literal_value(memory, value)?)?;
                }
            }
            map.into()
        }
    })
}
