//! The schemas of the fields of the objects that one save or restore meets.

use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{ClassObject, ShapeId};
use foldhash::HashMap;
use std::cell::RefCell;
use std::sync::Arc;

pub struct FieldSchemas<'a> {
    vm: &'a Vm,
    /// One for each field of each layout.
    by_shape: RefCell<HashMap<ShapeId, Vec<Option<Arc<FieldSchema>>>>>,
}

impl<'a> FieldSchemas<'a> {
    pub fn new(vm: &'a Vm) -> Self {
        Self { vm, by_shape: RefCell::default() }
    }

    /// That of the object's field at this position.
    pub fn of(&self, object: ClassObject, position: usize) -> Option<&FieldSchema> {
        let layout = object.layout();
        let by_shape = &mut *self.by_shape.borrow_mut();
        let schemas = by_shape.entry(layout.shape).or_insert_with(|| {
            let definitions =
                layout.fields.iter().map(|field| self.vm.classes.field_of(layout.class, field.name.text()));
            definitions.map(|field| field?.schema.clone()).collect()
        });
        // SAFETY: the table holds each schema for as long as `self` lives, since nothing is taken out of it.
        schemas[position].as_ref().map(|schema| unsafe { &*Arc::as_ptr(schema) })
    }
}
