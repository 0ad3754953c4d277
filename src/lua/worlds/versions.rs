//! What has been worked out from the source of each chunk, and the earlier versions of files that have been reloaded.

use super::code::{CodeIndex, Fingerprints, LIBRARIES, NamedFunction, Origin};
use super::heap::{Code, Heap};
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::initializers::patches::{InitializerHashes, hash_computed_initializers};
use crate::lua::state::Lua;
use crate::runtime::{Result, Source};
use foldhash::HashMap;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

/// How many of a file's earlier versions are kept, so that the closures which they have left can be named.
const MOST_EARLIER_VERSIONS: usize = 8;

struct Version {
    source: Arc<Source>,
    index: Option<Rc<CodeIndex>>,
    initializers: Option<Rc<InitializerHashes>>,
}

impl Version {
    fn of(source: Arc<Source>) -> Self {
        Self { source, index: None, initializers: None }
    }

    fn index(&mut self, heap: &Heap) -> Result<Rc<CodeIndex>> {
        if self.index.is_none() {
            self.index = Some(Rc::new(CodeIndex::of(heap, self.source.text())?));
        }
        Ok(self.index.clone().expect("it has just been made"))
    }
}

/// The indexes that have been made so far. Nothing here points into the heap, so snapshots leave it alone.
#[derive(Default)]
pub struct CodeVersions {
    current: HashMap<FileId, Version>,
    /// The latest first.
    earlier: HashMap<FileId, VecDeque<Version>>,
    /// Each says whether the latest save has used it.
    others: HashMap<Origin, (Rc<CodeIndex>, bool)>,
}

impl CodeVersions {
    /// A reload has replaced this version.
    pub fn retire(&mut self, file: FileId, source: Arc<Source>) {
        let earlier = self.earlier.entry(file).or_default();
        earlier.truncate(MOST_EARLIER_VERSIONS - 1);
        earlier.push_front(Version::of(source));
    }

    pub fn index(&mut self, heap: &Heap, origin: &Origin) -> Result<Rc<CodeIndex>> {
        let text = match origin {
            Origin::File(file) => return self.current(heap.lua, *file).index(heap),
            Origin::Text(text) => text,
            Origin::Library(index) => LIBRARIES[*index].1,
        };
        let index = match self.others.get(origin) {
            Some((known, _)) => known.clone(),
            None => Rc::new(CodeIndex::of(heap, text)?),
        };
        self.others.insert(origin.clone(), (index.clone(), true));
        Ok(index)
    }

    fn current(&mut self, lua: &Lua, file: FileId) -> &mut Version {
        let source = &lua.files.borrow()[file].source;
        let version = self.current.entry(file).or_insert_with(|| Version::of(source.clone()));
        if !Arc::ptr_eq(&version.source, source) {
            *version = Version::of(source.clone());
        }
        version
    }

    pub fn initializers(&mut self, lua: &Lua, file: FileId) -> Rc<InitializerHashes> {
        let Version { source, initializers, .. } = self.current(lua, file);
        initializers.get_or_insert_with(|| Rc::new(hash_computed_initializers(source.text()))).clone()
    }

    /// The name and the fingerprint of some code, if it has this origin.
    pub fn name_of(
        &mut self,
        heap: &Heap,
        origin: &Origin,
        code: Code,
        known: &mut Fingerprints,
    ) -> Result<Option<(String, u64)>> {
        let describe = |function: &NamedFunction| (function.name.clone(), function.fingerprint);
        let current = self.index(heap, origin)?;
        let found = current.locate(heap, code, known);
        let (None, Origin::File(file)) = (found, origin) else { return Ok(found.map(describe)) };

        // A reload has left it behind. It takes the name of its new version, if that has the same code.
        for version in self.earlier.get_mut(file).into_iter().flatten() {
            if let Some(old) = version.index(heap)?.locate(heap, code, known) {
                let new = current.find(&old.name, old.fingerprint).map(|index| &current.functions[index]);
                return Ok(Some(describe(
                    new.filter(|new| new.fingerprint == old.fingerprint).unwrap_or(old),
                )));
            }
        }
        Ok(current.find_alike(heap, code, known).map(describe))
    }

    /// Drops the indexes of texts that have not been asked for since the last time.
    pub fn forget_unused(&mut self) {
        self.others.retain(|_, (_, is_used)| std::mem::take(is_used));
    }
}
