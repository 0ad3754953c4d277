//! Cuts text into tokens, and notes the comments between them.

mod numbers;
mod punctuation;
mod strings;

use bumpalo::Bump;

pub(super) use self::numbers::INT_TOO_LARGE;
use self::strings::OpenString;
use super::ast::{Comment, CommentKind};
use super::line_index::start_of_text;
use super::{Diagnostics, Keyword, Span, Token, TokenKind};
use crate::snake::names::{GENERATED_MARK, MAX_NAME_LENGTH, continues_name, starts_name};

/// Which of the four kinds of text a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// In assembly, line ends are tokens, `;` starts a comment, and names may hold `%`.
    pub assembly: bool,
    /// As in `.xss` and `.xasm` files.
    pub ignore_case: bool,
}

pub(super) struct Lexer<'a> {
    pub(super) dialect: Dialect,
    /// Those that have been passed so far.
    pub(super) comments: Vec<Comment>,
    pub(super) text: &'a str,
    /// The end of the text that has not been read yet.
    rest: &'a str,
    line: u32,
    /// Holds strings whose escapes have been replaced.
    arena: &'a Bump,
    /// The strings whose `\(` has not been closed yet, the outermost first.
    open_strings: Vec<OpenString<'a>>,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, dialect: Dialect, arena: &'a Bump) -> Self {
        let rest = &text[start_of_text(text)..];
        let mut lexer =
            Self { dialect, comments: Vec::new(), text, rest, line: 1, arena, open_strings: Vec::new() };
        if rest.starts_with("#!") {
            lexer.line_comment(CommentKind::Shebang);
        }
        lexer
    }

    /// Once the text is used up, every token is [`TokenKind::End`].
    pub(super) fn next_token(&mut self, errors: &mut Diagnostics) -> Token<'a> {
        self.skip_blanks_and_comments(errors);

        let start = self.offset();
        let line = self.line;
        let kind = match self.peek() {
            _ if let Some(kind) = self.end_of_inserted_value(errors) => kind,
            None => TokenKind::End,
            Some('\n') => {
                self.advance();
                TokenKind::Newline
            }
            Some('0'..='9') => self.number(errors),
            Some('.') if self.rest[1..].starts_with(|next: char| next.is_ascii_digit()) => {
                self.number(errors)
            }
            Some('"') => self.string(errors),
            Some(first) if starts_name(first) => self.word(errors),
            Some(GENERATED_MARK) if self.dialect.assembly => self.word(errors),
            Some(first) => self.punctuation(first, errors),
        };

        self.count_brackets(kind);
        let span = self.span_from(start);
        Token { kind, text: span.text(self.text), span, line }
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.offset())
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn advance(&mut self) {
        let mut characters = self.rest.chars();
        if characters.next() == Some('\n') {
            self.line += 1;
        }
        self.rest = characters.as_str();
    }

    /// Takes the next character if it is `wanted`, and says whether it was.
    fn eat(&mut self, wanted: char) -> bool {
        let found = self.rest.starts_with(wanted);
        if found {
            self.advance();
        }
        found
    }

    /// Takes characters for as long as they are wanted, but never the end of the line.
    #[inline]
    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|next| next == '\n' || !is_wanted(next)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn skip_blanks_and_comments(&mut self, errors: &mut Diagnostics) {
        let is_assembly = self.dialect.assembly;
        loop {
            match self.peek() {
                Some('\n') if is_assembly || self.is_in_short_string() => return,
                Some(';' | '；') if is_assembly => self.line_comment(CommentKind::Line),
                Some('/') if !is_assembly && self.rest.starts_with("//") => {
                    self.line_comment(CommentKind::Line)
                }
                Some('/') if !is_assembly && self.rest.starts_with("/*") => self.block_comment(errors),
                Some(blank) if blank.is_whitespace() => self.advance(),
                _ => return,
            }
        }
    }

    fn line_comment(&mut self, kind: CommentKind) {
        let start = self.offset();
        let text = self.take_while(|_| true);
        let length = text.trim_end_matches('\r').len();
        self.comments.push(Comment { kind, span: Span::new(start, start + length) });
    }

    fn block_comment(&mut self, errors: &mut Diagnostics) {
        const OPEN: &str = "/*";
        const CLOSE: &str = "*/";

        let start = self.offset();
        let inside = start + OPEN.len();
        let close = self.text[inside..].find(CLOSE);
        let end = close.map_or(self.text.len(), |close| inside + close + CLOSE.len());

        let span = Span::new(start, end);
        if close.is_none() {
            errors.report_with_focus(
                span,
                Span::new(start, inside),
                "this comment is never closed with `*/`",
            );
        }

        self.line += span.text(self.text).matches('\n').count() as u32;
        self.rest = &self.text[end..];
        self.comments.push(Comment { kind: CommentKind::Block, span });
    }

    fn word(&mut self, errors: &mut Diagnostics) -> TokenKind<'a> {
        let Dialect { assembly, ignore_case } = self.dialect;
        let start = self.offset();
        let word = self.take_while(|next| continues_name(next) || (assembly && next == GENERATED_MARK));

        // Assembly has no limit, since it has to spell the longer names that the compiler derives from these.
        // Bytes are quicker to count than characters, and rule out nearly every word.
        if !assembly && word.len() > MAX_NAME_LENGTH && word.chars().count() > MAX_NAME_LENGTH {
            errors.report(
                self.span_from(start),
                format!("a name may have at most {MAX_NAME_LENGTH} characters"),
            );
            return TokenKind::Invalid;
        }

        let keyword =
            if ignore_case { Keyword::named(&word.to_ascii_lowercase()) } else { Keyword::named(word) };
        match keyword {
            Some(keyword) if !assembly || keyword.is_value() => TokenKind::Keyword(keyword),
            _ => TokenKind::Name,
        }
    }
}
