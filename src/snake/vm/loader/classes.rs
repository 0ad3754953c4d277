//! Turns a program's classes into definitions.

use super::link::ProgramLinker;
use super::literals::{constant_value, literal_value};
use crate::snake::bytecode::{Class, Global, Initial, Literal, ValueType};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::{ClassCell, ClassDefinition, ClassKey, FieldDefinition};
use crate::snake::vm::values::{FieldSlot, Str, VmValue};
use std::rc::Rc;

impl ProgramLinker<'_> {
    /// That of a class of the program, or of a module that it imports.
    pub(super) fn class_cell(&self, class: &ValueType) -> Rc<ClassCell> {
        let name = class.name.as_str().into();
        self.vm.classes.cell(match &class.module {
            Some(path) => {
                ClassKey { script: self.imported(path).id, name, is_of_module: true, is_builtin: false }
            }
            None => ClassKey {
                script: self.script.id,
                name,
                is_of_module: self.is_of_module,
                is_builtin: self.is_prelude,
            },
        })
    }

    pub(super) fn definition_of(&self, class: &Class) -> VmResult<(Rc<ClassCell>, Rc<ClassDefinition>)> {
        let base = class.base.as_deref().and_then(ValueType::parse).map(|base| self.class_cell(&base).index);
        let fields = class.fields.iter().map(|field| self.field(field)).collect::<VmResult<_>>()?;
        let mut methods = Vec::with_capacity(class.methods.len());
        for (name, function) in &class.methods {
            methods.push((self.lasting_string(name)?, self.functions[*function as usize].clone()));
        }
        Ok((
            self.class_cell(&ValueType::named(&class.name)),
            Rc::new(ClassDefinition { base, fields, methods }),
        ))
    }

    fn field(&self, field: &Global) -> VmResult<FieldDefinition> {
        let memory = &*self.vm.memory;
        let (start, initializer) = match &field.initial {
            Initial::Computed(function) => (VmValue::NULL, Some(self.functions[*function as usize].clone())),
            Initial::Literal(Literal::Constant(constant)) => {
                (constant_value(constant, |text| self.lasting_string(text).map(VmValue::from))?, None)
            }
            Initial::Literal(vector) => {
                let value = literal_value(memory, vector)?;
                memory.heap.pin(value);
                (value, None)
            }
        };

        let ty = field.annotations.checked_type().map(|ty| self.type_check(&ty)).transpose()?;
        let slot = FieldSlot { name: self.lasting_string(&field.name)?, ty, start };
        Ok(FieldDefinition { slot, declaration: field.clone(), initializer })
    }

    /// A constant that is never let go, since an object may outlive every version of its class's code.
    fn lasting_string(&self, text: &str) -> VmResult<Str> {
        self.vm.memory.hold_constant(text)
    }
}
