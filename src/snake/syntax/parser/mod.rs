//! Parses source by recursive descent.
//!
//! A syntax error does not unwind the parser. It suspends the cursor, so that the file seems to end there, and every
//! rule under way finishes its node with placeholders for what is missing. The nearest list of statements or items then
//! wraps that partial node in an error node, resumes the cursor, and skips to where parsing can go on.

mod classes;
mod console;
mod declarations;
mod expressions;
mod functions;
mod items;
mod recovery;
mod statements;
mod strings;
mod types;

use bumpalo::Bump;

pub use self::console::{CONSOLE_FUNCTION, ConsoleForm, parse_console};
pub use self::expressions::precedence_of;
use super::ast::{Name, SyntaxTree, TopLevelItem};
use super::{Diagnostics, Dialect, MAX_NESTING, Parsed, Span, TokenCursor, TokenKind, with_stack};

/// Parses a source file. Any text gives a tree, and the syntax errors go to `errors`.
pub fn parse<'a>(
    text: &'a str,
    ignore_case: bool,
    arena: &'a Bump,
    errors: &mut Diagnostics,
) -> SyntaxTree<'a> {
    let tokens = TokenCursor::new(text, Dialect { assembly: false, ignore_case }, arena, errors);
    let mut parser = SourceParser { tokens, arena, depth: 0, is_console: false };
    let items = parser.items(text.len());
    parser.tree_of(items)
}

struct SourceParser<'a, 'e> {
    tokens: TokenCursor<'a, 'e>,
    arena: &'a Bump,
    /// How many statements, brackets and right-hand operands are open.
    depth: u32,
    /// In a console the last statement needs no `;`.
    is_console: bool,
}

impl<'a> SourceParser<'a, '_> {
    fn tree_of(&self, items: &'a [TopLevelItem<'a>]) -> SyntaxTree<'a> {
        SyntaxTree {
            items,
            comments: self.arena.alloc_slice_copy(self.tokens.comments()),
            name_count: self.tokens.name_count(),
            is_complete: !self.tokens.is_abandoned(),
        }
    }

    /// Whether there has been a syntax error that the parser has not yet recovered from.
    fn has_failed(&self) -> bool {
        self.tokens.is_suspended()
    }

    fn fail(&mut self, span: Span, message: impl Into<String>) {
        self.tokens.error(span, message);
        self.tokens.suspend();
    }

    fn fail_expecting(&mut self, wanted: &str) {
        self.tokens.expected(wanted);
        self.tokens.suspend();
    }

    /// Fails at a limit, past which the rest of the file is not worth reading.
    fn give_up(&mut self, span: Span, message: String) {
        self.tokens.error(span, message);
        self.tokens.abandon();
        self.tokens.suspend();
    }

    /// Runs one of the cursor's own rules, and fails if it does.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut TokenCursor<'a, '_>) -> Parsed<T>) -> Option<T> {
        let parsed = rule(&mut self.tokens);
        if parsed.is_err() {
            self.tokens.suspend();
        }
        parsed.ok()
    }

    fn expect(&mut self, kind: TokenKind, wanted: &str) {
        if !self.tokens.eat(kind) {
            self.fail_expecting(wanted);
        }
    }

    fn name(&mut self, wanted: &str) -> Option<Name<'a>> {
        self.attempt(|tokens| tokens.name(wanted))
    }

    /// Takes the next token if it is this name, and says whether it was.
    fn eat_word(&mut self, word: &str) -> bool {
        self.tokens.at_word(word) && self.tokens.eat(TokenKind::Name)
    }

    fn missing_name(&mut self) -> Name<'a> {
        self.tokens.new_name("", self.tokens.gap())
    }

    /// Parses something one level further in. Gives `None` if the parser has failed, or if that is too deep.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.has_failed() {
            return None;
        }
        if self.depth >= MAX_NESTING {
            let message = format!("this is nested too deeply: the limit is {MAX_NESTING} levels");
            self.give_up(self.tokens.token.span, message);
            return None;
        }

        self.depth += 1;
        let parsed = with_stack(|| parse(self));
        self.depth -= 1;
        Some(parsed)
    }

    /// Like [`TokenCursor::list`], but the items before an error are kept.
    fn list<T: Copy>(
        &mut self,
        close: TokenKind,
        mut parse_item: impl FnMut(&mut Self) -> Option<T>,
    ) -> &'a [T] {
        let mut items = smallvec::SmallVec::<[T; 4]>::new();
        while !self.has_failed() {
            if self.tokens.eat(close) {
                break;
            }
            if let Some(item) = parse_item(self) {
                items.push(item);
            }
            self.attempt(|tokens| tokens.list_separator(close));
        }
        self.arena.alloc_slice_copy(&items)
    }

    /// Takes a `;`. One that is missing at the end of a line is reported, and parsing goes on as if it were there.
    fn semicolon(&mut self) {
        if self.tokens.eat(TokenKind::Semicolon) || (self.is_console && self.tokens.at(TokenKind::End)) {
            return;
        }

        let at_block_end = matches!(self.tokens.token.kind, TokenKind::CloseBrace | TokenKind::End);
        if at_block_end || self.tokens.at_line_start() {
            self.tokens.error_in_gap("expected `;` at the end of this statement");
        } else {
            self.fail_expecting("`;`");
        }
    }
}
