//! Many calls for the price of entering a language once.

use crate::runtime::base::{LanguageToken, Slot};
use crate::runtime::execution::Progress;
use crate::runtime::registry::Symbol;
use crate::runtime::values::{RawSlice, Value};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// What to do for a method or a function that has fewer parameters than the call has arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ExtraArguments {
    /// The same as for `Language::call_method`. This is for messages.
    Refused,
    /// It gets only the first ones. This is for the callbacks of phases, and for listeners.
    Dropped,
}

/// One method with the same arguments, for each instance of a script.
pub struct RosterCall<'a> {
    pub method: Symbol,
    pub args: &'a [Value<'a>],
    pub extra_arguments: ExtraArguments,
    pub roster: &'a [Cell<Slot>],
}

/// Calls for instances of any of one language's scripts. An instance may be in it more than once.
pub struct CallList<'a> {
    pub calls: &'a [ListedCall<'a>],
    pub extra_arguments: ExtraArguments,
    /// It says how the loop goes.
    pub progress: &'a Progress,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ListedCall<'a> {
    /// The instance is attached, has had its `OnCreate`, and may run.
    pub slot: Slot,
    /// The instance's method, or else `Symbol::NONE`.
    pub method: Symbol,
    /// With no method: a token that the instance has given to `Services::wrap_function`.
    pub function: LanguageToken,
    pub args: RawSlice<'a, Value<'a>>,
}

impl<'a> CallList<'a> {
    /// One round of the loop, for a language that has it in Rust.
    #[inline(always)]
    pub fn begin_next(&self) -> Option<&'a ListedCall<'a>> {
        let next = self.progress.next.load(Relaxed);
        if next >= self.progress.end.load(Relaxed) {
            return None;
        }
        let call = &self.calls[next as usize];
        self.progress.next.store(next + 1, Relaxed);
        self.progress.slot.store(call.slot, Relaxed);
        Some(call)
    }
}
