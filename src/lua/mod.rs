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
    Api, Change, CodeSwap, CompileJob, CompiledUnit, Declared, Entity, Error, FieldInfo, Language, NewTask,
    Result, ScriptId, Services, SliceEnd, Slot, Source, Symbol, Token, Value, Values,
};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// The parts of Lua's library that scripts get only if the engine allows them.
#[derive(Clone, Copy, Default)]
pub struct LuaOptions {
    /// `io`, and what in `os` touches files.
    pub io: bool,
    /// `os.execute`, `io.popen` and `os.getenv`.
    pub execute: bool,
    pub debug: bool,
    pub c_modules: bool,
}

pub fn start(services: Services) -> Result<Rc<dyn Language>> {
    let vm = Vm::new(services)?;
    vm.open()?;
    Ok(vm)
}

impl Language for Vm {
    fn declare(&self, api: &Arc<Api>) -> Result<Declared> {
        self.take_declarations(api)?;
        Ok(Declared::CodeStays)
    }

    fn configure(&self) {
        if let Err(error) = self.take_options() {
            self.late_errors.borrow_mut().push(error);
        }
    }

    fn seed_random(&self, seed: u64) {
        if let Err(error) = self.take_seed(seed) {
            self.late_errors.borrow_mut().push(error);
        }
    }

    /// Compiling needs the Lua state, and is quick. So it is left to the swap, and a unit's code is its source.
    fn prepare(&self, change: &Change) -> CompileJob {
        let sources = change.sources.clone();
        Box::new(move || {
            sources.iter().map(|source| CompiledUnit::of_file(source, Ok(source.clone()))).collect()
        })
    }

    fn begin_swap(&self, change: &Change) -> Box<dyn CodeSwap + '_> {
        self.runaway_closers.borrow_mut().clear();
        Box::new(files::LuaSwap::begin(self, change))
    }

    fn check(&self, sources: &[Arc<Source>]) -> Vec<Error> {
        sources.iter().filter_map(|source| self.check_syntax(source).err()).collect()
    }

    fn create(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        self.create_instance(slot, script, entity)
    }

    fn destroy(&self, slot: Slot) {
        self.destroy_instance(slot);
    }

    fn release_memory(&self, slot: Slot) {
        self.empty_instance(slot);
        self.collect_after(slot);
    }

    fn reclaim(&self) {
        self.reclaim_memory();
    }

    fn update(&self, _: ScriptId, roster: &[Cell<Slot>], dt: f32) {
        self.update_instances(roster, dt);
    }

    fn tick(&self) {
        let rt = self.runtime();
        self.forget_stray_fault();
        self.age_samples();
        if self.shared.memory_used.get() < self.shared.sample_above.get() {
            self.end_loan();
        }
        self.late_errors.take().iter().for_each(|error| rt.report(error));
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool {
        let rt = self.runtime();
        self.instance_has(slot, &rt.symbol_name(method))
    }

    fn call_method(&self, slot: Slot, method: Symbol, args: &[Value], out: &mut Values) -> Result<()> {
        let rt = self.runtime();
        self.call_instance(slot, &rt.symbol_name(method), args, out)
    }

    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        self.read_field(slot, name, out)
    }

    fn set_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        self.write_field(slot, name, value)
    }

    fn fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        self.list_fields(script)
    }

    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<Token> {
        self.find_function(script, name)
    }

    fn call(&self, function: Token, args: &[Value], out: &mut Values) -> Result<()> {
        self.call_function(function, args, out)
    }

    fn release_function(&self, function: Token) {
        self.forget_function(function);
    }

    fn new_task(&self, function: Token, args: &[Value]) -> Result<NewTask> {
        self.task_of_function(function, args)
    }

    fn entry_tasks(&self, sources: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        sources.iter().map(|source| self.task_of_entry(source)).collect()
    }

    fn resume(&self, task: Token) -> SliceEnd {
        self.resume_task(task)
    }

    fn drop_task(&self, task: Token) {
        self.close_task(task);
    }

    fn memory_used(&self) -> usize {
        self.shared.memory_used.get()
    }

    fn shut_down(&self) {
        // SAFETY: the runtime is being freed, which waits until no script is running.
        unsafe { self.close() };
        self.tick();
    }
}
