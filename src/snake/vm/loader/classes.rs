//! Turns a program's classes into definitions.

use super::link::PreparedScript;
use super::literals::{constant_value, literal_value};
use super::program::ProgramLinker;
use crate::snake::bytecode::{Global, Initial, Literal, ValueType};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::{ClassCell, ClassDefinition, ClassKey, FieldDefinition, FieldSchema};
use crate::snake::vm::state::DefaultDefinition;
use crate::snake::vm::values::{ComputedDefault, FieldSlot, Str, VmValue};
use std::rc::Rc;
use std::sync::Arc;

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

    /// That of the program's class with this index. `prepared` is `None` for the prelude.
    pub(super) fn definition_of(
        &self,
        index: usize,
        prepared: Option<&PreparedScript>,
    ) -> VmResult<(Rc<ClassCell>, Rc<ClassDefinition>)> {
        let class = &self.program.classes[index];
        let base = class.base.as_deref().and_then(ValueType::parse).map(|base| self.class_cell(&base).index);
        let mut fields = Vec::with_capacity(class.fields.len());
        for (position, field) in class.fields.iter().enumerate() {
            let default = prepared.map(|prepared| &prepared.definitions.defaults.fields[index][position]);
            let schema = prepared.and_then(|prepared| prepared.schemas.fields[index][position].as_ref());
            fields.push(Rc::new(self.field(field, default, schema)?));
        }
        let mut methods = Vec::with_capacity(class.methods.len());
        for (name, function) in &class.methods {
            methods.push((self.lasting_string(name)?, self.functions[*function as usize].clone()));
        }
        Ok((
            self.class_cell(&ValueType::named(&class.name)),
            Rc::new(ClassDefinition { base, fields, methods }),
        ))
    }

    fn field(
        &self,
        field: &Global,
        default: Option<&DefaultDefinition>,
        schema: Option<&Arc<FieldSchema>>,
    ) -> VmResult<FieldDefinition> {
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
        let slot = FieldSlot {
            name: self.lasting_string(&field.name)?,
            ty,
            start,
            computed: initializer
                .is_some()
                .then(|| default.map(|default| self.computed(default)).unwrap_or_default()),
            enumeration: self.enum_use(field),
        };
        Ok(FieldDefinition {
            slot,
            declaration: field.clone(),
            file: (!self.is_prelude).then(|| self.program.files[field.file as usize].as_str().into()),
            schema: schema.map(|schema| self.linked_schema(schema)),
            initializer,
        })
    }

    fn computed(&self, default: &DefaultDefinition) -> ComputedDefault {
        // By the time that the script is reloaded, a module has lost the old values of its own.
        let uses_only_constants = default.externs.is_empty()
            && default.inputs.iter().all(|&input| self.program.globals[input as usize].constant);
        ComputedDefault {
            hash: default.full_hash,
            is_repeatable: uses_only_constants && !default.asks_the_game,
        }
    }

    /// A constant that is never let go, since an object may outlive every version of its class's code.
    fn lasting_string(&self, text: &str) -> VmResult<Str> {
        self.vm.memory.hold_constant(text)
    }
}
