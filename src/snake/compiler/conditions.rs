//! Compiles an expression for a jump.

use super::generator::{Generator, Node};
use crate::snake::assembly::Label;
use crate::snake::bytecode::{Atom, Constant, Opcode, Operand};
use crate::snake::syntax::ast::{Comparison, ExpressionKind, Unary};

/// The jumps taken when a comparison holds, and when it does not.
fn jumps_of(comparison: Comparison) -> (Opcode, Opcode) {
    match comparison {
        Comparison::Less => (Opcode::JL, Opcode::JNL),
        Comparison::Greater => (Opcode::JG, Opcode::JNG),
        Comparison::LessOrEqual => (Opcode::JLE, Opcode::JNLE),
        Comparison::GreaterOrEqual => (Opcode::JGE, Opcode::JNGE),
        Comparison::Equal => (Opcode::JE, Opcode::JNE),
        Comparison::NotEqual => (Opcode::JNE, Opcode::JE),
    }
}

impl<'a> Generator<'a, '_, '_> {
    /// Jumps to `target` if the truth of `node` is `when`, and else falls through.
    pub(super) fn branch(&mut self, node: Node<'a>, when: bool, target: Label) {
        if node.position.line != self.position.line {
            self.position = node.position;
        }
        self.descend(|this| match node.kind {
            ExpressionKind::Unary(Unary::Not, inner) => this.branch(inner, !when, target),
            ExpressionKind::And(left, right) => this.short_circuit([left, right], false, when, target),
            ExpressionKind::Or(left, right) => this.short_circuit([left, right], true, when, target),
            ExpressionKind::Comparison(comparison, left, right) => {
                let scratch = this.locals.temporary();
                let (left, right) = (this.lasting_value(left, scratch, &[right]), this.atom(right));
                let (holds, fails) = jumps_of(comparison);
                this.emit_at(
                    node.position,
                    if when { holds } else { fails },
                    &[left.into(), right.into(), target.into()],
                );
            }
            _ => {
                let operand = this.last_operand(node);
                let known = if let Operand::Atom(atom) = operand { this.known(atom) } else { None };
                match known.map(Constant::is_true) {
                    Some(truth) if truth == when => this.jump(target),
                    Some(_) => {}
                    None => this.emit(if when { Opcode::JT } else { Opcode::JF }, &[operand, target.into()]),
                }
            }
        });
    }

    /// `&&` or `||`, whose result is `decisive` as soon as its left side is.
    fn short_circuit(&mut self, [left, right]: [Node<'a>; 2], decisive: bool, when: bool, target: Label) {
        let skip = self.code.new_label();
        self.branch(left, decisive, if when == decisive { target } else { skip });
        self.branch(right, when, target);
        self.code.place_if_used(skip);
    }

    /// Puts the first of `choices` in `scratch`, or the second if `test` jumps. They default to `true` and `false`.
    pub(super) fn choose(
        &mut self,
        scratch: Atom,
        test: impl FnOnce(&mut Self, Label),
        choices: Option<(Node<'a>, Node<'a>)>,
    ) -> Atom {
        let arm = |this: &mut Self, first: bool| match choices {
            Some((yes, no)) => this.value_into(if first { yes } else { no }, scratch),
            None => {
                let truth = this.constant(Constant::Bool(first));
                this.copy(scratch, truth);
            }
        };
        let (otherwise, end) = (self.code.new_label(), self.code.new_label());
        test(self, otherwise);
        arm(self, true);
        self.jump(end);
        self.code.place(otherwise);
        arm(self, false);
        self.code.place_if_used(end);
        scratch
    }
}
