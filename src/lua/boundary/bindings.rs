//! What a snapshot keeps of the bindings of types, which point into the heap as it does to them.
//!
//! Declarations do not change while there is a snapshot. But an array, a buffer or a pending result is bound when a
//! script first meets it, so each snapshot holds those that its heap knows.

use crate::lua::boundary::components::ComponentBinding;
use crate::lua::boundary::declarations::BoundDeclarations;
use crate::lua::boundary::objects::ObjectBinding;
use crate::lua::boundary::structs::StructBinding;
use crate::lua::ffi::handles::StructHandle;
use std::ffi::c_void;
use std::rc::Rc;

#[derive(Default)]
pub struct SavedBindings {
    structs: Vec<SavedStruct>,
    objects: Vec<Rc<ObjectBinding>>,
    components: Vec<SavedComponent>,
}

struct SavedStruct {
    binding: Rc<StructBinding>,
    spare: *mut StructHandle,
    borrower: *const c_void,
    borrowed_slot: isize,
}

struct SavedComponent {
    binding: Rc<ComponentBinding>,
    kept_count: usize,
    checked_count: usize,
}

/// A map that has not changed gives its values in the same order.
fn are_same<'a, 'b, T: 'a + 'b>(
    a: impl Iterator<Item = &'a Rc<T>>,
    b: impl Iterator<Item = &'b Rc<T>>,
) -> bool {
    a.map(Rc::as_ptr).eq(b.map(Rc::as_ptr))
}

impl SavedBindings {
    pub fn take(&mut self, bound: &BoundDeclarations) {
        self.structs.clear();
        self.structs.extend(bound.structs.values().map(|binding| SavedStruct {
            binding: binding.clone(),
            spare: binding.native.spare.get(),
            borrower: binding.native.borrower.get(),
            borrowed_slot: binding.native.borrowed_slot.get(),
        }));

        self.objects.clear();
        self.objects.extend(bound.objects.values().cloned());

        self.components.clear();
        self.components.extend(bound.components.iter().map(|binding| SavedComponent {
            binding: binding.clone(),
            kept_count: binding.layout.kept_count.get(),
            checked_count: binding.layout.checked_count.get(),
        }));
    }

    pub fn restore(&self, bound: &mut BoundDeclarations) {
        let structs = || self.structs.iter().map(|saved| &saved.binding);
        if !are_same(structs(), bound.structs.values()) {
            bound.structs.clear();
            bound.structs.extend(structs().map(|binding| (binding.layout.clone(), binding.clone())));
        }
        for saved in &self.structs {
            saved.binding.native.spare.set(saved.spare);
            saved.binding.native.borrower.set(saved.borrower);
            saved.binding.native.borrowed_slot.set(saved.borrowed_slot);
        }

        if !are_same(self.objects.iter(), bound.objects.values()) {
            bound.objects.clear();
            bound.objects.extend(self.objects.iter().map(|binding| (binding.ty.number, binding.clone())));
        }

        for saved in &self.components {
            saved.binding.layout.kept_count.set(saved.kept_count);
            saved.binding.layout.checked_count.set(saved.checked_count);
        }
    }
}
