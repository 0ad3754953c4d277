//! What happens at the memory limit: a full collection, and if that leaves too little room, an eviction.

use super::Vm;
use super::census::{Baseline, HoldingRoot, find_suspect};
use crate::runtime::ScriptId;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::state::Instance;
use std::cell::{Cell, RefCell};

/// One allocation is tried this often, and stops at most this many holders for each try. Both are far above what
/// one leak takes, and only keep an error handler that fills the heap again from holding the game.
const MOST_TRIES: usize = 4;
const MOST_EVICTIONS: usize = 4;

#[derive(Default)]
pub(super) struct LeakHistory {
    /// The last holder that only failed and kept its memory, and `Heap::allocated` at the time.
    pub spared: Cell<Option<(ScriptId, u64)>>,
    /// See `Vm::without_evictions`.
    pub forbids_evictions: Cell<bool>,
    /// Whether a holder has let go of memory since the last full collection.
    has_garbage: Cell<bool>,
    /// What each group held when the heap last had room.
    baseline: RefCell<Option<Baseline>>,
}

impl Vm {
    /// Gives what needs more memory than the limit leaves another try, once there is room. `owner` is the instance
    /// that it is for.
    ///
    /// # Safety
    /// As for `collect`, whenever `attempt` fails with `Fault::NeedsRoom`.
    #[inline(always)]
    pub unsafe fn with_room<T>(&self, owner: Owner, mut attempt: impl FnMut() -> VmResult<T>) -> VmResult<T> {
        let mut retries = Retries::default();
        loop {
            match attempt() {
                // SAFETY: the caller's promise.
                Err(fault) if let Fault::NeedsRoom(bytes) = *fault => unsafe {
                    self.prepare_retry(owner, bytes, &mut retries)?
                },
                outcome => return outcome,
            }
        }
    }

    /// # Safety
    /// As for `collect`.
    #[cold]
    unsafe fn prepare_retry(&self, owner: Owner, refused: usize, retries: &mut Retries) -> VmResult<()> {
        let heap = &self.memory.heap;
        // An attempt of many allocations needs room for those that it had made as well.
        let made = if retries.count == 0 { 0 } else { heap.bytes().saturating_sub(retries.live_bytes) };
        let request = refused.saturating_add(made);
        retries.count += 1;
        if retries.count == MOST_TRIES || request > heap.limit() {
            return Err(self.services.memory_error().into());
        }
        // SAFETY: the caller's promise.
        unsafe { self.make_room(owner, request) }?;
        retries.live_bytes = heap.bytes();
        Ok(())
    }

    /// Collects, and stops leakers until code of `requester` can go on with an allocation of `request`
    /// bytes. Fails if that code must stop itself. The engine's error handler may run.
    ///
    /// # Safety
    /// As for `collect`.
    #[cold]
    pub(super) unsafe fn make_room(&self, requester: Owner, request: usize) -> VmResult<()> {
        let heap = &self.memory.heap;
        for _ in 0..MOST_EVICTIONS {
            // SAFETY: the caller's promise.
            let take_census = || self.services.off_the_clock(|| unsafe { self.take_census() });
            let mut holdings = take_census();
            if !heap.has_room_for(request) && self.forget_shadowed_objects() {
                holdings = take_census();
            }
            self.leaks.has_garbage.set(false);
            let was_early = heap.ask_for_early_census(false);
            if heap.has_room_for(request) {
                if was_early || heap.bytes() <= heap.nearly_full() {
                    self.leaks.baseline.replace(Some(Baseline::of(&holdings)));
                }
                return Ok(());
            }

            holdings.extend(self.holding(requester, HoldingRoot::Request, request));
            // Under a tiny limit most of the heap is constants, and stopping an instance would not help.
            let suspect = find_suspect(holdings, self.leaks.baseline.borrow().as_ref(), heap.counted_bytes());
            let Some(suspect) = suspect else { break };
            self.leaks.has_garbage.set(true);
            let eviction = self.choose_eviction(&suspect, requester)?;
            if eviction.includes_requester {
                return Err(Box::new(Fault::Leak(eviction)));
            }
            self.evict(&eviction);
        }
        Err(self.services.memory_error().into())
    }

    /// Lets go of all that an instance which ran out of memory holds. A crowd comes here one by one, so the
    /// collection is left to `reclaim`.
    pub fn release_memory(&self, instance: &Instance) {
        instance.empty(&self.memory.heap);
        self.leaks.has_garbage.set(true);
    }

    /// The world has been replaced, so what its instances did says nothing of those that there are now.
    pub fn forget_leaks(&self) {
        self.leaks.spared.set(None);
        self.leaks.baseline.take();
        self.memory.heap.ask_for_early_census(true);
    }

    /// Runs work that may yet be undone. If that fills the heap it fails, and nobody else loses their memory.
    pub fn without_evictions<R>(&self, work: impl FnOnce() -> R) -> R {
        let before = self.leaks.forbids_evictions.replace(true);
        scopeguard::defer! { self.leaks.forbids_evictions.set(before); }
        work()
    }

    /// Frees what holders have let go of, so that the stall falls in the frame of the fault.
    ///
    /// # Safety
    /// As for `collect`.
    pub(super) unsafe fn reclaim(&self) {
        if self.leaks.has_garbage.get() {
            self.leaks.has_garbage.set(false);
            // SAFETY: the caller's promise.
            self.services.off_the_clock(|| unsafe { self.collect() });
            let heap = &self.memory.heap;
            heap.ask_for_early_census(heap.bytes() < heap.nearly_full());
        }
    }

    /// The same, for after a task's slice, where it could come many times in one frame: only if the room is needed.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn reclaim_if_crowded(&self) {
        if self.memory.heap.bytes() > self.memory.heap.limit() / 2 {
            // SAFETY: the caller's promise.
            unsafe { self.reclaim() }
        }
    }
}

/// How often an attempt has been refused, and the heap's size when it was last tried again.
#[derive(Default)]
struct Retries {
    count: usize,
    live_bytes: usize,
}
