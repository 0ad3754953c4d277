//! Hints for misspelt names.

/// Returns "; did you mean 'x'?" for the candidate that is nearest to `name`, or "" if none is near.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_EDITS: usize = 3;
    const MOST_BYTES_IN_A_CHARACTER: usize = 4;
    let allowed_edits = name.chars().count().div_ceil(3).min(MOST_EDITS);
    let lower_case = name.to_lowercase();

    // Comparing lengths first saves working out the distance to most candidates.
    let could_be_near = |candidate: &&str| {
        *candidate != name
            && candidate.len().abs_diff(name.len()) <= MOST_BYTES_IN_A_CHARACTER * allowed_edits
    };
    let nearest = candidates
        .into_iter()
        .filter(could_be_near)
        .map(|candidate| (strsim::osa_distance(&lower_case, &candidate.to_lowercase()), candidate))
        .min();
    match nearest {
        Some((edits, candidate)) if edits <= allowed_edits => format!("; did you mean '{candidate}'?"),
        _ => String::new(),
    }
}
