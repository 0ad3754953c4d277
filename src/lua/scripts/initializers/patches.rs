//! Tells an edited initializer in a file that has been patched since a world was saved. The old source is not at hand
//! then, so the world has a hash of each computed initializer.

use super::compare::{Finding, compare};
use super::graph::{Node, dependents, module};
use super::outline::{Outline, Place};
use super::push_findings;
use crate::lua::state::stack::LuaStack;
use crate::runtime::Result;
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};

/// By the name of what each sets. A hash covers all that the initializer reads in its own file.
pub type InitializerHashes = BTreeMap<String, u64>;

fn name_of(place: Place) -> String {
    format!("{}.{}", place.holder, place.name)
}

pub fn hash_computed_initializers(text: &str) -> InitializerHashes {
    let outline = Outline::of(text);
    let mut own_hashes: HashMap<Place, u64> = HashMap::default();
    for definition in &outline.definitions {
        if let Some(place) = definition.place {
            let hash = own_hashes.entry(place).or_default();
            *hash = hash.rotate_left(1) ^ definition.hash;
        }
    }

    let findings = compare(text, text, |_| false).findings;
    let is_computed = |place: &&Place| matches!(findings[*place], Finding::Computed | Finding::ComputedWhole);
    let mut computed: Vec<_> = own_hashes.keys().filter(is_computed).map(|place| (*place, 0u64)).collect();

    let graph = dependents(&outline);
    for (source, own_hash) in own_hashes {
        let reached = graph.reach([Node::Place(source)]);
        for (_, hash) in computed.iter_mut().filter(|(place, _)| reached.contains(&Node::Place(*place))) {
            *hash = hash.wrapping_add(own_hash);
        }
    }
    computed.into_iter().map(|(place, hash)| (name_of(place), hash)).collect()
}

/// The globals and fields that top-level statements set only to literals, as `Config.gravity = 20` does.
pub fn names_set_to_literals(text: &str) -> BTreeSet<&str> {
    let (mut literal, mut other) = (BTreeSet::new(), BTreeSet::new());
    for definition in Outline::of(text).definitions {
        if let Some(place) = definition.place.filter(|_| !definition.is_local && !definition.is_field) {
            let is_literal = definition.reads.is_empty() && !definition.is_call;
            if is_literal { &mut literal } else { &mut other }.insert(place.name);
        }
    }
    &literal - &other
}

/// As `Lua::push_initializers`. `patched` has the names of all the files that have been.
pub fn push_patched_initializers(
    stack: LuaStack,
    text: &str,
    saved: &InitializerHashes,
    patched: &[String],
) -> Result<()> {
    let hashes = hash_computed_initializers(text);
    let was_edited = |node: Node| match node {
        Node::Place(place) => hashes.get(&name_of(place)) != saved.get(&name_of(place)),
        _ => patched.iter().any(|name| node == module(name)),
    };
    push_findings(stack, compare(text, text, was_edited).findings)
}
