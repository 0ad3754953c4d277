//! Tasks: Lua threads that the runtime's scheduler resumes. `native/tasks.c` has the other half.

use crate::lua::ffi::native::{self, LimitFault, Suspension};
use crate::lua::ffi::{self, Thread};
use crate::lua::scripts::entry_files::EntryState;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::LuaStack;
use crate::lua::state::{CallSite, Lua, WORKING_ROOM};
use crate::runtime::{LanguageToken, NewTask, Result, ScriptId, SliceEnd, Value};
use std::sync::Arc;

#[derive(Clone)]
pub struct LuaTask {
    /// The registry's table of tasks keeps it alive.
    thread: Thread,
    progress: TaskProgress,
    origin: TaskOrigin,
}

/// Tasks with the same origin are taken to run the same code.
#[derive(Clone, PartialEq)]
pub struct TaskOrigin {
    function_name: Arc<str>,
    started_by: Option<ScriptId>,
}

#[derive(Clone, Copy, PartialEq)]
enum TaskProgress {
    NotStarted,
    Suspended,
    Done,
    Failed,
}

impl LuaTask {
    pub fn started_by(&self) -> Option<ScriptId> {
        self.origin.started_by
    }
}

/// The name that its file gives the function at the bottom of the stack, or else where it is defined.
fn function_name(lua: &Lua, stack: LuaStack) -> Result<Arc<str>> {
    stack.push_copy(1);
    stack.call_prelude("name_of", 1, 1)?;
    let name = stack.text(-1);
    stack.pop(1);
    if let Some(name) = name {
        return Ok(name.into());
    }

    stack.push_copy(1);
    Ok(match CallSite::of_function(stack) {
        // The name is part of the checksum, which must not depend on where the scripts are.
        Some(site) if lua.native.is_deterministic => {
            format!("{}:{}", lua.files.borrow().path_below_folder(&site.file), site.line).into()
        }
        Some(site) => format!("{}:{}", site.file, site.line).into(),
        None => "?".into(),
    })
}

impl Lua {
    pub(crate) fn task_of_function(&self, function: LanguageToken, args: &[Value]) -> Result<NewTask> {
        self.protected(|stack| {
            stack.push_entry(RegistryTable::Functions, function as usize);
            self.push_values(stack, args)?;
            self.make_task(stack)
        })
    }

    /// Makes a task of the whole stack: a function and its arguments.
    pub(crate) fn make_task(&self, stack: LuaStack) -> Result<NewTask> {
        let count = stack.top();
        let name = function_name(self, stack)?;

        // SAFETY: it pushes one value.
        let thread = unsafe { stack.protect(0, |thread| native::plait_lua_new_task(thread)) }?;
        // SAFETY: the new thread is on the stack, and then in the table of tasks until `close_task`.
        let task_stack = unsafe { LuaStack::new(self, thread) };
        if !task_stack.has_room(count as usize + WORKING_ROOM) {
            return Err(self.stack_growth_error());
        }

        let origin =
            TaskOrigin { function_name: name.clone(), started_by: self.services.current_author().script() };
        let id =
            self.tasks.borrow_mut().insert(LuaTask { thread, progress: TaskProgress::NotStarted, origin });
        if let Err(error) = stack.set_entry(RegistryTable::Tasks, id) {
            self.tasks.borrow_mut().remove(id);
            return Err(error);
        }
        stack.move_to(task_stack, count);
        Ok(NewTask { token: id as LanguageToken, name, priority: 0 })
    }

    /// Pops the thread of a saved task, which is held for the scheduler already.
    pub(crate) fn adopt_task(&self, stack: LuaStack, name: Arc<str>) -> Result<LanguageToken> {
        // SAFETY: the index holds a value.
        let thread = unsafe { ffi::lua_tothread(stack.thread(), stack.occupied(-1)) };
        assert!(!thread.is_null(), "a thread was expected");
        // SAFETY: it is a thread.
        let has_started = unsafe { ffi::lua_status(thread) } == ffi::LUA_YIELD;
        let progress = if has_started { TaskProgress::Suspended } else { TaskProgress::NotStarted };

        let id = self.tasks.borrow().vacant_key();
        stack.set_entry(RegistryTable::Tasks, id)?;
        let origin = TaskOrigin { function_name: name, started_by: None };
        Ok(self.tasks.borrow_mut().insert(LuaTask { thread, progress, origin }) as LanguageToken)
    }

    /// Lets go of them all and runs no `__close`, for those of a saved world to take their place.
    pub(crate) fn forget_tasks(&self) {
        for (id, _) in self.tasks.take() {
            self.main().clear_entry(RegistryTable::Tasks, id);
        }
        let files = &mut *self.files.borrow_mut();
        for id in files.ids() {
            files[id].tasks.clear();
            files[id].entry_state = EntryState::Idle;
        }
    }

    /// The stack of a task's thread, which is good until the runtime drops the task.
    pub(crate) fn stack_of_task(&self, token: LanguageToken) -> Option<LuaStack<'_>> {
        let thread = self.tasks.borrow().get(token as usize)?.thread;
        // SAFETY: the registry's table of tasks keeps the thread alive until then.
        Some(unsafe { LuaStack::new(self, thread) })
    }

    pub(crate) fn resume_task(&self, token: LanguageToken) -> SliceEnd {
        let id = token as usize;
        let task = self.tasks.borrow().get(id).map(|task| (task.thread, task.progress));
        let Some((thread, progress)) = task else { return SliceEnd::Done };
        // SAFETY: the runtime drops no task while it is running.
        let stack = unsafe { LuaStack::new(self, thread) };
        let end = self.isolated(|| self.run_whole(stack, || self.run_slice(stack, progress)));

        if let Some(task) = self.tasks.borrow_mut().get_mut(id) {
            task.progress = match end {
                SliceEnd::Done => TaskProgress::Done,
                SliceEnd::Failed(_) => TaskProgress::Failed,
                _ => TaskProgress::Suspended,
            };
        }
        end
    }

    #[inline]
    fn run_slice(&self, stack: LuaStack, progress: TaskProgress) -> SliceEnd {
        let argument_count = if progress == TaskProgress::NotStarted { stack.top() - 1 } else { 0 };
        let mut yielded_count = 0;
        self.native.suspendable.set(stack.thread());
        // SAFETY: the thread is new or suspended, since only this resumes it; `lua_resume` catches every error.
        let status = unsafe {
            ffi::lua_resume(stack.thread(), self.main().thread(), argument_count, &mut yielded_count)
        };
        self.native.suspendable.set(std::ptr::null_mut());
        let suspension = self.native.suspension.replace(Suspension::None);

        if status == ffi::LUA_ERRMEM || self.has_fault() {
            return SliceEnd::Failed(self.caught_error(stack, status));
        }
        match (status, suspension) {
            (ffi::LUA_OK, _) => SliceEnd::Done,
            (ffi::LUA_YIELD, Suspension::Preempted) => SliceEnd::Preempted,
            (ffi::LUA_YIELD, Suspension::Wait) => SliceEnd::Wait(self.wait_seconds.get()),
            // A bare coroutine.yield waits for the next frame.
            (ffi::LUA_YIELD, Suspension::None) => {
                stack.pop(yielded_count);
                SliceEnd::Wait(0.0)
            }
            _ if !self.main().has_room(WORKING_ROOM) => SliceEnd::Failed(self.stack_growth_error()),
            // Lua leaves two copies of the error, and needs the other for the task's __close handlers.
            _ => {
                // A stock Lua tells of an error only now, but has left the calls on the thread.
                if cfg!(feature = "lua-external") {
                    self.report_error(stack);
                }
                stack.move_to(self.main(), 1);
                SliceEnd::Failed(self.pop_error(self.main(), stack))
            }
        }
    }

    /// Forgets a task, and runs the `__close` handlers of the variables that it still has.
    pub(crate) fn close_task(&self, token: LanguageToken) {
        let id = token as usize;
        let Some(LuaTask { thread, progress, origin }) = self.tasks.borrow_mut().try_remove(id) else {
            return;
        };
        let _ = self.protected_without_limits(|main| {
            // The thread stays on the stack, as its token may be used again while its handlers run.
            main.push_entry(RegistryTable::Tasks, id);
            main.clear_entry(RegistryTable::Tasks, id);
            // SAFETY: so it cannot be collected.
            let stack = unsafe { LuaStack::new(self, thread) };

            let run_handlers = !self.runaway_closers.borrow().contains(&origin);
            let ran_away = self.cleanup_callback(stack, "in __close", || {
                // SAFETY: the thread is not running, and closing it catches every error.
                let close = || unsafe { native::plait_lua_close_task(thread, main.thread(), run_handlers) };
                let status = self.run_whole(stack, close);
                // Closing a task that has failed gives its error again, and that has been reported.
                let is_new_failure =
                    progress != TaskProgress::Failed || self.native.fault.get() == LimitFault::Timeout;
                if is_new_failure { status } else { ffi::LUA_OK }
            });
            if ran_away {
                self.runaway_closers.borrow_mut().push(origin);
            }
            Ok(())
        });
    }
}
