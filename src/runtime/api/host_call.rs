//! Calling the engine's functions.

use super::{HostFunction, Promise, PromiseCell, Type};
use crate::runtime::base::{Error, Result, Status};
use crate::runtime::execution::ControlBlock;
use crate::runtime::layout::{StructType, TypeNumber};
use crate::runtime::values::{RawValue, ScratchPool, Value, Values};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// `plait_function`.
pub type HostFn = unsafe extern "C" fn(*mut HostContext, *const Value, usize, *mut c_void);

/// A C function of the engine with its `user` pointer.
#[derive(Clone, Copy, Debug)]
pub struct HostClosure {
    function: HostFn,
    user: *mut c_void,
}

// SAFETY: other threads only carry a closure along with its declaration; calling it takes a runtime's
// scratch pool, which cannot leave the one thread that has that runtime.
unsafe impl Send for HostClosure {}
// SAFETY: as above.
unsafe impl Sync for HostClosure {}

impl HostClosure {
    /// For declarations that were read from a file, with no engine behind them.
    pub const UNBOUND: Self = Self { function: unbound, user: std::ptr::null_mut() };

    /// # Safety
    /// `function` may be called with `user` for as long as the runtime lives, and does not unwind.
    pub unsafe fn new(function: HostFn, user: *mut c_void) -> Self {
        Self { function, user }
    }

    /// For generated code that makes the call itself; see [`HostContext`].
    pub fn parts(&self) -> (HostFn, *mut c_void) {
        (self.function, self.user)
    }
}

unsafe extern "C" fn unbound(context: *mut HostContext, _: *const Value, _: usize, _: *mut c_void) {
    // SAFETY: Plait passes a live context.
    unsafe { (*context).raise("it is declared, but no engine has bound it") }
}

/// `plait_context`: one call from a script into the engine.
///
/// Generated code may build one itself: `next` and `first` point at room for results, `end` past it, `spill`
/// is null. It does as [`ControlBlock::count_host_transition`] before and after the call. The results
/// are good as they stand if `spill` is still null, and their count and tags are the declared ones; in every
/// other case it must call [`HostFunction::finish`]. For a struct, see [`Self::for_struct`].
#[repr(C)]
pub struct HostContext {
    /// Where the inline `plait_return` stores the next plain value. Public in the C header.
    pub next: *mut RawValue,
    /// Public in the C header.
    pub end: *mut RawValue,
    pub first: *mut RawValue,
    /// Set once a result had to be copied or the function raised; `HostFunction::finish` takes it back.
    pub spill: *mut Spill,
}

/// The results that could not be stored in place, or the error that the function raised.
#[derive(Default)]
pub struct Spill {
    values: Values,
    error: Option<Error>,
    promise: Option<PromiseCell>,
}

thread_local! {
    /// Kept between calls, so that returning a string allocates nothing in a steady frame.
    static SPARE_SPILL: std::cell::Cell<Option<Box<Spill>>> = const { std::cell::Cell::new(None) };
}

impl HostContext {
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

    /// A context in which a struct is returned straight to where its caller wants it. `next` and `end` are null, and
    /// `first` is a value of that struct's type which points to the room for it.
    ///
    /// If the engine returns such a struct it is copied there, and if it returns nil `first` gets that tag. Either way
    /// `next` then points just past `first`. That is the result if `spill` is still null and nil is allowed or absent;
    /// in every other case the caller must call [`HostFunction::finish`].
    #[inline(always)]
    pub fn for_struct(result: &mut MaybeUninit<RawValue>, ty: &StructType, room: *mut u8) -> Self {
        let payload = [room.expose_provenance() as u64, ty.number.0.into()];
        let first = result.write(RawValue { tag: RawValue::STRUCT, reserved: 0, payload });
        let null = std::ptr::null_mut();
        Self { next: null, end: null, first, spill: std::ptr::null_mut() }
    }

    /// Takes the result that a context from [`Self::for_struct`] waits for, if `raw` is one. Returns whether it did.
    #[inline(always)]
    unsafe fn take_struct(&mut self, raw: &RawValue) -> bool {
        if !self.next.is_null() {
            return false;
        }
        // SAFETY: `first` points to room for the struct that it names, and the engine vouches for its own pointer.
        unsafe {
            let first = &mut *self.first;
            let [room, number] = first.payload;
            if raw.tag == RawValue::NIL {
                first.tag = RawValue::NIL;
            } else if raw.tag == RawValue::STRUCT
                && raw.payload[1] == number
                && raw.payload[0] != 0
                && let Some(ty) = TypeNumber(number as u32).as_struct()
            {
                let room = std::ptr::with_exposed_provenance_mut::<u8>(room as usize);
                copy_fresh_struct(*raw.payload.as_ptr().cast(), room, ty.size);
            } else {
                return false;
            }
            self.next = self.first.add(1);
            self.end = self.next;
        }
        true
    }

    /// Moves the results so far to the spill, and sends all later ones there.
    unsafe fn spill(&mut self) -> &mut Spill {
        if self.spill.is_null() {
            if self.next.is_null() {
                self.next = self.first;
            }
            let spare = SPARE_SPILL.try_with(|spare| spare.take()).ok().flatten();
            let mut spill = spare.unwrap_or_default();
            // SAFETY: `first..next` was written by `plait_return`, with values that hold no pointers, or is the
            // struct that `take_struct` has copied.
            unsafe {
                let count = self.next.offset_from_unsigned(self.first);
                for raw in std::slice::from_raw_parts(self.first, count) {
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
    #[inline(always)]
    pub unsafe fn add_result(&mut self, raw: &RawValue) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.take_struct(raw) {
                self.spill_result(raw);
            }
        }
    }

    #[inline(never)]
    unsafe fn spill_result(&mut self, raw: &RawValue) {
        // SAFETY: the caller's promise.
        unsafe { self.spill().import(raw) }
    }

    /// `plait_return_pending`. The call's end fills the cell in.
    ///
    /// # Safety
    /// The context is that of a running call.
    pub unsafe fn add_pending(&mut self, pending: Value, promise: PromiseCell) {
        // SAFETY: the caller's promise.
        let spill = unsafe { self.spill() };
        spill.values.push(pending);
        spill.promise = Some(promise);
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

/// Copies a struct whose fields the engine has just stored one by one. A load that spans several recent stores waits
/// until they have all reached the cache, which takes longer than the rest of the call. So a small struct is copied in
/// loads that are no wider than a `float`, and they are volatile so that the compiler does not merge them.
///
/// # Safety
/// Both have `size` bytes, and they are the same struct or apart.
#[inline(always)]
unsafe fn copy_fresh_struct(from: *const u8, to: *mut u8, size: usize) {
    type Word = MaybeUninit<u32>;
    const SMALL: usize = 64;
    let is_in_words = (from.addr() | to.addr() | size).is_multiple_of(size_of::<Word>());
    // SAFETY: the caller's promise, and the words are aligned.
    unsafe {
        if size > SMALL || !is_in_words {
            return to.copy_from(from, size);
        }
        for index in 0..size / size_of::<Word>() {
            to.cast::<Word>().add(index).write(from.cast::<Word>().add(index).read_volatile());
        }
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

/// How many results a call has room for in place. More are spilled.
const RESULTS_IN_PLACE: usize = 4;

impl HostFunction {
    /// Chooses the overload, checks and converts the arguments, fills in defaults, calls the engine and appends its checked results.
    pub(in crate::runtime) fn call(
        &self,
        control: &ControlBlock,
        scratch: &ScratchPool,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        let function = self.choose_overload(args)?;
        let arena = Bump::new();
        let mut exact = SmallVec::new();
        function.conform_arguments(args, &arena, &mut exact)?;
        function.call_exact(control, scratch, &exact, |results| out.extend(results))
    }

    /// The fast path of [`Self::call`], for arguments that already have the declared count and types.
    #[inline(always)]
    pub(in crate::runtime) fn call_exact<R>(
        &self,
        control: &ControlBlock,
        scratch: &ScratchPool,
        args: &[Value],
        read_results: impl FnOnce(&[Value]) -> R,
    ) -> Result<R> {
        // The engine reads as many arguments as it declared, whatever count it is given.
        assert!(args.len() >= self.fixed_count(), "a host function gets too few arguments");
        let mut room = [MaybeUninit::<RawValue>::uninit(); RESULTS_IN_PLACE];
        let mut context = HostContext::new(&mut room);
        let first = context.first;

        control.count_host_transition();
        // SAFETY: `HostClosure::new` vouches for the function; the context and arguments outlive the call.
        unsafe { (self.closure.function)(&mut context, args.as_ptr(), args.len(), self.closure.user) };
        control.count_host_transition();

        // SAFETY: `first..next` was written; a result is read as a `Value` only if its tag is the declared one
        // and its bits are valid, and the inline `plait_return` stores no tag that has pointers.
        unsafe {
            let count = context.next.offset_from_unsigned(first);
            let is_as_declared = |index: usize| {
                let result = first.add(index);
                match &self.results[index] {
                    Type::Int32 => {
                        (*result).tag == Value::Int(0).tag()
                            && i32::try_from((*result).payload[0] as i64).is_ok()
                    }
                    ty => ty.plain_tag() == Some((*result).tag) && !RawValue::is_invalid_bool(result),
                }
            };
            if context.spill.is_null() && count == self.results.len() && (0..count).all(is_as_declared) {
                return Ok(read_results(std::slice::from_raw_parts(first.cast(), count)));
            }
            let mut results = scratch.take();
            self.finish(&mut context, &mut results)?;
            Ok(read_results(results.as_slice()))
        }
    }

    /// The same for a function that has a [`Self::struct_result`], which is written to `room`. Returns false for nil.
    ///
    /// # Safety
    /// `room` has the size of that struct.
    #[inline(always)]
    pub(in crate::runtime) unsafe fn call_for_struct(
        &self,
        control: &ControlBlock,
        scratch: &ScratchPool,
        args: &[Value],
        room: *mut u8,
    ) -> Result<bool> {
        assert!(args.len() >= self.fixed_count(), "a host function gets too few arguments");
        let ty = self.struct_result().expect("the function returns a struct");
        let mut result = MaybeUninit::uninit();
        let mut context = HostContext::for_struct(&mut result, ty, room);

        control.count_host_transition();
        // SAFETY: `HostClosure::new` vouches for the function; the context and arguments outlive the call.
        unsafe { (self.closure.function)(&mut context, args.as_ptr(), args.len(), self.closure.user) };
        control.count_host_transition();

        // SAFETY: `for_struct` has written `first`. A struct from `finish` has the declared type.
        unsafe {
            let is_struct = (*context.first).tag == RawValue::STRUCT;
            let is_allowed = is_struct || matches!(self.results[0], Type::Optional(_));
            if context.spill.is_null() && !context.next.is_null() && is_allowed {
                return Ok(is_struct);
            }
            let mut results = scratch.take();
            self.finish(&mut context, &mut results)?;
            let Value::Struct(converted) = results.first() else { return Ok(false) };
            room.copy_from(converted.as_ptr(), ty.size);
            Ok(true)
        }
    }

    /// Ends a call whose results are not plainly as declared: converts and appends them, or gives the error.
    ///
    /// # Safety
    /// `context` has just come back from this function's closure, and is finished only once.
    #[inline(never)]
    pub unsafe fn finish(&self, context: &mut HostContext, out: &mut Values) -> Result<()> {
        // SAFETY: the caller's promise; the spill came from `Box::into_raw`.
        let mut spill = unsafe { Box::from_raw(context.spill()) };
        context.spill = std::ptr::null_mut();
        if let Some(promise) = spill.promise.take()
            && let [Type::Pending(result)] = self.results.as_slice()
        {
            promise.get_or_init(|| Promise { function: self.name.clone(), result: result.clone() });
        }
        let outcome = match spill.error.take() {
            Some(error) => Err(error),
            None => self.conform_results(spill.values.as_slice(), out),
        };

        spill.values.clear();
        // This fails only while the thread is ending, and then the spill is simply dropped.
        let _ = SPARE_SPILL.try_with(|spare| spare.set(Some(spill)));
        outcome.map_err(|error| self.name_in(error).with_status(Status::Script))
    }

    /// An error that comes back through the same function many times over names it once.
    fn name_in(&self, error: Error) -> Error {
        let is_named = error.message.contains(&format!("{}: ", self.name));
        if is_named { error } else { error.about(&self.name) }
    }
}
