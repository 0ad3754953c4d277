//! Runs the files that `require` asks for, so that each runs once and reloads. `prelude/modules.lua` calls these.

use crate::lua::scripts::files::{FileId, ModuleArguments};
use crate::lua::scripts::load_chunk;
use crate::lua::scripts::search::{ModulePaths, is_lua_file, text_argument};
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, ModuleFile, Result, Status, decode};
use std::ffi::c_int;

/// Takes a module's name. Returns its file's key and path, or nil and where it has looked. A file of another type
/// cannot reload, and in place of a key it has its chunk.
pub fn find_module(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let name = text_argument(stack, 1, "searcher", None)?;
    let asker = lua.calling_file(stack);
    let paths = ModulePaths::of(stack, &name)?;
    let file = loop {
        match lua.locate_module(&paths, asker) {
            Ok(file) if lua.is_needed_but_gone(&file, &name) => {}
            Ok(file) => break file,
            Err(misses) => {
                lua.note_missing_module(&name, asker);
                stack.push_nil();
                return stack.push_text(&misses).map(|()| 2);
            }
        }
    };

    let path = file.path();
    if is_lua_file(&path) {
        let id = lua.offer_module(&file).inspect_err(|_| lua.note_missing_module(&name, asker))?;
        stack.push_integer(entry_key(id));
    } else {
        load_chunk(stack, &path, &decode(&path, &lua.services.read_file(&path)?)?)?;
    }
    stack.push_text(&path).map(|()| 2)
}

/// Takes a file's key, its two arguments, and whether `package.loaded` lacks the first of those. Returns its value.
pub fn load_module(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let id = file_argument(stack);
    let arguments = ModuleArguments { name: stack.lossy_text(2), path: stack.lossy_text(3) };
    let is_forgotten = {
        let file = &lua.files.borrow()[id];
        stack.is_true(4) && file.required_as.contains(&arguments.name) && file.pending.is_none()
    };
    if is_forgotten {
        lua.check_for_cycle(id, &arguments.name)?;
        lua.offer_again(id)?;
    }
    lua.run_module(stack, id, &arguments, is_forgotten)?;
    Ok(1)
}

/// Takes a file's key, and a name and the value from that file which `package.loaded` has for it. Returns what
/// `require` is to.
pub fn use_module(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let shared = file_argument(stack);
    let name = stack.lossy_text(2);
    let id = lua.own_module(stack, shared, &name)?;
    if id == shared && lua.files.borrow()[id].pending.is_none() {
        lua.note_user_of(id);
        stack.set_top(3);
        return Ok(1);
    }

    let (path, is_first_use) = {
        let file = &lua.files.borrow()[id];
        (file.source.path.clone(), id != shared && !file.required_as.contains(&name))
    };
    let arguments = ModuleArguments { name, path };
    lua.run_module(stack, id, &arguments, false)?;
    if !is_first_use {
        return Ok(1);
    }
    stack.push_text(&arguments.path).map(|()| 2)
}

fn file_argument(stack: LuaStack) -> FileId {
    (stack.integer(1).unwrap_or_default() - entry_key(0)) as FileId
}

impl Lua {
    /// Whether a file that is known would have to be read again, and has been deleted.
    fn is_needed_but_gone(&self, file: &ModuleFile, name: &str) -> bool {
        let Some(source) = file.loaded() else { return false };
        let is_at_hand = self.file_at_hand(file).is_some_and(|id| {
            let file = &self.files.borrow()[id];
            file.pending.is_some() || !file.required_as.contains(name)
        });
        !is_at_hand && self.services.notice_if_gone(source.id)
    }

    /// The file, if it has run, is running or is due to.
    fn file_at_hand(&self, file: &ModuleFile) -> Option<FileId> {
        let files = self.files.borrow();
        let id = files.of_source(file.loaded()?.id)?;
        (files[id].pending.is_some() || files[id].is_loaded() || files.is_running(id)).then_some(id)
    }

    fn offer_module(&self, file: &ModuleFile) -> Result<FileId> {
        if let Some(id) = self.file_at_hand(file) {
            return Ok(id);
        }
        let source = self.services.read_module(file)?;
        let files = &mut *self.files.borrow_mut();
        let id = files.offer(&source);
        files[id].is_only_required |= !files[id].has_run;
        Ok(id)
    }

    /// Runs a module that a saved world has, by the name of its file or else by its own. Returns whether there is one.
    pub(crate) fn run_saved_module(&self, file_name: &str, name: &str) -> Result<bool> {
        self.protected(|stack| {
            let by_name = ModulePaths::of(stack, name)?;
            let found = self.locate_module(&ModulePaths::of_file(file_name), None);
            let Ok(file) = found.or_else(|_| self.locate_module(&by_name, None)) else { return Ok(false) };
            if !is_lua_file(&file.path()) {
                return Ok(false);
            }

            let id = self.offer_module(&file)?;
            let was_required = self.files.borrow()[id].required_as.contains(name);
            self.run_module(stack, id, &ModuleArguments { name: name.to_owned(), path: file.path() }, false)?;
            // It is not in `package.loaded`, and must not seem to have been taken out of that.
            if !was_required {
                self.files.borrow_mut()[id].required_as.remove(name);
            }
            Ok(true)
        })
    }

    /// A script has taken a module out of `package.loaded`, to have it read and run again.
    fn offer_again(&self, id: FileId) -> Result<()> {
        let known = self.files.borrow()[id].source.clone();
        let source = self.services.read_module(&known.into())?;
        self.files.borrow_mut()[id].pending = Some(source);
        Ok(())
    }

    /// `package.loaded` has room for one module of each name, which is `shared`. A file in another loaded folder gets
    /// that folder's module instead, if it has one.
    fn own_module(&self, stack: LuaStack, shared: FileId, name: &str) -> Result<FileId> {
        if !self.services.has_several_folders() {
            return Ok(shared);
        }
        let Some(asker) = self.calling_file(stack) else { return Ok(shared) };
        let key = (asker, shared, name.to_owned());
        let known = self.files.borrow().own_modules.get(&key).copied();
        if let Some(id) = known.filter(|id| self.files.borrow()[*id].is_loaded()) {
            return Ok(id);
        }

        let id = match self.locate_own_module(&ModulePaths::of(stack, name)?, asker, shared) {
            Some(own) if is_lua_file(&own.path()) => self.offer_module(&own)?,
            _ => shared,
        };
        self.files.borrow_mut().own_modules.insert(key, id);
        Ok(id)
    }

    /// Runs a file if that is due, and pushes its value. With `is_fresh`, the value is not merged with an earlier one,
    /// unless that is the class of some instances.
    fn run_module(
        &self,
        stack: LuaStack,
        id: FileId,
        arguments: &ModuleArguments,
        is_fresh: bool,
    ) -> Result<()> {
        let name = &arguments.name;
        self.note_user_of(id);
        let (has_run, is_due) = {
            let file = &mut self.files.borrow_mut()[id];
            if file.pending.is_some() && (is_fresh || !file.has_run) {
                file.arguments = Some(arguments.clone());
            }
            (file.has_run, file.pending.is_some())
        };
        if !has_run {
            self.check_for_cycle(id, name)?;
        }

        if is_due {
            take_raised_value(stack)?;
            let starts_over = is_fresh && self.files.borrow()[id].instance_count == 0;
            match self.fail_again(id, name).and_then(|()| self.run_pending(id, starts_over)) {
                Ok(_) => self.accept_module(id),
                // A broken edit of a module leaves its old code running.
                Err(_) if has_run && !is_fresh => {}
                Err(error) => return Err(self.error_for_user(stack, id, name, error)?),
            }
        }

        self.files.borrow_mut()[id].required_as.insert(name.clone());
        stack.push_entry(RegistryTable::Modules, id);
        if stack.is_nil(-1) {
            stack.push_bool(true);
        }
        Ok(())
    }

    fn accept_module(&self, id: FileId) {
        let source = self.files.borrow()[id].source.clone();
        self.services.accept_module(&source);
        self.define_module(id);
    }

    /// The user is the file whose top-level code is running, or else that of the running instance.
    fn note_user_of(&self, module: FileId) {
        let mut files = self.files.borrow_mut();
        let user = match files.running.last() {
            Some(run) => Some(run.file),
            None => {
                let instance = self.services.current_instance();
                instance.and_then(|slot| files.of_script(self.services.instance(slot).script))
            }
        };
        if let Some(user) = user {
            files.add_user(module, user);
        }
    }

    fn check_for_cycle(&self, module: FileId, name: &str) -> Result<()> {
        let files = self.files.borrow();
        let Some(start) = files.running.iter().position(|run| run.file == module) else { return Ok(()) };
        let chain: Vec<_> =
            files.running[start..].iter().map(|run| files[run.file].source.name.as_str()).collect();
        Err(Error::script(format!("modules require each other: {} -> {name}", chain.join(" -> "))))
    }

    /// A script that catches the error gets what the module raised, as from Lua's own `require`. In a load the
    /// module's own error is reported too, so the file that needs the module gets one about itself.
    fn error_for_user(&self, stack: LuaStack, id: FileId, name: &str, error: Error) -> Result<Error> {
        if !matches!(error.status, Status::Compile | Status::Script) {
            return Ok(error);
        }
        take_raised_value(stack)?;
        if stack.is_nil(-1) {
            let path = self.files.borrow()[id].source.path.clone();
            stack.push_text(&format!("error loading module '{name}' from file '{path}':\n\t{error}"))?;
        }

        let is_in_top_level_code = !self.files.borrow().running.is_empty();
        let error = if is_in_top_level_code {
            Error::new(error.status, format!("cannot load module '{name}': {error}"))
        } else {
            error
        };
        Ok(self.raise_top_for(stack, error))
    }
}

/// Pops what a file's top-level code has raised, and keeps it for the `require` that may be waiting for the file.
pub(super) fn keep_raised_value(stack: LuaStack) -> Result<()> {
    stack.push_registry_table(RegistryTable::Prelude);
    stack.insert(-2);
    stack.set_field(-2, "raised")?;
    stack.pop(1);
    Ok(())
}

/// Pushes that value, or nil, and keeps it no longer.
fn take_raised_value(stack: LuaStack) -> Result<()> {
    stack.push_registry_table(RegistryTable::Prelude);
    stack.get_field(-1, "raised")?;
    stack.remove(-2);
    stack.push_nil();
    keep_raised_value(stack)
}
