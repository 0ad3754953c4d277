//! Nouns in messages.

/// A count with its noun: `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}
