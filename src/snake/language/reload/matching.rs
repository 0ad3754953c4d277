//! Tells which items of an edited array are which of the old one.
//!
//! An item that is matched wrongly turns a sword that the game holds into an axe, while one that is not matched only
//! misses the edit. So a position alone is trusted only where nothing was inserted or removed.

use crate::snake::language::defaults::fingerprint;
use crate::snake::language::objects::{entries_of, is_object, label_of};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Array, View, VmValue};
use foldhash::{HashMap, HashSet};

/// Past this many comparisons in one stretch of changed items, none is matched by likeness.
const MOST_COMPARISONS: usize = 1 << 14;

/// The pairs of arrays, maps and objects that are the same item before and after the edit.
pub fn match_items(vm: &Vm, old: Array, new: Array) -> Vec<(VmValue, VmValue)> {
    let old: Vec<_> = old.iter().filter(|item| is_object(*item)).collect();
    let new: Vec<_> = new.iter().filter(|item| is_object(*item)).collect();
    let mut matcher = ItemMatcher {
        vm,
        old_of_new: vec![None; new.len()],
        is_old_matched: vec![false; old.len()],
        old: &old,
        new: &new,
    };
    matcher.match_by(|item| fingerprint(vm, item), true);
    matcher.match_by(|item| label_of(&vm.memory, item).and_then(|label| fingerprint(vm, label)), false);
    matcher.match_the_rest();

    let matches = matcher.old_of_new.into_iter().zip(&new);
    matches.filter_map(|(index, new)| Some((old[index?], *new))).collect()
}

struct ItemMatcher<'a> {
    vm: &'a Vm,
    old: &'a [VmValue],
    new: &'a [VmValue],
    old_of_new: Vec<Option<usize>>,
    is_old_matched: Vec<bool>,
}

impl ItemMatcher<'_> {
    fn join(&mut self, old: usize, new: usize) {
        self.old_of_new[new] = Some(old);
        self.is_old_matched[old] = true;
    }

    /// Matches the items that have the same key. Several that share one are matched in order if `may_repeat`.
    fn match_by(&mut self, key_of: impl Fn(VmValue) -> Option<u64>, may_repeat: bool) {
        let mut groups: HashMap<u64, (Vec<usize>, Vec<usize>)> = HashMap::default();
        for old in (0..self.old.len()).filter(|old| !self.is_old_matched[*old]) {
            if let Some(key) = key_of(self.old[old]) {
                groups.entry(key).or_default().0.push(old);
            }
        }
        for new in (0..self.new.len()).filter(|new| self.old_of_new[*new].is_none()) {
            if let Some(key) = key_of(self.new[new]) {
                groups.entry(key).or_default().1.push(new);
            }
        }

        for (olds, news) in groups.into_values() {
            if olds.len() == news.len() && (may_repeat || olds.len() == 1) {
                for (old, new) in olds.into_iter().zip(news) {
                    self.join(old, new);
                }
            }
        }
    }

    /// Compares each stretch of unmatched new items with the old ones that followed the same matched item.
    fn match_the_rest(&mut self) {
        let mut start = 0;
        while start < self.new.len() {
            let news: Vec<_> =
                (start..self.new.len()).take_while(|new| self.old_of_new[*new].is_none()).collect();
            let first_old =
                start.checked_sub(1).and_then(|before| self.old_of_new[before]).map_or(0, |old| old + 1);
            start += news.len().max(1);
            if !news.is_empty() {
                let olds: Vec<_> =
                    (first_old..self.old.len()).take_while(|old| !self.is_old_matched[*old]).collect();
                self.match_stretch(&olds, &news);
            }
        }
    }

    fn match_stretch(&mut self, olds: &[usize], news: &[usize]) {
        let old_traits: Vec<_> = olds.iter().map(|old| self.traits_of(self.old[*old])).collect();
        let new_traits: Vec<_> = news.iter().map(|new| self.traits_of(self.new[*new])).collect();

        // The most alike go first, and among equals the nearest.
        let mut candidates = Vec::new();
        if olds.len() * news.len() <= MOST_COMPARISONS {
            for (old, old_traits) in old_traits.iter().enumerate() {
                for (new, new_traits) in new_traits.iter().enumerate() {
                    let shared = old_traits.intersection(new_traits).count();
                    let is_mostly_the_same = 2 * shared > old_traits.len().max(new_traits.len());
                    if is_mostly_the_same
                        && (olds.len() == news.len() || !self.labels_differ(olds[old], news[new]))
                    {
                        candidates.push((std::cmp::Reverse(shared), old.abs_diff(new), olds[old], news[new]));
                    }
                }
            }
        }
        candidates.sort_unstable();
        for (.., old, new) in candidates {
            self.join_if_free(old, new);
        }

        if olds.len() == news.len() {
            for (&old, &new) in olds.iter().zip(news) {
                if !self.labels_differ(old, new) {
                    self.join_if_free(old, new);
                }
            }
        }
    }

    fn join_if_free(&mut self, old: usize, new: usize) {
        if !self.is_old_matched[old] && self.old_of_new[new].is_none() {
            self.join(old, new);
        }
    }

    fn labels_differ(&self, old: usize, new: usize) -> bool {
        let label = |item| label_of(&self.vm.memory, item).map(|label| fingerprint(self.vm, label));
        label(self.old[old]).zip(label(self.new[new])).is_some_and(|(old, new)| old != new)
    }

    /// A fingerprint of each of an item's keys, with one of its value.
    fn traits_of(&self, item: VmValue) -> HashSet<(Option<u64>, Option<u64>)> {
        let print = |value| fingerprint(self.vm, value);
        match item.view() {
            View::Array(array) => {
                (0..).zip(array.iter()).map(|(index, value)| (Some(index), print(value))).collect()
            }
            _ => entries_of(&self.vm.memory, item).map(|(key, value)| (print(key), print(value))).collect(),
        }
    }
}
