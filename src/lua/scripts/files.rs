//! What Lua remembers of each file: its versions, who requires it, and the tasks that its top level started.

use crate::lua::scripts::annotations::FieldAnnotations;
use crate::lua::scripts::entry_files::EntryState;
use crate::lua::scripts::function_names::FunctionNames;
use crate::lua::scripts::retry::{Circumstances, MissingModule};
use crate::runtime::{Error, ListenerTarget, ScriptDefinition, ScriptId, Source, SourceId, TaskId};
use foldhash::{HashMap, HashSet};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

/// A file's place in `LuaFiles`, and its key in Lua. A file that takes over from a deleted namesake keeps it.
pub type FileId = usize;

#[derive(Default)]
pub struct LuaFiles {
    /// Snapshots share these two, and each part is copied when it next changes.
    all: Vec<Rc<LuaFile>>,
    lookup: Rc<FileLookup>,
    /// Which file a module's name means, by the file that asks, the file that `package.loaded` has, and the name.
    pub own_modules: HashMap<(FileId, FileId, String), FileId>,
    /// While a load is under way: the modules that have failed in it, each with the files that have been told so.
    pub failed_in_load: Option<HashMap<FileId, HashSet<FileId>>>,
    /// The files whose top-level code is running, innermost last.
    pub running: Vec<TopLevelRun>,
}

#[derive(Clone, Default)]
struct FileLookup {
    by_source: HashMap<SourceId, FileId>,
    by_script: HashMap<ScriptId, FileId>,
    by_name: HashMap<String, FileId>,
    by_path: HashMap<String, FileId>,
}

/// What a snapshot has of the files.
#[derive(Default)]
pub struct SavedFiles {
    all: Vec<Rc<LuaFile>>,
    lookup: Rc<FileLookup>,
}

/// One run of a file's top-level code.
pub struct TopLevelRun {
    pub file: FileId,
    pub source: SourceId,
    /// The tasks that it has asked for so far.
    pub tasks: Vec<TaskId>,
    /// The listeners that end if it fails, each with its event.
    pub listeners: Vec<(String, ListenerTarget)>,
}

/// What a file's top-level code gets in `...`.
#[derive(Clone)]
pub struct ModuleArguments {
    pub name: String,
    pub path: String,
}

#[derive(Clone)]
pub struct LuaFile {
    /// The version that has run, if any has.
    pub source: Arc<Source>,
    /// A version that is waiting to run.
    pub pending: Option<Arc<Source>>,
    pub has_run: bool,
    /// Deleted or unloaded. What it made is kept while instances or other files may refer to it.
    pub is_gone: bool,
    /// Whether `require` has read it, and no load has had it.
    pub is_only_required: bool,
    /// Why `pending` was refused, until the load that offered it has seen that.
    pub failure: Option<Error>,
    /// How things stood when its last run failed.
    pub failed_under: Option<Rc<Circumstances>>,
    /// What its last run required and did not find.
    pub missing_modules: Vec<MissingModule>,
    /// Those of its first run, which every reload gets too.
    pub arguments: Option<ModuleArguments>,
    /// The names that `require` has given its value for.
    pub required_as: HashSet<String>,
    pub instance_count: usize,
    /// The files that require it.
    pub users: HashSet<FileId>,
    /// The files that it requires.
    modules: BTreeSet<FileId>,
    /// The tasks that its top-level code started.
    pub tasks: Vec<TaskId>,
    pub entry_state: EntryState,
    pub script: Option<ScriptId>,
    pub has_update: bool,
    annotations: OnceCell<Rc<FieldAnnotations>>,
    function_names: OnceCell<Rc<FunctionNames>>,
}

impl LuaFile {
    fn new(source: Arc<Source>) -> Self {
        Self {
            source,
            pending: None,
            has_run: false,
            is_gone: false,
            is_only_required: false,
            failure: None,
            failed_under: None,
            missing_modules: Vec::new(),
            arguments: None,
            required_as: HashSet::default(),
            instance_count: 0,
            users: HashSet::default(),
            modules: BTreeSet::new(),
            tasks: Vec::new(),
            entry_state: EntryState::Idle,
            script: None,
            has_update: false,
            annotations: OnceCell::new(),
            function_names: OnceCell::new(),
        }
    }

    /// Makes this version the one that has run.
    pub fn set_current(&mut self, source: Arc<Source>) {
        self.source = source;
        self.has_run = true;
        self.is_gone = false;
        self.annotations = OnceCell::new();
        self.function_names = OnceCell::new();
    }

    /// Whether it has run, and has not been deleted or unloaded since.
    pub fn is_loaded(&self) -> bool {
        self.has_run && !self.is_gone
    }

    pub fn annotations(&self) -> &Rc<FieldAnnotations> {
        self.annotations.get_or_init(|| Rc::new(FieldAnnotations::scan(self.source.text())))
    }

    /// The name of the function that is defined at this line, within those of the functions around it.
    pub fn function_at(&self, line: u32) -> String {
        self.function_names.get_or_init(|| Rc::new(FunctionNames::scan(self.source.text()))).at(line)
    }
}

impl std::ops::Index<FileId> for LuaFiles {
    type Output = LuaFile;
    fn index(&self, id: FileId) -> &LuaFile {
        &self.all[id]
    }
}

impl std::ops::IndexMut<FileId> for LuaFiles {
    fn index_mut(&mut self, id: FileId) -> &mut LuaFile {
        Rc::make_mut(&mut self.all[id])
    }
}

impl LuaFiles {
    pub fn save(&self, saved: &mut SavedFiles) {
        saved.all.clone_from(&self.all);
        saved.lookup = self.lookup.clone();
    }

    /// A module that has first run since then is forgotten, and so runs again when it is next required.
    pub fn restore(&mut self, saved: &SavedFiles) {
        self.all.clone_from(&saved.all);
        if !Rc::ptr_eq(&self.lookup, &saved.lookup) {
            self.lookup = saved.lookup.clone();
            self.own_modules.clear();
        }
    }

    pub fn ids(&self) -> std::ops::Range<FileId> {
        0..self.all.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.all.iter().map(|file| file.source.path.as_str())
    }

    pub fn of_script(&self, script: ScriptId) -> Option<FileId> {
        self.lookup.by_script.get(&script).copied()
    }

    pub fn of_source(&self, source: SourceId) -> Option<FileId> {
        self.lookup.by_source.get(&source).copied()
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.lookup.by_name.contains_key(name)
    }

    /// The file that Lua's errors and tracebacks give this path for.
    pub fn at_path(&self, path: &str) -> Option<FileId> {
        self.lookup.by_path.get(path).copied()
    }

    /// Such a path without the loaded folder, if it is a file's.
    pub fn path_below_folder(&self, path: &str) -> String {
        self.at_path(path).map_or_else(|| path.to_owned(), |id| format!("{}.lua", self[id].source.name))
    }

    /// The file whose top-level code this task is running.
    pub fn of_entry_task(&self, task: TaskId) -> Option<FileId> {
        self.all.iter().position(|file| file.entry_state == EntryState::Running(task))
    }

    /// That of the version which is running its top-level code, or else of the one that has run. They differ if a file
    /// has taken over from a deleted namesake.
    pub fn latest_source_of(&self, id: FileId) -> SourceId {
        self.running.iter().rfind(|run| run.file == id).map_or(self.all[id].source.id, |run| run.source)
    }

    pub fn is_running(&self, id: FileId) -> bool {
        self.running.iter().any(|run| run.file == id)
    }

    /// Takes note of a version that is to run, unless it has run or is running.
    pub fn offer(&mut self, source: &Arc<Source>) -> FileId {
        let id = self.find_or_add(source);
        let is_running = self.is_running(id);
        let file = Rc::make_mut(&mut self.all[id]);
        let is_current = file.is_loaded() && Arc::ptr_eq(&file.source, source);
        if !is_running && !is_current {
            file.pending = Some(source.clone());
            file.failure = None;
        }

        let lookup = Rc::make_mut(&mut self.lookup);
        lookup.by_source.remove(&file.source.id);
        lookup.by_source.insert(source.id, id);
        lookup.by_path.insert(source.path.clone(), id);
        // Some folder may now have a module of its own.
        self.own_modules = HashMap::default();
        let is_name_free = lookup.by_name.get(&source.name).is_none_or(|other| self.all[*other].is_gone);
        if is_name_free {
            lookup.by_name.insert(source.name.clone(), id);
        }
        id
    }

    fn find_or_add(&mut self, source: &Arc<Source>) -> FileId {
        let deleted_namesake =
            self.lookup.by_name.get(&source.name).copied().filter(|id| self.all[*id].is_gone);
        if let Some(id) = self.of_source(source.id).or(deleted_namesake) {
            return id;
        }
        self.all.push(Rc::new(LuaFile::new(source.clone())));
        self.all.len() - 1
    }

    pub fn set_script(&mut self, id: FileId, script: ScriptId, definition: ScriptDefinition) {
        Rc::make_mut(&mut self.lookup).by_script.insert(script, id);
        self[id].script = Some(script);
        self[id].has_update = definition.has_update;
    }

    /// Makes a module run again when it is next required, as if for the first time.
    pub fn forget_module(&mut self, id: FileId) {
        let forgotten = LuaFile::new(self[id].source.clone());
        if let Some(script) = std::mem::replace(&mut self[id], forgotten).script {
            Rc::make_mut(&mut self.lookup).by_script.remove(&script);
        }
        for other in self.ids() {
            self[other].users.remove(&id);
            self[other].modules.remove(&id);
        }
    }

    pub fn add_user(&mut self, module: FileId, user: FileId) {
        if !self[module].users.contains(&user) {
            self[module].users.insert(user);
            self[user].modules.insert(module);
        }
    }

    /// The files that this one requires.
    pub fn required_by(&self, user: FileId) -> impl Iterator<Item = FileId> {
        self.all[user].modules.iter().copied()
    }

    /// The same at any remove.
    pub fn dependencies_of(&self, user: FileId) -> BTreeSet<FileId> {
        let mut found = BTreeSet::new();
        let mut unvisited = vec![user];
        while let Some(id) = unvisited.pop() {
            unvisited.extend(self.required_by(id).filter(|module| found.insert(*module)));
        }
        found
    }

    /// Every file that requires one of these, at any remove.
    pub fn users_of(&self, files: &[FileId]) -> HashSet<FileId> {
        let mut found = HashSet::default();
        let mut unvisited = files.to_vec();
        while let Some(id) = unvisited.pop() {
            for &user in &self.all[id].users {
                let is_new = found.insert(user);
                if is_new {
                    unvisited.push(user);
                }
            }
        }
        found
    }
}
