//! What the nodes of scripts, instances, functions and objects stand for in this process.

use super::Loader;
use crate::runtime::base::{Callable, Entity, Error, InstanceId, LanguageId, NO_ENTITY, Result, ScriptId};
use crate::runtime::graph::{Item, Node, damaged};
use crate::runtime::kernel::worlds::{list_losses, objects};
use crate::runtime::layout::ObjectKind;
use crate::runtime::values::Value;
use crate::runtime::worlds::{Resolved, kinds};
use foldhash::HashSet;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub(in crate::runtime::kernel::worlds) struct LoadedInstance<'a> {
    pub script: ScriptId,
    pub entity: Entity,
    pub node: Node<'a>,
}

pub(super) struct LoadedFunction {
    pub handle: Callable,
    pub language: LanguageId,
    pub owner: Option<InstanceId>,
    pub heirs: Vec<Option<InstanceId>>,
    /// False if every instance that passed it is gone. Its own language still knows it, if it comes back.
    pub can_be_called: bool,
    pub state: Item,
}

impl<'a> Loader<'a> {
    pub(super) fn resolve_references(&mut self, world: Node<'a>) -> Result<()> {
        for node in self.nodes_of_kind(kinds::SCRIPT) {
            if let Some(script) = self.script_named_by(node)? {
                self.reader.resolve(node.id, Resolved::Script(script));
            }
        }
        self.resolve_instances(world)?;
        for node in self.nodes_of_kind(kinds::FUNCTION) {
            self.resolve_function(node)?;
        }
        self.resolve_objects()
    }

    fn nodes_of_kind(&self, kind: &str) -> Vec<Node<'a>> {
        let graph = self.reader.graph();
        let kind = graph.find_text(kind);
        graph.nodes().filter(|node| Some(node.kind) == kind).collect()
    }

    /// `None` if it is not loaded.
    pub(super) fn script_named_by(&self, node: Node) -> Result<Option<ScriptId>> {
        let (language, name) = (node.str("language")?, node.str("name")?);
        Ok(self.language(language).ok().and_then(|language| self.kernel.scripts.loaded_named(language, name)))
    }

    fn resolve_instances(&mut self, world: Node<'a>) -> Result<()> {
        let graph = self.reader.graph();
        let mut missing = BTreeSet::new();
        let mut attachments = HashSet::default();
        for (slot, item) in (0..).zip(world.list("instances")?) {
            let node = graph.node_of_kind(*item, kinds::INSTANCE)?;
            let script = self.reader.script(node.get("script"));
            let Some(script) = script.filter(|script| self.kernel.scripts.is_runnable(*script)) else {
                missing.insert(node.node("script")?.str("name")?);
                continue;
            };
            let entity = match node.get("entity") {
                Item::Entity(entity) if entity != NO_ENTITY => entity,
                _ => return Err(node.bad_field("entity")),
            };
            if !attachments.insert((entity, script)) {
                return Err(damaged(format!("entity {entity} has a script twice")));
            }
            self.reader.resolve(node.id, Resolved::Instance(slot));
            self.instances.push(LoadedInstance { script, entity, node });
        }

        if missing.is_empty() {
            return Ok(());
        }
        let names = Vec::from_iter(missing).join("', '");
        Err(Error::not_found(format!(
            "the saved world has instances of scripts that are not loaded: '{names}'"
        )))
    }

    fn resolve_function(&mut self, node: Node<'a>) -> Result<()> {
        let handle = self.kernel.world.callables.add_unbound(node.optional("$name", Node::str)?);
        self.handles.push(handle);
        self.reader.resolve(node.id, Resolved::Value(Value::Function(handle)));

        let state = node.get("$state");
        if state == Item::Nil || node.get("$name") != Item::Nil || self.loss_in(state).is_some() {
            return Ok(());
        }
        let passers = node.list("$passers")?;
        self.reader.take_room(size_of_val(passers))?;
        let mut heirs =
            passers.iter().map(|item| self.optional_instance(*item)).collect::<Result<Vec<_>>>()?;
        let owner = heirs.pop();
        self.functions.push(LoadedFunction {
            handle,
            language: self.language(node.str("$language")?)?,
            owner: owner.flatten(),
            heirs,
            can_be_called: owner.is_some(),
            state,
        });
        Ok(())
    }

    fn resolve_objects(&mut self) -> Result<()> {
        let mut missing = Vec::new();
        let mut pending = Vec::new();
        for node in self.nodes_of_kind(kinds::OBJECT) {
            let value = objects::read(self.kernel, node, &mut missing)?;
            self.reader.resolve(node.id, Resolved::Value(value));
            if let Value::Object(object) = value
                && object.id.ty().kind == ObjectKind::Pending
            {
                pending.push((node, object.id));
            }
        }
        for (node, id) in pending {
            objects::settle(self.kernel, &self.reader, node, id)?;
        }
        if let Some(warning) =
            list_losses("the engine has not given some objects of the saved world back", &missing)
        {
            self.warn(warning);
        }
        Ok(())
    }
}
