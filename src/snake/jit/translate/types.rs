//! The types that scripts have written, `is`, and whether a method is a built-in.

use super::Translator;
use super::maps::SHAPE;
use super::value::JitValue;
use crate::snake::jit::helpers::ABSENT;
use crate::snake::jit::profile::{KnownRefinement, KnownType, StoreRule, Subject};
use crate::snake::vm::library::access::HAS_BUILTIN_METHODS;
use crate::snake::vm::values::{DICTIONARY, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};

impl Translator<'_> {
    pub(super) fn check(&mut self) -> Option<JitValue> {
        let Subject::Type(ty) = &self.feedback().subject else { return None };
        self.admitted(0, ty)
    }

    /// An operand as a field or a variable with this rule holds it.
    pub(super) fn operand_to_store(&mut self, index: usize, rule: &StoreRule) -> Option<JitValue> {
        match rule {
            StoreRule::Anything => Some(self.operand(index)),
            StoreRule::Typed(ty) => self.admitted(index, ty),
            StoreRule::Unknown => None,
        }
    }

    /// An operand as a variable of the type holds it; see `TypeCheck::admit`.
    fn admitted(&mut self, index: usize, ty: &KnownType) -> Option<JitValue> {
        let null = if ty.takes_null { tag::NULL } else { 0 };
        let converted = if ty.tags == tag::FLOAT { tag::INT } else { 0 };
        let own = if matches!(ty.refinement, KnownRefinement::Engine) { 0 } else { ty.tags };
        let wanted = own | null | converted;
        let value = if own == 0 { self.narrow(index, wanted) } else { self.expect(index, wanted) }?;

        if value.tags() & converted != 0 {
            return Some(self.with_int_as_float(value));
        }
        if let KnownRefinement::Class { shapes, .. } = &ty.refinement {
            if value.is(tag::CLASS_OBJECT) {
                let object = self.emit.bits(value);
                self.check_classes(object, shapes);
            } else if !value.is(tag::NULL) {
                let shape = self.shape_if_object(value);
                let is_of_class = self.emit.is_among(shape, shapes);
                let is_null = self.emit.has_tags(value, tag::NULL);
                let fits = self.ins().bor(is_of_class, is_null);
                self.guard(fits);
            }
        }
        Some(value)
    }

    /// The value is a number or null.
    fn with_int_as_float(&mut self, value: JitValue) -> JitValue {
        if value.is(tag::NUMBER) {
            return JitValue::Float(self.emit.as_float(value));
        }
        let tags = tag::FLOAT | tag::NULL;
        let is_int = self.emit.has_tags(value, tag::INT);
        let int = JitValue::int(self.emit.bits(value));
        let float = JitValue::Float(self.emit.as_float(int));
        let float_parts = self.emit.parts(float, tags);
        let mut parts = self.emit.parts(value, tags);
        for (part, float_part) in parts.iter_mut().zip(float_parts) {
            *part = self.ins().select(is_int, float_part, *part);
        }
        JitValue::from_parts(tags, &parts)
    }

    /// The shape of an object's layout. For any other value it is one that no layout has.
    fn shape_if_object(&mut self, value: JitValue) -> Ssa {
        let object = self.emit.bits(value);
        if value.is(tag::CLASS_OBJECT) {
            return self.emit.load_count(object, SHAPE);
        }
        let is_object = self.emit.has_tags(value, tag::CLASS_OBJECT);
        let no_layout = self.emit.word(DICTIONARY as usize);
        let [shape] = self.with_case(is_object, [no_layout], |emit| [emit.load_count(object, SHAPE)]);
        shape
    }

    /// Jumps if whether the operand is of the type is `expected`.
    pub(super) fn is_of_type(&mut self, expected: bool) -> Option<()> {
        let Subject::Type(ty) = &self.feedback().subject else { return None };
        let value = self.operand(0);
        let holds = match &ty.refinement {
            _ if value.tags() & ty.tags == 0 => return self.has_answer(false, expected),
            KnownRefinement::None if value.is(ty.tags) => return self.has_answer(true, expected),
            KnownRefinement::None => self.emit.has_tags(value, ty.tags),
            KnownRefinement::Class { shapes, end } => {
                if let JitValue::Word(tag::CLASS_OBJECT, object) = value
                    && self.known_classes(object).is_some_and(|known| known.is_within(shapes))
                {
                    return self.has_answer(true, expected);
                }
                let shape = self.shape_if_object(value);
                let is_known = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, shape, i64::from(*end));
                self.guard(is_known);
                self.emit.is_among(shape, shapes)
            }
            KnownRefinement::Engine => return None,
        };
        self.branch(holds, expected);
        Some(())
    }

    fn has_answer(&mut self, answer: bool, expected: bool) -> Option<()> {
        self.jump_if(answer == expected);
        Some(())
    }

    pub(super) fn if_own_method(&mut self) -> Option<()> {
        let likely = self.likely_tags(0);
        if likely == tag::MAP {
            let map = self.payload(0, tag::MAP)?;
            let name = self.operand(1);
            let address = self.find(map, name);
            let is_present = self.ins().icmp_imm_u(IntCC::NotEqual, address, &raw const ABSENT as i64);
            self.branch(is_present, true);
            return Some(());
        }

        let object = self.narrow(0, !tag::MAP)?;
        if object.is(HAS_BUILTIN_METHODS) || object.is(!HAS_BUILTIN_METHODS) {
            return self.has_answer(object.is(HAS_BUILTIN_METHODS), false);
        }
        let is_builtin = self.emit.has_tags(object, HAS_BUILTIN_METHODS);
        self.branch(is_builtin, false);
        Some(())
    }
}
