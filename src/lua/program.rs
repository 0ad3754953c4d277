//! A file that is named to `plait run`. Its top-level code is a task, which may wait and may never end.

use super::files::{FileId, compile};
use super::stack::{Root, Stack};
use super::state::Vm;
use crate::runtime::{NewTask, Result, Source, TaskId};
use std::ffi::c_int;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    /// It has no task, or that has reached its end.
    Idle,
    /// Its task has yet to begin, and will take the latest version.
    Due,
    /// Its task has begun and not reached the end.
    Running(TaskId),
}

impl Vm {
    pub(super) fn task_of_entry(&self, source: &Arc<Source>) -> Result<NewTask> {
        let file = self.files.borrow_mut().offer(source);
        let task = self.enter(|stack| {
            stack.push_root(Root::Core);
            stack.get_field(1, "run_entry")?;
            stack.remove(1);
            stack.push_integer(file as i64);
            stack.push_text(&source.name)?;
            stack.push_text(&source.path)?;
            self.make_task(stack)
        })?;
        self.files.borrow_mut()[file].program = Program::Due;
        Ok(NewTask { name: source.name.as_str().into(), ..task })
    }

    /// A program that has ended reloads as any file does. One that has not has made nothing to merge with yet,
    /// so it starts again. Returns whether the file has been run now.
    pub(super) fn take_in_program(&self, id: FileId, source: &Arc<Source>) -> Result<bool> {
        let (program, has_run) = {
            let file = &self.files.borrow()[id];
            (file.program, file.has_run)
        };
        match program {
            Program::Idle if has_run => self.run_file(id),
            Program::Idle | Program::Due => self.check_syntax(source).map(|()| false),
            Program::Running(task) => {
                self.check_syntax(source).inspect_err(|_| self.files.borrow_mut()[id].next = None)?;
                let started = std::mem::take(&mut self.files.borrow_mut()[id].tasks);
                started.into_iter().chain([task]).for_each(|task| drop(self.runtime().stop_task(task)));
                self.runtime().spawn(self.task_of_entry(source)?).map(|_| false)
            }
        }
    }
}

/// For `core.run_entry`: the chunk of the file, if it has yet to run.
pub fn begin_entry(vm: &Vm, stack: Stack) -> Result<c_int> {
    let id = stack.integer(1).unwrap_or_default() as FileId;
    let source = {
        let file = &mut vm.files.borrow_mut()[id];
        file.program = Program::Idle;
        let Some(source) = file.next.take() else { return Ok(0) };
        (file.source, file.has_run) = (source.clone(), true);
        file.program = vm.runtime().current_task().map_or(Program::Idle, Program::Running);
        source
    };
    compile(stack, &source).map(|()| 1)
}

/// Takes the file, its run and what it returned.
pub fn end_entry(vm: &Vm, stack: Stack) -> Result<c_int> {
    let id = stack.integer(1).unwrap_or_default() as FileId;
    vm.commit(stack, id)?;
    vm.files.borrow_mut()[id].program = Program::Idle;
    vm.define_module(id);
    Ok(0)
}
