//! Checks and converts what the engine passes. In each function, `what` names the argument in an error.

use super::values::plait_value;
use crate::runtime::{Error, Result, Runtime, Scratch, Value};
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;

#[inline]
pub(super) fn not_null<T>(pointer: *const T, what: &str) -> Result<()> {
    if pointer.is_null() { Err(missing(what)) } else { Ok(()) }
}

#[cold]
fn missing(what: &str) -> Error {
    Error::argument(format!("{what} is NULL"))
}

/// A callback that must be there.
pub(super) fn required<F>(function: Option<F>, what: &str) -> Result<F> {
    function.ok_or_else(|| missing(what))
}

/// Writes a result that the engine may have no use for.
pub(super) unsafe fn write_if_wanted<T>(place: *mut T, result: T) {
    if !place.is_null() {
        // SAFETY: the engine passes null or room for one.
        unsafe { place.write(result) };
    }
}

/// A C string that may be null.
pub(super) unsafe fn optional_text<'a>(pointer: *const c_char, what: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    if pointer.is_null() { Ok(None) } else { unsafe { text(pointer, what) }.map(Some) }
}

/// A C string.
#[inline]
pub(super) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    utf8(unsafe { c_text(pointer, what) }?, what)
}

/// The same, but not yet checked to be UTF-8.
#[inline(always)]
pub(super) unsafe fn c_text<'a>(pointer: *const c_char, what: &str) -> Result<&'a CStr> {
    not_null(pointer, what)?;
    // SAFETY: the engine passes a NUL-terminated string that outlives the call.
    Ok(unsafe { CStr::from_ptr(pointer) })
}

#[inline]
pub(super) fn utf8<'a>(text: &'a CStr, what: &str) -> Result<&'a str> {
    text.to_str().map_err(|_| not_utf8(text, what))
}

#[cold]
fn not_utf8(text: &CStr, what: &str) -> Error {
    Error::argument(format!("{what} is not UTF-8: \"{}\"", text.to_string_lossy()))
}

/// An array, which may be null if it is empty.
#[inline]
pub(super) unsafe fn items<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if count > i32::MAX as usize {
        return Err(Error::argument(format!("{what} has the impossible length {count}")));
    }
    not_null(pointer, what)?;
    // SAFETY: the engine passes `count` items that outlive the call.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// A checked copy of the engine's values. They may be the results of the call before.
pub(super) unsafe fn values(rt: &Runtime, pointer: *const plait_value, count: usize) -> Result<Scratch<'_>> {
    let mut copy = rt.scratch();
    // SAFETY: the engine made these values, and what they point to outlives the call.
    unsafe {
        for value in items(pointer, count, "the argument array")? {
            copy.import(value.raw())?;
        }
    }
    rt.check_known(copy.as_slice())?;
    Ok(copy)
}

/// Lends `work` the same. A few numbers, which is what most calls have, are copied to the stack.
#[inline(always)]
pub(super) unsafe fn with_values<R>(
    rt: &Runtime,
    pointer: *const plait_value,
    count: usize,
    work: impl FnOnce(&[Value]) -> Result<R>,
) -> Result<R> {
    const MOST_ON_THE_STACK: usize = 4;
    // SAFETY: the caller's promise.
    let given = unsafe { items(pointer, count, "the argument array") }?;
    let mut on_stack = [MaybeUninit::<plait_value>::uninit(); MOST_ON_THE_STACK];

    let copy;
    work(if count <= MOST_ON_THE_STACK && given.iter().all(|value| value.raw().is_plain()) {
        for (place, value) in on_stack.iter_mut().zip(given) {
            place.write(*value);
        }
        // SAFETY: that many have been written, and each is a `Value` as it is.
        unsafe { std::slice::from_raw_parts(on_stack.as_ptr().cast(), count) }
    } else {
        // SAFETY: the caller's promise.
        copy = unsafe { values(rt, pointer, count) }?;
        copy.as_slice()
    })
}

/// One of our enums as the engine passed it, which may be any number. `last` is its highest member.
pub(super) unsafe fn enum_member<E: Copy>(given: MaybeUninit<E>, last: E, what: &str) -> Result<E> {
    // SAFETY: our enums are `u32`s that count from 0 with no gaps.
    unsafe {
        let number: u32 = std::mem::transmute_copy(&given);
        let last: u32 = std::mem::transmute_copy(&last);
        if number > last {
            Err(Error::argument(format!("{number} is not a {what}")))
        } else {
            Ok(given.assume_init())
        }
    }
}

/// Text for the engine, with any NUL in it spelt out.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
