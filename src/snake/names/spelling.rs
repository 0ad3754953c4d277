//! Suggestions for misspelt names.

/// A name may have one slip in this many characters, as in rustc's suggestions.
const CHARACTERS_PER_SLIP: usize = 3;
const MAX_SLIPS: usize = 4;

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = name.to_lowercase();
    let length = wanted.chars().count();

    // A lone letter resembles every other, so only its case may differ.
    let allowed = if length == 1 { 0 } else { (length / CHARACTERS_PER_SLIP).clamp(1, MAX_SLIPS) };

    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The end of a message about an unknown name: a suggestion, or nothing.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match closest(name, candidates) {
        Some(found) => format!("; did you mean `{found}`?"),
        None => String::new(),
    }
}
