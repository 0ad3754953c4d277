//! Register code: what the interpreter and the JIT both work from.
//!
//! A frame holds the parameters, then the return address, then variables and temporaries. A method or a closure has one
//! more parameter than it declares, which is the last: its object, or the closure. The call puts that there.
//! A call's arguments are put in the caller's highest live registers, and the callee's frame starts there.

use crate::snake::bytecode::{Builtin, FunctionForm, FunctionKind, Position};
use smallvec::SmallVec;
use std::ops::Range;

pub type Register = u32;

/// The container, the key and the value.
const STORE_OPERANDS: usize = 3;

/// A constant before linking, which turns it into a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IrConstant {
    Null,
    Int(i64),
    /// An index into the program's constants.
    Pooled(u32),
    HostConstant(u32),
    Function(u32),
    /// An index into the program's externs, for a function.
    Extern(u32),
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
///
/// The number of a class or a type is that of the constant which spells it. The linker changes it to an index into a
/// table of its own.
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
    /// Before linking, the numbers after those of the program's variables are its externs.
    GetGlobal(u32),
    /// `value`
    SetGlobal(u32),
    /// The same, with a check of the type that the variable has now. Only the loader makes it.
    SetCheckedGlobal(u32),
    /// The linker makes these two for a variable of a module. The number is its own.
    GetShared(u32),
    /// `value`
    SetShared(u32),
    /// `function`: the same as a value that belongs to the running instance.
    BindFunction,
    /// `function`, then what it captures.
    NewClosure,
    /// `closure`
    GetCapture(u32),
    /// With its class.
    NewObject(u32),
    /// `value, what`: the value as the type holds it, or an error that says `what` it is.
    Check(u32),
    /// `value`: jumps if whether it is of the type is the flag.
    Is(u32, bool),
    /// `object, name`: jumps if the call of that method is the object's own business, and not a built-in.
    IfOwnMethod,
    /// Gives `null`. An error that is caught takes the place of that, and goes on after it.
    Catch,
    /// `container, index`
    GetIndex,
    /// `container, index, value`, and what `PathRole::Store` says.
    SetIndex,
    /// `container, name`
    GetField,
    /// The same with a name. If that is a vector's lane, the store has no path, and the container's register is also
    /// the result.
    SetField,

    /// The values.
    NewArray,
    /// All the keys, then all the values.
    NewMap,
    /// The values. The linker makes this from a `NewMap` whose keys have a shape.
    NewRecord(u32),
    /// The values of the first fields, or a map of some by name. The number is that of `ImportTarget::Struct`.
    NewStruct(u32),
    /// The names of some fields, then their values. It saves making the map.
    NewStructByName(u32),
    /// `length`
    Zeros,
    /// `collection`
    Items,

    Jump,
    /// `a, b`: jumps if the comparison's answer is the flag.
    Compare(Comparison, bool),
    /// `value`: jumps if its truth is the flag.
    Test(bool),
    /// `value`: jumps unless it is of a type that has to be put back after a store into it, such as a vector.
    UnlessCopy,
    /// `array, index`: if the index is in range, adds one to its register, gives the item and jumps.
    Next,

    /// The arguments are in `IrInstruction::arguments`.
    Call(u32),
    /// `function`, and `IrInstruction::arguments`.
    CallValue,
    /// `object, name`, and `IrInstruction::arguments`.
    CallMethod,
    /// The same, for the method of this class's base.
    CallSuper(u32),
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

/// An instruction's part in a store such as `a.b[i].c = v`, where `a.b` may be a struct or a property's copy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathRole {
    None,
    /// It reads a member or an element on the way.
    Read,
    /// It is the store. After its three operands come the root, unless that is a top-level variable, and then the key
    /// of each step from the root to the container. With no more operands the container is the root.
    Store(StoreRoot),
}

/// What the path of a store starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoreRoot {
    /// The store replaces the value in its register, if that is a struct.
    Local,
    Global(u32),
    /// What the linker makes of that for a variable of a module.
    Shared(u32),
    /// A value that nothing keeps, such as the result of a call.
    Temporary,
}

/// One instruction of register code. `C` is how constants are held.
#[derive(Clone, Debug, PartialEq)]
pub struct IrInstruction<C> {
    pub op: IrOp,
    pub result: Option<Register>,
    pub operands: SmallVec<[IrOperand<C>; 2]>,
    /// For a call to a script's function: its arguments. Every register from their start up is overwritten.
    pub arguments: Option<Range<Register>>,
    /// For such a call: whether the last argument is an array whose items are passed in its place.
    pub spreads: bool,
    /// The index of the `Catch` that its errors go to.
    pub handler: Option<u32>,
    /// The index of the instruction that it may jump to.
    pub target: Option<u32>,
    /// What it spends as a safepoint: for a jump back, each time that the jump is taken. Otherwise 0.
    pub fuel: u16,
    pub path: PathRole,
    pub position: Position,
}

impl<C> IrInstruction<C> {
    /// An instruction with no operands, result or target.
    pub fn new(op: IrOp, position: Position) -> Self {
        Self {
            op,
            result: None,
            operands: SmallVec::new(),
            arguments: None,
            spreads: false,
            handler: None,
            target: None,
            fuel: 0,
            path: PathRole::None,
            position,
        }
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

    /// For a store whose root is not a top-level variable: which operand that root is.
    pub fn root_operand(&self) -> usize {
        if self.operands.len() > STORE_OPERANDS { STORE_OPERANDS } else { 0 }
    }

    /// For a store: the keys that lead from its root to its container.
    pub fn path_keys(&self) -> &[IrOperand<C>] {
        let is_rooted_in_global =
            matches!(self.path, PathRole::Store(StoreRoot::Global(_) | StoreRoot::Shared(_)));
        self.operands.get(STORE_OPERANDS + usize::from(!is_rooted_in_global)..).unwrap_or_default()
    }

    /// The register of a store's root, which changes only if it holds a struct.
    pub fn root_register(&self) -> Option<Register> {
        let is_local = self.path == PathRole::Store(StoreRoot::Local);
        if is_local { self.operands[self.root_operand()].register() } else { None }
    }

    /// The operand whose register the instruction changes in place.
    pub fn tied_operand(&self) -> Option<usize> {
        match self.op {
            IrOp::SetField if self.result.is_some() => Some(0),
            IrOp::Next => Some(1),
            _ if self.path == PathRole::Store(StoreRoot::Local) => Some(self.root_operand()),
            _ => None,
        }
    }

    pub fn tied_register(&self) -> Option<Register> {
        self.operands[self.tied_operand()?].register()
    }

    /// Whether the instruction may change the register.
    pub fn may_write(&self, register: Register) -> bool {
        self.result == Some(register)
            || self.arguments.as_ref().is_some_and(|arguments| register >= arguments.start)
            || self.tied_register() == Some(register)
    }
}

/// A function in register code.
#[derive(Clone, Debug, PartialEq)]
pub struct IrFunction<C> {
    /// The register after the parameters holds the return address.
    pub parameters: u32,
    pub form: FunctionForm,
    /// The size of a frame.
    pub registers: u32,
    pub instructions: Vec<IrInstruction<C>>,
}

impl<C> IrFunction<C> {
    /// Its parameters without the object or the closure.
    pub fn declared_parameters(&self) -> u32 {
        self.parameters - u32::from(self.form.kind != FunctionKind::Plain)
    }

    pub fn has_loop(&self) -> bool {
        self.instructions.iter().enumerate().any(|(index, instruction)| instruction.jumps_back(index))
    }

    /// Corrects the jumps after a pass has added or removed instructions. `new_indices` has an entry
    /// for each old instruction, and one more for the end of the code.
    pub(super) fn relocate(&mut self, new_indices: &[u32]) {
        for instruction in &mut self.instructions {
            instruction.target = instruction.target.map(|target| new_indices[target as usize]);
            instruction.handler = instruction.handler.map(|handler| new_indices[handler as usize]);
        }
    }
}
