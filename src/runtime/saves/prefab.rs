//! Several entities in one document, which can be restored under other ids.

use super::document::{self, Format, SavedScript};
use crate::runtime::base::{Entity, Result};
use foldhash::{HashMap, HashSet};
use serde_json::{Value as Json, json};

const PREFAB: Format = Format { name: "plait-entities", what: "saved group of entities", newest_version: 1 };
const ENTITY_TAG: &str = "$entity";

pub struct SavedEntity {
    /// The id that it had, by which the others refer to it.
    pub entity: Entity,
    pub scripts: Vec<SavedScript>,
}

pub fn write(entities: Vec<SavedEntity>) -> String {
    let write_entity = |saved: SavedEntity| {
        let mut entry = json!({"entity": saved.entity.to_string()});
        entry["scripts"] = document::write_scripts(saved.scripts);
        entry
    };
    let mut document = json!({"format": PREFAB.name, "version": PREFAB.newest_version});
    document["entities"] = entities.into_iter().map(write_entity).collect();
    format!("{document:#}\n")
}

pub fn read(bytes: &[u8]) -> Result<Vec<SavedEntity>> {
    let mut document = PREFAB.parse(bytes)?;
    let Some(entries) = document["entities"].as_array_mut() else {
        return Err(PREFAB.refusal("it has no list of \"entities\""));
    };

    let mut seen = HashSet::default();
    let read_entity = |entry: &mut Json| {
        let Some(entity) = entry.get("entity").and_then(id_in) else {
            return Err(PREFAB.refusal("each of its \"entities\" must have its id as \"entity\""));
        };
        if !seen.insert(entity) {
            return Err(PREFAB.refusal(&format!("it has entity {entity} twice")));
        }
        Ok(SavedEntity { entity, scripts: PREFAB.read_scripts(&mut entry["scripts"])? })
    };
    entries.iter_mut().map(read_entity).collect()
}

/// An id is written as text, since a tool that reads numbers as doubles would change a large one.
fn id_in(json: &Json) -> Option<Entity> {
    json.as_u64().or_else(|| json.as_str()?.parse().ok())
}

/// Makes every reference to an entity that is among the keys refer to its value.
pub fn remap(script: &mut SavedScript, new_ids: &HashMap<Entity, Entity>) {
    let mut pending: Vec<_> = script.fields.values.values_mut().chain(&mut script.fields.objects).collect();
    while let Some(json) = pending.pop() {
        match json {
            Json::Array(items) => pending.extend(items),
            Json::Object(object) => {
                match object.get(ENTITY_TAG).and_then(id_in).and_then(|old| new_ids.get(&old)) {
                    Some(new) => object[ENTITY_TAG] = new.to_string().into(),
                    None => pending.extend(object.values_mut()),
                }
            }
            _ => {}
        }
    }
}
