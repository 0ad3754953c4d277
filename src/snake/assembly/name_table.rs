//! Names that most files must spell exactly, and `.xss` and `.xasm` files may spell in any case.

use std::borrow::Cow;

use foldhash::HashMap;

/// What to file a name under in a scope that only one file can see.
pub fn key_of(name: &str, ignore_case: bool) -> Cow<'_, str> {
    if ignore_case { name.to_lowercase().into() } else { name.into() }
}

#[derive(Clone, Debug)]
pub(super) struct NameTable<T> {
    exact: HashMap<String, T>,
    /// From lower case to the first name that was spelt so.
    spellings: HashMap<String, String>,
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        Self { exact: HashMap::default(), spellings: HashMap::default() }
    }
}

impl<T> NameTable<T> {
    pub(super) fn insert(&mut self, name: &str, value: T) {
        self.spellings.entry(name.to_lowercase()).or_insert_with(|| name.to_owned());
        self.exact.insert(name.to_owned(), value);
    }

    /// The name as it was declared, and its value.
    pub(super) fn get(&self, name: &str, ignore_case: bool) -> Option<(&str, &T)> {
        let respelt = || self.exact.get_key_value(self.spellings.get(&name.to_lowercase())?);
        let (name, value) = self.exact.get_key_value(name).or_else(|| ignore_case.then(respelt)?)?;
        Some((name, value))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.exact.keys().map(String::as_str)
    }
}
