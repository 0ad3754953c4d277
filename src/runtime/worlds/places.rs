//! Names for the places in a saved world, such as `Guard on entity 7: route[2].target`.

use crate::runtime::base::Result;
use crate::runtime::graph::{Graph, Item, Node};
use std::fmt::Write;

/// How much of a text is quoted.
const LONGEST_QUOTE: usize = 60;
/// How many of a path's first steps are shown, and how many of its last. A linked list may have any number.
const STEPS_AT_EACH_END: usize = 8;

/// Something that people know by name, and from which paths start.
pub(super) struct Start<'a> {
    /// No other start has the same.
    pub name: String,
    /// The runtime's node for it, if it has one.
    pub record: Option<Node<'a>>,
    /// What its language has written.
    pub state: Item,
}

/// The instances, the tasks, and each language's shared state.
pub(super) fn starts<'a>(graph: &'a Graph, world: Node<'a>) -> Result<Vec<Start<'a>>> {
    let mut starts = Vec::new();
    for item in world.list("instances")? {
        let instance = graph.node_at(*item)?;
        starts.push(Start {
            name: instance_name(instance)?,
            record: Some(instance),
            state: instance.get("state"),
        });
    }
    for (language, state) in world.node("shared")?.entries {
        starts.push(Start {
            name: format!("{}'s shared state", graph.str_at(*language)?),
            record: None,
            state: *state,
        });
    }
    for item in world.list("tasks")? {
        let task = graph.node_at(*item)?;
        let mut name = format!("task {} ({})", task.int::<u64>("id")?, task.str("name")?);
        if let Some(owner) = task.optional("owner", Node::node)? {
            name += &format!(" of {}", instance_name(owner)?);
        }
        starts.push(Start { name, record: Some(task), state: task.get("state") });
    }
    Ok(starts)
}

pub(super) fn instance_name(instance: Node) -> Result<String> {
    let Item::Entity(entity) = instance.get("entity") else { return Err(instance.bad_field("entity")) };
    Ok(format!("{} on entity {entity}", instance.node("script")?.str("name")?))
}

/// One step from a node to something in it.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Index(usize),
    /// To the value of the entry that has this key.
    Key(Item),
    /// To a key that is a node itself.
    IntoKey,
}

#[derive(Clone, Copy)]
pub(super) struct PlaceId(usize);

enum Place {
    Start(String),
    Inside(PlaceId, Step),
}

/// The places that a walk has come to, each with the way there.
#[derive(Default)]
pub(super) struct Places(Vec<Place>);

impl Places {
    pub fn start(&mut self, name: String) -> PlaceId {
        self.0.push(Place::Start(name));
        PlaceId(self.0.len() - 1)
    }

    pub fn inside(&mut self, parent: PlaceId, step: Step) -> PlaceId {
        self.0.push(Place::Inside(parent, step));
        PlaceId(self.0.len() - 1)
    }

    /// Bookkeeping on the way is left out, so that what is left reads as a script would write it.
    pub fn name(&self, graph: &Graph, place: PlaceId) -> String {
        self.name_with_last(graph, place, None)
    }

    /// The same with one more step, whose key is of another graph.
    pub fn name_with(&self, graph: &Graph, place: PlaceId, other: &Graph, step: Step) -> String {
        self.name_with_last(graph, place, Some((other, step)))
    }

    fn name_with_last(&self, graph: &Graph, mut place: PlaceId, last: Option<(&Graph, Step)>) -> String {
        let mut steps = Vec::from_iter(last);
        let start = loop {
            match &self.0[place.0] {
                Place::Start(name) => break name,
                Place::Inside(parent, step) => {
                    if steps.is_empty() || !is_bookkeeping(graph, *step) {
                        steps.push((graph, *step));
                    }
                    place = *parent;
                }
            }
        };

        let mut path = String::new();
        for (position, (graph, step)) in steps.iter().rev().enumerate() {
            if position < STEPS_AT_EACH_END || position + STEPS_AT_EACH_END >= steps.len() {
                write_step(&mut path, graph, *step);
            } else if position == STEPS_AT_EACH_END {
                path += "...";
            }
        }
        if path.is_empty() { start.clone() } else { format!("{start}: {}", path.trim_start_matches('.')) }
    }
}

fn is_bookkeeping(graph: &Graph, step: Step) -> bool {
    matches!(step, Step::Key(Item::Text(key)) if graph.bytes(key).starts_with(b"$"))
}

fn write_step(path: &mut String, graph: &Graph, step: Step) {
    let is_name =
        |key: &&str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_$./+".contains(c));
    let written = match step {
        Step::Index(index) => write!(path, "[{index}]"),
        Step::IntoKey => write!(path, "[a key]"),
        Step::Key(key) => match graph.str_at(key).ok().filter(is_name) {
            Some(name) => write!(path, ".{name}"),
            None => write!(path, "[{}]", describe(graph, key)),
        },
    };
    written.expect("a string takes any amount");
}

/// The same as [`describe`], with a node's first few fields.
pub(super) fn describe_with_fields(graph: &Graph, item: Item) -> String {
    const MOST_FIELDS: usize = 4;
    let entries = graph.node_at(item).map_or(&[][..], |node| node.entries);
    let mut fields = Vec::new();
    for (key, value) in entries.iter().filter(|(key, _)| !is_bookkeeping(graph, Step::Key(*key))) {
        if fields.len() == MOST_FIELDS {
            fields.push("...".to_owned());
            break;
        }
        let mut name = String::new();
        write_step(&mut name, graph, Step::Key(*key));
        fields.push(format!("{} = {}", name.trim_start_matches('.'), describe(graph, *value)));
    }
    let described = describe(graph, item);
    if fields.is_empty() { described } else { format!("{described} with {}", fields.join(", ")) }
}

/// An item in a few words. Floats have every digit that tells them apart.
pub(super) fn describe(graph: &Graph, item: Item) -> String {
    let vector = |name: &str, parts: &[f32]| {
        format!("{name}({})", Vec::from_iter(parts.iter().map(|part| format!("{part:?}"))).join(", "))
    };
    match item {
        Item::Nil => "nil".to_owned(),
        Item::Bool(is_true) => is_true.to_string(),
        Item::Int(int) => int.to_string(),
        Item::Float(float) => format!("{float:?}"),
        Item::Text(text) => {
            let text = String::from_utf8_lossy(graph.bytes(text));
            let quoted: String = text.chars().take(LONGEST_QUOTE).collect();
            format!("{quoted:?}{}", if quoted.len() < text.len() { "..." } else { "" })
        }
        Item::Vec2(parts) => vector("vec2", &parts),
        Item::Vec3(parts) => vector("vec3", &parts),
        Item::Vec4(parts) => vector("vec4", &parts),
        Item::Quat(parts) => vector("quat", &parts),
        Item::Entity(entity) => format!("entity {entity}"),
        Item::Handle(handle) => format!("handle {handle}"),
        Item::Node(id) => {
            let node = graph.node(id);
            let kind = node.kind_name();
            // A kind may begin with who has written it.
            let kind = kind.split_once(':').map_or(&*kind, |(_, kind)| kind).trim_start_matches('$');
            instance_name(node).unwrap_or_else(|_| format!("a {}", kind.escape_debug()))
        }
    }
}
