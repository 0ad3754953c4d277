//! From two-address stack code to three-address register code, one instruction at a time.
//!
//! The registers are, in order: the parameters, the return address, the other locals, `_RetVal`, the array that
//! stands in for an irregular stack, the scratch registers, and one for each place on the stack.

mod calls;

use super::ir::{
    Arithmetic, Comparison, IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, PathRole, Register,
    StoreRoot,
};
use super::stores::StorePaths;
use super::{CallTargets, depth};
use crate::snake::bytecode::{
    Atom, Builtin, Constant, Function, FunctionKind, Instruction, Opcode, Operand, Position, Program,
};
use crate::snake::lanes::lane_named;
use std::ops::Range;

/// Registers for what one instruction loads from top-level variables, elements and members, besides the keys of a
/// store's path.
const SCRATCH_REGISTERS: u32 = 12;

type LoweredOperand = IrOperand<IrConstant>;

/// An operand whose base and index have been loaded.
#[derive(Clone, Copy)]
enum Lvalue {
    Atom(Atom),
    Element { base: Atom, container: LoweredOperand, index: LoweredOperand },
    Member { base: Atom, container: LoweredOperand, name: u32 },
}

struct Lowering<'a> {
    program: &'a Program,
    function: &'a Function,
    targets: &'a CallTargets,
    paths: StorePaths<'a>,
    /// The index of the instruction, and that of the next which has not become a part of it.
    index: usize,
    next_index: usize,
    /// The index in the bytecode of the `Catch` that the instruction's errors go to.
    handler: Option<u32>,
    return_value: Register,
    /// The array that holds the stack, in a function whose depth differs between paths.
    stack_array: Option<Register>,
    next_scratch: Register,
    first_stack_register: Register,
    /// The stack's depth before this instruction.
    depth: u32,
    registers: u32,
    position: Position,
    output: Vec<IrInstruction<IrConstant>>,
    /// The positions in `output` of the jumps whose targets are still indices into the bytecode.
    jumps: Vec<usize>,
}

/// Where the parts of the bytecode are in a function that has just been lowered.
pub struct Landmarks {
    /// Where the register code for each instruction starts, and then where it all ends.
    pub starts: Vec<u32>,
    pub return_value: Register,
    pub stack_array: Register,
    pub first_scratch: Register,
    pub first_stack_register: Register,
}

pub fn lower(
    program: &Program,
    targets: &CallTargets,
    function: &Function,
) -> (IrFunction<IrConstant>, Landmarks) {
    let handlers = function.handlers().expect("the verifier has paired them");
    let depths = depth::depths(program, function);
    let return_value = register_of_local(function.locals.len() as u32, function);
    let stack_array = return_value + 1;
    let first_scratch = stack_array + 1;
    let first_stack_register = first_scratch + SCRATCH_REGISTERS + longest_run_of_put_backs(function);
    let mut lowering = Lowering {
        program,
        function,
        targets,
        paths: StorePaths::of(function),
        index: 0,
        next_index: 0,
        handler: None,
        return_value,
        stack_array: depths.is_none().then_some(stack_array),
        next_scratch: first_scratch,
        first_stack_register,
        depth: 0,
        registers: first_stack_register + 1,
        position: function.position,
        output: Vec::with_capacity(function.code.len() * 2),
        jumps: Vec::new(),
    };
    lowering.prologue();

    let mut starts = Vec::with_capacity(function.code.len() + 1);
    for (index, instruction) in function.code.iter().enumerate() {
        starts.push(lowering.output.len() as u32);
        let depth = depths.as_ref().map_or(Some(0), |depths| depths[index]);
        let Some(depth) = depth.filter(|_| index >= lowering.next_index) else { continue };
        lowering.index = index;
        // A handler has no code if its `Try` cannot be reached.
        lowering.handler =
            handlers[index].filter(|&at| depths.as_ref().is_none_or(|depths| depths[at as usize].is_some()));
        lowering.depth = depth;
        lowering.next_scratch = first_scratch;
        lowering.position = instruction.position;
        lowering.instruction(instruction);
    }
    starts.push(lowering.output.len() as u32);

    let Lowering { mut output, jumps, registers, .. } = lowering;
    for jump in jumps {
        output[jump].target = output[jump].target.map(|target| starts[target as usize]);
    }
    for instruction in &mut output {
        instruction.handler = instruction.handler.map(|handler| starts[handler as usize]);
    }

    let lowered = IrFunction {
        parameters: parameters_of(function),
        form: function.form,
        registers,
        instructions: output,
    };
    (lowered, Landmarks { starts, return_value, stack_array, first_scratch, first_stack_register })
}

/// No store has more keys in its path.
fn longest_run_of_put_backs(function: &Function) -> u32 {
    let runs = function.code.split(|instruction| instruction.opcode != Opcode::PutBack);
    runs.map(|run| run.len() as u32).max().unwrap_or_default()
}

fn pooled(constant: u32) -> LoweredOperand {
    IrOperand::Constant(IrConstant::Pooled(constant))
}

/// With the object of a method, or the closure.
fn parameters_of(function: &Function) -> u32 {
    function.parameters + u32::from(function.form.kind != FunctionKind::Plain)
}

/// Locals that are not parameters come after the return address. A closure is a parameter that is no local.
pub fn register_of_local(local: u32, function: &Function) -> Register {
    match function.form.kind {
        FunctionKind::Closure(_) if local >= function.parameters => local + 2,
        _ => local + u32::from(local >= parameters_of(function)),
    }
}

/// The local that has a register before that of `_RetVal`, unless that is the closure's or the return address.
pub fn local_in(register: Register, function: &Function) -> Option<u32> {
    (register.saturating_sub(2)..=register).find(|&local| register_of_local(local, function) == register)
}

/// The index of the constant that an operand is.
fn constant_in(operand: Operand) -> u32 {
    let Operand::Atom(Atom::Constant(index)) = operand else {
        unreachable!("the verifier allows only a constant here")
    };
    index
}

impl Lowering<'_> {
    /// Gives every variable its first value. Most of these moves are found to be dead later.
    fn prologue(&mut self) {
        let captures = if let FunctionKind::Closure(count) = self.function.form.kind { count } else { 0 };
        for (index, local) in (0..).zip(parameters_of(self.function) + 1..self.return_value) {
            if index < captures {
                self.emit(
                    IrOp::GetCapture(index),
                    Some(local),
                    [IrOperand::Register(self.function.parameters)],
                );
            } else {
                self.emit(IrOp::Move, Some(local), [IrOperand::Constant(IrConstant::Int(0))]);
            }
        }
        self.emit(IrOp::Move, Some(self.return_value), [IrOperand::Constant(IrConstant::Null)]);
        if self.stack_array.is_some() {
            self.emit(IrOp::NewArray, self.stack_array, []);
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        use Opcode as O;
        let operands = &instruction.operands[..];
        let arithmetic = |kind| IrOp::Arithmetic(kind);
        let one = Some(IrOperand::Constant(IrConstant::Int(1)));
        match instruction.opcode {
            O::Mov => self.assign(IrOp::Move, operands),
            O::GetChar => self.assign(IrOp::GetChar, operands),
            O::Zeros => self.assign(IrOp::Zeros, operands),
            O::Items => self.assign(IrOp::Items, operands),
            O::Add => self.update(arithmetic(Arithmetic::Add), operands, None),
            O::Sub => self.update(arithmetic(Arithmetic::Subtract), operands, None),
            O::Mul => self.update(arithmetic(Arithmetic::Multiply), operands, None),
            O::Div => self.update(arithmetic(Arithmetic::Divide), operands, None),
            O::Mod => self.update(arithmetic(Arithmetic::Remainder), operands, None),
            O::Exp => self.update(arithmetic(Arithmetic::Power), operands, None),
            O::And => self.update(arithmetic(Arithmetic::And), operands, None),
            O::Or => self.update(arithmetic(Arithmetic::Or), operands, None),
            O::XOr => self.update(arithmetic(Arithmetic::Xor), operands, None),
            O::ShL => self.update(arithmetic(Arithmetic::ShiftLeft), operands, None),
            O::ShR => self.update(arithmetic(Arithmetic::ShiftRight), operands, None),
            O::Inc => self.update(arithmetic(Arithmetic::Add), operands, one),
            O::Dec => self.update(arithmetic(Arithmetic::Subtract), operands, one),
            O::Neg => self.update(IrOp::Negate, operands, None),
            O::Not => self.update(IrOp::Complement, operands, None),
            O::Concat => self.update(IrOp::Concat, operands, None),
            O::SetChar => self.update(IrOp::SetChar, operands, None),
            O::Jmp => self.branch(IrOp::Jump, instruction),
            O::JE => self.branch(IrOp::Compare(Comparison::Equal, true), instruction),
            O::JNE => self.branch(IrOp::Compare(Comparison::Equal, false), instruction),
            O::JG => self.branch(IrOp::Compare(Comparison::Greater, true), instruction),
            O::JNG => self.branch(IrOp::Compare(Comparison::Greater, false), instruction),
            O::JL => self.branch(IrOp::Compare(Comparison::Less, true), instruction),
            O::JNL => self.branch(IrOp::Compare(Comparison::Less, false), instruction),
            O::JGE => self.branch(IrOp::Compare(Comparison::GreaterOrEqual, true), instruction),
            O::JNGE => self.branch(IrOp::Compare(Comparison::GreaterOrEqual, false), instruction),
            O::JLE => self.branch(IrOp::Compare(Comparison::LessOrEqual, true), instruction),
            O::JNLE => self.branch(IrOp::Compare(Comparison::LessOrEqual, false), instruction),
            O::JT => self.branch(IrOp::Test(true), instruction),
            O::JF => self.branch(IrOp::Test(false), instruction),
            O::Next => self.next_item(instruction),
            O::JIs | O::JNIs => self.test_type(instruction),
            O::Check => self.update(IrOp::Check(constant_in(operands[1])), &[operands[0], operands[2]], None),

            O::Push | O::PushAll => self.push(operands[0]),
            O::Pop | O::NewArray | O::NewMap | O::NewClosure => self.build(instruction),
            O::NewObject => self.assign(IrOp::NewObject(constant_in(operands[1])), &operands[..1]),
            O::Call | O::CallValue | O::CallMethod | O::CallSuper | O::CallHost => self.call(instruction),
            O::Try | O::EndTry => {}
            O::Catch => {
                let error = self.read(operands[0]).register();
                self.emit(IrOp::Catch, error, []);
            }
            O::Ret => {
                self.emit(IrOp::Return, None, [IrOperand::Register(self.return_value)]);
            }
            O::Pause => self.perform(IrOp::Pause, operands),
            O::Exit => self.perform(IrOp::Exit, operands),
            O::Append => self.perform(IrOp::Builtin(Builtin::Push), operands),
            O::PutBack => self.put_back(operands[0], operands[1]),
        }
    }

    fn test_type(&mut self, instruction: &Instruction) {
        let value = self.read(instruction.operands[0]);
        let op = IrOp::Is(constant_in(instruction.operands[1]), instruction.opcode == Opcode::JIs);
        self.jumps.push(self.output.len());
        self.emit(op, None, [value]).target = instruction.target();
    }

    fn next_item(&mut self, instruction: &Instruction) {
        let item = self.read(instruction.operands[0]).register();
        let array_and_index = self.read_all(&instruction.operands[1..3]);
        self.jumps.push(self.output.len());
        self.emit(IrOp::Next, item, array_and_index).target = instruction.target();
    }

    fn push(&mut self, operand: Operand) {
        let value = self.read(operand);
        let top = self.first_stack_register + self.depth;
        match self.stack_array {
            Some(stack) => self.emit(IrOp::StackPush, None, [IrOperand::Register(stack), value]),
            None => self.emit(IrOp::Move, Some(top), [value]),
        };
        // If the value is a call's last argument, the register above it gets the return address.
        self.registers = self.registers.max(top + 2);
    }

    /// Stores a changed copy where it came from. Arrays and maps have been changed in place.
    fn put_back(&mut self, destination: Operand, changed: Operand) {
        let value = self.read(changed);
        self.if_copy(value, |lowering| {
            let place = lowering.place(destination);
            lowering.store(place, value);
        });
    }

    fn emit(
        &mut self,
        op: IrOp,
        result: Option<Register>,
        inputs: impl IntoIterator<Item = LoweredOperand>,
    ) -> &mut IrInstruction<IrConstant> {
        let operands = inputs.into_iter().collect();
        let handler = self.handler;
        self.output.push_mut(IrInstruction {
            result,
            operands,
            handler,
            ..IrInstruction::new(op, self.position)
        })
    }

    /// Emits an instruction whose result goes to a scratch register.
    fn compute(&mut self, op: IrOp, inputs: impl IntoIterator<Item = LoweredOperand>) -> LoweredOperand {
        let result = self.next_scratch;
        self.next_scratch += 1;
        debug_assert!(result < self.first_stack_register);
        self.emit(op, Some(result), inputs);
        IrOperand::Register(result)
    }

    /// The register of a variable that is not top-level.
    fn register(&self, atom: Atom) -> Option<Register> {
        match atom {
            Atom::Local(local) => Some(register_of_local(local, self.function)),
            Atom::RetVal => Some(self.return_value),
            _ => None,
        }
    }

    /// The number of a variable that is top-level, in the script or in a module.
    fn global(&self, atom: Atom) -> Option<u32> {
        match atom {
            Atom::Global(global) => Some(global),
            Atom::ExternVariable(index) => Some(self.program.globals.len() as u32 + index),
            _ => None,
        }
    }

    fn atom(&mut self, atom: Atom) -> LoweredOperand {
        match atom {
            Atom::Local(_) | Atom::RetVal => IrOperand::Register(self.register(atom).unwrap_or_default()),
            Atom::Global(_) | Atom::ExternVariable(_) => {
                self.compute(IrOp::GetGlobal(self.global(atom).unwrap_or_default()), [])
            }
            Atom::SelfEntity => self.compute(IrOp::GetSelf, []),
            Atom::Constant(index) => IrOperand::Constant(IrConstant::Pooled(index)),
            Atom::HostConstant(index) => IrOperand::Constant(IrConstant::HostConstant(index)),
            Atom::Function(index) => {
                self.compute(IrOp::BindFunction, [IrOperand::Constant(IrConstant::Function(index))])
            }
            Atom::ExternFunction(index) => IrOperand::Constant(IrConstant::Extern(index)),
        }
    }

    fn place(&mut self, operand: Operand) -> Lvalue {
        match operand {
            Operand::Atom(atom) => Lvalue::Atom(atom),
            Operand::Element(base, index) => {
                Lvalue::Element { base, container: self.atom(base), index: self.atom(index) }
            }
            Operand::Member(base, name) => Lvalue::Member { base, container: self.atom(base), name },
            _ => unreachable!("the verifier allows only values here"),
        }
    }

    fn load(&mut self, place: Lvalue) -> LoweredOperand {
        let (op, container, key) = match place {
            Lvalue::Atom(atom) => return self.atom(atom),
            Lvalue::Element { container, index, .. } => (IrOp::GetIndex, container, index),
            Lvalue::Member { container, name, .. } => (IrOp::GetField, container, pooled(name)),
        };
        let value = self.compute(op, [container, key]);
        if self.paths.is_read_for_store(self.index)
            && let Some(read) = self.output.last_mut()
        {
            read.path = PathRole::Read;
        }
        value
    }

    fn store(&mut self, place: Lvalue, value: LoweredOperand) {
        match place {
            Lvalue::Atom(atom) if let Some(global) = self.global(atom) => {
                self.emit(IrOp::SetGlobal(global), None, [value]);
            }
            Lvalue::Atom(atom) => {
                self.emit(IrOp::Move, self.register(atom), [value]);
            }
            Lvalue::Element { base, container, index } => {
                self.store_part(IrOp::SetIndex, base, [container, index, value])
            }
            Lvalue::Member { base, container, name } if self.is_lane(name) => {
                self.store_lane(base, container, name, value)
            }
            Lvalue::Member { base, container, name } => {
                self.store_part(IrOp::SetField, base, [container, pooled(name), value])
            }
        }
    }

    fn is_lane(&self, name: u32) -> bool {
        matches!(&self.program.constants[name as usize], Constant::String(name) if lane_named(name).is_some())
    }

    /// Setting a vector's lane makes a new vector, which takes the old one's place.
    fn store_lane(&mut self, base: Atom, container: LoweredOperand, name: u32, value: LoweredOperand) {
        self.emit(IrOp::SetField, container.register(), [container, pooled(name), value]);
        if self.global(base).is_some() {
            self.if_copy(container, |lowering| lowering.store(Lvalue::Atom(base), container));
        }
    }

    /// Any other store into a part. The `PutBack`s that follow become its path.
    fn store_part(&mut self, op: IrOp, base: Atom, container_key_and_value: [LoweredOperand; 3]) {
        let holders = self.paths.holders_after(self.index, base);
        self.next_index = self.index + 1 + holders.len();

        let mut root = base;
        let mut keys = Vec::new();
        for &holder in &holders {
            let key;
            (root, key) = match holder {
                Operand::Member(base, name) => (base, Some(pooled(name))),
                Operand::Element(base, index) => (base, Some(self.atom(index))),
                Operand::Atom(variable) => (variable, None),
                _ => unreachable!("the verifier allows only values here"),
            };
            keys.extend(key);
        }

        let kind = match root {
            _ if let Some(global) = self.global(root) => StoreRoot::Global(global),
            _ if self.paths.is_temporary(root) => StoreRoot::Temporary,
            _ => StoreRoot::Local,
        };
        let root = self.register(root).filter(|_| !holders.is_empty()).map(IrOperand::Register);
        let operands = container_key_and_value.into_iter().chain(root).chain(keys.into_iter().rev());
        self.emit(op, None, operands).path = PathRole::Store(kind);
    }

    fn if_copy(&mut self, value: LoweredOperand, then: impl FnOnce(&mut Self)) {
        let test = self.output.len();
        self.emit(IrOp::UnlessCopy, None, [value]);
        then(self);
        self.output[test].target = Some(self.output.len() as u32);
    }

    fn read(&mut self, operand: Operand) -> LoweredOperand {
        let place = self.place(operand);
        self.load(place)
    }

    fn read_all(&mut self, operands: &[Operand]) -> Vec<LoweredOperand> {
        let mut inputs = Vec::with_capacity(operands.len());
        for &operand in operands {
            inputs.push(self.read(operand));
        }
        inputs
    }

    fn write(&mut self, place: Lvalue, op: IrOp, inputs: Vec<LoweredOperand>) {
        let register = if let Lvalue::Atom(atom) = place { self.register(atom) } else { None };
        // A handler has to find the variable as it was. Where it does not look, `simplify` takes the move away again.
        if register.is_some() && self.handler.is_none() {
            self.emit(op, register, inputs);
        } else {
            let value = if op == IrOp::Move { inputs[0] } else { self.compute(op, inputs) };
            self.store(place, value);
        }
    }

    /// `dst = op(the other operands)`
    fn assign(&mut self, op: IrOp, operands: &[Operand]) {
        let place = self.place(operands[0]);
        let inputs = self.read_all(&operands[1..]);
        self.write(place, op, inputs);
    }

    /// `dst = op(dst, the other operands, implied)`
    fn update(&mut self, op: IrOp, operands: &[Operand], implied: Option<LoweredOperand>) {
        let place = self.place(operands[0]);
        let mut inputs = vec![self.load(place)];
        inputs.extend(self.read_all(&operands[1..]));
        inputs.extend(implied);
        self.write(place, op, inputs);
    }

    /// An instruction that is run only for its effect.
    fn perform(&mut self, op: IrOp, operands: &[Operand]) {
        let inputs = self.read_all(operands);
        self.compute(op, inputs);
    }

    fn branch(&mut self, op: IrOp, instruction: &Instruction) {
        let inputs = self.read_all(&instruction.operands[..instruction.operands.len() - 1]);
        self.jumps.push(self.output.len());
        self.emit(op, None, inputs).target = instruction.target();
    }

    /// The registers that hold the values which the instruction pops.
    fn popped(&mut self, instruction: &Instruction) -> Range<Register> {
        let count = depth::pops(self.program, instruction);
        let Some(stack) = self.stack_array else {
            return self.first_stack_register + self.depth - count..self.first_stack_register + self.depth;
        };
        let registers = self.first_stack_register..self.first_stack_register + count;
        self.registers = self.registers.max(registers.end + 1);
        for register in registers.clone().rev() {
            self.emit(IrOp::StackPop, Some(register), [IrOperand::Register(stack)]);
        }
        registers
    }

    /// An instruction that makes its one operand from popped values.
    fn build(&mut self, instruction: &Instruction) {
        let values = self.popped(instruction).map(IrOperand::Register);
        let place = self.place(instruction.operands[0]);
        match instruction.operands.get(1) {
            Some(&Operand::Shape(shape)) => {
                let keys = self.program.shapes[shape as usize]
                    .iter()
                    .map(|&key| IrOperand::Constant(IrConstant::Pooled(key)));
                self.write(place, IrOp::NewMap, keys.chain(values).collect());
            }
            Some(&Operand::Atom(Atom::Function(function))) => {
                let function = IrOperand::Constant(IrConstant::Function(function));
                self.write(place, IrOp::NewClosure, [function].into_iter().chain(values).collect());
            }
            Some(_) => self.write(place, IrOp::NewArray, values.collect()),
            None => self.write(place, IrOp::Move, values.collect()),
        }
    }
}
