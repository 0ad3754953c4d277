//! Reading and changing the part of a field that a path leads to.

use crate::lua::boundary::structs::struct_at;
use crate::lua::ffi::native::VectorKind;
use crate::lua::scripts::inspector::conversion::{NOTHING, is_nothing};
use crate::lua::scripts::inspector::fields::{CURRENT, DEFAULT, INSTANCE, type_of_default};
use crate::lua::scripts::inspector::types::{Declared, FieldTypes, Shape};
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{
    Error, FieldPath, FieldType, Layout, PathEdit, PathStep, Result, Slot, Type, Value, Values,
};
use bumpalo::Bump;

// A walk keeps the value that it has reached at `CURRENT`, and what stands in its place among the defaults at
// `DEFAULT`. The value is in the table at `HOLDER`, under the key at `KEY`.
const HOLDER: StackIndex = INSTANCE;
const KEY: StackIndex = 4;

struct Walk<'a> {
    lua: &'a Lua,
    stack: LuaStack<'a>,
    types: FieldTypes<'a>,
    path: &'a FieldPath,
    /// How many steps have been taken.
    taken: usize,
    declared: Declared,
    /// Set if the holder is a list.
    list_length: Option<usize>,
    /// Whether the value is a member of a record, and no item of a list or a map.
    is_member: bool,
}

/// Pops a value into a place further down.
fn replace(stack: LuaStack, index: StackIndex) {
    stack.insert(index);
    stack.remove(index + 1);
}

fn field_type_of(kind: VectorKind) -> FieldType {
    match kind {
        VectorKind::Vec2 => FieldType::Vec2,
        VectorKind::Vec3 => FieldType::Vec3,
        VectorKind::Vec4 => FieldType::Vec4,
        _ => FieldType::Quat,
    }
}

/// The offset and the layout of a part of a struct, an array or a vector.
fn part_of<'a>(layout: &'a Layout, step: &PathStep) -> Result<(usize, &'a Layout), String> {
    static PART: Layout = Layout::Scalar(FieldType::F32);
    match (layout, step) {
        (
            Layout::Scalar(ty @ (FieldType::Vec2 | FieldType::Vec3 | FieldType::Vec4 | FieldType::Quat)),
            PathStep::Member(name),
        ) => {
            let position = ["x", "y", "z", "w"].iter().position(|part| part.eq_ignore_ascii_case(name));
            let offset = position.map(|position| position * PART.size()).filter(|offset| *offset < ty.size());
            offset.map(|offset| (offset, &PART)).ok_or_else(|| format!("{layout} has no field '{name}'"))
        }
        (_, PathStep::Member(name)) => layout.member(name),
        (_, PathStep::Index(index)) => layout.element(*index, 0),
    }
}

impl<'a> Walk<'a> {
    /// Follows the path through tables, as far as those go. Only the last step may lead to nothing.
    fn new(lua: &'a Lua, stack: LuaStack<'a>, slot: Slot, path: &'a FieldPath) -> Result<Self> {
        let declared = lua.push_field(stack, slot, &path.field)?;
        stack.push_text(&path.field)?;
        let mut walk = Self {
            lua,
            stack,
            types: lua.field_types(slot),
            path,
            taken: 0,
            declared,
            list_length: None,
            is_member: true,
        };
        while let Some(step) = path.steps.get(walk.taken).filter(|_| stack.is_table(CURRENT)) {
            walk.take(step)?;
        }
        Ok(walk)
    }

    fn take(&mut self, step: &PathStep) -> Result<()> {
        let stack = self.stack;
        self.list_length = None;
        match step {
            PathStep::Member(name) => stack.push_text(name)?,
            PathStep::Index(index) => {
                if !matches!(self.declared.shape, Shape::Map(..)) {
                    let (length, is_list) = stack.count_entries(CURRENT)?;
                    self.list_length = is_list.then_some(length);
                }
                stack.push_integer(index.wrapping_add(self.list_length.is_some().into()));
            }
        }
        replace(stack, KEY);
        stack.push_copy(CURRENT);
        replace(stack, HOLDER);

        for table in [CURRENT, DEFAULT] {
            stack.push_copy(table);
            stack.push_copy(KEY);
            stack.push_bool(table == DEFAULT && self.list_length.is_some());
            stack.call_prelude("part_of_table", 3, 1)?;
            replace(stack, table);
        }

        let is_key_accepted =
            |key| self.types.accept(&self.declared.key(), &Type::Any, key, &Bump::new()).is_ok();
        let is_possible = match step {
            PathStep::Member(_) if matches!(self.declared.shape, Shape::List(_)) => false,
            PathStep::Member(_) => {
                !matches!(&self.declared.key().shape, Shape::Value(ty) if *ty != Type::String)
            }
            PathStep::Index(index) => match self.list_length {
                Some(length) => (0..=length as i64).contains(index),
                None => is_key_accepted(Value::Int(*index)),
            },
        };
        if !is_possible {
            return Err(self.dead_end(self.taken));
        }

        self.is_member =
            matches!(step, PathStep::Member(_)) && !matches!(self.declared.shape, Shape::Map(..));
        self.declared = match step {
            PathStep::Member(name) => self.types.member(&self.declared, name),
            PathStep::Index(_) => self.declared.item(),
        };
        self.taken += 1;
        Ok(())
    }

    /// The error for a step that leads nowhere.
    fn dead_end(&self, step: usize) -> Error {
        let what = match &self.path.steps[step] {
            PathStep::Member(name) => format!("member '{name}'"),
            PathStep::Index(index) => format!("item {index}"),
        };
        Error::not_found(format!("'{}' has no {what}", self.path.up_to(step)))
    }

    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::argument(format!("field '{}': {cause}", self.path))
    }

    fn is_at_end(&self) -> bool {
        self.taken == self.path.steps.len()
    }

    /// A member that an annotation declares is there even while it is nil.
    fn check_present(&self) -> Result<()> {
        let is_declared = self.is_member && self.declared.is_known() && self.is_at_end();
        if self.stack.is_nil(CURRENT) && !is_declared {
            return Err(self.dead_end(self.taken.saturating_sub(1)));
        }
        Ok(())
    }

    /// Runs `work` with the address and the layout of what the rest of the path leads to in a struct or a vector. Returns
    /// its result, and for a vector what that is afterwards.
    fn with_memory<R>(
        &self,
        work: impl FnOnce(*mut u8, &Layout) -> Result<R>,
    ) -> Result<(R, Option<Value<'static>>)> {
        self.check_present()?;
        let follow = |start: *mut u8, whole: &Layout| {
            let (mut address, mut layout) = (start, whole);
            for (position, step) in self.path.steps.iter().enumerate().skip(self.taken) {
                let dead_end =
                    |cause| Error::not_found(cause).about(format!("'{}'", self.path.up_to(position)));
                let (offset, part) = part_of(layout, step).map_err(dead_end)?;
                (address, layout) = (address.wrapping_add(offset), part);
            }
            work(address, layout)
        };
        if let Some(held) = struct_at(self.stack, CURRENT) {
            return Ok((follow(held.bytes(), held.layout())?, None));
        }

        let (kind, mut parts) = self.stack.vector(CURRENT).ok_or_else(|| self.dead_end(self.taken))?;
        let ty = field_type_of(kind);
        let result = follow(parts.as_mut_ptr().cast(), &Layout::Scalar(ty))?;
        // SAFETY: there are parts enough for any vector.
        Ok((result, Some(unsafe { ty.load(parts.as_ptr().cast()) })))
    }

    fn read<'v>(&self, arena: &'v Bump) -> Result<Value<'v>> {
        if !self.is_at_end() {
            // SAFETY: the address is that of something with this layout.
            return self
                .with_memory(|at, layout| Ok(unsafe { layout.load(at, arena) }))
                .map(|(value, _)| value);
        }
        self.check_present()?;
        self.stack.push_copy(CURRENT);
        let value = self.lua.read_for_engine(self.stack, arena);
        let value = value.map_err(|error| error.about(format!("field '{}'", self.path)))?;
        Ok(self.types.for_engine(&self.declared, value, arena))
    }

    /// Pops a value into the place that the walk has reached.
    fn store(&self) -> Result<()> {
        self.stack.push_copy(KEY);
        self.stack.insert(-2);
        self.stack.raw_set(HOLDER)
    }

    fn set(&self, value: Value) -> Result<()> {
        let stack = self.stack;
        if !self.is_at_end() {
            // SAFETY: the address has room for something of this layout.
            let store =
                |at, layout: &Layout| unsafe { layout.store(at, value) }.map_err(|cause| self.refusal(cause));
            let ((), Some(vector)) = self.with_memory(store)? else { return Ok(()) };
            self.lua.push_value(stack, vector)?;
            return self.store();
        }

        // A new item is like the one before it.
        let is_new_item = self.list_length.is_some() && stack.is_nil(CURRENT);
        if is_new_item {
            stack.get_item(HOLDER, self.list_length.unwrap_or_default() as i64);
            replace(stack, CURRENT);
        }
        let sample = if stack.is_nil(DEFAULT) { CURRENT } else { DEFAULT };

        let arena = Bump::new();
        let ty = type_of_default(stack, sample);
        let accepted = if is_new_item && value == Value::Nil {
            self.new_item(sample, &arena)?
        } else {
            self.types.accept(&self.declared, &ty, value, &arena).map_err(|cause| self.refusal(cause))?
        };
        let must_stay = self.list_length.is_some() || (!self.is_member && self.declared.is_known());
        let stored = if is_nothing(accepted) && must_stay { NOTHING } else { accepted };
        self.lua.push_replacement(stack, stored, if stack.is_nil(CURRENT) { DEFAULT } else { CURRENT })?;
        self.store()
    }

    /// With no annotation, it is a copy of the sample.
    fn new_item<'v>(&self, sample: StackIndex, arena: &'v Bump) -> Result<Value<'v>> {
        if self.declared.is_known() {
            return Ok(self.types.new_value(&self.declared, arena));
        }
        if self.stack.is_nil(sample) {
            return Err(self.refusal("the list is empty, and has no ---@type that says what a new item is"));
        }
        self.stack.push_copy(sample);
        self.lua.read_for_engine(self.stack, arena).map_err(|error| self.refusal(&error.message))
    }

    fn remove(&self) -> Result<()> {
        let stack = self.stack;
        if !self.is_at_end() {
            self.with_memory(|_, _| Ok(()))?;
            return Err(self.refusal("only an item of a list or an entry of a map can be removed"));
        }
        stack.push_copy(KEY);
        stack.raw_get(HOLDER);
        if stack.is_nil(-1) {
            return Err(self.dead_end(self.taken - 1));
        }

        let Some((length, first)) = self.list_length.zip(stack.integer(KEY)) else {
            stack.push_nil();
            return self.store();
        };
        for key in first..=length as i64 {
            stack.get_item(HOLDER, key + 1);
            stack.set_item(HOLDER, key)?;
        }
        Ok(())
    }
}

impl Lua {
    pub(crate) fn read_path(&self, slot: Slot, path: &FieldPath, out: &mut Values) -> Result<()> {
        self.protected_without_limits(|stack| {
            let walk = Walk::new(self, stack, slot, path)?;
            out.push_with(|arena| walk.read(arena))
        })
    }

    pub(crate) fn write_path(&self, slot: Slot, path: &FieldPath, edit: PathEdit) -> Result<()> {
        self.protected_setup(|stack| {
            let walk = Walk::new(self, stack, slot, path)?;
            match edit {
                PathEdit::Set(value) => walk.set(value),
                PathEdit::Remove => walk.remove(),
            }
        })
    }
}
