//! Finds which field each comment describes, in one pass over a file's tokens.

use super::comments::{Annotation, Tag, split_path};
use super::{CLASS_DEPTH, FieldAnnotations, FieldAssignment, Node, NodeId, TypeName};
use crate::lua::scripts::tokens::{is_code, is_name, tokens_with_lines};
use foldhash::HashMap;

/// A table constructor that has begun.
#[derive(Clone, Copy)]
struct OpenTable<'text> {
    /// What it is the value of.
    node: Option<NodeId>,
    /// The variable or field that it is assigned to, or empty.
    name: &'text str,
    /// Whether it is some table's field, so that a comment after its end describes it.
    is_member: bool,
}

#[derive(Default)]
struct Scanner<'text> {
    found: FieldAnnotations,
    /// By node.
    tags: Vec<Vec<Tag<'text>>>,
    /// The comments since the last statement or field.
    waiting: Vec<Tag<'text>>,
    /// What a comment at this point of the line describes.
    described_on_line: Option<NodeId>,
    /// The assignment whose value is the next token.
    assigned: Option<OpenTable<'text>>,
    /// The last three tokens of code, latest first.
    recent: [&'text str; 3],
    line_of_last_token: u32,
    /// For each block that is open, whether it is a function.
    open_blocks: Vec<bool>,
    open_tables: Vec<OpenTable<'text>>,
    /// The class that a `---@field` would belong to, and that the next variable has.
    open_class: Option<NodeId>,
    class_of_variable: HashMap<&'text str, NodeId>,
    /// For each name in `by_name`, the name of its table.
    holders: HashMap<&'text str, &'text str>,
    /// A node that is a member of some table, with the field of the same name that it also describes.
    namesakes: Vec<(NodeId, NodeId)>,
}

pub fn scan(text: &str) -> FieldAnnotations {
    let mut scanner = Scanner::default();
    for (token, line) in tokens_with_lines(text) {
        if token == "\n" {
            scanner.described_on_line = None;
        } else if is_code(token) {
            scanner.take_code(token);
            scanner.line_of_last_token = line;
        } else if let Some(tag) = Tag::of(token, line) {
            scanner.take_tag(tag);
        }
    }
    scanner.finish()
}

impl<'text> Scanner<'text> {
    fn new_node(&mut self) -> NodeId {
        self.tags.push(Vec::new());
        self.found.nodes.push(Node::default());
        self.found.nodes.len() - 1
    }

    fn member_of(&mut self, table: NodeId, name: &str) -> NodeId {
        self.found.nodes[table].members.get(name).copied().unwrap_or_else(|| {
            let member = self.new_node();
            self.found.nodes[table].members.insert(name.to_owned(), member);
            member
        })
    }

    fn items_of(&mut self, table: NodeId) -> NodeId {
        let items = self.found.nodes[table].items.unwrap_or_else(|| self.new_node());
        *self.found.nodes[table].items.insert(items)
    }

    fn note_stray(&mut self, tag: Tag) {
        if tag.needs_field() {
            self.found.problems.push((tag.line, format!("@{} stands by no field of the class", tag.word)));
        }
        self.found.stray_attributes.extend(tag.as_attribute());
    }

    fn drop_waiting(&mut self) {
        for tag in std::mem::take(&mut self.waiting) {
            self.note_stray(tag);
        }
    }

    fn take_tag(&mut self, tag: Tag<'text>) {
        self.found.problems.extend(tag.problem().map(|problem| (tag.line, problem.to_owned())));
        let ends_statement =
            tag.line == self.line_of_last_token && !matches!(self.recent[0], "{" | "," | ";");
        match (tag.word, self.described_on_line) {
            ("order", _) => {
                match tag.rest.split([' ', '\t', '(', ')']).find(|part| !part.is_empty()).map(str::parse) {
                    Some(Ok(order)) => self.found.order = order,
                    _ => {
                        self.found.problems.push((tag.line, "@order takes an integer of 32 bits".to_owned()))
                    }
                }
            }
            ("class", _) => self.take_class(tag),
            ("field", _) => self.take_class_field(tag),
            (_, Some(node)) => self.tags[node].push(tag),
            _ if ends_statement => self.note_stray(tag),
            _ => self.waiting.push(tag),
        }
    }

    /// `---@class Name` or `---@class (exact) Name: Base`.
    fn take_class(&mut self, tag: Tag<'text>) {
        let text = tag.rest.trim_start();
        let after_modifier = text.strip_prefix('(').and_then(|text| text.split_once(')'));
        let (name, rest) = split_path(after_modifier.map_or(text, |(_, rest)| rest));

        let class = self.found.classes.get(name).copied().unwrap_or_else(|| self.new_node());
        self.found.classes.insert(name.to_owned(), class);
        self.found.nodes[class].class_name = name.to_owned();
        if let Some(bases) = rest.trim_start().strip_prefix(':') {
            self.found.nodes[class].base_name = split_path(bases).0.to_owned();
        }
        self.open_class = Some(class);
    }

    /// `---@field name type` or `---@field public name? type`.
    fn take_class_field(&mut self, tag: Tag<'text>) {
        let (mut name, mut rest) = split_path(tag.rest);
        if matches!(name, "public" | "protected" | "private" | "package")
            && rest.split_whitespace().count() > 1
        {
            (name, rest) = split_path(rest);
        }
        let Some(class) = self.open_class.filter(|_| !name.is_empty()) else { return self.drop_waiting() };

        let member = self.member_of(class, name);
        let (word, rest) = rest.strip_prefix('?').map_or(("type", rest), |rest| ("type?", rest));
        self.tags[member].append(&mut self.waiting);
        self.tags[member].push(Tag { word, rest, ..tag });
    }

    fn take_code(&mut self, token: &'text str) {
        let assigned = self.assigned.take();
        if let Some(OpenTable { node: Some(node), .. }) = assigned {
            self.found.nodes[node].is_nil = token == "nil" && self.open_tables.len() <= CLASS_DEPTH;
        }
        if token != "local"
            && let Some(class) = self.open_class.take()
        {
            self.class_of_variable.insert(token, class);
        }

        match token {
            "=" if is_name(self.recent[0]) && !self.open_blocks.contains(&true) => self.take_assignment(),
            "function" | "do" | "if" => self.open_blocks.push(token == "function"),
            "end" => _ = self.open_blocks.pop(),
            "{" => self.open_table(assigned),
            "}" => {
                let closed = self.open_tables.pop().filter(|table| table.is_member);
                self.described_on_line = closed.and_then(|table| table.node).or(self.described_on_line);
            }
            _ => {}
        }

        // Only a name such as `Class.speed` may stand between a comment and its assignment.
        let may_lead_to_assignment =
            token == "." || (is_name(token) && !matches!(token, "function" | "local"));
        if !may_lead_to_assignment {
            self.drop_waiting();
        }
        self.recent.rotate_right(1);
        self.recent[0] = token;
    }

    fn open_table(&mut self, assigned: Option<OpenTable<'text>>) {
        let is_item = matches!(self.recent[0], "{" | "," | ";" | "=") && !self.open_blocks.contains(&true);
        let list = self.open_tables.last().and_then(|table| table.node).filter(|_| is_item);
        let table = assigned.unwrap_or_else(|| OpenTable {
            node: list.map(|list| self.items_of(list)),
            name: "",
            is_member: false,
        });
        self.open_tables.push(table);
    }

    fn take_assignment(&mut self) {
        let [name, before, owner] = self.recent;
        if before == "local" {
            self.assigned = Some(OpenTable { node: None, name, is_member: false });
            return;
        }

        let table = self.open_tables.last().copied();
        let holder = if before == "." { owner } else { table.map_or("", |table| table.name) };
        let depth = self.open_tables.len().max(CLASS_DEPTH);
        let earlier = self.found.by_name.get(name).map(|earlier| (earlier.depth, earlier.node));
        let namesake = earlier.filter(|(earlier_depth, _)| *earlier_depth == depth).map(|(_, node)| node);
        let node = match table.and_then(|table| table.node) {
            Some(parent) => self.member_of(parent, name),
            None => namesake.unwrap_or_else(|| self.new_node()),
        };

        if earlier.is_none_or(|(earlier_depth, _)| earlier_depth > depth) {
            self.found.by_name.insert(name.to_owned(), FieldAssignment { depth, node });
            self.holders.insert(name, holder);
        } else if let Some(field) = namesake.filter(|field| *field != node && depth == CLASS_DEPTH) {
            self.namesakes.push((node, field));
        }
        if let Some(&class) = self.class_of_variable.get(holder) {
            self.found.nodes[class].defaults.insert(name.to_owned(), node);
        }
        self.tags[node].append(&mut self.waiting);
        self.described_on_line = Some(node);
        self.assigned =
            Some(OpenTable { node: Some(node), name, is_member: table.is_some() || before == "." });
    }

    fn finish(mut self) -> FieldAnnotations {
        self.drop_waiting();
        for (node, field) in std::mem::take(&mut self.namesakes) {
            let tags = self.tags[node].clone();
            self.tags[field].extend(tags);
        }

        let [last, before, ..] = self.recent;
        if matches!(before, "return" | ".") {
            self.describe_returned_table(last);
        }

        for (node, tags) in self.found.nodes.iter_mut().zip(&self.tags) {
            node.annotation = Annotation::of(tags);
            let types = tags.iter().filter(|tag| matches!(tag.word, "type" | "type?"));
            self.found.types.extend(types.filter_map(|tag| Some((tag.line, TypeName::parse(tag.rest)?))));
        }
        self.found
    }

    /// The `---@field`s of its class describe the script's fields too.
    fn describe_returned_table(&mut self, variable: &str) {
        let found = &mut self.found;
        found.own_class = self.class_of_variable.get(variable).copied();
        for (name, assignment) in &found.by_name {
            found.nodes[assignment.node].is_nil &= self.holders[name.as_str()] == variable;
            if let Some(&member) = found.own_class.and_then(|class| found.nodes[class].members.get(name)) {
                let tags = self.tags[member].clone();
                self.tags[assignment.node].splice(..0, tags);
            }
        }
    }
}
