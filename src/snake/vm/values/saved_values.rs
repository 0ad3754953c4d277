//! A shallow copy of every array, map and object that some values lead to, which can be written back into those objects.

use super::container::Container;
use super::heap::{Heap, ObjectKind, note_stored};
use super::shape::{DICTIONARY, ShapeId};
use super::table::{Key, KeyTable};
use super::{VmValue, tag};
use crate::snake::vm::base::{Fault, VmResult};
use std::cell::Cell;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// The types whose objects hold other values.
const CONTAINERS: tag::Tags = tag::ARRAY | tag::SHAPED | tag::CLOSURE | tag::COPY;
/// In `ObjectHeader::owns`, and only while `SavedValues::add_reachable` runs: the object has been copied.
const IS_COPIED: u8 = 1 << 7;

/// Its owner must have the collector mark `all`, which keeps every object that it has a copy of.
#[derive(Default)]
pub struct SavedValues {
    /// The roots, and then the contents of each object in turn. A dictionary's keys follow its values.
    values: Vec<VmValue>,
    roots: usize,
    objects: Vec<SavedObject>,
}

struct SavedObject {
    object: NonNull<Container>,
    len: u32,
    shape: ShapeId,
}

impl SavedValues {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.values.clear();
        self.objects.clear();
        self.roots = 0;
    }

    pub fn all(&self) -> &[VmValue] {
        &self.values
    }

    /// Gives their positions in `all`.
    #[inline]
    pub fn add_roots(&mut self, cells: &[Cell<VmValue>]) -> VmResult<Range<usize>> {
        let start = self.values.len();
        self.append(cells)?;
        self.roots = self.values.len();
        Ok(start..self.roots)
    }

    #[inline(always)]
    fn append(&mut self, cells: &[Cell<VmValue>]) -> VmResult<()> {
        self.values.try_reserve(cells.len()).map_err(|_| Fault::system_memory())?;
        self.values.extend(cells.iter().map(Cell::get));
        Ok(())
    }

    /// Copies all that the roots lead to. After a failure it is only good for `clear`.
    pub fn add_reachable(&mut self, heap: &Heap) -> VmResult<()> {
        let outcome = self.copy_objects();
        for saved in &self.objects {
            // SAFETY: it has just been reached.
            unsafe { saved.object.as_ref() }.header.owns.update(|owns| owns & !IS_COPIED);
        }
        // The collector may have passed this copy already.
        heap.mark_all(self.values.iter().copied());
        outcome
    }

    /// The values that have been copied serve as the queue of the walk.
    fn copy_objects(&mut self) -> VmResult<()> {
        let mut next = 0;
        while let Some(&value) = self.values.get(next) {
            next += 1;
            if !value.is(CONTAINERS | tag::BLOCK) {
                continue;
            }
            match value.object::<Container>(CONTAINERS) {
                Some(object) => self.copy_object(object)?,
                // It may be only on a stack, and would be used again for another struct once that lets go of it.
                None => note_stored(value),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn copy_object(&mut self, object: NonNull<Container>) -> VmResult<()> {
        // SAFETY: the roots are alive, and so is all that they lead to. Nothing changes during the walk.
        let (container, values, table) = unsafe {
            let container = object.as_ref();
            (container, container.values(), container.table_if_map())
        };
        let header = &container.header;
        if header.owns.get() & IS_COPIED != 0 {
            return Ok(());
        }

        let len = table.map_or(container.len.get(), |table| table.live.get());
        self.objects.try_reserve(1).map_err(|_| Fault::system_memory())?;
        self.objects.push(SavedObject { object, len, shape: header.extra.get() });
        header.owns.update(|owns| owns | IS_COPIED);
        match table {
            None => self.append(values),
            Some(table) => self.append_entries(values, table),
        }
    }

    /// Leaves out the gaps that removals have left.
    fn append_entries(&mut self, values: &[Cell<VmValue>], table: &KeyTable) -> VmResult<()> {
        self.values.try_reserve(2 * table.live.get() as usize).map_err(|_| Fault::system_memory())?;
        let live = (0..values.len()).filter(|&position| table.live_key(position).is_some());
        self.values.extend(live.clone().map(|position| values[position].get()));
        self.values.extend(live.map(|position| table.key(position)));
        Ok(())
    }

    /// Gives each object its saved contents. It does not heed the memory limit. If the system refuses an object its
    /// memory, that one is left empty. The caller may then store the roots with no barrier.
    ///
    /// # Safety
    /// `all` has been kept alive, no script is running, and no object has got another layout since the copy.
    pub unsafe fn write_back(&self, heap: &Heap) -> VmResult<()> {
        heap.mark_all(self.values.iter().copied());
        let mut outcome = Ok(());
        let mut rest = &self.values[self.roots..];
        for &SavedObject { object, len, shape } in &self.objects {
            let mut take = || rest.split_off(..len as usize).expect("each object's contents were saved");
            let values = take();
            // SAFETY: the caller's promise. A class's object has as many values as it had.
            let written = unsafe {
                let container = object.as_ref();
                match container.header.kind {
                    ObjectKind::Closure => Ok(()),
                    ObjectKind::ClassObject => {
                        ptr::copy_nonoverlapping(values.as_ptr(), container.values.get(), values.len());
                        Ok(())
                    }
                    ObjectKind::Map => {
                        let keys = if shape == DICTIONARY { take() } else { &[] };
                        write_map(heap, container, shape, keys, values)
                    }
                    _ => container.replace_values(heap, values),
                }
            };
            if written.is_err() {
                outcome = written;
            }
        }
        outcome
    }
}

/// # Safety
/// The container is a map, and has had this shape with these values. Nothing points into it.
unsafe fn write_map(
    heap: &Heap,
    map: &Container,
    shape: ShapeId,
    keys: &[VmValue],
    values: &[VmValue],
) -> VmResult<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let mut written = if shape == DICTIONARY { write_keys(heap, map, keys) } else { Ok(()) };
        written = written.and_then(|()| map.replace_values(heap, values));
        let shape = if written.is_ok() { shape } else { super::EMPTY_SHAPE };
        if written.is_err() {
            map.len.set(0);
        }
        if shape != DICTIONARY && map.table().is_some() {
            map.set_table(heap, ptr::null_mut());
        }
        map.header.extra.set(shape);
        written
    }
}

/// Gives the map a table with just these keys. Most often it has that already.
///
/// # Safety
/// As for `write_map`.
unsafe fn write_keys(heap: &Heap, map: &Container, keys: &[VmValue]) -> VmResult<()> {
    /// A larger table than this many times what is needed would be slow to clear, and would waste memory.
    const MOST_SPARE_FACTOR: usize = 4;
    let has_keys = |table: &KeyTable| {
        let is_same = |a: VmValue, b: VmValue| a.head() == b.head() && a.bits() == b.bits();
        map.len() == keys.len()
            && (0..keys.len()).all(|position| is_same(table.key(position), keys[position]))
    };
    let needed = KeyTable::capacity_for(keys.len());
    let fits =
        |table: &KeyTable| (keys.len()..=needed * MOST_SPARE_FACTOR).contains(&(table.capacity as usize));

    // SAFETY: the old table is not used once it has been replaced, and the new one has no other owner.
    let table = unsafe {
        match map.table() {
            Some(table) if has_keys(table) => return Ok(()),
            Some(table) if fits(table) => table.clear(),
            _ => map.set_table(heap, KeyTable::allocate(heap, needed)?),
        }
        map.table().expect("it has one now")
    };
    for (position, &key) in keys.iter().enumerate() {
        table.add(Key::of(key).expect("it has been a key"), position);
    }
    Ok(())
}
