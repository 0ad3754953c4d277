//! Compiles the checks that written types need as the script runs, and the values that those types start with.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Builtin, Constant, Literal, Opcode, Operand, ValueType};
use crate::snake::linker::TopLevelKind;
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::Expression;

impl FunctionGenerator<'_, '_> {
    /// Makes sure that a value fits the type, and says where it is then: where it was, or in `scratch`. `what` is what
    /// an error calls the place that it is for.
    pub(super) fn checked(&mut self, value: Atom, scratch: Atom, ty: &ValueType, what: &str) -> Atom {
        if ty.basic() == Some("any") {
            return value;
        }
        // A reload may give a live constant another type.
        if let Atom::Constant(_) = value
            && let Some(known) = self.known(value).cloned()
            && let Some(Literal::Constant(fitted)) = self.linker.fit_literal(ty, &Literal::Constant(known))
        {
            return self.constant(fitted);
        }

        self.copy(scratch, value);
        let operands = [scratch.into(), self.text(&ty.to_string()), self.text(what)];
        self.emit(Opcode::Check, &operands);
        scratch
    }

    /// The type of the variable that an assignment's target is, with what an error calls that. Fields and the
    /// variables of modules are left to the VM, which alone knows their types for sure.
    pub(super) fn type_of_target(&self, target: &Expression) -> Option<(ValueType, String)> {
        let (ty, name) = match self.resolution.meaning_of(target)? {
            Meaning::Local(id) => {
                let definition = self.resolution.definition(id);
                (self.resolution.type_of(definition.ty?)?.clone(), definition.name.text)
            }
            Meaning::TopLevel(name) if name.kind == TopLevelKind::Global => {
                let global = &self.linker.program.globals[name.index as usize];
                (global.annotations.checked_type()?, global.name.as_str())
            }
            _ => return None,
        };
        Some((ty, format!("'{name}'")))
    }

    /// The value of a variable that has a type and is given none.
    pub(super) fn zero(&mut self, ty: &ValueType, scratch: Atom) -> Atom {
        match self.linker.zero_of(ty) {
            Literal::Constant(constant) => return self.constant(constant),
            Literal::Array(_) => self.emit(Opcode::NewArray, &[scratch.into(), Operand::Count(0)]),
            Literal::Map(_) => self.empty_map(scratch),
            vector => {
                let (constructor, parts) = vector.as_vector().expect("every other zero is a vector");
                for &part in parts {
                    let part = self.constant(Constant::Float(part.into()));
                    self.emit(Opcode::Push, &[part.into()]);
                }
                self.emit_unhidden(
                    Builtin::named(constructor).expect("it is a built-in"),
                    parts.len() as u32,
                );
                return Atom::RetVal;
            }
        }
        scratch
    }

    fn empty_map(&mut self, local: Atom) {
        let no_keys = self.linker.shape([]);
        self.emit(Opcode::NewMap, &[local.into(), no_keys]);
    }

    /// An enum's name by itself is a new map from the names of its members to their numbers.
    pub(super) fn enum_as_map(&mut self, enumeration: u32, scratch: Atom) -> Atom {
        self.empty_map(scratch);
        for (name, number) in self.linker.program.enums[enumeration as usize].members.clone() {
            let key = self.constant(Constant::String(name.into()));
            let number = self.constant(Constant::Int(number));
            self.emit(Opcode::Mov, &[Operand::Element(scratch, key), number.into()]);
        }
        scratch
    }
}
