//! Parses statements.

use super::SourceParser;
use crate::snake::names::closest;
use crate::snake::syntax::ast::{
    Expression, ExpressionKind, ForInStatement, IfBranch, LoopStatement, Statement, StatementKind,
    SwitchCase, TryStatement,
};
use crate::snake::syntax::{Keyword, Span, Token, TokenKind};

/// What a list of statements is the body of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Enclosure {
    Block,
    SwitchCase,
}

impl<'a> SourceParser<'a, '_> {
    /// `{`, statements and `}`.
    pub(super) fn block(&mut self) -> &'a [Statement<'a>] {
        let open = self.tokens.token.span;
        self.expect(TokenKind::OpenBrace, "`{`");
        let body = self.statements(Enclosure::Block);
        self.close_brace(open);
        body
    }

    pub(super) fn close_brace(&mut self, open: Span) {
        if !self.tokens.eat(TokenKind::CloseBrace) {
            self.tokens.error(open, "this `{` is never closed");
        }
    }

    pub(super) fn statements(&mut self, enclosure: Enclosure) -> &'a [Statement<'a>] {
        let mut statements = Vec::new();
        while !self.at_end_of(enclosure) {
            let first = self.tokens.token.span;
            let mut statement = self.statement();
            if self.has_failed() {
                self.recover(first);
                statement = self.wrap_in_error(statement, first);
            }
            statements.push(statement);
        }
        self.arena.alloc_slice_copy(&statements)
    }

    fn at_end_of(&self, enclosure: Enclosure) -> bool {
        let token = self.tokens.token;
        match token.kind {
            TokenKind::CloseBrace | TokenKind::End => true,
            TokenKind::Keyword(Keyword::Case | Keyword::Default) => enclosure == Enclosure::SwitchCase,
            // At the left margin it most likely starts the next function, if some block lacks its `}`.
            TokenKind::Keyword(Keyword::Func) => {
                !self.is_console && self.at_left_margin() && self.tokens.lacks_a_brace()
            }
            _ => false,
        }
    }

    fn at_left_margin(&self) -> bool {
        self.tokens.lines().underline(self.tokens.token.span).column == 1
    }

    fn wrap_in_error(&self, partial: Statement<'a>, first: Span) -> Statement<'a> {
        let has_content = !partial.span.is_empty() && !matches!(partial.kind, StatementKind::Error(None));
        let partial = if has_content { Some(&*self.arena.alloc(partial)) } else { None };
        self.finish_statement(StatementKind::Error(partial), first)
    }

    /// Makes a statement of the tokens taken since the one at `first` was the next.
    fn finish_statement(&self, kind: StatementKind<'a>, first: Span) -> Statement<'a> {
        let span = self.tokens.span_from(first);
        let first_token = if span.is_empty() { span } else { first };
        Statement { kind, span, first_token }
    }

    fn statement(&mut self) -> Statement<'a> {
        let first = self.tokens.token.span;
        let kind = self.nested(Self::statement_kind);
        self.finish_statement(kind.unwrap_or(StatementKind::Error(None)), first)
    }

    fn statement_kind(&mut self) -> StatementKind<'a> {
        if self.eat_word_before_block("atomic") {
            return StatementKind::Atomic(self.block());
        }
        if self.eat_word_before_block("try") {
            return self.try_statement();
        }
        if let Some(problem) = self.misplaced_word() {
            return self.misplaced(self.tokens.token, &problem);
        }
        let kind = self.tokens.token.kind;
        match kind {
            TokenKind::OpenBrace => StatementKind::Block(self.block()),
            TokenKind::Semicolon => {
                self.tokens.advance();
                StatementKind::Empty
            }
            TokenKind::Keyword(Keyword::Var | Keyword::Const) => self.local_variables(),
            TokenKind::Keyword(Keyword::Func) if self.tokens.peek(1).kind == TokenKind::OpenParen => {
                self.expression_statement()
            }
            TokenKind::Keyword(keyword) if !keyword.is_value() => self.keyword_statement(keyword),
            TokenKind::At => {
                self.misplaced(self.tokens.token, "only a top-level `var` or a field can have annotations")
            }
            _ => self.expression_statement(),
        }
    }

    /// The error for a statement that starts with a word which means something only elsewhere.
    fn misplaced_word(&mut self) -> Option<String> {
        let word = self.tokens.token.text;
        if !self.tokens.at(TokenKind::Name)
            || !matches!(word, "class" | "enum" | "import" | "catch" | "finally" | "try")
        {
            return None;
        }
        let next = self.tokens.peek(1);
        match (word, next.kind) {
            ("class" | "enum" | "try", TokenKind::Name) if next.text == "is" => None,
            ("class" | "enum", TokenKind::Name) | ("import", TokenKind::String(_)) => {
                Some(format!("`{word}` belongs at the top level, outside any function"))
            }
            ("try", TokenKind::Name | TokenKind::Colon) => Some("`try` needs a block in braces".to_owned()),
            ("finally", TokenKind::OpenBrace) => {
                Some("there is no `finally`; put its code after the `catch`".to_owned())
            }
            ("catch", TokenKind::OpenBrace | TokenKind::OpenParen) => {
                let after = if next.kind == TokenKind::OpenBrace { 1 } else { 4 };
                let has_block = self.tokens.peek(after).kind == TokenKind::OpenBrace;
                has_block.then(|| "this `catch` has no `try` before it, and a `try` has only one".to_owned())
            }
            _ => None,
        }
    }

    /// Such a word is an ordinary name anywhere else.
    fn eat_word_before_block(&mut self, word: &str) -> bool {
        self.tokens.at_word(word) && self.tokens.peek(1).kind == TokenKind::OpenBrace && self.eat_word(word)
    }

    /// From the `{` after `try`.
    fn try_statement(&mut self) -> StatementKind<'a> {
        let body = self.block_statement();
        if !self.eat_word("catch") {
            self.fail_expecting("`catch` after the block of `try`");
        }
        let mut error = None;
        if self.tokens.eat(TokenKind::OpenParen) {
            error = self.name("a name for the error");
            if matches!(self.tokens.token.kind, TokenKind::Name | TokenKind::Colon) {
                self.fail(
                    self.tokens.token.span,
                    "a `catch` takes every error, and names no type: `catch (e)`",
                );
            }
            self.expect(TokenKind::CloseParen, "`)`");
        }
        let handler = self.block_statement();
        StatementKind::Try(self.arena.alloc(TryStatement { body, error, handler }))
    }

    fn block_statement(&mut self) -> Statement<'a> {
        let first = self.tokens.token.span;
        let kind = StatementKind::Block(self.block());
        self.finish_statement(kind, first)
    }

    fn keyword_statement(&mut self, keyword: Keyword) -> StatementKind<'a> {
        let token = self.tokens.advance();
        match keyword {
            Keyword::If => self.if_statement(),
            Keyword::For => self.for_statement(),
            Keyword::Switch => self.switch_statement(),
            Keyword::While => self.while_statement(),
            Keyword::Do => self.do_statement(),
            Keyword::Return => self.return_statement(),
            Keyword::Break => {
                self.semicolon();
                StatementKind::Break
            }
            Keyword::Continue => {
                self.semicolon();
                StatementKind::Continue
            }
            Keyword::Else => self.misplaced(token, "this `else` has no `if` before it"),
            Keyword::Func => match self.named_function(token.span) {
                Some(function) => StatementKind::Function(self.arena.alloc(function)),
                None => StatementKind::Error(None),
            },
            _ => self.misplaced(token, &format!("`{}` belongs directly in a `switch`", token.text)),
        }
    }

    /// Fails at a token that cannot start a statement here.
    fn misplaced(&mut self, token: Token, message: &str) -> StatementKind<'a> {
        self.fail(token.span, message);
        StatementKind::Error(None)
    }

    fn expression_statement(&mut self) -> StatementKind<'a> {
        let first = self.tokens.token;
        if self.tokens.at_word("foreach") && self.tokens.peek(2).kind == TokenKind::Keyword(Keyword::Var) {
            return self.misplaced(first, "`foreach` is not a keyword; did you mean `for`?");
        }
        let expression = self.expression();

        let has_more_on_line = !self.tokens.at(TokenKind::Semicolon) && !self.tokens.at_line_start();
        if first.kind == TokenKind::Name
            && has_more_on_line
            && let Some(keyword) = intended_keyword(first.text, expression)
        {
            self.fail(first.span, format!("`{}` is not a keyword; did you mean `{keyword}`?", first.text));
        }

        self.semicolon();
        StatementKind::Expressions(self.arena.alloc_slice_copy(&[expression]))
    }

    fn return_statement(&mut self) -> StatementKind<'a> {
        let has_value = !matches!(self.tokens.token.kind, TokenKind::Semicolon | TokenKind::CloseBrace);
        let value = if has_value { Some(self.expression()) } else { None };
        self.semicolon();
        StatementKind::Return(value)
    }

    /// The `(expression)` after `if`, `while` or `switch`.
    fn heading(&mut self) -> &'a Expression<'a> {
        self.expect(TokenKind::OpenParen, "`(`");
        let expression = self.expression();
        self.expect(TokenKind::CloseParen, "`)`");
        expression
    }

    fn if_statement(&mut self) -> StatementKind<'a> {
        let mut branches = Vec::new();
        let otherwise = loop {
            let condition = self.heading();
            let body = self.statement();
            branches.push(IfBranch { condition, body });

            if !self.tokens.eat(TokenKind::Keyword(Keyword::Else)) {
                break None;
            }
            if !self.tokens.eat(TokenKind::Keyword(Keyword::If)) {
                let body = self.statement();
                break Some(&*self.arena.alloc(body));
            }
        };
        StatementKind::If { branches: self.arena.alloc_slice_copy(&branches), otherwise }
    }

    fn while_statement(&mut self) -> StatementKind<'a> {
        let condition = Some(self.heading());
        let body = self.statement();

        let statement = LoopStatement { setup: None, condition, update: None, body, tests_first: true };
        StatementKind::Loop(self.arena.alloc(statement))
    }

    fn do_statement(&mut self) -> StatementKind<'a> {
        let body = self.statement();
        self.expect(TokenKind::Keyword(Keyword::While), "`while` after the body of `do`");
        let condition = Some(self.heading());
        self.semicolon();

        let statement = LoopStatement { setup: None, condition, update: None, body, tests_first: false };
        StatementKind::Loop(self.arena.alloc(statement))
    }

    fn for_statement(&mut self) -> StatementKind<'a> {
        self.expect(TokenKind::OpenParen, "`(`");
        let first = self.tokens.token;
        let second = self.tokens.peek(1);

        if first.kind == TokenKind::Name && self.tokens.is_word(second, "in") {
            let message = format!("the loop's variable needs `var`: `for (var {} in ...)`", first.text);
            return self.misplaced(first, &message);
        }
        if first.kind == TokenKind::Keyword(Keyword::Var) && self.at_for_in() {
            return self.for_in();
        }
        if first.kind == TokenKind::Keyword(Keyword::Var) && second.kind == TokenKind::Name {
            let third = self.tokens.peek(2);
            let ends_early =
                third.kind == TokenKind::Colon && self.tokens.peek(4).kind == TokenKind::CloseParen;
            if ends_early || self.tokens.is_word(third, "of") {
                return self.misplaced(third, "a loop over items is `for (var item in items)`");
            }
        }
        self.three_part_for()
    }

    /// Whether the `var` that is next has a word `in` after its names and their type. In `for (var i, in;;)` that word is
    /// a variable.
    fn at_for_in(&mut self) -> bool {
        /// More than two names and the longest type have.
        const MOST_TOKENS: usize = 64;
        for distance in 2..MOST_TOKENS {
            let (before, token) = (self.tokens.peek(distance - 1), self.tokens.peek(distance));
            match token.kind {
                TokenKind::Assign(_) | TokenKind::Semicolon | TokenKind::OpenBracket | TokenKind::End => {
                    break;
                }
                _ if self.tokens.is_word(token, "in") && before.kind != TokenKind::Comma => return true,
                _ => {}
            }
        }
        false
    }

    /// From the `var` of `for (var key, item in collection) body`.
    fn for_in(&mut self) -> StatementKind<'a> {
        self.tokens.advance();
        let has_key = self.tokens.peek(1).kind == TokenKind::Comma;
        let key = if has_key { self.name("a name to declare") } else { None };
        self.tokens.eat(TokenKind::Comma);
        let Some(item) = self.name("a name to declare") else {
            return StatementKind::Error(None);
        };
        let item_type = self.declared_type();
        if !has_key && self.tokens.at(TokenKind::Comma) {
            self.fail(item.span, "of a loop's two variables, only the second can have a type");
        }
        if !self.eat_word("in") {
            self.fail_expecting("`in`");
        }

        let collection = self.expression();
        self.expect(TokenKind::CloseParen, "`)`");
        let body = self.statement();
        StatementKind::ForIn(self.arena.alloc(ForInStatement { key, item, item_type, collection, body }))
    }

    /// From the setup of `for (setup; condition; update) body`.
    fn three_part_for(&mut self) -> StatementKind<'a> {
        let first = self.tokens.token;
        let setup = if matches!(first.kind, TokenKind::Keyword(Keyword::Var | Keyword::Const)) {
            let variables = self.local_variables();
            Some(self.finish_statement(variables, first.span))
        } else {
            self.for_clause(TokenKind::Semicolon, "`;`")
        };

        let condition = if self.tokens.at(TokenKind::Semicolon) { None } else { Some(self.expression()) };
        self.expect(TokenKind::Semicolon, "`;`");
        let update = self.for_clause(TokenKind::CloseParen, "`)`");
        let body = self.statement();

        let statement = LoopStatement { setup, condition, update, body, tests_first: true };
        StatementKind::Loop(self.arena.alloc(statement))
    }

    /// Any number of expressions with commas between them, and then the token `end`.
    fn for_clause(&mut self, end: TokenKind, wanted: &str) -> Option<Statement<'a>> {
        let first = self.tokens.token.span;
        if self.tokens.eat(end) {
            return None;
        }

        let mut expressions = Vec::new();
        loop {
            let expression = self.expression();
            expressions.push(expression);
            if !self.tokens.eat(TokenKind::Comma) {
                break;
            }
        }

        let kind = StatementKind::Expressions(self.arena.alloc_slice_copy(&expressions));
        let clause = self.finish_statement(kind, first);
        self.expect(end, wanted);
        Some(clause)
    }

    fn switch_statement(&mut self) -> StatementKind<'a> {
        let subject = self.heading();
        let open = self.tokens.token.span;
        self.expect(TokenKind::OpenBrace, "`{`");

        let mut cases = Vec::new();
        while !matches!(
            self.tokens.token.kind,
            TokenKind::CloseBrace | TokenKind::End | TokenKind::Keyword(Keyword::Func)
        ) {
            let case = self.switch_case();
            cases.push(case);
        }

        self.close_brace(open);
        StatementKind::Switch { subject, cases: self.arena.alloc_slice_copy(&cases) }
    }

    fn switch_case(&mut self) -> SwitchCase<'a> {
        let first_token = self.tokens.token.span;

        let mut value = None;
        if self.tokens.eat(TokenKind::Keyword(Keyword::Case)) {
            value = Some(self.expression());
        } else {
            self.expect(TokenKind::Keyword(Keyword::Default), "`case` or `default`");
        }
        self.expect(TokenKind::Colon, "`:`");

        if self.has_failed() {
            self.recover(first_token);
            value = Some(self.error_expression(value, self.tokens.span_from(first_token)));
        }

        let body = self.statements(Enclosure::SwitchCase);
        SwitchCase { value, body, span: self.tokens.span_from(first_token), first_token }
    }
}

/// The keyword that was probably meant, in a statement such as `retrun x` or `whlie (x) {`. `expression` is what was
/// parsed from `word` on.
fn intended_keyword(word: &str, expression: &Expression) -> Option<&'static str> {
    match (expression.kind, word) {
        (ExpressionKind::Name(_), "let" | "local" | "auto" | "int" | "float" | "bool" | "string") => {
            Some("var")
        }
        (ExpressionKind::Name(_), "function" | "def" | "fn" | "fun") => Some("func"),
        (ExpressionKind::Name(_), _) => closest(word, ["var", "const", "return", "else", "do", "func"]),
        (ExpressionKind::Call { .. }, "elif" | "elseif") => Some("else if"),
        (ExpressionKind::Call { .. }, _) => closest(word, ["if", "while", "for", "switch"]),
        _ => None,
    }
}
