//! A struct's origin as a saved world has it: by the key that a script read it with, and so not by any offset.

use crate::lua::boundary::components::component_at;
use crate::lua::boundary::members::open_members;
use crate::lua::boundary::objects::object_at;
use crate::lua::boundary::structs::{HeldStruct, struct_at};
use crate::lua::ffi::handles::Origin;
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Error, Field, Layout, ObjectKind, Result, Value};

pub enum PartKey {
    Name(String),
    Index(i64),
}

fn key_of_part(whole: &Layout, offset: usize, part: &Layout) -> Option<PartKey> {
    match whole {
        Layout::Struct(declared) => {
            let field =
                declared.fields.iter().find(|field| field.offset == offset && field.layout == *part)?;
            Some(PartKey::Name(field.name.clone()))
        }
        _ => Some(PartKey::Index(offset.checked_div(part.size())? as i64 + 1)),
    }
}

/// The array with this name that is the layout, or an element of it at any depth.
fn find_array<'a>(layout: &'a Layout, name: &str) -> Option<&'a Layout> {
    let Layout::Array(element, _) = layout else { return None };
    if layout.to_string() == name { Some(layout) } else { find_array(element, name) }
}

impl Lua {
    /// For the struct at index 1, if it passes writes on: pushes its holder, and gives its key there.
    pub(crate) fn push_holder_of(&self, stack: LuaStack, held: HeldStruct) -> Option<PartKey> {
        if let Origin::None = held.origin() {
            return None;
        }
        stack.get_user_value(1);
        match held.origin() {
            Origin::None => None,
            Origin::Part(offset) => key_of_part(struct_at(stack, -1)?.layout(), offset, held.layout()),
            Origin::Field(index) => {
                Some(PartKey::Name(component_at(stack, -1)?.0.declared().fields[index].name.clone()))
            }
            Origin::Element(index) => Some(PartKey::Index(index)),
            Origin::Property(index, _) => {
                let name = &self.declarations.borrow().properties[index as usize].name;
                name.rsplit('.').next().map(|name| PartKey::Name(name.to_owned()))
            }
        }
    }

    /// The origin and the layout of what a holder has under a key, if that is a field or an element.
    fn find_part(&self, stack: LuaStack, holder: StackIndex, key: &PartKey) -> Option<(Origin, Layout)> {
        if let Some(whole) = struct_at(stack, holder) {
            let (offset, layout) = match key {
                PartKey::Name(name) => whole.layout().member(name).ok()?,
                PartKey::Index(index) => whole.layout().element(*index, 1).ok()?,
            };
            return Some((Origin::Part(offset), layout.clone()));
        }
        match key {
            PartKey::Name(name) => {
                let declared = component_at(stack, holder)?.0.declared();
                let index = declared.fields.iter().position(|field| field.name == *name)?;
                Some((Origin::Field(index), declared.fields[index].layout.clone()))
            }
            PartKey::Index(index) => match &object_at(stack, holder)?.ty().kind {
                ObjectKind::Buffer(element) => Some((Origin::Element(*index), element.clone())),
                _ => None,
            },
        }
    }

    /// The index of the property that a holder has under a key.
    fn find_property(&self, stack: LuaStack, holder: StackIndex, key: &PartKey) -> Result<Option<u32>> {
        let PartKey::Name(name) = key else { return Ok(None) };
        let top = stack.top();
        stack.get_metatable(holder);
        open_members(stack);
        if stack.is_table(-1) {
            stack.get_field(-1, name)?;
        }
        let index = stack.integer(-1).map(|index| index as u32);
        stack.set_top(top);
        Ok(index)
    }

    /// Any array that scripts may have met.
    fn array_named(&self, name: &str) -> Option<Layout> {
        let api = self.api();
        let of_components = api.components.iter().flat_map(|component| &component.fields);
        let fields = of_components.chain(api.structs.iter().flat_map(|declared| &declared.fields));
        let bound = &self.declarations.borrow().structs;
        let mut layouts = fields.map(|field: &Field| &field.layout).chain(bound.keys());
        layouts.find_map(|layout| find_array(layout, name)).cloned()
    }

    /// Pushes a struct, or an array of this type. If it has a key, its holder is at index 1. One whose origin is no
    /// longer there is a plain copy. The error has `Status::Script` if the engine's types have changed.
    pub(crate) fn push_saved_struct(
        &self,
        stack: LuaStack,
        value: Value,
        array: Option<&str>,
        key: Option<PartKey>,
    ) -> Result<()> {
        let part = key.as_ref().and_then(|key| self.find_part(stack, 1, key));
        let layout = match (value, array) {
            (Value::Struct(whole), _) => Some(Layout::Struct(whole.ty())),
            (_, Some(name)) => {
                let of_part = part.as_ref().and_then(|(_, layout)| find_array(layout, name).cloned());
                of_part.or_else(|| self.array_named(name))
            }
            _ => None,
        };
        let no_type = || Error::script(format!("the engine has no {}", array.unwrap_or("such struct")));
        let layout = layout.ok_or_else(no_type)?;

        let origin = match (part, &key, value) {
            (Some((origin, found)), ..) if found == layout => origin,
            (None, Some(key), Value::Struct(whole)) => (self.find_property(stack, 1, key)?)
                .map_or(Origin::None, |index| Origin::Property(index, whole.type_number())),
            _ => Origin::None,
        };
        let bytes = self.push_unfilled(stack, &layout, origin)?;
        if !matches!(origin, Origin::None) {
            stack.push_copy(1);
            stack.set_user_value(-2);
        }
        // SAFETY: the userdata is new, and has room for that layout.
        unsafe {
            bytes.write_bytes(0, layout.size());
            layout.store(bytes, value).map_err(Error::script)
        }
    }
}
