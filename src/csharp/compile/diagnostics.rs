//! Reads a C# compiler's messages. Both compilers write `file(line,column): error CS0000: text`, or `warning`.

use super::documents::{restore_paths, split_at_stand_in};
use crate::runtime::{Error, Source};
use std::sync::Arc;

#[derive(Default)]
pub struct Diagnostics {
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

pub fn parse(output: &str, sources: &[Arc<Source>]) -> Diagnostics {
    let paths: Vec<_> = sources.iter().map(|source| source.path.as_str()).collect();
    let mut diagnostics = Diagnostics::default();
    for line in output.lines() {
        // The text of either may quote the other's marker, so the one that comes first counts.
        let as_error = line.split_once("error CS").filter(|(place, _)| !place.contains("warning CS"));
        let (list, parts) = match as_error {
            Some(_) => (&mut diagnostics.errors, as_error),
            None => (&mut diagnostics.warnings, line.split_once("warning CS")),
        };
        list.extend(parts.and_then(|(place, rest)| parse_message(place, rest, sources, &paths)));
    }
    diagnostics.errors.dedup();
    diagnostics.warnings.dedup();
    diagnostics
}

/// `rest` is the message's number and its text.
fn parse_message(place: &str, rest: &str, sources: &[Arc<Source>], paths: &[&str]) -> Option<Error> {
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
    let units_before = utf16_column.saturating_sub(1) as usize;
    let text = source.text().lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    let is_second_of_pair = |unit: &u16| (0xDC00..0xE000).contains(unit);
    utf16_column - text.encode_utf16().take(units_before).filter(is_second_of_pair).count() as u32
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
        let output = "plait-source-0.cs(1,1): warning CS1030: error CS1: quoted\n\
                      plait-source-0.cs(2,6): error CS1002: ; expected\n";
        let Diagnostics { errors, warnings } = parse(output, &sources());
        assert_eq!(
            warnings.iter().map(Error::to_string).collect::<Vec<_>>(),
            ["a (1)/@b.cs:1:1: error CS1: quoted (CS1030)"]
        );
        assert_eq!(
            errors.iter().map(Error::to_string).collect::<Vec<_>>(),
            ["a (1)/@b.cs:2:5: ; expected (CS1002)"]
        );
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
            prop_assert_eq!(parse(&format!("{place}: error CS1: {text}"), &sources()).errors.len(), 1);
        }
    }
}
