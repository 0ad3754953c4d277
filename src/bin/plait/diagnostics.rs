//! Errors on standard error: `file:line:column: message`, the source line with the place marked, and the traceback.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use plait::runtime::{Error, NO_ENTITY, Source, decode};
use std::io::IsTerminal;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// Prints an error and those that come with it. `loaded` finds a file that the runtime has loaded, by its path.
pub fn print(error: &Error, loaded: &dyn Fn(&str) -> Option<Arc<Source>>) {
    print_all(error.iter(), "", loaded);
}

/// The same for warnings.
pub fn print_warnings(warnings: &[Error], loaded: &dyn Fn(&str) -> Option<Arc<Source>>) {
    print_all(warnings.iter(), "warning: ", loaded);
}

fn print_all<'e>(
    errors: impl Iterator<Item = &'e Error>,
    label: &str,
    loaded: &dyn Fn(&str) -> Option<Arc<Source>>,
) {
    // A file's errors come together, so keeping the last file's text reads each file once.
    let mut quoted_file = None;
    let mut text = String::new();

    for error in errors {
        print_message(error, label);

        if error.line > 0 {
            if quoted_file != Some(&error.file) {
                quoted_file = Some(&error.file);
                text = text_of(&error.file, loaded);
            }
            if let Some(excerpt) = excerpt(error, &text) {
                eprintln!("{excerpt}");
            }
        }

        for call in error.traceback.lines() {
            eprintln!("    {}", call.trim());
        }
    }
}

fn print_message(error: &Error, label: &str) {
    let prefix = if error.file.is_empty() { "plait: " } else { "" };
    let owner = match error.entity {
        NO_ENTITY => String::new(),
        entity => format!(" (script {}, entity {entity})", error.script),
    };
    eprintln!("{prefix}{label}{error}{owner}");
}

/// A file's text, or nothing if it cannot be found.
fn text_of(file: &str, loaded: &dyn Fn(&str) -> Option<Arc<Source>>) -> String {
    if let Some(source) = loaded(file) {
        return source.text().to_owned();
    }

    // Bytecode names its source files, which may still be on disk.
    if !Path::new(file).is_file() {
        return String::new();
    }
    let bytes = std::fs::read(file).unwrap_or_default();
    decode(file, &bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned())
}

/// The error's line of `text`, with the place marked. Gives `None` if that line is blank or missing.
fn excerpt(error: &Error, text: &str) -> Option<String> {
    let line = text.lines().nth(error.line as usize - 1)?;
    if line.trim().is_empty() {
        return None;
    }

    let mark = AnnotationKind::Primary.span(marked_bytes(error, line));
    let snippet = Snippet::source(line).line_start(error.line as usize).annotation(mark);

    let has_colour =
        std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() && !cfg!(windows);
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    Some(renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]))
}

/// The part of its line that an error is about. With no column, that is all but the blanks at either end.
fn marked_bytes(error: &Error, line: &str) -> Range<usize> {
    let Some(first) = error.column.checked_sub(1) else {
        let indent = line.len() - line.trim_start().len();
        return indent..line.trim_end().len();
    };

    let offset_of =
        |character: u32| line.char_indices().nth(character as usize).map_or(line.len(), |(at, _)| at);
    let end = first.saturating_add(error.length.max(1));
    offset_of(first)..offset_of(end)
}
