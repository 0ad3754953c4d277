//! From a graph to a struct. Its fields go by name, so a save outlives a change of layout.

use crate::runtime::{Layout, SavedContent, SavedGraph, SavedItem, Value};
use crate::snake::vm::boundary::parts::Place;
use bumpalo::Bump;

/// Fills a place that is zero. A part that does not fit stays so, and the first such is the result.
pub fn fill(graph: &SavedGraph, place: Place, item: &SavedItem) -> Result<(), String> {
    let content = match item {
        SavedItem::Object(index) => &graph.objects[*index].content,
        SavedItem::Plain(value) => return place.store(*value),
        SavedItem::Text(text) => return place.store(Value::string(text, &Bump::new())),
        _ => return Err(format!("expected {}", place.layout())),
    };

    // This goes only as deep as the layout, whatever the graph is like.
    let mut outcome = Ok(());
    match (place.layout(), content) {
        (Layout::Struct(declared), SavedContent::Map(entries)) => {
            for (key, item) in entries {
                let name = if let SavedItem::Text(name) = key { name.as_str() } else { "?" };
                let filled = place.member(name).and_then(|field| {
                    fill(graph, field, item).map_err(|cause| format!("{}.{name}: {cause}", declared.name))
                });
                outcome = outcome.and(filled);
            }
        }
        (Layout::Array(_, length), SavedContent::List(items)) => {
            for ((_, element), item) in place.parts().zip(items) {
                outcome = outcome.and(fill(graph, element, item));
            }
            if items.len() > *length {
                outcome = outcome.and(Err(format!("expected {}, got {} items", place.layout(), items.len())));
            }
        }
        (_, SavedContent::Single(item @ (SavedItem::Plain(_) | SavedItem::Text(_)))) => {
            return fill(graph, place, item);
        }
        (layout, _) => return Err(format!("expected {layout}")),
    }
    outcome
}
