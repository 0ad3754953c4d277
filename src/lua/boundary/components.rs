//! Components: a script holds an entity and a type, and each use finds the engine's struct anew.
//!
//! These are the metamethods. The bundled Lua reads and writes the commonest fields without them, in
//! `native/bundled/in_place.c`.

use crate::lua::boundary::names::set_declared;
use crate::lua::ffi;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::ffi::native::{self, ComponentLayout, FieldLayout};
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Component, Entity, Error, HostFunction, NO_ENTITY, Result, Text, Value};
use crate::support::suggestion;
use std::cell::{Cell, Ref, RefCell};
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::Arc;

/// Where a component's metatable keeps its binding, and its table of members. In that table a field is a
/// pointer to its `FieldLayout`, a property is its index, and a method is its function.
const BINDING_KEY: i64 = 1;
const MEMBERS_KEY: i64 = 2;

#[repr(C)]
pub struct ComponentBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    layout: ComponentLayout,
    /// Replaced when the engine adds a member or a flag.
    declared: RefCell<Arc<Component>>,
    fields: Vec<FieldLayout>,
}

impl ComponentBinding {
    fn declared(&self) -> Ref<'_, Arc<Component>> {
        self.declared.borrow()
    }

    fn check_present(&self, entity: Entity) -> Result<()> {
        let declared = self.declared();
        if declared.locate(entity).is_some() { Ok(()) } else { Err(declared.missing(entity)) }
    }

    /// The entity of the component that one of this type's methods is called on.
    pub fn receiver(&self, stack: LuaStack, method: &HostFunction) -> Result<Entity> {
        match component_at(stack, 1) {
            Some((binding, entity)) if std::ptr::eq(binding, self) => {
                self.check_present(entity).map(|()| entity)
            }
            _ => Err(Error::script(format!(
                "{} must be called on a {} with a colon, as in component:{}(...)",
                method.name,
                self.declared().name,
                method.short_name()
            ))),
        }
    }

    /// The error for a metamethod whose key, at index 2, names nothing.
    fn no_such_member(&self, stack: LuaStack) -> Error {
        let declared = self.declared();
        let name = stack.lossy_text(2);
        let hint = suggestion(&name, declared.member_names());
        Error::script(format!("{} has no member '{name}'{hint}", declared.name))
    }
}

fn component_at<'lua>(stack: LuaStack<'lua>, index: StackIndex) -> Option<(&'lua ComponentBinding, Entity)> {
    // SAFETY: the C side gives null or a handle, whose layout is that of a binding which the `Lua` keeps.
    unsafe {
        let handle = native::plait_lua_to_component(stack.thread(), stack.readable(index)).as_ref()?;
        Some((&*handle.layout.cast(), handle.entity))
    }
}

/// For a metamethod whose upvalue is the table of members: pushes the member that the key names. Returns the
/// component, its entity, and the Lua type of the member.
fn push_member<'lua>(stack: LuaStack<'lua>) -> Result<(&'lua ComponentBinding, Entity, c_int)> {
    let (binding, entity) =
        component_at(stack, 1).ok_or_else(|| Error::script("a component was expected"))?;
    stack.push_copy(2);
    let member_type = stack.raw_get(LuaStack::upvalue(1));
    Ok((binding, entity, member_type))
}

/// A light userdata among the members points to one of the component's `FieldLayout`s.
fn pop_field(stack: LuaStack, binding: &ComponentBinding) -> Result<usize> {
    let address = stack.userdata(-1).cast_const().cast();
    stack.pop(1);
    let index = binding.fields.iter().position(|field| std::ptr::eq(field, address));
    index.ok_or_else(|| binding.no_such_member(stack))
}

fn pop_property(stack: LuaStack) -> usize {
    let index = stack.integer(-1).unwrap_or_default();
    stack.pop(1);
    index as usize
}

/// `__index`.
fn read_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let (binding, entity, member_type) = push_member(stack)?;
    match member_type {
        ffi::LUA_TFUNCTION => {}
        ffi::LUA_TLIGHTUSERDATA => {
            let field = pop_field(stack, binding)?;
            let value = binding.declared().read(entity, field)?;
            lua.push_value(stack, value)?;
        }
        ffi::LUA_TNUMBER => {
            binding.check_present(entity)?;
            let index = pop_property(stack);
            let get = binding.declared().properties[index].get.clone();
            return lua
                .call_accessor(&get, &[Value::Entity(entity)], |results| lua.push_values(stack, results))?;
        }
        _ if stack.lossy_text(2) == "ID" => stack.push_integer(entity as i64),
        _ => return Err(binding.no_such_member(stack)),
    }
    Ok(1)
}

/// `__newindex`.
fn write_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let (binding, entity, member_type) = push_member(stack)?;
    let declared = binding.declared().clone();
    let full_name = || format!("{}.{}", declared.name, stack.lossy_text(2));
    let mut args = lua.services.scratch();

    match member_type {
        ffi::LUA_TLIGHTUSERDATA => {
            let field = pop_field(stack, binding)?;
            lua.read_values(stack, 3, &mut args).map_err(|error| error.about(full_name()))?;
            declared.write(entity, field, args.first())?;
        }
        ffi::LUA_TNUMBER => {
            let index = pop_property(stack);
            let property = &declared.properties[index];
            let Some(set) = &property.set else {
                return Err(Error::script(format!("{} is read-only", full_name())));
            };
            binding.check_present(entity)?;
            lua.read_values(stack, 3, &mut args).map_err(|error| error.about(full_name()))?;
            let value =
                property.ty.accept(args.first()).map_err(|cause| Error::script(cause).about(full_name()))?;
            lua.call_accessor(set, &[Value::Entity(entity), value], |_| ())?;
        }
        ffi::LUA_TFUNCTION => {
            return Err(Error::script(format!("{} is a method, and cannot be set", full_name())));
        }
        _ => return Err(binding.no_such_member(stack)),
    }
    Ok(0)
}

fn are_equal(_: &Lua, stack: LuaStack) -> Result<c_int> {
    let identity =
        |index| component_at(stack, index).map(|(binding, entity)| (std::ptr::from_ref(binding), entity));
    stack.push_bool(identity(1) == identity(2));
    Ok(1)
}

fn describe(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let mut text = match component_at(stack, 1) {
        Some((binding, entity)) => format!("{} of entity {entity}", binding.declared().name),
        None => String::new(),
    };
    text.push('\0');
    lua.push_values(stack, &[Value::String(Text::terminated(&text))])
}

/// Pushes the metatable of the component that argument 2 names, and gives its binding if the entity has one.
fn find_component<'lua>(
    lua: &'lua Lua,
    stack: LuaStack,
    entity: Entity,
) -> Result<Option<&'lua ComponentBinding>> {
    if !stack.is_string(2) {
        return Err(Error::script(format!(
            "a component's name must be a string, got {}",
            stack.type_name(2)
        )));
    }

    stack.push_registry_table(RegistryTable::Components);
    stack.push_copy(2);
    let found_type = stack.raw_get(-2);
    if found_type != ffi::LUA_TTABLE {
        let name = stack.lossy_text(2);
        let api = lua.declarations.borrow().api.clone();
        let hint = suggestion(&name, api.components.iter().map(|component| component.name.as_str()));
        return Err(Error::script(format!("the engine declares no component '{name}'{hint}")));
    }

    stack.get_item(-1, BINDING_KEY);
    // SAFETY: `add_component` put the pointer there, and the `Lua` keeps the binding.
    let binding = unsafe { &*stack.userdata(-1).cast::<ComponentBinding>() };
    stack.pop(1);
    Ok(binding.declared().locate(entity).map(|_| binding))
}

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
    let Some(binding) = find_component(lua, stack, entity)? else {
        stack.push_nil();
        return Ok(1);
    };
    new_component(stack, binding, entity)?;
    Ok(1)
}

/// Replaces a component's metatable, on top of the stack, with that component of an entity.
fn new_component(stack: LuaStack, binding: &ComponentBinding, entity: Entity) -> Result<()> {
    let layout = std::ptr::from_ref(binding).cast();
    // SAFETY: it pushes one value, and the `Lua` keeps the binding for as long as the state lives.
    unsafe { stack.protect(0, |thread| native::plait_lua_new_component(thread, layout, entity)) }?;
    stack.insert(-2);
    stack.set_metatable(-2);
    Ok(())
}

/// The name and the entity of a value that is a component.
pub fn identify_component(stack: LuaStack, index: StackIndex) -> Option<(String, Entity)> {
    component_at(stack, index).map(|(binding, entity)| (binding.declared().name.clone(), entity))
}

pub fn has_component(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    let found = find_component(lua, stack, entity)?;
    stack.push_bool(found.is_some());
    Ok(1)
}

impl Lua {
    /// Pushes a component whether or not the entity has it yet, or says that the engine declares none of this name.
    pub(crate) fn push_component(&self, stack: LuaStack, name: &str, entity: Entity) -> Result<bool> {
        let binding =
            self.components.borrow().iter().find(|binding| binding.declared().name == name).cloned();
        let Some(binding) = binding else { return Ok(false) };
        stack.push_registry_table(RegistryTable::Components);
        stack.get_field(-1, name)?;
        stack.remove(-2);
        new_component(stack, &binding, entity).map(|()| true)
    }

    /// Makes the component with this index known to Lua, or brings its members up to date.
    pub(crate) fn bind_component(
        &self,
        stack: LuaStack,
        index: usize,
        component: &Arc<Component>,
    ) -> Result<()> {
        if index == self.components.borrow().len() {
            self.add_component(stack, component)?;
        }
        let binding = self.components.borrow()[index].clone();
        let is_new = binding.layout.members.get().is_null();
        let known_methods = if is_new { 0 } else { binding.declared().methods.len() };
        binding.declared.replace(component.clone());

        stack.push_registry_table(RegistryTable::Components);
        stack.get_field(-1, &component.name)?;
        stack.get_item(-1, MEMBERS_KEY);
        binding.layout.members.set(stack.address(-1));
        for (field, bound) in component.fields.iter().zip(&binding.fields) {
            bound.is_read_only.set(field.read_only);
            stack.push_pointer(std::ptr::from_ref(bound).cast());
            set_declared(stack, &field.name)?;
        }
        for (index, property) in component.properties.iter().enumerate() {
            stack.push_integer(index as i64);
            set_declared(stack, &property.name)?;
        }
        for method in &component.methods[known_methods..] {
            self.push_host_function(stack, method, Some(&binding))?;
            set_declared(stack, method.short_name())?;
        }
        stack.pop(3);
        Ok(())
    }

    /// Makes a component's binding and its metatable, with no members yet.
    fn add_component(&self, stack: LuaStack, component: &Arc<Component>) -> Result<()> {
        let (locate, user) = component.locator.parts();
        let fields = component.fields.iter().map(|field| FieldLayout {
            offset: field.offset,
            r#type: field.layout.scalar().expect("STAGING"),
            is_read_only: Cell::new(false),
        });
        let binding = Rc::new(ComponentBinding {
            layout: ComponentLayout { locate, user, members: Cell::new(std::ptr::null()) },
            declared: RefCell::new(component.clone()),
            fields: fields.collect(),
        });

        stack.push_registry_table(RegistryTable::Components);
        stack.push_table(2, 6)?;
        let metatable = stack.top();
        stack.push_pointer(Rc::as_ptr(&binding).cast());
        self.components.borrow_mut().push(binding);
        stack.set_item(metatable, BINDING_KEY)?;
        // With room to spare, few names collide, which keeps the fast path's lookup short.
        stack.push_table(0, 2 * component.fields.len())?;
        stack.set_item(metatable, MEMBERS_KEY)?;

        let accessors =
            [("__index", lua_function!(read_member)), ("__newindex", lua_function!(write_member))];
        for (name, function) in accessors {
            stack.get_item(metatable, MEMBERS_KEY);
            stack.push_closure(function)?;
            stack.set_field(metatable, name)?;
        }
        stack
            .set_functions(&[("__eq", lua_function!(are_equal)), ("__tostring", lua_function!(describe))])?;
        for name in ["__name", "__metatable"] {
            stack.push_text(&component.name)?;
            stack.set_field(metatable, name)?;
        }

        stack.set_field(-2, &component.name)?;
        stack.pop(1);
        Ok(())
    }
}
