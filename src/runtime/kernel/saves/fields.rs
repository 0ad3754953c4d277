//! Saving and restoring one instance's fields, and keeping those that do not fit.

use crate::runtime::base::{InstanceId, LanguageId, Result};
use crate::runtime::kernel::{Kernel, LogLevel, faults, switches};
use crate::runtime::saves::{SavedFields, SavedScript, decode, describe_losses, encode};
use crate::runtime::values::{Misfit, MisfitKind, SavedGraph};
use crate::runtime::world::KeptGroup;
use foldhash::HashSet;
use std::collections::BTreeMap;

pub(super) fn save(kernel: &Kernel, instance: InstanceId) -> Result<SavedFields> {
    let graph = read_graph(kernel, instance)?;
    let losses = describe_losses(&graph);
    if !losses.is_empty() {
        warn(kernel, instance, &format!("is saved without some values: {}", losses.join("; ")));
    }

    let mut saved = encode(&graph);
    for group in take_current_groups(kernel, instance, &saved) {
        saved.overlay(&group.saved);
        keep(kernel, instance, group);
    }
    Ok(saved)
}

pub(super) fn restore(kernel: &Kernel, instance: InstanceId, saved: &SavedScript) -> Result<()> {
    kernel.world.kept.take(instance);
    let misfits = try_to_restore(kernel, instance, &saved.fields);
    // This comes second, since it may run a callback that needs the fields.
    switches::set_enabled(kernel, instance, saved.is_enabled);
    let misfits = misfits?;

    if misfits.iter().any(|misfit| matches!(misfit.kind, MisfitKind::Awaits(_))) {
        kernel.world.kept.note_newly_waiting(instance);
    }

    let mut clauses = Vec::new();
    for Misfit { field, kind } in misfits {
        match kind {
            MisfitKind::Refused(cause) => clauses.push(format!("{field} is kept but not used: {cause}")),
            MisfitKind::Partial(cause) => clauses.push(format!("{field} is used only in part: {cause}")),
            MisfitKind::Unknown | MisfitKind::Awaits(_) => {}
        }
    }
    if !clauses.is_empty() {
        warn(kernel, instance, &format!("cannot take all its saved values: {}", clauses.join("; ")));
    }
    Ok(())
}

/// The engine has set a field, so a saved value that did not fit it gives way.
pub fn forget_field(kernel: &Kernel, instance: InstanceId, name: &str) {
    for mut group in kernel.world.kept.take(instance) {
        if group.saved.values.contains_key(name) {
            group.saved = group.saved.select(|other| other != name);
            group.as_restored = group.as_restored.map(|fields| fields.select(|other| other != name));
        }
        if !group.saved.values.is_empty() {
            keep(kernel, instance, group);
        }
    }
}

/// Tries again the fields that refer to an entity which has got a script since.
///
/// This is not done at each attach, since a list of a whole crowd would then be restored once for every member. It is
/// done before anything can look at the fields.
#[inline]
pub fn retry_due(kernel: &Kernel) {
    if kernel.world.kept.has_due() {
        retry_each_due(kernel);
    }
}

/// A frame is about to begin, so a scene has been restored as far as it will be for now. Its references are set if they
/// can be, and the others are named.
#[inline]
pub fn settle_references(kernel: &Kernel) {
    retry_due(kernel);
    for instance in kernel.world.kept.take_newly_waiting() {
        warn_of_waiting(kernel, instance);
    }
}

#[cold]
fn warn_of_waiting(kernel: &Kernel, instance: InstanceId) {
    let mut waiting_fields: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for group in kernel.world.kept.take(instance) {
        if let Some(entity) = group.awaited.iter().min() {
            waiting_fields.entry(*entity).or_default().extend(group.saved.names().map(String::from));
        }
        keep(kernel, instance, group);
    }

    let clauses: Vec<_> = (waiting_fields.iter())
        .map(|(entity, fields)| format!("{} for entity {entity}", fields.join(", ")))
        .collect();
    if !clauses.is_empty() {
        let clauses = clauses.join("; ");
        warn(
            kernel,
            instance,
            &format!("has null for saved references until their scripts are attached: {clauses}"),
        );
    }
}

#[cold]
fn retry_each_due(kernel: &Kernel) {
    let instances = &kernel.world.instances;
    let mut due = kernel.world.kept.take_due();
    due.retain(|instance| instances.is_attached(*instance));
    due.sort_by_key(|instance| instances.info(*instance).serial);
    for instance in due {
        drop_outdated_of(kernel, instance);
        retry(kernel, instance, |group| !group.awaited.is_empty());
    }
}

/// A language's code is about to be swapped. Afterwards, what the game has changed could not be told from what the
/// edit has.
pub fn drop_outdated(kernel: &Kernel, language: LanguageId) {
    let instances = &kernel.world.instances;
    for instance in kernel.world.kept.instances() {
        if instances.is_attached(instance) && instances.info(instance).language == language {
            drop_outdated_of(kernel, instance);
        }
    }
}

/// The instance's script has new code, which may take the saved fields that the old code could not.
pub fn retry_after_reload(kernel: &Kernel, instance: InstanceId) {
    retry(kernel, instance, |_| true);
}

fn retry(kernel: &Kernel, instance: InstanceId, is_wanted: impl Fn(&KeptGroup) -> bool) {
    for group in kernel.world.kept.take(instance) {
        if !is_wanted(&group) || !kernel.world.instances.is_attached(instance) {
            keep(kernel, instance, group);
        } else if let Err(error) = try_to_restore(kernel, instance, &group.saved) {
            kernel.report(&error);
        }
    }
}

/// Sets the fields that fit and keeps the others, which after an error are all of them.
fn try_to_restore(kernel: &Kernel, instance: InstanceId, saved: &SavedFields) -> Result<Vec<Misfit>> {
    let (graph, mut misfits) = decode(saved);
    let language = kernel.languages.get(kernel.world.instances.info(instance).language);
    match kernel.callback(Some(instance), || language.restore_fields(instance.slot, &graph)) {
        Ok(more) => misfits.extend(more),
        Err(error) => {
            let group = KeptGroup { saved: saved.clone(), as_restored: None, awaited: HashSet::default() };
            keep(kernel, instance, group);
            return Err(faults::name_instance_if_unnamed(kernel, instance, error));
        }
    }
    if !misfits.is_empty() {
        keep_misfits(kernel, instance, saved, &misfits);
    }
    Ok(misfits)
}

fn keep_misfits(kernel: &Kernel, instance: InstanceId, saved: &SavedFields, misfits: &[Misfit]) {
    let is_unknown =
        |name: &str| misfits.iter().any(|misfit| misfit.field == name && misfit.kind == MisfitKind::Unknown);
    let mut current = None;
    for names in saved.independent_groups() {
        let is_member = |name: &str| names.contains(&name);
        let kinds: Vec<_> =
            misfits.iter().filter(|misfit| is_member(&misfit.field)).map(|misfit| &misfit.kind).collect();
        if kinds.is_empty() {
            continue;
        }

        let mut group =
            KeptGroup { saved: saved.select(is_member), as_restored: None, awaited: HashSet::default() };
        if !names.iter().copied().all(is_unknown) {
            let current = current.get_or_insert_with(|| current_fields(kernel, instance));
            group.as_restored = current.as_ref().map(|fields| fields.select(is_member));
        }
        for kind in kinds {
            if let MisfitKind::Awaits(entity) = kind {
                group.awaited.insert(*entity);
            }
        }
        keep(kernel, instance, group);
    }
}

fn drop_outdated_of(kernel: &Kernel, instance: InstanceId) {
    if !kernel.world.kept.may_become_outdated(instance) {
        return;
    }
    let Some(current) = current_fields(kernel, instance) else { return };
    for group in take_current_groups(kernel, instance, &current) {
        keep(kernel, instance, group);
    }
}

/// Takes out the instance's kept fields, and drops those that the game has changed since they were tried.
fn take_current_groups(kernel: &Kernel, instance: InstanceId, current: &SavedFields) -> Vec<KeptGroup> {
    let mut groups = Vec::new();
    for mut group in kernel.world.kept.take(instance) {
        let now = current.select(|name| group.saved.values.contains_key(name));
        if group.as_restored.as_ref().is_none_or(|then| *then == now) {
            groups.push(group);
            continue;
        }

        if let Some(entity) = group.awaited.iter().min() {
            let names = Vec::from_iter(now.names()).join(", ");
            let cause = "changed before that entity had its script";
            warn(
                kernel,
                instance,
                &format!("has lost a saved reference to entity {entity}: {names} {cause}"),
            );
        }
        // The fields that the script does not have are still as good as they were.
        group.saved = group.saved.select(|name| !now.values.contains_key(name));
        if !group.saved.values.is_empty() {
            groups.push(KeptGroup { saved: group.saved, as_restored: None, awaited: HashSet::default() });
        }
    }
    groups
}

/// A setter, a getter or a handler may have had the instance detached.
fn keep(kernel: &Kernel, instance: InstanceId, group: KeptGroup) {
    if kernel.world.instances.is_attached(instance) {
        kernel.world.kept.add(instance, group);
    }
}

/// `None` if they cannot be read. The next save will say why.
fn current_fields(kernel: &Kernel, instance: InstanceId) -> Option<SavedFields> {
    if !kernel.world.instances.is_attached(instance) {
        return None;
    }
    read_graph(kernel, instance).ok().map(|graph| encode(&graph))
}

fn read_graph(kernel: &Kernel, instance: InstanceId) -> Result<SavedGraph> {
    let language = kernel.languages.get(kernel.world.instances.info(instance).language);
    let outcome = kernel.callback(Some(instance), || language.save_fields(instance.slot));
    outcome.map_err(|error| faults::name_instance_if_unnamed(kernel, instance, error))
}

fn warn(kernel: &Kernel, instance: InstanceId, predicate: &str) {
    let info = kernel.world.instances.info(instance);
    let script = kernel.scripts.name(info.script);
    kernel.log(LogLevel::Warning, &format!("{script} on entity {} {predicate}", info.entity));
}
