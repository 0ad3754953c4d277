//! Resolves statements, which open the scopes and declare the locals.

use super::{BodyResolver, Definition, DefinitionKind, LocalScopes, Meaning, Shadowing};
use crate::snake::linker::TopLevelKind;
use crate::snake::names::is_reserved;
use crate::snake::syntax::ast::{
    Declarator, Expression, ForInStatement, FunctionDeclaration, LoopStatement, Name, Statement,
    StatementKind, SwitchCase, TryStatement, TypeNode, VariableList,
};
use crate::snake::syntax::{Span, with_stack};

impl<'a> BodyResolver<'a, '_> {
    pub(super) fn global_value(&mut self, declarator: &Declarator<'a>) {
        self.locals = LocalScopes::new(self.ignore_case);
        self.written_type(declarator.ty);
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

    pub(super) fn in_scope(&mut self, span: Span, resolve: impl FnOnce(&mut Self)) {
        let scope = self.resolution.add_scope(span, self.locals.current());
        let outer = self.locals.enter(scope);
        resolve(self);
        self.locals.leave(outer);
    }

    /// Defines a local in the current scope.
    pub(super) fn declare(
        &mut self,
        name: Name<'a>,
        kind: DefinitionKind,
        ty: Option<&'a TypeNode<'a>>,
        visible_from: u32,
    ) {
        self.written_type(ty);
        let name_group = self.locals.announce(name.text);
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

        let function_depth = self.functions.len() as u32;
        let definition =
            Definition { visible_from, shadowing, ty, function_depth, ..Definition::new(name, kind, scope) };
        let id = self.resolution.add_definition(definition);
        self.resolution.set_meaning(name, Meaning::Local(id));
        self.locals.bind(name_group, id, self.is_silent);
    }

    pub(super) fn statements(&mut self, statements: &[Statement<'a>]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement<'a>) {
        let span = statement.span;
        with_stack(|| match statement.kind {
            StatementKind::Variables(variables) => self.variables(variables),
            StatementKind::Unpack { is_constant, names, value } => {
                self.value(value);
                for &name in names {
                    self.declare(name, kind_of_variable(is_constant), None, span.end);
                }
            }
            StatementKind::Function(function) => self.local_function(function),
            StatementKind::Try(parts) => self.try_statement(parts),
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
            StatementKind::ForIn(parts) => self.in_scope(span, |resolver| resolver.for_in(parts)),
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
        if matches!(
            body.kind,
            StatementKind::Variables(_) | StatementKind::Unpack { .. } | StatementKind::Function(_)
        ) {
            self.in_scope(body.span, |resolver| resolver.statement(body));
        } else {
            self.statement(body);
        }
    }

    fn variables(&mut self, variables: VariableList<'a>) {
        let kind = kind_of_variable(variables.is_constant);
        for declarator in variables.declarators {
            if let Some(value) = declarator.value {
                self.value(value);
            }
            self.declare(declarator.name, kind, declarator.ty, declarator.span.end);
        }
    }

    fn local_function(&mut self, function: &FunctionDeclaration<'a>) {
        self.declare(function.name, DefinitionKind::Constant, None, function.name.span.end);
        self.function(function);

        // One that calls itself is captured before it has been made.
        if let Some(Meaning::Local(id)) = self.resolution.meaning_of_name(function.name) {
            let definition = &mut self.resolution.definitions[id.0 as usize];
            definition.is_changed = definition.is_captured;
        }
    }

    fn try_statement(&mut self, parts: &TryStatement<'a>) {
        self.statement(&parts.body);
        let Some(error) = parts.error else { return self.statement(&parts.handler) };
        self.in_scope(error.span.through(parts.handler.span), |resolver| {
            resolver.declare(error, DefinitionKind::Variable, None, error.span.end);
            resolver.statement(&parts.handler);
        });
    }

    /// The parts are taken in the order in which they are compiled.
    fn loop_statement(&mut self, parts: &LoopStatement<'a>) {
        if let Some(setup) = &parts.setup {
            self.statement(setup);
        }
        self.body(&parts.body);
        if let Some(update) = &parts.update {
            let outer = self.updating.replace(self.locals.current());
            self.statement(update);
            self.updating = outer;
        }
        if let Some(condition) = parts.condition {
            self.value(condition);
        }
    }

    fn for_in(&mut self, parts: &ForInStatement<'a>) {
        self.value(parts.collection);
        if let Some(key) = parts.key {
            self.declare(key, DefinitionKind::Variable, None, parts.body.span.start);
        }
        self.declare(parts.item, DefinitionKind::Variable, parts.item_type, parts.body.span.start);
        self.body(&parts.body);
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

fn kind_of_variable(is_constant: bool) -> DefinitionKind {
    if is_constant { DefinitionKind::Constant } else { DefinitionKind::Variable }
}
