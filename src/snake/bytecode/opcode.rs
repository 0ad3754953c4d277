//! The instruction set.
//!
//! The assembler, disassembler, encoder, decoder and verifier all work from the one list below. A new opcode needs a
//! line there, its translation in the optimizer, and a row in `docs/snake-assembly.md`.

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
    /// An `Atom::Function` that is neither a method nor a closure.
    Function,
    /// An `Atom::Function` that has captures.
    Closure,
    /// An `Atom::Constant` that is a string, and spells a [`ValueType`](super::ValueType).
    Type,
    /// An `Atom::Constant` that is the name of one of the program's classes.
    Class,
    Label,
    Import,
    Shape,
    Count,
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
    /// `object, name, count`: pops the arguments, calls a method, and sets `_RetVal`. That is the object's own, or the
    /// function that it holds under that name (which is not given the object), or else a built-in.
    CallMethod = 40 (Read, Name, Count);
    /// `dst, count`: pops values into a new array, the first pushed first.
    NewArray = 41 (Write, Count);
    /// `dst, keys`: pops one value for each key into a new map, the first pushed for the first key.
    NewMap = 42 (Write, Shape);
    /// `dst, length`: a new array of int zeroes.
    Zeros = 43 (Write, Read);
    /// `array, value`: adds to the end of an array. Long array literals use it.
    Append = 44 (Read, Read);
    /// `dst, src`: a `Mov` if `src` is a vector, a quaternion or a struct, else nothing. It completes
    /// `t.Position.x = 5`.
    PutBack = 45 (Update, Read);
    /// `dst, src`: the array that `for (var v in src)` walks: an array itself, or a new one of a map's keys or a
    /// string's characters. Anything else is an error.
    Items = 46 (Write, Read);
    /// `item, array, index, label`: if `index < len(array)`, does `item = array[index++]` and jumps. It is an
    /// error if `array` is not an array or `index` is not an int from 0 up.
    Next = 47 (Local, Local, Local, Label);

    /// `dst, function`: pops one value for each of the function's captures into a new closure.
    NewClosure = 48 (Write, Closure);
    /// `dst, class`: a new object, whose fields have their defaults if those are scalars, and are otherwise `null`.
    NewObject = 49 (Write, Class);
    /// `object, class, name, count`: a `CallMethod` that looks for the method in the base of `class`.
    CallSuper = 50 (Read, Class, Name, Count);
    /// `value, type, label`: jumps if the value is of the type.
    JIs = 51 (Read, Type, Label);
    /// Jumps if it is not.
    JNIs = 52 (Read, Type, Label);
    /// `dst, type, what`: an error unless `dst` fits the type, to which an int is converted if that is `float`.
    Check = 53 (Update, Type, Name);
    /// An error in any instruction from here to the matching `EndTry` jumps to the label. Only their places in the code
    /// count, so a jump may leave or enter.
    Try = 54 (Label);
    EndTry = 55 ();
    /// What the label of a `Try` stands before. It gives the error, or `null` if it is reached in any other way.
    Catch = 56 (Local);
    /// A `Push` of the last argument of the `CallValue`, `CallMethod` or `CallSuper` that comes next. It must be an
    /// array, whose items are passed in its place.
    PushAll = 57 (Read);
}

impl Opcode {
    /// The opcode with this mnemonic, in any case.
    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|opcode| opcode.mnemonic().eq_ignore_ascii_case(word))
    }

    /// Whether version 1 of the format has it.
    pub fn is_in_version_1(self) -> bool {
        self as u8 <= Self::Next as u8
    }

    /// Whether the next instruction can run after this one.
    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Jmp | Self::Ret | Self::Exit)
    }
}
