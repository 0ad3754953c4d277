//! What happens at the memory limit: the leaker fails, its memory comes back, and the others go on.

use super::hooks::lua_function;
use super::samples::Suspect;
use super::stack::{Root, Stack};
use super::state::Vm;
use crate::runtime::{Author, Authors, LogLevel, Result, Slot};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;

/// A collection must leave this part of the limit free, or the next would follow too soon.
const MARGIN: usize = 16;
/// The same when no script is to blame, so that there is nothing to gain by failing early.
const LAST_MARGIN: usize = 64;
/// Each costs a collection.
const MOST_VARIABLES_EMPTIED: usize = 4;

#[derive(Default)]
pub struct Leaks {
    /// Waiting until no script is running.
    verdict: RefCell<Option<Verdict>>,
    must_collect: Cell<bool>,
    /// Room past the limit, for the other scripts, until a leak has been cleared away.
    pub loan: Cell<usize>,
    /// The leaker's blocks that a search has yet to come upon, with the bytes that each stands for.
    sought: RefCell<HashMap<usize, usize>>,
}

struct Verdict {
    suspect: Suspect,
    /// The one of its authors that was running, and has had the error for it.
    refused: Option<Author>,
}

impl Vm {
    /// An allocation has met the limit. Collects, and says whether it may be tried again. Runs no script code,
    /// and touches no Lua value.
    pub(super) fn make_room(&self, wanted: usize, collect: impl FnOnce()) -> bool {
        let rt = self.runtime();
        rt.off_the_clock(collect);
        let (limit, allowed) = (rt.limits().memory_bytes, self.shared.memory_limit.get());
        let needed = self.shared.memory_used.get().saturating_add(wanted);
        if needed <= allowed - allowed / MARGIN {
            return true;
        } else if wanted > limit {
            return false;
        }

        let (running, is_setup) = (rt.current_author(), self.is_setting_up());
        let Some(suspect) = self.samples.borrow().suspect(running, is_setup, wanted, limit) else {
            return needed <= allowed - allowed / LAST_MARGIN;
        };
        let is_guilty = suspect.authors.include(running);
        if is_guilty && is_setup {
            return false;
        }
        self.leaks.verdict.replace(Some(Verdict { suspect, refused: is_guilty.then_some(running) }));
        rt.request_reclaim();
        !is_guilty && self.lend(needed, limit / 4)
    }

    /// Raises the limit to `room` above `needed`, by half at most. Says whether that leaves the margin free.
    fn lend(&self, needed: usize, room: usize) -> bool {
        let limit = self.runtime().limits().memory_bytes;
        self.leaks.loan.set(needed.saturating_add(room).saturating_sub(limit).min(limit / 2));
        self.take_memory_limit();
        needed.saturating_add(limit / MARGIN) <= self.shared.memory_limit.get()
    }

    /// An instance has run out of memory, and been emptied.
    pub(super) fn collect_after(&self, slot: Slot) {
        let rt = self.runtime();
        self.leaks.must_collect.set(true);
        rt.request_reclaim();
        if cfg!(feature = "lua-external") {
            // A stock Lua never calls `make_room`.
            let (author, samples) = (rt.author_at(slot), self.samples.borrow());
            let bytes = samples.blocks_of(Authors::One(author)).values().sum();
            let suspect = Suspect { authors: Authors::One(author), bytes, place: None };
            self.leaks.verdict.replace(Some(Verdict { suspect, refused: Some(author) }));
        }
    }

    /// Carries out the verdict, if there is one, and gets the memory back.
    pub(super) fn reclaim_memory(&self) {
        let verdict = self.leaks.verdict.take();
        if let Some(verdict) = &verdict {
            self.stop_leakers(verdict);
        }
        if !self.leaks.must_collect.take() && verdict.is_none() {
            return;
        }
        self.runtime().drop_ended_tasks();
        self.main().collect_garbage();
        let Some(Verdict { mut suspect, .. }) = verdict else { return };

        self.widen_to_stopped_script(&mut suspect);
        let is_cleared = self.empty_variables(&suspect);
        self.forget_samples_of(suspect.authors);
        if is_cleared {
            self.end_loan();
        } else {
            self.lend(self.shared.memory_used.get(), self.runtime().limits().memory_bytes / 2);
        }
    }

    /// A table that a crowd shares doubles under one instance, which then looks like the only leaker. If the script
    /// has since been stopped, and its other instances' blocks survive too, the leak is theirs as well.
    fn widen_to_stopped_script(&self, suspect: &mut Suspect) {
        let rt = self.runtime();
        let Authors::One(Author::Instance { script, .. }) = suspect.authors else { return };
        let everyone = Authors::Script(Some(script));
        let held: usize = self.samples.borrow().blocks_of(everyone).values().sum();
        if rt.is_stopped(script) && held >= rt.limits().memory_bytes / (2 * MARGIN) {
            rt.fault_script(script, rt.memory_error());
            self.leaks.must_collect.set(false);
            rt.drop_ended_tasks();
            self.main().collect_garbage();
            (suspect.authors, suspect.bytes) = (everyone, held);
        }
    }

    pub(super) fn end_loan(&self) {
        if self.leaks.loan.take() > 0 {
            self.take_memory_limit();
        }
    }

    fn stop_leakers(&self, Verdict { suspect, refused }: &Verdict) {
        let rt = self.runtime();
        let mut error = rt.memory_error();
        if let Some((file, line)) = &suspect.place {
            error = error.at(file, *line, 0);
        } else if let Some(script) = suspect.authors.script() {
            error.file = rt.script(script).file;
        }
        match suspect.authors {
            Authors::Script(Some(script)) => rt.fault_script(script, error),
            _ if refused.is_some() => {}
            Authors::One(Author::Task(task)) => rt.fail_task(task, error),
            Authors::One(author) if let Some(slot) = rt.slot_of(author) => rt.fault(slot, error),
            _ => rt.report(&error),
        }
    }

    /// Empties the globals, locals and shared tables that still hold much of what the leaker allocated. Says
    /// whether the heap has room again.
    fn empty_variables(&self, suspect: &Suspect) -> bool {
        let rt = self.runtime();
        let limit = rt.limits().memory_bytes;
        for _ in 0..MOST_VARIABLES_EMPTIED {
            let blocks = self.samples.borrow().blocks_of(suspect.authors);
            let held: usize = blocks.values().sum();
            // What is small beside the request that failed is no leak, but the data of a script that asked too much.
            if held <= suspect.bytes / 8 || self.shared.memory_used.get() <= limit / 2 {
                break;
            }
            self.leaks.sought.replace(blocks);
            rt.restart_clock();
            let emptied = rt.off_the_clock(|| self.empty_one_variable(suspect.authors, held));
            self.leaks.sought.take();
            // If nothing holds it, it has waited for its finalizers.
            self.main().collect_garbage();
            match emptied {
                Ok(Some(name)) => {
                    let message = format!("'{name}' held what a Lua script had leaked, and has been emptied");
                    rt.log(LogLevel::Warning, &message);
                }
                Ok(None) => break,
                Err(error) => rt.report(&error.about("cannot clear a leak away")),
            }
        }
        self.shared.memory_used.get() <= limit - limit / 8
    }

    fn empty_one_variable(&self, authors: Authors, held: usize) -> Result<Option<String>> {
        let file = authors.script().and_then(|script| self.files.borrow().of_script(script));
        self.bookkeeping(|stack| {
            stack.push_function(lua_function!(weigh));
            stack.push_integer((held / 16).max(1) as i64);
            stack.push_root(Root::Modules);
            stack.push_integer(file.map_or(-1, |file| file as i64));
            stack.call_core("empty_leak", 4, 1)?;
            Ok(stack.text(-1))
        })
    }
}

/// For the prelude: how much of the leak a value is by itself. Each block counts once.
fn weigh(vm: &Vm, stack: Stack) -> Result<c_int> {
    let mut sought = vm.leaks.sought.borrow_mut();
    let bytes: usize = stack.blocks(1).iter().filter_map(|block| sought.remove(&block.addr())).sum();
    stack.push_integer(bytes as i64);
    Ok(1)
}
