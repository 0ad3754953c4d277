//! The state of compiling one function. Each of the other files of this folder adds a kind of syntax to it.

use foldhash::HashMap;

use super::locals::LocalAllocator;
use crate::snake::bytecode::limits::MAX_LOCALS;
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand, Position};
use crate::snake::linker::{CodeBuilder, CodeLabel, ExternalFunction, Linker, position_of};
use crate::snake::resolver::{DefinitionId, FileResolver, Meaning, Resolution};
use crate::snake::syntax::ast::{Expression, FunctionDeclaration, Name};
use crate::snake::syntax::{Diagnostics, Span, with_stack};

/// Stands for a value that has an error, so that compiling can go on. Such code never runs.
pub(super) const PLACEHOLDER: Atom = Atom::RetVal;

/// How the code reaches a parameter, a local variable or a local constant.
#[derive(Clone, Copy)]
pub(super) struct LocalValue {
    /// Its local; or, for a constant whose value is known, that value.
    pub atom: Atom,
    /// Whether it is a constant that is plainly a vector, so that its parts are constant too.
    pub is_constant_vector: bool,
}

/// Where a `break` or a `continue` goes.
#[derive(Clone, Copy)]
pub(super) struct JumpTarget {
    pub label: CodeLabel,
    /// How many `atomic` blocks that place is in.
    pub atomic_depth: u32,
}

pub(super) struct FunctionGenerator<'g, 'l> {
    pub linker: &'g mut Linker<'l>,
    pub errors: &'g mut Diagnostics,
    pub resolution: &'g Resolution<'g>,
    /// The file's index in the program.
    pub file: u32,
    pub code: CodeBuilder,
    pub locals: LocalAllocator,
    pub local_values: HashMap<DefinitionId, LocalValue>,
    /// The position that instructions are given. It is moved for those that can fail, and for each new line.
    pub position: Position,
    pub break_to: Option<JumpTarget>,
    pub continue_to: Option<JumpTarget>,
    /// How many `atomic` blocks the code is in.
    pub atomic_depth: u32,
    /// The name of the function, or of the variable whose default it computes.
    name_span: Span,
}

impl<'g, 'l> FunctionGenerator<'g, 'l> {
    pub(super) fn new(
        resolved: &'g FileResolver<'g>,
        name: Name,
        linker: &'g mut Linker<'l>,
        errors: &'g mut Diagnostics,
    ) -> Self {
        Self {
            position: position_of(name.span, errors.lines()),
            linker,
            errors,
            resolution: &resolved.resolution,
            file: resolved.file,
            code: CodeBuilder::default(),
            locals: LocalAllocator::default(),
            local_values: HashMap::default(),
            break_to: None,
            continue_to: None,
            atomic_depth: 0,
            name_span: name.span,
        }
    }

    /// Compiles a function into its place in the program. One that could not be declared has none, and is only checked.
    pub(super) fn function(mut self, index: Option<u32>, function: &FunctionDeclaration) {
        for &name in function.parameters {
            let atom = self.allocate(name);
            self.bring_into_scope(name, LocalValue { atom, is_constant_vector: false });
        }
        self.statements(function.body);

        if self.code.is_reachable() {
            self.move_to(function.last_token);
            self.return_statement(None);
        }
        if let Some(index) = index {
            self.finish(index);
        }
    }

    /// Compiles the function that computes a top-level variable's default.
    pub(super) fn initializer(mut self, index: u32, value: &Expression) {
        self.return_statement(Some(value));
        self.finish(index);
    }

    fn finish(self, index: u32) {
        let function = &mut self.linker.program.functions[index as usize];
        function.code = self.code.finish(self.position);
        self.locals.finish(function);

        if function.locals.len() > MAX_LOCALS {
            let message = format!("a function may have at most {MAX_LOCALS} variables, temporaries included");
            self.errors.report(self.name_span, message);
        }
    }

    /// The local for a declaration. One that the resolver refused gets a temporary, so that its value is still checked.
    pub(super) fn allocate(&mut self, declared: Name) -> Atom {
        if let Some(Meaning::Local(id)) = self.resolution.meaning_of_name(declared)
            && let Some(shadowing) = self.resolution.definition(id).shadowing
        {
            return Atom::Local(self.locals.variable(declared.text, shadowing));
        }
        self.locals.temporary()
    }

    /// Makes a declaration usable from the next instruction on.
    pub(super) fn bring_into_scope(&mut self, declared: Name, value: LocalValue) {
        let Some(Meaning::Local(id)) = self.resolution.meaning_of_name(declared) else { return };
        self.local_values.insert(id, value);
        if let Atom::Local(local) = value.atom {
            self.locals.begin_scope_of(declared.text, local, self.code.next_index());
        }
    }

    /// Compiles something whose declarations end with it.
    pub(super) fn in_scope<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let outer_names = self.locals.names_in_scope();
        let result = compile(self);
        self.locals.end_scopes(outer_names, self.code.next_index());
        result
    }

    /// Runs one level of the walk down the tree, and then frees the temporaries that it took.
    pub(super) fn descend<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer_temporaries = self.locals.temporaries_in_use();
        let result = with_stack(|| walk(self));
        self.locals.release_temporaries(outer_temporaries);
        result
    }

    /// Reports an error, and gives a value to carry on with.
    pub(super) fn error(&mut self, node: &Expression, message: impl Into<String>) -> Atom {
        self.errors.report_with_focus(node.span, node.focus, message);
        PLACEHOLDER
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Atom {
        Atom::Constant(self.linker.constant(constant))
    }

    /// The atom's value, if that is known at compile time.
    pub(super) fn known(&self, atom: Atom) -> Option<&Constant> {
        self.linker.known_value(atom)
    }

    /// Makes the instructions that follow point at `span`.
    pub(super) fn move_to(&mut self, span: Span) {
        self.position = position_of(span, self.errors.lines());
    }

    /// Does the same only if `span` is on another line. Fewer changes of position make a smaller line table.
    pub(super) fn move_to_line_of(&mut self, span: Span) {
        if !self.errors.lines().is_on_line(span.start, self.position.line) {
            self.move_to(span);
        }
    }

    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.code.emit(opcode, operands, self.position);
    }

    /// Emits an instruction whose run-time errors point at `node`.
    pub(super) fn emit_for(&mut self, node: &Expression, opcode: Opcode, operands: &[Operand]) {
        self.move_to(node.focus);
        self.emit(opcode, operands);
    }

    /// Calls a built-in whose arguments have been pushed. It overwrites `_RetVal`.
    pub(super) fn emit_builtin(&mut self, builtin: Builtin, arguments: u32) {
        let import = self.linker.import(ExternalFunction::Builtin(builtin), arguments);
        self.emit(Opcode::CallHost, &[import]);
    }

    /// Makes `to` hold the value of `from`.
    pub(super) fn copy(&mut self, to: Atom, from: Atom) {
        if to != from {
            self.emit(Opcode::Mov, &[to.into(), from.into()]);
        }
    }

    pub(super) fn jump(&mut self, target: CodeLabel) {
        if self.code.is_reachable() {
            self.emit(Opcode::Jmp, &[target.into()]);
        }
    }
}
