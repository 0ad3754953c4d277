//! Sets of members by key, such as each instance's tasks.
//!
//! A tree would do, but a copy of one allocates each node anew. This is two flat tables, so a snapshot copies it into the
//! memory of the last one.

use super::clone_by_fields;
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// Each group is a doubly linked list.
pub struct Groups<K, M> {
    newest: HashMap<K, M>,
    /// A member that has always been alone in its group has no entry here, which is the usual case.
    neighbours: HashMap<(K, M), Neighbours<M>>,
}

#[derive(Clone, Copy)]
struct Neighbours<M> {
    older: Option<M>,
    newer: Option<M>,
}

clone_by_fields!(Groups<K, M> { newest, neighbours });

impl<K, M> Default for Groups<K, M> {
    fn default() -> Self {
        Self { newest: HashMap::default(), neighbours: HashMap::default() }
    }
}

impl<K: Copy + Eq + Hash, M: Copy + Eq + Hash> Groups<K, M> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.newest.is_empty()
    }

    /// The group must not have the member already.
    pub fn insert(&mut self, key: K, member: M) {
        let Some(older) = self.newest.insert(key, member) else { return };
        self.neighbours_mut(key, older).newer = Some(member);
        self.neighbours_mut(key, member).older = Some(older);
    }

    pub fn remove(&mut self, key: K, member: M) {
        let Neighbours { older, newer } = self.neighbours.remove(&(key, member)).unwrap_or(Neighbours::NONE);
        if let Some(older) = older {
            self.neighbours_mut(key, older).newer = newer;
        }
        if let Some(newer) = newer {
            self.neighbours_mut(key, newer).older = older;
        } else if let Entry::Occupied(mut newest) = self.newest.entry(key)
            && *newest.get() == member
        {
            match older {
                Some(older) => newest.insert(older),
                None => newest.remove(),
            };
        }
    }

    /// Newest first.
    pub fn members(&self, key: K) -> impl Iterator<Item = M> {
        let older = move |member: &M| self.neighbours.get(&(key, *member))?.older;
        std::iter::successors(self.newest.get(&key).copied(), older)
    }

    /// In no order.
    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.newest.keys().copied()
    }

    fn neighbours_mut(&mut self, key: K, member: M) -> &mut Neighbours<M> {
        self.neighbours.entry((key, member)).or_insert(Neighbours::NONE)
    }
}

impl<M> Neighbours<M> {
    const NONE: Self = Self { older: None, newer: None };
}
