//! The two files, in gitignore's syntax, with which a folder says what is not to be loaded with it.

use super::file_types::FileTypes;
use super::folder::Folder;
use super::text::decode;
use crate::runtime::base::Error;
use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub(super) const IGNORE_FILE: &str = ".plaitignore";
const LIBRARIES_FILE: &str = ".plaitlibraries";

pub(super) fn is_rule_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == IGNORE_FILE || name == LIBRARIES_FILE)
}

/// What a file is to the folder that it is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It is loaded with the folder.
    Script,
    /// It runs only when a script asks for it.
    Library,
    Ignored,
}

/// Gives the bytes of the file at a location, if there is one.
pub(super) type ReadIfPresent<'a> = &'a dyn Fn(&Path) -> Option<Vec<u8>>;

/// The rules of one loaded folder. Each file of them is read once, when it is first needed.
pub(super) struct Rules<'a> {
    root: &'a Folder,
    types: &'a FileTypes,
    read: ReadIfPresent<'a>,
    /// By the path of a folder below the root.
    folders: HashMap<PathBuf, Rc<FolderRules>>,
    /// For the lines that are no patterns. The other lines still count.
    pub errors: Vec<Error>,
}

#[derive(Clone, Default)]
struct FolderRules {
    ignored: Patterns,
    libraries: Patterns,
}

/// The patterns of one kind that apply inside a folder.
#[derive(Clone, Default)]
struct Patterns {
    /// The folder itself matches. As in Git, no pattern can take anything in it out again.
    match_everything: bool,
    /// With the folder that each is in, outermost first.
    files: Vec<Rc<(PathBuf, Gitignore)>>,
}

impl Patterns {
    fn matches(&self, relative: &Path, is_folder: bool) -> bool {
        let verdict_of = |(folder, patterns): &(PathBuf, Gitignore)| {
            let found = patterns.matched(relative.strip_prefix(folder).ok()?, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        };
        self.match_everything || self.files.iter().rev().find_map(|file| verdict_of(file)).unwrap_or(false)
    }
}

impl<'a> Rules<'a> {
    pub fn new(root: &'a Folder, types: &'a FileTypes, read: ReadIfPresent<'a>) -> Self {
        Self { root, types, read, folders: HashMap::default(), errors: Vec::new() }
    }

    pub fn role_of(&mut self, file: &Path) -> Role {
        let rules = self.of_folder(file.parent().unwrap_or(Path::new("")));
        if rules.ignored.matches(file, false) {
            return Role::Ignored;
        }
        let can_be_required =
            || self.types.of(file).is_some_and(|found| self.types.info(found.language).has_modules);
        if rules.libraries.matches(file, false) && can_be_required() { Role::Library } else { Role::Script }
    }

    pub fn ignores_folder(&mut self, folder: &Path) -> bool {
        self.of_folder(folder).ignored.match_everything
    }

    fn of_folder(&mut self, folder: &Path) -> Rc<FolderRules> {
        if let Some(known) = self.folders.get(folder) {
            return known.clone();
        }
        let mut rules = Rc::<FolderRules>::default();
        let mut way = PathBuf::new();
        let mut steps = folder.iter();
        loop {
            rules = match self.folders.get(&way) {
                Some(known) => known.clone(),
                None => self.enter(&way, &rules),
            };
            let Some(step) = steps.next() else { return rules };
            way.push(step);
        }
    }

    /// Works out a folder's rules from those of its parent.
    fn enter(&mut self, folder: &Path, parent: &FolderRules) -> Rc<FolderRules> {
        let mut rules = parent.clone();
        rules.ignored.match_everything = parent.ignored.matches(folder, true);
        rules.libraries.match_everything = parent.libraries.matches(folder, true);
        if !rules.ignored.match_everything {
            rules.ignored.files.extend(self.read_patterns(folder, IGNORE_FILE));
            rules.libraries.files.extend(self.read_patterns(folder, LIBRARIES_FILE));
        }

        let rules = Rc::new(rules);
        self.folders.insert(folder.to_owned(), rules.clone());
        rules
    }

    fn read_patterns(&mut self, folder: &Path, name: &str) -> Option<Rc<(PathBuf, Gitignore)>> {
        let relative = folder.join(name);
        let bytes = (self.read)(&self.root.location.join(&relative))?;
        let path = self.root.path.join(relative).to_string_lossy().into_owned();
        let text = decode(&path, &bytes).map_err(|error| self.errors.push(error)).ok()?;

        let bad_pattern = |cause: ignore::Error, line| Error::compile(cause.to_string()).at(&path, line, 0);
        let mut builder = GitignoreBuilder::new(".");
        for (number, line) in (1..).zip(text.lines()) {
            if let Err(cause) = builder.add_line(None, line) {
                self.errors.push(bad_pattern(cause, number));
            }
        }
        let patterns = builder.build().map_err(|cause| self.errors.push(bad_pattern(cause, 0))).ok()?;
        Some(Rc::new((folder.to_owned(), patterns)))
    }
}
