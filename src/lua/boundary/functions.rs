//! Functions as values: Lua's, which the runtime holds by a token, and other languages', which Lua holds by a handle.

use crate::lua::ffi;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Callable, LanguageToken, Result, ScriptId, Slot, Value, Values};
use std::ffi::{c_int, c_void};

/// Calls another language's function. Its upvalue is a userdata that holds the handle.
fn call_foreign(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    // SAFETY: `import_function` made the upvalue.
    let function = unsafe { *stack.userdata(LuaStack::upvalue(1)).cast::<Callable>() };
    let mut args = lua.services.scratch();
    let mut results = lua.services.scratch();
    lua.read_values(stack, 1, &mut args)?;
    lua.services.invoke(function, args.as_slice(), &mut results)?;
    lua.push_values(stack, results.as_slice())
}

/// The `__gc` of that userdata.
pub fn release_foreign(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    // SAFETY: only `import_function` uses this finalizer's metatable.
    let function = unsafe { *stack.userdata(1).cast::<Callable>() };
    // This fails only if the function is gone already.
    let _ = lua.services.release_function(function);
    Ok(0)
}

fn address_of_kept(stack: LuaStack, id: usize) -> *const c_void {
    stack.push_entry(RegistryTable::Functions, id);
    let address = stack.address(-1);
    stack.pop(1);
    address
}

/// Whether the top-level code of a file that has loaded made this function.
pub fn is_of_a_file(stack: LuaStack, index: StackIndex) -> bool {
    let index = stack.absolute(index);
    stack.push_registry_table(RegistryTable::Owners);
    stack.push_copy(index);
    let has_owner = stack.raw_get(-2) != ffi::LUA_TNIL;
    stack.pop(2);
    has_owner
}

impl Lua {
    /// Pops a function, and gives its token, with one more hold on it.
    pub(crate) fn keep_function(&self, stack: LuaStack) -> Result<LanguageToken> {
        let address = stack.address(-1);
        let known = self.functions.borrow().find(address);
        // In the middle of a reload, a key may be the address of a function that has been replaced and freed.
        if let Some(id) = known.filter(|id| address_of_kept(stack, *id) == address) {
            self.functions.borrow_mut().hold(id);
            stack.pop(1);
            return Ok(id as LanguageToken);
        }

        let id = self.functions.borrow_mut().insert(address, ());
        if let Err(error) = stack.set_entry(RegistryTable::Functions, id) {
            self.functions.borrow_mut().release(id);
            return Err(error);
        }
        Ok(id as LanguageToken)
    }

    pub(crate) fn forget_function(&self, token: LanguageToken) {
        let was_last_hold = self.functions.borrow_mut().release(token as usize).is_some();
        if was_last_hold {
            self.main().clear_entry(RegistryTable::Functions, token as usize);
        }
    }

    /// A reload has put new functions under some tokens. Passing one of those must give that token again.
    pub(crate) fn follow_replaced_functions(&self) {
        // This fails only if the stack is full, which costs no more than a second handle for some functions.
        let _ = self.protected_without_limits(|stack| {
            let functions = &mut *self.functions.borrow_mut();
            for id in functions.tokens() {
                functions.change_key(id, address_of_kept(stack, id));
            }

            let other_tokens = &mut *self.other_tokens.borrow_mut();
            other_tokens.clear();
            for id in functions.tokens() {
                let address = address_of_kept(stack, id);
                if functions.find(address) != Some(id) {
                    other_tokens.entry(address).or_default().push(id);
                }
            }
            Ok(())
        });
    }

    /// The same after a world has been loaded, whose tokens come before any that the old world has left.
    pub(crate) fn follow_loaded_functions(&self, loaded: impl Iterator<Item = LanguageToken>) {
        self.follow_replaced_functions();
        for id in loaded.map(|token| token as usize) {
            let functions = &mut *self.functions.borrow_mut();
            functions.change_key(id, std::ptr::null());
            functions.change_key(id, address_of_kept(self.main(), id));
        }
        self.follow_replaced_functions();
    }

    /// A closure that an instance has made ends with that instance; a function of a file does not.
    pub(crate) fn export_function(&self, stack: LuaStack, index: StackIndex) -> Result<Callable> {
        let owner = if is_of_a_file(stack, index) { None } else { self.services.current_instance() };
        self.export_function_of(stack, index, owner)
    }

    pub(crate) fn export_function_of(
        &self,
        stack: LuaStack,
        index: StackIndex,
        owner: Option<Slot>,
    ) -> Result<Callable> {
        let index = stack.absolute(index);
        stack.push_registry_table(RegistryTable::ForeignFunctions);
        stack.push_copy(index);
        stack.raw_get(-2);
        let foreign = stack.integer(-1).map(|handle| Callable(handle as u64));
        stack.pop(2);
        if let Some(handle) = foreign {
            return self.services.lend_function(handle).map(|()| handle);
        }

        stack.push_copy(index);
        let token = self.keep_function(stack)?;
        Ok(self.services.wrap_function(token, owner))
    }

    /// The handles that a function has from before a reload, besides the one that exporting it gives.
    pub(crate) fn other_handles_of(&self, stack: LuaStack, index: StackIndex) -> Vec<Callable> {
        let address = stack.address(index);
        let mut tokens = self.other_tokens.borrow().get(&address).cloned().unwrap_or_default();
        tokens.retain(|id| address_of_kept(stack, *id) == address);
        let handle_of = |id| {
            self.functions.borrow_mut().hold(id);
            self.services.wrap_function(id as LanguageToken, None)
        };
        tokens.into_iter().map(handle_of).collect()
    }

    /// Pushes the function itself if it is Lua's, or else one that calls it, which is the same each time.
    pub(crate) fn import_function(&self, stack: LuaStack, function: Callable) -> Result<()> {
        if let Some(token) = self.services.unwrap_function(function) {
            stack.push_entry(RegistryTable::Functions, token as usize);
            return Ok(());
        }
        self.push_foreign(stack, function)
    }

    pub(crate) fn push_foreign(&self, stack: LuaStack, function: Callable) -> Result<()> {
        stack.push_registry_table(RegistryTable::ForeignFunctions);
        let known = stack.top();
        if stack.get_item(known, function.0 as i64) == ffi::LUA_TNIL {
            stack.pop(1);
            self.push_caller_of(stack, function)?;
            stack.push_copy(-1);
            stack.set_item(known, function.0 as i64)?;
            stack.push_copy(-1);
            stack.push_integer(function.0 as i64);
            stack.raw_set(known)?;
        }
        stack.remove(known);
        Ok(())
    }

    fn push_caller_of(&self, stack: LuaStack, function: Callable) -> Result<()> {
        let handle = stack.push_userdata(size_of::<Callable>())?;
        // SAFETY: Lua has just made room for a handle, aligned for any number.
        unsafe { handle.cast::<Callable>().write(function) };
        self.services.retain_function(function)?;
        stack.push_registry_table(RegistryTable::ForeignMetatable);
        stack.set_metatable(-2);
        stack.push_closure(lua_function!(call_foreign, may_pause))
    }

    /// Looks up a dotted name in a script's table, or among the globals.
    pub(crate) fn find_function(&self, script: Option<ScriptId>, name: &str) -> Option<LanguageToken> {
        let file = script.map(|script| self.find_file_of_script(script)).transpose().ok()?;
        let found = self.protected_without_limits(|stack| {
            if let Some(file) = file {
                stack.push_entry(RegistryTable::Modules, file);
            } else {
                stack.push_globals();
            }
            for part in name.split('.') {
                stack.push_text(part)?;
                stack.call_prelude("inherited", 2, 1)?;
            }
            if stack.is_function(-1) { self.keep_function(stack).map(Some) } else { Ok(None) }
        });
        found.ok().flatten()
    }

    pub(crate) fn call_function(
        &self,
        function: LanguageToken,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        self.protected(|stack| {
            stack.push_entry(RegistryTable::Functions, function as usize);
            self.call_with_values(stack, args, out)
        })
    }
}
