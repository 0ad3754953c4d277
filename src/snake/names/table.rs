//! Looking up names that most files must spell exactly, and that `.xss` and `.xasm` files may spell in any case.

use std::borrow::Cow;

use foldhash::HashMap;

/// The key for a name in a table that only one file uses. Tables that files share are [`NameTable`]s.
pub fn key_of(name: &str, ignore_case: bool) -> Cow<'_, str> {
    if ignore_case { name.to_lowercase().into() } else { name.into() }
}

/// A table that each reader may search either exactly or in any case.
#[derive(Clone, Debug)]
pub struct NameTable<T> {
    exact: HashMap<String, T>,
    /// From a name in lower case to the first declared name that has those letters.
    spellings: HashMap<String, String>,
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        Self { exact: HashMap::default(), spellings: HashMap::default() }
    }
}

impl<T> NameTable<T> {
    pub fn insert(&mut self, name: &str, value: T) {
        self.spellings.entry(name.to_lowercase()).or_insert_with(|| name.to_owned());
        self.exact.insert(name.to_owned(), value);
    }

    /// An exact match wins over one in another case.
    pub fn get(&self, name: &str, ignore_case: bool) -> Option<&T> {
        let exact = self.exact.get(name);
        if exact.is_some() || !ignore_case {
            return exact;
        }

        let declared = self.spellings.get(&name.to_lowercase())?;
        self.exact.get(declared)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.exact.keys().map(String::as_str)
    }
}
