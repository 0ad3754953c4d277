//! Structs and fixed arrays: userdata that hold a copy of their bytes. `parts.rs` reads and writes their parts.

use crate::lua::boundary::elements::{index_argument, is_end_of_ipairs, pairs_of_elements};
use crate::lua::boundary::members::{BoundField, FoundMember, Metamethods, find_member, push_members};
use crate::lua::ffi::handles::{self, FieldLayout, Origin, StructHandle, StructLayout};
use crate::lua::ffi::hooks::lua_function;
use crate::lua::ffi::native::NativeFunction;
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Error, Field, Layout, Result, StructType, StructValue, Value};
use bumpalo::Bump;
use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

#[repr(C)]
pub struct StructBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    pub native: StructLayout,
    pub(super) layout: Layout,
    /// The table of members points at these.
    fields: Vec<BoundField>,
}

/// A struct or an array of a script. It is good for as long as its userdata stays on the stack.
#[derive(Clone, Copy)]
pub struct HeldStruct<'lua> {
    binding: &'lua StructBinding,
    handle: *mut StructHandle,
}

pub fn struct_at<'lua>(stack: LuaStack<'lua>, index: StackIndex) -> Option<HeldStruct<'lua>> {
    // SAFETY: the C side gives null or a handle, whose layout is that of a binding which the `Lua` keeps.
    unsafe {
        let handle = handles::plait_lua_to_struct(stack.thread(), stack.readable(index));
        Some(HeldStruct { binding: &*handle.as_ref()?.layout.cast(), handle })
    }
}

impl<'lua> HeldStruct<'lua> {
    pub fn layout(self) -> &'lua Layout {
        &self.binding.layout
    }

    pub fn bytes(self) -> *mut u8 {
        self.handle.wrapping_add(1).cast()
    }

    pub fn origin(self) -> Origin {
        // SAFETY: its userdata is on the stack.
        unsafe { (*self.handle).origin }
    }

    /// Something is about to keep it, so it may not be lent any more.
    pub fn keep(self) {
        if self.binding.native.spare.get() == self.handle {
            self.binding.native.spare.set(std::ptr::null_mut());
        }
    }

    /// A copy. That of an array is a list.
    pub fn load<'a>(self, arena: &'a Bump) -> Value<'a> {
        // SAFETY: its userdata is on the stack, and has bytes of this layout.
        unsafe { self.layout().load(self.bytes(), arena) }
    }

    /// About what such a copy takes.
    pub fn bytes_as_value(self) -> usize {
        let mut count = 1;
        let mut innermost = self.layout();
        while let Layout::Array(element, length) = innermost {
            count *= length;
            innermost = element;
        }
        self.binding.native.size + count * size_of::<Value>()
    }
}

/// As scripts know the type.
pub fn name_of(layout: &Layout) -> String {
    if let Layout::Struct(declared) = layout { declared.name.clone() } else { layout.to_string() }
}

pub fn fields_of(layout: &Layout) -> &'static [Field] {
    if let Layout::Struct(declared) = layout { &declared.fields } else { &[] }
}

fn struct_argument<'lua>(stack: LuaStack<'lua>) -> Result<HeldStruct<'lua>> {
    struct_at(stack, 1).ok_or_else(|| Error::script("a struct was expected"))
}

/// The offset and the layout of the part that a metamethod's key names.
fn find_part<'a>(stack: LuaStack, layout: &'a Layout) -> Result<(usize, &'a Layout)> {
    let found = match (layout, find_member(stack)) {
        (Layout::Array(..), _) => layout.element(index_argument(stack, layout)?, 1),
        (_, FoundMember::Field(index)) => {
            Ok((fields_of(layout)[index].offset, &fields_of(layout)[index].layout))
        }
        _ if stack.is_string(2) => layout.member(&stack.lossy_text(2)),
        _ => Err(format!("the fields of {} have names, and no {} keys", name_of(layout), stack.type_name(2))),
    };
    found.map_err(Error::script)
}

/// `__index`.
fn read_part(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let held = struct_argument(stack)?;
    if is_end_of_ipairs(stack, held.binding.native.length)? {
        return Ok(0);
    }
    let (offset, layout) = find_part(stack, held.layout())?;
    lua.push_part(stack, Origin::Part(offset), layout).map(|()| 1)
}

/// `__newindex`.
fn write_part(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let whole = struct_argument(stack)?.layout();
    let (offset, layout) = find_part(stack, whole)?;
    let name = std::fmt::from_fn(|f| match whole {
        Layout::Struct(declared) => write!(f, "{}.{}", declared.name, stack.lossy_text(2)),
        _ => write!(f, "{whole}"),
    });
    lua.assign_part(stack, Origin::Part(offset), layout, &name).map(|()| 0)
}

/// Unlike the `==` of values, it compares the floats in structs as numbers.
fn have_equal_parts(a: Value, b: Value, arena: &Bump) -> bool {
    match (a, b) {
        (Value::Struct(a), Value::Struct(b)) => {
            a.fields(arena).zip(b.fields(arena)).all(|((_, a), (_, b))| have_equal_parts(a, b, arena))
        }
        (Value::List(a), Value::List(b)) => {
            a.iter().zip(b.iter()).all(|(a, b)| have_equal_parts(*a, *b, arena))
        }
        _ => a == b,
    }
}

fn are_equal(_: &Lua, stack: LuaStack) -> Result<c_int> {
    let arena = Bump::new();
    let both = struct_at(stack, 1).zip(struct_at(stack, 2));
    let of_one_type = both.filter(|(a, b)| std::ptr::eq(a.binding, b.binding));
    stack.push_bool(
        of_one_type.is_some_and(|(a, b)| have_equal_parts(a.load(&arena), b.load(&arena), &arena)),
    );
    Ok(1)
}

/// As the code that would make it.
fn text_of(lua: &Lua, stack: LuaStack, value: Value, arena: &Bump) -> Result<String> {
    Ok(match value {
        Value::Struct(whole) => {
            let field = |(name, value)| Ok(format!("{name} = {}", text_of(lua, stack, value, arena)?));
            let fields: Vec<_> = whole.fields(arena).map(field).collect::<Result<_>>()?;
            format!("{}{{{}}}", whole.ty().name, fields.join(", "))
        }
        Value::List(items) => {
            let items = items.iter().map(|item| text_of(lua, stack, *item, arena));
            format!("{{{}}}", items.collect::<Result<Vec<_>>>()?.join(", "))
        }
        // Most are 32-bit floats, which as doubles would show digits that they do not have.
        Value::Float(number) if f64::from(number as f32) == number => format!("{:?}", number as f32),
        _ => {
            lua.push_value(stack, value)?;
            stack.push_as_text(-1)?;
            let text = stack.lossy_text(-1);
            stack.pop(2);
            text
        }
    })
}

fn describe(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let arena = Bump::new();
    let text = text_of(lua, stack, struct_argument(stack)?.load(&arena), &arena)?;
    stack.push_text(&text).map(|()| 1)
}

fn length(_: &Lua, stack: LuaStack) -> Result<c_int> {
    match struct_argument(stack)?.layout() {
        Layout::Array(_, length) => stack.push_integer(*length as i64),
        other => return Err(Error::script(format!("a {} has no length", name_of(other)))),
    }
    Ok(1)
}

/// Takes a struct, and the name of a field or nil. Gives the next field's name and value.
fn next_field(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let mut fields = fields_of(struct_argument(stack)?.layout()).iter();
    if let Some(last) = stack.text(2) {
        fields.find(|field| field.name == last);
    }
    let Some(field) = fields.next() else { return Ok(0) };
    stack.push_text(&field.name)?;
    lua.push_part(stack, Origin::Part(field.offset), &field.layout).map(|()| 2)
}

/// A saved world tells it by its address.
pub static NEXT_FIELD: NativeFunction = lua_function!(next_field);

fn pairs(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    if let Layout::Array(..) = struct_argument(stack)?.layout() {
        return pairs_of_elements(lua, stack);
    }
    stack.push_function(NEXT_FIELD);
    stack.push_copy(1);
    Ok(2)
}

const METAMETHODS: Metamethods = Metamethods {
    read: lua_function!(read_part),
    write: lua_function!(write_part),
    others: &[
        ("__eq", lua_function!(are_equal)),
        ("__tostring", lua_function!(describe)),
        ("__len", lua_function!(length)),
        ("__pairs", lua_function!(pairs)),
    ],
};

impl Lua {
    pub(super) fn struct_binding(&self, ty: &StructType) -> Result<&StructBinding> {
        let native = self.declarations.borrow().structs_by_number.get(ty.number.index()).copied();
        // SAFETY: each is null, or the start of a binding that the `Lua` keeps.
        let binding = native.and_then(|native| unsafe { native.cast::<StructBinding>().as_ref() });
        binding.ok_or_else(|| Error::script(format!("this runtime has not declared {}", ty.name)))
    }

    /// Pushes a struct or an array, whose bytes the caller writes before any script can see it. One that has an origin
    /// must be given its holder as its user value.
    pub(super) fn push_unfilled(&self, stack: LuaStack, layout: &Layout, origin: Origin) -> Result<*mut u8> {
        let native: *const StructLayout = match layout {
            Layout::Struct(declared) => &self.struct_binding(declared)?.native,
            _ => Rc::as_ptr(&self.bind_layout(stack, layout)?).cast(),
        };
        let user_values = c_int::from(!matches!(origin, Origin::None));
        // SAFETY: it pushes one value, which is a handle with its bytes after it. The `Lua` keeps the binding.
        unsafe {
            let handle =
                stack.protect(0, |thread| handles::plait_lua_new_struct(thread, native, user_values))?;
            (*handle).origin = origin;
            Ok(handle.add(1).cast())
        }
    }

    /// Pushes a copy.
    pub(super) fn push_struct(&self, stack: LuaStack, value: StructValue, origin: Origin) -> Result<()> {
        let bytes = self.push_unfilled(stack, &Layout::Struct(value.ty()), origin)?;
        // SAFETY: both have room for the struct, and the userdata is new.
        unsafe { bytes.copy_from_nonoverlapping(value.as_ptr(), value.ty().size) };
        Ok(())
    }

    /// The binding of a struct or an array, which is made if there is none.
    fn bind_layout(&self, stack: LuaStack, layout: &Layout) -> Result<Rc<StructBinding>> {
        if let Some(known) = self.declarations.borrow().structs.get(layout) {
            return Ok(known.clone());
        }

        let (type_id, element, length) = match layout {
            Layout::Struct(declared) => (declared.number.0, None, 0),
            Layout::Array(element, length) => (0, Some(&**element), *length),
            _ => unreachable!("a scalar has no userdata"),
        };
        let native = StructLayout {
            size: layout.size(),
            type_id,
            members: Cell::default(),
            element: FieldLayout::of_elements(element),
            length,
            metatable: Cell::default(),
            spare: Cell::default(),
            borrower: Cell::default(),
            borrowed_slot: Cell::default(),
        };
        let declared = fields_of(layout);
        let fields =
            declared.iter().enumerate().map(|(index, field)| BoundField::new(index, field)).collect();
        let binding = Rc::new(StructBinding { native, layout: layout.clone(), fields });

        let (metatable, members) =
            METAMETHODS.register(stack, &binding.native, &name_of(layout), declared.len())?;
        binding.native.metatable.set(metatable);
        binding.native.members.set(members);
        push_members(stack, &binding.native);
        for (bound, field) in binding.fields.iter().zip(declared) {
            bound.add_to_members(stack, &field.name)?;
        }
        stack.pop(1);
        // A finalizer may have bound the same array meanwhile.
        Ok(self.declarations.borrow_mut().structs.entry(layout.clone()).or_insert(binding).clone())
    }

    pub(super) fn bind_struct(&self, stack: LuaStack, ty: &'static StructType) -> Result<()> {
        let binding = self.bind_layout(stack, &Layout::Struct(ty))?;
        stack.push_registry_table(RegistryTable::Prelude);
        stack.push_bool(true);
        stack.set_field(-2, "has_structs")?;
        stack.pop(1);

        let by_number = &mut self.declarations.borrow_mut().structs_by_number;
        by_number.resize(by_number.len().max(ty.number.index() + 1), std::ptr::null());
        by_number[ty.number.index()] = Rc::as_ptr(&binding).cast();
        self.native.structs.set(by_number.as_ptr());
        self.native.struct_count.set(by_number.len());
        Ok(())
    }
}
