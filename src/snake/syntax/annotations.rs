//! Parses annotations, which source and assembly spell alike.

use std::mem::discriminant;

use super::ast::{AnnotationKind, AnnotationNode};
use super::literals::LiteralPlace;
use super::{Parsed, TokenCursor, TokenKind};

/// The words of Plait's own annotations, whose case does not count in every dialect.
const OWN_WORDS: [&str; 7] = ["range", "tooltip", "header", "hide", "serialize", "type", "items"];

impl<'a> TokenCursor<'a, '_> {
    /// Any number of `@name` and `@name(arguments)`.
    pub fn annotations(&mut self) -> Parsed<&'a [AnnotationNode<'a>]> {
        let mut annotations: Vec<AnnotationNode> = Vec::new();
        // In assembly an `@` before a number starts a position.
        while self.at(TokenKind::At) && self.peek(1).is_word() {
            let at_sign = self.advance();
            let name = self.token;
            let kind = self.annotation_after_at_sign()?;

            // Searching backwards stops at the last one of the kind, which keeps a long run of them linear.
            let is_alike = |earlier: &AnnotationNode| discriminant(&earlier.kind) == discriminant(&kind);
            if !matches!(kind, AnnotationKind::Other { .. }) && annotations.iter().rev().any(is_alike) {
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

        // These two are about a member if its name comes first.
        let starts_with_text = matches!(self.peek(2).kind, TokenKind::String(_));
        let is_range = self.at_word("range") && !starts_with_text;
        let is_tooltip = self.at_word("tooltip") && self.peek(3).kind != TokenKind::Comma;
        if !is_range && !is_tooltip {
            return self.other_annotation();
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

    fn other_annotation(&mut self) -> Parsed<AnnotationKind<'a>> {
        let own_word = OWN_WORDS.into_iter().find(|word| self.at_word(word));
        let word = self.expect(TokenKind::Name, "an annotation's name")?;
        let mut arguments = Vec::new();
        if self.eat(TokenKind::OpenParen) {
            arguments =
                self.list(TokenKind::CloseParen, |tokens| tokens.literal(LiteralPlace::Annotation, 1))?;
        }
        let arguments = self.arena.alloc_slice_copy(&arguments);
        Ok(AnnotationKind::Other { name: own_word.unwrap_or(word.text), name_span: word.span, arguments })
    }

    /// The number that is a script's place in the order of scripts.
    pub fn script_order(&mut self) -> Parsed<i32> {
        let first = self.token;
        let number = self.number()?;
        if f64::from(number as i32) != number {
            return Err(self.error_from(first, "an order must be a whole number that fits 32 bits"));
        }
        Ok(number as i32)
    }
}
