//! One thing of the engine's that scripts hold by reference: an object of a declared class, a buffer, or a pending
//! result.

use crate::runtime::base::{Error, Result};
use crate::runtime::layout::{Layout, ObjectKind, ObjectType, check_index};
use crate::runtime::values::{ObjectId, ObjectValue, Value};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

/// `plait_release_function`.
pub type ReleaseFn = unsafe extern "C" fn(*mut c_void);

/// One reference that the engine has given to Plait. Dropping it runs the engine's code.
pub struct Ownership {
    release: Option<ReleaseFn>,
    owner: *mut c_void,
}

// SAFETY: the header says on which threads the release may run.
unsafe impl Send for Ownership {}

impl Ownership {
    /// # Safety
    /// `release` may be called once with `owner`, and does not unwind.
    pub unsafe fn new(release: Option<ReleaseFn>, owner: *mut c_void) -> Self {
        Self { release, owner }
    }

    pub fn none() -> Self {
        Self { release: None, owner: std::ptr::null_mut() }
    }

    /// Whether it keeps the object alive.
    pub fn has_release(&self) -> bool {
        self.release.is_some()
    }

    pub fn owner(&self) -> *mut c_void {
        self.owner
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: `new` vouches for it.
            unsafe { release(self.owner) }
        }
    }
}

/// It stays at one address for as long as it is held, so C, C# and compiled Snake may read its fields in place. Only
/// the game's thread may.
#[repr(C)]
pub struct EngineObject {
    /// The engine's pointer, or 0 once the engine has withdrawn it. With `id` it is laid out as an `ObjectValue`.
    address: Cell<u64>,
    id: ObjectId,
    /// How many elements a buffer has. It is 0 once the buffer is withdrawn, so one comparison checks both.
    length: Cell<usize>,
    is_read_only: bool,
}

impl EngineObject {
    pub const ADDRESS_OFFSET: usize = std::mem::offset_of!(Self, address);
    pub const ID_OFFSET: usize = std::mem::offset_of!(Self, id);
    pub const LENGTH_OFFSET: usize = std::mem::offset_of!(Self, length);
    pub const READ_ONLY_OFFSET: usize = std::mem::offset_of!(Self, is_read_only);

    /// An object whose pointer Plait only hands back.
    pub fn opaque(ty: &'static ObjectType, pointer: NonNull<c_void>) -> Self {
        let address = Cell::new(pointer.as_ptr().expose_provenance() as u64);
        Self { address, id: ObjectId::next(ty), length: Cell::new(0), is_read_only: true }
    }

    /// # Safety
    /// Until the buffer is withdrawn or released, `data` holds `length` elements of its type.
    pub unsafe fn buffer(
        ty: &'static ObjectType,
        data: NonNull<c_void>,
        length: usize,
        is_read_only: bool,
    ) -> Self {
        Self { length: Cell::new(length), is_read_only, ..Self::opaque(ty, data) }
    }

    #[inline]
    pub fn id(&self) -> ObjectId {
        self.id
    }

    #[inline]
    pub fn ty(&self) -> &'static ObjectType {
        self.id.ty()
    }

    #[inline]
    pub fn address(&self) -> u64 {
        self.address.get()
    }

    #[inline]
    pub fn is_withdrawn(&self) -> bool {
        self.address.get() == 0
    }

    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    pub(in crate::runtime) fn withdraw(&self) {
        self.address.set(0);
        self.length.set(0);
    }

    /// The object as the engine and other scripts get it.
    #[inline]
    pub fn value(&self) -> Value<'static> {
        Value::Object(ObjectValue { address: self.address.get(), id: self.id })
    }

    /// How many elements a buffer has.
    #[inline]
    pub fn length(&self) -> Result<usize> {
        if self.is_withdrawn() { Err(Error::script(withdrawn(self.ty()))) } else { Ok(self.length.get()) }
    }

    /// The address and the layout of a buffer's element, which a script counts from `first`. The address is good until
    /// the engine next has control.
    #[inline]
    pub fn element(
        &self,
        index: i64,
        first: i64,
        is_for_writing: bool,
    ) -> Result<(*mut u8, &'static Layout)> {
        let ty = self.ty();
        let ObjectKind::Buffer(layout) = &ty.kind else {
            return Err(Error::script(format!("a {} has no elements", ty.name)));
        };
        let position = check_index(index, first, self.length()?)
            .map_err(|cause| Error::script(format!("{}: {cause}", ty.name)))?;
        if is_for_writing && self.is_read_only {
            return Err(Error::script(format!("the {} is read-only", ty.name)));
        }
        let start = std::ptr::with_exposed_provenance_mut::<u8>(self.address.get() as usize);
        Ok((start.wrapping_add(position * layout.size()), layout))
    }
}

/// Why an object that the engine has withdrawn cannot be used.
#[cold]
pub fn withdrawn(ty: &ObjectType) -> String {
    match ty.kind {
        ObjectKind::Buffer(_) => format!("the engine has withdrawn this {}", ty.name),
        _ => format!("the engine has destroyed this {}", ty.name),
    }
}
