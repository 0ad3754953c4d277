//! `require`, which looks among the runtime's files, so that each runs once and reloads.

use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Result, Status};
use std::ffi::c_int;

pub fn require(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let Some(name) = stack.text(1) else {
        return Err(Error::script(format!("require takes a module's name, got {}", stack.type_name(1))));
    };

    stack.push_copy(1);
    stack.call_prelude("loaded_module", 1, 1)?;
    if stack.is_true(-1) {
        return Ok(1);
    }

    if let Some(id) = lua.require_file(&name)? {
        stack.push_entry(RegistryTable::Modules, id);
        if stack.is_nil(-1) {
            stack.push_bool(true);
        }
        return Ok(1);
    }

    // This runs script code, so unlike the rest of the prelude it spends fuel.
    stack.push_prelude_function("search_module")?;
    stack.push_copy(1);
    stack.call(1, 1)?;
    if stack.is_nil(-1) {
        let path = name.replace('.', "/");
        return Err(Error::script(format!(
            "module '{name}' not found: no loaded folder has {path}.lua or {path}/init.lua"
        )));
    }
    Ok(1)
}

impl Lua {
    /// Finds the file for a module's name, and runs it if that is due.
    fn require_file(&self, name: &str) -> Result<Option<FileId>> {
        let Some(id) = self.find_file(name)? else { return Ok(None) };
        self.note_user_of(id);
        let has_run = self.files.borrow()[id].has_run;
        if !has_run {
            self.check_for_cycle(id, name)?;
        }

        match self.run_file(id) {
            Ok(true) => self.define_module(id),
            Ok(false) => {}
            // A broken edit of a module leaves its old code running.
            Err(_) if has_run => {}
            Err(error) => return Err(self.error_for_user(name, error)),
        }
        Ok(Some(id))
    }

    /// Looks among the files that are known, and then asks the runtime to find one.
    fn find_file(&self, module_name: &str) -> Result<Option<FileId>> {
        let path = module_name.replace('.', "/");
        let names = [module_name, &path, &format!("{path}/init")];
        for name in names {
            let files = self.files.borrow();
            if let Some(&id) = files.by_name.get(name)
                && (files[id].pending.is_some() || files[id].is_loaded() || files.is_running(id))
            {
                return Ok(Some(id));
            }
        }

        for name in names {
            if let Some(source) = self.services.find_module(name, "lua")? {
                let id = self.files.borrow_mut().offer(&source);
                return Ok(Some(id));
            }
        }
        Ok(None)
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
        files[module].users.extend(user);
    }

    fn check_for_cycle(&self, module: FileId, name: &str) -> Result<()> {
        let files = self.files.borrow();
        let Some(start) = files.running.iter().position(|run| run.file == module) else { return Ok(()) };
        let chain: Vec<_> =
            files.running[start..].iter().map(|run| files[run.file].source.name.as_str()).collect();
        Err(Error::script(format!("modules require each other: {} -> {name}", chain.join(" -> "))))
    }

    /// In a load the module's own error is reported too, so the file that needs the module gets one about itself.
    fn error_for_user(&self, name: &str, error: Error) -> Error {
        let is_in_top_level_code = !self.files.borrow().running.is_empty();
        if is_in_top_level_code && matches!(error.status, Status::Compile | Status::Script) {
            return Error::new(error.status, format!("cannot load module '{name}': {error}"));
        }
        error
    }
}
