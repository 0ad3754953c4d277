//! Components: a script holds an entity and a type, and each use finds the engine's struct anew.

use super::ffi;
use super::hooks::lua_function;
use super::host::set_declared;
use super::native::{self, ComponentLayout, FieldLayout};
use super::stack::{Index, Root, Stack};
use super::state::Vm;
use crate::runtime::{Component, Entity, Error, FieldType, HostFunction, NO_ENTITY, Result, Value};
use crate::support::suggestion;
use std::cell::{Cell, Ref, RefCell};
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::Arc;

/// Where a component's metatable keeps its binding, and its table of members. In that table a field is a
/// pointer to its `FieldBinding`, a property is its index, and a method is its function.
const BINDING: i64 = 1;
const MEMBERS: i64 = 2;

#[repr(C)]
pub struct ComponentBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    layout: ComponentLayout,
    /// Replaced when the engine adds a member or a flag.
    declared: RefCell<Arc<Component>>,
    fields: Vec<FieldBinding>,
}

#[repr(C)]
struct FieldBinding {
    layout: FieldLayout,
}

impl ComponentBinding {
    fn declared(&self) -> Ref<'_, Arc<Component>> {
        self.declared.borrow()
    }

    fn check_present(&self, entity: Entity) -> Result<()> {
        let declared = self.declared();
        declared.locate(entity).map(drop).ok_or_else(|| declared.missing(entity))
    }

    /// The entity of the component that one of this type's methods is called on.
    pub fn receiver(&self, stack: Stack, method: &HostFunction) -> Result<Entity> {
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

    fn no_such_member(&self, stack: Stack) -> Error {
        let (declared, name) = (self.declared(), stack.lossy_text(2));
        Error::script(format!(
            "{} has no member '{name}'{}",
            declared.name,
            suggestion(&name, declared.member_names())
        ))
    }
}

fn component_at<'vm>(stack: Stack<'vm>, index: Index) -> Option<(&'vm ComponentBinding, Entity)> {
    // SAFETY: the C side gives null or a handle, whose layout is that of a binding which the `Vm` keeps.
    unsafe {
        let handle = native::plait_lua_to_component(stack.thread(), stack.readable(index)).as_ref()?;
        Some((&*handle.layout.cast(), handle.entity))
    }
}

/// For a metamethod whose upvalue is the table of members: pushes the member that the key names.
fn push_member<'vm>(stack: Stack<'vm>) -> Result<(&'vm ComponentBinding, Entity, c_int)> {
    let (binding, entity) =
        component_at(stack, 1).ok_or_else(|| Error::script("a component was expected"))?;
    stack.push_copy(2);
    Ok((binding, entity, stack.raw_get(Stack::upvalue(1))))
}

/// A light userdata among the members points to one of the component's `FieldBinding`s.
fn pop_field(stack: Stack, binding: &ComponentBinding) -> Result<usize> {
    let address = stack.userdata(-1).cast_const().cast();
    stack.pop(1);
    let index = binding.fields.iter().position(|field| std::ptr::eq(field, address));
    index.ok_or_else(|| binding.no_such_member(stack))
}

fn pop_property(stack: Stack) -> usize {
    let index = stack.integer(-1).unwrap_or_default();
    stack.pop(1);
    index as usize
}

fn read_member(vm: &Vm, stack: Stack) -> Result<c_int> {
    let (binding, entity, kind) = push_member(stack)?;
    match kind {
        ffi::LUA_TFUNCTION => {}
        ffi::LUA_TLIGHTUSERDATA => {
            let value = binding.declared().read(entity, pop_field(stack, binding)?)?;
            vm.push_value(stack, value)?;
        }
        ffi::LUA_TNUMBER => {
            binding.check_present(entity)?;
            let get = binding.declared().properties[pop_property(stack)].get.clone();
            return vm
                .call_host_exact(&get, &[Value::Entity(entity)], |results| vm.push_values(stack, results))?;
        }
        _ if stack.lossy_text(2) == "ID" => stack.push_integer(entity as i64),
        _ => return Err(binding.no_such_member(stack)),
    }
    Ok(1)
}

fn write_member(vm: &Vm, stack: Stack) -> Result<c_int> {
    let (binding, entity, kind) = push_member(stack)?;
    let (rt, declared) = (vm.runtime(), binding.declared().clone());
    let full_name = || format!("{}.{}", declared.name, stack.lossy_text(2));
    let mut args = rt.scratch();
    match kind {
        ffi::LUA_TLIGHTUSERDATA => {
            let field = pop_field(stack, binding)?;
            vm.read_values(stack, 3, &mut args).map_err(|error| error.about(full_name()))?;
            declared.write(entity, field, args.first())?;
        }
        ffi::LUA_TNUMBER => {
            let property = &declared.properties[pop_property(stack)];
            let set = property
                .set
                .as_ref()
                .ok_or_else(|| Error::script(format!("{} is read-only", full_name())))?;
            binding.check_present(entity)?;
            vm.read_values(stack, 3, &mut args).map_err(|error| error.about(full_name()))?;
            let value =
                property.ty.accept(args.first()).map_err(|cause| Error::script(cause).about(full_name()))?;
            vm.call_host_exact(set, &[Value::Entity(entity), value], |_| ())?;
        }
        ffi::LUA_TFUNCTION => {
            return Err(Error::script(format!("{} is a method, and cannot be set", full_name())));
        }
        _ => return Err(binding.no_such_member(stack)),
    }
    Ok(0)
}

fn are_equal(_: &Vm, stack: Stack) -> Result<c_int> {
    let identity =
        |index| component_at(stack, index).map(|(binding, entity)| (std::ptr::from_ref(binding), entity));
    stack.push_bool(identity(1) == identity(2));
    Ok(1)
}

fn describe(vm: &Vm, stack: Stack) -> Result<c_int> {
    let text = component_at(stack, 1)
        .map(|(binding, entity)| format!("{} of entity {entity}\0", binding.declared().name));
    vm.push_values(stack, &[Value::String(crate::runtime::Text::terminated(text.as_deref().unwrap_or("\0")))])
}

/// Pushes the metatable of the component that argument 2 names, and gives its binding if the entity has one.
fn find<'vm>(vm: &'vm Vm, stack: Stack, entity: Entity) -> Result<Option<&'vm ComponentBinding>> {
    if !stack.is_string(2) {
        return Err(Error::script(format!(
            "a component's name must be a string, got {}",
            stack.type_name(2)
        )));
    }
    stack.push_root(Root::Components);
    stack.push_copy(2);
    if stack.raw_get(-2) != ffi::LUA_TTABLE {
        let (name, api) = (stack.lossy_text(2), vm.declared.borrow().api.clone());
        let hint = suggestion(&name, api.components.iter().map(|component| component.name.as_str()));
        return Err(Error::script(format!("the engine declares no component '{name}'{hint}")));
    }
    stack.get_item(-1, BINDING);
    // SAFETY: `bind_component` put the pointer there, and the `Vm` keeps the binding.
    let binding = unsafe { &*stack.userdata(-1).cast::<ComponentBinding>() };
    stack.pop(1);
    Ok(binding.declared().locate(entity).map(|_| binding))
}

/// The entity that argument 1 stands for: an id, an instance, or nil.
pub fn entity_argument(stack: Stack) -> Result<Entity> {
    if stack.is_nil(1) {
        return Ok(NO_ENTITY);
    }
    let mut id = stack.integer(1);
    if stack.is_table(1) {
        stack.get_field(1, "ID")?;
        id = stack.integer(-1);
        stack.pop(1);
    }
    id.map(|id| id as Entity)
        .ok_or_else(|| Error::script(format!("expected an entity, got {}", stack.type_name(1))))
}

/// `self:GetComponent(name)` and `plait.get_component(entity, name)`.
pub fn get_component(vm: &Vm, stack: Stack) -> Result<c_int> {
    let entity = entity_argument(stack)?;
    let Some(binding) = find(vm, stack, entity)? else {
        stack.push_nil();
        return Ok(1);
    };
    let layout = std::ptr::from_ref(binding).cast();
    // SAFETY: it pushes one value, and the `Vm` keeps the binding for as long as the state lives.
    unsafe { stack.protect(0, |thread| native::plait_lua_new_component(thread, layout, entity)) }?;
    stack.insert(-2);
    stack.set_metatable(-2);
    Ok(1)
}

pub fn has_component(vm: &Vm, stack: Stack) -> Result<c_int> {
    stack.push_bool(find(vm, stack, entity_argument(stack)?)?.is_some());
    Ok(1)
}

/// The `FIELD_` constant of `component.c`.
fn short_cut(ty: FieldType) -> u32 {
    let kinds = [FieldType::Bool, FieldType::I32, FieldType::F32, FieldType::Vec2, FieldType::Vec3];
    kinds.iter().position(|kind| *kind == ty).map_or(0, |position| position as u32 + 1)
}

impl Vm {
    /// Makes the component with this index known to Lua, or brings its members up to date.
    pub(super) fn bind_component(
        &self,
        stack: Stack,
        index: usize,
        component: &Arc<Component>,
    ) -> Result<()> {
        if index == self.components.borrow().len() {
            self.add_component(stack, component)?;
        }
        let binding = self.components.borrow()[index].clone();
        let known_methods =
            if binding.layout.members.get().is_null() { 0 } else { binding.declared().methods.len() };
        binding.declared.replace(component.clone());

        stack.push_root(Root::Components);
        stack.get_field(-1, &component.name)?;
        stack.get_item(-1, MEMBERS);
        binding.layout.members.set(stack.address(-1));
        for (field, bound) in component.fields.iter().zip(&binding.fields) {
            bound.layout.read_only.set(field.read_only.into());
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

    fn add_component(&self, stack: Stack, component: &Arc<Component>) -> Result<()> {
        let (get, user) = component.locator.parts();
        let layout = ComponentLayout { get, user, members: Cell::new(std::ptr::null()) };
        let fields = component.fields.iter().map(|field| FieldBinding {
            layout: FieldLayout { offset: field.offset, kind: short_cut(field.ty), read_only: Cell::new(0) },
        });
        let binding = Rc::new(ComponentBinding {
            layout,
            declared: component.clone().into(),
            fields: fields.collect(),
        });
        stack.push_root(Root::Components);
        stack.push_table(2, 6)?;
        stack.push_pointer(Rc::as_ptr(&binding).cast());
        self.components.borrow_mut().push(binding);
        stack.set_item(-2, BINDING)?;
        stack.push_table(0, 2 * component.fields.len())?;
        stack.set_item(-2, MEMBERS)?;
        for (name, function) in
            [("__index", lua_function!(read_member)), ("__newindex", lua_function!(write_member))]
        {
            stack.get_item(-1, MEMBERS);
            stack.push_closure(function)?;
            stack.set_field(-2, name)?;
        }
        stack
            .set_functions(&[("__eq", lua_function!(are_equal)), ("__tostring", lua_function!(describe))])?;
        for name in ["__name", "__metatable"] {
            stack.push_text(&component.name)?;
            stack.set_field(-2, name)?;
        }
        stack.set_field(-2, &component.name)?;
        stack.pop(1);
        Ok(())
    }
}
