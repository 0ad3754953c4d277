//! Declares a source file's top-level names to the linker, and then has its bodies resolved.

use super::folding::TopLevelFolder;
use super::{BodyResolver, DefinitionKind, LocalScopes, Meaning, Resolution};
use crate::snake::bytecode::{AnnotationMeaning, Annotations, Global, Initial};
use crate::snake::linker::{FilePosition, Linker, ScriptSetting, TopLevelKind, TopLevelName, position_of};
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::{Declarator, Name, SyntaxTree, TopLevelItemKind};

/// Resolves one source file. Its methods run in the order listed, as part of the linker's passes.
pub struct FileResolver<'a> {
    pub tree: SyntaxTree<'a>,
    pub resolution: Resolution<'a>,
    /// The file's index in the program.
    pub file: u32,
    ignore_case: bool,
}

impl<'a> FileResolver<'a> {
    pub fn new(tree: SyntaxTree<'a>, file: u32, ignore_case: bool) -> Self {
        Self { tree, resolution: Resolution::new(&tree), file, ignore_case }
    }

    pub fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for item in self.tree.items {
            match item.kind {
                TopLevelItemKind::Host { name, .. } => linker.promise_function(name.text),
                TopLevelItemKind::Order(order) => {
                    if let Err(problem) = linker.set(ScriptSetting::Order, order.into()) {
                        errors.report(item.span, problem);
                    }
                }
                _ => {}
            }
        }

        for function in self.tree.functions() {
            let name = function.name;
            let parameters = function.has_all_parameters.then_some(function.parameters.len() as u32);
            let declared =
                linker.declare_function(name.text, parameters, self.place_of(name, errors), self.ignore_case);
            self.record(name, DefinitionKind::Function, declared, errors);
        }
    }

    pub fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for item in self.tree.items {
            let TopLevelItemKind::Variables(variables) = item.kind else { continue };
            let kind =
                if variables.is_constant { DefinitionKind::Constant } else { DefinitionKind::Variable };

            let mut annotations = linker.annotations(item.annotations, errors);
            for declarator in variables.declarators {
                let declared = self.declare_variable(declarator, kind, annotations.clone(), linker, errors);
                self.record(declarator.name, kind, declared, errors);
                // A section begins only once.
                annotations
                    .others
                    .retain(|other| !matches!(other.meaning(), Ok(AnnotationMeaning::Header(_))));
            }
        }
    }

    /// Makes each variable's default a literal if it can be one, and otherwise declares a function to compute it.
    pub fn define_defaults(&self, linker: &mut Linker, errors: &mut Diagnostics) {
        for &Declarator { name, value, .. } in self.tree.global_declarators() {
            let Some(value) = value else { continue };
            let Some(global) = self.resolution.declared_index(name, TopLevelKind::Global) else { continue };

            if let Some(literal) = self.folder(linker).literal(value) {
                linker.program.globals[global as usize].initial = Initial::Literal(literal);
                continue;
            }

            let function_name = format!("{}%init", name.text);
            match linker.declare_function(&function_name, Some(0), self.place_of(name, errors), false) {
                Ok(function) => {
                    linker.program.globals[global as usize].initial = Initial::Computed(function.index)
                }
                Err(problem) => errors.report(name.span, problem),
            }
        }
    }

    /// Resolves every name that is used in the file.
    pub fn resolve_bodies(&mut self, linker: &Linker, errors: &mut Diagnostics) {
        let mut resolver = BodyResolver {
            linker,
            errors,
            resolution: &mut self.resolution,
            ignore_case: self.ignore_case,
            locals: LocalScopes::new(self.ignore_case),
            is_silent: false,
            initializing: None,
        };

        for declarator in self.tree.global_declarators() {
            resolver.global_value(declarator);
        }
        for item in self.tree.items {
            if let TopLevelItemKind::Function(function) = &item.kind {
                resolver.function(function, item.span);
            }
        }
    }

    /// A `const` whose value is known already takes no room in an instance. Anything else becomes a global.
    fn declare_variable(
        &self,
        declarator: &Declarator,
        kind: DefinitionKind,
        annotations: Annotations,
        linker: &mut Linker,
        errors: &Diagnostics,
    ) -> Result<TopLevelName, String> {
        let name = declarator.name.text;
        let place = self.place_of(declarator.name, errors);
        let is_constant = kind == DefinitionKind::Constant;

        if is_constant
            && let Some(value) = declarator.value
            && let Some(folded) = self.folder(linker).constant(value)
        {
            return linker.declare_constant(name, folded, place, self.ignore_case);
        }

        let global = Global {
            name: name.to_owned(),
            constant: is_constant,
            initial: Initial::Literal(annotations.implicit_default()),
            annotations,
            file: place.file,
            position: place.position,
        };
        linker.declare_global(global, self.ignore_case)
    }

    fn record(
        &mut self,
        name: Name<'a>,
        kind: DefinitionKind,
        declared: Result<TopLevelName, String>,
        errors: &mut Diagnostics,
    ) {
        match declared {
            Ok(declared) => self.resolution.add_top_level(name, kind, declared),
            Err(problem) => {
                errors.report(name.span, problem);
                self.resolution.set_meaning(name, Meaning::Invalid);
            }
        }
    }

    fn place_of(&self, name: Name, errors: &Diagnostics) -> FilePosition {
        FilePosition { file: self.file, position: position_of(name.span, errors.lines()) }
    }

    fn folder<'l>(&self, linker: &'l Linker<'l>) -> TopLevelFolder<'l> {
        TopLevelFolder { linker, ignore_case: self.ignore_case }
    }
}
