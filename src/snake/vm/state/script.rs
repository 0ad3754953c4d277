//! A script across its versions. Functions and top-level variables keep their places by name, so a task
//! that is still in old code sees the same variables as new code does, and calls the new functions.

use super::{FieldSchema, SELF_VARIABLE, Task, VmInstances};
use crate::runtime::{Api, Error, ScriptId, Symbol};
use crate::snake::bytecode::{Constant, Global};
use crate::snake::vm::code::{FunctionCell, Module, RunCounter, VmFunction, bind_calls};
use crate::snake::vm::values::VmValue;
use foldhash::{HashMap, HashSet};
use slab::Slab;
use std::cell::{Cell, Ref, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

/// A top-level variable of one version.
pub struct GlobalVariable {
    pub global: Global,
    pub file: Arc<str>,
    /// Its place in each instance.
    pub index: u32,
    pub definition: DefaultDefinition,
    /// `None` if a literal default and version 1's annotations say all that there is.
    pub schema: Option<Arc<FieldSchema>>,
}

/// What a variable's default is made from.
#[derive(Clone)]
pub struct DefaultDefinition {
    /// A hash of its literal, or of its own expression.
    pub own_hash: u64,
    /// A hash of that, the functions that it calls, and the defaults of its inputs.
    pub full_hash: u64,
    /// Whether computing it calls the engine or draws a random number, and so may give something else each time.
    pub asks_the_game: bool,
    /// The positions of the variables that it reads, and of theirs in turn.
    pub inputs: Vec<u32>,
}

impl GlobalVariable {
    /// Puts an error at the declaration.
    pub fn locate(&self, error: &mut Error) {
        error.file = self.file.to_string();
        error.line = self.global.position.line;
        error.column = self.global.position.column;
    }
}

pub struct ScriptVersion {
    pub module: Rc<Module>,
    pub variables: Vec<GlobalVariable>,
    /// The position of each among `variables`.
    pub by_name: HashMap<String, usize>,
    /// The functions that the engine can call, as indices into the module's.
    pub methods: HashMap<Symbol, usize>,
    pub priority: u32,
    /// The scalar constants that the compiler has folded away, for a console.
    pub constants: Vec<(String, Constant)>,
}

impl ScriptVersion {
    pub fn variable(&self, name: &str) -> Option<&GlobalVariable> {
        self.by_name.get(name).map(|&position| &self.variables[position])
    }

    /// The variables that the default of one of this version's variables depends on.
    pub fn inputs_of(&self, variable: &GlobalVariable) -> impl Iterator<Item = &GlobalVariable> {
        variable.definition.inputs.iter().map(|&position| &self.variables[position as usize])
    }
}

pub struct Script {
    pub id: ScriptId,
    pub runs: Rc<RunCounter>,
    /// The newest is last. The others are kept for the tasks that are in them.
    versions: RefCell<Vec<Rc<ScriptVersion>>>,
    /// A console's code that has run, and that waits to be freed until none of the script's is running.
    spent_code: RefCell<Vec<Rc<Module>>>,
    cells: RefCell<HashMap<Arc<str>, Rc<FunctionCell>>>,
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
            versions: RefCell::default(),
            spent_code: RefCell::default(),
            cells: RefCell::default(),
            variable_count: Cell::new(SELF_VARIABLE as usize + 1),
            largest_frame: 0.into(),
            stack_size: 0.into(),
            last_lookup: Cell::new((Symbol::NONE, None)),
        }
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

    /// The cell for the function with this name, which is made if the script has never had one.
    pub fn cell(&self, name: &str) -> Rc<FunctionCell> {
        let mut cells = self.cells.borrow_mut();
        let cell =
            cells.entry(name.into()).or_insert_with_key(|name| Rc::new(FunctionCell::new(name.clone())));
        cell.clone()
    }

    /// The newest version's function with this name, as a value.
    ///
    /// # Safety
    /// Only this script's code and instances get the value.
    pub unsafe fn function_value(&self, name: &str) -> Option<VmValue> {
        let cells = self.cells.borrow();
        let cell = cells.get(name).filter(|cell| cell.current().is_some())?;
        // SAFETY: the caller's promise.
        Some(unsafe { cell.value() })
    }

    /// A place for each of these variables: the one that its name has, or one that no kept version uses.
    pub fn place_variables(&self, globals: &[Global]) -> Vec<u32> {
        let versions = self.versions.borrow();
        let used = self.variables_in_use();
        let mut free = (SELF_VARIABLE + 1..).filter(|index| !used.contains(index));

        let mut places = Vec::with_capacity(globals.len());
        for global in globals {
            let place = match versions.iter().find_map(|version| version.variable(&global.name)) {
                Some(known) => known.index,
                None => free.next().expect("there is no end to the free places"),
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
    pub fn make_current(self: &Rc<Script>, instances: &VmInstances, version: Rc<ScriptVersion>) {
        assert!(self.runs.is_idle(), "a script's code is replaced while it runs");
        assert!(Rc::ptr_eq(&self.runs, &version.module.runs), "the version is another script's");
        if !self.versions.borrow().is_empty() {
            for instance in instances.of(self) {
                instances.fit_variables(&instance);
            }
        }

        for cell in self.cells.borrow().values() {
            cell.clear();
        }
        for function in &version.module.functions {
            // SAFETY: the newest version is kept until another takes its place here.
            unsafe { function.make_current() };
        }
        self.stack_size.set(version.module.stack_size);
        self.last_lookup.set((Symbol::NONE, None));
        self.versions.borrow_mut().retain(|other| !Rc::ptr_eq(other, &version));
        self.versions.borrow_mut().push(version);

        self.largest_frame.set(0);
        self.visit_functions(|function| {
            self.largest_frame.set(self.largest_frame().max(function.registers()));
            // SAFETY: the cells point into the newest version, which is kept until another takes its place here.
            unsafe { bind_calls(function) };
        });
    }

    /// Lends the function at `entry` of a console's code, which has been linked for this script.
    ///
    /// The functions after it stand for built-ins. The code may give one as a value to a variable or a task, so those
    /// that the script lacks become its own until the next reload, and the code is then kept as an old version is.
    pub fn with_console_code<R>(
        &self,
        code: ScriptVersion,
        entry: usize,
        run: impl FnOnce(&VmFunction) -> R,
    ) -> R {
        assert!(Rc::ptr_eq(&self.runs, &code.module.runs), "the code is another script's");
        let module = code.module.clone();
        let mut is_kept = false;
        for helper in module.functions[entry + 1..].iter().filter(|helper| !helper.has_current_version()) {
            // SAFETY: the version is kept until `make_current` has cleared every cell.
            unsafe { helper.make_current() };
            self.largest_frame.set(self.largest_frame().max(helper.registers()));
            is_kept = true;
        }
        for function in &module.functions {
            // SAFETY: the cells point into kept versions, and nothing is reloaded before this code has run.
            unsafe { bind_calls(function) };
        }
        if is_kept {
            self.versions.borrow_mut().insert(
                0,
                Rc::new(ScriptVersion { variables: Vec::new(), by_name: HashMap::default(), ..code }),
            );
        }

        let result = run(&module.functions[entry]);
        self.spent_code.borrow_mut().push(module);
        if self.runs.is_idle() {
            self.spent_code.take();
        }
        result
    }

    /// The versions that are kept only for the tasks that are in them.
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
        let pairs = old.module.functions.iter().zip(&twin.module.functions);
        let twins: HashMap<_, _> = pairs.map(|(old, twin)| (std::ptr::from_ref(old), twin)).collect();
        for function in &twin.module.functions {
            // SAFETY: the cells point into the newest version, and `make_current` binds every kept one again.
            unsafe { bind_calls(function) };
        }
        for (_, task) in tasks {
            if task.is_unfinished.get() && Rc::ptr_eq(&task.instance.script, self) {
                // SAFETY: the caller's promise. The twin is kept from here on, as the old version was.
                unsafe {
                    task.stack.move_frames(|function| twins.get(&std::ptr::from_ref(function)).copied())
                };
            }
        }

        let mut versions = self.versions.borrow_mut();
        let (_, old_versions) = versions.split_last_mut().expect("a script has code before it is used");
        *old_versions.iter_mut().find(|other| Rc::ptr_eq(other, old)).expect("it is an old version") = twin;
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
            for function in &version.module.functions {
                visit(function);
            }
        }
    }

    /// Lets go of the old versions that no task is in. `tasks` must be all that there are.
    pub fn drop_unused_versions(self: &Rc<Script>, tasks: &Slab<Rc<Task>>) {
        assert!(self.runs.is_idle(), "a script's code is freed while it runs");
        if self.versions.borrow().len() <= 1 {
            return;
        }

        let mut used: HashSet<*const Module> = HashSet::default();
        used.insert(Rc::as_ptr(&self.newest().module));
        for (_, task) in tasks {
            if task.is_unfinished.get() && Rc::ptr_eq(&task.instance.script, self) {
                used.extend(task.stack.frames().map(|frame| std::ptr::from_ref(frame.function().module())));
            }
        }
        self.versions.borrow_mut().retain(|version| used.contains(&Rc::as_ptr(&version.module)));
    }
}
