//! Hints for misspelt names.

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
    let (edits, nearest) = candidates
        .into_iter()
        .filter(could_be_near)
        .map(|candidate| (strsim::osa_distance(&lower_case, &candidate.to_lowercase()), candidate))
        .min()?;
    (edits <= allowed_edits).then_some(nearest)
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
