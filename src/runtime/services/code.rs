//! Scripts, their files, and the names of their methods.

use super::Services;
use crate::runtime::base::{Result, ScriptId, SourceId};
use crate::runtime::files::{ModuleFile, ModuleSearch, Refusal, Source};
use crate::runtime::kernel::{ScriptInfo, scripts};
use crate::runtime::registry::{ScriptChange, ScriptDefinition, Symbol};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

impl Services {
    pub fn script(&self, id: ScriptId) -> ScriptInfo {
        scripts::describe(&self.kernel, id)
    }

    /// The loaded script that the engine would mean by this name. It may be another language's.
    pub fn find_script(&self, name: &str) -> Result<ScriptId> {
        scripts::find(&self.kernel, name)
    }

    /// Finds the file that a script asks for: among those that are loaded, or below a loaded folder, or beside a
    /// loaded file. The error has an item for each of the search's paths.
    pub fn find_module(&self, search: &ModuleSearch) -> Result<ModuleFile, Vec<Refusal>> {
        self.kernel.files.find_module(search)
    }

    /// The file that a search finds, if that is in the asker's folder and `other` is in another.
    pub fn find_own_module(&self, search: &ModuleSearch, other: SourceId) -> Option<ModuleFile> {
        self.kernel.files.find_own_module(search, other)
    }

    /// If not, it does not matter which file asks for a module.
    pub fn has_several_folders(&self) -> bool {
        self.kernel.files.has_several_folders()
    }

    /// Whether a loaded file has been deleted since the last reload. If so, no search finds it any more.
    pub fn notice_if_gone(&self, file: SourceId) -> bool {
        self.kernel.files.notice_if_gone(file)
    }

    /// Reads a module, or reads it again. From then on it counts as loaded, and so it reloads.
    ///
    /// The language runs it, and calls [`Self::accept_module`] and [`Self::define_module`]. If the file is also in a
    /// change that is being swapped in, the language makes sure that it runs only once.
    pub fn read_module(&self, file: &ModuleFile) -> Result<Arc<Source>> {
        self.kernel.files.read_module(file)
    }

    /// The same for a module that is part of another file. The same name again is a new version.
    pub fn add_module(&self, file_name: &str, bytes: &[u8]) -> Result<Arc<Source>> {
        let files = &self.kernel.files;
        let source = files.table.source(files.add_from_memory(file_name, bytes, false)?);
        files.read_module(&source.into())
    }

    /// This version of a module has run.
    pub fn accept_module(&self, source: &Arc<Source>) {
        self.kernel.files.table.accept(source);
    }

    /// The version of a file that was read last.
    pub fn latest_source(&self, file: SourceId) -> Arc<Source> {
        self.kernel.files.table.source(file)
    }

    /// The id that a script of this name in this file has, or will have once it is defined.
    pub fn identify_script(&self, name: &str, source: SourceId) -> ScriptId {
        scripts::identify(&self.kernel, self.language, name, source)
    }

    /// Defines the script of a file that a running script has loaded for itself, where no `CodeSwap` could return it.
    pub fn define_module(&self, name: &str, definition: ScriptDefinition) -> ScriptId {
        let script = self.identify_script(name, definition.source);
        scripts::record_change(&self.kernel, ScriptChange::Defined(script, definition));
        script
    }

    /// Where a file is, even if the engine has changed its working directory. `None` for one from memory.
    pub fn location(&self, file: SourceId) -> Option<PathBuf> {
        self.kernel.files.table.location(file)
    }

    /// Reads any file, such as the symbols beside a library, through the engine's reader if it has one.
    pub fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        self.kernel.files.system.read(Path::new(path), path)
    }

    /// Whether edits are being watched for, and so are compiled while the game goes on.
    pub fn is_watching(&self) -> bool {
        self.kernel.files.watcher.is_on()
    }

    /// A permanent symbol, for the name of a method that some code defines.
    pub fn symbol(&self, name: &str) -> Symbol {
        self.kernel.symbols.intern(name)
    }

    /// The permanent symbol of a name, if it has one.
    pub fn known_symbol(&self, name: &str) -> Option<Symbol> {
        self.kernel.symbols.find(name)
    }

    pub fn symbol_name(&self, symbol: Symbol) -> Rc<str> {
        self.kernel.symbols.name(symbol)
    }
}
