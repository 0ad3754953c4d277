//! The globals that make structs, as in `Hit(point, 2.0)` and `Hit{ Distance = 2 }`.

use crate::lua::boundary::names::push_namespace_and_metatable;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, Layout, Result, StructType, StructValue, Type, TypeNumber, Value};
use bumpalo::Bump;
use std::ffi::c_int;

/// Whether the only argument of a constructor stands for the whole struct, and not for its first field.
fn is_whole(ty: &StructType, argument: Value) -> bool {
    let is_field = |key: Value| matches!(key, Value::String(name) if ty.field(&name).is_ok());
    match (argument, ty.fields.first().map(|first| &first.layout)) {
        (Value::Struct(given), _) => given.ty() == ty,
        (Value::List(items), _) => items.is_empty(),
        (Value::Map(entries), Some(Layout::Struct(_))) => entries.iter().any(|entry| is_field(entry.key)),
        (other, _) => matches!(other, Value::Map(_)),
    }
}

/// The `__call` of a struct's global table, whose upvalue is the number of the type.
fn construct(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let number = TypeNumber(stack.integer(LuaStack::upvalue(1)).unwrap_or_default() as u32);
    let ty = number.as_struct().expect("the upvalue is a struct's number");
    let mut args = lua.services.scratch();
    lua.read_values(stack, 2, &mut args).map_err(|error| error.about(&ty.name))?;

    let arena = Bump::new();
    let made = match *args.as_slice() {
        [only] if is_whole(ty, only) => Type::Struct(ty).accept_in(only, &arena),
        ref fields => StructValue::from_fields(ty, fields, &arena).map(Value::Struct),
    };
    lua.push_value(stack, made.map_err(Error::script)?).map(|()| 1)
}

/// `is_engines_name` says whether earlier declarations have made a global of this name.
pub fn define_constructor(stack: LuaStack, ty: &StructType, is_engines_name: bool) -> Result<()> {
    let top = stack.top();
    stack.push_globals();
    stack.get_field(-1, &ty.name)?;
    // A script's own `Color` hides Plait's.
    if stack.is_nil(-1) || is_engines_name || ty.as_standard().is_none() {
        push_namespace_and_metatable(stack, &ty.name)?;
        stack.push_integer(ty.number.0.into());
        stack.push_closure(lua_function!(construct))?;
        stack.set_field(-2, "__call")?;
    }
    stack.set_top(top);
    Ok(())
}
