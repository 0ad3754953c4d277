//! The interpreter's fast paths.

use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{Arithmetic, Comparison, IrInstruction, IrOp};
use crate::snake::vm::values::VmValue;

/// The most arguments that `VmOp::Builtin` takes.
pub const MAX_QUICK_ARGUMENTS: usize = 4;

/// Which fast path an instruction takes. The comments name the accessors of `VmInstruction` that each uses.
///
/// Unless noted, the operands are the registers `first` and `second`, and the result goes to `result`. A `K` in the
/// name marks an operand that is `constant` instead. `AddK` is `first + constant`, and `KAdd` is `constant + first`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
#[rustfmt::skip]
pub enum VmOp {
    /// No fast path.
    Slow,
    Move, MoveK,
    /// Reads `loaded_global`.
    GetGlobal,
    /// These write `stored_global`.
    SetGlobal, SetGlobalK,
    /// These read and write `shared_variable`. The last is for another file's, whose type it has to mind.
    GetShared, SetShared, SetImported,
    /// The function is `constant`.
    BindFunction,
    /// The closure is `first`. Uses `capture_index`.
    GetCapture,
    /// These use `type_check`. The second jumps if the answer is `jumps_if`.
    Check, Is,
    /// Jumps unless `first` is of a type that has no methods of its own.
    IfOwnMethod,
    Add, AddK, KAdd,
    Subtract, SubtractK, KSubtract,
    Multiply, MultiplyK, KMultiply,
    Divide, DivideK, KDivide,
    Remainder, RemainderK,
    And, AndK, Or, OrK, Xor, XorK,
    ShiftLeft, ShiftLeftK, KShiftLeft, ShiftRight, ShiftRightK,
    Negate,
    /// The operands are those of the register code.
    Concat,

    /// Every jump goes by `jump_offset`, and spends `fuel` if that is backwards.
    Jump,
    /// These jump if the answer is `jumps_if`.
    Equal, EqualK, Less, LessK, LessOrEqual, LessOrEqualK, GreaterK, GreaterOrEqualK, Test,
    UnlessCopy,
    /// The array is `first` and the index `second`. The item goes to `item_register`.
    Next,
    /// Spends `fuel`.
    Safepoint,

    GetIndex, GetIndexK,
    /// `first[second] = stored_register`
    SetIndex,
    /// `first[second] = constant`
    SetIndexToK,
    /// `first[constant] = stored_register`
    SetIndexK,
    /// The container is `first` and the name `constant`. A map of `cached_shape` has the field at `field_offset`.
    GetField,
    /// The same, for storing `stored_register`.
    SetField,
    /// The same, for storing `constant`. The name is then only in the register code.
    SetFieldToK,
    /// What those three become when they meet a second shape, or store into a field that has a type.
    GetAnyField, SetAnyField, SetAnyFieldToK,
    /// What a `GetField` becomes for as long as it has one shape. It does the work of the next instruction too, and after
    /// an addition that of a `SetField` which follows.
    FieldThenField, FieldThenSetField, FieldThenIndex, FieldThenMethod, FieldThenReturn,
    FieldThenAdd, FieldThenAddK,
    FieldThenTest, FieldThenEqual, FieldThenEqualK, FieldThenLess, FieldThenLessK, FieldThenGreaterK,
    /// Makes a map of `cached_shape`. Here and in `NewArray`, the values are those of the register code.
    NewRecord,
    NewArray,
    NewClosure,
    /// Makes an object of `class`.
    NewObject,
    Items,

    /// Uses `callee_frame`, `callee_frame_size`, `callee_return_address` and `callee_entry`.
    Call,
    /// The function is `second`. Uses `callee_frame` and `argument_count`.
    CallValue,
    /// The same, where the function is `constant`.
    CallValueK,
    /// The object is `first`, and its field has the function. Uses `method_frame` and `argument_count`.
    CallMethod,
    /// What that becomes when it meets a method of a class. Uses `cached_method` and `selector` too.
    CallClassMethod,
    /// The same for a method of `class`, which is null until it is known. The object must be of `own_class`.
    CallSuper,
    /// Calls `host`, with the operands of the register code.
    CallHost,
    /// These use `own_return_address`.
    Return, ReturnK,

    /// These do the work of the instructions after them too, which stay in place for jumps to land on.
    AddKThenLess, AddKThenLessK, AddKThenLessOrEqual, AddThenLess, GetGlobalThenLess, AddToGlobal, AddKToGlobal,
    MoveThenMove, MoveThenMethod, MoveKThenMethod, SafepointThenMethod,
    /// An `IfOwnMethod`, the built-in, and the jump over the call of the object's own method.
    LenMethod, PushMethod, PopMethod, BuiltinMethod,

    Len, Push, PushK, Pop, Abs, Min, Max, Sqrt, Floor,
    /// The operands are those of the register code.
    Vec3,
    /// The same, for any other that `is_quick_builtin`.
    Builtin,
}

impl VmOp {
    /// The op that does only the first instruction of a fused one.
    #[inline(always)]
    pub fn unfused(self) -> VmOp {
        use VmOp::*;
        match self {
            FieldThenField | FieldThenSetField | FieldThenIndex | FieldThenMethod | FieldThenReturn => {
                GetField
            }
            FieldThenAdd | FieldThenAddK | FieldThenTest | FieldThenEqual | FieldThenEqualK => GetField,
            FieldThenLess | FieldThenLessK | FieldThenGreaterK => GetField,
            AddKThenLess | AddKThenLessK | AddKThenLessOrEqual => AddK,
            AddThenLess => Add,
            GetGlobalThenLess | AddToGlobal | AddKToGlobal => GetGlobal,
            MoveThenMove | MoveThenMethod => Move,
            MoveKThenMethod => MoveK,
            SafepointThenMethod => Safepoint,
            LenMethod | PushMethod | PopMethod | BuiltinMethod => IfOwnMethod,
            other => other,
        }
    }

    /// The op for a `GetField` of one shape, where this is the op of the next instruction.
    pub(super) fn after_field(self) -> VmOp {
        match self {
            VmOp::GetField => VmOp::FieldThenField,
            VmOp::SetField => VmOp::FieldThenSetField,
            VmOp::GetIndex => VmOp::FieldThenIndex,
            VmOp::CallMethod | VmOp::CallClassMethod | VmOp::SafepointThenMethod => VmOp::FieldThenMethod,
            VmOp::Return => VmOp::FieldThenReturn,
            VmOp::Add => VmOp::FieldThenAdd,
            VmOp::AddK => VmOp::FieldThenAddK,
            VmOp::Test => VmOp::FieldThenTest,
            VmOp::Equal => VmOp::FieldThenEqual,
            VmOp::EqualK => VmOp::FieldThenEqualK,
            VmOp::Less => VmOp::FieldThenLess,
            VmOp::LessK => VmOp::FieldThenLessK,
            VmOp::GreaterK => VmOp::FieldThenGreaterK,
            _ => VmOp::GetField,
        }
    }
}

/// The fast paths of one operation, by where its one or two operands are.
#[derive(Clone, Copy)]
pub(super) struct OperandForms {
    pub registers: VmOp,
    pub constant_last: VmOp,
    pub constant_first: VmOp,
}

impl OperandForms {
    pub const NONE: Self = Self::only(VmOp::Slow);

    pub const fn only(registers: VmOp) -> Self {
        Self::with_constant(registers, VmOp::Slow)
    }

    pub const fn with_constant(registers: VmOp, constant_last: VmOp) -> Self {
        Self::all(registers, constant_last, VmOp::Slow)
    }

    const fn all(registers: VmOp, constant_last: VmOp, constant_first: VmOp) -> Self {
        Self { registers, constant_last, constant_first }
    }

    pub fn of_arithmetic(kind: Arithmetic) -> Self {
        match kind {
            Arithmetic::Add => Self::all(VmOp::Add, VmOp::AddK, VmOp::KAdd),
            Arithmetic::Subtract => Self::all(VmOp::Subtract, VmOp::SubtractK, VmOp::KSubtract),
            Arithmetic::Multiply => Self::all(VmOp::Multiply, VmOp::MultiplyK, VmOp::KMultiply),
            Arithmetic::Divide => Self::all(VmOp::Divide, VmOp::DivideK, VmOp::KDivide),
            Arithmetic::Remainder => Self::with_constant(VmOp::Remainder, VmOp::RemainderK),
            Arithmetic::And => Self::with_constant(VmOp::And, VmOp::AndK),
            Arithmetic::Or => Self::with_constant(VmOp::Or, VmOp::OrK),
            Arithmetic::Xor => Self::with_constant(VmOp::Xor, VmOp::XorK),
            Arithmetic::ShiftLeft => Self::all(VmOp::ShiftLeft, VmOp::ShiftLeftK, VmOp::KShiftLeft),
            Arithmetic::ShiftRight => Self::with_constant(VmOp::ShiftRight, VmOp::ShiftRightK),
            Arithmetic::Power => Self::NONE,
        }
    }

    /// The forms that are missing are reached by swapping the operands.
    pub fn of_comparison(comparison: Comparison) -> Self {
        match comparison {
            Comparison::Equal => Self::with_constant(VmOp::Equal, VmOp::EqualK),
            Comparison::Less => Self::with_constant(VmOp::Less, VmOp::LessK),
            Comparison::LessOrEqual => Self::with_constant(VmOp::LessOrEqual, VmOp::LessOrEqualK),
            Comparison::Greater => Self::with_constant(VmOp::Slow, VmOp::GreaterK),
            Comparison::GreaterOrEqual => Self::with_constant(VmOp::Slow, VmOp::GreaterOrEqualK),
        }
    }

    /// Only a built-in that is quicker than a call needs a fast path of its own.
    pub fn of_builtin(builtin: Builtin) -> Self {
        match builtin {
            Builtin::Len => Self::only(VmOp::Len),
            Builtin::Push => Self::with_constant(VmOp::Push, VmOp::PushK),
            Builtin::Pop => Self::only(VmOp::Pop),
            Builtin::Abs => Self::only(VmOp::Abs),
            Builtin::Min => Self::only(VmOp::Min),
            Builtin::Max => Self::only(VmOp::Max),
            Builtin::Sqrt => Self::only(VmOp::Sqrt),
            Builtin::Floor => Self::only(VmOp::Floor),
            _ => Self::NONE,
        }
    }
}

/// Whether the instruction calls, with few arguments, a built-in that neither waits nor runs other code.
pub fn is_quick_builtin(instruction: &IrInstruction<VmValue>) -> bool {
    let IrOp::Builtin(builtin) = instruction.op else { return false };
    !builtin.waits() && !builtin.reaches_runtime() && instruction.operands.len() <= MAX_QUICK_ARGUMENTS
}
