//! Stores such as `a.b[i].c = v` whose container is a struct, or a copy that a property has given.
//!
//! Changing that container would not be enough. So the store goes along its path again from the root, which also sees
//! whatever evaluating `v` has changed, and then puts each changed copy back where it came from.

use super::{access, sequences};
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::boundary::members::MemberUse;
use crate::snake::vm::boundary::parts::{self, Place};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{ValueList, VmValue, tag};

/// A part of `container` as it is read on the way to a store.
pub fn on_the_way(container: VmValue, part: VmValue) -> VmValue {
    if container.is(tag::ENGINE | tag::COPY) { part.marked_as_copy() } else { part }
}

/// Stores the value in the part of `root` that the keys lead to. If the root is a struct, this gives the one that must
/// take its place. Something must keep the keys and the value alive.
pub fn store_along(
    vm: &Vm,
    owner: Owner,
    root: VmValue,
    keys: &[VmValue],
    value: VmValue,
) -> VmResult<Option<VmValue>> {
    // A property's functions may run scripts, and so the collector.
    let kept = vm.keep_values();
    let mut outer = ValueList::new();
    let mut container = kept.keep(root);
    let mut changed = loop {
        let rest = &keys[outer.len()..];
        if let Some(whole) = container.as_struct() {
            break Some(kept.keep(parts::with_part(vm, owner, whole, rest, value)?));
        }
        if let [key] = *rest {
            break store_in(vm, owner, container, key, value)?;
        }
        if store_in_engines_memory(vm, owner, container, rest, value)? {
            break None;
        }
        outer.push(container);
        container = kept.keep(on_the_way(container, access::get_index(vm, owner, container, rest[0])?));
    };

    while let Some(part) = changed
        && let Some(container) = outer.pop()
    {
        changed = store_in(vm, owner, container, keys[outer.len()], part)?;
    }
    Ok(changed.filter(|root| root.is(tag::STRUCT)))
}

/// Stores in a container that is no struct. Gives the container if it is a copy, which has then to be put back.
fn store_in(
    vm: &Vm,
    owner: Owner,
    container: VmValue,
    key: VmValue,
    value: VmValue,
) -> VmResult<Option<VmValue>> {
    access::set_index(vm, owner, container, key, value)?;
    Ok(container.is(tag::COPY).then_some(container))
}

/// If the first key names a buffer's element or a component's field, writes just the part that the others lead to.
fn store_in_engines_memory(
    vm: &Vm,
    owner: Owner,
    container: VmValue,
    keys: &[VmValue],
    value: VmValue,
) -> VmResult<bool> {
    let write = |place: Place| place.write_part(vm, owner, &keys[1..], value);
    match (container.as_engine_object(), keys[0].as_str()) {
        (Some(buffer), _) if sequences::is_buffer(container) => {
            write(Place::in_buffer(buffer, keys[0], true)?).map(|()| true)
        }
        (_, Some(name)) => MemberUse { container, name, instruction: None }.write_in_field(vm, write),
        _ => Ok(false),
    }
}
