//! One version of a script: its code, and the declarations of its variables.

use super::LinkedClosure;
use crate::runtime::{Error, ScriptId, Symbol};
use crate::snake::bytecode::{Constant, Initial, Literal};
use crate::snake::bytecode::{Enumeration, Global};
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::{FieldSchema, Module, VmFunction};
use crate::snake::vm::values::{EnumUse, TypeCheck};
use foldhash::HashMap;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// A top-level variable of one version.
#[derive(Clone)]
pub struct GlobalVariable {
    pub global: Global,
    pub file: Arc<str>,
    /// Its place in each instance.
    pub index: u32,
    pub definition: DefaultDefinition,
    /// `None` if a literal default and version 1's annotations say all that there is.
    pub schema: Option<Arc<FieldSchema>>,
    /// The type that is written after its name.
    pub check: Option<TypeCheck>,
    pub enumeration: Option<EnumUse>,
}

/// What a variable's default is made from.
#[derive(Clone, Default)]
pub struct DefaultDefinition {
    /// A hash of its literal, or of its own expression.
    pub own_hash: u64,
    /// A hash of that, the functions that it calls, and the defaults of its inputs.
    pub full_hash: u64,
    /// Whether computing it calls the engine or draws a random number, and so may give something else each time.
    pub asks_the_game: bool,
    /// The positions of the variables that it reads, and of theirs in turn.
    pub inputs: Vec<u32>,
    /// The same for the variables of modules, as indices into the program's externs. The linker adds what those are.
    pub externs: Vec<u32>,
}

impl GlobalVariable {
    pub fn int_default(&self) -> Option<i64> {
        match self.global.initial {
            Initial::Literal(Literal::Constant(Constant::Int(number))) => Some(number),
            _ => None,
        }
    }

    /// Puts an error at the declaration.
    pub fn locate(&self, error: &mut Error) {
        error.file = self.file.to_string();
        error.line = self.global.position.line;
        error.column = self.global.position.column;
    }
}

pub struct ScriptVersion {
    pub module: Rc<Module>,
    /// The same code as a module, once the script has been imported.
    pub as_module: OnceCell<Rc<Module>>,
    /// What each of its imports stands for, in their order.
    pub imports: Vec<(String, ScriptId)>,
    pub enums: Vec<Enumeration>,
    pub variables: Vec<GlobalVariable>,
    /// The position of each among `variables`.
    pub by_name: HashMap<String, usize>,
    /// The functions that the engine can call, as indices into the module's.
    pub methods: HashMap<Symbol, usize>,
    pub priority: u32,
    pub closures: Vec<LinkedClosure>,
}

impl ScriptVersion {
    /// The code that an instance runs.
    pub fn code_for(&self, owner: Owner) -> &Rc<Module> {
        self.as_module.get().filter(|_| owner.slot().is_none()).unwrap_or(&self.module)
    }

    /// Its code in each form that it has been linked in.
    pub fn forms(&self) -> impl Iterator<Item = &Rc<Module>> {
        [&self.module].into_iter().chain(self.as_module.get())
    }

    pub fn functions(&self) -> impl Iterator<Item = &VmFunction> {
        self.forms().flat_map(|module| &module.functions)
    }

    pub fn variable(&self, name: &str) -> Option<&GlobalVariable> {
        self.by_name.get(name).map(|&position| &self.variables[position])
    }

    /// The variables that the default of one of this version's variables depends on.
    pub fn inputs_of(&self, variable: &GlobalVariable) -> impl Iterator<Item = &GlobalVariable> {
        variable.definition.inputs.iter().map(|&position| &self.variables[position as usize])
    }
}
