//! The metatables of components, structs and objects, and the tables of members that those look names up in.
//!
//! Among the members a field is a pointer to its `BoundField`, a property is its index in
//! `BoundDeclarations::properties`, and a method is its function. So no script may reach such a table: the registry
//! has it, under its metatable.

use crate::lua::boundary::components::ComponentBinding;
use crate::lua::boundary::names::set_declared;
use crate::lua::ffi;
use crate::lua::ffi::handles::FieldLayout;
use crate::lua::ffi::native::NativeFunction;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Field, HostFunction, Property, Result};
use crate::support::suggestion;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;

#[repr(C)]
pub struct BoundField {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    pub native: FieldLayout,
    /// Among the fields of its component or struct.
    pub index: usize,
}

impl BoundField {
    pub fn new(index: usize, field: &Field) -> Self {
        Self { native: FieldLayout::new(field.offset, Some(&field.layout)), index }
    }

    /// Adds it to the table of members on top, which must not outlive it.
    pub fn add_to_members(&self, stack: LuaStack, name: &str) -> Result<()> {
        stack.push_pointer(std::ptr::from_ref(self).cast());
        set_declared(stack, name)
    }
}

/// With the index of a field or a property.
pub enum FoundMember {
    Field(usize),
    Property(usize),
    /// Its function is on top of the stack.
    Method,
    None,
}

/// For an `__index` or a `__newindex` whose upvalue is the table of members: what its key names.
#[inline]
pub fn find_member(stack: LuaStack) -> FoundMember {
    stack.push_copy(2);
    let found = match stack.raw_get(LuaStack::upvalue(1)) {
        ffi::LUA_TFUNCTION => return FoundMember::Method,
        ffi::LUA_TLIGHTUSERDATA => {
            // SAFETY: `add_to_members` has put the pointer there, and the `Lua` keeps the field's binding.
            FoundMember::Field(unsafe { (*stack.userdata(-1).cast::<BoundField>()).index })
        }
        ffi::LUA_TNUMBER => FoundMember::Property(stack.integer(-1).unwrap_or_default() as usize),
        _ => FoundMember::None,
    };
    stack.pop(1);
    found
}

/// The error for such a metamethod if its key names nothing.
pub fn no_such_member<'a>(stack: LuaStack, owner: &str, members: impl Iterator<Item = &'a str>) -> Error {
    let name = stack.lossy_text(2);
    Error::script(format!("{owner} has no member '{name}'{}", suggestion(&name, members)))
}

/// The error for a `__newindex` whose key names a method.
pub fn method_is_no_field(stack: LuaStack, owner: &str) -> Error {
    Error::script(format!("{owner}.{} is a method, and cannot be set", stack.lossy_text(2)))
}

/// What a kind of userdata does.
pub struct Metamethods<'a> {
    /// These two get the table of members as their upvalue.
    pub read: NativeFunction,
    pub write: NativeFunction,
    pub others: &'a [(&'a str, NativeFunction)],
}

impl Metamethods<'_> {
    /// Adds them to the metatable on top, with an empty table of members. Returns the address of that.
    pub fn add_to_metatable(&self, stack: LuaStack, member_count: usize) -> Result<*const c_void> {
        stack.set_functions(self.others)?;
        let metatable = stack.top();
        // With room to spare, few names collide, which keeps the fast path's lookup short.
        stack.push_table(0, 2 * member_count)?;
        let members = stack.address(-1);
        for (name, function) in [("__index", self.read), ("__newindex", self.write)] {
            stack.push_copy(-1);
            stack.push_closure(function)?;
            stack.set_field(metatable, name)?;
        }
        stack.push_copy(metatable);
        stack.insert(-2);
        stack.raw_set(ffi::LUA_REGISTRYINDEX)?;
        Ok(members)
    }

    /// Makes the metatable for the userdata that have this layout. Returns its address, and that of its members.
    pub fn register<L>(
        &self,
        stack: LuaStack,
        layout: &L,
        name: &str,
        member_count: usize,
    ) -> Result<(*const c_void, *const c_void)> {
        stack.push_pointer(std::ptr::from_ref(layout).cast());
        stack.push_table(1, 0)?;
        let addresses = (stack.address(-1), self.add_to_metatable(stack, member_count)?);
        for key in ["__name", "__metatable"] {
            stack.push_text(name)?;
            stack.set_field(-2, key)?;
        }
        stack.raw_set(ffi::LUA_REGISTRYINDEX)?;
        Ok(addresses)
    }
}

/// Replaces the metatable on top with its table of members, or with nil if it has none.
pub fn open_members(stack: LuaStack) {
    stack.raw_get(ffi::LUA_REGISTRYINDEX);
}

/// Pushes the table of members of the userdata that have this layout.
pub fn push_members<L>(stack: LuaStack, layout: &L) {
    stack.push_pointer(std::ptr::from_ref(layout).cast());
    stack.raw_get(ffi::LUA_REGISTRYINDEX);
    open_members(stack);
}

impl Lua {
    /// Adds the properties and methods of a component or a class to the table of members on top.
    pub(super) fn add_to_members(
        &self,
        stack: LuaStack,
        properties: &[Property],
        methods: &[Arc<HostFunction>],
        component: Option<&Rc<ComponentBinding>>,
    ) -> Result<()> {
        for property in properties {
            stack.push_integer(self.bind_property(property) as i64);
            set_declared(stack, &property.name)?;
        }
        for method in methods {
            self.push_host_function(stack, method, component)?;
            set_declared(stack, method.short_name())?;
        }
        Ok(())
    }
}
