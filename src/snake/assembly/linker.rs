//! The one name space and the pools that all the files of a script share.

use std::borrow::Cow;
use std::hash::Hash;

use foldhash::HashMap;

use super::Api;
use super::name_table::NameTable;
use super::renumber::renumber;
use crate::snake::bytecode::limits::MAX_GLOBALS;
use crate::snake::bytecode::names::is_reserved;
use crate::snake::bytecode::{Atom, Constant, Function, Global, Import, Operand, Position, Program};
use crate::snake::syntax::did_you_mean;

/// The functions that the runtime calls by name, whatever case an `.xss` or `.xasm` file gives them.
const CALLBACKS: [&str; 5] = ["_Main", "OnCreate", "OnUpdate", "OnDestroy", "OnReload"];

/// What a top-level name stands for.
#[derive(Clone, Copy, Debug)]
pub enum Symbol {
    /// The count is `None` if a syntax error hid it.
    Function {
        index: u32,
        parameters: Option<u32>,
    },
    Global(u32),
    /// A `const` whose value is in the constant pool.
    Constant(u32),
}

impl From<Symbol> for Atom {
    fn from(symbol: Symbol) -> Self {
        match symbol {
            Symbol::Function { index, .. } => Self::Function(index),
            Symbol::Global(index) => Self::Global(index),
            Symbol::Constant(index) => Self::Constant(index),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Definition {
    symbol: Symbol,
    file: u32,
    line: u32,
}

/// Builds a program. Every file declares its names before any file's code refers to them.
pub struct Linker<'a> {
    pub program: Program,
    /// The engine's own; or, with none given, what the files have promised with `host`.
    api: Cow<'a, Api>,
    definitions: NameTable<Definition>,
    files: HashMap<String, u32>,
    constants: HashMap<Constant, u32>,
    shapes: HashMap<Vec<u32>, u32>,
    imports: HashMap<Import, u32>,
    host_constants: HashMap<String, u32>,
}

fn intern<T: Clone + Eq + Hash>(indices: &mut HashMap<T, u32>, pool: &mut Vec<T>, item: T) -> u32 {
    *indices.entry(item).or_insert_with_key(|item| {
        pool.push(item.clone());
        pool.len() as u32 - 1
    })
}

impl<'a> Linker<'a> {
    pub fn new(api: Option<&'a Api>) -> Self {
        Self {
            program: Program::default(),
            api: api.map_or_else(Cow::default, Cow::Borrowed),
            definitions: NameTable::default(),
            files: HashMap::default(),
            constants: HashMap::default(),
            shapes: HashMap::default(),
            imports: HashMap::default(),
            host_constants: HashMap::default(),
        }
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Takes a file's word that the engine has this function, unless the engine's declarations are at hand.
    pub fn promise_function(&mut self, name: &str) {
        if let Cow::Owned(api) = &mut self.api {
            api.add_function(name, 0, None, name);
        }
    }

    /// Likewise for a constant.
    pub fn promise_constant(&mut self, name: &str) {
        if let Cow::Owned(api) = &mut self.api {
            api.add_constant(name);
        }
    }

    /// The end of a message about an unknown name that may be the engine's.
    pub fn host_hint<'n>(&self, name: &str, candidates: impl IntoIterator<Item = &'n str>) -> String {
        match (did_you_mean(name, candidates), &self.api) {
            (hint, Cow::Owned(_)) if hint.is_empty() => {
                "; if the engine declares it, pass `--api`".to_owned()
            }
            (hint, _) => hint,
        }
    }

    pub fn lookup(&self, name: &str, ignore_case: bool) -> Option<Symbol> {
        self.definitions.get(name, ignore_case).map(|(_, definition)| definition.symbol)
    }

    /// The script's top-level names, for suggestions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.names().filter(|name| !name.contains('%'))
    }

    /// Gives a name its meaning, or says why it cannot have it.
    pub fn define(
        &mut self,
        name: &str,
        symbol: Symbol,
        (file, line): (u32, u32),
        ignore_case: bool,
    ) -> Result<(), String> {
        if is_reserved(name) {
            return Err(format!("`{name}` is reserved, and cannot be declared"));
        }
        if let Some((_, other)) = self.definitions.get(name, ignore_case) {
            let other_file = &self.program.files[other.file as usize];
            let place = if other.file == file { String::new() } else { format!(" of {other_file}") };
            return Err(format!("`{name}` is already declared, on line {}{place}", other.line));
        }
        self.definitions.insert(name, Definition { symbol, file, line });
        Ok(())
    }

    /// Declares a function whose locals and code are filled in later.
    pub fn declare_function(
        &mut self,
        name: &str,
        parameters: Option<u32>,
        (file, position): (u32, Position),
        ignore_case: bool,
    ) -> Result<u32, String> {
        let callback =
            CALLBACKS.into_iter().find(|callback| ignore_case && callback.eq_ignore_ascii_case(name));
        let (name, index) = (callback.unwrap_or(name), self.program.functions.len() as u32);
        self.define(name, Symbol::Function { index, parameters }, (file, position.line), ignore_case)?;
        let (name, parameters) = (name.to_owned(), parameters.unwrap_or(0));
        self.program.functions.push(Function {
            name,
            parameters,
            locals: vec![],
            code: vec![],
            file,
            position,
        });
        Ok(index)
    }

    pub fn declare_global(&mut self, global: Global, ignore_case: bool) -> Result<u32, String> {
        let index = self.program.globals.len() as u32;
        self.define(&global.name, Symbol::Global(index), (global.file, global.position.line), ignore_case)?;
        self.program.globals.push(global);
        if index as usize == MAX_GLOBALS {
            return Err(format!("a script may have at most {MAX_GLOBALS} top-level variables"));
        }
        Ok(index)
    }

    pub fn file(&mut self, name: &str) -> u32 {
        intern(&mut self.files, &mut self.program.files, name.to_owned())
    }

    pub fn constant(&mut self, constant: Constant) -> u32 {
        intern(&mut self.constants, &mut self.program.constants, constant)
    }

    pub fn shape(&mut self, keys: impl IntoIterator<Item = Constant>) -> Operand {
        let keys = keys.into_iter().map(|key| self.constant(key)).collect();
        Operand::Shape(intern(&mut self.shapes, &mut self.program.shapes, keys))
    }

    pub fn import(&mut self, name: String, arguments: u32) -> Operand {
        Operand::Import(intern(&mut self.imports, &mut self.program.imports, Import { name, arguments }))
    }

    /// The engine's constant of this name, if it has one.
    pub fn host_constant(&mut self, name: &str, ignore_case: bool) -> Option<Atom> {
        let name = self.api.constant(name, ignore_case)?.to_owned();
        Some(Atom::HostConstant(intern(&mut self.host_constants, &mut self.program.host_constants, name)))
    }

    pub fn finish(mut self) -> Program {
        renumber(&mut self.program);
        self.program
    }
}
