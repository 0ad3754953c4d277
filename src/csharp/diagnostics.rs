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
    while let Some((before, after)) = rest.split_once(STEM) {
        let path = after
            .split_once(".cs")
            .and_then(|(number, after)| Some((paths.get(number.parse::<usize>().ok()?)?, after)));
        let Some((path, after)) = path else { break };
        let in_folder = before.ends_with(['/', '\\']);
        restored += if in_folder {
            before.rfind(['(', '\n', '\'', '`']).map_or("", |at| &before[..=at])
        } else {
            before
        };
        restored += path;
        rest = after;
    }
    restored + rest
}

/// The errors among a compiler's output. Warnings are left to the IDE.
pub fn parse(output: &str, sources: &[Arc<Source>]) -> Vec<Error> {
    let paths: Vec<_> = sources.iter().map(|source| source.path.clone()).collect();
    let parse_line = |line: &str| {
        let (place, message) = line.split_once("error CS")?;
        if place.contains("warning CS") {
            return None;
        }
        let (code, message) = message.split_once(": ")?;
        let error = Error::compile(format!("{} (CS{code})", restore_paths(message.trim(), &paths)));
        Some(match locate(place, sources) {
            Some((source, line, column)) => error.at(&source.path, line, column),
            None => error,
        })
    };
    let mut errors: Vec<_> = output.lines().filter_map(parse_line).collect();
    errors.dedup();
    errors
}

fn locate<'a>(place: &str, sources: &'a [Arc<Source>]) -> Option<(&'a Source, u32, u32)> {
    let (number, position) = place.split_once(STEM)?.1.split_once(".cs(")?;
    let source = sources.get(number.parse::<usize>().ok()?)?;
    let mut numbers =
        position.split([',', ')']).map_while(|number| number.trim_end_matches('+').parse::<u32>().ok());
    let (line, units) = (numbers.next()?, numbers.next().unwrap_or(0));
    // Compilers count UTF-16 units, and errors count characters.
    let text = source.text().lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    let before =
        char::decode_utf16(text.encode_utf16().take(units.saturating_sub(1) as usize)).count() as u32;
    Some((source, line, if units == 0 { 0 } else { before + 1 }))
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
        let output = "plait-source-0.cs(1,1): warning CS0168: unused\nplait-source-0.cs(2,6): error CS1002: ; expected\n";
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
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_error_line_gives_one_error(place in r"(plait-source-[0-9]{1,22}\.cs)?[(0-9,)🐍]{0,9}", text in r"\PC{0,20}") {
            prop_assert_eq!(parse(&format!("{place}: error CS1: {text}"), &sources()).len(), 1);
        }
    }
}
