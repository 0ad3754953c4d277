//! Reads and writes what lies in a component, a buffer, a struct or an array.
//!
//! Reading a struct or an array gives a copy, so `a[1], a[2] = a[2], a[1]` swaps two. But Lua cannot tell
//! `body.Shape.Radius = 2` from a write to such a copy. So the copy remembers its origin, and a write to a part of it
//! also goes to that part there.

use crate::lua::boundary::components::component_at;
use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::structs::struct_at;
use crate::lua::ffi::handles::Origin;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::state::{Lua, WORKING_ROOM};
use crate::runtime::{Error, Layout, Result, Value};
use bumpalo::Bump;
use std::fmt::Display;

/// Where a metamethod has the userdata that it is for, and the value to assign.
const HOLDER: StackIndex = 1;
const ASSIGNED: StackIndex = 3;

/// A value on its way into some memory.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    layout: &'a Layout,
    value: Value<'a>,
    /// What errors call the place.
    name: &'a dyn Display,
}

impl Assignment<'_> {
    /// # Safety
    /// `at` has room for something of its layout.
    pub unsafe fn store(self, at: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.layout.store(at, self.value) }.map_err(|cause| Error::script(cause).about(self.name))
    }
}

/// The address of what lies at `origin` in a holder. It is good until the engine or a script next has control.
fn locate(stack: LuaStack, holder: StackIndex, origin: Origin, is_for_writing: bool) -> Result<*mut u8> {
    match origin {
        Origin::Part(offset) if let Some(whole) = struct_at(stack, holder) => {
            Ok(whole.bytes().wrapping_add(offset))
        }
        Origin::Field(index) if let Some((component, entity)) = component_at(stack, holder) => {
            let declared = component.declared();
            let field = &declared.fields[index];
            if is_for_writing && field.read_only {
                return Err(Error::script(format!("{}.{} is read-only", declared.name, field.name)));
            }
            Ok(component.locate(entity)?.wrapping_add(field.offset))
        }
        Origin::Element(index) if let Some(buffer) = object_at(stack, holder) => {
            buffer.object()?.element(index, 1, is_for_writing).map(|(address, _)| address)
        }
        _ => unreachable!("an origin goes with its kind of holder"),
    }
}

impl Lua {
    /// For an `__index`: pushes what lies at `origin` in its userdata, and has this layout.
    pub(super) fn push_part(&self, stack: LuaStack, origin: Origin, layout: &Layout) -> Result<()> {
        if let Layout::Scalar(ty) | Layout::Enum(_, ty) = layout {
            // SAFETY: the origin names something of this layout.
            return self.push_value(stack, unsafe { ty.load(locate(stack, HOLDER, origin, false)?) });
        }

        if let Some(whole) = struct_at(stack, HOLDER) {
            whole.keep();
        }
        // This comes first, since it may run a finalizer, and that may have the engine move its storage.
        let copy = self.push_unfilled(stack, layout, origin)?;
        stack.push_copy(HOLDER);
        stack.set_user_value(-2);
        // SAFETY: the origin names something of this layout, and the copy is new.
        unsafe { copy.copy_from_nonoverlapping(locate(stack, HOLDER, origin, false)?, layout.size()) };
        Ok(())
    }

    /// For a `__newindex`: the reverse.
    pub(super) fn assign_part(
        &self,
        stack: LuaStack,
        origin: Origin,
        layout: &Layout,
        name: &dyn Display,
    ) -> Result<()> {
        let arena = Bump::new();
        let value = self.read_value(stack, ASSIGNED, &arena).map_err(|error| error.about(name))?;
        self.assign_at(stack, HOLDER, origin, 0, Assignment { layout, value, name })
    }

    /// Writes at `offset` within what lies at `origin` in a holder. This recurses only as deep as layouts nest.
    fn assign_at(
        &self,
        stack: LuaStack,
        holder: StackIndex,
        origin: Origin,
        offset: usize,
        assignment: Assignment,
    ) -> Result<()> {
        match (origin, struct_at(stack, holder).map(|whole| whole.origin())) {
            (Origin::Property(index, ty), _) => {
                return self.assign_in_property(stack, holder, (index as usize, ty), offset, assignment);
            }
            (_, None | Some(Origin::None)) => {}
            (Origin::Part(start), Some(outer_origin)) => {
                if !stack.has_room(WORKING_ROOM) {
                    return Err(self.stack_growth_error());
                }
                stack.get_user_value(holder);
                self.assign_at(stack, stack.top(), outer_origin, start + offset, assignment)?;
                stack.pop(1);
            }
            _ => unreachable!("only a part lies in a struct"),
        }
        // SAFETY: the offset is that of the assignment's layout within what the origin names.
        unsafe { assignment.store(locate(stack, holder, origin, true)?.add(offset)) }
    }
}
