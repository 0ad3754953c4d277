//! `require`: among the runtime's files, so that each runs once and reloads.

use super::files::FileId;
use super::stack::{Root, Stack};
use super::state::Vm;
use crate::runtime::{Error, Result, Status};
use std::ffi::c_int;

pub fn require(vm: &Vm, stack: Stack) -> Result<c_int> {
    let Some(name) = stack.text(1) else {
        return Err(Error::script(format!("require takes a module's name, got {}", stack.type_name(1))));
    };
    stack.push_copy(1);
    stack.call_core("loaded_module", 1, 1)?;
    if stack.is_true(-1) {
        return Ok(1);
    }
    if let Some(id) = vm.require_file(&name)? {
        stack.push_entry(Root::Modules, id as i64);
        if stack.is_nil(-1) {
            stack.push_bool(true);
        }
        return Ok(1);
    }
    stack.push_copy(1);
    stack.call_core("search_module", 1, 1)?;
    if stack.is_nil(-1) {
        let path = name.replace('.', "/");
        return Err(Error::script(format!(
            "module '{name}' not found: no loaded folder has {path}.lua or {path}/init.lua"
        )));
    }
    Ok(1)
}

impl Vm {
    /// Finds the file for a module's name, and runs it if that is due.
    fn require_file(&self, name: &str) -> Result<Option<FileId>> {
        let path = name.replace('.', "/");
        let Some(id) = self.find_file([name, &path, &format!("{path}/init")])? else { return Ok(None) };
        let rt = self.runtime();
        let (has_run, user) = {
            let files = &mut *self.files.borrow_mut();
            let attached = || files.of_script(rt.instance(rt.current_instance()?).script);
            let user = files.running.last().map(|run| run.file).or_else(attached);
            files[id].users.extend(user);
            if !files[id].has_run
                && let Some(start) = files.running.iter().position(|run| run.file == id)
            {
                let chain: Vec<_> =
                    files.running[start..].iter().map(|run| files[run.file].source.name.as_str()).collect();
                return Err(Error::script(format!(
                    "modules require each other: {} -> {name}",
                    chain.join(" -> ")
                )));
            }
            (files[id].has_run, files.running.last().map(|run| run.file))
        };
        match self.run_file(id) {
            // A broken edit of a module leaves its old code running.
            Err(error) if !has_run => Err(match user {
                // The module's own error is reported with the load, so this one is about the file that needs it.
                Some(_) if matches!(error.status, Status::Compile | Status::Script) => {
                    Error::new(error.status, format!("cannot load module '{name}': {error}"))
                }
                _ => error,
            }),
            Ok(true) => {
                self.define_module(id);
                Ok(Some(id))
            }
            _ => Ok(Some(id)),
        }
    }

    fn find_file(&self, names: [&str; 3]) -> Result<Option<FileId>> {
        for name in names {
            let files = self.files.borrow();
            let is_known = |id: &FileId| {
                let file = &files[*id];
                file.next.is_some() || (file.has_run && !file.is_gone) || files.is_running(*id)
            };
            if let Some(id) = files.by_name.get(name).copied().filter(is_known) {
                return Ok(Some(id));
            }
        }
        for name in names {
            if let Some(source) = self.runtime().find_module(name, "lua")? {
                return Ok(Some(self.files.borrow_mut().offer(&source)));
            }
        }
        Ok(None)
    }
}
