//! Syntax trees to assembly instructions, in one pass over each function.

mod assignments;
mod calls;
mod conditions;
mod effects;
mod expressions;
mod folding;
mod generator;
mod locals;
mod names;
mod statements;

use bumpalo::Bump;

use self::generator::Generator;
use super::assembly::{Linker, Symbol};
use super::bytecode::{Constant, Global, Initial, Literal};
use super::syntax::{self, Diagnostics, ast};

/// One source file. Its steps run in the order they are listed, each for every file before the next.
pub struct Compiler<'a> {
    name: &'a str,
    tree: ast::File<'a>,
    ignore_case: bool,
    /// For each function and variable, its index in the program if it has one.
    functions: Vec<Option<u32>>,
    globals: Vec<Option<u32>>,
}

impl<'a> Compiler<'a> {
    /// Gives `None` if the file could not be read to its end.
    pub fn parse(
        name: &'a str,
        text: &'a str,
        ignore_case: bool,
        arena: &'a Bump,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let tree = syntax::parse(text, ignore_case, arena, errors)?;
        Some(Self { name, tree, ignore_case, functions: Vec::new(), globals: Vec::new() })
    }

    pub fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        let file = linker.file(self.name);
        self.tree.hosts.iter().for_each(|name| linker.promise_function(name.text));
        for ast::Function { name, parameters, .. } in &self.tree.functions {
            let count = parameters.as_ref().map(|parameters| parameters.len() as u32);
            let declared = linker.declare_function(name.text, count, (file, name.position), self.ignore_case);
            self.functions.push(declared.map_err(|problem| errors.report(name.position, problem)).ok());
        }
    }

    pub fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        let (file, ignore_case) = (linker.file(self.name), self.ignore_case);
        for &(ast::Declaration { name, constant, value }, ref annotations) in &self.tree.variables {
            let folded =
                value.filter(|_| constant).and_then(|value| folding::constant(value, linker, ignore_case));
            let declared = if let Some(value) = folded {
                let symbol = Symbol::Constant(linker.constant(value));
                linker.define(name.text, symbol, (file, name.position.line), ignore_case).map(|()| None)
            } else {
                let unset = if annotations.entity { Constant::Null } else { Constant::Int(0) };
                let (initial, annotations) =
                    (Initial::Literal(Literal::Constant(unset)), annotations.clone());
                let ast::Name { text, position } = name;
                let global = Global { name: text.to_owned(), constant, initial, annotations, file, position };
                linker.declare_global(global, ignore_case).map(Some)
            };
            self.globals.push(declared.unwrap_or_else(|problem| {
                errors.report(name.position, problem);
                None
            }));
        }
    }

    /// Makes each variable's default a literal if it can be one, and else declares a function to compute it.
    pub fn settle_defaults(&self, linker: &mut Linker, errors: &mut Diagnostics) {
        let file = linker.file(self.name);
        for (name, global, value) in self.initialised_globals() {
            let initial = match folding::literal(value, linker, self.ignore_case) {
                Some(literal) => Ok(Initial::Literal(literal)),
                None => linker
                    .declare_function(&format!("{}%init", name.text), Some(0), (file, name.position), false)
                    .map(Initial::Computed),
            };
            match initial {
                Ok(initial) => linker.program.globals[global as usize].initial = initial,
                Err(problem) => errors.report(name.position, problem),
            }
        }
    }

    pub fn generate(&self, linker: &mut Linker, errors: &mut Diagnostics) {
        let file = linker.file(self.name);
        for (name, global, value) in self.initialised_globals() {
            if let Initial::Computed(index) = linker.program.globals[global as usize].initial {
                Generator::new(linker, errors, file, self.ignore_case, name.position)
                    .initialiser(index, global, value);
            }
        }
        for (function, &index) in self.tree.functions.iter().zip(&self.functions) {
            Generator::new(linker, errors, file, self.ignore_case, function.name.position)
                .function(index, function);
        }
    }

    fn initialised_globals(&self) -> impl Iterator<Item = (ast::Name<'a>, u32, &'a ast::Expression<'a>)> {
        let declared = self.tree.variables.iter().zip(&self.globals);
        declared
            .filter_map(|((declaration, _), global)| Some((declaration.name, (*global)?, declaration.value?)))
    }
}
