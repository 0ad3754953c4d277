//! Marking: finding every object that can be reached, a little at a time.

use super::{BlockObject, GRAIN, Heap, ObjectHeader, ObjectKind, PINNED, note_stored};
use crate::snake::vm::values::{AppendedStr, Container, VmValue, tag};
use std::ops::Range;
use std::ptr::NonNull;

/// Objects with more values than this are scanned a piece at a time.
const PIECE: usize = 512;
/// What a piece costs if it leads to no new object, and so to no cache miss.
const FRUITLESS_PIECE_COST: usize = PIECE / 4;
/// Cycles take turns among this many marks. With three, a full collection can abandon a cycle: its own mark is
/// neither that cycle's nor the one before's.
const COLORS: u8 = 3;

#[derive(Default)]
pub struct HeapMarker {
    /// Which mark the latest cycle uses.
    color: u8,
    /// Marked objects whose values are still to be scanned.
    gray: Vec<NonNull<Container>>,
    /// Large objects, each with the number of values at its start that are still to be scanned.
    pieces: Vec<(NonNull<Container>, usize)>,
    pub marked_bytes: usize,
}

impl HeapMarker {
    /// Starts again with the next mark, which no object has.
    pub fn restart(&mut self) {
        self.color = (self.color + 1) % COLORS;
        self.gray.clear();
        self.pieces.clear();
        self.marked_bytes = 0;
    }

    pub fn mark_byte(&self) -> u8 {
        1 << self.color
    }

    #[inline(always)]
    fn mark(&mut self, value: VmValue, mark: u8) {
        let Some(object) = value.object::<ObjectHeader>(tag::HEAP) else { return };
        // SAFETY: only live values are marked.
        let header = unsafe { object.as_ref() };
        if header.mark.get() & mark != 0 {
            return;
        }

        header.mark.set(mark);
        self.marked_bytes += header.grains as usize * GRAIN;
        if matches!(
            header.kind,
            ObjectKind::Array | ObjectKind::Map | ObjectKind::ClassObject | ObjectKind::Closure
        ) {
            self.gray.push(object.cast());
        } else if header.grains == 0 {
            self.marked_bytes += bytes_outside_pages(value);
        } else if header.kind == ObjectKind::Appended {
            self.mark_text_buffer(object.cast(), mark);
        }
    }

    #[cold]
    fn mark_text_buffer(&mut self, string: NonNull<AppendedStr>, mark: u8) {
        // SAFETY: only live values are marked, and a string keeps its buffer alive.
        let buffer = unsafe { string.as_ref().buffer.as_ref() };
        if buffer.header.mark.replace(mark) != mark {
            self.marked_bytes += buffer.size();
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: &Container, range: Range<usize>, mark: u8) {
        // SAFETY: no object changes during an increment.
        let (values, table) = unsafe { (object.values(), object.table_if_map()) };
        for value in &values[range.clone()] {
            self.mark(value.get(), mark);
        }
        if let Some(table) = table {
            for index in range {
                self.mark(table.key(index), mark);
            }
        }
    }

    /// Scans gray objects until none is left, or for about `work` values. Gives what is left of `work`, which is 0
    /// unless all have been scanned.
    pub fn scan_gray(&mut self, mut work: usize) -> usize {
        let mark = self.mark_byte();
        while work > 0 {
            let cost = if let Some(pointer) = self.gray.pop() {
                // SAFETY: a marked object is not freed during its cycle.
                let object = unsafe { pointer.as_ref() };
                self.marked_bytes += object.owned_bytes();
                if object.len() > PIECE {
                    self.pieces.push((pointer, object.len()));
                    continue;
                }
                self.scan(object, 0..object.len(), mark);
                object.len()
            } else if let Some((pointer, end)) = self.pieces.pop() {
                self.scan_piece(pointer, end, mark)
            } else {
                break;
            };
            work = work.saturating_sub(cost.max(1));
        }
        work
    }

    /// Scans the piece that ends at `end`, and gives its cost. Pieces go from the end of the object down, so that
    /// values which a removal moves toward the start are not missed.
    fn scan_piece(&mut self, pointer: NonNull<Container>, end: usize, mark: u8) -> usize {
        // SAFETY: a marked object is not freed during its cycle.
        let object = unsafe { pointer.as_ref() };
        let end = end.min(object.len());
        let start = end.saturating_sub(PIECE);
        if start > 0 {
            self.pieces.push((pointer, start));
        }

        let marked_before = self.marked_bytes;
        self.scan(object, start..end, mark);
        if marked_before == self.marked_bytes { FRUITLESS_PIECE_COST } else { PIECE }
    }
}

/// The size of a leaf that is too large for a page.
#[cold]
fn bytes_outside_pages(value: VmValue) -> usize {
    match value.object::<BlockObject>(tag::BLOCK) {
        // SAFETY: only live values are marked.
        Some(block) => unsafe { block.as_ref() }.kind().bytes(),
        None => value.as_str().map_or(0, |text| text.len()),
    }
}

fn set_leaf_mark(value: VmValue, mark: u8) {
    if let Some(object) = value.object::<ObjectHeader>(tag::STRING | tag::VECTOR) {
        // SAFETY: the object is alive (see `VmValue`).
        unsafe { object.as_ref() }.mark.set(mark);
    }
}

impl Heap {
    /// Must be called with every value that is stored into an existing object or a top-level variable.
    #[inline(always)]
    pub fn barrier(&self, value: VmValue) {
        if value.is(self.barrier_tags.get()) {
            self.note_store(value);
        }
    }

    #[inline(always)]
    pub fn is_marking(&self) -> bool {
        self.marking.get() != 0
    }

    #[cold]
    fn note_store(&self, value: VmValue) {
        note_stored(value);
        self.mark_all([value]);
    }

    /// Starts or ends marking, with 0 for the end.
    pub(super) fn set_marking(&self, mark: u8) {
        self.marking.set(mark);
        self.barrier_tags.set(if mark == 0 { tag::BLOCK } else { tag::HEAP });
    }

    /// Marks these values, if a cycle is marking.
    pub fn mark_all(&self, values: impl IntoIterator<Item = VmValue>) {
        if self.is_marking() {
            let mut marker = self.marker.borrow_mut();
            let mark = self.marking.get();
            for value in values {
                marker.mark(value, mark);
            }
        }
    }

    /// Must be called when the values of `object` have moved one place toward its end.
    pub fn barrier_for_insertion(&self, object: NonNull<Container>) {
        if self.is_marking() {
            for (other, end) in &mut self.marker.borrow_mut().pieces {
                if *other == object {
                    *end += 1;
                }
            }
        }
    }

    /// Keeps a string or a wide vector alive with nothing referring to it.
    pub fn pin(&self, value: VmValue) {
        set_leaf_mark(value, PINNED);
    }

    /// Makes a pinned object an ordinary one, which survives at least the cycle in progress.
    ///
    /// # Safety
    /// From now on it is used only as any other value is: code does not hold its address.
    pub unsafe fn unpin(&self, value: VmValue) {
        set_leaf_mark(value, self.marker.borrow().mark_byte());
    }

    /// Marks these values and all that they reach, and gives the bytes of what had not been marked before.
    pub fn weigh(&self, values: impl IntoIterator<Item = VmValue>) -> usize {
        let before = self.marker.borrow().marked_bytes;
        self.mark_all(values);
        let mut marker = self.marker.borrow_mut();
        marker.scan_gray(usize::MAX);
        marker.marked_bytes - before
    }

    /// Whether the value is an object with values in it that the marking in progress has reached.
    pub fn has_reached(&self, value: VmValue) -> bool {
        let Some(object) = value.object::<ObjectHeader>(tag::ARRAY | tag::SHAPED | tag::CLOSURE) else {
            return false;
        };
        // SAFETY: the object is alive (see `VmValue`).
        let header = unsafe { object.as_ref() };
        header.mark.get() & self.marking.get() != 0
    }
}
