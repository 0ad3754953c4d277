//! Straight to the engine: its functions are called directly, and its components and structs are read in place.

use super::Translator;
use super::emit::{ClifEmitter, helper, stack_room};
use super::state::{Fact, kind};
use super::value::{JitValue, Parts};
use crate::runtime::{self, FieldType, HOST_CALL_FUEL, HostContext, NO_ENTITY, NO_ENTITY32, RawValue};
use crate::snake::jit::helpers::HostRoom;
use crate::snake::jit::profile::{ComponentField, StructField};
use crate::snake::vm::code::direct_tag;
use crate::snake::vm::values::{BlockObject, StrObject, Tags, VmValue, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value as Ssa};
use std::mem::offset_of;

const RESULT: i32 = offset_of!(HostRoom, result) as i32;
const ARGUMENTS: i32 = offset_of!(HostRoom, arguments) as i32;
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
        let host = self.feedback().host.as_ref()?;
        let result = match &host.declared.results[..] {
            [] => None,
            [runtime::Type::Int32] => payload_of(tag::INT),
            [only] if only.plain_tag().is_some() => Some(payload_of(direct_tag(only)?)?),
            _ => return None,
        };
        let params = &host.declared.params;
        let mut arguments = Vec::new();
        for (index, &tag) in host.direct()?.iter().enumerate() {
            let is_narrow = params[index.min(params.len() - 1)].ty == runtime::Type::Int32;
            if is_narrow {
                self.field_parts(FieldType::I32, index)?;
            }
            arguments.push(self.argument(index, if is_narrow { tag::INT } else { tag })?);
        }
        self.save_objects();

        let room = self.emit.host_room();
        self.emit.store_arguments(room, &arguments);
        // The room for results ends where the arguments start.
        let results_start = self.ins().iadd_imm_s(room, i64::from(RESULT));
        let results_end = self.ins().iadd_imm_s(room, i64::from(ARGUMENTS));
        self.emit.store_context(room, results_start, results_end);

        let (function, user) = host.declared.closure.parts();
        let values = [room, results_end, self.emit.word(arguments.len()), self.emit.word(user as usize)];
        self.emit.spend_fuel(HOST_CALL_FUEL);
        self.emit.note_call();
        self.emit.count_host_transition();
        self.emit.with_fuel_in_memory(|emit| emit.call_native(function as usize, &values, &[]));
        self.emit.count_host_transition();
        self.state.invalidate(kind::ALL);
        self.state.is_alarm_test_due = true;

        let value = match result {
            Some((ty, number)) => {
                self.check_result(room, results_end, Some(number));
                self.emit.load_field(ty, room, RESULT + PAYLOAD)
            }
            None => {
                self.check_result(room, results_start, None);
                None
            }
        };
        self.set_result_speculating(value.unwrap_or(JitValue::NULL));
        Some(())
    }

    /// An operand as a `plait_value`: its type's number, and its payload.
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
        // The slow path sees to it that an appended string ends in NUL.
        let string_kind = self.string_kind(text);
        let is_in_place = self.ins().icmp_imm_u(IntCC::Equal, string_kind, 0);
        self.slow_path_unless(is_in_place);
        let start = self.ins().iadd_imm_s(text, size_of::<StrObject>() as i64);
        let number = runtime::Value::String(runtime::Text::terminated("\0")).tag();
        Some((number, [start, self.byte_count(text)][..].into()))
    }

    /// Has the runtime finish the call, unless its results end at `end`, the first has this type, and it has not
    /// paused the task.
    fn check_result(&mut self, room: Ssa, end: Ssa, number: Option<u32>) {
        let next = self.emit.load(I64, room, offset_of!(HostContext, next) as i32);
        let spill = self.emit.load(I64, room, offset_of!(HostContext, spill) as i32);
        let miscount = self.ins().bxor(next, end);
        let mut is_unusual = self.ins().bor(miscount, spill);
        let is_paused = self.emit.load_at(I32, self.emit.addresses.after_host_call);
        let is_paused = self.emit.widen(is_paused, false);
        is_unusual = self.ins().bor(is_unusual, is_paused);
        if let Some(number) = number {
            let found = self.emit.load_count(room, RESULT as usize);
            let mismatch = self.ins().bxor_imm_u(found, i64::from(number));
            is_unusual = self.ins().bor(is_unusual, mismatch);
        }
        if self.feedback().host.as_ref().is_some_and(|host| host.declared.results == [runtime::Type::Int32]) {
            let int = self.emit.load(I64, room, RESULT + PAYLOAD);
            let low_half = self.ins().ireduce(I32, int);
            let again = self.emit.widen(low_half, true);
            let overflow = self.ins().bxor(int, again);
            is_unusual = self.ins().bor(is_unusual, overflow);
        }
        // For a task that is paused, the helper puts the result in the frame before the code leaves.
        if let Some(cell) = self.ir().result.map(|register| self.cell_of(register)) {
            self.state.cells[cell] = None;
        }
        self.with_rare_case((is_unusual, false), [], |this| {
            let frame = this.emit.address_of(this.frame().base);
            this.emit.store(frame, room, offset_of!(HostRoom, frame) as i32);
            let values = [this.instruction_address(), room];
            this.emit.call_helper(helper!(finish_host_call), &values);
            this.check_status();
            []
        });
    }

    pub(super) fn read_component(&mut self, field: ComponentField) -> Option<JitValue> {
        tag_of(field.ty)?;
        let address = self.locate(field)?;
        self.emit.load_field(field.ty, address, field.offset.try_into().ok()?)
    }

    pub(super) fn read_struct(&mut self, field: StructField) -> Option<JitValue> {
        tag_of(field.ty)?;
        let block = self.payload(0, tag::STRUCT)?;
        let kind = self.emit.load(I64, block, BlockObject::KIND_OFFSET as i32);
        let is_of_kind = self.ins().icmp_imm_u(IntCC::Equal, kind, field.kind as i64);
        self.guard(is_of_kind);
        self.emit.load_field(field.ty, block, (size_of::<BlockObject>() + field.offset) as i32)
    }

    /// Gives the component.
    pub(super) fn write_component(&mut self, field: ComponentField) -> Option<JitValue> {
        let offset = field.offset.try_into().ok().filter(|_| field.takes_any_value)?;
        let parts = self.field_parts(field.ty, 2)?;
        let address = self.locate(field)?;
        self.emit.store_parts(&parts, address, offset);
        self.state.invalidate(kind::NONE);
        Some(self.operand(0))
    }

    /// The address of the component that is the first operand. It is good until the engine next has control.
    fn locate(&mut self, field: ComponentField) -> Option<Ssa> {
        let component = self.narrow(0, tag::COMPONENT)?;
        let head = self.emit.head(component);
        let entity = self.emit.bits(component);
        Some(self.known_word_or(Fact::Address(field.kind, entity, head), |this| {
            let is_of_kind =
                this.ins().icmp_imm_u(IntCC::Equal, head, VmValue::component(field.kind, 0).head() as i64);
            this.guard(is_of_kind);
            let (function, user) = field.locator.parts();
            let user = this.emit.word(user as usize);
            let address = this.emit.call_for_result(function as usize, &[entity, user], I64);
            this.guard(address);
            address
        }))
    }

    /// An operand in the form of a field, checked to fit.
    fn field_parts(&mut self, ty: FieldType, index: usize) -> Option<Parts> {
        let tag = tag_of(ty)?;
        let part = match ty {
            _ if let Some((narrow, is_signed)) = narrow_int(ty) => {
                let int = self.int(index)?;
                let part = self.ins().ireduce(narrow, int);
                let again = self.emit.widen(part, is_signed);
                let fits = self.ins().icmp(IntCC::Equal, int, again);
                self.guard(fits);
                part
            }
            FieldType::Bool => {
                let truth = self.payload(index, tag)?;
                self.ins().ireduce(I8, truth)
            }
            FieldType::Entity32 => return None,
            FieldType::F32 => self.lane(index)?,
            FieldType::F64 => self.float(index)?,
            _ => {
                let value = self.narrow(index, tag)?;
                return Some(self.emit.parts(value, tag));
            }
        };
        Some([part][..].into())
    }
}

impl ClifEmitter<'_> {
    /// The address of a `HostRoom` on the native stack.
    fn host_room(&mut self) -> Ssa {
        let function = &mut self.cursor.func;
        let room = self
            .host_call_room
            .get_or_insert_with(|| function.create_sized_stack_slot(stack_room(size_of::<HostRoom>())));
        self.cursor.ins().stack_addr(I64, *room, 0)
    }

    /// Tells the watchdog that the engine takes or gives back control.
    fn count_host_transition(&mut self) {
        let count = self.load_at(I64, self.addresses.host_epoch);
        let count = self.ins().iadd_imm_s(count, 1);
        self.store_at(count, self.addresses.host_epoch);
    }

    fn load_field(&mut self, ty: FieldType, address: Ssa, offset: i32) -> Option<JitValue> {
        let tag = tag_of(ty)?;
        Some(match ty {
            _ if let Some((narrow, is_signed)) = narrow_int(ty) => {
                let int = self.load(narrow, address, offset);
                JitValue::int(self.widen(int, is_signed))
            }
            FieldType::Bool => {
                let byte = self.load(I8, address, offset);
                let truth = self.ins().icmp_imm_u(IntCC::NotEqual, byte, 0);
                JitValue::Word(tag, self.widen(truth, false))
            }
            FieldType::F32 => {
                let float = self.load(F32, address, offset);
                JitValue::Float(self.ins().fpromote(F64, float))
            }
            FieldType::Entity | FieldType::Entity32 => {
                let (id, none) = if ty == FieldType::Entity {
                    (self.load(I64, address, offset), NO_ENTITY)
                } else {
                    let id = self.load(I32, address, offset);
                    (self.widen(id, false), NO_ENTITY32.into())
                };
                let is_null = self.ins().icmp_imm_s(IntCC::Equal, id, none as i64);
                let null = self.word(tag::NULL as usize);
                let entity = self.word(tag::ENTITY as usize);
                let zero = self.word(0);
                let head = self.ins().select(is_null, null, entity);
                let bits = self.ins().select(is_null, zero, id);
                JitValue::Boxed { tags: tag::NULL | tag::ENTITY, head, bits }
            }
            _ => {
                let mut parts = Parts::new();
                for (index, &ty) in JitValue::part_types(tag).iter().enumerate() {
                    parts.push(self.load(ty, address, offset + index as i32 * ty.bytes() as i32));
                }
                JitValue::from_parts(tag, &parts)
            }
        })
    }

    fn widen(&mut self, int: Ssa, is_signed: bool) -> Ssa {
        if is_signed { self.ins().sextend(I64, int) } else { self.ins().uextend(I64, int) }
    }

    fn store_parts(&mut self, parts: &[Ssa], address: Ssa, mut offset: i32) {
        for &part in parts {
            self.store(part, address, offset);
            offset += self.type_of(part).bytes() as i32;
        }
    }

    /// Each argument is its type's number and its payload.
    fn store_arguments(&mut self, room: Ssa, arguments: &[(u32, Parts)]) {
        for (index, (number, parts)) in arguments.iter().enumerate() {
            let offset = ARGUMENTS + (index * size_of::<RawValue>()) as i32;
            let number = self.word(*number as usize);
            self.store(number, room, offset);
            self.store_parts(parts, room, offset + PAYLOAD);
        }
    }

    /// Fills in the context of a call that has given no result yet.
    fn store_context(&mut self, room: Ssa, results_start: Ssa, results_end: Ssa) {
        let null = self.word(0);
        self.store(results_start, room, offset_of!(HostContext, next) as i32);
        self.store(results_end, room, offset_of!(HostContext, end) as i32);
        self.store(results_start, room, offset_of!(HostContext, first) as i32);
        self.store(null, room, offset_of!(HostContext, spill) as i32);
    }
}
