//! A parser's place in the tokens. The parsers of source and of assembly both read through one.

use std::cell::OnceCell;
use std::collections::VecDeque;

use bumpalo::Bump;

use super::ast::{Comment, Name, NameId};
use super::hints::hint_for_unexpected;
use super::lexer::Lexer;
use super::{Diagnostics, Dialect, LineIndex, Span, Token, TokenKind, Underline};

/// A parse failed, and its error has been recorded.
#[derive(Debug)]
pub struct Reported;

pub type Parsed<T> = Result<T, Reported>;

/// Tokens are read on demand, so that a file with too many errors is not read to its end.
pub struct TokenCursor<'a, 'e> {
    /// The next token to be taken.
    pub token: Token<'a>,
    /// The last token that was taken.
    pub previous: Token<'a>,
    pub(super) arena: &'a Bump,
    /// Tokens after `token` that have been peeked at.
    ahead: VecDeque<Token<'a>>,
    lexer: Lexer<'a>,
    errors: &'e mut Diagnostics,
    name_count: u32,
    /// The true kind of `token`, while the cursor is suspended.
    suspended_at: Option<TokenKind<'a>>,
    is_abandoned: bool,
    lacks_a_brace: OnceCell<bool>,
}

impl<'a, 'e> TokenCursor<'a, 'e> {
    pub fn new(text: &'a str, dialect: Dialect, arena: &'a Bump, errors: &'e mut Diagnostics) -> Self {
        let mut lexer = Lexer::new(text, dialect, arena);
        let token = lexer.next_token(errors);
        let nothing = Token { text: "", span: Span::empty_at(token.span.start), ..token };
        Self {
            token,
            previous: nothing,
            arena,
            ahead: VecDeque::new(),
            lexer,
            errors,
            name_count: 0,
            suspended_at: None,
            is_abandoned: false,
            lacks_a_brace: OnceCell::new(),
        }
    }

    pub fn lines(&self) -> &LineIndex {
        self.errors.lines()
    }

    /// Whether the whole text has more `{` than `}`. Finding that out takes a pass of its own.
    pub(super) fn lacks_a_brace(&self) -> bool {
        *self.lacks_a_brace.get_or_init(|| {
            let (text, arena) = (self.lexer.text, Bump::new());
            let mut errors = Diagnostics::new("", text);
            let mut tokens = TokenCursor::new(text, self.lexer.dialect, &arena, &mut errors);
            let mut open = 0;
            while !tokens.at(TokenKind::End) {
                let kind = tokens.advance().kind;
                open += i32::from(kind == TokenKind::OpenBrace) - i32::from(kind == TokenKind::CloseBrace);
            }
            open > 0
        })
    }

    pub(super) fn comments(&self) -> &[Comment] {
        &self.lexer.comments
    }

    pub(super) fn name_count(&self) -> u32 {
        self.name_count
    }

    /// Takes the next token, and gives it.
    pub fn advance(&mut self) -> Token<'a> {
        if self.is_stopped() {
            return self.token;
        }

        self.previous = self.token;
        if self.errors.is_full() {
            self.abandon();
        } else if let Some(peeked) = self.ahead.pop_front() {
            self.token = peeked;
        } else {
            self.token = self.lexer.next_token(self.errors);
        }
        self.previous
    }

    /// Takes the first byte of the next token as a token of its own, and leaves the rest as another.
    pub(super) fn split_token(&mut self, first: TokenKind<'a>, rest: TokenKind<'a>) {
        let Token { text, span, line, .. } = self.token;
        let middle = span.start + 1;
        self.previous = Token { kind: first, text: &text[..1], span: Span { end: middle, ..span }, line };
        self.token = Token { kind: rest, text: &text[1..], span: Span { start: middle, ..span }, line };
    }

    /// The token `distance` places after the next one.
    pub fn peek(&mut self, distance: usize) -> Token<'a> {
        if self.is_stopped() {
            return self.token;
        }

        while self.ahead.len() < distance {
            let token = self.lexer.next_token(self.errors);
            self.ahead.push_back(token);
        }
        self.ahead[distance - 1]
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    /// Whether the next token is the name `word`, in any case that the dialect allows for its own words.
    pub fn at_word(&self, word: &str) -> bool {
        self.is_word(self.token, word)
    }

    pub(super) fn is_word(&self, token: Token, word: &str) -> bool {
        let Dialect { assembly, ignore_case } = self.lexer.dialect;
        let is_spelt_so =
            if assembly || ignore_case { token.text.eq_ignore_ascii_case(word) } else { token.text == word };
        token.kind == TokenKind::Name && is_spelt_so
    }

    /// Whether the next token is the first on its line.
    pub(super) fn at_line_start(&self) -> bool {
        self.token.line > self.previous.line + self.previous.text.matches('\n').count() as u32
    }

    /// Takes the next token if it is of this kind, and says whether it was.
    #[inline]
    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    /// Takes a token of this kind, or reports that `wanted` was expected.
    pub fn expect(&mut self, kind: TokenKind, wanted: &str) -> Parsed<Token<'a>> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.expected(wanted)) }
    }

    /// The tokens taken since `first` was the next one. With none, it is the empty span after the last token taken.
    pub fn span_from(&self, first: Span) -> Span {
        let end = self.previous.span.end;
        Span { start: first.start.min(end), end }
    }

    /// The same, if all those tokens are on one line, and otherwise `fallback`.
    pub(super) fn focus_from(&self, first: Token, fallback: Span) -> Span {
        if first.line == self.previous.line { self.span_from(first.span) } else { fallback }
    }

    /// The empty span after the last token taken.
    pub(super) fn gap(&self) -> Span {
        Span::empty_at(self.previous.span.end)
    }

    pub(super) fn new_name(&mut self, text: &'a str, span: Span) -> Name<'a> {
        let id = NameId(self.name_count);
        self.name_count += 1;
        Name { text, span, id }
    }

    /// Records a syntax error.
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.record(span, self.lines().underline(span), message.into())
    }

    /// Records a syntax error about the tokens taken since `first` was the next one.
    pub fn error_from(&mut self, first: Token, message: impl Into<String>) -> Reported {
        let underline = self.lines().underline(self.focus_from(first, first.span));
        self.record(self.span_from(first.span), underline, message.into())
    }

    /// Records a syntax error about something that is missing after the last token taken.
    pub(super) fn error_in_gap(&mut self, message: impl Into<String>) -> Reported {
        // It stays on that token's line even if the token is the line's end.
        let Underline { line, column, length } = self.lines().underline(self.previous.span);
        self.record(self.gap(), Underline { line, column: column + length, length: 1 }, message.into())
    }

    /// Records that the next token is not what was `wanted`.
    pub fn expected(&mut self, wanted: &str) -> Reported {
        let hint =
            hint_for_unexpected(self.previous, self.token, wanted).filter(|_| !self.lexer.dialect.assembly);
        let hint = hint.map_or(String::new(), |hint| format!("; {hint}"));
        let message = format!("expected {wanted}, found {}{hint}", self.token.describe());
        if self.at(TokenKind::End) {
            self.error_in_gap(message)
        } else {
            self.error(self.token.span, message)
        }
    }

    /// A second syntax error on a line is nearly always caused by the first, and is dropped.
    fn record(&mut self, span: Span, underline: Underline, message: String) -> Reported {
        if !self.is_stopped() && !self.errors.has_error_on_line(underline.line) {
            self.errors.record(Some(span), underline, message);
        }
        Reported
    }

    /// Until [`Self::resume`], the file seems to end here, and no error is recorded.
    pub(super) fn suspend(&mut self) {
        if self.suspended_at.is_none() {
            self.suspended_at = Some(self.token.kind);
            self.token.kind = TokenKind::End;
        }
    }

    pub(super) fn resume(&mut self) {
        if let Some(kind) = self.suspended_at.take() {
            self.token.kind = kind;
        }
    }

    pub(super) fn is_suspended(&self) -> bool {
        self.suspended_at.is_some()
    }

    /// Gives up on the rest of the file, which from then on seems to end here.
    pub fn abandon(&mut self) -> Reported {
        self.is_abandoned = true;
        self.token.kind = TokenKind::End;
        Reported
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned
    }

    fn is_stopped(&self) -> bool {
        self.is_abandoned || self.is_suspended()
    }
}
