//! Lowers calls. Each leaves its result in the register of `_RetVal`.

use super::{LoweredOperand, Lowering, constant_in};
use crate::snake::bytecode::{Atom, Builtin, Instruction, Opcode, Operand};
use crate::snake::optimizer::{ImportTarget, IrOp, IrOperand, Register};
use std::ops::Range;

impl Lowering<'_> {
    pub(super) fn call(&mut self, instruction: &Instruction) {
        let spreads = self.index > 0 && self.function.code[self.index - 1].opcode == Opcode::PushAll;
        let (op, inputs) = match (instruction.opcode, &instruction.operands[..]) {
            (_, &[Operand::Import(import)]) => {
                let arguments = self.popped(instruction);
                return self.call_target(self.targets.imports[import as usize], None, arguments);
            }
            (Opcode::Call, &[Operand::Atom(Atom::Function(function))]) => (IrOp::Call(function), Vec::new()),
            (Opcode::CallSuper, &[object, class, name, _]) => {
                (IrOp::CallSuper(constant_in(class)), self.read_all(&[object, name]))
            }
            (Opcode::CallMethod, operands) => (IrOp::CallMethod, self.read_all(&operands[..2])),
            (_, operands) => (IrOp::CallValue, self.read_all(&operands[..1])),
        };
        let arguments = self.popped(instruction);

        if let (IrOp::CallMethod, false) = (op, spreads)
            && let Some(&builtin) =
                self.targets.methods.get(&(constant_in(instruction.operands[1]), arguments.len() as u32))
        {
            return self.call_method_or_builtin(builtin, inputs, arguments);
        }
        self.emit_call(op, inputs, Some(arguments), spreads);
    }

    /// `a.push(x)` is `push(a, x)`, unless the object has a `push` of its own. With each way an instruction of its own,
    /// the built-in keeps its fast paths.
    fn call_method_or_builtin(
        &mut self,
        builtin: ImportTarget,
        object_and_name: Vec<LoweredOperand>,
        arguments: Range<Register>,
    ) {
        let test = self.output.len();
        self.emit(IrOp::IfOwnMethod, None, object_and_name.iter().copied());
        self.call_target(builtin, Some(object_and_name[0]), arguments.clone());
        let jump = self.output.len();
        self.emit(IrOp::Jump, None, []);

        self.output[test].target = Some(self.output.len() as u32);
        self.emit_call(IrOp::CallMethod, object_and_name, Some(arguments), false);
        self.output[jump].target = Some(self.output.len() as u32);
    }

    /// Calls what is outside the script. The object, if there is one, goes before the other arguments.
    fn call_target(
        &mut self,
        target: ImportTarget,
        object: Option<LoweredOperand>,
        mut arguments: Range<Register>,
    ) {
        let inputs: Vec<_> = object.into_iter().chain(arguments.clone().map(IrOperand::Register)).collect();
        let op = match target {
            ImportTarget::Builtin(builtin) => IrOp::Builtin(builtin),
            ImportTarget::Host(function) => IrOp::CallHost(function),
            ImportTarget::Struct(number) => IrOp::NewStruct(number),
            ImportTarget::Function(function) => {
                if object.is_some() {
                    arguments.end += 1;
                    self.registers = self.registers.max(arguments.end + 1);
                    for (register, input) in arguments.clone().zip(inputs).rev() {
                        self.emit(IrOp::Move, Some(register), [input]);
                    }
                }
                return self.emit_call(IrOp::Call(function), Vec::new(), Some(arguments), false);
            }
        };

        if op == IrOp::Builtin(Builtin::WaitFor) {
            self.compute(IrOp::Builtin(Builtin::BeginWait), inputs.iter().copied());
        }
        self.emit_call(op, inputs, None, false);
    }

    fn emit_call(
        &mut self,
        op: IrOp,
        inputs: Vec<LoweredOperand>,
        arguments: Option<Range<Register>>,
        spreads: bool,
    ) {
        // As in `write`, a handler has to find `_RetVal` as it was.
        let result = if self.handler.is_some() { self.next_scratch } else { self.return_value };
        let call = self.emit(op, Some(result), inputs);
        call.arguments = arguments;
        call.spreads = spreads;
        if result != self.return_value {
            self.emit(IrOp::Move, Some(self.return_value), [IrOperand::Register(result)]);
        }
    }
}
