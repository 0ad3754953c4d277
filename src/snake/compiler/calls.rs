//! Compiles the four kinds of call: of the script's function, of a host function or built-in, of a method, and of a
//! value. Each leaves its result in `_RetVal`.

use smallvec::{SmallVec, smallvec};

use super::generator::FunctionGenerator;
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand};
use crate::snake::linker::{ExternalFunction, FilePosition};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind};
use crate::support::plural::counted;

/// The instruction that makes a call, once the arguments have been pushed.
struct CallInstruction {
    opcode: Opcode,
    operands: SmallVec<[Operand; 3]>,
}

impl FunctionGenerator<'_, '_> {
    pub(super) fn call(&mut self, node: &Expression, callee: &Expression, arguments: &[&Expression]) -> Atom {
        if let Some(extra) = arguments.get(MAX_ARGUMENTS) {
            return self.error(extra, format!("a call may have at most {MAX_ARGUMENTS} arguments"));
        }

        let instruction = self.callee(node, callee, arguments);
        for argument in arguments {
            self.push(argument);
        }
        self.emit_for(node, instruction.opcode, &instruction.operands);
        Atom::RetVal
    }

    /// The built-in that `node` is a call of, if it is one.
    pub(super) fn called_builtin(&self, node: &Expression) -> Option<Builtin> {
        let ExpressionKind::Call { callee, .. } = node.kind else { return None };
        match self.resolution.meaning_of(callee)? {
            Meaning::External(ExternalFunction::Builtin(builtin)) => Some(builtin),
            _ => None,
        }
    }

    /// Evaluates what is called, which comes before the arguments.
    fn callee(
        &mut self,
        node: &Expression,
        callee: &Expression,
        arguments: &[&Expression],
    ) -> CallInstruction {
        let count = arguments.len() as u32;
        let meaning = self.resolution.meaning_of(callee);

        if let Some(Meaning::External(function)) = meaning {
            if let Err(problem) = self.linker.engine().signature(function).check(count) {
                self.error(node, problem);
            }
            if let ExternalFunction::Builtin(builtin) = function
                && builtin.waits()
                && self.atomic_depth > 0
            {
                self.error(node, format!("`{}` cannot be used inside an `atomic` block", builtin.name()));
            }
            let import = self.linker.import(function, count);
            return CallInstruction { opcode: Opcode::CallHost, operands: smallvec![import] };
        }

        let scratch = self.locals.temporary();
        if meaning.is_none()
            && let ExpressionKind::Member { base, name } = callee.kind
        {
            let object = self.lasting_value(base, scratch, arguments);
            let method = self.constant(Constant::String(name.text.into()));
            let operands = smallvec![object.into(), method.into(), Operand::Count(count)];
            return CallInstruction { opcode: Opcode::CallMethod, operands };
        }

        let function = self.lasting_value(callee, scratch, arguments);
        match function {
            Atom::Function(index) => {
                self.check_argument_count(node, index, count);
                return CallInstruction { opcode: Opcode::Call, operands: smallvec![function.into()] };
            }
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::SelfEntity => {
                self.error(callee, "this is not a function, and cannot be called");
            }
            Atom::Local(_) | Atom::Global(_) | Atom::RetVal => {}
        }
        CallInstruction {
            opcode: Opcode::CallValue,
            operands: smallvec![function.into(), Operand::Count(count)],
        }
    }

    fn check_argument_count(&mut self, node: &Expression, index: u32, given: u32) {
        let Some(parameters) = self.linker.parameter_count(index) else { return };
        if parameters == given {
            return;
        }

        let function = &self.linker.program.functions[index as usize];
        let takes = counted(parameters as usize, "argument");
        let defined_at = FilePosition { file: function.file, position: function.position };
        let line = self.linker.describe_line(defined_at, self.file);
        let message =
            format!("`{}` takes {takes} but is given {given}; it is defined on {line}", function.name);
        self.error(node, message);
    }
}
