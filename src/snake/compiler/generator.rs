//! The state of compiling one function. The other files of this module add a kind of syntax each.

use super::locals::{Binding, BindingKind, Locals};
use crate::snake::assembly::{Code, Label, Linker};
use crate::snake::bytecode::limits::{MAX_ARGUMENTS, MAX_LOCALS};
use crate::snake::bytecode::names::is_reserved;
use crate::snake::bytecode::{Atom, Constant, Opcode, Operand, Position};
use crate::snake::syntax::ast::{Expression, Function, Name};
use crate::snake::syntax::{Diagnostics, with_stack};

pub(super) type Node<'a> = &'a Expression<'a>;

pub(super) struct Generator<'a, 'g, 'l> {
    pub linker: &'g mut Linker<'l>,
    pub errors: &'g mut Diagnostics,
    pub file: u32,
    pub ignore_case: bool,
    pub code: Code,
    pub locals: Locals<'a>,
    /// Given to instructions that cannot fail, and so need no position of their own.
    pub position: Position,
    pub break_to: Option<Label>,
    pub continue_to: Option<Label>,
    /// The top-level variable whose default this is.
    pub initialising: Option<u32>,
}

impl<'a, 'g, 'l> Generator<'a, 'g, 'l> {
    pub(super) fn new(
        linker: &'g mut Linker<'l>,
        errors: &'g mut Diagnostics,
        file: u32,
        ignore_case: bool,
        position: Position,
    ) -> Self {
        let (code, locals) = (Code::default(), Locals::new(ignore_case));
        let (break_to, continue_to, initialising) = (None, None, None);
        Self {
            linker,
            errors,
            file,
            ignore_case,
            code,
            locals,
            position,
            break_to,
            continue_to,
            initialising,
        }
    }

    /// Compiles a function into its place in the program. One with no place is only checked.
    pub(super) fn function(mut self, index: Option<u32>, function: &Function<'a>) {
        let parameters = function.parameters.as_deref().unwrap_or_default();
        if let Some(extra) = parameters.get(MAX_ARGUMENTS) {
            self.errors
                .report(extra.position, format!("a function may have at most {MAX_ARGUMENTS} parameters"));
        }
        for &name in parameters {
            let slot = self.slot(name.text);
            self.bind(name, slot, BindingKind::Variable);
        }
        function.body.iter().for_each(|statement| self.statement(statement));
        if self.code.is_reachable() {
            self.position = function.end;
            self.leave(None);
        }
        self.finish(index);
    }

    pub(super) fn initialiser(mut self, index: u32, global: u32, value: Node<'a>) {
        self.initialising = Some(global);
        self.leave(Some(value));
        self.finish(Some(index));
    }

    fn finish(self, index: Option<u32>) {
        let Some(index) = index else { return };
        let function = &mut self.linker.program.functions[index as usize];
        function.code = self.code.finish(self.position);
        function.locals = self.locals.finish(&mut function.code);
        if function.locals.len() > MAX_LOCALS {
            let message = format!("a function may have at most {MAX_LOCALS} variables, temporaries included");
            self.errors.report(function.position, message);
        }
    }

    pub(super) fn slot(&mut self, name: &'a str) -> Atom {
        let ignore_case = self.ignore_case;
        let hides_outer = is_reserved(name)
            || self.linker.lookup(name, ignore_case).is_some()
            || self.linker.api().has_root(name, ignore_case);
        self.locals.slot(name, hides_outer)
    }

    pub(super) fn bind(&mut self, Name { text, position }: Name<'a>, atom: Atom, kind: BindingKind) {
        match self.locals.find_in_this_scope(text) {
            Some(first) => {
                self.errors.report(position, format!("`{text}` is already declared, on line {}", first.line))
            }
            None => self.locals.bind(text, Binding { atom, kind, line: position.line }),
        }
    }

    /// Runs one level of the walk, and frees the temporaries that it took.
    pub(super) fn descend<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.locals.mark();
        let result = with_stack(|| walk(self));
        self.locals.release(mark);
        result
    }

    /// Reports an error, and gives a value to carry on with.
    pub(super) fn error(&mut self, position: Position, message: impl Into<String>) -> Atom {
        self.errors.report(position, message);
        Atom::RetVal
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Atom {
        Atom::Constant(self.linker.constant(constant))
    }

    pub(super) fn known(&self, atom: Atom) -> Option<&Constant> {
        match atom {
            Atom::Constant(index) => Some(&self.linker.program.constants[index as usize]),
            _ => None,
        }
    }

    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.code.emit(opcode, operands, self.position);
    }

    pub(super) fn emit_at(&mut self, position: Position, opcode: Opcode, operands: &[Operand]) {
        self.position = position;
        self.emit(opcode, operands);
    }

    /// Gives `to`, once it holds the value of `from`.
    pub(super) fn copy(&mut self, to: Atom, from: Atom) -> Atom {
        if to != from {
            self.emit(Opcode::Mov, &[to.into(), from.into()]);
        }
        to
    }

    pub(super) fn jump(&mut self, target: Label) {
        if self.code.is_reachable() {
            self.emit(Opcode::Jmp, &[target.into()]);
        }
    }
}
