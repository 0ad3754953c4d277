//! Compiling, running and removing one file. What a reload does to live state is in `prelude/`.

use crate::lua::ffi;
use crate::lua::scripts::files::{FileId, ModuleArguments, TopLevelRun};
use crate::lua::scripts::inspector::attributes::Strictness;
use crate::lua::scripts::require::keep_raised_value;
use crate::lua::state::Lua;
use crate::lua::state::errors::compile_error;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, LogLevel, Result, ScriptDefinition, Source, SourceId, Subscriber, TaskId};
use std::ffi::CString;
use std::sync::Arc;

/// The first character of a chunk that `luac` has made.
const PRECOMPILED_MARK: char = '\x1b';

/// Pushes the compiled chunk.
pub fn compile(stack: LuaStack, source: &Source) -> Result<()> {
    load_chunk(stack, &source.path, source.text())
}

/// Pushes the compiled chunk, whose errors give `path` as their file.
pub fn load_chunk(stack: LuaStack, path: &str, text: &str) -> Result<()> {
    if text.starts_with(PRECOMPILED_MARK) {
        let cause = "precompiled Lua is not loaded, as it cannot be verified: ship the source";
        return Err(Error::compile(cause).at(path, 1, 0));
    }

    let name = CString::new(format!("@{path}").replace('\0', "")).unwrap_or_default();
    let is_compiled = stack.load(text, &name)?;
    if is_compiled { Ok(()) } else { Err(compile_error(stack, path, text)) }
}

/// Names the file in an error that has no place.
fn in_file(error: Error, source: &Source) -> Error {
    if error.file.is_empty() { error.at(&source.path, 0, 0) } else { error }
}

/// Pops a file's new value, and gives it to `package.loaded` wherever that has the old one.
fn update_package_loaded(stack: LuaStack, id: FileId) -> Result<()> {
    stack.push_integer(entry_key(id));
    stack.insert(-2);
    stack.call_prelude("update_module", 2, 0)
}

/// After this the file's next run counts as its first.
fn forget_values(stack: LuaStack, id: FileId) -> Result<()> {
    stack.push_integer(entry_key(id));
    stack.call_prelude("unload", 1, 0)
}

impl Lua {
    pub(crate) fn check_syntax(&self, source: &Source) -> Result<()> {
        self.protected(|stack| compile(stack, source)).map_err(|error| in_file(error, source))
    }

    /// A file has been deleted or unloaded. What it made stays if instances or other files use it.
    pub(super) fn remove_file(&self, source: SourceId) {
        let mut files = self.files.borrow_mut();
        let Some(id) = files.of_source(source) else { return };
        let is_used =
            files[id].instance_count > 0 || files[id].users.iter().any(|user| !files[*user].is_gone);
        let file = &mut files[id];
        file.is_gone = true;
        file.pending = None;
        file.has_run &= is_used;
        file.required_as.clear();
        let tasks = std::mem::take(&mut file.tasks);
        drop(files);

        self.stop_tasks(&tasks);
        // If this fails, the file's values merely stay in memory.
        let _ = self.protected_without_limits(|stack| {
            stack.push_nil();
            update_package_loaded(stack, id)?;
            if is_used {
                return Ok(());
            }
            stack.push_nil();
            stack.set_entry(RegistryTable::Modules, id)?;
            forget_values(stack, id)
        });
    }

    /// Passes over those that have ended.
    pub(super) fn stop_tasks(&self, tasks: &[TaskId]) {
        for task in tasks {
            let _ = self.services.stop_task(*task);
        }
    }

    /// Runs the version that is pending, and returns whether there was one.
    pub(super) fn run_file(&self, id: FileId) -> Result<bool> {
        self.run_pending(id, false)
    }

    /// With `starts_over`, what the file makes takes the place of what it made before, and is not merged with that.
    pub(super) fn run_pending(&self, id: FileId, starts_over: bool) -> Result<bool> {
        let Some(source) = self.files.borrow_mut()[id].pending.take() else { return Ok(false) };
        self.files.borrow_mut()[id].missing_modules.clear();
        self.files.borrow_mut().running.push(TopLevelRun {
            file: id,
            source: source.id,
            tasks: Vec::new(),
            listeners: Vec::new(),
        });
        let outcome = self
            .services
            .callback(None, || {
                self.protected_setup(|stack| self.run_top_level(stack, id, &source, starts_over))
            })
            .map_err(|error| in_file(error, &source));

        // The tasks of whichever version loses are stopped, but for those that both versions have.
        let mut files = self.files.borrow_mut();
        let TopLevelRun { tasks: new_tasks, listeners, .. } =
            files.running.pop().expect("it was pushed above");
        let file = &mut files[id];
        let mut losing_tasks =
            if outcome.is_ok() { std::mem::replace(&mut file.tasks, new_tasks) } else { new_tasks };
        losing_tasks.retain(|task| !file.tasks.contains(task));
        self.stop_tasks(&losing_tasks);

        file.failure = outcome.clone().err();
        file.failed_under = None;
        if let Err(error) = outcome {
            drop(files);
            for (event, target) in listeners {
                self.services.unsubscribe(&event, Subscriber::File(source.id), Some(target))?;
            }
            if self.has_found_registry(id, &source, &error) {
                return self.run_without_registrations(id, source, starts_over);
            }
            self.note_circumstances(id, &source, &error);
            return Err(error);
        }
        #[cfg(not(feature = "lua-external"))]
        if file.has_run {
            self.code_versions.borrow_mut().retire(id, file.source.clone());
        }
        file.set_current(source);
        drop(files);
        self.warn_of_file(id, Strictness::AtLoad);
        Ok(true)
    }

    /// Pushes the two values that a file gets in `...`.
    pub(super) fn push_arguments(&self, stack: LuaStack, id: FileId, source: &Source) -> Result<()> {
        let settled = self.files.borrow()[id].arguments.clone();
        let arguments = settled.unwrap_or_else(|| ModuleArguments {
            name: self.usual_module_name(id, source),
            path: source.path.clone(),
        });
        stack.push_text(&arguments.name)?;
        stack.push_text(&arguments.path)?;
        self.files.borrow_mut()[id].arguments = Some(arguments);
        Ok(())
    }

    fn run_top_level(
        &self,
        stack: LuaStack,
        id: FileId,
        source: &Arc<Source>,
        starts_over: bool,
    ) -> Result<()> {
        compile(stack, source)?;
        self.note_new_code(source);
        let chunk = stack.top();
        self.push_arguments(stack, id, source)?;
        let (name, path) = (chunk + 1, chunk + 2);
        stack.push_copy(name);
        self.without_limits(|| stack.call_prelude("begin_module", 1, 1))?;
        let loaded_before = stack.top();
        stack.push_copy(chunk);
        self.begin_run(stack, id)?;
        let run = stack.top();
        stack.push_copy(run);
        self.without_limits(|| stack.call_prelude("withdraw_registrations", 1, 0))?;

        let outcome = self.isolated(|| {
            stack.push_copy(chunk);
            stack.push_copy(name);
            stack.push_copy(path);
            if let Err(error) = stack.call(2, 1) {
                self.without_limits(|| if self.has_fault() { Ok(()) } else { keep_raised_value(stack) })?;
                return Err(error);
            }

            stack.push_integer(entry_key(id));
            stack.push_copy(name);
            stack.push_copy(loaded_before);
            self.without_limits(|| stack.call_prelude("value_of_module", 4, 1))?;
            if !stack.is_table(-1) && self.files.borrow()[id].instance_count > 0 {
                let cause = "the file no longer returns its class table, and the script is attached";
                return Err(Error::script(cause));
            }
            Ok(())
        });
        if outcome.is_err() {
            stack.set_top(run);
            self.without_limits(|| {
                stack.call_prelude("abort_run", 1, 0)?;
                stack.remove(path);
                stack.call_prelude("restore_module", 2, 0)
            })?;
            return outcome;
        }

        if starts_over {
            self.without_limits(|| forget_values(stack, id))?;
        }
        self.commit_run(stack, id, source)
    }

    /// Replaces a file's chunk, or nil for an entry file, with the prelude's note of how things stand before it runs.
    pub(super) fn begin_run(&self, stack: LuaStack, id: FileId) -> Result<()> {
        stack.push_integer(entry_key(id));
        stack.insert(-2);
        self.without_limits(|| stack.call_prelude("begin_run", 2, 1))
    }

    /// Takes that note and the value that the file returned off the stack, and merges the value into what is live.
    pub(super) fn commit_run(&self, stack: LuaStack, id: FileId, source: &Source) -> Result<()> {
        let unsure_lists = self.without_limits(|| {
            stack.push_text(&source.name)?;
            self.push_initializers(stack, id, source)?;
            stack.call_prelude("commit_run", 4, 2)?;
            let unsure_lists = stack.text(-1);
            stack.pop(1);
            if stack.is_nil(-1) {
                stack.push_bool(true);
            } else {
                stack.push_copy(-1);
            }
            update_package_loaded(stack, id)?;
            stack.set_entry(RegistryTable::Modules, id).map(|()| unsure_lists)
        })?;

        if let Some(lists) = unsure_lists {
            let message = format!(
                "{}: cannot tell edited entries from new ones in {lists}, so those that the game holds keep their \
                 old values. An `id` or a `name` in each entry would tell",
                source.path
            );
            self.services.log(LogLevel::Warning, &message);
        }
        Ok(())
    }

    /// The script that a file is, if it is loaded.
    pub(super) fn describe_script(&self, id: FileId) -> Option<ScriptDefinition> {
        if !self.files.borrow()[id].is_loaded() {
            return None;
        }

        // Both stay true if Lua cannot be asked. An attach or an update then meets the error and reports it.
        let mut is_class = true;
        let mut has_update = true;
        let _ = self.protected_without_limits(|stack| {
            let module_type = stack.push_entry(RegistryTable::Modules, id);
            stack.push_text("OnUpdate")?;
            stack.call_prelude("may_have_method", 2, 1)?;
            is_class = module_type == ffi::LUA_TTABLE;
            has_update = stack.is_true(-1);
            Ok(())
        });

        let file = &self.files.borrow()[id];
        let unattachable = if is_class { None } else { Some("its file does not return a table") };
        let order = if file.source.text().contains("@order") { file.annotations().order } else { 0 };
        Some(ScriptDefinition { source: file.source.id, unattachable, has_update, order })
    }

    /// Tells the runtime of a file that a script has run, by `require` or as an entry file.
    pub(super) fn define_module(&self, id: FileId) {
        let Some(definition) = self.describe_script(id) else { return };
        let source = self.files.borrow()[id].source.clone();
        let script = self.services.define_module(&source.name, definition);
        self.files.borrow_mut().set_script(id, script, definition);
    }
}
