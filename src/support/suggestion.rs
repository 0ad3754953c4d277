//! Hints for misspelt names.

/// Names up to this many bytes are all alike: `pow`, `pop` and `now` are one letter apart.
const SHORT_NAME_BYTES: usize = 3;

/// The candidate that is fewest edits away from `name`, if that is no more than `allowed_edits`. Case is free.
pub fn nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    allowed_edits: usize,
) -> Option<&'a str> {
    let lower_case = name.to_lowercase();
    let length = lower_case.chars().count();
    // Comparing lengths first saves working out the distance to most candidates.
    let could_be_near =
        |candidate: &&str| *candidate != name && candidate.chars().count().abs_diff(length) <= allowed_edits;
    let rank = |candidate: &'a str| {
        let other = candidate.to_lowercase();
        let edits = strsim::osa_distance(&lower_case, &other);
        // People seldom get the first letter wrong.
        let starts_otherwise = lower_case.chars().next() != other.chars().next();
        (edits <= allowed_edits && is_likely_slip(&lower_case, &other, edits)).then_some((
            edits,
            starts_otherwise,
            candidate,
        ))
    };
    candidates.into_iter().filter(could_be_near).filter_map(rank).min().map(|(.., nearest)| nearest)
}

/// Whether two names in lower case, which are so many edits apart, are likely to be meant as one.
fn is_likely_slip(name: &str, other: &str, edits: usize) -> bool {
    // `Key.A` is no more like `Key.B` than `A` is like `B`.
    let (name, other) = match (name.rsplit_once('.'), other.rsplit_once('.')) {
        (Some((prefix, name)), Some((other_prefix, other))) if prefix == other_prefix => (name, other),
        _ => (name, other),
    };
    let (shorter, longer) = (name.len().min(other.len()), name.len().max(other.len()));
    if longer > SHORT_NAME_BYTES && shorter > 1 {
        return 2 * edits < longer;
    }
    let has_same_letters = name.chars().all(|letter| other.contains(letter))
        && other.chars().all(|letter| name.contains(letter));
    let lacks_a_letter = other.starts_with(name) || name.starts_with(other);
    edits == 0 || (edits == 1 && shorter > 1 && (has_same_letters || lacks_a_letter))
}

/// The end of a message about a name that the engine or a script has asked for: "; did you mean 'x'?", or nothing.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const CHARACTERS_PER_EDIT: usize = 3;
    const MOST_EDITS: usize = 3;
    let allowed_edits = name.chars().count().div_ceil(CHARACTERS_PER_EDIT).min(MOST_EDITS);
    match nearest_name(name, candidates, allowed_edits) {
        Some(nearest) => format!("; did you mean '{nearest}'?"),
        None => String::new(),
    }
}
