//! One value as the translator knows it: which types it may have, and where its parts are.

use super::Translator;
use crate::snake::vm::value::{Tags, Value, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value as Ssa};
use smallvec::{SmallVec, smallvec};

/// Every type.
pub const ANY: Tags = Tags::MAX;
const HEAD: i32 = Value::HEAD_OFFSET as i32;
const BITS: i32 = Value::BITS_OFFSET as i32;
/// Where a value has a vector's x, y and z.
const LANES: [i32; 3] = [BITS, BITS + 4, HEAD + 4];

pub type Parts = SmallVec<[Ssa; 3]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Item {
    Constant {
        head: u64,
        bits: u64,
    },
    /// A value of one type whose head is only its tag.
    Word(Tags, Ssa),
    Float(Ssa),
    /// A `vec2` or a `vec3`. The first has its y twice.
    Vector(Tags, [Ssa; 3]),
    Boxed {
        tags: Tags,
        head: Ssa,
        bits: Ssa,
    },
}

impl Item {
    pub const NULL: Item = Item::constant(Value::NULL);

    pub const fn constant(value: Value) -> Item {
        Item::Constant { head: value.head(), bits: value.bits() }
    }

    pub fn int(int: Ssa) -> Item {
        Item::Word(tag::INT, int)
    }

    pub fn tags(self) -> Tags {
        match self {
            Item::Constant { head, .. } => head as Tags,
            Item::Float(_) => tag::FLOAT,
            Item::Word(tags, _) | Item::Vector(tags, _) | Item::Boxed { tags, .. } => tags,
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

    pub fn as_constant(self) -> Option<Value> {
        let Item::Constant { head, bits } = self else { return None };
        // SAFETY: they are the words of a constant of the script. The compiler's thread never follows the address.
        Some(unsafe { Value::from_words(head, bits) })
    }

    /// The types of the parts in which a value of these types is kept.
    pub fn part_types(tags: Tags) -> &'static [Type] {
        match tags {
            tag::NULL => &[],
            tag::FLOAT => &[F64],
            tag::VEC2 => &[F32; 2],
            tag::VEC3 => &[F32; 3],
            _ if tags.is_power_of_two() && tags != tag::COMPONENT => &[I64],
            _ => &[I64; 2],
        }
    }

    pub fn from_parts(tags: Tags, parts: &[Ssa]) -> Item {
        match (tags, parts) {
            (tag::FLOAT, &[float]) => Item::Float(float),
            (tag::VEC2, &[x, y]) => Item::Vector(tags, [x, y, y]),
            (_, &[x, y, z]) => Item::Vector(tags, [x, y, z]),
            (_, &[bits]) => Item::Word(tags, bits),
            (_, &[head, bits]) => Item::Boxed { tags, head, bits },
            _ => Item::NULL,
        }
    }
}

impl Translator<'_> {
    pub(super) fn head(&mut self, item: Item) -> Ssa {
        match item {
            Item::Constant { head, .. } => self.word(head as usize),
            Item::Boxed { head, .. } => head,
            Item::Vector(tag::VEC3, [.., z]) => {
                let low = self.word(tag::VEC3.into());
                self.with_high_lane(low, z)
            }
            _ => self.word(item.tags().into()),
        }
    }

    pub(super) fn bits(&mut self, item: Item) -> Ssa {
        match item {
            Item::Constant { bits, .. } => self.word(bits as usize),
            Item::Word(_, bits) | Item::Boxed { bits, .. } => bits,
            Item::Float(float) => self.reinterpret(I64, float),
            Item::Vector(_, [x, y, _]) => {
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
        let high = self.ins().ishl_imm_u(bits, 32);
        self.ins().bor(low, high)
    }

    fn lane_in(&mut self, word: Ssa, shift: i64) -> Ssa {
        let shifted = self.ins().ushr_imm_u(word, shift);
        let bits = self.ins().ireduce(I32, shifted);
        self.reinterpret(F32, bits)
    }

    /// The item in the form for `tags`, one of which it must have when the code runs.
    pub(super) fn parts(&mut self, item: Item, tags: Tags) -> Parts {
        let count = Item::part_types(tags).len();
        match (tags, item) {
            (tag::NULL, _) => smallvec![],
            (tag::FLOAT, Item::Float(float)) => smallvec![float],
            (tag::FLOAT, Item::Constant { bits, .. }) => smallvec![self.ins().f64const(f64::from_bits(bits))],
            (tag::FLOAT, _) => {
                let bits = self.bits(item);
                smallvec![self.reinterpret(F64, bits)]
            }
            (tag::VEC2 | tag::VEC3, Item::Vector(_, lanes)) => lanes[..count].into(),
            (tag::VEC2 | tag::VEC3, _) => {
                let (head, bits) = (self.head(item), self.bits(item));
                let places = [(bits, 0), (bits, 32), (head, 32)];
                places[..count].iter().map(|&(word, shift)| self.lane_in(word, shift)).collect()
            }
            _ if count == 1 => smallvec![self.bits(item)],
            _ => smallvec![self.head(item), self.bits(item)],
        }
    }

    /// The item, now that it is known to have one of these types.
    pub(super) fn assume(&mut self, item: Item, tags: Tags) -> Item {
        if item.is(tags) { item } else { Item::from_parts(tags, &self.parts(item, tags)) }
    }

    /// A condition: whether the item has one of these types.
    pub(super) fn has_tags(&mut self, item: Item, tags: Tags) -> Ssa {
        let head = self.head(item);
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
    pub(super) fn load_item(&mut self, address: Ssa, offset: i32, tags: Tags) -> Item {
        let types = Item::part_types(tags);
        let offsets = match types {
            [F32, ..] => &LANES[..],
            [_, _] => &[HEAD, BITS],
            _ => &[BITS],
        };
        let parts: Parts =
            types.iter().zip(offsets).map(|(&ty, part)| self.load(ty, address, offset + part)).collect();
        Item::from_parts(tags, &parts)
    }

    /// Loads a value. If it has always had one type, bold code leaves when it has another.
    pub(super) fn load_expecting(&mut self, address: Ssa, offset: i32, seen: Tags) -> Item {
        if !(self.is_bold() && seen.is_power_of_two()) {
            return self.load_item(address, offset, ANY);
        }
        let tag = self.load(I32, address, offset + HEAD);
        let is_expected = self.tag_is_among(tag, seen);
        self.guard(is_expected);
        self.load_item(address, offset, seen)
    }

    pub(super) fn store_item(&mut self, item: Item, address: Ssa, offset: i32) {
        let head = self.head(item);
        self.store(head, address, offset + HEAD);
        self.store_payload(item, address, offset);
    }

    pub(super) fn store_payload(&mut self, item: Item, address: Ssa, offset: i32) {
        let payload = if let Item::Float(float) = item { float } else { self.bits(item) };
        self.store(payload, address, offset + BITS);
    }
}
