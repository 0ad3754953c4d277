//! The tokens of a file with no syntax error, each with what lies before it.

use crate::snake::syntax::ast::{Comment, CommentKind};
use crate::snake::syntax::{Diagnostics, Dialect, Span, Token, TokenCursor, TokenKind};
use bumpalo::Bump;

/// A token. A string is one, whatever values it has in it.
pub struct SourceToken<'a> {
    pub kind: TokenKind<'a>,
    pub text: &'a str,
    pub span: Span,
    /// Those between the token before and this one.
    pub comments: Vec<SourceComment<'a>>,
    pub blanks: Blanks,
    /// For a bracket, the index of the other one of its pair. For any other token, its own.
    pub partner: usize,
}

#[derive(Clone, Copy)]
pub struct SourceComment<'a> {
    pub text: &'a str,
    pub is_block: bool,
    pub blanks: Blanks,
}

/// The white space just before a token or a comment.
#[derive(Clone, Copy, Default)]
pub struct Blanks {
    pub bytes: usize,
    pub line_ends: usize,
    /// How many bytes followed the latest line end, here or earlier.
    pub indent: usize,
}

impl SourceToken<'_> {
    /// Whether a line ends between the token before and this one, other than inside a comment.
    pub fn follows_line_end(&self) -> bool {
        self.blanks.line_ends > 0 || self.comments.iter().any(|comment| comment.blanks.line_ends > 0)
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.kind, TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace)
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.kind, TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace)
    }
}

/// The last is `TokenKind::End`. The text is taken to begin and to end with a line end.
pub fn read<'a>(
    text: &'a str,
    dialect: Dialect,
    mut comments: &[Comment],
    arena: &'a Bump,
) -> Vec<SourceToken<'a>> {
    let mut scanner = BlankScanner { text, end: 0, indent: 0 };
    let mut tokens: Vec<SourceToken> = Vec::new();
    let mut open_brackets = Vec::new();
    for Token { kind, text: token_text, span, .. } in lex(text, dialect, arena) {
        let mut before = Vec::new();
        while let Some((comment, rest)) =
            comments.split_first().filter(|(next, _)| next.span.start < span.end)
        {
            comments = rest;
            // Any other is inside this token, which is a string.
            if comment.span.start < span.start {
                let is_block = comment.kind == CommentKind::Block;
                let blanks = scanner.blanks_before(comment.span);
                before.push(SourceComment { text: comment.span.text(text).trim_end(), is_block, blanks });
            }
        }

        let (blanks, index) = (scanner.blanks_before(span), tokens.len());
        let mut token =
            SourceToken { kind, text: token_text, span, comments: before, blanks, partner: index };
        if token.is_opening() {
            open_brackets.push(index);
        } else if token.is_closing() {
            token.partner = open_brackets.pop().expect("the text has been parsed");
            tokens[token.partner].partner = index;
        }
        tokens.push(token);
    }
    tokens
}

struct BlankScanner<'a> {
    text: &'a str,
    /// That of the latest token or comment.
    end: usize,
    indent: usize,
}

impl BlankScanner<'_> {
    fn blanks_before(&mut self, next: Span) -> Blanks {
        let blanks = &self.text[self.end..next.start as usize];
        let is_at_either_end = self.end == 0 || next.is_empty();
        if let Some((_, indent)) = blanks.rsplit_once('\n') {
            self.indent = indent.len();
        }
        self.end = next.end as usize;
        let line_ends = blanks.matches('\n').count().max(is_at_either_end.into());
        Blanks { bytes: blanks.len(), line_ends, indent: self.indent }
    }
}

fn lex<'a>(text: &'a str, dialect: Dialect, arena: &'a Bump) -> Vec<Token<'a>> {
    let mut errors = Diagnostics::new("", text);
    let mut cursor = TokenCursor::new(text, dialect, arena, &mut errors);
    let mut tokens = Vec::new();
    while !cursor.at(TokenKind::End) {
        let first = cursor.advance();
        let mut open_strings = u32::from(matches!(first.kind, TokenKind::StringStart(_)));
        while open_strings > 0 && !cursor.at(TokenKind::End) {
            match cursor.advance().kind {
                TokenKind::StringStart(_) => open_strings += 1,
                TokenKind::StringEnd(_) => open_strings -= 1,
                _ => {}
            }
        }
        let span = cursor.span_from(first.span);
        tokens.push(Token { span, text: span.text(text), ..first });
    }
    tokens.push(cursor.token);
    tokens
}

/// Whether two texts have the same tokens. The parser splits the `>` of a type from what follows it, so this does too.
pub fn are_same(first: &str, second: &str, dialect: Dialect) -> bool {
    fn pieces<'a>(text: &'a str, dialect: Dialect, arena: &'a Bump) -> impl Iterator<Item = &'a str> {
        lex(text, dialect, arena).into_iter().flat_map(|token| token.text.split_inclusive('>'))
    }
    let arena = Bump::new();
    pieces(first, dialect, &arena).eq(pieces(second, dialect, &arena))
}
