//! Resolves functions, their parameters, and what one captures from those around it.

use super::{BodyResolver, DefinitionId, DefinitionKind, LocalScopes, Meaning, NameUse};
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::syntax::ast::{FunctionDeclaration, Parameter, TypeNode};

impl<'a> BodyResolver<'a, '_> {
    /// A function of the top level, or a method.
    pub(super) fn outermost_function(&mut self, function: &FunctionDeclaration<'a>) {
        self.locals = LocalScopes::new(self.ignore_case);
        self.function(function);
    }

    pub(super) fn function(&mut self, function: &FunctionDeclaration<'a>) {
        // Its body runs later, when every default has its value.
        let initializing = self.initializing.take();
        let updating = self.updating.take();
        self.functions.push(function.name.id);

        // The parameters and the outermost locals share a scope, so that a `var` cannot hide a parameter.
        self.in_scope(function.span, |resolver| {
            if let Some(this) = function.this {
                resolver.declare(this, DefinitionKind::This, None, this.span.end);
            }
            if function.has_all_parameters {
                resolver.parameters(function.parameters);
            } else {
                resolver.silently(|resolver| resolver.parameters(function.parameters));
            }
            resolver.written_type(function.result);
            resolver.statements(function.body);
        });

        self.functions.pop();
        self.initializing = initializing;
        self.updating = updating;
    }

    fn parameters(&mut self, parameters: &[Parameter<'a>]) {
        if let Some(extra) = parameters.get(MAX_ARGUMENTS)
            && self.is_reporting()
        {
            self.errors
                .report(extra.name.span, format!("a function may have at most {MAX_ARGUMENTS} parameters"));
        }
        for &Parameter { name, ty, default, .. } in parameters {
            if let Some(default) = default {
                self.value(default);
            }
            self.declare(name, DefinitionKind::Parameter, ty, name.span.end);
        }
    }

    pub(super) fn written_type(&mut self, written: Option<&'a TypeNode<'a>>) {
        let Some(written) = written else { return };
        for part in std::iter::successors(Some(written), |part| part.item) {
            self.note_type_name(part.name);
        }
        match self.linker.resolve_type(written, self.ignore_case) {
            Ok(ty) => drop(self.resolution.types.insert(written.name.id, ty)),
            Err((span, problem))
                if self.is_reporting()
                    && !self.linker.may_be_of_missing_module(written.name.text, self.ignore_case) =>
            {
                self.errors.report(span, problem);
            }
            Err(_) => {}
        }
    }

    /// Records the use of a class or an enum.
    pub(super) fn note_type_name(&mut self, name: super::Name<'a>) {
        if self.linker.declared_type(name.text, self.ignore_case).is_some()
            && let Some(declared) = self.linker.lookup(name.text, self.ignore_case)
        {
            if let Some(problem) = self.linker.ambiguity_of(declared).filter(|_| self.is_reporting()) {
                self.errors.report(name.span, problem);
            }
            let meaning = Meaning::TopLevel(declared);
            self.resolution.uses.push(NameUse { span: name.span, meaning, is_assigned: false });
        }
    }

    /// A local is used here. Each function between here and its own has to capture it.
    pub(super) fn capture(&mut self, local: DefinitionId) {
        let definition = &mut self.resolution.definitions[local.0 as usize];
        for function in &self.functions[definition.function_depth as usize..] {
            definition.is_captured = true;
            let captures = self.resolution.captures.entry(*function).or_default();
            // The code generator refuses a function that has more.
            if captures.len() <= MAX_ARGUMENTS && !captures.contains(&local) {
                captures.push(local);
            }
        }
    }

    /// A local, or a part of it, is assigned to here. That may replace it, since a vector or a struct is a value.
    pub(super) fn note_change(&mut self, local: DefinitionId) {
        let definition = &mut self.resolution.definitions[local.0 as usize];
        let can_change = matches!(definition.kind, DefinitionKind::Variable | DefinitionKind::Parameter);
        definition.is_changed |= can_change && self.updating != Some(definition.scope);
    }
}
