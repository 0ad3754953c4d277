//! One load of files, as the runtime drives it. Each file's top-level code runs as the file is applied. If the file has
//! run before, `commit_reload` in `prelude/files.lua` then merges what it made into the live state. At the end
//! of the load, `prelude/settle.lua` brings the other files and the instances up to date.

use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Change, CodeSwap, Result, ScriptChange, ScriptId, Source, UnitCode};
use std::ffi::c_int;
use std::sync::Arc;

pub struct LuaSwap<'lua> {
    lua: &'lua Lua,
    /// The files that had run before, but for those whose new version has been refused.
    reloaded: Vec<FileId>,
}

impl<'lua> LuaSwap<'lua> {
    pub fn begin(lua: &'lua Lua, change: &Change) -> Self {
        lua.tell_prelude("begin_load");
        for source in &change.removed {
            lua.remove_file(*source);
        }

        // All are on offer before any runs, so that a `require` among them gets the new version.
        let mut files = lua.files.borrow_mut();
        files.failed_in_load = Some(Default::default());
        let mut reloaded = Vec::new();
        for source in &change.sources {
            let id = files.offer(source);
            files[id].is_only_required = false;
            if files[id].has_run {
                reloaded.push(id);
            }
        }
        Self { lua, reloaded }
    }

    /// Returns whether the file's top-level code has run just now.
    fn load(&self, id: FileId, source: &Arc<Source>) -> Result<bool> {
        let lua = self.lua;
        let outcome = if source.is_entry { lua.load_entry_file(id, source) } else { lua.run_file(id) };

        // The `require` of an earlier file may have run it already, and failed.
        let earlier_failure = lua.files.borrow_mut()[id].failure.take();
        let has_run_now = outcome?;
        match earlier_failure {
            Some(error) => Err(error),
            None => Ok(has_run_now),
        }
    }
}

/// For `require`, which is about to return this value.
pub fn note_module(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    lua.note_reached(stack).map(|()| 0)
}

impl Lua {
    fn tell_prelude(&self, event: &str) {
        if let Err(error) = self.protected_without_limits(|stack| stack.call_prelude(event, 0, 0)) {
            self.defer_error(error);
        }
    }

    /// Top-level code is about to get the value on top, and may write to it. If that code fails, that is undone.
    pub(crate) fn note_reached(&self, stack: LuaStack) -> Result<()> {
        if self.files.borrow().running.is_empty() {
            return Ok(());
        }
        stack.push_copy(-1);
        self.without_limits(|| stack.call_prelude("note_reached", 1, 0))
    }
}

impl CodeSwap for LuaSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let lua = self.lua;
        let source = *code.downcast::<Arc<Source>>().expect("Lua prepared it");
        let id = lua.files.borrow().of_source(source.id).expect("it was offered when the swap began");

        let has_run_now = match self.load(id, &source) {
            Ok(has_run_now) => has_run_now,
            Err(error) => {
                self.reloaded.retain(|other| *other != id);
                return Err(error);
            }
        };
        if !has_run_now {
            return Ok(Vec::new());
        }
        let Some(definition) = lua.describe_script(id) else { return Ok(Vec::new()) };

        // A file is one script.
        let script = scripts[0];
        lua.files.borrow_mut().set_script(id, script, definition);
        Ok(vec![ScriptChange::Defined(script, definition)])
    }

    /// A script has new code if a file that it requires has. It may also have gained or lost an `OnUpdate` that it
    /// inherits from a file which it does not require.
    fn finish(self: Box<Self>) -> Vec<ScriptChange> {
        self.lua.files.borrow_mut().failed_in_load = None;
        self.lua.tell_prelude("end_load");
        self.lua.follow_replaced_functions();
        if self.reloaded.is_empty() {
            return Vec::new();
        }
        let lua = self.lua;
        let users = lua.files.borrow().users_of(&self.reloaded);
        let ids = lua.files.borrow().ids();

        let mut changes = Vec::new();
        for id in ids {
            let Some(script) = lua.files.borrow()[id].script else { continue };
            let Some(definition) = lua.describe_script(id) else { continue };
            let mut files = lua.files.borrow_mut();
            if users.contains(&id) || definition.has_update != files[id].has_update {
                files.set_script(id, script, definition);
                changes.push(ScriptChange::Defined(script, definition));
            }
        }
        changes
    }
}
