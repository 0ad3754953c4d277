//! Parses strings that have values in them.

use super::SourceParser;
use crate::snake::syntax::TokenKind;
use crate::snake::syntax::ast::{Expression, ExpressionKind, Scalar};

impl<'a> SourceParser<'a, '_> {
    /// From the first token of `"HP \(hp) of \(most)"`, which has this text.
    pub(super) fn text_with_values(&mut self, first_text: &'a str) -> ExpressionKind<'a> {
        let mut parts = vec![self.piece_of_text(first_text)];
        while !self.has_failed() {
            parts.push(self.inserted_value());
            match self.tokens.token.kind {
                TokenKind::StringMiddle(text) => parts.push(self.piece_of_text(text)),
                TokenKind::StringEnd(text) => {
                    parts.push(self.piece_of_text(text));
                    break;
                }
                _ => self.fail_expecting("`)` after the value in the string"),
            }
        }
        ExpressionKind::Text(self.arena.alloc_slice_copy(&parts))
    }

    fn piece_of_text(&mut self, text: &'a str) -> &'a Expression<'a> {
        let token = self.tokens.advance();
        self.finish_expression(ExpressionKind::Scalar(Scalar::String(text)), token, token.span)
    }

    fn inserted_value(&mut self) -> &'a Expression<'a> {
        let first = self.tokens.token;
        let value = self.expression();
        let TokenKind::Format(format) = self.tokens.token.kind else { return value };
        let last = self.tokens.advance();
        self.finish_expression(ExpressionKind::Formatted { value, format }, first, last.span)
    }
}
