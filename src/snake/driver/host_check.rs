//! Checks a compiled program's host functions and constants against the engine that is about to load it.

use crate::snake::bytecode::{Atom, Operand, Program};
use crate::snake::linker::EngineNames;
use crate::snake::names::did_you_mean;
use crate::snake::syntax::{Diagnostic, MAX_ERRORS};

/// Reports the first use of each name that the engine lacks, or declares otherwise.
pub(super) fn check_host_names(program: &Program, engine: &EngineNames) -> Result<(), Vec<Diagnostic>> {
    let mut check = HostNameCheck {
        program,
        engine,
        checked_imports: vec![false; program.imports.len()],
        checked_constants: vec![false; program.host_constants.len()],
    };

    let mut errors = Vec::new();
    for function in &program.functions {
        let file = &program.files[function.file as usize];
        for instruction in &function.code {
            for &operand in &instruction.operands {
                if let Err(message) = check.operand(operand) {
                    let underline = instruction.position.into();
                    errors.push(Diagnostic { file: file.clone(), span: None, underline, message });
                }
            }
            if errors.len() >= MAX_ERRORS {
                return Err(errors);
            }
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

struct HostNameCheck<'a> {
    program: &'a Program,
    engine: &'a EngineNames,
    checked_imports: Vec<bool>,
    checked_constants: Vec<bool>,
}

impl HostNameCheck<'_> {
    fn operand(&mut self, operand: Operand) -> Result<(), String> {
        match operand {
            Operand::Import(index) => self.import(index as usize),
            // The base of a member or an element is always a variable.
            Operand::Atom(Atom::HostConstant(index)) | Operand::Element(_, Atom::HostConstant(index)) => {
                self.constant(index as usize)
            }
            _ => Ok(()),
        }
    }

    fn import(&mut self, index: usize) -> Result<(), String> {
        if self.checked_imports[index] {
            return Ok(());
        }
        self.checked_imports[index] = true;

        let import = &self.program.imports[index];
        match self.engine.function(&import.name, false) {
            Some(function) => self.engine.signature(function).check(import.arguments),
            None => Err(self.undeclared(&import.name)),
        }
    }

    fn constant(&mut self, index: usize) -> Result<(), String> {
        if self.checked_constants[index] {
            return Ok(());
        }
        self.checked_constants[index] = true;

        let name = &self.program.host_constants[index];
        if self.engine.constant(name, false).is_some() { Ok(()) } else { Err(self.undeclared(name)) }
    }

    fn undeclared(&self, name: &str) -> String {
        format!("the engine declares no `{name}`{}", did_you_mean(name, self.engine.names()))
    }
}
