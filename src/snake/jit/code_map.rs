//! Which function and line each instruction of compiled code belongs to.
//!
//! A map refers to no script, so it may be read whatever has been freed.

use crate::runtime::StackFrame;
use crate::snake::vm::machine::FunctionLabel;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::SourceLoc;
use std::ops::Range;

/// An index into `Places::places`.
pub type PlaceId = u32;

/// Where the code begins. Whatever belongs to no instruction of the script is there too.
pub const ENTRY_PLACE: PlaceId = 0;

/// One line of the compiled function, or of one inlined copy of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    /// An index into `Places::functions`.
    pub function: u32,
    pub line: u32,
    /// The call that the function is inlined at.
    pub caller: Option<PlaceId>,
    /// The host function or the built-in that it calls, as an index into `Places::functions`.
    pub callee: Option<u32>,
}

#[derive(Default)]
pub struct Places {
    pub functions: Vec<FunctionLabel>,
    pub places: Vec<Place>,
}

impl Places {
    pub fn at(&self, id: PlaceId) -> Place {
        self.places[id as usize]
    }

    pub fn function_at(&self, id: PlaceId) -> &FunctionLabel {
        &self.functions[self.at(id).function as usize]
    }

    /// The place, and then each call that it is inlined at.
    pub fn outwards_from(&self, id: PlaceId) -> impl Iterator<Item = PlaceId> {
        std::iter::successors(Some(id), |&id| self.at(id).caller)
    }

    /// Innermost first. `is_in_callee` says that a native function has been called from there.
    pub fn frames_at(&self, id: PlaceId, is_in_callee: bool) -> impl Iterator<Item = StackFrame> {
        let callee = self.at(id).callee.filter(|_| is_in_callee);
        let callee = callee.map(|callee| self.functions[callee as usize].at(0));
        callee.into_iter().chain(self.outwards_from(id).map(|id| self.function_at(id).at(self.at(id).line)))
    }
}

/// What some machine instructions do. A walk of the native stack trusts only the return addresses of calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Work,
    /// A call of a helper or of the engine.
    NativeCall,
    /// A call of other compiled code.
    CompiledCall,
}

const ROLES: [Role; 3] = [Role::Work, Role::NativeCall, Role::CompiledCall];

impl Role {
    /// The number that Cranelift carries from its IR to the machine code.
    pub fn at(self, place: PlaceId) -> SourceLoc {
        SourceLoc::new(place * ROLES.len() as u32 + self as u32)
    }
}

/// The instructions from one offset to that of the next span.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u32,
    pub place: PlaceId,
    pub role: Role,
}

pub struct CodeMap {
    pub addresses: Range<usize>,
    /// From the stack pointer up to the frame pointer, once the prologue has run.
    pub frame_bytes: usize,
    pub places: Places,
    /// In order, from offset 0 on.
    spans: Box<[Span]>,
}

impl CodeMap {
    pub fn new(address: usize, compiled: &CompiledCode, places: Places) -> CodeMap {
        let mut spans = vec![Span { start: 0, place: ENTRY_PLACE, role: Role::Work }];
        let mut push = |span: Span| {
            spans.pop_if(|last| last.start == span.start);
            if spans.last().is_none_or(|last| (last.place, last.role) != (span.place, span.role)) {
                spans.push(span);
            }
        };
        // What Cranelift has added or rewritten has no location, and counts as more of what came before it.
        for range in compiled.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default()) {
            let place = range.loc.bits() / ROLES.len() as u32;
            push(Span { start: range.start, place, role: ROLES[range.loc.bits() as usize % ROLES.len()] });
            push(Span { start: range.end, place, role: Role::Work });
        }

        let layout = compiled.buffer.frame_layout();
        CodeMap {
            addresses: address..address + compiled.code_buffer().len(),
            frame_bytes: layout.map_or(0, |layout| layout.frame_to_fp_offset as usize),
            places,
            spans: spans.into(),
        }
    }

    /// `None` for an address outside the code.
    pub fn span_at(&self, address: usize) -> Option<Span> {
        let offset = self.addresses.contains(&address).then(|| (address - self.addresses.start) as u32)?;
        Some(self.spans[self.spans.partition_point(|span| span.start <= offset) - 1])
    }

    /// The offsets of each stretch of the code that has one place, in order.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux's tools take lines"))]
    pub fn stretches(&self) -> impl Iterator<Item = (Range<u32>, PlaceId)> {
        let mut firsts = self.spans.chunk_by(|a, b| a.place == b.place).map(|spans| spans[0]).peekable();
        let stretches = std::iter::from_fn(move || {
            let span = firsts.next()?;
            let end = firsts.peek().map_or(self.addresses.len() as u32, |next| next.start);
            Some((span.start..end, span.place))
        });
        stretches.filter(|(offsets, _)| !offsets.is_empty())
    }
}
