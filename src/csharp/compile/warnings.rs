//! Shows each of the compiler's warnings once, although every reload compiles all the files again.

use crate::runtime::{Error, LogLevel, Services, Source};
use std::collections::HashMap;
use std::sync::Arc;

/// The warnings of one compile.
#[derive(Default)]
pub struct Warnings {
    all: Vec<Warning>,
}

struct Warning {
    /// With its place.
    text: String,
    identity: WarningIdentity,
}

/// What stays the same while other lines are added and removed.
#[derive(PartialEq, Eq, Hash)]
struct WarningIdentity {
    file: String,
    message: String,
    line_text: String,
}

impl Warnings {
    pub(super) fn new(warnings: &[Error], sources: &[Arc<Source>]) -> Self {
        let sources: HashMap<_, _> = sources.iter().map(|source| (source.path.as_str(), source)).collect();
        let mut lines_by_file = HashMap::new();

        let mut all = Vec::new();
        for warning in warnings {
            let lines: &Vec<&str> = lines_by_file.entry(&warning.file).or_insert_with(|| {
                sources
                    .get(warning.file.as_str())
                    .map_or(Vec::new(), |source| source.text().lines().collect())
            });
            let line = (warning.line as usize).checked_sub(1).and_then(|index| lines.get(index));
            let identity = WarningIdentity {
                file: warning.file.clone(),
                message: warning.message.clone(),
                line_text: line.map_or("", |line| line.trim()).to_owned(),
            };
            all.push(Warning { text: warning.to_string(), identity });
        }
        Self { all }
    }

    /// The texts of the warnings that an earlier compile did not have.
    pub fn added_since(&self, earlier: &Self) -> Vec<String> {
        let mut earlier_counts = HashMap::<_, usize>::new();
        for warning in &earlier.all {
            *earlier_counts.entry(&warning.identity).or_default() += 1;
        }

        let mut added = Vec::new();
        for warning in &self.all {
            match earlier_counts.get_mut(&warning.identity) {
                Some(count) if *count > 0 => *count -= 1,
                _ => added.push(warning.text.clone()),
            }
        }
        added
    }
}

/// Logs them all, for a compile that is not followed by others.
pub fn log_all(services: &Services, warnings: &[Error]) {
    for warning in warnings {
        services.log(LogLevel::Warning, &warning.to_string());
    }
}
