//! Putting the world that has been built in the place of the running one.

use super::Loader;
use super::files::key_of_file;
use crate::lua::ffi::worlds::RawValue;
use crate::lua::memory::samples::HeapSamples;
use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::worlds::kind;
use crate::runtime::graph::{Node, damaged};
use crate::runtime::{Installed, LanguageToken, LogLevel, Result, SavedState, Slot, SourceId, WorldLoad};
use foldhash::HashSet;
use std::collections::BTreeSet;
use std::sync::Arc;

struct BuiltInstance {
    slot: Slot,
    file: FileId,
    table: RawValue,
}

/// The roots, in the order of the `SavedState`.
struct Roots {
    instances: Vec<BuiltInstance>,
    tasks: Vec<Result<RawValue, String>>,
    functions: Vec<Option<RawValue>>,
    has_shared_state: bool,
}

pub(super) struct BuiltWorld<'a> {
    lua: &'a Lua,
    /// It goes once the world is in, which lets the collector run again.
    built: Option<(Loader<'a>, Roots)>,
    warnings: BTreeSet<String>,
    /// The modules that the saved world had not run.
    dropped: Vec<SourceId>,
}

impl<'a> BuiltWorld<'a> {
    pub fn build(mut loader: Loader<'a>, saved: &SavedState, state: Option<Node<'a>>) -> Result<Self> {
        loader.reserve_threads()?;
        if let Some(state) = state {
            loader.read_shared_state(state)?;
        }
        let instances = loader.read_instances(saved)?;
        let threads = saved.tasks.iter().map(|task| loader.value_of_kind(task.state, kind::THREAD));
        let threads: Vec<_> = threads.collect::<Result<_>>()?;
        let functions =
            loader.values(&Vec::from_iter(saved.functions.iter().map(|function| function.state)))?;
        loader.fill_all()?;

        let tasks = threads.into_iter().map(|thread| loader.hold_task(thread)).collect::<Result<_>>()?;
        let functions = functions.into_iter().map(|value| value.is_function().then_some(value)).collect();
        let mut warnings = std::mem::take(&mut loader.warnings);
        let causes = loader.threads.lost.values();
        warnings.extend(causes.map(|cause| format!("a coroutine of the saved world is dead, since {cause}")));

        let roots = Roots { instances, tasks, functions, has_shared_state: state.is_some() };
        let lua = loader.heap.lua;
        let dropped = loader.files.dropped.iter().map(|id| lua.files.borrow()[*id].source.id).collect();
        Ok(Self { lua, built: Some((loader, roots)), warnings, dropped })
    }
}

impl WorldLoad for BuiltWorld<'_> {
    fn install(&mut self) -> Installed {
        let (loader, roots) = self.built.take().expect("a world is put in once");
        let mut installed = Installed::default();
        let (lua, warnings) = (self.lua, &mut self.warnings);
        let outcome = lua.protected_without_limits(|_| {
            lua.without_fuel(|| loader.install(&roots, &mut installed, warnings))
        });

        // Only the engine's allocator can have failed, or a world that Plait has not written.
        if let Err(error) = outcome {
            self.lua.defer_error(error.about("loading Lua's part of the world"));
        }
        installed.tasks.resize(roots.tasks.len(), Err("there was no memory for it".to_owned()));
        installed.functions.resize(roots.functions.len(), None);
        installed
    }

    fn finish(self: Box<Self>) {
        for module in &self.dropped {
            self.lua.services.end_listeners_of_module(*module);
        }
        for warning in &self.warnings {
            self.lua.services.log(LogLevel::Warning, warning);
        }
        self.lua.report_deferred_errors();
    }
}

impl Loader<'_> {
    fn read_instances(&mut self, saved: &SavedState) -> Result<Vec<BuiltInstance>> {
        let mut tables = HashSet::default();
        let mut instances = Vec::new();
        for instance in &saved.instances {
            let file = self.heap.lua.find_file_of_script(instance.script)?;
            let table = self.value_of_kind(instance.state, kind::TABLE)?;
            if !tables.insert(table) || !self.files.saved.contains_key(&file) {
                return Err(damaged("a Lua instance is there twice, or without its file"));
            }
            instances.push(BuiltInstance { slot: instance.slot, file, table });
        }
        Ok(instances)
    }

    fn install(
        &self,
        roots: &Roots,
        installed: &mut Installed,
        warnings: &mut BTreeSet<String>,
    ) -> Result<()> {
        let (heap, lua) = (&self.heap, self.heap.lua);
        lua.forget_instances();
        lua.forget_tasks();
        lua.restore_samples(&HeapSamples::default());
        lua.leak_recovery.start_over(lua.leak_recovery.extra_room());
        for instance in &roots.instances {
            lua.files.borrow_mut()[instance.file].instance_count += 1;
            lua.slots.borrow_mut().insert(instance.table.address(), instance.slot);
        }
        for BuiltInstance { slot, table, .. } in &roots.instances {
            heap.with_value(*table, |stack| stack.set_entry(RegistryTable::Instances, *slot as usize))?;
        }

        if roots.has_shared_state {
            heap.cancel_finalizers();
        }
        for [table, metatable] in &self.tables.metatables {
            heap.put_metatable(*table, *metatable);
        }
        for function in &roots.functions {
            let keep = |function| heap.with_value(function, |stack| lua.keep_function(stack));
            installed.functions.push(function.map(keep).transpose()?);
        }
        for task in &roots.tasks {
            installed.tasks.push(match task {
                Ok(thread) => {
                    Ok(heap.with_value(*thread, |stack| lua.adopt_task(stack, self.name_of_task(*thread)))?)
                }
                Err(cause) => Err(cause.clone()),
            });
        }

        if roots.has_shared_state {
            warnings.extend(self.install_shared_state(&installed.functions)?);
        }
        self.watch_instances(&roots.instances)?;
        self.userdata.kept.iter().try_for_each(|component| heap.keep_component(*component))
    }

    /// Returns the warnings about patched files.
    fn install_shared_state(&self, tokens: &[Option<LanguageToken>]) -> Result<Vec<String>> {
        let (heap, lua) = (&self.heap, self.heap.lua);
        for (id, saved) in &self.files.saved {
            let file = &mut lua.files.borrow_mut()[*id];
            file.tasks.clone_from(&saved.tasks);
            file.required_as = saved.required_as.iter().cloned().collect();
            if let (Some(arguments), Some(name)) = (&mut file.arguments, &saved.module_name) {
                arguments.name.clone_from(name);
            }
        }
        for id in &self.files.dropped {
            lua.files.borrow_mut().forget_module(*id);
        }
        heap.set_random_state(self.files.random.unwrap_or_default())?;

        let outcome = heap.call_prelude("install_world", &[self.world]);
        lua.follow_loaded_functions(tokens.iter().flatten().copied());
        let records = heap.prelude_field("records")?;
        for id in self.files.saved.keys().chain(&self.files.dropped) {
            let record = heap.get(records, key_of_file(*id));
            let value = if record.is_table() { heap.field(record, "value")? } else { RawValue::NIL };
            heap.with_value(value, |stack| stack.set_entry(RegistryTable::Modules, *id))?;
        }
        let warnings = heap.entries(outcome?)?;
        let texts = warnings.iter().filter_map(|[_, warning]| heap.bytes(*warning));
        Ok(texts.map(|text| String::from_utf8_lossy(text).into_owned()).collect())
    }

    fn name_of_task(&self, thread: RawValue) -> Arc<str> {
        let (_, values) = self.heap.thread_state(thread);
        let outermost = || self.heap.calls_of(thread).next().map(|call| call.facts().function);
        let function = values.first().copied().or_else(outermost).unwrap_or_default();
        self.functions.names.get(&function).cloned().unwrap_or_default()
    }

    fn watch_instances(&self, instances: &[BuiltInstance]) -> Result<()> {
        let mut files = HashSet::default();
        for BuiltInstance { file, table, .. } in instances {
            let has_others = !files.insert(*file);
            self.heap.with_value(*table, |stack| self.heap.lua.watch_instance(stack, *file, has_others))?;
        }
        Ok(())
    }
}
