//! Tells an edited initializer from one that has merely given another result.
//!
//! A reload runs `seed = math.random(100)` again, whatever the edit was. Such an initializer is *computed*: it draws on
//! something outside its file. Unless it has been edited, or something that it reads has, its old result stays.
//! `prelude/initializers.lua` acts on that.
//!
//! Names stand for variables here, with no regard for scope. So where two share a name, an edit to one counts for both.

mod outline;
mod syntax;

use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Result, Source};
use foldhash::{HashMap, HashSet};
use outline::{Definition, Outline, Place, VARIABLE};

/// In place of a table's name, for a field of whichever variable.
const ANY_VARIABLE: &str = "*";

/// The globals whose results depend only on their arguments, but for `math.random`.
const PURE: [&str; 21] = [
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
    "tostring",
    "type",
    "utf8",
    "vec2",
    "vec3",
    "vec4",
];

/// In the order in which one overrules another, where a name stands for several places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    /// Computed and not edited, and neither is any code that may fill the table that it makes.
    ComputedWhole,
    Computed,
    Other,
    EditedLiteral,
}

impl Finding {
    fn name_in_prelude(self) -> &'static str {
        match self {
            Self::ComputedWhole => "computed whole",
            Self::Computed => "computed",
            Self::Other => "other",
            Self::EditedLiteral => "edited literal",
        }
    }
}

/// Something that a value may depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'text> {
    Place(Place<'text>),
    /// Every field of this name.
    Field(&'text str),
    /// Whatever has this name, with all that it holds.
    Whole(&'text str),
    /// A file, by the last part of its name, or any file if that is empty.
    Module(&'text str),
}

fn variable(name: &str) -> Node<'_> {
    Node::Place(Place { holder: VARIABLE, name })
}

fn module(name: &str) -> Node<'_> {
    let name = name.trim_matches(['"', '\'', '[', ']', '=']);
    let name = name.strip_suffix("/init").unwrap_or(name);
    Node::Module(name.rsplit(['.', '/']).next().unwrap_or_default())
}

fn nodes_read<'text>(chain: &[&'text str]) -> Vec<Node<'text>> {
    if let ["require", name] = chain {
        return vec![module(name)];
    }
    let mut nodes = vec![variable(chain[0])];
    nodes.extend(chain[1..].iter().map(|name| Node::Field(name)));
    nodes.extend(chain.last().map(|name| Node::Whole(name)));
    nodes
}

/// Edges between nodes, and a search along them.
#[derive(Default)]
struct Graph<'text>(HashMap<Node<'text>, Vec<Node<'text>>>);

impl<'text> Graph<'text> {
    fn link(&mut self, from: Node<'text>, to: Node<'text>) {
        self.0.entry(from).or_default().push(to);
    }

    fn reach(&self, start: impl IntoIterator<Item = Node<'text>>) -> HashSet<Node<'text>> {
        let mut pending = Vec::from_iter(start);
        let mut reached = HashSet::default();
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.0.get(&node).into_iter().flatten());
            }
        }
        reached
    }
}

/// From each node to those that depend on it.
fn dependents<'text>(outline: &Outline<'text>) -> Graph<'text> {
    let mut graph = Graph::default();
    for definition in &outline.definitions {
        let Some(place) = definition.place else { continue };
        let node = Node::Place(place);
        for read in definition.reads.iter().flat_map(|chain| nodes_read(chain)) {
            graph.link(read, node);
        }
        graph.link(node, Node::Whole(place.name));
        if place.holder != VARIABLE {
            graph.link(node, Node::Field(place.name));
            graph.link(Node::Whole(place.name), Node::Whole(place.holder));
        }
    }
    graph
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

fn draws_on_outside(definition: &Definition, outline: &Outline, globals: &HashSet<&str>) -> bool {
    definition.reads.iter().any(|chain| {
        let root = chain[0];
        // `local os = os` reads the global.
        let is_being_declared = definition.is_local
            && !definition.is_function
            && definition.place.is_some_and(|it| it.name == root);
        let is_own = (outline.declared.contains(root) || globals.contains(root)) && !is_being_declared;
        chain[..] == ["math", "random"] || !(is_own || PURE.contains(&root))
    })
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

struct Comparison<'text> {
    findings: HashMap<Place<'text>, Finding>,
    /// What other files may read of the edits: globals and fields.
    edited: Vec<Node<'text>>,
}

fn compare<'text>(
    old: &'text str,
    new: &'text str,
    was_edited_elsewhere: impl Fn(Node) -> bool,
) -> Comparison<'text> {
    let (old, new) = (Outline::of(old), Outline::of(new));
    let graph = dependents(&new);
    let places = || new.definitions.iter().filter_map(|definition| Some((definition.place?, definition)));
    let variables: HashSet<_> =
        places().filter(|(it, _)| it.holder == VARIABLE).map(|(it, _)| it.name).collect();

    let rewritten = rewritten(&old, &new);
    let elsewhere = graph.0.keys().copied().filter(|node| was_edited_elsewhere(*node));
    let edited = graph.reach(rewritten.iter().copied().chain(elsewhere));
    let outside = places().filter(|(_, definition)| draws_on_outside(definition, &new, &variables));
    let computed = graph.reach(outside.map(|(place, _)| Node::Place(place)));
    let written = within_reach_of_edits(&old, &new, &edited);

    let mut findings = HashMap::default();
    for (place, definition) in places() {
        let (node, whole) = (Node::Place(place), Node::Whole(place.name));
        let finding = match (edited.contains(&node), computed.contains(&node)) {
            (true, _) if rewritten.contains(&node) && definition.reads.is_empty() => Finding::EditedLiteral,
            (false, true) if edited.contains(&whole) || written.contains(&whole) => Finding::Computed,
            (false, true) => Finding::ComputedWhole,
            _ => Finding::Other,
        };
        let is_of_a_variable =
            variables.contains(place.holder).then_some(Place { holder: ANY_VARIABLE, ..place });
        for place in [place].into_iter().chain(is_of_a_variable) {
            let known = findings.entry(place).or_insert(finding);
            *known = finding.max(*known);
        }
    }

    let is_local = |node: &Node| matches!(node, Node::Place(place) if new.declared.contains(place.name));
    Comparison { findings, edited: edited.into_iter().filter(|node| !is_local(node)).collect() }
}

/// When each thing that files may read of one another was last edited, by the count of runs.
#[derive(Default)]
pub struct EditLog {
    runs: u64,
    last_run: HashMap<FileId, u64>,
    last_edit: HashMap<String, u64>,
}

fn key_in_log(node: Node) -> Option<String> {
    match node {
        Node::Place(Place { holder: VARIABLE, name }) => Some(name.to_owned()),
        Node::Field(name) => Some(format!(".{name}")),
        Node::Module(name) => Some(format!("require {name}")),
        Node::Place(_) | Node::Whole(_) => None,
    }
}

impl EditLog {
    /// Notes a run of a file, which is a reload if there is an `old` version.
    fn note_run<'text>(
        &mut self,
        file: FileId,
        old: Option<&'text Source>,
        new: &'text Source,
    ) -> HashMap<Place<'text>, Finding> {
        self.runs += 1;
        let last_run = self.last_run.insert(file, self.runs).unwrap_or_default();
        let Some(old) = old else { return HashMap::default() };

        let was_edited =
            |node: Node| key_in_log(node).and_then(|key| self.last_edit.get(&key)) > Some(&last_run);
        let Comparison { findings, mut edited } = compare(old.text(), new.text(), was_edited);
        if !edited.is_empty() {
            edited.extend([module(&new.name), module("")]);
        }
        for key in edited.into_iter().filter_map(key_in_log) {
            self.last_edit.insert(key, self.runs);
        }
        findings
    }
}

impl Lua {
    /// Pushes what is found of each initializer in a version that has just run: by its name, and then by its holder's.
    pub(super) fn push_initializers(&self, stack: LuaStack, file: FileId, source: &Source) -> Result<()> {
        let old =
            Some(&self.files.borrow()[file]).filter(|file| file.has_run).map(|file| file.source.clone());
        let findings = self.edits.borrow_mut().note_run(file, old.as_deref(), source);

        stack.push_table(0, 0)?;
        for (Place { holder, name }, finding) in findings {
            stack.get_field(-1, name)?;
            if stack.is_nil(-1) {
                stack.pop(1);
                stack.push_table(0, 1)?;
                stack.push_copy(-1);
                stack.set_field(-3, name)?;
            }
            stack.push_text(finding.name_in_prelude())?;
            stack.set_field(-2, holder)?;
            stack.pop(1);
        }
        Ok(())
    }
}
