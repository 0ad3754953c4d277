//! Prints assembly's directives for classes, enums and modules.

use foldhash::HashSet;

use super::{INDENT, ListingPrinter, comma_separated};
use crate::snake::bytecode::{Atom, Class, Program};
use crate::snake::linker::ProgramPart;
use crate::snake::names::{GENERATED_MARK, is_name};

/// A name for each extern that no other has: `ledger%total`, or with a number if two modules' files are called alike.
pub(super) fn extern_names(program: &Program) -> Vec<String> {
    let mut taken = HashSet::default();
    let mut names = Vec::new();
    for (index, external) in program.externs.iter().enumerate() {
        let stem = external.module.rsplit('/').next().filter(|stem| is_name(stem)).unwrap_or("module");
        let name = format!("{stem}{GENERATED_MARK}{}", external.name);
        names.push(if taken.insert(name.clone()) { name } else { format!("{name}{GENERATED_MARK}{index}") });
    }
    names
}

impl ListingPrinter<'_> {
    /// The ending keeps it apart from the names that the compiler makes.
    pub(super) fn extern_name(&self, atom: Atom) -> String {
        match atom {
            Atom::ExternVariable(index) => format!("{}%variable", self.extern_names[index as usize]),
            Atom::ExternFunction(index) => format!("{}%function", self.extern_names[index as usize]),
            _ => unreachable!("it is an extern"),
        }
    }

    pub(super) fn imports(&mut self) {
        let program = self.program;
        for module in &program.modules {
            self.enter_file(module.file);
            self.write(&format!("Import {:?}", module.path));
            self.end_line_at(module.position);
        }

        let mut printed = HashSet::default();
        let code = program.functions.iter().flat_map(|function| &function.code);
        for mut operand in code.flat_map(|instruction| instruction.operands.iter().copied()) {
            for &mut atom in operand.atoms_mut() {
                let (directive, index) = match atom {
                    Atom::ExternVariable(index) => ("Var", index),
                    Atom::ExternFunction(index) => ("Func", index),
                    _ => continue,
                };
                if printed.insert(atom) {
                    let (own, external) = (self.extern_name(atom), &program.externs[index as usize]);
                    self.line(&format!("Extern {directive} {own} = {:?}.{}", external.module, external.name));
                }
            }
        }
    }

    pub(super) fn enums(&mut self) {
        for (index, enumeration) in self.program.enums.iter().enumerate() {
            let members = enumeration.members.iter().map(|(name, number)| format!("{name} = {number}"));
            self.write("Enum ");
            self.write_part(ProgramPart::Enum(index), &format!("{:?}", enumeration.name));
            self.line(&format!(" {{{}}}", comma_separated(members)));
        }
    }

    pub(super) fn class(&mut self, index: usize, class: &Class) {
        self.enter_file(class.file);
        self.blank_line();
        self.quote("", class.file, class.position.line);
        self.write("Class ");
        self.write_part(ProgramPart::Class(index), &class.name);
        if let Some(base) = &class.base {
            self.write(&format!(" : {base:?}"));
        }
        self.end_line_at(class.position);

        self.line("{");
        for field in &class.fields {
            self.variable(INDENT, None, field);
        }
        for (name, function) in &class.methods {
            self.line(&format!(
                "{INDENT}Method {name:?} = {}",
                self.program.functions[*function as usize].name
            ));
        }
        self.line("}");
    }
}
