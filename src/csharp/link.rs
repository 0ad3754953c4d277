//! The words that one runtime shares with its C# code.

use super::host_call::Frame;
use super::protocol::{self, Request, Service};
use super::services;
use super::world::Entry;
use crate::platform;
use crate::runtime::{ControlBlock, Error, Services, Value, Values};
use parking_lot::Mutex;
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

/// Its address is a constant in generated code. Every world holds a count of it until that world's code, which may
/// have threads of its own, is gone; so it can outlive the runtime, and such a thread finds an empty stack span here.
#[repr(C)]
pub struct Link {
    // Up to `serve`, this is `Link` in Protocol.cs.
    pub stack_floor: AtomicUsize,
    /// From the floor to where C# was first entered; 0 while no C# is running. One comparison against these two
    /// tells that code is on the game's thread and has stack left.
    pub stack_span: AtomicUsize,
    pub alarm: *const AtomicU32,
    instance: *const AtomicU32,
    /// The address just past the roster entry whose `OnUpdate` began last.
    pub cursor: AtomicUsize,
    pub memory_limit: AtomicU64,
    pub call_limit_ms: AtomicU64,
    pub has_mail: AtomicU64,
    failure: Cell<*const Value<'static>>,
    last_token: AtomicU64,
    epoch: *const AtomicU64,
    /// `Sampling` in Protocol.cs: whether an instance on no entity is being made or read, for its defaults.
    sampling: AtomicU64,
    serve: unsafe extern "C" fn(&Link, &mut Request<Service>) -> i32,

    /// The innermost entry's room for a host call.
    pub frame: AtomicUsize,
    pub control: Arc<ControlBlock>,
    runtime: *const Services,
    /// The thread that is running C#, or 0.
    thread: AtomicUsize,
    /// The results of the last request or host call, which managed code reads before it makes another.
    reply: UnsafeCell<Values>,
    /// From threads that unload old code, for the game's thread to log.
    pub warnings: Mutex<Vec<String>>,
    /// The worlds that have not been dropped. None is unloaded while this is locked.
    pub(super) worlds: Mutex<Vec<Entry>>,
}

// SAFETY: the cells and `runtime` are touched only by the thread that is inside `enter`, and a runtime has one
// such thread at a time. The other pointers are into `control`.
unsafe impl Send for Link {}
// SAFETY: as above.
unsafe impl Sync for Link {}

impl Link {
    pub fn new(rt: &Services) -> Arc<Self> {
        let control = rt.control().clone();
        Arc::new(Self {
            stack_floor: AtomicUsize::new(0),
            stack_span: AtomicUsize::new(0),
            alarm: &control.alarm,
            instance: &control.instance,
            memory_limit: AtomicU64::new(rt.limits().memory_bytes as u64),
            call_limit_ms: AtomicU64::new(rt.limits().call_ms),
            cursor: AtomicUsize::new(0),
            has_mail: AtomicU64::new(0),
            failure: Cell::new(std::ptr::null()),
            last_token: AtomicU64::new(0),
            epoch: &control.host_epoch,
            sampling: AtomicU64::new(0),
            serve: services::serve,
            frame: AtomicUsize::new(0),
            control,
            runtime: rt,
            thread: AtomicUsize::new(0),
            reply: UnsafeCell::default(),
            warnings: Mutex::default(),
            worlds: Mutex::default(),
        })
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn is_entered(&self) -> bool {
        self.thread.load(Relaxed) != 0
    }

    pub fn is_sampling(&self) -> bool {
        self.sampling.load(Relaxed) != 0
    }

    /// Tells ScriptCore that what the sample gives next is not the engine's answer.
    pub fn note_withheld_call(&self) {
        const WITHHELD: u64 = 2;
        self.sampling.store(WITHHELD, Relaxed);
    }

    /// Runs managed code as the game's thread.
    ///
    /// # Safety
    /// The runtime that this link was made for has not moved, and is this thread's to use until `run` returns.
    #[inline]
    pub unsafe fn enter<R>(&self, run: impl FnOnce() -> R) -> R {
        let words = [&self.stack_floor, &self.stack_span, &self.thread, &self.frame];
        let outer = words.map(|word| (word, word.load(Relaxed)));
        let mut frame = MaybeUninit::uninit();
        self.frame.store(Frame::prepare(&mut frame), Relaxed);
        let floor = self.control.stack_floor.load(Relaxed);
        self.stack_span.store(0, Relaxed);
        self.stack_floor.store(floor, Relaxed);
        self.stack_span.store(platform::stack_pointer().saturating_sub(floor), Relaxed);
        self.thread.store(platform::current_thread(), Relaxed);
        // Also after a panic, which would otherwise leave the runtime open to whatever next uses this stack.
        scopeguard::defer! {
            self.stack_span.store(0, Relaxed);
            for (word, value) in outer {
                word.store(value, Relaxed);
            }
        }
        run()
    }

    /// The way to the runtime, for the thread that is inside [`Self::enter`] and for no other.
    ///
    /// # Safety
    /// The result is dropped before that `enter` returns.
    #[inline(always)]
    pub unsafe fn entered(&self) -> Option<Entered<'_>> {
        let above_floor = platform::stack_pointer().wrapping_sub(self.stack_floor.load(Relaxed));
        let is_inside = above_floor < self.stack_span.load(Relaxed) || self.is_entered_here();
        // SAFETY: the runtime is alive and this thread's for as long as `enter` runs, and the caller keeps to that.
        is_inside.then(|| Entered { link: self, rt: unsafe { &*self.runtime } })
    }

    #[cold]
    #[inline(never)]
    fn is_entered_here(&self) -> bool {
        self.thread.load(Relaxed) == platform::current_thread()
    }
}

/// Proof that this thread is the one inside a link's [`Link::enter`]. Like the runtime, it cannot leave the thread.
pub struct Entered<'a> {
    link: &'a Link,
    rt: &'a Services,
}

impl<'a> Entered<'a> {
    pub fn runtime(&self) -> &'a Services {
        self.rt
    }

    /// Keeps `values` until the next reply, and gives their address. `values` gets the last reply's buffer.
    pub fn publish(&self, values: &mut Values) -> *const Value<'static> {
        // SAFETY: only one thread is inside the link, and no reference to the reply outlives this call.
        let reply = unsafe { &mut *self.link.reply.get() };
        std::mem::swap(reply, values);
        reply.as_slice().as_ptr().cast()
    }

    /// Publishes an error as the reply, and as the reason for which a host call failed.
    #[cold]
    pub fn publish_error(&self, error: &Error) -> *const Value<'static> {
        let mut values = self.rt.scratch();
        protocol::write_error(error, &mut values);
        self.link.failure.set(self.publish(&mut values));
        self.link.failure.get()
    }
}
