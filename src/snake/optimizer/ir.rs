//! Register code: what the interpreter and the JIT both work from.
//!
//! A frame holds the parameters, then the return address, then variables and temporaries.
//! A call's arguments are put in the caller's highest live registers, and the callee's frame starts there.

use super::LocalVariable;
use crate::snake::bytecode::{Builtin, Position};
use smallvec::SmallVec;
use std::ops::Range;

pub type Register = u32;

/// A constant before linking, which turns it into a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IrConstant {
    Null,
    Int(i64),
    /// An index into the program's constants.
    Pooled(u32),
    HostConstant(u32),
    Function(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IrOperand<C> {
    Register(Register),
    Constant(C),
}

impl<C> IrOperand<C> {
    pub fn register(&self) -> Option<Register> {
        match *self {
            IrOperand::Register(register) => Some(register),
            IrOperand::Constant(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// The comparison that gives the same answer with its operands swapped.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::Equal,
            Comparison::Less => Comparison::Greater,
            Comparison::LessOrEqual => Comparison::GreaterOrEqual,
            Comparison::Greater => Comparison::Less,
            Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        }
    }
}

/// What an instruction does. Each comment lists its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IrOp {
    /// `value`
    Move,
    /// `a, b`
    Arithmetic(Arithmetic),
    /// `a`
    Negate,
    /// `a`
    Complement,
    /// Two or more parts.
    Concat,
    /// `text, index`
    GetChar,
    /// `text, index, replacement`
    SetChar,

    GetSelf,
    GetGlobal(u32),
    /// `value`
    SetGlobal(u32),
    /// `container, index`
    GetIndex,
    /// `container, index, value`
    SetIndex,
    /// `container, name`
    GetField,
    /// `container, name, value`. If the name is a vector's lane, the container's register is also the result.
    SetField,

    /// The values.
    NewArray,
    /// All the keys, then all the values.
    NewMap,
    /// The values. The linker makes this from a `NewMap` whose keys have a shape.
    NewRecord(u32),
    /// `length`
    Zeros,
    /// `collection`
    Items,

    Jump,
    /// `a, b`: jumps if the comparison's answer is the flag.
    Compare(Comparison, bool),
    /// `value`: jumps if its truth is the flag.
    Test(bool),
    /// `value`: jumps unless it is a vector.
    UnlessVector,
    /// `array, index`: if the index is in range, adds one to its register, gives the item and jumps.
    Next,

    /// The arguments are in `IrInstruction::arguments`.
    Call(u32),
    /// `function`, and `IrInstruction::arguments`.
    CallValue,
    /// `object, name`, and `IrInstruction::arguments`.
    CallMethod,
    /// The arguments.
    CallHost(u32),
    /// The arguments.
    Builtin(Builtin),
    /// Spends `IrInstruction::fuel`. A task may pause after it, as after a jump back.
    Safepoint,
    /// `value`
    Return,
    /// `milliseconds`
    Pause,
    /// `code`
    Exit,

    /// `stack, value`. A function whose stack depth differs between paths keeps its stack in an array.
    StackPush,
    /// `stack`
    StackPop,
}

/// One instruction of register code. `C` is how constants are held.
#[derive(Clone, Debug, PartialEq)]
pub struct IrInstruction<C> {
    pub op: IrOp,
    pub result: Option<Register>,
    pub operands: SmallVec<[IrOperand<C>; 2]>,
    /// For a call to a script's function: its arguments. Every register from their start up is overwritten.
    pub arguments: Option<Range<Register>>,
    /// The index of the instruction that it may jump to.
    pub target: Option<u32>,
    /// What it spends as a safepoint: for a jump back, each time that the jump is taken. Otherwise 0.
    pub fuel: u16,
    pub position: Position,
}

impl<C> IrInstruction<C> {
    /// An instruction with no operands, result or target.
    pub fn new(op: IrOp, position: Position) -> Self {
        Self { op, result: None, operands: SmallVec::new(), arguments: None, target: None, fuel: 0, position }
    }

    /// Whether it may call a function of the script.
    pub fn is_call(&self) -> bool {
        self.arguments.is_some()
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.op, IrOp::Jump | IrOp::Return | IrOp::Exit)
    }

    /// Whether the instruction, which has this index, may jump to itself or to an earlier one.
    pub fn jumps_back(&self, index: usize) -> bool {
        self.target.is_some_and(|target| target as usize <= index)
    }

    /// The registers that it reads.
    pub fn reads(&self) -> impl Iterator<Item = Register> {
        self.operands.iter().filter_map(IrOperand::register).chain(self.arguments.clone().unwrap_or(0..0))
    }

    /// The operand whose register the instruction changes in place.
    pub fn tied_operand(&self) -> Option<usize> {
        match self.op {
            IrOp::SetField if self.result.is_some() => Some(0),
            IrOp::Next => Some(1),
            _ => None,
        }
    }

    /// Whether the instruction may change the register.
    pub fn may_write(&self, register: Register) -> bool {
        self.result == Some(register)
            || self.arguments.as_ref().is_some_and(|arguments| register >= arguments.start)
            || self.tied_operand().is_some_and(|tied| self.operands[tied].register() == Some(register))
    }
}

/// A function in register code.
#[derive(Clone, Debug, PartialEq)]
pub struct IrFunction<C> {
    /// The register after the parameters holds the return address.
    pub parameters: u32,
    /// The size of a frame.
    pub registers: u32,
    pub instructions: Vec<IrInstruction<C>>,
    /// For a debugger. Running the code never reads this.
    pub variables: Vec<LocalVariable>,
}

impl<C> IrFunction<C> {
    /// Corrects the jumps and the scopes after a pass has added or removed instructions. `new_indices` has an entry
    /// for each old instruction, and one more for the end of the code.
    pub(super) fn relocate(&mut self, new_indices: &[u32]) {
        for instruction in &mut self.instructions {
            instruction.target = instruction.target.map(|target| new_indices[target as usize]);
        }
        for variable in &mut self.variables {
            variable.scope =
                new_indices[variable.scope.start as usize]..new_indices[variable.scope.end as usize];
        }
    }
}
