//! Compiles `=`, compound assignments, `++` and `--`.

use super::destinations::Destination;
use super::expressions::opcode_of;
use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Opcode, Operand, ValueType};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{ArithmeticOperator, Expression, ExpressionKind};

impl FunctionGenerator<'_, '_> {
    /// Evaluates an expression whose value nobody wants.
    pub(super) fn effect(&mut self, node: &Expression) {
        self.descend(|this| {
            let scratch = this.locals.temporary();
            this.assignment(node, scratch, false);
        });
    }

    /// Like [`Self::value`], but an assignment or increment does less work if its value is not used.
    pub(super) fn assignment(&mut self, node: &Expression, scratch: Atom, is_used: bool) -> Atom {
        match node.kind {
            ExpressionKind::Assign { operator, target, value }
                if let Some((ty, what)) = self.type_of_target(target) =>
            {
                self.typed_assignment(node, operator, [target, value], scratch, (&ty, &what))
            }
            ExpressionKind::Assign { operator: None, target, value } => {
                self.plain_assignment(target, value, scratch)
            }
            ExpressionKind::Assign { operator: Some(operator), target, value } => {
                self.compound_assignment(node, operator, [target, value], scratch, is_used)
            }
            ExpressionKind::Increment { target, is_decrement, is_postfix } => {
                // Only a number is sure to stay of its type.
                let is_number = |ty: &ValueType| {
                    matches!(ty.basic(), Some("int" | "float" | "any")) || self.linker.is_enum(ty)
                };
                if let Some((ty, what)) = self.type_of_target(target).filter(|(ty, _)| !is_number(ty)) {
                    return self.error(
                        node,
                        format!("`++` and `--` need a number, and {what} is {}", ty.described()),
                    );
                }

                let destination = self.destination(target, &[]);
                let read = [scratch.into(), destination.operand];
                let opcode = if is_decrement { Opcode::Dec } else { Opcode::Inc };

                self.move_to(node.focus);
                if is_used && is_postfix {
                    self.emit(Opcode::Mov, &read);
                }
                self.emit(opcode, &[destination.operand]);
                self.put_back(&destination);
                if is_used && !is_postfix {
                    self.read_holders_again(&destination);
                    self.emit(Opcode::Mov, &read);
                }
                scratch
            }
            _ => self.value(node, scratch),
        }
    }

    /// The variable gets the value only once that has been checked.
    fn typed_assignment(
        &mut self,
        node: &Expression,
        operator: Option<ArithmeticOperator>,
        [target, value]: [&Expression; 2],
        scratch: Atom,
        (ty, what): (&ValueType, &str),
    ) -> Atom {
        let destination = self.destination(target, &[value]);
        let result = if let Some(operator) = operator {
            self.emit_for(target, Opcode::Mov, &[scratch.into(), destination.operand]);
            let right = self.atom(value);
            self.emit_for(node, opcode_of(operator), &[scratch.into(), right.into()]);
            scratch
        } else {
            self.value(value, scratch)
        };

        self.move_to(node.focus);
        let result = self.checked(result, scratch, ty, what);
        self.store(&destination, target, value, result);
        result
    }

    fn plain_assignment(&mut self, target: &Expression, value: &Expression, scratch: Atom) -> Atom {
        let destination = self.destination(target, &[value]);

        if let Some(variable @ Meaning::Local(_)) = self.resolution.meaning_of(target)
            && let Operand::Atom(local) = destination.operand
            && self.can_build_in(variable, value)
        {
            self.build_in(local, value);
            return local;
        }

        let result = self.value(value, scratch);
        self.store(&destination, target, value, result);
        result
    }

    /// Works the value out in the variable's own local. Debuggers are told from where on that has a part of it.
    fn build_in(&mut self, variable: Atom, value: &Expression) {
        let start = self.code.next_index();
        self.value_into(value, variable);

        let end = self.code.next_index();
        let first_write = (start..end).find(|&index| self.code.instruction(index).writes(variable));
        if let (Atom::Local(local), Some(first_write)) = (variable, first_write)
            && first_write + 1 < end
        {
            self.locals.note_half_assigned(local, first_write + 1..end);
        }
    }

    fn compound_assignment(
        &mut self,
        node: &Expression,
        operator: ArithmeticOperator,
        [target, value]: [&Expression; 2],
        scratch: Atom,
        is_used: bool,
    ) -> Atom {
        let destination = self.destination(target, &[value]);

        // The target's old value is the left operand. Reading it last is right only if the value cannot change it.
        let can_update_in_place = match destination.operand {
            Operand::Atom(variable) => self.survives(variable, &[value]),
            _ => !is_used && !self.has_effects(value),
        };
        if can_update_in_place {
            let right = self.atom(value);
            self.emit_for(node, opcode_of(operator), &[destination.operand, right.into()]);
            self.put_back(&destination);
            return if let Operand::Atom(variable) = destination.operand { variable } else { scratch };
        }

        self.emit_for(target, Opcode::Mov, &[scratch.into(), destination.operand]);
        let right = self.atom(value);
        self.emit_for(node, opcode_of(operator), &[scratch.into(), right.into()]);
        self.store(&destination, target, value, scratch);
        scratch
    }

    /// Stores `result`, which was computed by evaluating `value`.
    fn store(&mut self, destination: &Destination, target: &Expression, value: &Expression, result: Atom) {
        self.move_to(target.focus);
        if self.has_effects(value) {
            self.refresh_vector(destination);
        }
        self.emit(Opcode::Mov, &[destination.operand, result.into()]);
        self.put_back(destination);
    }
}
