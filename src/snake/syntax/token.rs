//! The tokens of source and assembly.

use super::Span;
use super::ast::{ArithmeticOperator, ComparisonOperator};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind<'a>,
    /// As it is written in the file.
    pub text: &'a str,
    pub span: Span,
    /// The line that it starts on, which the parser consults to recover from errors. Only a long string covers several.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind<'a> {
    Name,
    Keyword(Keyword),
    Int(i64),
    /// 9223372036854775808, which is an int only after a minus sign.
    IntMinMagnitude,
    Float(f64),
    /// With its escapes replaced.
    String(&'a str),
    /// A string up to its first `\(`.
    StringStart(&'a str),
    /// From the `)` of one such value to the `\(` of the next.
    StringMiddle(&'a str),
    /// From the `)` of the last.
    StringEnd(&'a str),
    /// What follows the `:` in `\(speed:.2f)`. The token has the colon too.
    Format(&'a str),
    Arithmetic(ArithmeticOperator),
    Comparison(ComparisonOperator),
    /// `=`, or an operator and `=`.
    Assign(Option<ArithmeticOperator>),
    AndAnd,
    OrOr,
    PlusPlus,
    MinusMinus,
    Bang,
    Tilde,
    Question,
    QuestionQuestion,
    QuestionDot,
    /// `=>`
    Arrow,
    Colon,
    Semicolon,
    Comma,
    Dot,
    At,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    /// The end of a line, which is a token only in assembly.
    Newline,
    /// Text that is no token. The lexer has reported it.
    Invalid,
    End,
}

impl TokenKind<'_> {
    pub const PLUS: Self = Self::Arithmetic(ArithmeticOperator::Add);
    pub const MINUS: Self = Self::Arithmetic(ArithmeticOperator::Subtract);
}

/// The reserved words of source. Others, such as `class`, `try` and `in`, are ordinary names that mean something only
/// where no name could stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Break,
    Case,
    Const,
    Continue,
    Default,
    Do,
    Else,
    False,
    For,
    Func,
    If,
    Null,
    Return,
    SelfEntity,
    Switch,
    True,
    Var,
    While,
}

impl Keyword {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "break" => Self::Break,
            "case" => Self::Case,
            "const" => Self::Const,
            "continue" => Self::Continue,
            "default" => Self::Default,
            "do" => Self::Do,
            "else" => Self::Else,
            "false" => Self::False,
            "for" => Self::For,
            "func" => Self::Func,
            "if" => Self::If,
            "null" => Self::Null,
            "return" => Self::Return,
            "self" => Self::SelfEntity,
            "switch" => Self::Switch,
            "true" => Self::True,
            "var" => Self::Var,
            "while" => Self::While,
            _ => return None,
        })
    }

    /// Whether it stands for a value. Only these are reserved in assembly.
    pub fn is_value(self) -> bool {
        matches!(self, Self::True | Self::False | Self::Null | Self::SelfEntity)
    }
}

impl Token<'_> {
    /// What an error message calls it after "found".
    pub fn describe(&self) -> String {
        match self.kind {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::Newline => "the end of the line".to_owned(),
            TokenKind::String(_) | TokenKind::StringStart(_) => "a string".to_owned(),
            TokenKind::StringMiddle(_) | TokenKind::StringEnd(_) => "`)`".to_owned(),
            TokenKind::Keyword(_) => format!("the keyword `{}`", self.text),
            _ => format!("`{}`", self.text),
        }
    }

    /// Whether it may follow a `.` or be a map's key, as keywords may.
    pub fn is_word(&self) -> bool {
        matches!(self.kind, TokenKind::Name | TokenKind::Keyword(_))
    }
}
