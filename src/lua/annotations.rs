//! What an inspector is told about a field, in comments above it or after it on its line:
//!
//! ```lua
//! ---@range 0 10
//! ---@tooltip Metres a second
//! speed = 2.0,
//! target = nil, ---@entity
//! ```

use foldhash::HashMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    pub range: Option<(f64, f64)>,
    pub tooltip: String,
    pub is_entity: bool,
}

/// The names that a file assigns to outside functions, as far as its tokens tell.
#[derive(Debug, Default)]
pub struct Annotations {
    by_name: HashMap<String, Seen>,
}

#[derive(Debug)]
struct Seen {
    /// How many braces are open around it, and then its place in the file: the least is the likeliest field.
    rank: (usize, usize),
    annotation: Annotation,
}

impl Annotations {
    pub fn scan(text: &str) -> Self {
        let mut all = Self::default();
        let mut waiting = Annotation::default();
        // The last name assigned on this line, the names of the last two tokens, and the blocks that are open.
        let (mut on_line, mut recent, mut blocks, mut braces) = (None::<&str>, ["", ""], Vec::new(), 0usize);
        let mut rest = text;
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest));
            rest = after;
            match token {
                "\n" => on_line = None,
                _ if token.starts_with("--") => match on_line.and_then(|name| all.by_name.get_mut(name)) {
                    Some(seen) => seen.annotation.read(token),
                    None => waiting.read(token),
                },
                _ if token.trim().is_empty() => {}
                "=" if recent[0] != "local" && is_name(recent[1]) && !blocks.contains(&true) => {
                    let seen = Seen {
                        rank: (braces.max(1), text.len() - rest.len()),
                        annotation: std::mem::take(&mut waiting),
                    };
                    let is_better = |old: &Seen| seen.rank < old.rank;
                    if all.by_name.get(recent[1]).is_none_or(is_better) {
                        all.by_name.insert(recent[1].to_owned(), seen);
                        on_line = Some(recent[1]);
                    } else if let Some(old) = all.by_name.get_mut(recent[1])
                        && seen.annotation != Annotation::default()
                        && seen.rank.0 == old.rank.0
                    {
                        old.annotation = seen.annotation;
                    }
                    recent = [recent[1], token];
                }
                _ => {
                    match token {
                        "function" | "do" | "if" => blocks.push(token == "function"),
                        "end" => drop(blocks.pop()),
                        "{" => braces += 1,
                        "}" => braces = braces.saturating_sub(1),
                        _ => {}
                    }
                    if token != "." && (!is_name(token) || token == "function") {
                        waiting = Annotation::default();
                    }
                    recent = [recent[1], token];
                }
            }
        }
        all
    }

    pub fn get(&self, field: &str) -> Option<&Annotation> {
        self.by_name.get(field).map(|seen| &seen.annotation)
    }

    /// Where a field is first written, for listing fields in the file's order.
    pub fn position(&self, field: &str) -> Option<usize> {
        self.by_name.get(field).map(|seen| seen.rank.1)
    }

    /// The fields marked `@entity`. Their default is often nil, so the class table does not show them.
    pub fn entities(&self) -> impl Iterator<Item = &str> {
        self.by_name
            .iter()
            .filter(|(_, seen)| seen.annotation.is_entity && seen.rank.0 == 1)
            .map(|(name, _)| name.as_str())
    }
}

impl Annotation {
    fn read(&mut self, comment: &str) {
        let Some(text) = comment.trim_start_matches('-').trim().strip_prefix('@') else { return };
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
        match word {
            "entity" => self.is_entity = true,
            "tooltip" => self.tooltip = rest.trim().to_owned(),
            "range" => {
                let mut numbers = rest.split([' ', '\t', ',', '(', ')']).filter(|part| !part.is_empty());
                let mut number = || numbers.next()?.parse::<f64>().ok();
                self.range = number().zip(number()).filter(|(low, high)| low <= high);
            }
            _ => {}
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_name(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| is_name_byte(first) && !first.is_ascii_digit())
}

/// The length of the token, comment or single character that `text` starts with.
fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [b'-', b'-', ..] => {
            long_bracket(&text[2..]).map_or_else(|| text.find('\n').unwrap_or(text.len()), |n| n + 2)
        }
        [b'[', ..] => long_bracket(text).unwrap_or(1),
        [quote @ (b'"' | b'\''), rest @ ..] => {
            let mut escaped = false;
            let end = rest.iter().position(|byte| {
                let closes = !escaped && byte == quote;
                escaped = !escaped && *byte == b'\\';
                closes
            });
            end.map_or(text.len(), |end| end + 2)
        }
        [b'=' | b'~' | b'<' | b'>', b'=', ..] => 2,
        [first, ..] if is_name_byte(*first) => bytes.iter().take_while(|byte| is_name_byte(**byte)).count(),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

/// The length of `[[...]]` or `[==[...]==]`.
fn long_bracket(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|byte| *byte == b'=').count();
    text[1 + level..].strip_prefix('[')?;
    let close = format!("]{}]", "=".repeat(level));
    Some(text.find(&close).map_or(text.len(), |at| at + close.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_code_outside_functions_counts() {
        let found = Annotations::scan(
            "local s = 'speed = 1' --[[ speed = 2 ]]\nlocal function f() if a then speed = 3 end speed = 4 end\n\
             local C = { stats = { speed = 1 },\n---@range -1 2.5\n---@tooltip 米 = m\nspeed = 2,\n\
             target = nil, ---@entity\nplain = 1 }\n---@range(0, 1)\nC.later = 0",
        );
        let speed = Annotation { range: Some((-1.0, 2.5)), tooltip: "米 = m".into(), is_entity: false };
        assert_eq!(found.get("speed"), Some(&speed));
        assert_eq!(found.get("plain"), Some(&Annotation::default()));
        assert_eq!(found.get("later").unwrap().range, Some((0.0, 1.0)));
        assert_eq!(found.entities().collect::<Vec<_>>(), ["target"]);
        assert!(found.position("stats") < found.position("speed"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_is_scanned_to_its_end(text in "([-=\\[\\]{}'\"\\\\\n a蛇.]|end|function|---@range 1 2|---@entity){0,40}") {
            let found = Annotations::scan(&text);
            prop_assert!(found.entities().all(|name| text.contains(name)));
        }
    }
}
