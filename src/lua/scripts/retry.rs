//! Whether a file that failed is worth running again, although it has not changed.
//!
//! Each run repeats its effects up to the error. So it waits until something has changed that could be the cause: a
//! file that it requires, a module that it did not find, or a global or a field that it names and that was not there.

use crate::lua::LuaOptions;
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::search::ModulePaths;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Result, Source, SourceId};
use foldhash::HashSet;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

/// How far below a global a field is looked for: `Game.Enemies.Base`.
const DEEPEST_FIELD: usize = 2;

/// How things stood when a file failed.
pub struct Circumstances {
    source: Arc<Source>,
    module_name: Option<String>,
    error: Error,
    options: LuaOptions,
    /// Of the files that it depends on.
    versions: Vec<(FileId, Versions)>,
    missing_modules: Vec<MissingModule>,
    /// The words in its code, and in that of the modules that failed with it.
    words: Words,
    /// The globals, and the fields of globals and modules, that those words named.
    defined: HashSet<String>,
}

#[derive(Clone, PartialEq)]
pub struct MissingModule {
    name: String,
    asker: Option<FileId>,
}

struct Versions {
    latest: Arc<Source>,
    in_use: Option<Arc<Source>>,
}

impl PartialEq for Versions {
    fn eq(&self, other: &Self) -> bool {
        let address = |source: &Option<Arc<Source>>| source.as_ref().map(Arc::as_ptr);
        Arc::ptr_eq(&self.latest, &other.latest) && address(&self.in_use) == address(&other.in_use)
    }
}

#[derive(Default)]
struct Words {
    globals: BTreeSet<String>,
    /// Those that follow a dot or a colon.
    fields: BTreeSet<String>,
}

impl Words {
    /// Those in strings and comments count too, which at worst costs one run too many.
    fn add_from(&mut self, text: &str) {
        let mut is_field = false;
        for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            if word.starts_with(|c: char| !c.is_ascii_digit()) {
                let set = if is_field { &mut self.fields } else { &mut self.globals };
                set.insert(word.to_owned());
            }
            // Two dots join strings.
            is_field = piece.ends_with(['.', ':']) && !(word.is_empty() && is_field);
        }
    }
}

impl Lua {
    /// A `require` has found no file that it can read.
    pub(super) fn note_missing_module(&self, name: &str, asker: Option<FileId>) {
        let mut files = self.files.borrow_mut();
        let Some(id) = files.running.last().map(|run| run.file) else { return };
        let missing = MissingModule { name: name.to_owned(), asker };
        if !files[id].missing_modules.contains(&missing) {
            files[id].missing_modules.push(missing);
        }
    }

    /// This version of a file has run, and has failed.
    pub(super) fn note_circumstances(&self, id: FileId, source: &Arc<Source>, error: &Error) {
        if self.check_syntax(source).is_err() {
            return;
        }
        let files = self.files.borrow();
        let mut dependencies = files.dependencies_of(id);
        dependencies.extend(files.at_path(&error.file));
        dependencies.remove(&id);

        let mut words = Words::default();
        words.add_from(source.text());
        let mut missing_modules = files[id].missing_modules.clone();
        for file in dependencies.iter().map(|other| &files[*other]) {
            if !file.is_loaded() || file.source.path == error.file {
                words.add_from(self.services.latest_source(file.source.id).text());
                missing_modules.extend(file.missing_modules.iter().cloned());
            }
        }
        drop(files);

        let versions: Vec<_> =
            dependencies.into_iter().map(|other| (other, self.versions_of(other))).collect();
        let defined = self.defined_names(&words, &versions);
        let files = &mut *self.files.borrow_mut();
        files[id].failed_under = Some(Rc::new(Circumstances {
            source: source.clone(),
            module_name: files[id].arguments.as_ref().map(|arguments| arguments.name.clone()),
            error: error.clone(),
            options: self.services.options(),
            versions,
            missing_modules,
            words,
            defined,
        }));
        if let Some(failed) = &mut files.failed_in_load {
            failed.entry(id).or_default().extend(files.running.last().map(|run| run.file));
        }
    }

    pub(crate) fn have_circumstances_changed(&self, source: SourceId) -> bool {
        let files = self.files.borrow();
        let then = files.of_source(source).and_then(|id| files[id].failed_under.clone());
        drop(files);
        then.is_some_and(|then| self.has_anything_changed(&then))
    }

    /// Refuses a module's pending version with the error that it has had in this load already, so that it does not
    /// run once for each file that requires it. A file that asks a second time does get another run.
    pub(super) fn fail_again(&self, id: FileId, name: &str) -> Result<()> {
        let then = {
            let files = &mut *self.files.borrow_mut();
            let Some(user) = files.running.last().map(|run| run.file) else { return Ok(()) };
            let told = files.failed_in_load.as_mut().and_then(|failed| failed.get_mut(&id));
            let is_first_request = told.is_some_and(|told| told.insert(user));
            let is_same_run = |then: &Rc<Circumstances>| {
                let is_same_version =
                    files[id].pending.as_ref().is_some_and(|due| Arc::ptr_eq(due, &then.source));
                is_same_version && then.module_name.as_deref() == Some(name)
            };
            files[id].failed_under.clone().filter(|then| is_first_request && is_same_run(then))
        };
        let Some(then) = then.filter(|then| !self.has_anything_changed(then)) else { return Ok(()) };

        let file = &mut self.files.borrow_mut()[id];
        file.pending = None;
        file.failure = Some(then.error.clone());
        Err(then.error.clone())
    }

    fn has_anything_changed(&self, then: &Circumstances) -> bool {
        then.options != self.services.options()
            || then.versions.iter().any(|(id, versions)| *versions != self.versions_of(*id))
            || then.missing_modules.iter().any(|module| self.can_be_found(module))
            || !self.defined_names(&then.words, &then.versions).is_subset(&then.defined)
    }

    fn versions_of(&self, id: FileId) -> Versions {
        let file = &self.files.borrow()[id];
        Versions {
            latest: self.services.latest_source(file.source.id),
            in_use: file.is_loaded().then(|| file.source.clone()),
        }
    }

    fn can_be_found(&self, module: &MissingModule) -> bool {
        let search = |stack: LuaStack| {
            stack.push_text(&module.name)?;
            stack.call_prelude("has_module", 1, 1)?;
            if stack.is_true(-1) {
                return Ok(true);
            }
            let found = self.locate_module(&ModulePaths::of(stack, &module.name)?, module.asker);
            Ok(found.is_ok_and(|file| file.loaded().is_some() || self.services.read_module(&file).is_ok()))
        };
        self.services.callback(None, || self.protected_without_limits(search)).unwrap_or(false)
    }

    /// If Lua cannot be asked, this gives too few, and the file waits for another reason to run.
    fn defined_names(&self, words: &Words, modules: &[(FileId, Versions)]) -> HashSet<String> {
        let mut defined = HashSet::default();
        let _ = self.services.callback(None, || {
            self.protected_without_limits(|stack| {
                for (id, _) in modules {
                    stack.push_entry(RegistryTable::Modules, *id);
                    if stack.is_table(-1) {
                        add_defined(stack, words, &id.to_string(), 1, &mut defined)?;
                    }
                    stack.pop(1);
                }
                stack.push_globals();
                add_defined(stack, words, "", 0, &mut defined)
            })
        });
        defined
    }
}

/// Adds what the words name in the table on top, which is `depth` levels below the globals.
fn add_defined(
    stack: LuaStack,
    words: &Words,
    prefix: &str,
    depth: usize,
    defined: &mut HashSet<String>,
) -> Result<()> {
    for word in if depth == 0 { &words.globals } else { &words.fields } {
        stack.get_field(-1, word)?;
        if stack.is_true(-1) {
            let name = format!("{prefix}.{word}");
            if stack.is_table(-1) && depth < DEEPEST_FIELD {
                add_defined(stack, words, &name, depth + 1, defined)?;
            }
            defined.insert(name);
        }
        stack.pop(1);
    }
    Ok(())
}
