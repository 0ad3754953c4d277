//! A script across its versions. Functions and top-level variables keep their places by name, so a task
//! that is still in old code sees the same variables as new code does, and calls the new functions.

use super::Vm;
use super::code::{FunctionCell, Module};
use super::select::bind_calls;
use crate::runtime::{ScriptId, Symbol};
use crate::snake::bytecode::Global;
use foldhash::{HashMap, HashSet};
use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// A top-level variable of one version.
pub struct Variable {
    pub global: Global,
    pub file: Arc<str>,
    /// Its place in each instance.
    pub index: u32,
    /// A hash of all the code and literals that its default depends on.
    pub definition: u64,
}

pub struct Version {
    pub module: Rc<Module>,
    pub variables: Vec<Variable>,
    pub by_name: HashMap<String, usize>,
    /// The functions that the engine can call, as indices into the module's.
    pub methods: HashMap<Symbol, usize>,
    pub priority: u32,
}

impl Version {
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.by_name.get(name).map(|&position| &self.variables[position])
    }
}

pub struct Script {
    pub id: ScriptId,
    /// The newest is last. The others are kept for the tasks that are in them.
    versions: RefCell<Vec<Rc<Version>>>,
    cells: RefCell<HashMap<Arc<str>, Rc<FunctionCell>>>,
    variable_count: Cell<usize>,
    largest_frame: Cell<usize>,
}

impl Script {
    pub fn new(id: ScriptId) -> Script {
        Script {
            id,
            versions: RefCell::default(),
            cells: RefCell::default(),
            variable_count: 1.into(),
            largest_frame: 0.into(),
        }
    }

    pub fn current(&self) -> Rc<Version> {
        self.newest().clone()
    }

    fn newest(&self) -> Ref<'_, Rc<Version>> {
        Ref::map(self.versions.borrow(), |versions| {
            versions.last().expect("a script has code before it is used")
        })
    }

    pub fn stack_size(&self) -> usize {
        self.newest().module.stack_size
    }

    pub fn priority(&self) -> u32 {
        self.newest().priority
    }

    pub fn variable_count(&self) -> usize {
        self.variable_count.get()
    }

    /// No function of a version that is kept has more registers than this.
    pub(super) fn largest_frame(&self) -> usize {
        self.largest_frame.get()
    }

    pub(super) fn cell(&self, name: &str) -> Rc<FunctionCell> {
        let mut cells = self.cells.borrow_mut();
        let cell = cells.entry(name.into());
        cell.or_insert_with_key(|name| Rc::new(FunctionCell { name: name.clone(), function: None.into() }))
            .clone()
    }

    /// A place for each of these variables: the one that its name has, or one that no kept version uses.
    pub(super) fn place_variables(&self, globals: &[Global]) -> Vec<u32> {
        let (versions, used) = (self.versions.borrow(), self.variables_in_use());
        let mut free = (1..).filter(|index| !used.contains(index));
        let known = |name: &str| versions.iter().find_map(|version| Some(version.variable(name)?.index));
        let places: Vec<u32> =
            globals.iter().filter_map(|global| known(&global.name).or_else(|| free.next())).collect();
        self.variable_count
            .set(places.iter().fold(self.variable_count(), |count, &index| count.max(index as usize + 1)));
        places
    }

    pub fn variables_in_use(&self) -> HashSet<u32> {
        self.versions
            .borrow()
            .iter()
            .flat_map(|version| version.variables.iter().map(|variable| variable.index))
            .collect()
    }

    /// Makes this the version that calls reach. None of the script's code may be running.
    pub fn make_current(&self, vm: &Vm, version: Rc<Version>) {
        let mut versions = self.versions.borrow_mut();
        versions.retain(|other| !Rc::ptr_eq(other, &version));
        self.cells.borrow().values().for_each(|cell| cell.function.set(None));
        version
            .module
            .functions
            .iter()
            .for_each(|function| function.cell.function.set(Some(function.into())));
        versions.push(version);
        self.largest_frame.set(0);
        for function in versions.iter().flat_map(|version| &version.module.functions) {
            self.largest_frame.set(self.largest_frame().max(function.registers()));
            bind_calls(function);
            #[cfg(feature = "jit")]
            vm.jit.forget(function);
        }
        let _ = vm;
    }

    /// Lets go of the old versions that no task is in. None of the script's code may be running.
    pub fn drop_unused_versions(self: &Rc<Script>, vm: &Vm) {
        if self.versions.borrow().len() > 1 {
            let tasks = vm.tasks.borrow();
            let own = tasks
                .iter()
                .filter(|task| task.is_unfinished.get() && Rc::ptr_eq(&task.instance.script, self));
            let mut used: HashSet<_> =
                own.flat_map(|task| task.stack.calls()).map(|call| call.function().module).collect();
            used.insert(Rc::as_ptr(&self.newest().module));
            self.versions.borrow_mut().retain(|version| used.contains(&Rc::as_ptr(&version.module)));
        }
    }
}
