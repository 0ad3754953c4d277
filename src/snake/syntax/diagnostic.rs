//! Compile errors, and the list that collects a file's errors.

use std::fmt;

use super::{LineIndex, Span, Underline};

/// The most errors reported for one file. Past this many, the rest are most likely echoes of the first.
pub const MAX_ERRORS: usize = 100;

/// One compile error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub file: String,
    /// All of what is wrong, which may be several lines. It is `None` if the error concerns the whole file, or if the
    /// input was bytecode, which has no text.
    pub span: Option<Span>,
    /// What the printed message points at. Its line is 0 if the error concerns the whole file.
    pub underline: Underline,
    pub message: String,
}

impl Diagnostic {
    pub fn for_whole_file(file: &str, message: String) -> Self {
        Self { file: file.to_owned(), span: None, underline: Underline::default(), message }
    }

    fn line_and_column(&self) -> (u32, u32) {
        (self.underline.line, self.underline.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.underline {
            Underline { line: 0, .. } => write!(out, "{}: {}", self.file, self.message),
            Underline { line, column, .. } => write!(out, "{}:{line}:{column}: {}", self.file, self.message),
        }
    }
}

/// The errors found so far in one file, with the index of that file's lines.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    file: String,
    lines: LineIndex,
    found: Vec<Diagnostic>,
    /// How many errors may be held. It is above [`MAX_ERRORS`] only during a second pass.
    limit: usize,
    /// How many of the errors are from before [`Self::begin_first_pass`].
    earlier_count: usize,
}

impl Diagnostics {
    pub fn new(file: &str, text: &str) -> Self {
        Self {
            file: file.to_owned(),
            lines: LineIndex::new(text),
            found: Vec::new(),
            limit: MAX_ERRORS,
            earlier_count: 0,
        }
    }

    pub fn lines(&self) -> &LineIndex {
        &self.lines
    }

    /// Records an error, unless one already points at the same place.
    pub fn report(&mut self, span: Span, message: impl Into<String>) {
        self.report_with_focus(span, span, message);
    }

    /// Records an error about all of `span`, whose printed message points at `focus`.
    pub fn report_with_focus(&mut self, span: Span, focus: Span, message: impl Into<String>) {
        self.record(Some(span), self.lines.underline(focus), message.into());
    }

    pub fn report_for_whole_file(&mut self, message: String) {
        self.record(None, Underline::default(), message);
    }

    pub(super) fn record(&mut self, span: Option<Span>, underline: Underline, message: String) {
        let place = (underline.line, underline.column);
        if self.is_full() || self.found.iter().any(|known| known.line_and_column() == place) {
            return;
        }
        self.found.push(Diagnostic { file: self.file.clone(), span, underline, message });
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Whether more errors would be dropped, so that looking for them is wasted work.
    pub fn is_full(&self) -> bool {
        self.found.len() >= self.limit
    }

    pub(super) fn has_error_on_line(&self, line: u32) -> bool {
        self.found.iter().any(|known| known.underline.line == line)
    }

    /// Starts the first of two passes over the same text. If together they find too many errors, those nearest the top
    /// of the file are kept, whichever pass found them.
    pub fn begin_first_pass(&mut self) {
        self.earlier_count = self.found.len();
    }

    /// Gives the second pass as much room for errors as the first had.
    pub fn begin_second_pass(&mut self) {
        self.limit += self.found.len() - self.earlier_count;
    }

    pub fn merge_passes(&mut self) {
        self.limit = MAX_ERRORS;
        self.found[self.earlier_count..].sort_by_key(Diagnostic::line_and_column);
        self.found.truncate(MAX_ERRORS);
    }

    /// Whether an error has been found inside `span` since [`Self::begin_first_pass`].
    pub fn has_recent_error_in(&self, span: Span) -> bool {
        let recent = &self.found[self.earlier_count..];
        recent.iter().filter_map(|known| known.span).any(|known| span.contains(known))
    }

    /// The errors, from the top of the file down.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(Diagnostic::line_and_column);
        self.found
    }
}
