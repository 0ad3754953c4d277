//! Snake as one of the runtime's languages.

mod defaults;
mod fields;
mod load;
mod prepare;

use super::vm::Vm;
use super::vm::border::HeldFunction;
use super::vm::code::Function;
use super::vm::instance::{Instance, Owner};
use super::vm::options::SnakeOptions;
use super::vm::script::Script;
use super::vm::value::Value;
use crate::runtime::{
    self, Api, Change, CodeSwap, CompileJob, CompiledUnit, Declared, Entity, Error, FieldInfo, Language,
    NO_ENTITY, NewTask, Result, ScriptId, Services, SliceEnd, Slot, Source, SourceId, Symbol, Token, Values,
};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub struct Snake {
    scripts: RefCell<HashMap<ScriptId, Rc<Script>>>,
    /// The script that each loaded file is.
    sources: RefCell<HashMap<SourceId, ScriptId>>,
    /// What the runtime's tokens for named functions stand for. Those for function values are the VM's.
    resolved: RefCell<HashMap<Token, (ScriptId, Symbol)>>,
    next_resolved: Cell<Token>,
    main: Symbol,
    on_update: Symbol,
    vm: Vm,
}

/// Tokens from here up are for named functions.
const FIRST_RESOLVED: Token = 1 << 32;

pub fn start(services: Services) -> Result<Rc<dyn Language>> {
    let snake = Snake {
        scripts: RefCell::default(),
        sources: RefCell::default(),
        resolved: RefCell::default(),
        next_resolved: FIRST_RESOLVED.into(),
        main: services.symbol("_Main"),
        on_update: services.symbol("OnUpdate"),
        vm: Vm::new(&services)?,
    };
    // In its place first, since compiled code keeps addresses inside the VM.
    let snake = Rc::new(snake);
    snake.configure();
    if let Some(stress) = services.options::<SnakeOptions>().stress {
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
        if instance.was_emptied.get() {
            defaults::restore_lost(&self.vm, &instance)?;
        }
        Ok(instance)
    }

    fn instantiate(&self, owner: Owner, script: ScriptId, entity: Entity) -> Result<Rc<Instance>> {
        let instance = self.vm.instances.add(owner, self.script(script)?, entity);
        let version = instance.script.current();
        defaults::assign(&self.vm, &instance, &version, version.variables.iter())
            .inspect_err(|_| self.vm.instances.remove(owner))?;
        self.tend_heap();
        Ok(instance)
    }

    /// Pays for what was allocated outside script code. A full heap is left for the next script that allocates
    /// to find.
    fn tend_heap(&self) {
        if !self.vm.memory.heap.wants_full_collection() {
            // SAFETY: this module keeps no value outside the variables of instances.
            unsafe { self.vm.step_heap() };
        }
    }

    /// Lends the function that a token stands for, with its instance.
    fn with_function<R>(
        &self,
        token: Token,
        work: impl FnOnce(Rc<Instance>, &Function) -> Result<R>,
    ) -> Result<R> {
        let named = self.resolved.borrow().get(&token).copied();
        if let Some((script, name)) = named {
            let instance = self.shared(script)?;
            return with_method(&instance.script.clone(), name, |function| work(instance, function))
                .unwrap_or_else(|| Err(Error::not_found("the function was removed by a reload")));
        }
        let held = self.vm.functions.borrow().get(token).cloned().filter(|held| held.instance.is_alive());
        let HeldFunction { instance, function } =
            held.ok_or_else(|| Error::not_found("the function's script is gone"))?;
        let cell = function.as_function().expect("only functions are wrapped");
        let removed = || Error::not_found(format!("the function {} was removed by a reload", cell.name));
        if let Owner::Shared(script) = instance.owner {
            self.shared(script)?;
        }
        let function = cell.current().ok_or_else(removed)?;
        let _running = instance.script.runs.enter();
        // SAFETY: the script keeps its code for as long as it counts as running.
        work(instance.clone(), unsafe { function.as_ref() })
    }

    fn call_function(
        &self,
        instance: &Instance,
        function: &Function,
        args: &[runtime::Value],
        out: &mut Values,
    ) -> Result<()> {
        // SAFETY: the only values here are the arguments, which are made anew for each try.
        let result =
            unsafe { self.vm.call(instance, function, || self.vm.import_all(instance.owner, args)) }?;
        out.push_with(|arena| self.vm.export(instance.owner, result, arena))
            .map_err(|fault| self.vm.error_in(function, *fault))
    }

    fn task_of(
        &self,
        instance: Rc<Instance>,
        function: &Function,
        args: &[runtime::Value],
    ) -> Result<NewTask> {
        let make =
            || self.vm.new_task(instance.clone(), function, &self.vm.import_all(instance.owner, args)?);
        // Making room may run the engine's error handler, which must not take the function away.
        let _running = instance.script.runs.enter();
        // SAFETY: the only values here are the arguments, which are made anew for each try.
        unsafe { self.vm.with_room(instance.owner, make) }.map_err(|fault| self.vm.error_in(function, *fault))
    }
}

fn with_method<R>(script: &Script, name: Symbol, work: impl FnOnce(&Function) -> R) -> Option<R> {
    let version = script.current();
    version.methods.get(&name).map(|&index| work(&version.module.functions[index]))
}

impl Language for Snake {
    fn declare(&self, api: &Arc<Api>) -> Result<Declared> {
        self.vm.api.replace(api.clone());
        #[cfg(feature = "jit")]
        self.scripts.borrow().values().for_each(|script| script.forget_compiled_code(&self.vm));
        Ok(Declared::CodeStays)
    }

    fn configure(&self) {
        let rt = self.vm.rt();
        self.vm.memory.heap.set_limit(rt.limits().memory_bytes);
        #[cfg(feature = "jit")]
        self.vm.jit.configure(rt.options::<SnakeOptions>().jit);
    }

    fn prepare(&self, change: &Change) -> CompileJob {
        let api = self.vm.rt().api();
        let sources = change.sources.clone();
        Box::new(move || {
            let units = sources.iter().zip(prepare::prepare_all(&api, &sources));
            units
                .map(|(source, unit)| CompiledUnit::of_file(source, unit.map(|unit| (source.id, unit))))
                .collect()
        })
    }

    fn begin_swap(&self, change: &Change) -> Box<dyn CodeSwap + '_> {
        for source in &change.removed {
            self.remove(*source);
        }
        Box::new(load::SnakeSwap(self))
    }

    fn check(&self, sources: &[Arc<Source>]) -> Vec<Error> {
        let rt = self.vm.rt();
        prepare::prepare_all(&rt.api(), sources).into_iter().filter_map(Result::err).collect()
    }

    fn create(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        self.instantiate(Owner::Attached(slot), script, entity).map(drop)
    }

    fn instance_task(&self, slot: Slot) -> Result<Option<NewTask>> {
        let instance = self.attached(slot)?;
        with_method(&instance.script, self.main, |main| self.task_of(instance.clone(), main, &[])).transpose()
    }

    fn destroy(&self, slot: Slot) {
        self.vm.instances.remove(Owner::Attached(slot));
    }

    fn release_memory(&self, slot: Slot) {
        if let Ok(instance) = self.attached(slot) {
            self.vm.release_memory(&instance);
        }
    }

    fn update(&self, script: ScriptId, roster: &[Cell<Slot>], dt: f32) {
        if let Ok(script) = self.script(script) {
            with_method(&script, self.on_update, |function| {
                // SAFETY: the roster is the script's, and the runtime destroys no instance while a script runs.
                unsafe { self.vm.update(function, roster, Value::float(dt.into())) }
            });
        }
    }

    fn tick(&self) {
        self.tend_heap();
        // SAFETY: no script is running, and no value is kept here.
        unsafe { self.vm.tend_frame() };
        #[cfg(feature = "jit")]
        self.vm.jit.tend();
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool {
        self.attached(slot).is_ok_and(|instance| with_method(&instance.script, method, |_| ()).is_some())
    }

    fn call_method(
        &self,
        slot: Slot,
        method: Symbol,
        args: &[runtime::Value],
        out: &mut Values,
    ) -> Result<()> {
        let instance = self.attached(slot)?;
        with_method(&instance.script, method, |function| self.call_function(&instance, function, args, out))
            .unwrap_or_else(|| Err(Error::not_found("the script has no such method")))
    }

    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        fields::get(&self.vm, &*self.attached(slot)?, name, out)
    }

    fn set_field(&self, slot: Slot, name: &str, value: runtime::Value) -> Result<()> {
        fields::set(&self.vm, &*self.attached(slot)?, name, value).inspect(|()| self.tend_heap())
    }

    fn fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        fields::list(&self.vm, &*self.script(script)?)
    }

    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<Token> {
        let rt = self.vm.rt();
        let (script, name) = (self.script(script?).ok()?, rt.known_symbol(name)?);
        with_method(&script, name, |_| ())?;
        let token = self.next_resolved.replace(self.next_resolved.get() + 1);
        self.resolved.borrow_mut().insert(token, (script.id, name));
        Some(token)
    }

    fn call(&self, function: Token, args: &[runtime::Value], out: &mut Values) -> Result<()> {
        self.with_function(function, |instance, function| self.call_function(&instance, function, args, out))
    }

    fn release_function(&self, function: Token) {
        self.resolved.borrow_mut().remove(&function);
        self.vm.functions.borrow_mut().remove(function);
    }

    fn new_task(&self, function: Token, args: &[runtime::Value]) -> Result<NewTask> {
        self.with_function(function, |instance, function| self.task_of(instance, function, args))
    }

    fn entry_tasks(&self, sources: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        let ids: Vec<_> =
            sources.iter().filter_map(|source| self.sources.borrow().get(&source.id).copied()).collect();
        let main = |id| {
            let script = self.script(id).ok()?;
            with_method(&script, self.main, |main| self.task_of(self.shared(id)?, main, &[]))
        };
        ids.into_iter().filter_map(main).collect()
    }

    fn resume(&self, task: Token) -> SliceEnd {
        // SAFETY: no script is running, and no value is kept here.
        unsafe { self.vm.resume(task) }
    }

    fn drop_task(&self, task: Token) {
        self.vm.drop_task(task);
        // SAFETY: no script is running, and no value is kept here.
        unsafe { self.vm.reclaim_if_crowded() };
    }

    fn memory_used(&self) -> usize {
        self.vm.memory.heap.bytes()
    }
}

#[cfg(test)]
mod tests;
