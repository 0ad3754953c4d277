//! The expressions of the syntax tree.

use std::fmt;

use super::{FunctionDeclaration, Name, TypeNode};
use crate::snake::syntax::Span;

#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    pub kind: ExpressionKind<'a>,
    /// All of it, without any parentheses around it.
    pub span: Span,
    /// The same with those parentheses, which have no node of their own.
    pub outer_span: Span,
    /// What a message or a line table points at, since those hold one line only. It is the whole span if that is on
    /// one line, and otherwise the part that says most, such as the operator.
    pub focus: Span,
    /// The number of nodes on the longest path down from here, this one included.
    pub height: u32,
    /// A format counts as one, since a built-in applies it.
    pub contains_call: bool,
    /// Whether there is an assignment, `++` or `--` anywhere in it.
    pub contains_assignment: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ExpressionKind<'a> {
    Scalar(Scalar<'a>),
    Name(Name<'a>),
    SelfEntity,
    Array(&'a [&'a Expression<'a>]),
    Map(&'a [MapLiteralEntry<'a>]),
    /// `"HP \(hp)"`: its pieces of text, and its values.
    Text(&'a [&'a Expression<'a>]),
    /// One of those values with a format: `\(speed:.2f)`.
    Formatted {
        value: &'a Expression<'a>,
        format: &'a str,
    },
    /// `func(x) { ... }` or `x => ...`. What is in it does not count among its children, since it runs later.
    Function(&'a FunctionDeclaration<'a>),
    /// The value of `var name[length]`. Its span starts at the name.
    Zeros {
        length: &'a Expression<'a>,
    },
    Unary(UnaryOperator, &'a Expression<'a>),
    Arithmetic(ArithmeticOperator, &'a Expression<'a>, &'a Expression<'a>),
    Comparison(ComparisonOperator, &'a Expression<'a>, &'a Expression<'a>),
    And(&'a Expression<'a>, &'a Expression<'a>),
    Or(&'a Expression<'a>, &'a Expression<'a>),
    /// `value ?? fallback`
    Coalesce(&'a Expression<'a>, &'a Expression<'a>),
    /// `value is type`
    Is(&'a Expression<'a>, &'a TypeNode<'a>),
    /// All of `a?.b.c()`, which is `null` if one of its guards meets `null`.
    OptionalChain(&'a Expression<'a>),
    /// What comes before a `?.`.
    NullGuard(&'a Expression<'a>),
    /// `condition ? if_true : if_false`
    Conditional {
        condition: &'a Expression<'a>,
        if_true: &'a Expression<'a>,
        if_false: &'a Expression<'a>,
    },
    /// `target = value`, or with an operator `target += value`.
    Assign {
        operator: Option<ArithmeticOperator>,
        target: &'a Expression<'a>,
        value: &'a Expression<'a>,
    },
    /// `++` or `--`, before or after its target.
    Increment {
        target: &'a Expression<'a>,
        is_decrement: bool,
        is_postfix: bool,
    },
    Call {
        callee: &'a Expression<'a>,
        arguments: &'a [&'a Expression<'a>],
    },
    /// `...items`, as the last argument of a call.
    Spread(&'a Expression<'a>),
    /// `base[index]`
    Element {
        base: &'a Expression<'a>,
        index: &'a Expression<'a>,
    },
    /// `base.name`
    Member {
        base: &'a Expression<'a>,
        name: Name<'a>,
    },
    /// An expression with a syntax error in it, and as much of it as could be parsed. With nothing in it, it stands
    /// where an expression is missing, as after the comma of `f(a, `.
    Error(Option<&'a Expression<'a>>),
}

impl<'a> ExpressionKind<'a> {
    /// The expressions directly inside this one, from left to right.
    #[inline]
    pub fn children(&self) -> impl Iterator<Item = &'a Expression<'a>> + use<'a> {
        let mut children = Children { operands: [None; 3], listed: &[], entries: &[] };
        match *self {
            Self::Scalar(_) | Self::Name(_) | Self::SelfEntity | Self::Function(_) | Self::Error(None) => {}
            Self::Zeros { length: only }
            | Self::Formatted { value: only, .. }
            | Self::Is(only, _)
            | Self::OptionalChain(only)
            | Self::NullGuard(only)
            | Self::Spread(only)
            | Self::Unary(_, only)
            | Self::Increment { target: only, .. }
            | Self::Member { base: only, .. }
            | Self::Error(Some(only)) => children.operands = [Some(only), None, None],
            Self::Arithmetic(_, left, right)
            | Self::Comparison(_, left, right)
            | Self::And(left, right)
            | Self::Or(left, right)
            | Self::Coalesce(left, right)
            | Self::Assign { target: left, value: right, .. }
            | Self::Element { base: left, index: right } => {
                children.operands = [Some(left), Some(right), None]
            }
            Self::Conditional { condition, if_true, if_false } => {
                children.operands = [Some(condition), Some(if_true), Some(if_false)];
            }
            Self::Array(items) | Self::Text(items) => children.listed = items,
            Self::Map(entries) => children.entries = entries,
            Self::Call { callee, arguments } => {
                children.operands = [Some(callee), None, None];
                children.listed = arguments;
            }
        }
        children
    }
}

/// The children that are yet to be visited: first the operands, then a list's items or a map's entries.
struct Children<'a> {
    operands: [Option<&'a Expression<'a>>; 3],
    listed: &'a [&'a Expression<'a>],
    entries: &'a [MapLiteralEntry<'a>],
}

impl<'a> Iterator for Children<'a> {
    type Item = &'a Expression<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if let [Some(first), second, third] = self.operands {
            self.operands = [second, third, None];
            return Some(first);
        }
        if let Some(item) = self.listed.split_off_first() {
            return Some(item);
        }
        let entry = self.entries.split_off_first()?;
        let EntryKey::Computed(key) = entry.key else { return Some(entry.value) };
        self.operands[0] = Some(entry.value);
        Some(key)
    }
}

/// A value that one token spells, perhaps after a minus sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// With its escapes replaced.
    String(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct MapLiteralEntry<'a> {
    pub key: EntryKey<'a>,
    pub key_span: Span,
    pub value: &'a Expression<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum EntryKey<'a> {
    Fixed(MapKey<'a>),
    /// `[key]`
    Computed(&'a Expression<'a>),
}

impl<'a> EntryKey<'a> {
    pub fn fixed(self) -> Option<MapKey<'a>> {
        if let Self::Fixed(key) = self { Some(key) } else { None }
    }
}

/// A key in a map literal. A bare word is a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MapKey<'a> {
    Int(i64),
    String(&'a str),
}

impl fmt::Display for MapKey<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(out, "{value}"),
            Self::String(text) => write!(out, "{text:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Plus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticOperator {
    /// `^`
    Power,
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    And,
    /// `#`
    Xor,
    Or,
    /// `$`, which joins two values as text.
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComparisonOperator {
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
}
