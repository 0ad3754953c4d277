//! A linked script in memory.

use super::{
    AnnotationMeaning, Annotations, Builtin, Constant, DebugLocal, Instruction, Literal, Opcode, Operand,
    Position,
};
use crate::snake::names::GENERATED_MARK;

/// One script. An `.sbc` file holds all of it but the functions' `debug_locals`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// The source files, as they were named to the compiler.
    pub files: Vec<String>,
    /// `SetStackSize`, in values.
    pub stack_size: Option<u32>,
    /// `SetPriority`, from 1 to 100.
    pub priority: Option<u32>,
    /// `@order` or `SetOrder`: its place in the order of scripts.
    pub order: Option<i32>,
    pub constants: Vec<Constant>,
    /// The keys of map literals, in order: indices of distinct string or int constants.
    pub shapes: Vec<Vec<u32>>,
    /// What `CallHost` calls.
    pub imports: Vec<Import>,
    /// The engine's constants, enum members (`Key.Space`), events and static properties, bound by name at load. In a
    /// program that is not for a file, the linker's live constants are among them.
    pub host_constants: Vec<String>,
    /// Top-level variables, in the order in which they are initialised. Their names are distinct.
    pub globals: Vec<Global>,
    /// Their names are distinct.
    pub functions: Vec<Function>,
}

impl Program {
    /// The index of the function with this name.
    pub fn function_named(&self, name: &str) -> Option<u32> {
        self.functions.iter().position(|function| function.name == name).map(|index| index as u32)
    }

    /// Whether the function may call one that it has as a value.
    pub fn makes_indirect_calls(&self, function: &Function) -> bool {
        function.code.iter().any(|instruction| match instruction.operands[..] {
            [Operand::Import(index)] => {
                let Import { name, arguments } = &self.imports[index as usize];
                Builtin::named(name).is_some_and(|builtin| builtin.prelude_function(*arguments).is_some())
            }
            _ => matches!(instruction.opcode, Opcode::CallValue | Opcode::CallMethod),
        })
    }
}

/// A function from outside the script, with one argument count: `print(a)` and `print(a, b)` are two imports.
///
/// The loader binds the name to the engine's function if there is one, else to the [`Builtin`],
/// and checks the count. It also supplies a host function's default arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Import {
    /// With its prefix: `Game.Add`.
    pub name: String,
    pub arguments: u32,
}

impl Import {
    /// Whether a built-in can serve it, so that the engine need not declare it.
    pub fn is_builtin(&self) -> bool {
        Builtin::named(&self.name).is_some_and(|builtin| builtin.accepts(self.arguments))
    }
}

/// A top-level variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    /// A `const` that could not be folded away, such as a table. No instruction assigns to it, it is not a
    /// field, and a reload gives it its new value.
    pub constant: bool,
    pub initial: Initial,
    pub annotations: Annotations,
    /// An index into [`Program::files`].
    pub file: u32,
    pub position: Position,
}

impl Global {
    /// Whether a saved entity keeps it.
    pub fn is_saved(&self) -> bool {
        !self.constant && (!self.name.starts_with('_') || self.annotations.has(AnnotationMeaning::Serialize))
    }

    /// Whether an inspector shows it.
    pub fn is_listed(&self) -> bool {
        self.is_saved() && !self.annotations.has(AnnotationMeaning::Hide)
    }
}

/// How a new instance gets a top-level variable's value: first every literal, then the computed ones in order.
#[derive(Clone, Debug, PartialEq)]
pub enum Initial {
    Literal(Literal),
    /// The result of this function, which has no parameters. The variable is `null` until it returns.
    Computed(u32),
}

/// A function of the script.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The first locals are the parameters, in the order pushed: local 0 is the first argument in source.
    pub parameters: u32,
    /// A distinct name for each local. The compiler's temporaries are `%0`, `%1` and so on.
    pub locals: Vec<String>,
    /// Never empty; ends in `Ret`, `Jmp` or `Exit`.
    pub code: Vec<Instruction>,
    /// The source's names for the locals, in order of declaration. An `.sbc` file does not store this table.
    pub debug_locals: Vec<DebugLocal>,
    /// An index into [`Program::files`].
    pub file: u32,
    /// Where its name is declared.
    pub position: Position,
}

impl Function {
    /// Whether the compiler made it (`speed%init`, `sqrt%value`). The engine cannot call such a function by name.
    pub fn is_generated(&self) -> bool {
        self.name.contains(GENERATED_MARK)
    }
}
