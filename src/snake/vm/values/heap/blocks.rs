//! Blocks: the objects behind structs and queries. Most are dropped a moment after they are made, so they are used
//! again without waiting for a collection.
//!
//! A block is an ordinary object that refers to no other. What is special is a list of the *young* ones. A young block
//! that has never been stored in an object or a variable, which the barrier notices, can be only on a stack. So a look
//! at the running stacks tells which are dead, and those go to the free list of their kind. A task holds those on its
//! stack for as long as it is paused.
//!
//! The collector knows nothing of this. Both lists are emptied when its marking ends, and it frees what was on them.

use super::{Heap, ObjectHeader};
use crate::runtime::{FieldType, Layout, StructType};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::values::{VmValue, tag};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// The young blocks are looked through each time that this many bytes of them have been made...
const LEAST_BYTES_BETWEEN_LOOKS: usize = 8 << 10;
/// ...or this many for each value and block that the last look passed, so that deep stacks cost no more for each block.
const BYTES_FOR_EACH_VISIT: usize = 16;

/// In a block's `ObjectHeader::extra`: the bit that says that it has been stored, and what each hold adds.
const IS_STORED: u32 = 1;
const ONE_HOLD: u32 = 2;

/// Its data follows it. That of a free block begins with the address of the next.
#[repr(C, align(16))]
pub struct BlockObject {
    header: ObjectHeader,
    kind: NonNull<BlockKind>,
}

/// The blocks of one layout. It lives as long as its heap.
pub struct BlockKind {
    pub layout: Layout,
    pub size: usize,
    free: Cell<*mut BlockObject>,
}

impl BlockObject {
    /// Where compiled code finds its kind.
    pub const KIND_OFFSET: usize = std::mem::offset_of!(Self, kind);

    #[inline(always)]
    pub fn kind<'a>(&self) -> &'a BlockKind {
        // SAFETY: no value outlives its heap.
        unsafe { self.kind.as_ref() }
    }

    #[inline(always)]
    pub fn data(block: NonNull<Self>) -> *mut u8 {
        block.as_ptr().wrapping_add(1).cast()
    }
}

impl BlockKind {
    fn new(layout: Layout) -> Box<Self> {
        Box::new(Self { size: layout.size(), layout, free: Cell::new(ptr::null_mut()) })
    }

    /// The size of one of its objects.
    #[inline(always)]
    pub(super) fn bytes(&self) -> usize {
        size_of::<BlockObject>() + self.size.max(size_of::<usize>())
    }
}

pub struct Blocks {
    /// By `TypeNumber`.
    struct_kinds: RefCell<Vec<Option<Box<BlockKind>>>>,
    /// By the address of the element's layout, which the kind keeps, and the length. For words the address is 0.
    array_kinds: RefCell<HashMap<(usize, usize), Box<BlockKind>>>,
    young: RefCell<Vec<NonNull<BlockObject>>>,
    /// The bytes of all the blocks that have ever been handed out, and their count at which the next look is due.
    made_bytes: Cell<u64>,
    next_look: Cell<u64>,
}

impl Default for Blocks {
    fn default() -> Self {
        Self {
            struct_kinds: RefCell::default(),
            array_kinds: RefCell::default(),
            young: RefCell::default(),
            made_bytes: Cell::new(0),
            next_look: Cell::new(LEAST_BYTES_BETWEEN_LOOKS as u64),
        }
    }
}

impl Blocks {
    /// Leaves every block to the collector.
    pub fn forget_all(&self) {
        self.young.borrow_mut().clear();
        for kind in self.struct_kinds.borrow().iter().flatten().chain(self.array_kinds.borrow().values()) {
            kind.free.set(ptr::null_mut());
        }
    }
}

/// The word that says what keeps a block from being used again, if the value is one.
#[inline(always)]
fn keepers_of<'a>(value: VmValue) -> Option<&'a Cell<u32>> {
    // SAFETY: the object is alive, or is left over on a stack, whose cells are always safe to mark.
    value.object::<ObjectHeader>(tag::BLOCK).map(|header| &unsafe { header.as_ref() }.extra)
}

/// If the value is a block, it is never used again for another.
#[inline(always)]
pub fn note_stored(value: VmValue) {
    if let Some(keepers) = keepers_of(value) {
        keepers.set(keepers.get() | IS_STORED);
    }
}

impl Heap {
    /// `None` unless `kind_of_struct` has been asked for it.
    #[inline(always)]
    pub fn known_kind_of_struct(&self, ty: &StructType) -> Option<&BlockKind> {
        let kinds = self.blocks.struct_kinds.borrow();
        // SAFETY: the box stays in the table.
        kinds.get(ty.number.index())?.as_deref().map(|kind| unsafe { &*ptr::from_ref(kind) })
    }

    #[inline]
    pub fn kind_of_struct(&self, ty: &'static StructType) -> &BlockKind {
        self.known_kind_of_struct(ty).unwrap_or_else(|| self.add_kind_of_struct(ty))
    }

    #[cold]
    fn add_kind_of_struct(&self, ty: &'static StructType) -> &BlockKind {
        let kinds = &mut *self.blocks.struct_kinds.borrow_mut();
        if kinds.len() <= ty.number.index() {
            kinds.resize_with(ty.number.index() + 1, || None);
        }
        let kind = kinds[ty.number.index()].insert(BlockKind::new(Layout::Struct(ty)));
        // SAFETY: the box stays in the table.
        unsafe { &*ptr::from_ref(&**kind) }
    }

    /// The layout is that of a struct or an array.
    #[inline]
    pub(in crate::snake::vm::values) fn kind_of_layout(&self, layout: &Layout) -> &BlockKind {
        match layout {
            Layout::Struct(ty) => self.kind_of_struct(ty),
            Layout::Array(element, length) => {
                self.array_kind((Arc::as_ptr(element) as usize, *length), || layout.clone())
            }
            Layout::Scalar(_) | Layout::Enum(..) => unreachable!("a single value needs no block"),
        }
    }

    /// A kind with room for at least this many words.
    pub(in crate::snake::vm::values) fn kind_for_words(&self, count: usize) -> &BlockKind {
        let room = count.next_power_of_two();
        self.array_kind((0, room), || Layout::Array(Arc::new(Layout::Scalar(FieldType::U64)), room))
    }

    fn array_kind(&self, key: (usize, usize), layout: impl FnOnce() -> Layout) -> &BlockKind {
        let kinds = &mut *self.blocks.array_kinds.borrow_mut();
        let kind = kinds.entry(key).or_insert_with(|| BlockKind::new(layout()));
        // SAFETY: the box stays in the table.
        unsafe { &*ptr::from_ref(&**kind) }
    }

    /// A block whose data the caller fills in.
    #[inline(always)]
    pub(in crate::snake::vm::values) fn new_block(&self, kind: &BlockKind) -> VmResult<NonNull<BlockObject>> {
        let block = match NonNull::new(kind.free.get()) {
            Some(block) => {
                // SAFETY: `recycle` has put the next one's address there.
                kind.free.set(unsafe { BlockObject::data(block).cast::<*mut BlockObject>().read() });
                block
            }
            None => self.allocate_block(kind)?,
        };

        self.blocks.young.borrow_mut().push(block);
        self.blocks.made_bytes.set(self.blocks.made_bytes.get() + kind.bytes() as u64);
        if self.wants_recycling() {
            self.ask_for_poll();
        }
        Ok(block)
    }

    #[inline(never)]
    fn allocate_block(&self, kind: &BlockKind) -> VmResult<NonNull<BlockObject>> {
        self.admit(kind.bytes())?;
        let block = self.allocate_leaf::<BlockObject>(kind.bytes())?;
        // SAFETY: the object is new and large enough.
        unsafe { (&raw mut (*block.as_ptr()).kind).write(kind.into()) };
        Ok(block)
    }

    /// A number that changes whenever a block is made.
    #[inline]
    pub fn block_count(&self) -> u64 {
        self.blocks.made_bytes.get()
    }

    #[inline(always)]
    pub fn wants_recycling(&self) -> bool {
        self.blocks.made_bytes.get() >= self.blocks.next_look.get()
    }

    /// Keeps the blocks in these cells from being used again. Gives whether there are any.
    pub fn hold_blocks(&self, cells: &[Cell<VmValue>]) -> bool {
        let mut has_any = false;
        for keepers in cells.iter().filter_map(|cell| keepers_of(cell.get())) {
            keepers.set(keepers.get() + ONE_HOLD);
            has_any = true;
        }
        has_any
    }

    /// # Safety
    /// This ends one `hold_blocks` of these cells, none of which has been given another block since.
    pub unsafe fn release_blocks(&self, cells: &[Cell<VmValue>]) {
        for keepers in cells.iter().filter_map(|cell| keepers_of(cell.get())) {
            keepers.set(keepers.get() - ONE_HOLD);
        }
    }

    /// Frees the young blocks that have been neither stored nor held. Holding them took a look at `visited` values.
    ///
    /// # Safety
    /// None of those is used again.
    pub unsafe fn recycle(&self, visited: usize) {
        let young = &mut *self.blocks.young.borrow_mut();
        young.retain(|&block| {
            // SAFETY: the collector frees no block that is on this list.
            let object = unsafe { block.as_ref() };
            let keepers = object.header.extra.get();
            if keepers == 0 {
                let next = object.kind().free.replace(block.as_ptr());
                // SAFETY: the caller's promise, and every block has room for an address.
                unsafe { BlockObject::data(block).cast::<*mut BlockObject>().write(next) };
            }
            keepers != 0 && keepers & IS_STORED == 0
        });

        let allowance = ((visited + young.len()) * BYTES_FOR_EACH_VISIT).max(LEAST_BYTES_BETWEEN_LOOKS);
        self.blocks.next_look.set(self.blocks.made_bytes.get() + allowance as u64);
    }
}
