//! One script's saved fields as JSON. What cannot be restored is kept in this form, so that it is written back as it
//! was read even if it makes no sense.

use super::tags;
use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value as Json};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedFields {
    pub values: Map<String, Json>,
    /// What each `$ref` counts into.
    pub objects: Vec<Json>,
}

impl SavedFields {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The fields for which `is_wanted` holds, with only the objects that they reach. These are numbered afresh, so
    /// two selections of the same state are equal whatever else was saved with them.
    pub fn select(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut selection = Self::default();
        selection.take_from(self, is_wanted);
        selection
    }

    /// Adds the other's fields. Each replaces any that has its name, in that one's place.
    pub fn overlay(&mut self, other: &Self) {
        self.take_from(other, |_| true);
        *self = self.select(|_| true);
    }

    fn take_from(&mut self, other: &Self, is_wanted: impl Fn(&str) -> bool) {
        let first_number = self.objects.len();
        let mut reached = Vec::new();
        let mut numbers = HashMap::default();
        let mut copy = |json: &Json, reached: &mut Vec<usize>| {
            let mut copy = json.clone();
            renumber(&mut copy, &mut |old| {
                *numbers.entry(old).or_insert_with(|| {
                    reached.push(old);
                    first_number + reached.len() - 1
                })
            });
            copy
        };

        for (name, json) in other.values.iter().filter(|(name, _)| is_wanted(name)) {
            self.values.insert(name.clone(), copy(json, &mut reached));
        }
        while let Some(&old) = reached.get(self.objects.len() - first_number) {
            // A reference that led nowhere must not come to lead to something else.
            self.objects.push(copy(other.objects.get(old).unwrap_or(&Json::Null), &mut reached));
        }
    }

    /// The names of the fields, in groups that share no object with one another.
    pub fn independent_groups(&self) -> Vec<Vec<&str>> {
        // Each group has the objects that it was the first to reach.
        let mut groups: Vec<(Vec<&str>, HashSet<usize>)> = Vec::new();
        for (name, json) in &self.values {
            let mut names = Vec::new();
            let mut objects = HashSet::default();
            let mut pending = Vec::new();
            collect_references(json, &mut pending);
            while let Some(number) = pending.pop() {
                if let Some(position) = groups.iter().position(|(_, known)| known.contains(&number)) {
                    let (joined_names, joined_objects) = groups.remove(position);
                    names.extend(joined_names);
                    objects.extend(joined_objects);
                } else if objects.insert(number) {
                    collect_references(self.objects.get(number).unwrap_or(&Json::Null), &mut pending);
                }
            }
            names.push(name.as_str());
            groups.push((names, objects));
        }
        groups.into_iter().map(|(names, _)| names).collect()
    }

    pub(super) fn needs_version_2(&self) -> bool {
        !self.objects.is_empty() || self.values.values().any(has_tag_of_version_2)
    }
}

/// The number in a `{"$ref": number}`.
pub(super) fn reference_in(object: &Map<String, Json>) -> Option<usize> {
    // A tool that reads every number as a double may write 1 back as 1.0.
    let number = object.get(tags::REFERENCE)?.as_f64()?;
    (number.fract() == 0.0 && number >= 0.0).then_some(number as usize)
}

// These recurse only as deep as the JSON is, and neither its parser nor `encode` lets that pass 128.

fn renumber(json: &mut Json, new_number: &mut impl FnMut(usize) -> usize) {
    match json {
        Json::Array(items) => {
            for item in items {
                renumber(item, new_number);
            }
        }
        Json::Object(object) => match reference_in(object) {
            Some(old) => object[tags::REFERENCE] = new_number(old).into(),
            None => {
                for value in object.values_mut() {
                    renumber(value, new_number);
                }
            }
        },
        _ => {}
    }
}

fn collect_references(json: &Json, found: &mut Vec<usize>) {
    match json {
        Json::Array(items) => {
            for item in items {
                collect_references(item, found);
            }
        }
        Json::Object(object) => {
            found.extend(reference_in(object));
            for value in object.values() {
                collect_references(value, found);
            }
        }
        _ => {}
    }
}

fn has_tag_of_version_2(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.iter().any(has_tag_of_version_2),
        Json::Object(object) => object.iter().any(|(key, value)| {
            [tags::BYTES, tags::CLASS, tags::NAMED].contains(&key.as_str()) || has_tag_of_version_2(value)
        }),
        _ => false,
    }
}
