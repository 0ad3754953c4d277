//! Splits Lua's source into tokens, for what Plait reads from it besides running it.

/// Every token, comment and space, with the line that it begins on.
pub fn tokens_with_lines(mut text: &str) -> impl Iterator<Item = (&str, u32)> {
    let mut next_line = 1;
    std::iter::from_fn(move || {
        let (token, rest) = (!text.is_empty()).then(|| text.split_at(token_length(text)))?;
        let line = next_line;
        next_line += token.bytes().filter(|byte| *byte == b'\n').count() as u32;
        text = rest;
        Some((token, line))
    })
}

/// Whether a token is no comment or space.
pub fn is_code(token: &str) -> bool {
    !token.starts_with("--") && !token.trim().is_empty()
}

/// The tokens of some code, without its spaces and comments.
pub fn code_tokens(text: &str) -> Vec<&str> {
    tokens_with_lines(text).map(|(token, _)| token).filter(|token| is_code(token)).collect()
}

/// Whether a line assigns to a part of some `.field`, or hands such a field to a function of `table` that changes it.
pub fn changes_part_of(line: &str, field: &str) -> bool {
    let tokens = code_tokens(line);
    let is_field = |position: &usize| tokens[*position - 1] == "." && tokens[*position] == field;
    (1..tokens.len()).filter(is_field).any(|position| {
        let (before, after) = (&tokens[..position], &tokens[position + 1..]);
        let start =
            before.iter().rposition(|token| *token != "." && !is_name(token)).map_or(0, |last| last + 1);
        let is_passed = matches!(before[..start], [.., "table", ".", "insert" | "remove" | "sort", "("]);
        let suffix_length = length_of_indexing(after);
        is_passed || (suffix_length > 0 && after.get(suffix_length) == Some(&"="))
    })
}

/// How many of the first tokens are of `.name` and `[key]`.
fn length_of_indexing(tokens: &[&str]) -> usize {
    let mut open_brackets = 0_usize;
    let mut last = "";
    tokens
        .iter()
        .copied()
        .take_while(|&token| {
            let belongs = open_brackets > 0 || matches!(token, "[" | ".") || last == ".";
            open_brackets =
                (open_brackets + usize::from(token == "[")).saturating_sub(usize::from(token == "]"));
            last = token;
            belongs
        })
        .count()
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| is_name_byte(first) && !first.is_ascii_digit())
}

/// The length of the token, comment or single character that `text` starts with.
pub fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [b'-', b'-', ..] => match long_bracket_length(&text[2..]) {
            Some(length) => "--".len() + length,
            None => text.find('\n').unwrap_or(text.len()),
        },
        [b'[', ..] => long_bracket_length(text).unwrap_or(1),
        [b'"' | b'\'', ..] => quoted_length(bytes),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => numeral_length(bytes),
        [b'.', b'.', b'.', ..] => 3,
        [b'=' | b'~' | b'<' | b'>', b'=', ..] => 2,
        [first @ (b'.' | b':' | b'/' | b'<' | b'>'), second, ..] if first == second => 2,
        [first, ..] if is_name_byte(*first) => bytes.iter().take_while(|byte| is_name_byte(**byte)).count(),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

fn numeral_length(bytes: &[u8]) -> usize {
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let continues = |pair: &&[u8]| match pair[1] {
        b'+' | b'-' => pair[0].to_ascii_lowercase() == exponent,
        byte => byte == b'.' || is_name_byte(byte),
    };
    1 + bytes.windows(2).take_while(continues).count()
}

/// The length of a string with its quotes. One that is never closed takes all the rest.
fn quoted_length(bytes: &[u8]) -> usize {
    let quote = bytes[0];
    let mut position = 1;
    while position < bytes.len() {
        match bytes[position] {
            b'\\' => position += 2,
            byte if byte == quote => return position + 1,
            _ => position += 1,
        }
    }
    bytes.len()
}

/// The length of `[[...]]` or `[==[...]==]`.
fn long_bracket_length(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|byte| *byte == b'=').count();
    text[1 + level..].strip_prefix('[')?;
    let close = format!("]{}]", "=".repeat(level));
    Some(text.find(&close).map_or(text.len(), |at| at + close.len()))
}

#[test]
fn a_line_tells_whether_it_changes_a_part() {
    for line in ["a.L[1] = 2", "f().L[t[1]].x = 2", "table.insert(self.a.L, 1)", "x = 1 a.L.y = 2"] {
        assert!(changes_part_of(line, "L"), "{line}");
    }
    for line in
        ["a.L = {}", "x = a.L[1]", "if a.L[1] == 2 then", "table.insert(t, a.L)", "L[1] = 2 -- a.L[1] = 2"]
    {
        assert!(!changes_part_of(line, "L"), "{line}");
    }
}
