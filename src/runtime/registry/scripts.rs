//! The scripts that languages have defined, and how a name finds one.

use crate::runtime::base::{Error, LanguageId, LanguageInfo, Packaging, Result, ScriptId, SourceId};
use crate::runtime::files::FileTable;
use crate::support::suggestion;
use foldhash::HashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

/// What a language says of a script's current code.
#[derive(Clone, Copy)]
pub struct ScriptDefinition {
    /// The file that it is in, or the best guess.
    pub source: SourceId,
    /// Why it cannot be attached ("it is abstract"), or `None` if it can.
    pub unattachable: Option<&'static str>,
    pub has_update: bool,
    /// Its own place in the order of scripts, where lower is earlier. It is 0 unless the script says otherwise.
    pub order: i32,
}

/// What a swap of code has done to one script.
#[derive(Clone, Copy)]
pub enum ScriptChange {
    /// It is new, or has new code. If it is attached and can no longer be, it is as good as retired.
    Defined(ScriptId, ScriptDefinition),
    /// It is gone, for this reason ("its class is gone"). Its instances stay in their slots, disabled, until it is
    /// defined again. Meanwhile the language keeps their fields, and serves `get_field` and `destroy`.
    Retired(ScriptId, &'static str),
}

/// What a [`ScriptChange`] means for the script's instances.
#[derive(Clone, Copy)]
pub enum Effect {
    /// Those that are disabled come back, and all get `OnReload`.
    Revive,
    /// They are disabled, for this reason.
    Stop(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Loaded,
    /// It is gone from its file, its file is gone, or it has yet to load. Its instances wait for it to come back.
    Retired,
    /// The engine has unloaded it, and only loading its file again brings it back.
    Unloaded,
}

#[derive(Clone)]
pub struct ScriptRecord {
    pub language: LanguageId,
    pub name: Rc<str>,
    pub presence: Presence,
    pub definition: ScriptDefinition,
}

#[derive(Default)]
pub struct Scripts(RefCell<ScriptTable>);

#[derive(Default)]
struct ScriptTable {
    /// By `ScriptId`. A script keeps its record for good.
    records: Vec<ScriptRecord>,
    by_name: NameIndex,
    /// By the last part of the name.
    by_short_name: NameIndex,
    /// By `ScriptId`: how many scripts had been defined before this one first was.
    first_defined: Vec<Option<u32>>,
    defined_count: u32,
}

type NameIndex = HashMap<Rc<str>, SmallVec<[ScriptId; 1]>>;

impl ScriptChange {
    pub fn script(self) -> ScriptId {
        match self {
            Self::Defined(script, _) | Self::Retired(script, _) => script,
        }
    }
}

impl ScriptRecord {
    /// Whether its instances may run.
    pub fn is_runnable(&self) -> bool {
        self.presence == Presence::Loaded && self.definition.unattachable.is_none()
    }
}

impl ScriptTable {
    fn record(&self, id: ScriptId) -> &ScriptRecord {
        &self.records[id.index()]
    }

    /// The scripts of one language that have ever had this name.
    fn namesakes(&self, language: LanguageId, name: &str) -> impl Iterator<Item = ScriptId> + Clone {
        let named = self.by_name.get(name).into_iter().flatten().copied();
        named.filter(move |id| self.record(*id).language == language)
    }

    fn loaded_in(&self, index: &NameIndex, name: &str) -> SmallVec<[ScriptId; 2]> {
        let named = index.get(name).into_iter().flatten().copied();
        named.filter(|id| self.record(*id).presence == Presence::Loaded).collect()
    }

    /// The loaded scripts that a name may mean. A full name comes before a short one, and that before either with
    /// an extension.
    fn candidates(&self, name: &str, files: &FileTable) -> SmallVec<[ScriptId; 2]> {
        for index in [&self.by_name, &self.by_short_name] {
            let found = self.loaded_in(index, name);
            if !found.is_empty() {
                return found;
            }
        }
        let (name, extension) = name.rsplit_once('.').unwrap_or_default();
        let mut found = self.loaded_in(&self.by_name, name);
        found.extend(self.loaded_in(&self.by_short_name, name));
        found.retain(|id| {
            files.source(self.record(*id).definition.source).extension.eq_ignore_ascii_case(extension)
        });
        found.dedup();
        found
    }
}

impl Scripts {
    pub fn get(&self, id: ScriptId) -> ScriptRecord {
        self.0.borrow().record(id).clone()
    }

    pub fn name(&self, id: ScriptId) -> Rc<str> {
        self.0.borrow().record(id).name.clone()
    }

    pub fn has_name(&self, id: ScriptId, name: &str) -> bool {
        *self.0.borrow().record(id).name == *name
    }

    pub fn language(&self, id: ScriptId) -> LanguageId {
        self.0.borrow().record(id).language
    }

    pub fn is_runnable(&self, id: ScriptId) -> bool {
        self.0.borrow().record(id).is_runnable()
    }

    /// Whether a frame calls its instances' `OnUpdate`.
    pub fn needs_updates(&self, id: ScriptId) -> bool {
        let table = self.0.borrow();
        let record = table.record(id);
        record.definition.has_update && record.is_runnable()
    }

    /// The id that a script of this name in this file has or will have. It takes over that of a retired namesake,
    /// and with it the instances. The script is not loaded until it is defined.
    pub fn identify(
        &self,
        language: LanguageId,
        info: &LanguageInfo,
        name: &str,
        source: SourceId,
    ) -> ScriptId {
        let table = &mut *self.0.borrow_mut();
        let is_same_script = |id: &ScriptId| {
            info.packaging == Packaging::AllFiles || table.record(*id).definition.source == source
        };
        let is_retired = |id: &ScriptId| table.record(*id).presence == Presence::Retired;
        let same = table.namesakes(language, name).find(is_same_script);
        if let Some(id) = same.or_else(|| table.namesakes(language, name).find(is_retired)) {
            return id;
        }

        let id = ScriptId(table.records.len() as u32);
        let name = Rc::<str>::from(name);
        let short_name = name.rsplit(info.name_separators).next().unwrap_or_default();
        table.by_short_name.entry(short_name.into()).or_default().push(id);
        table.by_name.entry(name.clone()).or_default().push(id);
        let definition = ScriptDefinition { source, unattachable: None, has_update: false, order: 0 };
        table.records.push(ScriptRecord { language, name, presence: Presence::Retired, definition });
        table.first_defined.push(None);
        id
    }

    /// Records a change, and returns what it means for the script's instances.
    pub fn apply(&self, change: ScriptChange) -> Option<Effect> {
        let table = &mut *self.0.borrow_mut();
        let record = &mut table.records[change.script().index()];
        let was_runnable = record.is_runnable();
        let reason_to_stop = match change {
            ScriptChange::Defined(id, definition) => {
                record.definition = definition;
                if record.presence == Presence::Retired {
                    record.presence = Presence::Loaded;
                }
                if table.first_defined[id.index()].is_none() {
                    table.first_defined[id.index()] = Some(table.defined_count);
                    table.defined_count += 1;
                }
                definition.unattachable
            }
            ScriptChange::Retired(_, reason) => {
                if record.presence == Presence::Loaded {
                    record.presence = Presence::Retired;
                }
                Some(reason)
            }
        };
        match reason_to_stop {
            None => Some(Effect::Revive),
            Some(reason) if was_runnable => Some(Effect::Stop(reason)),
            Some(_) => None,
        }
    }

    pub fn set_presence(&self, id: ScriptId, presence: Presence) {
        self.0.borrow_mut().records[id.index()].presence = presence;
    }

    /// The engine has loaded these files, which brings back the scripts in them that it had unloaded.
    pub fn restore_unloaded(&self, files: &[SourceId]) {
        for record in &mut self.0.borrow_mut().records {
            if record.presence == Presence::Unloaded && files.contains(&record.definition.source) {
                record.presence = Presence::Loaded;
            }
        }
    }

    /// The loaded script of one language that has this full name.
    pub fn loaded_named(&self, language: LanguageId, name: &str) -> Option<ScriptId> {
        let table = self.0.borrow();
        table.namesakes(language, name).find(|id| table.record(*id).presence == Presence::Loaded)
    }

    /// The scripts that a file of this name would bring back, if it were loaded.
    pub fn absent_namesakes(&self, language: LanguageId, name: &str) -> Vec<ScriptId> {
        let table = self.0.borrow();
        table.namesakes(language, name).filter(|id| !table.record(*id).is_runnable()).collect()
    }

    /// The loaded script with this name, or this last part of a name, or either with its file's extension.
    pub fn find(&self, name: &str, files: &FileTable) -> Result<ScriptId> {
        let table = self.0.borrow();
        match table.candidates(name, files).as_slice() {
            [only] => Ok(*only),
            [] => {
                let loaded = table.records.iter().filter(|record| record.presence == Presence::Loaded);
                let hint = suggestion(name, loaded.map(|record| &*record.name));
                Err(Error::not_found(format!("no script is named '{name}'{hint}")))
            }
            several => {
                let describe = |id: &ScriptId| {
                    let record = table.record(*id);
                    format!("{} ({})", record.name, files.source(record.definition.source).path)
                };
                let described: Vec<_> = several.iter().map(describe).collect();
                Err(Error::argument(format!("the name '{name}' fits {}", described.join(" and "))))
            }
        }
    }

    /// The loaded scripts, in the order in which they were first defined.
    pub fn loaded(&self) -> Vec<ScriptId> {
        self.loaded_where(|_| true)
    }

    /// The same for one file.
    pub fn loaded_from(&self, source: SourceId) -> Vec<ScriptId> {
        self.loaded_where(|record| record.definition.source == source)
    }

    fn loaded_where(&self, is_wanted: impl Fn(&ScriptRecord) -> bool) -> Vec<ScriptId> {
        let table = self.0.borrow();
        let all = (0..).map(ScriptId).zip(&table.records);
        let loaded = all.filter(|(_, record)| record.presence == Presence::Loaded && is_wanted(record));
        let mut ids: Vec<_> = loaded.map(|(id, _)| id).collect();
        ids.sort_by_key(|id| table.first_defined[id.index()]);
        ids
    }
}
