//! The words that one runtime shares with its C# code.

use super::host_call::Frame;
use super::protocol::{self, Request, Service};
use super::services;
use crate::platform;
use crate::runtime::{Error, Pulse, Runtime, Value, Values};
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
    serve: unsafe extern "C" fn(&Link, &mut Request<Service>) -> i32,

    /// The innermost entry's room for a host call.
    pub frame: AtomicUsize,
    pub pulse: Arc<Pulse>,
    runtime: *const Runtime,
    /// The thread that is running C#, or 0.
    thread: AtomicUsize,
    /// The results of the last request or host call, which managed code reads before it makes another.
    reply: UnsafeCell<Values>,
    /// From threads that unload old code, for the game's thread to log.
    pub warnings: Mutex<Vec<String>>,
}

// SAFETY: the cells and `runtime` are touched only by the thread that is inside `enter`, and a runtime has one
// such thread at a time. The other pointers are into `pulse`.
unsafe impl Send for Link {}
// SAFETY: as above.
unsafe impl Sync for Link {}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Link {
    pub fn new(rt: &Runtime) -> Arc<Self> {
        let pulse = rt.shared_pulse();
        Arc::new(Self {
            stack_floor: AtomicUsize::new(0),
            stack_span: AtomicUsize::new(0),
            alarm: &pulse.alarm,
            instance: &pulse.instance,
            memory_limit: AtomicU64::new(rt.options().memory_bytes as u64),
            call_limit_ms: AtomicU64::new(rt.options().call_ms),
            cursor: AtomicUsize::new(0),
            has_mail: AtomicU64::new(0),
            failure: Cell::new(std::ptr::null()),
            last_token: AtomicU64::new(0),
            epoch: &pulse.host,
            serve: services::serve,
            frame: AtomicUsize::new(0),
            pulse,
            runtime: rt,
            thread: AtomicUsize::new(0),
            reply: UnsafeCell::default(),
            warnings: Mutex::default(),
        })
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn is_entered(&self) -> bool {
        self.thread.load(Relaxed) != 0
    }

    /// Runs managed code as the game's thread.
    #[inline]
    pub fn enter<R>(&self, run: impl FnOnce() -> R) -> R {
        let words = [&self.stack_floor, &self.stack_span, &self.thread, &self.frame];
        let outer = words.map(|word| (word, word.load(Relaxed)));
        let mut frame = MaybeUninit::uninit();
        self.frame.store(Frame::prepare(&mut frame), Relaxed);
        let floor = self.pulse.stack_floor.load(Relaxed);
        self.stack_span.store(0, Relaxed);
        self.stack_floor.store(floor, Relaxed);
        self.stack_span.store(platform::stack_pointer().saturating_sub(floor), Relaxed);
        self.thread.store(this_thread(), Relaxed);
        let result = run();
        self.stack_span.store(0, Relaxed);
        outer.into_iter().for_each(|(word, value)| word.store(value, Relaxed));
        result
    }

    /// The runtime, for the thread that is inside [`Self::enter`] and for no other.
    #[inline(always)]
    pub fn runtime(&self, address_on_stack: usize) -> Option<&Runtime> {
        let in_span =
            address_on_stack.wrapping_sub(self.stack_floor.load(Relaxed)) < self.stack_span.load(Relaxed);
        // SAFETY: a thread that is inside `enter` was let in by the runtime, which is therefore alive.
        (in_span || self.is_entered_here()).then(|| unsafe { &*self.runtime })
    }

    #[cold]
    #[inline(never)]
    fn is_entered_here(&self) -> bool {
        self.thread.load(Relaxed) == this_thread()
    }

    /// Keeps `values` until the next reply, and gives their address. `values` gets the last reply's buffer.
    pub fn publish(&self, _proof: &Runtime, values: &mut Values) -> *const Value<'static> {
        // SAFETY: only the thread that has the runtime gets here, and no reference to the reply outlives this call.
        let reply = unsafe { &mut *self.reply.get() };
        std::mem::swap(reply, values);
        reply.as_slice().as_ptr().cast()
    }

    /// Publishes an error as the reply, and as the reason for which a host call failed.
    #[cold]
    pub fn publish_error(&self, rt: &Runtime, error: &Error) -> *const Value<'static> {
        let mut values = rt.scratch();
        protocol::write_error(error, &mut values);
        self.failure.set(self.publish(rt, &mut values));
        self.failure.get()
    }
}
