//! Compiles an expression for its value.

use super::generator::{FunctionGenerator, PLACEHOLDER};
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand, PROPERTY_MEMBER};
use crate::snake::linker::{ConstantFormula, ExternalFunction, FilePosition, TopLevelKind, position_of};
use crate::snake::resolver::{Meaning, folding};
use crate::snake::syntax::ast::{
    ArithmeticOperator, EntryKey, Expression, ExpressionKind, MapLiteralEntry, Name, UnaryOperator,
};

/// How many items of a literal go through the stack. The rest are added one by one, so a long literal needs little
/// stack.
const STACKED_ITEMS: usize = 64;

pub(super) fn opcode_of(operator: ArithmeticOperator) -> Opcode {
    match operator {
        ArithmeticOperator::Power => Opcode::Exp,
        ArithmeticOperator::Multiply => Opcode::Mul,
        ArithmeticOperator::Divide => Opcode::Div,
        ArithmeticOperator::Remainder => Opcode::Mod,
        ArithmeticOperator::Add => Opcode::Add,
        ArithmeticOperator::Subtract => Opcode::Sub,
        ArithmeticOperator::ShiftLeft => Opcode::ShL,
        ArithmeticOperator::ShiftRight => Opcode::ShR,
        ArithmeticOperator::And => Opcode::And,
        ArithmeticOperator::Xor => Opcode::XOr,
        ArithmeticOperator::Or => Opcode::Or,
        ArithmeticOperator::Join => Opcode::Concat,
    }
}

impl FunctionGenerator<'_, '_> {
    /// Evaluates `node`, and says where the result is: in `scratch`, a local that it may overwrite at any point, or in
    /// a variable, a constant or `_RetVal`. It is never in any other temporary.
    pub(super) fn value(&mut self, node: &Expression, scratch: Atom) -> Atom {
        self.descend(|this| match this.operand(node, scratch) {
            Operand::Atom(atom) => atom,
            member_or_element => {
                this.emit_for(node, Opcode::Mov, &[scratch.into(), member_or_element]);
                scratch
            }
        })
    }

    /// Evaluates `node`, in a new temporary if it needs one.
    pub(super) fn atom(&mut self, node: &Expression) -> Atom {
        let scratch = self.locals.temporary();
        self.value(node, scratch)
    }

    pub(super) fn value_into(&mut self, node: &Expression, local: Atom) {
        let atom = self.value(node, local);
        self.copy(local, atom);
    }

    /// Evaluates `node`, except for a last member or element, which the very next instruction must read.
    pub(super) fn last_operand(&mut self, node: &Expression) -> Operand {
        let scratch = self.locals.temporary();
        let operand = self.operand(node, scratch);
        match operand {
            Operand::Atom(_) => self.move_to_line_of(node.focus),
            // Reading a member or an element can fail.
            _ => self.move_to(node.focus),
        }
        operand
    }

    pub(super) fn push(&mut self, node: &Expression) {
        self.descend(|this| {
            let operand = this.last_operand(node);
            this.emit(Opcode::Push, &[operand]);
        });
    }

    fn operand(&mut self, node: &Expression, scratch: Atom) -> Operand {
        if let Some(property) = self.static_property(node, scratch) {
            return property;
        }
        if let Some(meaning) = self.resolution.meaning_of(node) {
            return self.named_value(node, meaning, scratch);
        }

        let atom = match node.kind {
            ExpressionKind::Member { base, name } => {
                let base = self.base(base, scratch, &[]);
                return self.member(base, name);
            }
            ExpressionKind::Element { base, index } => {
                let base = self.base(base, scratch, &[index]);
                let index = self.atom(index);
                return Operand::Element(base, index);
            }
            ExpressionKind::Scalar(scalar) => self.constant(scalar.into()),
            ExpressionKind::SelfEntity => Atom::SelfEntity,
            ExpressionKind::Array(items) => self.array(node, items, scratch),
            ExpressionKind::Map(entries) => self.map(node, entries, scratch),
            ExpressionKind::Text(parts) => self.joined_text(node, parts, scratch),
            ExpressionKind::Formatted { value, format } => self.formatted(node, value, format),
            ExpressionKind::Function(function) => self.closure(function, scratch),
            ExpressionKind::Coalesce(value, fallback) => self.coalesce(value, fallback, scratch),
            ExpressionKind::OptionalChain(chain) => self.optional_chain(chain, scratch),
            ExpressionKind::NullGuard(guarded) => self.null_guard(guarded, scratch),
            ExpressionKind::Spread(_) => {
                self.error(node, "`...` goes only before the last argument of a call")
            }
            ExpressionKind::Zeros { length } => self.zeros(node, length, scratch),
            ExpressionKind::Unary(operator, operand) => self.unary(node, operator, operand, scratch),
            ExpressionKind::Arithmetic(operator, left, right) => {
                self.arithmetic(node, operator, left, right, scratch)
            }
            ExpressionKind::Comparison(..)
            | ExpressionKind::Is(..)
            | ExpressionKind::And(..)
            | ExpressionKind::Or(..) => {
                self.truth_value(scratch, |this, if_false| this.branch(node, false, if_false))
            }
            ExpressionKind::Conditional { condition, if_true, if_false } => {
                self.conditional(condition, if_true, if_false, scratch)
            }
            ExpressionKind::Assign { .. } | ExpressionKind::Increment { .. } => {
                self.assignment(node, scratch, true)
            }
            ExpressionKind::Call { callee, arguments } => self.call(node, callee, arguments),
            ExpressionKind::Name(_) | ExpressionKind::Error(_) => PLACEHOLDER,
        };
        atom.into()
    }

    /// The operand for the value of the static property that `node` names, if it names one.
    pub(super) fn static_property(&mut self, node: &Expression, scratch: Atom) -> Option<Operand> {
        let Meaning::HostConstant(constant) = self.resolution.meaning_of(node)? else { return None };
        if !self.linker.engine().is_property(constant) {
            return None;
        }
        let property = self.linker.host_constant(constant);
        self.copy(scratch, property);
        Some(Operand::Member(scratch, self.linker.constant(Constant::String(PROPERTY_MEMBER.into()))))
    }

    /// Where the value of a name is. It may be a dotted one, of a module, an enum or the engine.
    pub(super) fn named_value(&mut self, node: &Expression, meaning: Meaning, scratch: Atom) -> Operand {
        let atom = match meaning {
            Meaning::Local(id) | Meaning::Super(id) => return self.local_operand(id),
            Meaning::TopLevel(name) if name.kind == TopLevelKind::Enum => {
                self.enum_as_map(name.index, scratch)
            }
            Meaning::TopLevel(name) => self.linker.atom_of(name).unwrap_or(PLACEHOLDER),
            Meaning::HostConstant(constant) => self.linker.host_constant(constant),
            Meaning::External(function) => self.wrapper(node, function),
            Meaning::BuiltinConstant if let ExpressionKind::Name(name) = node.kind => {
                self.constant(Builtin::constant_named(name.text).expect("the resolver has found it"))
            }
            Meaning::BuiltinConstant | Meaning::Invalid => PLACEHOLDER,
        };
        atom.into()
    }

    fn wrapper(&mut self, node: &Expression, function: ExternalFunction) -> Atom {
        let parameters = self.linker.engine().signature(function).parameters_as_value();
        let parameters = parameters.expect("the resolver refuses a function that cannot be a value");

        let place = FilePosition { file: self.file, position: position_of(node.focus, self.errors.lines()) };
        match self.linker.wrapper(function, parameters, place) {
            Ok(wrapper) => wrapper,
            Err(problem) => self.error(node, problem),
        }
    }

    /// Evaluates `node` to a variable, as the base of a member or element must be. `later` is evaluated before its use.
    pub(super) fn base(&mut self, node: &Expression, scratch: Atom, later: &[&Expression]) -> Atom {
        let atom = self.lasting_value(node, scratch, later);
        if atom.is_variable() {
            return atom;
        }
        self.copy(scratch, atom);
        scratch
    }

    pub(super) fn member(&mut self, base: Atom, name: Name) -> Operand {
        let name = self.linker.constant(Constant::String(name.text.into()));
        Operand::Member(base, name)
    }

    fn unary(
        &mut self,
        node: &Expression,
        operator: UnaryOperator,
        operand: &Expression,
        scratch: Atom,
    ) -> Atom {
        let atom = self.value(operand, scratch);
        if let Some(folded) = self.known(atom).and_then(|known| folding::unary(operator, known)) {
            return self
                .linker
                .folded_constant(folded, [atom], |[operand]| ConstantFormula::Unary(operator, operand));
        }

        match operator {
            UnaryOperator::Not => {
                self.truth_value(scratch, |this, if_false| {
                    this.emit(Opcode::JT, &[atom.into(), if_false.into()])
                });
            }
            UnaryOperator::Negate => {
                self.copy(scratch, atom);
                self.emit_for(node, Opcode::Neg, &[scratch.into()]);
            }
            UnaryOperator::Complement => {
                self.copy(scratch, atom);
                self.emit_for(node, Opcode::Not, &[scratch.into()]);
            }
            // Multiplying by 1 changes no number or vector, and is an error for anything else.
            UnaryOperator::Plus => {
                let one = self.constant(Constant::Int(1));
                self.copy(scratch, atom);
                self.emit_for(node, Opcode::Mul, &[scratch.into(), one.into()]);
            }
        }
        scratch
    }

    fn arithmetic(
        &mut self,
        node: &Expression,
        operator: ArithmeticOperator,
        left: &Expression,
        right: &Expression,
        scratch: Atom,
    ) -> Atom {
        let left = self.lasting_value(left, scratch, &[right]);
        let right = self.atom(right);

        if let Some(known_left) = self.known(left)
            && let Some(known_right) = self.known(right)
            && let Some(folded) = folding::arithmetic(operator, known_left, known_right)
        {
            let formula = |[left, right]: [usize; 2]| ConstantFormula::Arithmetic(operator, left, right);
            return self.linker.folded_constant(folded, [left, right], formula);
        }

        self.move_to(node.focus);
        self.copy(scratch, left);
        self.emit(opcode_of(operator), &[scratch.into(), right.into()]);
        scratch
    }

    fn zeros(&mut self, node: &Expression, length: &Expression, scratch: Atom) -> Atom {
        let count = self.value(length, scratch);
        if self.known(count).is_some_and(|known| !matches!(known, Constant::Int(0..))) {
            self.error(length, "an array's length must be an int, 0 or more");
        }
        self.emit_for(node, Opcode::Zeros, &[scratch.into(), count.into()]);
        scratch
    }

    fn array(&mut self, node: &Expression, items: &[&Expression], scratch: Atom) -> Atom {
        let (stacked, rest) = items.split_at(items.len().min(STACKED_ITEMS));
        for item in stacked {
            self.push(item);
        }
        self.emit_for(node, Opcode::NewArray, &[scratch.into(), Operand::Count(stacked.len() as u32)]);

        for item in rest {
            self.descend(|this| {
                let item = this.last_operand(item);
                this.emit(Opcode::Append, &[scratch.into(), item]);
            });
        }
        scratch
    }

    fn map(&mut self, node: &Expression, entries: &[MapLiteralEntry], scratch: Atom) -> Atom {
        let keys: Vec<_> = entries.iter().take(STACKED_ITEMS).map_while(|entry| entry.key.fixed()).collect();
        let (stacked, rest) = entries.split_at(keys.len());
        for entry in stacked {
            self.push(entry.value);
        }
        let shape = self.linker.shape(keys.into_iter().map(Constant::from));
        self.emit_for(node, Opcode::NewMap, &[scratch.into(), shape]);

        for entry in rest {
            self.descend(|this| {
                let key = match entry.key {
                    EntryKey::Fixed(key) => this.constant(key.into()),
                    EntryKey::Computed(key) => {
                        let kept = this.locals.temporary();
                        this.lasting_value(key, kept, &[entry.value])
                    }
                };
                let value = this.last_operand(entry.value);
                this.emit(Opcode::Mov, &[Operand::Element(scratch, key), value]);
            });
        }
        scratch
    }
}
