//! The statements of the syntax tree.

use super::{Expression, FunctionDeclaration, Name, TypeNode};
use crate::snake::syntax::Span;

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// All of it, with its `;` or `}`.
    pub span: Span,
    /// What a message or a line table points at for the statement as a whole.
    pub first_token: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind<'a> {
    Variables(VariableList<'a>),
    /// `var [low, high] = value;`
    Unpack {
        is_constant: bool,
        names: &'a [Name<'a>],
        value: &'a Expression<'a>,
    },
    /// `func name() { ... }` inside a function. It declares a constant, which its own body can use.
    Function(&'a FunctionDeclaration<'a>),
    /// One expression, or in the heading of a `for` several with commas between them.
    Expressions(&'a [&'a Expression<'a>]),
    Block(&'a [Statement<'a>]),
    /// `atomic { ... }`
    Atomic(&'a [Statement<'a>]),
    /// `if` and each `else if` are the branches, so that a long chain of them does not nest.
    If {
        branches: &'a [IfBranch<'a>],
        otherwise: Option<&'a Statement<'a>>,
    },
    Loop(&'a LoopStatement<'a>),
    ForIn(&'a ForInStatement<'a>),
    Try(&'a TryStatement<'a>),
    Switch {
        subject: &'a Expression<'a>,
        cases: &'a [SwitchCase<'a>],
    },
    Break,
    Continue,
    Return(Option<&'a Expression<'a>>),
    /// A lone `;`.
    Empty,
    /// A statement with a syntax error in it, and as much of it as could be parsed.
    Error(Option<&'a Statement<'a>>),
}

/// `var a = 1, b;` or `const A = 1;`.
#[derive(Clone, Copy, Debug)]
pub struct VariableList<'a> {
    pub is_constant: bool,
    /// Names before a syntax error are kept, so that their uses are not errors too.
    pub declarators: &'a [Declarator<'a>],
    /// The tokens that were skipped after a syntax error, if there was one.
    pub skipped: Option<Span>,
}

/// One name of a `var` or `const`, with its value.
#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub name: Name<'a>,
    pub ty: Option<&'a TypeNode<'a>>,
    pub value: Option<&'a Expression<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct IfBranch<'a> {
    pub condition: &'a Expression<'a>,
    pub body: Statement<'a>,
}

/// `for (var item in collection) body` or `for (var key, item in collection) body`.
#[derive(Clone, Copy, Debug)]
pub struct ForInStatement<'a> {
    pub key: Option<Name<'a>>,
    pub item: Name<'a>,
    pub item_type: Option<&'a TypeNode<'a>>,
    pub collection: &'a Expression<'a>,
    pub body: Statement<'a>,
}

/// `try body catch (error) handler`. Both are blocks.
#[derive(Clone, Copy, Debug)]
pub struct TryStatement<'a> {
    pub body: Statement<'a>,
    pub error: Option<Name<'a>>,
    pub handler: Statement<'a>,
}

/// `while`, `do`, or `for (setup; condition; update)`.
#[derive(Clone, Copy, Debug)]
pub struct LoopStatement<'a> {
    pub setup: Option<Statement<'a>>,
    pub condition: Option<&'a Expression<'a>>,
    pub update: Option<Statement<'a>>,
    pub body: Statement<'a>,
    /// It is false for `do`, whose body runs once before the first test.
    pub tests_first: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct SwitchCase<'a> {
    /// It is `None` for `default`.
    pub value: Option<&'a Expression<'a>>,
    pub body: &'a [Statement<'a>],
    /// The label and the body.
    pub span: Span,
    /// The word `case` or `default`.
    pub first_token: Span,
}
