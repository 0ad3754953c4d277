//! Joins the files of a script into one [`Program`], with one name space and one set of pools.
//!
//! Source, assembly and bytecode all reach the [`Linker`] as data, through [`Linkable`]. The compiler and the
//! assembler also build code with the same [`CodeBuilder`], so a program and its printed assembly give the same bytes.

mod annotations;
mod bytecode_input;
mod classes;
mod code_builder;
mod convert;
mod engine_names;
mod imports;
mod interface;
mod live_constants;
mod pools;
mod renumber;
mod top_level;
mod types;

use std::borrow::Cow;

use foldhash::HashMap;

pub use self::bytecode_input::{BytecodeInput, ProgramPart};
pub use self::classes::{Lineage, LineageEnd};
pub use self::code_builder::{CodeBuilder, CodeLabel};
pub use self::convert::position_of;
pub use self::engine_names::{CallSignature, EngineNames, EngineType, ExternalFunction, HostConstantId};
use self::imports::ImportTable;
pub use self::imports::{ImportScope, ImportTargets, ModuleNode, module_path};
pub use self::interface::{
    CallShape, ClassOutline, Export, ModuleInterface, Signature, TypedParameter, WrittenTypes,
};
use self::live_constants::LiveConstantTable;
pub use self::live_constants::{ConstantFormula, LiveConstants};
use self::pools::PoolIndices;
use self::top_level::TopLevelTable;
pub use self::top_level::{TopLevelId, TopLevelKind, TopLevelName};
use super::bytecode::{Atom, Constant, Operand, Position, Program};
use super::names::{RETURN_VALUE, did_you_mean};
use super::syntax::Diagnostics;

/// One file on its way into a program.
///
/// The passes run in the order listed, and every file finishes one before any file starts the next. That is how the
/// files can use each other's names.
pub trait Linkable {
    fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics);
    fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics);
    /// Gives each class its base, and says how each top-level variable and field gets its first value. The names of
    /// modules are known from here on.
    fn define_defaults(&mut self, linker: &mut Linker, errors: &mut Diagnostics);
    /// Checks each class against its bases.
    fn finish_classes(&mut self, _: &mut Linker, _: &mut Diagnostics) {}
    /// Gives each function its locals and code.
    fn define_code(&mut self, linker: &mut Linker, errors: &mut Diagnostics);
}

/// A place in one of the program's files.
#[derive(Clone, Copy, Debug)]
pub struct FilePosition {
    /// An index into [`Program::files`].
    pub file: u32,
    pub position: Position,
}

/// A number that applies to the whole script, and that any of its files may set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScriptSetting {
    StackSize,
    Priority,
    Order,
}

/// Code that may be a mistake. Whether it is may depend on functions that have yet to be compiled.
#[derive(Clone, Copy, Debug)]
pub enum LinkWarning {
    /// An assignment to part of a value that is plainly new.
    WriteToCopy,
    /// An assignment to the `x`, `y`, `z` or `w` of what this function returns.
    WriteToResultOf(u32),
}

pub struct Linker<'a> {
    /// The program so far.
    pub program: Program,
    pub warnings: Vec<(FilePosition, LinkWarning)>,
    pub types: WrittenTypes,
    /// The engine's own declarations; or, with none given, what the files have promised with `host`.
    engine: Cow<'a, EngineNames>,
    top_level: TopLevelTable,
    imports: ImportTable<'a>,
    /// The index of each of the program's classes.
    class_indices: HashMap<String, usize>,
    pools: PoolIndices,
    /// `None` unless the constants are to be live ones.
    live: Option<LiveConstantTable>,
}

impl<'a> Linker<'a> {
    pub fn new(engine: Option<&'a EngineNames>) -> Self {
        Self {
            program: Program::default(),
            engine: engine.map_or_else(Cow::default, Cow::Borrowed),
            top_level: TopLevelTable::default(),
            imports: ImportTable::default(),
            class_indices: HashMap::default(),
            pools: PoolIndices::default(),
            warnings: Vec::new(),
            types: WrittenTypes::default(),
            live: None,
        }
    }

    /// Takes the files through every pass. Each comes with the list for its errors.
    pub fn link(&mut self, files: &mut [(&mut dyn Linkable, &mut Diagnostics)]) {
        self.declare_all(files);
        for (file, errors) in files.iter_mut() {
            file.define_code(self, errors);
        }
    }

    /// The same without the last pass.
    pub fn declare_all(&mut self, files: &mut [(&mut dyn Linkable, &mut Diagnostics)]) {
        for (file, errors) in files.iter_mut() {
            file.declare_functions(self, errors);
        }
        for (file, errors) in files.iter_mut() {
            file.declare_variables(self, errors);
        }
        self.declare_imported_names();
        for (file, errors) in files.iter_mut() {
            file.define_defaults(self, errors);
        }
        for (file, errors) in files.iter_mut() {
            file.finish_classes(self, errors);
        }
    }

    pub fn finish(mut self) -> (Program, LiveConstants) {
        renumber::renumber(&mut self.program);
        (self.program, self.live.unwrap_or_default().constants)
    }

    pub fn engine(&self) -> &EngineNames {
        &self.engine
    }

    fn lacks_declarations(&self) -> bool {
        matches!(self.engine, Cow::Owned(_))
    }

    /// Takes a file's word that the engine has this function, unless the engine's declarations are at hand.
    pub fn promise_function(&mut self, name: &str) {
        if let Cow::Owned(engine) = &mut self.engine {
            engine.add_function(name, 0, None, name);
        }
    }

    /// Takes a file's word that the engine has this constant, unless the engine's declarations are at hand.
    pub fn promise_constant(&mut self, name: &str) {
        if let Cow::Owned(engine) = &mut self.engine {
            engine.add_constant(name);
        }
    }

    /// The end of a message about an unknown name that may be the engine's.
    pub fn host_hint<'n>(&self, name: &str, candidates: impl IntoIterator<Item = &'n str>) -> String {
        let hint = did_you_mean(name, candidates);
        if hint.is_empty() && self.lacks_declarations() {
            return "; if the engine declares it, pass `--api`".to_owned();
        }
        hint
    }

    /// What `CallHost name` calls, or the error message.
    pub fn find_external_function(&self, name: &str, ignore_case: bool) -> Result<ExternalFunction, String> {
        if let Some(function) = self.engine.function(name, ignore_case) {
            return Ok(function);
        }

        let hint = match self.lookup(name, ignore_case) {
            Some(own) if own.kind == TopLevelKind::Function => {
                "; call the script's own function with `Call`".to_owned()
            }
            _ => self.host_hint(name, self.engine.names()),
        };
        Err(format!("undeclared host function `{name}`{hint}"))
    }

    /// The error message for an operand of assembly or bytecode that names nothing.
    pub fn undeclared_operand<'n>(&'n self, name: &str, locals: impl Iterator<Item = &'n str>) -> String {
        let own = locals.chain(self.top_level_names());
        let candidates = own.chain(self.engine.names()).chain([RETURN_VALUE]);
        format!("undeclared name `{name}`{}", did_you_mean(name, candidates))
    }

    /// The operand that assembly writes as `base_name.member`, where `base` is what that name stands for.
    pub fn member_operand(&mut self, base: Atom, base_name: &str, member: &str) -> Result<Operand, String> {
        if member.contains('.') {
            return Err("an operand reaches one member; move it to a variable first".to_owned());
        }
        if !base.is_variable() {
            return Err(format!("`{base_name}` is not a variable"));
        }
        Ok(Operand::Member(base, self.constant(Constant::String(member.into()))))
    }

    /// Several files may give a setting, if they agree. The value is within the setting's range.
    pub fn set(&mut self, setting: ScriptSetting, value: i64) -> Result<(), String> {
        let Program { stack_size, priority, order, .. } = &mut self.program;
        let (first, what) = match setting {
            ScriptSetting::StackSize => (i64::from(*stack_size.get_or_insert(value as u32)), "stack size"),
            ScriptSetting::Priority => (i64::from(*priority.get_or_insert(value as u32)), "priority"),
            ScriptSetting::Order => (i64::from(*order.get_or_insert(value as i32)), "order"),
        };
        if first == value { Ok(()) } else { Err(format!("the script's {what} is already set, to {first}")) }
    }
}
