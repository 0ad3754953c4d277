//! From two-address stack code to three-address register code, one instruction at a time.

use super::code::{Arithmetic, Comparison, Known, Operation, Register, Routine, Source, Step};
use super::{Binding, depth, lane_named};
use crate::snake::bytecode::{
    Atom, Builtin, Constant, Function, Instruction, Opcode, Operand, Position, Program,
};
use std::ops::Range;

/// Registers for what one instruction loads from top-level variables, elements and members.
const SCRATCH_REGISTERS: u32 = 12;

type Input = Source<Known>;

/// An operand whose base and index have been loaded.
#[derive(Clone, Copy)]
enum Place {
    Atom(Atom),
    Element(Input, Input),
    Member { base: Atom, container: Input, name: u32 },
}

struct Lowering<'a> {
    program: &'a Program,
    bindings: &'a [Binding],
    parameters: u32,
    return_value: Register,
    /// The array that holds the stack, in a function whose depth differs between paths.
    stack_array: Option<Register>,
    next_scratch: Register,
    first_slot: Register,
    /// The stack's depth before this instruction.
    depth: u32,
    registers: u32,
    position: Position,
    steps: Vec<Step<Known>>,
    /// The steps whose targets are still indices of instructions.
    jumps: Vec<usize>,
}

pub fn lower(program: &Program, bindings: &[Binding], function: &Function) -> Routine<Known> {
    let depths = depth::depths(program, function);
    let return_value = function.locals.len() as u32 + 1;
    let (first_scratch, first_slot) = (return_value + 2, return_value + 2 + SCRATCH_REGISTERS);
    let mut lowering = Lowering {
        program,
        bindings,
        parameters: function.parameters,
        return_value,
        stack_array: depths.is_none().then_some(return_value + 1),
        next_scratch: first_scratch,
        first_slot,
        depth: 0,
        registers: first_slot + 1,
        position: function.position,
        steps: Vec::with_capacity(function.code.len() * 2),
        jumps: Vec::new(),
    };
    lowering.prologue();
    let mut starts = Vec::with_capacity(function.code.len());
    for (index, instruction) in function.code.iter().enumerate() {
        starts.push(lowering.steps.len() as u32);
        let Some(depth) = depths.as_ref().map_or(Some(0), |depths| depths[index]) else { continue };
        (lowering.depth, lowering.next_scratch, lowering.position) =
            (depth, first_scratch, instruction.position);
        lowering.instruction(instruction);
    }
    let Lowering { mut steps, jumps, registers, .. } = lowering;
    for jump in jumps {
        steps[jump].target = steps[jump].target.map(|target| starts[target as usize]);
    }
    Routine { parameters: function.parameters, registers, steps }
}

impl Lowering<'_> {
    /// Gives every variable its first value. Most of these steps are found to be dead later.
    fn prologue(&mut self) {
        for local in self.parameters + 1..self.return_value {
            self.emit(Operation::Move, Some(local), [Source::Constant(Known::Int(0))]);
        }
        self.emit(Operation::Move, Some(self.return_value), [Source::Constant(Known::Null)]);
        if self.stack_array.is_some() {
            self.emit(Operation::NewArray, self.stack_array, []);
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        use Opcode as O;
        let operands = &instruction.operands[..];
        let arithmetic = |kind| Operation::Arithmetic(kind);
        let one = Some(Source::Constant(Known::Int(1)));
        match instruction.opcode {
            O::Mov => self.assign(Operation::Move, operands),
            O::GetChar => self.assign(Operation::GetChar, operands),
            O::Zeros => self.assign(Operation::Zeros, operands),
            O::Items => self.assign(Operation::Items, operands),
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
            O::Neg => self.update(Operation::Negate, operands, None),
            O::Not => self.update(Operation::Complement, operands, None),
            O::Concat => self.update(Operation::Concat, operands, None),
            O::SetChar => self.update(Operation::SetChar, operands, None),
            O::Jmp => self.branch(Operation::Jump, instruction),
            O::JE => self.branch(Operation::Compare(Comparison::Equal, true), instruction),
            O::JNE => self.branch(Operation::Compare(Comparison::Equal, false), instruction),
            O::JG => self.branch(Operation::Compare(Comparison::Greater, true), instruction),
            O::JNG => self.branch(Operation::Compare(Comparison::Greater, false), instruction),
            O::JL => self.branch(Operation::Compare(Comparison::Less, true), instruction),
            O::JNL => self.branch(Operation::Compare(Comparison::Less, false), instruction),
            O::JGE => self.branch(Operation::Compare(Comparison::GreaterOrEqual, true), instruction),
            O::JNGE => self.branch(Operation::Compare(Comparison::GreaterOrEqual, false), instruction),
            O::JLE => self.branch(Operation::Compare(Comparison::LessOrEqual, true), instruction),
            O::JNLE => self.branch(Operation::Compare(Comparison::LessOrEqual, false), instruction),
            O::JT => self.branch(Operation::Test(true), instruction),
            O::JF => self.branch(Operation::Test(false), instruction),
            O::Next => {
                let item = self.read(operands[0]).register();
                let sources = self.read_all(&operands[1..3]);
                self.jumps.push(self.steps.len());
                self.emit(Operation::Next, item, sources).target = instruction.target();
            }
            O::Push => {
                let value = self.read(operands[0]);
                match self.stack_array {
                    Some(stack) => self.emit(Operation::StackPush, None, [Source::Register(stack), value]),
                    None => self.emit(Operation::Move, Some(self.first_slot + self.depth), [value]),
                };
                self.registers = self.registers.max(self.first_slot + self.depth + 2);
            }
            O::Pop | O::NewArray | O::NewMap => self.build(instruction),
            O::Call | O::CallValue | O::CallMethod | O::CallHost => self.call(instruction),
            O::Ret => _ = self.emit(Operation::Return, None, [Source::Register(self.return_value)]),
            O::Pause => self.perform(Operation::Pause, operands),
            O::Exit => self.perform(Operation::Exit, operands),
            O::Append => self.perform(Operation::Builtin(Builtin::Push), operands),
            O::PutBack => {
                let value = self.read(operands[1]);
                self.if_vector(value, |lowering| {
                    let place = lowering.place(operands[0]);
                    lowering.store(place, value);
                });
            }
        }
    }

    fn emit(
        &mut self,
        operation: Operation,
        result: Option<Register>,
        sources: impl IntoIterator<Item = Input>,
    ) -> &mut Step<Known> {
        let (sources, position) = (sources.into_iter().collect(), self.position);
        self.steps.push_mut(Step { operation, result, sources, arguments: None, target: None, position })
    }

    /// Emits a step whose result goes to a scratch register.
    fn compute(&mut self, operation: Operation, sources: impl IntoIterator<Item = Input>) -> Input {
        let result = self.next_scratch;
        self.next_scratch += 1;
        debug_assert!(result < self.first_slot);
        self.emit(operation, Some(result), sources);
        Source::Register(result)
    }

    /// The register of a variable that is not top-level.
    fn register(&self, atom: Atom) -> Option<Register> {
        match atom {
            Atom::Local(local) => Some(local + u32::from(local >= self.parameters)),
            Atom::RetVal => Some(self.return_value),
            _ => None,
        }
    }

    fn atom(&mut self, atom: Atom) -> Input {
        match atom {
            Atom::Local(_) | Atom::RetVal => Source::Register(self.register(atom).unwrap_or_default()),
            Atom::Global(global) => self.compute(Operation::GetGlobal(global), []),
            Atom::SelfEntity => self.compute(Operation::GetSelf, []),
            Atom::Constant(index) => Source::Constant(Known::Pooled(index)),
            Atom::HostConstant(index) => Source::Constant(Known::HostConstant(index)),
            Atom::Function(index) => Source::Constant(Known::Function(index)),
        }
    }

    fn place(&mut self, operand: Operand) -> Place {
        match operand {
            Operand::Atom(atom) => Place::Atom(atom),
            Operand::Element(base, index) => Place::Element(self.atom(base), self.atom(index)),
            Operand::Member(base, name) => Place::Member { base, container: self.atom(base), name },
            _ => unreachable!("the verifier allows only values here"),
        }
    }

    fn load(&mut self, place: Place) -> Input {
        match place {
            Place::Atom(atom) => self.atom(atom),
            Place::Element(container, index) => self.compute(Operation::GetIndex, [container, index]),
            Place::Member { container, name, .. } => {
                self.compute(Operation::GetField, [container, Source::Constant(Known::Pooled(name))])
            }
        }
    }

    fn store(&mut self, place: Place, value: Input) {
        match place {
            Place::Atom(Atom::Global(global)) => _ = self.emit(Operation::SetGlobal(global), None, [value]),
            Place::Atom(atom) => _ = self.emit(Operation::Move, self.register(atom), [value]),
            Place::Element(container, index) => {
                _ = self.emit(Operation::SetIndex, None, [container, index, value])
            }
            Place::Member { base, container, name } => {
                let is_lane = matches!(&self.program.constants[name as usize], Constant::String(name) if lane_named(name).is_some());
                let changed = container.register().filter(|_| is_lane);
                self.emit(
                    Operation::SetField,
                    changed,
                    [container, Source::Constant(Known::Pooled(name)), value],
                );
                if is_lane && matches!(base, Atom::Global(_)) {
                    self.if_vector(container, |lowering| lowering.store(Place::Atom(base), container));
                }
            }
        }
    }

    fn if_vector(&mut self, value: Input, then: impl FnOnce(&mut Self)) {
        let test = self.steps.len();
        self.emit(Operation::UnlessVector, None, [value]);
        then(self);
        self.steps[test].target = Some(self.steps.len() as u32);
    }

    fn read(&mut self, operand: Operand) -> Input {
        let place = self.place(operand);
        self.load(place)
    }

    fn read_all(&mut self, operands: &[Operand]) -> Vec<Input> {
        operands.iter().map(|&operand| self.read(operand)).collect()
    }

    fn write(&mut self, place: Place, operation: Operation, sources: Vec<Input>) {
        let register = if let Place::Atom(atom) = place { self.register(atom) } else { None };
        if register.is_some() {
            self.emit(operation, register, sources);
        } else {
            let value =
                if operation == Operation::Move { sources[0] } else { self.compute(operation, sources) };
            self.store(place, value);
        }
    }

    /// `dst = operation(the other operands)`
    fn assign(&mut self, operation: Operation, operands: &[Operand]) {
        let place = self.place(operands[0]);
        let sources = self.read_all(&operands[1..]);
        self.write(place, operation, sources);
    }

    /// `dst = operation(dst, the other operands, implied)`
    fn update(&mut self, operation: Operation, operands: &[Operand], implied: Option<Input>) {
        let place = self.place(operands[0]);
        let mut sources = vec![self.load(place)];
        sources.extend(self.read_all(&operands[1..]).into_iter().chain(implied));
        self.write(place, operation, sources);
    }

    fn perform(&mut self, operation: Operation, operands: &[Operand]) {
        let sources = self.read_all(operands);
        self.compute(operation, sources);
    }

    fn branch(&mut self, operation: Operation, instruction: &Instruction) {
        let sources = self.read_all(&instruction.operands[..instruction.operands.len() - 1]);
        self.jumps.push(self.steps.len());
        self.emit(operation, None, sources).target = instruction.target();
    }

    /// The registers that hold the values which the instruction pops.
    fn popped(&mut self, instruction: &Instruction) -> Range<Register> {
        let count = depth::pops(self.program, instruction);
        let Some(stack) = self.stack_array else {
            return self.first_slot + self.depth - count..self.first_slot + self.depth;
        };
        let registers = self.first_slot..self.first_slot + count;
        self.registers = self.registers.max(registers.end + 1);
        for register in registers.clone().rev() {
            self.emit(Operation::StackPop, Some(register), [Source::Register(stack)]);
        }
        registers
    }

    /// An instruction that makes its one operand from popped values.
    fn build(&mut self, instruction: &Instruction) {
        let values = self.popped(instruction).map(Source::Register);
        let place = self.place(instruction.operands[0]);
        match instruction.operands.get(1) {
            Some(&Operand::Shape(shape)) => {
                let keys = self.program.shapes[shape as usize]
                    .iter()
                    .map(|&key| Source::Constant(Known::Pooled(key)));
                self.write(place, Operation::NewMap, keys.chain(values).collect());
            }
            Some(_) => self.write(place, Operation::NewArray, values.collect()),
            None => self.write(place, Operation::Move, values.collect()),
        }
    }

    fn call(&mut self, instruction: &Instruction) {
        let operands = &instruction.operands[..];
        let (operation, sources) = match (instruction.opcode, operands[0]) {
            (Opcode::Call, Operand::Atom(Atom::Function(function))) => {
                (Operation::Call(function), Vec::new())
            }
            (_, Operand::Import(import)) => match self.bindings[import as usize] {
                Binding::Builtin(builtin) => (Operation::Builtin(builtin), Vec::new()),
                Binding::Host(function) => (Operation::CallHost(function), Vec::new()),
                Binding::Function(function) => (Operation::Call(function), Vec::new()),
            },
            (Opcode::CallMethod, _) => (Operation::CallMethod, self.read_all(&operands[..2])),
            _ => (Operation::CallValue, self.read_all(&operands[..1])),
        };
        let arguments = self.popped(instruction);
        if matches!(operation, Operation::Builtin(_) | Operation::CallHost(_)) {
            self.emit(operation, Some(self.return_value), arguments.map(Source::Register));
        } else {
            self.emit(operation, Some(self.return_value), sources).arguments = Some(arguments);
        }
    }
}
