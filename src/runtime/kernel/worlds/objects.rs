//! The engine's objects, buffers and pending results in a saved world.

use super::save::Purpose;
use crate::runtime::api::{Api, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::graph::{Item, Node, NodeId};
use crate::runtime::kernel::{Kernel, pending};
use crate::runtime::layout::{ObjectKind, ObjectType};
use crate::runtime::values::{ObjectId, Value, Values};
use crate::runtime::worlds::{WorldReader, WorldWriter, kinds};
use bumpalo::Bump;

/// How the engine names its objects in a saved world, and finds them again.
pub trait ObjectHooks {
    /// `None` if the object cannot be saved.
    fn key_of(&self, object: Value) -> Option<u64>;

    /// `None` if there is no such object any more.
    fn find(&self, type_name: &str, key: u64) -> Result<Option<ObjectId>>;
}

pub(super) fn write(kernel: &Kernel, writer: &mut WorldWriter, purpose: Purpose, id: ObjectId, node: NodeId) {
    let mut fields = vec![("$type", writer.text(&id.ty().name))];
    if id.ty().kind == ObjectKind::Pending {
        // When the engine settles a result is not rolled back, so it cannot be in the checksum.
        if purpose == Purpose::File {
            write_outcome(kernel, writer, id, &mut fields);
        }
    } else if let Some(object) = kernel.objects.get(id).ok().filter(|object| !object.is_withdrawn()) {
        let hooks = kernel.worlds.object_hooks.borrow().clone();
        fields.push(match hooks.and_then(|hooks| hooks.key_of(object.value())) {
            Some(key) => ("$key", Item::Handle(key)),
            None => ("$what", writer.note_loss(&format!("the engine's {}", id.ty().name))),
        });
    }
    writer.fill_record(node, kinds::OBJECT, &[], &fields);
}

fn write_outcome(kernel: &Kernel, writer: &mut WorldWriter, id: ObjectId, fields: &mut Vec<(&str, Item)>) {
    let (function, outcome) = pending::peek(kernel, id);
    fields.push(("$function", writer.text(&function)));
    fields.push(match outcome {
        Some(Ok(values)) => ("$result", writer.values(values.as_slice())),
        Some(Err(error)) => ("$error", writer.text(&error.message)),
        None => ("$what", writer.note_loss(&format!("a pending result of {function}"))),
    });
}

/// What an object's node stands for in this process. A pending result has yet to get its outcome.
pub(super) fn read(kernel: &Kernel, node: Node, missing: &mut Vec<String>) -> Result<Value<'static>> {
    let type_name = node.str("$type")?;
    if node.get("$function") != Item::Nil {
        return pending::add_loaded(kernel);
    }

    if let Item::Handle(key) = node.get("$key") {
        let hooks = kernel.worlds.object_hooks.borrow().clone();
        let found = hooks.map(|hooks| hooks.find(type_name, key)).transpose()?.flatten();
        match found {
            Some(id) if id.ty().lineage().any(|ty| ty.name == type_name) => {
                return Ok(kernel.objects.get(id)?.value());
            }
            Some(id) => {
                let given = &id.ty().name;
                return Err(Error::argument(format!(
                    "the engine has given a {given} for the {type_name} {key}"
                )));
            }
            None => missing.push(format!("the {type_name} with the key {key}")),
        }
    }
    let api = kernel.api.borrow().clone();
    Ok(type_named(&api, type_name).map_or(Value::Nil, |ty| kernel.objects.add_withdrawn(ty)))
}

fn type_named(api: &Api, name: &str) -> Option<&'static ObjectType> {
    // A type lasts as long as the process, and a file could make up buffers of arrays without end.
    if name.contains('[') {
        return None;
    }
    if let Ok(Type::Object(ty)) = api.parse_type(name) { Some(ty) } else { None }
}

/// Gives a pending result from [`read`] its outcome, which may have other objects in it.
pub(super) fn settle(kernel: &Kernel, reader: &WorldReader, node: Node, id: ObjectId) -> Result<()> {
    let arena = Bump::new();
    let outcome = match (node.get("$result"), node.optional("$error", Node::str)?) {
        (Item::Nil, Some(message)) => Err(Error::script(message)),
        (Item::Nil, None) => Err(Error::script("the world was saved before the result came")),
        (result, _) => reader.values(result, &arena).map(Values::of),
    };
    pending::settle_loaded(kernel, id, node.str("$function")?, outcome);
    Ok(())
}
