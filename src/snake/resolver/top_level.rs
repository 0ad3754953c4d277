//! Declares a source file's top-level names to the linker, and then has its bodies resolved.

use super::folding::TopLevelFolder;
use super::{BodyResolver, DefinitionKind, LocalScopes, Meaning, Resolution};
use crate::snake::bytecode::{AnnotationMeaning, Annotations, FunctionKind, Global, Initial};
use crate::snake::linker::{
    CallShape, FilePosition, Linker, ScriptSetting, TopLevelKind, TopLevelName, position_of,
};
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::{Declarator, ImportDeclaration, Name, SyntaxTree, TopLevelItemKind};

/// Resolves one source file. Its methods run in the order listed, as part of the linker's passes.
pub struct FileResolver<'a> {
    pub tree: SyntaxTree<'a>,
    pub resolution: Resolution<'a>,
    /// The file's index in the program.
    pub file: u32,
    pub ignore_case: bool,
}

impl<'a> FileResolver<'a> {
    pub fn new(tree: SyntaxTree<'a>, file: u32, ignore_case: bool) -> Self {
        Self { tree, resolution: Resolution::new(&tree), file, ignore_case }
    }

    pub fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for item in self.tree.items {
            match item.kind {
                TopLevelItemKind::Host { name, .. } => linker.promise_function(name.text),
                TopLevelItemKind::Import(import) => self.import(import, linker, errors),
                TopLevelItemKind::Class(class) => self.declare_class(&class, linker, errors),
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
            let shape = CallShape::declared(function, FunctionKind::Plain);
            let declared =
                linker.declare_function(name.text, shape, self.place_of(name, errors), self.ignore_case);
            self.record(name, DefinitionKind::Function, declared, errors);
        }
    }

    fn import(&mut self, import: ImportDeclaration<'a>, linker: &mut Linker, errors: &mut Diagnostics) {
        let place = FilePosition { file: self.file, position: position_of(import.path_span, errors.lines()) };
        match (linker.import_module(import.path, import.alias.map(|alias| alias.text), place), import.alias) {
            (Ok(Some(declared)), Some(alias)) => {
                self.resolution.add_top_level(alias, DefinitionKind::Module, declared)
            }
            (Ok(_), _) => {}
            (Err(problem), _) => errors.report(import.path_span, problem),
        }
    }

    pub fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for item in self.tree.items {
            if let TopLevelItemKind::Enum(declaration) = item.kind {
                self.declare_enum(declaration, linker, errors);
            }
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
        for declarator in self.tree.global_declarators() {
            let name = declarator.name;
            let Some(index) = self.resolution.declared_index(name, TopLevelKind::Global) else { continue };
            let mut annotations = std::mem::take(&mut linker.program.globals[index as usize].annotations);
            let initial = match self.literal_default(declarator, &mut annotations, linker, errors) {
                Some(literal) => Some(Initial::Literal(literal)),
                None => self.computed_default(name.text, declarator, linker, errors),
            };

            let global = &mut linker.program.globals[index as usize];
            global.annotations = annotations;
            if let Some(initial) = initial {
                global.initial = initial;
            }
        }
        for class in self.tree.classes() {
            self.define_class(class, linker, errors);
        }
        self.declare_types(linker);
    }

    /// Every file has defined its classes by now, so each can be checked against its bases.
    pub fn finish_classes(&self, linker: &mut Linker, errors: &mut Diagnostics) {
        for class in self.tree.classes() {
            self.finish_class(class, linker, errors);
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
            functions: Vec::new(),
            class: None,
            updating: None,
        };

        for declarator in self.tree.global_declarators() {
            resolver.global_value(declarator);
        }
        for item in self.tree.items {
            match &item.kind {
                TopLevelItemKind::Function(function) => resolver.outermost_function(function),
                TopLevelItemKind::Class(class) => resolver.class(class),
                _ => {}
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
            && let Some(folded) = self.early_folder(linker).typed_constant(value, declarator.ty)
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

    pub(super) fn record(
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

    pub(super) fn place_of(&self, name: Name, errors: &Diagnostics) -> FilePosition {
        FilePosition { file: self.file, position: position_of(name.span, errors.lines()) }
    }

    pub(super) fn folder<'l>(&self, linker: &'l Linker<'l>) -> TopLevelFolder<'l> {
        TopLevelFolder { knows_all_names: true, ..self.early_folder(linker) }
    }

    /// For while names are still being declared.
    pub(super) fn early_folder<'l>(&self, linker: &'l Linker<'l>) -> TopLevelFolder<'l> {
        TopLevelFolder { linker, ignore_case: self.ignore_case, knows_all_names: false, members: &[] }
    }
}
