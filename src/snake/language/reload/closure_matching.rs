//! Tells which closures of an edited script are which of the old one.
//!
//! A closure that is matched wrongly runs another's code, while one that is not matched only misses the edit and gets a
//! warning. So where there is doubt, there is no match.

use crate::snake::vm::state::{ClosureOutline, LinkedClosure};
use foldhash::HashMap;
use std::hash::Hash;

/// Two closures are alike if they have this part of their traits in common, and neither has `RIVAL_LIKENESS` with a third.
const LEAST_LIKENESS: f64 = 0.6;
const RIVAL_LIKENESS: f64 = 0.5;
/// Past this many comparisons in one function, none is matched by likeness.
const MOST_COMPARISONS: usize = 1 << 14;

/// The positions in both lists of each closure that is the same before and after the edit.
pub fn match_closures(old: &[LinkedClosure], new: &[LinkedClosure]) -> Vec<(usize, usize)> {
    let (old_by_parent, new_by_parent) = (by_parent(old), by_parent(new));
    // A function with a name is its own counterpart. Any other is known to have one once it has been matched.
    let is_closure = |name: &str| {
        new.iter().any(|closure| *closure.outline.name == *name && closure.outline.parent != name)
    };
    let mut parents: Vec<_> =
        new_by_parent.keys().filter(|name| !is_closure(name)).map(|&name| (name, name)).collect();

    let mut pairs = Vec::new();
    while let Some((old_parent, new_parent)) = parents.pop() {
        let Some((olds, news)) = old_by_parent.get(old_parent).zip(new_by_parent.get(new_parent)) else {
            continue;
        };
        let mut matcher = SiblingMatcher {
            old: olds.iter().map(|&position| &*old[position].outline).collect(),
            new: news.iter().map(|&position| &*new[position].outline).collect(),
            new_of_old: vec![None; olds.len()],
            is_new_matched: vec![false; news.len()],
        };
        matcher.match_all();
        for (before, after) in matcher.new_of_old.iter().enumerate() {
            let Some(after) = *after else { continue };
            pairs.push((olds[before], news[after]));
            let names = (&*old[olds[before]].outline.name, &*new[news[after]].outline.name);
            // Assembly may give a closure a name of its own, and it is then listed under that.
            parents.extend((names.1 != new_parent).then_some(names));
        }
    }
    pairs
}

fn by_parent(closures: &[LinkedClosure]) -> HashMap<&str, Vec<usize>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::default();
    for (position, closure) in closures.iter().enumerate() {
        groups.entry(closure.outline.parent.as_str()).or_default().push(position);
    }
    groups
}

/// For the closures of one function.
struct SiblingMatcher<'a> {
    old: Vec<&'a ClosureOutline>,
    new: Vec<&'a ClosureOutline>,
    new_of_old: Vec<Option<usize>>,
    is_new_matched: Vec<bool>,
}

impl<'a> SiblingMatcher<'a> {
    fn match_all(&mut self) {
        self.match_by(|closure| Some((&closure.label, closure.code_hash)));
        self.match_unique_labels();
        self.match_by(|closure| Some(closure.code_hash));
        self.match_by_likeness();
        self.match_by_order();
    }

    fn join(&mut self, old: usize, new: usize) {
        self.new_of_old[old] = Some(new);
        self.is_new_matched[new] = true;
    }

    fn unmatched(&self) -> (Vec<usize>, Vec<usize>) {
        let olds = (0..self.old.len()).filter(|&old| self.new_of_old[old].is_none());
        (olds.collect(), (0..self.new.len()).filter(|&new| !self.is_new_matched[new]).collect())
    }

    /// Matches in order those that have the same key, if both versions have equally many.
    fn match_by<K: Hash + Eq>(&mut self, key_of: impl Fn(&'a ClosureOutline) -> Option<K>) {
        let mut groups: HashMap<Option<K>, (Vec<usize>, Vec<usize>)> = HashMap::default();
        let (olds, news) = self.unmatched();
        for old in olds {
            groups.entry(key_of(self.old[old])).or_default().0.push(old);
        }
        for new in news {
            groups.entry(key_of(self.new[new])).or_default().1.push(new);
        }
        groups.remove(&None);
        for (olds, news) in groups.into_values().filter(|(olds, news)| olds.len() == news.len()) {
            for (old, new) in olds.into_iter().zip(news) {
                self.join(old, new);
            }
        }
    }

    /// Those that have been matched count too: a label that several share says nothing of the last one that is left.
    fn match_unique_labels(&mut self) {
        let mut counts: HashMap<&str, (usize, usize)> = HashMap::default();
        for closure in &self.old {
            counts.entry(&closure.label).or_default().0 += 1;
        }
        for closure in &self.new {
            counts.entry(&closure.label).or_default().1 += 1;
        }
        self.match_by(|closure| {
            Some(&closure.label).filter(|label| !label.is_empty() && counts[label.as_str()] == (1, 1))
        });
    }

    fn match_by_likeness(&mut self) {
        let (olds, news) = self.unmatched();
        if olds.len() * news.len() > MOST_COMPARISONS {
            return;
        }
        let mut candidates = Vec::new();
        for &old in &olds {
            let likenesses = news.iter().map(|&new| (old, new, likeness(self.old[old], self.new[new])));
            candidates.extend(likenesses.filter(|&(.., likeness)| likeness >= RIVAL_LIKENESS));
        }
        for &(old, new, likeness) in &candidates {
            let has_rival = candidates.iter().any(|other| (other.0 == old) != (other.1 == new));
            if likeness >= LEAST_LIKENESS && !has_rival {
                self.join(old, new);
            }
        }
    }

    /// Matches each stretch of unmatched old closures with the new ones that follow the same matched one, unless one
    /// was inserted or removed there.
    fn match_by_order(&mut self) {
        let mut start = 0;
        while start < self.old.len() {
            let olds: Vec<_> =
                (start..self.old.len()).take_while(|&old| self.new_of_old[old].is_none()).collect();
            let first_new =
                start.checked_sub(1).and_then(|before| self.new_of_old[before]).map_or(0, |new| new + 1);
            start += olds.len() + 1;

            let news: Vec<_> =
                (first_new..self.new.len()).take_while(|&new| !self.is_new_matched[new]).collect();
            let pairs = || olds.iter().copied().zip(news.iter().copied());
            if olds.len() == news.len() && pairs().all(|(old, new)| may_be_same(self.old[old], self.new[new]))
            {
                for (old, new) in pairs() {
                    self.join(old, new);
                }
            }
        }
    }
}

/// For two whose code differs. One that is also given to something else is another closure.
fn may_be_same(old: &ClosureOutline, new: &ClosureOutline) -> bool {
    old.label == new.label && old.parameters == new.parameters
}

/// From 0 to 1.
fn likeness(old: &ClosureOutline, new: &ClosureOutline) -> f64 {
    if !may_be_same(old, new) {
        return 0.0;
    }
    let shared = old.traits.intersection(&new.traits).count();
    2.0 * shared as f64 / (old.traits.len() + new.traits.len()).max(1) as f64
}
