//! Parses what source and assembly spell alike: names, scalars, keys, lists and annotations.

use std::mem::discriminant;

use super::ast::{AnnotationKind, AnnotationNode, MapKey, Name, Scalar};
use super::lexer::INT_TOO_LARGE;
use super::{Keyword, Parsed, TokenCursor, TokenKind};
use crate::snake::names::did_you_mean;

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

    /// Any number of `@range(low, high)`, `@tooltip("text")` and `@entity`.
    pub fn annotations(&mut self) -> Parsed<&'a [AnnotationNode<'a>]> {
        let mut annotations: Vec<AnnotationNode> = Vec::new();
        // In assembly an `@` before a number starts a position.
        while self.at(TokenKind::At) && self.peek(1).is_word() {
            let at_sign = self.advance();
            let name = self.token;
            let kind = self.annotation_after_at_sign()?;

            // Searching backwards stops at the last one of the kind, which keeps a long run of them linear.
            if annotations.iter().rev().any(|earlier| discriminant(&earlier.kind) == discriminant(&kind)) {
                self.error(name.span, format!("`@{}` is given twice", name.text));
            }
            annotations.push(AnnotationNode { kind, span: self.span_from(at_sign.span) });
        }
        Ok(self.arena.alloc_slice_copy(&annotations))
    }

    fn annotation_after_at_sign(&mut self) -> Parsed<AnnotationKind<'a>> {
        if self.at_word("entity") {
            self.advance();
            return Ok(AnnotationKind::Entity);
        }

        let is_range = self.at_word("range");
        if !is_range && !self.at_word("tooltip") {
            let name = self.token;
            let hint = did_you_mean(name.text, ["entity", "range", "tooltip"]);
            return Err(self.error(name.span, format!("unknown annotation `@{}`{hint}", name.text)));
        }

        self.advance();
        self.expect(TokenKind::OpenParen, "`(`")?;
        let kind = if is_range { self.range_arguments()? } else { AnnotationKind::Tooltip(self.string()?) };
        self.expect(TokenKind::CloseParen, "`)`")?;
        Ok(kind)
    }

    fn range_arguments(&mut self) -> Parsed<AnnotationKind<'a>> {
        let first = self.token;
        let low = self.number()?;
        self.expect(TokenKind::Comma, "`,`")?;
        let high = self.number()?;

        if low > high {
            self.error_from(first, "a range's low end comes first");
        }
        Ok(AnnotationKind::Range { low, high })
    }
}
