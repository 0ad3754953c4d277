//! Nouns in messages.

/// A count with its noun: `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// The name of a type as a message has it: `an int`, `a Creep`, `null`.
pub fn with_article(name: &str) -> String {
    match name {
        "null" => name.to_owned(),
        _ if name.starts_with(['a', 'e', 'i', 'A', 'E', 'I', 'O']) => format!("an {name}"),
        _ => format!("a {name}"),
    }
}
