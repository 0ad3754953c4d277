//! The stack of one domain, for the profiler and the debugger.

use crate::csharp::compile::MethodTable;
use crate::csharp::domain::Domain;
use crate::csharp::interop::SharedState;
use crate::csharp::protocol::{
    CoreRequest, CoreRequestKind, HasPlainReply, ListCalledMethods, ListRunningMethods, ListWaitingMethods,
    MethodPlace, PlaceKind, SharedSlice,
};
use crate::runtime::{FrameKind, LanguageToken, StackFrame};
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;

/// A request that is under way, with the scripts that it has called.
#[derive(Clone, Copy)]
struct Run {
    nesting: u32,
    kind: CoreRequestKind,
    /// The request's address.
    request: usize,
    /// The host call that the run before it is in; see `SharedState::host_call_site`.
    outer_site: usize,
}

pub struct Frames {
    /// One for each assembly of scripts, in the order of their loading.
    tables: Vec<MethodTable>,
    /// The outermost first.
    runs: RefCell<Vec<Run>>,
}

impl Frames {
    pub fn new(tables: Vec<MethodTable>) -> Self {
        Self { tables, runs: RefCell::default() }
    }

    /// Keeps a record of a request while `send` sends it.
    #[inline]
    pub fn track<R: CoreRequest, T>(
        &self,
        shared: &SharedState,
        nesting: u32,
        request: &R,
        send: impl FnOnce() -> T,
    ) -> T {
        let site = shared.host_call_site();
        let outer_site = site.load(Relaxed);
        site.store(0, Relaxed);
        let request = std::ptr::from_ref(request).expose_provenance();
        self.runs.borrow_mut().push(Run { nesting, kind: R::KIND, request, outer_site });
        scopeguard::defer! {
            self.runs.borrow_mut().pop();
            site.store(outer_site, Relaxed);
        }
        send()
    }

    /// See `LanguageTools::running_frames`.
    pub fn running(&self, domain: &Domain, shared: &SharedState, limit: usize) -> Vec<StackFrame> {
        let runs = self.runs.borrow().clone();
        if runs.is_empty() || domain.is_reply_in_use() {
            return Vec::new();
        }

        let on_stack = self.walk_stack(domain, limit);
        let mut frames = Vec::new();
        let mut site = shared.host_call_site().load(Relaxed);
        let mut is_walked = true;
        for (index, run) in (0..).zip(runs.iter().rev()) {
            let is_in_engine = site != 0 && !(index == 0 && shared.is_taking_sample());
            is_walked &= !is_in_engine || domain.clr().can_walk_past_host_calls();
            let walked = on_stack.iter().filter(|place| is_walked && place.run == index);

            frames.extend(domain.host_function_at(site).map(|name| host_frame(name, run.nesting)));
            let places = places_of_run(domain, run, walked.copied().collect(), limit);
            frames.extend(self.describe(&places, run.nesting));
            if frames.len() >= limit {
                break;
            }
            site = run.outer_site;
        }
        frames.truncate(limit);
        frames
    }

    /// See `LanguageTools::waiting_frames`.
    pub fn waiting(&self, domain: &Domain, coroutine: LanguageToken, limit: usize) -> Vec<StackFrame> {
        if domain.is_reply_in_use() {
            return Vec::new();
        }
        let places = list_places(limit, |room| count(domain, &ListWaitingMethods { coroutine, room }));
        self.describe(&places, 0)
    }

    fn walk_stack(&self, domain: &Domain, limit: usize) -> Vec<MethodPlace> {
        let assemblies: Vec<_> = self.tables.iter().map(|table| table.assembly_name.as_str()).collect();
        let walked = domain.clr().running_methods(&assemblies, limit);
        walked.unwrap_or_else(|| list_places(limit, |room| count(domain, &ListRunningMethods { room })))
    }

    fn describe(&self, places: &[MethodPlace], nesting: u32) -> Vec<StackFrame> {
        let mut frames: Vec<StackFrame> = Vec::with_capacity(places.len());
        for place in places {
            // Code from a console has no table.
            let table = self.tables.get(place.assembly_index as usize);
            let Some(method) = table.and_then(|table| table.method(place.token)) else { continue };
            if method.is_async_stub && frames.last().is_some_and(|callee| callee.function == method.name) {
                continue;
            }
            frames.push(StackFrame {
                kind: FrameKind::Script,
                function: method.name.clone(),
                file: method.file.to_string(),
                line: method.line_at(place),
                first_line: method.first_line,
                nesting,
            });
        }
        frames
    }
}

/// Adds what the stack does not show to the methods that it has for a run. A short method takes no sample of its own,
/// and so has just returned. And the iterators that a coroutine is inside have never been on the stack together.
fn places_of_run(domain: &Domain, run: &Run, mut places: Vec<MethodPlace>, limit: usize) -> Vec<MethodPlace> {
    if !places.is_empty() && run.kind != CoreRequestKind::ResumeCoroutine {
        return places;
    }
    let (kind, request) = (run.kind, run.request);
    let called = list_places(limit, |room| count(domain, &ListCalledMethods { kind, request, room }));
    let on_stack = usize::from(!places.is_empty());
    places.extend(called.into_iter().skip(on_stack));
    places
}

fn host_frame(name: &str, nesting: u32) -> StackFrame {
    StackFrame {
        kind: FrameKind::Host,
        function: name.into(),
        file: String::new(),
        line: 0,
        first_line: 0,
        nesting,
    }
}

/// A request that fails has listed nothing.
fn count(domain: &Domain, request: &impl HasPlainReply<usize>) -> usize {
    domain.send(request).unwrap_or(0)
}

/// Has `list` fill some room and give a count, with more room each time that it uses it all.
fn list_places(limit: usize, list: impl Fn(SharedSlice<Cell<MethodPlace>>) -> usize) -> Vec<MethodPlace> {
    const FIRST_ROOM: usize = 256;
    const GROWTH: usize = 16;
    const BLANK: MethodPlace =
        MethodPlace { assembly_index: 0, token: 0, kind: PlaceKind::Start, position: 0, run: 0 };

    let mut places = vec![BLANK; limit.min(FIRST_ROOM)];
    loop {
        let count = list(Cell::from_mut(places.as_mut_slice()).as_slice_of_cells().into());
        if count < places.len() || count >= limit {
            places.truncate(count);
            return places;
        }
        places.resize(limit.min(count * GROWTH), BLANK);
    }
}
