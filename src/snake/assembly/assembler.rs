//! Declares an assembly file's names to the linker, and then has its functions assembled.

use bumpalo::Bump;

use super::function::FunctionAssembler;
use super::listing::{ListedFunction, Listing};
use super::parser;
use crate::snake::bytecode::{Global, Initial};
use crate::snake::linker::{FilePosition, Linkable, Linker, TopLevelKind, TopLevelName};
use crate::snake::names::did_you_mean;
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::Name;

/// A parsed assembly file, as one of the files of a script.
pub struct AssemblyInput<'a> {
    listing: Listing<'a>,
    ignore_case: bool,
    /// For each listed function and variable, its index in the program, if it was given one.
    functions: Vec<Option<u32>>,
    globals: Vec<Option<u32>>,
}

impl<'a> AssemblyInput<'a> {
    /// Gives `None` if the file could not be read to its end.
    pub fn parse(
        file: &'a str,
        text: &'a str,
        ignore_case: bool,
        arena: &'a Bump,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let listing = parser::parse(file, text, ignore_case, arena, errors)?;
        Some(Self { listing, ignore_case, functions: Vec::new(), globals: Vec::new() })
    }

    fn declare_function(
        &self,
        function: &ListedFunction,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) -> Option<u32> {
        let name = function.name;
        if linker.existing_wrapper(name.text).is_some() {
            return None;
        }

        let place =
            FilePosition { file: linker.file(function.place.file), position: function.place.position };
        let parameters = Some(function.parameters.len() as u32);
        let declared = linker.declare_function(name.text, parameters, place, self.ignore_case);
        index_or_report(declared, name, errors)
    }

    /// The index of the function in `= Call name`, or the error message.
    fn find_initializer(&self, name: &str, linker: &Linker) -> Result<u32, String> {
        let Some(found) = linker.lookup(name, self.ignore_case) else {
            return Err(format!(
                "undeclared function `{name}`{}",
                did_you_mean(name, linker.top_level_names())
            ));
        };

        let is_suitable = found.kind == TopLevelKind::Function
            && matches!(linker.parameter_count(found.index), Some(0) | None);
        if is_suitable {
            Ok(found.index)
        } else {
            Err("an initialiser must be a function with no parameters".to_owned())
        }
    }
}

fn index_or_report(
    declared: Result<TopLevelName, String>,
    name: Name,
    errors: &mut Diagnostics,
) -> Option<u32> {
    match declared {
        Ok(declared) => Some(declared.index),
        Err(problem) => {
            errors.report(name.span, problem);
            None
        }
    }
}

impl Linkable for AssemblyInput<'_> {
    fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for name in &self.listing.host_functions {
            linker.promise_function(name);
        }
        for name in &self.listing.host_constants {
            linker.promise_constant(name);
        }
        for listed in &self.listing.settings {
            if let Err(problem) = linker.set(listed.setting, listed.value) {
                errors.report(listed.span, problem);
            }
        }

        for function in &self.listing.functions {
            let index = self.declare_function(function, linker, errors);
            self.functions.push(index);
        }
    }

    fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for variable in &self.listing.variables {
            let annotations = linker.annotations(variable.annotations, errors);
            let literal = variable.literal.clone().unwrap_or_else(|| annotations.implicit_default());
            let global = Global {
                name: variable.name.text.to_owned(),
                constant: variable.is_constant,
                initial: Initial::Literal(literal),
                annotations,
                file: linker.file(variable.place.file),
                position: variable.place.position,
            };
            let declared = linker.declare_global(global, self.ignore_case);
            let index = index_or_report(declared, variable.name, errors);
            self.globals.push(index);
        }
    }

    fn define_defaults(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for (variable, &global) in self.listing.variables.iter().zip(&self.globals) {
            if errors.is_full() {
                return;
            }
            let (Some(name), Some(global)) = (variable.initializer, global) else { continue };

            match self.find_initializer(name.text, linker) {
                Ok(function) => linker.program.globals[global as usize].initial = Initial::Computed(function),
                Err(problem) => errors.report(name.span, problem),
            }
        }
    }

    fn define_code(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for (function, &index) in self.listing.functions.iter().zip(&self.functions) {
            FunctionAssembler::new(linker, self.ignore_case).assemble(function, index, errors);
        }
    }
}
