//! The properties of components and objects, and static ones.
//!
//! A list or a map comes as an ordinary table, which is a copy. What a script is about to do with it tells whether
//! a write to it is meant for the engine.

use crate::lua::boundary::components::component_at;
use crate::lua::boundary::members::{FoundMember, Metamethods, find_member, open_members};
use crate::lua::boundary::names::{push_namespace_and_metatable, set_declared};
use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::parts::Assignment;
use crate::lua::ffi::handles::{self, Origin, ResultUse};
use crate::lua::ffi::hooks::lua_function;
use crate::lua::scripts::tokens::changes_part_of;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::state::{CallSite, Lua};
use crate::runtime::{Error, HOST_CALL_FUEL, HostFunction, Property, Result, StructValue, TypeNumber, Value};
use crate::support::suggestion;
use bumpalo::Bump;
use std::ffi::c_int;
use std::rc::Rc;

/// The component's entity or the object, as a property's accessors get it. A static one gets nothing.
fn receiver_at(stack: LuaStack, holder: StackIndex, property: &Property) -> Result<Option<Value<'static>>> {
    if property.get.params.is_empty() {
        return Ok(None);
    }
    if let Some((component, entity)) = component_at(stack, holder) {
        return component.locate(entity).map(|_| Some(Value::Entity(entity)));
    }
    let held = object_at(stack, holder).expect("only components and objects have such properties");
    held.live_object().map(|object| Some(object.value())).map_err(|error| error.about(&property.get.name))
}

fn setter_of(property: &Property) -> Result<&HostFunction> {
    property.set.as_deref().ok_or_else(|| Error::script(format!("{} is read-only", property.get.name)))
}

/// For an `__index`: whether the text of the running line changes a part of what its key names.
fn line_changes_part(lua: &Lua, stack: LuaStack) -> bool {
    let files = lua.files.borrow();
    let line = CallSite::innermost(stack).and_then(|site| {
        files[files.at_path(&site.file)?].source.text().lines().nth((site.line as usize).checked_sub(1)?)
    });
    line.is_some_and(|line| changes_part_of(line, &stack.lossy_text(2)))
}

/// The `__index` of a global table that has static properties.
fn read_static(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let FoundMember::Property(index) = find_member(stack) else { return Ok(0) };
    lua.push_property(stack, index).map(|()| 1)
}

/// For its `__newindex`, whose key names no property.
fn warn_if_misspelt(lua: &Lua, stack: LuaStack) -> Result<()> {
    let Some(name) = stack.text(2).filter(|_| !stack.is_function(3)) else { return Ok(()) };
    let mut properties = Vec::new();
    stack.push_nil();
    while stack.next(LuaStack::upvalue(1))? {
        properties.push(stack.lossy_text(-2));
        stack.pop(1);
    }
    properties.sort();

    let hint = suggestion(&name, properties.iter().map(String::as_str));
    if !hint.is_empty() {
        lua.warn_here(stack, &format!("'{name}' is no property, so the engine does not see this{hint}"));
    }
    Ok(())
}

/// Its `__newindex`. Scripts may add other fields, as to any of the engine's tables.
fn write_static(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.set_top(3);
    match find_member(stack) {
        FoundMember::Property(index) => lua.assign_property(stack, index)?,
        _ if stack.is_table(1) => {
            warn_if_misspelt(lua, stack)?;
            stack.raw_set(1)?;
        }
        _ => return Err(Error::script("a table was expected")),
    }
    Ok(0)
}

const STATIC_METAMETHODS: Metamethods =
    Metamethods { read: lua_function!(read_static), write: lua_function!(write_static), others: &[] };

impl Lua {
    /// Returns its index, which stays the same if the engine changes it.
    pub(super) fn bind_property(&self, property: &Property) -> usize {
        let bound = &mut *self.declarations.borrow_mut();
        let key = (property.get.name.clone(), property.get.params.len());
        let index = *bound.property_indices.entry(key).or_insert(bound.properties.len());
        match bound.properties.get_mut(index) {
            Some(known) => *known = Rc::new(property.clone()),
            None => bound.properties.push(Rc::new(property.clone())),
        }
        index
    }

    pub(super) fn define_static_property(&self, stack: LuaStack, property: &Property) -> Result<()> {
        let (path, name) = property.name.rsplit_once('.').expect("a static property has a prefix");
        push_namespace_and_metatable(stack, path)?;
        // A field of the same name would hide it.
        stack.push_nil();
        stack.set_field(-3, name)?;

        stack.push_copy(-1);
        open_members(stack);
        let has_members = stack.is_table(-1);
        stack.pop(1);
        if !has_members {
            STATIC_METAMETHODS.add_to_metatable(stack, 1)?;
        }
        open_members(stack);
        stack.push_integer(self.bind_property(property) as i64);
        set_declared(stack, name)?;
        stack.pop(2);
        Ok(())
    }

    fn property(&self, index: usize) -> Rc<Property> {
        self.declarations.borrow().properties[index].clone()
    }

    #[inline(always)]
    fn call_getter<R>(
        &self,
        stack: LuaStack,
        holder: StackIndex,
        property: &Property,
        read: impl FnOnce(Value) -> Result<R>,
    ) -> Result<R> {
        let receiver = receiver_at(stack, holder, property)?;
        self.spend_fuel(HOST_CALL_FUEL);
        self.services.call_host_exact(&property.get, receiver.as_slice(), |results| {
            self.sample_accessor_if_due(&property.get);
            read(results[0])
        })?
    }

    /// The value has the property's type.
    fn call_setter(&self, receiver: Option<Value>, set: &HostFunction, value: Value) -> Result<()> {
        let args = [receiver.unwrap_or_default(), value];
        self.spend_fuel(HOST_CALL_FUEL);
        self.services.call_host_exact(set, &args[usize::from(receiver.is_none())..], |_| {
            self.sample_accessor_if_due(set)
        })
    }

    /// For an `__index`.
    pub(super) fn push_property(&self, stack: LuaStack, index: usize) -> Result<()> {
        let property = self.property(index);
        self.call_getter(stack, 1, &property, |value| match value {
            Value::Struct(value) => {
                self.push_struct(stack, value, Origin::Property(index as u32, value.type_number()))?;
                stack.push_copy(1);
                stack.set_user_value(-2);
                Ok(())
            }
            Value::List(_) | Value::Map(_) => self.push_table_of(stack, &property, value),
            _ => self.push_value(stack, value),
        })
    }

    fn push_table_of(&self, stack: LuaStack, property: &Property, value: Value) -> Result<()> {
        // SAFETY: the thread is running an `__index`.
        let is_change_lost = match unsafe { handles::plait_lua_use_of_result(stack.thread()) } {
            ResultUse::Other => false,
            ResultUse::ChangedOtherwise => true,
            // The text cannot tell which of the line's reads this is, and only the right one may get a stand-in.
            ResultUse::Unknown => line_changes_part(self, stack),
            ResultUse::AssignedTo => {
                stack.push_copy(1);
                stack.push_copy(2);
                self.push_value(stack, value)?;
                return stack.call_prelude("write_through", 3, 1);
            }
        };
        if is_change_lost {
            let name = &property.get.name;
            self.warn_here(
                stack,
                &format!("{name} gives a copy, so this change is lost: change a local, and assign that"),
            );
        }
        self.push_value(stack, value)
    }

    /// For a `__newindex`.
    pub(super) fn assign_property(&self, stack: LuaStack, index: usize) -> Result<()> {
        let property = self.property(index);
        let set = setter_of(&property)?;
        let receiver = receiver_at(stack, 1, &property)?;

        let arena = Bump::new();
        let given = self.read_value(stack, 3, &arena);
        let value = given.and_then(|value| property.ty.accept_in(value, &arena).map_err(Error::script));
        self.call_setter(receiver, set, value.map_err(|error| error.about(&set.name))?)
    }

    /// Reads a property that is a struct of this type, changes the part at this offset, and sets the property.
    pub(super) fn assign_in_property(
        &self,
        stack: LuaStack,
        holder: StackIndex,
        (index, ty): (usize, TypeNumber),
        offset: usize,
        assignment: Assignment,
    ) -> Result<()> {
        let property = self.property(index);
        let set = setter_of(&property)?;
        let arena = Bump::new();
        let changed = self.call_getter(stack, holder, &property, |value| match value {
            // One that is declared `any` may hold another struct by now.
            Value::Struct(now) if now.type_number() == ty => {
                // SAFETY: both hold the struct, in which the offset is that of the assignment's layout.
                StructValue::build(now.ty(), &arena, |bytes| unsafe {
                    bytes.as_mut_ptr().copy_from_nonoverlapping(now.as_ptr(), bytes.len());
                    assignment.store(bytes.as_mut_ptr().add(offset))
                })
            }
            _ => Err(Error::script(format!("{} is now {}", set.name, value.type_name()))),
        })?;
        self.call_setter(receiver_at(stack, holder, &property)?, set, Value::Struct(changed))
    }
}
