//! Compiles an expression for its value.

use super::folding;
use super::generator::{Generator, Node};
use crate::snake::bytecode::{Atom, Constant, Opcode, Operand};
use crate::snake::syntax::ast::{Arithmetic, ExpressionKind, Scalar, Unary};

/// Items of a literal that go through the stack; the rest are added one by one, so a long literal needs little.
const STACKED_ITEMS: usize = 64;

pub(super) fn opcode_of(operator: Arithmetic) -> Opcode {
    match operator {
        Arithmetic::Power => Opcode::Exp,
        Arithmetic::Multiply => Opcode::Mul,
        Arithmetic::Divide => Opcode::Div,
        Arithmetic::Remainder => Opcode::Mod,
        Arithmetic::Add => Opcode::Add,
        Arithmetic::Subtract => Opcode::Sub,
        Arithmetic::ShiftLeft => Opcode::ShL,
        Arithmetic::ShiftRight => Opcode::ShR,
        Arithmetic::And => Opcode::And,
        Arithmetic::Xor => Opcode::XOr,
        Arithmetic::Or => Opcode::Or,
        Arithmetic::Join => Opcode::Concat,
    }
}

impl<'a> Generator<'a, '_, '_> {
    /// Evaluates `node` and says where the result is: in `scratch`, a local that it may overwrite at any point, or
    /// in a variable, a constant or `_RetVal`. It is never in any other temporary.
    pub(super) fn value(&mut self, node: Node<'a>, scratch: Atom) -> Atom {
        self.descend(|this| match this.operand(node, scratch) {
            Operand::Atom(atom) => atom,
            access => {
                this.emit_at(node.position, Opcode::Mov, &[scratch.into(), access]);
                scratch
            }
        })
    }

    /// Evaluates `node`, in a new temporary if it needs one.
    pub(super) fn atom(&mut self, node: Node<'a>) -> Atom {
        let scratch = self.locals.temporary();
        self.value(node, scratch)
    }

    pub(super) fn value_into(&mut self, node: Node<'a>, local: Atom) {
        let atom = self.value(node, local);
        self.copy(local, atom);
    }

    /// Evaluates `node` but for a last member or element, which the very next instruction must read.
    pub(super) fn last_operand(&mut self, node: Node<'a>) -> Operand {
        let scratch = self.locals.temporary();
        let operand = self.operand(node, scratch);
        if !matches!(operand, Operand::Atom(_)) || node.position.line != self.position.line {
            self.position = node.position;
        }
        operand
    }

    pub(super) fn push(&mut self, node: Node<'a>) {
        self.descend(|this| {
            let operand = this.last_operand(node);
            this.emit(Opcode::Push, &[operand]);
        });
    }

    fn operand(&mut self, node: Node<'a>, scratch: Atom) -> Operand {
        if let Some(atom) = self.named_value(node) {
            return atom.into();
        }
        Operand::Atom(match node.kind {
            ExpressionKind::Member(base, name) => {
                let base = self.base(base, scratch, &[]);
                return self.member(base, name);
            }
            ExpressionKind::Element(base, index) => {
                return Operand::Element(self.base(base, scratch, &[index]), self.atom(index));
            }
            ExpressionKind::Scalar(scalar) => self.constant(scalar.into()),
            ExpressionKind::SelfEntity => Atom::SelfEntity,
            ExpressionKind::Name(_) | ExpressionKind::Invalid => Atom::RetVal,
            ExpressionKind::Array(items) => self.array(node, items, scratch),
            ExpressionKind::Map(entries) => self.map(node, entries, scratch),
            ExpressionKind::Zeros(length) => self.zeros(node, length, scratch),
            ExpressionKind::Unary(operator, operand) => self.unary(node, operator, operand, scratch),
            ExpressionKind::Arithmetic(operator, left, right) => {
                self.arithmetic(node, operator, [left, right], scratch)
            }
            ExpressionKind::Comparison(..) | ExpressionKind::And(..) | ExpressionKind::Or(..) => {
                self.choose(scratch, |this, no| this.branch(node, false, no), None)
            }
            ExpressionKind::Conditional(condition, yes, no) => {
                self.choose(scratch, |this, label| this.branch(condition, false, label), Some((yes, no)))
            }
            ExpressionKind::Assign(..) | ExpressionKind::Step { .. } => self.assignment(node, Some(scratch)),
            ExpressionKind::Call(callee, arguments) => self.call(node, callee, arguments),
        })
    }

    /// Evaluates `node` to a variable, as the base of a member or element must be.
    pub(super) fn base(&mut self, node: Node<'a>, scratch: Atom, later: &[Node<'a>]) -> Atom {
        let atom = self.lasting_value(node, scratch, later);
        if atom.is_variable() { atom } else { self.copy(scratch, atom) }
    }

    pub(super) fn member(&mut self, base: Atom, name: &str) -> Operand {
        Operand::Member(base, self.linker.constant(Constant::String(name.into())))
    }

    fn unary(&mut self, node: Node<'a>, operator: Unary, operand: Node<'a>, scratch: Atom) -> Atom {
        let atom = self.value(operand, scratch);
        if let Some(folded) = self.known(atom).and_then(|known| folding::unary(operator, known)) {
            return self.constant(folded);
        }
        let (opcode, factor) = match operator {
            Unary::Not => {
                return self.choose(
                    scratch,
                    |this, no| this.emit(Opcode::JT, &[atom.into(), no.into()]),
                    None,
                );
            }
            Unary::Negate => (Opcode::Neg, None),
            Unary::Complement => (Opcode::Not, None),
            Unary::Plus => (Opcode::Mul, Some(self.constant(Constant::Int(1)))),
        };
        let operands: Vec<_> =
            [self.copy(scratch, atom)].into_iter().chain(factor).map(Operand::Atom).collect();
        self.emit_at(node.position, opcode, &operands);
        scratch
    }

    fn arithmetic(
        &mut self,
        node: Node<'a>,
        operator: Arithmetic,
        [left, right]: [Node<'a>; 2],
        scratch: Atom,
    ) -> Atom {
        let (left, right) = (self.lasting_value(left, scratch, &[right]), self.atom(right));
        let known = self.known(left).zip(self.known(right));
        if let Some(folded) = known.and_then(|(left, right)| folding::arithmetic(operator, left, right)) {
            return self.constant(folded);
        }
        self.position = node.position;
        self.copy(scratch, left);
        self.emit(opcode_of(operator), &[scratch.into(), right.into()]);
        scratch
    }

    fn zeros(&mut self, node: Node<'a>, length: Node<'a>, scratch: Atom) -> Atom {
        let count = self.value(length, scratch);
        if self.known(count).is_some_and(|known| !matches!(known, Constant::Int(0..))) {
            self.error(length.position, "an array's length must be an int, 0 or more");
        }
        self.emit_at(node.position, Opcode::Zeros, &[scratch.into(), count.into()]);
        scratch
    }

    fn array(&mut self, node: Node<'a>, items: &[Node<'a>], scratch: Atom) -> Atom {
        let (stacked, rest) = items.split_at(items.len().min(STACKED_ITEMS));
        stacked.iter().for_each(|item| self.push(item));
        self.emit_at(
            node.position,
            Opcode::NewArray,
            &[scratch.into(), Operand::Count(stacked.len() as u32)],
        );
        for item in rest {
            self.descend(|this| {
                let item = this.last_operand(item);
                this.emit(Opcode::Append, &[scratch.into(), item]);
            });
        }
        scratch
    }

    fn map(&mut self, node: Node<'a>, entries: &[(Scalar<'a>, Node<'a>)], scratch: Atom) -> Atom {
        let (stacked, rest) = entries.split_at(entries.len().min(STACKED_ITEMS));
        stacked.iter().for_each(|(_, item)| self.push(item));
        let shape = self.linker.shape(stacked.iter().map(|&(key, _)| key.into()));
        self.emit_at(node.position, Opcode::NewMap, &[scratch.into(), shape]);
        for &(key, item) in rest {
            self.descend(|this| {
                let (item, key) = (this.last_operand(item), this.constant(key.into()));
                this.emit(Opcode::Mov, &[Operand::Element(scratch, key), item]);
            });
        }
        scratch
    }
}
