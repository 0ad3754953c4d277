//! One instruction of the interpreter: its operands, its inline cache and its type feedback.

use super::select::swaps_operands;
use super::{
    ClassCell, FunctionCell, HostImport, REGISTER_BYTES, Registers, SharedVariable, VmFunction, VmOp,
};
use crate::runtime::TypeNumber;
use crate::snake::optimizer::IrInstruction;
use crate::snake::vm::values::{ClassId, ShapeId, Tags, TypeCheck, VmValue, load_value};
use std::cell::Cell;

/// The bits that `VmInstruction::has` and `raise` take.
pub mod flag {
    /// It has run while the interpreter was collecting type feedback.
    pub const EXECUTED: u8 = 1;
    /// It has met more than one shape, or one that lacks its field.
    pub const POLYMORPHIC: u8 = 2;
    /// It has met a case that compiled code should leave to the slow path, such as a dictionary or
    /// a string that is not ASCII.
    pub const IRREGULAR: u8 = 4;
    /// Its divisor has not always been the same.
    pub const OPERAND_VARIES: u8 = 8;
    /// It starts its function or a loop, so compiled code can start there.
    pub const ENTRY_POINT: u8 = 16;
    /// It has logged its warning.
    pub const HAS_WARNED: u8 = 32;
    /// Under a debugger: no breakpoint needs it to be stepped.
    pub const MAY_HURRY: u8 = 64;
}

/// In `cache`, a shape that no map has.
const NO_SHAPE: u32 = u32::MAX;
/// In `cache`, these mark what stands in place of a shape: a component's kind or a struct's type, whose field is cached,
/// or a component's kind or an object's type, whose method or property is.
const COMPONENT_KIND: u32 = 1 << 30;
const STRUCT_TYPE: u32 = 1 << 29;
const COMPONENT_ACCESSOR: u32 = 1 << 28;
const OBJECT_ACCESSOR: u32 = 1 << 27;

/// What has methods and properties.
#[derive(Clone, Copy)]
pub enum Receiver {
    /// With its kind.
    Component(u32),
    Object(TypeNumber),
}

impl Receiver {
    #[inline(always)]
    fn key(self) -> u32 {
        match self {
            Receiver::Component(kind) => COMPONENT_ACCESSOR | kind,
            Receiver::Object(ty) => OBJECT_ACCESSOR | ty.0,
        }
    }
}

/// Where an instruction last found the member that it names.
pub enum CachedMember {
    None,
    Record { shape: ShapeId, position: u32 },
    Component { kind: u32, field: usize },
    Struct { ty: TypeNumber, field: usize },
}

/// What `a`, `b`, `c`, `cache` and `k` hold depends on the op. Outside this folder they are read only through
/// accessors that are named for one meaning, and `VmOp` says which op uses which.
#[repr(C)]
pub struct VmInstruction {
    pub(super) op: Cell<VmOp>,
    flags: Cell<u8>,
    /// A copy of `IrInstruction::fuel`.
    pub fuel: u16,
    /// The types that the result has had.
    result_tags: Cell<Tags>,
    /// The types that the first two operands have had, in this instruction's order; see `swaps_operands`.
    operand_tags: [Cell<Tags>; 2],
    pub(super) a: u32,
    pub(super) b: u32,
    pub(super) c: Cell<u32>,
    pub(super) cache: Cell<u32>,
    pub(super) k: Cell<VmValue>,
    function: *const VmFunction,
    /// At an entry point: how many more times the interpreter passes it before it offers it to the higher tier.
    pub countdown: Cell<i32>,
    /// Of a branch: the answer at which it is taken.
    pub jumps_if: bool,
    pub(super) argument_count: u16,
}

/// The operands. Registers and top-level variables are given as byte offsets.
impl VmInstruction {
    #[inline(always)]
    pub fn op(&self) -> VmOp {
        self.op.get()
    }

    /// The register for the result.
    #[inline(always)]
    pub fn result(&self) -> u32 {
        self.a
    }

    /// The register of the first operand that is in one.
    #[inline(always)]
    pub fn first(&self) -> u32 {
        self.b
    }

    /// The register of the second.
    #[inline(always)]
    pub fn second(&self) -> u32 {
        self.c.get()
    }

    #[inline(always)]
    pub fn constant(&self) -> VmValue {
        // SAFETY: the pointer comes from a reference to a value.
        unsafe { load_value(self.k.as_ptr()) }
    }

    /// The distance to the target, in bytes.
    #[inline(always)]
    pub fn jump_offset(&self) -> isize {
        self.a as i32 as isize
    }

    /// The register whose value is stored into an array or a map.
    #[inline(always)]
    pub fn stored_register(&self) -> u32 {
        self.a
    }

    #[inline(always)]
    pub fn loaded_global(&self) -> u32 {
        self.b
    }

    #[inline(always)]
    pub fn stored_global(&self) -> u32 {
        self.a
    }

    #[inline(always)]
    pub fn item_register(&self) -> u32 {
        self.cache.get()
    }

    #[inline(always)]
    pub fn cached_shape(&self) -> ShapeId {
        self.cache.get()
    }

    /// The byte offset of the field among the values of a map that has the cached shape.
    #[inline(always)]
    pub fn field_offset(&self) -> usize {
        self.c.get() as usize
    }

    /// The register at which the callee's frame starts.
    #[inline(always)]
    pub fn callee_frame(&self) -> u32 {
        self.b
    }

    /// In bytes.
    #[inline(always)]
    pub fn callee_frame_size(&self) -> usize {
        self.c.get() as usize
    }

    /// The offset of the callee's return address, from the start of the caller's frame.
    #[inline(always)]
    pub fn callee_return_address(&self) -> usize {
        self.cache.get() as usize
    }

    /// The callee's first instruction is the payload. The head is that of the return address, so a call need not make
    /// it.
    #[inline(always)]
    pub fn callee_entry(&self) -> VmValue {
        self.constant()
    }

    #[inline(always)]
    pub fn argument_count(&self) -> u32 {
        self.argument_count.into()
    }

    /// The register with this frame's return address.
    #[inline(always)]
    pub fn own_return_address(&self) -> u32 {
        self.c.get()
    }

    #[inline(always)]
    pub fn host(&self) -> *const HostImport {
        self.k.get().bits() as *const HostImport
    }

    #[inline(always)]
    pub fn shared_variable(&self) -> *const SharedVariable {
        self.k.get().bits() as *const SharedVariable
    }

    #[inline(always)]
    pub fn type_check(&self) -> *const TypeCheck {
        self.k.get().bits() as *const TypeCheck
    }

    #[inline(always)]
    pub fn class(&self) -> *const ClassCell {
        self.k.get().bits() as *const ClassCell
    }

    #[inline(always)]
    pub fn capture_index(&self) -> usize {
        self.c.get() as usize
    }

    #[inline(always)]
    pub fn selector(&self) -> u32 {
        self.c.get()
    }

    /// The register at which a method's frame starts.
    #[inline(always)]
    pub fn method_frame(&self) -> u32 {
        self.constant().aux()
    }

    /// The method in objects of the cached shape.
    #[inline(always)]
    pub fn cached_method(&self) -> *const FunctionCell {
        self.k.get().bits() as *const FunctionCell
    }

    /// The class whose method a `CallSuper` is in.
    #[inline(always)]
    pub fn own_class(&self) -> ClassId {
        self.cache.get()
    }
}

impl VmInstruction {
    /// # Safety
    /// The instruction becomes part of the function's code, and the function does not move.
    pub(super) unsafe fn new(function: *const VmFunction, fuel: u16) -> VmInstruction {
        VmInstruction {
            op: VmOp::Slow.into(),
            flags: 0.into(),
            fuel,
            result_tags: 0.into(),
            operand_tags: [0.into(), 0.into()],
            a: 0,
            b: 0,
            c: 0.into(),
            cache: NO_SHAPE.into(),
            k: VmValue::NONE.into(),
            function,
            countdown: 0.into(),
            jumps_if: false,
            argument_count: 0,
        }
    }

    #[inline(always)]
    pub fn function(&self) -> &VmFunction {
        // SAFETY: the function owns the instruction.
        unsafe { &*self.function }
    }

    /// Its index in its function.
    #[inline(always)]
    pub fn index(&self) -> usize {
        let offset = std::ptr::from_ref(self) as usize - self.function().code().as_ptr() as usize;
        offset / size_of::<VmInstruction>()
    }

    /// The register code that it stands for.
    #[inline(always)]
    pub fn ir(&self) -> &IrInstruction<VmValue> {
        &self.function().ir.instructions[self.index()]
    }

    #[inline(always)]
    pub fn has(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline(always)]
    pub fn raise(&self, flag: u8) {
        self.flags.set(self.flags.get() | flag);
    }

    pub fn lower(&self, flag: u8) {
        self.flags.set(self.flags.get() & !flag);
    }

    /// Counts one pass of an entry point. True if it is time to offer it to the higher tier.
    #[inline(always)]
    pub fn count_pass(&self) -> bool {
        let left = self.countdown.get();
        if left > 0 {
            self.countdown.set(left - 1);
        }
        left == 0
    }
}

/// The inline cache of an instruction that names a member.
impl VmInstruction {
    /// # Safety
    /// The instruction names a member, which maps of this shape have at this position.
    #[inline]
    pub unsafe fn cache_record_field(&self, shape: ShapeId, position: usize) {
        self.fill_cache(shape, position as u32 * REGISTER_BYTES);
        if self.has(flag::POLYMORPHIC) {
            self.expect_any_field();
        } else if self.op() == VmOp::GetField {
            self.op.set(self.function().code()[self.index() + 1].op().after_field());
        }
    }

    /// Makes one of the ops that `VmOp::after_field` gives a plain `GetField` again.
    pub fn read_field_alone(&self) {
        self.op.set(VmOp::GetField);
    }

    /// Gives it the fast path that finds a field in any shape, and that minds the type of one that it stores into.
    pub fn expect_any_field(&self) {
        self.op.update(|op| match op {
            VmOp::GetField => VmOp::GetAnyField,
            VmOp::SetField => VmOp::SetAnyField,
            VmOp::SetFieldToK => VmOp::SetAnyFieldToK,
            other => other,
        });
    }

    /// # Safety
    /// The instruction names a member.
    pub unsafe fn cache_component_field(&self, kind: u32, field: usize) {
        self.fill_cache(COMPONENT_KIND | kind, field as u32);
    }

    /// # Safety
    /// The instruction names a member.
    pub unsafe fn cache_struct_field(&self, ty: TypeNumber, field: usize) {
        self.fill_cache(STRUCT_TYPE | ty.0, field as u32);
    }

    /// `number` is one of `Accessors`.
    ///
    /// # Safety
    /// The instruction names a member.
    pub unsafe fn cache_accessor(&self, receiver: Receiver, number: u32) {
        self.raise(flag::IRREGULAR);
        self.fill_cache(receiver.key(), number);
    }

    /// A `CallMethod` has met an object whose class has the method. It caches the first such class, and finds the methods
    /// of any others in their layouts' tables.
    pub fn expect_class_objects(&self, shape: ShapeId, method: &FunctionCell, selector: u32) {
        if self.op() == VmOp::CallMethod {
            self.op.set(VmOp::CallClassMethod);
            self.cache.set(shape);
            self.c.set(selector);
            self.k.set(VmValue::untagged(self.method_frame(), std::ptr::from_ref(method) as u64));
        }
    }

    /// Undoes that, before the instruction is used for anything else.
    pub fn expect_anything(&self) {
        if self.op() == VmOp::CallClassMethod {
            self.op.set(VmOp::CallMethod);
            self.cache.set(NO_SHAPE);
            self.raise(flag::IRREGULAR);
        }
    }

    /// A `CallSuper` in a method of `class` has found its method in `base`. Only a reload of its own script can give
    /// the class another base, and `bind_calls` then undoes this.
    pub fn cache_base(&self, class: &ClassCell, base: &ClassCell, selector: u32) {
        if self.op() == VmOp::CallSuper {
            self.cache.set(class.id);
            self.c.set(selector);
            self.k.set(VmValue::untagged(self.method_frame(), std::ptr::from_ref(base) as u64));
        }
    }

    #[inline]
    fn fill_cache(&self, key: u32, place: u32) {
        let old_key = self.cache.replace(key);
        if old_key != NO_SHAPE && old_key != key {
            self.raise(flag::POLYMORPHIC);
        }
        self.c.set(place);
    }

    /// The index of the field, if the cache is for a component of this kind.
    #[inline(always)]
    pub fn cached_component_field(&self, kind: u32) -> Option<usize> {
        (self.cache.get() == COMPONENT_KIND | kind).then_some(self.c.get() as usize)
    }

    #[inline(always)]
    pub fn cached_struct_field(&self, ty: TypeNumber) -> Option<usize> {
        (self.cache.get() == STRUCT_TYPE | ty.0).then_some(self.c.get() as usize)
    }

    #[inline(always)]
    pub fn cached_accessor(&self, receiver: Receiver) -> Option<u32> {
        (self.cache.get() == receiver.key()).then_some(self.c.get())
    }

    /// For an instruction that names a member: the method or the property that it has cached, of whatever receiver.
    pub fn latest_accessor(&self) -> Option<u32> {
        let key = self.cache.get();
        let is_accessor = key != NO_SHAPE && key & (COMPONENT_ACCESSOR | OBJECT_ACCESSOR) != 0;
        (is_accessor && self.op() != VmOp::CallClassMethod).then_some(self.c.get())
    }

    pub fn cached_member(&self) -> CachedMember {
        let field = self.c.get() as usize;
        match self.cache.get() {
            NO_SHAPE => CachedMember::None,
            _ if self.op() == VmOp::CallClassMethod => CachedMember::None,
            key if key & COMPONENT_KIND != 0 => {
                CachedMember::Component { kind: key & !COMPONENT_KIND, field }
            }
            key if key & STRUCT_TYPE != 0 => {
                CachedMember::Struct { ty: TypeNumber(key & !STRUCT_TYPE), field }
            }
            key if key & (COMPONENT_ACCESSOR | OBJECT_ACCESSOR) != 0 => CachedMember::None,
            shape => CachedMember::Record { shape, position: self.c.get() / REGISTER_BYTES },
        }
    }
}

/// Type feedback.
impl VmInstruction {
    #[inline(always)]
    pub fn record_result(&self, value: VmValue) {
        self.result_tags.set(self.result_tags.get() | value.tag());
    }

    /// `index` is in this instruction's order.
    #[inline(always)]
    pub fn record_operand(&self, index: usize, value: VmValue) {
        self.operand_tags[index].set(self.operand_tags[index].get() | value.tag());
    }

    /// Records the types of the first two operands of the register code.
    #[inline]
    pub fn record_operands(&self, registers: Registers) {
        let ir = self.ir();
        for (index, operand) in ir.operands.iter().take(2).enumerate() {
            self.record_operand(index ^ usize::from(swaps_operands(ir)), registers.read(operand));
        }
    }

    /// Records a divisor that was in a register.
    #[inline(always)]
    pub fn record_exact_operand(&self, operand: VmValue) {
        let previous = self.k.replace(operand).bits();
        if previous != 0 && previous != operand.bits() {
            self.raise(flag::OPERAND_VARIES);
        }
    }

    /// What `record_exact_operand` was given, if that has always been the same.
    pub fn steady_operand(&self) -> Option<VmValue> {
        (!self.has(flag::OPERAND_VARIES)).then(|| self.k.get())
    }

    pub fn result_tags(&self) -> Tags {
        self.result_tags.get()
    }

    /// The types that the first two operands have had, in the order of the register code.
    pub fn operand_tags(&self) -> [Tags; 2] {
        let [first, second] = self.operand_tags.each_ref().map(Cell::get);
        if swaps_operands(self.ir()) { [second, first] } else { [first, second] }
    }

    /// A number that grows whenever something new is recorded.
    pub fn feedback_bits(&self) -> u32 {
        let [first, second] = self.operand_tags();
        [self.flags.get().into(), self.result_tags(), first, second].into_iter().map(u32::count_ones).sum()
    }
}
