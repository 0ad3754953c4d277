//! Compares the outlines of two versions of a file.

use super::graph::{Graph, Node, dependents, nodes_read};
use super::outline::{Definition, Outline, Place, RETURNED, VARIABLE};
use foldhash::{HashMap, HashSet};

/// In place of a table's name, for a field of whichever variable.
const ANY_VARIABLE: &str = "*";

/// The globals whose results depend only on their arguments, but for `math.random`.
const PURE: [&str; 20] = [
    "assert",
    "error",
    "getmetatable",
    "ipairs",
    "math",
    "next",
    "pairs",
    "quat",
    "rawget",
    "rawset",
    "select",
    "setmetatable",
    "string",
    "table",
    "tonumber",
    "type",
    "utf8",
    "vec2",
    "vec3",
    "vec4",
];

/// The globals that tell the time.
const CLOCKS: [&str; 2] = ["os", "plait"];

/// In the order in which one overrules another, where a name stands for several places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// Its old result stays, even if that is a table.
    ComputedWhole,
    /// Its old result stays, unless that is a table.
    Computed,
    /// It reads nothing, and has been edited.
    EditedLiteral,
    Other,
}

fn hashes_by_place<'text>(outline: &Outline<'text>) -> HashMap<Place<'text>, Vec<u64>> {
    let mut hashes: HashMap<_, Vec<_>> = HashMap::default();
    for definition in &outline.definitions {
        if let Some(place) = definition.place {
            hashes.entry(place).or_default().push(definition.hash);
        }
    }
    hashes
}

/// The places whose own text differs. The tables of one that has gone are edited too.
fn rewritten<'text>(old: &Outline<'text>, new: &Outline<'text>) -> HashSet<Node<'text>> {
    let (old, new) = (hashes_by_place(old), hashes_by_place(new));
    let mut nodes = HashSet::default();
    for place in old.keys().chain(new.keys()).filter(|place| old.get(place) != new.get(place)) {
        nodes.extend([Node::Place(*place), Node::Whole(place.holder)]);
    }
    nodes
}

fn draws_on_chance(definition: &Definition) -> bool {
    definition.reads.iter().any(|chain| chain[..] == ["math", "random"] || CLOCKS.contains(&chain[0]))
}

/// `own_globals` are those that the file sets afresh in each run.
fn draws_on_outside(definition: &Definition, outline: &Outline, own_globals: &HashSet<&str>) -> bool {
    let reads_outside = |chain: &Vec<&str>| {
        let root = chain[0];
        // `local os = os` reads the global.
        let is_being_declared = definition.is_local
            && !definition.is_function
            && definition.place.is_some_and(|it| it.name == root);
        let is_own = (outline.declared.contains(root) || own_globals.contains(root)) && !is_being_declared;
        !is_own && !PURE.contains(&root)
    };
    draws_on_chance(definition) || definition.reads.iter().any(reads_outside)
}

fn places_read<'text>(definition: &Definition<'text>) -> impl Iterator<Item = Place<'text>> {
    definition.reads.iter().flat_map(|chain| {
        let fields = chain.windows(2).map(|pair| Place { holder: pair[0], name: pair[1] });
        fields.chain([Place { holder: VARIABLE, name: chain[0] }])
    })
}

/// The places that are set from what the last run left in them, as in `Loads = (Loads or 0) + 1`.
fn carried_over<'text>(outline: &Outline<'text>) -> HashSet<Place<'text>> {
    let mut defined = HashSet::default();
    let mut carried = HashSet::default();
    for definition in outline.definitions.iter().filter(|definition| !definition.is_call) {
        let Some(place) = definition.place else { continue };
        let is_first = defined.insert(place);
        let may_carry = is_first && !definition.is_local && !definition.is_function;
        if may_carry && places_read(definition).any(|read| read == place) {
            carried.insert(place);
        }
    }
    carried
}

/// Whether the file acts on what its last run left, as in `if Sound then Audio.Free(Sound) end`. It then counts on each
/// initializer's new result.
fn cleans_up_after_itself(outline: &Outline) -> bool {
    let mut defined = HashSet::default();
    let mut used_early = HashSet::default();
    for definition in &outline.definitions {
        if definition.is_call {
            used_early.extend(places_read(definition).filter(|place| !defined.contains(place)));
        } else if let Some(place) = definition.place {
            if !definition.is_local && used_early.contains(&place) {
                return true;
            }
            defined.insert(place);
        }
    }
    false
}

/// The variable that the file returns, if it returns one.
fn returned_variable<'text>(outline: &Outline<'text>) -> Option<&'text str> {
    let last = outline.definitions.last()?;
    match (last.place?.name, &last.reads[..]) {
        (RETURNED, [chain]) if chain.len() == 1 => Some(chain[0]),
        _ => None,
    }
}

/// The names that edited top-level code may write into: those that it reads, itself or through functions.
fn within_reach_of_edits<'text>(
    old: &Outline<'text>,
    new: &Outline<'text>,
    edited: &HashSet<Node>,
) -> HashSet<Node<'text>> {
    let mut calls = Graph::default();
    let mut start = Vec::new();
    for (outline, other) in [(old, new), (new, old)] {
        let others: HashSet<_> = other.definitions.iter().map(|it| (it.place, it.hash)).collect();
        for definition in &outline.definitions {
            let names = definition.reads.iter().flatten().map(|name| Node::Whole(name));
            if let (true, Some(place)) = (definition.is_function, definition.place) {
                names.for_each(|name| calls.link(Node::Whole(place.name), name));
                continue;
            }
            let reads_an_edit =
                definition.reads.iter().flat_map(|chain| nodes_read(chain)).any(|it| edited.contains(&it));
            if reads_an_edit || !others.contains(&(definition.place, definition.hash)) {
                start.extend(names);
            }
        }
    }
    calls.reach(start)
}

pub struct Comparison<'text> {
    pub findings: HashMap<Place<'text>, Finding>,
    /// What other files may read of the edits: globals and fields.
    pub edited: Vec<Node<'text>>,
}

pub fn compare<'text>(
    old: &'text str,
    new: &'text str,
    was_edited_elsewhere: impl Fn(Node) -> bool,
) -> Comparison<'text> {
    let (old, new) = (Outline::of(old), Outline::of(new));
    let graph = dependents(&new);
    let places = || new.definitions.iter().filter_map(|definition| Some((definition.place?, definition)));
    let depending_on = |is_source: &dyn Fn(&Definition) -> bool| {
        graph.reach(places().filter(|(_, it)| is_source(it)).map(|(place, _)| Node::Place(place)))
    };

    let rewritten = rewritten(&old, &new);
    let elsewhere = graph.sources().filter(|node| was_edited_elsewhere(*node));
    let edited = graph.reach(rewritten.iter().copied().chain(elsewhere));
    let written = within_reach_of_edits(&old, &new, &edited);

    let carried = carried_over(&new);
    let variables =
        || places().filter(|(place, it)| place.holder == VARIABLE && !it.is_call).map(|(place, _)| place);
    let own_globals = variables().filter(|place| !carried.contains(place)).map(|place| place.name).collect();
    let computed = depending_on(&|definition| draws_on_outside(definition, &new, &own_globals));
    let by_chance = depending_on(&draws_on_chance);
    let may_keep = !cleans_up_after_itself(&new);

    let finding_for = |place: Place, definition: &Definition| {
        let (node, whole) = (Node::Place(place), Node::Whole(place.name));
        if rewritten.contains(&node) && definition.reads.is_empty() {
            return Finding::EditedLiteral;
        }
        if !may_keep || !computed.contains(&node) || edited.contains(&node) || carried.contains(&place) {
            return Finding::Other;
        }
        // A variable's table may have been read from a data file, which saving the script is meant to read again.
        let may_be_input = place.holder == VARIABLE && !by_chance.contains(&node);
        let may_be_edited = edited.contains(&whole) || written.contains(&whole);
        if may_be_input || may_be_edited { Finding::Computed } else { Finding::ComputedWhole }
    };

    let variable_names: HashSet<_> = variables().map(|place| place.name).collect();
    let returned = returned_variable(&new);
    let mut findings = HashMap::default();
    for (place, definition) in places() {
        let finding = finding_for(place, definition);
        let holders = [
            Some(place.holder),
            variable_names.contains(place.holder).then_some(ANY_VARIABLE),
            (returned == Some(place.holder)).then_some(RETURNED),
        ];
        for holder in holders.into_iter().flatten() {
            let known = findings.entry(Place { holder, ..place }).or_insert(finding);
            *known = finding.max(*known);
        }
    }

    let is_local = |node: &Node| matches!(node, Node::Place(place) if new.declared.contains(place.name));
    Comparison { findings, edited: edited.into_iter().filter(|node| !is_local(node)).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// What is found of `x`, a variable or a field of `C`, when `@` changes from 1 to 2.
    fn finding(source: &str) -> Finding {
        let (old, new) = (source.replace('@', "1"), source.replace('@', "2"));
        let findings = compare(&old, &new, |_| false).findings;
        let find = |holder| findings.get(&Place { holder, name: "x" }).copied();
        find("C").or(find(VARIABLE)).unwrap()
    }

    #[test]
    fn an_edit_to_other_code_keeps_a_result() {
        for source in [
            "local C = { x = Game.Time(), y = @ }",
            "local C = { y = @; x = -1.5e-3 * Game.Time 'a' .. [[b]] }",
            "local function roll() return math.random(6) end C.y, C.x = @, roll()",
            "local random = math.random local x <const> = random() print(@)",
            "Next = Next or 0 local function id() Next = Next + 1 return Next end C.x = id() C.y = @",
            "if a then y = @ elseif b then y = 0 end repeat local z until z x = os.time()",
        ] {
            assert_eq!(finding(source), Finding::ComputedWhole, "{source}");
        }
    }

    #[test]
    fn a_table_is_made_again_if_an_edit_or_its_input_may_have_changed_it() {
        for source in [
            "local x = json.decode(Game.Read('items')) y = @",
            "C.x = Bag.new() C.x.size = @",
            "C.x = Bag.new() local function fill() Bag.add(C.x, @) end fill()",
        ] {
            assert_eq!(finding(source), Finding::Computed, "{source}");
        }
    }

    #[test]
    fn other_initializers_give_their_new_results() {
        for source in [
            "local C = { x = Game.Time() + @ }",
            "local N = @ local C = { x = math.random(N) }",
            "local T = { n = @ } C.x = math.random(T.n)",
            "local function roll() return math.random(@) end C.x = roll()",
            "local x = 0 for i = 1, @ do x = x + math.random() end",
            "if a == @ then elseif b then x = Game.Time() end",
            "C.x = Bag.new() C.x:add(@)",
            "C.x = math.floor(2.5) C.y = @",
            "x = (x or 0) + Game.Time() y = @",
            "if x then Audio.Free(x) end x = Audio.Load() y = @",
        ] {
            assert_eq!(finding(source), Finding::Other, "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_differs_from_itself(
            text in "(([-=\\[\\]{}(),.:<>'\"a1蛇]|end|function|local|if|then|for|do|until|return|require) ?){0,40}"
        ) {
            prop_assert!(compare(&text, &text, |_| false).edited.is_empty());
        }
    }
}
