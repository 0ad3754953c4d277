//! Components: a script holds an entity and a type, and each use finds the engine's struct anew.
//!
//! These are the metamethods. The bundled Lua reads and writes the commonest fields without them, in
//! `native/bundled/in_place.c`.

use crate::lua::boundary::members::{
    BoundField, FoundMember, Metamethods, find_member, method_is_no_field, no_such_member, push_members,
};
use crate::lua::ffi::handles::{self, ComponentLayout, Origin};
use crate::lua::ffi::hooks::lua_function;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Component, Entity, Error, NO_ENTITY, Result};
use crate::support::suggestion;
use std::cell::RefCell;
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::Arc;

#[repr(C)]
pub struct ComponentBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    pub(super) layout: ComponentLayout,
    /// Replaced when the engine adds a member or a flag.
    declared: RefCell<Arc<Component>>,
    /// The table of members points at these.
    fields: RefCell<Vec<Rc<BoundField>>>,
}

impl ComponentBinding {
    pub fn declared(&self) -> Arc<Component> {
        self.declared.borrow().clone()
    }

    /// The address of an entity's component, which is good until the engine next has control.
    pub fn locate(&self, entity: Entity) -> Result<*mut u8> {
        let declared = self.declared.borrow();
        declared.locate(entity).map(|address| address.as_ptr()).ok_or_else(|| declared.missing(entity))
    }

    /// The entity of argument 1, if that is a component of this type.
    pub fn receiver(&self, stack: LuaStack) -> Option<Result<Entity>> {
        let (_, entity) = component_at(stack, 1).filter(|(binding, _)| std::ptr::eq(*binding, self))?;
        Some(self.locate(entity).map(|_| entity))
    }

    fn no_such_member(&self, stack: LuaStack) -> Error {
        let declared = self.declared();
        no_such_member(stack, &declared.name, declared.member_names())
    }

    fn push_for(&self, stack: LuaStack, entity: Entity) -> Result<()> {
        let layout = &raw const self.layout;
        // SAFETY: it pushes one value, and the `Lua` keeps the binding for as long as the state lives.
        unsafe { stack.protect(0, |thread| handles::plait_lua_new_component(thread, layout, entity)) }
    }
}

pub fn component_at<'lua>(
    stack: LuaStack<'lua>,
    index: StackIndex,
) -> Option<(&'lua ComponentBinding, Entity)> {
    // SAFETY: the C side gives null or a handle, whose layout is that of a binding which the `Lua` keeps.
    unsafe {
        let handle = handles::plait_lua_to_component(stack.thread(), stack.readable(index)).as_ref()?;
        Some((&*handle.layout.cast(), handle.entity))
    }
}

fn component_argument<'lua>(stack: LuaStack<'lua>) -> Result<(&'lua ComponentBinding, Entity)> {
    component_at(stack, 1).ok_or_else(|| Error::script("a component was expected"))
}

/// `__index`.
fn read_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let (binding, entity) = component_argument(stack)?;
    match find_member(stack) {
        FoundMember::Method => {}
        FoundMember::Field(index) => {
            lua.push_part(stack, Origin::Field(index), &binding.declared().fields[index].layout)?
        }
        FoundMember::Property(index) => lua.push_property(stack, index)?,
        FoundMember::None if stack.lossy_text(2) == "ID" => stack.push_integer(entity as i64),
        FoundMember::None => return Err(binding.no_such_member(stack)),
    }
    Ok(1)
}

/// `__newindex`.
fn write_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let (binding, _) = component_argument(stack)?;
    let declared = binding.declared();
    match find_member(stack) {
        FoundMember::Field(index) => {
            let field = &declared.fields[index];
            let name = format_args!("{}.{}", declared.name, field.name);
            lua.assign_part(stack, Origin::Field(index), &field.layout, &name)?;
        }
        FoundMember::Property(index) => lua.assign_property(stack, index)?,
        FoundMember::Method => return Err(method_is_no_field(stack, &declared.name)),
        FoundMember::None => return Err(binding.no_such_member(stack)),
    }
    Ok(0)
}

fn are_equal(_: &Lua, stack: LuaStack) -> Result<c_int> {
    let identity =
        |index| component_at(stack, index).map(|(binding, entity)| (std::ptr::from_ref(binding), entity));
    stack.push_bool(identity(1) == identity(2));
    Ok(1)
}

fn describe(_: &Lua, stack: LuaStack) -> Result<c_int> {
    let (binding, entity) = component_argument(stack)?;
    stack.push_text(&format!("{} of entity {entity}", binding.declared().name))?;
    Ok(1)
}

const METAMETHODS: Metamethods = Metamethods {
    read: lua_function!(read_member),
    write: lua_function!(write_member),
    others: &[("__eq", lua_function!(are_equal)), ("__tostring", lua_function!(describe))],
};

/// The entity that argument 1 stands for: an id, an instance, or nil.
pub fn entity_argument(stack: LuaStack) -> Result<Entity> {
    if stack.is_nil(1) {
        return Ok(NO_ENTITY);
    }
    let mut id = stack.integer(1);
    if stack.is_table(1) {
        stack.get_field(1, "ID")?;
        id = stack.integer(-1);
        stack.pop(1);
    }
    match id {
        Some(id) => Ok(id as Entity),
        None => Err(Error::script(format!("expected an entity, got {}", stack.type_name(1)))),
    }
}

/// `self:GetComponent(name)` and `plait.get_component(entity, name)`.
pub fn get_component(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    let binding = lua.component_binding(lua.component_named_at(stack, 2)?);
    if binding.declared.borrow().locate(entity).is_some() {
        binding.push_for(stack, entity)?;
    } else {
        stack.push_nil();
    }
    Ok(1)
}

pub fn has_component(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    let binding = lua.component_binding(lua.component_named_at(stack, 2)?);
    stack.push_bool(binding.declared.borrow().locate(entity).is_some());
    Ok(1)
}

impl Lua {
    /// The index of the component that an argument names.
    pub(crate) fn component_named_at(&self, stack: LuaStack, index: StackIndex) -> Result<usize> {
        if !stack.is_string(index) {
            let given = stack.type_name(index);
            return Err(Error::script(format!("a component's name must be a string, got {given}")));
        }

        stack.push_registry_table(RegistryTable::Components);
        stack.push_copy(index);
        stack.raw_get(-2);
        let found = stack.integer(-1);
        stack.pop(2);
        found.map(|found| found as usize).ok_or_else(|| {
            let (name, api) = (stack.lossy_text(index), self.api());
            let hint = suggestion(&name, api.components.iter().map(|component| component.name.as_str()));
            Error::script(format!("the engine declares no component '{name}'{hint}"))
        })
    }

    fn component_binding(&self, index: usize) -> Rc<ComponentBinding> {
        self.declarations.borrow().components[index].clone()
    }

    /// It is good for as long as the state lives.
    pub(crate) fn component_layout(&self, index: usize) -> *const ComponentLayout {
        Rc::as_ptr(&self.declarations.borrow().components[index]).cast()
    }

    /// Pushes a component whether or not the entity has it yet, or says that the engine declares none of this name.
    pub(crate) fn push_component(&self, stack: LuaStack, name: &str, entity: Entity) -> Result<bool> {
        let index = self.api().components.iter().position(|component| component.name == name);
        let Some(index) = index else { return Ok(false) };
        self.component_binding(index).push_for(stack, entity).map(|()| true)
    }

    /// Makes the component with this index known to Lua, or brings its members up to date.
    pub(super) fn bind_component(
        &self,
        stack: LuaStack,
        index: usize,
        component: &Arc<Component>,
    ) -> Result<()> {
        if index == self.declarations.borrow().components.len() {
            self.add_component(stack, index, component)?;
        }
        let binding = self.component_binding(index);
        binding.declared.replace(component.clone());

        push_members(stack, &binding.layout);
        for (index, field) in component.fields.iter().enumerate() {
            if index == binding.fields.borrow().len() {
                binding.fields.borrow_mut().push(Rc::new(BoundField::new(index, field)));
            }
            let bound = binding.fields.borrow()[index].clone();
            bound.native.is_read_only.set(field.read_only);
            bound.add_to_members(stack, &field.name)?;
        }
        self.add_to_members(stack, &component.properties, &component.methods, Some(&binding))?;
        stack.pop(1);
        Ok(())
    }

    /// Makes a component's binding and its metatable, with no members yet.
    fn add_component(&self, stack: LuaStack, index: usize, component: &Arc<Component>) -> Result<()> {
        let (locate, user) = component.locator.parts();
        let (members, kept_count, checked_count) = Default::default();
        let binding = Rc::new(ComponentBinding {
            layout: ComponentLayout { locate, user, members, kept_count, checked_count },
            declared: RefCell::new(component.clone()),
            fields: RefCell::default(),
        });
        let member_count = component.member_names().count();
        let (_, members) = METAMETHODS.register(stack, &binding.layout, &component.name, member_count)?;
        binding.layout.members.set(members);

        stack.push_registry_table(RegistryTable::Components);
        stack.push_integer(index as i64);
        stack.set_field(-2, &component.name)?;
        stack.pop(1);
        self.declarations.borrow_mut().components.push(binding);
        Ok(())
    }
}
