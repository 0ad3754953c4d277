//! An instance as it was before a reload, which may yet be undone.

use crate::snake::vm::base::VmResult;
use crate::snake::vm::state::{DefaultOrigin, Instance};
use crate::snake::vm::values::{Array, ExchangeablePair, Heap, VmValue};

/// Its values are in `Instance::backup`, where the collector sees them: first the variables, and then the objects that
/// have exchanged their contents.
pub struct InstanceBackup<'a> {
    pub instance: &'a Instance,
    origins: Vec<(u32, DefaultOrigin)>,
    exchanged: Vec<ExchangeablePair>,
}

impl<'a> InstanceBackup<'a> {
    pub fn of(instance: &'a Instance, heap: &Heap) -> VmResult<Self> {
        let values =
            Array::from_fn(heap, instance.variable_count(), |variable| instance.get(variable as u32))?;
        instance.backup.set(values.into());
        heap.barrier(values.into());
        Ok(Self { instance, origins: instance.origins.borrow().clone(), exchanged: Vec::new() })
    }

    fn values(&self) -> Array {
        self.instance.backup.get().as_array().expect("it is there until it is discarded")
    }

    /// What the variable at this place held.
    pub fn old_value(&self, variable: u32) -> VmValue {
        self.values().get(variable as usize).unwrap_or(VmValue::NULL)
    }

    /// Readies two arrays, two maps or two objects of one layout for [`Self::exchange`]. It changes nothing that a script can see.
    pub fn prepare_exchange(&self, heap: &Heap, a: VmValue, b: VmValue) -> VmResult<ExchangeablePair> {
        self.values().push(heap, a)?;
        self.values().push(heap, b)?;
        ExchangeablePair::of(heap, a, b)
    }

    pub fn exchange(&mut self, heap: &Heap, pair: ExchangeablePair) {
        pair.exchange(heap);
        self.exchanged.push(pair);
    }

    pub fn restore(&self, heap: &Heap) {
        for pair in self.exchanged.iter().rev() {
            pair.exchange(heap);
        }
        for variable in 0..self.instance.variable_count() as u32 {
            self.instance.set(heap, variable, self.old_value(variable));
        }
        self.instance.origins.replace(self.origins.clone());
    }

    pub fn discard(self) {
        self.instance.backup.set(VmValue::NULL);
    }
}
