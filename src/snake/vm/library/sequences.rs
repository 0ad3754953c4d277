//! What can be counted and walked as an array is, and is none: fixed arrays, buffers and queries.

use crate::runtime::ObjectKind;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::boundary::component;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Query, View, VmValue};

pub fn is_buffer(value: VmValue) -> bool {
    value.as_engine_object().is_some_and(|object| matches!(object.ty().kind, ObjectKind::Buffer(_)))
}

/// `None` unless it is one of these.
pub fn length(sequence: VmValue) -> VmResult<Option<usize>> {
    Ok(match (sequence.view(), sequence.as_engine_object()) {
        (View::Struct(array), _) => array.length(),
        (View::Query(query), _) => Some(query.entities().len()),
        (_, Some(buffer)) if is_buffer(sequence) => Some(buffer.length()?),
        _ => None,
    })
}

/// The first item at or after `index`, and the index after it. The sequence is one that has a `length`.
pub fn next(vm: &Vm, owner: Owner, sequence: VmValue, index: usize) -> VmResult<Option<(VmValue, usize)>> {
    if let Some(query) = sequence.as_query() {
        return Ok(next_entity(vm, query, index));
    }
    if length(sequence)?.is_none_or(|length| index >= length) {
        return Ok(None);
    }

    let key = VmValue::int(index as i64);
    let place = match (sequence.as_struct(), sequence.as_engine_object()) {
        (Some(array), _) => Place::of(array).part(key)?,
        (_, Some(buffer)) => Place::in_buffer(buffer, key, false)?,
        _ => return Ok(None),
    };
    Ok(Some((place.read(vm, owner)?, index + 1)))
}

/// It passes over those that have lost one of the components.
fn next_entity(vm: &Vm, query: Query, index: usize) -> Option<(VmValue, usize)> {
    let has_all = |entity| query.components().all(|kind| component::is_present(vm, kind, entity));
    let position = index + query.entities().get(index..)?.iter().position(|&entity| has_all(entity))?;
    Some((VmValue::entity(query.entities()[position]), position + 1))
}
