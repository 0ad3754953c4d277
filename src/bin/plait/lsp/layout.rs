//! Finds the projects of a workspace: the folders that each loads, and its engine's declarations.

use super::documents::{Documents, is_script};
use super::survey::{IGNORE_FILE, Survey, has_declarations};
use super::uri::normalized;
use crate::ide::Scripts;
use crate::settings::{PROJECT_FILE, Settings};
use plait::runtime::Error;
use plait::snake::driver::{Input, MODULE_EXTENSIONS, module_files, paths_in};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const DECLARATIONS_HEADING: &str = "plait declarations";

/// The same settings with the one name that the server has for each file. Their paths are absolute.
pub fn with_plain_paths(Settings { api, scripts }: Settings) -> Settings {
    Settings {
        api: api.as_deref().map(normalized),
        scripts: scripts.iter().map(|path| normalized(path)).collect(),
    }
}

#[derive(Clone, PartialEq)]
pub struct Plan {
    pub scripts: Scripts,
    /// With none, the engine is that of `plait run`.
    pub api: Option<PathBuf>,
}

/// One look at the disk.
pub struct Layout<'a> {
    documents: &'a Documents,
    workspace: Vec<PathBuf>,
    /// The editor's, which come before any project's own.
    settings: &'a Settings,
    /// Each `plait.json`, by its folder.
    project_files: BTreeMap<PathBuf, Settings>,
    pub survey: Survey,
    pub errors: Vec<Error>,
}

impl<'a> Layout<'a> {
    pub fn new(documents: &'a Documents, workspace: &[PathBuf], settings: &'a Settings) -> Self {
        let workspace = if workspace.is_empty() { workspace_around(documents) } else { workspace.to_vec() };
        let mut survey = Survey::default();
        for folder in workspace.iter().chain(&settings.scripts) {
            survey.add_folder(folder);
        }
        let mut layout = Self {
            documents,
            workspace,
            settings,
            project_files: BTreeMap::new(),
            survey,
            errors: Vec::new(),
        };
        layout.read_project_files();
        layout
    }

    /// Those in the workspace, and the nearest above it or above an open file.
    fn read_project_files(&mut self) {
        let below = self.survey.files().into_iter().filter(|file| file.ends_with(PROJECT_FILE));
        let mut files: BTreeSet<_> = below.map(Path::to_owned).collect();
        let open = self.documents.scripts().filter_map(|(path, _)| path.parent());
        for start in self.workspace.iter().map(PathBuf::as_path).chain(open).filter(|path| path.is_absolute())
        {
            files.extend(
                start.ancestors().map(|folder| folder.join(PROJECT_FILE)).find(|it| self.survey.add_file(it)),
            );
        }

        for file in files {
            let folder = file.parent().unwrap_or(&file).to_owned();
            let read = self.documents.read(&file).and_then(|text| Settings::of_file(&file, &text));
            let mut settings = read.map(with_plain_paths).unwrap_or_else(|error| {
                self.errors.push(error);
                Settings::default()
            });
            if settings.scripts.is_empty() {
                settings.scripts.push(folder.clone());
            }
            for scripts in &settings.scripts {
                self.survey.add_folder(scripts);
            }
            self.project_files.insert(folder, settings);
        }
    }

    pub fn plans(&mut self) -> Vec<Plan> {
        let mut projects = vec![Settings { api: None, scripts: self.settings.scripts.clone() }];
        if self.settings.scripts.is_empty() {
            projects = self.project_files.values().cloned().collect();
            let guessed = self.guess_script_folders().into_iter();
            projects.extend(guessed.map(|folder| Settings { api: None, scripts: vec![folder] }));
        }
        let plan_of = |Settings { api, scripts }| {
            let api = self.declarations_for(&scripts[0], api);
            Plan { scripts: Scripts::Folders(scripts), api }
        };
        projects.into_iter().map(plan_of).collect()
    }

    /// For an open file that is in none of the projects.
    pub fn plan_of_loose_file(&mut self, file: &Path) -> Plan {
        let folder = file.parent().filter(|folder| folder.is_absolute());
        let mut beside = None;
        if let Some(folder) = folder {
            self.survey.add_file(folder);
            let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            beside = entries.filter(|path| self.is_declaration_file(path)).min();
        }
        let folder = folder.or(self.workspace.first().map(PathBuf::as_path)).unwrap_or(file).to_owned();
        let named = self.project_file_above(&folder).and_then(|settings| settings.api.clone());
        Plan {
            scripts: Scripts::File(file.to_owned()),
            api: self.declarations_for(&folder, named.or(beside)),
        }
    }

    fn project_file_above(&self, folder: &Path) -> Option<&Settings> {
        folder.ancestors().find_map(|folder| self.project_files.get(folder))
    }

    /// `named` is the one that the project itself names.
    fn declarations_for(&mut self, folder: &Path, named: Option<PathBuf>) -> Option<PathBuf> {
        let nearest = || {
            let distance = |file: &&Path| {
                let shared =
                    file.components().zip(folder.components()).take_while(|(own, other)| own == other);
                (std::cmp::Reverse(shared.count()), file.components().count())
            };
            let found = self.survey.files().into_iter().filter(|file| self.is_declaration_file(file));
            found.min_by_key(distance).map(Path::to_owned)
        };
        let above = || self.project_file_above(folder)?.api.clone();
        let file = self.settings.api.clone().or(named).or_else(above).or_else(nearest)?;
        self.survey.add_file(&file);
        Some(file)
    }

    /// Other tools have files with the same extension.
    fn is_declaration_file(&self, path: &Path) -> bool {
        let has_heading =
            |text: String| text.lines().any(|line| line.trim().starts_with(DECLARATIONS_HEADING));
        has_declarations(path) && path.is_file() && self.documents.read(path).is_ok_and(has_heading)
    }

    /// For the scripts that no `plait.json` speaks for.
    fn guess_script_folders(&self) -> Vec<PathBuf> {
        let mut files = self.survey.files();
        files.extend(self.documents.scripts().map(|(path, _)| path));

        let mut folders = Vec::new();
        for root in &self.workspace {
            let is_spoken_for = |file: &Path| {
                self.project_files.iter().any(|(folder, settings)| {
                    folder.starts_with(root) && file.starts_with(folder)
                        || settings.scripts.iter().any(|scripts| file.starts_with(scripts))
                })
            };
            let own =
                files.iter().filter(|file| is_script(file) && file.starts_with(root) && !is_spoken_for(file));
            self.add_script_folders(root, &Vec::from_iter(own.copied()), &mut folders);
        }
        folders
    }

    /// The scripts are sorted, and are all below the folder. That is one to load if it has a script or rules of its own, or
    /// if an import is found from it, or if nothing says otherwise.
    fn add_script_folders(&self, folder: &Path, scripts: &[&Path], found: &mut Vec<PathBuf>) {
        let child_of =
            |script: &Path| script.strip_prefix(folder).ok()?.iter().next().map(|it| folder.join(it));
        let children: Vec<_> = scripts.chunk_by(|one, other| child_of(one) == child_of(other)).collect();
        let has_own_script = scripts.iter().any(|script| script.parent() == Some(folder));
        let is_it = has_own_script
            || !scripts.is_empty() && folder.join(IGNORE_FILE).is_file()
            || match self.highest_import_root(folder, scripts) {
                Some(root) => root == folder,
                None => children.len() > 1,
            };
        if is_it {
            return found.push(folder.to_owned());
        }
        for below in children {
            self.add_script_folders(&child_of(below[0]).unwrap_or_default(), below, found);
        }
    }

    /// `folder` if one of the scripts' imports is found from there, or else a lower one from which one is.
    fn highest_import_root<'p>(&self, folder: &Path, scripts: &[&'p Path]) -> Option<&'p Path> {
        let mut found = None;
        for &script in scripts {
            for import in imports_in(script, &self.documents.read(script).unwrap_or_default()) {
                let names = files_for(&import);
                let has_it = |root: &&Path| {
                    names.iter().any(|name| scripts.binary_search(&root.join(name).as_path()).is_ok())
                };
                let roots = script.ancestors().skip(1).take_while(|root| root.starts_with(folder));
                found = roots.filter(has_it).last().or(found);
                if found == Some(folder) {
                    return found;
                }
            }
        }
        found
    }
}

/// For an editor that names no workspace: the folder from which each open file's imports are found, or else its own.
fn workspace_around(documents: &Documents) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (script, text) in documents.scripts().filter(|(script, _)| script.is_absolute()) {
        let names: Vec<_> = imports_in(script, text).iter().flat_map(|import| files_for(import)).collect();
        let has_import = |root: &&Path| names.iter().any(|name| root.join(name).is_file());
        folders.extend(script.ancestors().skip(1).find(has_import).or(script.parent()).map(Path::to_owned));
    }
    // A home folder is no project, and would take long to list.
    let home = std::env::home_dir().unwrap_or_default();
    folders.retain(|folder| !home.starts_with(folder));
    folders.sort();
    folders.dedup_by(|later, earlier| later.starts_with(earlier));
    folders
}

/// What a module's file may be called.
fn files_for(import: &str) -> Vec<String> {
    MODULE_EXTENSIONS.iter().flat_map(|extension| module_files(import, extension)).collect()
}

pub fn imports_in(script: &Path, text: &str) -> Vec<String> {
    paths_in(&Input::text(&script.to_string_lossy(), text))
}
