//! Decides which of a graph's fields an instance takes.

use super::build::Builder;
use super::{ADDED, DEFAULTS, ENTRIES, INSTANCE, RETYPED, declared_type, fit, is_saved};
use crate::lua::scripts::inspector::types::FieldTypes;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Misfit, MisfitKind, NO_ENTITY, Result, SavedGraph, SavedItem, Slot, Value};
use foldhash::HashMap;

/// For each field that `ADDED` or `RETYPED` lists, which does.
fn marked_fields(graph: &SavedGraph) -> HashMap<&str, &str> {
    let mut marked = HashMap::default();
    for (marker, list) in &graph.fields {
        let (ADDED | RETYPED, SavedItem::Object(index)) = (marker.as_str(), list) else { continue };
        for item in graph.objects[*index].content.items() {
            if let SavedItem::Text(name) = item {
                marked.insert(name.as_str(), marker.as_str());
            }
        }
    }
    marked
}

/// The item to put in a field, or why there is none. `marker` is the list that names the field, if one does.
fn admit(
    stack: LuaStack,
    types: &FieldTypes,
    graph: &SavedGraph,
    (name, item): (&str, &SavedItem),
    marker: Option<&str>,
) -> Result<Result<SavedItem, MisfitKind>> {
    let ty = declared_type(stack, types, name)?;
    stack.get_field(INSTANCE, name)?;
    stack.get_field(DEFAULTS, name)?;
    let (is_set, has_default) = (!stack.is_nil(-2), !stack.is_nil(-1));
    stack.pop(2);

    Ok(match ty {
        _ if !is_saved(types, name) => Err(MisfitKind::Unknown),
        None if marker.is_none() && !is_set => Err(MisfitKind::Unknown),
        Some(ty) => match fit(&ty, item, &graph.objects) {
            // Nil would let the class's default show through.
            Ok(SavedItem::Plain(Value::Entity(NO_ENTITY))) if has_default => {
                Ok(SavedItem::Plain(Value::Bool(false)))
            }
            Ok(item) => Ok(item),
            Err(_) if marker == Some(RETYPED) => Ok(item.clone()),
            Err(cause) => Err(MisfitKind::Refused(cause)),
        },
        None => Ok(item.clone()),
    })
}

impl Lua {
    pub(crate) fn restore_instance(&self, slot: Slot, graph: &SavedGraph) -> Result<Vec<Misfit>> {
        let types = FieldTypes::new(self, self.file_of_instance(slot));
        let marked = marked_fields(graph);
        let mut unfinished = self.unfinished_fields.borrow().get(&slot).cloned().unwrap_or_default();
        let has_classes = graph.objects.iter().any(|object| object.class.is_some());

        let mut misfits = Vec::new();
        self.protected_setup(|stack| {
            let mut builder = Builder::new(self, stack, slot, graph)?;
            for (name, item) in &graph.fields {
                let was_unfinished = unfinished.remove(name);
                let marker = marked.get(name.as_str()).copied().or(was_unfinished.then_some(RETYPED));
                let kinds = match name.as_str() {
                    ADDED | RETYPED => continue,
                    ENTRIES => builder.add_entries(item)?,
                    _ => match admit(stack, &types, graph, (name, item), marker)? {
                        Ok(item) => {
                            let kinds = builder.set_field(
                                name,
                                &item,
                                if has_classes { DEFAULTS } else { INSTANCE },
                            )?;
                            if marker.is_some() && !kinds.is_empty() {
                                unfinished.insert(name.clone());
                            }
                            kinds
                        }
                        Err(kind) => vec![kind],
                    },
                };
                misfits.extend(kinds.into_iter().map(|kind| Misfit::new(name, kind)));
            }
            Ok(())
        })?;

        let mut by_slot = self.unfinished_fields.borrow_mut();
        if unfinished.is_empty() {
            by_slot.remove(&slot)
        } else {
            by_slot.insert(slot, unfinished)
        };
        Ok(misfits)
    }
}
