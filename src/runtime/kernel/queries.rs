//! Finding the entities that have some components.

use super::Kernel;
use crate::runtime::base::{Entity, Error, NO_ENTITY, Result};

/// Far more than any world has. An engine's lister that says more has gone wrong.
const MOST_ENTITIES: usize = 1 << 28;

/// Fills `found` with the entities that have every one of these components, which are indices into `Api::components`.
pub fn entities_with(kernel: &Kernel, components: &[usize], found: &mut Vec<Entity>) -> Result<()> {
    let api = kernel.api.borrow().clone();
    let wanted = || components.iter().map(|index| &api.components[*index]);

    // Only the rarest component is listed. The others are looked up.
    let listers = wanted().filter_map(|component| component.lister);
    let counted = listers.map(|lister| (lister.count(), lister));
    let Some((count, lister)) = counted.min_by_key(|(count, _)| *count) else {
        let names = Vec::from_iter(wanted().map(|component| component.name.as_str())).join(" or ");
        return Err(Error::script(match components {
            [] => "a query needs at least one component".to_owned(),
            _ => format!("the engine has no way to list the entities that have {names}"),
        }));
    };
    if count > MOST_ENTITIES {
        return Err(Error::script(format!("the engine says that {count} entities have a component")));
    }

    found.clear();
    found.resize(count, NO_ENTITY);
    let written = lister.fill(found);
    found.truncate(written);
    found.retain(|entity| wanted().all(|component| component.locate(*entity).is_some()));
    Ok(())
}
