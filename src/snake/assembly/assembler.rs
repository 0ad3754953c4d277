//! Declares an assembly file's names to the linker, then resolves its instructions.

use bumpalo::Bump;

use super::listing::Listing;
use super::routine::assemble;
use super::{Linker, Symbol, parser};
use crate::snake::bytecode::{Global, Initial, Position};
use crate::snake::syntax::{Diagnostics, did_you_mean};

/// One assembly file. Its steps run in the order they are listed, each for every file before the next.
pub struct Assembler<'a> {
    listing: Listing<'a>,
    ignore_case: bool,
    /// For each routine and variable, its index in the program if it could be declared.
    functions: Vec<Option<u32>>,
    globals: Vec<Option<u32>>,
}

impl<'a> Assembler<'a> {
    /// Gives `None` if the file could not be read to its end.
    pub fn parse(
        file: &'a str,
        text: &'a str,
        ignore_case: bool,
        arena: &'a Bump,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let listing = parser::parse((file, text), ignore_case, arena, errors)?;
        Some(Self { listing, ignore_case, functions: Vec::new(), globals: Vec::new() })
    }

    pub fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        let listing = &self.listing;
        listing.host_functions.iter().for_each(|name| linker.promise_function(name));
        listing.host_constants.iter().for_each(|name| linker.promise_constant(name));
        settle(&mut linker.program.stack_size, &listing.stack_sizes, "stack size", errors);
        settle(&mut linker.program.priority, &listing.priorities, "priority", errors);
        for routine in &listing.routines {
            let (name, parameters) = (routine.name, Some(routine.parameters.len() as u32));
            // Two compiled files may each bring the same wrapper for a built-in.
            if name.text.ends_with("%value") && linker.lookup(name.text, false).is_some() {
                self.functions.push(None);
                continue;
            }
            let place = (linker.file(routine.origin.file), routine.origin.position);
            let declared = linker.declare_function(name.text, parameters, place, self.ignore_case);
            self.functions.push(declared.map_err(|problem| errors.report(name.position, problem)).ok());
        }
    }

    pub fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for variable in &self.listing.variables {
            let global = Global {
                name: variable.name.text.to_owned(),
                constant: variable.constant,
                initial: Initial::Literal(variable.literal.clone()),
                annotations: variable.annotations.clone(),
                file: linker.file(variable.origin.file),
                position: variable.origin.position,
            };
            let declared = linker.declare_global(global, self.ignore_case);
            self.globals
                .push(declared.map_err(|problem| errors.report(variable.name.position, problem)).ok());
        }
    }

    pub fn settle_defaults(&self, linker: &mut Linker, errors: &mut Diagnostics) {
        for (variable, &global) in self.listing.variables.iter().zip(&self.globals) {
            let Some((name, global)) = variable.initialiser.zip(global) else { continue };
            match linker.lookup(name.text, self.ignore_case) {
                Some(Symbol::Function { index, parameters: Some(0) | None }) => {
                    linker.program.globals[global as usize].initial = Initial::Computed(index);
                }
                Some(_) => {
                    errors.report(name.position, "an initialiser must be a function with no parameters")
                }
                None if errors.is_full() => return,
                None => {
                    let hint = did_you_mean(name.text, linker.names());
                    errors.report(name.position, format!("undeclared function `{}`{hint}", name.text));
                }
            }
        }
    }

    pub fn generate(&self, linker: &mut Linker, errors: &mut Diagnostics) {
        for (routine, &index) in self.listing.routines.iter().zip(&self.functions) {
            let (locals, code) = assemble(routine, self.ignore_case, linker, errors);
            if let Some(index) = index {
                let function = &mut linker.program.functions[index as usize];
                (function.locals, function.code) = (locals, code);
            }
        }
    }
}

fn settle(setting: &mut Option<u32>, given: &[(u32, Position)], what: &str, errors: &mut Diagnostics) {
    for &(value, position) in given {
        let first = *setting.get_or_insert(value);
        if first != value {
            errors.report(position, format!("the script's {what} is already set, to {first}"));
        }
    }
}
