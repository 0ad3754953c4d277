//! Compiles statements. Loops have their test at the bottom, so that a round takes one jump.

use foldhash::HashMap;

use super::generator::{FunctionGenerator, JumpTarget, LocalValue, PLACEHOLDER};
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand};
use crate::snake::linker::CodeLabel;
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::{
    Declarator, Expression, ExpressionKind, IfBranch, LoopStatement, Name, Statement, StatementKind,
    SwitchCase,
};

impl FunctionGenerator<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.move_to(statement.first_token);
        self.descend(|this| match statement.kind {
            StatementKind::Variables(variables) => {
                for declarator in variables.declarators {
                    this.declarator(declarator, variables.is_constant);
                }
            }
            StatementKind::Expressions(expressions) => {
                for expression in expressions {
                    this.effect(expression);
                }
            }
            StatementKind::Block(body) => this.in_scope(|this| this.statements(body)),
            StatementKind::Atomic(body) => this.atomic_block(body),
            StatementKind::If { branches, otherwise } => this.if_statement(branches, otherwise),
            StatementKind::Loop(parts) => {
                this.in_scope(|this| this.loop_statement(parts, statement.first_token))
            }
            StatementKind::ForIn { item, collection, body } => this.for_in(item, collection, body),
            StatementKind::Switch { subject, cases } => this.in_scope(|this| this.switch(subject, cases)),
            StatementKind::Break => {
                this.jump_out(statement, this.break_to, "`break` must be inside a loop or a `switch`");
            }
            StatementKind::Continue => {
                this.jump_out(statement, this.continue_to, "`continue` must be inside a loop")
            }
            StatementKind::Return(value) => this.return_statement(value),
            StatementKind::Empty | StatementKind::Error(_) => {}
        });
    }

    /// The body of an `if` or a loop.
    fn body(&mut self, body: &Statement) {
        self.in_scope(|this| this.statement(body));
    }

    fn atomic_block(&mut self, body: &[Statement]) {
        self.emit_builtin(Builtin::BeginAtomic, 0);
        self.atomic_depth += 1;
        self.in_scope(|this| this.statements(body));
        self.leave_atomic_blocks(self.atomic_depth - 1);
        self.atomic_depth -= 1;
    }

    /// Ends the `atomic` blocks that lie between here and a place which is in `depth` of them.
    fn leave_atomic_blocks(&mut self, depth: u32) {
        if self.code.is_reachable() {
            for _ in depth..self.atomic_depth {
                self.emit_builtin(Builtin::EndAtomic, 0);
            }
        }
    }

    fn target_here(&self, label: CodeLabel) -> JumpTarget {
        JumpTarget { label, atomic_depth: self.atomic_depth }
    }

    /// `break` or `continue`. `misplaced` is the error if there is nowhere to go.
    fn jump_out(&mut self, statement: &Statement, target: Option<JumpTarget>, misplaced: &str) {
        match target {
            Some(target) => {
                self.leave_atomic_blocks(target.atomic_depth);
                self.jump(target.label);
            }
            None => self.errors.report_with_focus(statement.span, statement.first_token, misplaced),
        }
    }

    pub(super) fn return_statement(&mut self, value: Option<&Expression>) {
        let result = match value {
            // The value is read inside the block, and kept where the end of the block will not overwrite it.
            Some(value) if self.atomic_depth > 0 => {
                let kept = self.locals.temporary();
                self.value_into(value, kept);
                kept.into()
            }
            Some(value) => self.last_operand(value),
            None => self.constant(Constant::Null).into(),
        };
        self.leave_atomic_blocks(0);
        if result != Operand::Atom(Atom::RetVal) {
            self.emit(Opcode::Mov, &[Atom::RetVal.into(), result]);
        }
        self.emit(Opcode::Ret, &[]);
    }

    fn declarator(&mut self, declarator: &Declarator, is_constant: bool) {
        let local = self.allocate(declarator.name);
        let mut atom = match declarator.value {
            Some(value) => self.value(value, local),
            None => self.constant(Constant::Int(0)),
        };

        let is_folded = is_constant && matches!(atom, Atom::Constant(_) | Atom::HostConstant(_));
        if !is_folded {
            self.copy(local, atom);
            atom = local;
        }

        let called_builtin = declarator.value.and_then(|value| self.called_builtin(value));
        let is_constant_vector = is_constant && called_builtin.is_some_and(Builtin::makes_vector);
        self.bring_into_scope(declarator.name, LocalValue { atom, is_constant_vector });
    }

    fn if_statement(&mut self, branches: &[IfBranch], otherwise: Option<&Statement>) {
        let end = self.code.new_label();
        for (index, branch) in branches.iter().enumerate() {
            let next_branch = self.code.new_label();
            self.branch(branch.condition, false, next_branch);
            self.body(&branch.body);

            let is_last = index + 1 == branches.len() && otherwise.is_none();
            if !is_last {
                self.jump(end);
            }
            self.code.place_if_used(next_branch);
        }

        if let Some(body) = otherwise {
            self.body(body);
        }
        self.code.place_if_used(end);
    }

    /// Compiles a loop's body, and gives the label that its `break`s jump to, which the caller places.
    fn loop_body(&mut self, body: &Statement) -> CodeLabel {
        let end = self.code.new_label();
        let next_round = self.code.new_label();

        let outer_break = self.break_to.replace(self.target_here(end));
        let outer_continue = self.continue_to.replace(self.target_here(next_round));
        self.body(body);
        self.break_to = outer_break;
        self.continue_to = outer_continue;

        self.code.place_if_used(next_round);
        end
    }

    fn loop_statement(&mut self, parts: &LoopStatement, keyword: Span) {
        let top = self.code.new_label();
        let test = self.code.new_label();
        let condition = parts.condition.filter(|condition| !is_true_scalar(condition));

        if let Some(setup) = &parts.setup {
            self.statement(setup);
        }
        if parts.tests_first && condition.is_some() {
            self.jump(test);
        }

        self.code.place(top);
        let end = self.loop_body(&parts.body);
        if let Some(update) = &parts.update {
            self.statement(update);
        }

        self.code.place_if_used(test);
        self.move_to(keyword);
        match condition {
            Some(condition) => self.branch(condition, true, top),
            None => self.jump(top),
        }
        self.code.place_if_used(end);
    }

    fn for_in(&mut self, name: Name, collection: &Expression, body: &Statement) {
        let items = self.locals.temporary();
        let index = self.locals.temporary();
        let walked = self.value(collection, items);
        let zero = self.constant(Constant::Int(0));
        self.emit_for(collection, Opcode::Items, &[items.into(), walked.into()]);
        self.copy(index, zero);

        let top = self.code.new_label();
        let test = self.code.new_label();
        self.jump(test);

        // The item is in scope in the body only, since before the first `Next` it has no value.
        self.code.place(top);
        let item = self.allocate(name);
        let end = self.in_scope(|this| {
            this.bring_into_scope(name, LocalValue { atom: item, is_constant_vector: false });
            this.loop_body(body)
        });

        self.code.place(test);
        self.emit_for(collection, Opcode::Next, &[item.into(), items.into(), index.into(), top.into()]);
        self.code.place_if_used(end);
    }

    fn switch(&mut self, subject: &Expression, cases: &[SwitchCase]) {
        let subject = self.atom(subject);
        let end = self.code.new_label();
        let labels = self.switch_tests(subject, cases, end);

        let outer_break = self.break_to.replace(self.target_here(end));
        for (case, label) in cases.iter().zip(labels) {
            self.code.place(label);
            self.statements(case.body);
        }
        self.break_to = outer_break;
        self.code.place_if_used(end);
    }

    /// Emits the jumps that pick a case, and gives each case's label.
    fn switch_tests(&mut self, subject: Atom, cases: &[SwitchCase], end: CodeLabel) -> Vec<CodeLabel> {
        let mut labels = Vec::new();
        let mut no_match = end;
        let mut earlier_cases = HashMap::default();

        for case in cases {
            let label = self.code.new_label();
            labels.push(label);

            let mut tested = None;
            if let Some(value) = case.value {
                let atom = self.case_value(value);
                self.emit(Opcode::JE, &[subject.into(), atom.into(), label.into()]);
                tested = Some(self.known(atom).cloned().map_or(atom, |value| self.constant(value)));
            } else {
                no_match = label;
            }

            let earlier = earlier_cases.insert(tested, case.first_token);
            if let Some(earlier) = earlier
                && tested != Some(PLACEHOLDER)
            {
                self.report_repeated_case(case, earlier);
            }
        }

        self.jump(no_match);
        labels
    }

    fn report_repeated_case(&mut self, case: &SwitchCase, earlier: Span) {
        let what = if case.value.is_some() { "this `case`" } else { "a `default`" };
        let line = self.errors.lines().line_of(earlier.start);
        let message = format!("the `switch` already has {what}, on line {line}");
        self.errors.report_with_focus(case.span, case.first_token, message);
    }

    fn case_value(&mut self, value: &Expression) -> Atom {
        let first_instruction = self.code.next_index();
        let atom = self.descend(|this| this.atom(value));

        let is_constant = match atom {
            Atom::Global(index) => self.linker.program.globals[index as usize].constant,
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::Function(_) => true,
            Atom::Local(_) | Atom::RetVal | Atom::SelfEntity => false,
        };
        let needs_code = self.code.next_index() != first_instruction;
        if is_constant && !needs_code {
            return atom;
        }

        let has_error =
            matches!(value.kind, ExpressionKind::Error(_)) || self.errors.has_recent_error_in(value.span);
        if has_error { PLACEHOLDER } else { self.error(value, "a `case` must be a constant") }
    }
}

/// Whether it is a condition such as that of `while (true)`, which needs no test.
fn is_true_scalar(condition: &Expression) -> bool {
    matches!(condition.kind, ExpressionKind::Scalar(value) if Constant::from(value).is_true())
}
