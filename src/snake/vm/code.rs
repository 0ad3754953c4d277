//! Linked code: functions, and the instructions that the interpreter runs.
//!
//! Each step of register code has one instruction. The step says what must happen. The instruction
//! is a shortcut for its common cases, and holds what has been learnt from running it.

use super::host::HostImport;
use super::select::swaps_sources;
use super::stack::Frame;
use super::value::{Tags, Value, tag};
use crate::snake::bytecode::Position;
use crate::snake::optimizer::{Routine, Step};
use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

/// The bytes that a register takes. Instructions hold registers as byte offsets.
pub const REGISTER: u32 = size_of::<Value>() as u32;

/// An instruction's shortcut. In the names, `K` marks the operand that is the constant `k`.
/// Unless noted, the result goes to `a`, the operands are `b` and `c`, and a jump's distance is `a`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Op {
    /// No shortcut.
    Slow,
    Move, MoveK,
    GetGlobal, SetGlobal, SetGlobalK,
    Add, AddK, KAdd,
    Subtract, SubtractK, KSubtract,
    Multiply, MultiplyK, KMultiply,
    Divide, DivideK, KDivide,
    Remainder, RemainderK,
    And, AndK, Or, OrK, Xor, XorK,
    ShiftLeft, ShiftLeftK, KShiftLeft, ShiftRight, ShiftRightK,
    Negate,
    Concat,

    Jump,
    /// These jump if the answer is what the `EXPECTS_TRUE` flag says.
    Equal, EqualK, Less, LessK, LessOrEqual, LessOrEqualK, GreaterK, GreaterOrEqualK, Test,
    UnlessVector,
    /// The item goes to `cache`.
    Next,

    GetIndex, GetIndexK,
    /// The value is `a`.
    SetIndex,
    /// The value is `k`.
    SetIndexToK,
    /// The index is `k`, and the value `a`.
    SetIndexK,
    /// The name is `k`. A map of the shape `cache` has it at the byte offset `c`.
    GetField,
    /// The same, for the value `a`.
    SetField,
    /// The same, for the value `k`.
    SetFieldToK,
    /// The shape is `cache`.
    NewRecord,
    NewArray,
    Items,

    /// The callee's frame starts at `b` and takes `c` bytes, its link is at `cache`, and its code at `k`.
    Call,
    /// The callee is `c`, its frame starts at `b`, and `cache` is the number of arguments.
    CallValue,
    /// The object is `b`, and the rest is in the step.
    CallMethod,
    /// `k` points to the `HostImport`.
    CallHost,
    /// The link is at `c`.
    Return, ReturnK,
    /// These do the work of the instructions after them too, which stay in place for jumps to land on.
    AddKThenLess, AddKThenLessK, AddKThenLessOrEqual, AddThenLess, GetGlobalThenLess, AddToGlobal, AddKToGlobal,

    Len, Push, PushK, Pop, Abs, Min, Max, Sqrt, Floor, Vec3,
    /// Any other built-in that stays inside the VM.
    Builtin,
}

/// Bits of `Instruction::flags`.
pub mod flag {
    pub const EXPECTS_TRUE: u8 = 1;
    /// It has run while the interpreter was taking notes.
    pub const EXECUTED: u8 = 2;
    /// It has met more than one shape, or one that lacks its field.
    pub const POLYMORPHIC: u8 = 4;
    /// It has met a case that compiled code should leave to the slow path, such as a dictionary or
    /// a string that is not ASCII.
    pub const IRREGULAR: u8 = 8;
    /// Its callee or its divisor has not always been the same.
    pub const UNSTEADY: u8 = 16;
    /// It starts its function or a loop, so compiled code can start there.
    pub const SITE: u8 = 32;
}

/// In `Instruction::cache`, a shape that no map has.
pub const NO_SHAPE: u32 = u32::MAX;
/// In `Instruction::cache`, marks a component's kind; `c` is then the index of its field.
pub const COMPONENT_KIND: u32 = 1 << 30;

#[repr(C)]
pub struct Instruction {
    pub op: Cell<Op>,
    pub flags: Cell<u8>,
    /// The types that the result has had.
    pub results: Cell<Tags>,
    /// The types that the first two operands have had; see `select::swaps_sources`.
    pub sources: [Cell<Tags>; 2],
    pub a: u32,
    pub b: u32,
    pub c: Cell<u32>,
    pub cache: Cell<u32>,
    pub k: Cell<Value>,
    function: *const Function,
    /// At a site: how many more times the interpreter passes it before it asks the JIT.
    #[cfg(feature = "jit")]
    pub patience: Cell<i32>,
}

impl Instruction {
    /// # Safety
    /// The instruction becomes part of the function's code, and the function does not move.
    pub unsafe fn new(op: Op, function: *const Function) -> Instruction {
        Instruction {
            op: op.into(),
            flags: 0.into(),
            results: 0.into(),
            sources: [0.into(), 0.into()],
            a: 0,
            b: 0,
            c: 0.into(),
            cache: NO_SHAPE.into(),
            k: Value::NONE.into(),
            function,
            #[cfg(feature = "jit")]
            patience: 0.into(),
        }
    }

    /// Counts one pass of a site. True if it is time to ask the JIT.
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub fn is_due(&self) -> bool {
        let left = self.patience.get();
        if left > 0 {
            self.patience.set(left - 1);
        }
        left == 0
    }

    /// The types that the step's first two sources have had, in the step's order.
    #[cfg(feature = "jit")]
    pub fn source_tags(&self) -> [Tags; 2] {
        let first = usize::from(swaps_sources(self.step()));
        [self.sources[first].get(), self.sources[1 - first].get()]
    }

    #[inline(always)]
    pub fn function(&self) -> &Function {
        // SAFETY: the function owns the instruction.
        unsafe { &*self.function }
    }

    /// The index of this instruction and of its step.
    #[inline(always)]
    pub fn index(&self) -> usize {
        (std::ptr::from_ref(self) as usize - self.function().code().as_ptr() as usize)
            / size_of::<Instruction>()
    }

    #[inline(always)]
    pub fn step(&self) -> &Step<Value> {
        &self.function().routine.steps[self.index()]
    }

    #[inline(always)]
    pub fn has(&self, flag: u8) -> bool {
        self.flags.get() & flag != 0
    }

    #[inline(always)]
    pub fn raise(&self, flag: u8) {
        self.flags.set(self.flags.get() | flag);
    }

    #[inline(always)]
    pub fn saw_result(&self, value: Value) {
        self.results.set(self.results.get() | value.tag());
    }

    #[inline(always)]
    pub fn saw_source(&self, index: usize, value: Value) {
        self.sources[index].set(self.sources[index].get() | value.tag());
    }

    /// Notes the types of the step's first two sources.
    #[inline]
    pub fn saw_sources(&self, frame: Frame) {
        let step = self.step();
        for (index, source) in step.sources.iter().take(2).enumerate() {
            self.saw_source(index ^ usize::from(swaps_sources(step)), frame.read(source));
        }
    }

    /// Fills the inline cache.
    ///
    /// # Safety
    /// The step names a member. If `key` is a shape, `detail` is the byte offset of one of its slots.
    pub unsafe fn remember(&self, key: u32, detail: u32) {
        if ![NO_SHAPE, key].contains(&self.cache.replace(key)) {
            self.raise(flag::POLYMORPHIC);
        }
        self.c.set(detail);
    }

    /// Notes, in `k`, the function that was called through a value, or a divisor that was in a register.
    #[inline(always)]
    pub fn saw_operand(&self, operand: Value) {
        if ![0, operand.bits()].contains(&self.k.replace(operand).bits()) {
            self.raise(flag::UNSTEADY);
        }
    }
}

/// One version of one function.
pub struct Function {
    pub name: Arc<str>,
    /// `None` for a built-in that is written in Snake, which tracebacks leave out.
    pub file: Option<Arc<str>>,
    pub position: Position,
    pub routine: Arc<Routine<Value>>,
    pub(super) code: OnceCell<Box<[Instruction]>>,
    pub(super) cell: Rc<FunctionCell>,
    pub(super) module: *const Module,
    #[cfg(feature = "jit")]
    pub tier: crate::snake::jit::Tier,
}

impl Function {
    #[inline(always)]
    pub fn code(&self) -> &[Instruction] {
        self.code.get().map_or(&[], |code| code)
    }

    #[inline(always)]
    pub fn module(&self) -> &Module {
        // SAFETY: the module owns the function.
        unsafe { &*self.module }
    }

    #[inline(always)]
    pub fn parameters(&self) -> usize {
        self.routine.parameters as usize
    }

    #[inline(always)]
    pub fn registers(&self) -> usize {
        self.routine.registers as usize
    }

    /// What `Call(index)` in this function calls: the newest version, or the old one if a reload removed it.
    /// It is good until the script is reloaded.
    pub fn callee(&self, index: u32) -> NonNull<Function> {
        let original = &self.module().functions[index as usize];
        original.cell.current().unwrap_or(original.into())
    }
}

/// One version of one script's code.
pub struct Module {
    pub functions: Box<[Function]>,
    /// What `CallHost` refers to.
    pub hosts: Box<[Arc<HostImport>]>,
    /// The most values that a stack may hold.
    pub stack_size: usize,
    /// The pinned objects that the code refers to.
    pub(super) constants: Vec<Value>,
    pub(super) memory: Rc<super::memory::Memory>,
    /// Its script's, which also tells whose code this is.
    pub(super) runs: Rc<super::script::Runs>,
}

/// What a function value points to. It lasts as long as its script, and a reload gives it the new code.
pub struct FunctionCell {
    pub name: Arc<str>,
    pub(super) function: Cell<Option<NonNull<Function>>>,
}

impl FunctionCell {
    /// The function, which is good until the script is reloaded. `None` once a reload has removed it.
    #[inline(always)]
    pub fn current(&self) -> Option<NonNull<Function>> {
        self.function.get()
    }

    /// # Safety
    /// The cell is a script's, and only that script's code and instances get the value.
    pub unsafe fn value(&self) -> Value {
        // SAFETY: the script keeps the cell, and its instances keep the script.
        unsafe { Value::raw(tag::FUNCTION, std::ptr::from_ref(self) as u64) }
    }
}

impl Value {
    #[inline(always)]
    pub fn as_function(&self) -> Option<&FunctionCell> {
        // SAFETY: only its script's instances hold such a value, and each of them keeps the script alive.
        self.is(tag::FUNCTION).then(|| unsafe { &*(self.bits() as *const FunctionCell) })
    }
}
