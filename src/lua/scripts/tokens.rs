//! Splits Lua's source into tokens, for what Plait reads from it besides running it.

/// The tokens of some code, without its spaces and comments.
pub fn code_tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (token, rest) = text.split_at(token_length(text));
        if !token.starts_with("--") && !token.trim().is_empty() {
            tokens.push(token);
        }
        text = rest;
    }
    tokens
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
