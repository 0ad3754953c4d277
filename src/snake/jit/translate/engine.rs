//! Straight to the engine: its functions are called directly, and its components are loaded and stored in place.

use super::Translator;
use super::emit::helper;
use super::item::{Item, Parts};
use super::state::{Fact, kind};
use crate::runtime::{self, FieldType, HOST_CALL_FUEL, HostContext, NO_ENTITY, RawValue};
use crate::snake::jit::profile::ComponentField;
use crate::snake::vm::host::{MAX_DIRECT_ARGUMENTS, direct_tag};
use crate::snake::vm::string::StrObject;
use crate::snake::vm::value::{Tags, Value, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, StackSlotData, StackSlotKind, Type, Value as Ssa};
use std::mem::offset_of;

/// What a call to a host function keeps on the native stack.
#[repr(C)]
struct HostRoom {
    context: HostContext,
    result: RawValue,
    arguments: [RawValue; MAX_DIRECT_ARGUMENTS],
}

const RESULT: i32 = offset_of!(HostRoom, result) as i32;
const PAYLOAD: i32 = offset_of!(RawValue, payload) as i32;

/// How the engine has a value of this type in a `plait_value`, and the type's number there.
fn payload_of(tag: Tags) -> Option<(FieldType, u32)> {
    let (ty, sample) = match tag {
        tag::BOOL => (FieldType::Bool, runtime::Value::Bool(false)),
        tag::INT => (FieldType::I64, runtime::Value::Int(0)),
        tag::FLOAT => (FieldType::F64, runtime::Value::Float(0.0)),
        tag::VEC2 => (FieldType::Vec2, runtime::Value::Vec2([0.0; 2])),
        tag::VEC3 => (FieldType::Vec3, runtime::Value::Vec3([0.0; 3])),
        tag::ENTITY => (FieldType::Entity, runtime::Value::Entity(0)),
        tag::HANDLE => (FieldType::Handle, runtime::Value::Handle(0)),
        _ => return None,
    };
    Some((ty, sample.tag()))
}

/// For an int that is narrower than a word: its type, and whether it is signed.
fn narrow_int(ty: FieldType) -> Option<(Type, bool)> {
    Some(match ty {
        FieldType::I8 => (I8, true),
        FieldType::U8 => (I8, false),
        FieldType::I16 => (I16, true),
        FieldType::U16 => (I16, false),
        FieldType::I32 => (I32, true),
        FieldType::U32 => (I32, false),
        _ => return None,
    })
}

/// The type that scripts see, unless it needs the heap.
fn tag_of(ty: FieldType) -> Option<Tags> {
    direct_tag(&ty.value_type()).filter(|tag| tag & tag::HEAP == 0)
}

impl Translator<'_> {
    pub(super) fn call_host(&mut self) -> Option<()> {
        let host = self.note().host.as_ref()?;
        let result = match &host.declared.results[..] {
            [] => None,
            [only] => Some(payload_of(direct_tag(only).filter(|_| only.plain_tag().is_some())?)?),
            _ => return None,
        };
        let tags = host.direct.as_ref()?;
        let passed: Vec<_> =
            tags.iter().enumerate().map(|(index, &tag)| self.argument(index, tag)).collect::<Option<_>>()?;
        self.save_objects();

        let room = self.host_room();
        let first = offset_of!(HostRoom, arguments) as i32;
        for ((number, parts), offset) in passed.iter().zip((first..).step_by(size_of::<RawValue>())) {
            let number = self.word(*number as usize);
            self.store(number, room, offset);
            self.store_parts(parts, room, offset + PAYLOAD);
        }
        let [start, end] = [RESULT, first].map(|offset| self.ins().iadd_imm_s(room, i64::from(offset)));
        let nothing = self.word(0);
        self.store(start, room, offset_of!(HostContext, next) as i32);
        self.store(end, room, offset_of!(HostContext, end) as i32);
        self.store(start, room, offset_of!(HostContext, first) as i32);
        self.store(nothing, room, offset_of!(HostContext, spill) as i32);

        let (function, user) = host.declared.closure.parts();
        let values = [room, end, self.word(passed.len()), self.word(user as usize)];
        self.count_crossing();
        self.sharing_fuel(|this| this.call_native(function as usize, &values, &[]));
        self.count_crossing();
        self.spend_fuel(HOST_CALL_FUEL);
        self.state.disturb(kind::ALL);

        self.check_result(room, if result.is_some() { end } else { start }, result.map(|(_, number)| number));
        let item = result.and_then(|(ty, _)| self.load_field(ty, room, RESULT + PAYLOAD));
        self.give_expecting(item.unwrap_or(Item::NULL));
        Some(())
    }

    fn host_room(&mut self) -> Ssa {
        let room = StackSlotData::new(StackSlotKind::ExplicitSlot, size_of::<HostRoom>() as u32, 3);
        let slot = *self.host_room.get_or_insert_with(|| self.cursor.func.create_sized_stack_slot(room));
        self.ins().stack_addr(I64, slot, 0)
    }

    /// A source as a `plait_value`: its type's number, and its payload.
    fn argument(&mut self, index: usize, tag: Tags) -> Option<(u32, Parts)> {
        if tag != tag::STRING {
            let (ty, number) = payload_of(tag)?;
            // A bool fills its word, as the C API's own do.
            let parts = if tag == tag::BOOL {
                [self.payload(index, tag)?][..].into()
            } else {
                self.field_parts(ty, index)?
            };
            return Some((number, parts));
        }
        let text = self.payload(index, tag)?;
        let start = self.ins().iadd_imm_s(text, size_of::<StrObject>() as i64);
        let number = runtime::Value::String(runtime::Text::terminated("\0")).tag();
        Some((number, [start, self.byte_count(text)][..].into()))
    }

    /// Tells the watchdog that the engine takes or gives back control.
    fn count_crossing(&mut self) {
        let count = self.load_at(I64, self.job.addresses.host_calls);
        let count = self.ins().iadd_imm_s(count, 1);
        self.store_at(count, self.job.addresses.host_calls);
    }

    /// Has the runtime finish the call, unless its results end at `end` and the first has this type.
    fn check_result(&mut self, room: Ssa, end: Ssa, number: Option<u32>) {
        let next = self.load(I64, room, offset_of!(HostContext, next) as i32);
        let spill = self.load(I64, room, offset_of!(HostContext, spill) as i32);
        let miscount = self.ins().bxor(next, end);
        let mut is_odd = self.ins().bor(miscount, spill);
        if let Some(number) = number {
            let found = self.load_count(room, RESULT as usize);
            let mismatch = self.ins().bxor_imm_u(found, i64::from(number));
            is_odd = self.ins().bor(is_odd, mismatch);
        }
        self.usually((is_odd, false), [], |this| {
            let values = [this.instruction(), room];
            this.tell(helper!(finish_host_call), &values);
            this.check_status();
            []
        });
    }

    pub(super) fn read_component(&mut self, field: ComponentField) -> Option<Item> {
        tag_of(field.ty)?;
        let address = self.locate(field)?;
        self.load_field(field.ty, address, field.offset.try_into().ok()?)
    }

    /// Gives the component.
    pub(super) fn write_component(&mut self, field: ComponentField) -> Option<Item> {
        let offset = field.offset.try_into().ok().filter(|_| !field.is_read_only)?;
        let (parts, address) = (self.field_parts(field.ty, 2)?, self.locate(field)?);
        self.store_parts(&parts, address, offset);
        self.state.disturb(0);
        Some(self.source(0))
    }

    /// The address of the component that is the first source. It is good until the engine next has control.
    fn locate(&mut self, field: ComponentField) -> Option<Ssa> {
        let component = self.narrow(0, tag::COMPONENT)?;
        let (head, entity) = (self.head(component), self.bits(component));
        Some(self.recall_word(Fact::Address(field.kind, entity, head), |this| {
            let is_of_kind =
                this.ins().icmp_imm_u(IntCC::Equal, head, Value::component(field.kind, 0).head() as i64);
            this.guard(is_of_kind);
            let (function, user) = field.locator.parts();
            let user = this.word(user as usize);
            let address = this.ask(function as usize, &[entity, user], I64);
            this.guard(address);
            address
        }))
    }

    fn load_field(&mut self, ty: FieldType, address: Ssa, offset: i32) -> Option<Item> {
        let tag = tag_of(ty)?;
        Some(match ty {
            _ if let Some((narrow, is_signed)) = narrow_int(ty) => {
                let int = self.load(narrow, address, offset);
                Item::int(self.widen(int, is_signed))
            }
            FieldType::Bool => {
                let byte = self.load(I8, address, offset);
                let truth = self.ins().icmp_imm_u(IntCC::NotEqual, byte, 0);
                Item::Word(tag, self.widen(truth, false))
            }
            FieldType::F32 => {
                let float = self.load(F32, address, offset);
                Item::Float(self.ins().fpromote(F64, float))
            }
            FieldType::Entity => {
                let id = self.load(I64, address, offset);
                let is_null = self.ins().icmp_imm_s(IntCC::Equal, id, NO_ENTITY as i64);
                let [null, entity, zero] = [tag::NULL, tag::ENTITY, 0].map(|word| self.word(word.into()));
                let (head, bits) =
                    (self.ins().select(is_null, null, entity), self.ins().select(is_null, zero, id));
                Item::Boxed { tags: tag::NULL | tag::ENTITY, head, bits }
            }
            _ => {
                let types = Item::part_types(tag).iter().zip(0..);
                let parts: Parts = types
                    .map(|(&ty, index)| self.load(ty, address, offset + index * ty.bytes() as i32))
                    .collect();
                Item::from_parts(tag, &parts)
            }
        })
    }

    fn widen(&mut self, int: Ssa, is_signed: bool) -> Ssa {
        if is_signed { self.ins().sextend(I64, int) } else { self.ins().uextend(I64, int) }
    }

    /// A source in the form of a field, checked to fit.
    fn field_parts(&mut self, ty: FieldType, index: usize) -> Option<Parts> {
        let tag = tag_of(ty)?;
        let part = match ty {
            _ if let Some((narrow, is_signed)) = narrow_int(ty) => {
                let int = self.int(index)?;
                let part = self.ins().ireduce(narrow, int);
                let again = self.widen(part, is_signed);
                let fits = self.ins().icmp(IntCC::Equal, int, again);
                self.guard(fits);
                part
            }
            FieldType::Bool => self.payload(index, tag).map(|truth| self.ins().ireduce(I8, truth))?,
            FieldType::F32 => self.lane(index)?,
            FieldType::F64 => self.float(index)?,
            _ => return self.narrow(index, tag).map(|item| self.parts(item, tag)),
        };
        Some([part][..].into())
    }

    fn store_parts(&mut self, parts: &[Ssa], address: Ssa, mut offset: i32) {
        for &part in parts {
            self.store(part, address, offset);
            offset += self.type_of(part).bytes() as i32;
        }
    }
}
