//! What the runtime asks of Lua.

use crate::lua::scripts::swap::LuaSwap;
use crate::lua::state::Lua;
use crate::runtime::{
    Api, CallList, Change, CodeSwap, CompileJob, CompiledUnit, Declared, Entity, Error, FieldPath, Language,
    LanguageSnapshot, LanguageState, LanguageToken, LanguageTools, LiveState, Misfit, NewTask, PathEdit,
    Result, RosterCall, SavedGraph, SavedState, Schema, ScriptId, SliceEnd, Slot, Source, SourceId, Symbol,
    Value, Values, WorldLoad, WorldReader, WorldWriter, WrittenState,
};
use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

impl Language for Lua {
    fn state(&self) -> &dyn LanguageState {
        self
    }

    fn tools(&self) -> &dyn LanguageTools {
        self
    }

    fn declare(&self, api: &Arc<Api>) -> Result<Declared> {
        self.add_declarations(api)?;
        Ok(Declared::CodeStays)
    }

    fn configure(&self) {
        if let Err(error) = self.apply_options() {
            self.defer_error(error);
        }
    }

    fn seed_random(&self, seed: u64) {
        if let Err(error) = self.set_random_seed(seed) {
            self.defer_error(error);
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
        self.warnings.borrow_mut().clear();
        self.finish_declarations();
        Box::new(LuaSwap::begin(self, change))
    }

    fn may_succeed_now(&self, file: SourceId) -> bool {
        self.have_circumstances_changed(file)
    }

    fn check(&self, sources: &[Arc<Source>], _: &mut Vec<Error>) -> Vec<Error> {
        for source in sources {
            self.warn_of_source(source);
        }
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
        self.collect_after_emptying(slot);
    }

    fn reclaim(&self) {
        self.reclaim_memory();
    }

    fn update(&self, _: ScriptId, roster: &[Cell<Slot>], dt: f32) {
        self.call_roster(roster, self.on_update, &[Value::Float(dt.into())]);
    }

    fn may_have_method(&self, script: ScriptId, method: Symbol) -> bool {
        self.instances_may_have(script, method)
    }

    fn run_roster(&self, _: ScriptId, call: &RosterCall) {
        self.call_roster(call.roster, call.method, call.args);
    }

    fn run_calls(&self, list: &CallList) -> Result<()> {
        self.call_list(list)
    }

    fn tick(&self) {
        self.forget_stray_fault();
        self.finish_declarations();
        self.age_samples();
        self.collect_for_objects();
        if self.is_heap_under_half_full() {
            self.end_extra_room();
        }

        self.report_deferred_errors();
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool {
        self.instance_has(slot, method)
    }

    fn call_method(&self, slot: Slot, method: Symbol, args: &[Value], out: &mut Values) -> Result<bool> {
        self.call_instance(slot, method, args, out)
    }

    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        self.read_field(slot, name, out)
    }

    fn set_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        self.write_field(slot, name, value)
    }

    fn get_path(&self, slot: Slot, path: &FieldPath, out: &mut Values) -> Result<()> {
        self.read_path(slot, path, out)
    }

    fn edit_path(&self, slot: Slot, path: &FieldPath, edit: PathEdit) -> Result<()> {
        self.write_path(slot, path, edit)
    }

    fn evaluate(&self, slot: Slot, code: &str, out: &mut Values) -> Result<()> {
        self.evaluate_in(slot, code, out)
    }

    fn fields(&self, script: ScriptId) -> Result<Schema> {
        self.describe_fields(script)
    }

    fn save_fields(&self, slot: Slot) -> Result<SavedGraph> {
        self.save_instance(slot)
    }

    fn restore_fields(&self, slot: Slot, graph: &SavedGraph) -> Result<Vec<Misfit>> {
        self.restore_instance(slot, graph)
    }

    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<LanguageToken> {
        self.find_function(script, name)
    }

    fn call(&self, function: LanguageToken, args: &[Value], out: &mut Values) -> Result<()> {
        self.call_function(function, args, out)
    }

    fn release_function(&self, function: LanguageToken) {
        self.forget_function(function);
    }

    fn new_task(&self, function: LanguageToken, args: &[Value]) -> Result<NewTask> {
        self.task_of_function(function, args)
    }

    fn entry_tasks(&self, sources: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        sources.iter().map(|source| self.task_of_entry(source)).collect()
    }

    fn resume(&self, task: LanguageToken) -> SliceEnd {
        self.resume_task(task)
    }

    fn drop_task(&self, task: LanguageToken) {
        self.close_task(task);
    }

    fn memory_used(&self) -> usize {
        self.native.memory_used.get()
    }

    fn collect(&self, deadline: Option<Instant>) {
        self.collect_until(deadline);
    }

    fn shut_down(&self) {
        // SAFETY: the runtime is being freed, which waits until no script is running.
        unsafe { self.close() };
        self.report_deferred_errors();
    }
}

impl LanguageState for Lua {
    fn take_snapshot(&self, snapshot: &mut Option<LanguageSnapshot>) -> Result<usize> {
        self.copy_state(snapshot)
    }

    fn restore_snapshot(&self, snapshot: &dyn std::any::Any) {
        self.restore_state(snapshot);
    }

    fn save_world(&self, live: &LiveState, writer: &mut WorldWriter) -> Result<WrittenState> {
        self.write_world(live, writer)
    }

    fn begin_load<'a>(
        &'a self,
        saved: &'a SavedState,
        reader: &'a WorldReader<'a>,
    ) -> Result<Box<dyn WorldLoad + 'a>> {
        self.read_world(saved, reader)
    }
}
