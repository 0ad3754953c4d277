//! Compiles the four kinds of call. Each leaves its result in `_RetVal`.

use super::generator::{Generator, Node};
use crate::snake::assembly::Symbol;
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::bytecode::{Atom, Constant, Opcode, Operand};
use crate::snake::syntax::ast::ExpressionKind;
use crate::snake::syntax::counted;

impl<'a> Generator<'a, '_, '_> {
    pub(super) fn call(&mut self, node: Node<'a>, callee: Node<'a>, arguments: &[Node<'a>]) -> Atom {
        if let Some(extra) = arguments.get(MAX_ARGUMENTS) {
            return self.error(extra.position, format!("a call may have at most {MAX_ARGUMENTS} arguments"));
        }
        let (opcode, operands) = self.callee(node, callee, arguments);
        arguments.iter().for_each(|argument| self.push(argument));
        self.emit_at(node.position, opcode, &operands);
        Atom::RetVal
    }

    /// Evaluates what is called, and gives the instruction that will call it.
    fn callee(&mut self, node: Node<'a>, callee: Node<'a>, arguments: &[Node<'a>]) -> (Opcode, Vec<Operand>) {
        let count = arguments.len() as u32;
        if let Some(path) = self.outside_path(callee) {
            if let Some(signature) = self.linker.api().function(&path, self.ignore_case) {
                if let Err(problem) = signature.check(count) {
                    self.error(node.position, problem);
                }
                return (Opcode::CallHost, vec![self.linker.import(signature.name, count)]);
            }
            if !self.starts_with_constant(&path)
                && self.linker.api().constant(&path, self.ignore_case).is_none()
            {
                return (
                    Opcode::CallValue,
                    vec![self.undeclared(&path, callee).into(), Operand::Count(count)],
                );
            }
        }
        let scratch = self.locals.temporary();
        if let ExpressionKind::Member(object, method) = callee.kind {
            let object = self.lasting_value(object, scratch, arguments);
            let method = self.constant(Constant::String(method.into()));
            return (Opcode::CallMethod, vec![object.into(), method.into(), Operand::Count(count)]);
        }
        let function = self.lasting_value(callee, scratch, arguments);
        match function {
            Atom::Function(index) => {
                self.check_arguments(node, index, count);
                return (Opcode::Call, vec![function.into()]);
            }
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::SelfEntity => {
                self.error(callee.position, "this is not a function, and cannot be called");
            }
            Atom::Local(_) | Atom::Global(_) | Atom::RetVal => {}
        }
        (Opcode::CallValue, vec![function.into(), Operand::Count(count)])
    }

    fn check_arguments(&mut self, node: Node<'a>, index: u32, count: u32) {
        let function = &self.linker.program.functions[index as usize];
        if function.parameters != count
            && let Some(Symbol::Function { parameters: Some(_), .. }) =
                self.linker.lookup(&function.name, false)
        {
            let (name, takes) = (&function.name, counted(function.parameters as usize, "argument"));
            let file = &self.linker.program.files[function.file as usize];
            let place = if function.file == self.file { String::new() } else { format!(" of {file}") };
            let line = function.position.line;
            let message =
                format!("`{name}` takes {takes} but is given {count}; it is defined on line {line}{place}");
            self.error(node.position, message);
        }
    }
}
