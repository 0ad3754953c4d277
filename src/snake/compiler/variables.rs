//! Compiles the declarations of locals.
//!
//! A local that closures share lives in a *box*, which is an array of one item. Each run of its declaration makes a new
//! box, so each round of a loop has a variable of its own.

use super::generator::{FunctionGenerator, LocalValue};
use crate::snake::bytecode::{Atom, Builtin, Constant, DebugLocal, LocalRole, LocalStorage, Opcode, Operand};
use crate::snake::resolver::{Definition, DefinitionId, DefinitionKind, Meaning};
use crate::snake::syntax::ast::{Declarator, Expression, Name, Statement, StatementKind};

impl<'g> FunctionGenerator<'g, '_> {
    /// It is `None` if the resolver has refused the declaration.
    fn definition_of(&self, declared: Name) -> Option<(DefinitionId, &'g Definition<'g>)> {
        let Meaning::Local(id) = self.resolution.meaning_of_name(declared)? else { return None };
        Some((id, self.resolution.definition(id)))
    }

    pub(super) fn local_for(&mut self, definition: &Definition, is_box: bool) -> Atom {
        let shadowing = definition.shadowing.expect("it is a local");
        Atom::Local(self.locals.variable(definition.name.text, shadowing, is_box))
    }

    /// The local for a declaration's value. One that has been refused gets a temporary, so that it is still checked.
    pub(super) fn allocate(&mut self, declared: Name) -> Atom {
        match self.definition_of(declared) {
            Some((_, definition)) => self.local_for(definition, false),
            None => self.locals.temporary(),
        }
    }

    /// Makes a declaration usable from the next instruction on.
    pub(super) fn bring_into_scope(&mut self, declared: Name, value: LocalValue) {
        let Some((id, definition)) = self.definition_of(declared) else { return };
        let is_given = matches!(definition.kind, DefinitionKind::Parameter | DefinitionKind::This);
        self.begin_local(id, value, if is_given { LocalRole::Parameter } else { LocalRole::Variable });
    }

    /// The same by its definition, which also records it for debuggers.
    pub(super) fn begin_local(&mut self, id: DefinitionId, value: LocalValue, role: LocalRole) {
        self.local_values.insert(id, value);

        let program = &self.linker.program;
        let storage = match value.atom {
            Atom::Local(local) if value.is_boxed => LocalStorage::Box(local),
            Atom::Local(local) => LocalStorage::Local(local),
            Atom::Constant(index) => LocalStorage::Constant(program.constants[index as usize].clone()),
            Atom::HostConstant(index) => {
                LocalStorage::HostConstant(program.host_constants[index as usize].as_str().into())
            }
            _ => return,
        };
        let (definition, start) = (self.resolution.definition(id), self.code.next_index());
        self.locals.begin_scope_of(DebugLocal {
            is_constant: matches!(definition.kind, DefinitionKind::Constant | DefinitionKind::This),
            ty: definition.ty.and_then(|written| self.resolution.type_of(written)).cloned().map(Box::new),
            ..DebugLocal::new(definition.name.text, storage, role, start..start)
        });
    }

    /// The same for a variable whose first value is in `local`. It gets its box if it needs one.
    pub(super) fn begin_variable(&mut self, declared: Name, local: Atom) {
        let value = match self.definition_of(declared) {
            Some((_, definition)) if definition.is_boxed() => LocalValue {
                atom: self.new_box(definition, local.into()),
                is_boxed: true,
                is_constant_vector: false,
            },
            _ => LocalValue { atom: local, is_boxed: false, is_constant_vector: false },
        };
        self.bring_into_scope(declared, value);
    }

    fn new_box(&mut self, definition: &Definition, contents: Operand) -> Atom {
        let local = self.local_for(definition, true);
        self.emit(Opcode::Push, &[contents]);
        self.emit(Opcode::NewArray, &[local.into(), Operand::Count(1)]);
        local
    }

    /// Where a local's value is.
    pub(super) fn local_operand(&mut self, id: DefinitionId) -> Operand {
        match self.local_values[&id] {
            LocalValue { atom, is_boxed: true, .. } => {
                Operand::Element(atom, self.constant(Constant::Int(0)))
            }
            LocalValue { atom, .. } => atom.into(),
        }
    }

    pub(super) fn declarator(&mut self, declarator: &Declarator, is_constant: bool) {
        let local = self.allocate(declarator.name);
        let atom = self.first_value(declarator, local);
        if is_constant && matches!(atom, Atom::Constant(_) | Atom::HostConstant(_)) {
            return self.bring_into_scope(
                declarator.name,
                LocalValue { atom, is_boxed: false, is_constant_vector: false },
            );
        }

        self.copy(local, atom);
        let called_builtin = declarator.value.and_then(|value| self.called_builtin(value));
        if is_constant && called_builtin.is_some_and(Builtin::makes_vector) {
            return self.bring_into_scope(
                declarator.name,
                LocalValue { atom: local, is_boxed: false, is_constant_vector: true },
            );
        }
        self.begin_variable(declarator.name, local);
    }

    /// Like [`Self::value`], for a variable or a field that may have a type and may lack a value.
    pub(super) fn first_value(&mut self, declarator: &Declarator, scratch: Atom) -> Atom {
        let ty = declarator.ty.and_then(|written| self.resolution.type_of(written));
        match (declarator.value, ty) {
            (Some(value), Some(ty)) => {
                let atom = self.value(value, scratch);
                self.move_to(value.focus);
                self.checked(atom, scratch, ty, &format!("'{}'", declarator.name.text))
            }
            (Some(value), None) => self.value(value, scratch),
            (None, Some(ty)) => self.zero(ty, scratch),
            (None, None) => self.constant(Constant::Int(0)),
        }
    }

    /// `var [low, high] = value;`
    pub(super) fn unpack(&mut self, names: &[Name], value: &Expression) {
        let array = self.locals.temporary();
        self.value_into(value, array);
        for (index, &name) in (0..).zip(names) {
            let (local, index) = (self.allocate(name), self.constant(Constant::Int(index)));
            self.move_to(name.span);
            self.emit(Opcode::Mov, &[local.into(), Operand::Element(array, index)]);
            self.begin_variable(name, local);
        }
    }

    /// The boxed variables that a statement itself declares.
    fn boxes_of(&self, statement: &Statement) -> Vec<(DefinitionId, &'g Definition<'g>)> {
        let names = match statement.kind {
            StatementKind::Variables(list) => {
                list.declarators.iter().map(|declarator| declarator.name).collect()
            }
            StatementKind::Unpack { names, .. } => names.to_vec(),
            StatementKind::Function(function) => vec![function.name],
            _ => Vec::new(),
        };
        let definitions = names.into_iter().filter_map(|name| self.definition_of(name));
        definitions.filter(|(_, definition)| definition.is_boxed()).collect()
    }

    /// Gives the variables of a `for` new boxes, so that closures keep those of the round that has ended.
    pub(super) fn renew_boxes(&mut self, setup: &Statement) {
        for (id, definition) in self.boxes_of(setup) {
            let contents = self.local_operand(id);
            self.new_box(definition, contents);
        }
    }

    /// For a statement of a `switch`, which a jump to a later case passes over.
    pub(super) fn make_boxes_early(&mut self, statement: &Statement) {
        for (_, definition) in self.boxes_of(statement) {
            let zero = self.constant(Constant::Int(0));
            self.new_box(definition, zero.into());
        }
    }
}
