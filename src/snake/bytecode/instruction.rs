//! The instruction set. The assembler, disassembler, encoder and verifier all work from the one list below.

use smallvec::SmallVec;

/// A place in a source file. Lines and columns count from 1; columns and lengths are in characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub length: u32,
}

impl Position {
    /// From here to the end of `last`, or this alone if `last` is on another line.
    pub fn through(self, last: Position) -> Position {
        if last.line != self.line || last.column < self.column {
            return self;
        }
        Position { length: last.column - self.column + last.length, ..self }
    }
}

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
}

impl Atom {
    /// Whether it can be written.
    pub fn is_variable(self) -> bool {
        matches!(self, Self::Local(_) | Self::Global(_) | Self::RetVal)
    }
}

/// What an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Atom(Atom),
    /// `base[index]`, where the base is a variable: an array's element, a map's entry, a component's field, or
    /// (to read only) a string's character. Indexing a vector is an error, so the base itself never changes.
    Element(Atom, Atom),
    /// `base.name`, where the base is a variable and the name is a string constant: a map's entry, a component's
    /// field or property, or a vector's `x`, `y`, `z` or `w`. Writing to a vector's member replaces the vector
    /// in the base variable.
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
    /// Shows `visit` each atom in the operand.
    pub fn for_each_atom(&mut self, mut visit: impl FnMut(&mut Atom)) {
        match self {
            Self::Atom(atom) | Self::Member(atom, _) => visit(atom),
            Self::Element(base, index) => {
                visit(base);
                visit(index);
            }
            Self::Label(_) | Self::Import(_) | Self::Shape(_) | Self::Count(_) => {}
        }
    }
}

impl From<Atom> for Operand {
    fn from(atom: Atom) -> Self {
        Self::Atom(atom)
    }
}

/// What an instruction does with one of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads an atom, an element or a member.
    Read,
    /// Writes a variable, an element or a member.
    Write,
    /// Reads, then writes, a variable, an element or a member.
    Update,
    /// Reads and may write an `Atom::Local`.
    Local,
    /// An `Atom::Constant` that is a string.
    Name,
    /// An `Atom::Function`.
    Function,
    Label,
    Import,
    Shape,
    Count,
}

/// One step of a function.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// One for each of the opcode's roles.
    pub operands: SmallVec<[Operand; 2]>,
    /// What an error in this instruction points at, in the function's file.
    pub position: Position,
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident = $code:literal ($($role:ident),*);)*) => {
        /// An operation. Its number is its byte in an `.sbc` file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $($(#[$doc])* $name = $code,)*
        }

        impl Opcode {
            /// Every opcode, indexed by its number.
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];

            /// Its name in assembly.
            pub fn mnemonic(self) -> &'static str {
                match self { $(Opcode::$name => stringify!($name),)* }
            }

            /// What it does with each operand.
            pub fn roles(self) -> &'static [Role] {
                match self { $(Opcode::$name => &[$(Role::$role),*],)* }
            }
        }
    };
}

opcodes! {
    /// `dst = src`
    Mov = 0 (Write, Read);
    /// `dst += src`
    Add = 1 (Update, Read);
    /// `dst -= src`
    Sub = 2 (Update, Read);
    /// `dst *= src`
    Mul = 3 (Update, Read);
    /// `dst /= src`
    Div = 4 (Update, Read);
    /// `dst %= src`
    Mod = 5 (Update, Read);
    /// `dst ^= src`: a power.
    Exp = 6 (Update, Read);
    /// `dst = -dst`
    Neg = 7 (Update);
    /// `dst += 1`
    Inc = 8 (Update);
    /// `dst -= 1`
    Dec = 9 (Update);
    /// `dst &= src`
    And = 10 (Update, Read);
    /// `dst |= src`
    Or = 11 (Update, Read);
    /// `dst #= src`
    XOr = 12 (Update, Read);
    /// `dst = ~dst`
    Not = 13 (Update);
    /// `dst <<= src`
    ShL = 14 (Update, Read);
    /// `dst >>= src`
    ShR = 15 (Update, Read);
    /// `dst $= src`
    Concat = 16 (Update, Read);
    /// `dst, src, index`: the character of the string `src` at `index`, as a string.
    GetChar = 17 (Write, Read, Read);
    /// `dst, index, src`: `dst` becomes a copy of its string with the first character of `src` at `index`.
    SetChar = 18 (Update, Read, Read);
    /// Jumps.
    Jmp = 19 (Label);
    /// Jumps if `a == b`.
    JE = 20 (Read, Read, Label);
    /// Jumps if `a != b`.
    JNE = 21 (Read, Read, Label);
    /// Jumps if `a > b`.
    JG = 22 (Read, Read, Label);
    /// Jumps if `a < b`.
    JL = 23 (Read, Read, Label);
    /// Jumps if `a >= b`.
    JGE = 24 (Read, Read, Label);
    /// Jumps if `a <= b`.
    JLE = 25 (Read, Read, Label);
    /// Pushes a value.
    Push = 26 (Read);
    /// Pops a value.
    Pop = 27 (Write);
    /// Pops one argument for each parameter, calls the function, and sets `_RetVal` to its result.
    Call = 28 (Function);
    /// Returns `_RetVal`.
    Ret = 29 ();
    /// Pops the import's arguments, calls it, and sets `_RetVal`: to `null` for no result, an array for several.
    CallHost = 30 (Import);
    /// Makes the task wait this many milliseconds of game time. An error outside a task.
    Pause = 31 (Read);
    /// Ends the task, or the call from the engine, with this code.
    Exit = 32 (Read);

    /// Jumps if the value counts as true.
    JT = 33 (Read, Label);
    /// Jumps if the value counts as false.
    JF = 34 (Read, Label);
    /// Jumps if `!(a > b)`, which differs from `JLE` for NaN.
    JNG = 35 (Read, Read, Label);
    /// Jumps if `!(a < b)`.
    JNL = 36 (Read, Read, Label);
    /// Jumps if `!(a >= b)`.
    JNGE = 37 (Read, Read, Label);
    /// Jumps if `!(a <= b)`.
    JNLE = 38 (Read, Read, Label);
    /// `function, count`: pops the arguments, calls a function value, and sets `_RetVal`. It is an error if the
    /// function takes another number of arguments.
    CallValue = 39 (Read, Count);
    /// `object, name, count`: pops the arguments, calls a component's method or the function that a map holds
    /// under that name (which is not given the map), and sets `_RetVal`.
    CallMethod = 40 (Read, Name, Count);
    /// `dst, count`: pops values into a new array, the first pushed first.
    NewArray = 41 (Write, Count);
    /// `dst, keys`: pops one value for each key into a new map, the first pushed for the first key.
    NewMap = 42 (Write, Shape);
    /// `dst, length`: a new array of int zeroes.
    Zeros = 43 (Write, Read);
    /// `array, value`: adds to the end of an array. Long array literals use it.
    Append = 44 (Read, Read);
    /// `dst, src`: a `Mov` if `src` is a vector or quaternion, else nothing. It completes `t.Position.x = 5`.
    PutBack = 45 (Update, Read);
    /// `dst, src`: the array that `for (var v in src)` walks: an array itself, or a new one of a map's keys or a
    /// string's characters. Anything else is an error.
    Items = 46 (Write, Read);
    /// `item, array, index, label`: if `index < len(array)`, does `item = array[index++]` and jumps. It is an
    /// error if `array` is not an array or `index` is not an int from 0 up.
    Next = 47 (Local, Local, Local, Label);
}

impl Opcode {
    /// Whether the next instruction can run after this one.
    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Jmp | Self::Ret | Self::Exit)
    }
}

impl Instruction {
    /// Where it may jump to.
    pub fn target(&self) -> Option<u32> {
        match self.operands.last() {
            Some(&Operand::Label(target)) => Some(target),
            _ => None,
        }
    }
}
