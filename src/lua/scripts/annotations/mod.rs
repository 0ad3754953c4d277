//! What an inspector is told about a field, in comments above it or after it on its line:
//!
//! ```lua
//! ---@range 0 10
//! ---@tooltip Metres a second
//! speed = 2.0,
//! target = nil, ---@entity
//! ---@type Wave[]
//! waves = {},
//! ```
//!
//! The language server's `---@class` and `---@field` describe what is inside a field.

mod comments;
mod scanner;
mod type_names;

pub use comments::{Annotation, AttributeUse};
pub use type_names::TypeName;

use foldhash::HashMap;
use std::rc::Rc;

/// An index into `FieldAnnotations::nodes`.
pub type NodeId = usize;

/// What a file says of the names that it assigns to outside functions, as far as its tokens tell, and of its classes.
#[derive(Debug, Default)]
pub struct FieldAnnotations {
    pub nodes: Vec<Node>,
    by_name: HashMap<String, FieldAssignment>,
    pub classes: HashMap<String, NodeId>,
    /// The class of the table that the file returns.
    own_class: Option<NodeId>,
    /// From `---@order`.
    pub order: i32,
    /// Each misuse of one of Plait's tags, with its line.
    pub problems: Vec<(u32, String)>,
    /// The other tags that stand by no field.
    pub stray_attributes: Vec<AttributeUse>,
    /// Each type that describes a field, with its line.
    pub types: Vec<(u32, Rc<TypeName>)>,
}

/// A field, a member of a table in one, all the items of such a table, or a class.
#[derive(Debug, Default)]
pub struct Node {
    pub annotation: Annotation,
    /// Nodes are numbered in the order of the file.
    pub members: HashMap<String, NodeId>,
    pub items: Option<NodeId>,
    /// For a class: its name, and that of its base.
    pub class_name: String,
    pub base_name: String,
    /// For a class: the fields of the table that follows its `---@class`, which holds its defaults.
    pub defaults: HashMap<String, NodeId>,
    /// Whether it is a field of the script that is written as `nil`, and so is not in its table.
    pub is_nil: bool,
}

/// Of the assignments to one name, the first of those in the fewest braces is the likeliest to be the field.
#[derive(Debug)]
struct FieldAssignment {
    /// How many braces are open around it. `Class.name = 1` counts as inside the class's own.
    depth: usize,
    node: NodeId,
}

/// The depth of a class's own fields.
const CLASS_DEPTH: usize = 1;

impl FieldAnnotations {
    pub fn scan(text: &str) -> Self {
        scanner::scan(text)
    }

    /// What describes a field of the file's script.
    pub fn field(&self, name: &str) -> Option<NodeId> {
        let in_class = || self.nodes[self.own_class?].members.get(name).copied();
        self.position(name).or_else(in_class)
    }

    /// Whether the name is set where a class's own fields are.
    pub fn is_field(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|assignment| assignment.depth == CLASS_DEPTH)
    }

    /// Where a field is first written, for listing fields in the file's order.
    pub fn position(&self, field: &str) -> Option<NodeId> {
        self.by_name.get(field).map(|assignment| assignment.node)
    }

    /// The fields that the class table may not show, since their default is nil.
    pub fn typed_fields(&self) -> impl Iterator<Item = &str> {
        let is_typed = |assignment: &FieldAssignment| {
            let Node { annotation, is_nil, .. } = &self.nodes[assignment.node];
            annotation.is_entity || (*is_nil && annotation.ty.is_some())
        };
        (self.by_name.iter())
            .filter(move |(_, assignment)| assignment.depth == CLASS_DEPTH && is_typed(assignment))
            .map(|(name, _)| name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_code_outside_functions_counts() {
        let found = FieldAnnotations::scan(
            "local s = 'speed = 1' --[[ speed = 2 ]]\nlocal function f() if a then speed = 3 end speed = 4 end\n\
             local C = { stats = { speed = 1 },\n---@range -1 2.5\n---@tooltip 米 = m\nspeed = 2,\n\
             target = nil, ---@entity\nplain = 1 }\n---@range(0, 1)\nC.later = 0",
        );
        let of = |name| &found.nodes[found.field(name).unwrap()].annotation;
        let speed =
            Annotation { range: Some((-1.0, 2.5)), tooltip: "米 = m".into(), ..Annotation::default() };
        assert_eq!(of("speed"), &speed);
        assert_eq!(of("plain"), &Annotation::default());
        assert_eq!(of("later").range, Some((0.0, 1.0)));
        assert_eq!(found.typed_fields().collect::<Vec<_>>(), ["target"]);
        assert!(found.position("stats") < found.position("speed"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_is_scanned_to_its_end(
            text in "([-=\\[\\]{}'\"\\\\\n a蛇.]|end|function|---@range 1 2|---@entity|---@class a|---@field a a|---@type (a|nil)|return|nil){0,40}"
        ) {
            let found = FieldAnnotations::scan(&text);
            prop_assert!(found.typed_fields().all(|name| text.contains(name)));
        }
    }
}
