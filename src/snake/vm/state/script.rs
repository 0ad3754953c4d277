//! A script across its versions. Functions and top-level variables keep their places by name, so a task
//! that is still in old code sees the same variables as new code does, and calls the new functions.
//!
//! A script that another imports is also a *module*. Each version is then linked a second time, into code that finds the
//! variables of the script's instance with no entity by their addresses. So that code runs on any instance's stack.

use super::{GlobalVariable, ScriptVersion};
use super::{Instance, SELF_VARIABLE, Task, VmInstances};
use crate::runtime::{Api, ScriptId, Symbol};
use crate::snake::bytecode::FunctionKind;
use crate::snake::vm::code::{
    Classes, FunctionCell, Module, ModuleStorage, RunCounter, VmFunction, bind_calls,
};
use crate::snake::vm::values::{NO_HOME, VmValue};
use foldhash::{HashMap, HashSet};
use slab::Slab;
use std::cell::{Cell, Ref, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

/// What a function is known by in every version.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CellKey {
    pub name: Arc<str>,
    pub kind: FunctionKind,
    /// For a closure, the names of its captures. Code that expects others must not get its values.
    pub captures: Vec<String>,
    /// For a function that is written inside another, the link that first had it. Its name alone says only where it was.
    pub generation: u32,
    pub is_of_module: bool,
}

impl CellKey {
    pub fn plain(name: &str, is_of_module: bool) -> Self {
        Self {
            name: name.into(),
            kind: FunctionKind::Plain,
            captures: Vec::new(),
            generation: 0,
            is_of_module,
        }
    }
}

pub struct Script {
    pub id: ScriptId,
    pub runs: Rc<RunCounter>,
    pub storage: Rc<ModuleStorage>,
    is_module: Cell<bool>,
    /// Whether it is a module or has imported one. Its functions and objects may then be anywhere that such a script's are.
    shares_code: Cell<bool>,
    /// The places of the variables that other scripts have named, which those keep whatever a reload does.
    pinned_places: RefCell<HashMap<String, u32>>,
    /// The newest is last. The others are kept for the tasks that are in them, and the closures that need them.
    versions: RefCell<Vec<Rc<ScriptVersion>>>,
    /// A console's code that has run, and that waits to be freed until none of the script's is running.
    spent_code: RefCell<Vec<Rc<ScriptVersion>>>,
    cells: RefCell<HashMap<CellKey, Rc<FunctionCell>>>,
    last_generation: Cell<u32>,
    variable_count: Cell<usize>,
    largest_frame: Cell<usize>,
    /// The newest version's, kept here since every call reads it.
    stack_size: Cell<usize>,
    /// The latest answer of `method`, since the engine mostly calls one method on many instances.
    last_lookup: Cell<(Symbol, Option<NonNull<VmFunction>>)>,
}

impl Script {
    pub fn new(id: ScriptId) -> Script {
        Script {
            id,
            runs: Rc::default(),
            storage: Rc::new(ModuleStorage { script: id, variables: std::ptr::null_mut::<VmValue>().into() }),
            is_module: false.into(),
            shares_code: false.into(),
            pinned_places: RefCell::default(),
            versions: RefCell::default(),
            spent_code: RefCell::default(),
            cells: RefCell::default(),
            last_generation: 0.into(),
            variable_count: Cell::new(SELF_VARIABLE as usize + 1),
            largest_frame: 0.into(),
            stack_size: 0.into(),
            last_lookup: Cell::new((Symbol::NONE, None)),
        }
    }

    pub fn is_module(&self) -> bool {
        self.is_module.get()
    }

    pub fn shares_code(&self) -> bool {
        self.shares_code.get()
    }

    /// This is for `Vm::share_code`, which keeps the script for good.
    pub fn begin_sharing(&self, is_module: bool) {
        self.shares_code.set(true);
        self.is_module.update(|was_module| was_module || is_module);
    }

    /// Only a module that is in a cycle of imports is known before it has any.
    pub fn has_code(&self) -> bool {
        !self.versions.borrow().is_empty()
    }

    pub fn current(&self) -> Rc<ScriptVersion> {
        self.newest().clone()
    }

    #[inline]
    fn newest(&self) -> Ref<'_, Rc<ScriptVersion>> {
        Ref::map(self.versions.borrow(), |versions| {
            versions.last().expect("a script has code before it is used")
        })
    }

    #[inline]
    pub fn stack_size(&self) -> usize {
        self.stack_size.get()
    }

    pub fn priority(&self) -> u32 {
        self.newest().priority
    }

    /// Whether the engine can call a function of this name.
    pub fn has_method(&self, name: Symbol) -> bool {
        self.newest().methods.contains_key(&name)
    }

    /// That function, which is good until the script is reloaded.
    #[inline]
    pub fn method(&self, name: Symbol) -> Option<NonNull<VmFunction>> {
        if self.last_lookup.get().0 != name {
            self.look_up(name);
        }
        self.last_lookup.get().1
    }

    #[inline(never)]
    fn look_up(&self, name: Symbol) {
        let version = self.newest();
        let function =
            version.methods.get(&name).map(|&index| NonNull::from(&version.module.functions[index]));
        self.last_lookup.set((name, function));
    }

    #[inline]
    pub fn variable_count(&self) -> usize {
        self.variable_count.get()
    }

    /// No function of a version that is kept has more registers than this.
    pub fn largest_frame(&self) -> usize {
        self.largest_frame.get()
    }

    /// Lends the newest declaration of the variable that has this place in each instance.
    pub fn with_variable<R>(&self, index: u32, work: impl FnOnce(&GlobalVariable) -> R) -> Option<R> {
        let versions = self.versions.borrow();
        let mut variables = versions.iter().rev().flat_map(|version| &version.variables);
        variables.find(|variable| variable.index == index).map(work)
    }

    #[inline]
    pub fn owns(&self, function: &VmFunction) -> bool {
        Rc::ptr_eq(&self.runs, &function.module().runs)
    }

    /// The cell for a function, which is made if the script has never had one.
    pub fn cell(&self, key: CellKey) -> Rc<FunctionCell> {
        let mut cells = self.cells.borrow_mut();
        let cell = cells.entry(key).or_insert_with_key(|key| {
            Rc::new(FunctionCell::new(key.name.clone(), key.kind, self.id, key.is_of_module))
        });
        cell.clone()
    }

    pub fn find_cell(&self, key: &CellKey) -> Option<Rc<FunctionCell>> {
        self.cells.borrow().get(key).cloned()
    }

    /// A `CellKey::generation` that no cell has.
    pub fn new_generation(&self) -> u32 {
        self.last_generation.update(|last| last + 1);
        self.last_generation.get()
    }

    /// The newest version's function with this name, as a value for an instance of the script.
    pub fn function_value(&self, name: &str, instance: &Instance) -> Option<VmValue> {
        assert!(std::ptr::eq(&*instance.script, self));
        let cells = self.cells.borrow();
        let cell =
            cells.get(&CellKey::plain(name, instance.is_module())).filter(|cell| cell.current().is_some())?;
        // SAFETY: the instance is of this script.
        Some(unsafe { cell.value().at_home(if instance.is_module() { NO_HOME } else { instance.home }) })
    }

    /// The place of a variable that another script names. A version that is yet to come may be the first to have it.
    pub fn pin_variable(&self, name: &str) -> u32 {
        let place = self.places_of([name])[0];
        self.pinned_places.borrow_mut().insert(name.to_owned(), place);
        place
    }

    /// A place for each of these variables: the one that its name has, or one that no kept version uses.
    pub fn places_of<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        let versions = self.versions.borrow();
        let pinned = self.pinned_places.borrow();
        let mut used = None;
        let mut last_free = SELF_VARIABLE;

        let mut places = Vec::new();
        for name in names {
            let in_version =
                || versions.iter().find_map(|version| version.variable(name)).map(|known| known.index);
            let place = match pinned.get(name).copied().or_else(in_version) {
                Some(known) => known,
                None => {
                    let used = used.get_or_insert_with(|| {
                        &self.variables_in_use() | &pinned.values().copied().collect()
                    });
                    last_free = (last_free + 1..)
                        .find(|index| !used.contains(index))
                        .expect("there is no end to the free places");
                    last_free
                }
            };
            self.variable_count.set(self.variable_count().max(place as usize + 1));
            places.push(place);
        }
        places
    }

    pub fn variables_in_use(&self) -> HashSet<u32> {
        self.versions
            .borrow()
            .iter()
            .flat_map(|version| version.variables.iter().map(|variable| variable.index))
            .collect()
    }

    /// Makes this the version that calls reach, and gives the instances its variables. Compiled code takes its
    /// callees for granted, so this is for `Vm::make_current`, which discards that too.
    pub fn make_current(
        self: &Rc<Script>,
        instances: &VmInstances,
        classes: &Classes,
        version: Rc<ScriptVersion>,
    ) {
        assert!(self.runs.is_idle(), "a script's code is replaced while it runs");
        assert!(Rc::ptr_eq(&self.runs, &version.module.runs), "the version is another script's");
        if self.has_code() || self.is_module() {
            for instance in instances.of(self) {
                instances.fit_variables(&instance);
            }
        }

        for module in version.forms() {
            classes.define(&module.classes);
        }
        self.stack_size.set(version.module.stack_size);
        self.last_lookup.set((Symbol::NONE, None));
        self.versions.borrow_mut().retain(|other| !Rc::ptr_eq(other, &version));
        self.versions.borrow_mut().push(version);
        self.point_cells();
    }

    /// Points each cell at the newest code that is kept for it, and each call at its callee. This follows every change
    /// to the list of versions.
    fn point_cells(&self) {
        for cell in self.cells.borrow().values() {
            cell.clear();
        }
        let (old_versions, newest) = (self.old_versions(), self.current());
        let old = old_versions.iter().flat_map(|version| version.functions());
        for function in old.filter(|function| function.outlasts_its_version()).chain(newest.functions()) {
            // SAFETY: this runs again whenever a version is let go.
            unsafe { function.make_current() };
        }

        self.largest_frame.set(0);
        self.visit_functions(|function| {
            self.largest_frame.set(self.largest_frame().max(function.registers()));
            // SAFETY: as above.
            unsafe { bind_calls(function) };
        });
    }

    /// Gives the newest version its code as a module. That only adds code, so the script may be running.
    pub fn add_module_form(&self, classes: &Classes, code: Rc<Module>) {
        assert!(Rc::ptr_eq(&self.runs, &code.runs), "the code is another script's");
        assert!(self.newest().as_module.set(code.clone()).is_ok(), "the version is a module already");
        classes.define(&code.classes);
        for function in &code.functions {
            // SAFETY: the version is kept until `make_current` has cleared every cell.
            unsafe { function.make_current() };
        }
        for function in &code.functions {
            // SAFETY: the cells point into the newest version.
            unsafe { bind_calls(function) };
        }
    }

    /// Lends the function at `entry` of a console's code, which has been linked for this script.
    pub fn with_console_code<R>(
        &self,
        classes: &Classes,
        code: Rc<ScriptVersion>,
        entry: usize,
        run: impl FnOnce(&VmFunction) -> R,
    ) -> R {
        let result = run(self.ready_console_code(classes, &code, &code.module, entry));
        self.spent_code.borrow_mut().push(code);
        if self.runs.is_idle() {
            self.spent_code.take();
        }
        result
    }

    /// The same function in one form of the code. It can run until the script is next reloaded or loses a version, and the
    /// code must not be freed while the script runs.
    ///
    /// The functions after it are its closures, or stand for built-ins. The code may give one as a value to a variable or
    /// a task, so those that the script lacks become its own, and the code is then kept as an old version is.
    pub fn ready_console_code<'a>(
        &self,
        classes: &Classes,
        code: &Rc<ScriptVersion>,
        form: &'a Module,
        entry: usize,
    ) -> &'a VmFunction {
        assert!(Rc::ptr_eq(&self.runs, &form.runs), "the code is another script's");
        assert!(code.forms().any(|own| std::ptr::eq(&**own, form)), "the form is another version's");
        let mut is_kept = false;
        for helper in form.functions[entry + 1..].iter().filter(|helper| !helper.has_current_version()) {
            // SAFETY: the version is kept, and `point_cells` runs when it is let go.
            unsafe { helper.make_current() };
            self.largest_frame.set(self.largest_frame().max(helper.registers()));
            is_kept = true;
        }
        for function in &form.functions {
            // SAFETY: the cells point into kept versions, and nothing is reloaded before this code has run.
            unsafe { bind_calls(function) };
        }
        if is_kept {
            // Its only classes are the library's.
            classes.define(&form.classes);
            let mut versions = self.versions.borrow_mut();
            if !versions.iter().any(|kept| Rc::ptr_eq(kept, code)) {
                versions.insert(0, code.clone());
            }
        }
        &form.functions[entry]
    }

    /// The versions that are kept only for tasks and closures, the oldest first.
    pub fn old_versions(&self) -> Vec<Rc<ScriptVersion>> {
        self.versions.borrow().split_last().map_or(Vec::new(), |(_, old)| old.to_vec())
    }

    /// Puts `twin` in the place of an old version, and moves the frames of tasks over to it.
    ///
    /// # Safety
    /// The two were linked for this script from the same register code. `tasks` are all that there are.
    pub unsafe fn replace_old_version(
        self: &Rc<Script>,
        old: &Rc<ScriptVersion>,
        twin: Rc<ScriptVersion>,
        tasks: &Slab<Rc<Task>>,
    ) {
        assert!(self.runs.is_idle(), "a script's code is replaced while it runs");
        let pairs = old.functions().zip(twin.functions());
        let twins: HashMap<_, _> = pairs.map(|(old, twin)| (std::ptr::from_ref(old), twin)).collect();
        for (_, task) in tasks {
            if self.may_be_run_by(task) {
                // SAFETY: the caller's promise. The twin is kept from here on, as the old version was.
                unsafe {
                    task.stack.move_frames(|function| twins.get(&std::ptr::from_ref(function)).copied())
                };
            }
        }

        let mut versions = self.versions.borrow_mut();
        let (_, old_versions) = versions.split_last_mut().expect("a script has code before it is used");
        *old_versions.iter_mut().find(|other| Rc::ptr_eq(other, old)).expect("it is an old version") = twin;
        drop(versions);
        self.point_cells();
    }

    /// Whether the task may have frames of this script's code.
    fn may_be_run_by(&self, task: &Task) -> bool {
        let script = &task.instance.script;
        task.is_unfinished.get()
            && (std::ptr::eq(&**script, self) || (self.shares_code() && script.shares_code()))
    }

    /// Lets the code of every kept version choose among the overloads that its host functions have now.
    pub fn learn_overloads(&self, api: &Api) {
        for host in self.versions.borrow().iter().flat_map(|version| &version.module.hosts) {
            if let Some(function) = api.function(&host.declared.name) {
                host.set_overloads(function);
            }
        }
    }

    /// Visits the functions of every version that is kept.
    pub fn visit_functions(&self, mut visit: impl FnMut(&VmFunction)) {
        for version in self.versions.borrow().iter() {
            for function in version.functions() {
                visit(function);
            }
        }
    }

    /// The old versions that no task is in. `tasks` must be all that there are.
    pub fn versions_without_tasks(&self, tasks: &Slab<Rc<Task>>) -> Vec<Rc<ScriptVersion>> {
        let mut versions = self.old_versions();
        if versions.is_empty() {
            return versions;
        }

        let mut used: HashSet<*const Module> = HashSet::default();
        for (_, task) in tasks {
            if self.may_be_run_by(task) {
                used.extend(task.stack.frames().map(|frame| std::ptr::from_ref(frame.function().module())));
            }
        }
        versions.retain(|version| !version.forms().any(|module| used.contains(&Rc::as_ptr(module))));
        versions
    }

    /// Lets go of old versions. A closure that needed one gets an error from then on.
    ///
    /// # Safety
    /// No task is in them, none of their code is running, and no compiled code refers to them.
    pub unsafe fn drop_versions(&self, unused: &[Rc<ScriptVersion>]) {
        assert!(self.runs.is_idle(), "a script's code is freed while it runs");
        self.versions.borrow_mut().retain(|version| !unused.iter().any(|other| Rc::ptr_eq(other, version)));
        self.point_cells();
    }
}
