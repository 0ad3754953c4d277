//! Calling the engine's functions.

use super::{RawValue, Value, Values};
use crate::runtime::{Error, Function, Result, Runtime, Status};
use smallvec::SmallVec;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// `plait_function`.
pub type HostFn = unsafe extern "C" fn(*mut Context, *const Value, usize, *mut c_void);

/// A C function of the engine with its `user` pointer.
#[derive(Clone, Copy, Debug)]
pub struct Callback {
    function: HostFn,
    user: *mut c_void,
}

// SAFETY: other threads only carry a callback along with its declaration; calling it takes the `Runtime`,
// which one thread has at a time.
unsafe impl Send for Callback {}
// SAFETY: as above.
unsafe impl Sync for Callback {}

impl Callback {
    /// For declarations that were read from a file, with no engine behind them.
    pub const UNBOUND: Self = Self { function: unbound, user: std::ptr::null_mut() };

    /// # Safety
    /// `function` may be called with `user` for as long as the runtime lives, and does not unwind.
    pub unsafe fn new(function: HostFn, user: *mut c_void) -> Self {
        Self { function, user }
    }

    /// For generated code that makes the call itself; see [`Context`].
    pub fn parts(&self) -> (HostFn, *mut c_void) {
        (self.function, self.user)
    }
}

unsafe extern "C" fn unbound(context: *mut Context, _: *const Value, _: usize, _: *mut c_void) {
    // SAFETY: Plait passes a live context.
    unsafe { (*context).raise("it is declared, but no engine has bound it") }
}

/// `plait_context`: one call from a script into the engine.
///
/// Generated code may build one itself: `next` and `first` point at room for results, `end` past it, `spill`
/// is null. It brackets the call as [`Pulse::enter_host`](crate::runtime::Pulse::enter_host) does. The results
/// are good as they stand if `spill` is still null, and their count and tags are the declared ones; in every
/// other case it must call [`Function::finish`].
#[repr(C)]
pub struct Context {
    /// Where the inline `plait_return` stores the next plain value. Public in the C header.
    pub next: *mut RawValue,
    /// Public in the C header.
    pub end: *mut RawValue,
    pub first: *mut RawValue,
    /// Set once a result had to be copied or the function raised; `Function::finish` takes it back.
    pub spill: *mut Spill,
}

/// The slow half of a [`Context`].
#[derive(Default)]
pub struct Spill {
    values: Values,
    error: Option<Error>,
}

thread_local! {
    /// Kept between calls, so that returning a string allocates nothing in a steady frame.
    static SPARE_SPILL: std::cell::Cell<Option<Box<Spill>>> = const { std::cell::Cell::new(None) };
}

impl Context {
    #[inline(always)]
    pub fn new(room: &mut [MaybeUninit<RawValue>]) -> Self {
        let range = room.as_mut_ptr_range();
        Self {
            next: range.start.cast(),
            end: range.end.cast(),
            first: range.start.cast(),
            spill: std::ptr::null_mut(),
        }
    }

    /// Moves the results so far to the spill, and sends all later ones there.
    unsafe fn spill(&mut self) -> &mut Spill {
        if self.spill.is_null() {
            let mut spill = SPARE_SPILL.try_with(|spare| spare.take()).ok().flatten().unwrap_or_default();
            // SAFETY: `first..next` was written by `plait_return`, with values that hold no pointers.
            unsafe {
                for raw in std::slice::from_raw_parts(self.first, self.next.offset_from_unsigned(self.first))
                {
                    spill.import(raw);
                }
            }
            self.end = self.next;
            self.spill = Box::into_raw(spill);
        }
        // SAFETY: set above, and owned by this context until `finish`.
        unsafe { &mut *self.spill }
    }

    /// `plait_return` for a value that must be copied, or that finds no room.
    ///
    /// # Safety
    /// The context is that of a running call, and `raw` is as [`RawValue::import`] needs it.
    pub unsafe fn give(&mut self, raw: &RawValue) {
        // SAFETY: the caller's promise.
        unsafe { self.spill().import(raw) }
    }

    /// `plait_raise`. The first message stands.
    ///
    /// # Safety
    /// The context is that of a running call.
    pub unsafe fn raise(&mut self, message: &str) {
        // SAFETY: the caller's promise.
        unsafe { self.spill() }.error.get_or_insert_with(|| Error::script(message));
    }
}

impl Spill {
    unsafe fn import(&mut self, raw: &RawValue) {
        // SAFETY: the caller's promise.
        if let Err(error) = unsafe { self.values.import(raw) } {
            self.error.get_or_insert(error.about("bad result"));
        }
    }
}

impl Function {
    /// Checks and converts the arguments, fills in defaults, calls the engine and appends its checked results.
    /// An error has `Status::Script` and no place: the language adds the caller's.
    pub fn call(&self, rt: &Runtime, args: &[Value], out: &mut Values) -> Result<()> {
        let mut exact = SmallVec::new();
        self.conform_arguments(args, &mut exact)?;
        self.call_exact(rt, &exact, |results| out.extend(results))
    }

    /// The fast path: `args` already have the declared count and types (see `Type::accept`). `take` reads the
    /// results in place; they too have the declared count and types.
    #[inline(always)]
    pub fn call_exact<R>(&self, rt: &Runtime, args: &[Value], take: impl FnOnce(&[Value]) -> R) -> Result<R> {
        // The engine reads as many arguments as it declared, whatever count it is given.
        let fixed = self.params.len() - usize::from(self.variadic);
        assert!(args.len() >= fixed, "a host function gets too few arguments");
        let mut room = [MaybeUninit::<RawValue>::uninit(); 4];
        let mut context = Context::new(&mut room);
        let first = context.first;
        rt.pulse().enter_host();
        // SAFETY: `Callback::new` vouches for the function; the context and arguments outlive the call.
        unsafe { (self.callback.function)(&mut context, args.as_ptr(), args.len(), self.callback.user) };
        rt.pulse().leave_host();

        // SAFETY: `first..next` was written; a slot is read as a `Value` only if its tag is a declared one
        // and its bits are valid, and the inline `plait_return` stores no tag that has pointers.
        unsafe {
            let count = context.next.offset_from_unsigned(first);
            let declared = |i: usize| {
                let result = first.add(i);
                self.results[i].plain_tag() == Some((*result).tag) && !RawValue::is_odd_bool(result)
            };
            if context.spill.is_null() && count == self.results.len() && (0..count).all(declared) {
                return Ok(take(std::slice::from_raw_parts(first.cast(), count)));
            }
            let mut results = rt.scratch();
            self.finish(&mut context, &mut results)?;
            Ok(take(results.as_slice()))
        }
    }

    /// Ends a call whose results are not plainly as declared: converts and appends them, or gives the error.
    ///
    /// # Safety
    /// `context` has just come back from this function's callback, and is finished only once.
    #[inline(never)]
    pub unsafe fn finish(&self, context: &mut Context, out: &mut Values) -> Result<()> {
        // SAFETY: the caller's promise; the spill came from `Box::into_raw`.
        let mut spill = unsafe { Box::from_raw(context.spill()) };
        context.spill = std::ptr::null_mut();
        let outcome = match spill.error.take() {
            Some(error) => Err(error),
            None => self.conform_results(spill.values.as_slice(), out),
        };
        spill.values.clear();
        let _ = SPARE_SPILL.try_with(|spare| spare.set(Some(spill)));
        // An error that comes back through the same function many times over names it once.
        let name = |error: Error| match error.message.contains(&format!("{}: ", self.name)) {
            true => error,
            false => error.about(&self.name),
        };
        outcome.map_err(|error| name(error).with_status(Status::Script))
    }
}
