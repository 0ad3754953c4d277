//! Parses statements, and finds its feet again after an error.

use super::ast::{Case, Declaration, Expression, ExpressionKind, Loop, Statement, StatementKind};
use super::{Cursor, Keyword, Kind, Parsed, Reported, closest};
use crate::snake::bytecode::Position;

impl<'a> Cursor<'a, '_> {
    /// `{`, statements and `}`.
    pub(super) fn block(&mut self) -> Parsed<&'a [Statement<'a>]> {
        let open = self.expect(Kind::OpenBrace, "`{`")?;
        let body = self.statements(false);
        self.close_brace(open.position);
        Ok(body)
    }

    fn close_brace(&mut self, open: Position) {
        if !self.eat(Kind::CloseBrace) {
            self.error(open, "this `{` is never closed");
        }
    }

    fn statements(&mut self, in_switch: bool) -> &'a [Statement<'a>] {
        let mut statements = Vec::new();
        loop {
            match self.token.kind {
                Kind::CloseBrace | Kind::End => break,
                Kind::Keyword(Keyword::Case | Keyword::Default) if in_switch => break,
                // At the margin, it is the next function, and this one lacks its `}`.
                Kind::Keyword(Keyword::Func) if self.token.position.column == 1 => break,
                _ => {}
            }
            let start = self.token.position;
            match self.statement() {
                Ok(statement) => statements.push(statement),
                Err(Reported) => self.recover(start),
            }
        }
        self.arena.alloc_slice_copy(&statements)
    }

    /// Skips what is left of the broken statement that began at `start`.
    pub(super) fn recover(&mut self, start: Position) {
        let mut open = 0;
        loop {
            let moved = self.token.position != start;
            match self.token.kind {
                Kind::End => return,
                Kind::CloseBrace if open == 0 && moved => return,
                Kind::Keyword(Keyword::Else) => {}
                Kind::Keyword(keyword)
                    if open == 0 && moved && self.at_line_start() && !keyword.is_value() =>
                {
                    return;
                }
                Kind::OpenBrace => open += 1,
                Kind::CloseBrace if open > 0 => open -= 1,
                _ => {}
            }
            let skipped = self.advance().kind;
            let ended = matches!(skipped, Kind::Semicolon | Kind::CloseBrace | Kind::Invalid);
            if open == 0 && ended && self.at_line_start() && !self.at(Kind::Keyword(Keyword::Else)) {
                return;
            }
        }
    }

    fn statement(&mut self) -> Parsed<Statement<'a>> {
        let position = self.token.position;
        let kind = self.nested(|cursor| match cursor.token.kind {
            Kind::OpenBrace => cursor.block().map(StatementKind::Block),
            Kind::Semicolon => {
                cursor.advance();
                Ok(StatementKind::Block(&[]))
            }
            Kind::Keyword(Keyword::Var | Keyword::Const) => cursor.declarations().map(StatementKind::Declare),
            Kind::Keyword(keyword) if !keyword.is_value() => cursor.keyword_statement(keyword),
            Kind::At => Err(cursor.error(position, "only a top-level `var` can have annotations")),
            _ => cursor.expression_statement(),
        })?;
        Ok(Statement { kind, position })
    }

    fn keyword_statement(&mut self, keyword: Keyword) -> Parsed<StatementKind<'a>> {
        let token = self.advance();
        let kind = match keyword {
            Keyword::If => return self.if_statement(),
            Keyword::For => return self.for_statement(),
            Keyword::Switch => return self.switch_statement(),
            Keyword::While => {
                let (condition, body) = (Some(self.parenthesised()?), self.statement()?);
                return Ok(self.looping(Loop {
                    setup: None,
                    condition,
                    step: None,
                    body,
                    tests_first: true,
                }));
            }
            Keyword::Do => {
                let body = self.statement()?;
                self.expect(Kind::Keyword(Keyword::While), "`while` after the body of `do`")?;
                let condition = Some(self.parenthesised()?);
                self.looping(Loop { setup: None, condition, step: None, body, tests_first: false })
            }
            Keyword::Break => StatementKind::Break,
            Keyword::Continue => StatementKind::Continue,
            Keyword::Return if matches!(self.token.kind, Kind::Semicolon | Kind::CloseBrace) => {
                StatementKind::Return(None)
            }
            Keyword::Return => StatementKind::Return(Some(self.expression()?)),
            Keyword::Else => return Err(self.error(token.position, "this `else` has no `if` before it")),
            Keyword::Func => {
                return Err(self.error(token.position, "a function cannot be defined inside another"));
            }
            _ => {
                return Err(
                    self.error(token.position, format!("`{}` belongs directly in a `switch`", token.text))
                );
            }
        };
        self.semicolon()?;
        Ok(kind)
    }

    fn looping(&self, looping: Loop<'a>) -> StatementKind<'a> {
        StatementKind::Loop(self.arena.alloc(looping))
    }

    fn expression_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let first = self.token;
        let expression = self.expression()?;
        if first.kind == Kind::Name && !self.at(Kind::Semicolon) && !self.at_line_start() {
            let meant = match expression.kind {
                ExpressionKind::Name("let" | "local" | "auto" | "int" | "float" | "bool" | "string") => {
                    Some("var")
                }
                ExpressionKind::Name(name) => closest(name, ["var", "const", "return", "else", "do"]),
                ExpressionKind::Call(..) if matches!(first.text, "elif" | "elseif") => Some("else if"),
                ExpressionKind::Call(..) => closest(first.text, ["if", "while", "for", "switch"]),
                _ => None,
            };
            if let Some(keyword) = meant {
                let message = format!("`{}` is not a keyword; did you mean `{keyword}`?", first.text);
                return Err(self.error(first.position, message));
            }
        }
        self.semicolon()?;
        Ok(StatementKind::Evaluate(self.arena.alloc_slice_copy(&[expression])))
    }

    /// Takes a `;`. One that is missing at the end of a line is reported, and parsing goes on as if it were there.
    pub(super) fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(Kind::Semicolon) {
            Ok(())
        } else if self.at_line_start() || matches!(self.token.kind, Kind::CloseBrace | Kind::End) {
            self.error(self.after_previous(), "expected `;` at the end of this statement");
            Ok(())
        } else {
            Err(self.expected("`;`"))
        }
    }

    /// `var` or `const`, with its `;`. Names before an error are kept, so that their uses are not errors too.
    pub(super) fn declarations(&mut self) -> Parsed<&'a [Declaration<'a>]> {
        let keyword = self.advance();
        let constant = keyword.kind == Kind::Keyword(Keyword::Const);
        let mut declarations = Vec::new();
        let ended = loop {
            let Ok(name) = self.name("a name to declare") else { break Err(Reported) };
            let Ok(value) = self.declared_value(constant) else {
                let value = Some(self.node(ExpressionKind::Invalid, name.position, name.position)?);
                declarations.push(Declaration { name, constant, value });
                break Err(Reported);
            };
            declarations.push(Declaration { name, constant, value });
            if !self.eat(Kind::Comma) {
                break self.semicolon();
            }
        };
        if ended.is_err() {
            self.recover(keyword.position);
        }
        Ok(self.arena.alloc_slice_copy(&declarations))
    }

    fn declared_value(&mut self, constant: bool) -> Parsed<Option<&'a Expression<'a>>> {
        let start = self.previous.position;
        if self.eat(Kind::OpenBracket) {
            let length = self.expression()?;
            self.expect(Kind::CloseBracket, "`]`")?;
            if self.at(Kind::Assign(None)) {
                let message = "an array has either a length, `var a[2]`, or items, `var a = [1, 2]`";
                return Err(self.error(self.token.position, message));
            }
            self.node(ExpressionKind::Zeros(length), start, start).map(Some)
        } else if self.eat(Kind::Assign(None)) {
            self.expression().map(Some)
        } else if constant {
            Err(self.expected("`=` and the constant's value"))
        } else {
            Ok(None)
        }
    }

    fn parenthesised(&mut self) -> Parsed<&'a Expression<'a>> {
        self.expect(Kind::OpenParen, "`(`")?;
        let expression = self.expression()?;
        self.expect(Kind::CloseParen, "`)`")?;
        Ok(expression)
    }

    fn if_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let mut arms = Vec::new();
        let otherwise = loop {
            arms.push((self.parenthesised()?, self.statement()?));
            if !self.eat(Kind::Keyword(Keyword::Else)) {
                break None;
            }
            if !self.eat(Kind::Keyword(Keyword::If)) {
                break Some(&*self.arena.alloc(self.statement()?));
            }
        };
        Ok(StatementKind::If(self.arena.alloc_slice_copy(&arms), otherwise))
    }

    fn for_statement(&mut self) -> Parsed<StatementKind<'a>> {
        self.expect(Kind::OpenParen, "`(`")?;
        let (position, second, third) = (self.token.position, self.peek(1), self.peek(2));
        if self.at(Kind::Name) && self.is_word(second, "in") {
            let message = format!("the loop's variable needs `var`: `for (var {} in ...)`", self.token.text);
            return Err(self.error(position, message));
        }
        if self.is_word(third, "in") && self.eat(Kind::Keyword(Keyword::Var)) {
            let item = self.name("a name to declare")?;
            self.advance();
            let collection = self.expression()?;
            self.expect(Kind::CloseParen, "`)`")?;
            return Ok(StatementKind::ForIn(item, collection, self.arena.alloc(self.statement()?)));
        }
        let setup = if matches!(self.token.kind, Kind::Keyword(Keyword::Var | Keyword::Const)) {
            Some(Statement { kind: StatementKind::Declare(self.declarations()?), position })
        } else {
            self.for_clause(Kind::Semicolon, "`;`")?
        };
        let condition = if self.at(Kind::Semicolon) { None } else { Some(self.expression()?) };
        self.expect(Kind::Semicolon, "`;`")?;
        let step = self.for_clause(Kind::CloseParen, "`)`")?;
        let body = self.statement()?;
        Ok(self.looping(Loop { setup, condition, step, body, tests_first: true }))
    }

    fn for_clause(&mut self, end: Kind, wanted: &str) -> Parsed<Option<Statement<'a>>> {
        let position = self.token.position;
        if self.eat(end) {
            return Ok(None);
        }
        let mut expressions = vec![self.expression()?];
        while self.eat(Kind::Comma) {
            expressions.push(self.expression()?);
        }
        self.expect(end, wanted)?;
        Ok(Some(Statement {
            kind: StatementKind::Evaluate(self.arena.alloc_slice_copy(&expressions)),
            position,
        }))
    }

    fn switch_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let subject = self.parenthesised()?;
        let open = self.expect(Kind::OpenBrace, "`{`")?;
        let mut cases = Vec::new();
        while !matches!(self.token.kind, Kind::CloseBrace | Kind::End | Kind::Keyword(Keyword::Func)) {
            let position = self.token.position;
            let value = match self.case_label() {
                Ok(value) => value,
                Err(Reported) => {
                    self.recover(position);
                    Some(self.node(ExpressionKind::Invalid, position, position)?)
                }
            };
            cases.push(Case { value, body: self.statements(true), position });
        }
        self.close_brace(open.position);
        Ok(StatementKind::Switch(subject, self.arena.alloc_slice_copy(&cases)))
    }

    fn case_label(&mut self) -> Parsed<Option<&'a Expression<'a>>> {
        let mut value = None;
        if !self.eat(Kind::Keyword(Keyword::Default)) {
            self.expect(Kind::Keyword(Keyword::Case), "`case` or `default`")?;
            value = Some(self.expression()?);
        }
        self.expect(Kind::Colon, "`:`")?;
        Ok(value)
    }
}
