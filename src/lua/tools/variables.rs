//! Scopes and values as the debugger asks for them, by handle.

use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::tools::parts::{self, Key, Part, captures_of, item_count, locals_of, part_count, varargs_of};
use crate::lua::tools::workbench::KeptValue;
use crate::runtime::{Entity, Error, FrameRef, Result, Scope, Variable, VariableHandle};
use std::ops::Range;

/// How many calls further out are searched for the instance that a function works for.
const MOST_CALLS_TO_INSTANCE: usize = 200;

#[derive(Clone)]
pub struct Handle {
    holder: Holder,
    /// The frame from which it was reached.
    frame: Option<FrameRef>,
}

#[derive(Clone)]
enum Holder {
    Locals,
    Captures,
    Components(Entity),
    Globals,
    /// With the handle and the key by which it was reached. A vector never changes, so a new one goes there.
    Value(KeptValue, Option<(VariableHandle, Key)>),
}

impl Lua {
    fn new_handle(&self, holder: Holder, frame: Option<FrameRef>) -> VariableHandle {
        let handles = &mut *self.tools.handles.borrow_mut();
        handles.push(Handle { holder, frame });
        (handles.len() - 1) as VariableHandle
    }

    fn handle(&self, handle: VariableHandle) -> Result<Handle> {
        let found = self.tools.handles.borrow().get(handle as usize).cloned();
        found.ok_or_else(|| Error::not_found("the game has gone on since that variable was listed"))
    }

    pub(super) fn scopes_of(&self, stack: LuaStack, frame: FrameRef) -> Result<Vec<Scope>> {
        let mut holders = vec![("Locals", Holder::Locals), ("Captures", Holder::Captures)];
        if self.push_instance_of(stack, frame) {
            holders.push(("Fields", Holder::Value(self.keep(stack, -1)?, None)));
            if let Some(slot) = self.slot_at(stack, -1) {
                holders.push(("Components", Holder::Components(self.services.instance(slot).entity)));
            }
        }
        holders.push(("Globals", Holder::Globals));

        let mut scopes = Vec::new();
        for (name, holder) in holders {
            let handle = Handle { holder, frame: Some(frame) };
            let may_be_left_out = matches!(handle.holder, Holder::Captures | Holder::Components(_));
            if !may_be_left_out || !self.parts_of(stack, &handle)?.is_empty() {
                scopes.push(Scope { name, handle: self.new_handle(handle.holder, handle.frame) });
            }
        }
        Ok(scopes)
    }

    /// Pushes the nearest `self` that is an instance, in a frame or those that have called it, if there is one.
    pub(super) fn push_instance_of(&self, stack: LuaStack, frame: FrameRef) -> bool {
        for call in self.calls_from(frame).take(MOST_CALLS_TO_INSTANCE).filter(|call| call.is_of_script()) {
            let mut variables = locals_of(stack, &call).into_iter().chain(captures_of(stack, &call));
            let Some(variable) = variables.find(|variable| variable.name == "self") else { continue };
            parts::push_variable(stack, &call, &variable.key);
            if self.slot_at(stack, -1).is_some() {
                return true;
            }
            stack.pop(1);
        }
        false
    }

    fn parts_of(&self, stack: LuaStack, handle: &Handle) -> Result<Vec<Part>> {
        let stack = stack.above();
        let call = || self.script_call_at(handle.frame);
        let parts = match &handle.holder {
            Holder::Locals if let Some(call) = call() => {
                locals_of(stack, &call).into_iter().chain(varargs_of(stack, &call)).collect()
            }
            Holder::Captures if let Some(call) = call() => {
                captures_of(stack, &call).into_iter().filter(|capture| capture.name != "_ENV").collect()
            }
            Holder::Locals | Holder::Captures => Vec::new(),
            Holder::Components(entity) => {
                let api = self.api();
                let present = api.components.iter().filter(|component| component.locate(*entity).is_some());
                present
                    .map(|component| Part::named(&component.name, |name| Key::Component(name, *entity)))
                    .collect()
            }
            Holder::Globals => self.globals_of_scripts(stack)?,
            Holder::Value(kept, _) => {
                self.push_kept(stack, *kept)?;
                self.named_parts_at(stack, 1)?
            }
        };
        stack.set_top(0);
        Ok(parts)
    }

    /// Those of the library and the engine would bury them.
    fn globals_of_scripts(&self, stack: LuaStack) -> Result<Vec<Part>> {
        stack.push_prelude_function("baselines")?;
        stack.push_globals();
        stack.raw_get(-2);
        let built_in = stack.top();
        stack.push_globals();
        self.entries_at(stack, stack.top(), |stack| {
            stack.push_copy(-2);
            stack.raw_get(built_in);
            let is_built_in = stack.are_same(-1, -2);
            stack.pop(1);
            Ok(!is_built_in)
        })
    }

    fn push_whole(&self, stack: LuaStack, handle: &Handle) -> Result<()> {
        match handle.holder {
            Holder::Value(kept, _) => self.push_kept(stack, kept)?,
            Holder::Globals => stack.push_globals(),
            _ => stack.push_nil(),
        }
        Ok(())
    }

    fn push_part_in(&self, stack: LuaStack, handle: &Handle, key: &Key) -> Result<()> {
        match key {
            Key::Local(_) | Key::Capture(_) => {
                parts::push_variable(stack, &self.require_call_at(handle.frame)?, key)
            }
            Key::Component(name, entity) => _ = self.push_component(stack, name, *entity)?,
            _ => {
                self.push_whole(stack, handle)?;
                self.push_part_of(stack, -1, key)?;
                stack.remove(-2);
            }
        }
        Ok(())
    }

    /// Pops a value into a part.
    fn set_part_in(&self, stack: LuaStack, handle: &Handle, key: &Key) -> Result<()> {
        match key {
            Key::Local(_) | Key::Capture(_) => {
                parts::set_variable(stack, &self.require_call_at(handle.frame)?, key)
            }
            Key::Component(name, _) => {
                return Err(Error::script(format!("{name} is a component, and only its fields can be set")));
            }
            Key::VectorPart(position) => self.set_vector_part(stack, handle, *position)?,
            _ => {
                self.push_whole(stack, handle)?;
                stack.insert(-2);
                self.set_part_of(stack, -2, key)?;
                stack.pop(1);
            }
        }
        Ok(())
    }

    fn set_vector_part(&self, stack: LuaStack, handle: &Handle, position: usize) -> Result<()> {
        let Holder::Value(kept, Some((outer, key))) = &handle.holder else {
            return Err(Error::script("this vector is in no variable"));
        };
        let Some(number) = stack.number(-1) else {
            return Err(Error::script(format!(
                "a part of a vector is a number, not a {}",
                stack.type_name(-1)
            )));
        };
        stack.pop(1);

        let outer = self.handle(*outer)?;
        self.push_part_in(stack, &outer, key)?;
        let vector = stack.vector(-1).filter(|(kind, _)| position < part_count(*kind));
        let (kind, mut parts) =
            vector.ok_or_else(|| Error::script("the variable no longer holds this vector"))?;
        stack.pop(1);
        parts[position] = number as f32;
        stack.push_vector(kind, &parts[..part_count(kind)])?;
        stack.push_copy(-1);
        self.set_part_in(stack, &outer, key)?;
        self.keep_in_place_of(stack, -1, *kept)?;
        stack.pop(1);
        Ok(())
    }

    fn item_count_of(&self, stack: LuaStack, handle: &Handle) -> Result<usize> {
        self.push_whole(stack, handle)?;
        let count = item_count(stack, -1);
        stack.pop(1);
        Ok(count)
    }

    pub(super) fn items_of(
        &self,
        stack: LuaStack,
        handle: VariableHandle,
        range: Range<usize>,
    ) -> Result<Vec<Variable>> {
        let end = range.end.min(self.item_count_of(stack, &self.handle(handle)?)?);
        (range.start..end)
            .map(|position| self.show_part(stack, handle, Part::item(position as i64 + 1)))
            .collect()
    }

    pub(super) fn named_parts_of(
        &self,
        stack: LuaStack,
        handle: VariableHandle,
        limit: usize,
    ) -> Result<Vec<Variable>> {
        let parts = self.parts_of(stack, &self.handle(handle)?)?;
        parts.into_iter().take(limit).map(|part| self.show_part(stack, handle, part)).collect()
    }

    pub(super) fn set_part(
        &self,
        stack: LuaStack,
        number: VariableHandle,
        name: &str,
        expression: &str,
    ) -> Result<Variable> {
        let handle = self.handle(number)?;
        let part = self.unnoticed(|| self.part_named(stack, &handle, name))?;
        self.push_value_of(stack, handle.frame, expression)?;
        self.set_part_in(stack, &handle, &part.key)?;
        self.unnoticed(|| self.show_part(stack, number, part))
    }

    fn part_named(&self, stack: LuaStack, handle: &Handle, name: &str) -> Result<Part> {
        let index = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        if let (Some(index), Holder::Value(..)) = (index, &handle.holder) {
            return Ok(Part::item(index));
        }
        let found = self.parts_of(stack, handle)?.into_iter().find(|part| part.name == name);
        found.ok_or_else(|| Error::not_found(format!("there is no '{name}' here")))
    }

    /// A part that cannot be read shows why, so that the others are still listed.
    fn show_part(&self, stack: LuaStack, number: VariableHandle, part: Part) -> Result<Variable> {
        let stack = stack.above();
        let handle = self.handle(number)?;
        let variable = match self.push_part_in(stack, &handle, &part.key) {
            Ok(()) => self.show_value(stack, 1, handle.frame, Some((number, part.key)))?,
            Err(error) => Variable { value: format!("<{}>", error.message), ..Variable::default() },
        };
        stack.set_top(0);
        Ok(Variable { name: part.name, ..variable })
    }

    /// With no name.
    pub(super) fn show_value(
        &self,
        stack: LuaStack,
        index: StackIndex,
        frame: Option<FrameRef>,
        place: Option<(VariableHandle, Key)>,
    ) -> Result<Variable> {
        let mut handle = None;
        if self.has_parts(stack, index)? {
            handle = Some(self.new_handle(Holder::Value(self.keep(stack, index)?, place), frame));
        }
        Ok(Variable {
            name: String::new(),
            value: self.text_of(stack, index)?,
            type_name: self.type_name_of(stack, index),
            handle,
            items: item_count(stack, index),
        })
    }
}
