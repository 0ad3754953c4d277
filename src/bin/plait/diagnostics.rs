//! Errors on standard error: `file:line:column: message`, the source line with the place marked, and the traceback.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use plait::runtime::{Error, NO_ENTITY, Source, decode};
use std::io::IsTerminal;
use std::sync::Arc;

pub fn print(error: &Error, loaded: &dyn Fn(&str) -> Option<Arc<Source>>) {
    let mut quoted: Option<(&str, String)> = None;
    for error in error.iter() {
        let owner = match error.entity {
            NO_ENTITY => String::new(),
            entity => format!(" (script {}, entity {entity})", error.script),
        };
        eprintln!("{}{error}{owner}", if error.file.is_empty() { "plait: " } else { "" });
        if error.line > 0 {
            quoted.take_if(|(file, _)| *file != error.file);
            let (_, text) = quoted.get_or_insert_with(|| (&error.file, text_of(&error.file, loaded)));
            excerpt(error, text).inspect(|excerpt| eprintln!("{excerpt}"));
        }
        error.traceback.lines().for_each(|call| eprintln!("    {}", call.trim()));
    }
}

/// Bytecode names its source files, which may still be on disk.
fn text_of(file: &str, loaded: &dyn Fn(&str) -> Option<Arc<Source>>) -> String {
    let on_disk = || {
        let bytes = std::fs::read(file).ok().filter(|_| std::path::Path::new(file).is_file())?;
        Some(decode(file, &bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()))
    };
    loaded(file).map(|source| source.text().to_owned()).or_else(on_disk).unwrap_or_default()
}

fn excerpt(error: &Error, text: &str) -> Option<String> {
    let line = text.lines().nth(error.line as usize - 1).filter(|line| !line.trim().is_empty())?;
    let offset =
        |characters: u32| line.char_indices().nth(characters as usize).map_or(line.len(), |(at, _)| at);
    let span = match error.column {
        0 => line.len() - line.trim_start().len()..line.trim_end().len(),
        column => offset(column - 1)..offset((column - 1).saturating_add(error.length.max(1))),
    };
    let snippet =
        Snippet::source(line).line_start(error.line as usize).annotation(AnnotationKind::Primary.span(span));
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() && !cfg!(windows);
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    Some(renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]))
}
