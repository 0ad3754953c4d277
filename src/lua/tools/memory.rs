//! The bytes that each script keeps alive, found by a walk from its instances, tasks and own variables.

use crate::lua::ffi;
use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::LuaStack;
use crate::lua::tools::frames::calls_on;
use crate::runtime::{LanguageToken, Result, ScriptId};
use foldhash::HashSet;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};

/// An entry of one of the registry's tables.
type Root = (RegistryTable, usize);

/// A script's data may be of any depth, so the walk keeps a work list, which is the table at the bottom of the stack.
struct Walk<'lua> {
    stack: LuaStack<'lua>,
    seen: HashSet<*const c_void>,
    pending_count: i64,
    bytes: usize,
}

impl Walk<'_> {
    const PENDING: c_int = 1;

    /// Pops a value, which is not to be counted if the walk comes upon it.
    fn pass_over(&mut self) {
        self.seen.insert(self.stack.address(-1));
        self.stack.pop(1);
    }

    /// Pops a value, and counts it unless it has been seen.
    fn reach(&mut self) -> Result<()> {
        let is_object = self.stack.type_of(-1) >= ffi::LUA_TSTRING;
        if is_object && self.seen.insert(self.stack.address(-1)) {
            return self.count();
        }
        self.stack.pop(1);
        Ok(())
    }

    /// Pops a value, counts it, and notes that what it refers to has yet to be.
    fn count(&mut self) -> Result<()> {
        self.bytes += self.stack.size_of(-1);
        if matches!(self.stack.type_of(-1), ffi::LUA_TSTRING | ffi::LUA_TUSERDATA) {
            self.stack.pop(1);
            return Ok(());
        }
        self.pending_count += 1;
        self.stack.set_item(Self::PENDING, self.pending_count)
    }

    /// Gives the bytes of all that has been reached since the last time.
    fn finish(&mut self) -> Result<usize> {
        while self.pending_count > 0 {
            let found_type = self.stack.get_item(Self::PENDING, self.pending_count);
            self.pending_count -= 1;
            match found_type {
                ffi::LUA_TTABLE => self.look_into_table()?,
                ffi::LUA_TFUNCTION => self.look_into_function()?,
                _ => self.look_into_thread()?,
            }
            self.stack.set_top(Self::PENDING);
        }
        Ok(std::mem::take(&mut self.bytes))
    }

    fn look_into_table(&mut self) -> Result<()> {
        let stack = self.stack;
        let table = stack.top();
        stack.get_metatable(table);
        let mut weakness = String::new();
        if stack.is_table(-1) {
            stack.get_field(-1, "__mode")?;
            weakness = stack.lossy_text(-1);
            stack.pop(1);
        }
        self.reach()?;

        stack.push_nil();
        while stack.next(table)? {
            for (index, weak_mark) in [(-2, 'k'), (-1, 'v')] {
                if stack.type_of(index) >= ffi::LUA_TSTRING && !weakness.contains(weak_mark) {
                    stack.push_copy(index);
                    self.reach()?;
                }
            }
            stack.pop(1);
        }
        Ok(())
    }

    fn look_into_function(&mut self) -> Result<()> {
        let function = self.stack.top();
        // The prelude's functions lead to its records of every file.
        if self.stack.definition_of(function).is_some_and(|definition| definition.is_of_prelude) {
            return Ok(());
        }
        let mut number = 1;
        while self.stack.push_upvalue(function, number).is_some() {
            self.reach()?;
            number += 1;
        }
        Ok(())
    }

    fn look_into_thread(&mut self) -> Result<()> {
        // SAFETY: the value stays on the stack until this returns.
        let Some(thread) = (unsafe { self.stack.stack_of_thread(-1) }) else { return Ok(()) };
        for call in calls_on(thread) {
            call.push_function(self.stack);
            self.reach()?;
            for step in [1, -1] {
                let mut number = step;
                while call.push_local(self.stack, number).is_some() {
                    self.reach()?;
                    number += step;
                }
            }
        }

        // One that has not begun has its function and the arguments.
        if calls_on(thread).next().is_none() && thread.has_room(1) {
            for index in 1..=thread.top() {
                thread.push_copy(index);
                thread.move_to(self.stack, 1);
                self.reach()?;
            }
        }
        Ok(())
    }

    /// Reaches what is now in the globals that a file's top-level code has set.
    fn reach_globals_of(&mut self, file: FileId) -> Result<()> {
        let stack = self.stack;
        stack.push_globals();
        let globals = stack.top();
        stack.push_prelude_function("records")?;
        if stack.get_item(-1, entry_key(file)) == ffi::LUA_TTABLE {
            stack.get_field(-1, "slots")?;
            stack.push_copy(globals);
            if stack.raw_get(-2) == ffi::LUA_TTABLE {
                stack.push_nil();
                while stack.next(-2)? {
                    stack.pop(1);
                    stack.push_copy(-1);
                    stack.raw_get(globals);
                    self.reach()?;
                }
            }
        }
        stack.set_top(Self::PENDING);
        Ok(())
    }
}

impl Lua {
    pub(super) fn weigh_scripts(&self) -> Result<Vec<(ScriptId, usize)>> {
        let roots = self.roots_by_file();
        self.inspect(|stack| {
            stack.push_table(0, 0)?;
            let mut walk = Walk { stack, seen: HashSet::default(), pending_count: 0, bytes: 0 };
            stack.push_prelude_function("baselines")?;
            stack.push_nil();
            while stack.next(-2)? {
                stack.pop(1);
                stack.push_copy(-1);
                walk.pass_over();
            }
            stack.pop(1);
            // A module or an instance is its own script's, whoever else refers to it.
            for (table, id) in roots.values().flatten() {
                stack.push_entry(*table, *id);
                walk.pass_over();
            }

            let mut weights = Vec::new();
            for (file, roots) in &roots {
                for (table, id) in roots {
                    stack.push_entry(*table, *id);
                    walk.count()?;
                }
                walk.reach_globals_of(*file)?;
                let bytes = walk.finish()?;
                weights.extend(self.files.borrow()[*file].script.map(|script| (script, bytes)));
            }
            Ok(weights)
        })
    }

    /// For each file that is a script.
    fn roots_by_file(&self) -> BTreeMap<FileId, Vec<Root>> {
        let files = self.files.borrow();
        let is_in_use = |id: &FileId| !files[*id].is_gone || files[*id].instance_count > 0;
        let scripts = files.ids().filter(|id| files[*id].script.is_some()).filter(is_in_use);
        let mut roots: BTreeMap<_, _> = scripts.map(|id| (id, vec![(RegistryTable::Modules, id)])).collect();
        let mut add = |file: Option<FileId>, root| {
            if let Some(roots) = file.and_then(|file| roots.get_mut(&file)) {
                roots.push(root);
            }
        };

        for slot in self.slots.borrow().values() {
            add(
                files.of_script(self.services.instance(*slot).script),
                (RegistryTable::Instances, *slot as usize),
            );
        }
        for (id, task) in self.tasks.borrow().iter() {
            let file_of_function = || {
                let frames = self.describe_waiting_frames(id as LanguageToken, usize::MAX);
                frames.iter().rev().find_map(|frame| files.at_path(&frame.file))
            };
            let file_of_starter = task.started_by().and_then(|script| files.of_script(script));
            add(file_of_starter.or_else(file_of_function), (RegistryTable::Tasks, id));
        }
        roots
    }
}
