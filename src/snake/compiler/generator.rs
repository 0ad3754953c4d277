//! The state of compiling one function. Each of the other files of this folder adds a kind of syntax to it.

use foldhash::HashMap;

use super::locals::LocalAllocator;
use crate::snake::bytecode::limits::MAX_LOCALS;
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand, Position, ValueType};
use crate::snake::linker::{CodeBuilder, CodeLabel, ExternalFunction, Linker, position_of};
use crate::snake::resolver::{DefinitionId, FileResolver, Resolution};
use crate::snake::syntax::ast::{Expression, Name};
use crate::snake::syntax::{Diagnostics, Span, with_stack};

/// Stands for a value that has an error, so that compiling can go on. Such code never runs.
pub(super) const PLACEHOLDER: Atom = Atom::RetVal;

/// How the code reaches a parameter, a local variable or a local constant.
#[derive(Clone, Copy)]
pub(super) struct LocalValue {
    /// Its local; or, for a constant whose value is known, that value.
    pub atom: Atom,
    /// Whether that local holds the variable's box, and not its value.
    pub is_boxed: bool,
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
    pub resolved: &'g FileResolver<'g>,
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
    /// How many blocks of `try` it is in.
    pub try_depth: u32,
    /// Where a `?.` that meets `null` goes.
    pub null_to: Option<CodeLabel>,
    /// The type after the function's `->`.
    pub result_type: Option<&'g ValueType>,
    /// The class whose method this is, or is inside.
    pub class: Option<&'g str>,
    /// The function's index in the program. One that could not be declared has none, and is only checked.
    pub index: Option<u32>,
    /// How many functions have been met directly inside it.
    pub inner_functions: u32,
    /// The name of the function, or of the variable whose default it computes.
    name_span: Span,
}

impl<'g, 'l> FunctionGenerator<'g, 'l> {
    pub(super) fn new(
        resolved: &'g FileResolver<'g>,
        name: Name,
        index: Option<u32>,
        linker: &'g mut Linker<'l>,
        errors: &'g mut Diagnostics,
    ) -> Self {
        Self {
            position: position_of(name.span, errors.lines()),
            linker,
            errors,
            resolved,
            resolution: &resolved.resolution,
            file: resolved.file,
            code: CodeBuilder::default(),
            locals: LocalAllocator::default(),
            local_values: HashMap::default(),
            break_to: None,
            continue_to: None,
            atomic_depth: 0,
            try_depth: 0,
            null_to: None,
            result_type: None,
            class: None,
            index,
            inner_functions: 0,
            name_span: name.span,
        }
    }

    /// Puts the code in its place in the program.
    pub(super) fn finish(self) {
        let Some(index) = self.index else { return };
        let function = &mut self.linker.program.functions[index as usize];
        function.code = self.code.finish(self.position);
        self.locals.finish(function);

        if function.locals.len() > MAX_LOCALS {
            let message = format!("a function may have at most {MAX_LOCALS} variables, temporaries included");
            self.errors.report(self.name_span, message);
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

    pub(super) fn text(&mut self, text: &str) -> Operand {
        self.constant(Constant::String(text.into())).into()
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

    /// The same for one that a script can name too, and that the engine might hide.
    pub(super) fn emit_unhidden(&mut self, builtin: Builtin, arguments: u32) {
        let import = self.linker.import(ExternalFunction::Unhidden(builtin), arguments);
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
