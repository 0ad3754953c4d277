//! Tells Lua of the engine's declarations as they come, and makes globals of them.

use crate::lua::boundary::components::ComponentBinding;
use crate::lua::boundary::constructors::define_constructor;
use crate::lua::boundary::host::HostBinding;
use crate::lua::boundary::names::{define_global, push_namespace, set_declared};
use crate::lua::boundary::objects::ObjectBinding;
use crate::lua::boundary::structs::StructBinding;
use crate::lua::ffi::handles::StructLayout;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Api, Enum, Error, Layout, Property, Result, TypeNumber};
use crate::support::suggestion;
use foldhash::HashMap;
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::Arc;

/// What Lua has been told of so far. Its closures and userdata point at the bindings, so none is ever dropped.
#[derive(Default)]
pub struct BoundDeclarations {
    pub api: Arc<Api>,
    /// Later declarations that the engine's allocator has had no room for.
    unfinished: Option<Arc<Api>>,
    /// By name.
    pub(super) functions: HashMap<String, Rc<HostBinding>>,
    /// In the order of `Api::components`.
    pub(super) components: Vec<Rc<ComponentBinding>>,
    /// Those of components and classes, and the static ones.
    pub(super) properties: Vec<Rc<Property>>,
    /// The index of each of those, by its getter's name and its number of parameters.
    pub(super) property_indices: HashMap<(String, usize), usize>,
    /// Structs and arrays. An array is bound when a script first meets it.
    pub(super) structs: HashMap<Layout, Rc<StructBinding>>,
    /// What `NativeState::structs` points to.
    pub(super) structs_by_number: Vec<*const StructLayout>,
    /// Classes, buffers and pending results. The last two are bound when a script first meets them.
    pub(super) objects: HashMap<TypeNumber, Rc<ObjectBinding>>,
}

/// The `__index` of an enum's table, whose upvalue is the enum's name.
fn no_such_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let Some(member) = stack.text(2) else { return Ok(0) };
    let name = stack.lossy_text(LuaStack::upvalue(1));
    let api = lua.api();

    let members = api.enumeration(&name).into_iter().flat_map(|declared| &declared.members);
    let hint = suggestion(&member, members.map(|(name, _)| name.as_str()));
    Err(Error::script(format!("{name} has no member '{member}'{hint}")))
}

fn define_enum(stack: LuaStack, declared: &Enum) -> Result<()> {
    push_namespace(stack, &declared.name)?;
    for (name, value) in &declared.members {
        stack.push_integer(*value);
        set_declared(stack, name)?;
    }

    stack.push_table(0, 1)?;
    stack.push_text(&declared.name)?;
    stack.push_closure(lua_function!(no_such_member))?;
    stack.set_field(-2, "__index")?;
    stack.set_metatable(-2);
    stack.pop(1);
    Ok(())
}

/// Tells the prelude what is the engine's, and so no part of a saved world.
fn note_new_globals(stack: LuaStack, known: &Api, api: &Api) -> Result<()> {
    let note = |name: &str| stack.push_text(name).and_then(|()| stack.call_prelude("note_declared", 1, 0));
    api.structs[known.structs.len()..].iter().try_for_each(|declared| note(&declared.name))?;
    api.functions[known.functions.len()..].iter().try_for_each(|function| note(&function.name))?;
    api.constants[known.constants.len()..].iter().try_for_each(|constant| note(&constant.name))?;
    api.events[known.events.len()..].iter().try_for_each(|event| note(&event.name))?;
    api.properties[known.properties.len()..].iter().try_for_each(|property| note(&property.name))?;
    for declared in &api.enums[known.enums.len()..] {
        note(&declared.name)?;
        declared.members.iter().try_for_each(|(name, _)| note(&format!("{}.{name}", declared.name)))?;
    }
    Ok(())
}

fn is_new_or_changed<T>(known: &[Arc<T>], index: usize, declared: &Arc<T>) -> bool {
    known.get(index).is_none_or(|old| !Arc::ptr_eq(old, declared))
}

impl Lua {
    /// The declarations that Lua has been told of.
    pub(crate) fn api(&self) -> Arc<Api> {
        self.declarations.borrow().api.clone()
    }

    /// Adds the declarations that are new, and brings the others up to date.
    pub(crate) fn add_declarations(&self, api: &Arc<Api>) -> Result<()> {
        let known = std::mem::replace(&mut self.declarations.borrow_mut().api, api.clone());
        let outcome = self.protected_without_limits(|stack| {
            // The functions that return them need these.
            for declared in &api.structs[known.structs.len()..] {
                self.bind_struct(stack, declared)?;
                define_constructor(stack, declared, known.item(&declared.name).is_some())?;
            }
            self.add_globals(stack, &known, api)?;
            note_new_globals(stack, &known, api)?;
            self.add_members(stack, &known, api)
        });
        let bound = &mut *self.declarations.borrow_mut();
        bound.unfinished = outcome.is_err().then(|| std::mem::replace(&mut bound.api, known));
        outcome
    }

    /// Each step of adding declarations may be taken again. The engine has heard of the first failure.
    #[inline]
    pub(crate) fn finish_declarations(&self) {
        let unfinished = self.declarations.borrow().unfinished.clone();
        if let Some(api) = unfinished {
            let _ = self.add_declarations(&api);
        }
    }

    pub(crate) fn has_unfinished_declarations(&self) -> bool {
        self.declarations.borrow().unfinished.is_some()
    }

    fn add_globals(&self, stack: LuaStack, known: &Api, api: &Api) -> Result<()> {
        let (old_functions, new_functions) = api.functions.split_at(known.functions.len());
        for function in old_functions {
            self.note_overloads(function);
        }
        for function in new_functions {
            self.push_host_function(stack, function, None)?;
            define_global(stack, &function.name)?;
        }
        for constant in &api.constants[known.constants.len()..] {
            self.push_value(stack, constant.value.value())?;
            define_global(stack, &constant.name)?;
        }
        for event in &api.events[known.events.len()..] {
            stack.push_text(&event.name)?;
            define_global(stack, &event.name)?;
        }
        for declared in &api.enums[known.enums.len()..] {
            define_enum(stack, declared)?;
        }
        for property in &api.properties[known.properties.len()..] {
            self.define_static_property(stack, property)?;
        }
        Ok(())
    }

    fn add_members(&self, stack: LuaStack, known: &Api, api: &Api) -> Result<()> {
        for (index, component) in api.components.iter().enumerate() {
            if is_new_or_changed(&known.components, index, component) {
                self.bind_component(stack, index, component)?;
            }
        }

        // A class has the members of its bases too, which come before it.
        let mut changed = Vec::new();
        for (index, class) in api.classes.iter().enumerate() {
            if is_new_or_changed(&known.classes, index, class) {
                changed.push(class.ty);
            }
            if class.ty.lineage().any(|ty| changed.contains(&ty)) {
                self.bind_class(stack, api, class.ty)?;
            }
        }
        Ok(())
    }
}
