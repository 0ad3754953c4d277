//! Works out which files have to be checked again after an edit.
//!
//! A file is checked against the interfaces of the others, and never against their code. So an edit inside a function
//! reaches no other file. An edit to a declaration reaches only the files that have its name in their text, unless it
//! changes what a type means, since a file can hold an object without naming its class.

use super::FileId;
use foldhash::{HashMap, HashSet};
use plait::snake::bytecode::{INIT_METHOD, ValueType};
use plait::snake::checker::CALLBACKS;
use plait::snake::driver::ModuleGraph;
use plait::snake::linker::{ClassOutline, ModuleInterface};
use plait::snake::names::GENERATED_MARK;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Default)]
pub struct Impact {
    /// The files that are reached whatever they say.
    files: BTreeSet<FileId>,
    /// The names whose declarations have changed.
    words: HashSet<String>,
    /// The classes and enums that have come, gone or got another base, each with its file unless that is gone.
    types: Vec<(String, Option<FileId>)>,
    /// The files that are reached with all that import them, as when their written types may mean something else.
    with_users: Vec<FileId>,
    /// Whether some class may have other bases now.
    changes_lineage: bool,
    /// Whether some class is made differently now, and so its subclasses may be.
    changes_constructor: bool,
}

impl Impact {
    pub fn between(old: &ModuleGraph, new: &ModuleGraph) -> Self {
        let mut impact = Self::default();
        let nothing = ModuleInterface::default();
        for (file, source) in new.sources.iter().enumerate() {
            match old.index_at(&source.path) {
                Some(was) => impact.compare_file((old, was), (new, file)),
                None => impact.compare(&nothing, &new.nodes[file].interface, Some(file)),
            }
        }
        for (source, node) in old.sources.iter().zip(&old.nodes) {
            if new.index_at(&source.path).is_none() {
                impact.compare(&node.interface, &nothing, None);
            }
        }
        impact.spread(old, new);
        impact
    }

    /// Whether a file of the new graph may have other errors or warnings now. `is_clean` says that it had none.
    pub fn reaches(&self, file: FileId, is_clean: bool, mentions: impl Fn(&str) -> bool) -> bool {
        // A message may suggest a name that the file does not have.
        let may_be_reworded = !is_clean && !self.words.is_empty();
        self.files.contains(&file) || may_be_reworded || self.words.iter().any(|word| mentions(word))
    }

    fn compare_file(&mut self, (old, was): (&ModuleGraph, FileId), (new, file): (&ModuleGraph, FileId)) {
        let (before, after) = (&old.nodes[was], &new.nodes[file]);
        if !Arc::ptr_eq(&old.sources[was], &new.sources[file]) {
            self.files.insert(file);
        }
        if !Arc::ptr_eq(&before.interface, &after.interface) {
            self.compare(&before.interface, &after.interface, Some(file));
        }

        let leads_as_before =
            |(path, target): (&String, &Result<FileId, String>)| match (before.imports.get(path), target) {
                (Some(Ok(was)), Ok(file)) => old.sources[*was].path == new.sources[*file].path,
                (Some(Err(earlier)), Err(reason)) => earlier == reason,
                _ => false,
            };
        let has_same_imports = before.imports.len() == after.imports.len()
            && after.imports.iter().all(leads_as_before)
            && before.interface.open_imports == after.interface.open_imports;
        if !has_same_imports {
            self.files.insert(file);
            if named_types(&after.interface).next().is_some() {
                self.with_users.push(file);
            }
            self.changes_lineage |= after.interface.classes.values().any(|class| class.base.is_some());
        }
    }

    fn compare(&mut self, old: &ModuleInterface, new: &ModuleInterface, file: Option<FileId>) {
        let [old_exports, new_exports] =
            [old, new].map(|interface| HashMap::from_iter(interface.exports.iter().cloned()));
        for name in changed_keys(&old_exports, &new_exports) {
            self.words.insert(name.clone());
            // A function whose name just misses a callback's is no mistake if an import brings the real one.
            if CALLBACKS.contains(&name.as_str()) {
                self.with_users.extend(file);
            }
        }

        let functions = changed_keys(&old.types.functions, &new.types.functions);
        for key in functions.chain(changed_keys(&old.types.variables, &new.types.variables)) {
            let mut parts = key.split(GENERATED_MARK);
            match (parts.next(), parts.next()) {
                (Some(class), Some(member)) => self.add_member(class, member),
                _ => drop(self.words.insert(key.clone())),
            }
        }

        for name in changed_keys(&old.classes, &new.classes) {
            match (old.classes.get(name), new.classes.get(name)) {
                (Some(before), Some(after)) if before.base == after.base => {
                    self.compare_members(name, before, after);
                }
                (before, after) => {
                    self.words.insert(name.clone());
                    self.words.extend(before.into_iter().chain(after).flat_map(member_names).cloned());
                    self.types.push((name.clone(), file));
                }
            }
        }
        self.types.extend(old.enums.symmetric_difference(&new.enums).map(|name| (name.clone(), file)));
    }

    fn compare_members(&mut self, class: &str, old: &ClassOutline, new: &ClassOutline) {
        for name in member_names(old).chain(member_names(new)) {
            if old.fields.contains(name) != new.fields.contains(name) || old.method(name) != new.method(name)
            {
                self.add_member(class, name);
            }
        }
    }

    fn add_member(&mut self, class: &str, member: &str) {
        // Code uses a constructor by the name of its class.
        if member == INIT_METHOD {
            self.words.insert(class.to_owned());
            self.changes_constructor = true;
        }
        self.words.insert(member.to_owned());
    }

    /// Adds what follows from the changes that have been found.
    fn spread(&mut self, old: &ModuleGraph, new: &ModuleGraph) {
        let interfaces = || old.nodes.iter().chain(&new.nodes).map(|node| &*node.interface);
        if !self.types.is_empty() {
            let named: HashSet<_> = interfaces().flat_map(named_types).collect();
            for (_, file) in self.types.iter().filter(|(name, _)| named.contains(name.as_str())) {
                self.with_users.extend(file);
                self.changes_lineage = true;
            }
        }

        if self.changes_lineage || self.changes_constructor {
            let classes = interfaces().flat_map(|interface| &interface.classes);
            for (name, subclass) in classes.filter(|(_, class)| class.base.is_some()) {
                self.words.insert(name.clone());
                // A member of any subclass in the project is no mistake on an object of its base.
                self.words.extend(member_names(subclass).filter(|_| self.changes_lineage).cloned());
            }
        }

        if !self.with_users.is_empty() {
            self.files.extend(new.with_users(self.with_users.iter().copied()));
        }
    }
}

/// The keys that only one of the maps has, or that have other values in them.
fn changed_keys<'a, T: PartialEq>(
    old: &'a HashMap<String, T>,
    new: &'a HashMap<String, T>,
) -> impl Iterator<Item = &'a String> {
    let changed_or_gone = old.keys().filter(|key| old.get(*key) != new.get(*key));
    changed_or_gone.chain(new.keys().filter(|key| !old.contains_key(*key)))
}

fn member_names(class: &ClassOutline) -> impl Iterator<Item = &String> {
    class.fields.iter().chain(class.methods.iter().map(|(name, _)| name))
}

/// The classes, enums and engine's types that an interface has as bases, or in its written types.
fn named_types(interface: &ModuleInterface) -> impl Iterator<Item = &str> {
    let in_signatures = interface.types.functions.values().flat_map(|signature| {
        signature.parameters.iter().flat_map(|parameter| &parameter.ty).chain(&signature.result)
    });
    let bases = interface.classes.values().flat_map(|class| &class.base);
    let written = in_signatures.chain(interface.types.variables.values()).chain(bases);
    let with_items =
        written.flat_map(|ty| std::iter::successors(Some(ty), |ty: &&ValueType| ty.item.as_deref()));
    with_items.filter(|ty| ty.basic().is_none()).map(|ty| ty.name.as_str())
}
