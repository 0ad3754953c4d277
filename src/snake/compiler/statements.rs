//! Compiles statements, but for declarations and loops.

use foldhash::HashMap;

use super::generator::{FunctionGenerator, JumpTarget, PLACEHOLDER};
use crate::snake::bytecode::{Atom, Builtin, Opcode};
use crate::snake::linker::{CodeLabel, Export};
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::{
    Expression, ExpressionKind, IfBranch, Statement, StatementKind, SwitchCase, TryStatement,
};

impl FunctionGenerator<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        self.move_to(statement.first_token);
        self.descend(|this| match statement.kind {
            StatementKind::Variables(variables) => {
                for declarator in variables.declarators {
                    this.declarator(declarator, variables.is_constant);
                }
            }
            StatementKind::Unpack { names, value, .. } => this.unpack(names, value),
            StatementKind::Function(function) => this.local_function(function),
            StatementKind::Try(parts) => this.try_statement(parts),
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
            StatementKind::ForIn(parts) => this.for_in(parts),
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
    pub(super) fn body(&mut self, body: &Statement) {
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
    pub(super) fn leave_atomic_blocks(&mut self, depth: u32) {
        if self.code.is_reachable() {
            for _ in depth..self.atomic_depth {
                self.emit_builtin(Builtin::EndAtomic, 0);
            }
        }
    }

    pub(super) fn target_here(&self, label: CodeLabel) -> JumpTarget {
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

    fn try_statement(&mut self, parts: &TryStatement) {
        let (handler, end) = (self.code.new_label(), self.code.new_label());
        self.emit(Opcode::Try, &[handler.into()]);
        self.try_depth += 1;
        self.statement(&parts.body);
        self.try_depth -= 1;
        self.emit(Opcode::EndTry, &[]);
        self.jump(end);

        self.code.place(handler);
        self.move_to(parts.handler.first_token);
        self.in_scope(|this| {
            let error = match parts.error {
                Some(name) => this.allocate(name),
                None => this.locals.temporary(),
            };
            this.emit(Opcode::Catch, &[error.into()]);
            if let Some(name) = parts.error {
                this.begin_variable(name, error);
            }
            this.statement(&parts.handler);
        });
        self.code.place_if_used(end);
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

    fn switch(&mut self, subject: &Expression, cases: &[SwitchCase]) {
        let subject = self.atom(subject);
        for statement in cases.iter().flat_map(|case| case.body) {
            self.make_boxes_early(statement);
        }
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
            Atom::ExternVariable(index) => {
                matches!(self.linker.export_of(index), Some(Export::Variable { is_constant: true }))
            }
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::Function(_) | Atom::ExternFunction(_) => true,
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
