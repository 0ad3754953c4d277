//! The classes and the callees that instructions have met: the type feedback that an instruction has no room for.

use super::{FunctionCell, VmInstruction};
use crate::snake::vm::values::ShapeId;
use std::cell::{OnceCell, RefCell};

/// An instruction keeps no more than this many.
pub const MOST_SIGHTINGS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Sighting {
    /// The layout of an object whose member it has named.
    Class(ShapeId),
    /// The function behind a value that it has called.
    Callee(*const FunctionCell),
}

/// Each with the number of times that it has been met.
pub type SightingCounts = Vec<(Sighting, u32)>;

/// Those of each of a function's instructions. A function that has had none takes no memory.
#[derive(Default)]
pub struct Sightings(OnceCell<Box<[RefCell<SightingCounts>]>>);

impl VmInstruction {
    #[inline(never)]
    pub fn record_sighting(&self, sighting: Sighting) {
        let function = self.function();
        let all = function.sightings.0.get_or_init(|| vec![RefCell::default(); function.code().len()].into());
        let counts = &mut *all[self.index()].borrow_mut();
        if let Some((_, count)) = counts.iter_mut().find(|(known, _)| *known == sighting) {
            *count = count.saturating_add(1);
        } else if counts.len() < MOST_SIGHTINGS {
            counts.push((sighting, 1));
        }
    }

    pub fn sightings(&self) -> SightingCounts {
        self.function().sightings.0.get().map_or_else(Vec::new, |all| all[self.index()].borrow().clone())
    }
}
