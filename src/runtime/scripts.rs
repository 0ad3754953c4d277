//! The scripts that languages have defined, and how a name finds one.

use super::roster::Roster;
use super::{Error, LanguageId, Result, Runtime, SourceId, Statistics, suggestion};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// Dense, from 0, and the same for every version of one script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct ScriptId(pub u32);

#[derive(Clone, Copy)]
pub struct ScriptDefinition<'a> {
    pub language: LanguageId,
    /// `Source::name`, or a C# class's full name.
    pub name: &'a str,
    /// The file that it is in, or the best guess.
    pub source: SourceId,
    /// Why it cannot be attached ("it is abstract"), or `None` if it can.
    pub unattachable: Option<&'a str>,
    pub has_update: bool,
}

#[derive(Clone, Debug)]
pub struct ScriptInfo {
    pub id: ScriptId,
    pub language: LanguageId,
    pub name: Rc<str>,
    pub file: String,
    pub attachable: bool,
    pub has_update: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Loaded,
    /// Gone from its file, or its file is gone. Its instances wait for it to come back.
    Retired,
    /// The engine unloaded it; only loading its file again brings it back.
    Unloaded,
}

pub(super) struct Script {
    pub language: LanguageId,
    pub name: Rc<str>,
    pub source: SourceId,
    pub presence: Presence,
    pub unattachable: Option<String>,
    pub has_update: bool,
    pub roster: Rc<Roster>,
    pub instances: usize,
    pub in_frame_order: bool,
    pub statistics: Statistics,
}

#[derive(Default)]
pub(super) struct Scripts {
    pub all: Vec<Script>,
    by_name: HashMap<Rc<str>, SmallVec<[ScriptId; 1]>>,
    by_stem: HashMap<Rc<str>, SmallVec<[ScriptId; 1]>>,
    /// By first attach.
    pub frame_order: Vec<ScriptId>,
    /// Those that got new code, or were retired and why, since the runtime last dealt with their instances.
    pub touched: Vec<(ScriptId, Option<String>)>,
}

impl std::ops::Index<ScriptId> for Scripts {
    type Output = Script;
    fn index(&self, id: ScriptId) -> &Script {
        &self.all[id.0 as usize]
    }
}

impl std::ops::IndexMut<ScriptId> for Scripts {
    fn index_mut(&mut self, id: ScriptId) -> &mut Script {
        &mut self.all[id.0 as usize]
    }
}

impl Script {
    /// Whether its instances may run.
    pub fn is_runnable(&self) -> bool {
        self.presence == Presence::Loaded && self.unattachable.is_none()
    }
}

impl Scripts {
    pub fn ids(&self) -> impl Iterator<Item = ScriptId> + use<> {
        (0..self.all.len() as u32).map(ScriptId)
    }

    fn named<'a>(
        &'a self,
        index: &'a HashMap<Rc<str>, SmallVec<[ScriptId; 1]>>,
        name: &str,
    ) -> impl Iterator<Item = ScriptId> + use<'a> {
        index.get(name).into_iter().flatten().copied().filter(|id| self[*id].presence == Presence::Loaded)
    }
}

impl Runtime {
    /// Adds a script, or announces new code for the one of that name. An attached script that is no longer
    /// attachable is treated as retired.
    pub fn define_script(&self, definition: ScriptDefinition) -> ScriptId {
        let ScriptDefinition { language, name, source, unattachable, has_update } = definition;
        let one_unit = self.provider(language).one_unit;
        let scripts = &mut *self.scripts.borrow_mut();
        let namesakes = || {
            scripts.by_name.get(name).into_iter().flatten().filter(|id| scripts[**id].language == language)
        };
        let known = namesakes()
            .find(|id| one_unit || scripts[**id].source == source)
            .or_else(|| namesakes().find(|id| scripts[**id].presence == Presence::Retired))
            .copied();
        let id = known.unwrap_or_else(|| {
            let (id, name) = (ScriptId(scripts.all.len() as u32), Rc::<str>::from(name));
            let separators: &[char] = if one_unit { &['.', '+'] } else { &['/'] };
            let stem = name.rsplit(separators).next().unwrap_or_default();
            scripts.by_stem.entry(stem.into()).or_default().push(id);
            scripts.by_name.entry(name.clone()).or_default().push(id);
            scripts.all.push(Script {
                language,
                name,
                source,
                presence: Presence::Retired,
                unattachable: None,
                has_update,
                roster: Rc::default(),
                instances: 0,
                in_frame_order: false,
                statistics: Statistics::default(),
            });
            id
        });
        self.forget_runaways_of(id);
        let script = &mut scripts[id];
        let was_runnable = script.is_runnable();
        (script.source, script.has_update, script.unattachable) =
            (source, has_update, unattachable.map(Into::into));
        if script.presence == Presence::Retired {
            script.presence = Presence::Loaded;
        }
        if script.instances > 0 && (unattachable.is_none() || was_runnable) {
            scripts.touched.push((id, unattachable.map(Into::into)));
        }
        id
    }

    /// Announces that code which this script uses has changed: its faulted instances come back and `OnReload` runs.
    pub fn touch_script(&self, id: ScriptId) {
        let scripts = &mut *self.scripts.borrow_mut();
        if scripts[id].is_runnable() {
            self.forget_runaways_of(id);
            scripts.touched.push((id, None));
        }
    }

    /// The script is gone, for `reason` ("its class is gone"). Its instances stay in their slots, disabled, until
    /// it is defined again; the language keeps their fields, and serves `get_field` and `destroy` meanwhile.
    pub fn retire_script(&self, id: ScriptId, reason: &str) {
        let scripts = &mut *self.scripts.borrow_mut();
        if scripts[id].is_runnable() && scripts[id].instances > 0 {
            scripts.touched.push((id, Some(reason.into())));
        }
        if scripts[id].presence == Presence::Loaded {
            scripts[id].presence = Presence::Retired;
        }
    }

    /// The scripts that a file of this name would bring back, if it were loaded.
    pub(super) fn absent_namesakes(&self, language: LanguageId, name: &str) -> Vec<ScriptId> {
        let scripts = self.scripts.borrow();
        let namesakes = scripts.by_name.get(name).into_iter().flatten().copied();
        namesakes.filter(|id| scripts[*id].language == language && !scripts[*id].is_runnable()).collect()
    }

    /// The script with this name, or this stem, or this name and extension.
    pub fn find_script(&self, name: &str) -> Result<ScriptId> {
        let scripts = &*self.scripts.borrow();
        let with_extension = || {
            let (name, extension) = name.rsplit_once('.').unwrap_or_default();
            let candidates =
                scripts.named(&scripts.by_name, name).chain(scripts.named(&scripts.by_stem, name));
            candidates
                .filter(move |id| self.source(scripts[*id].source).extension.eq_ignore_ascii_case(extension))
        };
        let mut found: SmallVec<[ScriptId; 2]> = scripts.named(&scripts.by_name, name).collect();
        if found.is_empty() {
            found.extend(scripts.named(&scripts.by_stem, name));
        }
        if found.is_empty() {
            found.extend(with_extension());
            found.dedup();
        }
        match found[..] {
            [only] => Ok(only),
            [] => {
                let loaded = scripts.all.iter().filter(|script| script.presence == Presence::Loaded);
                let hint = suggestion(name, loaded.map(|script| &*script.name));
                Err(Error::not_found(format!("no script is named '{name}'{hint}")))
            }
            _ => {
                let both =
                    found.iter().map(|id| self.script(*id)).map(|s| format!("{} ({})", s.name, s.file));
                Err(Error::argument(format!(
                    "the name '{name}' fits {}",
                    both.collect::<Vec<_>>().join(" and ")
                )))
            }
        }
    }

    pub fn script(&self, id: ScriptId) -> ScriptInfo {
        let script = &self.scripts.borrow()[id];
        ScriptInfo {
            id,
            language: script.language,
            name: script.name.clone(),
            file: self.source(script.source).path.clone(),
            attachable: script.is_runnable(),
            has_update: script.has_update,
        }
    }

    /// The loaded scripts, in the order that they were first defined.
    pub fn scripts(&self) -> Vec<ScriptInfo> {
        let scripts = self.scripts.borrow();
        scripts
            .ids()
            .filter(|id| scripts[*id].presence == Presence::Loaded)
            .map(|id| self.script(id))
            .collect()
    }

    /// The loaded scripts of one file.
    pub fn scripts_in(&self, source: SourceId) -> Vec<ScriptId> {
        let scripts = self.scripts.borrow();
        scripts
            .ids()
            .filter(|id| scripts[*id].source == source && scripts[*id].presence == Presence::Loaded)
            .collect()
    }
}
