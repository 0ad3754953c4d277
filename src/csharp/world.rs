//! One app domain or load context, with ScriptCore in it.

use super::clr::{Clr, Domain};
use super::host_call::HostCall;
use super::link::Link;
use super::protocol::{self, Crossing, Order, Request};
use crate::runtime::{Result, Value};
use parking_lot::{Condvar, Mutex};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

/// Dropping it starts to unload it, on another thread.
pub struct World {
    entry: Entry,
    domain: Option<Domain>,
    /// What the bindings point to.
    pub host_calls: Vec<Arc<HostCall>>,
    /// Whether a reply is being read, which the next request would overwrite. It also keeps a world to one thread.
    is_being_read: Cell<bool>,
}

/// The way into a world, which is good until that is unloaded.
pub(super) struct Entry {
    clr: &'static dyn Clr,
    link: Arc<Link>,
    crossing: Crossing,
}

/// ScriptCore's answer. The values are good until that world is next asked.
pub struct Reply<'a> {
    pub a: i64,
    pub b: i64,
    pub values: &'a [Value<'a>],
}

/// How many worlds exist, and how many of those are being unloaded.
static WORLDS: Mutex<(usize, usize)> = Mutex::new((0, 0));
static UNLOADED: Condvar = Condvar::new();

/// Waits until no world is being unloaded, and says how many are in use.
pub fn await_unloads(patience: Duration) -> usize {
    let mut worlds = WORLDS.lock();
    UNLOADED.wait_while_for(&mut worlds, |(_, unloading)| *unloading > 0, patience);
    worlds.0 - worlds.1
}

impl Entry {
    /// Not `Clone`, which would let a copy outlive the lock of `Link::worlds`.
    fn copy(&self) -> Self {
        Self { clr: self.clr, link: self.link.clone(), crossing: self.crossing }
    }

    /// Other modules find an entry only in `Link::worlds`, and so hold the lock that keeps its world loaded.
    pub(super) fn interrupt(&self) {
        // SAFETY: the world is loaded, and this order may come at any time and has no reply.
        let _ = unsafe { self.ask(Order::Interrupt, 0, 0, &[], |_| ()) };
    }

    /// # Safety
    /// The world is loaded, no other thread is asking it, `read` asks it nothing, and addresses are as the order says.
    #[inline]
    unsafe fn ask<R>(
        &self,
        order: Order,
        a: i64,
        b: i64,
        values: &[Value],
        read: impl FnOnce(Reply) -> R,
    ) -> Result<R> {
        self.clr.attach_thread();
        let mut request = Request { kind: order as i64, a, b, values: values.as_ptr(), count: values.len() };
        // SAFETY: the caller's promise. ScriptCore catches every exception, and leaves a reply of well-formed values.
        let (status, values) = unsafe {
            let status = (self.crossing)(Arc::as_ptr(&self.link).cast(), (&raw mut request).cast());
            (status, request.values())
        };
        if status == 0 {
            Ok(read(Reply { a: request.a, b: request.b, values }))
        } else {
            Err(protocol::read_error(values))
        }
    }
}

impl World {
    pub fn open(clr: &'static dyn Clr, link: &Arc<Link>, rewritten: bool) -> Result<Self> {
        let (domain, crossing) = clr.open()?;
        WORLDS.lock().0 += 1;
        let world = Self {
            entry: Entry { clr, link: link.clone(), crossing },
            domain: Some(domain),
            host_calls: Vec::new(),
            is_being_read: Cell::new(false),
        };
        world.ask(Order::Start, rewritten.into(), clr.is_debugged().into(), &[], |_| ())?;
        link.worlds.lock().push(world.entry.copy());
        Ok(world)
    }

    /// For an order that takes no address. Panics if `read` asks this world anything.
    #[inline]
    pub fn ask<R>(
        &self,
        order: Order,
        a: i64,
        b: i64,
        values: &[Value],
        read: impl FnOnce(Reply) -> R,
    ) -> Result<R> {
        assert!(!order.takes_address());
        // SAFETY: there is no address.
        unsafe { self.ask_unchecked(order, a, b, values, read) }
    }

    /// # Safety
    /// Any address among the numbers and values is as the order says, until this returns.
    #[inline]
    pub unsafe fn ask_unchecked<R>(
        &self,
        order: Order,
        a: i64,
        b: i64,
        values: &[Value],
        read: impl FnOnce(Reply) -> R,
    ) -> Result<R> {
        assert!(!self.is_being_read.get(), "a world was asked while its last reply was being read");
        let read = |reply: Reply| {
            self.is_being_read.set(true);
            scopeguard::defer! { self.is_being_read.set(false); }
            read(reply)
        };
        // SAFETY: the caller's promise. The world is loaded until it is dropped, and is not `Sync`.
        unsafe { self.entry.ask(order, a, b, values, read) }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let (entry, domain) = (self.entry.copy(), self.domain.take().expect("a world is dropped once"));
        entry.link.worlds.lock().retain(|other| !std::ptr::fn_addr_eq(other.crossing, entry.crossing));
        // Code that cannot be unloaded may go on running, so what it points to is freed only after success.
        let pointed_to =
            std::mem::ManuallyDrop::new((entry.link.clone(), std::mem::take(&mut self.host_calls)));
        let finished = || {
            let mut worlds = WORLDS.lock();
            *worlds = (worlds.0 - 1, worlds.1 - 1);
            UNLOADED.notify_all();
        };
        WORLDS.lock().1 += 1;
        let unload = move || {
            // SAFETY: the world is still loaded, and nothing else can reach it any more.
            let must_stay =
                unsafe { entry.ask(Order::Retire, 0, 0, &[], |reply| reply.a != 0) }.unwrap_or_default();
            // Sends the old code's own threads to their guards, where they learn that it has retired.
            let rouse = || entry.link.control.alarm.store(1, Relaxed);
            let closed = if must_stay {
                rouse();
                Err("it has a [ThreadStatic] field, which .NET cannot unload safely".into())
            } else {
                entry.clr.close(domain, &rouse)
            };
            match closed {
                Ok(()) => drop(std::mem::ManuallyDrop::into_inner(pointed_to)),
                Err(cause) => {
                    entry
                        .link
                        .warnings
                        .lock()
                        .push(format!("the C# code that was replaced stays in memory: {cause}"));
                    entry.link.has_mail.store(1, SeqCst);
                }
            }
            crate::platform::release_free_memory();
            finished();
        };
        if super::thread("plait-unload").spawn(unload).is_err() {
            finished();
        }
    }
}
