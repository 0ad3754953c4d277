//! The frames of compiled code, read from the native stack. The code keeps no record of them as it runs.
//!
//! Each piece of code has a frame of one size, so one return address leads to the next, up to the trampoline's. Every
//! step is checked against the code's map, so a walk that starts from a wrong word gives nothing.

use super::Jit;
use super::code_map::{CodeMap, Role, Span};
use super::entry::CompiledRun;
use crate::platform::InterruptedRegisters;
use crate::runtime::StackFrame;
use crate::snake::vm::machine::UpperFrames;
use crate::snake::vm::state::Stack;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

pub const WORD: usize = size_of::<usize>();
/// The lengths of `push rbp` and of `mov rbp, rsp`, with which all code begins.
const PUSH_BYTES: usize = 1;
const PROLOGUE_BYTES: usize = PUSH_BYTES + 3;
const RETURN_OPCODE: u8 = 0xc3;

/// The maps of all the code that there is, by its first address.
#[derive(Default)]
pub struct CodeMaps(BTreeMap<usize, Weak<CodeMap>>);

impl CodeMaps {
    pub fn add(&mut self, map: &Arc<CodeMap>) {
        self.0.retain(|_, map| map.strong_count() > 0);
        self.0.insert(map.addresses.start, Arc::downgrade(map));
    }

    fn find(&self, address: usize) -> Option<(Arc<CodeMap>, Span)> {
        let map = self.0.range(..=address).next_back()?.1.upgrade()?;
        let span = map.span_at(address)?;
        Some((map, span))
    }
}

/// The top of a thread's stack as it was when the thread was interrupted.
pub struct StackCopy<'a> {
    pub registers: InterruptedRegisters,
    /// From the stack pointer up.
    pub words: &'a [usize],
}

impl Jit {
    /// See `Tier::compiled_frames`.
    pub(super) fn frames_on(&self, stack: &Stack, limit: usize) -> Option<UpperFrames> {
        // SAFETY: a run is linked only while `execute` keeps it and its activation alive.
        let run = unsafe {
            let runs = std::iter::successors(self.run.get().as_ref(), |run| run.outer.as_ref());
            { runs }.find(|run: &&CompiledRun| std::ptr::eq((*run.activation).stack, stack))?
        };
        let slot = run.last_call.get().checked_sub(WORD)?;
        // SAFETY: the code had its stack pointer there, and each further address is in the frame of a caller.
        let read = |address: usize| Some(unsafe { (address as *const usize).read_volatile() });
        let frames = self.walk(read, slot, Role::NativeCall, limit)?;
        Some(UpperFrames { frames, base: stack.base() })
    }

    /// `None` if no compiled code was on the stack.
    pub(super) fn frames_in(&self, copy: &StackCopy, limit: usize) -> Option<Vec<StackFrame>> {
        let InterruptedRegisters { instruction, stack, frame } = copy.registers;
        let read = |address: usize| copy.words.get(address.checked_sub(stack)? / WORD).copied();
        let Some((map, span)) = self.code_maps.borrow().find(instruction) else {
            // A helper was running, and its frames have no known size.
            let mut slots = (0..copy.words.len()).map(|index| stack + index * WORD);
            return slots.find_map(|slot| self.walk(read, slot, Role::NativeCall, limit));
        };

        // SAFETY: the address is inside code that is mapped.
        let is_return = unsafe { (instruction as *const u8).read() } == RETURN_OPCODE;
        let slot = match instruction - map.addresses.start {
            _ if is_return => stack,
            0 => stack,
            PUSH_BYTES..PROLOGUE_BYTES => stack + WORD,
            _ => frame + WORD,
        };
        let mut frames: Vec<_> = map.places.frames_at(span.place, false).collect();
        frames.extend(self.walk(read, slot, Role::CompiledCall, limit)?);
        Some(frames)
    }

    /// The frames that the return address at `slot` leads back through, if it is that of such a call. They end early
    /// where `read` has no more of the stack.
    fn walk(
        &self,
        read: impl Fn(usize) -> Option<usize>,
        mut slot: usize,
        mut role: Role,
        limit: usize,
    ) -> Option<Vec<StackFrame>> {
        let maps = self.code_maps.borrow();
        let trampoline = self.trampoline.get()?;
        let mut calls = Vec::new();
        while let Some(address) = read(slot).filter(|_| calls.len() <= limit) {
            if role == Role::CompiledCall && trampoline.contains(address) {
                break;
            }
            let (map, span) = maps.find(address.checked_sub(1)?).filter(|(_, span)| span.role == role)?;
            // Past the return address, the frame, and the frame pointer that it has saved.
            slot += WORD + map.frame_bytes + WORD;
            role = Role::CompiledCall;
            calls.push((map, span));
        }

        let frames = calls
            .iter()
            .flat_map(|(map, span)| map.places.frames_at(span.place, span.role == Role::NativeCall));
        Some(frames.take(limit.saturating_add(1)).collect())
    }
}
