//! The verifier: everything about a program that later stages take on trust.

mod declarations;

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashSet;

use super::limits::{
    MAX_ARGUMENTS, MAX_GLOBALS, MAX_LITERAL_DEPTH, MAX_LOCALS, MAX_PRIORITY, MAX_STACK_SIZE,
};
use super::{
    Annotation, Atom, Constant, Function, FunctionKind, Global, Initial, Instruction, Literal, Opcode,
    Operand, Program, Role, ValueType,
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
    let verifier = Verifier {
        program,
        member_names: program.constants.iter().map(spells_name).collect(),
        class_names: program.classes.iter().map(|class| class.name.as_str()).collect(),
        module_paths: program.modules.iter().map(|module| module.path.as_str()).collect(),
    };

    verifier.settings()?;
    verifier.constants_and_shapes()?;
    verifier.engine_names()?;
    verifier.top_level_names()?;
    verifier.declarations()?;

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
        check_structure(function).map_err(|(_, problem)| format!("{problem}, in the function `{name}`"))?;
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    /// For each constant, whether it can follow a `.`.
    member_names: Vec<bool>,
    class_names: HashSet<&'a str>,
    module_paths: HashSet<&'a str>,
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
        let ty = global.annotations.checked_type();
        require(ty.is_none_or(|ty| self.is_known_type(&ty)), "the type is of a module that is not imported")?;
        match &global.initial {
            // Only `var name[length]` makes one, so it is never inside another literal.
            Initial::Literal(Literal::Zeros(_)) => Ok(()),
            Initial::Literal(literal) => {
                require(is_well_formed(literal, 1, false), "the default value is malformed")
            }
            Initial::Computed(index) => require(
                self.has_kind(*index, FunctionKind::Plain)
                    && self.program.functions[*index as usize].parameters == 0,
                "the initialiser is not a function without parameters",
            ),
        }
    }

    fn heading(&self, function: &Function) -> Checked {
        let Function { parameters, form, locals, code, file, .. } = function;
        require(within(*file, &self.program.files), "the file does not exist")?;
        require(locals.len() <= MAX_LOCALS, "there are too many locals")?;
        require(*parameters as usize <= MAX_ARGUMENTS.min(locals.len()), "there are too many parameters")?;
        let given_locals = form.kind.given_locals() as usize;
        require(
            given_locals <= MAX_ARGUMENTS.min(locals.len() - *parameters as usize),
            "there are too many captures",
        )?;
        require(form.kind != FunctionKind::Closure(0), "a closure captures nothing")?;
        let fixed = parameters.checked_sub(form.has_rest.into());
        require(fixed.is_some_and(|fixed| form.optional <= fixed), "there are too many optional parameters")?;
        require(
            distinct(locals) && locals.iter().all(|name| is_declarable(name)),
            "a local's name is malformed",
        )?;
        require(code.last().is_some_and(|last| !last.opcode.falls_through()), "the code runs off its end")?;

        let fits = |range: &Range<u32>| range.start <= range.end && range.end as usize <= code.len();
        for entry in &function.debug_locals {
            let ranges_fit = fits(&entry.scope) && entry.half_assigned.iter().all(fits);
            let local_fits = entry.local().is_none_or(|local| within(local, locals));
            require(local_fits && ranges_fit, "the table of local names is out of range")?;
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
            Atom::ExternVariable(index) | Atom::ExternFunction(index) => within(index, &program.externs),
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

    fn text(&self, constant: u32) -> Option<&str> {
        if let Constant::String(text) = &self.program.constants[constant as usize] {
            Some(text)
        } else {
            None
        }
    }

    fn has_kind(&self, function: u32, kind: FunctionKind) -> bool {
        self.program.functions.get(function as usize).is_some_and(|function| function.form.kind == kind)
    }

    /// Whether an operand that exists is of a kind that the role takes.
    fn fits(&self, role: Role, operand: Operand) -> bool {
        use Role::{Read, Update, Write};
        match (role, operand) {
            (Role::Closure, Operand::Atom(Atom::Function(index))) => {
                matches!(self.program.functions[index as usize].form.kind, FunctionKind::Closure(_))
            }
            // Only an object leads to a method, and only a closure to its code.
            (_, Operand::Atom(Atom::Function(index)) | Operand::Element(_, Atom::Function(index)))
                if !self.has_kind(index, FunctionKind::Plain) =>
            {
                false
            }
            (Role::Type, Operand::Atom(Atom::Constant(index))) => {
                self.text(index).and_then(ValueType::parse).is_some_and(|ty| self.is_known_type(&ty))
            }
            (Role::Class, Operand::Atom(Atom::Constant(index))) => {
                self.text(index).is_some_and(|name| self.class_names.contains(name))
            }
            (Write | Update, Operand::Atom(Atom::Global(index))) => {
                !self.program.globals[index as usize].constant
            }
            (Write | Update, Operand::Atom(base)) | (Read | Write | Update, Operand::Element(base, _)) => {
                base.is_variable()
            }
            (Read | Write | Update, Operand::Member(base, name)) => {
                base.is_variable() && self.member_names[name as usize]
            }
            (Role::Name, Operand::Atom(Atom::Constant(index))) => self.text(index).is_some(),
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

/// Checks the instructions that depend on others around them. The error has the index of one that is wrong.
pub fn check_structure(function: &Function) -> Result<(), (usize, &'static str)> {
    let code = &function.code;
    let Some(handlers) = function.handlers() else {
        let first = code.iter().position(|other| matches!(other.opcode, Opcode::Try | Opcode::EndTry));
        return Err((first.unwrap_or(0), "`Try` and `EndTry` are not in pairs"));
    };

    for (index, (instruction, handler)) in code.iter().zip(handlers).enumerate() {
        // An error only ever leads forward, so no loop can do without a jump back, which is a safepoint.
        if handler.is_some_and(|at| at as usize <= index || code[at as usize].opcode != Opcode::Catch) {
            return Err((index, "a `Try` must lead to a `Catch` after its `EndTry`"));
        }
        if instruction.opcode == Opcode::PushAll && !code.get(index + 1).is_some_and(can_spread) {
            return Err((index, "a `PushAll` must come just before a call that has a count above 0"));
        }
    }
    Ok(())
}

fn can_spread(call: &Instruction) -> bool {
    matches!(call.opcode, Opcode::CallValue | Opcode::CallMethod | Opcode::CallSuper)
        && call.operands.last() != Some(&Operand::Count(0))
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
