//! The verifier: everything about a program that later stages take on trust.

use std::hash::Hash;

use foldhash::HashSet;

use super::limits::{
    MAX_ARGUMENTS, MAX_GLOBALS, MAX_LITERAL_DEPTH, MAX_LOCALS, MAX_PRIORITY, MAX_STACK_SIZE,
};
use super::names::{is_name, is_reserved};
use super::{
    Atom, Constant, Function, Global, Initial, Instruction, Literal, Opcode, Operand, Program, Role,
};

type Checked = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn distinct<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = HashSet::default();
    items.into_iter().all(|item| seen.insert(item))
}

fn within<T>(index: u32, items: &[T]) -> bool {
    (index as usize) < items.len()
}

fn is_own_name(name: &str) -> bool {
    is_name(name) && !is_reserved(name)
}

fn is_finite(constant: &Constant) -> bool {
    constant.as_number().is_none_or(f64::is_finite)
}

/// Checks a program in time proportional to its size, and says what is wrong with it and where.
pub fn verify(program: &Program) -> Result<(), String> {
    let spells_name = |constant: &Constant| matches!(constant, Constant::String(text) if is_name(text));
    let verifier = Verifier { program, member_names: program.constants.iter().map(spells_name).collect() };
    verifier.tables()?;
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
    fn tables(&self) -> Checked {
        let Program {
            stack_size,
            priority,
            constants,
            shapes,
            imports,
            host_constants,
            globals,
            functions,
            ..
        } = self.program;
        let allowed = |setting: &Option<u32>, most| setting.is_none_or(|value| (1..=most).contains(&value));
        require(allowed(stack_size, MAX_STACK_SIZE), "the stack size is out of range")?;
        require(allowed(priority, MAX_PRIORITY), "the priority is out of range")?;
        require(constants.iter().all(is_finite), "a constant is infinite or not a number")?;
        require(distinct(constants), "a constant is listed twice")?;
        for keys in shapes {
            require(keys.len() <= MAX_ARGUMENTS, "a map has too many keys")?;
            let is_key = |&key: &u32| constants.get(key as usize).is_some_and(Constant::is_key);
            require(
                keys.iter().all(is_key) && distinct(keys),
                "a map's keys are not distinct strings or ints",
            )?;
        }
        let mut outside = imports.iter().map(|import| &import.name).chain(host_constants);
        require(outside.all(|name| name.split('.').all(is_name)), "a host name is malformed")?;
        let takes_few = imports.iter().all(|import| import.arguments as usize <= MAX_ARGUMENTS);
        require(takes_few, "a host function is given too many arguments")?;
        require(globals.len() <= MAX_GLOBALS, "there are too many top-level variables")?;
        let mut own = globals.iter().map(|global| &global.name).chain(functions.iter().map(|f| &f.name));
        require(distinct(own.clone()), "a name is defined twice")?;
        require(own.all(|name| is_own_name(name)), "a name is malformed")
    }

    fn global(&self, global: &Global) -> Checked {
        require(within(global.file, &self.program.files), "the file does not exist")?;
        let is_ordered = |(low, high): (f64, f64)| low.is_finite() && high.is_finite() && low <= high;
        require(global.annotations.range.is_none_or(is_ordered), "the range is malformed")?;
        match &global.initial {
            Initial::Literal(literal) => require(is_sound(literal, 1), "the default value is malformed"),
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
            distinct(locals) && locals.iter().all(|name| is_own_name(name)),
            "a local's name is malformed",
        )?;
        require(code.last().is_some_and(|last| !last.opcode.falls_through()), "the code runs off its end")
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

fn is_sound(literal: &Literal, depth: usize) -> bool {
    depth <= MAX_LITERAL_DEPTH
        && match literal {
            Literal::Constant(constant) => is_finite(constant),
            Literal::Zeros(_) => depth == 1,
            Literal::Array(items) => items.iter().all(|item| is_sound(item, depth + 1)),
            Literal::Map(entries) => {
                entries.iter().all(|(key, item)| key.is_key() && is_sound(item, depth + 1))
                    && distinct(entries.iter().map(|(key, _)| key))
            }
            vector => vector.as_vector().is_some_and(|(_, parts)| parts.iter().all(|part| part.is_finite())),
        }
}
