//! An assembly file as it is written, before any name is resolved.

use crate::snake::bytecode::{Constant, Enumeration, Extern, Literal, Opcode, Position};
use crate::snake::linker::ScriptSetting;
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::{AnnotationNode, Name};

#[derive(Debug, Default)]
pub(super) struct Listing<'a> {
    pub settings: Vec<ListedSetting>,
    pub host_functions: Vec<&'a str>,
    pub host_constants: Vec<&'a str>,
    pub variables: Vec<ListedVariable<'a>>,
    pub functions: Vec<ListedFunction<'a>>,
    pub classes: Vec<ListedClass<'a>>,
    /// Each with the span of its name.
    pub enums: Vec<(Enumeration, Span)>,
    pub imports: Vec<ListedImport<'a>>,
    pub externs: Vec<ListedExtern<'a>>,
    /// What follows each `Module` directive, with its path and the span of that.
    pub modules: Vec<(&'a str, Span, Listing<'a>)>,
}

/// `Import "lib/util"`
#[derive(Debug)]
pub(super) struct ListedImport<'a> {
    pub path: &'a str,
    pub span: Span,
    pub place: ReportedPlace<'a>,
}

/// `Extern Var total = "lib/ledger".total`, or the same with `Func`.
#[derive(Debug)]
pub(super) struct ListedExtern<'a> {
    pub name: Name<'a>,
    pub is_variable: bool,
    pub target: Extern,
}

#[derive(Debug)]
pub(super) struct ListedClass<'a> {
    pub name: Name<'a>,
    pub base: Option<&'a str>,
    pub place: ReportedPlace<'a>,
    pub fields: Vec<ListedVariable<'a>>,
    /// Each method's name, and that of its function.
    pub methods: Vec<(&'a str, Name<'a>)>,
}

/// `SetStackSize`, `SetPriority` or `SetOrder`.
#[derive(Debug)]
pub(super) struct ListedSetting {
    pub setting: ScriptSetting,
    pub value: i64,
    /// The directive's first word.
    pub span: Span,
}

/// Where a run-time error says that something is: in the assembly, or in the source that a `File` directive names.
#[derive(Clone, Copy, Debug)]
pub(super) struct ReportedPlace<'a> {
    pub file: &'a str,
    pub position: Position,
}

/// A top-level `Var` or `Const`, or a class's `Var`.
#[derive(Debug)]
pub(super) struct ListedVariable<'a> {
    pub name: Name<'a>,
    pub is_constant: bool,
    pub literal: Option<Literal>,
    /// The function in `= Call name`, which then gives the default instead of `literal`.
    pub initializer: Option<Name<'a>>,
    pub annotations: &'a [AnnotationNode<'a>],
    pub place: ReportedPlace<'a>,
}

#[derive(Debug)]
pub(super) struct ListedFunction<'a> {
    pub name: Name<'a>,
    pub place: ReportedPlace<'a>,
    /// As declared: the last value pushed comes first.
    pub parameters: Vec<Name<'a>>,
    pub optional: u32,
    pub has_rest: bool,
    /// What `This` or each `Capture` declares.
    pub given: Vec<Name<'a>>,
    pub is_method: bool,
    pub locals: Vec<ListedLocal<'a>>,
    pub body: Vec<BodyLine<'a>>,
    /// The position of the `Ret` that is added if the code runs off its end.
    pub end: Position,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ListedLocal<'a> {
    pub name: Name<'a>,
    /// The length in `Var name[10]`.
    pub array_length: Option<u32>,
}

#[derive(Debug)]
pub(super) enum BodyLine<'a> {
    Label(Name<'a>),
    Instruction(ListedInstruction<'a>),
}

#[derive(Debug)]
pub(super) struct ListedInstruction<'a> {
    pub opcode: Opcode,
    pub operands: Vec<ListedOperand<'a>>,
    /// What an error in assembling it points at.
    pub span: Span,
    /// What an error in running it points at.
    pub position: Position,
}

#[derive(Debug)]
pub(super) struct ListedOperand<'a> {
    pub form: OperandForm<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(super) enum OperandForm<'a> {
    Term(Term<'a>),
    /// `base[index]`
    Element(Name<'a>, Term<'a>),
    /// `{x, y}`
    Keys(Vec<Constant>),
}

/// An operand with no brackets.
#[derive(Debug)]
pub(super) enum Term<'a> {
    Constant(Constant),
    SelfEntity,
    /// It may have dots: only resolving it tells the member `guard.hp` from the engine's `Key.Space`.
    Name(Name<'a>),
}
