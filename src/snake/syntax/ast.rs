//! The syntax tree. Statements and expressions live in an arena, so that freeing a deep tree takes no stack.

use super::Token;
use crate::snake::bytecode::{Annotations, Constant, Position};

/// A source file.
#[derive(Debug, Default)]
pub struct File<'a> {
    pub functions: Vec<Function<'a>>,
    pub variables: Vec<(Declaration<'a>, Annotations)>,
    /// The names in `host Name();`.
    pub hosts: Vec<Name<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub position: Position,
}

impl<'a> From<Token<'a>> for Name<'a> {
    fn from(token: Token<'a>) -> Self {
        Self { text: token.text, position: token.position }
    }
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: Name<'a>,
    /// `None` if a syntax error hid them.
    pub parameters: Option<Vec<Name<'a>>>,
    pub body: &'a [Statement<'a>],
    /// The closing brace.
    pub end: Position,
}

/// One name of a `var` or `const`.
#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub name: Name<'a>,
    pub constant: bool,
    pub value: Option<&'a Expression<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// Its first token.
    pub position: Position,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind<'a> {
    Declare(&'a [Declaration<'a>]),
    /// One, or in a `for` several with commas between them.
    Evaluate(&'a [&'a Expression<'a>]),
    Block(&'a [Statement<'a>]),
    /// `if`, each `else if`, and `else`.
    If(&'a [(&'a Expression<'a>, Statement<'a>)], Option<&'a Statement<'a>>),
    Loop(&'a Loop<'a>),
    ForIn(Name<'a>, &'a Expression<'a>, &'a Statement<'a>),
    Switch(&'a Expression<'a>, &'a [Case<'a>]),
    Break,
    Continue,
    Return(Option<&'a Expression<'a>>),
}

/// `while`, `do` or `for`.
#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    pub setup: Option<Statement<'a>>,
    pub condition: Option<&'a Expression<'a>>,
    pub step: Option<Statement<'a>>,
    pub body: Statement<'a>,
    pub tests_first: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// `None` for `default`.
    pub value: Option<&'a Expression<'a>>,
    pub body: &'a [Statement<'a>],
    pub position: Position,
}

#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    pub kind: ExpressionKind<'a>,
    /// All of it, or if it spans lines, the part that says most.
    pub position: Position,
    /// The longest path down from here.
    pub height: u32,
    /// Whether there is a call anywhere in it.
    pub calls: bool,
    /// Whether there is an assignment, `++` or `--` anywhere in it.
    pub assigns: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ExpressionKind<'a> {
    Scalar(Scalar<'a>),
    Name(&'a str),
    SelfEntity,
    Array(&'a [&'a Expression<'a>]),
    Map(&'a [(Scalar<'a>, &'a Expression<'a>)]),
    /// The value of `var name[length]`.
    Zeros(&'a Expression<'a>),
    Unary(Unary, &'a Expression<'a>),
    Arithmetic(Arithmetic, &'a Expression<'a>, &'a Expression<'a>),
    Comparison(Comparison, &'a Expression<'a>, &'a Expression<'a>),
    And(&'a Expression<'a>, &'a Expression<'a>),
    Or(&'a Expression<'a>, &'a Expression<'a>),
    Conditional(&'a Expression<'a>, &'a Expression<'a>, &'a Expression<'a>),
    Assign(Option<Arithmetic>, &'a Expression<'a>, &'a Expression<'a>),
    Step {
        target: &'a Expression<'a>,
        up: bool,
        gives_old: bool,
    },
    Call(&'a Expression<'a>, &'a [&'a Expression<'a>]),
    Element(&'a Expression<'a>, &'a Expression<'a>),
    Member(&'a Expression<'a>, &'a str),
    /// Stands where a syntax error was reported.
    Invalid,
}

impl<'a> ExpressionKind<'a> {
    /// Whether `test` holds for any expression directly inside this one.
    pub fn any_child(&self, mut test: impl FnMut(&'a Expression<'a>) -> bool) -> bool {
        match *self {
            Self::Scalar(_) | Self::Name(_) | Self::SelfEntity | Self::Invalid => false,
            Self::Zeros(only)
            | Self::Unary(_, only)
            | Self::Step { target: only, .. }
            | Self::Member(only, _) => test(only),
            Self::Arithmetic(_, left, right)
            | Self::Comparison(_, left, right)
            | Self::And(left, right)
            | Self::Or(left, right)
            | Self::Assign(_, left, right)
            | Self::Element(left, right) => test(left) || test(right),
            Self::Conditional(condition, yes, no) => test(condition) || test(yes) || test(no),
            Self::Array(items) => items.iter().copied().any(test),
            Self::Map(entries) => entries.iter().any(|entry| test(entry.1)),
            Self::Call(callee, arguments) => test(callee) || arguments.iter().copied().any(test),
        }
    }
}

/// A [`Constant`] that can live in the arena.
#[derive(Clone, Copy, Debug)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(&'a str),
}

impl From<Scalar<'_>> for Constant {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(value) => Self::Int(value),
            Scalar::Float(value) => Self::Float(value),
            Scalar::String(text) => Self::String(text.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Plus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Power,
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    And,
    Xor,
    Or,
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
}
