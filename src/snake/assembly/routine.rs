//! Resolves the names in one assembly function, and checks each operand against its role.

use std::borrow::Cow;

use foldhash::HashMap;

use super::listing::{Argument, Form, Line, Routine, Term};
use super::{Code, Label, Linker, Symbol, key_of};
use crate::snake::bytecode::limits::{MAX_ARGUMENTS, MAX_LOCALS};
use crate::snake::bytecode::names::is_reserved;
use crate::snake::bytecode::{Atom, Constant, Instruction, Opcode, Operand, Position, Role};
use crate::snake::syntax::ast::Name;
use crate::snake::syntax::{Diagnostics, counted, did_you_mean};

type Resolved<T> = Result<T, (Position, String)>;

/// A function's locals and code.
pub(super) fn assemble(
    routine: &Routine,
    ignore_case: bool,
    linker: &mut Linker,
    errors: &mut Diagnostics,
) -> (Vec<String>, Vec<Instruction>) {
    let (locals, labels, code) = (HashMap::default(), HashMap::default(), Code::default());
    let mut resolver = Resolver { linker, ignore_case, locals, labels, code };
    let names = resolver.declare(routine, errors);
    for line in &routine.body {
        match *line {
            _ if errors.is_full() => break,
            Line::Label(name) => resolver.code.place(resolver.labels[&key_of(name.text, ignore_case)]),
            Line::Instruction { opcode, ref arguments, position, origin } => {
                match resolver.operands(opcode, arguments, position) {
                    Ok(operands) => resolver.code.emit(opcode, &operands, origin),
                    Err((position, message)) => errors.report(position, message),
                }
            }
        }
    }
    (names, resolver.code.finish(routine.end))
}

struct Resolver<'a, 'r, 'l> {
    linker: &'r mut Linker<'l>,
    ignore_case: bool,
    locals: HashMap<Cow<'a, str>, u32>,
    labels: HashMap<Cow<'a, str>, Label>,
    code: Code,
}

impl<'a> Resolver<'a, '_, '_> {
    /// Numbers the locals and labels, and makes the local arrays.
    fn declare(&mut self, routine: &Routine<'a>, errors: &mut Diagnostics) -> Vec<String> {
        if let Some(extra) = routine.parameters.get(MAX_ARGUMENTS) {
            errors.report(extra.position, format!("a function may have at most {MAX_ARGUMENTS} parameters"));
        }
        let parameters = routine.parameters.iter().rev().map(|&name| (name, None));
        let mut names = Vec::new();
        for (name, length) in parameters.chain(routine.locals.iter().copied()) {
            let index = names.len() as u32;
            if is_reserved(name.text) {
                errors.report(name.position, format!("`{}` is reserved, and cannot be declared", name.text));
            } else if self.locals.insert(key_of(name.text, self.ignore_case), index).is_some() {
                errors.report(name.position, format!("`{}` is already declared in this function", name.text));
            } else if names.len() == MAX_LOCALS {
                errors.report(name.position, format!("a function may have at most {MAX_LOCALS} variables"));
            }
            names.push(name.text.to_owned());
            if let Some(length) = length {
                let length = Atom::Constant(self.linker.constant(Constant::Int(length.into())));
                let own_position = routine.origin.position == routine.name.position;
                let position = if own_position { name.position } else { routine.origin.position };
                self.code.emit(Opcode::Zeros, &[Atom::Local(index).into(), length.into()], position);
            }
        }
        for line in &routine.body {
            if let Line::Label(name) = line
                && self.labels.insert(key_of(name.text, self.ignore_case), self.code.new_label()).is_some()
            {
                errors
                    .report(name.position, format!("the label `{}` is already in this function", name.text));
            }
        }
        names
    }

    fn operands(
        &mut self,
        opcode: Opcode,
        arguments: &[Argument],
        position: Position,
    ) -> Resolved<Vec<Operand>> {
        let roles = opcode.roles();
        if let (Opcode::CallHost, [name, count @ ..]) = (opcode, arguments)
            && count.len() <= 1
        {
            return Ok(vec![self.import(name, count.first())?]);
        }
        if arguments.len() != roles.len() {
            let (mnemonic, takes) = (opcode.mnemonic(), counted(roles.len(), "operand"));
            return Err((position, format!("`{mnemonic}` takes {takes} but is given {}", arguments.len())));
        }
        let resolved = roles.iter().zip(arguments).map(|(&role, argument)| self.operand(role, argument));
        match resolved.collect::<Resolved<Vec<_>>>()? {
            operands if opcode == Opcode::Next && (0..3).any(|i| operands[i] == operands[(i + 1) % 3]) => {
                Err((position, "`Next` needs three different variables".to_owned()))
            }
            operands => Ok(operands),
        }
    }

    fn operand(&mut self, role: Role, argument: &Argument) -> Resolved<Operand> {
        let wrong = |wanted: &str| Err((argument.position, format!("expected {wanted}")));
        match (role, &argument.form) {
            (Role::Read, _) => self.value(argument),
            (Role::Write | Role::Update, _) => match self.value(argument)? {
                Operand::Atom(Atom::Global(index))
                    if self.linker.program.globals[index as usize].constant =>
                {
                    wrong("a variable to write to, found a constant")
                }
                Operand::Atom(atom) if !atom.is_variable() => wrong("a variable to write to"),
                operand => Ok(operand),
            },
            (Role::Local, _) => match self.value(argument)? {
                local @ Operand::Atom(Atom::Local(_)) => Ok(local),
                _ => wrong("a variable of this function"),
            },
            (Role::Name, Form::Term(Term::Constant(Constant::String(_)))) => self.value(argument),
            (Role::Name, _) => wrong("a method's name, in quotes"),
            (Role::Function, Form::Term(Term::Name(name))) => self.function(*name),
            (Role::Function | Role::Import, _) => wrong("a function's name"),
            (Role::Label, Form::Term(Term::Name(name))) => self.label(*name),
            (Role::Label, _) => wrong("a label"),
            (Role::Shape, Form::Keys(keys)) if keys.len() <= MAX_ARGUMENTS => {
                Ok(self.linker.shape(keys.clone()))
            }
            (Role::Shape, _) => wrong(&format!("at most {MAX_ARGUMENTS} keys in braces, such as `{{x, y}}`")),
            (Role::Count, _) => count(argument).map(Operand::Count),
        }
    }

    fn label(&self, name: Name) -> Resolved<Operand> {
        let label = self.labels.get(key_of(name.text, self.ignore_case).as_ref()).ok_or_else(|| {
            let hint = did_you_mean(name.text, self.labels.keys().map(Cow::as_ref));
            (name.position, format!("this function has no label `{}`{hint}", name.text))
        })?;
        Ok((*label).into())
    }

    fn function(&self, Name { text, position }: Name) -> Resolved<Operand> {
        let message = match self.linker.lookup(text, self.ignore_case) {
            Some(Symbol::Function { index, .. }) => return Ok(Atom::Function(index).into()),
            found if found.is_some() || self.variable(text).is_some() => {
                format!("`{text}` is not a function; `CallValue` calls one that a variable holds")
            }
            _ if self.linker.api().function(text, self.ignore_case).is_some() => {
                format!("`{text}` is not a function of this script; call it with `CallHost`")
            }
            _ => format!("undeclared function `{text}`{}", did_you_mean(text, self.linker.names())),
        };
        Err((position, message))
    }

    fn import(&mut self, name: &Argument, given: Option<&Argument>) -> Resolved<Operand> {
        let Form::Term(Term::Name(Name { text, position })) = name.form else {
            return Err((name.position, "expected a host function's name".to_owned()));
        };
        let Some(signature) = self.linker.api().function(text, self.ignore_case) else {
            let hint = match self.linker.lookup(text, self.ignore_case) {
                Some(Symbol::Function { .. }) => "; call the script's own function with `Call`".to_owned(),
                _ => self.linker.host_hint(text, self.linker.api().names()),
            };
            return Err((position, format!("undeclared host function `{text}`{hint}")));
        };
        let usual = if signature.accepts(1) { 1 } else { *signature.counts.start() };
        let arguments = given.map_or(Ok(usual), count)?;
        signature.check(arguments).map_err(|problem| (position, problem))?;
        Ok(self.linker.import(signature.name, arguments))
    }

    fn value(&mut self, argument: &Argument) -> Resolved<Operand> {
        match &argument.form {
            Form::Keys(_) => Err((argument.position, "only `NewMap` takes keys in braces".to_owned())),
            Form::Element(base, index) => Ok(Operand::Element(self.base(*base)?, self.term(index)?)),
            Form::Term(term) => {
                if let Term::Name(Name { text, position }) = *term
                    && let Some((base, member)) = text.split_once('.')
                    && self.variable(base).is_some()
                {
                    if member.contains('.') {
                        return Err((
                            position,
                            "an operand reaches one member; move it to a variable first".to_owned(),
                        ));
                    }
                    let member = self.linker.constant(Constant::String(member.into()));
                    return Ok(Operand::Member(self.base(Name { text: base, position })?, member));
                }
                self.term(term).map(Operand::Atom)
            }
        }
    }

    fn base(&mut self, name: Name) -> Resolved<Atom> {
        let atom = self.term(&Term::Name(name))?;
        if atom.is_variable() {
            Ok(atom)
        } else {
            Err((name.position, format!("`{}` is not a variable", name.text)))
        }
    }

    /// What one of the script's own names stands for.
    fn variable(&self, name: &str) -> Option<Atom> {
        if name.eq_ignore_ascii_case("_RetVal") {
            return Some(Atom::RetVal);
        }
        let local = self.locals.get(key_of(name, self.ignore_case).as_ref()).copied().map(Atom::Local);
        local.or_else(|| self.linker.lookup(name, self.ignore_case).map(Atom::from))
    }

    fn term(&mut self, term: &Term) -> Resolved<Atom> {
        match *term {
            Term::Constant(ref constant) => Ok(Atom::Constant(self.linker.constant(constant.clone()))),
            Term::SelfEntity => Ok(Atom::SelfEntity),
            Term::Name(Name { text, position }) => self
                .variable(text)
                .or_else(|| self.linker.host_constant(text, self.ignore_case))
                .ok_or_else(|| {
                    let own = self.locals.keys().map(Cow::as_ref).chain(self.linker.names());
                    let hint = did_you_mean(text, own.chain(self.linker.api().names()).chain(["_RetVal"]));
                    (position, format!("undeclared name `{text}`{hint}"))
                }),
        }
    }
}

fn count(argument: &Argument) -> Resolved<u32> {
    match argument.form {
        Form::Term(Term::Constant(Constant::Int(count))) if (0..=MAX_ARGUMENTS as i64).contains(&count) => {
            Ok(count as u32)
        }
        _ => Err((argument.position, format!("expected a count from 0 to {MAX_ARGUMENTS}"))),
    }
}
