//! What happens at the memory limit: the leaker fails, its memory comes back, and the others go on.
//!
//! It has two halves. `make_room` runs inside the allocator, where it can only name the leaker and give the other
//! scripts extra room. `reclaim_memory` runs once no script is running, and stops the leaker and frees what it made.

use crate::lua::ffi::hooks::lua_function;
use crate::lua::memory::samples::LeakSuspect;
use crate::lua::state::Lua;
use crate::lua::state::registry::{RegistryTable, entry_key};
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Author, Authors, LogLevel, Result, Slot};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;

// Each of these is a part of the memory limit: the limit is divided by it.

/// A collection must leave this much free, or the next would follow too soon.
const MARGIN: usize = 16;
/// The same when no script is to blame, so that there is nothing to gain by failing early.
const LAST_MARGIN: usize = 64;
/// With this much free, a leak has been cleared away.
const MARGIN_AFTER_CLEARING: usize = 8;
/// What the other scripts get while a leak waits to be cleared away.
const EXTRA_ROOM: usize = 4;
/// The most that they ever get past the limit.
const MOST_EXTRA_ROOM: usize = 2;

/// Emptying each costs a collection.
const MOST_VARIABLES_EMPTIED: usize = 4;

#[derive(Default)]
pub struct LeakRecovery {
    /// Waiting until no script is running.
    pending: RefCell<Option<PendingLeak>>,
    must_collect: Cell<bool>,
    /// Room past the limit, for the other scripts, until a leak has been cleared away.
    extra_room: Cell<usize>,
    /// The leaker's blocks that a search has yet to come upon, with the bytes that each stands for.
    sought_blocks: RefCell<HashMap<usize, usize>>,
}

impl LeakRecovery {
    pub fn extra_room(&self) -> usize {
        self.extra_room.get()
    }

    /// The heap has been restored, so a leak that was found in the other one is gone.
    pub fn start_over(&self, extra_room: usize) {
        self.pending.take();
        self.must_collect.set(false);
        self.extra_room.set(extra_room);
    }
}

/// A leak that has been found, and not yet dealt with.
struct PendingLeak {
    suspect: LeakSuspect,
    /// Whether one of its authors was running, and has had the error for it.
    was_refused: bool,
}

impl Lua {
    /// An allocation has met the limit. Collects, and says whether it may be tried again. Runs no script code,
    /// and touches no Lua value.
    pub(crate) fn make_room(&self, wanted: usize, collect: impl FnOnce()) -> bool {
        self.services.off_the_clock(collect);
        let limit = self.services.limits().memory_bytes;
        let allowed = self.native.memory_limit.get();
        let needed = self.native.memory_used.get().saturating_add(wanted);
        if needed <= allowed - allowed / MARGIN {
            return true;
        }
        // No script is blamed for what the debugger asks for.
        if self.tools.is_at_work() {
            return needed <= allowed;
        }
        if wanted > limit {
            return false;
        }

        let running = self.services.current_author();
        let is_setup = self.is_setting_up();
        let Some(suspect) = self.samples.borrow().suspect(running, is_setup, wanted, limit) else {
            return needed <= allowed - allowed / LAST_MARGIN;
        };
        let is_leaker_running = suspect.authors.include(running);
        if is_leaker_running && is_setup {
            // The load or the attach fails, and leaves nothing behind.
            return false;
        }

        self.leak_recovery.pending.replace(Some(PendingLeak { suspect, was_refused: is_leaker_running }));
        self.services.request_reclaim();
        if is_leaker_running {
            return false;
        }
        self.give_extra_room(needed, limit / EXTRA_ROOM);
        needed.saturating_add(limit / MARGIN) <= self.native.memory_limit.get()
    }

    /// Raises the limit to `room` above `needed`, as far as it may be raised.
    fn give_extra_room(&self, needed: usize, room: usize) {
        let limit = self.services.limits().memory_bytes;
        let past_limit = needed.saturating_add(room).saturating_sub(limit);
        self.leak_recovery.extra_room.set(past_limit.min(limit / MOST_EXTRA_ROOM));
        self.apply_memory_limit();
    }

    /// An instance has run out of memory, and been emptied.
    pub(crate) fn collect_after_emptying(&self, slot: Slot) {
        self.leak_recovery.must_collect.set(true);
        self.services.request_reclaim();
        if cfg!(feature = "lua-external") {
            // A stock Lua never calls `make_room`.
            let authors = Authors::One(self.services.author_at(slot));
            let bytes = self.samples.borrow().blocks_of(authors).values().sum();
            let suspect = LeakSuspect { authors, bytes, place: None };
            self.leak_recovery.pending.replace(Some(PendingLeak { suspect, was_refused: true }));
        }
    }

    /// Stops the leaker, if there is one, and gets the memory back.
    pub(crate) fn reclaim_memory(&self) {
        let leak = self.leak_recovery.pending.take();
        if let Some(leak) = &leak {
            self.stop_leakers(leak);
        }

        let must_collect = self.leak_recovery.must_collect.take();
        if must_collect || leak.is_some() {
            self.services.drop_ended_tasks();
            self.main().collect_garbage();
        }
        let Some(PendingLeak { mut suspect, .. }) = leak else { return };

        self.widen_to_stopped_script(&mut suspect);
        self.empty_variables(&suspect);
        self.forget_samples_of(suspect.authors);

        let limit = self.services.limits().memory_bytes;
        let used = self.native.memory_used.get();
        if used <= limit - limit / MARGIN_AFTER_CLEARING {
            self.end_extra_room();
        } else {
            self.give_extra_room(used, limit / MOST_EXTRA_ROOM);
        }
    }

    /// A table that a crowd shares doubles under one instance, which then looks like the only leaker. If the script
    /// has since been stopped, and its other instances' blocks survive too, the leak is theirs as well.
    fn widen_to_stopped_script(&self, suspect: &mut LeakSuspect) {
        let Authors::One(Author::Instance { script, .. }) = suspect.authors else { return };
        let everyone = Authors::Script(Some(script));
        let held: usize = self.samples.borrow().blocks_of(everyone).values().sum();
        if self.services.is_stopped(script) && held >= self.services.limits().memory_bytes / (2 * MARGIN) {
            self.services.fault_script(script, self.services.memory_error());
            self.leak_recovery.must_collect.set(false);
            self.services.drop_ended_tasks();
            self.main().collect_garbage();
            suspect.authors = everyone;
            suspect.bytes = held;
        }
    }

    pub(crate) fn end_extra_room(&self) {
        if self.leak_recovery.extra_room() > 0 {
            self.leak_recovery.extra_room.set(0);
            self.apply_memory_limit();
        }
    }

    fn stop_leakers(&self, leak: &PendingLeak) {
        let suspect = &leak.suspect;
        let mut error = self.services.memory_error();
        if let Some((file, line)) = &suspect.place {
            error = error.at(file, *line, 0);
        } else if let Some(script) = suspect.authors.script() {
            error.file = self.services.script(script).file;
        }

        match suspect.authors {
            Authors::Script(Some(script)) => self.services.fault_script(script, error),
            _ if leak.was_refused => {}
            Authors::One(Author::Task(task)) => self.services.fail_task(task, error),
            Authors::One(author) if let Some(slot) = self.services.slot_of(author) => {
                self.services.fault(slot, error)
            }
            _ => self.services.report(&error),
        }
    }

    /// Empties the globals, locals and shared tables that still hold much of what the leaker allocated.
    fn empty_variables(&self, suspect: &LeakSuspect) {
        const SMALL_PART: usize = 8;
        let limit = self.services.limits().memory_bytes;
        for _ in 0..MOST_VARIABLES_EMPTIED {
            let blocks = self.samples.borrow().blocks_of(suspect.authors);
            let held: usize = blocks.values().sum();
            // A string that is copied as it grows meets the limit when it is just under half of it.
            let has_room = self.native.memory_used.get() <= limit / 2 - limit / MARGIN;
            // What is small beside the request that failed is no leak, but the data of a script that asked too much.
            if held <= suspect.bytes / SMALL_PART || has_room {
                break;
            }

            self.leak_recovery.sought_blocks.replace(blocks);
            self.services.restart_clock();
            let emptied = self.services.off_the_clock(|| self.empty_one_variable(suspect.authors, held));
            self.leak_recovery.sought_blocks.take();

            // This collects even if no variable was found, since the leak may only be waiting for its finalizers.
            self.main().collect_garbage();
            match emptied {
                Ok(Some(name)) => {
                    let message = format!("'{name}' held what a Lua script had leaked, and has been emptied");
                    self.services.log(LogLevel::Warning, &message);
                }
                Ok(None) => break,
                Err(error) => self.services.report(&error.about("cannot clear a leak away")),
            }
        }
    }

    /// Empties a variable that holds a good part of the `held` bytes, and gives its name.
    fn empty_one_variable(&self, authors: Authors, held: usize) -> Result<Option<String>> {
        const LEAST_PART: usize = 16;
        let file = authors.script().and_then(|script| self.files.borrow().of_script(script));
        self.protected_without_limits(|stack| {
            stack.push_function(lua_function!(weigh));
            stack.push_integer((held / LEAST_PART).max(1) as i64);
            stack.push_registry_table(RegistryTable::Modules);
            match file {
                Some(file) => stack.push_integer(entry_key(file)),
                None => stack.push_nil(),
            }
            stack.call_prelude("empty_leak", 4, 1)?;
            Ok(stack.text(-1))
        })
    }
}

/// For the prelude: how much of the leak a value is by itself. Each block counts once.
fn weigh(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let mut sought = lua.leak_recovery.sought_blocks.borrow_mut();
    let mut bytes = 0;
    for block in stack.blocks(1) {
        bytes += sought.remove(&block.addr()).unwrap_or(0);
    }
    stack.push_integer(bytes as i64);
    Ok(1)
}
