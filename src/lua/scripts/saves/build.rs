//! Makes the tables of a graph, and puts them in an instance. The graph comes from a file, so it may have any shape.

use super::{
    COMPONENT, COUNTERPARTS, DEFAULTS, INSTANCE, METATABLE, NO_CLASS, SCRIPT, SELF, TABLES, look_up_in,
    push_metatable_of, structs,
};
use crate::lua::scripts::instances::push_instance;
use crate::lua::state::Lua;
use crate::lua::state::registry::entry_key;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{
    Entity, Layout, MisfitKind, Result, SavedContent, SavedGraph, SavedItem, SavedObject, Slot, StructType,
    StructValue, Value,
};
use bumpalo::Bump;
use std::convert::Infallible;

/// What has been found for each name, or false.
const FOUND: StackIndex = 6;

pub struct Builder<'a> {
    lua: &'a Lua,
    stack: LuaStack<'a>,
    graph: &'a SavedGraph,
    entity: Entity,
    /// The objects that have a table and are still to be filled.
    unfilled: Vec<usize>,
    /// What has gone wrong in the field at hand.
    first_problem: Option<String>,
    awaited: Vec<Entity>,
}

impl<'a> Builder<'a> {
    /// Takes an empty stack.
    pub fn new(lua: &'a Lua, stack: LuaStack<'a>, slot: Slot, graph: &'a SavedGraph) -> Result<Self> {
        lua.push_working_tables(stack, slot)?;
        stack.push_table(0, 0)?;
        let entity = lua.services.instance(slot).entity;
        Ok(Self { lua, stack, graph, entity, unfilled: Vec::new(), first_problem: None, awaited: Vec::new() })
    }

    fn note_problem(&mut self, problem: String) {
        self.first_problem.get_or_insert(problem);
    }

    /// Pushes what a function of `prelude/names.lua` finds, or nil.
    fn push_found(&mut self, finder: &str, name: &str) -> Result<()> {
        let stack = self.stack;
        let key = format!("{finder} {name}");
        stack.get_field(FOUND, &key)?;
        if stack.is_nil(-1) {
            stack.pop(1);
            stack.push_text(name)?;
            stack.call_prelude(finder, 1, 1)?;
            if stack.is_nil(-1) {
                stack.push_bool(false)
            } else {
                stack.push_copy(-1)
            }
            stack.set_field(FOUND, &key)?;
        }
        if !stack.is_true(-1) {
            stack.pop(1);
            stack.push_nil();
            self.note_problem(format!("the scripts no longer have '{name}'"));
        }
        Ok(())
    }

    /// Replaces the counterpart on top with the item's value, or with nil if that cannot be had.
    fn replace_with_item(&mut self, item: &SavedItem) -> Result<()> {
        let stack = self.stack;
        match item {
            SavedItem::Plain(value) => self.lua.push_value(stack, *value)?,
            SavedItem::Text(text) => stack.push_text(text)?,
            SavedItem::Bytes(bytes) => stack.push_bytes(bytes)?,
            SavedItem::Named(name) if name == SELF => stack.push_copy(INSTANCE),
            SavedItem::Named(name) => self.push_found("find_by_name", name)?,
            SavedItem::Object(index) => self.push_object(*index)?,
            SavedItem::Lost(_) => stack.push_nil(),
        }
        stack.remove(-2);
        Ok(())
    }

    /// Its counterpart is on top.
    fn push_object(&mut self, index: usize) -> Result<()> {
        let stack = self.stack;
        let object = &self.graph.objects[index];
        let (item_count, entry_count) = match &object.content {
            SavedContent::List(items) => (items.len(), 0),
            SavedContent::Map(entries) => (0, entries.len()),
            SavedContent::Single(owner) => {
                return self.push_part_of_entity(object.class.as_deref().unwrap_or_default(), owner);
            }
        };

        stack.get_item(TABLES, entry_key(index));
        if !stack.is_nil(-1) {
            return Ok(());
        }

        stack.pop(1);
        if let Some(ty) = self.struct_type_of(object) {
            self.push_struct(ty, index)?;
        } else {
            stack.push_copy(-1);
            stack.set_item(COUNTERPARTS, entry_key(index))?;
            stack.push_table(item_count, entry_count)?;
            self.unfilled.push(index);
        }
        stack.push_copy(-1);
        stack.set_item(TABLES, entry_key(index))
    }

    /// A file may have the name of one of the engine's structs. Then the fields tell which is meant.
    fn struct_type_of(&self, object: &SavedObject) -> Option<&'static StructType> {
        let ty = self.lua.api().structure(object.class.as_ref()?)?;
        let is_file = self.lua.files.borrow().has_name(&ty.name);
        (!is_file || structs::has_fields_for(ty, object)).then_some(ty)
    }

    fn push_struct(&mut self, ty: &'static StructType, index: usize) -> Result<()> {
        let arena = Bump::new();
        let Ok(value) = StructValue::build(ty, &arena, |bytes| {
            if let Err(problem) =
                structs::fill(bytes, &Layout::Struct(ty), &SavedItem::Object(index), self.graph)
            {
                self.note_problem(problem);
            }
            Ok::<_, Infallible>(())
        });
        self.lua.push_value(self.stack, Value::Struct(value))
    }

    fn push_part_of_entity(&mut self, class: &str, owner: &SavedItem) -> Result<()> {
        let entity = match owner {
            SavedItem::Plain(Value::Nil) => Some(self.entity),
            SavedItem::Plain(Value::Entity(entity)) => Some(*entity),
            _ => None,
        };
        match (entity, class.strip_prefix(SCRIPT), class.strip_prefix(COMPONENT)) {
            (Some(entity), Some(script), _) => match self.lua.find_lua_instance(entity, script) {
                Some(slot) => return push_instance(self.stack, slot),
                None => self.awaited.push(entity),
            },
            (Some(entity), _, Some(name)) => {
                if self.lua.push_component(self.stack, name, entity)? {
                    return Ok(());
                }
                self.note_problem(format!("the engine declares no component '{name}'"));
            }
            _ => self.note_problem(format!("Lua has no value of the class '{class}'")),
        }
        self.stack.push_nil();
        Ok(())
    }

    /// Pushes the value of the key on top, in the table whose counterpart is at this index.
    fn push_value_of_key(&mut self, value: &SavedItem, counterpart: StackIndex) -> Result<()> {
        self.stack.push_copy(-1);
        look_up_in(self.stack, counterpart);
        self.replace_with_item(value)
    }

    fn add_entry(
        &mut self,
        table: StackIndex,
        counterpart: StackIndex,
        entry: &(SavedItem, SavedItem),
    ) -> Result<()> {
        let stack = self.stack;
        let (key, value) = entry;
        stack.push_nil();
        self.replace_with_item(key)?;
        if stack.is_nil(-1) || stack.number(-1).is_some_and(f64::is_nan) {
            if matches!(key, SavedItem::Plain(_)) {
                self.note_problem("a table cannot have nil or NaN as a key".to_owned());
            }
            stack.pop(1);
            return Ok(());
        }
        self.push_value_of_key(value, counterpart)?;
        stack.raw_set(table)
    }

    /// Leaves the table's metatable, or nil, in place of its counterpart.
    fn fill(&mut self, index: usize) -> Result<()> {
        let stack = self.stack;
        let object = &self.graph.objects[index];
        let table = stack.top() + 1;
        let counterpart = table + 1;
        stack.get_item(TABLES, entry_key(index));
        stack.get_item(COUNTERPARTS, entry_key(index));

        let mut unnamed_metatable = None;
        match &object.content {
            SavedContent::List(items) => {
                for (item, key) in items.iter().zip(1..) {
                    stack.push_integer(key);
                    self.push_value_of_key(item, counterpart)?;
                    stack.raw_set(table)?;
                }
            }
            SavedContent::Map(entries) => {
                for entry in entries {
                    match entry {
                        (SavedItem::Named(key), metatable) if key == METATABLE => {
                            unnamed_metatable = Some(metatable)
                        }
                        _ => self.add_entry(table, counterpart, entry)?,
                    }
                }
            }
            SavedContent::Single(_) => {}
        }

        stack.push_nil();
        match (unnamed_metatable, object.class.as_deref()) {
            (Some(metatable), _) => self.replace_with_item(metatable)?,
            (None, Some(NO_CLASS)) => {}
            (None, class) => {
                if let Some(class) = class {
                    self.push_found("find_class", class)?;
                }
                // Version 1 of the format has no classes.
                if stack.is_nil(-1) {
                    push_metatable_of(stack, counterpart)?;
                }
            }
        }
        stack.set_item(COUNTERPARTS, entry_key(index))?;
        stack.set_top(table - 1);
        Ok(())
    }

    /// Metatables come last, since Lua looks for a `__gc` only when one is set.
    fn fill_unfilled(&mut self) -> Result<()> {
        let stack = self.stack;
        let mut filled = Vec::new();
        while let Some(index) = self.unfilled.pop() {
            self.fill(index)?;
            filled.push(index);
        }

        let top = stack.top();
        for index in filled {
            stack.get_item(TABLES, entry_key(index));
            stack.get_item(COUNTERPARTS, entry_key(index));
            if stack.is_table(-1) {
                stack.set_metatable(-2);
            }
            stack.set_top(top);
        }
        Ok(())
    }

    /// A table with no class gets that of the one in its place in `counterparts`: the defaults, or the instance.
    pub fn set_field(
        &mut self,
        name: &str,
        item: &SavedItem,
        counterparts: StackIndex,
    ) -> Result<Vec<MisfitKind>> {
        let stack = self.stack;
        stack.get_field(counterparts, name)?;
        self.replace_with_item(item)?;
        self.fill_unfilled()?;

        let is_missing = stack.is_nil(-1) && !matches!(item, SavedItem::Plain(_));
        if is_missing {
            stack.pop(1);
        } else {
            stack.set_field(INSTANCE, name)?;
        }
        Ok(self.take_misfits(is_missing))
    }

    pub fn add_entries(&mut self, item: &SavedItem) -> Result<Vec<MisfitKind>> {
        let content = if let SavedItem::Object(index) = item {
            Some(&self.graph.objects[*index].content)
        } else {
            None
        };
        let Some(SavedContent::Map(entries)) = content else {
            return Ok(vec![MisfitKind::Refused("expected a map".to_owned())]);
        };
        for entry in entries.iter().filter(|(key, _)| !matches!(key, SavedItem::Text(_))) {
            self.add_entry(INSTANCE, DEFAULTS, entry)?;
        }
        self.fill_unfilled()?;
        Ok(self.take_misfits(false))
    }

    fn take_misfits(&mut self, is_left_as_it_was: bool) -> Vec<MisfitKind> {
        let kind = if is_left_as_it_was { MisfitKind::Refused } else { MisfitKind::Partial };
        self.awaited.sort_unstable();
        self.awaited.dedup();
        let problem = self.first_problem.take().map(kind);
        problem.into_iter().chain(self.awaited.drain(..).map(MisfitKind::Awaits)).collect()
    }
}
