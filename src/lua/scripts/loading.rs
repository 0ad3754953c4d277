//! Compiling, running and removing one file. What a reload does to live state is in `prelude/`.

use crate::lua::ffi;
use crate::lua::scripts::files::{FileId, TopLevelRun};
use crate::lua::state::Lua;
use crate::lua::state::errors::compile_error;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Result, ScriptDefinition, Source, SourceId, TaskId};
use std::ffi::CString;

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
        let tasks = std::mem::take(&mut file.tasks);
        drop(files);

        self.stop_tasks(&tasks);
        if !is_used {
            // If this fails, the file's values merely stay in memory.
            let _ = self.protected_without_limits(|stack| {
                stack.push_nil();
                stack.set_entry(RegistryTable::Modules, id)?;
                stack.push_integer(entry_key(id));
                stack.call_prelude("unload", 1, 0)
            });
        }
    }

    /// Passes over those that have ended.
    pub(super) fn stop_tasks(&self, tasks: &[TaskId]) {
        for task in tasks {
            let _ = self.services.stop_task(*task);
        }
    }

    /// Runs the version that is pending, and returns whether there was one.
    pub(super) fn run_file(&self, id: FileId) -> Result<bool> {
        let Some(source) = self.files.borrow_mut()[id].pending.take() else { return Ok(false) };
        self.files.borrow_mut().running.push(TopLevelRun { file: id, tasks: Vec::new() });
        let outcome = self
            .services
            .callback(None, || self.protected_setup(|stack| self.run_top_level(stack, id, &source)))
            .map_err(|error| in_file(error, &source));

        // The tasks of whichever version loses are stopped, but for those that both versions have.
        let mut files = self.files.borrow_mut();
        let new_tasks = files.running.pop().expect("it was pushed above").tasks;
        let file = &mut files[id];
        let mut losing_tasks =
            if outcome.is_ok() { std::mem::replace(&mut file.tasks, new_tasks) } else { new_tasks };
        losing_tasks.retain(|task| !file.tasks.contains(task));
        self.stop_tasks(&losing_tasks);

        file.failure = outcome.clone().err();
        outcome?;
        file.set_current(source);
        Ok(true)
    }

    fn run_top_level(&self, stack: LuaStack, id: FileId, source: &Source) -> Result<()> {
        compile(stack, source)?;
        let chunk = stack.top();
        self.begin_run(stack, id)?;
        let run = stack.top();

        stack.push_copy(chunk);
        let outcome = self.isolated(|| {
            stack.push_text(&source.name)?;
            stack.push_text(&source.path)?;
            stack.call(2, 1)?;
            if !stack.is_table(-1) && self.files.borrow()[id].instance_count > 0 {
                let cause = "the file no longer returns its class table, and the script is attached";
                return Err(Error::script(cause));
            }
            Ok(())
        });
        if outcome.is_err() {
            stack.set_top(run);
            self.without_limits(|| stack.call_prelude("abort_run", 1, 0))?;
            return outcome;
        }
        self.commit_run(stack, id)
    }

    /// Pushes the prelude's note of how things stand before a file's top-level code runs.
    pub(super) fn begin_run(&self, stack: LuaStack, id: FileId) -> Result<()> {
        stack.push_integer(entry_key(id));
        self.without_limits(|| stack.call_prelude("begin_run", 1, 1))
    }

    /// Takes that note and the value that the file returned off the stack, and merges the value into what is live.
    pub(super) fn commit_run(&self, stack: LuaStack, id: FileId) -> Result<()> {
        self.without_limits(|| {
            stack.call_prelude("commit_run", 2, 1)?;
            stack.set_entry(RegistryTable::Modules, id)
        })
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

        let source = self.files.borrow()[id].source.id;
        let unattachable = if is_class { None } else { Some("its file does not return a table") };
        Some(ScriptDefinition { source, unattachable, has_update })
    }

    /// Tells the runtime of a file that a script has run, by `require` or as an entry file.
    pub(super) fn define_module(&self, id: FileId) {
        let Some(definition) = self.describe_script(id) else { return };
        let source = self.files.borrow()[id].source.clone();
        let script = self.services.define_module(&source.name, definition);
        self.files.borrow_mut().set_script(id, script, definition);
    }
}
