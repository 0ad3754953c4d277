//! From an instance to a graph.

use super::entities::mark_entities;
use super::order::sort_entries;
use super::{
    ADDED, CLASS, COMPONENT, COUNTERPARTS, DEFAULTS, ENTRIES, INSTANCE, METATABLE, NO_CLASS, RETYPED, SCRIPT,
    SELF, TABLES, declared_type, fit, is_saved, look_up_in, push_metatable_of, structs,
};
use crate::lua::boundary::components::component_at;
use crate::lua::boundary::structs::struct_at;
use crate::lua::ffi;
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::inspector::types::FieldTypes;
use crate::lua::scripts::instances::push_instance;
use crate::lua::state::Lua;
use crate::lua::state::registry::{entry_id, entry_key};
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{
    Entity, NO_ENTITY, Result, SavedContent, SavedGraph, SavedItem, SavedObject, Slot, Type, Value, Values,
};
use bumpalo::Bump;
use foldhash::HashMap;
use std::collections::BTreeSet;
use std::ffi::c_void;

/// The metatable of each object, if that has no name. It is indexed as `TABLES` is.
const UNNAMED_METATABLES: StackIndex = 6;

/// A key and its value.
type Entry = (SavedItem, SavedItem);

struct Saver<'lua> {
    lua: &'lua Lua,
    stack: LuaStack<'lua>,
    types: FieldTypes<'lua>,
    entity: Entity,
    objects: Vec<SavedObject>,
    /// The item for each table and struct that has been met, by its address.
    met: HashMap<*const c_void, SavedItem>,
    /// The objects whose content has yet to be read.
    unread: Vec<usize>,
    /// Room for the plain value that is being read.
    scalar: Values,
}

fn lost(what: &str) -> SavedItem {
    SavedItem::Lost(what.to_owned())
}

impl Saver<'_> {
    fn add_object(&mut self, class: Option<String>, content: SavedContent) -> usize {
        self.objects.push(SavedObject { class, content });
        self.objects.len() - 1
    }

    /// One of an entity's scripts or components.
    fn part_of_entity(&mut self, class: String, entity: Entity) -> SavedItem {
        let owner =
            if entity == self.entity { SavedItem::NIL } else { SavedItem::Plain(Value::Entity(entity)) };
        SavedItem::Object(self.add_object(Some(class), SavedContent::Single(owner)))
    }

    /// Pops a value, and its counterpart from above it.
    fn pop_item(&mut self) -> Result<SavedItem> {
        let stack = self.stack;
        let value = stack.top() - 1;
        let item = match stack.type_of(value) {
            ffi::LUA_TTABLE => self.table(value)?,
            ffi::LUA_TFUNCTION => {
                stack.push_copy(value);
                stack.call_prelude("name_for_save", 1, 1)?;
                stack.text(-1).map_or_else(|| lost("a function"), SavedItem::Named)
            }
            ffi::LUA_TSTRING => {
                // SAFETY: the bytes are copied at once.
                let bytes = unsafe { stack.borrow_bytes(value) }.unwrap_or_default().to_vec();
                String::from_utf8(bytes)
                    .map_or_else(|error| SavedItem::Bytes(error.into_bytes()), SavedItem::Text)
            }
            _ if let Some((component, entity)) = component_at(stack, value) => {
                self.part_of_entity(format!("{COMPONENT}{}", component.declared().name), entity)
            }
            _ if let Some(held) = struct_at(stack, value) => {
                let arena = Bump::new();
                let save = || structs::item_of(held.load(&arena), &mut self.objects, &arena);
                self.met.entry(stack.address(value)).or_insert_with(save).clone()
            }
            _ => {
                stack.set_top(value);
                self.scalar.clear();
                let is_read = self.lua.read_values(stack, value, &mut self.scalar).is_ok();
                let item = SavedItem::of_scalar(self.scalar.first()).filter(|_| is_read);
                item.unwrap_or_else(|| lost(&format!("a {}", stack.type_name(value))))
            }
        };
        stack.set_top(value - 1);
        Ok(item)
    }

    /// Its counterpart is just above it.
    fn table(&mut self, table: StackIndex) -> Result<SavedItem> {
        let stack = self.stack;
        if let Some(item) = self.met.get(&stack.address(table)) {
            return Ok(item.clone());
        }

        stack.push_copy(table);
        stack.call_prelude("describe_for_save", 1, 2)?;
        let item = match stack.lossy_text(-2).as_str() {
            "instance" => return self.other_instance(table, stack.integer(-1).and_then(entry_id)),
            "named" => SavedItem::Named(stack.lossy_text(-1)),
            "data" => self.new_object(table)?,
            _ => lost("a library"),
        };
        self.met.insert(stack.address(table), item.clone());
        Ok(item)
    }

    /// Its counterpart is just above it, and its class or its metatable is on top.
    fn new_object(&mut self, table: StackIndex) -> Result<SavedItem> {
        let stack = self.stack;
        let mut class = stack.text(-1);
        if stack.is_nil(-1) {
            push_metatable_of(stack, table + 1)?;
            class = stack.is_table(-1).then(|| NO_CLASS.to_owned());
            stack.pop(1);
        }

        let index = self.add_object(class, SavedContent::List(Vec::new()));
        self.unread.push(index);
        if stack.is_table(-1) {
            stack.set_item(UNNAMED_METATABLES, entry_key(index))?;
        }
        stack.push_copy(table);
        stack.set_item(TABLES, entry_key(index))?;
        stack.push_copy(table + 1);
        stack.set_item(COUNTERPARTS, entry_key(index))?;
        Ok(SavedItem::Object(index))
    }

    fn other_instance(&mut self, table: StackIndex, file: Option<FileId>) -> Result<SavedItem> {
        let stack = self.stack;
        let script = self.lua.files.borrow()[file.unwrap_or_default()].source.name.clone();
        stack.get_field(table, "ID")?;
        let entity = stack.integer(-1).map_or(NO_ENTITY, |id| id as Entity);
        if let Some(slot) = self.lua.find_lua_instance(entity, &script) {
            push_instance(stack, slot)?;
            if stack.address(-1) == stack.address(table) {
                return Ok(self.part_of_entity(format!("{SCRIPT}{script}"), entity));
            }
        }
        Ok(lost(&format!("an instance of {script} that is not attached")))
    }

    /// Reads the key and the value on top, and pops the value. They are of the table with this counterpart.
    fn take_entry(&mut self, counterpart: StackIndex) -> Result<Entry> {
        let stack = self.stack;
        stack.push_copy(-2);
        look_up_in(stack, counterpart);
        let value = self.pop_item()?;
        stack.push_copy(-1);
        stack.push_nil();
        Ok((self.pop_item()?, value))
    }

    fn read_content(&mut self, index: usize) -> Result<SavedContent> {
        let stack = self.stack;
        let table = stack.top() + 1;
        let counterpart = table + 1;
        stack.get_item(TABLES, entry_key(index));
        stack.get_item(COUNTERPARTS, entry_key(index));
        stack.get_item(UNNAMED_METATABLES, entry_key(index));
        stack.push_nil();
        let metatable = Some(self.pop_item()?).filter(|item| *item != SavedItem::NIL);

        let (size, is_list) = stack.count_entries(table)?;
        let content = if is_list && metatable.is_none() {
            let mut items = Vec::with_capacity(size);
            for key in 1..=size as i64 {
                stack.get_item(table, key);
                stack.push_integer(key);
                look_up_in(stack, counterpart);
                items.push(self.pop_item()?);
            }
            SavedContent::List(items)
        } else {
            let mut entries =
                Vec::from_iter(metatable.map(|item| (SavedItem::Named(METATABLE.to_owned()), item)));
            stack.push_nil();
            while stack.next(table)? {
                entries.push(self.take_entry(counterpart)?);
            }
            SavedContent::Map(entries)
        };
        stack.set_top(table - 1);
        Ok(content)
    }

    fn read_unread(&mut self) -> Result<()> {
        while let Some(index) = self.unread.pop() {
            self.objects[index].content = self.read_content(index)?;
        }
        Ok(())
    }

    /// The names of the fields in the order of the file, and the instance's other entries.
    fn names_and_entries(&mut self, file: FileId) -> Result<(Vec<String>, Vec<Entry>)> {
        let stack = self.stack;
        let mut names = BTreeSet::new();
        let mut entries = Vec::new();
        for table in [DEFAULTS, INSTANCE] {
            stack.push_nil();
            while stack.next(table)? {
                let Some(name) = stack.text(-2) else {
                    entries.push(self.take_entry(DEFAULTS)?);
                    continue;
                };
                // Attaching sets this again.
                let is_own_class = name == "class" && stack.address(-1) == stack.address(CLASS);
                if !is_own_class {
                    names.insert(name);
                }
                stack.pop(1);
            }
        }

        names.extend(self.types.typed_fields());
        let mut names = Vec::from_iter(names.into_iter().filter(|name| is_saved(&self.types, name)));
        let annotations = self.lua.files.borrow()[file].annotations().clone();
        names.sort_by_key(|name| annotations.position(name));
        Ok((names, entries))
    }

    /// A field that the instance lacks reads as its default.
    fn field(&mut self, name: &str, ty: Option<&Type>) -> Result<SavedItem> {
        let stack = self.stack;
        stack.get_field(INSTANCE, name)?;
        if stack.is_nil(-1) {
            stack.pop(1);
            stack.get_field(DEFAULTS, name)?;
        }
        stack.get_field(DEFAULTS, name)?;
        Ok(match (ty, self.pop_item()?) {
            (Some(Type::Entity), SavedItem::Plain(Value::Bool(false))) => SavedItem::NIL,
            (_, item) => item,
        })
    }

    fn list_of_names(&mut self, names: BTreeSet<String>) -> SavedItem {
        let items = names.into_iter().map(SavedItem::Text).collect();
        SavedItem::Object(self.add_object(None, SavedContent::List(items)))
    }

    fn fields(&mut self, slot: Slot) -> Result<Vec<(String, SavedItem)>> {
        let (lua, stack) = (self.lua, self.stack);
        let file = lua.file_of_instance(slot);
        let (names, entries) = self.names_and_entries(file)?;

        let mut fields = Vec::new();
        let mut added = BTreeSet::new();
        let mut retyped = BTreeSet::new();
        for name in names {
            let ty = declared_type(stack, &self.types, &name)?;
            let item = self.field(&name, ty.as_ref())?;
            match ty {
                _ if matches!(item, SavedItem::Lost(_)) => {}
                None => _ = added.insert(name.clone()),
                Some(ty) if fit(&ty, &item, &self.objects).is_err() => _ = retyped.insert(name.clone()),
                Some(_) => {}
            }
            fields.push((name, item));
        }

        // The runtime writes back the saved values of these.
        for name in lua.unfinished_fields.borrow().get(&slot).cloned().unwrap_or_default() {
            let is_declared = declared_type(stack, &self.types, &name)?.is_some();
            if is_declared { &mut retyped } else { &mut added }.insert(name);
        }
        for (marker, names) in [(ADDED, added), (RETYPED, retyped)] {
            if !names.is_empty() {
                fields.push((marker.to_owned(), self.list_of_names(names)));
            }
        }
        if !entries.is_empty() {
            fields.push((
                ENTRIES.to_owned(),
                SavedItem::Object(self.add_object(None, SavedContent::Map(entries))),
            ));
        }
        Ok(fields)
    }
}

impl Lua {
    pub(crate) fn save_instance(&self, slot: Slot) -> Result<SavedGraph> {
        self.protected_without_limits(|stack| {
            self.push_working_tables(stack, slot)?;
            stack.push_table(0, 0)?;
            let mut saver = Saver {
                lua: self,
                stack,
                types: FieldTypes::new(self, self.file_of_instance(slot)),
                entity: self.services.instance(slot).entity,
                objects: Vec::new(),
                met: HashMap::from_iter([(stack.address(INSTANCE), SavedItem::Named(SELF.to_owned()))]),
                unread: Vec::new(),
                scalar: Values::default(),
            };
            let fields = saver.fields(slot)?;
            saver.read_unread()?;
            sort_entries(&mut saver.objects);
            let mut graph = SavedGraph { fields, objects: saver.objects };
            mark_entities(&saver.types, &mut graph);
            Ok(graph)
        })
    }
}
