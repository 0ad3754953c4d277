//! The compiler's suggestions for misspelt names. It is stricter than the runtime, since the parser also uses them to
//! guess which keyword was meant.

use crate::support::nearest_name;

/// A name may have one slip in this many characters, as in rustc's suggestions.
const CHARACTERS_PER_SLIP: usize = 3;
const MAX_SLIPS: usize = 4;

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let length = name.to_lowercase().chars().count();
    // A lone letter resembles every other, so only its case may differ.
    let allowed = if length == 1 { 0 } else { (length / CHARACTERS_PER_SLIP).clamp(1, MAX_SLIPS) };
    nearest_name(name, candidates, allowed)
}

/// The end of a message about an unknown name: a suggestion, or nothing.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match closest(name, candidates) {
        Some(found) => format!("; did you mean `{found}`?"),
        None => String::new(),
    }
}
