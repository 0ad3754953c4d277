//! Functions across the border: Lua's, held by the runtime under a token, and other languages', held by Lua.

use super::ffi;
use super::hooks::lua_function;
use super::stack::{Index, Root, Stack};
use super::state::Vm;
use crate::runtime::{Callable, Result, ScriptId, Token, Value, Values};
use std::ffi::c_int;

fn foreign_at(stack: Stack, index: Index) -> *mut Callable {
    stack.userdata(index).cast()
}

/// Its upvalue is a userdata that holds the handle.
fn call_foreign(vm: &Vm, stack: Stack) -> Result<c_int> {
    // SAFETY: `import_function` made the upvalue.
    let function = unsafe { *foreign_at(stack, Stack::upvalue(1)) };
    let rt = vm.runtime();
    let (mut args, mut results) = (rt.scratch(), rt.scratch());
    vm.read_values(stack, 1, &mut args)?;
    rt.invoke(function, args.as_slice(), &mut results)?;
    vm.push_values(stack, results.as_slice())
}

pub fn release_foreign(vm: &Vm, stack: Stack) -> Result<c_int> {
    // SAFETY: only `import_function` uses this finalizer's metatable.
    let _ = vm.runtime().release_function(unsafe { *foreign_at(stack, 1) });
    Ok(0)
}

impl Vm {
    /// Pops a function, and keeps it under a new token.
    fn keep_function(&self, stack: Stack) -> Result<Token> {
        let token = self.functions.borrow_mut().insert(());
        let kept = stack.set_entry(Root::Functions, token as i64);
        kept.map(|()| token).inspect_err(|_| _ = self.functions.borrow_mut().remove(token))
    }

    pub(super) fn forget_function(&self, token: Token) {
        if self.functions.borrow_mut().remove(token).is_some() {
            self.main().clear_entry(Root::Functions, token as i64);
        }
    }

    /// A closure that an instance has made ends with that instance; a function of a file does not.
    pub(super) fn export_function(&self, stack: Stack, index: Index) -> Result<Callable> {
        let (rt, index) = (self.runtime(), stack.absolute(index));
        stack.push_root(Root::Owners);
        stack.push_copy(index);
        let is_of_a_file = stack.raw_get(-2) != ffi::LUA_TNIL;
        stack.pop(2);
        stack.push_copy(index);
        let token = self.keep_function(stack)?;
        Ok(rt.wrap_function(token, rt.current_instance().filter(|_| !is_of_a_file)))
    }

    pub(super) fn import_function(&self, stack: Stack, function: Callable) -> Result<()> {
        if let Some(token) = self.runtime().unwrap_function(function) {
            stack.push_entry(Root::Functions, token as i64);
            return Ok(());
        }
        // SAFETY: Lua has just made room for a handle, aligned for any number.
        unsafe { stack.push_userdata(size_of::<Callable>())?.cast::<Callable>().write(function) };
        self.runtime().retain_function(function)?;
        stack.push_root(Root::Foreign);
        stack.set_metatable(-2);
        stack.push_closure(lua_function!(call_foreign))
    }

    pub(super) fn find_function(&self, script: Option<ScriptId>, name: &str) -> Option<Token> {
        let file = script.map(|script| self.file_of_script(script));
        let found = self.bookkeeping(|stack| {
            file.map_or_else(
                || stack.push_globals(),
                |file| _ = stack.push_entry(Root::Modules, file as i64),
            );
            for part in name.split('.') {
                stack.push_text(part)?;
                stack.call_core("inherited", 2, 1)?;
            }
            stack.is_function(-1).then(|| self.keep_function(stack)).transpose()
        });
        found.ok().flatten()
    }

    pub(super) fn call_function(&self, function: Token, args: &[Value], out: &mut Values) -> Result<()> {
        self.enter(|stack| {
            stack.push_entry(Root::Functions, function as i64);
            self.finish_call(stack, args, out)
        })
    }
}
