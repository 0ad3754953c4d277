//! Generates bytecode from a syntax tree and its [`Resolution`](super::resolver::Resolution), in one pass over each
//! function. It looks up no name itself.

mod assignments;
mod calls;
mod classes;
mod closures;
mod conditions;
mod destinations;
mod effects;
mod expressions;
mod functions;
mod generator;
mod locals;
mod loops;
mod nulls;
mod statements;
mod temporaries;
mod text;
mod types;
mod variables;

use self::generator::FunctionGenerator;
use super::linker::{Linkable, Linker, TopLevelKind};
use super::resolver::FileResolver;
use super::syntax::Diagnostics;

/// A parsed source file, as one of the files of a script.
pub struct SourceInput<'a> {
    pub resolver: FileResolver<'a>,
}

impl Linkable for SourceInput<'_> {
    fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        self.resolver.declare_functions(linker, errors);
    }

    fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        self.resolver.declare_variables(linker, errors);
    }

    fn define_defaults(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        self.resolver.define_defaults(linker, errors);
    }

    fn finish_classes(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        self.resolver.finish_classes(linker, errors);
    }

    /// Code is generated even for a file with errors, since that finds more of them.
    fn define_code(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        errors.begin_first_pass();
        self.resolver.resolve_bodies(linker, errors);
        errors.begin_second_pass();
        generate(&self.resolver, linker, errors);
        errors.merge_passes();
    }
}

fn generate(resolved: &FileResolver, linker: &mut Linker, errors: &mut Diagnostics) {
    let FileResolver { tree, resolution, .. } = resolved;

    for declarator in tree.global_declarators() {
        if let Some(index) = resolution.initializer_of(declarator.name, linker) {
            FunctionGenerator::new(resolved, declarator.name, Some(index), linker, errors)
                .initializer(declarator);
        }
    }
    for class in tree.classes() {
        classes::generate(resolved, class, linker, errors);
    }
    for function in tree.functions() {
        let index = resolution.declared_index(function.name, TopLevelKind::Function);
        FunctionGenerator::new(resolved, function.name, index, linker, errors).function(function, &[]);
    }
}
