//! Parses what source and assembly spell alike: names, scalars, keys and lists.

use super::ast::{MapKey, Name, Scalar};
use super::lexer::INT_TOO_LARGE;
use super::{Keyword, Parsed, TokenCursor, TokenKind};

impl<'a> TokenCursor<'a, '_> {
    pub fn name(&mut self, wanted: &str) -> Parsed<Name<'a>> {
        let token = self.expect(TokenKind::Name, wanted)?;
        Ok(self.new_name(token.text, token.span))
    }

    /// The name after a `.`, which may be a keyword.
    pub(super) fn member_name(&mut self) -> Parsed<Name<'a>> {
        if !self.token.is_word() {
            return Err(self.expected("a name after `.`"));
        }
        let token = self.advance();
        Ok(self.new_name(token.text, token.span))
    }

    /// `Name` or `Prefix.Name`, as the engine declares them.
    pub fn dotted_name(&mut self, wanted: &str) -> Parsed<Name<'a>> {
        let first = self.name(wanted)?;
        if !self.at(TokenKind::Dot) {
            return Ok(first);
        }

        let mut text = first.text.to_owned();
        while self.eat(TokenKind::Dot) {
            let member = self.member_name()?;
            text.push('.');
            text.push_str(member.text);
        }
        Ok(Name { text: self.arena.alloc_str(&text), span: self.span_from(first.span), ..first })
    }

    /// Items with commas between them, and perhaps after the last, up to and with the closing bracket.
    pub fn list<T>(
        &mut self,
        close: TokenKind,
        mut parse_item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            let item = parse_item(self)?;
            items.push(item);
            self.list_separator(close)?;
        }
        Ok(items)
    }

    /// Takes the comma after an item of a list, unless the list closes there.
    pub(super) fn list_separator(&mut self, close: TokenKind) -> Parsed<()> {
        if self.at(close) {
            return Ok(());
        }
        let wanted = match close {
            TokenKind::CloseParen => "`,` or `)`",
            TokenKind::CloseBracket => "`,` or `]`",
            _ => "`,` or `}`",
        };
        self.expect(TokenKind::Comma, wanted)?;
        Ok(())
    }

    /// A number with its sign, a string, `true`, `false` or `null`.
    pub fn scalar(&mut self, wanted: &str) -> Parsed<Scalar<'a>> {
        let is_negative = self.eat(TokenKind::MINUS);
        let scalar = match self.token.kind {
            TokenKind::Int(value) if is_negative => Scalar::Int(value.wrapping_neg()),
            TokenKind::Float(value) if is_negative => Scalar::Float(-value),
            TokenKind::IntMinMagnitude if is_negative => Scalar::Int(i64::MIN),
            _ if is_negative => return Err(self.expected("a number")),
            TokenKind::IntMinMagnitude => return Err(self.error(self.token.span, INT_TOO_LARGE)),
            TokenKind::Int(value) => Scalar::Int(value),
            TokenKind::Float(value) => Scalar::Float(value),
            TokenKind::String(text) => Scalar::String(text),
            TokenKind::Keyword(Keyword::True) => Scalar::Bool(true),
            TokenKind::Keyword(Keyword::False) => Scalar::Bool(false),
            TokenKind::Keyword(Keyword::Null) => Scalar::Null,
            _ => return Err(self.expected(wanted)),
        };
        self.advance();
        Ok(scalar)
    }

    pub fn number(&mut self) -> Parsed<f64> {
        let first = self.token.span;
        match self.scalar("a number")? {
            Scalar::Int(value) => Ok(value as f64),
            Scalar::Float(value) => Ok(value),
            _ => Err(self.error(first, "expected a number")),
        }
    }

    pub fn string(&mut self) -> Parsed<&'a str> {
        let TokenKind::String(text) = self.token.kind else {
            return Err(self.expected("a string"));
        };
        self.advance();
        Ok(text)
    }

    /// A key in a map literal: a word, a string or an int.
    pub fn map_key(&mut self) -> Parsed<MapKey<'a>> {
        const WANTED: &str = "a name, a string or an int as a key";

        let first = self.token;
        if first.is_word() {
            self.advance();
            return Ok(MapKey::String(first.text));
        }
        match self.scalar(WANTED)? {
            Scalar::Int(value) => Ok(MapKey::Int(value)),
            Scalar::String(text) => Ok(MapKey::String(text)),
            _ => Err(self.error_from(first, format!("expected {WANTED}"))),
        }
    }
}
