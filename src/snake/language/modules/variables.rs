//! The variables of modules get their defaults when the first instance of a script that imports them is made, those of
//! each module after those of its own imports. One that is needed sooner, as in a cycle of imports, gets it then.

use crate::runtime::{Result, ScriptId};
use crate::snake::language::{Snake, defaults};
use crate::snake::vm::base::Owner;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{GlobalVariable, Instance, Script};
use crate::support::graph::post_order;
use foldhash::HashSet;
use std::cell::RefCell;

#[derive(Default)]
pub struct ReadyModules {
    /// The modules whose variables have all been given their defaults once.
    with_defaults: RefCell<HashSet<ScriptId>>,
    /// The scripts for all of whose imports that holds, however indirect. A load may add imports, and so empties this.
    with_ready_imports: RefCell<HashSet<ScriptId>>,
}

impl ReadyModules {
    pub fn has_defaults(&self, module: ScriptId) -> bool {
        self.with_defaults.borrow().contains(&module)
    }

    pub fn note_defaults_of(&self, module: ScriptId) {
        self.with_defaults.borrow_mut().insert(module);
    }

    /// It uses its own memory again.
    pub fn copy_from(&self, other: &Self) {
        self.with_defaults.borrow_mut().clone_from(&other.with_defaults.borrow());
        self.with_ready_imports.borrow_mut().clone_from(&other.with_ready_imports.borrow());
    }

    pub fn forget_all(&self) {
        self.with_defaults.borrow_mut().clear();
        self.forget_imports();
    }

    pub fn forget_imports(&self) {
        self.with_ready_imports.borrow_mut().clear();
    }
}

/// This is `Modules::give_default`.
pub fn give_default(vm: &Vm, instance: &Instance, variable: &GlobalVariable) -> Result<()> {
    defaults::assign(vm, instance, &instance.script.current(), [variable].into_iter())
}

impl Snake {
    /// Gives their defaults to the variables of all the modules that the script imports.
    #[inline]
    pub(in crate::snake::language) fn initialize_imports(&self, script: &Script) -> Result<()> {
        if !script.shares_code() || self.ready.with_ready_imports.borrow().contains(&script.id) {
            return Ok(());
        }
        for module in self.imports_in_order(script) {
            self.initialize_module(module)?;
        }
        self.ready.with_ready_imports.borrow_mut().insert(script.id);
        Ok(())
    }

    /// Each comes after its own imports, but for cycles. The script itself is not among them.
    fn imports_in_order(&self, script: &Script) -> Vec<ScriptId> {
        let with_code = |id| self.vm.modules.script(id).filter(|module| module.has_code());
        let imports_of = |id| match with_code(id) {
            Some(module) => module.current().imports.iter().map(|&(_, import)| import).collect(),
            None => Vec::new(),
        };
        let mut order = post_order([script.id], imports_of);
        order.retain(|&id| id != script.id && with_code(id).is_some());
        order
    }

    pub(in crate::snake::language) fn initialize_module(&self, module: ScriptId) -> Result<()> {
        if self.ready.has_defaults(module) {
            return Ok(());
        }
        let vm = &self.vm;
        let instance = vm.instances.get(Owner::Shared(module)).expect("a module has its instance for good");
        let version = instance.script.current();
        let is_unset = |variable: &&GlobalVariable| {
            instance.get(variable.index).is_none() && !vm.modules.is_initializing(module, variable.index)
        };
        let unset: Vec<_> = version.variables.iter().filter(is_unset).collect();
        vm.services.direct_call(None, || defaults::assign(vm, &instance, &version, unset.iter().copied()))?;
        self.ready.note_defaults_of(module);
        Ok(())
    }
}
