//! Compiles whole functions: their parameters, their bodies and their results.

use super::generator::{FunctionGenerator, LocalValue};
use crate::snake::bytecode::{Atom, Constant, Opcode, Operand};
use crate::snake::names::generated;
use crate::snake::resolver::DefinitionId;
use crate::snake::syntax::CONSOLE_FUNCTION;
use crate::snake::syntax::ast::{Declarator, Expression, FunctionDeclaration, Parameter};

impl FunctionGenerator<'_, '_> {
    /// `outer` has the locals of the functions around it that it uses, as they are there.
    pub(super) fn function(mut self, function: &FunctionDeclaration, outer: &[(DefinitionId, LocalValue)]) {
        // The call gives these their values, so they must be the first locals, in this order.
        let locals: Vec<_> =
            function.parameters.iter().map(|parameter| self.allocate(parameter.name)).collect();
        if let Some(this) = function.this {
            let local = self.allocate(this);
            self.begin_variable(this, local);
        }
        self.receive_captures(outer);

        for (parameter, local) in function.parameters.iter().zip(locals) {
            if function.name.text == CONSOLE_FUNCTION {
                // Each is the box of a variable that a debugger lends, so that it sees what the code assigns.
                let lent = LocalValue { atom: local, is_boxed: true, is_constant_vector: false };
                self.bring_into_scope(parameter.name, lent);
            } else {
                self.parameter(parameter, local);
            }
        }
        self.result_type = function.result.and_then(|written| self.resolution.type_of(written));
        self.statements(function.body);
        if self.code.is_reachable() {
            self.move_to(function.last_token);
            self.return_statement(None);
        }
        self.finish();
    }

    /// An argument that is left out is `null`, so `null` asks for the default.
    fn parameter(&mut self, parameter: &Parameter, local: Atom) {
        if let Some(default) = parameter.default {
            let (is_given, null) = (self.code.new_label(), self.constant(Constant::Null));
            self.emit(Opcode::JNE, &[local.into(), null.into(), is_given.into()]);
            self.value_into(default, local);
            self.code.place(is_given);
        }
        if let Some(ty) = parameter.ty.and_then(|written| self.resolution.type_of(written)) {
            self.move_to(parameter.name.span);
            self.checked(
                local,
                local,
                ty,
                &format!("the parameter '{}' of {}", parameter.name.text, self.described()),
            );
        }
        self.begin_variable(parameter.name, local);
    }

    /// What messages call the function.
    fn described(&self) -> String {
        let function = self.index.map(|index| &self.linker.program.functions[index as usize]);
        generated::describe(function.map_or("", |function| &function.name))
    }

    /// Compiles the function that computes the default of a top-level variable or a field.
    pub(super) fn initializer(mut self, declarator: &Declarator) {
        match declarator.value {
            Some(value) if declarator.ty.is_none() => self.return_statement(Some(value)),
            _ => {
                let scratch = self.locals.temporary();
                let value = self.first_value(declarator, scratch);
                self.return_operand(value.into());
            }
        }
        self.finish();
    }

    pub(super) fn return_statement(&mut self, value: Option<&Expression>) {
        let result = match (value, self.result_type) {
            (_, Some(ty)) => {
                let kept = self.locals.temporary();
                let atom = match value {
                    Some(value) => self.value(value, kept),
                    None => self.constant(Constant::Null),
                };
                let atom = self.checked(atom, kept, ty, &format!("the result of {}", self.described()));
                self.copy(kept, atom);
                kept.into()
            }
            // The value is read inside the block, and kept where the end of the block will not overwrite it.
            (Some(value), None) if self.atomic_depth > 0 => {
                let kept = self.locals.temporary();
                self.value_into(value, kept);
                kept.into()
            }
            (Some(value), None) => self.last_operand(value),
            (None, None) => self.constant(Constant::Null).into(),
        };
        self.leave_atomic_blocks(0);
        self.return_operand(result);
    }

    pub(super) fn return_operand(&mut self, result: Operand) {
        if result != Operand::Atom(Atom::RetVal) {
            self.emit(Opcode::Mov, &[Atom::RetVal.into(), result]);
        }
        self.emit(Opcode::Ret, &[]);
    }
}
