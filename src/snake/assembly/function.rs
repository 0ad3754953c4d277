//! Assembles one function: resolves its names, and checks each operand against its role.

use std::borrow::Cow;

use foldhash::HashMap;

use super::listing::{
    BodyLine, ListedFunction, ListedInstruction, ListedLocal, ListedOperand, OperandForm, Term,
};
use crate::snake::bytecode::limits::{MAX_ARGUMENTS, MAX_LOCALS};
use crate::snake::bytecode::{
    Atom, Constant, FunctionKind, Opcode, Operand, Role, ValueType, check_structure,
};
use crate::snake::linker::{CodeBuilder, CodeLabel, Linker, position_of};
use crate::snake::names::{RETURN_VALUE, did_you_mean, is_reserved, key_of};
use crate::snake::syntax::ast::Name;
use crate::snake::syntax::{Diagnostics, Span};
use crate::support::plural::counted;

/// A result, or an error's span and message.
type Assembled<T> = Result<T, (Span, String)>;

pub(super) struct FunctionAssembler<'a, 'r, 'l> {
    linker: &'r mut Linker<'l>,
    ignore_case: bool,
    local_names: Vec<String>,
    locals: HashMap<Cow<'a, str>, u32>,
    labels: HashMap<Cow<'a, str>, CodeLabel>,
    code: CodeBuilder,
}

impl<'a, 'r, 'l> FunctionAssembler<'a, 'r, 'l> {
    pub(super) fn new(linker: &'r mut Linker<'l>, ignore_case: bool) -> Self {
        Self {
            linker,
            ignore_case,
            local_names: Vec::new(),
            locals: HashMap::default(),
            labels: HashMap::default(),
            code: CodeBuilder::default(),
        }
    }

    /// Assembles a function into its place in the program. One that has no place is only checked.
    pub(super) fn assemble(
        mut self,
        listed: &ListedFunction<'a>,
        index: Option<u32>,
        errors: &mut Diagnostics,
    ) {
        self.declare_locals(listed, errors);
        self.declare_labels(listed, errors);
        // Where each instruction is written. Those that make the local arrays count as the function's name.
        let mut spans = vec![listed.name.span; self.code.next_index() as usize];

        for line in &listed.body {
            if errors.is_full() {
                break;
            }
            match line {
                BodyLine::Label(name) => self.code.place(self.labels[&key_of(name.text, self.ignore_case)]),
                BodyLine::Instruction(instruction) => match self.operands(instruction) {
                    Ok(operands) => {
                        self.code.emit(instruction.opcode, &operands, instruction.position);
                        spans.push(instruction.span);
                    }
                    Err((span, message)) => errors.report(span, message),
                },
            }
        }

        if let Some(index) = index {
            let function = &mut self.linker.program.functions[index as usize];
            function.locals = self.local_names;
            function.code = self.code.finish(listed.end);
            function.debug_locals = function.debug_locals_from_names();
            if let Err((instruction, problem)) = check_structure(function) {
                errors.report(spans.get(instruction).copied().unwrap_or(listed.name.span), problem);
            }
        }
    }

    /// Numbers the parameters and variables, and emits the code that makes the local arrays.
    fn declare_locals(&mut self, listed: &ListedFunction<'a>, errors: &mut Diagnostics) {
        if let Some(extra) = listed.parameters.get(MAX_ARGUMENTS) {
            errors.report(extra.span, format!("a function may have at most {MAX_ARGUMENTS} parameters"));
        }
        // Local 0 is the first value pushed, which is the last `Param`.
        for &name in listed.parameters.iter().rev().chain(&listed.given) {
            self.declare_local(name, errors);
        }

        for &ListedLocal { name, array_length } in &listed.locals {
            let local = self.declare_local(name, errors);
            let Some(length) = array_length else { continue };

            // After a `File` directive, errors point into the source, where the function is the nearest known place.
            let points_at_assembly = listed.place.position == position_of(listed.name.span, errors.lines());
            let position = if points_at_assembly {
                position_of(name.span, errors.lines())
            } else {
                listed.place.position
            };
            let length = Atom::Constant(self.linker.constant(Constant::Int(length.into())));
            self.code.emit(Opcode::Zeros, &[local.into(), length.into()], position);
        }
    }

    fn declare_local(&mut self, name: Name<'a>, errors: &mut Diagnostics) -> Atom {
        let index = self.local_names.len() as u32;
        self.local_names.push(name.text.to_owned());

        if is_reserved(name.text) {
            errors.report(name.span, format!("`{}` is reserved, and cannot be declared", name.text));
            return Atom::Local(index);
        }

        let earlier = self.locals.insert(key_of(name.text, self.ignore_case), index);
        if earlier.is_some() {
            errors.report(name.span, format!("`{}` is already declared in this function", name.text));
        } else if index as usize == MAX_LOCALS {
            errors.report(name.span, format!("a function may have at most {MAX_LOCALS} variables"));
        }
        Atom::Local(index)
    }

    fn declare_labels(&mut self, listed: &ListedFunction<'a>, errors: &mut Diagnostics) {
        for line in &listed.body {
            let BodyLine::Label(name) = line else { continue };
            let label = self.code.new_label();
            let earlier = self.labels.insert(key_of(name.text, self.ignore_case), label);
            if earlier.is_some() {
                errors.report(name.span, format!("the label `{}` is already in this function", name.text));
            }
        }
    }

    fn operands(&mut self, instruction: &ListedInstruction) -> Assembled<Vec<Operand>> {
        let ListedInstruction { opcode, operands: listed, span, .. } = instruction;

        // `CallHost name, count` has one operand in bytecode, and its count may be left out.
        if let (Opcode::CallHost, [name] | [name, _]) = (opcode, &listed[..]) {
            let import = self.import(name, listed.get(1))?;
            return Ok(vec![import]);
        }

        let roles = opcode.roles();
        if listed.len() != roles.len() {
            let takes = counted(roles.len(), "operand");
            return Err((
                *span,
                format!("`{}` takes {takes} but is given {}", opcode.mnemonic(), listed.len()),
            ));
        }

        let mut operands = Vec::with_capacity(roles.len());
        for (&role, listed) in roles.iter().zip(listed) {
            let operand = self.operand(role, listed)?;
            operands.push(operand);
        }

        if let (Opcode::Next, [item, array, index, _]) = (opcode, &operands[..])
            && (item == array || array == index || index == item)
        {
            return Err((*span, "`Next` needs three different variables".to_owned()));
        }
        Ok(operands)
    }

    fn operand(&mut self, role: Role, listed: &ListedOperand) -> Assembled<Operand> {
        let expected = |wanted: &str| Err((listed.span, format!("expected {wanted}")));
        match (role, &listed.form) {
            (Role::Read, _) => self.value(listed),
            (Role::Write | Role::Update, _) => match self.value(listed)? {
                Operand::Atom(Atom::Global(index))
                    if self.linker.program.globals[index as usize].constant =>
                {
                    expected("a variable to write to, found a constant")
                }
                Operand::Atom(atom) if !atom.is_variable() => expected("a variable to write to"),
                operand => Ok(operand),
            },
            (Role::Local, _) => match self.value(listed)? {
                local @ Operand::Atom(Atom::Local(_)) => Ok(local),
                _ => expected("a variable of this function"),
            },
            (Role::Name, OperandForm::Term(Term::Constant(Constant::String(_)))) => self.value(listed),
            (Role::Name, _) => expected("a method's name, in quotes"),
            (Role::Type, OperandForm::Term(Term::Constant(Constant::String(text))))
                if ValueType::parse(text).is_some() =>
            {
                self.value(listed)
            }
            (Role::Type, _) => expected("a type, in quotes"),
            (Role::Class, OperandForm::Term(Term::Constant(Constant::String(text))))
                if self.linker.class_index(text).is_some() =>
            {
                self.value(listed)
            }
            (Role::Class, _) => expected("the name of one of the script's classes, in quotes"),
            (Role::Function, OperandForm::Term(Term::Name(name))) => {
                self.function(*name).and_then(|function| self.plain(function, *name)).map(Operand::Atom)
            }
            (Role::Closure, OperandForm::Term(Term::Name(name))) => match self.function(*name)? {
                function if matches!(self.kind_of(function), FunctionKind::Closure(_)) => Ok(function.into()),
                _ => expected("a function that has a `Capture`"),
            },
            (Role::Function | Role::Closure | Role::Import, _) => expected("a function's name"),
            (Role::Label, OperandForm::Term(Term::Name(name))) => self.label(*name),
            (Role::Label, _) => expected("a label"),
            (Role::Shape, OperandForm::Keys(keys)) if keys.len() <= MAX_ARGUMENTS => {
                Ok(self.linker.shape(keys.iter().cloned()))
            }
            (Role::Shape, _) => {
                expected(&format!("at most {MAX_ARGUMENTS} keys in braces, such as `{{x, y}}`"))
            }
            (Role::Count, _) => count(listed).map(Operand::Count),
        }
    }

    fn label(&self, name: Name) -> Assembled<Operand> {
        if let Some(&label) = self.labels.get(key_of(name.text, self.ignore_case).as_ref()) {
            return Ok(label.into());
        }
        let hint = did_you_mean(name.text, self.labels.keys().map(Cow::as_ref));
        Err((name.span, format!("this function has no label `{}`{hint}", name.text)))
    }

    fn kind_of(&self, atom: Atom) -> FunctionKind {
        let Atom::Function(index) = atom else { return FunctionKind::Plain };
        self.linker.program.functions[index as usize].form.kind
    }

    /// The atom, unless it is a function that needs an object or a closure.
    fn plain(&self, atom: Atom, name: Name) -> Assembled<Atom> {
        match self.kind_of(atom) {
            FunctionKind::Plain => Ok(atom),
            FunctionKind::Method => {
                Err((name.span, format!("`{}` is a method; call it with `CallMethod`", name.text)))
            }
            FunctionKind::Closure(_) => {
                Err((name.span, format!("`{}` has captures; use it with `NewClosure`", name.text)))
            }
        }
    }

    /// The target of `Call` or `NewClosure`, which no local hides.
    fn function(&self, Name { text, span, .. }: Name) -> Assembled<Atom> {
        if let Some(function @ Atom::Function(_)) = self.linker.lookup_atom(text, self.ignore_case) {
            return Ok(function);
        }

        let message = if self.own_name(text).is_some() {
            format!("`{text}` is not a function; `CallValue` calls one that a variable holds")
        } else if self.linker.engine().function(text, self.ignore_case).is_some() {
            format!("`{text}` is not a function of this script; call it with `CallHost`")
        } else {
            format!("undeclared function `{text}`{}", did_you_mean(text, self.linker.top_level_names()))
        };
        Err((span, message))
    }

    fn import(&mut self, target: &ListedOperand, given_count: Option<&ListedOperand>) -> Assembled<Operand> {
        let OperandForm::Term(Term::Name(name)) = target.form else {
            return Err((target.span, "expected a host function's name".to_owned()));
        };
        let at_name = |problem| (name.span, problem);

        let function = self.linker.find_external_function(name.text, self.ignore_case).map_err(at_name)?;
        let signature = self.linker.engine().signature(function);
        let arguments = match given_count {
            Some(given) => count(given)?,
            None if signature.accepts(1) => 1,
            None => *signature.counts.start(),
        };
        signature.check(arguments).map_err(at_name)?;
        Ok(self.linker.import(function, arguments))
    }

    /// An atom, a member or an element.
    fn value(&mut self, listed: &ListedOperand) -> Assembled<Operand> {
        match &listed.form {
            OperandForm::Keys(_) => Err((listed.span, "only `NewMap` takes keys in braces".to_owned())),
            OperandForm::Element(base, index) => {
                let base = self.base(*base)?;
                let index = self.term(index)?;
                Ok(Operand::Element(base, index))
            }
            OperandForm::Term(term) => {
                if let Term::Name(name) = *term
                    && let Some((base_name, member)) = name.text.split_once('.')
                    && let Some(base) = self.own_name(base_name)
                {
                    return self
                        .linker
                        .member_operand(base, base_name, member)
                        .map_err(|problem| (name.span, problem));
                }
                self.term(term).map(Operand::Atom)
            }
        }
    }

    /// The variable that an element belongs to.
    fn base(&mut self, name: Name) -> Assembled<Atom> {
        let atom = self.named_value(name)?;
        if atom.is_variable() {
            Ok(atom)
        } else {
            Err((name.span, format!("`{}` is not a variable", name.text)))
        }
    }

    fn term(&mut self, term: &Term) -> Assembled<Atom> {
        match term {
            Term::Constant(constant) => Ok(Atom::Constant(self.linker.constant(constant.clone()))),
            Term::SelfEntity => Ok(Atom::SelfEntity),
            Term::Name(name) => self.named_value(*name),
        }
    }

    fn named_value(&mut self, name: Name) -> Assembled<Atom> {
        if let Some(atom) = self.own_name(name.text) {
            return self.plain(atom, name);
        }
        if let Some(constant) = self.linker.engine().constant(name.text, self.ignore_case) {
            return Ok(self.linker.host_constant(constant));
        }
        Err((name.span, self.linker.undeclared_operand(name.text, self.locals.keys().map(Cow::as_ref))))
    }

    /// What one of the script's own names stands for.
    fn own_name(&self, name: &str) -> Option<Atom> {
        if name.eq_ignore_ascii_case(RETURN_VALUE) {
            return Some(Atom::RetVal);
        }
        if let Some(&local) = self.locals.get(key_of(name, self.ignore_case).as_ref()) {
            return Some(Atom::Local(local));
        }
        self.linker.lookup_atom(name, self.ignore_case)
    }
}

fn count(listed: &ListedOperand) -> Assembled<u32> {
    if let OperandForm::Term(Term::Constant(Constant::Int(count))) = listed.form
        && (0..=MAX_ARGUMENTS as i64).contains(&count)
    {
        return Ok(count as u32);
    }
    Err((listed.span, format!("expected a count from 0 to {MAX_ARGUMENTS}")))
}
