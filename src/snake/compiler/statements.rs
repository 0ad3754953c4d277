//! Compiles statements. Loops have their test at the bottom, so that a turn takes one jump.

use foldhash::HashMap;

use super::generator::{Generator, Node};
use super::locals::BindingKind;
use crate::snake::assembly::Label;
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand, Position};
use crate::snake::syntax::ast::{Case, Declaration, ExpressionKind, Loop, Name, Statement, StatementKind};

impl<'a> Generator<'a, '_, '_> {
    pub(super) fn statement(&mut self, statement: &Statement<'a>) {
        self.position = statement.position;
        self.descend(|this| match statement.kind {
            StatementKind::Declare(declarations) => declarations.iter().for_each(|&each| this.declare(each)),
            StatementKind::Evaluate(expressions) => expressions.iter().for_each(|each| this.effect(each)),
            StatementKind::Block(body) => {
                this.scoped(|this| body.iter().for_each(|each| this.statement(each)))
            }
            StatementKind::If(arms, otherwise) => this.conditional(arms, otherwise),
            StatementKind::Loop(looping) => this.scoped(|this| this.looping(looping, statement.position)),
            StatementKind::ForIn(item, collection, body) => {
                this.scoped(|this| this.for_in(item, collection, body))
            }
            StatementKind::Switch(subject, cases) => this.scoped(|this| this.switch(subject, cases)),
            StatementKind::Break => this.escape(this.break_to, "`break` must be inside a loop or a `switch`"),
            StatementKind::Continue => this.escape(this.continue_to, "`continue` must be inside a loop"),
            StatementKind::Return(value) => this.leave(value),
        });
    }

    fn scoped(&mut self, compile: impl FnOnce(&mut Self)) {
        self.locals.open_scope();
        compile(self);
        self.locals.close_scope();
    }

    fn escape(&mut self, target: Option<Label>, otherwise: &str) {
        match target {
            Some(target) => self.jump(target),
            None => self.errors.report(self.position, otherwise),
        }
    }

    pub(super) fn leave(&mut self, value: Option<Node<'a>>) {
        let result = match value {
            Some(value) => self.last_operand(value),
            None => self.constant(Constant::Null).into(),
        };
        if result != Operand::Atom(Atom::RetVal) {
            self.emit(Opcode::Mov, &[Atom::RetVal.into(), result]);
        }
        self.emit(Opcode::Ret, &[]);
    }

    fn declare(&mut self, Declaration { name, constant, value }: Declaration<'a>) {
        let slot = self.slot(name.text);
        let atom = match value {
            Some(value) => self.value(value, slot),
            None => self.constant(Constant::Int(0)),
        };
        let makes_vector = |value: Node<'a>| {
            use Builtin::{Quat, Vec2, Vec3, Vec4};
            matches!(value.kind, ExpressionKind::Call(callee, _) if matches!(self.builtin(callee), Some(Vec2 | Vec3 | Vec4 | Quat)))
        };
        let kind = match constant {
            false => BindingKind::Variable,
            true if value.is_some_and(makes_vector) => BindingKind::ConstantVector,
            true => BindingKind::Constant,
        };
        let folds_away = constant && matches!(atom, Atom::Constant(_) | Atom::HostConstant(_));
        let atom = if folds_away { atom } else { self.copy(slot, atom) };
        self.bind(name, atom, kind);
    }

    fn conditional(&mut self, arms: &[(Node<'a>, Statement<'a>)], otherwise: Option<&Statement<'a>>) {
        let end = self.code.new_label();
        for (index, (condition, body)) in arms.iter().enumerate() {
            let next = self.code.new_label();
            self.branch(condition, false, next);
            self.scoped(|this| this.statement(body));
            if index + 1 < arms.len() || otherwise.is_some() {
                self.jump(end);
            }
            self.code.place_if_used(next);
        }
        if let Some(body) = otherwise {
            self.scoped(|this| this.statement(body));
        }
        self.code.place_if_used(end);
    }

    /// Compiles a loop's body, and gives the label that its `break`s jump to.
    fn loop_body(&mut self, body: &Statement<'a>) -> Label {
        let (end, next) = (self.code.new_label(), self.code.new_label());
        let outer = (self.break_to.replace(end), self.continue_to.replace(next));
        self.scoped(|this| this.statement(body));
        (self.break_to, self.continue_to) = outer;
        self.code.place_if_used(next);
        end
    }

    fn looping(&mut self, looping: &Loop<'a>, position: Position) {
        let (top, test) = (self.code.new_label(), self.code.new_label());
        if let Some(setup) = &looping.setup {
            self.statement(setup);
        }
        let is_true = |node: Node| matches!(node.kind, ExpressionKind::Scalar(value) if Constant::from(value).is_true());
        let condition = looping.condition.filter(|condition| !is_true(condition));
        if looping.tests_first && condition.is_some() {
            self.jump(test);
        }
        self.code.place(top);
        let end = self.loop_body(&looping.body);
        if let Some(step) = &looping.step {
            self.statement(step);
        }
        self.code.place_if_used(test);
        self.position = position;
        match condition {
            Some(condition) => self.branch(condition, true, top),
            None => self.jump(top),
        }
        self.code.place_if_used(end);
    }

    fn for_in(&mut self, name: Name<'a>, collection: Node<'a>, body: &Statement<'a>) {
        let (items, index) = (self.locals.temporary(), self.locals.temporary());
        let (source, zero) = (self.value(collection, items), self.constant(Constant::Int(0)));
        self.emit_at(collection.position, Opcode::Items, &[items.into(), source.into()]);
        self.copy(index, zero);
        let item = self.slot(name.text);
        self.bind(name, item, BindingKind::Variable);

        let (top, test) = (self.code.new_label(), self.code.new_label());
        self.jump(test);
        self.code.place(top);
        let end = self.loop_body(body);
        self.code.place(test);
        self.emit_at(
            collection.position,
            Opcode::Next,
            &[item.into(), items.into(), index.into(), top.into()],
        );
        self.code.place_if_used(end);
    }

    fn switch(&mut self, subject: Node<'a>, cases: &[Case<'a>]) {
        let subject = self.atom(subject);
        let labels: Vec<Label> = cases.iter().map(|_| self.code.new_label()).collect();
        let (end, mut default, mut lines) = (self.code.new_label(), None, HashMap::default());
        for (case, &label) in cases.iter().zip(&labels) {
            let value = case.value.map(|value| self.case_value(value));
            match value {
                Some(value) => self.emit(Opcode::JE, &[subject.into(), value.into(), label.into()]),
                None => default = Some(label),
            }
            if let Some(line) =
                lines.insert(value, case.position.line).filter(|_| value != Some(Atom::RetVal))
            {
                let what = if value.is_some() { "this `case`" } else { "a `default`" };
                self.error(case.position, format!("the `switch` already has {what}, on line {line}"));
            }
        }
        self.jump(default.unwrap_or(end));
        let outer = self.break_to.replace(end);
        for (case, label) in cases.iter().zip(labels) {
            self.code.place(label);
            case.body.iter().for_each(|statement| self.statement(statement));
        }
        self.break_to = outer;
        self.code.place_if_used(end);
    }

    fn case_value(&mut self, value: Node<'a>) -> Atom {
        let (emitted, errors) = (self.code.instruction_count(), self.errors.count());
        let atom = self.descend(|this| this.atom(value));
        let is_constant = match atom {
            Atom::Global(index) => self.linker.program.globals[index as usize].constant,
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::Function(_) => true,
            Atom::Local(_) | Atom::RetVal | Atom::SelfEntity => false,
        };
        if is_constant && self.code.instruction_count() == emitted {
            atom
        } else if self.errors.count() > errors || matches!(value.kind, ExpressionKind::Invalid) {
            Atom::RetVal
        } else {
            self.error(value.position, "a `case` must be a constant")
        }
    }
}
