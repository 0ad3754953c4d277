//! Checks a project's files one at a time, and gathers their errors and warnings as `plait check` does.

use super::{FileId, Project};
use plait::runtime::Error;
use plait::snake::driver::broken_module;
use plait::snake::{CheckedFile, check_file};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What came of checking one file by itself.
pub struct Verdict(Result<CheckedFile, Error>);

impl Verdict {
    pub fn is_clean(&self) -> bool {
        self.0.as_ref().is_ok_and(|checked| checked.warnings.is_empty())
    }
}

#[derive(Clone, PartialEq)]
pub struct Problem {
    pub error: Error,
    pub is_warning: bool,
}

impl Problem {
    /// One for each of the errors that come together.
    pub fn errors(error: &Error) -> impl Iterator<Item = Self> {
        error.iter().map(|one| {
            let mut error = Error::compile(&one.message).at(&one.file, one.line, one.column);
            error.length = one.length;
            Self { error, is_warning: false }
        })
    }
}

impl Project {
    /// A file that has yet to be checked.
    pub fn unchecked(&self) -> Option<FileId> {
        self.verdicts.iter().position(Option::is_none)
    }

    /// All such among the files that this one's problems depend on, which are itself and all that it imports.
    pub fn unchecked_for(&self, file: FileId) -> Vec<FileId> {
        let needed = self.unchecked().map(|_| self.graph.with_imports(file));
        needed.into_iter().flatten().filter(|&needed| self.verdicts[needed].is_none()).collect()
    }

    pub fn check(&mut self, file: FileId) {
        let check = || check_file(&self.graph, file, &self.engine.api, &self.engine.names);
        let checked = catch_unwind(AssertUnwindSafe(check))
            .unwrap_or_else(|panic| Err(Error::from_panic(panic).at(&self.source(file).path, 0, 0)));
        self.verdicts[file] = Some(Verdict(checked));
    }

    /// The errors for the files that cannot be read.
    pub fn read_errors(&self) -> &[Error] {
        &self.sources.errors
    }

    /// The problems of each file. They are complete for one that has nothing [unchecked](Self::unchecked_for).
    pub fn problems(&self) -> impl Fn(FileId) -> Vec<Problem> {
        let distances = self.distances_from_errors();
        move |file| match &self.verdicts[file] {
            None => Vec::new(),
            Some(Verdict(Err(error))) => Problem::errors(error).collect(),
            Some(Verdict(Ok(checked))) => {
                let is_nearer = |path: &str| {
                    self.graph.target_of(file, path).is_some_and(|module| distances[module] < distances[file])
                };
                if let Some(import) = checked.imports.iter().find(|import| is_nearer(&import.path)) {
                    let (path, place) = (&self.source(file).path, import.position);
                    let mut error = Error::compile(broken_module(&import.path));
                    error.length = place.length;
                    return Problem::errors(&error.at(path, place.line, place.column)).collect();
                }
                checked
                    .warnings
                    .iter()
                    .map(|error| Problem { error: error.clone(), is_warning: true })
                    .collect()
            }
        }
    }

    /// How many imports lead from each file to one that has errors, or `usize::MAX` if none do.
    fn distances_from_errors(&self) -> Vec<usize> {
        let mut distances = vec![usize::MAX; self.verdicts.len()];
        let has_errors = |file: &FileId| matches!(self.verdicts[*file], Some(Verdict(Err(_))));
        let mut reached: Vec<_> = self.files().filter(has_errors).collect();
        if reached.is_empty() {
            return distances;
        }

        let mut users = vec![Vec::new(); distances.len()];
        for user in self.files() {
            for module in self.graph.imports_of(user) {
                users[module].push(user);
            }
        }
        let mut distance = 0;
        while !reached.is_empty() {
            let mut next = Vec::new();
            for file in reached {
                if distances[file] == usize::MAX {
                    distances[file] = distance;
                    next.extend(&users[file]);
                }
            }
            (reached, distance) = (next, distance + 1);
        }
        distances
    }
}
