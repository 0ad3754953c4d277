//! Lua 5.4 as a [`Language`].
//!
//! Three layers: `native/` is C, for the hot paths and whatever yields; `prelude/` is Lua, for copying and merging
//! script data; the Rust here joins them to the runtime. `build/lua/patches.rs` lists the edits to Lua itself.

mod annotations;
mod components;
mod errors;
mod ffi;
mod fields;
mod files;
mod functions;
mod globals;
mod hooks;
mod host;
mod instances;
mod leaks;
mod library;
mod native;
mod program;
mod protected;
mod require;
mod samples;
mod setup;
mod stack;
mod state;
mod stubs;
mod tasks;
mod tokens;
mod values;

pub use state::Vm;
pub use stubs::stubs;

use crate::runtime::{
    Api, Change, Entity, Error, FieldInfo, Job, Language, NewTask, Prepared, Rejection, Result, Runtime,
    ScriptId, Slot, Source, Step, Symbol, Token, Value, Values,
};
use std::cell::Cell;
use std::sync::Arc;

/// # Safety
/// The runtime stays where it is, and outlives the result.
pub unsafe fn start(rt: &Runtime) -> Result<Box<dyn Language>> {
    // SAFETY: the caller's promise.
    let vm = unsafe { Vm::new(rt) }?;
    vm.open()?;
    Ok(vm)
}

impl Language for Vm {
    fn declare(&self, _: &Runtime, api: &Arc<Api>) -> Result<()> {
        self.take_declarations(api)
    }

    fn configure(&self, _: &Runtime) {
        if let Err(error) = self.take_options() {
            self.late_errors.borrow_mut().push(error);
        }
    }

    /// Compiling needs the state, and is quick.
    fn prepare(&self, _: &Runtime, _: &Change) -> Job {
        Box::new(|| Box::new(()))
    }

    fn apply(&self, _: &Runtime, change: &Change, _: Prepared) -> Vec<Rejection> {
        self.runaway_closers.borrow_mut().clear();
        self.take_in(change)
    }

    fn check(&self, _: &Runtime, sources: &[Arc<Source>]) -> Vec<Error> {
        sources.iter().filter_map(|source| self.check_syntax(source).err()).collect()
    }

    fn create(&self, _: &Runtime, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        self.create_instance(slot, script, entity)
    }

    fn destroy(&self, _: &Runtime, slot: Slot) {
        self.destroy_instance(slot);
    }

    fn release_memory(&self, _: &Runtime, slot: Slot) {
        self.empty_instance(slot);
        self.collect_after(slot);
    }

    fn reclaim(&self, _: &Runtime) {
        self.reclaim_memory();
    }

    fn update(&self, _: &Runtime, _: ScriptId, roster: &[Cell<Slot>], dt: f32) {
        self.update_instances(roster, dt);
    }

    fn tend(&self, rt: &Runtime) {
        self.forget_stray_fault();
        self.age_samples();
        if self.shared.memory_used.get() < self.shared.sample_above.get() {
            self.end_loan();
        }
        self.late_errors.take().iter().for_each(|error| rt.report(error));
    }

    fn has_method(&self, rt: &Runtime, slot: Slot, method: Symbol) -> bool {
        self.instance_has(slot, &rt.symbol_name(method))
    }

    fn call_method(
        &self,
        rt: &Runtime,
        slot: Slot,
        method: Symbol,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        self.call_instance(slot, &rt.symbol_name(method), args, out)
    }

    fn get_field(&self, _: &Runtime, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        self.read_field(slot, name, out)
    }

    fn set_field(&self, _: &Runtime, slot: Slot, name: &str, value: Value) -> Result<()> {
        self.write_field(slot, name, value)
    }

    fn fields(&self, _: &Runtime, script: ScriptId) -> Result<Vec<FieldInfo>> {
        self.list_fields(script)
    }

    fn resolve(&self, _: &Runtime, script: Option<ScriptId>, name: &str) -> Option<Token> {
        self.find_function(script, name)
    }

    fn call(&self, _: &Runtime, function: Token, args: &[Value], out: &mut Values) -> Result<()> {
        self.call_function(function, args, out)
    }

    fn release_function(&self, _: &Runtime, function: Token) {
        self.forget_function(function);
    }

    fn new_task(&self, _: &Runtime, function: Token, args: &[Value]) -> Result<NewTask> {
        self.task_of_function(function, args)
    }

    fn entry_tasks(&self, _: &Runtime, sources: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        sources.iter().map(|source| self.task_of_entry(source)).collect()
    }

    fn resume(&self, _: &Runtime, task: Token) -> Step {
        self.resume_task(task)
    }

    fn drop_task(&self, _: &Runtime, task: Token) {
        self.close_task(task);
    }

    fn memory_used(&self) -> usize {
        self.shared.memory_used.get()
    }

    fn shut_down(&self, rt: &Runtime) {
        // SAFETY: the runtime is being freed, which waits until no script is running.
        unsafe { self.close() };
        self.tend(rt);
    }
}
