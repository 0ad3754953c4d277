//! The way from an instance to a part of one of its fields, as in `waves[2].enemies["rat"]`.

use crate::runtime::base::{Error, Result};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum PathStep {
    /// A member of an object, or the entry of a map that has this text for its key.
    Member(String),
    /// An item of a list, counted from 0 in every language, or the entry of a map that has this int for its key.
    Index(i64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldPath {
    pub field: String,
    /// Never empty.
    pub steps: Vec<PathStep>,
}

impl FieldPath {
    /// Whether a field's name may be meant as a path.
    #[inline]
    pub fn is_likely(text: &str) -> bool {
        text.contains(['.', '['])
    }

    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |cause: &str| Error::argument(format!("bad path \"{text}\": {cause}"));
        let (field, mut rest) =
            split_name(text).ok_or_else(|| refuse("it must begin with a field's name"))?;
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = split_step(rest)
                .ok_or_else(|| refuse(&format!("expected .name, [index] or [\"key\"] at \"{rest}\"")))?;
            steps.push(step);
            rest = after;
        }
        if steps.is_empty() {
            return Err(refuse("it names a whole field, and no part of one"));
        }
        Ok(Self { field: field.to_owned(), steps })
    }

    /// The field with its first `count` steps, for an error that says how far the path led.
    pub fn up_to(&self, count: usize) -> String {
        self.steps[..count].iter().fold(self.field.clone(), |path, step| format!("{path}{step}"))
    }
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let length = text.find(['.', '[', ']']).unwrap_or(text.len());
    (length > 0).then(|| text.split_at(length))
}

fn split_step(text: &str) -> Option<(PathStep, &str)> {
    if let Some(rest) = text.strip_prefix('.') {
        return split_name(rest).map(|(name, rest)| (PathStep::Member(name.to_owned()), rest));
    }
    let inside = text.strip_prefix('[')?;
    if inside.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inside).into_iter();
        let key = strings.next()?.ok()?;
        return Some((PathStep::Member(key), inside[strings.byte_offset()..].strip_prefix(']')?));
    }
    let (number, rest) = inside.split_once(']')?;
    Some((PathStep::Index(number.parse().ok()?), rest))
}

impl fmt::Display for PathStep {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Member(name) if split_name(name) == Some((name, "")) => write!(f, ".{name}"),
            Self::Member(key) => write!(f, "[{}]", serde_json::Value::from(key.as_str())),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.up_to(self.steps.len()))
    }
}
