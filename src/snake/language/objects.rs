//! Walking and telling apart arrays and maps, for reloads and saves. No collection may run while a walk is in use.

use crate::snake::vm::values::{Memory, View, VmValue, tag};
use foldhash::HashSet;

/// The keys by which an entry of a list of data usually says which one it is, likeliest first.
const LABEL_KEYS: [&str; 3] = ["id", "key", "name"];

/// Whether it is an array or a map, and so has an identity.
pub fn is_object(value: VmValue) -> bool {
    value.is(tag::ARRAY | tag::MAP)
}

/// What says which entry of a list this is: its id or name, or else its first string.
pub fn label_of(memory: &Memory, entry: VmValue) -> Option<VmValue> {
    let is_text = |value: &VmValue| value.is(tag::STRING);
    let map = match entry.view() {
        View::Map(map) => map,
        View::Array(array) => return array.get(0).filter(is_text),
        _ => return None,
    };
    let under = |wanted: &str| {
        let is_wanted = |key: &VmValue| key.as_text().is_some_and(|key| key.eq_ignore_ascii_case(wanted));
        map.entries(memory).find(|(key, value)| is_wanted(key) && value.is(tag::STRING | tag::INT))
    };
    let labelled = LABEL_KEYS.into_iter().find_map(under);
    labelled.or_else(|| map.entries(memory).find(|(_, value)| is_text(value))).map(|(_, value)| value)
}

/// Replaces each of an object's own arrays and maps for which `replacement` gives one.
pub fn replace_parts(memory: &Memory, object: VmValue, replacement: impl Fn(VmValue) -> Option<VmValue>) {
    let replacement = |part| if is_object(part) { replacement(part) } else { None };
    match object.view() {
        View::Array(array) => {
            for (index, part) in array.iter().enumerate() {
                if let Some(new) = replacement(part) {
                    array.set(&memory.heap, index, new);
                }
            }
        }
        View::Map(map) => {
            for position in 0..map.container().len() {
                if let Some(new) = replacement(map.at(position)) {
                    map.set_at(&memory.heap, position, new);
                }
            }
        }
        _ => {}
    }
}

/// Arrays and maps, by identity.
#[derive(Default)]
pub struct ObjectSet(HashSet<u64>);

impl ObjectSet {
    pub fn contains(&self, object: VmValue) -> bool {
        self.0.contains(&object.bits())
    }

    /// Gives whether it is an object that was not here.
    pub fn add(&mut self, value: VmValue) -> bool {
        is_object(value) && self.0.insert(value.bits())
    }

    /// Adds all that can be reached from `root` without passing an object that is here already, and gives those.
    pub fn add_reachable(&mut self, memory: &Memory, root: VmValue) -> Vec<VmValue> {
        let mut added = Vec::from_iter(self.add(root).then_some(root));
        let mut next = 0;
        while let Some(&object) = added.get(next) {
            next += 1;
            match object.view() {
                View::Array(array) => added.extend(array.iter().filter(|part| self.add(*part))),
                View::Map(map) => {
                    added.extend(map.entries(memory).map(|(_, part)| part).filter(|part| self.add(*part)));
                }
                _ => {}
            }
        }
        added
    }
}
