//! Letting two arrays, two maps or two objects of a class exchange all that they hold. A reload uses it to give an object new contents and
//! keep its identity, and again to take that back.

use super::{Container, Heap, ObjectKind, VmValue, tag};
use crate::snake::vm::base::VmResult;
use std::ptr::NonNull;

/// Two objects of one layout, or two arrays or maps of which neither has its values in its own cell. It stays good for as long as a `VmValue`
/// of each would.
#[derive(Clone, Copy)]
pub struct ExchangeablePair([NonNull<Container>; 2]);

impl ExchangeablePair {
    /// This is the only step that needs memory.
    pub fn of(heap: &Heap, a: VmValue, b: VmValue) -> VmResult<Self> {
        assert!(a.tag() == b.tag(), "an array cannot take the contents of a map");
        let object = |value: VmValue| value.object(tag::ARRAY | tag::SHAPED).expect("it has contents");
        let pair = Self([object(a), object(b)]);
        if let Some((a, b)) = a.as_class_object().zip(b.as_class_object()) {
            assert!(a.shape() == b.shape(), "an object cannot take the fields of another class");
            return Ok(pair);
        }
        for container in pair.containers() {
            container.move_values_out(heap)?;
        }
        Ok(pair)
    }

    fn containers(&self) -> [&Container; 2] {
        // SAFETY: both objects are alive (see the type).
        self.0.map(|object| unsafe { object.as_ref() })
    }

    pub fn exchange(self, heap: &Heap) {
        let [a, b] = self.containers();
        if a.header.kind == ObjectKind::ClassObject {
            for position in 0..a.len() {
                a.replace(position, b.replace(position, a.value(position)));
                heap.barrier(a.value(position));
                heap.barrier(b.value(position));
            }
            return;
        }

        a.values.swap(&b.values);
        a.len.swap(&b.len);
        a.capacity.swap(&b.capacity);
        a.table.swap(&b.table);
        a.header.owns.swap(&b.header.owns);
        a.header.extra.swap(&b.header.extra);

        for container in [a, b] {
            for position in 0..container.len() {
                heap.barrier(container.value(position));
                // SAFETY: the map does not change here.
                if let Some(table) = unsafe { container.table() } {
                    heap.barrier(table.key(position));
                }
            }
        }
    }
}
