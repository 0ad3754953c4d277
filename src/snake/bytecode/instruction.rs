//! Instructions and their operands.

use smallvec::SmallVec;

use super::{Opcode, Position, Role};

/// The host constant for a static property of the engine stands for the property itself. This is its one member.
pub const PROPERTY_MEMBER: &str = "value";

/// A value that can be read with no work and no failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Local(u32),
    Global(u32),
    RetVal,
    /// An index into `Program::constants`.
    Constant(u32),
    /// An index into `Program::host_constants`.
    HostConstant(u32),
    /// A function of the script, as a value or as the target of `Call`.
    Function(u32),
    /// `self`: the instance's entity, or `null` if it has none.
    SelfEntity,
    /// An index into `Program::externs`, for a module's variable.
    ExternVariable(u32),
    /// The same for a module's function or class, as a value.
    ExternFunction(u32),
}

impl Atom {
    /// Whether it can be written.
    pub fn is_variable(self) -> bool {
        matches!(self, Self::Local(_) | Self::Global(_) | Self::RetVal | Self::ExternVariable(_))
    }
}

/// What an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Atom(Atom),
    /// `base[index]`, where the base is a variable: an element of an array or a buffer, a map's entry, a component's
    /// field, or (to read only) a string's character.
    Element(Atom, Atom),
    /// `base.name`, where the base is a variable and the name is a string constant: a map's entry, a field or a
    /// property of something of the engine's, or a vector's `x`, `y`, `z` or `w`. Writing to a part of a vector or a
    /// struct, in either form, replaces the whole in the base variable.
    Member(Atom, u32),
    /// An index into the function's code.
    Label(u32),
    /// An index into `Program::imports`.
    Import(u32),
    /// An index into `Program::shapes`.
    Shape(u32),
    /// How many values to pop.
    Count(u32),
}

impl Operand {
    /// The atoms in the operand, from left to right.
    pub fn atoms_mut(&mut self) -> impl Iterator<Item = &mut Atom> {
        let (first, second) = match self {
            Self::Atom(atom) | Self::Member(atom, _) => (Some(atom), None),
            Self::Element(base, index) => (Some(base), Some(index)),
            Self::Label(_) | Self::Import(_) | Self::Shape(_) | Self::Count(_) => (None, None),
        };
        first.into_iter().chain(second)
    }
}

impl From<Atom> for Operand {
    fn from(atom: Atom) -> Self {
        Self::Atom(atom)
    }
}

/// One instruction of bytecode. The optimizer turns these into register code, which is what runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// One for each of the opcode's roles.
    pub operands: SmallVec<[Operand; 2]>,
    /// What an error in this instruction points at, in the function's file.
    pub position: Position,
}

impl Instruction {
    /// Every atom in it, but for a variable that it only overwrites.
    pub fn read_atoms(&self) -> impl Iterator<Item = Atom> {
        let atoms =
            self.operands.iter().zip(self.opcode.roles()).flat_map(|(operand, role)| match *operand {
                Operand::Atom(_) if *role == Role::Write => [None, None],
                Operand::Atom(atom) | Operand::Member(atom, _) => [Some(atom), None],
                Operand::Element(base, index) => [Some(base), Some(index)],
                Operand::Label(_) | Operand::Import(_) | Operand::Shape(_) | Operand::Count(_) => {
                    [None, None]
                }
            });
        atoms.flatten()
    }

    /// Whether it may give the variable another value.
    pub fn writes(&self, variable: Atom) -> bool {
        let mut operands = self.operands.iter().zip(self.opcode.roles());
        operands.any(|(operand, role)| *operand == variable.into() && *role != Role::Read)
    }

    /// Where it may jump to.
    pub fn target(&self) -> Option<u32> {
        match self.operands.last() {
            Some(&Operand::Label(target)) => Some(target),
            _ => None,
        }
    }
}
