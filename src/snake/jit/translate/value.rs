//! One value as the translator knows it: which types it may have, and where its parts are.

use super::emit::ClifEmitter;
use crate::snake::vm::values::{Tags, VmValue, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value as Ssa};
use smallvec::{SmallVec, smallvec};

const HEAD: i32 = VmValue::HEAD_OFFSET as i32;
const BITS: i32 = VmValue::BITS_OFFSET as i32;
/// Where a value has a vector's x, y and z.
const LANES: [i32; 3] = [BITS, BITS + LANE_BYTES, HEAD + LANE_BYTES];
const LANE_BYTES: i32 = size_of::<f32>() as i32;
/// The shift of the lane in the high half of a word.
const HIGH_LANE: i64 = 32;

/// A value as it is kept in the processor's registers.
pub type Parts = SmallVec<[Ssa; 3]>;

#[derive(Clone, Copy, PartialEq)]
pub enum JitValue {
    Constant {
        head: u64,
        bits: u64,
    },
    /// A value of one type whose head is only its tag.
    Word(Tags, Ssa),
    Float(Ssa),
    /// A `vec2` or a `vec3`. The first has its y twice.
    Vector(Tags, [Ssa; 3]),
    /// The two words of a value that has one of these types.
    Boxed {
        tags: Tags,
        head: Ssa,
        bits: Ssa,
    },
}

impl JitValue {
    pub const NULL: JitValue = JitValue::constant(VmValue::NULL);

    pub const fn constant(value: VmValue) -> JitValue {
        JitValue::Constant { head: value.head(), bits: value.bits() }
    }

    pub fn int(int: Ssa) -> JitValue {
        JitValue::Word(tag::INT, int)
    }

    pub fn tags(self) -> Tags {
        match self {
            JitValue::Constant { head, .. } => head as Tags,
            JitValue::Float(_) => tag::FLOAT,
            JitValue::Word(tags, _) | JitValue::Vector(tags, _) | JitValue::Boxed { tags, .. } => tags,
        }
    }

    /// Whether it is sure to have one of these types.
    pub fn is(self, tags: Tags) -> bool {
        self.tags() & !tags == 0
    }

    /// Whether the collector may have to know of it. Constants are kept alive by their code.
    pub fn is_collectable(self) -> bool {
        self.tags() & tag::HEAP != 0 && self.as_constant().is_none()
    }

    pub fn as_constant(self) -> Option<VmValue> {
        let JitValue::Constant { head, bits } = self else { return None };
        // SAFETY: they are the words of a constant of the script. The compiler's thread never follows the address.
        Some(unsafe { VmValue::from_words(head, bits) })
    }

    /// The types of the parts in which a value of these types is kept.
    pub fn part_types(tags: Tags) -> &'static [Type] {
        match tags {
            tag::NULL => &[],
            tag::FLOAT => &[F64],
            tag::VEC2 => &[F32; 2],
            tag::VEC3 => &[F32; 3],
            _ if tags.is_power_of_two() && tags & tag::WITH_AUX == 0 => &[I64],
            _ => &[I64; 2],
        }
    }

    pub fn from_parts(tags: Tags, parts: &[Ssa]) -> JitValue {
        match (tags, parts) {
            (tag::FLOAT, &[float]) => JitValue::Float(float),
            (tag::VEC2, &[x, y]) => JitValue::Vector(tags, [x, y, y]),
            (_, &[x, y, z]) => JitValue::Vector(tags, [x, y, z]),
            (_, &[bits]) => JitValue::Word(tags, bits),
            (_, &[head, bits]) => JitValue::Boxed { tags, head, bits },
            _ => JitValue::NULL,
        }
    }
}

impl ClifEmitter<'_> {
    pub fn head(&mut self, value: JitValue) -> Ssa {
        match value {
            JitValue::Constant { head, .. } => self.word(head as usize),
            JitValue::Boxed { head, .. } => head,
            JitValue::Vector(tag::VEC3, [.., z]) => {
                let low = self.word(tag::VEC3 as usize);
                self.with_high_lane(low, z)
            }
            _ => self.word(value.tags() as usize),
        }
    }

    pub fn bits(&mut self, value: JitValue) -> Ssa {
        match value {
            JitValue::Constant { bits, .. } => self.word(bits as usize),
            JitValue::Word(_, bits) | JitValue::Boxed { bits, .. } => bits,
            JitValue::Float(float) => self.reinterpret(I64, float),
            JitValue::Vector(_, [x, y, _]) => {
                let low = self.lane_bits(x);
                self.with_high_lane(low, y)
            }
        }
    }

    fn reinterpret(&mut self, ty: Type, value: Ssa) -> Ssa {
        self.ins().bitcast(ty, MemFlagsData::new(), value)
    }

    fn lane_bits(&mut self, lane: Ssa) -> Ssa {
        let bits = self.reinterpret(I32, lane);
        self.ins().uextend(I64, bits)
    }

    fn with_high_lane(&mut self, low: Ssa, lane: Ssa) -> Ssa {
        let bits = self.lane_bits(lane);
        let high = self.ins().ishl_imm_u(bits, HIGH_LANE);
        self.ins().bor(low, high)
    }

    fn lane_in(&mut self, word: Ssa, shift: i64) -> Ssa {
        let shifted = self.ins().ushr_imm_u(word, shift);
        let bits = self.ins().ireduce(I32, shifted);
        self.reinterpret(F32, bits)
    }

    /// The value in the form for `tags`, one of which it must have when the code runs.
    pub fn parts(&mut self, value: JitValue, tags: Tags) -> Parts {
        let count = JitValue::part_types(tags).len();
        match (tags, value) {
            (tag::NULL, _) => smallvec![],
            (tag::FLOAT, JitValue::Float(float)) => smallvec![float],
            (tag::FLOAT, JitValue::Constant { bits, .. }) => {
                smallvec![self.ins().f64const(f64::from_bits(bits))]
            }
            (tag::FLOAT, _) => {
                let bits = self.bits(value);
                smallvec![self.reinterpret(F64, bits)]
            }
            (tag::VEC2 | tag::VEC3, JitValue::Vector(_, lanes)) => lanes[..count].into(),
            (tag::VEC2 | tag::VEC3, _) => {
                let head = self.head(value);
                let bits = self.bits(value);
                let places = [(bits, 0), (bits, HIGH_LANE), (head, HIGH_LANE)];
                let mut lanes = Parts::new();
                for &(word, shift) in &places[..count] {
                    lanes.push(self.lane_in(word, shift));
                }
                lanes
            }
            _ if count == 1 => smallvec![self.bits(value)],
            _ => smallvec![self.head(value), self.bits(value)],
        }
    }

    /// The value, now that it is known to have one of these types.
    pub fn assume(&mut self, value: JitValue, tags: Tags) -> JitValue {
        if value.is(tags) { value } else { JitValue::from_parts(tags, &self.parts(value, tags)) }
    }

    /// A condition: whether the value has one of these types.
    pub fn has_tags(&mut self, value: JitValue, tags: Tags) -> Ssa {
        let head = self.head(value);
        let low = self.ins().ireduce(I32, head);
        self.tag_is_among(low, tags)
    }

    fn tag_is_among(&mut self, tag: Ssa, tags: Tags) -> Ssa {
        if tags.is_power_of_two() {
            return self.ins().icmp_imm_u(IntCC::Equal, tag, i64::from(tags));
        }
        let shared = self.ins().band_imm_u(tag, i64::from(tags));
        self.ins().icmp_imm_u(IntCC::NotEqual, shared, 0)
    }

    /// Loads a value that is known to have one of these types.
    pub fn load_value_of(&mut self, address: Ssa, offset: i32, tags: Tags) -> JitValue {
        let types = JitValue::part_types(tags);
        let offsets = match types {
            [F32, ..] => &LANES[..],
            [_, _] => &[HEAD, BITS],
            _ => &[BITS],
        };
        let mut parts = Parts::new();
        for (&ty, part_offset) in types.iter().zip(offsets) {
            parts.push(self.load(ty, address, offset + part_offset));
        }
        JitValue::from_parts(tags, &parts)
    }

    /// A condition: whether the value in memory has one of these types.
    pub fn stored_value_has_tags(&mut self, address: Ssa, offset: i32, tags: Tags) -> Ssa {
        let tag = self.load(I32, address, offset + HEAD);
        self.tag_is_among(tag, tags)
    }

    /// Gives the block the parameters for a value of these types.
    pub fn value_parameter(&mut self, block: Block, tags: Tags) -> JitValue {
        let mut parts = Parts::new();
        for &ty in JitValue::part_types(tags) {
            parts.push(self.parameter(block, ty));
        }
        JitValue::from_parts(tags, &parts)
    }

    pub fn store_value(&mut self, value: JitValue, address: Ssa, offset: i32) {
        let head = self.head(value);
        self.store(head, address, offset + HEAD);
        self.store_payload(value, address, offset);
    }

    pub fn store_payload(&mut self, value: JitValue, address: Ssa, offset: i32) {
        let payload = if let JitValue::Float(float) = value { float } else { self.bits(value) };
        self.store(payload, address, offset + BITS);
    }
}
