//! The projects that the editor has open, kept in step with its documents and with the disk.

use super::client::show_error;
use super::documents::{Documents, is_script};
use super::layout::{Layout, Plan, imports_in};
use super::positions::{Encoding, Lines};
use super::survey::Watcher;
use crate::ide::{Engine, FileId, Problem, Project, Scripts};
use crate::settings::Settings;
use foldhash::HashMap;
use plait::runtime::{Api, Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub struct OpenProject {
    pub plan: Plan,
    pub project: Project,
}

impl OpenProject {
    /// How good a claim it has to a file that several projects have. The nearest folder wins.
    fn claim_to(&self, path: &Path) -> Option<usize> {
        self.project.file_at(path)?;
        match &self.plan.scripts {
            Scripts::File(file) => (file == path).then_some(0),
            Scripts::Folders(folders) => {
                folders.iter().filter(|folder| path.starts_with(folder)).map(|it| it.iter().count()).max()
            }
        }
    }
}

/// A declaration file as it was last read.
struct Declarations {
    text: Result<String>,
    engine: Result<Rc<Engine>>,
}

pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub documents: Documents,
    pub projects: Vec<OpenProject>,
    pub encoding: Encoding,
    settings: Settings,
    default_engine: Rc<Engine>,
    declarations: HashMap<PathBuf, Declarations>,
    /// The faults in the settings and the declarations, and the folders that cannot be read.
    set_up_errors: Vec<Error>,
    watcher: Watcher,
    /// Whether the projects have to be found and read again.
    is_stale: bool,
}

impl Workspace {
    pub fn new(
        folders: Vec<PathBuf>,
        settings: Settings,
        encoding: Encoding,
        default_engine: Engine,
        watcher: Watcher,
    ) -> Self {
        Self {
            folders,
            documents: Documents::default(),
            projects: Vec::new(),
            encoding,
            settings,
            default_engine: Rc::new(default_engine),
            declarations: HashMap::default(),
            set_up_errors: Vec::new(),
            watcher,
            is_stale: true,
        }
    }

    /// Makes the next [`Self::update`] look at the disk.
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// An open document has been changed.
    pub fn note_edit(&mut self, path: &Path) {
        let Some(document) = self.documents.get(path) else { return };
        // Only an edit of source is sure to bring no other file with it, as assembly brings copies of modules.
        self.is_stale |= !is_script(path) || path.extension().is_some_and(|extension| extension != "snk");
        let imports = BTreeSet::from_iter(imports_in(path, &document.text));
        for OpenProject { project, .. } in &mut self.projects {
            let Some(file) = project.file_at(path) else { continue };
            // The imports are what a folder of scripts is guessed from.
            self.is_stale |= imports != project.graph.nodes[file].imports.keys().cloned().collect();
            project.edit(path, &document.text);
        }
    }

    /// Brings the projects up to date. It checks no file.
    pub fn update(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            self.reload();
        }
        for open in &mut self.projects {
            open.project.refresh();
        }
    }

    fn reload(&mut self) {
        let mut layout = Layout::new(&self.documents, &self.folders, &self.settings);
        let mut loader = Loader {
            documents: &self.documents,
            default_engine: &self.default_engine,
            old_projects: std::mem::take(&mut self.projects),
            old_declarations: std::mem::take(&mut self.declarations),
            declarations: HashMap::default(),
        };
        self.projects = layout.plans().into_iter().map(|plan| loader.load(plan)).collect();
        for (path, _) in self.documents.scripts() {
            if self.projects.iter().all(|open| open.claim_to(path).is_none()) {
                let loose = loader.load(layout.plan_of_loose_file(path));
                for file in loose.project.files() {
                    layout.survey.add_file(&loose.project.path(file));
                }
                self.projects.push(loose);
            }
        }
        self.declarations = loader.declarations;
        self.watcher.watch(layout.survey);

        let mut errors = layout.errors;
        errors.extend(self.declarations.values().filter_map(|read| read.engine.clone().err()));
        let read_errors = self.projects.iter().flat_map(|open| open.project.read_errors());
        errors.extend(read_errors.filter(|error| !Path::new(&error.file).is_file()).cloned());
        for error in errors.iter().filter(|error| !self.set_up_errors.contains(error)) {
            show_error(error.to_string());
        }
        self.set_up_errors = errors;
    }

    fn owner_index(&self, path: &Path) -> Option<usize> {
        let claims =
            self.projects.iter().enumerate().filter_map(|(index, open)| Some((open.claim_to(path)?, index)));
        claims.max().map(|(_, index)| index)
    }

    /// The project that a file belongs to.
    pub fn owner_of(&self, path: &Path) -> Option<(&OpenProject, FileId)> {
        let open = &self.projects[self.owner_index(path)?];
        Some((open, open.project.file_at(path)?))
    }

    /// The lines of one of a project's files.
    pub fn lines<'p>(&self, project: &'p Project, file: FileId) -> Lines<'p> {
        let editors = self.documents.get(&project.path(file)).map_or("", |document| &document.text);
        Lines::new(project.source(file).text(), self.encoding).after_marks_of(editors)
    }

    /// Checks all that a file's problems depend on. Gives whether there was anything to do.
    pub fn check_for(&mut self, path: &Path) -> bool {
        let Some(project) = self.owner_index(path).map(|index| &mut self.projects[index].project) else {
            return false;
        };
        let unchecked = project.file_at(path).map_or(Vec::new(), |file| project.unchecked_for(file));
        for &file in &unchecked {
            project.check(file);
        }
        !unchecked.is_empty()
    }

    /// Checks any one file that needs it. Gives whether there was one.
    pub fn check_next(&mut self) -> bool {
        let mut projects = self.projects.iter_mut().map(|open| &mut open.project);
        let next = projects.find_map(|project| Some((project.unchecked()?, project)));
        next.map(|(file, project)| project.check(file)).is_some()
    }

    /// The problems of the files that are wanted and have any.
    pub fn problems(&self, is_wanted: impl Fn(&Path) -> bool) -> BTreeMap<PathBuf, Vec<Problem>> {
        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, OpenProject { project, .. }) in self.projects.iter().enumerate() {
            let problems_of = project.problems();
            for file in project.files().filter(|&file| is_wanted(Path::new(&project.source(file).path))) {
                let problems = problems_of(file);
                if !problems.is_empty() && self.owner_index(&project.path(file)) == Some(index) {
                    found.insert(project.path(file), problems);
                }
            }
        }

        let read_errors = self.projects.iter().flat_map(|open| open.project.read_errors());
        for problem in read_errors.chain(&self.set_up_errors).flat_map(Problem::errors) {
            let path = PathBuf::from(&problem.error.file);
            if is_wanted(&path) && (path.is_file() || self.documents.get(&path).is_some()) {
                let known = found.entry(path).or_default();
                if !known.contains(&problem) {
                    known.push(problem);
                }
            }
        }
        found
    }
}

/// Makes projects, from what is still good of the old ones.
struct Loader<'a> {
    documents: &'a Documents,
    default_engine: &'a Rc<Engine>,
    old_projects: Vec<OpenProject>,
    old_declarations: HashMap<PathBuf, Declarations>,
    declarations: HashMap<PathBuf, Declarations>,
}

impl Loader<'_> {
    fn load(&mut self, plan: Plan) -> OpenProject {
        let engine = plan.api.as_deref().and_then(|file| self.engine_in(file));
        let engine = engine.unwrap_or_else(|| self.default_engine.clone());
        let is_same = |old: &OpenProject| old.plan == plan && Rc::ptr_eq(&old.project.engine, &engine);
        let mut project = match self.old_projects.iter().position(is_same) {
            Some(index) => self.old_projects.swap_remove(index).project,
            None => Project::new(engine),
        };
        project.read(&plan.scripts, &Vec::from_iter(self.documents.scripts()));
        OpenProject { plan, project }
    }

    fn engine_in(&mut self, file: &Path) -> Option<Rc<Engine>> {
        let read = self.declarations.entry(file.to_owned()).or_insert_with(|| {
            let text = self.documents.read(file);
            self.old_declarations.remove(file).filter(|old| old.text == text).unwrap_or_else(|| {
                let api = text.clone().and_then(|text| Api::from_text(&file.to_string_lossy(), &text));
                Declarations { text, engine: api.map(|api| Rc::new(Engine::new(Arc::new(api)))) }
            })
        });
        read.engine.clone().ok()
    }
}
