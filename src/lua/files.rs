//! Loading and reloading files. What a reload does to live state is in `prelude/`.

use super::annotations::Annotations;
use super::errors::compile_error;
use super::ffi;
use super::program::Program;
use super::stack::{Root, Stack};
use super::state::Vm;
use crate::runtime::{
    Change, CodeSwap, Error, Result, ScriptChange, ScriptDefinition, ScriptId, Source, SourceId, TaskId,
    UnitCode,
};
use foldhash::{HashMap, HashSet};
use std::cell::OnceCell;
use std::ffi::{CString, c_int};
use std::sync::Arc;

/// A file's place in `Files`, and its key in Lua. A file that takes over from a deleted namesake keeps it.
pub type FileId = usize;

#[derive(Default)]
pub struct Files {
    all: Vec<File>,
    by_source: HashMap<SourceId, FileId>,
    by_script: HashMap<ScriptId, FileId>,
    /// For `require`.
    pub by_name: HashMap<String, FileId>,
    /// The files whose top-level code is running, innermost last.
    pub running: Vec<Run>,
}

pub struct Run {
    pub file: FileId,
    /// The tasks that it has asked for so far.
    pub tasks: Vec<TaskId>,
}

pub struct File {
    /// The version that has run, if any has.
    pub source: Arc<Source>,
    /// A version that is waiting to run.
    pub next: Option<Arc<Source>>,
    pub has_run: bool,
    /// Deleted or unloaded. What it made is kept while instances or other files may refer to it.
    pub is_gone: bool,
    /// Why `next` was refused, until the load that offered it has seen that.
    failure: Option<Error>,
    pub instances: usize,
    /// The files that require it.
    pub users: HashSet<FileId>,
    /// The tasks that its top-level code started.
    pub tasks: Vec<TaskId>,
    pub program: Program,
    script: Option<ScriptId>,
    has_update: bool,
    annotations: OnceCell<Annotations>,
}

impl File {
    pub fn annotations(&self) -> &Annotations {
        self.annotations.get_or_init(|| Annotations::scan(self.source.text()))
    }
}

impl std::ops::Index<FileId> for Files {
    type Output = File;
    fn index(&self, id: FileId) -> &File {
        &self.all[id]
    }
}

impl std::ops::IndexMut<FileId> for Files {
    fn index_mut(&mut self, id: FileId) -> &mut File {
        &mut self.all[id]
    }
}

impl Files {
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.all.iter().map(|file| file.source.path.as_str())
    }

    pub fn of_script(&self, script: ScriptId) -> Option<FileId> {
        self.by_script.get(&script).copied()
    }

    pub fn of_source(&self, source: SourceId) -> Option<FileId> {
        self.by_source.get(&source).copied()
    }

    /// The file whose top-level code this task is running.
    pub fn of_program(&mut self, task: TaskId) -> Option<&mut File> {
        self.all.iter_mut().find(|file| file.program == Program::Running(task))
    }

    pub fn is_running(&self, id: FileId) -> bool {
        self.running.iter().any(|run| run.file == id)
    }

    /// Takes note of a version that is to run, unless it has run or is running.
    pub fn offer(&mut self, source: &Arc<Source>) -> FileId {
        let namesake = || self.by_name.get(&source.name).copied().filter(|id| self.all[*id].is_gone);
        let id = self.of_source(source.id).or_else(namesake).unwrap_or(self.all.len());
        if id == self.all.len() {
            self.all.push(File {
                source: source.clone(),
                next: None,
                has_run: false,
                is_gone: false,
                failure: None,
                instances: 0,
                users: HashSet::default(),
                tasks: Vec::new(),
                program: Program::Idle,
                script: None,
                has_update: false,
                annotations: OnceCell::new(),
            });
        }
        let is_running = self.is_running(id);
        let file = &mut self.all[id];
        if !is_running && (!file.has_run || file.is_gone || !Arc::ptr_eq(&file.source, source)) {
            (file.next, file.failure) = (Some(source.clone()), None);
        }
        self.by_source.remove(&file.source.id);
        self.by_source.insert(source.id, id);
        if self.by_name.get(&source.name).is_none_or(|other| self.all[*other].is_gone) {
            self.by_name.insert(source.name.clone(), id);
        }
        id
    }

    fn set_script(&mut self, id: FileId, script: ScriptId, definition: ScriptDefinition) {
        self.by_script.insert(script, id);
        self.all[id].script = Some(script);
        self.all[id].has_update = definition.has_update;
    }

    /// The files that this one requires.
    pub fn required_by(&self, user: FileId) -> impl Iterator<Item = FileId> {
        (0..self.all.len()).filter(move |id| self.all[*id].users.contains(&user))
    }

    /// Every file that requires one of these, at any remove.
    fn users_of(&self, files: &[FileId]) -> HashSet<FileId> {
        let (mut found, mut pending) = (HashSet::default(), files.to_vec());
        while let Some(id) = pending.pop() {
            pending.extend(self.all[id].users.iter().filter(|user| found.insert(**user)));
        }
        found
    }
}

/// Pushes the compiled chunk.
pub fn compile(stack: Stack, source: &Source) -> Result<()> {
    load_chunk(stack, &source.path, source.text())
}

pub fn load_chunk(stack: Stack, path: &str, text: &str) -> Result<()> {
    if text.starts_with('\x1b') {
        return Err(Error::compile(
            "precompiled Lua is not loaded, as it cannot be verified: ship the source",
        )
        .at(path, 1, 0));
    }
    let name = CString::new(format!("@{path}").replace('\0', "")).unwrap_or_default();
    if stack.load(text, &name)? { Ok(()) } else { Err(compile_error(stack, path, text)) }
}

/// One load of files. Each file's top-level code runs as it is applied.
pub struct LuaSwap<'vm> {
    vm: &'vm Vm,
    /// The files that had run before, but for those whose new version has been refused.
    reloaded: Vec<FileId>,
}

impl<'vm> LuaSwap<'vm> {
    pub fn begin(vm: &'vm Vm, change: &Change) -> Self {
        for source in &change.removed {
            vm.remove_file(*source);
        }
        // All are on offer before any runs, so that a `require` among them gets the new version.
        let mut files = vm.files.borrow_mut();
        let mut reloaded = Vec::new();
        for source in &change.sources {
            let id = files.offer(source);
            if files[id].has_run {
                reloaded.push(id);
            }
        }
        Self { vm, reloaded }
    }
}

impl CodeSwap for LuaSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let vm = self.vm;
        let source = *code.downcast::<Arc<Source>>().expect("Lua prepared it");
        let id = vm.files.borrow().of_source(source.id).expect("it was offered when the swap began");
        let outcome = if source.is_entry { vm.take_in_program(id, &source) } else { vm.run_file(id) };

        // The `require` of an earlier file may have run it already.
        let earlier_failure = vm.files.borrow_mut()[id].failure.take();
        if let Some(error) = outcome.clone().err().or(earlier_failure) {
            self.reloaded.retain(|other| *other != id);
            return Err(error);
        }
        let has_run_now = outcome?;
        let definition = if has_run_now { vm.describe_script(id) } else { None };
        let Some(definition) = definition else { return Ok(Vec::new()) };
        vm.files.borrow_mut().set_script(id, scripts[0], definition);
        Ok(vec![ScriptChange::Defined(scripts[0], definition)])
    }

    /// A script has new code if a file that it requires has. It may also have gained or lost an `OnUpdate` that it
    /// inherits from a file which it does not require.
    fn finish(self: Box<Self>) -> Vec<ScriptChange> {
        let mut changes = Vec::new();
        if self.reloaded.is_empty() {
            return changes;
        }
        let vm = self.vm;
        let users = vm.files.borrow().users_of(&self.reloaded);
        let count = vm.files.borrow().all.len();
        for id in 0..count {
            let Some(script) = vm.files.borrow()[id].script else { continue };
            let Some(definition) = vm.describe_script(id) else { continue };
            let mut files = vm.files.borrow_mut();
            if users.contains(&id) || definition.has_update != files[id].has_update {
                files.set_script(id, script, definition);
                changes.push(ScriptChange::Defined(script, definition));
            }
        }
        changes
    }
}

impl Vm {
    pub(super) fn check_syntax(&self, source: &Source) -> Result<()> {
        self.enter(|stack| compile(stack, source)).map_err(|error| in_file(error, source))
    }

    fn remove_file(&self, source: SourceId) {
        let Some(id) = self.files.borrow().of_source(source) else { return };
        let mut files = self.files.borrow_mut();
        let is_used = files[id].instances > 0 || files[id].users.iter().any(|user| !files[*user].is_gone);
        let file = &mut files[id];
        (file.is_gone, file.next, file.has_run) = (true, None, file.has_run && is_used);
        let tasks = std::mem::take(&mut file.tasks);
        drop(files);
        tasks.into_iter().for_each(|task| drop(self.runtime().stop_task(task)));
        if !is_used {
            let _ = self.bookkeeping(|stack| {
                stack.push_nil();
                stack.set_entry(Root::Modules, id as i64)?;
                stack.push_integer(id as i64);
                stack.call_core("unload", 1, 0)?;
                Ok(())
            });
        }
    }

    /// Runs the version that is waiting, and returns whether there was one.
    pub(super) fn run_file(&self, id: FileId) -> Result<bool> {
        let Some(source) = self.files.borrow_mut()[id].next.take() else { return Ok(false) };
        self.files.borrow_mut().running.push(Run { file: id, tasks: Vec::new() });
        let outcome =
            self.runtime().callback(None, || self.set_up(|stack| self.run_top_level(stack, id, &source)));

        let mut files = self.files.borrow_mut();
        let tasks = files.running.pop().map(|run| run.tasks).unwrap_or_default();
        let file = &mut files[id];
        let (kept, dropped) = if outcome.is_ok() {
            (tasks, std::mem::take(&mut file.tasks))
        } else {
            (std::mem::take(&mut file.tasks), tasks)
        };
        dropped
            .iter()
            .filter(|task| !kept.contains(task))
            .for_each(|task| drop(self.runtime().stop_task(*task)));
        file.tasks = kept;
        let outcome = outcome.map_err(|error| in_file(error, &source));
        file.failure = outcome.clone().err();
        if outcome.is_ok() {
            (file.source, file.has_run, file.is_gone, file.annotations) =
                (source, true, false, OnceCell::new());
        }
        outcome.map(|()| true)
    }

    fn run_top_level(&self, stack: Stack, id: FileId, source: &Source) -> Result<()> {
        compile(stack, source)?;
        let chunk = stack.top();
        stack.push_integer(id as i64);
        self.core_step(stack, "begin", 1)?;
        let run = stack.top();
        stack.push_copy(chunk);
        let ran = self.apart(|| {
            stack.push_text(&source.name)?;
            stack.push_text(&source.path)?;
            stack.call(2, 1)?;
            if !stack.is_table(-1) && self.files.borrow()[id].instances > 0 {
                return Err(Error::script(
                    "the file no longer returns its class table, and the script is attached",
                ));
            }
            Ok(())
        });
        if ran.is_err() {
            stack.set_top(run);
            self.core_step(stack, "abort", 1)?;
            return ran;
        }
        self.commit(stack, id)
    }

    /// Takes the run and the value that the file returned off the stack, and merges that into what is live.
    pub(super) fn commit(&self, stack: Stack, id: FileId) -> Result<()> {
        self.core_step(stack, "commit", 2)?;
        self.without_limits(|| stack.set_entry(Root::Modules, id as i64))
    }

    /// Calls the prelude, without limits, with the top `arguments` values. Leaves one result.
    fn core_step(&self, stack: Stack, name: &str, arguments: c_int) -> Result<()> {
        self.without_limits(|| stack.call_core(name, arguments, 1))
    }

    /// The script that a file is, if it has run and is not gone.
    fn describe_script(&self, id: FileId) -> Option<ScriptDefinition> {
        let source = match &self.files.borrow()[id] {
            file if file.has_run && !file.is_gone => file.source.id,
            _ => return None,
        };
        let shape = self.bookkeeping(|stack| {
            let is_class = stack.push_entry(Root::Modules, id as i64) == ffi::LUA_TTABLE;
            stack.push_text("OnUpdate")?;
            stack.call_core("may_have", 2, 1)?;
            Ok((is_class, stack.is_true(-1)))
        });
        let (is_class, has_update) = shape.unwrap_or((true, true));
        let unattachable = (!is_class).then_some("its file does not return a table");
        Some(ScriptDefinition { source, unattachable, has_update })
    }

    /// Tells the runtime of a file that a script has run, by `require` or as a program.
    pub(super) fn define_module(&self, id: FileId) {
        let Some(definition) = self.describe_script(id) else { return };
        let source = self.files.borrow()[id].source.clone();
        let script = self.runtime().define_module(&source.name, definition);
        self.files.borrow_mut().set_script(id, script, definition);
    }
}

/// Names the file in an error that has no place.
fn in_file(error: Error, source: &Source) -> Error {
    if error.file.is_empty() { error.at(&source.path, 0, 0) } else { error }
}
