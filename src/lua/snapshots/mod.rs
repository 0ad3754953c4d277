//! Snapshots: a copy of the whole heap, and of all on the Rust side that goes with it.
//!
//! The heap goes back to the addresses that it came from. So threads, continuations and the collector's own state need
//! no care, but whatever lies outside the heap does:
//!
//! | | At a restore |
//! |---|---|
//! | tasks, slots, tokens, files, the bindings of types, samples and counts | are put back |
//! | holds on the engine's objects and on other languages' functions | are put back by the runtime |
//! | the options and the limits | are applied again |
//! | open files | stay as they are, but for those opened since, which are closed |
//! | C modules | cannot be there: each of the two refuses the other |
//! | which names instances have had, the log of edits, and the warnings given | stay, since too much does no harm |

mod outside;

use crate::lua::LuaOptions;
use crate::lua::boundary::bindings::SavedBindings;
use crate::lua::memory::arena::HeapCopy;
use crate::lua::memory::collector::SpareTime;
use crate::lua::memory::samples::HeapSamples;
use crate::lua::scripts::files::SavedFiles;
use crate::lua::scripts::tasks::{LuaTask, TaskOrigin};
use crate::lua::state::Lua;
use crate::runtime::{LanguageSnapshot, Result, Slot};
use crate::support::tokens::CountedTokens;
use foldhash::HashMap;
use slab::Slab;
use std::any::Any;
use std::collections::BTreeSet;
use std::ffi::c_void;

struct LuaSnapshot {
    heap: HeapCopy,
    scripts: ScriptRecords,
    memory: MemoryRecords,
    bindings: SavedBindings,
    /// Those that the sandbox in the heap has been told of.
    options: LuaOptions,
    last_file_serial: u64,
}

/// Each field is a copy of the one that has its name in `Lua`.
#[derive(Default)]
struct ScriptRecords {
    files: SavedFiles,
    unfinished_fields: HashMap<Slot, BTreeSet<String>>,
    slots: HashMap<*const c_void, Slot>,
    named_methods: Vec<bool>,
    functions: CountedTokens<*const c_void, ()>,
    other_tokens: HashMap<*const c_void, Vec<usize>>,
    tasks: Slab<LuaTask>,
    runaway_closers: Vec<TaskOrigin>,
}

impl ScriptRecords {
    fn take(&mut self, lua: &Lua) {
        lua.files.borrow().save(&mut self.files);
        self.unfinished_fields.clone_from(&lua.unfinished_fields.borrow());
        self.slots.clone_from(&lua.slots.borrow());
        self.named_methods.clone_from(&lua.named_methods.borrow());
        self.functions.clone_from(&lua.functions.borrow());
        self.other_tokens.clone_from(&lua.other_tokens.borrow());
        self.tasks.clone_from(&lua.tasks.borrow());
        self.runaway_closers.clone_from(&lua.runaway_closers.borrow());
    }

    fn restore(&self, lua: &Lua) {
        lua.files.borrow_mut().restore(&self.files);
        lua.unfinished_fields.borrow_mut().clone_from(&self.unfinished_fields);
        lua.slots.borrow_mut().clone_from(&self.slots);
        lua.named_methods.borrow_mut().clone_from(&self.named_methods);
        lua.functions.borrow_mut().clone_from(&self.functions);
        lua.other_tokens.borrow_mut().clone_from(&self.other_tokens);
        lua.tasks.borrow_mut().clone_from(&self.tasks);
        lua.runaway_closers.borrow_mut().clone_from(&self.runaway_closers);
    }
}

/// The samples go back with the blocks and the authors that they name. Without them, a game that rolls back in every
/// frame would never find out who is leaking.
#[derive(Default)]
struct MemoryRecords {
    used: usize,
    own_bytes: usize,
    held_objects: usize,
    extra_room: usize,
    spare_time: SpareTime,
    samples: HeapSamples,
}

impl MemoryRecords {
    fn take(&mut self, lua: &Lua) {
        self.used = lua.native.memory_used.get();
        self.own_bytes = lua.own_bytes.get();
        self.held_objects = lua.held_objects.get();
        self.extra_room = lua.leak_recovery.extra_room();
        self.spare_time.copy_from(&lua.spare_time);
        lua.save_samples(&mut self.samples);
    }

    fn restore(&self, lua: &Lua) {
        lua.native.memory_used.set(self.used);
        lua.own_bytes.set(self.own_bytes);
        lua.held_objects.set(self.held_objects);
        lua.leak_recovery.start_over(self.extra_room);
        lua.spare_time.copy_from(&self.spare_time);
        lua.restore_samples(&self.samples);
        lua.apply_memory_limit();
    }
}

impl Lua {
    /// Returns how many files are open.
    pub(crate) fn copy_state(&self, snapshot: &mut Option<LanguageSnapshot>) -> Result<usize> {
        self.check_heap_is_self_contained()?;
        self.assert_idle();
        self.finish_declarations();
        if self.has_unfinished_declarations() {
            return Err(self.services.memory_error());
        }

        let snapshot = match snapshot {
            Some(earlier) => earlier,
            None => snapshot.insert(Box::new(self.empty_snapshot()?)),
        };
        let snapshot: &mut LuaSnapshot = snapshot.downcast_mut().expect("Lua made it");
        assert!(snapshot.heap.is_of(&self.arena), "the snapshot is another runtime's");
        if !snapshot.heap.fill() {
            return Err(self.no_memory_for_snapshot());
        }
        snapshot.scripts.take(self);
        snapshot.memory.take(self);
        snapshot.bindings.take(&self.declarations.borrow());
        snapshot.options = self.services.options();
        snapshot.last_file_serial = self.native.last_file_serial.get();
        Ok(self.open_file_count())
    }

    pub(crate) fn restore_state(&self, snapshot: &dyn Any) {
        let snapshot: &LuaSnapshot = snapshot.downcast_ref().expect("Lua made it");
        assert!(snapshot.heap.is_of(&self.arena), "the snapshot is another runtime's");
        self.assert_idle();

        // SAFETY: the state is idle now, as it was then. The lines that follow put back what points into it.
        unsafe { snapshot.heap.restore() };
        snapshot.scripts.restore(self);
        snapshot.memory.restore(self);
        snapshot.bindings.restore(&mut self.declarations.borrow_mut());
        self.forget_stray_fault();

        self.close_files_after(snapshot.last_file_serial);
        if snapshot.options != self.services.options()
            && let Err(error) = self.apply_options()
        {
            self.defer_error(error);
        }
    }

    fn empty_snapshot(&self) -> Result<LuaSnapshot> {
        Ok(LuaSnapshot {
            heap: HeapCopy::new(&self.arena).ok_or_else(|| self.no_memory_for_snapshot())?,
            scripts: ScriptRecords::default(),
            memory: MemoryRecords::default(),
            bindings: SavedBindings::default(),
            options: LuaOptions::default(),
            last_file_serial: 0,
        })
    }
}
