//! Checks functions and their statements, and follows which of those can be reached.

use super::Checker;
use super::calls::describe;
use super::evident::{Detail, Evident, Fit, Wanted, kind};
use super::findings::Severity;
use crate::snake::bytecode::{Builtin, Constant};
use crate::snake::linker::{ExternalFunction, TopLevelKind};
use crate::snake::resolver::{Meaning, dotted_text};
use crate::snake::syntax::ast::{
    Expression, ExpressionKind, FunctionDeclaration, IfBranch, LoopStatement, Name, Statement, StatementKind,
    SwitchCase, TryStatement,
};
use crate::snake::syntax::{Span, with_stack};

/// Whether running code gets past a statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Passes {
    Never,
    /// Only if something has gone wrong, as when a `switch` on an enum meets no member of it.
    Hardly,
    Perhaps,
}

/// What is known of the innermost function.
#[derive(Default)]
pub(super) struct FunctionState<'a> {
    /// The function and the type of its result, if it has one.
    result: Option<(&'a FunctionDeclaration<'a>, Wanted<'a>)>,
    has_return: bool,
    /// Whether the innermost loop or `switch` has had a `break`.
    has_break: bool,
    /// Whether the innermost loop has had a `continue`.
    has_continue: bool,
}

impl<'a> Checker<'a, '_, '_> {
    pub(super) fn function(&mut self, function: &'a FunctionDeclaration<'a>) {
        let result = self.written(function.result).map(|wanted| (function, wanted));
        let outer = std::mem::replace(&mut self.function, FunctionState { result, ..Default::default() });
        if let Some((this, class)) = function.this.zip(self.class) {
            self.define(this, Evident::detailed(kind::OBJECT, Detail::Within(class)));
        }

        for parameter in function.parameters {
            if let Some(default) = parameter.default {
                let value = self.value(default);
                if let Some(wanted) = self.written(parameter.ty) {
                    let what = || format!("the default of `{}`", parameter.name.text);
                    self.findings.require(default.focus, value, wanted, Severity::Error, what);
                }
            }
            if let Some(wanted) = self.written(parameter.ty).filter(|_| parameter.is_rest)
                && matches!(wanted.fit(Evident::of(kind::ARRAY)), Fit::Never)
            {
                let message = || {
                    format!("the rest is an array, so its type is `array<{}>`", wanted.written.short_name())
                };
                self.findings.report(Severity::Error, parameter.name.span, message);
            }
            self.define(parameter.name, Evident::of(if parameter.is_rest { kind::ARRAY } else { kind::ANY }));
        }
        if self.statements(function.body) == Passes::Perhaps {
            self.check_end(function);
        }
        self.function = outer;
    }

    /// A function that reaches its end gives null.
    fn check_end(&mut self, function: &FunctionDeclaration) {
        let Some((_, wanted)) = self.function.result else { return };
        if matches!(wanted.fit(Evident::of(kind::NULL)), Fit::Possible) {
            return;
        }

        // Its conditions may cover every case, and a function that it calls last may be one that always fails.
        let ends_in_call = function.body.last().is_some_and(|last| self.calls_script_function(last));
        let (severity, reaches) = if self.function.has_return || ends_in_call {
            (Severity::Warning, "may reach")
        } else {
            (Severity::Error, "reaches")
        };
        self.findings.report(severity, function.last_token, || {
            format!("{} must return {}, but {reaches} its end", describe(function), wanted.described())
        });
    }

    fn calls_script_function(&self, statement: &Statement) -> bool {
        let StatementKind::Expressions([only]) = statement.kind else { return false };
        let ExpressionKind::Call { callee, .. } = only.kind else { return false };
        !matches!(self.resolution.meaning_of(callee), Some(Meaning::External(_)))
    }

    /// Notes what a local holds: its type's values, or else its first value if nothing replaces that.
    fn define(&mut self, name: Name, first: Evident<'a>) {
        let Some(Meaning::Local(id)) = self.resolution.meaning_of_name(name) else { return };
        let written = self.resolution.definition(id).ty;
        self.locals[id.0 as usize] = match self.written(written) {
            _ if written.is_none() && !self.is_reassigned[id.0 as usize] => first.as_name(),
            Some(_) if matches!(first.detail, Detail::Exactly(_)) && !self.is_reassigned[id.0 as usize] => {
                first
            }
            Some(wanted) => wanted.holds,
            None => Evident::UNKNOWN,
        };
    }

    fn statements(&mut self, statements: &'a [Statement<'a>]) -> Passes {
        let was_forgiven = self.findings.is_forgiven;
        let mut passes = Passes::Perhaps;
        let mut has_warned = false;
        for statement in statements {
            // A `break` after a `return` is a habit from other languages.
            let is_idle = matches!(statement.kind, StatementKind::Empty | StatementKind::Break);
            if passes == Passes::Never && !is_idle && !has_warned {
                self.findings.warn(statement.first_token, || "this code is never reached".to_owned());
                self.findings.is_forgiven = true;
                has_warned = true;
            }
            if passes != Passes::Never || !is_idle {
                passes = passes.min(self.statement(statement));
            }
        }
        self.findings.is_forgiven = was_forgiven;
        passes
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Passes {
        with_stack(|| match statement.kind {
            StatementKind::Variables(_) | StatementKind::Unpack { .. } | StatementKind::Function(_) => {
                self.declaration(statement.kind);
                Passes::Perhaps
            }
            StatementKind::Expressions(expressions) => {
                let mut passes = Passes::Perhaps;
                for expression in expressions {
                    self.effect(expression);
                    passes = passes.min(self.passes_call(expression));
                }
                passes
            }
            StatementKind::Block(body) | StatementKind::Atomic(body) => self.statements(body),
            StatementKind::If { branches, otherwise } => self.if_statement(branches, otherwise),
            StatementKind::Loop(parts) => self.loop_statement(parts),
            StatementKind::ForIn(parts) => {
                self.value(parts.collection);
                self.define(parts.item, Evident::UNKNOWN);
                self.loop_body(&parts.body);
                Passes::Perhaps
            }
            StatementKind::Try(parts) => self.try_statement(parts),
            StatementKind::Switch { subject, cases } => self.switch(subject, cases),
            StatementKind::Break => {
                self.function.has_break = true;
                Passes::Never
            }
            StatementKind::Continue => {
                self.function.has_continue = true;
                Passes::Never
            }
            StatementKind::Return(value) => {
                self.return_statement(statement.first_token, value);
                Passes::Never
            }
            StatementKind::Empty | StatementKind::Error(_) => Passes::Perhaps,
        })
    }

    fn declaration(&mut self, kind: StatementKind<'a>) {
        match kind {
            StatementKind::Variables(variables) => {
                for declarator in variables.declarators {
                    let value = self.first_value(declarator);
                    self.define(declarator.name, value);
                }
            }
            StatementKind::Unpack { value, .. } => {
                self.value(value);
            }
            StatementKind::Function(function) => {
                self.define(function.name, Evident::detailed(kind::FUNCTION, Detail::Closure(function)));
                self.function(function);
            }
            _ => {}
        }
    }

    fn passes_call(&self, node: &Expression) -> Passes {
        let ExpressionKind::Call { callee, arguments } = node.kind else { return Passes::Perhaps };
        let Some(Meaning::External(ExternalFunction::Builtin(builtin))) = self.resolution.meaning_of(callee)
        else {
            return Passes::Perhaps;
        };
        match (builtin, arguments.first()) {
            (Builtin::Error, _) => Passes::Never,
            (Builtin::Assert, Some(condition)) if truth_of(condition) == Some(false) => Passes::Hardly,
            _ => Passes::Perhaps,
        }
    }

    fn return_statement(&mut self, keyword: Span, node: Option<&'a Expression<'a>>) {
        self.function.has_return = true;
        let value = node.map_or(Evident::of(kind::NULL), |node| self.value(node));
        if let Some((function, wanted)) = self.function.result {
            let what = || format!("the result of {}", describe(function));
            self.findings.require(
                node.map_or(keyword, |node| node.focus),
                value,
                wanted,
                Severity::Error,
                what,
            );
        }
    }

    fn condition(&mut self, node: &'a Expression<'a>) {
        self.check_not_assignment(node);
        self.value(node);
    }

    fn if_statement(&mut self, branches: &'a [IfBranch<'a>], otherwise: Option<&'a Statement<'a>>) -> Passes {
        let mut passes = Passes::Never;
        for branch in branches {
            self.condition(branch.condition);
            passes = passes.max(self.statement(&branch.body));
        }
        passes.max(otherwise.map_or(Passes::Perhaps, |body| self.statement(body)))
    }

    /// Gives whether a round gets to the next test, and whether it has a `break`.
    fn loop_body(&mut self, body: &'a Statement<'a>) -> (Passes, bool) {
        let outer_break = std::mem::take(&mut self.function.has_break);
        let outer_continue = std::mem::take(&mut self.function.has_continue);
        let passes = self.statement(body);
        let has_continue = std::mem::replace(&mut self.function.has_continue, outer_continue);
        let has_break = std::mem::replace(&mut self.function.has_break, outer_break);
        (if has_continue { Passes::Perhaps } else { passes }, has_break)
    }

    fn loop_statement(&mut self, parts: &'a LoopStatement<'a>) -> Passes {
        if let Some(setup) = &parts.setup {
            self.statement(setup);
        }
        if let Some(condition) = parts.condition {
            self.condition(condition);
        }
        let (round, has_break) = self.loop_body(&parts.body);
        if let Some(update) = &parts.update {
            self.statement(update);
        }

        match parts.condition.map_or(Some(true), truth_of) {
            _ if has_break => Passes::Perhaps,
            Some(true) => Passes::Never,
            _ if parts.tests_first => Passes::Perhaps,
            _ => round,
        }
    }

    fn try_statement(&mut self, parts: &'a TryStatement<'a>) -> Passes {
        let was_forgiven = std::mem::replace(&mut self.findings.is_forgiven, true);
        let body = self.statement(&parts.body);
        self.findings.is_forgiven = was_forgiven;

        // Naming the error is a matter of form, so it need not be used.
        if let Some(Meaning::Local(id)) = parts.error.and_then(|name| self.resolution.meaning_of_name(name)) {
            self.is_read[id.0 as usize] = true;
        }
        body.max(self.statement(&parts.handler))
    }

    fn switch(&mut self, subject: &'a Expression<'a>, cases: &'a [SwitchCase<'a>]) -> Passes {
        self.value(subject);
        let outer_break = std::mem::take(&mut self.function.has_break);
        let mut last = Passes::Perhaps;
        for case in cases {
            if let Some(value) = case.value {
                self.value(value);
            }
            last = self.statements(case.body);
            self.forget_locals_of(case);
        }

        let has_break = std::mem::replace(&mut self.function.has_break, outer_break);
        if has_break {
            Passes::Perhaps
        } else if cases.iter().any(|case| case.value.is_none()) {
            last
        } else if self.covers_an_enum(cases) {
            last.max(Passes::Hardly)
        } else {
            Passes::Perhaps
        }
    }

    /// They are in scope in the later cases, and a jump to one of those gives them no value.
    fn forget_locals_of(&mut self, case: &SwitchCase) {
        for statement in case.body {
            let StatementKind::Variables(variables) = statement.kind else { continue };
            for declarator in variables.declarators {
                if let Some(Meaning::Local(id)) = self.resolution.meaning_of_name(declarator.name) {
                    self.locals[id.0 as usize] = Evident::UNKNOWN;
                }
            }
        }
    }

    /// Whether the cases, which all differ, are as many as the members of the enum that the first is of.
    fn covers_an_enum(&self, cases: &'a [SwitchCase<'a>]) -> bool {
        let member_count = || {
            let ExpressionKind::Member { base, .. } = cases.first()?.value?.kind else { return None };
            let name = dotted_text(base)?;
            match self.linker.lookup(&name, self.ignore_case) {
                Some(found) if found.kind == TopLevelKind::Enum => {
                    Some(self.linker.program.enums[found.index as usize].members.len())
                }
                _ => Some(self.declarations.api?.enumeration(&name)?.members.len()),
            }
        };
        member_count().is_some_and(|count| cases.len() >= count)
    }
}

/// That of a literal.
fn truth_of(node: &Expression) -> Option<bool> {
    let ExpressionKind::Scalar(scalar) = node.kind else { return None };
    Some(Constant::from(scalar).is_true())
}
