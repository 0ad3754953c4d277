//! The numbers by which a client asks for the parts of a scope or a value, and setting one of those by its name.

use super::parts::{Part, PartReader, Style, Target};
use super::preview::{preview, type_name};
use super::scopes::ScopeKind;
use crate::runtime::{Error, FrameRef, Result, Scope, Variable, VariableHandle};
use crate::snake::language::Snake;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::parts::with_part;
use crate::snake::vm::code::SharedVariable;
use crate::snake::vm::library::access;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{VmValue, tag};
use std::ops::Range;

/// What a handle stands for.
#[derive(Clone)]
pub struct Node {
    /// The frame that it was reached from.
    frame: Option<FrameRef>,
    owner: Owner,
    subject: Subject,
    /// Whether it is a copy of an array or a map that a property has given, or lies in one.
    is_copy: bool,
}

#[derive(Clone)]
enum Subject {
    Scope(FrameRef, ScopeKind),
    /// A value that the tracer holds.
    Value(VmValue, Style),
    /// A vector or a struct, which is a copy wherever it goes. So it is read again from the part of that name.
    PartOf(VariableHandle, String),
}

/// Of an item, as its name spells it.
fn index_in(name: &str) -> Option<usize> {
    name.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}

impl Snake {
    fn add_node(&self, node: Node) -> VariableHandle {
        let mut nodes = self.debugger.nodes.borrow_mut();
        nodes.push(node);
        nodes.len() as VariableHandle - 1
    }

    fn node(&self, handle: VariableHandle) -> Result<Node> {
        let node = self.debugger.nodes.borrow().get(handle as usize).cloned();
        node.ok_or_else(|| Error::not_found("the game has gone on since that variable was shown"))
    }

    fn reader_for(&self, node: &Node) -> PartReader<'_> {
        PartReader { vm: &self.vm, owner: node.owner }
    }

    pub(super) fn open_scopes(&self, frame: FrameRef) -> Vec<Scope> {
        let Ok(around) = self.surroundings_of(frame) else { return Vec::new() };
        let is_shown = |kind| {
            kind == ScopeKind::Locals || self.variables_in(frame, kind).is_ok_and(|all| !all.is_empty())
        };
        let open = |(kind, name)| {
            let node = Node {
                frame: Some(frame),
                owner: around.running.owner,
                subject: Subject::Scope(frame, kind),
                is_copy: false,
            };
            Scope { name, handle: self.add_node(node) }
        };
        ScopeKind::ALL.into_iter().filter(|&(kind, _)| is_shown(kind)).map(open).collect()
    }

    /// `None` for a scope.
    fn value_of(&self, node: &Node) -> Result<Option<(VmValue, Style)>> {
        match &node.subject {
            Subject::Scope(..) => Ok(None),
            Subject::Value(value, style) => Ok(Some((*value, style.clone()))),
            Subject::PartOf(whole, name) => {
                let Part { value, style, .. } = self.find_part(&self.node(*whole)?, name)?;
                Ok(Some((value.map_err(|absence| Error::script(format!("'{name}' is {absence}")))?, style)))
            }
        }
    }

    fn named_parts_of(&self, node: &Node, limit: usize) -> Result<Vec<Part>> {
        if let Subject::Scope(frame, kind) = node.subject {
            return Ok(self.variables_in(frame, kind)?.into_iter().take(limit).collect());
        }
        let (reader, (whole, _)) = (self.reader_for(node), self.value_of(node)?.expect("it is no scope"));
        // These come first, since the collector may run in them.
        let properties: Vec<_> = reader
            .properties(whole)
            .into_iter()
            .take(limit)
            .map(|property| reader.property(whole, property))
            .collect();
        Ok(reader.named_parts(whole, limit).into_iter().chain(properties).take(limit).collect())
    }

    fn items_of(&self, node: &Node, range: Range<usize>) -> Result<Vec<Part>> {
        Ok(self
            .value_of(node)?
            .map_or_else(Vec::new, |(list, style)| self.reader_for(node).items(list, &style, range)))
    }

    fn find_part(&self, node: &Node, name: &str) -> Result<Part> {
        if let Some(index) = index_in(name)
            && let Some(item) = self.items_of(node, index..index.saturating_add(1))?.pop()
        {
            return Ok(item);
        }
        let found = self.named_parts_of(node, usize::MAX)?.into_iter().find(|part| part.name == name);
        found.ok_or_else(|| Error::not_found(format!("there is no '{name}' here")))
    }

    pub(super) fn show_named_parts(&self, handle: VariableHandle, limit: usize) -> Result<Vec<Variable>> {
        let node = self.node(handle)?;
        Ok(self
            .named_parts_of(&node, limit)?
            .into_iter()
            .map(|part| self.show_part(handle, &node, part))
            .collect())
    }

    pub(super) fn show_items(&self, handle: VariableHandle, range: Range<usize>) -> Result<Vec<Variable>> {
        let node = self.node(handle)?;
        Ok(self.items_of(&node, range)?.into_iter().map(|part| self.show_part(handle, &node, part)).collect())
    }

    /// `handle` and `whole` are what it is a part of.
    fn show_part(
        &self,
        handle: VariableHandle,
        whole: &Node,
        Part { name, value, style, target }: Part,
    ) -> Variable {
        let value = match value {
            Ok(value) => value,
            Err(absence) => return Variable { name, value: format!("<{absence}>"), ..Variable::default() },
        };
        let subject = match value.is(tag::VECTOR | tag::STRUCT) {
            true => Subject::PartOf(handle, name.clone()),
            false => Subject::Value(value, style.clone()),
        };
        let is_copy =
            (whole.is_copy || matches!(target, Target::Property)) && value.is(tag::ARRAY | tag::MAP);
        Variable { name, ..self.show(Node { subject, is_copy, ..*whole }, value, &style) }
    }

    pub(super) fn show_result(&self, frame: Option<FrameRef>, owner: Owner, value: VmValue) -> Variable {
        self.show(
            Node { frame, owner, subject: Subject::Value(value, Style::Plain), is_copy: false },
            value,
            &Style::Plain,
        )
    }

    /// The node is the value's, and gets a handle if that has parts.
    fn show(&self, node: Node, value: VmValue, style: &Style) -> Variable {
        let reader = self.reader_for(&node);
        let items = reader.item_count(value).unwrap_or(0);
        let has_parts =
            items > 0 || !reader.named_parts(value, 1).is_empty() || !reader.properties(value).is_empty();
        if has_parts {
            self.vm.tracer.hold(&self.vm.memory.heap, value);
        }
        Variable {
            name: String::new(),
            value: preview(reader, value, style),
            type_name: type_name(&self.vm, value, style),
            handle: has_parts.then(|| self.add_node(node)),
            items,
        }
    }

    pub(super) fn assign_part(
        &self,
        handle: VariableHandle,
        name: &str,
        expression: &str,
    ) -> Result<Variable> {
        let node = self.node(handle)?;
        // The expression may have effects, so it does not run for nothing.
        self.find_part(&node, name)?;
        let Some((value, _)) = self.evaluate_at(node.frame, expression)? else {
            return Err(Error::script(format!("'{name}' can only be set to an expression")));
        };
        self.store(&node, name, value)?;
        Ok(self.show_part(handle, &node, self.find_part(&node, name)?))
    }

    fn store(&self, node: &Node, name: &str, value: VmValue) -> Result<()> {
        let vm = &self.vm;
        let kept = vm.keep_values();
        kept.keep(value);
        let to_error = |fault: Box<Fault>| fault.into_error(&vm.services);
        let lost = || Error::script(format!("'{name}' is a part of a copy, which nothing keeps"));
        let key = match (self.find_part(node, name)?.target, node.frame) {
            (Target::Fixed(what), _) => {
                return Err(Error::script(format!("'{name}' is {what}, and cannot be changed")));
            }
            (Target::Local(variable), frame) => {
                return self.set_local(frame.expect("only a frame has locals"), &variable, value);
            }
            (Target::Variable(instance, place), _) => {
                return self.set_top_level(&instance, place, value).map_err(to_error);
            }
            _ if node.is_copy => return Err(lost()),
            (Target::Key(key), _) => key,
            (Target::Member | Target::Property, _) => kept.keep(vm.memory.string(name).map_err(to_error)?),
        };

        let (whole, _) = self.value_of(node)?.expect("only a value has keys");
        let changed = match (whole.as_vector(), whole.as_struct()) {
            (Some(vector), _) => access::with_lane(vm, vector, whole, access::name_of(key), value),
            (_, Some(whole)) => with_part(vm, node.owner, whole, &[key], value),
            _ => return access::set_index(vm, node.owner, whole, key, value).map_err(to_error),
        };
        match &node.subject {
            Subject::PartOf(outer, own_name) => {
                self.store(&self.node(*outer)?, own_name, changed.map_err(to_error)?)
            }
            _ => Err(lost()),
        }
    }

    fn set_top_level(&self, instance: &Instance, place: u32, value: VmValue) -> VmResult<()> {
        if !instance.is_module() {
            return self.vm.set_checked_variable(instance.owner, place, value);
        }
        let name =
            instance.script.with_variable(place, |variable| variable.global.name.clone()).unwrap_or_default();
        let storage = instance.script.storage.clone();
        self.vm.set_shared_value(&SharedVariable { storage, index: place, name, is_imported: true }, value)
    }
}
