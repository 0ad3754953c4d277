//! A script across its versions. Functions and top-level variables keep their places by name, so a task
//! that is still in old code sees the same variables as new code does, and calls the new functions.

use super::Vm;
use super::code::{Function, FunctionCell, Module};
use super::select::bind_calls;
use crate::runtime::{Error, ScriptId, Symbol};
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

impl Variable {
    /// Puts an error at the declaration.
    pub fn locate(&self, error: &mut Error) {
        error.file = self.file.to_string();
        error.line = self.global.position.line;
        error.column = self.global.position.column;
    }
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

/// Counts the runs of a script's code that are under way. While there is one, none of its code is freed or
/// replaced, and its instances' variables do not move.
#[derive(Default)]
pub struct Runs(Cell<usize>);

impl Runs {
    /// Counts one more, until the guard is dropped.
    #[inline(always)]
    pub fn enter(&self) -> impl Drop {
        self.0.set(self.0.get() + 1);
        scopeguard::guard((), |()| self.0.set(self.0.get() - 1))
    }

    pub fn is_idle(&self) -> bool {
        self.0.get() == 0
    }
}

pub struct Script {
    pub id: ScriptId,
    pub runs: Rc<Runs>,
    /// The newest is last. The others are kept for the tasks that are in them.
    versions: RefCell<Vec<Rc<Version>>>,
    cells: RefCell<HashMap<Arc<str>, Rc<FunctionCell>>>,
    variable_count: Cell<usize>,
    largest_frame: Cell<usize>,
    /// The newest version's, kept here since every call reads it.
    stack_size: Cell<usize>,
}

impl Script {
    pub fn new(id: ScriptId) -> Script {
        Script {
            id,
            runs: Rc::default(),
            versions: RefCell::default(),
            cells: RefCell::default(),
            variable_count: 1.into(),
            largest_frame: 0.into(),
            stack_size: 0.into(),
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
        self.stack_size.get()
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

    /// Lends the newest declaration of the variable that has this place in each instance.
    pub(super) fn with_variable<R>(&self, index: u32, work: impl FnOnce(&Variable) -> R) -> Option<R> {
        let versions = self.versions.borrow();
        let mut variables = versions.iter().rev().flat_map(|version| &version.variables);
        variables.find(|variable| variable.index == index).map(work)
    }

    pub(super) fn owns(&self, function: &Function) -> bool {
        Rc::ptr_eq(&self.runs, &function.module().runs)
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

    /// Makes this the version that calls reach, and gives the instances its variables.
    pub fn make_current(self: &Rc<Script>, vm: &Vm, version: Rc<Version>) {
        assert!(self.runs.is_idle(), "a script's code is replaced while it runs");
        assert!(Rc::ptr_eq(&self.runs, &version.module.runs), "the version is another script's");
        if !self.versions.borrow().is_empty() {
            for instance in vm.instances.of(self) {
                vm.instances.fit(&instance);
            }
        }
        self.cells.borrow().values().for_each(|cell| cell.function.set(None));
        for function in &version.module.functions {
            function.cell.function.set(Some(function.into()));
        }
        self.stack_size.set(version.module.stack_size);
        let mut versions = self.versions.borrow_mut();
        versions.retain(|other| !Rc::ptr_eq(other, &version));
        versions.push(version);

        self.largest_frame.set(0);
        for function in versions.iter().flat_map(|version| &version.module.functions) {
            self.largest_frame.set(self.largest_frame().max(function.registers()));
            // SAFETY: the cells point into the newest version, which is kept until another takes its place here.
            unsafe { bind_calls(function) };
            #[cfg(feature = "jit")]
            vm.jit.forget(function);
        }
    }

    /// Drops the machine code of every version. Any that is running is kept until it has returned.
    #[cfg(feature = "jit")]
    pub fn forget_compiled_code(&self, vm: &Vm) {
        for function in self.versions.borrow().iter().flat_map(|version| &version.module.functions) {
            vm.jit.forget(function);
        }
    }

    /// Lets go of the old versions that no task is in.
    pub fn drop_unused_versions(self: &Rc<Script>, vm: &Vm) {
        assert!(self.runs.is_idle(), "a script's code is freed while it runs");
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
