//! Saves through `get_field` and `set_field`, for the languages that have no walk of their own yet.

use super::api::Type;
use super::base::{Entity, Result, ScriptId, Slot, Status};
use super::language::Language;
use super::values::*;
use bumpalo::Bump;

pub fn save_by_field(language: &dyn Language, script: ScriptId, slot: Slot) -> Result<SavedGraph> {
    let mut graph = SavedGraph::default();
    for field in language.fields(script)? {
        let mut out = Values::default();
        let item = match (language.get_field(slot, &field.name, &mut out), &field.ty) {
            (Err(error), _) if matches!(error.status, Status::Timeout | Status::Memory) => return Err(error),
            (Err(error), _) => SavedItem::Lost(error.message.clone()),
            (Ok(()), ty) => match (ty, out.first()) {
                (Type::Enum(declared), Value::Int(n)) if declared.name_of(n).is_some() => {
                    SavedItem::Text(declared.name_of(n).unwrap_or_default().to_owned())
                }
                (Type::Entity, Value::Int(n)) => SavedItem::Plain(Value::Entity(n as Entity)),
                (_, value) => add(&mut graph, value),
            },
        };
        graph.fields.push((field.name, item));
    }
    Ok(graph)
}

fn add(graph: &mut SavedGraph, value: Value) -> SavedItem {
    let content = match value {
        Value::List(items) => SavedContent::List(items.iter().map(|item| add(graph, *item)).collect()),
        Value::Map(entries) => {
            SavedContent::Map(entries.iter().map(|it| (add(graph, it.key), add(graph, it.value))).collect())
        }
        _ => return SavedItem::of_scalar(value).unwrap_or(SavedItem::NIL),
    };
    graph.objects.push(SavedObject { class: None, content });
    SavedItem::Object(graph.objects.len() - 1)
}

pub fn restore_by_field(
    language: &dyn Language,
    script: ScriptId,
    slot: Slot,
    graph: &SavedGraph,
) -> Result<Vec<Misfit>> {
    let fields = language.fields(script)?;
    let mut misfits = Vec::new();
    for (name, item) in &graph.fields {
        let Some(field) = fields.iter().find(|field| field.name == *name) else {
            misfits.push(Misfit::new(name, MisfitKind::Unknown));
            continue;
        };
        let arena = Bump::new();
        let mut value = value_of(graph, item, &arena, 0);
        if let (Type::Enum(_), Value::String(_)) = (&field.ty, value) {
            value = field.ty.accept(value).unwrap_or(value);
        }
        if let Err(error) = language.set_field(slot, name, value) {
            misfits.push(Misfit::new(name, MisfitKind::Refused(error.message.clone())));
        }
    }
    Ok(misfits)
}

fn value_of<'a>(graph: &SavedGraph, item: &SavedItem, arena: &'a Bump, depth: usize) -> Value<'a> {
    let inner = |item| value_of(graph, item, arena, depth + 1);
    match item {
        SavedItem::Plain(value) => *value,
        SavedItem::Text(text) => Value::string(text, arena),
        SavedItem::Object(index) if depth < 8 => match &graph.objects[*index].content {
            SavedContent::List(items) => Value::list(arena.alloc_slice_fill_iter(items.iter().map(inner))),
            SavedContent::Map(entries) => Value::map(arena.alloc_slice_fill_iter(
                entries.iter().map(|(key, value)| MapEntry { key: inner(key), value: inner(value) }),
            )),
            SavedContent::Single(item) => inner(item),
        },
        _ => Value::Nil,
    }
}
