//! Reloads a file that registers names with a library which refuses each a second time. `prelude/libraries.lua` finds
//! the registry, and takes the old version's names out of it.

use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::registry::entry_key;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Result, Source, Status};
use std::sync::Arc;

impl Lua {
    /// Whether a run has failed on a name that the file's old version has registered, in a registry not known so far.
    pub(super) fn has_found_registry(&self, id: FileId, source: &Source, error: &Error) -> bool {
        let is_own_error =
            error.traceback.strip_prefix(&source.path).is_some_and(|rest| rest.starts_with(':'));
        if error.status != Status::Script || is_own_error {
            return false;
        }
        let search = |stack: LuaStack| {
            stack.push_integer(entry_key(id));
            stack.push_text(&error.message)?;
            stack.call_prelude("find_registries", 2, 1).map(|()| stack.is_true(-1))
        };
        self.protected_without_limits(search).unwrap_or(false)
    }

    /// Runs the file again, now that its registry is known.
    pub(super) fn run_without_registrations(
        &self,
        id: FileId,
        source: Arc<Source>,
        starts_over: bool,
    ) -> Result<bool> {
        self.files.borrow_mut()[id].pending = Some(source);
        self.run_pending(id, starts_over).inspect_err(|_| {
            // The file's own error matters more than any from this.
            let _ = self.protected_without_limits(|stack| {
                stack.push_integer(entry_key(id));
                stack.call_prelude("forget_registries", 1, 0)
            });
        })
    }
}
