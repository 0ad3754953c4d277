//! Closures, and methods that have been taken as values. Only a reload changes one once it is made.

use super::{Container, Heap, ObjectKind, VmValue, load_value, tag};
use crate::snake::vm::base::VmResult;
use std::ptr::NonNull;

/// In `ObjectHeader::extra`.
const IS_METHOD: u32 = 1;

/// A reference to one. Its first value is a `tag::FUNCTION`, and the others are its captures or the method's object.
/// It stays good for as long as a `VmValue` would.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Closure(NonNull<Container>);

impl Closure {
    /// `value` gives the function, and then each capture.
    ///
    /// # Safety
    /// Every version of the function is a closure with that many captures.
    #[inline(always)]
    pub unsafe fn new(
        heap: &Heap,
        captures: usize,
        value: impl FnMut(usize) -> VmValue,
    ) -> VmResult<Closure> {
        Container::filled(heap, ObjectKind::Closure, 0, 1 + captures, value).map(Closure)
    }

    /// # Safety
    /// Every version of the function is a method.
    pub unsafe fn of_method(heap: &Heap, function: VmValue, object: VmValue) -> VmResult<Closure> {
        Container::filled(heap, ObjectKind::Closure, IS_METHOD, 2, |index| [function, object][index])
            .map(Closure)
    }

    #[inline(always)]
    fn container(&self) -> &Container {
        // SAFETY: the object is alive (see `VmValue`).
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn function(self) -> VmValue {
        // SAFETY: each has that value.
        unsafe { load_value(self.container().values.get()) }
    }

    #[inline(always)]
    pub fn capture(self, index: usize) -> VmValue {
        self.container().value(1 + index)
    }

    /// Its captures, or the method's object.
    pub fn captures(self) -> impl Iterator<Item = VmValue> {
        (0..self.container().len() - 1).map(move |index| self.capture(index))
    }

    /// Puts an object in the place of a capture, which is another of the same kind and layout.
    pub fn replace_capture(self, heap: &Heap, index: usize, object: VmValue) {
        assert!(self.capture(index).tag() == object.tag());
        self.set_capture(heap, index, object);
    }

    /// For a closure that is being loaded. A method's object must stay one.
    pub fn set_capture(self, heap: &Heap, index: usize, value: VmValue) {
        assert!(self.object().is_none() || value.is(tag::CLASS_OBJECT));
        self.container().replace(1 + index, value);
        heap.barrier(value);
    }

    /// The object, if it is a method.
    #[inline(always)]
    pub fn object(self) -> Option<VmValue> {
        (self.container().header.extra.get() == IS_METHOD).then(|| self.capture(0))
    }

    /// What its function gets as its last parameter.
    #[inline(always)]
    pub fn hidden_argument(self) -> VmValue {
        self.object().unwrap_or(self.into())
    }
}

impl From<Closure> for VmValue {
    #[inline(always)]
    fn from(closure: Closure) -> VmValue {
        // SAFETY: it is a live closure.
        unsafe { VmValue::raw(tag::CLOSURE, closure.0.as_ptr() as u64) }
    }
}

impl VmValue {
    #[inline(always)]
    pub fn as_closure(self) -> Option<Closure> {
        self.object(tag::CLOSURE).map(Closure)
    }

    /// Two function values are the same if this is. One method of one object is, however often it has been taken.
    pub fn function_identity(self) -> [u64; 2] {
        match self.as_closure() {
            Some(method) if let Some(object) = method.object() => [method.function().bits(), object.bits()],
            _ => [self.bits(), self.head()],
        }
    }
}
