//! Tasks: Lua threads that the runtime's scheduler resumes. `native/coroutine.c` has the other half.

use super::errors::Frame;
use super::ffi;
use super::native::{self, Fault, Suspension};
use super::stack::{Root, Stack};
use super::state::{Vm, WORKING_ROOM};
use crate::runtime::{NewTask, Result, Step, Token, Value};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Task {
    stack: Stack,
    stage: Stage,
}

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

    /// May raise. Makes a task of the whole stack: a function and its arguments.
    pub(super) fn make_task(&self, stack: Stack) -> Result<NewTask> {
        let count = stack.top();
        // SAFETY: the new thread is on the stack, and then in the table of tasks until `close_task`.
        let thread = unsafe { Stack::new(native::plait_lua_new_task(stack.thread())) };
        if !thread.has_room(count as usize + WORKING_ROOM) {
            return Err(self.no_room());
        }
        stack.push_copy(1);
        stack.call_core("name_of", 1, 1);
        stack.insert(-2);
        let token = self.tasks.borrow_mut().insert(Task { stack: thread, stage: Stage::New });
        let kept = self.guarded(stack, 1, 0, |stack| {
            stack.set_entry(Root::Tasks, token as i64);
            Ok(())
        });
        kept.inspect_err(|_| _ = self.tasks.borrow_mut().remove(token))?;
        let name = stack.text(-1).map(Arc::from).unwrap_or_else(|| {
            stack.push_copy(1);
            Frame::of_function(stack)
                .map_or("?".into(), |frame| format!("{}:{}", frame.file, frame.line).into())
        });
        stack.set_top(count);
        stack.move_to(thread, count);
        Ok(NewTask { token, name, priority: 0 })
    }

    pub(super) fn resume_task(&self, token: Token) -> Step {
        let Some(Task { stack, stage }) = self.tasks.borrow_mut().get_mut(token).copied() else {
            return Step::Done;
        };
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
                    Step::Failed(self.caught(stack, status))
                }
                (ffi::LUA_OK, _) => Step::Done,
                (ffi::LUA_YIELD, Suspension::Preempted) => Step::Preempted,
                (ffi::LUA_YIELD, Suspension::Wait) => Step::Wait(self.wait_seconds.get()),
                // A bare coroutine.yield waits for the next frame.
                (ffi::LUA_YIELD, Suspension::None) => {
                    stack.pop(yielded);
                    Step::Wait(0.0)
                }
                // Lua leaves two copies of the error, and needs the other for the task's __close handlers.
                _ => {
                    stack.move_to(self.main(), 1);
                    Step::Failed(self.error_of(self.main(), stack))
                }
            }
        });
        if let Some(task) = self.tasks.borrow_mut().get_mut(token) {
            task.stage = match step {
                Step::Done => Stage::Done,
                Step::Failed(_) => Stage::Failed,
                _ => Stage::Suspended,
            };
        }
        step
    }

    pub(super) fn close_task(&self, token: Token) {
        let Some(Task { stack, stage }) = self.tasks.borrow_mut().remove(token) else { return };
        let main = self.main();
        // The thread stays on the stack, as its token may be used again while its handlers run.
        main.push_entry(Root::Tasks, token as i64);
        main.push_bool(false);
        main.set_entry(Root::Tasks, token as i64);
        self.aside(stack, "in __close", || {
            // SAFETY: the thread is not running, and closing it catches every error.
            let status = unsafe { native::plait_lua_close_task(stack.thread(), main.thread()) };
            if stage == Stage::Failed { ffi::LUA_OK } else { status } // a task fails only once
        });
        main.pop(1);
    }
}
