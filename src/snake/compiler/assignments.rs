//! Compiles `=`, compound assignments, `++` and `--`.
//!
//! Vectors are values, so `body.at.x = 5` has to copy `body.at`, change the copy, and put it back.

use super::expressions::opcode_of;
use super::generator::{FunctionGenerator, PLACEHOLDER};
use crate::snake::bytecode::{Atom, Initial, Opcode, Operand};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{ArithmeticOperator, Expression, ExpressionKind, Name};

/// Somewhere to store, with everything that leads to it evaluated.
#[derive(Clone, Copy)]
struct Destination {
    operand: Operand,
    write_back: Option<WriteBack>,
}

/// For a destination such as `holder.x`, where the holder is itself a member or an element.
#[derive(Clone, Copy)]
struct WriteBack {
    holder: Operand,
    /// The temporary with the holder's value. If that is a vector, it is a copy, and has to be put back.
    copy: Atom,
}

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
            ExpressionKind::Assign { operator: None, target, value } => {
                self.plain_assignment(target, value, scratch)
            }
            ExpressionKind::Assign { operator: Some(operator), target, value } => {
                self.compound_assignment(node, operator, [target, value], scratch, is_used)
            }
            ExpressionKind::Increment { target, is_decrement, is_postfix } => {
                let destination = self.destination(target, &[]);
                let read = [scratch.into(), destination.operand];
                let opcode = if is_decrement { Opcode::Dec } else { Opcode::Inc };

                self.move_to(node.focus);
                if is_used && is_postfix {
                    self.emit(Opcode::Mov, &read);
                }
                self.emit(opcode, &[destination.operand]);
                if is_used && !is_postfix {
                    self.emit(Opcode::Mov, &read);
                }
                self.put_back(destination);
                scratch
            }
            _ => self.value(node, scratch),
        }
    }

    fn plain_assignment(&mut self, target: &Expression, value: &Expression, scratch: Atom) -> Atom {
        let destination = self.destination(target, &[value]);

        if let Some(variable @ Meaning::Local(_)) = self.resolution.meaning_of(target)
            && let Operand::Atom(local) = destination.operand
            && self.can_build_in(variable, value)
        {
            self.value_into(value, local);
            return local;
        }

        let result = self.value(value, scratch);
        self.store(destination, target, value, result);
        result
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
            self.put_back(destination);
            return if let Operand::Atom(variable) = destination.operand { variable } else { scratch };
        }

        self.emit_for(target, Opcode::Mov, &[scratch.into(), destination.operand]);
        let right = self.atom(value);
        self.emit_for(node, opcode_of(operator), &[scratch.into(), right.into()]);
        self.store(destination, target, value, scratch);
        scratch
    }

    /// Stores `result`, which was computed by evaluating `value`.
    fn store(&mut self, destination: Destination, target: &Expression, value: &Expression, result: Atom) {
        self.move_to(target.focus);

        // Evaluating the value may have changed the vector's other parts, as a host function may move an entity, so
        // the copy is read again.
        if let Some(WriteBack { holder: holder @ Operand::Member(..), copy }) = destination.write_back
            && self.has_effects(value)
        {
            self.emit(Opcode::PutBack, &[copy.into(), holder]);
        }

        self.emit(Opcode::Mov, &[destination.operand, result.into()]);
        self.put_back(destination);
    }

    fn put_back(&mut self, destination: Destination) {
        if let Some(WriteBack { holder, copy }) = destination.write_back {
            self.emit(Opcode::PutBack, &[holder, copy.into()]);
        }
    }

    /// Evaluates the way to `target`, so that it still leads there after `later` has been evaluated.
    fn destination(&mut self, target: &Expression, later: &[&Expression]) -> Destination {
        let is_known_to_be_lost = self.warn_if_part_of_copy(target);
        let operand = match (self.resolution.meaning_of(target), target.kind) {
            // The resolver has made every name that cannot be assigned to invalid.
            (Some(meaning), _) => self.named_value(target, meaning).into(),
            (None, ExpressionKind::Member { base, name }) if name.is_vector_part() => {
                return self.vector_part(target, base, name, later, is_known_to_be_lost);
            }
            (None, ExpressionKind::Member { .. } | ExpressionKind::Element { .. }) => {
                self.access(target, later)
            }
            (None, _) => {
                self.error(target, "only a variable, a member or an element can be assigned to").into()
            }
        };
        Destination { operand, write_back: None }
    }

    /// A member that might be a vector's.
    fn vector_part(
        &mut self,
        target: &Expression,
        base: &Expression,
        part: Name,
        later: &[&Expression],
        is_known_to_be_lost: bool,
    ) -> Destination {
        let copy = self.locals.temporary();
        let mut write_back = None;

        let variable = match base.kind {
            ExpressionKind::Member { .. } | ExpressionKind::Element { .. } => {
                let holder = self.access(base, later);
                self.emit_for(base, Opcode::Mov, &[copy.into(), holder]);
                write_back = Some(WriteBack { holder, copy });
                copy
            }
            ExpressionKind::Name(name) => {
                if self.is_constant_vector(name) {
                    self.error(base, format!("`{}` is a constant, and cannot be changed", name.text));
                }
                // A variable is not copied for the sake of `later`. If it held a vector, the write would be lost.
                self.base(base, copy, &[])
            }
            _ => {
                self.value_into(base, copy);
                if !is_known_to_be_lost {
                    self.check_for_temporary_vector(target, base, copy);
                }
                copy
            }
        };
        Destination { operand: self.member(variable, part), write_back }
    }

    /// The operand for a member or an element, which stays good after `later` has been evaluated.
    fn access(&mut self, target: &Expression, later: &[&Expression]) -> Operand {
        let scratch = self.locals.temporary();
        match target.kind {
            ExpressionKind::Member { base, name } => {
                let base = self.base(base, scratch, later);
                self.member(base, name)
            }
            ExpressionKind::Element { base, index } => {
                let after_base = [&[index], later].concat();
                let base = self.base(base, scratch, &after_base);

                let index_scratch = self.locals.temporary();
                let index = self.lasting_value(index, index_scratch, later);
                Operand::Element(base, index)
            }
            _ => PLACEHOLDER.into(),
        }
    }

    fn is_constant_vector(&self, name: Name) -> bool {
        let atom = match self.resolution.meaning_of_name(name) {
            Some(Meaning::Local(id)) => return self.local_values[&id].is_constant_vector,
            Some(Meaning::TopLevel(top_level)) => Atom::from(top_level),
            _ => return false,
        };
        let Atom::Global(index) = atom else { return false };

        let global = &self.linker.program.globals[index as usize];
        global.constant && matches!(&global.initial, Initial::Literal(value) if value.as_vector().is_some())
    }
}
