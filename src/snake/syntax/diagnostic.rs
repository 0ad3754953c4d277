//! Compile errors, and the wording that they share.

use std::fmt;

use crate::snake::bytecode::Position;

/// Errors reported in one run. Past this many, the rest are most likely echoes of the first.
pub const MAX_ERRORS: usize = 100;

/// One compile error. Its line is 0 if it concerns the whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub file: String,
    pub position: Position,
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Position { line: 0, .. } => write!(out, "{}: {}", self.file, self.message),
            Position { line, column, .. } => write!(out, "{}:{line}:{column}: {}", self.file, self.message),
        }
    }
}

/// The errors found so far in one file.
#[derive(Debug)]
pub struct Diagnostics {
    file: String,
    found: Vec<Diagnostic>,
}

impl Diagnostics {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), found: Vec::new() }
    }

    /// Records an error, unless its place already has one.
    pub fn report(&mut self, position: Position, message: impl Into<String>) {
        let same_place = |known: &Diagnostic| {
            (known.position.line, known.position.column) == (position.line, position.column)
        };
        if !self.is_full() && !self.found.iter().any(same_place) {
            self.found.push(Diagnostic { file: self.file.clone(), position, message: message.into() });
        }
    }

    /// Whether more errors would be dropped, so that looking for them is wasted work.
    pub fn is_full(&self) -> bool {
        self.found.len() >= MAX_ERRORS
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn has_error_on(&self, line: u32) -> bool {
        self.found.iter().any(|known| known.position.line == line)
    }

    /// The errors, from the top of the file down.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|error| (error.position.line, error.position.column));
        self.found
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = name.to_lowercase();
    let length = wanted.chars().count();
    // One slip in three characters, as rustc allows. A lone letter resembles every other, so only its case may differ.
    let allowed = if length == 1 { 0 } else { (length / 3).clamp(1, 4) };
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown name: a suggestion, or nothing.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(name, candidates).map(|found| format!("; did you mean `{found}`?")).unwrap_or_default()
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
