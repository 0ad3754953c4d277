//! Tasks: Lua threads that the runtime's scheduler resumes. `native/coroutine.c` has the other half.

use super::errors::Frame;
use super::ffi::{self, Thread};
use super::native::{self, Fault, Suspension};
use super::stack::{Root, Stack};
use super::state::{Vm, WORKING_ROOM};
use crate::runtime::{NewTask, Result, ScriptId, SliceEnd, Token, Value};
use std::sync::Arc;

pub struct Task {
    /// The table of tasks keeps it alive.
    thread: Thread,
    stage: Stage,
    kind: TaskKind,
}

/// The function's name, and the script that started it.
pub type TaskKind = (Arc<str>, Option<ScriptId>);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Suspended,
    Done,
    Failed,
}

impl Vm {
    pub(super) fn task_of_function(&self, function: Token, args: &[Value]) -> Result<NewTask> {
        self.enter(|stack| {
            stack.push_entry(Root::Functions, function as i64);
            self.push_values(stack, args)?;
            self.make_task(stack)
        })
    }

    /// Makes a task of the whole stack: a function and its arguments.
    pub(super) fn make_task(&self, stack: Stack) -> Result<NewTask> {
        let count = stack.top();
        stack.push_copy(1);
        stack.call_core("name_of", 1, 1)?;
        let name: Arc<str> = stack.text(-1).map(Arc::from).unwrap_or_else(|| {
            stack.push_copy(1);
            Frame::of_function(stack)
                .map_or("?".into(), |frame| format!("{}:{}", frame.file, frame.line).into())
        });
        // SAFETY: it pushes the new thread, which is then in the table of tasks until `close_task`.
        let thread = unsafe { Stack::new(self, stack.protect(0, |l| native::plait_lua_new_task(l))?) };
        if !thread.has_room(count as usize + WORKING_ROOM) {
            return Err(self.no_room());
        }
        let kind = (name.clone(), self.runtime().current_author().script());
        let token = self.tasks.borrow_mut().insert(Task { thread: thread.thread(), stage: Stage::New, kind });
        let kept = stack.set_entry(Root::Tasks, token as i64);
        kept.inspect_err(|_| _ = self.tasks.borrow_mut().remove(token))?;
        stack.set_top(count);
        stack.move_to(thread, count);
        Ok(NewTask { token, name, priority: 0 })
    }

    pub(super) fn resume_task(&self, token: Token) -> SliceEnd {
        let task = self.tasks.borrow_mut().get_mut(token).map(|task| (task.thread, task.stage));
        let Some((thread, stage)) = task else { return SliceEnd::Done };
        // SAFETY: the runtime drops no task while it is running.
        let stack = unsafe { Stack::new(self, thread) };
        let step = self.apart(|| {
            let (shared, mut yielded) = (&self.shared, 0);
            let arguments = if stage == Stage::New { stack.top() - 1 } else { 0 };
            shared.suspendable.set(stack.thread());
            // SAFETY: the thread is new or suspended, since only this resumes it; `lua_resume` catches every error.
            let status =
                unsafe { ffi::lua_resume(stack.thread(), self.main().thread(), arguments, &mut yielded) };
            shared.suspendable.set(std::ptr::null_mut());
            match (status, shared.suspension.replace(Suspension::None)) {
                _ if status == ffi::LUA_ERRMEM || shared.fault.get() != Fault::None => {
                    SliceEnd::Failed(self.caught(stack, status))
                }
                (ffi::LUA_OK, _) => SliceEnd::Done,
                (ffi::LUA_YIELD, Suspension::Preempted) => SliceEnd::Preempted,
                (ffi::LUA_YIELD, Suspension::Wait) => SliceEnd::Wait(self.wait_seconds.get()),
                // A bare coroutine.yield waits for the next frame.
                (ffi::LUA_YIELD, Suspension::None) => {
                    stack.pop(yielded);
                    SliceEnd::Wait(0.0)
                }
                // Lua leaves two copies of the error, and needs the other for the task's __close handlers.
                _ if !self.main().has_room(WORKING_ROOM) => SliceEnd::Failed(self.no_room()),
                _ => {
                    stack.move_to(self.main(), 1);
                    SliceEnd::Failed(self.error_of(self.main(), stack))
                }
            }
        });
        if let Some(task) = self.tasks.borrow_mut().get_mut(token) {
            task.stage = match step {
                SliceEnd::Done => Stage::Done,
                SliceEnd::Failed(_) => Stage::Failed,
                _ => Stage::Suspended,
            };
        }
        step
    }

    pub(super) fn close_task(&self, token: Token) {
        let Some(Task { thread, stage, kind }) = self.tasks.borrow_mut().remove(token) else { return };
        let _ = self.bookkeeping(|main| {
            // The thread stays on the stack, as its token may be used again while its handlers run.
            main.push_entry(Root::Tasks, token as i64);
            main.clear_entry(Root::Tasks, token as i64);
            let run_handlers = !self.runaway_closers.borrow().contains(&kind);
            // SAFETY: as above.
            let stack = unsafe { Stack::new(self, thread) };
            let ran_away = self.aside(stack, "in __close", || {
                // SAFETY: the thread is not running, and closing it catches every error.
                let status = unsafe { native::plait_lua_close_task(thread, main.thread(), run_handlers) };
                // A task fails only once.
                let is_new_failure = stage != Stage::Failed || self.shared.fault.get() == Fault::Timeout;
                if is_new_failure { status } else { ffi::LUA_OK }
            });
            if ran_away {
                self.runaway_closers.borrow_mut().push(kind);
            }
            Ok(())
        });
    }
}
