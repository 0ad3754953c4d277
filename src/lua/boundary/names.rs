//! Puts the engine's names into Lua's tables. A name may have dots in it, or be one of Lua's keywords.

use crate::lua::state::stack::LuaStack;
use crate::runtime::Result;

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local",
    "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// How Lua code can spell a declared name: a keyword gets an underscore.
pub fn spelling(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("{name}_") } else { name.to_owned() }
}

/// Pops a value into the table below it, under its name. A keyword also gets its spelling, unless that is taken.
pub fn set_declared(stack: LuaStack, name: &str) -> Result<()> {
    let value = stack.top();
    let table = value - 1;
    if KEYWORDS.contains(&name) {
        let spelled = spelling(name);
        stack.get_field(table, &spelled)?;
        if stack.is_nil(-1) {
            stack.push_copy(value);
            stack.set_field(table, &spelled)?;
        }
        stack.set_top(value);
    }
    stack.set_field(table, name)
}

/// Pushes the table at a dotted path below the globals, making what is missing.
pub fn push_namespace(stack: LuaStack, path: &str) -> Result<()> {
    stack.push_globals();
    for name in path.split('.').filter(|name| !name.is_empty()) {
        let outer = stack.top();
        stack.get_field(outer, name)?;
        if !stack.is_table(-1) {
            stack.pop(1);
            stack.push_table(0, 0)?;
            stack.push_copy(outer);
            stack.push_copy(-2);
            set_declared(stack, name)?;
            stack.pop(1);
        }
        stack.remove(outer);

        // An instance whose class refers to the table must not get a copy of it.
        stack.push_copy(-1);
        stack.call_prelude("share", 1, 0)?;
    }
    Ok(())
}

/// The same, and then its metatable, which is made if it has none.
pub fn push_namespace_and_metatable(stack: LuaStack, path: &str) -> Result<()> {
    push_namespace(stack, path)?;
    stack.get_metatable(-1);
    if stack.is_nil(-1) {
        stack.pop(1);
        stack.push_table(0, 0)?;
        stack.push_copy(-1);
        stack.set_metatable(-3);
    }
    Ok(())
}

/// Pops a value into a global with a dotted name.
pub fn define_global(stack: LuaStack, name: &str) -> Result<()> {
    let (path, last) = name.rsplit_once('.').unwrap_or(("", name));
    push_namespace(stack, path)?;
    stack.insert(-2);
    set_declared(stack, last)?;
    stack.pop(1);
    Ok(())
}
