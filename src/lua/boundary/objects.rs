//! The engine's objects, buffers and pending results. Each has one userdata, which holds it until it is collected.

use crate::lua::boundary::elements::{index_argument, is_end_of_ipairs, pairs_of_elements};
use crate::lua::boundary::members::{
    FoundMember, Metamethods, find_member, method_is_no_field, no_such_member, push_members,
};
use crate::lua::ffi::handles::{self, FieldLayout, ObjectHandle, ObjectLayout, Origin};
use crate::lua::ffi::hooks::lua_function;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Api, EngineObject, Error, Layout, ObjectId, ObjectKind, ObjectType, Result, withdrawn};
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

#[repr(C)]
pub struct ObjectBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    native: ObjectLayout,
    pub(super) ty: &'static ObjectType,
}

/// An object of a script. It is good for as long as its userdata stays on the stack.
#[derive(Clone, Copy)]
pub struct HeldObject<'lua> {
    ty: &'static ObjectType,
    handle: &'lua ObjectHandle,
}

pub fn object_at<'lua>(stack: LuaStack<'lua>, index: StackIndex) -> Option<HeldObject<'lua>> {
    // SAFETY: the C side gives null or a handle, whose layout is that of a binding which the `Lua` keeps.
    unsafe {
        let handle = handles::plait_lua_to_object(stack.thread(), stack.readable(index)).as_ref()?;
        Some(HeldObject { ty: (*handle.layout.cast::<ObjectBinding>()).ty, handle })
    }
}

impl<'lua> HeldObject<'lua> {
    pub fn ty(self) -> &'static ObjectType {
        self.ty
    }

    /// Only a script's finalizer can meet one that has been let go.
    pub fn object(self) -> Result<&'lua EngineObject> {
        // SAFETY: the record stays where it is until `release` has cleared this pointer.
        let object = unsafe { self.handle.object.get().as_ref() };
        object.ok_or_else(|| Error::script(format!("this {} has been collected", self.ty.name)))
    }

    /// The same, unless the engine has withdrawn it.
    pub fn live_object(self) -> Result<&'lua EngineObject> {
        let object = self.object()?;
        if object.is_withdrawn() { Err(Error::script(withdrawn(self.ty))) } else { Ok(object) }
    }
}

fn element_of(ty: &ObjectType) -> Option<&Layout> {
    if let ObjectKind::Buffer(element) = &ty.kind { Some(element) } else { None }
}

fn object_argument<'lua>(stack: LuaStack<'lua>) -> Result<HeldObject<'lua>> {
    object_at(stack, 1).ok_or_else(|| Error::script("an object was expected"))
}

fn unknown_member(lua: &Lua, stack: LuaStack, ty: &'static ObjectType) -> Error {
    if ty.kind == ObjectKind::Pending {
        return Error::script("a pending result has no members: a task gets its value from plait.wait_for");
    }
    no_such_member(stack, &ty.name, lua.api().lineage(ty).flat_map(|class| class.member_names()))
}

/// `__index`.
fn read_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let held = object_argument(stack)?;
    match (find_member(stack), element_of(held.ty)) {
        (FoundMember::Method, _) => {}
        (FoundMember::Property(index), _) => lua.push_property(stack, index)?,
        (_, Some(_)) if is_end_of_ipairs(stack, held.object()?.length()?)? => return Ok(0),
        (_, Some(element)) => {
            lua.push_part(stack, Origin::Element(index_argument(stack, &held.ty.name)?), element)?
        }
        (_, None) => return Err(unknown_member(lua, stack, held.ty)),
    }
    Ok(1)
}

/// `__newindex`.
fn write_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let ty = object_argument(stack)?.ty;
    match (find_member(stack), element_of(ty)) {
        (FoundMember::Method, _) => return Err(method_is_no_field(stack, &ty.name)),
        (FoundMember::Property(index), _) => lua.assign_property(stack, index)?,
        (_, Some(element)) => {
            lua.assign_part(stack, Origin::Element(index_argument(stack, &ty.name)?), element, &ty.name)?
        }
        (_, None) => return Err(unknown_member(lua, stack, ty)),
    }
    Ok(0)
}

fn buffer_argument<'lua>(stack: LuaStack<'lua>) -> Result<&'lua EngineObject> {
    let held = object_argument(stack)?;
    element_of(held.ty).ok_or_else(|| Error::script(format!("a {} has no elements", held.ty.name)))?;
    held.object()
}

fn length(_: &Lua, stack: LuaStack) -> Result<c_int> {
    stack.push_integer(buffer_argument(stack)?.length()? as i64);
    Ok(1)
}

fn pairs(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    buffer_argument(stack)?;
    pairs_of_elements(lua, stack)
}

fn describe(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let held = object_argument(stack)?;
    let name = &held.ty.name;
    stack.push_text(&match (held.live_object(), element_of(held.ty)) {
        (Ok(buffer), Some(_)) => format!("{name} of {} elements", buffer.length()?),
        (Ok(_), None) if lua.native.is_deterministic => format!("{name}: 0x00000000"),
        (Ok(object), None) => format!("{name}: {:#x}", object.address()),
        (Err(_), _) => format!("{name}: withdrawn"),
    })?;
    Ok(1)
}

/// `__gc`.
fn release(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let held = object_argument(stack)?;
    if let Ok(id) = held.object().map(EngineObject::id) {
        held.handle.object.set(std::ptr::null());
        lua.services.release_object(id);
        lua.held_objects.set(lua.held_objects.get() - 1);
    }
    Ok(0)
}

const METAMETHODS: Metamethods = Metamethods {
    read: lua_function!(read_member),
    write: lua_function!(write_member),
    others: &[
        ("__len", lua_function!(length)),
        ("__pairs", lua_function!(pairs)),
        ("__tostring", lua_function!(describe)),
        ("__gc", lua_function!(release)),
    ],
};

impl Lua {
    pub(super) fn push_object(&self, stack: LuaStack, id: ObjectId) -> Result<()> {
        let key = id.bits() as i64;
        stack.push_registry_table(RegistryTable::Objects);
        let known = stack.top();
        stack.get_item(known, key);
        if stack.is_nil(-1) {
            stack.pop(1);
            self.push_new_object(stack, id)?;
            // A finalizer may have met the same object meanwhile.
            stack.get_item(known, key);
            if stack.is_nil(-1) {
                stack.pop(1);
                stack.push_copy(-1);
                stack.push_copy(-1);
                stack.set_item(known, key)?;
            }
            stack.remove(-2);
        }
        stack.remove(known);
        Ok(())
    }

    fn push_new_object(&self, stack: LuaStack, id: ObjectId) -> Result<()> {
        let layout = Rc::as_ptr(&self.object_binding(stack, id.ty())?).cast();
        // SAFETY: it pushes one value, which is the handle that it gives. The `Lua` keeps the binding.
        let handle = unsafe { &*stack.protect(0, |thread| handles::plait_lua_new_object(thread, layout))? };
        handle.object.set(Rc::as_ptr(&self.services.retain_object(id)?));
        self.held_objects.set(self.held_objects.get() + 1);
        Ok(())
    }

    /// It is made if there is none, with no members yet. That of a base class must be there.
    fn object_binding(&self, stack: LuaStack, ty: &'static ObjectType) -> Result<Rc<ObjectBinding>> {
        let find = |ty: &ObjectType| self.declarations.borrow().objects.get(&ty.number).cloned();
        if let Some(known) = find(ty) {
            return Ok(known);
        }

        let base = ty.lineage().nth(1).and_then(find);
        let native = ObjectLayout {
            type_id: ty.number.0,
            base: base.map_or(std::ptr::null(), |base| Rc::as_ptr(&base).cast()),
            members: Cell::default(),
            element: FieldLayout::of_elements(element_of(ty)),
        };
        let binding = Rc::new(ObjectBinding { native, ty });
        let member_count = self.api().lineage(ty).map(|class| class.member_names().count()).sum();
        let (_, members) = METAMETHODS.register(stack, &binding.native, &ty.name, member_count)?;
        binding.native.members.set(members);
        // A finalizer may have bound the same type meanwhile.
        Ok(self.declarations.borrow_mut().objects.entry(ty.number).or_insert(binding).clone())
    }

    /// Makes a class known to Lua, or brings its members up to date.
    pub(super) fn bind_class(&self, stack: LuaStack, api: &Api, ty: &'static ObjectType) -> Result<()> {
        push_members(stack, &self.object_binding(stack, ty)?.native);
        // A class's own members hide those of its bases.
        for class in Vec::from_iter(api.lineage(ty)).into_iter().rev() {
            self.add_to_members(stack, &class.properties, &class.methods, None)?;
        }
        stack.pop(1);
        Ok(())
    }
}
