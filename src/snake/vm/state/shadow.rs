//! What the frames of a stack would hold if their code had not been optimized. A stack has this only under a debugger.
//!
//! The optimizer drops the values that nothing reads, and makes code read a constant or an original in place of a copy. A
//! debugger shows them all, but must leave the code as it is, or fuel, the depth of the stack and saved worlds would change.
//! So each frame has a *shadow*, with the registers of the lowered code. The code never reads one until it is edited.

use crate::snake::optimizer::Register;
use crate::snake::vm::code::Progress;
use crate::snake::vm::values::{Heap, VmValue, tag};
use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::Rc;

/// What a register of a shadow holds.
#[derive(Clone, Default)]
pub enum Shadowed {
    #[default]
    Unknown,
    Value(VmValue),
    /// The parts of a string, and the keys and values of a map, that the code never makes.
    Joined(Rc<[VmValue]>),
    Gathered(Rc<[VmValue]>),
}

impl Shadowed {
    /// `VmValue::NONE` is unknown.
    pub fn of(value: VmValue) -> Shadowed {
        if value.tag() == 0 { Shadowed::Unknown } else { Shadowed::Value(value) }
    }

    pub fn value(&self) -> Option<VmValue> {
        if let Shadowed::Value(value) = *self { Some(value) } else { None }
    }

    /// Its value, or else its parts.
    pub fn contents(&self) -> &[VmValue] {
        match self {
            Shadowed::Unknown => &[],
            Shadowed::Value(value) => std::slice::from_ref(value),
            Shadowed::Joined(parts) | Shadowed::Gathered(parts) => parts,
        }
    }
}

pub struct ShadowFrame {
    /// The cells of the real frame.
    cells: std::ops::Range<usize>,
    pub progress: Progress,
    /// The latest line that it has reached, or 0.
    pub line: u32,
    /// How many frames are shown below it, once that has been counted.
    pub depth: Option<u32>,
    /// Whether a debugger has changed a register, and the code may still take something of the old value for granted.
    pub is_edited: bool,
    /// Whether a reload has given the code other constants since it was last used.
    pub has_old_constants: bool,
    /// After the registers come the values that are only kept.
    values: Vec<Shadowed>,
}

impl ShadowFrame {
    /// All its registers are unknown.
    pub fn new(cells: std::ops::Range<usize>, registers: u32, progress: Progress, line: u32) -> ShadowFrame {
        let values = vec![Shadowed::Unknown; registers as usize];
        ShadowFrame { cells, progress, line, depth: None, is_edited: false, has_old_constants: false, values }
    }

    pub fn get(&self, register: Register) -> &Shadowed {
        &self.values[register as usize]
    }

    /// The barrier keeps a struct's block from being used again.
    pub fn set(&mut self, heap: &Heap, register: Register, value: Shadowed) {
        value.contents().iter().for_each(|&part| heap.barrier(part));
        self.values[register as usize] = value;
    }

    /// Keeps a value alive for as long as the frame lasts.
    pub fn keep(&mut self, heap: &Heap, value: VmValue) {
        heap.barrier(value);
        self.values.push(Shadowed::of(value));
    }
}

/// The shadows of one stack, the outermost first. A frame that has not run under the debugger has none.
#[derive(Default)]
pub struct Shadows(OnceCell<Box<RefCell<Vec<ShadowFrame>>>>);

impl Shadows {
    /// That of the frame which starts at this cell.
    pub fn find(&self, base: usize) -> Option<RefMut<'_, ShadowFrame>> {
        let find = |frames: &Vec<ShadowFrame>| match frames.last() {
            Some(last) if last.cells.start == base => Some(frames.len() - 1),
            _ => frames.binary_search_by_key(&base, |frame| frame.cells.start).ok(),
        };
        RefMut::filter_map(self.0.get()?.borrow_mut(), |frames| find(frames).map(|at| &mut frames[at])).ok()
    }

    /// The frame must have none yet.
    pub fn insert(&self, frame: ShadowFrame) -> RefMut<'_, ShadowFrame> {
        RefMut::map(self.0.get_or_init(Box::default).borrow_mut(), |frames| {
            let position = frames.partition_point(|other| other.cells.start < frame.cells.start);
            frames.insert(position, frame);
            &mut frames[position]
        })
    }

    /// The cell at which the innermost frame that has one starts.
    pub fn innermost_base(&self) -> Option<usize> {
        Some(self.0.get()?.borrow().last()?.cells.start)
    }

    /// Drops those of the frames that start at this cell or above.
    pub fn drop_from(&self, base: usize) {
        if let Some(frames) = self.0.get() {
            while frames.borrow_mut().pop_if(|frame| frame.cells.start >= base).is_some() {}
        }
    }

    #[inline]
    pub fn clear(&self) {
        if let Some(frames) = self.0.get() {
            frames.take();
        }
    }

    /// An edit must take effect, with or without a debugger.
    pub fn clear_unless_edited(&self) {
        if !self.has_edits() {
            self.clear();
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.get().is_none_or(|frames| frames.borrow().is_empty())
    }

    #[inline]
    pub fn has_edits(&self) -> bool {
        self.0.get().is_some_and(|frames| frames.borrow().iter().any(|frame| frame.is_edited))
    }

    pub(super) fn mark(&self, heap: &Heap) {
        if let Some(frames) = self.0.get() {
            let frames = frames.borrow();
            let values = frames.iter().flat_map(|frame| &frame.values);
            heap.mark_all(values.flat_map(Shadowed::contents).copied());
        }
    }

    /// Forgets the objects that the real frames do not have. Gives whether there were any.
    pub(super) fn forget_unheld(&self, cells: &[Cell<VmValue>]) -> bool {
        let Some(frames) = self.0.get() else { return false };
        let mut has_forgotten = false;
        for frame in frames.borrow_mut().iter_mut().filter(|frame| !frame.is_edited) {
            let own = cells.get(frame.cells.clone()).unwrap_or_default();
            let is_held = |value: &VmValue| {
                !value.is(tag::HEAP)
                    || value.as_str().is_some_and(|text| text.is_constant())
                    || own.iter().any(|cell| cell.get().is(tag::HEAP) && cell.get().bits() == value.bits())
            };
            for value in frame.values.iter_mut().filter(|value| !value.contents().iter().all(is_held)) {
                *value = Shadowed::Unknown;
                has_forgotten = true;
            }
        }
        has_forgotten
    }
}
