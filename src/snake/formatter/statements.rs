//! The style of statements.
//!
//! A block of one statement stays on its line if it was written so and fits, and so does a body with no braces. The blocks
//! of one `if` or `try` are broken together.

use super::layout::{Group, GroupId, LineEnd};
use super::lists::ListStyle;
use super::writer::{Separator, Writer};
use crate::snake::syntax::ast::{
    Expression, ForInStatement, IfBranch, LoopStatement, Statement, StatementKind, SwitchCase, TryStatement,
};
use crate::snake::syntax::{Keyword, TokenKind, with_stack};

/// For whatever has blocks.
pub const STRICT: Group = Group { is_strict: true, leader: None, stands_apart: false, is_broken: None };

impl Writer<'_> {
    /// If a comment ends the line, the brace is not indented.
    pub fn space_before_brace(&mut self, group: GroupId) {
        self.separate(Separator::new(group, LineEnd::Never).unindented());
    }

    /// From `{` to `}`. `write_member` takes each thing between them.
    pub fn braces(&mut self, group: GroupId, mut write_member: impl FnMut(&mut Self)) {
        let close = self.next().partner;
        self.token();
        if self.position == close && self.next().comments.is_empty() {
            return self.token();
        }

        let separator = Separator::new(group, LineEnd::WithGroup);
        let first = self.position;
        self.break_group_if(group, self.next().follows_line_end());
        while self.position < close {
            if self.position == first {
                self.separate(separator);
            } else if !self.at(TokenKind::Semicolon) {
                self.break_group_if(group, true);
                self.separate(separator.between_items());
            }
            write_member(self);
        }
        self.separate(separator.before_closing());
        self.token();
    }

    pub fn block(&mut self, statements: &[Statement], group: GroupId) {
        let mut statements = statements.iter();
        self.braces(group, |this| this.statement(statements.next().expect("the block has been parsed")));
    }

    fn statement(&mut self, statement: &Statement) {
        with_stack(|| {
            self.group(STRICT, |this, group| {
                this.statement_without_semicolon(statement, group);
                this.tokens_until(statement.span.end);
            })
        });
    }

    fn statement_without_semicolon(&mut self, statement: &Statement, group: GroupId) {
        match statement.kind {
            StatementKind::Variables(variables) => self.variables(&variables),
            StatementKind::Unpack { value, .. } => {
                self.token();
                self.space();
                self.list(ListStyle::Filled, |this, _, _| this.token());
                self.assigned_value(value);
            }
            StatementKind::Function(function) => self.function(function, group),
            StatementKind::Expressions(expressions) => {
                for (index, expression) in expressions.iter().enumerate() {
                    if index > 0 {
                        self.token();
                        self.space();
                    }
                    self.expression(expression);
                }
            }
            StatementKind::Block(statements) => self.block(statements, group),
            StatementKind::Atomic(statements) => {
                self.token();
                self.space_before_brace(group);
                self.block(statements, group);
            }
            StatementKind::If { branches, otherwise } => self.if_statement(branches, otherwise, group),
            StatementKind::Loop(looped) if looped.tests_first => self.loop_statement(looped, group),
            StatementKind::Loop(looped) => self.do_statement(looped, group),
            StatementKind::ForIn(looped) => self.for_in(looped, group),
            StatementKind::Try(attempt) => self.try_statement(attempt, group),
            StatementKind::Switch { subject, cases } => self.switch(subject, cases, group),
            StatementKind::Return(Some(value)) => {
                self.token();
                self.space();
                self.expression(value);
            }
            StatementKind::Return(None)
            | StatementKind::Break
            | StatementKind::Continue
            | StatementKind::Empty
            | StatementKind::Error(_) => {}
        }
    }

    /// A keyword, and an expression in parentheses.
    fn heading(&mut self, condition: &Expression) {
        self.token();
        self.space();
        self.bracketed(condition);
    }

    /// A heading and the body that it rules, as part of the statement that is `group`.
    fn clause(&mut self, body: &Statement, group: GroupId, write_heading: impl FnOnce(&mut Self)) {
        self.group(Group::default(), |this, clause| {
            write_heading(this);
            match body.kind {
                StatementKind::Block(statements) => {
                    this.space_before_brace(group);
                    this.block(statements, group);
                }
                StatementKind::Empty => this.token(),
                _ => {
                    // Its `else` would otherwise seem to belong to this heading.
                    let has_else = matches!(body.kind, StatementKind::If { branches, otherwise }
                        if branches.len() > 1 || otherwise.is_some());
                    this.break_group_if(clause, has_else || this.next().follows_line_end());
                    this.separate(Separator::new(clause, LineEnd::WithGroup));
                    this.statement(body);
                }
            }
        });
    }

    /// What comes before the `else`, `while` or `catch` that follows a body.
    fn separate_from_body(&mut self, body: &Statement, group: GroupId) {
        let line_end =
            if matches!(body.kind, StatementKind::Block(_)) { LineEnd::Never } else { LineEnd::Always };
        self.separate(Separator::new(group, line_end).unindented());
    }

    fn if_statement(&mut self, branches: &[IfBranch], otherwise: Option<&Statement>, group: GroupId) {
        for (index, branch) in branches.iter().enumerate() {
            self.clause(&branch.body, group, |this| {
                if index > 0 {
                    this.token();
                    this.space();
                }
                this.heading(branch.condition);
            });
            if index + 1 < branches.len() || otherwise.is_some() {
                self.separate_from_body(&branch.body, group);
            }
        }
        if let Some(body) = otherwise {
            self.clause(body, group, Self::token);
        }
    }

    fn loop_statement(&mut self, looped: &LoopStatement, group: GroupId) {
        self.clause(&looped.body, group, |this| match looped.condition {
            Some(condition) if this.at(TokenKind::Keyword(Keyword::While)) => this.heading(condition),
            _ => this.group(Group::default(), |this, heading| this.three_part_heading(looped, heading)),
        });
    }

    fn three_part_heading(&mut self, looped: &LoopStatement, heading: GroupId) {
        self.token();
        self.space();
        self.token();
        if let Some(setup) = &looped.setup {
            self.statement(setup);
        }
        // A declaration has taken its own `;`.
        if looped.setup.is_none_or(|setup| matches!(setup.kind, StatementKind::Expressions(_))) {
            self.token();
        }
        if let Some(condition) = looped.condition {
            self.separate(Separator::new(heading, self.kept_or(LineEnd::IfNeeded)));
            self.expression(condition);
        }
        self.token();
        if let Some(update) = &looped.update {
            self.separate(Separator::new(heading, self.kept_or(LineEnd::IfNeeded)));
            self.statement(update);
        }
        self.token();
    }

    fn do_statement(&mut self, looped: &LoopStatement, group: GroupId) {
        self.clause(&looped.body, group, Self::token);
        self.separate_from_body(&looped.body, group);
        self.heading(looped.condition.expect("a `do` has a condition"));
    }

    fn for_in(&mut self, looped: &ForInStatement, group: GroupId) {
        self.clause(&looped.body, group, |this| {
            this.token();
            this.space();
            this.token();
            this.token();
            if looped.key.is_some() {
                this.space();
                this.tokens_until(looped.item.span.start);
            }
            this.space();
            this.token();
            this.declared_type(looped.item_type);
            this.spaced_token();
            this.expression(looped.collection);
            this.token();
        });
    }

    fn try_statement(&mut self, attempt: &TryStatement, group: GroupId) {
        self.clause(&attempt.body, group, Self::token);
        self.separate_from_body(&attempt.body, group);
        self.clause(&attempt.handler, group, |this| {
            this.token();
            if attempt.error.is_some() {
                this.space();
                this.tokens_until(attempt.handler.span.start);
            }
        });
    }

    /// A comment after a case's last statement belongs to that case if the source indents it further than the label.
    fn switch(&mut self, subject: &Expression, cases: &[SwitchCase], group: GroupId) {
        self.heading(subject);
        self.space_before_brace(group);
        if cases.is_empty() {
            return self.block(&[], group);
        }

        self.token();
        let new_line = Separator::new(group, LineEnd::Always);
        let mut claim = None;
        for case in cases {
            self.separate(
                if claim.is_some() { new_line.between_items() } else { new_line }.with_comment_claim(claim),
            );
            let indent = self.next().blanks.indent;
            self.group(STRICT, |this, case_group| {
                this.case(case, case_group);
                claim = Some((case_group, indent));
            });
        }
        self.separate(new_line.before_closing().with_comment_claim(claim));
        self.token();
    }

    /// Its statements stay on the label's line if they were all written there, and fit.
    fn case(&mut self, case: &SwitchCase, group: GroupId) {
        self.token();
        if let Some(value) = case.value {
            self.space();
            self.expression(value);
        }
        self.token();

        if let [Statement { kind: StatementKind::Block(statements), .. }] = case.body {
            self.space_before_brace(group);
            return self.block(statements, group);
        }
        for (index, statement) in case.body.iter().enumerate() {
            let separator = Separator::new(group, LineEnd::WithGroup);
            self.break_group_if(group, self.next().follows_line_end());
            self.separate(if index == 0 { separator } else { separator.between_items() });
            self.statement(statement);
        }
    }
}
