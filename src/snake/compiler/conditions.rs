//! Compiles an expression for a jump, and the values that are chosen by one.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Constant, Opcode, Operand};
use crate::snake::linker::CodeLabel;
use crate::snake::syntax::ast::{ComparisonOperator, Expression, ExpressionKind, UnaryOperator};

/// The jump that is taken if the truth of the comparison is `when`. Because of NaN, "not less" is not "greater or
/// equal".
fn jump_of(comparison: ComparisonOperator, when: bool) -> Opcode {
    let (if_true, if_false) = match comparison {
        ComparisonOperator::Less => (Opcode::JL, Opcode::JNL),
        ComparisonOperator::Greater => (Opcode::JG, Opcode::JNG),
        ComparisonOperator::LessOrEqual => (Opcode::JLE, Opcode::JNLE),
        ComparisonOperator::GreaterOrEqual => (Opcode::JGE, Opcode::JNGE),
        ComparisonOperator::Equal => (Opcode::JE, Opcode::JNE),
        ComparisonOperator::NotEqual => (Opcode::JNE, Opcode::JE),
    };
    if when { if_true } else { if_false }
}

impl FunctionGenerator<'_, '_> {
    /// Jumps to `target` if the truth of `node` is `when`, and otherwise falls through.
    pub(super) fn branch(&mut self, node: &Expression, when: bool, target: CodeLabel) {
        self.move_to_line_of(node.focus);
        self.descend(|this| match node.kind {
            ExpressionKind::Unary(UnaryOperator::Not, inner) => this.branch(inner, !when, target),
            ExpressionKind::And(left, right) => this.short_circuit(left, right, false, when, target),
            ExpressionKind::Or(left, right) => this.short_circuit(left, right, true, when, target),
            ExpressionKind::Comparison(comparison, left, right) => {
                let scratch = this.locals.temporary();
                let left = this.lasting_value(left, scratch, &[right]);
                let right = this.atom(right);
                this.emit_for(node, jump_of(comparison, when), &[left.into(), right.into(), target.into()]);
            }
            ExpressionKind::Is(value, written) => {
                let value = this.atom(value);
                let ty = this.resolution.type_of(written).map(ToString::to_string);
                let operands = [value.into(), this.text(&ty.unwrap_or_default()), target.into()];
                this.emit_for(node, if when { Opcode::JIs } else { Opcode::JNIs }, &operands);
            }
            _ => this.branch_on_value(node, when, target),
        });
    }

    fn branch_on_value(&mut self, node: &Expression, when: bool, target: CodeLabel) {
        let operand = self.last_operand(node);

        // Both ways are kept for a live constant, since a reload may change it.
        if let Operand::Atom(atom @ Atom::Constant(_)) = operand
            && let Some(known) = self.known(atom)
        {
            if known.is_true() == when {
                self.jump(target);
            }
            return;
        }

        let opcode = if when { Opcode::JT } else { Opcode::JF };
        self.emit(opcode, &[operand, target.into()]);
    }

    /// `&&` or `||`. If the truth of the left side is `decisive`, that is the result, and the right side is skipped.
    fn short_circuit(
        &mut self,
        left: &Expression,
        right: &Expression,
        decisive: bool,
        when: bool,
        target: CodeLabel,
    ) {
        let skip = self.code.new_label();
        let once_decided = if when == decisive { target } else { skip };

        self.branch(left, decisive, once_decided);
        self.branch(right, when, target);
        self.code.place_if_used(skip);
    }

    /// Puts `true` in `scratch`, or `false` if `test` jumps to the label that it is given.
    pub(super) fn truth_value(&mut self, scratch: Atom, test: impl FnOnce(&mut Self, CodeLabel)) -> Atom {
        self.two_way(test, |this, truth| {
            let value = this.constant(Constant::Bool(truth));
            this.copy(scratch, value);
        });
        scratch
    }

    /// `condition ? if_true : if_false`
    pub(super) fn conditional(
        &mut self,
        condition: &Expression,
        if_true: &Expression,
        if_false: &Expression,
        scratch: Atom,
    ) -> Atom {
        self.two_way(
            |this, otherwise| this.branch(condition, false, otherwise),
            |this, truth| this.value_into(if truth { if_true } else { if_false }, scratch),
        );
        scratch
    }

    /// Lays out a test, the arm for `true` that it falls into, and the arm for `false` that it jumps to.
    fn two_way(&mut self, test: impl FnOnce(&mut Self, CodeLabel), arm: impl Fn(&mut Self, bool)) {
        let otherwise = self.code.new_label();
        let end = self.code.new_label();

        test(self, otherwise);
        arm(self, true);
        self.jump(end);

        self.code.place(otherwise);
        arm(self, false);
        self.code.place_if_used(end);
    }
}
