//! Resolves functions and statements, which open the scopes and declare the locals.

use super::{BodyResolver, Definition, DefinitionKind, LocalScopes, Meaning, Shadowing};
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::linker::TopLevelKind;
use crate::snake::names::is_reserved;
use crate::snake::syntax::ast::{
    Declarator, Expression, FunctionDeclaration, LoopStatement, Name, Statement, StatementKind, SwitchCase,
    VariableList,
};
use crate::snake::syntax::{Span, with_stack};

impl<'a> BodyResolver<'a, '_> {
    pub(super) fn global_value(&mut self, declarator: &Declarator<'a>) {
        let Some(value) = declarator.value else { return };

        if self.resolution.initializer_of(declarator.name, self.linker).is_some() {
            self.initializing = self.resolution.declared_index(declarator.name, TopLevelKind::Global);
            self.value(value);
            self.initializing = None;
        } else {
            // The value is data already, or the declaration is an error. Only an editor wants the names in it.
            self.silently(|resolver| resolver.value(value));
        }
    }

    pub(super) fn function(&mut self, function: &FunctionDeclaration<'a>, span: Span) {
        self.locals = LocalScopes::new(self.ignore_case);

        // The parameters and the outermost locals share a scope, so that a `var` cannot hide a parameter.
        self.in_scope(span, |resolver| {
            if function.has_all_parameters {
                resolver.parameters(function.parameters);
            } else {
                resolver.silently(|resolver| resolver.parameters(function.parameters));
            }
            resolver.statements(function.body);
        });
    }

    fn parameters(&mut self, parameters: &[Name<'a>]) {
        if let Some(extra) = parameters.get(MAX_ARGUMENTS)
            && self.is_reporting()
        {
            self.errors.report(extra.span, format!("a function may have at most {MAX_ARGUMENTS} parameters"));
        }

        for &name in parameters {
            let group = self.locals.announce(name.text);
            self.define(name, group, DefinitionKind::Parameter, name.span.end);
        }
    }

    fn in_scope(&mut self, span: Span, resolve: impl FnOnce(&mut Self)) {
        let scope = self.resolution.add_scope(span, self.locals.current());
        let outer = self.locals.enter(scope);
        resolve(self);
        self.locals.leave(outer);
    }

    /// Defines a local that has been announced, in the current scope.
    fn define(&mut self, name: Name<'a>, name_group: u32, kind: DefinitionKind, visible_from: u32) {
        let scope = self.locals.current();
        let hidden = self.locals.innermost_of(name_group).map(|id| *self.resolution.definition(id));
        if let Some(earlier) = hidden
            && earlier.scope == scope
        {
            if self.is_reporting() {
                let line = self.errors.lines().line_of(earlier.name.span.start);
                self.errors.report(name.span, format!("`{}` is already declared, on line {line}", name.text));
            }
            self.resolution.set_meaning(name, Meaning::Invalid);
            return;
        }

        let hides_outer_name = is_reserved(name.text)
            || self.linker.lookup(name.text, self.ignore_case).is_some()
            || self.linker.engine().has_root(name.text, self.ignore_case);
        let hidden_locals = self.locals.in_scope_count(name_group);
        let shadowing = Some(Shadowing { name_group, hidden_locals, hides_outer_name });

        let id = self.resolution.add_definition(Definition { name, kind, scope, visible_from, shadowing });
        self.resolution.set_meaning(name, Meaning::Local(id));
        self.locals.bind(name_group, id, self.is_silent);
    }

    fn statements(&mut self, statements: &[Statement<'a>]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement<'a>) {
        let span = statement.span;
        with_stack(|| match statement.kind {
            StatementKind::Variables(variables) => self.variables(variables),
            StatementKind::Expressions(expressions) => {
                for expression in expressions {
                    self.value(expression);
                }
            }
            StatementKind::Block(body) | StatementKind::Atomic(body) => {
                self.in_scope(span, |resolver| resolver.statements(body));
            }
            StatementKind::If { branches, otherwise } => {
                for branch in branches {
                    self.value(branch.condition);
                    self.body(&branch.body);
                }
                if let Some(body) = otherwise {
                    self.body(body);
                }
            }
            StatementKind::Loop(parts) => self.in_scope(span, |resolver| resolver.loop_statement(parts)),
            StatementKind::ForIn { item, collection, body } => {
                self.in_scope(span, |resolver| resolver.for_in(item, collection, body));
            }
            StatementKind::Switch { subject, cases } => {
                self.in_scope(span, |resolver| resolver.switch(subject, cases));
            }
            StatementKind::Return(Some(value)) => self.value(value),
            StatementKind::Error(Some(partial)) => self.silently(|resolver| resolver.body(partial)),
            StatementKind::Return(None)
            | StatementKind::Break
            | StatementKind::Continue
            | StatementKind::Empty
            | StatementKind::Error(None) => {}
        });
    }

    /// The body of an `if` or a loop. Even without braces, what it declares ends with it.
    fn body(&mut self, body: &Statement<'a>) {
        if matches!(body.kind, StatementKind::Variables(_)) {
            self.in_scope(body.span, |resolver| resolver.statement(body));
        } else {
            self.statement(body);
        }
    }

    fn variables(&mut self, variables: VariableList<'a>) {
        let kind = if variables.is_constant { DefinitionKind::Constant } else { DefinitionKind::Variable };
        for declarator in variables.declarators {
            let group = self.locals.announce(declarator.name.text);
            if let Some(value) = declarator.value {
                self.value(value);
            }
            self.define(declarator.name, group, kind, declarator.span.end);
        }
    }

    /// The parts are taken in the order in which they are compiled.
    fn loop_statement(&mut self, parts: &LoopStatement<'a>) {
        if let Some(setup) = &parts.setup {
            self.statement(setup);
        }
        self.body(&parts.body);
        if let Some(update) = &parts.update {
            self.statement(update);
        }
        if let Some(condition) = parts.condition {
            self.value(condition);
        }
    }

    fn for_in(&mut self, item: Name<'a>, collection: &'a Expression<'a>, body: &Statement<'a>) {
        self.value(collection);

        let group = self.locals.announce(item.text);
        self.define(item, group, DefinitionKind::Variable, body.span.start);
        self.body(body);
    }

    /// The labels are all tested before any body runs, so they cannot see the bodies' locals.
    fn switch(&mut self, subject: &'a Expression<'a>, cases: &[SwitchCase<'a>]) {
        self.value(subject);
        for value in cases.iter().filter_map(|case| case.value) {
            self.value(value);
        }
        for case in cases {
            self.statements(case.body);
        }
    }
}
