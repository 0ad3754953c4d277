//! What a reload has done to the values that it keeps, which may yet be undone.

use crate::snake::vm::machine::{KeptValues, Vm};
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{Array, ClassLayout, ClassObject, VmValue, tag};
use std::rc::Rc;

/// Something as it was before a change.
enum Entry<'a> {
    Variable(Rc<Instance>, u32, VmValue),
    Item(Array, usize, VmValue),
    Object(ClassObject, &'a ClassLayout, Vec<VmValue>),
}

pub struct Journal<'a> {
    vm: &'a Vm,
    entries: Vec<Entry<'a>>,
    /// All that the entries refer to.
    kept: KeptValues<'a>,
}

impl<'a> Journal<'a> {
    pub fn new(vm: &'a Vm) -> Self {
        Self { vm, entries: Vec::new(), kept: vm.keep_values() }
    }

    pub fn vm(&self) -> &'a Vm {
        self.vm
    }

    fn keep(&self, value: VmValue) -> VmValue {
        if value.is(tag::HEAP) { self.kept.keep(value) } else { value }
    }

    pub fn set_variable(&mut self, instance: &Rc<Instance>, variable: u32, value: VmValue) {
        self.entries.push(Entry::Variable(instance.clone(), variable, self.keep(instance.get(variable))));
        instance.set(&self.vm.memory.heap, variable, value);
    }

    pub fn set_item(&mut self, array: Array, index: usize, value: VmValue) {
        self.keep(array.into());
        self.entries
            .extend(array.get(index).map(|old| self.keep(old)).map(|old| Entry::Item(array, index, old)));
        array.set(&self.vm.memory.heap, index, value);
    }

    /// This comes before any change to the object.
    pub fn note_object(&mut self, object: ClassObject) {
        self.keep(object.into());
        let values = object.fields().map(|(_, value)| self.keep(value)).collect();
        self.entries.push(Entry::Object(object, object.layout(), values));
    }

    pub fn undo(self) {
        let heap = &self.vm.memory.heap;
        for entry in self.entries.into_iter().rev() {
            match entry {
                Entry::Variable(instance, variable, value) => instance.set(heap, variable, value),
                // This does nothing if a default has shortened the array.
                Entry::Item(array, index, value) => _ = array.set(heap, index, value),
                Entry::Object(object, layout, values) => {
                    // SAFETY: the object has had this layout, and nothing runs. If the system has no memory for it,
                    // the object stays whole with the new one, until the next reload.
                    let _ = unsafe { object.reshape(heap, layout, &values) };
                }
            }
        }
    }
}
