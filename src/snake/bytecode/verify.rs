//! The verifier: everything about a program that later stages take on trust.

use std::hash::Hash;

use foldhash::HashSet;

use super::limits::{
    MAX_ARGUMENTS, MAX_GLOBALS, MAX_LITERAL_DEPTH, MAX_LOCALS, MAX_PRIORITY, MAX_STACK_SIZE,
};
use super::{
    Annotation, Atom, Constant, DebugLocal, Function, Global, Initial, Instruction, Literal, Opcode, Operand,
    Program, Role,
};
use crate::snake::names::{is_name, is_reserved, root_of};

/// Nothing, or what is wrong.
type Checked = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn distinct<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = HashSet::default();
    for item in items {
        let is_new = seen.insert(item);
        if !is_new {
            return false;
        }
    }
    true
}

fn within<T>(index: u32, items: &[T]) -> bool {
    (index as usize) < items.len()
}

/// Whether a script may declare this name.
fn is_declarable(name: &str) -> bool {
    is_name(name) && !is_reserved(name)
}

fn is_finite(constant: &Constant) -> bool {
    constant.as_number().is_none_or(f64::is_finite)
}

/// Checks a program in time proportional to its size, and says what is wrong with it and where.
pub fn verify(program: &Program) -> Result<(), String> {
    let spells_name = |constant: &Constant| matches!(constant, Constant::String(text) if is_name(text));
    let verifier = Verifier { program, member_names: program.constants.iter().map(spells_name).collect() };

    verifier.settings()?;
    verifier.constants_and_shapes()?;
    verifier.engine_names()?;
    verifier.top_level_names()?;

    for global in &program.globals {
        verifier.global(global).map_err(|problem| format!("{problem}, in the variable `{}`", global.name))?;
    }

    for function in &program.functions {
        let name = &function.name;
        verifier.heading(function).map_err(|problem| format!("{problem}, in the function `{name}`"))?;
        for (index, instruction) in function.code.iter().enumerate() {
            verifier.instruction(function, instruction).map_err(|problem| {
                format!("{problem}, at instruction {index} ({}) of `{name}`", instruction.opcode.mnemonic())
            })?;
        }
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    /// For each constant, whether it can follow a `.`.
    member_names: Vec<bool>,
}

impl Verifier<'_> {
    fn settings(&self) -> Checked {
        let is_allowed = |setting: Option<u32>, most| setting.is_none_or(|value| (1..=most).contains(&value));
        require(is_allowed(self.program.stack_size, MAX_STACK_SIZE), "the stack size is out of range")?;
        require(is_allowed(self.program.priority, MAX_PRIORITY), "the priority is out of range")
    }

    fn constants_and_shapes(&self) -> Checked {
        let constants = &self.program.constants;
        require(constants.iter().all(is_finite), "a constant is infinite or not a number")?;
        require(distinct(constants), "a constant is listed twice")?;

        let is_key = |&key: &u32| constants.get(key as usize).is_some_and(Constant::is_key);
        for keys in &self.program.shapes {
            require(keys.len() <= MAX_ARGUMENTS, "a map has too many keys")?;
            require(
                keys.iter().all(is_key) && distinct(keys),
                "a map's keys are not distinct strings or ints",
            )?;
        }
        Ok(())
    }

    fn engine_names(&self) -> Checked {
        let Program { imports, host_constants, .. } = self.program;
        let mut names = imports.iter().map(|import| &import.name).chain(host_constants);
        require(names.all(|name| name.split('.').all(is_name)), "a host name is malformed")?;

        let counts_fit = imports.iter().all(|import| import.arguments as usize <= MAX_ARGUMENTS);
        require(counts_fit, "a host function is given too many arguments")
    }

    fn top_level_names(&self) -> Checked {
        let Program { globals, functions, .. } = self.program;
        require(globals.len() <= MAX_GLOBALS, "there are too many top-level variables")?;

        let function_names = functions.iter().map(|function| &function.name);
        let mut names = globals.iter().map(|global| &global.name).chain(function_names);
        require(distinct(names.clone()), "a name is defined twice")?;
        require(names.all(|name| is_declarable(name)), "a name is malformed")
    }

    fn global(&self, global: &Global) -> Checked {
        require(within(global.file, &self.program.files), "the file does not exist")?;
        let is_ordered = |(low, high): (f64, f64)| low.is_finite() && high.is_finite() && low <= high;
        require(global.annotations.range.is_none_or(is_ordered), "the range is malformed")?;
        require(global.annotations.others.iter().all(is_sound_annotation), "an annotation is malformed")?;
        match &global.initial {
            // Only `var name[length]` makes one, so it is never inside another literal.
            Initial::Literal(Literal::Zeros(_)) => Ok(()),
            Initial::Literal(literal) => {
                require(is_well_formed(literal, 1, false), "the default value is malformed")
            }
            Initial::Computed(index) => require(
                self.program.functions.get(*index as usize).is_some_and(|function| function.parameters == 0),
                "the initialiser is not a function without parameters",
            ),
        }
    }

    fn heading(&self, function: &Function) -> Checked {
        let Function { parameters, locals, code, file, .. } = function;
        require(within(*file, &self.program.files), "the file does not exist")?;
        require(locals.len() <= MAX_LOCALS, "there are too many locals")?;
        require(*parameters as usize <= MAX_ARGUMENTS.min(locals.len()), "there are too many parameters")?;
        require(
            distinct(locals) && locals.iter().all(|name| is_declarable(name)),
            "a local's name is malformed",
        )?;
        require(code.last().is_some_and(|last| !last.opcode.falls_through()), "the code runs off its end")?;

        for DebugLocal { local, scope, .. } in &function.debug_locals {
            let scope_fits = scope.start <= scope.end && scope.end as usize <= code.len();
            require(within(*local, locals) && scope_fits, "the table of local names is out of range")?;
        }
        Ok(())
    }

    fn instruction(&self, function: &Function, instruction: &Instruction) -> Checked {
        let (roles, operands) = (instruction.opcode.roles(), &instruction.operands);
        require(roles.len() == operands.len(), "the number of operands is wrong")?;
        for (&role, &operand) in roles.iter().zip(operands) {
            require(self.exists(function, operand), "an operand is out of range")?;
            require(self.fits(role, operand), "an operand is of the wrong kind")?;
        }
        require(instruction.opcode != Opcode::Next || distinct(operands), "a local is used twice")
    }

    /// Whether every index in the operand is in range.
    fn exists(&self, function: &Function, operand: Operand) -> bool {
        let program = self.program;
        let atom_exists = |atom| match atom {
            Atom::Local(index) => within(index, &function.locals),
            Atom::Global(index) => within(index, &program.globals),
            Atom::Constant(index) => within(index, &program.constants),
            Atom::HostConstant(index) => within(index, &program.host_constants),
            Atom::Function(index) => within(index, &program.functions),
            Atom::RetVal | Atom::SelfEntity => true,
        };
        match operand {
            Operand::Atom(atom) => atom_exists(atom),
            Operand::Element(base, index) => atom_exists(base) && atom_exists(index),
            Operand::Member(base, name) => atom_exists(base) && within(name, &program.constants),
            Operand::Label(target) => within(target, &function.code),
            Operand::Import(index) => within(index, &program.imports),
            Operand::Shape(index) => within(index, &program.shapes),
            Operand::Count(count) => count as usize <= MAX_ARGUMENTS,
        }
    }

    /// Whether an operand that exists is of a kind that the role takes.
    fn fits(&self, role: Role, operand: Operand) -> bool {
        use Role::{Read, Update, Write};
        match (role, operand) {
            (Write | Update, Operand::Atom(Atom::Global(index))) => {
                !self.program.globals[index as usize].constant
            }
            (Write | Update, Operand::Atom(base)) | (Read | Write | Update, Operand::Element(base, _)) => {
                base.is_variable()
            }
            (Read | Write | Update, Operand::Member(base, name)) => {
                base.is_variable() && self.member_names[name as usize]
            }
            (Role::Name, Operand::Atom(Atom::Constant(index))) => {
                matches!(self.program.constants[index as usize], Constant::String(_))
            }
            (Read, Operand::Atom(_))
            | (Role::Local, Operand::Atom(Atom::Local(_)))
            | (Role::Function, Operand::Atom(Atom::Function(_)))
            | (Role::Label, Operand::Label(_))
            | (Role::Import, Operand::Import(_))
            | (Role::Shape, Operand::Shape(_))
            | (Role::Count, Operand::Count(_)) => true,
            _ => false,
        }
    }
}

fn is_sound_annotation(annotation: &Annotation) -> bool {
    is_declarable(&annotation.name)
        && annotation.meaning().is_ok()
        && annotation.arguments.iter().all(|argument| is_well_formed(argument, 1, true))
}

fn is_well_formed(literal: &Literal, depth: usize, is_in_annotation: bool) -> bool {
    let is_good_part = |part| is_well_formed(part, depth + 1, is_in_annotation);
    if depth > MAX_LITERAL_DEPTH {
        return false;
    }
    match literal {
        Literal::Constant(constant) => is_finite(constant),
        Literal::Zeros(_) => false,
        Literal::EngineConstant(name) => {
            is_in_annotation && name.split('.').all(is_name) && is_declarable(root_of(name))
        }
        Literal::Array(items) => items.iter().all(is_good_part),
        Literal::Map(entries) => {
            entries.iter().all(|(key, item)| key.is_key() && is_good_part(item))
                && distinct(entries.iter().map(|(key, _)| key))
        }
        vector => vector.as_vector().is_some_and(|(_, parts)| parts.iter().all(|part| part.is_finite())),
    }
}
