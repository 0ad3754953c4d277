//! Compiles a function that is written inside another.
//!
//! It becomes a function of the program. Its closure holds a copy of each outer local that it uses, or of that local's
//! box if the local may change. One that uses none needs no closure.

use super::generator::{FunctionGenerator, LocalValue, PLACEHOLDER};
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::bytecode::{Atom, Constant, FunctionKind, LocalRole, Opcode};
use crate::snake::linker::{CallShape, FilePosition, position_of};
use crate::snake::names::generated;
use crate::snake::resolver::{DefinitionId, Meaning};
use crate::snake::syntax::ast::FunctionDeclaration;

impl FunctionGenerator<'_, '_> {
    pub(super) fn closure(&mut self, function: &FunctionDeclaration, scratch: Atom) -> Atom {
        let captures = self.resolution.captures_of(function);
        if captures.len() > MAX_ARGUMENTS {
            let problem = format!("a function may use at most {MAX_ARGUMENTS} variables of those around it");
            self.errors.report(function.name.span, problem);
            return PLACEHOLDER;
        }

        let outer: Vec<_> = captures.iter().map(|id| (*id, self.local_values[id])).collect();
        // A constant whose value is known goes straight into the code.
        let held = || outer.iter().map(|(_, value)| value.atom).filter(|atom| matches!(atom, Atom::Local(_)));
        let kind = match held().count() {
            0 => FunctionKind::Plain,
            count => FunctionKind::Closure(count as u32),
        };

        let index = self.declare_inner(function, kind);
        let mut inner = FunctionGenerator::new(self.resolved, function.name, index, self.linker, self.errors);
        inner.class = self.class;
        inner.function(function, &outer);

        let Some(code) = index.map(Atom::Function) else { return PLACEHOLDER };
        if kind == FunctionKind::Plain {
            return code;
        }
        self.move_to(function.name.span);
        for atom in held() {
            self.emit(Opcode::Push, &[atom.into()]);
        }
        self.emit(Opcode::NewClosure, &[scratch.into(), code.into()]);
        scratch
    }

    fn declare_inner(&mut self, function: &FunctionDeclaration, kind: FunctionKind) -> Option<u32> {
        self.inner_functions += 1;
        let name = generated::anonymous(
            &self.linker.program.functions[self.index? as usize].name,
            self.inner_functions,
        );
        let place =
            FilePosition { file: self.file, position: position_of(function.name.span, self.errors.lines()) };
        match self.linker.declare_function(&name, CallShape::declared(function, kind), place, false) {
            Ok(declared) => Some(declared.index),
            Err(problem) => {
                self.errors.report(function.name.span, problem);
                None
            }
        }
    }

    /// Gives each of the outer locals one of this function's.
    pub(super) fn receive_captures(&mut self, outer: &[(DefinitionId, LocalValue)]) {
        for &(id, mut value) in outer {
            if let Atom::Local(_) = value.atom {
                value.atom = self.local_for(self.resolution.definition(id), value.is_boxed);
            }
            self.begin_local(id, value, LocalRole::Capture);
        }
    }

    /// `func name() { ... }` as a statement. One that calls itself has its box first.
    pub(super) fn local_function(&mut self, function: &FunctionDeclaration) {
        let local = self.allocate(function.name);
        match self.resolution.meaning_of_name(function.name) {
            Some(Meaning::Local(id)) if self.resolution.definition(id).is_boxed() => {
                let null = self.constant(Constant::Null);
                self.begin_variable(function.name, null);
                let made = self.closure(function, local);
                let place = self.local_operand(id);
                self.emit(Opcode::Mov, &[place, made.into()]);
            }
            _ => {
                let made = self.closure(function, local);
                self.copy(local, made);
                self.begin_variable(function.name, local);
            }
        }
    }
}
