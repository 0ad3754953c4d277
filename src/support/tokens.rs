//! The tokens that a language gives the runtime for its functions.

use foldhash::HashMap;
use slab::Slab;
use std::hash::Hash;

/// Values by token. The same key gets the same token for as long as anything holds that.
pub struct CountedTokens<K, V> {
    entries: Slab<TokenEntry<K, V>>,
    by_key: HashMap<K, usize>,
}

#[derive(Clone)]
struct TokenEntry<K, V> {
    key: K,
    value: V,
    holds: usize,
}

impl<K, V> Default for CountedTokens<K, V> {
    fn default() -> Self {
        Self { entries: Slab::new(), by_key: HashMap::default() }
    }
}

impl<K: Clone, V: Clone> Clone for CountedTokens<K, V> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), by_key: self.by_key.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.entries.clone_from(&source.entries);
        self.by_key.clone_from(&source.by_key);
    }
}

impl<K: Copy + Eq + Hash, V> CountedTokens<K, V> {
    pub fn find(&self, key: K) -> Option<usize> {
        self.by_key.get(&key).copied()
    }

    pub fn get(&self, token: usize) -> Option<&V> {
        self.entries.get(token).map(|entry| &entry.value)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.iter().map(|(_, entry)| &entry.value)
    }

    pub fn tokens(&self) -> Vec<usize> {
        self.entries.iter().map(|(token, _)| token).collect()
    }

    /// A new token with one hold. It takes the key over from any other.
    pub fn insert(&mut self, key: K, value: V) -> usize {
        let token = self.entries.insert(TokenEntry { key, value, holds: 1 });
        self.by_key.insert(key, token);
        token
    }

    pub fn hold(&mut self, token: usize) {
        self.entries[token].holds += 1;
    }

    /// Ends one hold. If that was the last, the token is free again, and its value is returned.
    pub fn release(&mut self, token: usize) -> Option<V> {
        let entry = self.entries.get_mut(token)?;
        entry.holds -= 1;
        if entry.holds > 0 {
            return None;
        }
        self.forget_key_of(token);
        Some(self.entries.remove(token).value)
    }

    /// For a token whose function has been replaced.
    pub fn change_key(&mut self, token: usize, key: K) {
        if self.entries[token].key != key {
            self.forget_key_of(token);
            self.entries[token].key = key;
            self.by_key.insert(key, token);
        }
    }

    fn forget_key_of(&mut self, token: usize) {
        let key = self.entries[token].key;
        if self.find(key) == Some(token) {
            self.by_key.remove(&key);
        }
    }
}
