//! Saving several entities at once, and restoring them under other ids.

use super::{fields, find_or_attach, saved_scripts};
use crate::runtime::base::{Entity, Error, NO_ENTITY, Result};
use crate::runtime::kernel::Kernel;
use crate::runtime::saves::prefab::{self, SavedEntity};
use foldhash::{HashMap, HashSet};

pub fn save_entities(kernel: &Kernel, entities: &[Entity]) -> Result<String> {
    check_distinct(entities)?;
    let save = |&entity: &Entity| Ok(SavedEntity { entity, scripts: saved_scripts(kernel, entity)? });
    entities.iter().map(save).collect::<Result<_>>().map(prefab::write)
}

/// The first saved entity becomes the first of `entities`, and so on.
pub fn restore_entities(kernel: &Kernel, entities: &[Entity], bytes: &[u8]) -> Result<()> {
    let saved = prefab::read(bytes)?;
    if saved.len() != entities.len() {
        let (saved, given) = (saved.len(), entities.len());
        return Err(Error::argument(format!("{saved} entities were saved, but there are ids for {given}")));
    }
    check_distinct(entities)?;
    let new_ids: HashMap<_, _> =
        saved.iter().map(|saved| saved.entity).zip(entities.iter().copied()).collect();

    // All are attached before any field is set, so that each reference finds its script.
    let mut errors = Vec::new();
    let mut attached = Vec::new();
    for (saved, &entity) in saved.into_iter().zip(entities) {
        kernel.world.unrestored.forget(entity);
        for mut script in saved.scripts {
            prefab::remap(&mut script, &new_ids);
            match find_or_attach(kernel, entity, script) {
                Ok(found) => attached.push(found),
                Err(error) => errors.push(error),
            }
        }
    }
    for (instance, saved) in attached {
        // A constructor or a setter may have had the engine detach it.
        if kernel.world.instances.is_attached(instance) {
            errors.extend(fields::restore(kernel, instance, &saved).err());
        }
    }
    Error::collect(errors)
}

fn check_distinct(entities: &[Entity]) -> Result<()> {
    let mut seen = HashSet::default();
    match entities.iter().find(|entity| **entity == NO_ENTITY || !seen.insert(**entity)) {
        Some(&NO_ENTITY) => Err(Error::argument("PLAIT_NO_ENTITY is not an entity")),
        Some(entity) => Err(Error::argument(format!("entity {entity} is in the list twice"))),
        None => Ok(()),
    }
}
