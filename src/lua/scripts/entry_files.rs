//! An entry file is one that is named to `plait run`. Its top-level code is a task, which may wait and may never end.
//!
//! The task's function is `run_entry` of the prelude, since only Lua code can be suspended in the middle of a call.
//! That calls `begin_entry`, then the file's chunk, then `end_entry`.

use crate::lua::scripts::files::FileId;
use crate::lua::scripts::loading::compile;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{NewTask, Result, Source, TaskId};
use std::ffi::c_int;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum EntryState {
    /// It has no task, or that has reached its end.
    Idle,
    /// Its task has yet to begin, and will take the latest version.
    Due,
    /// Its task has begun and not reached the end.
    Running(TaskId),
}

impl Lua {
    pub(crate) fn task_of_entry(&self, source: &Arc<Source>) -> Result<NewTask> {
        let id = self.files.borrow_mut().offer(source);
        let task = self.protected(|stack| {
            stack.push_prelude_function("run_entry")?;
            stack.push_integer(id as i64);
            self.push_arguments(stack, id, source)?;
            self.make_task(stack)
        })?;
        self.files.borrow_mut()[id].entry_state = EntryState::Due;
        Ok(NewTask { name: source.name.as_str().into(), ..task })
    }

    /// An entry file that has run to its end reloads as any file does. One that is still running has made nothing
    /// to merge with yet, so it starts again. Returns whether the file has been run now.
    pub(super) fn load_entry_file(&self, id: FileId, source: &Arc<Source>) -> Result<bool> {
        let state = self.files.borrow()[id].entry_state;
        let has_run = self.files.borrow()[id].has_run;
        match state {
            EntryState::Idle if has_run => return self.run_file(id),
            EntryState::Idle | EntryState::Due => self.check_syntax(source)?,
            EntryState::Running(task) => self.restart_entry(id, source, task)?,
        }
        Ok(false)
    }

    fn restart_entry(&self, id: FileId, source: &Arc<Source>, old_task: TaskId) -> Result<()> {
        if let Err(error) = self.check_syntax(source) {
            self.files.borrow_mut()[id].pending = None;
            return Err(error);
        }

        let mut old_tasks = std::mem::take(&mut self.files.borrow_mut()[id].tasks);
        old_tasks.push(old_task);
        self.stop_tasks(&old_tasks);

        let new_task = self.task_of_entry(source)?;
        self.services.spawn(new_task)?;
        Ok(())
    }
}

/// Takes the file's id. Returns its chunk and the note for `end_entry`, or nothing if it has run by now.
pub fn begin_entry(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let id = stack.integer(1).unwrap_or_default() as FileId;
    let source = {
        let file = &mut lua.files.borrow_mut()[id];
        let Some(source) = file.pending.take() else {
            file.entry_state = EntryState::Idle;
            return Ok(0);
        };
        file.set_current(source.clone());
        file.entry_state = lua.services.current_task().map_or(EntryState::Idle, EntryState::Running);
        source
    };

    compile(stack, &source)?;
    lua.note_new_code(&source);
    stack.push_nil();
    lua.begin_run(stack, id)?;
    Ok(2)
}

/// Takes the file's id, the note, and what the chunk returned.
pub fn end_entry(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let id = stack.integer(1).unwrap_or_default() as FileId;
    let source = lua.files.borrow()[id].source.clone();
    lua.commit_run(stack, id, &source)?;
    lua.files.borrow_mut()[id].entry_state = EntryState::Idle;
    lua.define_module(id);
    Ok(0)
}
