//! What `entities_with` gives: the entities that had some components when it was called.

use super::{BlockObject, Heap, VmValue, tag};
use crate::runtime::Entity;
use crate::snake::vm::base::VmResult;
use std::ptr::NonNull;

/// The words before the components and the entities, which count each of those.
const COUNTS: usize = 2;

/// A reference to a query, which never changes. It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy)]
pub struct Query(NonNull<BlockObject>);

impl Query {
    /// The components are indices into `Api::components`.
    pub fn new(heap: &Heap, components: &[usize], entities: &[Entity]) -> VmResult<Query> {
        let block = heap.new_block(heap.kind_for_words(COUNTS + components.len() + entities.len()))?;
        let counts: [usize; COUNTS] = [components.len(), entities.len()];
        let words =
            counts.iter().chain(components).map(|&number| number as u64).chain(entities.iter().copied());
        for (index, word) in words.enumerate() {
            // SAFETY: the block is new, and has room for them all.
            unsafe { BlockObject::data(block).cast::<u64>().add(index).write(word) };
        }
        Ok(Query(block))
    }

    fn components_and_entities(&self) -> (&[u64], &[Entity]) {
        // SAFETY: the object is alive (see `VmValue`), and is as `new` wrote it.
        unsafe {
            let words = BlockObject::data(self.0).cast::<u64>();
            let [components, entities] = words.cast::<[u64; COUNTS]>().read().map(|count| count as usize);
            std::slice::from_raw_parts(words.add(COUNTS), components + entities).split_at(components)
        }
    }

    pub fn components(&self) -> impl Iterator<Item = usize> {
        self.components_and_entities().0.iter().map(|&index| index as usize)
    }

    pub fn entities(&self) -> &[Entity] {
        self.components_and_entities().1
    }
}

impl From<Query> for VmValue {
    fn from(query: Query) -> VmValue {
        // SAFETY: the object is a live query.
        unsafe { VmValue::raw(tag::QUERY, query.0.as_ptr() as u64) }
    }
}

impl VmValue {
    #[inline(always)]
    pub fn as_query(self) -> Option<Query> {
        self.object(tag::QUERY).map(Query)
    }
}
