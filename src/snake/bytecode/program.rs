//! A linked script in memory.

use std::ops::RangeInclusive;

use super::limits::MAX_ARGUMENTS;
use super::{
    AnnotationMeaning, Annotations, Builtin, Class, Constant, DebugLocal, EmbeddedModule, Enumeration,
    Extern, Instruction, Literal, ModuleImport, Opcode, Operand, Position,
};
use crate::snake::names::GENERATED_MARK;
use crate::support::plural::counted;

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
    pub classes: Vec<Class>,
    pub enums: Vec<Enumeration>,
    /// What it imports, in the order in which their variables get their defaults. Their paths are distinct.
    pub modules: Vec<ModuleImport>,
    pub externs: Vec<Extern>,
    /// In a program that is for a file: all the modules that it needs, however indirectly.
    pub embedded: Vec<EmbeddedModule>,
}

impl Program {
    /// The index of the function with this name.
    pub fn function_named(&self, name: &str) -> Option<u32> {
        self.functions.iter().position(|function| function.name == name).map(|index| index as u32)
    }

    pub fn class_named(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == name)
    }

    /// Whether it has something for which the first parts of an `.sbc` file have no place.
    pub(super) fn has_declarations(&self) -> bool {
        let has_new_code = |function: &Function| {
            function.form != FunctionForm::default()
                || function.code.iter().any(|instruction| !instruction.opcode.is_in_version_1())
        };
        !(self.classes.is_empty()
            && self.enums.is_empty()
            && self.modules.is_empty()
            && self.embedded.is_empty())
            || self.functions.iter().any(has_new_code)
    }

    /// Whether the function may call one that it has as a value.
    pub fn makes_indirect_calls(&self, function: &Function) -> bool {
        function.code.iter().any(|instruction| match instruction.operands[..] {
            [Operand::Import(index)] => {
                let import = &self.imports[index as usize];
                import.builtin().is_some_and(|builtin| builtin.prelude_function(import.arguments).is_some())
            }
            _ => matches!(instruction.opcode, Opcode::CallValue | Opcode::CallMethod | Opcode::CallSuper),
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
    /// The built-in of its name. A `%` before the name keeps the engine's declarations from hiding it.
    pub fn builtin(&self) -> Option<Builtin> {
        Builtin::named(self.name.strip_prefix(GENERATED_MARK).unwrap_or(&self.name))
    }

    /// Whether a built-in can serve it, so that the engine need not declare it.
    pub fn is_builtin(&self) -> bool {
        self.builtin().is_some_and(|builtin| builtin.accepts(self.arguments))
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

impl Initial {
    /// Whether a class's field can have it. A literal is copied into each object, so it must be a value.
    pub fn suits_a_field(&self) -> bool {
        !matches!(self, Self::Literal(Literal::Zeros(_) | Literal::Array(_) | Literal::Map(_)))
    }
}

/// How a function is called, besides the number of its parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionForm {
    /// How many of the last parameters, not counting one for the rest, a call may leave out. They are then `null`.
    pub optional: u32,
    /// Whether the last parameter gets an array of all the remaining arguments.
    pub has_rest: bool,
    pub kind: FunctionKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    #[default]
    Plain,
    /// The local after the parameters is `this`.
    Method,
    /// This many locals after the parameters start as the values that the closure has captured.
    Closure(u32),
}

impl FunctionForm {
    /// The numbers of arguments that a function with this many parameters takes.
    pub fn argument_counts(self, parameters: u32) -> RangeInclusive<u32> {
        let fixed = parameters - u32::from(self.has_rest);
        fixed - self.optional..=if self.has_rest { MAX_ARGUMENTS as u32 } else { fixed }
    }
}

/// How a message says that a function takes these numbers of arguments.
pub fn describe_counts(counts: RangeInclusive<u32>) -> String {
    let (fewest, most) = (*counts.start() as usize, *counts.end() as usize);
    match most - fewest {
        0 => counted(most, "argument"),
        _ if most == MAX_ARGUMENTS => format!("at least {}", counted(fewest, "argument")),
        1 => format!("{fewest} or {most} arguments"),
        _ => format!("{fewest} to {most} arguments"),
    }
}

impl FunctionKind {
    /// How many locals after the parameters get their values from the call.
    pub fn given_locals(self) -> u32 {
        match self {
            Self::Plain => 0,
            Self::Method => 1,
            Self::Closure(captures) => captures,
        }
    }
}

/// A function of the script.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The first locals are the parameters, in the order pushed: local 0 is the first argument in source.
    pub parameters: u32,
    pub form: FunctionForm,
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
        self.name.contains(GENERATED_MARK) || self.form.kind != FunctionKind::Plain
    }

    /// The names of the locals that are `this` or the captures.
    pub fn given_locals(&self) -> &[String] {
        &self.locals[self.parameters as usize..][..self.form.kind.given_locals() as usize]
    }

    /// For each instruction, the `Catch` that its errors go to. It is `None` if `Try` and `EndTry` are not in pairs.
    pub fn handlers(&self) -> Option<Vec<Option<u32>>> {
        let mut open = Vec::new();
        let mut handlers = Vec::with_capacity(self.code.len());
        for instruction in &self.code {
            match instruction.opcode {
                Opcode::Try => open.push(instruction.target()?),
                Opcode::EndTry => drop(open.pop()?),
                _ => {}
            }
            handlers.push(open.last().copied());
        }
        open.is_empty().then_some(handlers)
    }
}
