//! An assembly file as it is written, before any name is resolved.

use crate::snake::bytecode::{Annotations, Constant, Literal, Opcode, Position};
use crate::snake::syntax::ast::Name;

#[derive(Debug, Default)]
pub(super) struct Listing<'a> {
    pub stack_sizes: Vec<(u32, Position)>,
    pub priorities: Vec<(u32, Position)>,
    pub host_functions: Vec<&'a str>,
    pub host_constants: Vec<&'a str>,
    pub variables: Vec<Variable<'a>>,
    pub routines: Vec<Routine<'a>>,
}

/// Where a run-time error says that something is: here, or the source that a `File` directive names.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin<'a> {
    pub file: &'a str,
    pub position: Position,
}

#[derive(Debug)]
pub(super) struct Variable<'a> {
    pub name: Name<'a>,
    pub constant: bool,
    pub literal: Literal,
    /// The function in `= Call name`.
    pub initialiser: Option<Name<'a>>,
    pub annotations: Annotations,
    pub origin: Origin<'a>,
}

#[derive(Debug)]
pub(super) struct Routine<'a> {
    pub name: Name<'a>,
    pub origin: Origin<'a>,
    /// As declared: the last value pushed comes first.
    pub parameters: Vec<Name<'a>>,
    /// With the length of each that is an array.
    pub locals: Vec<(Name<'a>, Option<u32>)>,
    pub body: Vec<Line<'a>>,
    pub end: Position,
}

#[derive(Debug)]
pub(super) enum Line<'a> {
    Label(Name<'a>),
    Instruction { opcode: Opcode, arguments: Vec<Argument<'a>>, position: Position, origin: Position },
}

#[derive(Debug)]
pub(super) struct Argument<'a> {
    pub form: Form<'a>,
    pub position: Position,
}

#[derive(Debug)]
pub(super) enum Form<'a> {
    Term(Term<'a>),
    Element(Name<'a>, Term<'a>),
    /// `{x, y}`
    Keys(Vec<Constant>),
}

#[derive(Debug)]
pub(super) enum Term<'a> {
    Constant(Constant),
    SelfEntity,
    /// Perhaps with dots.
    Name(Name<'a>),
}
