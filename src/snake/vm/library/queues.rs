//! What the VM knows of queues and heaps, which are classes of the prelude.

use super::builtins::copy_items;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Array, VmValue};

/// What a queue or a heap holds: the items of an array from some index on.
pub struct QueuedItems {
    array: Array,
    first: usize,
}

impl QueuedItems {
    /// `None` for any other value.
    pub fn of(vm: &Vm, value: VmValue) -> Option<Self> {
        let object = value.as_class_object().filter(|_| is_queue_or_heap(vm, value))?;
        let array = object.at(0).as_array()?;
        let first = usize::try_from(object.at(1).as_int()?).ok()?;
        Some(Self { array, first: first.min(array.len()) })
    }

    pub fn count(&self) -> usize {
        self.array.len() - self.first
    }

    pub fn items(&self) -> impl Iterator<Item = VmValue> {
        self.array.iter().skip(self.first)
    }

    pub fn to_array(&self, vm: &Vm) -> VmResult<VmValue> {
        copy_items(vm, self.array, self.first..self.array.len())
    }
}

pub fn is_queue_or_heap(vm: &Vm, value: VmValue) -> bool {
    value.as_class_object().is_some_and(|object| vm.classes.at(object.layout().class).key.is_builtin)
}
