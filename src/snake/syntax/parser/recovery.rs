//! Finds where parsing can go on after a syntax error.

use super::SourceParser;
use crate::snake::syntax::{Keyword, Span, TokenKind};

impl SourceParser<'_, '_> {
    /// Skips what is left of the broken statement or item that began with the token at `first`, and gives the span of
    /// what it skipped.
    pub(super) fn recover(&mut self, first: Span) -> Span {
        self.tokens.resume();
        let first_skipped = self.tokens.token.span;

        let mut open_braces = 0;
        while !self.tokens.at(TokenKind::End) {
            // At least one token has to go, or the parser would meet the same error for ever.
            let has_moved = self.tokens.token.span != first;
            if open_braces == 0 && has_moved && self.at_statement_boundary() {
                break;
            }

            let skipped = self.tokens.advance().kind;
            match skipped {
                TokenKind::OpenBrace => open_braces += 1,
                TokenKind::CloseBrace if open_braces > 0 => open_braces -= 1,
                _ => {}
            }

            // An invalid token is most often an unclosed string, which has swallowed the `;`.
            let ends_statement =
                matches!(skipped, TokenKind::Semicolon | TokenKind::CloseBrace | TokenKind::Invalid);
            let continues = self.tokens.at(TokenKind::Keyword(Keyword::Else));
            if open_braces == 0 && ends_statement && self.tokens.at_line_start() && !continues {
                break;
            }
        }
        self.tokens.span_from(first_skipped)
    }

    /// Whether the next token ends the block, or is a keyword that starts a line and a new statement.
    fn at_statement_boundary(&self) -> bool {
        match self.tokens.token.kind {
            TokenKind::CloseBrace => true,
            TokenKind::Keyword(Keyword::Else) => false,
            TokenKind::Keyword(keyword) => !keyword.is_value() && self.tokens.at_line_start(),
            _ => false,
        }
    }

    /// Skips to the end of a broken map literal. Left open, its `}` would be taken for the end of the function.
    /// The statement around the map is still broken afterwards.
    pub(super) fn skip_rest_of_map(&mut self) {
        self.tokens.resume();

        let mut open_braces = 1;
        while open_braces > 0 && !matches!(self.tokens.token.kind, TokenKind::Semicolon | TokenKind::End) {
            let skipped = self.tokens.advance();
            match skipped.kind {
                TokenKind::OpenBrace => open_braces += 1,
                TokenKind::CloseBrace => open_braces -= 1,
                _ => {}
            }
        }

        self.tokens.suspend();
    }
}
