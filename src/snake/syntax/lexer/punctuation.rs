//! The lexer's operators and punctuation, and its errors for characters that are neither.

use super::Lexer;
use crate::snake::syntax::ast::{ArithmeticOperator, ComparisonOperator};
use crate::snake::syntax::hints::INTERPOLATION;
use crate::snake::syntax::{Diagnostics, TokenKind};

impl<'a> Lexer<'a> {
    pub(super) fn punctuation(&mut self, first: char, errors: &mut Diagnostics) -> TokenKind<'a> {
        let start = self.offset();
        self.advance();

        if let Some(kind) = self.doubled_operator(first).or_else(|| self.mixed_operator(first)) {
            self.advance();
            return self.with_assignment(kind);
        }
        let Some(kind) = single_character_token(first) else {
            self.report_stray(first, start, errors);
            return TokenKind::Invalid;
        };
        self.with_assignment(kind)
    }

    /// The operator that `first` makes with the next character, if that is the same one again.
    fn doubled_operator(&self, first: char) -> Option<TokenKind<'a>> {
        let kind = match first {
            '?' => TokenKind::QuestionQuestion,
            '+' => TokenKind::PlusPlus,
            '-' => TokenKind::MinusMinus,
            '&' => TokenKind::AndAnd,
            '|' => TokenKind::OrOr,
            '<' => TokenKind::Arithmetic(ArithmeticOperator::ShiftLeft),
            '>' => TokenKind::Arithmetic(ArithmeticOperator::ShiftRight),
            _ => return None,
        };
        self.rest.starts_with(first).then_some(kind)
    }

    /// The same for two different characters. In `c?.5:1` the dot starts a number.
    fn mixed_operator(&self, first: char) -> Option<TokenKind<'a>> {
        let starts_number = |digits: &str| digits.starts_with(|next: char| next.is_ascii_digit());
        match first {
            '=' if self.rest.starts_with('>') => Some(TokenKind::Arrow),
            '?' if self.rest.strip_prefix('.').is_some_and(|rest| !starts_number(rest)) => {
                Some(TokenKind::QuestionDot)
            }
            _ => None,
        }
    }

    /// Joins a following `=` to the token if the two make one, as in `+=` and `<=`.
    fn with_assignment(&mut self, kind: TokenKind<'a>) -> TokenKind<'a> {
        use ComparisonOperator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};

        let joined = match kind {
            TokenKind::Arithmetic(operator) => TokenKind::Assign(Some(operator)),
            TokenKind::Assign(None) => TokenKind::Comparison(Equal),
            TokenKind::Bang => TokenKind::Comparison(NotEqual),
            TokenKind::Comparison(Less) => TokenKind::Comparison(LessOrEqual),
            TokenKind::Comparison(Greater) => TokenKind::Comparison(GreaterOrEqual),
            _ => return kind,
        };
        if self.eat('=') { joined } else { kind }
    }

    fn report_stray(&mut self, character: char, start: usize, errors: &mut Diagnostics) {
        if matches!(character, '\'' | '‘' | '“' | '”') {
            self.skip_wrongly_quoted_string();
            errors.report(self.span_from(start), "a string goes between plain double quotes: \"text\"");
            return;
        }

        let hint = match ascii_lookalike(character) {
            Some(meant) => format!("; did you mean `{meant}`?"),
            None if character == '`' => format!("; {INTERPOLATION}"),
            None => String::new(),
        };
        let shown = character.escape_debug();
        let code = u32::from(character);
        errors.report(self.span_from(start), format!("unexpected character `{shown}` (U+{code:04X}){hint}"));
    }

    fn skip_wrongly_quoted_string(&mut self) {
        let closes = |next| matches!(next, '\'' | '’' | '”');
        self.take_while(|next| !closes(next));
        if self.peek().is_some_and(closes) {
            self.advance();
        }
    }
}

/// The full-width forms that a Chinese keyboard types by default are accepted too.
fn single_character_token(character: char) -> Option<TokenKind<'static>> {
    Some(match character {
        '+' => TokenKind::PLUS,
        '-' => TokenKind::MINUS,
        '*' => TokenKind::Arithmetic(ArithmeticOperator::Multiply),
        '/' => TokenKind::Arithmetic(ArithmeticOperator::Divide),
        '%' => TokenKind::Arithmetic(ArithmeticOperator::Remainder),
        '^' => TokenKind::Arithmetic(ArithmeticOperator::Power),
        '&' => TokenKind::Arithmetic(ArithmeticOperator::And),
        '|' => TokenKind::Arithmetic(ArithmeticOperator::Or),
        '#' => TokenKind::Arithmetic(ArithmeticOperator::Xor),
        '$' => TokenKind::Arithmetic(ArithmeticOperator::Join),
        '<' => TokenKind::Comparison(ComparisonOperator::Less),
        '>' => TokenKind::Comparison(ComparisonOperator::Greater),
        '=' => TokenKind::Assign(None),
        '!' => TokenKind::Bang,
        '~' => TokenKind::Tilde,
        '?' => TokenKind::Question,
        '.' => TokenKind::Dot,
        '@' => TokenKind::At,
        ':' | '：' => TokenKind::Colon,
        ';' | '；' => TokenKind::Semicolon,
        ',' | '，' => TokenKind::Comma,
        '(' | '（' => TokenKind::OpenParen,
        ')' | '）' => TokenKind::CloseParen,
        '[' => TokenKind::OpenBracket,
        ']' => TokenKind::CloseBracket,
        '{' => TokenKind::OpenBrace,
        '}' => TokenKind::CloseBrace,
        _ => return None,
    })
}

/// The ASCII character that was probably meant.
fn ascii_lookalike(character: char) -> Option<char> {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    match character {
        '！'..='～' => char::from_u32(u32::from(character) - FULL_WIDTH_OFFSET),
        '。' => Some('.'),
        '【' => Some('['),
        '】' => Some(']'),
        '−' | '–' | '—' => Some('-'),
        _ => None,
    }
}
