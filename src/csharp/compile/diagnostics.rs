//! Reads a C# compiler's messages. Both compilers write `file(line,column): error CS0000: text`.

use crate::runtime::{Error, Source};
use std::sync::Arc;

/// The compiler sees each source under this name and a number, so that no path of the user's is ever an argument.
/// The weaver knows it too.
const STEM: &str = "plait-source-";

pub fn stand_in_name(position: usize) -> String {
    format!("{STEM}{position}.cs")
}

/// Replaces each stand-in in `text`, and the folder before it, with the source's own path.
pub fn restore_paths(text: &str, paths: &[String]) -> String {
    let mut restored = String::new();
    let mut rest = text;
    while let Some((before, position, after)) = split_at_stand_in(rest)
        && let Some(path) = paths.get(position)
    {
        restored += without_trailing_folder(before);
        restored += path;
        rest = after;
    }
    restored + rest
}

/// Finds the first stand-in. Gives the text before it, its source's position, and the text after it.
fn split_at_stand_in(text: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = text.split_once(STEM)?;
    let (number, after) = rest.split_once(".cs")?;
    Some((before, number.parse().ok()?, after))
}

fn without_trailing_folder(text: &str) -> &str {
    /// In a message or a traceback, a path comes after one of these.
    const BEFORE_PATH: [char; 4] = ['(', '\n', '\'', '`'];
    if !text.ends_with(['/', '\\']) {
        return text;
    }
    text.rfind(BEFORE_PATH).map_or("", |index| &text[..=index])
}

/// The errors among a compiler's output. Warnings are left to the IDE.
pub fn parse(output: &str, sources: &[Arc<Source>]) -> Vec<Error> {
    let paths: Vec<_> = sources.iter().map(|source| source.path.clone()).collect();
    let mut errors: Vec<_> = output.lines().filter_map(|line| parse_line(line, sources, &paths)).collect();
    errors.dedup();
    errors
}

fn parse_line(line: &str, sources: &[Arc<Source>], paths: &[String]) -> Option<Error> {
    let (place, rest) = line.split_once("error CS")?;
    // The text of a warning may quote anything.
    if place.contains("warning CS") {
        return None;
    }
    let (code, message) = rest.split_once(": ")?;

    let error = Error::compile(format!("{} (CS{code})", restore_paths(message.trim(), paths)));
    Some(match parse_place(place, sources) {
        Some((source, line, column)) => error.at(&source.path, line, column),
        None => error,
    })
}

/// Reads `file(line,column)`. The column may be missing, and Mono's compiler writes `255+` for a large one.
fn parse_place<'a>(place: &str, sources: &'a [Arc<Source>]) -> Option<(&'a Source, u32, u32)> {
    let (_, position, after_name) = split_at_stand_in(place)?;
    let source = sources.get(position)?;

    let parts = after_name.strip_prefix('(')?.split([',', ')']);
    let mut numbers = parts.map_while(|part| part.trim_end_matches('+').parse::<u32>().ok());
    let line = numbers.next()?;
    let utf16_column = numbers.next().unwrap_or(0);
    Some((source, line, column_in_characters(source, line, utf16_column)))
}

/// Compilers count UTF-16 units, and errors count characters. Both count from 1, and have 0 for unknown.
fn column_in_characters(source: &Source, line: u32, utf16_column: u32) -> u32 {
    let Some(units_before) = utf16_column.checked_sub(1) else { return 0 };
    let text = source.text().lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    let characters_before = char::decode_utf16(text.encode_utf16().take(units_before as usize)).count();
    characters_before as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::{Content, LanguageId, SourceId};
    use proptest::prelude::*;

    fn sources() -> Vec<Arc<Source>> {
        vec![Arc::new(Source {
            id: SourceId(0),
            language: LanguageId(0),
            path: "a (1)/@b.cs".into(),
            name: "@b".into(),
            extension: "cs".into(),
            content: Content::Text("\n\"🐍\" oops".into()),
            is_entry: false,
        })]
    }

    #[test]
    fn an_error_gets_its_real_path_and_a_column_in_characters() {
        let output = "plait-source-0.cs(1,1): warning CS0168: unused\n\
                      plait-source-0.cs(2,6): error CS1002: ; expected\n";
        let errors = parse(output, &sources());
        assert_eq!(
            errors.iter().map(Error::to_string).collect::<Vec<_>>(),
            ["a (1)/@b.cs:2:5: ; expected (CS1002)"]
        );
    }

    #[test]
    fn a_traceback_loses_the_temporary_folder() {
        let paths = ["Door.cs".to_owned()];
        assert_eq!(restore_paths("Door.Open (/tmp/x/plait-source-0.cs:3)", &paths), "Door.Open (Door.cs:3)");
        assert_eq!(restore_paths("/tmp/x/plait-source-0.cs", &paths), "Door.cs");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn every_error_line_gives_one_error(
            place in r"(plait-source-[0-9]{1,22}\.cs)?[(0-9,)🐍]{0,9}",
            text in r"\PC{0,20}",
        ) {
            prop_assert_eq!(parse(&format!("{place}: error CS1: {text}"), &sources()).len(), 1);
        }
    }
}
