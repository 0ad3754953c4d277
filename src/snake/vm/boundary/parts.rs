//! The parts of structs, of fixed arrays, and of the engine's own memory.

use super::{EngineValue, export_plain, import_plain, import_value, with_exported};
use crate::runtime::{EngineObject, Layout, StructType, StructValue};
use crate::snake::vm::base::{Fault, Owner, VmResult, fail};
use crate::snake::vm::code::VmInstruction;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Number, Str, Struct, VmValue};

/// Memory that holds something of a known layout.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    layout: &'a Layout,
    address: *mut u8,
}

/// An index as a number.
pub fn whole_index(index: VmValue) -> VmResult<i64> {
    match Number::of(index).map(Number::whole) {
        Some(Some(int)) => Ok(int),
        Some(None) => fail!("an index must be a whole number; use int() or floor()"),
        None => fail!("an index must be an int, not {}", index.described()),
    }
}

impl<'a> Place<'a> {
    /// # Safety
    /// For as long as the place is used, `address` holds something of this layout. It may be unaligned.
    pub unsafe fn new(layout: &'a Layout, address: *mut u8) -> Self {
        Self { layout, address }
    }

    /// It is good for as long as the struct is. Only whoever has just made the struct may write to it.
    pub fn of(value: Struct) -> Self {
        Self { layout: value.layout(), address: value.data() }
    }

    /// A buffer's element. It is good until the engine next has control.
    pub fn in_buffer(buffer: &EngineObject, index: VmValue, is_for_writing: bool) -> VmResult<Self> {
        let (address, layout) = buffer.element(whole_index(index)?, 0, is_for_writing)?;
        Ok(Self { layout, address })
    }

    pub fn layout(self) -> &'a Layout {
        self.layout
    }

    fn at(self, offset: usize, layout: &'a Layout) -> Self {
        Self { layout, address: self.address.wrapping_add(offset) }
    }

    /// The field with this name, or the reason why there is none.
    pub fn member(self, name: &str) -> Result<Self, String> {
        self.layout.member(name).map(|(offset, layout)| self.at(offset, layout))
    }

    /// The field or the element that a script's key names.
    pub fn part(self, key: VmValue) -> VmResult<Self> {
        let found = match (key.as_text(), self.layout) {
            (Some(name), _) => self.member(name),
            (None, Layout::Array(..)) => {
                self.layout.element(whole_index(key)?, 0).map(|(offset, layout)| self.at(offset, layout))
            }
            (None, _) => Err(format!("cannot index {} with {}", self.layout, key.described())),
        };
        found.map_err(Fault::script)
    }

    /// Each field with its name, or each element.
    pub fn parts(self) -> impl Iterator<Item = (Option<&'static str>, Self)> {
        (0..).map_while(move |index| match self.layout {
            Layout::Struct(declared) => {
                let field = declared.fields.get(index)?;
                Some((Some(field.name.as_str()), self.at(field.offset, &field.layout)))
            }
            Layout::Array(element, length) if index < *length => {
                Some((None, self.at(index * element.size(), element)))
            }
            _ => None,
        })
    }

    /// What it holds, unless that has parts.
    #[inline]
    pub fn scalar(self) -> Option<EngineValue<'static>> {
        let (Layout::Scalar(ty) | Layout::Enum(_, ty)) = self.layout else { return None };
        // SAFETY: see `new`.
        Some(unsafe { ty.load(self.address) })
    }

    /// What it holds, if that is a struct.
    pub fn as_struct(self) -> Option<EngineValue<'a>> {
        let Layout::Struct(declared) = self.layout else { return None };
        // SAFETY: see `new`.
        Some(EngineValue::Struct(unsafe { StructValue::from_raw(declared, self.address) }))
    }

    /// A copy of what it holds.
    pub fn read(self, vm: &Vm, owner: Owner) -> VmResult<VmValue> {
        match self.scalar() {
            Some(scalar) => import_value(vm, owner, scalar),
            // SAFETY: see `new`.
            None => unsafe { Struct::copy_of(&vm.memory.heap, self.layout, self.address) }.map(VmValue::from),
        }
    }

    /// Writes all of a value, or else nothing and says why.
    pub fn store(self, value: EngineValue) -> Result<(), String> {
        // SAFETY: see `new`.
        unsafe { self.layout.store(self.address, value) }
    }

    /// The same for a script's value. `name` says in an error what the place is.
    pub fn write(self, vm: &Vm, owner: Owner, value: VmValue, name: impl FnOnce() -> String) -> VmResult<()> {
        let stored = match export_plain(&value) {
            Some(plain) => self.store(plain),
            None => with_exported(vm, owner, &[value], |exported| Ok(self.store(exported[0])))?,
        };
        stored.map_err(|cause| Fault::script(format!("{}: {cause}", name())))
    }

    /// Writes to the part that these keys lead to. There is at least one.
    pub fn write_part(self, vm: &Vm, owner: Owner, keys: &[VmValue], value: VmValue) -> VmResult<()> {
        let (&last, outer) = keys.split_last().expect("there is a key");
        let whole = outer.iter().try_fold(self, |place, &key| place.part(key))?;
        whole.part(last)?.write(vm, owner, value, || match (whole.layout, last.as_text()) {
            (Layout::Struct(declared), Some(field)) => format!("{}.{field}", declared.name),
            (layout, _) => format!("an element of {layout}"),
        })
    }
}

/// The fast path of `read_field`.
#[inline(always)]
pub fn read_cached(instruction: &VmInstruction, container: Struct) -> Option<VmValue> {
    let declared = container.declared()?;
    let field = declared.fields.get(instruction.cached_struct_field(declared.number)?)?;
    import_plain(Place::of(container).at(field.offset, &field.layout).scalar()?)
}

/// Reads the field that the instruction names.
pub fn read_field(
    vm: &Vm,
    owner: Owner,
    instruction: &VmInstruction,
    container: Struct,
    name: Str,
) -> VmResult<VmValue> {
    let place = Place::of(container);
    let Some(declared) = container.declared() else { return place.part(name.into())?.read(vm, owner) };
    let cached = instruction.cached_struct_field(declared.number);
    let Some(index) = cached.or_else(|| declared.fields.iter().position(|field| field.name == name.text()))
    else {
        return place.part(name.into())?.read(vm, owner);
    };

    // SAFETY: the instruction names this member.
    unsafe { instruction.cache_struct_field(declared.number, index) };
    let field = &declared.fields[index];
    place.at(field.offset, &field.layout).read(vm, owner)
}

/// A copy of the struct, with another value in the part that these keys lead to.
pub fn with_part(
    vm: &Vm,
    owner: Owner,
    whole: Struct,
    keys: &[VmValue],
    value: VmValue,
) -> VmResult<VmValue> {
    let changed = whole.duplicate(&vm.memory.heap)?;
    Place::of(changed).write_part(vm, owner, keys, value)?;
    Ok(changed.into())
}

/// `Hit(point, 2.0)`, `Hit({Distance: 2})` or `Hit(other)`. The fields that are not given are zero.
pub fn new_struct(vm: &Vm, owner: Owner, ty: &'static StructType, values: &[VmValue]) -> VmResult<VmValue> {
    match *values {
        [only] if only.as_struct().and_then(Struct::declared) == Some(ty) => return Ok(only),
        [only] if let Some(fields) = only.as_map() => {
            return new_struct_by_name(vm, owner, ty, fields.entries(&vm.memory));
        }
        _ if values.len() > ty.fields.len() => {
            fail!("{} has {} fields, got {} values", ty.name, ty.fields.len(), values.len())
        }
        _ => {}
    }

    let made = Struct::zeroed(&vm.memory.heap, ty)?;
    for (field, &value) in ty.fields.iter().zip(values) {
        let place = Place::of(made).at(field.offset, &field.layout);
        place.write(vm, owner, value, || format!("{}.{}", ty.name, field.name))?;
    }
    Ok(made.into())
}

pub fn new_struct_by_name(
    vm: &Vm,
    owner: Owner,
    ty: &'static StructType,
    fields: impl Iterator<Item = (VmValue, VmValue)>,
) -> VmResult<VmValue> {
    let made = Struct::zeroed(&vm.memory.heap, ty)?;
    for (name, value) in fields {
        Place::of(made).write_part(vm, owner, &[name], value)?;
    }
    Ok(made.into())
}
