//! Says where in a graph the things are that cannot be saved.

use crate::runtime::values::{SavedContent, SavedGraph, SavedItem, Value};
use std::collections::VecDeque;

/// How many losses of one field are named. The rest are counted.
const MOST_NAMED_IN_A_FIELD: usize = 3;
/// How many steps of a path are shown after the field's name: the last ones.
const MOST_STEPS: usize = 8;

/// The way from an object to one of its items.
#[derive(Clone, Copy)]
enum Step<'a> {
    Position(usize),
    Under(&'a SavedItem),
    IntoKey,
}

/// An item's place: the object that it is in and the step from there, or `None` for a field's own item.
type Place<'a> = Option<(usize, Step<'a>)>;

/// A clause for each loss, such as `bag[2].on_use is a function`. Positions count from 0, as they do in the JSON.
pub fn describe_losses(graph: &SavedGraph) -> Vec<String> {
    // Where each object was first met.
    let mut places: Vec<Option<Place>> = vec![None; graph.objects.len()];
    let mut clauses = Vec::new();
    for (field, item) in &graph.fields {
        let mut count = 0;
        let mut pending = VecDeque::from([(item, None)]);
        while let Some((item, place)) = pending.pop_front() {
            match item {
                SavedItem::Lost(what) => {
                    count += 1;
                    if count <= MOST_NAMED_IN_A_FIELD {
                        clauses.push(format!("{field}{} is {what}", path_to(place, &places)));
                    }
                }
                &SavedItem::Object(index) if places[index].is_none() => {
                    places[index] = Some(place);
                    let steps = steps_from(&graph.objects[index].content);
                    pending.extend(steps.into_iter().map(|(item, step)| (item, Some((index, step)))));
                }
                _ => {}
            }
        }
        if count > MOST_NAMED_IN_A_FIELD {
            clauses.push(format!("{field} has {} more such values", count - MOST_NAMED_IN_A_FIELD));
        }
    }
    clauses
}

/// The items that are lost or may hold something that is.
fn steps_from(content: &SavedContent) -> Vec<(&SavedItem, Step<'_>)> {
    let mut steps = Vec::new();
    let mut add = |item, step| {
        if matches!(item, &SavedItem::Lost(_) | &SavedItem::Object(_)) {
            steps.push((item, step));
        }
    };
    match content {
        SavedContent::Single(item) => add(item, Step::Position(0)),
        SavedContent::List(items) => {
            for (position, item) in items.iter().enumerate() {
                add(item, Step::Position(position));
            }
        }
        SavedContent::Map(entries) => {
            for (key, value) in entries {
                add(key, Step::IntoKey);
                add(value, Step::Under(key));
            }
        }
    }
    steps
}

fn path_to<'a>(mut place: Place<'a>, places: &[Option<Place<'a>>]) -> String {
    let mut steps = Vec::new();
    while let Some((object, step)) = place {
        if steps.len() == MOST_STEPS {
            steps.push("[...]".to_owned());
            break;
        }
        steps.push(match step {
            Step::Position(position) => format!("[{position}]"),
            Step::Under(SavedItem::Text(name)) => format!(".{name}"),
            Step::Under(SavedItem::Plain(Value::Int(n))) => format!("[{n}]"),
            Step::Under(_) => "[?]".to_owned(),
            Step::IntoKey => ".(a key)".to_owned(),
        });
        place = places[object].flatten();
    }
    steps.reverse();
    steps.concat()
}
