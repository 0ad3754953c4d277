//! A parser's place in the tokens, with the steps that source and assembly share.

use std::collections::VecDeque;

use bumpalo::Bump;

use super::ast::Name;
use super::lexer::Lexer;
use super::literals::INT_TOO_LARGE;
use super::{Diagnostics, Dialect, Keyword, Kind, MAX_NESTING, Token, did_you_mean, with_stack};
use crate::snake::bytecode::{Annotations, Constant, Position};

/// A parse failed, and its error has been recorded.
#[derive(Debug)]
pub struct Reported;

pub type Parsed<T> = Result<T, Reported>;

pub struct Cursor<'a, 'e> {
    /// The next token to be taken.
    pub token: Token<'a>,
    pub previous: Token<'a>,
    pub arena: &'a Bump,
    ahead: VecDeque<Token<'a>>,
    lexer: Lexer<'a>,
    errors: &'e mut Diagnostics,
    depth: u32,
    abandoned: bool,
}

impl<'a, 'e> Cursor<'a, 'e> {
    pub fn new(text: &'a str, dialect: Dialect, arena: &'a Bump, errors: &'e mut Diagnostics) -> Self {
        let mut lexer = Lexer::new(text, dialect, arena);
        let token = lexer.next_token(errors);
        Self {
            token,
            previous: token,
            arena,
            ahead: VecDeque::new(),
            lexer,
            errors,
            depth: 0,
            abandoned: false,
        }
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.previous = self.token;
        if self.abandoned || self.errors.is_full() {
            self.abandon();
        } else {
            self.token = self.ahead.pop_front().unwrap_or_else(|| self.lexer.next_token(self.errors));
        }
        self.previous
    }

    /// The token `distance` after the next one.
    pub fn peek(&mut self, distance: usize) -> Token<'a> {
        while self.ahead.len() < distance {
            self.ahead.push_back(self.lexer.next_token(self.errors));
        }
        self.ahead[distance - 1]
    }

    /// Gives up on the rest of the file, which then seems to end here.
    pub fn abandon(&mut self) -> Reported {
        self.abandoned = true;
        self.token.kind = Kind::End;
        Reported
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    /// Whether the next token is this name, in any case that the dialect allows for its own words.
    pub fn at_word(&self, word: &str) -> bool {
        self.is_word(self.token, word)
    }

    pub(super) fn is_word(&self, token: Token, word: &str) -> bool {
        let Dialect { assembly, ignore_case } = self.lexer.dialect;
        token.kind == Kind::Name
            && (token.text == word || ((assembly || ignore_case) && token.text.eq_ignore_ascii_case(word)))
    }

    pub fn at_line_start(&self) -> bool {
        self.token.position.line > self.previous.position.line
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed<Token<'a>> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.expected(wanted)) }
    }

    pub fn name(&mut self, wanted: &str) -> Parsed<Name<'a>> {
        self.expect(Kind::Name, wanted).map(Name::from)
    }

    /// `Name` or `Prefix.Name`, as the engine declares them.
    pub fn dotted_name(&mut self, wanted: &str) -> Parsed<Name<'a>> {
        let first = self.name(wanted)?;
        let mut text = first.text.to_owned();
        while self.eat(Kind::Dot) {
            text.push('.');
            text.push_str(self.member_name()?.text);
        }
        Ok(Name { text: self.arena.alloc_str(&text), position: self.since(first.position) })
    }

    pub fn member_name(&mut self) -> Parsed<Name<'a>> {
        if self.token.is_word() { Ok(self.advance().into()) } else { Err(self.expected("a name after `.`")) }
    }

    /// Records a syntax error. A second one on a line is nearly always caused by the first, and is dropped.
    pub fn error(&mut self, position: Position, message: impl Into<String>) -> Reported {
        if !self.abandoned && !self.errors.has_error_on(position.line) {
            self.errors.report(position, message);
        }
        Reported
    }

    pub fn expected(&mut self, wanted: &str) -> Reported {
        let message = format!("expected {wanted}, found {}", self.token.describe());
        let position = if self.at(Kind::End) { self.after_previous() } else { self.token.position };
        self.error(position, message)
    }

    pub(super) fn after_previous(&self) -> Position {
        let Position { line, column, length } = self.previous.position;
        Position { line, column: column + length, length: 1 }
    }

    /// From `start` to the last token taken, or `start` alone if that is on a later line.
    pub fn since(&self, start: Position) -> Position {
        start.through(self.previous.position)
    }

    /// Parses something one level further in.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            self.error(
                self.token.position,
                format!("this is nested too deeply: the limit is {MAX_NESTING} levels"),
            );
            return Err(self.abandon());
        }
        self.depth += 1;
        let parsed = with_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    /// Items with commas between them, and perhaps after the last, up to and with the closing bracket.
    pub fn list<T>(&mut self, close: Kind, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.at(close) && !self.eat(Kind::Comma) {
                return Err(self.expected(match close {
                    Kind::CloseParen => "`,` or `)`",
                    Kind::CloseBracket => "`,` or `]`",
                    _ => "`,` or `}`",
                }));
            }
        }
        Ok(items)
    }

    /// A number with its sign, a string, `true`, `false` or `null`.
    pub fn constant(&mut self, wanted: &str) -> Parsed<Constant> {
        let negative = self.eat(Kind::MINUS);
        let constant = match self.token.kind {
            Kind::Int(value) => Constant::Int(if negative { value.wrapping_neg() } else { value }),
            Kind::Float(value) => Constant::Float(if negative { -value } else { value }),
            Kind::IntMinMagnitude if negative => Constant::Int(i64::MIN),
            Kind::IntMinMagnitude => return Err(self.error(self.token.position, INT_TOO_LARGE)),
            _ if negative => return Err(self.expected("a number")),
            Kind::String(text) => Constant::String(text.into()),
            Kind::Keyword(Keyword::True) => Constant::Bool(true),
            Kind::Keyword(Keyword::False) => Constant::Bool(false),
            Kind::Keyword(Keyword::Null) => Constant::Null,
            _ => return Err(self.expected(wanted)),
        };
        self.advance();
        Ok(constant)
    }

    pub fn number(&mut self) -> Parsed<f64> {
        let start = self.token.position;
        self.constant("a number")?.as_number().ok_or_else(|| self.error(start, "expected a number"))
    }

    pub fn string(&mut self) -> Parsed<&'a str> {
        let Kind::String(text) = self.token.kind else { return Err(self.expected("a string")) };
        self.advance();
        Ok(text)
    }

    /// A key in a map literal: a word, a string or an int.
    pub fn key(&mut self) -> Parsed<Constant> {
        const WANTED: &str = "a name, a string or an int as a key";
        let start = self.token.position;
        if self.token.is_word() {
            return Ok(Constant::String(self.advance().text.into()));
        }
        let key = self.constant(WANTED)?;
        if key.is_key() { Ok(key) } else { Err(self.error(self.since(start), format!("expected {WANTED}"))) }
    }

    /// Any number of `@range(low, high)`, `@tooltip("text")` and `@entity`.
    pub fn annotations(&mut self) -> Parsed<Annotations> {
        let mut found = Annotations::default();
        while self.at(Kind::At) && self.peek(1).is_word() {
            self.advance();
            let name = self.token;
            let repeated = if self.at_word("entity") {
                self.advance();
                std::mem::replace(&mut found.entity, true)
            } else if self.at_word("tooltip") {
                found.tooltip.replace(self.annotation_arguments(Self::string)?.to_owned()).is_some()
            } else if self.at_word("range") {
                found.range.replace(self.annotation_arguments(Self::range)?).is_some()
            } else {
                let hint = did_you_mean(name.text, ["entity", "range", "tooltip"]);
                return Err(self.error(name.position, format!("unknown annotation `@{}`{hint}", name.text)));
            };
            if repeated {
                self.error(name.position, format!("`@{}` is given twice", name.text));
            }
        }
        Ok(found)
    }

    fn annotation_arguments<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.advance();
        self.expect(Kind::OpenParen, "`(`")?;
        let arguments = parse(self)?;
        self.expect(Kind::CloseParen, "`)`")?;
        Ok(arguments)
    }

    fn range(&mut self) -> Parsed<(f64, f64)> {
        let start = self.token.position;
        let low = self.number()?;
        self.expect(Kind::Comma, "`,`")?;
        let high = self.number()?;
        if low > high {
            self.error(self.since(start), "a range's low end comes first");
        }
        Ok((low, high))
    }
}
