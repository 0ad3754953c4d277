//! The message of a log point.

/// Replaces each `{expression}` by what `evaluate` gives for it. An expression may have braces and strings of its own. A
/// brace that has no partner is text.
pub fn fill_in(message: &str, mut evaluate: impl FnMut(&str) -> String) -> String {
    let mut filled = String::new();
    let mut rest = message;
    while let Some((before, after)) = rest.split_once('{') {
        filled += before;
        let Some(end) = closing_brace(after) else {
            filled.push('{');
            rest = after;
            continue;
        };
        filled += &evaluate(&after[..end]);
        rest = &after[end + 1..];
    }
    filled + rest
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((position, character)) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(opening), _) if character == opening => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(character),
            (None, '{') => depth += 1,
            (None, '}') if depth == 0 => return Some(position),
            (None, '}') => depth -= 1,
            (None, _) => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn expressions_are_found_whatever_they_hold() {
        let fill_in = |message| super::fill_in(message, |code| format!("<{code}>"));
        assert_eq!(fill_in("it's {a} and {b.c}."), "it's <a> and <b.c>.");
        assert_eq!(fill_in("{#{1, 2}} 血 {t['}']} {\"\\\"}\"}"), "<#{1, 2}> 血 <t['}']> <\"\\\"}\">");
        assert_eq!(fill_in("} { {a}"), "} { <a>");
    }
}
