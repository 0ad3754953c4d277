//! Snake as one of the runtime's languages.
//!
//! | | |
//! |---|---|
//! | `prepare`, `definitions`, `closures`, `prelude` | the half of a load that needs no runtime |
//! | `load`, `reload` | the other half: swapping a script in, and carrying its instances and tasks over |
//! | `modules` | finding what a script imports, and reloading it with that |
//! | `schema` | the types of top-level variables, from their annotations and defaults |
//! | `defaults`, `fields`, `paths`, `saves` | those variables, as scripts, the engine and saved entities see them |
//! | `snapshots`, `worlds` | all the state of all scripts: a quick copy, and one that outlasts the process |
//! | `console` | evaluating code in an instance |
//! | `tools`, `debugger` | what the profiler and the debugger see |
//! | `objects` | walking arrays, maps and objects, for `reload` and `saves` |
//! | `class_objects` | the defaults of objects that no `init` has made |
//! | `calls` | finding a function and its instance, and calling it for the engine |
//! | `options`, `tier` | settings, and the JIT |

mod calls;
mod class_objects;
mod closures;
mod console;
mod debugger;
mod defaults;
mod definitions;
mod fields;
mod load;
mod modules;
mod objects;
mod options;
mod paths;
mod prelude;
mod prepare;
mod reload;
mod saves;
mod schema;
mod snapshots;
#[cfg_attr(not(feature = "jit"), path = "no_tier.rs")]
mod tier;
mod tools;
mod worlds;

pub use modules::{CheckedFile, check_file};
pub use options::{JitMode, SnakeOptions};

use crate::runtime::LanguageState;
use crate::snake::driver::InterfaceCache;
use crate::snake::vm::base::Owner;
use crate::snake::vm::interpreter::{resume_task, run_calls};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{Instance, Script};

use calls::with_method;

use crate::runtime::{
    self, Api, CallList, Change, CodeSwap, CompileJob, Declared, Entity, Error, FieldPath, Language,
    LanguageToken, LanguageTools, Misfit, NO_ENTITY, NewTask, PathEdit, Result, RosterCall, SavedGraph,
    Schema, ScriptId, Services, SliceEnd, Slot, Source, SourceId, Symbol, Values,
};
use foldhash::{HashMap, HashSet};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

pub struct Snake {
    scripts: RefCell<HashMap<ScriptId, Rc<Script>>>,
    files: RefCell<HashMap<SourceId, modules::LoadedFile>>,
    /// The files that import others, and that failed when they were last loaded.
    failed: RefCell<HashMap<SourceId, modules::FailedImports>>,
    /// The files in memory that are copies of modules, which compiled files have brought.
    copies: RefCell<HashSet<SourceId>>,
    ready: modules::ReadyModules,
    interfaces: RefCell<InterfaceCache>,
    relinkable: reload::RelinkableVersions,
    /// Whether a reload is under way, and may yet be undone.
    is_replacing: Cell<bool>,
    /// What the runtime's tokens for named functions stand for. Those for function values are the VM's.
    resolved: RefCell<HashMap<LanguageToken, (ScriptId, Symbol)>>,
    next_resolved: Cell<LanguageToken>,
    main: Symbol,
    on_update: Symbol,
    debugger: debugger::DebuggerState,
    vm: Vm,
}

/// Tokens from here up are for named functions.
const FIRST_RESOLVED: LanguageToken = 1 << 32;

pub fn start(services: Services) -> Result<Rc<dyn Language>> {
    let options: SnakeOptions = services.options();
    let snake = Rc::new(Snake {
        scripts: RefCell::default(),
        files: RefCell::default(),
        failed: RefCell::default(),
        copies: RefCell::default(),
        ready: Default::default(),
        interfaces: RefCell::default(),
        relinkable: Default::default(),
        is_replacing: false.into(),
        resolved: RefCell::default(),
        next_resolved: FIRST_RESOLVED.into(),
        main: services.symbol("_Main"),
        on_update: services.symbol("OnUpdate"),
        debugger: Default::default(),
        vm: Vm::new(services, tier::new(&options))?,
    });
    snake.configure();
    snake.vm.modules.give_default.set(Some(modules::give_default));
    snake.vm.tracer.mapper.get_or_init(|| Rc::<Snake>::downgrade(&snake));
    if let Some(stress) = options.stress {
        snake.vm.set_stress(stress);
    }
    Ok(snake)
}

impl Snake {
    fn script(&self, id: ScriptId) -> Result<Rc<Script>> {
        self.scripts.borrow().get(&id).cloned().ok_or_else(|| Error::not_found("the script is not loaded"))
    }

    fn attached(&self, slot: Slot) -> Result<Rc<Instance>> {
        self.vm.instances.get(Owner::Attached(slot)).ok_or_else(|| Error::not_found("the instance is gone"))
    }

    /// The script's instance with no entity, made when it is first needed.
    fn shared(&self, id: ScriptId) -> Result<Rc<Instance>> {
        let owner = Owner::Shared(id);
        let Some(instance) = self.vm.instances.get(owner) else {
            return self.instantiate(owner, id, NO_ENTITY);
        };
        if instance.is_module() {
            self.initialize_imports(&instance.script)?;
            self.initialize_module(id)?;
        }
        if instance.was_emptied.get() {
            defaults::restore_lost(&self.vm, &instance)?;
        }
        Ok(instance)
    }

    fn instantiate(&self, owner: Owner, script: ScriptId, entity: Entity) -> Result<Rc<Instance>> {
        let script = self.script(script)?;
        self.initialize_imports(&script)?;
        let instance = self.vm.instances.add(owner, script, entity);
        let version = instance.script.current();
        let assigned = defaults::assign(&self.vm, &instance, &version, version.variables.iter());
        if let Err(error) = assigned {
            self.vm.instances.remove(owner);
            return Err(error);
        }

        self.pay_for_allocation();
        Ok(instance)
    }

    /// Pays for what was allocated outside script code. A full heap is left for the next script that allocates
    /// to find.
    fn pay_for_allocation(&self) {
        if !self.vm.memory.heap.wants_full_collection() {
            // SAFETY: this module keeps no value outside the variables of instances.
            unsafe { self.vm.collect_increment() };
        }
    }
}

impl Language for Snake {
    fn state(&self) -> &dyn LanguageState {
        self
    }

    fn tools(&self) -> &dyn LanguageTools {
        self
    }

    fn declare(&self, api: &Arc<Api>) -> Result<Declared> {
        self.vm.api.replace(api.clone());
        self.vm.accessors.forget();
        self.interfaces.take();
        for script in self.scripts.borrow().values() {
            self.vm.discard_compiled_code(script);
            script.learn_overloads(api);
        }
        Ok(Declared::CodeStays)
    }

    fn configure(&self) {
        self.vm.memory.heap.set_limit(self.vm.services.limits().memory_bytes);
        tier::configure(&self.vm, &self.vm.services.options());
    }

    fn prepare(&self, change: &Change) -> CompileJob {
        let api = self.vm.services.api();
        let plan = self.plan(change);
        Box::new(move || plan.compile(&api).into_iter().map(load::compiled_unit).collect())
    }

    fn may_succeed_now(&self, file: SourceId) -> bool {
        self.have_imports_changed(file)
    }

    fn is_imported(&self, script: ScriptId) -> bool {
        self.script(script).is_ok_and(|script| script.is_module())
    }

    fn begin_swap(&self, change: &Change) -> Box<dyn CodeSwap + '_> {
        for source in &change.removed {
            self.remove(*source);
        }
        Box::new(load::SnakeSwap::new(self))
    }

    fn check(&self, sources: &[Arc<Source>], warnings: &mut Vec<Error>) -> Vec<Error> {
        let mut errors = Vec::new();
        let plan = self.plan(&Change { sources: sources.to_vec(), removed: Vec::new() });
        for unit in plan.thorough().compile(&self.vm.services.api()) {
            match unit.prepared {
                Ok(prepared) => warnings.extend(prepared.warnings.into_iter().map(Error::from)),
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    fn create(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        self.instantiate(Owner::Attached(slot), script, entity).map(drop)
    }

    fn instance_task(&self, slot: Slot) -> Result<Option<NewTask>> {
        let instance = self.attached(slot)?;
        with_method(&instance.script, instance.owner, self.main, |main| {
            self.task_of(instance.clone(), main.into(), &[])
        })
        .transpose()
    }

    fn destroy(&self, slot: Slot) {
        self.vm.instances.remove(Owner::Attached(slot));
    }

    fn release_memory(&self, slot: Slot) {
        if let Ok(instance) = self.attached(slot) {
            self.vm.release_memory(&instance);
        }
    }

    fn revive(&self, slot: Slot) -> Result<()> {
        let instance = self.attached(slot)?;
        if instance.was_emptied.get() { defaults::restore_lost(&self.vm, &instance) } else { Ok(()) }
    }

    fn update(&self, script: ScriptId, roster: &[Cell<Slot>], dt: f32) {
        self.call_on_roster(script, self.on_update, &[runtime::Value::Float(dt.into())], roster);
    }

    fn may_have_method(&self, script: ScriptId, method: Symbol) -> bool {
        self.scripts.borrow().get(&script).is_some_and(|script| script.has_method(method))
    }

    fn run_roster(&self, script: ScriptId, call: &RosterCall) {
        self.call_on_roster(script, call.method, call.args, call.roster);
    }

    fn run_calls(&self, list: &CallList) -> Result<()> {
        // SAFETY: no value is kept here. The runtime destroys no instance and swaps no code while a script runs.
        unsafe { run_calls(&self.vm, list) }
    }

    fn tick(&self) {
        self.pay_for_allocation();
        // SAFETY: no script is running, and no value is kept here.
        unsafe { self.vm.collect_between_frames() };
        self.debugger.code.free_retired(&self.vm);
        tier::tick(&self.vm);
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool {
        self.attached(slot).is_ok_and(|instance| instance.script.has_method(method))
    }

    fn call_method(
        &self,
        slot: Slot,
        method: Symbol,
        args: &[runtime::Value],
        out: &mut Values,
    ) -> Result<bool> {
        self.call_by_name(slot, method, args, out)
    }

    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        fields::get(&self.vm, &*self.attached(slot)?, name, out)
    }

    fn set_field(&self, slot: Slot, name: &str, value: runtime::Value) -> Result<()> {
        fields::set(&self.vm, &self.attached(slot)?, name, value)?;
        self.pay_for_allocation();
        Ok(())
    }

    fn get_path(&self, slot: Slot, path: &FieldPath, out: &mut Values) -> Result<()> {
        paths::get(&self.vm, &*self.attached(slot)?, path, out)?;
        self.pay_for_allocation();
        Ok(())
    }

    fn edit_path(&self, slot: Slot, path: &FieldPath, edit: PathEdit) -> Result<()> {
        paths::edit(&self.vm, &self.attached(slot)?, path, edit)?;
        self.pay_for_allocation();
        Ok(())
    }

    fn evaluate(&self, slot: Slot, code: &str, out: &mut Values) -> Result<()> {
        self.evaluate_in(&*self.attached(slot)?, code, out)
    }

    fn fields(&self, script: ScriptId) -> Result<Schema> {
        schema::describe(&self.vm, &*self.script(script)?)
    }

    fn save_fields(&self, slot: Slot) -> Result<SavedGraph> {
        Ok(saves::save_fields(&self.vm, &*self.attached(slot)?, self.vm.services.instance(slot).entity))
    }

    fn restore_fields(&self, slot: Slot, graph: &SavedGraph) -> Result<Vec<Misfit>> {
        let entity = self.vm.services.instance(slot).entity;
        let misfits = saves::restore_fields(&self.vm, &self.attached(slot)?, entity, graph)?;
        self.pay_for_allocation();
        Ok(misfits)
    }

    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<LanguageToken> {
        let script = self.script(script?).ok()?;
        let name = self.vm.services.known_symbol(name)?;
        if !script.has_method(name) {
            return None;
        }

        let token = self.next_resolved.get();
        self.next_resolved.set(token + 1);
        self.resolved.borrow_mut().insert(token, (script.id, name));
        Some(token)
    }

    fn call(&self, function: LanguageToken, args: &[runtime::Value], out: &mut Values) -> Result<()> {
        self.with_function(function, |instance, function| self.call_function(&instance, function, args, out))
    }

    fn release_function(&self, function: LanguageToken) {
        self.resolved.borrow_mut().remove(&function);
        self.vm.functions.borrow_mut().release(function as usize);
    }

    fn new_task(&self, function: LanguageToken, args: &[runtime::Value]) -> Result<NewTask> {
        self.with_function(function, |instance, function| self.task_of(instance, function, args))
    }

    fn entry_tasks(&self, sources: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        let mut tasks = Vec::new();
        for source in sources {
            let Some(id) = self.files.borrow().get(&source.id).map(|file| file.script) else { continue };
            let Ok(script) = self.script(id) else { continue };
            let task = with_method(&script, Owner::Shared(id), self.main, |main| {
                self.task_of(self.shared(id)?, main.into(), &[])
            });
            tasks.extend(task.transpose()?);
        }
        Ok(tasks)
    }

    fn resume(&self, task: LanguageToken) -> SliceEnd {
        // SAFETY: no script is running, and no value is kept here.
        unsafe { resume_task(&self.vm, task) }
    }

    fn drop_task(&self, task: LanguageToken) {
        self.vm.drop_task(task);
        // SAFETY: no script is running, and no value is kept here.
        unsafe { self.vm.reclaim_if_crowded() };
    }

    fn memory_used(&self) -> usize {
        self.vm.memory.heap.bytes()
    }

    fn collect(&self, deadline: Option<Instant>) {
        if deadline.is_none() {
            for script in self.scripts.borrow().values() {
                self.drop_unused_code(script);
            }
        }
        // SAFETY: no script is running, and no value is kept here.
        unsafe {
            match deadline {
                Some(deadline) => self.vm.collect_until(deadline),
                None => self.vm.collect_thoroughly(),
            }
        }
    }

    fn shut_down(&self) {
        // A program that runs no more frames still gets the JIT's warnings.
        tier::tick(&self.vm);
    }
}

#[cfg(test)]
mod tests;
