//! What a saved scene had and the running game cannot take. It is kept, so that the next save loses nothing.

use crate::runtime::base::Entity;
use foldhash::HashMap;
use std::cell::RefCell;

pub type SavedFields = serde_json::Map<String, serde_json::Value>;

#[derive(Clone)]
pub struct SavedScript {
    pub name: String,
    pub fields: SavedFields,
}

/// The saved scripts that could not be attached, by entity.
#[derive(Clone, Default)]
pub struct UnrestoredScripts(RefCell<HashMap<Entity, Vec<SavedScript>>>);

impl UnrestoredScripts {
    pub fn of(&self, entity: Entity) -> Vec<SavedScript> {
        self.0.borrow().get(&entity).cloned().unwrap_or_default()
    }

    pub fn set(&self, entity: Entity, scripts: Vec<SavedScript>) {
        if scripts.is_empty() {
            self.0.borrow_mut().remove(&entity);
        } else {
            self.0.borrow_mut().insert(entity, scripts);
        }
    }
}
