//! Text to tokens.

use bumpalo::Bump;

use super::ast::{Arithmetic, Comparison};
use super::{Diagnostics, Keyword, Kind, Token};
use crate::snake::bytecode::Position;
use crate::snake::bytecode::names::{MAX_NAME_LENGTH, continues_name, starts_name};

/// Which of the four kinds of text a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// Line ends are tokens, `;` starts a comment, and names may hold `%`.
    pub assembly: bool,
    /// As in `.xss` and `.xasm` files.
    pub ignore_case: bool,
}

pub(super) struct Lexer<'a> {
    pub(super) rest: &'a str,
    pub(super) arena: &'a Bump,
    pub(super) dialect: Dialect,
    line: u32,
    column: u32,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, dialect: Dialect, arena: &'a Bump) -> Self {
        let mut lexer =
            Self { rest: text.trim_start_matches('\u{feff}'), arena, dialect, line: 1, column: 1 };
        if lexer.rest.starts_with("#!") {
            lexer.skip_line();
        }
        lexer
    }

    pub(super) fn next_token(&mut self, errors: &mut Diagnostics) -> Token<'a> {
        self.skip_blanks(errors);
        let (start, mut position) = (self.rest, self.here());
        let kind = match self.peek() {
            None => Kind::End,
            Some('\n') => {
                self.advance();
                return Token { kind: Kind::Newline, text: "", position };
            }
            Some('0'..='9') => self.number(errors),
            Some('.') if self.rest[1..].starts_with(|next: char| next.is_ascii_digit()) => {
                self.number(errors)
            }
            Some('"') => self.string(errors),
            Some(first) if starts_name(first) || (first == '%' && self.dialect.assembly) => self.word(errors),
            Some(first) => self.punctuation(first, errors),
        };
        position = self.since(position);
        Token { kind, text: &start[..start.len() - self.rest.len()], position }
    }

    pub(super) fn here(&self) -> Position {
        Position { line: self.line, column: self.column, length: 1 }
    }

    /// From `start`, on the current line, up to here.
    pub(super) fn since(&self, start: Position) -> Position {
        Position { length: self.column.saturating_sub(start.column).max(1), ..start }
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn advance(&mut self) -> Option<char> {
        let character = self.peek()?;
        self.rest = &self.rest[character.len_utf8()..];
        if character == '\n' {
            (self.line, self.column) = (self.line + 1, 1);
        } else {
            self.column += 1;
        }
        Some(character)
    }

    pub(super) fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.advance().is_some()
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let start = self.rest;
        while self.peek().is_some_and(&wanted) {
            self.advance();
        }
        &start[..start.len() - self.rest.len()]
    }

    fn skip_line(&mut self) {
        self.take_while(|character| character != '\n');
    }

    fn skip_blanks(&mut self, errors: &mut Diagnostics) {
        let assembly = self.dialect.assembly;
        loop {
            self.take_while(|character| character.is_whitespace() && !(assembly && character == '\n'));
            if assembly {
                if self.rest.starts_with([';', '；']) {
                    self.skip_line();
                }
                return;
            } else if self.rest.starts_with("//") {
                self.skip_line();
            } else if self.rest.starts_with("/*") {
                self.skip_block_comment(errors);
            } else {
                return;
            }
        }
    }

    fn skip_block_comment(&mut self, errors: &mut Diagnostics) {
        let after = self.rest[2..].split_once("*/").map(|(_, after)| after.len());
        if after.is_none() {
            errors.report(Position { length: 2, ..self.here() }, "this comment is never closed with `*/`");
        }
        while self.rest.len() > after.unwrap_or(0) {
            self.advance();
        }
    }

    fn word(&mut self, errors: &mut Diagnostics) -> Kind<'a> {
        let (start, Dialect { assembly, ignore_case }) = (self.here(), self.dialect);
        let word = self.take_while(|character| continues_name(character) || (assembly && character == '%'));
        // Assembly also has to spell the longer names that the compiler derives from these.
        if !assembly && self.since(start).length as usize > MAX_NAME_LENGTH {
            errors.report(self.since(start), format!("a name may have at most {MAX_NAME_LENGTH} characters"));
            return Kind::Invalid;
        }
        let keyword =
            if ignore_case { Keyword::named(&word.to_ascii_lowercase()) } else { Keyword::named(word) };
        keyword.filter(|keyword| !assembly || keyword.is_value()).map_or(Kind::Name, Kind::Keyword)
    }

    fn punctuation(&mut self, first: char, errors: &mut Diagnostics) -> Kind<'a> {
        let start = self.here();
        self.advance();
        let operator = match first {
            '+' if self.eat('+') => return Kind::PlusPlus,
            '-' if self.eat('-') => return Kind::MinusMinus,
            '&' if self.eat('&') => return Kind::AndAnd,
            '|' if self.eat('|') => return Kind::OrOr,
            '<' if self.eat('<') => Arithmetic::ShiftLeft,
            '>' if self.eat('>') => Arithmetic::ShiftRight,
            '+' => Arithmetic::Add,
            '-' => Arithmetic::Subtract,
            '*' => Arithmetic::Multiply,
            '/' => Arithmetic::Divide,
            '%' => Arithmetic::Remainder,
            '^' => Arithmetic::Power,
            '&' => Arithmetic::And,
            '|' => Arithmetic::Or,
            '#' => Arithmetic::Xor,
            '$' => Arithmetic::Join,
            _ => return self.separator(first).unwrap_or_else(|| self.stray(first, start, errors)),
        };
        if self.eat('=') { Kind::Assign(Some(operator)) } else { Kind::Arithmetic(operator) }
    }

    fn separator(&mut self, first: char) -> Option<Kind<'a>> {
        Some(match first {
            '=' if self.eat('=') => Kind::Comparison(Comparison::Equal),
            '!' if self.eat('=') => Kind::Comparison(Comparison::NotEqual),
            '<' if self.eat('=') => Kind::Comparison(Comparison::LessOrEqual),
            '>' if self.eat('=') => Kind::Comparison(Comparison::GreaterOrEqual),
            '<' => Kind::Comparison(Comparison::Less),
            '>' => Kind::Comparison(Comparison::Greater),
            '=' => Kind::Assign(None),
            '!' => Kind::Bang,
            '~' => Kind::Tilde,
            '?' => Kind::Question,
            '.' => Kind::Dot,
            '@' => Kind::At,
            ':' | '：' => Kind::Colon,
            ';' | '；' => Kind::Semicolon,
            ',' | '，' => Kind::Comma,
            '(' | '（' => Kind::OpenParen,
            ')' | '）' => Kind::CloseParen,
            '[' => Kind::OpenBracket,
            ']' => Kind::CloseBracket,
            '{' => Kind::OpenBrace,
            '}' => Kind::CloseBrace,
            _ => return None,
        })
    }

    fn stray(&mut self, character: char, start: Position, errors: &mut Diagnostics) -> Kind<'a> {
        const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
        let twin = match character {
            '\'' | '‘' | '“' | '”' => {
                let closes = |next| matches!(next, '\'' | '’' | '”');
                self.take_while(|next| !closes(next) && next != '\n');
                if self.peek().is_some_and(closes) {
                    self.advance();
                }
                errors.report(self.since(start), "a string goes between plain double quotes: \"text\"");
                return Kind::Invalid;
            }
            '！'..='～' => char::from_u32(character as u32 - FULL_WIDTH_OFFSET),
            '。' => Some('.'),
            '【' => Some('['),
            '】' => Some(']'),
            '−' | '–' | '—' => Some('-'),
            _ => None,
        };
        let hint = twin.map(|twin| format!("; did you mean `{twin}`?")).unwrap_or_default();
        let (shown, code) = (character.escape_debug(), character as u32);
        errors.report(start, format!("unexpected character `{shown}` (U+{code:04X}){hint}"));
        Kind::Invalid
    }
}
