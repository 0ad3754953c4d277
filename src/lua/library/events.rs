//! The functions of the table `plait` for events. Scripts know an event by its name.

use crate::lua::boundary::functions::is_of_a_file;
use crate::lua::ffi::hooks::lua_function;
use crate::lua::library::{expected, with_message};
use crate::lua::scripts::files::FileId;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::state::{CallSite, Lua};
use crate::runtime::{Error, ListenerTarget, Result, Subscriber};
use std::ffi::c_int;

/// The second argument of `subscribe` and `unsubscribe`.
const LISTENER: StackIndex = 2;

const AN_EVENT: &str = "an event";
const A_LISTENER: &str = "a function or a method's name";

/// Adds them to the table on top.
pub fn add_functions(stack: LuaStack) -> Result<()> {
    stack.set_functions(&[
        ("event", lua_function!(declare)),
        ("subscribe", lua_function!(subscribe)),
        ("unsubscribe", lua_function!(unsubscribe)),
        ("emit", lua_function!(emit, may_pause)),
    ])
}

fn event_argument(stack: LuaStack) -> Result<String> {
    stack.text(1).ok_or_else(|| expected(stack, 1, AN_EVENT))
}

fn declare(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let declaration = stack.text(1).ok_or_else(|| expected(stack, 1, "an event's name"))?;
    stack.push_text(&lua.services.declare_event(&declaration)?).map(|()| 1)
}

fn emit(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    with_message(lua, stack, 1, AN_EVENT, |event, args| lua.services.emit(event, args)).map(|()| 0)
}

/// The subscriber that stands for a file's top-level code, whichever version that is.
fn subscriber_of(lua: &Lua, file: FileId) -> Subscriber {
    Subscriber::File(lua.files.borrow().latest_source_of(file))
}

/// A file's top-level code runs for no instance, even if an instance has required the file.
fn current_subscriber(lua: &Lua) -> Subscriber {
    if let Some(slot) = lua.services.current_instance() {
        return Subscriber::Instance(slot);
    }
    let running = lua.files.borrow().running.last().map(|run| run.file);
    let entry = || lua.files.borrow().of_entry_task(lua.services.current_task()?);
    running.or_else(entry).map_or(Subscriber::Nobody, |file| subscriber_of(lua, file))
}

/// A function belongs to the instance that listens with it, so that it can be called in a list.
fn function_target(lua: &Lua, stack: LuaStack) -> Result<ListenerTarget> {
    lua.export_function_of(stack, LISTENER, lua.services.current_instance()).map(ListenerTarget::Function)
}

/// Its file, and the names of the functions that it is in. Most edits leave those as they are.
fn name_of_listener(lua: &Lua, stack: LuaStack) -> String {
    stack.push_copy(LISTENER);
    let Some(site) = CallSite::of_function(stack) else { return String::new() };
    let files = lua.files.borrow();
    let place = files.at_path(&site.file).map(|file| files[file].function_at(site.line));
    format!("{}:{}", files.path_below_folder(&site.file), place.unwrap_or_default())
}

fn subscribe(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let event = event_argument(stack)?;
    let subscriber = current_subscriber(lua);
    if !stack.is_function(LISTENER) {
        return subscribe_method(lua, stack, &event, subscriber).map(|()| 0);
    }

    let target = function_target(lua, stack)?;
    lua.services.subscribe(&event, subscriber, target, &name_of_listener(lua, stack))?;
    if let Subscriber::File(_) = subscriber {
        note_top_level_listener(lua, stack, event, target)?;
    }
    Ok(0)
}

fn subscribe_method(lua: &Lua, stack: LuaStack, event: &str, subscriber: Subscriber) -> Result<()> {
    let name = stack.text(LISTENER).ok_or_else(|| expected(stack, LISTENER, A_LISTENER))?;
    let method = lua.services.symbol(&name);
    if let Subscriber::Instance(slot) = subscriber
        && !lua.instance_has(slot, method)
    {
        return Err(Error::script(format!("the instance has no method '{name}' to listen to {event} with")));
    }
    lua.services.subscribe(event, subscriber, ListenerTarget::Method(method), &name)
}

fn note_top_level_listener(lua: &Lua, stack: LuaStack, event: String, target: ListenerTarget) -> Result<()> {
    {
        let files = &mut *lua.files.borrow_mut();
        let Some(file) = files.running.last().map(|run| run.file) else { return Ok(()) };
        // The version that is running may listen with the same function of another file.
        let is_new = !files[file].has_run || !is_of_a_file(stack, LISTENER);
        if is_new && let Some(run) = files.running.last_mut() {
            run.listeners.push((event, target));
        }
    }
    stack.set_top(LISTENER);
    lua.without_limits(|| stack.call_prelude("note_listener", 2, 0))
}

fn unsubscribe(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let event = event_argument(stack)?;
    let targets = if stack.is_nil(LISTENER) {
        vec![None]
    } else if stack.is_function(LISTENER) {
        let others = lua.other_handles_of(stack, LISTENER).into_iter().map(ListenerTarget::Function);
        others.chain([function_target(lua, stack)?]).map(Some).collect()
    } else {
        let name = stack.text(LISTENER).ok_or_else(|| expected(stack, LISTENER, A_LISTENER))?;
        Vec::from_iter(lua.services.known_symbol(&name).map(ListenerTarget::Method).map(Some))
    };
    let end_listeners_of = |subscriber| {
        let end =
            |has_ended, target: &_| Ok(lua.services.unsubscribe(&event, subscriber, *target)? || has_ended);
        targets.iter().try_fold::<_, _, Result<bool>>(false, end)
    };

    let subscriber = current_subscriber(lua);
    let mut has_ended = end_listeners_of(subscriber)?;
    // A file's listener runs for nobody, and may end itself.
    if !has_ended
        && let Subscriber::Nobody = subscriber
        && let Some(file) = lua.calling_file(stack)
    {
        has_ended = end_listeners_of(subscriber_of(lua, file))?;
    }
    stack.push_bool(has_ended);
    Ok(1)
}
