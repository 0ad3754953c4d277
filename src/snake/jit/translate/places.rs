//! Noting which function and line each instruction of the IR comes from.

use super::Translator;
use crate::snake::jit::code_map::{Place, PlaceId, Places};
use crate::snake::jit::profile::JitJob;
use crate::snake::vm::machine::FunctionLabel;
use foldhash::HashMap;

pub struct PlaceTable {
    pub places: Places,
    ids: HashMap<Place, PlaceId>,
}

impl PlaceTable {
    /// The first functions are the job's bodies, and the first place is the entry point.
    pub fn new(job: &JitJob) -> PlaceTable {
        let functions = job.bodies.iter().map(|body| body.label.clone()).collect();
        let mut table =
            PlaceTable { places: Places { functions, places: Vec::new() }, ids: HashMap::default() };
        let root = &job.bodies[0];
        let line = match root.range.start {
            0 => root.label.first_line,
            start => root.ir.instructions[start].position.line,
        };
        table.id_of(Place { function: 0, line, caller: None, callee: None });
        table
    }

    fn index_of(&mut self, function: &FunctionLabel) -> u32 {
        let functions = &mut self.places.functions;
        let known = functions.iter().position(|known| known == function);
        known.unwrap_or_else(|| {
            functions.push(function.clone());
            functions.len() - 1
        }) as u32
    }

    fn id_of(&mut self, place: Place) -> PlaceId {
        *self.ids.entry(place).or_insert_with(|| {
            self.places.places.push(place);
            self.places.places.len() as PlaceId - 1
        })
    }
}

impl Translator<'_> {
    /// What is emitted from now on belongs to the current instruction.
    pub(super) fn mark_place(&mut self) {
        let callee = self.feedback().native_callee.as_ref().map(|callee| self.places.index_of(callee));
        let (function, caller) = (self.frame().body as u32, self.frame().caller);
        let id = self.places.id_of(Place { function, line: self.ir().position.line, caller, callee });
        self.emit.set_place(id);
    }
}
