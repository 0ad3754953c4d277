//! Binds the functions and variables that one program refers to by index.

use super::link::LinkTarget;
use crate::snake::bytecode::{Constant, Function, FunctionKind, Program, ValueType};
use crate::snake::names::GENERATED_MARK;
use crate::snake::vm::base::Owner;
use crate::snake::vm::base::StableHasher;
use crate::snake::vm::code::{FunctionCell, SharedVariable};
use crate::snake::vm::state::{CellKey, DefaultDefinition};
use crate::snake::vm::values::VmValue;
use foldhash::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// What one program's indices stand for.
pub(super) struct ProgramLinker<'a> {
    target: LinkTarget<'a>,
    pub program: &'a Program,
    pub is_prelude: bool,
    pub constants: Vec<VmValue>,
    pub functions: Vec<Rc<FunctionCell>>,
    /// The index of its first function in the module.
    pub first_function: u32,
    /// The index in one of the module's tables of what has been put there.
    pub entries: HashMap<TableEntry, u32>,
}

/// Each has the number that the optimizer gave it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum TableEntry {
    Type(u32),
    Class(u32),
    Shared(u32),
}

impl<'a> LinkTarget<'a> {
    pub(super) fn linker_of(self, program: &'a Program, is_prelude: bool) -> ProgramLinker<'a> {
        ProgramLinker {
            target: self,
            program,
            is_prelude,
            constants: Vec::new(),
            functions: Vec::new(),
            first_function: 0,
            entries: HashMap::default(),
        }
    }
}

impl<'a> std::ops::Deref for ProgramLinker<'a> {
    type Target = LinkTarget<'a>;

    fn deref(&self) -> &LinkTarget<'a> {
        &self.target
    }
}

impl ProgramLinker<'_> {
    pub(super) fn cell_of(&self, function: &Function) -> Rc<FunctionCell> {
        // No script can spell a name that starts this way.
        let name = if self.is_prelude {
            format!("{GENERATED_MARK}{}", function.name)
        } else {
            function.name.clone()
        };
        let kind = function.form.kind;
        let captures =
            if let FunctionKind::Closure(_) = kind { function.given_locals().to_vec() } else { Vec::new() };
        self.script.cell(CellKey {
            name: name.into(),
            kind,
            captures,
            generation: 0,
            is_of_module: self.is_of_module,
        })
    }

    /// Whether the code runs in an instance of its script, which then has its variables and what it makes.
    pub(super) fn has_instance(&self) -> bool {
        !self.is_of_module && !self.is_prelude
    }

    /// Adds the constants of modules that a default reads. Any other variable of a module may change at any time.
    pub(super) fn with_externs(&self, definition: &DefaultDefinition) -> DefaultDefinition {
        let mut linked = definition.clone();
        let mut hasher = StableHasher::default();
        definition.full_hash.hash(&mut hasher);
        for external in definition.externs.iter().map(|&index| &self.program.externs[index as usize]) {
            let module = self.imported(&external.module);
            let version = module.has_code().then(|| module.current());
            match version.as_ref().and_then(|version| version.variable(&external.name)) {
                Some(variable) if variable.global.constant => variable.definition.full_hash.hash(&mut hasher),
                _ => linked.asks_the_game = true,
            }
        }
        linked.full_hash = hasher.finish();
        linked
    }

    pub(super) fn type_at(&self, constant: u32) -> ValueType {
        let Constant::String(text) = &self.program.constants[constant as usize] else {
            unreachable!("a type is text")
        };
        ValueType::parse(text).expect("the verifier has read it")
    }

    /// `global` is the number of one of the program's variables, or after those of one of its externs.
    pub(super) fn shared_variable(&self, global: u32) -> SharedVariable {
        let Some(external) = (global as usize).checked_sub(self.places.len()) else {
            let name = self.program.globals[global as usize].name.clone();
            return SharedVariable {
                storage: self.script.storage.clone(),
                index: self.places[global as usize],
                name,
                is_imported: self.plan.checks_stores,
            };
        };

        let external = &self.program.externs[external];
        let module = self.imported(&external.module);
        let index = module.pin_variable(&external.name);
        self.vm.instances.fit_variables(
            &self.vm.instances.get(Owner::Shared(module.id)).expect("a module has its instance"),
        );
        SharedVariable {
            storage: module.storage.clone(),
            index,
            name: external.name.clone(),
            is_imported: true,
        }
    }
}
