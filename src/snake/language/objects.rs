//! Walking and telling apart arrays, maps and objects, for reloads and saves. No collection may run while a walk is in use.

use crate::snake::vm::values::{ClassObject, Memory, View, VmValue, tag};
use foldhash::HashSet;

/// The keys by which an entry of a list of data usually says which one it is, likeliest first.
const LABEL_KEYS: [&str; 3] = ["id", "key", "name"];

/// Whether it is an array, a map or an object of a class, and so has an identity.
pub fn is_object(value: VmValue) -> bool {
    value.is(tag::ARRAY | tag::SHAPED)
}

/// What says which entry of a list this is: its id or name, or else its first string.
pub fn label_of(memory: &Memory, entry: VmValue) -> Option<VmValue> {
    let is_text = |value: &VmValue| value.is(tag::STRING);
    if let View::Array(array) = entry.view() {
        return array.get(0).filter(is_text);
    }
    let under = |wanted: &str| {
        let is_wanted = |key: &VmValue| key.as_text().is_some_and(|key| key.eq_ignore_ascii_case(wanted));
        entries_of(memory, entry).find(|(key, value)| is_wanted(key) && value.is(tag::STRING | tag::INT))
    };
    let labelled = LABEL_KEYS.into_iter().find_map(under);
    labelled.or_else(|| entries_of(memory, entry).find(|(_, value)| is_text(value))).map(|(_, value)| value)
}

/// The entries of a map, or the fields of an object with their names. Any other value has none.
pub fn entries_of(memory: &Memory, whole: VmValue) -> impl Iterator<Item = (VmValue, VmValue)> {
    let entries = whole.as_map().into_iter().flat_map(|map| map.entries(memory));
    let fields = whole.as_class_object().into_iter().flat_map(ClassObject::fields);
    entries.chain(fields.map(|(name, value)| (name.into(), value)))
}

/// Replaces each object that an object or a closure has, but not as a key, for which `replacement` gives a like one.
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
        View::ClassObject(object) => {
            for (position, (_, part)) in object.fields().enumerate() {
                if let Some(new) = replacement(part) {
                    object.set_at(&memory.heap, position, new);
                }
            }
        }
        _ if let Some(closure) = object.as_closure() => {
            for (index, part) in closure.captures().enumerate() {
                if let Some(new) = replacement(part) {
                    closure.replace_capture(&memory.heap, index, new);
                }
            }
        }
        _ => {}
    }
}

/// Visits each value that an array, a map, an object or a closure has, the keys of a map among them.
pub fn parts_of(memory: &Memory, whole: VmValue, mut visit: impl FnMut(VmValue)) {
    match whole.view() {
        View::Array(array) => array.iter().for_each(visit),
        View::Map(map) => map.entries(memory).flat_map(|(key, value)| [key, value]).for_each(visit),
        View::ClassObject(object) => object.fields().for_each(|(_, value)| visit(value)),
        _ if let Some(closure) = whole.as_closure() => {
            visit(closure.function());
            closure.captures().for_each(visit);
        }
        _ => {}
    }
}

/// Arrays, maps, objects and closures, by identity.
#[derive(Default)]
pub struct ObjectSet(HashSet<u64>);

impl ObjectSet {
    pub fn contains(&self, object: VmValue) -> bool {
        self.0.contains(&object.bits())
    }

    /// Gives whether it is one of those, and was not here.
    pub fn add(&mut self, value: VmValue) -> bool {
        (is_object(value) || value.is(tag::CLOSURE)) && self.0.insert(value.bits())
    }

    /// Adds all that can be reached from `root` without passing an object that is here already, and gives those.
    pub fn add_reachable(&mut self, memory: &Memory, root: VmValue) -> Vec<VmValue> {
        let mut added = Vec::from_iter(self.add(root).then_some(root));
        let mut next = 0;
        while let Some(&object) = added.get(next) {
            next += 1;
            parts_of(memory, object, |part| added.extend(self.add(part).then_some(part)));
        }
        added
    }
}
