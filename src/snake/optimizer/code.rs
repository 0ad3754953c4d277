//! Register code: what the interpreter and the JIT both work from.
//!
//! A frame holds the parameters, then the link back to the caller, then variables and temporaries.
//! A call's arguments are put in the caller's highest live registers, and the callee's frame starts there.

use crate::snake::bytecode::{Builtin, Position};
use smallvec::SmallVec;
use std::ops::Range;

pub type Register = u32;

/// A constant before linking, which turns it into a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Known {
    Null,
    Int(i64),
    /// An index into the program's constants.
    Pooled(u32),
    HostConstant(u32),
    Function(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source<C> {
    Register(Register),
    Constant(C),
}

impl<C> Source<C> {
    pub fn register(&self) -> Option<Register> {
        match *self {
            Source::Register(register) => Some(register),
            Source::Constant(_) => None,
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

/// What a step does. Each comment lists its sources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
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

    /// The arguments are in `Step::arguments`.
    Call(u32),
    /// `function`, and `Step::arguments`.
    CallValue,
    /// `object, name`, and `Step::arguments`.
    CallMethod,
    /// The arguments.
    CallHost(u32),
    /// The arguments.
    Builtin(Builtin),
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
pub struct Step<C> {
    pub operation: Operation,
    pub result: Option<Register>,
    pub sources: SmallVec<[Source<C>; 2]>,
    /// For a call to a script's function: its arguments. Every register from their start up is overwritten.
    pub arguments: Option<Range<Register>>,
    /// The index of the step that it may jump to.
    pub target: Option<u32>,
    pub position: Position,
}

impl<C> Step<C> {
    pub fn falls_through(&self) -> bool {
        !matches!(self.operation, Operation::Jump | Operation::Return | Operation::Exit)
    }

    /// Whether the step, which has this index, may jump to itself or to an earlier one.
    pub fn jumps_back(&self, index: usize) -> bool {
        self.target.is_some_and(|target| target as usize <= index)
    }

    pub fn reads(&self) -> impl Iterator<Item = Register> {
        self.sources.iter().filter_map(Source::register).chain(self.arguments.clone().unwrap_or(0..0))
    }

    /// The source whose register the step changes in place.
    pub fn tied_source(&self) -> Option<usize> {
        match self.operation {
            Operation::SetField if self.result.is_some() => Some(0),
            Operation::Next => Some(1),
            _ => None,
        }
    }

    /// Whether the step may change the register.
    pub fn may_write(&self, register: Register) -> bool {
        self.result == Some(register)
            || self.arguments.as_ref().is_some_and(|arguments| register >= arguments.start)
            || self.tied_source().is_some_and(|tied| self.sources[tied].register() == Some(register))
    }
}

/// A function in register code.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine<C> {
    /// The register after the parameters is the link.
    pub parameters: u32,
    /// The size of a frame.
    pub registers: u32,
    pub steps: Vec<Step<C>>,
}
